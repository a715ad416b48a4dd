"""A graph's degrees, distances, spectrum, cuts and resistances, beside what theory expects."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator
from matplotlib.typing import ColorType

from chainproof.errors import unknown_name
from chainproof.graphs.analysis import GraphAnalysis
from chainproof.graphs.sweeps import GraphSweep, SweepPoint
from chainproof.report.plots.figures import Pen, literal, panels
from chainproof.runtime.arrays import Floats

_MOST_BINS = 60
_MOST_MARKERS = 40


def plot_degrees(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The degrees' histogram, the binomial law, and the band (1 ± z) np.

    >>> ax = plot_degrees(cp.analyze_graph("example:baseball"))
    """
    from scipy.stats import binom

    pen, degree = Pen(ax, label, color), analysis.degree
    if degree.trials is None:
        edges = np.histogram_bin_edges(degree.values, _MOST_BINS)
    else:
        width = math.ceil((degree.max - degree.min + 1) / _MOST_BINS)
        edges = np.arange(degree.min - 0.5, degree.max + width, width, dtype=float)
    _histogram(pen, np.histogram(degree.values, edges, weights=degree.counts)[0], edges, "observed")
    if degree.trials is not None:
        law = degree.n * np.diff(binom.cdf(edges, float(degree.trials), degree.p))
        pen.ax.stairs(law, edges, linewidth=1.5, zorder=3, **pen.guide("binomial", "C1"))
    if degree.p:
        band = max(0, (1 - degree.z) * degree.expected), (1 + degree.z) * degree.expected
        pen.ax.axvspan(*band, **pen.band(pen.title("(1 ± z) np", f"z = {degree.z:.2g}")))
    return pen.finish("Degrees", "degree", "subjects")


def plot_distances(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The size of N(U, r), with the diameter and log n / log np.

    >>> ax = plot_distances(cp.analyze_graph("example:baseball"))
    """
    pen, diameter = Pen(ax, label, color), analysis.diameter
    ax, sizes = pen.ax, [step.size for step in analysis.growth]
    ax.semilogy(sizes, marker=_marker(len(sizes)), **pen.main("|N(U, r)|"))
    if math.isfinite(diameter.upper):
        style = pen.guide("diameter", "C2")
        ax.axvspan(diameter.lower, diameter.upper, alpha=0.5, linewidth=2, **style)
    if analysis.typical_diameter <= analysis.n:
        ax.axvline(analysis.typical_diameter, linestyle="--", **pen.guide("log n / log np", "C1"))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return pen.finish(pen.title("Distances", f"diameter {diameter}"), "radius r", "subjects")


def plot_spectrum(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The normalised Laplacian's eigenvalues, and the band n / (n - 1) ± sqrt(log n / np).

    >>> ax = plot_spectrum(cp.analyze_graph("example:baseball"))
    """
    pen, density, ends = Pen(ax, label, color), analysis.density, analysis.laplacian
    ax, name = pen.ax, "estimated" if density.eigenvalues is None else "counted"
    _histogram(pen, density.shares / np.diff(density.edges), density.edges, name)
    ax.axvline(ends.lambda_2.value, **pen.guide(r"$\lambda_2$ and $\lambda_n$", "C1"))
    ax.axvline(ends.lambda_n.value, **pen.style(None, "C1"))
    band = analysis.n / (analysis.n - 1) + analysis.degree.noise_scale * np.array([-1, 1])
    ax.axvspan(*band.clip(0, 2), **pen.band(r"$\pm\sqrt{\log n / np}$"))
    ax.margins(y=0.35)
    return pen.finish("Normalised Laplacian", "eigenvalue", "density")


def plot_expansion(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """vol(δX) / vol(X) for X = N(U, r), above its spectral lower bound.

    >>> ax = plot_expansion(cp.analyze_graph("example:baseball"))
    """
    pen, steps = Pen(ax, label, color), analysis.growth
    ax, marker = pen.ax, _marker(len(steps))
    ax.plot([step.ratio for step in steps], marker=marker, **pen.main("observed"))
    ax.plot([step.bound for step in steps], "--", marker=marker, **pen.guide("spectral bound"))
    if analysis.components == 1 and steps[0].ratio > 0:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return pen.finish("Expansion of X = N(U, r)", "radius r", "vol(δX) / vol(X)")


def plot_bottleneck(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The conductance of each cut along λ_2's eigenvector, and Cheeger's bounds on the least.

    >>> ax = plot_bottleneck(cp.analyze_graph("example:baseball"))
    """
    pen, cut = Pen(ax, label, color), analysis.bottleneck
    ax, pieces = pen.ax, f"{analysis.components:,} components"
    if analysis.components > 1 and not pen.overlays:
        sizes = np.sort(np.bincount(analysis.adjacency.component))[::-1][:_MOST_MARKERS]
        ax.bar(np.arange(len(sizes)) + 1, sizes, label="largest components")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return pen.finish(f"Bottleneck: {pieces}", "rank", "subjects")
    if analysis.components > 1:
        ax.plot([], [], **pen.style(f"0, with {pieces}"))
    else:
        ax.semilogy(np.arange(1, analysis.n), cut.profile, **pen.main("conductance"))
        ax.plot(cut.profile.argmin() + 1, cut.conductance, "o", **pen.guide("best cut", "C3"))
        ax.axhspan(cut.lower, cut.upper, **pen.band("Cheeger's bounds"))
    return pen.finish("Bottleneck", "subjects before the cut", "conductance")


def plot_resistances(
    analysis: GraphAnalysis,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """Each subject's variance against its degree, with the suggested comparisons as lines.

    >>> ax = plot_resistances(cp.analyze_graph("example:baseball"))
    """
    pen, found, adjacency = Pen(ax, label, color), analysis.resistances, analysis.adjacency
    ax, degrees, compared = pen.ax, adjacency.degrees, adjacency.degrees > 0
    style = pen.main("subjects") if found.exact else pen.style("subjects (estimated)")
    ax.plot(degrees[compared], found.variances[compared], ".", alpha=0.5, rasterized=True, **style)
    if compared.any():
        span = np.array([degrees[compared].min(), degrees.max()])
        ax.loglog(span, 1 / span, "--", **pen.guide("1 / degree"))
        ax.xaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())
    for suggestion in found.suggestions:
        pair = [adjacency.subjects.index(subject) for subject in (suggestion.a, suggestion.b)]
        pair = [vertex for vertex in pair if compared[vertex]]
        style = pen.guide("compare next", "C3")
        ax.plot(degrees[pair], found.variances[pair], "o-", mfc="none", **style)
    title = pen.title("Effective resistance", f"mean {found.mean:.3g}")
    return pen.finish(title, "degree", "diagonal of L⁺")


def graph_figure(analysis: GraphAnalysis) -> Figure:
    """All six plots of one graph."""
    figure, axes = panels(2, 3)
    plots = (
        plot_degrees,
        plot_distances,
        plot_spectrum,
        plot_expansion,
        plot_bottleneck,
        plot_resistances,
    )
    for plot, ax in zip(plots, axes, strict=True):
        plot(analysis, ax)
    return figure


class _Swept(NamedTuple):
    label: str
    reference: str
    values: Callable[[SweepPoint], tuple[float | None, float]]


_NOISE_SCALE = r"$\sqrt{\log n / np}$"
_SWEPT = {
    "degrees": _Swept("z", _NOISE_SCALE, lambda at: (at.z, at.noise_scale)),
    "diameter": _Swept(
        "diameter", "log n / log np", lambda at: (at.diameter.value, at.typical_diameter)
    ),
    "spectrum": _Swept(
        "deviation from n / (n - 1)",
        _NOISE_SCALE,
        lambda at: (at.spectral_deviation, at.noise_scale),
    ),
    "expansion": _Swept(
        "vol(δX) / vol(X), one subject",
        "spectral bound",
        lambda at: (at.expansion, at.expansion_bound),
    ),
    "bottleneck": _Swept(
        "conductance", r"$\lambda_2 / 2$", lambda at: (at.conductance, at.conductance_bound)
    ),
    "resistance": _Swept(
        "mean resistance",
        "2 / mean degree",
        lambda at: (at.mean_resistance, 2 / (at.mean_degree or math.nan)),
    ),
}


def plot_sweep(
    sweep: GraphSweep,
    quantity: str,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """One `quantity` of a `sweep` over n and p, beside its reference.

    That is "degrees", "diameter", "spectrum", "expansion", "bottleneck" or "resistance".

    >>> from chainproof.graphs import sweep_graphs
    >>> ax = plot_sweep(sweep_graphs([10, 20], p=0.8), "diameter")
    """
    if quantity not in _SWEPT:
        raise unknown_name("quantity", quantity, _SWEPT)
    pen, swept, points = Pen(ax, label, color), _SWEPT[quantity], sweep.points
    along_p = len({point.p_formula for point in points}) > len({point.n for point in points})
    along, across = ("p", "n") if along_p else ("n", "p")
    lines: dict[int | str | None, list[SweepPoint]] = {}
    for point in points:
        lines.setdefault(point.n if along_p else point.p_formula, []).append(point)
    for index, (level, line) in enumerate(lines.items()):
        rows = np.array([(getattr(point, along), *swept.values(point)) for point in line], float)
        x, observed, reference = rows[rows[:, 0].argsort()].T
        name = "observed" if level is None else literal(f"{across} = {level}")
        style = (pen.style if len(lines) > 1 else pen.main)(name, f"C{index}")
        pen.ax.plot(x, observed, marker=pen.marker(index), **style)
        pen.ax.plot(x, reference, "x--", **pen.style(None, f"C{index}"))
    pen.ax.plot([], [], "x--", **pen.guide(swept.reference, "0.4"))
    # Unlike a fixed limit, this lets a later plot on these axes raise the top.
    pen.ax.update_datalim([(0, 0)], updatex=False)
    pen.ax.autoscale_view()
    return pen.finish(quantity.capitalize(), along, swept.label)


def sweep_figure(sweep: GraphSweep) -> Figure:
    """All six plots of a sweep."""
    figure, axes = panels(2, 3)
    for quantity, ax in zip(_SWEPT, axes, strict=True):
        plot_sweep(sweep, quantity, ax)
    return figure


def _marker(points: int) -> str:
    return "o" if points <= _MOST_MARKERS else ""


def _histogram(pen: Pen, heights: Floats, edges: Floats, name: str) -> None:
    pen.ax.stairs(
        heights, edges, fill=True, alpha=0.45 if pen.overlays else 1, **pen.main(name, "C0")
    )

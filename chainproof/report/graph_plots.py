"""A graph's degrees, distances, spectrum, cuts and resistances, beside what theory expects."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from chainproof.errors import unknown_name
from chainproof.graphs.analysis import GraphAnalysis
from chainproof.graphs.sweeps import GraphSweep, SweepPoint
from chainproof.report.figures import axes_or_new, panels

_MOST_BINS = 60
_MOST_MARKERS = 40


def plot_degrees(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """The degrees' histogram, the binomial law, and the band (1 ± z) np."""
    from scipy.stats import binom

    ax, degree = axes_or_new(ax), analysis.degree
    if degree.trials is None:
        edges = np.histogram_bin_edges(degree.values, _MOST_BINS)
    else:
        width = math.ceil((degree.max - degree.min + 1) / _MOST_BINS)
        edges = np.arange(degree.min - 0.5, degree.max + width, width, dtype=float)
        law = degree.n * np.diff(binom.cdf(edges, float(degree.trials), degree.p))
        ax.stairs(law, edges, color="C1", linewidth=1.5, zorder=3, label="binomial")
    ax.stairs(
        np.histogram(degree.values, edges, weights=degree.counts)[0],
        edges,
        fill=True,
        label="observed",
    )
    if degree.p:
        band = max(0, (1 - degree.z) * degree.expected), (1 + degree.z) * degree.expected
        ax.axvspan(*band, color="0.92", zorder=0, label=f"(1 ± z) np, z = {degree.z:.2g}")
    return _finish(ax, "Degrees", "degree", "subjects")


def plot_distances(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """The size of N(U, r), with the diameter and log n / log np."""
    ax, diameter = axes_or_new(ax), analysis.diameter
    sizes = [step.size for step in analysis.growth]
    ax.semilogy(sizes, marker=_marker(len(sizes)), label="|N(U, r)|")
    if math.isfinite(diameter.upper):
        ax.axvspan(
            diameter.lower, diameter.upper, color="C2", alpha=0.5, linewidth=2, label="diameter"
        )
    if analysis.typical_diameter <= analysis.n:
        ax.axvline(analysis.typical_diameter, color="C1", linestyle="--", label="log n / log np")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _finish(ax, f"Distances: diameter {diameter}", "radius r", "subjects")


def plot_spectrum(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """The normalised Laplacian's eigenvalues, and the band n / (n - 1) ± sqrt(log n / np)."""
    ax, density, ends = axes_or_new(ax), analysis.density, analysis.laplacian
    label = "estimated" if density.eigenvalues is None else "counted"
    ax.stairs(density.shares / np.diff(density.edges), density.edges, fill=True, label=label)
    ax.axvline(ends.lambda_2.value, color="C1", label=r"$\lambda_2$ and $\lambda_n$")
    ax.axvline(ends.lambda_n.value, color="C1")
    band = analysis.n / (analysis.n - 1) + analysis.degree.noise_scale * np.array([-1, 1])
    ax.axvspan(*band.clip(0, 2), color="0.92", zorder=0, label=r"$\pm\sqrt{\log n / np}$")
    ax.margins(y=0.35)
    return _finish(ax, "Normalised Laplacian", "eigenvalue", "density")


def plot_expansion(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """vol(δX) / vol(X) for X = N(U, r), above its spectral lower bound."""
    ax, steps = axes_or_new(ax), analysis.growth
    marker = _marker(len(steps))
    ax.plot([step.ratio for step in steps], marker=marker, label="observed")
    ax.plot([step.bound for step in steps], "--", marker=marker, label="spectral bound")
    if analysis.components == 1 and steps[0].ratio > 0:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _finish(ax, "Expansion of X = N(U, r)", "radius r", "vol(δX) / vol(X)")


def plot_bottleneck(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """The conductance of each cut along λ_2's eigenvector, and Cheeger's bounds on the least."""
    ax, cut = axes_or_new(ax), analysis.bottleneck
    if analysis.components > 1:
        sizes = np.sort(np.bincount(analysis.adjacency.component))[::-1][:_MOST_MARKERS]
        ax.bar(np.arange(len(sizes)) + 1, sizes, label="largest components")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        return _finish(ax, f"Bottleneck: {analysis.components:,} components", "rank", "subjects")
    ax.semilogy(np.arange(1, analysis.n), cut.profile, label="conductance")
    ax.plot(cut.profile.argmin() + 1, cut.conductance, "o", color="C3", label="best cut")
    ax.axhspan(cut.lower, cut.upper, color="0.92", zorder=0, label="Cheeger's bounds")
    return _finish(ax, "Bottleneck", "subjects before the cut", "conductance")


def plot_resistances(analysis: GraphAnalysis, ax: Axes | None = None) -> Axes:
    """Each subject's variance against its degree, with the suggested comparisons as lines."""
    ax, found, adjacency = axes_or_new(ax), analysis.resistances, analysis.adjacency
    degrees, compared = adjacency.degrees, adjacency.degrees > 0
    label = "subjects" if found.exact else "subjects (estimated)"
    ax.plot(
        degrees[compared], found.variances[compared], ".", alpha=0.5, rasterized=True, label=label
    )
    if compared.any():
        span = np.array([degrees[compared].min(), degrees.max()])
        ax.loglog(span, 1 / span, "--", label="1 / degree")
    for turn, suggestion in enumerate(found.suggestions):
        pair = [adjacency.subjects.index(subject) for subject in (suggestion.a, suggestion.b)]
        pair = [vertex for vertex in pair if compared[vertex]]
        label = "" if turn else "compare next"
        ax.plot(degrees[pair], found.variances[pair], "o-", color="C3", mfc="none", label=label)
    return _finish(ax, f"Effective resistance: mean {found.mean:.3g}", "degree", "diagonal of L⁺")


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


def plot_sweep(sweep: GraphSweep, quantity: str, ax: Axes | None = None) -> Axes:
    """One of degrees, diameter, spectrum, expansion, bottleneck or resistance, over n and p."""
    if quantity not in _SWEPT:
        raise unknown_name("quantity", quantity, _SWEPT)
    ax, swept = axes_or_new(ax), _SWEPT[quantity]
    along_p = len({point.p for point in sweep.points}) > len({point.n for point in sweep.points})
    along, across = ("p", "n") if along_p else ("n", "p")
    for index, level in enumerate(dict.fromkeys(getattr(point, across) for point in sweep.points)):
        line = [point for point in sweep.points if getattr(point, across) == level]
        rows = np.array([(getattr(point, along), *swept.values(point)) for point in line], float)
        x, observed, reference = rows[rows[:, 0].argsort()].T
        label = "observed" if level is None else f"{across} = {level:g}"
        ax.plot(x, observed, "o-", color=f"C{index}", label=label)
        ax.plot(x, reference, "x--", color=f"C{index}")
    ax.plot([], [], "x--", color="0.4", label=swept.reference)
    ax.set_ylim(bottom=0)
    return _finish(ax, quantity.capitalize(), along, swept.label)


def sweep_figure(sweep: GraphSweep) -> Figure:
    """All six plots of a sweep."""
    figure, axes = panels(2, 3)
    for quantity, ax in zip(_SWEPT, axes, strict=True):
        plot_sweep(sweep, quantity, ax)
    return figure


def _marker(points: int) -> str:
    return "o" if points <= _MOST_MARKERS else ""


def _finish(ax: Axes, title: str, xlabel: str, ylabel: str) -> Axes:
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.legend(fontsize="small", loc="best")
    return ax

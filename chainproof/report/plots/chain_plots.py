"""Pictures of the chaining sets, the certificate and its intervals."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from chainproof.chaining import Certificate, Chain, Growth, replicate_sizes
from chainproof.chaining.cores import among
from chainproof.data import Trial
from chainproof.errors import InputError
from chainproof.graphs.neighbourhoods import distances
from chainproof.report.plots.figures import Pen, axes_or_new, literal, panels
from chainproof.runtime.arrays import Mask

_MOST_DRAWN, _MOST_NAMED, _LONGEST_NAME = 200, 40, 32
_MOST_EDGES_DRAWN = 3000


def plot_sets(
    result: Chain,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The sizes of B_k and C_k, beside those of alpha's neighbourhoods in the graph.

    >>> ax = plot_sets(cp.chain(link="normal:sigma=1", n=10, p=1))
    """
    (trial, growth), pen = _simulated(result), Pen(ax, label, color)
    steps, ax = range(growth.schedule.K + 1), pen.ax
    hops = distances(trial.comparisons, [growth.errors.alpha])
    ax.plot(steps, [step.size for step in growth.B], "o-", **pen.style("$B_k$"))
    ax.plot(steps, [step.size for step in growth.C], "s-", **pen.style("$C_k$", mfc="none"))
    ax.plot(steps, [(hops <= k).sum() for k in steps], "^--", **pen.style(r"$N(\alpha, k)$"))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _in_subjects(pen, trial, "Sets by error, and by distance in the graph", "step $k$")


def plot_growth_bands(
    result: Chain,
    replicates: int = 20,
    seed: int = 0,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The size of B_k when the outcomes are drawn again, on the same graph and true scores.

    `replicates` is the number of draws, and `seed` settles them.

    >>> ax = plot_growth_bands(cp.chain(link="normal:sigma=1", n=10, p=1), replicates=5)
    """
    (trial, growth), pen = _simulated(result), Pen(ax, label, color)
    sizes, d, ax = replicate_sizes(result, replicates, seed), growth.schedule.d, pen.ax
    if len(sizes):
        least, lower, median, upper, most = np.quantile(sizes, np.linspace(0, 1, 5), axis=0)
        ax.fill_between(d, least, most, **pen.style("range", "C0", alpha=0.15, linewidth=0))
        ax.fill_between(d, lower, upper, **pen.style("quartiles", "C0", alpha=0.35, linewidth=0))
        ax.plot(d, median, **pen.style("median", "C0"))
    ax.plot(d, [step.size for step in growth.B], "o", **pen.style("this trial", "black"))
    title = f"Growth of $B_k$ over {len(sizes):,} replicates"
    return _in_subjects(pen, trial, title, "threshold $d_k$")


def plot_levels(result: Chain, ax: Axes | None = None) -> Axes:
    """The graph, each subject coloured by the first B_k that holds it. A large one is sampled.

    >>> ax = plot_levels(cp.chain(link="normal:sigma=1", n=10, p=1))
    """
    import networkx as nx

    (trial, growth), ax = _simulated(result), axes_or_new(ax)
    errors, K = growth.errors, growth.schedule.K
    drawn = _sample_around(trial, [errors.alpha, errors.beta])
    part = among(trial.comparisons, drawn)
    edges = np.unique(np.column_stack([part.a, part.b]), axis=0)
    graph = nx.empty_graph(part.n)
    graph.add_edges_from(edges.tolist())
    points = np.array(list(nx.spring_layout(graph, seed=0, iterations=200).values()))
    edges = np.random.default_rng(0).permutation(edges)[:_MOST_EDGES_DRAWN]
    shade = min(0.6, max(0.06, 100 / (len(edges) + 1)))
    ax.add_collection(LineCollection(points[edges].tolist(), color="grey", lw=0.5, alpha=shade))
    level = np.searchsorted(growth.schedule.d, errors.depth[drawn])
    colours = colormaps["viridis_r"].resampled(K + 1).with_extremes(over="lightgrey")
    norm = BoundaryNorm(np.arange(K + 2) - 0.5, K + 1)
    xs, ys = points.T
    dots = ax.scatter(xs, ys, c=level, s=28, cmap=colours, norm=norm, ec="k", lw=0.3, zorder=2)
    for name, subject in ((r"$\alpha$", errors.alpha), (r"$\beta$", errors.beta)):
        point = points[drawn[:subject].sum()]
        ax.scatter(point[0], point[1], s=130, facecolor="none", edgecolor="C3", zorder=3)
        ax.annotate(name, point, (7, 7), textcoords="offset points", color="C3", fontsize=13)
    ticks = MaxNLocator(integer=True)
    ax.figure.colorbar(dots, ax=ax, extend="max", ticks=ticks, label="first $k$ (grey: none)")
    ax.set_title(f"Levels of $B_k$: {part.n:,} of {len(drawn):,} subjects")
    ax.set_axis_off()
    return ax


def plot_intervals(
    result: Chain | Certificate,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The certified interval of each true score, best first, or else those of the core.

    >>> ax = plot_intervals(cp.chain(link="normal:sigma=1", n=10, p=1))
    """
    pen, whole = Pen(ax, label, color), result.certificate if isinstance(result, Chain) else result
    shown, ax = whole.core.certificate if whole.core else whole, pen.ax
    title = f"{100 * (1 - whole.level):.15g}% intervals, all at once"
    title += " (the core)" * bool(whole.core)
    if shown.obstacle:
        _mark_no_bound(pen)
        return pen.finish(title, "true score, with mean zero", "", loc="lower right")
    lower, upper = np.array([(i.lower, i.upper) for i in shown.intervals]).T
    order, places = np.argsort(-lower - upper), np.arange(1, len(lower) + 1)
    named = len(order) <= _MOST_NAMED and not pen.overlays
    if len(order) <= _MOST_DRAWN and not pen.overlays:
        ax.hlines(places, lower[order], upper[order], **pen.main("certified", "C0"))
    else:
        band = pen.main("certified", "C0")
        edges, rows = np.arange(len(order) + 1) + 0.5, np.append(order, order[-1])
        ax.fill_betweenx(edges, lower[rows], upper[rows], step="post", alpha=0.35, lw=0, **band)
    if isinstance(result, Chain) and result.trial and not whole.core:
        truth = result.trial.scores - result.trial.scores.mean()
        ax.plot(truth[order], places, ".", **pen.style("true score", "black", markersize=3))
    if named:
        names = [literal(shown.intervals[i].name)[:_LONGEST_NAME] for i in order]
        ax.set_yticks(places, names, fontsize="small" if len(order) <= 20 else "xx-small")
    else:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_inverted(True)
    ylabel = "" if named else "subjects, best first"
    return pen.finish(title, "true score, with mean zero", ylabel, loc="best")


def _mark_no_bound(pen: Pen) -> None:
    """Across the axes if they are this result's alone, and otherwise in the legend."""
    if pen.overlays or pen.is_shared:
        pen.ax.plot([], [], linestyle="", **pen.style("no bound"))
    else:
        pen.ax.text(0.5, 0.5, "No bound", transform=pen.ax.transAxes, ha="center")


def plot_certificate(
    result: Chain,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The certified bound on each subject's error, and the errors themselves where known.

    >>> ax = plot_certificate(cp.chain(link="normal:sigma=1", n=10, p=1))
    """
    pen, core = Pen(ax, label, color), result.certificate.core
    shown, scores = (
        (core.certificate, core.fit.scores) if core else (result.certificate, result.fit.scores)
    )
    ax, title = pen.ax, "The certificate of the core" if core else "The certificate"
    if shown.obstacle:
        _mark_no_bound(pen)
    else:
        lower, upper = np.array([(i.lower, i.upper) for i in shown.intervals]).T
        radii = np.maximum(scores - lower, upper - scores)
        order, places = np.argsort(-radii), np.arange(1, len(radii) + 1)
        ax.step(places, radii[order], where="mid", **pen.main("certified", "C3"))
        if result.growth and not core:
            sizes = np.abs(result.growth.errors.values)[order]
            ax.plot(places, sizes, ".", **pen.style("observed", "C0", markersize=3))
        ax.set_ylim(bottom=0, auto=True)
        ax.update_datalim([(1, 0)])
    return pen.finish(title, "subjects, least certain first", "size of the centred error")


def chain_figure(result: Chain, replicates: int = 20, seed: int = 0) -> Figure:
    """Every plot that the result allows."""
    figure, axes = panels(3, 2) if result.growth else panels(1, 2)
    plot_intervals(result, axes[0])
    plot_certificate(result, axes[1])
    if result.growth:
        plot_sets(result, axes[2])
        plot_growth_bands(result, replicates, seed, axes[3])
        plot_levels(result, axes[4])
        axes[5].remove()
    return figure


def _simulated(result: Chain) -> tuple[Trial, Growth]:
    if not (result.trial and result.growth):
        raise InputError("This plot needs a simulated trial whose MLE exists.")
    return result.trial, result.growth


def _in_subjects(pen: Pen, trial: Trial, title: str, xlabel: str) -> Axes:
    pen.ax.axhline(trial.comparisons.n / 2, **pen.style("$n/2$", "grey", linestyle=":"))
    pen.ax.set_yscale("log")
    return pen.finish(title, xlabel, "subjects")


def _sample_around(trial: Trial, ends: list[int]) -> Mask:
    """The subjects nearest to the ends in the graph, with ties broken at random."""
    hops = distances(trial.comparisons, ends)
    order = np.lexsort((np.random.default_rng(0).random(len(hops)), hops))
    return np.isin(np.arange(len(hops)), order[:_MOST_DRAWN])

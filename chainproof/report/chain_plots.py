"""Pictures of the chaining sets and of the certificate."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from chainproof.chaining import Chain, Growth, replicate_sizes
from chainproof.chaining.cores import among
from chainproof.data import Trial
from chainproof.errors import InputError
from chainproof.graphs import distances
from chainproof.report.figures import axes_or_new, panels
from chainproof.runtime.arrays import Mask

_MOST_DRAWN = 200
_MOST_EDGES_DRAWN = 3000


def plot_sets(result: Chain, ax: Axes | None = None) -> Axes:
    """The sizes of B_k and C_k, beside those of alpha's neighbourhoods in the graph."""
    (trial, growth), ax = _simulated(result), axes_or_new(ax)
    steps = range(growth.schedule.K + 1)
    hops = distances(trial.comparisons, [growth.errors.alpha])
    ax.plot(steps, [step.size for step in growth.B], "o-", label="$B_k$")
    ax.plot(steps, [step.size for step in growth.C], "s-", label="$C_k$", markerfacecolor="none")
    ax.plot(steps, [(hops <= k).sum() for k in steps], "^--", label=r"$N(\alpha, k)$")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="step $k$", title="Sets by error, and by distance in the graph")
    return _sized_in_subjects(ax, trial)


def plot_growth_bands(
    result: Chain, replicates: int = 20, seed: int = 0, ax: Axes | None = None
) -> Axes:
    """The size of B_k when the outcomes are drawn again, on the same graph and true scores."""
    (trial, growth), ax = _simulated(result), axes_or_new(ax)
    sizes, d = replicate_sizes(result, replicates, seed), growth.schedule.d
    if len(sizes):
        least, lower, median, upper, most = np.quantile(sizes, np.linspace(0, 1, 5), axis=0)
        ax.fill_between(d, least, most, color="C0", alpha=0.15, linewidth=0, label="range")
        ax.fill_between(d, lower, upper, color="C0", alpha=0.35, linewidth=0, label="quartiles")
        ax.plot(d, median, color="C0", label="median")
    ax.plot(d, [step.size for step in growth.B], "ko", label="this trial")
    ax.set(xlabel="threshold $d_k$", title=f"Growth of $B_k$ over {len(sizes):,} replicates")
    return _sized_in_subjects(ax, trial)


def plot_levels(result: Chain, ax: Axes | None = None) -> Axes:
    """The graph, each subject coloured by the first B_k that holds it. A large one is sampled."""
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


def plot_certificate(result: Chain, ax: Axes | None = None) -> Axes:
    """The certified bound on each ranked error, and the errors themselves where they are known."""
    ax, core = axes_or_new(ax), result.certificate.core
    proof = (core or result.certificate).proof
    ax.set(xlabel="top share of the information", ylabel="height above the centre", xscale="log")
    ax.set_title("The certificate of the core" if core else "The certificate")
    if proof is None:
        ax.text(0.5, 0.5, "No bound", transform=ax.transAxes, ha="center")
        return ax
    heights = proof.heights
    ax.step(heights.cuts.marks, heights.bounds, where="post", color="C3", label="certified")
    if result.growth and not core:
        errors = result.growth.errors
        for side, label in ((errors, "observed, from above"), (errors.mirrored(), "from below")):
            ax.step(*heights.of(side.values), where="pre", label=label)
    ax.set_ylim(bottom=0)
    ax.legend()
    return ax


def chain_figure(result: Chain, replicates: int = 20, seed: int = 0) -> Figure:
    """Every plot that the result allows."""
    figure, axes = panels(2, 2) if result.growth else panels(1, 1)
    if result.growth:
        plot_sets(result, axes[0])
        plot_growth_bands(result, replicates, seed, axes[1])
        plot_levels(result, axes[2])
    plot_certificate(result, axes[-1])
    return figure


def _simulated(result: Chain) -> tuple[Trial, Growth]:
    if not (result.trial and result.growth):
        raise InputError("This plot needs a simulated trial whose MLE exists.")
    return result.trial, result.growth


def _sized_in_subjects(ax: Axes, trial: Trial) -> Axes:
    ax.axhline(trial.comparisons.n / 2, color="grey", linestyle=":", label="$n/2$")
    ax.set(ylabel="subjects", yscale="log")
    ax.legend()
    return ax


def _sample_around(trial: Trial, ends: list[int]) -> Mask:
    """The subjects nearest to the ends in the graph, with ties broken at random."""
    hops = distances(trial.comparisons, ends)
    order = np.lexsort((np.random.default_rng(0).random(len(hops)), hops))
    return np.isin(np.arange(len(hops)), order[:_MOST_DRAWN])

"""Pictures of a fit: the leaderboard's intervals, and calibration."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chainproof.data import Comparisons
from chainproof.mle import Calibration, Fit, Leaderboard, calibration, leaderboard
from chainproof.report.figures import axes_or_new, literal

_LONGEST_NAME = 32


def plot_leaderboard(result: Leaderboard | Fit, ax: Axes | None = None, top: int = 40) -> Axes:
    """The best `top` subjects of the largest group: other groups are on other scales."""
    board = leaderboard(result) if isinstance(result, Fit) else result
    ax, fit, columns = axes_or_new(ax), board.fit, board.columns
    members = fit.order[(fit.groups[fit.order] == 1) & ~np.isnan(fit.scores[fit.order])]
    shown = members[:top]
    places, confidence = np.arange(len(shown)), f"{100 * board.confidence:g}%"
    if "band_lower" in columns:
        band = columns["band_lower"][shown], columns["band_upper"][shown]
        ax.hlines(places, *band, color="0.65", linewidth=1, label=f"{confidence} band, all at once")
    interval = columns["lower"][shown], columns["upper"][shown]
    ax.hlines(places, *interval, color="C0", linewidth=2.5, label=f"{confidence} interval")
    scores, is_bare = columns["score"][shown], np.isnan(interval[0])
    ax.plot(scores[~is_bare], places[~is_bare], "o", color="black", markersize=4)
    if is_bare.any():
        # A plain dot would look like the surest score of all.
        ax.plot(scores[is_bare], places[is_bare], "x", color="C3", label="no interval")
    names = (str(fit.subjects[i]) for i in shown)
    short = [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names
    ]
    ax.set_yticks(places, list(map(literal, short)), fontsize="small")
    ax.set_ylim(len(shown) + 0.2, -0.8)
    part = f": the best {len(shown)} of {len(members):,}" if len(shown) < len(members) else ""
    ax.set_title(literal(fit.family.name) + ("" if fit.existence.exists else ", group 1") + part)
    ax.set_xlabel("Elo rating" if board.is_elo else "score")
    ax.grid(axis="x", alpha=0.3)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def plot_calibration(result: Calibration | Fit, ax: Axes | None = None) -> Axes:
    """Observed against predicted frequency, with bars of two binomial standard errors."""
    ax, found = axes_or_new(ax), calibration(result) if isinstance(result, Fit) else result
    ax.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    for outcome, (predicted, observed, size) in found.bins.items():
        bars = 2 * np.sqrt(np.clip(predicted * (1 - predicted), 0, 1) / size)
        ax.errorbar(
            predicted, observed, bars, fmt="o", markersize=4, linewidth=1, label=f"{outcome:g}"
        )
    ax.set(title="Calibration", xlabel="predicted probability", ylabel="observed share")
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    ax.legend(title="outcome", fontsize="small")
    return ax


def fit_figure(board: Leaderboard) -> Figure:
    """The leaderboard, beside the calibration where the data are pairwise."""
    is_pairwise = isinstance(board.fit.data, Comparisons)
    height = max(4.2, 1.2 + 0.2 * min(40, board.fit.data.n))
    figure = Figure(figsize=(11 if is_pairwise else 6.5, height), layout="constrained")
    axes = figure.subplots(1, 1 + is_pairwise, squeeze=False)[0]
    plot_leaderboard(board, axes[0])
    if is_pairwise:
        plot_calibration(board.fit, axes[1])
    return figure

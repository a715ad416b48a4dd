"""Pictures of a fit: the leaderboard's intervals, and calibration."""

from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from chainproof.data import Comparisons
from chainproof.errors import InputError
from chainproof.mle import Calibration, Fit, Leaderboard, calibration, leaderboard
from chainproof.report.plots.figures import Pen, literal

_LONGEST_NAME = 32
_OFFSETS = (0, 0.25, -0.25, 0.45, -0.45)
# The subjects in the rows of each axes, and how many leaderboards it holds.
_boards: WeakKeyDictionary[Axes, tuple[list[Hashable], int]] = WeakKeyDictionary()


def plot_leaderboard(
    result: Leaderboard | Fit,
    ax: Axes | None = None,
    top: int = 40,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The best `top` subjects of the largest group: other groups are on other scales.

    On axes that hold a leaderboard already, it draws that one's subjects, each in its row.

    >>> ax = plot_leaderboard(cp.fit("example:baseball"), top=5)
    """
    board = leaderboard(result) if isinstance(result, Fit) else result
    pen, fit, columns = Pen(ax, label, color), board.fit, board.columns
    members = fit.order[(fit.groups[fit.order] == 1) & ~np.isnan(fit.scores[fit.order])]
    ax, index = pen.ax, {fit.subjects[i]: i for i in members}
    rows, turn = _boards[ax] if ax in _boards and ax.has_data() else (list(index)[:top], 0)
    present = [row for row, subject in enumerate(rows) if subject in index]
    if turn and not present:
        raise InputError("This fit scores none of the subjects that these axes show.")
    _boards[ax] = rows, turn + 1
    shown, confidence = [index[rows[row]] for row in present], f"{100 * board.confidence:g}%"
    places = np.array(present) + _OFFSETS[turn % len(_OFFSETS)]
    if "band_lower" in columns:
        band = columns["band_lower"][shown], columns["band_upper"][shown]
        style = pen.style(f"{confidence} band, all at once", "0.65")
        ax.hlines(places, *band, linewidth=1, **style)
    interval = columns["lower"][shown], columns["upper"][shown]
    ax.hlines(places, *interval, linewidth=2.5, **pen.style(f"{confidence} interval", "C0"))
    scores, is_bare = columns["score"][shown], np.isnan(interval[0])
    ax.plot(scores[~is_bare], places[~is_bare], "o", markersize=4, **pen.style(None, "black"))
    if is_bare.any():
        # A plain dot would look like the surest score of all.
        ax.plot(scores[is_bare], places[is_bare], "x", **pen.style("no interval", "C3"))
    short = [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        for name in map(str, rows)
    ]
    ax.set_yticks(range(len(rows)), list(map(literal, short)), fontsize="small")
    ax.set_ylim(len(rows) + 0.2 + 0.6 * turn, -0.8)
    ax.grid(axis="x", alpha=0.3)
    title = "Scores" if pen.overlays else literal(fit.family.name)
    title += "" if fit.existence.exists else ", group 1"
    title += f": the best {len(rows)} of {len(members):,}" if len(rows) < len(members) else ""
    xlabel = "Elo rating" if board.is_elo else "score"
    return pen.finish(None if turn else title, xlabel, "", loc="lower right")


def plot_calibration(
    result: Calibration | Fit,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """Observed against predicted frequency, with bars of two binomial standard errors.

    >>> ax = plot_calibration(cp.fit("example:baseball"))
    """
    pen, found = Pen(ax, label, color), calibration(result) if isinstance(result, Fit) else result
    pen.ax.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    for position, (outcome, (predicted, observed, size)) in enumerate(found.bins.items()):
        bars = 2 * np.sqrt(np.clip(predicted * (1 - predicted), 0, 1) / size)
        style = pen.style(f"outcome {outcome:g}", fmt=pen.marker(position))
        pen.ax.errorbar(predicted, observed, bars, markersize=4, linewidth=1, **style)
    pen.ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    return pen.finish("Calibration", "predicted probability", "observed share")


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

"""Draw the plots that checks return as plain data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.mathtext import MathTextParser

from chainproof.claims import Plot
from chainproof.report.plots.figures import axes_or_new, literal

_STYLES: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--"},
    "steps": {"drawstyle": "steps-post"},
    "points": {"linestyle": "none", "marker": "o", "markeredgewidth": 0},
}
_MANY_POINTS = 300


def plot_evidence(plot: Plot, ax: Axes | None = None) -> Axes:
    """Draw one of a finding's plots."""
    ax = axes_or_new(ax)
    for series in plot.series:
        crowded = series.style == "points" and np.size(series.x) > _MANY_POINTS
        ax.plot(
            series.x,
            series.y,
            label=_label(series.label),
            markersize=2.5 if crowded else 5,
            alpha=0.5 if crowded else 1,
            rasterized=crowded,
            **_STYLES[series.style],
        )
    ax.set_xscale("log" if plot.log_x else "linear")
    ax.set_yscale("log" if plot.log_y else "linear")
    ax.set(xlabel=_label(plot.x_label), ylabel=_label(plot.y_label))
    ax.set_title(_label(plot.title), fontsize="medium", wrap=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    if any(series.label for series in plot.series):
        # Beneath the axes, where it can hide no line.
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
        ax.legend(fontsize="small", frameon=False, ncols=1 + (len(plot.series) > 2), **place)
    return ax


def _label(text: str) -> str:
    """Matplotlib knows only part of LaTeX. What it cannot set is shown as it was typed."""
    try:
        MathTextParser("path").parse(text if "$" in text else "")
    except ValueError:
        return literal(text)
    return text

"""Plots of a simulation study."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.typing import ColorType

from chainproof.errors import InputError
from chainproof.report.plots.figures import Pen, literal, panels
from chainproof.studies import StudyResult
from chainproof.studies.results import quantile_name

_MOST_MARKERS = 40


def plot_study(
    result: StudyResult,
    measure: str | None = None,
    ax: Axes | None = None,
    *,
    quantile: float = 0.5,
    between: tuple[float, float] | None = (0.25, 0.75),
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """A `quantile` of a `measure`, by default the first, and the range `between` two others.

    A number is drawn along `result.axis`. A vector is drawn along its entries, a curve a cell.

    >>> study = cp.Study(link="normal:sigma=1", n=[10, 20], p=1, replicates=3)
    >>> ax = plot_study(cp.run_study(study, "errors"))
    """
    if between is not None and np.shape(between) != (2,):
        raise InputError("between is two levels, such as (0.05, 0.95), or None.")
    measure, levels = measure or result.measures[0], (quantile, *(between or ()))
    pen, axis = Pen(ax, label, color), None if result.is_vector(measure) else result.axis
    curves = result.curves(axis)
    for position, (name, cells) in enumerate(curves.items()):
        if axis:
            cells = sorted(cells, key=lambda each: each.cell.settings[axis] or 0)
        middle, *ends = (np.hstack([c.quantile(measure, q) for c in cells]) for q in levels)
        x = [c.cell.settings[axis] or 0 for c in cells] if axis else range(len(middle))
        marker = pen.marker(position) if len(x) <= _MOST_MARKERS else ""
        style = pen.style(literal(name), marker=marker, linestyle=pen.dashes(position))
        drawn = pen.ax.errorbar(x, middle, ms=4, **style).lines[0].get_color()
        if ends and axis:
            # Apart from the curve, since the quantile need not lie between their ends.
            pen.ax.vlines(x, ends[0], ends[1], color=drawn)
            pen.ax.plot(np.tile(x, 2), np.hstack(ends), "_", color=drawn)
        elif ends:
            pen.ax.fill_between(x, ends[0], ends[1], color=drawn, alpha=0.15, linewidth=0)
    if axis in (None, "n", "T"):
        pen.ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    shown = quantile_name(quantile) + (
        ", " + " to ".join(map(quantile_name, between)) if between else ""
    )
    return pen.finish(None, axis or "entry", f"{literal(measure)}\n({shown})", frameon=False)


def study_figure(result: StudyResult) -> Figure:
    """A row of panels for each measurement, and a column for each link.

    The ranges reach the furthest of the quartiles and the study's own quantiles.
    """
    levels = (0.25, 0.75, *result.quantiles)
    links = list(dict.fromkeys(each.cell.labels["link"] for each in result.cells))
    figure, axes = panels(len(result.measures), len(links))
    for position, ax in enumerate(axes):
        row, column = divmod(position, len(links))
        plot_study(
            result.where(link=links[column]),
            result.measures[row],
            ax,
            between=(min(levels), max(levels)),
        )
        ax.set_title(literal(links[column]))
    return figure

"""Plots of a simulation study."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chainproof.report.figures import axes_or_new, literal, panels
from chainproof.studies import StudyResult

_MARKERS = "osD^vP*"


def plot_study(result: StudyResult, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Medians of a measurement, by default the first, with bars from quartile to quartile."""
    ax, axis, measure = axes_or_new(ax), result.axis, measure or result.measures[0]
    curves = result.curves(axis)
    for position, (label, cells) in enumerate(curves.items()):
        points = sorted(
            ((c.cell.settings[axis] or 0, c.summary(measure)) for c in cells), key=lambda p: p[0]
        )
        places, medians = [place for place, _ in points], [s.median for _, s in points]
        bars = [[s.median - s.q25 for _, s in points], [s.q75 - s.median for _, s in points]]
        marker = _MARKERS[position % len(_MARKERS)]
        ax.errorbar(places, medians, bars, marker=marker, ms=4, capsize=3, label=literal(label))
    ax.set(xlabel=axis, ylabel=literal(measure))
    if len(curves) > 1:
        ax.legend(fontsize="small", frameon=False)
    return ax


def study_figure(result: StudyResult) -> Figure:
    """A row of panels for each measurement, and a column for each link."""
    links = list(dict.fromkeys(each.cell.labels["link"] for each in result.cells))
    figure, axes = panels(len(result.measures), len(links))
    for position, ax in enumerate(axes):
        row, column = divmod(position, len(links))
        plot_study(result.where(link=links[column]), result.measures[row], ax)
        ax.set_title(literal(links[column]))
    return figure

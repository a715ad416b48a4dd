"""What all plots share: axes to draw on, a pen, literal labels, and saving."""

import io
import warnings
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist, setp
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from chainproof.errors import InputError
from chainproof.runtime.display import printable
from chainproof.runtime.files import require_writable, write_output
from chainproof.runtime.progress import notices

_FORMATS = ("png", "svg", "pdf")
_GUIDE = "guide"
_MARKERS = "osD^vP*X<"
_DASHES = ("-", "--", ":", "-.", (0, (6, 1.5)), (0, (4, 1, 1, 1, 1, 1)), (0, (1, 3)))
_MISSING_GLYPH = "Glyph "
_USE_SVG = "The font lacks some letters of these names. Save the plot as .svg to see them."


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or new ones that a notebook or `pyplot.show` will display."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


_AND = ";\n"


class Pen:
    """How the marks of one result look, so that several results can share their axes.

    Given a label or a colour, every mark takes one colour, by default the axes' next, and the
    legend names the result by its label. Given neither, each mark keeps its own colour.
    """

    def __init__(self, ax: Axes | None, label: str | None, color: ColorType | None) -> None:
        if color is not None and not is_color_like(color):
            raise InputError(f"{color!r} is not a colour. Try 'C1', 'teal' or '#cc6600'.")
        self.ax, self.label = axes_or_new(ax), "" if label is None else str(label)
        if self.label.count("$") % 2:
            self.label = literal(self.label)
        # Matplotlib leaves a label that starts with an underscore out of the legend.
        self.label = " " * self.label.startswith("_") + self.label
        self.is_shared = self.ax.has_data()
        self.overlays = label is not None or color is not None
        if self.overlays and color is None:
            # Only drawing a line takes the next colour from the axes' cycle.
            (line,) = self.ax.plot([], [])
            color = line.get_color()
            line.remove()
        self.color = color

    def style(
        self, name: str | None, color: ColorType | None = None, **more: Any
    ) -> dict[str, Any]:
        """Keywords for the mark `name`, or with None for one that the legend leaves out."""
        label = "" if name is None else ": ".join(filter(None, (self.label, name)))
        return {"label": label, "color": self.color if self.overlays else color} | more

    def main(self, name: str, color: ColorType | None = None) -> dict[str, Any]:
        """For the mark that stands for the result: the label takes the place of its name."""
        return self.style("" if self.label else name, color)

    def guide(self, name: str, color: ColorType | None = None, **more: Any) -> dict[str, Any]:
        """For a mark that every result has, such as a bound. The legend has it once, in grey."""
        is_listed = name in self.ax.get_legend_handles_labels()[1]
        shared = {"label": "" if is_listed else name, "gid": _GUIDE if self.overlays else None}
        return self.style(name, color, **more) | shared

    def band(self, name: str) -> dict[str, Any]:
        """For a shaded range behind the marks."""
        return self.guide(name, "black", alpha=0.08, zorder=0, linewidth=0)

    def dashes(self, position: int) -> Any:
        """Where curves share a colour, this tells them apart."""
        return _DASHES[position % len(_DASHES)] if self.overlays else "-"

    def marker(self, position: int) -> str:
        return _MARKERS[position % len(_MARKERS)]

    def finish(self, title: str | None, xlabel: str, ylabel: str, **legend: Any) -> Axes:
        for part, text in (("title", title), ("xlabel", xlabel), ("ylabel", ylabel)):
            if text is not None:
                # What an earlier result wrote is still true of its own marks.
                earlier = getattr(self.ax, f"get_{part}")().split(_AND) * self.is_shared
                self.ax.set(**{part: _AND.join(filter(None, dict.fromkeys([*earlier, text])))})
        marks = self.ax.get_legend_handles_labels()[0]
        is_guide = [isinstance(mark, Artist) and mark.get_gid() == _GUIDE for mark in marks]
        if order := sorted(range(len(marks)), key=is_guide.__getitem__):
            size = "small" if len(marks) <= 6 else "x-small"
            drawn = self.ax.legend(handles=[marks[i] for i in order], fontsize=size, **legend)
            for key in filter(None, drawn.legend_handles[is_guide.count(False) :]):
                setp(key, color="0.4")
        return self.ax

    def title(self, subject: str, finding: str) -> str:
        """A finding about one result would be wrong above several."""
        return subject if self.overlays else f"{subject}: {finding}"


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A grid of axes on a figure that needs no screen."""
    figure = Figure(figsize=(5.2 * columns, 3.8 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def literal(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return printable(str(text)).replace("$", r"\$")


def require_figure_path(path: str | Path) -> str:
    """Check where a plot will go before the work starts, and return its format."""
    require_writable(Path(path))
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in _FORMATS:
        raise InputError(f"Cannot save a plot as {path}: end the name with .png, .svg or .pdf.")
    return suffix


def save_figure(figure: Figure, path: str | Path) -> Path:
    picture, kind = io.BytesIO(), require_figure_path(path)
    # An SVG keeps its text as text, so the viewer's fonts can draw names in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore" if kind == "svg" else "always", _MISSING_GLYPH)
        figure.savefig(picture, format=kind, dpi=130)
    messages = (str(warning.message) for warning in caught)
    for message in {_USE_SVG if m.startswith(_MISSING_GLYPH) else m for m in messages}:
        notices.warning(message)
    return write_output(path, picture.getvalue())

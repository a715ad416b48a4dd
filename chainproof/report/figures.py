"""What all plots share: axes to draw on, literal labels, and saving."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chainproof.errors import InputError
from chainproof.runtime.display import printable
from chainproof.runtime.files import require_writable, write_output

_FORMATS = ("png", "svg", "pdf")


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or new ones that a notebook or `pyplot.show` will display."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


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
    picture = io.BytesIO()
    figure.savefig(picture, format=require_figure_path(path), dpi=130)
    return write_output(path, picture.getvalue())

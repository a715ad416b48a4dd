"""What all plots share: axes to draw on, literal labels, and saving."""

import io
import warnings
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chainproof.errors import InputError
from chainproof.runtime.display import printable
from chainproof.runtime.files import require_writable, write_output
from chainproof.runtime.progress import notices

_FORMATS = ("png", "svg", "pdf")
_MISSING_GLYPH = "Glyph "
_USE_SVG = "The font lacks some letters of these names. Save the plot as .svg to see them."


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
    picture, kind = io.BytesIO(), require_figure_path(path)
    # An SVG keeps its text as text, so the viewer's fonts can draw names in any script.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore" if kind == "svg" else "always", _MISSING_GLYPH)
        figure.savefig(picture, format=kind, dpi=130)
    messages = (str(warning.message) for warning in caught)
    for message in {_USE_SVG if m.startswith(_MISSING_GLYPH) else m for m in messages}:
        notices.warning(message)
    return write_output(path, picture.getvalue())

"""Pictures of a link: f, g and g_2 against y, and its constants against M."""

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from chainproof.errors import InputError
from chainproof.links import Link, as_link
from chainproof.report.plots.figures import Pen, literal, panels
from chainproof.runtime.progress import progress
from chainproof.symbolic import constants

_MOST_CURVES = 9
_SECONDS_A_POINT = 2.0


def plot_density(
    link: str | Link,
    reach: float = 5,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """f(x; y) for |y| <= reach, one curve an outcome.

    >>> ax = plot_density("davidson:theta=1")
    """
    return _plot_curves(_with_all_values(link), 0, reach, Pen(ax, label, color))


def plot_score(
    link: str | Link,
    reach: float = 5,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """g(x; y), the derivative of log f in y, for |y| <= `reach`.

    >>> ax = plot_score("bradley-terry")
    """
    return _plot_curves(_with_all_values(link), 1, reach, Pen(ax, label, color))


def plot_curvature(
    link: str | Link,
    reach: float = 5,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """g_2(x; y) for |y| <= `reach`. It is below 0 throughout for a strictly log-concave link.

    >>> ax = plot_curvature("bradley-terry")
    """
    return _plot_curves(_with_all_values(link), 2, reach, Pen(ax, label, color))


def plot_constants(
    link: str | Link,
    reach: float = 4,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    color: ColorType | None = None,
) -> Axes:
    """1 - C1 and C2 to C5 for M up to `reach`. Those that are 0 or infinite are only named.

    >>> ax = plot_constants("normal:sigma=1", reach=1)
    """
    link, pen = _with_all_values(link), Pen(ax, label, color)
    ranges = np.linspace(0, reach, 9)[1:]
    each = [constants(link, float(M), _SECONDS_A_POINT) for M in ranges]
    for position, name in enumerate(progress(("C1", "C2", "C3", "C4", "C5"), "Plotting")):
        found = [at[name] for at in each]
        values = np.array([e.upper if e.is_tight(1e-4) else np.nan for e in found])
        shown, values = ("1 - C1", 1 - values) if name == "C1" else (name, values)
        if not (drawn := np.isfinite(values) & (values > 0)).any():
            shown += " not enclosed" if np.isnan(values[-1]) else f" = {values[-1]:g}"
        style = pen.style(shown, marker=".", linestyle=pen.dashes(position))
        pen.ax.plot(ranges[drawn], values[drawn], **style)
    pen.ax.set_yscale("log")
    return pen.finish("Constants", "M", "")


def link_figure(link: str | Link, M: float = 1) -> Figure:
    """All four plots, reaching past the window in which the constants at M are taken."""
    link = _with_all_values(link)
    figure, axes = panels(2, 2)
    for plot, ax in zip((plot_density, plot_score, plot_curvature), axes, strict=False):
        plot(link, M + 4, ax)
    plot_constants(link, max(M, 4), axes[-1])
    figure.suptitle(literal(link.label[:100]))
    return figure


def _with_all_values(spec: str | Link) -> Link:
    link = as_link(spec)
    if link.parameters:
        raise InputError(f"To plot {link.label}, give a value for {link.parameters[0].name}.")
    return link


def _plot_curves(link: Link, order: int, reach: float, pen: Pen) -> Axes:
    differences = np.linspace(-reach, reach, 401)
    for position, outcome in enumerate(_some_outcomes(link)):
        outcomes = np.full_like(differences, float(outcome))
        (values,) = link.numerics.evaluate(outcomes, differences, [("y",) * order])
        style = pen.style(f"x = {outcome}", linestyle=pen.dashes(position))
        pen.ax.plot(differences, values if order else np.exp(values), **style)
    pen.ax.axhline(0, color="0.6", linewidth=0.8)
    return pen.finish(("f(x; y)", "g(x; y)", "$g_2$(x; y)")[order], "y", "")


def _some_outcomes(link: Link) -> list[sp.Rational]:
    if listed := link.outcomes.values:
        picks = np.linspace(0, len(listed) - 1, min(len(listed), _MOST_CURVES)).round()
        return [listed[int(index)] for index in picks]
    return [sp.Rational(k, 2) * (link.outcomes.half_width or 2) for k in range(-2, 3)]

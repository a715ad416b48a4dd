"""Draw outcomes from any link, by the quickest exact method that its formula allows."""

import contextlib
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from chainproof.data import draws
from chainproof.data.rejection import density, draw_by_rejection, require_unit_mass
from chainproof.errors import InputError
from chainproof.links import Link, as_link
from chainproof.links.link import x, y
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.threads import in_parallel, row_slices

OutcomeArray = NDArray[np.int8] | Floats
R = TypeVar("R")

_CELLS, _POINTS_A_CELL = 2048, 4
# Beyond this range of scores the grid could step over a feature of the link.
_WIDEST_BRACKETED = 64
_VALUES_AT_ONCE = 2**18


class _Gaussian(NamedTuple):
    """The outcome is normal, with mean `slope * y + offset`."""

    slope: float
    offset: float
    deviation: float


def drawable_link(link: str | Path | Link) -> Link:
    link = as_link(link)
    if link.parameters:
        names = [parameter.name for parameter in link.parameters]
        raise InputError(
            f"To draw from {link.label}, give a value for {', '.join(names)}: "
            f"add {':' if not link.fixed else ','}{names[0]}=VALUE to the link."
        )
    return link


def draw_outcomes(
    link: Link, a: Indices, b: Indices, scores: Floats, seed: np.random.SeedSequence
) -> OutcomeArray:
    """One draw from f(. ; scores[a] - scores[b]) for each row."""
    if link.outcomes.kind == "finite":
        return _draw_finite(link, a, b, scores, seed)
    if gaussian := _as_gaussian(link):
        return _draw_gaussian(gaussian, a, b, scores, seed)
    drawn = draw_by_rejection(link, scores[a] - scores[b], np.random.default_rng(seed))
    return _compact(drawn) if link.outcomes.kind == "integers" else drawn


def _in_parts(
    draw: Callable[[draws.State, slice], R], rows: int, seed: np.random.SeedSequence
) -> list[R]:
    """Each part of the rows has a stream of its own, whichever thread takes it."""
    parts = list(enumerate(row_slices(rows, most=64)))
    return in_parallel(
        lambda part: draw(draws.first_state(draws.substream(seed, part[0])), part[1]), parts
    )


def _compact(values: Floats) -> OutcomeArray:
    fits = (np.abs(values) <= 127).all() and not (values % 1).any()
    return values.astype(np.int8) if fits else values


def _values(link: Link) -> OutcomeArray:
    return _compact(np.array(link.outcomes.values, dtype=np.float64))


def _draw_finite(
    link: Link, a: Indices, b: Indices, scores: Floats, seed: np.random.SeedSequence
) -> OutcomeArray:
    """Inversion. A table settles nearly every draw, and the formula settles the close ones."""
    values, (positions, brackets) = _values(link), _table(link, scores, len(a))
    outcome = np.empty_like(values, shape=len(a))

    def draw(state: draws.State, rows: slice) -> tuple[NDArray[np.int64], Floats]:
        close, uniforms = draws.draw_bracketed(
            state, a[rows], b[rows], positions, brackets, values, outcome[rows]
        )
        return close + rows.start, uniforms.copy()

    close, uniforms = map(np.concatenate, zip(*_in_parts(draw, len(a), seed), strict=True))
    step = _VALUES_AT_ONCE // len(values)
    for start in range(0, len(close), step):
        some, drawn = close[start : start + step], uniforms[start : start + step]
        cuts = _cuts(link, scores[a[some]] - scores[b[some]])
        outcome[some] = values[(drawn[:, None] >= cuts).sum(axis=1)]
    return outcome


def _table(link: Link, scores: Floats, rows: int) -> tuple[Floats, Floats]:
    """The scores in units of cells, and brackets; [0, 1] where a table would not serve."""
    spread = float(np.ptp(scores))
    if rows > 4 * _CELLS * _POINTS_A_CELL and 1e-9 < spread <= _WIDEST_BRACKETED:
        # Rounded up, so that trials share a table. A spare cell at each end absorbs rounding.
        width = 2 * 2 ** (math.ceil(4 * math.log2(spread)) / 4) / (_CELLS - 2)
        # The table reaches past the scores, where the link need not be valid.
        with contextlib.suppress(InputError):
            return (scores - scores.min()) / width, _brackets(link, width)
    return np.zeros_like(scores), np.array([[[0.0, 1.0]]])


def _cuts(link: Link, differences: Floats) -> Floats:
    """The distribution function at every outcome but the last, a row for each difference."""
    cumulative = density(link, _values(link).astype(np.float64), differences[:, None]).cumsum(
        axis=1
    )
    require_unit_mass(link, cumulative[:, -1], differences, tolerance=1e-6)
    return cumulative[:, :-1]


@functools.lru_cache(maxsize=16)
def _brackets(link: Link, width: float) -> Floats:
    """The least and greatest value of each cut on each cell of y, with a margin for bends."""
    grid = np.linspace(-_CELLS / 2, _CELLS / 2, _CELLS * _POINTS_A_CELL + 1) * width
    cuts = _cuts(link, grid)
    points = np.stack([cuts[k::_POINTS_A_CELL][:_CELLS] for k in range(_POINTS_A_CELL + 1)])
    margin = np.abs(np.diff(points, 2, axis=0)).max(axis=0) + 1e-12
    return np.stack([points.min(axis=0) - margin, points.max(axis=0) + margin], axis=-1)


@functools.lru_cache(maxsize=64)
def _as_gaussian(link: Link) -> _Gaussian | None:
    """Recognise a normalised density on the line whose logarithm is quadratic in x and y."""
    if link.outcomes.kind != "real":
        return None
    exponent = sp.expand_log(sp.log(link.density()), force=True)
    if not exponent.is_polynomial(x, y) or (poly := sp.Poly(exponent, x, y)).total_degree() != 2:
        return None
    xx, xy, x1, yy, y1, constant = (
        complex(poly.coeff_monomial(term)) for term in (x**2, x * y, x, y**2, y, 1)
    )
    if not -math.inf < xx.real < 0:
        return None
    variance = -1 / (2 * xx.real)
    slope, offset = xy.real * variance, x1.real * variance
    log_peak = -math.log(2 * math.pi * variance) / 2
    normalised = [xx * slope**2, 2 * xx * slope * offset, xx * offset**2 + log_peak]
    if not np.allclose([yy, y1, constant], normalised, rtol=1e-9, atol=1e-9):
        return None
    return _Gaussian(slope, offset, math.sqrt(variance))


def _draw_gaussian(
    gaussian: _Gaussian, a: Indices, b: Indices, scores: Floats, seed: np.random.SeedSequence
) -> Floats:
    slope, offset, deviation = gaussian
    means, widths, outcome = slope * scores, draws.ziggurat(), np.empty(len(a))

    def draw(state: draws.State, rows: slice) -> None:
        draws.draw_normal(state, a[rows], b[rows], means, offset, deviation, widths, outcome[rows])

    _in_parts(draw, len(a), seed)
    return outcome

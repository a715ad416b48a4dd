"""Draw outcomes from any link, by the quickest exact method that its formula allows."""

import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from chainproof.data import draws
from chainproof.data.draws import Floats, Indices
from chainproof.data.rejection import density, draw_by_rejection, require_unit_mass
from chainproof.errors import InputError
from chainproof.links import Link, as_link
from chainproof.links.link import x, y
from chainproof.runtime.threads import in_parallel, row_slices

OutcomeArray = NDArray[np.int8] | Floats
# Fills its last argument with an outcome for each row of a and b.
Sampler = Callable[[np.random.SeedSequence, Indices, Indices, OutcomeArray], None]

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
        sampler, outcome = (
            _finite_sampler(link, scores, len(a)),
            np.empty_like(_values(link), shape=len(a)),
        )
    elif gaussian := _as_gaussian(link):
        sampler, outcome = _gaussian_sampler(gaussian, scores), np.empty(len(a))
    else:
        drawn = draw_by_rejection(link, scores[a] - scores[b], np.random.default_rng(seed))
        return _compact(drawn) if link.outcomes.kind == "integers" else drawn

    def fill(part: tuple[int, slice]) -> None:
        number, rows = part
        sampler(draws.substream(seed, number), a[rows], b[rows], outcome[rows])

    in_parallel(fill, list(enumerate(row_slices(len(a), most=64))))
    return outcome


def _compact(values: Floats) -> OutcomeArray:
    fits = (np.abs(values) <= 127).all() and not (values % 1).any()
    return values.astype(np.int8) if fits else values


def _values(link: Link) -> OutcomeArray:
    return _compact(np.array(link.outcomes.values, dtype=np.float64))


def _finite_sampler(link: Link, scores: Floats, rows: int) -> Sampler:
    """Inversion. A table settles nearly every draw, and the formula settles the close ones."""
    values, spread = _values(link), float(np.ptp(scores))
    if rows > 4 * _CELLS * _POINTS_A_CELL and 0 < spread <= _WIDEST_BRACKETED:
        # A spare cell at each end absorbs rounding.
        width = 2 * spread / (_CELLS - 2)
        positions, brackets = (scores - scores.min()) / width, _brackets(link, width)
    else:
        positions, brackets = np.zeros_like(scores), np.array([[[0.0, 1.0]]])

    def sampler(seed: np.random.SeedSequence, a: Indices, b: Indices, out: OutcomeArray) -> None:
        state = draws.first_state(seed)
        close, uniforms = draws.draw_bracketed(state, a, b, positions, brackets, values, out)
        step = max(1, _VALUES_AT_ONCE // len(values))
        for start in range(0, len(close), step):
            some, drawn = close[start : start + step], uniforms[start : start + step]
            cuts = _cuts(link, scores[a[some]] - scores[b[some]])
            out[some] = values[(drawn[:, None] >= cuts).sum(axis=1)]

    return sampler


def _cuts(link: Link, differences: Floats) -> Floats:
    """The distribution function at every outcome but the last, a row for each difference."""
    cumulative = density(link, _values(link).astype(np.float64), differences[:, None]).cumsum(
        axis=1
    )
    require_unit_mass(link, cumulative[:, -1], differences, tolerance=1e-6)
    return cumulative[:, :-1]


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
    if xx.real >= 0:
        return None
    variance = -1 / (2 * xx.real)
    slope, offset = xy.real * variance, x1.real * variance
    log_peak = -math.log(2 * math.pi * variance) / 2
    normalised = [xx * slope**2, 2 * xx * slope * offset, xx * offset**2 + log_peak]
    if not np.allclose([yy, y1, constant], normalised, rtol=1e-9, atol=1e-9):
        return None
    return _Gaussian(slope, offset, math.sqrt(variance))


def _gaussian_sampler(gaussian: _Gaussian, scores: Floats) -> Sampler:
    slope, offset, deviation = gaussian
    means, widths = slope * scores, draws.ziggurat()

    def sampler(seed: np.random.SeedSequence, a: Indices, b: Indices, out: OutcomeArray) -> None:
        draws.draw_normal(draws.first_state(seed), a, b, means, offset, deviation, widths, out)

    return sampler

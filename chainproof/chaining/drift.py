"""Λ, the fastest relative change of a link's curvature: all that the certificate needs of it."""

import functools
import heapq
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import NDArray

from chainproof.links.ball_rules import from_coefficients
from chainproof.links.balls import BallFunction, ball_function, float_bounds, precision, tightened
from chainproof.links.link import Link, x, y

Interval = tuple[float, float]

_BITS = 160
# Terms past the third derivative only narrow its enclosure.
_TERMS = 14
_LOOSENESS = 1.02
_MOST_SPLITS = 1000


class _Piece(NamedTuple):
    """Pieces sort by their bound, largest first. `reached` is the value at one point."""

    minus_bound: float
    reached: float
    low: float
    high: float


def curvature_drift(link: Link, radius: float, observed: NDArray[np.float64]) -> float:
    """An upper bound, by ball arithmetic, on |g_3 / g_2| for |y| ≤ radius and observed outcomes.

    The link must be symmetric. A kink or a zero of the curvature in that window gives infinity.
    """
    density, largest = link.formulas[0], float(np.abs(observed).max())
    if link.outcomes.kind == "finite":
        cases = [(formula, (0.0, 0.0)) for formula in link.formulas]
    elif link.outcomes.kind == "integers":
        cases = [(density, (value, value)) for value in np.union1d(observed, -observed).tolist()]
    elif not density.subs(x, x + y).has(y):
        # Noise added to y: only the distance from the outcome matters.
        cases, radius = [(density, (0.0, 0.0))], radius + largest
    else:
        largest = min(_rounded_up(largest), float(link.outcomes.half_width or math.inf))
        cases = [(density, (-largest, largest))]
    return max(_supremum(formula, outcomes, _rounded_up(radius)) for formula, outcomes in cases)


def _rounded_up(size: float) -> float:
    """To one of four values an octave, so that similar data sets share their bounds."""
    return 2 ** (math.floor(4 * math.log2(size) + 1.001) / 4) if size else 0.0


@functools.lru_cache(maxsize=4096)
def _supremum(density: sp.Expr, outcomes: Interval, radius: float) -> float:
    """Halve the piece of [0, radius] with the worst bound, until that is near a value reached."""
    log_density = ball_function(_logarithm(density), (x, y))
    with precision(_BITS):
        pieces, reached = [_enclose(log_density, outcomes, 0.0, radius)], 0.01 / radius
        for _ in range(_MOST_SPLITS):
            reached = max(reached, pieces[0].reached)
            if -pieces[0].minus_bound <= _LOOSENESS * reached:
                break
            *_, low, high = heapq.heappop(pieces)
            for ends in pairwise((low, (low + high) / 2, high)):
                heapq.heappush(pieces, _enclose(log_density, outcomes, *ends))
    return -pieces[0].minus_bound


def _logarithm(density: sp.Expr) -> sp.Expr:
    """log f with its exponents brought down, so that x drops out of the curvature if it can."""
    factors = sp.Mul.make_args(density)
    exponents = [factor.exp for factor in factors if isinstance(factor, sp.exp)]
    rest = sp.Mul(*(factor for factor in factors if not isinstance(factor, sp.exp)))
    return sp.Add(*exponents) + sp.log(rest)


def _enclose(log_density: BallFunction, outcomes: Interval, low: float, high: float) -> _Piece:
    balls = [arb(left).union(arb(right)) for left, right in (outcomes, (low, high))]
    # A formula such as y / sinh(y) can be expanded about 0 only.
    centre = arb((low + high) / 2 if low else 0)
    near, wide = map(from_coefficients, log_density.taylor_pair(balls, y, _TERMS, centre))
    narrow = tightened(wide, near, balls[1] - centre)
    reached, bound = (float_bounds(abs(3 * series[3] / series[2])) for series in (near, narrow))
    return _Piece(-bound[1], reached[0], low, high)

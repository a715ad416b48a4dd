"""Λ, the fastest relative change of a link's curvature: all that the certificate needs of it."""

import functools
import heapq
import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import sympy as sp
from flint import arb

from chainproof.links.ball_rules import from_coefficients
from chainproof.links.balls import BallFunction, ball_function, float_bounds, precision, tightened
from chainproof.links.link import Link, x, y
from chainproof.runtime.arrays import Floats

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


def curvature_drift(link: Link, radius: float, observed: Floats) -> float:
    """An upper bound, by ball arithmetic, on |g_3 / g_2| for |y| ≤ radius and observed outcomes.

    The link must be symmetric. A kink or a zero of the curvature in that window gives infinity.
    """
    forms = [_curved_part(formula) for formula in link.formulas]
    outcomes, largest = [(0.0, 0.0)], float(np.abs(observed).max())
    if forms[0].has(x):
        if not link.formulas[0].subs(x, x + y).has(y):
            # Noise added to y: only the distance from the outcome matters.
            radius += largest
        elif link.outcomes.kind == "integers":
            outcomes = [(value, value) for value in np.union1d(observed, -observed).tolist()]
        else:
            largest = min(_rounded_up(largest), float(link.outcomes.half_width or math.inf))
            outcomes = [(-largest, largest)]
    return max(_supremum(*case, _rounded_up(radius)) for case in product(forms, outcomes))


def _rounded_up(size: float) -> float:
    """To one of four values an octave, so that similar data sets share their bounds."""
    return 2 ** (math.floor(4 * math.log2(size) + 1.001) / 4) if size else 0.0


@functools.lru_cache(maxsize=4096)
def _supremum(form: sp.Expr, outcomes: Interval, radius: float) -> float:
    """Halve the piece of [0, radius] with the worst bound, until that is near a value reached."""
    log_density = ball_function(form, (x, y))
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


def _curved_part(density: sp.Expr) -> sp.Expr:
    """log f without its terms that are linear in y, so that x drops out where it can."""
    factors = [f for f in sp.Mul.make_args(density) if f.has(y) or not f.has(x)]
    terms = [t for f in factors if isinstance(f, sp.exp) for t in sp.Add.make_args(f.exp.expand())]
    curved = [term for term in terms if not (term.is_polynomial(y) and term.diff(y, 2) == 0)]
    return sp.Add(*curved) + sp.log(sp.Mul(*(f for f in factors if not isinstance(f, sp.exp))))


def _enclose(log_density: BallFunction, outcomes: Interval, low: float, high: float) -> _Piece:
    balls = [arb(left).union(arb(right)) for left, right in (outcomes, (low, high))]
    # A formula such as y / sinh(y) can be expanded about 0 only.
    centre = arb((low + high) / 2 if low else 0)
    near, wide = map(from_coefficients, log_density.taylor_pair(balls, y, _TERMS, centre))
    narrow = tightened(wide, near, balls[1] - centre)
    reached, bound = (float_bounds(abs(3 * series[3] / series[2])) for series in (near, narrow))
    return _Piece(-bound[1], reached[0], low, high)

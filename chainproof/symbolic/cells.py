"""Tight bounds on a function over one small box, from its Taylor series."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.links.ball_rules import NAN
from chainproof.links.balls import BallFunction, ball, ball_function, precision
from chainproof.symbolic.regions import Range

TERMS = 9
_MOST_BITS = 8192


class Side(NamedTuple):
    """An interval. An end is a narrow ball if the true end is not a binary fraction."""

    low: arb
    high: arb

    @classmethod
    def of(cls, span: Range) -> "Side":
        with precision(256):
            return cls(ball(span.low), ball(span.high))

    @property
    def hull(self) -> arb:
        if self.low is self.high:
            return self.low
        if self.high <= 0 and self.low < 0:
            return -Side(-self.high, -self.low).hull
        both = self.low.union(self.high)
        return both.nonnegative_part() if self.low >= 0 else both

    @property
    def middle(self) -> arb:
        return self.low if self.low is self.high else ((self.low + self.high) / 2).mid()

    @property
    def width(self) -> float:
        return float(self.high - self.low)


Box = tuple[Side, ...]


def halves(box: Box, index: int) -> list[Box]:
    """Cut one side: at 0 if that is inside, since removable singularities tend to be there."""
    side = box[index]
    cut = arb(0) if side.low < 0 < side.high else side.middle
    parts = Side(side.low, cut), Side(cut, side.high)
    return [(*box[:index], part, *box[index + 1 :]) for part in parts]


class Cell(NamedTuple):
    """A function's value at one point of a box, and its values and slopes all over the box."""

    sample: arb
    values: arb
    slopes: list[arb]


class Surface:
    """A function of a few variables, expanded in the last one."""

    def __init__(self, expression: sp.Expr, symbols: Sequence[sp.Symbol]) -> None:
        self._variable = symbols[-1]
        self._function = ball_function(expression, tuple(symbols))
        self._partials = [ball_function(expression.diff(s), tuple(symbols)) for s in symbols[:-1]]

    def cell(self, box: Box) -> Cell:
        """Call it inside a `precision` block."""
        middles = [side.middle for side in box]
        sample, bits = self.sample(middles)
        with precision(bits):
            return self._cell(box, middles, sample)

    def sample(self, point: list[arb]) -> tuple[arb, int]:
        """The value at a point, and the precision that it takes to know it well."""
        precisions = self._function.precisions(_MOST_BITS)
        for bits in precisions:
            with precision(bits):
                value = self._function.taylor(point, self._variable, 1)[0]
            if value.is_finite() and value.rel_accuracy_bits() > 70:
                return value, bits
        return value, precisions[0]

    def _cell(self, box: Box, middles: list[arb], sample: arb) -> Cell:
        *others, last = box
        hulls = [side.hull for side in others]
        values, slope = taylor_bounds(self._function, hulls, last)
        slopes = [
            arb(0) if side.low is side.high else taylor_bounds(partial, hulls, last)[0]
            for partial, side in zip(self._partials, others, strict=True)
        ]
        if any(side.low is not side.high for side in others):
            steps = zip(slopes, hulls, middles, strict=False)
            through_middle = taylor_bounds(self._function, middles[:-1], last)[0]
            values = narrower(values, through_middle + sum(s * (h - m) for s, h, m in steps))
        return Cell(sample, values, [*slopes, slope])


def taylor_bounds(function: BallFunction, others: list[arb], side: Side) -> tuple[arb, arb]:
    """The values and the slopes along the last variable."""
    near, wide, centre = taylor_model(function, others, side)
    return bounds_from_model(near, wide, side.hull - centre)


def bounds_from_model(near: list[arb], wide: list[arb], offset: arb) -> tuple[arb, arb]:
    near_slope, wide_slope = ([n * c for n, c in enumerate(series)][1:] for series in (near, wide))
    return polynomial_range(near, wide, offset), polynomial_range(near_slope, wide_slope, offset)


def taylor_model(
    function: BallFunction, others: list[arb], side: Side
) -> tuple[list[arb], list[arb], arb]:
    """The coefficients at a centre and over the side, and that centre.

    An end is the centre if the middle fails, since a singularity there may be removable.
    """
    variable, values = function.symbols[-1], [*others, side.hull]
    for centre in (side.middle, *(end for end in side if end.is_integer())):
        near, wide = function.taylor_pair(values, variable, TERMS, centre)
        if wide[0].is_finite():
            break
    return near, wide, centre


def polynomial_range(near: list[arb], wide: list[arb], offset: arb) -> arb:
    """The best that Taylor's theorem gives, over all the orders at which it can stop."""
    best, partial, power = NAN, arb(0), arb(1)
    for at_centre, over_side in zip(near, wide, strict=True):
        best = narrower(best, partial + over_side * power)
        partial, power = partial + at_centre * power, power * offset
    return best


def narrower(first: arb, second: arb) -> arb:
    """Of two balls that hold the same values, what both allow."""
    if not (first.is_finite() and second.is_finite()):
        return first if first.is_finite() else second
    return first.intersection(second)

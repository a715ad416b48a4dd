"""Enclose the supremum of a function over a region, by branch and bound."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.links.balls import float_bounds, precision
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.asymptotics import STARTS, limit, stays_below
from chainproof.symbolic.branches import branches, has_kinks
from chainproof.symbolic.cells import Box, Cell, Side, Surface, halves
from chainproof.symbolic.conditioning import conditioned_halves
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, evident_signs, value_at
from chainproof.symbolic.regions import (
    Bounds,
    Range,
    Region,
    independent,
    restricted,
    sample_points,
)
from chainproof.symbolic.signs import common_arguments, value_there

TOLERANCE = 1e-11
_MOST_CELLS = 5000
_MOST_WHOLE_NUMBERS = 64


class Enclosure(NamedTuple):
    """Floats, rounded outward, between which a number is proved to lie."""

    lower: float
    upper: float

    @classmethod
    def of(cls, value: arb | sp.Expr) -> "Enclosure":
        if isinstance(value, sp.Expr) and value.is_infinite:
            return cls(float(value), float(value))
        with precision(128):
            return cls(*float_bounds(value if isinstance(value, arb) else value_at(value, {})))

    def __neg__(self) -> "Enclosure":
        return Enclosure(0.0 - self.upper, 0.0 - self.lower)

    def is_tight(self, tolerance: float) -> bool:
        """Whether its relative width is within the tolerance."""
        width = self.upper - self.lower
        return self.lower == self.upper or width <= tolerance * min(map(abs, self)) < math.inf


ANYTHING = Enclosure(-math.inf, math.inf)


def largest(enclosures: Iterable[Enclosure]) -> Enclosure:
    """Enclose the largest of several numbers. One that is infinite ends the work."""
    best = Enclosure(-math.inf, -math.inf)
    for lower, upper in enclosures:
        best = Enclosure(max(best.lower, lower), max(best.upper, upper))
        if best.lower == math.inf:
            break
    return best


def infimum(expression: sp.Expr, where: Bounds) -> Enclosure:
    """Enclose the infimum of an expression over ranges of its symbols."""
    return -supremum(-expression, where)


def supremum(expression: sp.Expr, where: Bounds, matters: Enclosure = ANYTHING) -> Enclosure:
    """Enclose the supremum of an expression over ranges of its symbols, given as for `prove`.

    The search ends early once the supremum is known to lie outside `matters`.

    >>> x = sp.Symbol("x", real=True)
    >>> round(supremum(x * sp.exp(-x), {x: (0, sp.oo)}).upper, 9)
    0.367879441
    """
    region, changes = independent(where)
    expression = sp.S(expression).xreplace(changes)
    return _supremum(expression, region, matters)


def _supremum(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    region = restricted(region, expression)
    if not region:
        return Enclosure.of(expression)
    for method in (_over_branches, _over_whole_numbers, _at_an_end, _in_fewer_variables):
        try:
            return method(expression, region, matters)
        except OutOfReachError:
            continue
    if len(region) == 1 and all(span.bounded for span in region.values()):
        ((variable, span),) = region.items()
        return largest(
            maximise(Surface(form, [variable]).cell, (Side.of(half),), TOLERANCE, matters)[0]
            for half, form in conditioned_halves(expression, variable, span)
        )
    if all(span.bounded for span in region.values()):
        box = tuple(map(Side.of, region.values()))
        return maximise(Surface(expression, list(region)).cell, box, TOLERANCE, matters)[0]
    if len(region) == 1:
        return _over_unbounded(expression, region, matters)
    return _without_a_ceiling(expression, region)


def maximise(
    cell_of: Callable[[Box], Cell], box: Box, tolerance: float, matters: Enclosure
) -> tuple[Enclosure, Box]:
    """Split the box with the highest bound until that bound is close to a value attained.

    Also returns the box in whose middle that value was attained.
    """
    attained, place, order = -math.inf, box, itertools.count()
    heap: list[tuple[float, int, Box, Cell]] = []
    parts = [box]
    for _ in range(_MOST_CELLS):
        with precision(256):
            for part in parts:
                cell = cell_of(part)
                if (sample := float_bounds(cell.sample)[0]) > attained:
                    attained, place = sample, part
                heapq.heappush(heap, (-float_bounds(cell.values)[1], next(order), part, cell))
            bound, _, top, cell = heapq.heappop(heap)
            found, parts = Enclosure(attained, 0.0 - bound), _parts(top, cell)
        irrelevant = found.upper <= matters.lower or found.lower >= matters.upper
        if irrelevant or found.is_tight(tolerance) or not parts:
            break
    return found, place


def _parts(box: Box, cell: Cell) -> list[Box]:
    """Boxes that between them hold the maximum: a face if the function is monotone, else halves."""
    wide = [index for index, side in enumerate(box) if side.width > 2**-70]
    for index in wide:
        if cell.slopes[index] >= 0 or cell.slopes[index] <= 0:
            end = box[index].high if cell.slopes[index] >= 0 else box[index].low
            return [(*box[:index], Side(end, end), *box[index + 1 :])]
    if not wide:
        return []
    slopes = [float_bounds(abs(slope))[1] for slope in cell.slopes]
    weights = slopes if max(slopes) < math.inf else [1.0] * len(box)
    return halves(box, max(wide, key=lambda index: box[index].width * weights[index]))


def _over_branches(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    variable = next((v for v in region if has_kinks(expression, v) and not region[v].whole), None)
    if variable is None:
        raise OutOfReachError
    pieces = branches(expression, variable, region)
    kinks = [piece.span.low for piece in pieces[1:]]
    if not all(kink.is_number for kink in kinks):
        raise OutOfReachError
    points = kinks + region[variable].closed_ends
    cases: list[tuple[sp.Expr, Region]] = [
        (formula, {**region, variable: span}) for span, formula in pieces
    ]
    cases += [(value_there(expression, variable, point, region), region) for point in points]
    return largest(_supremum(*case, matters) for case in cases)


def _over_whole_numbers(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    """The first whole numbers one by one; the others are bounded as if they were any numbers."""
    variable = next((symbol for symbol, span in region.items() if span.whole), None)
    if variable is None:
        raise OutOfReachError
    span = region[variable]
    relaxed = _supremum(expression, {**region, variable: span._replace(whole=False)}, matters)
    found = _without_a_ceiling(expression, region)._replace(upper=relaxed.upper)
    if found.is_tight(TOLERANCE):
        return found
    centre = int(min(max(0, span.low), span.high))
    first, last = centre - _MOST_WHOLE_NUMBERS, centre + _MOST_WHOLE_NUMBERS
    numbers = [k for k in range(first, last + 1) if span.surrounds(k) or k in span.closed_ends]
    near = largest(_supremum(expression.subs(variable, k), region, matters) for k in numbers)
    rests = (Range.closed(span.low, first), Range.closed(last, span.high))
    far = (_supremum(expression, {**region, variable: r}, matters) for r in rests if r.low < r.high)
    return Enclosure(max(found.lower, near.lower), largest([near, *far]).upper)


def highest_end(expression: sp.Expr, variable: sp.Symbol, region: Region) -> sp.Expr:
    """The supremum over one variable in which the expression is evidently monotone."""
    slope, span = evident_signs(expression.diff(variable), region), region[variable]
    if expression.has(sp.floor) or has_kinks(expression, variable):
        raise OutOfReachError
    if slope <= ABOVE | ZERO or slope <= BELOW | ZERO:
        end, inward = (span.high, -1) if 1 in slope else (span.low, 1)
        if end.is_finite and not (value := expression.subs(variable, end)).has(sp.nan, sp.zoo):
            return value
        moving, offset = expression.as_independent(variable, as_Add=True)[::-1]
        if (value := limit(moving, variable, end, region, inward)) is not None:
            return value if value.is_infinite else value + offset
    raise OutOfReachError


def _at_an_end(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    if len(region) > 1:
        return _supremum(highest_end(expression, next(iter(region)), region), region, matters)
    raise OutOfReachError


def _in_fewer_variables(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    """A function of x - y or of x y has a ridge, along which branch and bound would crawl."""
    for part, z, changed in common_arguments(expression) if len(region) == 2 else ():
        if changed.free_symbols == {z} and part.is_polynomial():
            ends = [way * _at_a_corner(way * part, region) for way in (-1, 1)]
            return _supremum(changed, {z: Range.closed(*ends)}, matters)
    raise OutOfReachError


def _at_a_corner(polynomial: sp.Expr, region: Region) -> sp.Expr:
    """The supremum of a polynomial that is linear in each symbol."""
    corners = itertools.product(*(span[:2] for span in region.values()))
    values = [polynomial.xreplace(dict(zip(region, ends, strict=True))) for ends in corners]
    if sp.nan in values or max(polynomial.as_poly(*region).degree_list()) > 1:
        raise OutOfReachError
    return max(values)


def _over_unbounded(expression: sp.Expr, region: Region, matters: Enclosure) -> Enclosure:
    """Widen a bounded middle part until the tails are proved to hold nothing higher."""
    ((variable, span),) = region.items()
    found = _without_a_ceiling(expression, region)
    ways = [way for way, end in ((-1, span.low), (1, span.high)) if end.is_infinite]
    for start in STARTS:
        low, high = sp.Max(span.low, -start), sp.Min(span.high, start)
        if found.lower >= matters.upper or low >= high:
            continue
        matters = matters._replace(lower=max(matters.lower, found.lower))
        middle = _supremum(expression, {variable: Range.closed(low, high)}, matters)
        found = found._replace(lower=max(found.lower, middle.lower))
        if not middle.upper < math.inf:
            break
        aim = arb(max(matters.lower, middle.upper) + abs(found.lower) * TOLERANCE)
        tails = (expression.subs(variable, way * variable) for way in ways)
        if all(stays_below(tail, variable, start, aim) for tail in tails):
            return found._replace(upper=float(aim))
    return found


def _without_a_ceiling(expression: sp.Expr, region: Region) -> Enclosure:
    """A lower bound from values and limits, which settles the matter if one is infinite."""
    return Enclosure(largest(_values_and_limits(expression, region)).lower, math.inf)


def _values_and_limits(expression: sp.Expr, region: Region) -> Iterator[Enclosure]:
    for variable, span in region.items():
        others = {symbol: other for symbol, other in region.items() if symbol != variable}
        for point, end in itertools.product(sample_points(others, 5), span[:2]):
            section = expression.xreplace(point)
            if end.is_infinite and (value := limit(section, variable, end)) is not None:
                yield Enclosure.of(value)
    for point in sample_points(region, 24):
        yield Enclosure.of(value_at(expression, point, 128))

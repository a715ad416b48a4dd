"""Cut a box into cells on which a term is positive, always splitting the cell that looks worst."""

import heapq
import itertools
import math

from flint import arb, fmpq

from chainproof.expressions.terms import OutOfReachError, Term, number
from chainproof.prover.checker.sign_rules import Tree
from chainproof.prover.checker.taylor_bounds import Box, Surface, TaylorCell, cell, halves
from chainproof.prover.search.goals import CounterexampleError
from chainproof.prover.search.points import sign_at, simplest_between

_MOST_HALVINGS = 220


class StalledError(OutOfReachError):
    """No cell around this point will do, since the term is 0 there or has no value."""

    def __init__(self, point: dict[Term, Term]) -> None:
        self.point = point


def bisect(surface: Surface, box: Box, or_zero: bool, most_cells: int) -> Tree:
    """The tree of cuts. Raises `CounterexampleError` at a point where the term is negative."""
    order = itertools.count()
    cuts: dict[Box, tuple[int, fmpq, Box, Box]] = {}
    waiting: list[tuple[arb, int, int, Box, TaylorCell]] = []

    def look_at(part: Box, level: int) -> None:
        found = cell(surface, part)
        if not (found.floor > 0 or (or_zero and found.floor >= 0)):
            # Of the cells with no bound, the widest goes first.
            heapq.heappush(waiting, (found.floor, level, next(order), part, found))
            if found.sample is not None and found.sample < 0:
                _examine(surface, _plain_point(surface, found.box, middle=True), or_zero)

    look_at(box, 0)
    while waiting:
        _, level, _, part, found = heapq.heappop(waiting)
        wide = [axis for axis, (low, high) in enumerate(found.box) if low < high]
        if not wide or level % 6 == 5:
            _examine(surface, _plain_point(surface, found.box, middle=False), or_zero)
        if not wide or level > _MOST_HALVINGS or 2 * len(cuts) > most_cells:
            raise StalledError(_plain_point(surface, found.box, middle=False))
        axis = max(wide, key=lambda axis: _promise(found, box, axis))
        cut = _cut(*found.box[axis])
        cuts[part] = axis, cut, *(parts := halves(surface, found.box, axis, cut))
        for half in parts:
            look_at(half, level + 1)

    def tree(part: Box) -> Tree:
        if part not in cuts:
            return None
        axis, cut, left, right = cuts[part]
        return axis, cut, tree(left), tree(right)

    return tree(box)


def _examine(surface: Surface, point: dict[Term, Term], or_zero: bool) -> None:
    sign = sign_at(surface.term, point, 1536)
    if sign == -1 or (sign == 0 and not or_zero):
        raise CounterexampleError(point)
    if sign != 1 and (
        surface.gap is None or point[surface.variables[-1]] is not number(surface.gap)
    ):
        raise StalledError(point)


def _plain_point(surface: Surface, box: Box, middle: bool) -> dict[Term, Term]:
    point = {}
    for variable, (low, high) in zip(surface.variables, box, strict=True):
        place = (low + high) / 2 if middle else simplest_between(low, high)
        point[variable] = number(place.floor() if variable.value.whole else place)
    return point


def _promise(found: TaylorCell, whole: Box, axis: int) -> float:
    """How much halving this side may narrow the bound."""
    (low, high), (start, end) = found.box[axis], whole[axis]
    known = [slope for slope in found.slopes if slope is not None]
    if len(known) < sum(a < b for a, b in found.box):
        return float(arb((high - low) / (end - start)).log())
    slope = found.slopes[axis]
    return -math.inf if slope is None else float((abs(slope).upper() * (high - low)).log())


def _cut(low: fmpq, high: fmpq) -> fmpq:
    """0, or a power of two where the ends differ greatly in size, or a short fraction."""
    if low < 0 < high:
        return fmpq(0)
    way, small, large = (1, low, high) if high > 0 else (-1, -high, -low)
    if large > 16 * max(small, fmpq(1)):
        return way * fmpq(2) ** ((small.ceil().bit_length() + large.floor().bit_length()) // 2)
    width = high - low
    unit = fmpq(2) ** (int(width.p.bit_length()) - int(width.q.bit_length()) - 4)
    return ((low + high) / 2 / unit).floor() * unit

"""A lower bound on a term over one small box, from its Taylor series."""

import functools
from typing import NamedTuple

from flint import arb, arb_series, fmpq

from chainproof.expressions.balls import (
    Value,
    constant_of,
    enclose,
    is_sharp,
    precision,
    raised,
    sharpened,
    taylor_model,
)
from chainproof.expressions.terms import TOTALS, OutOfReachError, Term, add
from chainproof.prover.checker.quadrature import TotalsAnalyst

Box = tuple[tuple[fmpq, fmpq], ...]
# Lengths of series.
_ALONG_A_LINE, _ACROSS_A_BOX, _FROM_A_GAP = 12, 3, 28
_NO_BOUND = -arb.pos_inf()


class Surface(NamedTuple):
    """`gap` is a value of the last variable at which a quotient may be 0/0."""

    term: Term
    variables: tuple[Term, ...]
    gap: fmpq | None
    accuracy: int


class TaylorCell(NamedTuple):
    """The least value is at least `floor`, and lies in `box`, which may be a face of that given.

    `sample` is the value in the middle of `box`. `slopes` are bounds on the partial derivatives.
    """

    floor: arb
    box: Box
    sample: arb | None
    slopes: tuple[arb | None, ...]


def halves(surface: Surface, box: Box, axis: int, cut: fmpq) -> tuple[Box, Box]:
    low, high = box[axis]
    if not low <= cut < high:
        raise OutOfReachError
    whole = surface.variables[axis].value.whole
    ends = (fmpq(cut.floor()), fmpq(cut.floor() + 1)) if whole else (cut, cut)
    return (*box[:axis], (low, ends[0]), *box[axis + 1 :]), (
        *box[:axis],
        (ends[1], high),
        *box[axis + 1 :],
    )


def cell(surface: Surface, box: Box) -> TaylorCell:
    """Terms that differ by a constant share the work, unless the constant cancels their digits."""
    term = surface.term
    if term.op == "add" and term.args[-1].op == "number":
        found = _cell(surface._replace(term=add(*term.args[:-1])), box)
        with precision(384):
            sample = None if found.sample is None else found.sample + term.args[-1].value
            if sample is None or sample.rel_accuracy_bits() > 30 or _has_totals(term):
                floor = found.floor + term.args[-1].value
                return found._replace(
                    floor=floor.lower() if floor.is_finite() else _NO_BOUND, sample=sample
                )
    return _cell(surface, box)


def _has_totals(term: Term) -> bool:
    return not term.kinds.isdisjoint(TOTALS)


@functools.lru_cache(maxsize=2**15)
def _cell(surface: Surface, box: Box) -> TaylorCell:
    term, variables, _, accuracy = surface
    middles = [fmpq(low + high) / 2 for low, high in box]

    def at_middle() -> arb | None:
        return enclose(
            [term], dict(zip(variables, map(arb, middles), strict=True)), TotalsAnalyst(accuracy)
        )[0]

    wide = [axis for axis, (low, high) in enumerate(box) if low < high]
    sample, bits = sharpened(
        at_middle, is_sharp, 128 if _has_totals(term) else 1536 if wide else 6144
    )
    with precision(bits if is_sharp(sample) or not wide else 128):
        if not wide:
            return TaylorCell(_NO_BOUND if sample is None else sample.lower(), box, sample, ())
        floors, slopes = [_NO_BOUND], {}
        for axis in wide:
            length = _ALONG_A_LINE if len(wide) == 1 else _ACROSS_A_BOX
            values, slopes[axis] = _along(surface, box, axis, middles[axis], length)
            floors += [] if values is None else [values.lower()]
        if surface.gap is not None and abs(middles[-1] - surface.gap) < min(
            8 * (box[-1][1] - box[-1][0]), fmpq(1)
        ):
            values, _ = _along(surface, box, len(box) - 1, surface.gap, _FROM_A_GAP)
            floors += [] if values is None else [values.lower()]
        # The series of a total are those of a function near it, so their slopes are not its own.
        known = {} if _has_totals(term) else {a: s for a, s in slopes.items() if s is not None}
        for axis, slope in known.items():
            if slope >= 0 or slope <= 0:
                end = box[axis][0 if slope >= 0 else 1]
                return _cell(surface, (*box[:axis], (end, end), *box[axis + 1 :]))
        if sample is not None and len(known) == len(wide):
            steps = (slope * (_hull(*box[axis]) - middles[axis]) for axis, slope in known.items())
            floors.append(sum(steps, sample).lower())
        return TaylorCell(max(floors), box, sample, tuple(map(slopes.get, range(len(box)))))


def _hull(low: fmpq, high: fmpq) -> arb:
    return arb(low) if low == high else arb(low).union(arb(high))


def _along(
    surface: Surface, box: Box, axis: int, centre: fmpq, length: int
) -> tuple[arb | None, arb | None]:
    """The values over the box, and the slopes along one axis, by Taylor's theorem in that."""
    (low, high), variable = box[axis], surface.variables[axis]
    balls = {v: _hull(*side) for v, side in zip(surface.variables, box, strict=True)}
    balls[variable] = _hull(min(low, centre), max(high, centre))
    near, wide = taylor_model(
        surface.term, balls, variable, centre, length, TotalsAnalyst(surface.accuracy)
    )
    if type(near) is not arb_series or type(wide) is not arb_series:
        return None if wide is None else constant_of(wide), None
    offset = _hull(low - centre, high - centre)
    powers = [arb(1), *(raised(offset, k) for k in range(1, min(near.prec, wide.prec)))]
    values = _narrowest(near, wide, powers)
    return values, _narrowest(near.derivative(), wide.derivative(), powers[:-1])


def _narrowest(near: arb_series, wide: arb_series, powers: list[Value]) -> arb:
    """The best that Taylor's theorem gives, over all the orders at which it can stop."""
    best, partial = wide[0], arb(0)
    for k, power in enumerate(powers):
        best = best.intersection(partial + wide[k] * power)
        partial += near[k] * power
    return best

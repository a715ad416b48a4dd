"""Every sign that a smooth function takes: balls in the middle, expansions at the ends."""

import collections
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.links.balls import precision
from chainproof.symbolic.algebra import is_zero
from chainproof.symbolic.asymptotics import signed_tail
from chainproof.symbolic.cells import Box, Side, Surface, halves
from chainproof.symbolic.conditioning import conditioned
from chainproof.symbolic.evident import ball_sign, value_at
from chainproof.symbolic.regions import Point, Range, Region

_MOST_CELLS = 8000
_NARROWEST = 2.0**-80
_FAR = sp.Dummy("t", positive=True)


class Sighting(NamedTuple):
    """A sign that the function is proved to take at a point, or None for a part left unknown."""

    sign: int | None
    point: Point
    remark: str = ""


_GAP = Sighting(None, {})


def scan_line(expression: sp.Expr, variable: sp.Symbol, span: Range) -> Iterator[Sighting]:
    """Sightings that include every sign on the range, unless one of them is None."""
    for end in span.closed_ends:
        yield Sighting(_sign_at(expression, {variable: end}), {variable: end})
    if span.surrounds(0):
        yield from _scan_around(expression, variable, span, sp.S.Zero)
        return
    unit = span.high - span.low if span.bounded else sp.S.One
    inner = []
    for end, other, inward in ((span.low, span.high, 1), (span.high, span.low, -1)):
        if end.is_finite and ball_sign(value_at(expression, {variable: end})):
            inner.append(end)
            continue
        path = end + inward * unit / _FAR if end.is_finite else other - inward * _FAR
        tail = signed_tail(expression.xreplace({variable: path}), _FAR)
        inner.append(path.subs(_FAR, tail.start if tail else 16))
        remark = f"from {variable} = {inner[-1]} to {end} by its leading term, bounding the others"
        yield Sighting(tail.sign, {variable: inner[-1]}, remark) if tail else _GAP
    form = _of_the_same_sign(expression, {variable: max(inner, key=abs)})
    for sighting in scan_box(form, {variable: Range.closed(*inner)}):
        # Cells never get past a zero, which may be at a plain fraction.
        guess = sighting.point[variable].limit_denominator(1000)
        if (
            not sighting.sign
            and span.surrounds(guess)
            and is_zero(expression.subs(variable, guess))
        ):
            yield from _scan_around(expression, variable, span, guess)
        else:
            yield sighting


def _of_the_same_sign(expression: sp.Expr, far: Point) -> sp.Expr:
    """The expression over an exponential that makes it easier on ball arithmetic."""
    factors = sp.Mul.make_args(conditioned(expression, far))
    return sp.Mul(*(factor for factor in factors if not isinstance(factor, sp.exp)))


def _scan_around(
    expression: sp.Expr, variable: sp.Symbol, span: Range, cut: sp.Expr
) -> Iterator[Sighting]:
    below, above = span.split(cut)
    yield from scan_line(expression, variable, below)
    yield from scan_line(expression, variable, above._replace(open_low=False))


def _sign_at(expression: sp.Expr, point: Point) -> int | None:
    value = value_at(expression, point)
    sign = ball_sign(value)
    return 0 if sign is None and value.is_finite() and is_zero(expression.xreplace(point)) else sign


def scan_box(expression: sp.Expr, region: Region) -> Iterator[Sighting]:
    """Like `scan_line`, on the closure of a bounded region where the function is never 0."""
    surface = Surface(expression, list(region))
    waiting: collections.deque[Box] = collections.deque([tuple(map(Side.of, region.values()))])
    seen, count = set(), 0
    while waiting:
        box, count = waiting.popleft(), count + 1
        with precision(256):
            cell = surface.cell(box)
            point = {symbol: _exact(side.middle) for symbol, side in zip(region, box, strict=True)}
            sign = ball_sign(cell.values) or ball_sign(cell.sample)
            widest = max(range(len(box)), key=lambda index: box[index].width)
            if not ball_sign(cell.values):
                waiting.extend(halves(box, widest))
        if sign and sign not in seen:
            seen.add(sign)
            yield Sighting(sign, point)
        if count == _MOST_CELLS or box[widest].width < _NARROWEST:
            yield Sighting(None, point)
            return
    ranges = " x ".join(map(str, region.values()))
    yield Sighting(sign, point, f"on {ranges} by ball arithmetic in {count} cells")


def _exact(number: arb) -> sp.Rational:
    fraction = number.mid().fmpq()
    return sp.Rational(int(fraction.p), int(fraction.q))

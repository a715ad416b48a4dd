"""Interval arithmetic on the extended line, which remembers whether an end is reached."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, fmpq

from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import Signs

_ZERO, _ENDLESS = arb(0), arb.pos_inf()


class Interval(NamedTuple):
    """The ends are exact, and rounded outward."""

    low: arb = -_ENDLESS
    high: arb = _ENDLESS
    open_low: bool = True
    open_high: bool = True

    @classmethod
    def around(cls, ball: arb) -> "Interval":
        return cls(ball.lower(), ball.upper(), False, False) if ball.is_finite() else LINE

    @classmethod
    def with_signs(cls, signs: Signs) -> "Interval":
        low, high = -_ENDLESS if -1 in signs else _ZERO, _ENDLESS if 1 in signs else _ZERO
        return cls(low, high, -1 in signs or 0 not in signs, 1 in signs or 0 not in signs)

    @property
    def signs(self) -> Signs:
        from_below = self.low < 0 or (self.low.is_zero() and not self.open_low)
        from_above = self.high > 0 or (self.high.is_zero() and not self.open_high)
        possible = {-1: self.low < 0, 0: from_below and from_above, 1: self.high > 0}
        return Signs(sign for sign, can in possible.items() if can)

    @property
    def ball(self) -> arb:
        """Not finite if the interval is unbounded."""
        return self.low.union(self.high)

    def meet(self, other: "Interval") -> "Interval":
        low = max((self.low, self.open_low), (other.low, other.open_low))
        high = min((self.high, not self.open_high), (other.high, not other.open_high))
        return Interval(low[0], high[0], low[1], not high[1])

    def fractions(self) -> tuple[fmpq | None, fmpq | None, bool, bool]:
        """A slightly wider interval with short fractions for ends. None is an infinite end."""
        (low, moved_low), (high, moved_high) = _short(self.low, -1), _short(self.high, 1)
        return low, high, self.open_low or moved_low, self.open_high or moved_high


LINE = Interval()


def _short(end: arb, outward: int) -> tuple[fmpq | None, bool]:
    if not abs(end) < 2**256:
        return None if end * outward > 0 else fmpq(-outward * 2**255), True
    if not (end.is_zero() or abs(end) >= 2.0**-256):
        return fmpq(outward, 2**256) if end * outward > 0 else fmpq(0), True
    if arb(rounded := float(end)) == end:
        return fmpq(*rounded.as_integer_ratio()), False
    return fmpq(*math.nextafter(rounded, outward * math.inf).as_integer_ratio()), True


def _spanning(ends: Sequence[tuple[arb, bool]]) -> Interval:
    """The interval between the least and the greatest of some values, each open or not."""
    if any(value.is_nan() for value, _ in ends):
        return LINE
    low = min((value if value.is_exact() else value.lower(), is_open) for value, is_open in ends)
    high = max(
        (value if value.is_exact() else value.upper(), not is_open) for value, is_open in ends
    )
    return Interval(low[0], high[0], low[1], not high[1])


def _ends(interval: Interval) -> tuple[tuple[arb, bool], tuple[arb, bool]]:
    return (interval.low, interval.open_low), (interval.high, interval.open_high)


def join(*intervals: Interval) -> Interval:
    return _spanning([end for interval in intervals for end in _ends(interval)])


def add(*intervals: Interval) -> Interval:
    low, high = sum([i.low for i in intervals], _ZERO), sum([i.high for i in intervals], _ZERO)
    opens = any(i.open_low for i in intervals), any(i.open_high for i in intervals)
    return Interval(
        low.lower() if low.is_finite() else -_ENDLESS,
        high.upper() if high.is_finite() else _ENDLESS,
        *opens,
    )


def multiply(*intervals: Interval) -> Interval:
    return functools.reduce(
        lambda a, b: _spanning([_product(*p, *q) for p in _ends(a) for q in _ends(b)]), intervals
    )


def _product(a: arb, a_is_open: bool, b: arb, b_is_open: bool) -> tuple[arb, bool]:
    if a.is_zero() or b.is_zero():
        return _ZERO, (a_is_open or not a.is_zero()) and (b_is_open or not b.is_zero())
    return a * b, a_is_open or b_is_open


def power(base: Interval, exponent: int) -> Interval:
    if base.low < 0 < base.high:
        halves = (
            base._replace(high=_ZERO, open_high=False),
            base._replace(low=_ZERO, open_low=False),
        )
        return join(*(power(half, exponent) for half in halves))
    sign = -1 if base.low < 0 and exponent % 2 else 1

    def raised(end: arb, is_open: bool) -> tuple[arb, bool]:
        if end.is_finite() and not end.is_zero():
            return end**exponent, is_open
        if end.is_zero() == (exponent > 0):
            return _ZERO, is_open
        return sign * _ENDLESS, True

    return _spanning([raised(*end) for end in _ends(base)])


def call(name: str, arguments: Sequence[Interval]) -> Interval:
    record = PRIMITIVES[name]
    is_open = not record.reaches_range
    whole = Interval(arb(record.range[0]), arb(record.range[1]), is_open, is_open)
    if name == "floor":
        low, high = (end.floor() if end.is_finite() else end for end in arguments[0][:2])
        return _spanning([(low, not low.is_finite()), (high, not high.is_finite())])
    balls = [argument.ball for argument in arguments]
    if not record.slope:
        finite = all(ball.is_finite() for ball in balls)
        return whole.meet(Interval.around(record.ball(*balls))) if finite else whole
    values = []
    for (end, end_is_open), limit in zip(
        _ends(arguments[0]), _ends(whole)[:: record.slope], strict=True
    ):
        value = record.ball(end, *balls[1:]) if end.is_finite() else end
        values.append((value, end_is_open) if value.is_finite() else limit)
    return whole.meet(_spanning(values))

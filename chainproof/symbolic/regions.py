"""Where the symbols of an expression range, and exact points to try there."""

import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import sympy as sp

Point = dict[sp.Symbol, sp.Expr]

# Positions on the line, the plainest first.
_STEPS = [sp.Rational(s) for s in ("1", "2", "1/2", "4", "3", "1/8", "8", "16", "1/128", "64")]
_FAR_STEPS = [sp.Integer(2) ** power for power in (10, -14)]


class Range(NamedTuple):
    """An interval, or the whole numbers in it. An infinite end is never reached."""

    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    open_low: bool = True
    open_high: bool = True
    whole: bool = False

    @classmethod
    def closed(cls, low: sp.Expr | float, high: sp.Expr | float) -> "Range":
        ends = [sp.S(end) for end in (low, high)]
        low, high = (sp.Rational(end) if end.is_Float else end for end in ends)
        return cls(low, high, low is -sp.oo, high is sp.oo)

    @property
    def closed_ends(self) -> list[sp.Expr]:
        return [self.low] * (not self.open_low) + [self.high] * (not self.open_high)

    @property
    def bounded(self) -> bool:
        return self.low is not -sp.oo and self.high is not sp.oo

    def surrounds(self, point: sp.Expr | int) -> bool:
        return bool(self.low < point) and bool(point < self.high)

    def split(self, point: sp.Expr) -> tuple["Range", "Range"]:
        """The parts below and above a point, without it."""
        return self._replace(high=point, open_high=True), self._replace(low=point, open_low=True)

    def at(self, step: sp.Rational) -> sp.Expr:
        """A point inside, for each positive step; on the whole line, for each step."""
        if self.bounded:
            return (self.low + self.high * step) / (1 + step)
        if self.high is not sp.oo:
            return self.high - step
        return step if self.low is -sp.oo else self.low + step

    def samples(self) -> list[sp.Expr]:
        steps = _STEPS + _FAR_STEPS
        if self.low is -sp.oo and self.high is sp.oo:
            steps = [way * step for step in steps for way in (-1, 1)]
        points = [sp.S.Zero] * self.surrounds(0) + self.closed_ends + list(map(self.at, steps))
        return [point for point in dict.fromkeys(points) if point.is_integer or not self.whole]

    def __str__(self) -> str:
        return f"{'[('[self.open_low]}{self.low}, {self.high}{'])'[self.open_high]}"


LINE = Range()
POSITIVE = Range(sp.S.Zero)

Region = Mapping[sp.Symbol, Range]
Bounds = Mapping[sp.Symbol, Range | sp.Interval | tuple[sp.Expr | float, sp.Expr | float]]


def range_of(symbol: sp.Symbol, region: Region) -> Range:
    """A symbol that the region leaves out ranges over what its assumptions allow."""
    if symbol in region:
        return region[symbol]
    whole = bool(symbol.is_integer)
    if symbol.is_nonnegative:
        return Range(sp.S.Zero, sp.oo, bool(symbol.is_positive), True, whole)
    if symbol.is_nonpositive:
        return Range(-sp.oo, sp.S.Zero, True, bool(symbol.is_negative), whole)
    return Range(whole=whole)


def symbols_of(expression: sp.Basic) -> list[sp.Symbol]:
    return sorted(expression.free_symbols, key=lambda symbol: symbol.name)


def restricted(region: Region, expression: sp.Basic) -> dict[sp.Symbol, Range]:
    return {symbol: range_of(symbol, region) for symbol in symbols_of(expression)}


def independent(bounds: Bounds) -> tuple[dict[sp.Symbol, Range], Point]:
    """A region with numeric ends, and each symbol whose ends were not, in terms of a new one."""
    region: dict[sp.Symbol, Range] = {}
    changes: Point = {}
    for symbol, given in bounds.items():
        span = _as_range(given)._replace(whole=getattr(given, "whole", bool(symbol.is_integer)))
        if span.low.is_number and span.high.is_number:
            region[symbol] = span
            continue
        span = span._replace(low=span.low.xreplace(changes), high=span.high.xreplace(changes))
        step = (
            sp.Symbol(f"{symbol.name}'", nonnegative=True) if span.closed_ends else primed(symbol)
        )
        if span.bounded:
            region[step] = Range(sp.S.Zero, sp.S.One, span.open_low, span.open_high)
            changes[symbol] = span.low + (span.high - span.low) * step
        else:
            region[step] = Range(sp.S.Zero, sp.oo, not span.closed_ends, True, span.whole)
            changes[symbol] = span.at(step)
    return region, changes


def restored(expression: sp.Expr, changes: Point) -> sp.Expr:
    """Undo the linear changes of variable that made a region's ends numeric."""
    for symbol, change in reversed(changes.items()):
        step = next(s for s in change.free_symbols if s.name == f"{symbol.name}'")
        expression = expression.xreplace(
            {step: (symbol - change.subs(step, 0)) / change.diff(step)}
        )
    return expression


def plain_point(region: Region) -> Point:
    return {symbol: span.samples()[0] for symbol, span in region.items()}


def primed(symbol: sp.Symbol) -> sp.Symbol:
    """A positive symbol that no user can have named."""
    return sp.Symbol(f"{symbol.name}'", positive=True)


def _as_range(given: Range | sp.Interval | tuple[sp.Expr | float, sp.Expr | float]) -> Range:
    if isinstance(given, sp.Interval):
        ends = Range.closed(given.start, given.end)
        return ends._replace(open_low=bool(given.left_open), open_high=bool(given.right_open))
    return given if isinstance(given, Range) else Range.closed(*given)


def sample_points(region: Region, count: int) -> Iterator[Point]:
    """Up to `count` points, the plainest first. The same ones every time."""
    choices = [span.samples() for span in region.values()]
    corner: Iterable[tuple[sp.Expr, ...]] = itertools.product(*choices)
    if len(choices) > 1 and all(choices):
        draw = random.Random(0)
        width = max(2, int((count / 2) ** (1 / len(choices))))
        plain = itertools.islice(itertools.product(*(c[:width] for c in choices)), count // 2)
        corner = itertools.chain(plain, (tuple(map(draw.choice, choices)) for _ in range(count)))
    for values in itertools.islice(dict.fromkeys(corner), count):
        yield dict(zip(region, values, strict=True))

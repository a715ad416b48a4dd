"""A bound in M on a constant with no closed form. It is guessed, then checked.

C2 and C3 are bounded above and C4 below, which is the way that the rate needs them.
"""

import decimal
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp

from chainproof.expressions.calculus import derivative
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    ONE,
    POSITIVE,
    Condition,
    OutOfReachError,
    Point,
    Term,
    number,
    substitute,
    tape,
)
from chainproof.expressions.translation import primitive_term
from chainproof.links.link import Link
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties.guessed_forms import RANGE, U, curves_of, in_one_exponential
from chainproof.links.properties.model import Compares, Y, log_derivative
from chainproof.links.properties.setting import LinkSetting, M, attempted, setting_of
from chainproof.prover.checker import sign_rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.checker.claims import Holds, Sign, Slope, TermClaim
from chainproof.prover.checker.proofs import Step, check, require
from chainproof.prover.checker.window_rules import piece_by_piece
from chainproof.prover.search import moves, slopes
from chainproof.prover.search.goals import DEPTH, Strategy, apply, find, guessing
from chainproof.prover.search.points import completions, samples, seen_signs, value_at
from chainproof.prover.search.windows import cuts_of
from chainproof.runtime.deadline import TimeLimitError, budget

# Where the ratio of a curve to its order is sampled, in quarters.
_PLACES = (*range(25), 32, 48, 80, 160)


class BoundInM(NamedTuple):
    """The constant is at most (`side` 1) or at least (-1) `level`, for M from `start` to `end`."""

    side: int
    level: sp.Expr
    start: sp.Expr | int = 0
    end: sp.Expr = sp.oo

    def to_dict(self) -> dict[str, str | float]:
        reach = {"from_M": float(self.start), "to_M": float(self.end)}
        return {"at_most" if self.side > 0 else "at_least": str(self.level), **reach}

    @property
    def reach(self) -> str:
        if self.end is not sp.oo:
            return f"M <= {self.end}"
        return f"M >= {self.start}" if self.start else "every M"

    def __str__(self) -> str:
        sign = "equal to" if self.level == 0 else "at most" if self.side > 0 else "at least"
        return f"{sign} {self.level} for {self.reach}"


def bound_from_value(name: str, M: sp.Expr, enclosure: Enclosure) -> BoundInM | None:
    """From the value at one M, since a supremum grows with its window and an infimum falls."""
    if name == "C4" and enclosure.upper == 0:
        return BoundInM(1, sp.S.Zero, start=M)
    side, value = (-1, enclosure.lower) if name == "C4" else (1, enclosure.upper)
    return BoundInM(side, _outward(value, side), end=M) if 0 < value < math.inf and M else None


def _outward(value: float, side: int) -> sp.Rational:
    digits = decimal.Context(2, decimal.ROUND_CEILING if side > 0 else decimal.ROUND_FLOOR)
    return sp.Rational(str(digits.create_decimal(value)))


def bound_in_M(link: Link, name: str, order: sp.Expr | None, seconds: float) -> BoundInM | None:
    """A proved bound on C2, C3 or C4 that may depend on the parameters. `order` guides the guess.

    >>> from chainproof.links import as_link
    >>> print(bound_in_M(as_link("cdf=logistic(y); thresholds=[1/3]"), "C3", None, 30))
    at most 49/100 for every M
    """
    if name not in rules.ORDERS or order in (0, sp.oo):
        return None
    derive = functools.partial(_checked, setting_of(link), name, order or sp.S.One, seconds)
    return attempted(link, f"bound on {name} by {order}", derive, seconds, on_disk=False)


def _checked(setting: LinkSetting, name: str, order: sp.Expr, seconds: float) -> BoundInM:
    parameters, ranges, model = setting
    failure: Exception = OutOfReachError()
    for bound in _guesses(setting, name, order):
        where = ranges.given(_from(bound.start))
        claim = Compares(where, model, name, RANGE, bound.side, primitive_term(bound.level))
        prove = functools.partial(_proof, start=bound.start)
        # With free parameters a false guess is slow to fail, and must leave time for the next.
        try:
            with guessing(), budget(seconds / 3 if parameters else seconds):
                check(claim, moves.on_a_box(claim, DEPTH, prove))
                return bound
        except TimeLimitError as error:
            failure = error
    raise failure


def _from(start: sp.Expr | int) -> Condition:
    return Condition(RANGE - start, NONNEGATIVE if start else POSITIVE)


def _guesses(setting: LinkSetting, name: str, order: sp.Expr) -> Iterator[BoundInM]:
    """Multiples of the order, in the unit of y if a parameter sets one; then a cruder bound."""
    parameters, ranges, model = setting
    slopes = (algebra(ranges).normal(derivative(node, Y)) for node in tape(*model.densities))
    units = (way * s for s in slopes if s.free and s.free <= set(parameters) for way in (1, -1))
    unit = next((unit for unit in units if ranges.signs(unit) == POSITIVE), ONE)
    order *= expression_of(unit).as_independent(sp.Symbol)[1] ** rules.ORDERS[name]
    side, size = -1 if name == "C4" else 1, primitive_term(order)
    for start in (1, 2, 4) if RANGE in size.free else (0,):
        # The order is that for large M, and may at first move the wrong way.
        if -side not in seen_signs(ranges.given(_from(start)), derivative(size, RANGE), 40):
            yield from (
                BoundInM(side, k * order, start) for k in _multiples(setting, name, size, start)
            )
    if parameters:
        level = _by_coefficients(setting, name)
        yield BoundInM(side, level, int(level.has(M)))


def _by_coefficients(setting: LinkSetting, name: str) -> sp.Expr:
    """For quotients of polynomials in t = exp(k y) >= 1, in which no power passes the highest."""
    _, where, model = setting
    half, sizes = where.given(Condition(Y, POSITIVE)), set()
    for curve in curves_of(half, model, name, False):
        plain, rate = in_one_exponential(half, -curve.term if name == "C4" else curve.term)
        top, bottom = (
            sp.Poly(part, expression_of(U)) for part in sp.fraction(expression_of(plain))
        )
        growth = sp.exp(
            expression_of(rate * rules.window_of(name, RANGE)) * (top.degree() - bottom.degree())
        )
        if name == "C4":
            sizes.add(sp.factor(top.LC() / bottom.eval(1)) * growth)
        else:
            rising = [
                t
                for c in top.coeffs()
                for t in sp.Add.make_args(c)
                if not t.could_extract_minus_sign()
            ]
            sizes.add(
                sp.factor(sum(rising) / bottom.LC())
                * (growth if top.degree() > bottom.degree() else 1)
            )
    require(len(sizes - {0}) == 1 or name != "C4")
    return sp.Add(*sizes)


def _multiples(setting: LinkSetting, name: str, size: Term, start: int) -> list[sp.Rational]:
    """The worst ratio seen of a curve to the order, rounded outward; then with room to spare."""
    parameters, where, model = setting
    depth, side = rules.ORDERS[name], -1 if name == "C4" else 1
    where = where.given(*model.outcome_range)
    curves = [algebra(where).factored(log_derivative(f, depth)) for f in model.densities]

    def worst_at(points: Iterable[Point]) -> float:
        ratios = []
        for point, place in itertools.product(points, (w * k for k in _PLACES for w in (1, -1))):
            reach = number(max(abs(place) - 4 * (depth - 1), 4 * start), 4)
            there = {**point, Y: number(place, 4), RANGE: reach}
            ratios += [value_at(curve / size, there) for curve in curves]
        sizes = [abs(float(r)) for r in ratios if r is not None and r.rel_accuracy_bits() > 20]
        return (max if side > 0 else min)(sizes, default=0.0)

    free = frozenset({*parameters, *model.outcomes[0].free})
    points = [*samples(where, free, 8)] or [*itertools.islice(completions(where, free, {}), 1)]
    # The worst values of the parameters are often limits, which no sample comes near.
    far = ({v: value} for v in parameters for value in (number(1, 10**4), number(10**4)))
    usual = worst_at(points)
    worst = worst_at(
        [*points[:1], *(p for at in far for p in itertools.islice(completions(where, free, at), 1))]
    )
    worst = (max if side > 0 else min)(usual, worst)
    if not (1e-30 < usual < 1e30 and 1 / 8 < worst / usual < 8):
        return []
    rooms = (1 - 1e-9, 1.25, 4) if parameters else (1 - 1e-9, 1.25)
    return [_outward(worst * room**side, side) for room in rooms]


def _proof(claim: Compares, depth: int, start: int) -> Step:
    ways = (1,) * len(claim.model.densities) if claim.name == "C4" else ()
    if "sum" in claim.model.densities[0].kinds and not start:
        return apply(claim, rules.bounded_throughout, None, ways)
    radius = rules.window_of(claim.name, RANGE)
    each = functools.partial(_on_the_window, start=start)
    return apply(claim, rules.bounded_throughout, radius, ways, each=each)


def _on_the_window(claim: TermClaim, depth: int, start: int) -> Step:
    """At each y the curve is within the bound for the least M whose window holds y."""
    if not isinstance(claim, Slope):
        return find(claim, depth)
    edge = algebra(claim.where).normal(substitute(claim.high, {RANGE: number(start)}))

    def on_a_piece(piece: TermClaim, depth: int) -> Step:
        if not isinstance(piece, Sign) or Y not in piece.term.free:
            return find(piece, depth)
        return beyond(1, piece, depth) if start else _for_any_M(piece, depth)

    def beyond(way: int, piece: Sign, depth: int) -> Step:
        def case(part: Sign, depth: int) -> Step:
            if Condition(way * Y - edge, POSITIVE) in part.where.conditions:
                return by_way_of(way * Y - edge + start, part, depth)
            return beyond(-1, part, depth) if way > 0 else by_way_of(number(start), part, depth)

        return moves.split(piece, way * Y - edge, depth, (NONPOSITIVE, POSITIVE), case)

    def by_way_of(least: Term, piece: Sign, depth: int) -> Step:
        tightest = substitute(claim.bound, {RANGE: least})
        parts = (substitute(piece.term, {RANGE: least}), tightest - claim.bound)

        def each(part: Holds, depth: int) -> Step:
            return apply(part, sign_rules.plainly, depth=depth, last=then(part))

        def then(part: Holds) -> Strategy:
            return _for_any_M if RANGE not in part.term.free else _as_M_grows

        signed = tuple(Condition(part, NONPOSITIVE) for part in parts)
        return apply(piece, sign_rules.as_sum, signed, each=each, depth=depth)

    cuts = cuts_of(claim.where, claim.term, Y)
    return apply(claim, piece_by_piece, cuts, (), each=on_a_piece, depth=depth)


def _for_any_M(claim: Sign, depth: int) -> Step:
    return moves.forget(
        claim, (c for c in claim.where.conditions if RANGE not in c.term.free), depth
    )


def _as_M_grows(claim: Sign, depth: int) -> Step:
    with guessing():
        return slopes.by_monotony(claim, RANGE, depth)
    return find(claim, depth)

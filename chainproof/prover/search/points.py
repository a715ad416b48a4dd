"""Points of a domain to try, and the values of terms there."""

import contextlib
import functools
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from flint import arb, ctx, fmpq

from chainproof.expressions.balls import Run, ball_sign, enclose, is_sharp, precision, sharpened
from chainproof.expressions.primitives import erf_by_tail, root
from chainproof.expressions.terms import (
    TOTALS,
    Condition,
    OutOfReachError,
    Point,
    Signs,
    Term,
    in_order,
    is_call,
    number,
    rewritten,
    substitute,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.arithmetic import WORK, solve
from chainproof.prover.checker.domain import Domain, Span, domain
from chainproof.prover.checker.quadrature import TotalsAnalyst

# Positions on the line, the plainest first.
_STEPS = [
    fmpq(s) for s in ("1", "2", "1/2", "4", "3", "1/8", "8", "16", "1/128", "64", "1024", "1/16384")
]
FAR_STEPS = [
    fmpq(2) ** (way * k) for k in (5, 7, 8, 9, 12, 16, 30, 60, 200, 1000, 8192) for way in (1, -1)
]
# In bits, that aimed for in a sum or an integral.
ACCURACY = 50
_MOST_KEPT = 20_000
Places = dict[Term, Term]


def value_at(
    term: Term, point: Point, most_bits: int = 384, accuracy: int = ACCURACY
) -> arb | None:
    places = frozenset((variable, point[variable]) for variable in term.free)

    def compute() -> arb | None:
        if (run := _run_at(places, ctx.prec, accuracy)) is None:
            return None
        if len(run.values) > _MOST_KEPT:
            _run_at.cache_clear()
        return (run.values if term in run.values else run.all_of([term]))[term]

    return sharpened(compute, is_sharp, most_bits if term.kinds.isdisjoint(TOTALS) else 128)[0]


@functools.lru_cache(maxsize=512)
def _run_at(places: frozenset[tuple[Term, Term]], bits: int, accuracy: int) -> Run | None:
    """Terms that are tried at one point share most of their parts."""
    balls = {variable: enclose([place], {})[0] for variable, place in places}
    return (
        None
        if any(ball is None for ball in balls.values())
        else Run(balls, TotalsAnalyst(accuracy))
    )


def sign_at(term: Term, point: Point, most_bits: int = 384) -> int | None:
    value = value_at(term, point, most_bits)
    if (sign := ball_sign(value)) is not None or (value is None and "cases" not in term.kinds):
        return sign
    exact, there = algebra(domain()), substitute(term, point)
    if "cases" in there.kinds:
        there = exact.resolved(there)
        sign = ball_sign(value := value_at(there, {}, most_bits))
    if value is None or sign is not None:
        return sign
    if most_bits > 384:
        with contextlib.suppress(OutOfReachError):
            signs = exact.signs(in_tails(there))
            return min(signs) if len(signs) == 1 else None
    return 0 if exact.is_zero(there) else None


def in_tails(term: Term, far: Point = {}) -> Term:  # noqa: B006
    """With each erf in the form in which nothing cancels, given its sign at a point."""

    def by_tail(node: Term) -> Term:
        if (
            is_call(node, "erf")
            and (z := value_at(node.args[0], far)) is not None
            and abs(z) > (0 if node.free else 8)
        ):
            return erf_by_tail(node.args[0], ball_sign(z) or 1)
        return node

    return (
        rewritten(term, by_tail) if "erf" in term.kinds and term.kinds.isdisjoint(TOTALS) else term
    )


def meets(conditions: Iterable[Condition], point: Point) -> bool:
    return all(sign_at(term, point) in signs for term, signs in conditions)


def places(span: Span, whole: bool, steps: Sequence[fmpq] = _STEPS) -> list[fmpq]:
    low, high, open_low, open_high = span
    if low is not None and high is not None:
        found = [(low + high * step) / (1 + step) for step in steps]
    elif low is not None or high is not None:
        found = [high - step if low is None else low + step for step in steps]
    else:
        found = [way * step for step in steps for way in (-1, 1)]
    ends = [end for end, is_open in ((low, open_low), (high, open_high)) if not is_open]
    has_zero = (low is None or low < 0) and (high is None or high > 0)
    found = (
        [fmpq(0)] * has_zero + ends + [fmpq(place.floor()) if whole else place for place in found]
    )
    return list(dict.fromkeys(found))


@functools.lru_cache(maxsize=1024)
def samples(
    where: Domain, variables: frozenset[Term], count: int, far: bool = False
) -> list[Places]:
    """Up to `count` points of the domain, the plainest first. The same ones every time."""
    names = in_order(variables | where.free)
    steps = _STEPS + FAR_STEPS if far else _STEPS
    choices = [list(map(number, places(where.span(v), v.value.whole, steps))) for v in names]
    candidates: Iterable[tuple[Term, ...]] = itertools.product(*choices)
    if len(names) > 1:
        draw, width = random.Random(0), max(2, int((count / 2) ** (1 / len(names))))
        plain = itertools.islice(itertools.product(*(c[:width] for c in choices)), count // 2)
        candidates = [*plain, *(tuple(map(draw.choice, choices)) for _ in range(3 * count))]
    points = (dict(zip(names, values, strict=True)) for values in dict.fromkeys(candidates))
    # A span already stands for the conditions on a single variable with a fraction for an end.
    doubts = [c for c in where.conditions if not is_spanned(where, c)]
    return list(itertools.islice((point for point in points if meets(doubts, point)), count))


def is_spanned(where: Domain, condition: Condition) -> bool:
    if len(condition.term.free) != 1 or where.is_plainly_empty:
        return False
    ends = [bound.end for bound in domain([condition]).bounds(*condition.term.free)]
    return bool(ends) and ends[0].op == "number"


def seen_signs(where: Domain, term: Term, count: int = 16) -> Signs:
    signs = (ball_sign(value_at(term, point, 128)) for point in samples(where, term.free, count))
    return Signs(sign for sign in signs if sign is not None)


def completions(where: Domain, variables: frozenset[Term], partial: Point) -> Iterator[Places]:
    """Points of the domain, with values for all the variables, that extend a partial one."""
    rest = where.substituted(partial)
    missing = (variables | where.free).difference(partial)
    if rest.is_plainly_empty:
        return
    yield from ({**partial, **point} for point in samples(rest, missing, 4))
    point = dict(partial)
    for variable in in_order(missing):
        span = where.substituted(point).span(variable)
        point[variable] = number(places(span, variable.value.whole)[0])
    if meets(where.conditions, point):
        yield point
    with contextlib.suppress(OutOfReachError):
        if (found := solved(rest, missing, ())) is not None and meets(rest.conditions, found):
            yield {**partial, **found}


def solved(
    where: Domain, variables: frozenset[Term], extra: Sequence[Condition], work: int = WORK
) -> Places | None:
    """The point that z3 suggests, or None if it finds that there is none."""
    if (model := solve(where, extra, work)) is None:
        return None
    point = {}
    for variable in variables | where.free:
        value, polynomial = model.get(
            variable, (places(where.span(variable), variable.value.whole)[0], None)
        )
        point[variable] = number(value)
        if polynomial is not None and len(polynomial) == 3:
            c, b, a = polynomial
            way = 1 if (2 * a * value + b) > 0 else -1
            point[variable] = (way * root(number(b * b - 4 * a * c)) - b) / (2 * a)
    return point


def fraction_near(term: Term | arb) -> fmpq:
    value = value_at(term, {}) if isinstance(term, Term) else term
    if value is None or not abs(value) < arb(2) ** 100_000:
        raise OutOfReachError
    with precision(128):
        return (+value).mid().fmpq() if abs(value) > arb(2) ** -100_000 else fmpq(0)


def simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """A fraction of small denominator from `low` to `high`."""
    if low <= 0 <= high:
        return fmpq(0)
    middle = Fraction(int((low + high).p), 2 * int((low + high).q))
    for most in (1, 2, 4, 12, 100, 10**4, 10**8, 10**16):
        if low <= (near := fmpq(*middle.limit_denominator(most).as_integer_ratio())) <= high:
            return near
    return (low + high) / 2

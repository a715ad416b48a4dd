"""Signs by numbers: cells over a bounded part of the domain, and expansions at its ends."""

import contextlib
import functools

from flint import arb, fmpq

from chainproof.expressions.primitives import PI, exp
from chainproof.expressions.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NOUGHT,
    POSITIVE,
    TOTALS,
    Condition,
    OutOfReachError,
    Point,
    Term,
    add,
    factors,
    in_order,
    is_call,
    multiply,
    number,
    substitute,
    summands,
    tape,
)
from chainproof.prover.checker import limits
from chainproof.prover.checker import sign_rules as rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Holds, Sign
from chainproof.prover.checker.domain import Bound, Domain
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.proofs import Step, premises_of
from chainproof.prover.search.bisection import StalledError, bisect
from chainproof.prover.search.goals import CounterexampleError, apply, find, first_of
from chainproof.prover.search.moves import ends_of, quietly, split
from chainproof.prover.search.points import (
    ACCURACY,
    completions,
    fraction_near,
    in_tails,
    meets,
    sign_at,
    simplest_between,
    value_at,
)
from chainproof.prover.search.roots import roots

MOST_CELLS = 6000
_STARTS = (2, 4, 8, 16, 64, 256, 2048, 2**15, 2**20, 2**40, 2**120)
_NEAR = 16


def way_of(claim: Sign) -> int:
    return 1 if 1 in claim.signs else -1


def on_cells(claim: Sign, depth: int, most_cells: int = MOST_CELLS) -> Step:
    way, gap, accuracy = (
        way_of(claim),
        _gap(claim),
        36 if "integral" in claim.term.kinds else ACCURACY,
    )
    surface, box = rules.surface_of(claim, way, gap, accuracy)
    try:
        tree = bisect(surface, box, 0 in claim.signs, most_cells)
    except CounterexampleError as error:
        raise_if_inside(claim, error.point)
        raise StalledError(error.point) from None
    return apply(claim, rules.on_cells, way, gap, accuracy, tree)


def raise_if_inside(claim: Sign, partial: Point) -> None:
    """Report a point at which the claim fails, or one next to it if it is just outside."""
    if not claim.term.free <= partial.keys():
        return
    nudged = [
        {**partial, v: place + way * fmpq(1, 2**bits)}
        for bits in (12, 60)
        for v, place in partial.items()
        for way in (1, -1)
        if not v.value.whole
    ]
    for point in (partial, *nudged):
        own = [c for c in claim.where.conditions if c.term.free <= point.keys()]
        if meets(own, point) and sign_at(claim.term, point, 1536) not in {*claim.signs, None}:
            for whole in completions(claim.where, claim.term.free, point):
                raise CounterexampleError(whole)


def _gap(claim: Sign) -> fmpq | None:
    """A whole number, at an end of the last variable's span or near one, with no value there."""
    if not claim.term.free:
        return None
    *others, v = in_order(claim.term.free)
    point = {other: number(claim.where.span(other).high or 0) for other in others}
    low, high, *_ = claim.where.span(v)
    for place in dict.fromkeys(end for end in (low, high) if end is not None):
        for near in dict.fromkeys((place, fmpq(place.round()))):
            if value_at(claim.term, {**point, v: number(near)}, 128, 8) is None:
                return near
    return None


def scan(claim: Sign, depth: int) -> Step:
    """For a term in one variable."""
    (v,), where = claim.term.free, claim.where
    span = where.span(v)
    if span.is_point or len(where.free - {v}):
        return find(claim, depth) if span.is_point else _over_a_bounded_range(claim, v, depth)
    low, high = ends_of(where, v)
    if (span.low is None or span.low < 0) and (span.high is None or span.high > 0):
        is_wide = span.low is None or span.high is None or span.high - span.low > 2
        if is_wide or sign_at(claim.term, {v: NOUGHT}) != way_of(claim):
            return split(claim, v, depth, (NEGATIVE, NONNEGATIVE), scan)
    for end in (low, high):
        if end.end.op == "infinity":
            return _from_the_tail(claim, v, end, depth)
    for end in () if v.value.whole else (low, high):
        if sign_at(claim.term, {v: end.end}, 1536) != way_of(claim):
            if not end.is_open:
                return split(claim, v - end.end, depth)
            moves = [functools.partial(_from_the_tail, claim, v, end, depth)]
            if end.end.op == "number" and _gap(claim) == end.end.value:
                moves.insert(0, functools.partial(_well_conditioned, claim, v, depth, 150))
            return first_of(moves)
    return _over_a_bounded_range(claim, v, depth)


def _over_a_bounded_range(claim: Sign, v: Term, depth: int) -> Step:
    try:
        return _well_conditioned(claim, v, depth, MOST_CELLS)
    except StalledError as stall:
        if v not in stall.point:
            raise
        place = stall.point[v].value
    # Cells never get past a zero, but an expansion does if its place is known exactly.
    slack = (abs(place) + 1) / 2**30
    turns = fraction_near(place / PI)
    guesses = [number(place), number(simplest_between(place - slack, place + slack))]
    guesses += [
        simplest_between(turns - slack, turns + slack) * PI,
        *roots(claim.where, claim.term, v),
    ]
    exact = algebra(claim.where)
    for guess in guesses:
        there = substitute(claim.term, {v: guess})
        if len(exact.signs(v - guess)) > 1 + (not v.value.whole) and (
            exact.is_zero(there) or exact.has_no_value(there)
        ):
            return split(claim, v - guess, depth)
    raise OutOfReachError


def _from_the_tail(claim: Sign, v: Term, end: Bound, depth: int) -> Step:
    """Settle all that is near one end, and go on with the rest."""
    term, others = approach(claim.term, v, end.end, end.side), claim.where.without(v)
    span, is_endless = claim.where.span(v), end.end.op == "infinity"

    def edge(start: int) -> fmpq:
        if is_endless:
            return fmpq(-end.side * start)
        centre = end.end.value if end.end.op == "number" else fraction_near(end.end)
        reach = (centre + fmpq(end.side * share, 4 * start) for share in (2, 3))
        return simplest_between(*sorted(reach))

    found = tail_of(others, term)
    if found is None or found[0] not in claim.signs:
        # With no proof in sight, a counterexample may still be near, or in the tail itself.
        for start in (found[1],) if found else ():
            raise_if_inside(claim, {v: number(edge(start) if is_endless else edge(2 * start))})
        other = span.high if end.side > 0 else span.low
        reach = edge(_NEAR) + (other if is_endless and other is not None else 0)
        with contextlib.suppress(StalledError):
            near = claim.on(claim.where.given(Condition(end.side * (v - reach), POSITIVE)))
            if not near.where.is_plainly_empty:
                scan(near, depth) if is_endless and other is None else _well_conditioned(
                    near, v, depth, 1500
                )
        raise OutOfReachError
    _, start, effort = found
    test = end.side * (v - edge(start))

    def prove(part: Sign, depth: int) -> Step:
        if 1 in part.where.signs(test):
            return scan(part, depth)
        return apply(part, rules.in_the_tail, v, end.end, end.side, start, effort, each=quietly)

    return split(claim, test, depth, (POSITIVE, NEGATIVE | {0}), prove)


@functools.lru_cache(maxsize=512)
def tail_of(where: Domain, term: Term) -> tuple[int, int, limits.Effort] | None:
    """The sign in the end, a start from which it holds, and the effort that shows so."""
    found = None
    for effort in limits.EFFORTS[1:]:
        with contextlib.suppress(OutOfReachError):
            limits.read(where, term, lambda expander, e: expander.sign(e), efforts=[effort])
            for start in _STARTS[: _STARTS.index(found[1]) if found else None]:
                with contextlib.suppress(OutOfReachError):
                    found = limits.sign_from(where, term, start, effort), start, effort
                    break
        if found and (found[1] <= 256 or effort[0] > 4):
            break
    return found


def _well_conditioned(claim: Sign, v: Term, depth: int, most_cells: int) -> Step:
    low, high, *_ = claim.where.span(v)
    if low is None or high is None:
        raise OutOfReachError
    try:
        choices = _conditioned(claim.where, claim.term, v, number(max(low, high, key=abs)))
        premises_of(claim, rules.rescaling.__name__, choices)
        find(rules.Regular(claim.where, choices[0]), depth)
    except OutOfReachError:
        return on_cells(claim, depth, most_cells)

    def prove(premise: Holds, depth: int) -> Step:
        return apply(
            premise, rules.plainly, last=lambda sign, depth: on_cells(sign, depth, most_cells)
        )

    return apply(claim, rules.rescaling, *choices, last=prove)


@functools.lru_cache(maxsize=256)
def _without_cancellation(where: Domain, term: Term, v: Term, far: Term) -> tuple[Term, Term]:
    """A form, and the exponent of the exponential that has been taken out of it."""

    def exponent(product: Term) -> Term:
        return add(*(f.args[0] for f in factors(product) if is_call(f, "exp")))

    exact = algebra(where)
    scale, powers = exact.factors(in_tails(term, {v: far}))
    parts, exponents = [], []
    for factor, power in powers:
        sizes = {s: abs(value_at(s, {v: far}, 128) or arb(0)).mid() for s in summands(factor)}
        largest = exponent(max(sizes, key=sizes.__getitem__))
        exponents.append(power * largest)
        balanced = (
            multiply(
                *(f for f in factors(s) if not is_call(f, "exp")),
                _exp(where, exponent(s) - largest),
            )
            for s in summands(factor)
        )
        parts.append(add(*balanced) ** power)
    return scale * multiply(*parts), exact.normal(add(*exponents))


def _exp(where: Domain, exponent: Term) -> Term:
    exponent = algebra(where).normal(exponent)
    return number(1) if exponent is NOUGHT else exp(exponent)


def is_a_bound(term: Term) -> bool:
    """Whether it compares a function with a long fraction, which would spoil its factors."""
    return (
        term.op == "add" and term.args[-1].op == "number" and term.args[-1].value.height_bits() > 24
    )


def is_numerical(term: Term) -> bool:
    """Whether algebra would be slow and to no purpose: a long fraction stands inside a function."""
    inner = (part for node in tape(term) if is_call(node, "exp") for part in factors(node.args[0]))
    return "integral" in term.kinds or (
        term.rank[0] > 40 and any(p.op == "number" and p.value.q.bit_length() > 80 for p in inner)
    )


def _conditioned(where: Domain, term: Term, v: Term, far: Term) -> tuple[Term, Term]:
    """A form of the same sign, in which nothing large cancels on the way from 0 to `far`."""
    if not term.kinds.isdisjoint((*TOTALS, "tanh", "sech", "cases")) or is_numerical(term):
        raise OutOfReachError
    if is_a_bound(term):
        form, exponent = _without_cancellation(where, add(*term.args[:-1]), v, far)
        form, exponent = form * _exp(where, exponent) + term.args[-1], NOUGHT
    else:
        form, exponent = _without_cancellation(where, term, v, far)
    if form.rank[0] > 3 * term.rank[0] + 30:
        raise OutOfReachError
    return form, exponent

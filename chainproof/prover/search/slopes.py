"""Find a sign from that of a derivative, and a value or a limit at one end."""

import functools
from collections.abc import Iterator

from chainproof.expressions.calculus import derivative
from chainproof.expressions.terms import (
    NONZERO,
    NOUGHT,
    ONE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    in_order,
    substitute,
)
from chainproof.prover.checker import sign_rules as rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Regular, Sign
from chainproof.prover.checker.domain import between
from chainproof.prover.checker.limits import finite_limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves, scanning
from chainproof.prover.search.goals import (
    apply,
    find,
    guessing,
)
from chainproof.prover.search.moves import split
from chainproof.prover.search.points import (
    samples,
    seen_signs,
    sign_at,
)
from chainproof.prover.search.roots import roots


def by_slope(claim: Sign, depth: int) -> Step:
    """A function that starts on the right side of 0, and moves away from it."""
    if depth < 1:
        raise OutOfReachError
    plans = [
        plan
        for v in in_order(claim.term.free)
        if not v.value.whole
        for plan in _slope_plans(claim, v)
    ]
    for _, _, plan in sorted(plans, key=lambda plan: plan[:2])[:3]:
        with guessing():
            return plan(depth)
    raise OutOfReachError


def _slope_plans(claim: Sign, v: Term) -> Iterator[tuple[int, int, functools.partial[Step]]]:
    """Each with a rank, and the size of the derivative."""
    where, term, exact = claim.where, claim.term, algebra(claim.where)
    low, high = moves.ends_of(where, v)
    slope = derivative(term, v)
    with guessing():
        inside = where.without(v).given(*between(v, low.end, high.end))
        size = sum(
            f.rank[0] for f, _ in algebra(inside).factors(slope)[1] if len(exact.signs(f)) > 1
        )
        seen = seen_signs(inside, slope, 40) - ZERO
        if len(seen) < 2:
            yield 0, size, functools.partial(_monotone, claim, v, seen)
            return
        turns = [*roots(where, slope, v), NOUGHT, ONE, *in_order(term.free - {v})]
        for place in dict.fromkeys(turns):
            if exact.signs(v - place) >= NONZERO and exact.is_zero(substitute(slope, {v: place})):
                touches = exact.is_zero(substitute(term, {v: place}))
                yield 2 - touches, size, functools.partial(_from_a_turn, claim, v, place)
                return


def _from_a_turn(claim: Sign, v: Term, place: Term, depth: int) -> Step:
    def prove(part: Sign, depth: int) -> Step:
        is_there = algebra(part.where).signs(v - place) == ZERO
        return find(part, depth) if is_there else by_monotony(part, v, depth)

    return split(claim, v - place, depth, each=prove)


def by_monotony(claim: Sign, v: Term, depth: int) -> Step:
    if len(seen := seen_signs(claim.where, derivative(claim.term, v), 40) - ZERO) > 1:
        raise OutOfReachError
    return _monotone(claim, v, seen, depth)


def _monotone(claim: Sign, v: Term, slope: Signs, depth: int) -> Step:
    where, exact = claim.where, algebra(claim.where)
    low, high = moves.ends_of(where, v)
    for bound in (low, high):
        if not bound.is_open and 0 in exact.signs(v - bound.end):

            def prove(part: Sign, depth: int, at: Term = bound.end) -> Step:
                is_there = algebra(part.where).signs(v - at) == ZERO
                return find(part, depth) if is_there else _monotone(part, v, slope, depth)

            return split(claim, v - bound.end, depth, each=prove)
    others, signs = where.without(v), claim.signs
    sides = [scanning.way_of(claim) * min(slope)] if slope else [1, -1]
    for side in sides:
        with guessing():
            end, by_limit = (low if side > 0 else high).end, True
            with guessing():
                if end.op != "infinity":
                    find(
                        Regular(others.given(Condition(v - end, ZERO)), claim.term, frozenset({v})),
                        depth - 1,
                    )
                    start, by_limit = substitute(claim.term, {v: end}), False
            if by_limit:
                start = finite_limit(others, claim.term, v, end, side)
            is_strict = (
                0 not in signs
                and 0 in algebra(others).signs(start)
                and any(not sign_at(start, p) for p in samples(others, start.free, 6))
            )
            wanted = (signs | ZERO, slope) if is_strict else (signs, slope | ZERO)
            return apply(
                claim,
                rules.monotone,
                v,
                (low.end, high.end),
                side,
                by_limit,
                *wanted,
                depth=depth - 1,
            )
    raise OutOfReachError

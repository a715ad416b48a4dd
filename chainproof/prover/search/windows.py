"""Search for the cuts between which a function is analytic, and for Prékopa's theorem."""

import functools
from collections.abc import Callable

from chainproof.expressions.calculus import derivative
from chainproof.expressions.terms import (
    INFINITY,
    NOUGHT,
    POSITIVE,
    OutOfReachError,
    Term,
    add,
    factors,
    is_call,
    substitute,
    summands,
    tape,
)
from chainproof.prover.checker import window_rules as rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Bounded, Continuous, OnWindow, Slope
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves
from chainproof.prover.search.goals import apply, first_of, guessing, strategy
from chainproof.prover.search.points import samples, seen_signs, value_at
from chainproof.prover.search.roots import tests_in, trouble_spots


@functools.lru_cache(maxsize=256)
def cuts_of(where: Domain, term: Term, variable: Term) -> tuple[Term, ...]:
    """In ascending order, to judge by one point."""
    spots = trouble_spots(where, algebra(where).resolved(term), variable)
    points = samples(where, frozenset().union(*(spot.free for spot in spots)), 4)
    values = {spot: value_at(spot, points[-1]) for spot in spots} if points else {}
    middles = {spot: value.mid() for spot, value in values.items() if value is not None}
    return tuple(sorted(middles, key=middles.__getitem__))


def _with_cuts(claim: OnWindow, depth: int, rule: Callable[..., object], *choices: object) -> Step:
    exact = algebra(claim.where)
    for test in tests_in(exact.resolved(claim.term)):
        if claim.variable not in test.free and len(exact.signs(test)) > 1:
            return moves.split(claim, test, depth)
    cuts = cuts_of(claim.where, claim.term, claim.variable)
    others = claim.term.free - {claim.variable}
    return first_of(
        [
            lambda: apply(claim, rule, cuts, *choices, depth=depth),
            lambda: moves.by_parts_of_ranges(claim, others if cuts else (), depth),
        ]
    )


@strategy(Continuous)
def _continuous(claim: Continuous, depth: int) -> Step:
    return _with_cuts(claim, depth, rules.joining_pieces)


@strategy(Bounded)
def _bounded(claim: Bounded, depth: int) -> Step:
    return _with_cuts(claim, depth, rules.bounding_pieces)


@strategy(Slope)
def _slope(claim: Slope, depth: int) -> Step:
    if claim.order == 2 and claim.bound is NOUGHT and is_call(claim.term, "log"):
        with guessing():
            return apply(claim, rules.by_prekopa, *_as_an_integral(claim), depth=depth - 1)
    cuts = cuts_of(claim.where, claim.term, claim.variable) if claim.strict else ()
    return _with_cuts(claim, depth, rules.piece_by_piece, tuple(_bend(claim, cut) for cut in cuts))


def _bend(claim: Slope, cut: Term) -> int:
    """Which evidence of strictness to offer at a cut."""
    v = claim.variable
    for side in (1, -1):
        with guessing():
            end = limit(
                claim.where, approach(derivative(claim.term, v, 2) - claim.bound, v, cut, side)
            )
            if end is -INFINITY or seen_signs(claim.where, -end) == POSITIVE:
                return side
    return 0


def _as_an_integral(claim: Slope) -> tuple[Term, Term, Term]:
    """F, a and b such that the function under the log is F(v + b) - F(v + a)."""
    where, v = claim.where, claim.variable
    groups: dict[Term, list[Term]] = {}
    for part in _spread(claim.term.args[0]):
        if v in part.free:
            shifts = _shifts(where, part, v)
            if len(shifts) != 1:
                raise OutOfReachError
            groups.setdefault(shifts.pop(), []).append(part)
    if len(groups) not in (1, 2) or not claim.term.kinds.isdisjoint(("sum", "cases")):
        raise OutOfReachError
    first, *second = groups
    primitive = substitute(add(*groups[first]), {v: v - first})
    rises = seen_signs(where, derivative(primitive, v)) == POSITIVE
    other = second[0] if second else -INFINITY if rises else INFINITY
    return (primitive, other, first) if rises else (-primitive, first, other)


def _spread(term: Term) -> list[Term]:
    """Its summands, with a constant multiplied into a sum."""
    *constants, last = factors(term)
    if last.op == "add" and not any(constant.free for constant in constants):
        scale = functools.reduce(Term.__mul__, constants, NOUGHT + 1)
        return [scale * part for summand in summands(last) for part in _spread(summand)]
    return [term]


def _shifts(where: Domain, term: Term, v: Term) -> set[Term]:
    """Each a such that a function in the term is of a multiple of v + a."""
    exact, found = algebra(where), set()
    for node in tape(term):
        line = node.args[0] if node.op in ("call", "power") and node.args else NOUGHT
        if v in line.free and v not in (slope := exact.normal(derivative(line, v))).free:
            found.add(exact.normal(substitute(line, {v: NOUGHT}) / slope))
    return found

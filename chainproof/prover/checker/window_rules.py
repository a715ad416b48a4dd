"""Rules for a function of one variable that is analytic between a few cuts.

The cuts may come in any order, since the pieces between them cover the window in any case.
"""

import itertools
from collections.abc import Iterator

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import log
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NOUGHT,
    POSITIVE,
    ZERO,
    Term,
    is_call,
    substitute,
)
from chainproof.prover.checker.claims import (
    Bounded,
    Continuous,
    Eventually,
    Holds,
    OnWindow,
    Regular,
    Sign,
    Slope,
    TermClaim,
)
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import finite_limit, limit
from chainproof.prover.checker.proofs import require, rule

Cuts = tuple[Term, ...]


def pieces(claim: OnWindow, cuts: Cuts) -> Iterator[Domain]:
    window = claim.where.given(*between(claim.variable, claim.low, claim.high))
    for low, high in itertools.pairwise((-INFINITY, *cuts, INFINITY)):
        yield window.given(*between(claim.variable, low, high))


def _analytic_between(claim: OnWindow, cuts: Cuts) -> Iterator[TermClaim]:
    require(all(claim.variable not in end.free for end in (*cuts, claim.low, claim.high)))
    finite = (end for end in (claim.low, claim.high) if end.op != "infinity")
    yield from (Regular(claim.where, place) for place in (*cuts, *finite))
    yield from (
        Regular(piece, claim.term, frozenset({claim.variable})) for piece in pieces(claim, cuts)
    )


def _within(claim: OnWindow, cuts: Cuts) -> Iterator[tuple[Term, Domain]]:
    """Each cut that may lie in the window, with the domain on which it does."""
    for cut in cuts:
        where = claim.where.given(*between(cut, claim.low, claim.high))
        if not where.is_plainly_empty:
            yield cut, where


def _sides(claim: OnWindow, where: Domain, cut: Term, order: int) -> tuple[Term, Term]:
    """The limits of a derivative at a cut, from the left and from the right."""
    term = derivative(claim.term, claim.variable, order)
    left, right = (finite_limit(where, term, claim.variable, cut, side) for side in (-1, 1))
    return left, right


def _joined(claim: OnWindow, where: Domain, cut: Term, order: int) -> Iterator[TermClaim]:
    value = substitute(claim.term, {claim.variable: cut})
    yield from (Holds(where, side - value, ZERO) for side in _sides(claim, where, cut, 0))
    for higher in range(1, order + 1):
        left, right = _sides(claim, where, cut, higher)
        yield Holds(where, left - right, ZERO)


@rule
def joining_pieces(claim: Continuous, cuts: Cuts) -> Iterator[TermClaim]:
    yield from _analytic_between(claim, cuts)
    for cut, where in _within(claim, cuts):
        yield from _joined(claim, where, cut, claim.order)


@rule
def bounding_pieces(claim: Bounded, cuts: Cuts) -> Iterator[TermClaim]:
    yield from _analytic_between(claim, cuts)
    places = [(where, cut, side) for cut, where in _within(claim, cuts) for side in (-1, 1)]
    for end, side in ((claim.low, 1), (claim.high, -1)):
        places += [] if claim.locally and end.op == "infinity" else [(claim.where, end, side)]
    for where, place, side in places:
        yield Eventually(where, approach(claim.term, claim.variable, place, side), "is bounded")


@rule
def piece_by_piece(claim: Slope, cuts: Cuts, bends: tuple[int, ...] = ()) -> Iterator[TermClaim]:
    """At a cut, the derivative of one order less may only step down.

    For a strict claim, `bends` says of each cut that it does step down (0), or that the second
    derivative has a limit below the bound on the left (-1) or on the right (1).
    """
    require(claim.variable not in claim.bound.free and claim.order in (1, 2))
    require(not claim.strict or (claim.order == 2 and len(bends) == len(cuts)))
    yield Regular(claim.where, claim.bound)
    yield from _analytic_between(claim, cuts)
    excess = derivative(claim.term, claim.variable, claim.order) - claim.bound
    for cut, where in _within(claim, cuts):
        left, right = _sides(claim, where, cut, claim.order - 1)
        if claim.order == 1:
            value = substitute(claim.term, {claim.variable: cut})
            yield from (Holds(where, drop, NONNEGATIVE) for drop in (left - value, value - right))
            continue
        yield from _joined(claim, where, cut, 0)
        bend = bends[cuts.index(cut)] if claim.strict else None
        require(bend in (None, -1, 0, 1))
        yield Holds(where, left - right, POSITIVE if bend == 0 else NONNEGATIVE)
        if (
            bend
            and (end := limit(where, approach(excess, claim.variable, cut, bend))) is not -INFINITY
        ):
            yield Holds(where, end, NEGATIVE)
    signs = NEGATIVE if claim.strict else NONPOSITIVE
    yield from (Sign(piece, excess, signs) for piece in pieces(claim, cuts))


@rule
def by_prekopa(claim: Slope, primitive: Term, first: Term, second: Term) -> Iterator[TermClaim]:
    """The integral of a log-concave density over a moving interval or half-line is log-concave.

    The interval runs from v + `first` to v + `second`. Strictness carries over too (Prékopa 1973).
    """
    where, v = claim.where, claim.variable
    require(claim.order == 2 and claim.bound is NOUGHT and is_call(claim.term, "log"))
    require(v not in first.free | second.free and first is not INFINITY and second is not -INFINITY)
    require(first.op != "infinity" or second.op != "infinity")
    density = log(derivative(primitive, v))
    yield Regular(where, primitive, frozenset({v}))
    yield Regular(where, density, frozenset({v}))
    yield Sign(where, derivative(density, v, 2), NEGATIVE if claim.strict else NONPOSITIVE)
    if "infinity" not in (first.op, second.op):
        yield Holds(where, second - first, POSITIVE)
    lower, upper = (
        finite_limit(where, primitive, v, end, 1)
        if end.op == "infinity"
        else substitute(primitive, {v: v + end})
        for end in (first, second)
    )
    yield Holds(where, claim.term.args[0] - (upper - lower), ZERO)

"""Rules for the sign of a term, for its having a value, and for its limits."""

import functools
from collections.abc import Iterator
from typing import Any

from flint import fmpq

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import PRIMITIVES, exp, log, requirements, root
from chainproof.expressions.terms import (
    ANY_SIGN,
    INFINITY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    TOTALS,
    ZERO,
    Condition,
    Signs,
    Term,
    add,
    call,
    in_order,
    is_call,
    is_whole,
    number,
    opened,
    rewritten,
    sign_of,
    substitute,
    times,
)
from chainproof.prover.checker import limits
from chainproof.prover.checker.algebra import algebra, power_signs
from chainproof.prover.checker.arithmetic import solve
from chainproof.prover.checker.claims import AtMost, Eventually, Holds, Regular, Sign, TermClaim
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.expansions import FAR, approach
from chainproof.prover.checker.proofs import RejectedError, require, rule
from chainproof.prover.checker.taylor_bounds import Box, Surface, cell, halves

# None for a cell, or an axis, a cut, and the trees of the two halves.
Tree = tuple[int, fmpq, Any, Any] | None


@rule
def by_ranges_or_factors(claim: Sign) -> tuple[()]:
    quick = claim.where.signs(claim.term)
    require(quick <= claim.signs or algebra(claim.where).signs(claim.term) <= claim.signs)
    return ()


@rule
def without_value(claim: Sign) -> tuple[()]:
    require(algebra(claim.where).has_no_value(claim.term))
    return ()


@rule
def by_arithmetic(claim: Sign, work: int) -> tuple[()]:
    require(solve(claim.where, [Condition(claim.term, ANY_SIGN - claim.signs)], work) is None)
    return ()


@rule
def weakening(claim: Sign, signs: Signs) -> Iterator[TermClaim]:
    require(signs <= claim.signs)
    yield Sign(claim.where, claim.term, signs)


@rule
def resolving(claim: Sign) -> Iterator[TermClaim]:
    yield Sign(claim.where, algebra(claim.where).resolved(claim.term), claim.signs)


@rule
def cancelling(claim: Sign) -> Iterator[TermClaim]:
    yield Sign(claim.where, algebra(claim.where).factored(claim.term), claim.signs)


@rule
def by_factors(claim: Sign, signs: tuple[Signs, ...]) -> Iterator[TermClaim]:
    scale, powers = algebra(claim.where).factors(claim.term)
    require(len(signs) == len(powers))
    each = (power_signs(own, power) for own, (_, power) in zip(signs, powers, strict=True))
    require(times(*each, Signs({sign_of(scale)})) <= claim.signs)
    yield from (Sign(claim.where, f, own) for own, (f, _) in zip(signs, powers, strict=True))


@rule
def as_sum(claim: Sign, parts: tuple[Condition, ...]) -> Iterator[TermClaim]:
    """The term is the sum of parts, each of which has a sign."""
    _require_equal(claim.where, claim.term, add(*(term for term, _ in parts)))
    require(
        functools.reduce(signs_of_sum, (signs for _, signs in parts), Signs({0})) <= claim.signs
    )
    yield from (Holds(claim.where, *part) for part in parts)


@rule
def rescaling(claim: Sign, form: Term, exponent: Term) -> Iterator[TermClaim]:
    """The term is another times an exponential."""
    _require_equal(claim.where, claim.term, form * exp(exponent))
    yield Regular(claim.where, exponent)
    yield Holds(claim.where, form, claim.signs)


def signs_of_sum(first: Signs, second: Signs) -> Signs:
    return Signs().union(*(ANY_SIGN if a * b < 0 else {a or b} for a in first for b in second))


def _require_equal(where: Domain, first: Term, second: Term) -> None:
    def in_erf(node: Term) -> Term:
        if not is_call(node, "erfcx"):
            return node
        return exp(node.args[0] ** 2) * (1 - call("erf", *node.args))

    require(algebra(where).is_zero(rewritten(first - second, in_erf)))


@rule
def applying(claim: Sign, function: str, left: Term, right: Term) -> Iterator[TermClaim]:
    """left - right has the sign of f(left) - f(right), where f rises."""
    require(function in PRIMITIVES and function != "root" and PRIMITIVES[function].slope > 0)
    _require_equal(claim.where, claim.term, left - right)
    yield Holds(claim.where, call(function, left) - call(function, right), claim.signs)


@rule
def monotone(
    claim: Sign,
    variable: Term,
    ends: tuple[Term, Term],
    side: int,
    by_limit: bool,
    start: Signs,
    slope: Signs,
) -> Iterator[TermClaim]:
    """The mean value theorem, from the low end if `side` is 1, or from the high end if -1."""
    (low, high), term = ends, claim.term
    require(variable.op == "variable" and not variable.value.whole and side in (1, -1))
    require(variable not in low.free | high.free and not slope >= NONZERO)
    require(signs_of_sum(start, times(slope, Signs({side}))) <= claim.signs)
    inside, end = between(variable, low, high), low if side > 0 else high
    yield from (Holds(claim.where, *condition) for condition in inside)
    others = claim.where.without(variable)
    if "infinity" not in (low.op, high.op):
        others = others.given(Condition(high - low, POSITIVE))
    yield Regular(others.given(*inside), term, frozenset({variable}))
    if by_limit:
        yield Holds(others, limits.finite_limit(others, term, variable, end, side), start)
    else:
        require(end.op != "infinity")
        yield Regular(others.given(Condition(variable - end, ZERO)), term, frozenset({variable}))
        yield Holds(others, substitute(term, {variable: end}), start)
    yield Sign(others.given(*inside), derivative(term, variable), slope)


@rule
def in_the_tail(
    claim: Sign, variable: Term, to: Term, side: int, start: int, effort: limits.Effort
) -> Iterator[TermClaim]:
    """Beyond `start`, or within 1/`start` of a point, the leading summand outweighs the rest."""
    require(variable.op == "variable" and variable not in to.free and side in (1, -1))
    term = approach(claim.term, variable, to, side)
    require(limits.sign_from(claim.where.without(variable), term, start, effort) in claim.signs)
    if to.op == "infinity":
        yield Holds(claim.where, to.value * variable - start, NONNEGATIVE)
    else:
        yield Holds(claim.where, side * (variable - to), POSITIVE)
        yield Holds(claim.where, number(1, start) - side * (variable - to), NONNEGATIVE)


def surface_of(claim: Sign, way: int, gap: fmpq | None, accuracy: int) -> tuple[Surface, Box]:
    """`way` times the term, over a box that holds the domain."""
    variables = tuple(in_order(claim.term.free))
    box: Box = tuple(claim.where.span(variable)[:2] for variable in variables)
    require(all(None not in side and side[0] <= side[1] for side in box))
    return Surface(claim.term if way > 0 else -claim.term, variables, gap, accuracy), box


@rule
def on_cells(claim: Sign, way: int, gap: fmpq | None, accuracy: int, tree: Tree) -> tuple[()]:
    """`way` times the term is positive, or not negative, on each cell of a box."""
    require(way in (1, -1) and way in claim.signs)
    surface, box = surface_of(claim, way, gap, accuracy)
    waiting = [(box, tree)]
    for box, tree in waiting:
        found = cell(surface, box)
        if tree is None:
            require(found.floor > 0 or (0 in claim.signs and found.floor >= 0))
        else:
            require(tree[0] in range(len(box)))
            waiting += zip(halves(surface, found.box, *tree[:2]), tree[2:], strict=True)
    return ()


@rule
def by_difference(claim: AtMost) -> Iterator[TermClaim]:
    yield Sign(claim.where, -claim.term + claim.level, NONNEGATIVE)


@rule
def plainly(claim: Holds) -> Iterator[TermClaim]:
    yield Regular(claim.where, claim.term)
    yield Sign(claim.where, claim.term, claim.signs)


@rule
def filling(claim: Holds, variable: Term, place: Term) -> Iterator[TermClaim]:
    if claim.gaps is None or variable.op != "variable":
        raise RejectedError
    term = limits.filled(claim.gaps, claim.term, variable, place)
    yield Holds(claim.where, term, claim.signs, claim.gaps)


@rule
def by_form(claim: Regular) -> Iterator[TermClaim]:
    """Each function stays inside its domain, and away from its kinks."""
    where, exact, seen = claim.where, algebra(claim.where), set[Term]()
    require(all(v.op == "variable" and not v.value.whole for v in claim.smooth_in))

    def visit(node: Term) -> Iterator[TermClaim]:
        if node in seen:
            return
        seen.add(node)
        require(node.op not in ("undefined", "unknown", "infinity", "integral"))
        if node.op == "sum":
            yield from _converges(where, node, claim.smooth_in & node.free)
            return
        for argument in node.args[:1] if node.op == "cases" else node.args:
            yield from visit(argument)
        moves = [not claim.smooth_in.isdisjoint(argument.free) for argument in node.args]
        needs = requirements(node, smooth=any(moves))
        require(node.op != "call" or not any(moves[1:]))
        if node.op == "cases":
            test = node.args[0]
            signs = exact.signs(test) - ({0} if moves[0] else set())
            needs = [Condition(test, NONZERO)] * moves[0]
            for branch in dict.fromkeys(node.args[2 + sign] for sign in sorted(signs)):
                own = Signs(sign for sign in signs if node.args[2 + sign] is branch)
                if own == signs:
                    yield from visit(branch)
                else:
                    yield Regular(where.given(Condition(test, own)), branch, claim.smooth_in)
        yield from (Sign(where, t, signs) for t, signs in needs if not where.signs(t) <= signs)

    return visit(claim.term)


def _converges(where: Domain, node: Term, smooth_in: frozenset[Term]) -> Iterator[TermClaim]:
    body, index, low, high = opened(node)
    ends = [end for end in (low, high) if end.op == "infinity"]
    require(low is not INFINITY and high is not -INFINITY)
    require(all(is_whole(end) and smooth_in.isdisjoint(end.free) for end in {low, high} - {*ends}))
    yield from (Regular(where, end) for end in (low, high) if end not in ends)
    if not ends:
        yield Sign(where, high - low, NONNEGATIVE)
    elif smooth_in:
        # A series of positive terms a(k) b(v) exp(c(k) v) that converges for every v is analytic.
        require(len(smooth_in) == 1)
        (variable,), where = smooth_in, where.without(*smooth_in)
        require(index not in algebra(where).normal(derivative(log(body), variable, 2)).free)
        body = log(body)
    yield Regular(where.given(*between(index, low, high, closed=True)), body, smooth_in)
    for end in ends:
        scaled = FAR * root(FAR, 8) * substitute(node.args[0], {node.value: end.value * FAR})
        yield Eventually(where, scaled, "is bounded")


@rule
def by_expansion(claim: Eventually) -> Iterator[TermClaim]:
    where, term = claim.where, claim.term
    match claim.does, claim.detail:
        case "is bounded", _:
            require(limits.is_bounded(where, term))
        case "tends to", Term() as value:
            found = limits.limit(where, term)
            require(found is value or algebra(where).is_zero(found - value))
        case "has signs", frozenset() as signs if FAR not in term.free:
            yield Sign(where, term, signs)
        case "has signs", frozenset() as signs:
            require(limits.final_sign(where, term) in signs)
        case "is defined", _:
            yield from dict.fromkeys(_needs_in_the_end(where, term))
        case _:
            raise RejectedError


def _needs_in_the_end(where: Domain, node: Term) -> Iterator[TermClaim]:
    if FAR not in node.free:
        yield from [Regular(where, node)] * (node.op not in ("number", "variable"))
        return
    require(node.op not in TOTALS)
    arguments = node.args
    if node.op == "cases":
        arguments = arguments[0], arguments[2 + limits.final_sign(where, arguments[0])]
    for argument in arguments:
        yield from _needs_in_the_end(where, argument)
    yield from (Eventually(where, term, "has signs", signs) for term, signs in requirements(node))

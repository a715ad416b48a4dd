"""Guess where a term is 0, or has a kink or a gap, along one variable."""

import contextlib
import functools
from collections.abc import Iterator

from chainproof.expressions.primitives import exp, log, requirements, root
from chainproof.expressions.terms import (
    NOUGHT,
    ONE,
    TOTALS,
    OutOfReachError,
    Term,
    is_call,
    number,
    opened,
    rewritten,
    substitute,
    tape,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import Domain, as_line
from chainproof.prover.checker.polynomials import by_power
from chainproof.prover.search.points import samples, sign_at, value_at


@functools.lru_cache(maxsize=1024)
def roots(where: Domain, term: Term, variable: Term) -> tuple[Term, ...]:
    """Zeros and poles, as terms in the other variables. Some may be missed, or lie outside."""
    found: dict[Term, None] = {}
    others = where.without(variable)
    with contextlib.suppress(OutOfReachError):
        for factor, _ in algebra(others).factors(term)[1]:
            if variable in factor.free and 0 in algebra(others).signs(factor):
                for place in _of_factor(others, factor, variable):
                    with contextlib.suppress(OutOfReachError):
                        points = samples(others, place.free, 6)
                        if any(value_at(place, point, 128) is not None for point in points):
                            found[algebra(others).normal(place)] = None
    return tuple(found)


def _of_factor(where: Domain, factor: Term, variable: Term) -> Iterator[Term]:
    field, (polynomial, _) = algebra(where).quotient(factor)
    degrees = polynomial.degrees()
    moving = [i for i, atom in enumerate(field.atoms) if variable in atom.free and degrees[i]]
    if algebra(where).is_zero(substitute(factor, {variable: NOUGHT})):
        yield NOUGHT
    if len(moving) != 1:
        return
    atom = field.atoms[moving[0]]
    scales = {n: field.term(part) for n, part in by_power(polynomial, moving[0]).items()}
    degree, constant = max(scales), scales.get(0, NOUGHT)
    values = []
    if scales.keys() <= {0, degree}:
        ratio = -constant / scales[degree]
        values = (
            [ratio] if degree == 1 else [root(ratio, degree), -root(ratio * (-1) ** degree, degree)]
        )
    elif degree == 2:
        spread = root(scales[1] ** 2 - 4 * scales[2] * constant)
        values = [(way * spread - scales[1]) / (2 * scales[2]) for way in (-1, 1)]
    for value in values:
        if atom is variable:
            yield value
        elif is_call(atom, "exp"):
            yield from roots(where, atom.args[0] - log(value), variable)
        elif is_call(atom, "log"):
            yield from roots(where, atom.args[0] - exp(value), variable)
        elif is_call(atom, "root"):
            yield from roots(where, atom.args[0] - value ** int(atom.args[1].value), variable)


def tests_in(term: Term) -> Iterator[Term]:
    """The tests of its cases, innermost first, but for those that vary inside a total."""
    for node in tape(term) if "cases" in term.kinds else ():
        if node.op == "cases":
            yield node.args[0]
        elif node.op in TOTALS:
            body, index, _, _ = opened(node)
            yield from (test for test in tests_in(body) if index not in test.free)


def trouble_spots(where: Domain, term: Term, variable: Term) -> list[Term]:
    """Places where the term may not be analytic."""
    edges = [part for node in tape(term) for part, _ in requirements(node, smooth=True)]
    exact = algebra(where.without(variable))
    found: dict[Term, None] = {}
    for edge in dict.fromkeys([*tests_in(term), *edges]):
        if variable in edge.free and 0 in exact.where.signs(edge):
            for form in _branches(edge):
                places = roots(where, form, variable)
                found |= dict.fromkeys(
                    p for p in places if _may_vanish(exact.where, edge, variable, p)
                )
    return list(found)


def _may_vanish(where: Domain, term: Term, variable: Term, place: Term) -> bool:
    there = substitute(term, {variable: place})
    return any(not sign_at(there, point) for point in samples(where, there.free, 6))


def landmarks(term: Term, variable: Term) -> list[Term]:
    """Where a line inside a function is 0, and a little to each side: a bump may be there."""
    found: dict[Term, None] = {}
    for node in tape(term):
        line = (
            as_line(node.args[0], variable)
            if node.op in ("call", "power", "cases") and node.args
            else None
        )
        if line and line[0] != 0 and line[1].op == "number" and line[1] is not NOUGHT:
            found |= dict.fromkeys(
                (way - line[1]) / number(line[0]) for way in (NOUGHT, ONE / 2, -ONE / 2)
            )
    return list(found)


def _branches(term: Term, most: int = 3) -> set[Term]:
    """The smooth formulas that a term is made of."""
    test = next(tests_in(term), None)
    if test is None or most == 0:
        return {term}

    def choose(node: Term, side: int) -> Term:
        return node.args[side] if node.op == "cases" and node.args[0] is test else node

    forms = (rewritten(term, functools.partial(choose, side=side)) for side in (1, 3))
    return {branch for form in forms for branch in _branches(form, most - 1)}

"""Derivatives of terms. One is right where the term is smooth, and means nothing elsewhere."""

import functools

from chainproof.expressions.primitives import FUNCTIONS
from chainproof.expressions.terms import (
    NOUGHT,
    ONE,
    UNDEFINED,
    UNKNOWN,
    Term,
    add,
    cases,
    factors,
    is_call,
    multiply,
    opened,
    total,
)


def derivative(term: Term, variable: Term, order: int = 1) -> Term:
    for _ in range(order):
        term = _slope(term, variable)
    return term


@functools.lru_cache(maxsize=2**15)
def _slope(term: Term, variable: Term) -> Term:
    if variable not in term.free:
        return term if term in (UNDEFINED, UNKNOWN) else NOUGHT
    if is_call(term, "log"):
        return _relative_slope(term.args[0], variable)
    if term.op == "sum" and variable not in term.args[1].free | term.args[2].free:
        body, *rest = opened(term)
        return total(_slope(body, variable), *rest)
    if term.op in ("multiply", "power"):
        return _slope_of_product(term, variable)
    slopes = [_slope(argument, variable) for argument in term.args if term.op != "sum"]
    match term.op:
        case "variable":
            return ONE
        case "add":
            return add(*slopes)
        case "call":
            return _combination(slopes, list(FUNCTIONS[term.value].partials(*term.args)))
        case "cases":
            return cases(term.args[0], *slopes[1:])
    return UNKNOWN


def _slope_of_product(term: Term, variable: Term) -> Term:
    """One factor at a time, as floats evaluate it, so that no product of tiny numbers appears."""
    *others, last = factors(term)
    rest, base = multiply(*others), last.args[0] if last.op == "power" else last
    if last.op == "power" and last.value < 0:
        rest = rest * base ** (last.value + 1) if last.value < -1 else rest
        top = _combination([_slope(rest, variable), _slope(base, variable)], [ONE, -term])
        return top / base
    if others:
        first = _slope(rest, variable)
        return (first if first is NOUGHT else first * last) + _combination(
            [_slope(last, variable)], [rest]
        )
    return _combination([_slope(base, variable)], [last.value * base ** (last.value - 1)])


def _relative_slope(term: Term, variable: Term) -> Term:
    """f'/f, factor by factor."""
    if term.op == "multiply":
        return add(*(_relative_slope(factor, variable) for factor in term.args))
    if term.op == "power":
        return _combination([_relative_slope(term.args[0], variable)], [ONE * term.value])
    if is_call(term, "exp"):
        return _slope(term.args[0], variable)
    if term.op == "cases":
        return cases(term.args[0], *(_relative_slope(part, variable) for part in term.args[1:]))
    slope = _slope(term, variable)
    return slope if slope is NOUGHT else slope / term


def _combination(slopes: list[Term], weights: list[Term]) -> Term:
    return add(*(w * s for s, w in zip(slopes, weights, strict=True) if s is not NOUGHT))

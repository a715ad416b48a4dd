"""Points and values as plain data, for the witness of a verdict."""

import math
from collections.abc import Iterator

from flint import arb, fmpq

from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import Point, Term, number
from chainproof.prover.checker.domain import Domain
from chainproof.prover.search.points import (
    Places,
    completions,
    sign_at,
    simplest_between,
    value_at,
)

Witness = dict[str, float | str]


def exactly(value: Term) -> float | str:
    """A number where one is exact, and otherwise text that sympy can read."""
    if value.op == "infinity":
        return "oo" if value.value > 0 else "-oo"
    if value.op != "number":
        return str(expression_of(value))
    exact = value.value
    if exact.q == 1 and abs(exact) < 2**53:
        return int(exact)
    if exact.height_bits() < 1000 and fmpq(*float(exact).as_integer_ratio()) == exact:
        return float(exact)
    return str(exact)


def roughly(term: Term, point: Point) -> float | str:
    """Text, where a float cannot hold the value."""
    if term.op == "infinity":
        return term.value * math.inf
    value = value_at(term, point, 6144)
    if value is None or value.contains(0):
        return (
            0.0 if sign_at(term, point) == 0 else "not evaluated" if value is None else str(value)
        )
    return float(digits(value, 17)) if 1e-300 < abs(value) < 1e300 else digits(value, 8)[:40]


def digits(value: arb | None, count: int = 3) -> str:
    """A ball to as many of `count` digits as it settles. It may lie outside a float's range."""
    if value is None:
        return "undefined"
    if 1e-300 < abs(value) < 1e300 or value.is_zero():
        settled = int((value.rel_accuracy_bits() - 1) * math.log10(2))
        return f"{float(value):.{max(min(count, settled), 1)}g}"
    return str(value.str(count, radius=False))


def named(point: Point) -> Witness:
    found: Witness = {}
    for variable in sorted(point, key=lambda variable: variable.value.text):
        name = variable.value.text
        while name in found:
            name += "'"
        found[name] = exactly(point[variable])
    return found


def spoken(witness: Witness) -> str:
    """A long value is shown by its ends and its length, so as not to pass for another."""
    texts = {name: str(value) for name, value in witness.items()}
    long = {name: text for name, text in texts.items() if len(text) > 60}
    texts |= {name: f"{t[:20]}...{t[-20:]} ({len(t)} characters)" for name, t in long.items()}
    return ", ".join(f"{name} = {text}" for name, text in texts.items())


def tidied(where: Domain, variables: frozenset[Term], hint: Point) -> Iterator[Places]:
    """Points of the domain near a hint: first with short numbers, and then the hint itself."""
    for slack in (fmpq(1, 100), fmpq(1, 10**6), None):
        point = {v: place for v, place in hint.items() if v in variables}
        for v, place in point.items() if slack else ():
            if not v.value.whole and place.op == "number" and place.value.q > 1024:
                reach = abs(place.value) * slack
                point[v] = number(simplest_between(place.value - reach, place.value + reach))
        if slack is None or point != hint:
            yield from [next(completions(where, variables, point), None) or point]

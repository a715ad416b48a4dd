"""Decide a relation at one point, exactly or in ball arithmetic."""

import contextlib
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import sympy as sp
from flint import arb

from chainproof.errors import InputError
from chainproof.expressions.balls import precision
from chainproof.expressions.terms import (
    ANY_SIGN,
    Condition,
    OutOfReachError,
    Term,
    is_whole,
    number,
    substitute,
)
from chainproof.expressions.translation import condition_of, primitive_term, term_of
from chainproof.prover.checker import answers
from chainproof.prover.checker.claims import Holds
from chainproof.prover.checker.domain import Domain, between, domain
from chainproof.prover.checker.proofs import Step, check
from chainproof.prover.checker.statements import as_condition, assumed_of, exact_number, is_allowed
from chainproof.prover.relations import SECONDS, prove, shown, undecided, within
from chainproof.prover.search.goals import find, guessing
from chainproof.prover.search.points import fraction_near, meets, value_at
from chainproof.prover.witnesses import digits, named, spoken
from chainproof.verdicts import Verdict

Number: TypeAlias = arb | sp.Expr | Fraction | float | int


def at_point(relation: sp.Basic, point: Mapping[sp.Symbol, Number]) -> Verdict:
    """The `Verdict` on a `relation`, such as `a <= b` or `Eq(a, b)`, at one `point`.

    That gives each symbol a value. A float is the decimal that it prints as. For a ball, the
    verdict is that of all its points.

    >>> x = sp.Symbol("x")
    >>> at_point(sp.exp(x) < 3, {x: 1}).status.value
    'proved'
    """
    relation = as_condition(relation)
    if not (isinstance(point, Mapping) and all(isinstance(key, sp.Symbol) for key in point)):
        raise InputError("Give the point as a dictionary from sympy symbols, such as {x: 1}.")
    if relation in (sp.true, sp.false):
        return prove(relation)
    if missing := sorted(map(str, relation.free_symbols - point.keys())):
        raise InputError(f"No value is given for {', '.join(missing)}.")
    return within(SECONDS, lambda: _decided(relation, point))


def _decided(relation: sp.Basic, point: Mapping[sp.Symbol, Number]) -> Verdict:
    where, exact, middle = _located(point)
    for variable, value in middle.items():
        if not (is_allowed(alone := {variable: value}) and meets(assumed_of(variable), alone)):
            raise _not_of_its_kind(variable)
    values: dict[str, Any] = {
        str(s): shown(v) if isinstance(v, sp.Basic) else v for s, v in point.items()
    }
    # Python refuses to print a whole number of thousands of digits.
    huge = {v: at for v, at in exact.items() if at.op == "number" and at.value.height_bits() > 1000}
    values |= named(huge)
    sides, reading = {}, "as given"
    if relation.is_Relational:
        found = ((side, value_at(primitive_term(side), middle, 1536)) for side in relation.args)
        left, right = (shown(side) if value is None else digits(value, 8) for side, value in found)
        sides = {"left side": left, "right side": right}
        reading = f" {relation.rel_op} ".replace("==", "=").join(sides.values())
    place = spoken(values)
    reason = f"At {place} it reads {reading}" if point else f"It reads {reading}"
    truth, proof = _truth(where, condition_of(relation), exact)
    if proof is None:
        return undecided(f"{reason}, which ball arithmetic cannot decide.")
    if truth:
        return answers.proved(f"{reason}.", proof, evidence=values | sides)
    return answers.refuted(
        f"{reason}, which is false.", values | sides or {"relation": reading}, proof
    )


def _located(
    point: Mapping[sp.Symbol, Number],
) -> tuple[Domain, dict[Term, Term], dict[Term, Term]]:
    """The ranges of the balls, the other values, and one point among them."""
    conditions, exact, middle = [], {}, {}
    for symbol, value in point.items():
        variable = term_of(symbol)
        if not isinstance(value, arb):
            exact[variable] = primitive_term(exact_number(value))
            if exact[variable].free:
                raise InputError(f"The value of {symbol} is a number, not {value}.")
            if variable.value.whole and not is_whole(exact[variable]):
                raise _not_of_its_kind(variable)
            continue
        middle[variable] = number(fraction_near(value))
        with precision(max(128, value.bits() + 64)):
            if any(0 < abs(end) < arb(2) ** -100_000 for end in (value.lower(), value.upper())):
                raise OutOfReachError
            low, high = (end.fmpq() for end in (value.lower(), value.upper()))
        if variable.value.whole and not (is_whole(middle[variable]) and low.ceil() <= high):
            raise _not_of_its_kind(variable)
        conditions += between(variable, number(low), number(high), closed=True)
    return domain(conditions), exact, exact | middle


def _not_of_its_kind(variable: Term) -> InputError:
    return InputError(f"The value of {variable} is not shown to meet that symbol's assumptions.")


def _truth(
    where: Domain, condition: Condition, exact: dict[Term, Term]
) -> tuple[bool | None, tuple[Holds, Step] | None]:
    term = substitute(condition.term, exact)
    for truth, signs in ((True, condition.signs), (False, ANY_SIGN - condition.signs)):
        with guessing():
            claim = Holds(where, term, signs)
            return truth, (claim, check(claim, find(claim, 0)).step)
    return None, None


def truth_at(condition: sp.Basic, point: Mapping[sp.Symbol, Number]) -> bool | None:
    """Whether relations, joined by &, | and ~, hold. Here a float is its exact binary value."""
    exactly = {n: sp.Rational(n) for n in condition.atoms(sp.Float)}
    if any(isinstance(value, float) and not math.isfinite(value) for value in point.values()):
        return None
    values = {s: Fraction(v) if isinstance(v, float | bool) else v for s, v in point.items()}
    with guessing(), contextlib.suppress(InputError):
        where, exact, _ = _located(values)
        with sp.evaluate(False):
            stated = condition.xreplace(exactly)
        return _truth(where, condition_of(stated), exact)[0]
    return None

"""From a user's statement and ranges to terms and a domain."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.terms import (
    ANY_SIGN,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Condition,
    Point,
    Term,
    call,
    in_order,
    number,
)
from chainproof.expressions.translation import condition_of, decimal_of, end_of, signs_of, term_of
from chainproof.prover.checker.domain import Domain, domain

Ranges: TypeAlias = Mapping[sp.Symbol, sp.Set | tuple[Any, Any]]
_MOST_PARTS, _MOST_DEPTH = 200_000, 120
# Assumptions that no condition expresses. Ignoring them only makes a proof harder.
_OF_ALL_WHOLE = ("rational", "irrational", "algebraic", "transcendental", "integer", "noninteger")
_TESTED_ON_WITNESSES = ("prime", "composite", "even", "odd", *_OF_ALL_WHOLE)


class Setting(NamedTuple):
    """The variables of a statement, and the domain over which they range."""

    variables: tuple[Term, ...]
    where: Domain


def exact_number(value: Any) -> sp.Expr:
    """A float is the decimal that it prints as."""
    if isinstance(value, sp.Float):
        return decimal_of(value)
    if isinstance(value, float) and math.isfinite(value):
        return sp.Rational(str(value))
    if isinstance(value, Fraction):
        return sp.Rational(value.numerator, value.denominator)
    result = as_typed(value)
    if not isinstance(result, sp.Expr) or result.has(sp.nan, sp.zoo):
        raise InputError(f"{str(value)[:60]} is not a real number.")
    return result


def as_typed(given: Any) -> sp.Basic:
    """A sympy object that can be reasoned about exactly. Text is refused, since it is never run."""
    try:
        expression = sp.sympify(given, strict=True)
    except sp.SympifyError:
        raise InputError(f"Expected a sympy expression, not {str(given)[:60]!r}.") from None
    level, count = [expression], 0
    for _ in range(_MOST_DEPTH):
        if floats := [part for part in level if isinstance(part, sp.Float)]:
            raise InputError(
                f"The float {float(floats[0]):g} may have been rounded before the proof began. "
                'Write it exactly, as sympy.Rational(1, 3) or sympy.Rational("0.1").'
            )
        level = list({id(a): a for part in level for a in getattr(part, "args", ())}.values())
        if (count := count + len(level)) > _MOST_PARTS:
            break
    if level:
        raise InputError(
            f"An expression has at most {_MOST_PARTS:,} parts, nested {_MOST_DEPTH} deep."
        )
    return expression


def as_condition(given: Any) -> sp.Basic:
    condition = as_typed(given)
    if not isinstance(condition, sp.logic.boolalg.Boolean) or condition.is_Symbol:
        raise InputError(f"Expected a relation such as a <= b or Eq(a, b), not {str(given)[:60]}.")
    return condition


def setting_of(
    subjects: Sequence[sp.Basic], ranges: Ranges | None, given: Sequence[sp.Basic] = ()
) -> Setting:
    """A symbol's assumptions, its range and the premises all hold."""
    ranges = of_free_symbols(ranges, [*subjects, *given])
    conditions = [condition_of(premise) for premise in given]
    conditions += [c for symbol, span in ranges.items() for c in in_range(symbol, span)]
    used = {
        symbol
        for part in (*subjects, *given)
        for symbol in part.atoms(sp.Symbol) & part.free_symbols
    }
    for symbol in ranges.keys() - used:
        if any(other.name == symbol.name and other not in ranges for other in used):
            raise InputError(
                f"Two different symbols are named {symbol.name}, one in the statement and one in "
                "the ranges. Sympy tells them apart by their assumptions."
            )
    variables = frozenset(map(term_of, {*used, *ranges})).union(*(c.term.free for c in conditions))
    conditions += [condition for variable in variables for condition in assumed_of(variable)]
    return Setting(tuple(in_order(variables)), domain(conditions))


def of_free_symbols(ranges: Ranges | None, parts: Sequence[sp.Basic]) -> Ranges:
    """Without the ranges of mere indices, which rule out no number even where they are empty."""
    if not isinstance(ranges := {} if ranges is None else ranges, Mapping):
        raise InputError("Give the ranges as a dictionary, such as {x: (0, 1)}.")
    mere = {symbol for part in parts for symbol in part.atoms(sp.Symbol)} & ranges.keys()
    mere = mere.difference(*(part.free_symbols for part in parts))
    while mere:
        ends = (term for s in ranges.keys() - mere for term, _ in in_range(s, ranges[s]))
        if not (used := mere & {v.value.owner for term in ends for v in term.free}):
            break
        mere -= used
    return {symbol: span for symbol, span in ranges.items() if symbol not in mere}


def in_range(symbol: Any, span: Any) -> list[Condition]:
    if not isinstance(symbol, sp.Symbol):
        raise InputError(f"A range belongs to a sympy symbol, not to {str(symbol)[:60]!r}.")
    if isinstance(span, sp.Interval):
        ends = (span.start, bool(span.left_open)), (span.end, bool(span.right_open))
    elif isinstance(span, sp.FiniteSet) and len(span) == 1:
        ends = (span.args[0], False), (span.args[0], False)
    elif span is sp.EmptySet:
        return [Condition(number(0), POSITIVE)]
    elif isinstance(span, tuple | list | sp.Tuple) and len(span) == 2:
        ends = (span[0], False), (span[1], False)
    else:
        raise InputError(
            f"The range of {symbol} is a pair (low, high) or an Interval, not {str(span)[:60]}."
        )
    conditions = []
    for (given, is_open), side in zip(ends, (1, -1), strict=True):
        end = end_of(exact_number(given))
        if end.op != "infinity":
            conditions.append(
                Condition(side * (term_of(symbol) - end), POSITIVE if is_open else NONNEGATIVE)
            )
        elif end.value == side:
            conditions.append(Condition(number(0), POSITIVE))
    return conditions


def assumed_of(variable: Term) -> list[Condition]:
    """A symbol with no assumptions stands for a real number."""
    signs = signs_of(variable.value.owner)
    return [Condition(variable, signs)] * (signs != ANY_SIGN) + parity_of(variable)


def parity_of(variable: Term) -> list[Condition]:
    symbol = variable.value.owner
    half = (variable - int(bool(symbol.is_odd))) / 2
    return [Condition(half - call("floor", half), ZERO)] * bool(symbol.is_even or symbol.is_odd)


def is_allowed(point: Point) -> bool:
    """Whether each value is of the kind that its symbol was declared to be, such as a prime."""
    for variable, value in point.items():
        symbol = variable.value.owner
        stated = {fact: symbol.assumptions0.get(fact) for fact in _TESTED_ON_WITNESSES}
        if variable.value.whole:
            # Conditions and the checker see to these.
            stated |= dict.fromkeys(_OF_ALL_WHOLE)
            stated |= dict.fromkeys(("even", "odd")) if symbol.is_even or symbol.is_odd else {}
        elif symbol.is_negative or symbol.is_nonpositive:
            # These follow from the sign, which a condition sees to.
            stated |= dict.fromkeys(("prime", "composite"))
        exact = (
            sp.Rational(int(value.value.p), int(value.value.q)) if value.op == "number" else None
        )
        for fact, holds in stated.items():
            if holds is not None and getattr(exact, f"is_{fact}", None) is not holds:
                return False
    return True

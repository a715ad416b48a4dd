"""From sympy's statements about arrays and finite sums to the formulas of `logic`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import sympy as sp
from sympy.logic.boolalg import Boolean

from chainproof.errors import InputError
from chainproof.expressions import logic
from chainproof.expressions.logic import FALSE, TRUE, conjunction, disjunction, negation
from chainproof.expressions.primitives import exp, in_primitives, log
from chainproof.expressions.terms import (
    ANY_SIGN,
    NOUGHT,
    ONE,
    UNDEFINED,
    Term,
    UnsupportedError,
    fresh,
    multiply,
    substitute,
    total,
)
from chainproof.expressions.translation import (
    SIGNS,
    applied,
    end_of,
    first_branch,
    require_range_as_declared,
    signs_of,
    term_of,
)

NOT_FOR_PYTHON = (
    "Python would answer ==, !=, and, or, not, if and a < b < c by itself, before the prover sees "
    "them. Write sympy.Eq, sympy.Ne, &, |, ~ and Indicator."
)


def as_statement(given: Any) -> sp.Basic:
    if isinstance(given, bool):
        raise InputError(f"{NOT_FOR_PYTHON} What always holds is sympy.true.")
    return sp.sympify(given, strict=True)


def held_in_place(part: sp.Basic) -> sp.Basic:
    """With each Piecewise as Indicators. Sympy lifts a Piecewise out of whatever stands around it
    in a Sum or in a condition, even out of what binds its index."""

    def as_indicators(*branches: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
        total = sp.nan
        for value, test in reversed(branches):
            total = value if test is sp.true else Indicator(test, value) + Indicator(~test, total)
        return total

    return part.replace(sp.Piecewise, as_indicators) if part.has(sp.Piecewise) else part


class ForEvery(Boolean):
    """`ForEvery(statement, (j, low, high))`: it holds for each whole j in the range."""

    def __new__(cls, statement: Any, limits: Any) -> "ForEvery":
        if not (isinstance(limits, tuple | list | sp.Tuple) and len(limits) == 3):
            raise InputError(f"Write the range of ForEvery as (index, low, high), not {limits}.")
        return super().__new__(cls, held_in_place(as_statement(statement)), sp.Tuple(*limits))

    def __bool__(self) -> bool:
        raise InputError(NOT_FOR_PYTHON)

    @property
    def free_symbols(self) -> set[sp.Basic]:
        statement, (index, low, high) = self.args
        return (statement.free_symbols - {index}) | low.free_symbols | high.free_symbols

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Basic | None:
        statement, (index, low, high) = self.args
        if index not in old.free_symbols | new.free_symbols:
            return None
        other = sp.Dummy(index.name, **index.assumptions0)
        return ForEvery(statement.subs(index, other), (other, low, high))._subs(old, new)


class Indicator(sp.Expr):
    """`Indicator(statement)` is 1 where it holds, and 0 where it fails.

    `Indicator(statement, term)` has the term in place of 1, which needs a value only there.
    """

    is_real = True
    is_commutative = True

    def __new__(cls, statement: Any, term: Any = 1) -> "Indicator":
        statement, term = map(
            held_in_place, (as_statement(statement), sp.sympify(term, strict=True))
        )
        return super().__new__(cls, statement, *[term] * (term is not sp.S.One))


class Truth(NamedTuple):
    """Where a statement holds, and where it fails. With no value it does neither."""

    holds: Term
    fails: Term


@functools.lru_cache(maxsize=2**12, typed=True)
def truth_of(statement: sp.Basic) -> Truth:
    if statement is sp.true or statement is sp.false:
        return Truth(TRUE, FALSE) if statement is sp.true else Truth(FALSE, TRUE)
    if statement.is_Relational:
        gap, signs = value_of(statement.lhs) - value_of(statement.rhs), SIGNS[statement.rel_op]
        tests = (logic.has_sign(gap, each) for each in (signs, ANY_SIGN - signs))
        return Truth(*(conjunction(logic.defined(gap), test) for test in tests))
    if isinstance(statement, ForEvery):
        _require_positive_indices(*statement.args)
        (holds, fails), limits = truth_of(statement.args[0]), statement.args[1]
        never_fails = _bound(logic.every, negation(fails), limits)
        ends = [logic.defined(_end(end)) for end in limits[1:]]
        both = (_bound(logic.every, holds, limits), negation(never_fails))
        return Truth(*(conjunction(*ends, formula) for formula in both))
    if not isinstance(statement, sp.And | sp.Or | sp.Not | sp.Implies | sp.Equivalent | sp.ITE):
        raise UnsupportedError(f"{type(statement).__name__} as a statement")
    yes, no = zip(*map(truth_of, statement.args), strict=True)
    match statement:
        case sp.And():
            return Truth(conjunction(*yes), disjunction(*no))
        case sp.Or():
            return Truth(disjunction(*yes), conjunction(*no))
        case sp.Not():
            return Truth(no[0], yes[0])
        case sp.Implies():
            return Truth(disjunction(no[0], yes[1]), conjunction(yes[0], no[1]))
        case sp.Equivalent():
            alike = disjunction(conjunction(*yes), conjunction(*no))
            return Truth(alike, conjunction(disjunction(*yes), disjunction(*no)))
    taken = (disjunction(conjunction(yes[0], x[1]), conjunction(no[0], x[2])) for x in (yes, no))
    return Truth(*taken)


@functools.lru_cache(maxsize=2**12, typed=True)
def value_of(node: sp.Basic) -> Term:
    if isinstance(node, sp.Indexed) and isinstance(node.base, sp.IndexedBase):
        base = node.base
        array = logic.Array(str(base.label), bool(base.is_integer), signs_of(base), base)
        return logic.entry(array, *map(value_of, node.indices))
    if isinstance(node, sp.Idx) and len(node.args) == 1:
        return value_of(node.label)
    if isinstance(node, Indicator):
        statement, *terms = node.args
        term = multiply(*map(value_of, terms))
        if logic.defined(term) is TRUE:
            return _choice(statement, ONE, NOUGHT) * term
        return _choice(statement, term, NOUGHT)
    if isinstance(node, sp.KroneckerDelta):
        return _choice(sp.Eq(*node.args[:2], evaluate=False), ONE, NOUGHT)
    if isinstance(node, sp.Piecewise):
        return first_branch(node, _choice, value_of)
    if isinstance(node, sp.Sum):
        _require_positive_indices(*node.args)
        return functools.reduce(
            functools.partial(_bound, total), node.limits, value_of(node.function)
        )
    if isinstance(node, sp.Pow) and _is_positive(node.base) and not node.exp.is_Rational:
        return exp(value_of(node.exp) * log(value_of(node.base)))
    return term_of(node) if node.is_Atom else in_primitives(applied(node, value_of))


def _is_positive(base: sp.Expr) -> bool:
    """By its form and the assumptions on its letters."""
    if base.is_Add or base.is_Mul or (base.is_Pow and base.exp.is_Rational):
        return all(map(_is_positive, base.args[:1] if base.is_Pow else base.args))
    return base.is_Atom and bool(base.is_positive)


def _require_positive_indices(body: sp.Basic, *limits: sp.Tuple) -> None:
    """A range need not respect what is assumed of its index."""
    powers = (p for part in (body, *limits) for p in part.atoms(sp.Pow) if not p.exp.is_Rational)
    bases = sp.Tuple(*(power.base for power in powers if _is_positive(power.base)))
    for index, *ends in limits:
        if (
            index.is_positive
            and bases.has(index)
            and not (ends and ends[0].is_Integer and ends[0] > 0)
        ):
            raise UnsupportedError(
                f"a power of the positive {index}, whose range may start below 1"
            )


def _choice(condition: sp.Basic, yes: Term, no: Term) -> Term:
    holds, fails = truth_of(condition)
    otherwise = no if fails is negation(holds) else logic.if_else(fails, no, UNDEFINED)
    return logic.if_else(holds, yes, otherwise)


def _end(end: sp.Basic) -> Term:
    return end_of(end) if end in (sp.oo, -sp.oo) else value_of(end)


def _bound(build: Callable[..., Term], body: Term, limits: sp.Tuple) -> Term:
    if len(limits) != 3 or (variable := value_of(limits[0])).op != "variable":
        raise UnsupportedError("a range that is not written (index, low, high)")
    require_range_as_declared(variable.value.owner, *limits[1:])
    index = fresh(variable.value.text, whole=True)
    return build(substitute(body, {variable: index}), index, *map(_end, limits[1:]))

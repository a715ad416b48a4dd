"""Formulas about arrays and finite sums, as terms that are 1 where they hold and 0 elsewhere.

    entry    the entry of the array `value` at its arguments, which may be any real numbers
    test     its argument has one of the signs `value`
    all      every argument holds
    not      its argument fails
    every    (body, low, high): the body holds for each whole `value` in the range

Here every term has a value: a function outside its domain counts as 0, and a sum that runs
backwards as some number. No rule uses either value. `defined` says where no function is outside its
domain.
"""

import functools
from collections.abc import Hashable
from typing import NamedTuple

from flint import fmpq

from chainproof.expressions.primitives import requirements
from chainproof.expressions.terms import (
    ANY_SIGN,
    BINDERS,
    FORMULAS,
    INFINITY,
    NONNEGATIVE,
    NOUGHT,
    ONE,
    Signs,
    Term,
    add,
    binding,
    cases,
    is_whole,
    node_of,
    number,
    opened,
    sign_of,
    substitute,
    summands,
)

TRUE, FALSE = ONE, NOUGHT
LOGIC = ("entry", *FORMULAS)


class Array(NamedTuple):
    """Each entry has one of the `signs`. `owner` tells apart arrays that print alike."""

    text: str
    whole: bool
    signs: Signs
    owner: Hashable


def entry(array: Array, *indices: Term) -> Term:
    return node_of("entry", indices, array)


def is_formula(term: Term) -> bool:
    return term.op in FORMULAS or term in (TRUE, FALSE)


def has_sign(term: Term, signs: Signs) -> Term:
    if term.op == "number":
        return TRUE if sign_of(term.value) in signs else FALSE
    if signs == ANY_SIGN or (is_formula(term) and signs >= NONNEGATIVE):
        return TRUE
    return node_of("test", (term,), signs)


def negation(formula: Term) -> Term:
    match formula.op:
        case "test":
            return has_sign(formula.args[0], ANY_SIGN - formula.value)
        case "not":
            return formula.args[0]
        case "number":
            return ONE - formula
    return node_of("not", (formula,))


def conjuncts(formula: Term) -> tuple[Term, ...]:
    return formula.args if formula.op == "all" else () if formula is TRUE else (formula,)


def conjunction(*formulas: Term) -> Term:
    parts = tuple(dict.fromkeys(part for formula in formulas for part in conjuncts(formula)))
    if FALSE in parts or not parts:
        return FALSE if parts else TRUE
    return parts[0] if len(parts) == 1 else node_of("all", parts)


def disjunction(*formulas: Term) -> Term:
    return negation(conjunction(*map(negation, formulas)))


def implication(premise: Term, conclusion: Term) -> Term:
    return disjunction(negation(premise), conclusion)


def if_else(formula: Term, yes: Term, no: Term) -> Term:
    return formula if (yes, no) == (ONE, NOUGHT) else cases(formula, no, no, yes)


def every(body: Term, index: Term, low: Term, high: Term) -> Term:
    return TRUE if body is TRUE else binding("every", body, index, low, high)


@functools.lru_cache(maxsize=2**14)
def body_at(node: Term, index: Term) -> Term:
    """The body of a sum, or of `every`, at one index."""
    return substitute(node.args[0], {node.value: index})


def in_range_of(node: Term, index: Term) -> Term:
    _, low, high = node.args
    gaps = ((low, index - low), (high, high - index))
    return conjunction(*(has_sign(gap, NONNEGATIVE) for end, gap in gaps if end.op != "infinity"))


def shifted(term: Term, step: int) -> Term:
    return add(*summands(term), number(step))


def length(node: Term) -> Term:
    """How many terms a sum has. It is negative for one that runs backwards."""
    return shifted(node.args[2] - node.args[1], 1)


@functools.lru_cache(maxsize=2**14)
def defined(term: Term) -> Term:
    """The formula that says that the term has a value. A formula always has one."""
    if term.op in FORMULAS:
        return TRUE
    if term.op == "undefined":
        return FALSE
    if term.op == "sum":
        body, index, low, high = opened(term)
        return conjunction(defined(low), defined(high), every(defined(body), index, low, high))
    if term.op == "cases":
        test, *branches = term.args
        taken = (
            implication(has_sign(test, Signs({sign})), defined(branch))
            for sign, branch in zip((-1, 0, 1), branches, strict=True)
        )
        return conjunction(defined(test), *taken)
    needs = (has_sign(*need) for need in requirements(term))
    return conjunction(*map(defined, term.args), *needs)


@functools.lru_cache(maxsize=2**14)
def is_finite_logic(term: Term) -> bool:
    """Whether connectives join formulas, signs are signs, and each sum is finite."""
    parts = term.args
    if term.op == "test" and not term.value <= ANY_SIGN:
        return False
    if term.op == "entry" and not Signs() < term.value.signs <= ANY_SIGN:
        return False
    if term.op in BINDERS:
        body, low, high = parts
        ends = [low, high]
        if term.op == "every":
            ends = [low] * (low is not -INFINITY) + [high] * (high is not INFINITY)
        if not all(map(is_whole, ends)):
            return False
        parts = (body, *ends)
    joined = {"all": parts, "not": parts, "every": parts[:1]}.get(term.op, ())
    is_known = term.op not in ("integral", "unknown", "infinity")
    return is_known and all(map(is_formula, joined)) and all(map(is_finite_logic, parts))


def spelt_out(*formulas: Term) -> str:
    """Text that is the same only for the same formulas. Names that print alike get numbers."""
    lines: dict[Term, int] = {}
    names: dict[Hashable, int] = {}
    text = []

    def line_of(node: Term) -> int:
        if node not in lines:
            parts, value = [line_of(part) for part in node.args], node.value
            if node.op in BINDERS:
                value = line_of(value)
            elif node.op in ("variable", "entry"):
                signs = sorted(value.signs) if node.op == "entry" else None
                value = names.setdefault(value, len(names)), value.text, value.whole, signs
            elif node.op in ("number", "power"):
                value = hex(int(fmpq(value).p)), hex(int(fmpq(value).q))
            elif node.op == "test":
                value = sorted(value)
            text.append(repr((node.op, value, parts)))
            lines[node] = len(lines)
        return lines[node]

    return repr([*map(line_of, formulas), text])

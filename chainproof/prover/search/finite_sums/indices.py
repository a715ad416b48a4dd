"""At which indices a fact about every index is worth using: those at which its arrays occur."""

import functools
from collections.abc import Hashable, Iterable, Iterator, Sequence

from chainproof.expressions import logic
from chainproof.expressions.terms import (
    BINDERS,
    NONNEGATIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    Term,
    in_order,
    is_whole,
    summands,
    tape,
)
from chainproof.prover.checker.domain import as_line
from chainproof.prover.checker.sum_rules import every_term


def is_an_index(variable: Term) -> bool:
    """Whether the search brought it in, and not the statement."""
    return variable.value.whole and type(variable.value.owner) is object


class Uses(dict[Hashable, dict[Term, None]]):
    """For each array and each place in its brackets, the whole numbers that stand there.

    The last formula denies the goal.
    """

    def __init__(self, formulas: Sequence[Term]) -> None:
        self.has_goal_on_arrays = "entry" in formulas[-1].kinds
        indices = (index for _, index in _places(formulas[-1]) if index.free <= formulas[-1].free)
        own = (v for v in in_order(formulas[-1].free) if is_an_index(v))
        self.in_goal = dict.fromkeys([*filter(is_whole, indices), *own])
        self.denial = formulas[-1]
        self.facts = set(formulas)
        self.entries = {node for f in formulas for node in tape(f) if node.op in ("entry", "sum")}
        for formula in formulas:
            for place, index in _places(formula):
                if is_whole(index) and index.free <= formula.free:
                    self.setdefault(place, {})[index] = None


@functools.lru_cache(maxsize=2**14)
def _places(term: Term) -> tuple[tuple[Hashable, Term], ...]:
    own = [((term.value, k), i) for k, i in enumerate(term.args)] if term.op == "entry" else []
    return tuple(dict.fromkeys([*own, *(pair for part in term.args for pair in _places(part))]))


def indices_for(node: Term, uses: Uses, with_shifts: bool) -> list[Term]:
    found: dict[Term, None] = {}
    for place, pattern in _places(node.args[0]):
        slope, shift = as_line(pattern, node.value) or (0, NOUGHT)
        if slope == 1 and shift.op == "number" and (with_shifts or shift is NOUGHT):
            found |= dict.fromkeys(logic.shifted(i, -int(shift.value)) for i in uses.get(place, ()))
    if node.op == "every" and "entry" not in node.kinds and uses.in_goal:
        return list(uses.in_goal)
    is_denied = node is uses.denial and not found
    if not is_denied and (
        found or node.op == "sum" or ("entry" in node.kinds and uses.has_goal_on_arrays)
    ):
        return [index for index in found if node in uses.facts or _bears_on(node, index, uses)]
    return [next((end for end in node.args[:0:-1] if end.op != "infinity"), ONE)]


def _bears_on(node: Term, index: Term, uses: Uses) -> bool:
    """Whether it speaks of an entry or a sum that occurs already, or has more to be used."""
    parts = tape(logic.body_at(node, index))
    has_more = node.op == "every" and any(part.op in BINDERS for part in parts)
    has_more |= node.op == "every" and not uses.entries and not uses.has_goal_on_arrays
    return has_more or not uses.entries.isdisjoint(parts)


def binders_in(formulas: Iterable[Term], facts: Sequence[Term]) -> list[tuple[Term, bool]]:
    """Each `every` or sum to use at an index (False), or whose exception to name (True)."""
    found = (pair for formula in formulas for pair in _binders(formula, True))
    return [
        (node, may_fail)
        for node, may_fail in dict.fromkeys(found)
        if not (may_fail and node in facts)
        and (node.op == "every" or every_term(node, NONNEGATIVE) in (logic.TRUE, *facts))
    ]


@functools.lru_cache(maxsize=2**14)
def _binders(formula: Term, holds: bool) -> tuple[tuple[Term, bool], ...]:
    if formula.op == "every":
        return ((formula, not holds),)
    if formula.op == "test":
        return tuple(_in_a_test(formula if holds else logic.negation(formula)))
    holds = holds != (formula.op == "not")
    return tuple(pair for part in formula.args for pair in _binders(part, holds))


def _in_a_test(test: Term) -> Iterator[tuple[Term, bool]]:
    nodes = tape(test)
    yield from ((node, False) for node in nodes if node.op in BINDERS)
    yield from ((node, True) for node in nodes if node.op == "every")
    for node in (node for node in nodes if node.op == "test"):
        # A count that may be said to be above 0 has a member.
        varying = [part for part in summands(node.args[0]) if part.op != "number"]
        if len(varying) == 1 and (count := varying[0]).op == "sum":
            may_assert = node is not test or test.value <= POSITIVE or count is not node.args[0]
            if may_assert and logic.is_formula(count.args[0]):
                yield count, True

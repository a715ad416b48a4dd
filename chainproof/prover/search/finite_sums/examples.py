"""Search for small values of the variables and arrays at which a formula holds."""

import functools
import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from chainproof.expressions import logic
from chainproof.expressions.terms import (
    BINDERS,
    ONE,
    ZERO,
    OutOfReachError,
    Term,
    in_order,
    number,
    rebuilt,
    tape,
)
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.checker.arithmetic import WORK
from chainproof.prover.checker.claims import Example
from chainproof.prover.checker.formulas import Theory, model_of
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search.finite_sums.derivations import PLAINLY
from chainproof.prover.search.goals import apply, guessing
from chainproof.runtime.deadline import check_budget

# What is said of endlessly many indices is tried on those in use, and on so many on each side.
_BEYOND = 3
_VALUES = [fmpq(p, q) for p in range(-4, 9) for q in (1, 2, 4, 10)]


class Found(NamedTuple):
    point: rules.Entries
    entries: rules.Entries
    # Without those that only a premise about endlessly many indices speaks of.
    needed: dict[Term, Term]
    proof: Step


def example_of(claim: Example, sizes: range, tries: int) -> Found | None:
    """The first that is found, as the largest end of a range goes through `sizes`.

    For each size, z3's values are tried, and then so many `tries` at random.
    """
    ends = in_order(_in_ends(claim.formula) & claim.formula.free)
    entries = _every_entry(claim.formula)
    places = [i for node in entries for i in node.args if i in claim.formula.free and i.value.whole]
    places = [index for index in places if index not in ends]
    for size in sizes if ends else range(sizes.start == 0):
        for values in itertools.product(range(size + 1), repeat=len(ends)):
            if max(values, default=size) == size:
                lengths = dict(zip(ends, map(number, values), strict=True))
                # Where any index will do, as with the vertices of a graph, the first is easiest.
                for indices in [dict.fromkeys(places, ONE)] * bool(places) + [{}]:
                    with guessing():
                        return _with_lengths(claim, indices | lengths, tries)
    return None


@functools.lru_cache(maxsize=2**12)
def _in_ends(term: Term) -> frozenset[Term]:
    own = (end.free for end in term.args[1:]) if term.op in BINDERS else ()
    return frozenset[Term]().union(*own, *map(_in_ends, term.args))


def _with_lengths(claim: Example, lengths: dict[Term, Term], tries: int) -> Found:
    bounded = rules.written_out(claim.formula, lengths, ())
    indices = [i for node in tape(bounded) if node.op == "entry" for i in node.args]
    used = [int(i.value.floor()) for i in indices if i.op == "number"] or [1, 2]
    formula = rules.written_out(_on_a_window(bounded, min(used), max(used)), {}, ())
    for model in _models(formula, tries):
        values = {node: number(value) for node, (value, _) in model.items()}
        point = {
            v: lengths.get(v) or values.get(v, number(0)) for v in in_order(claim.formula.free)
        }
        entries = _entries(claim.formula, formula, point, values)
        with guessing():
            choices = tuple(point.items()), entries
            proof = apply(claim, rules.with_values, *choices, depth=PLAINLY)
            return Found(*choices, _needed(bounded, point, entries), proof)
    raise OutOfReachError


@functools.lru_cache(maxsize=2**12)
def _on_a_window(term: Term, first: int, last: int) -> Term:
    """With endless ranges cut short, and each array constant towards the ends."""
    check_budget()
    if term.op == "entry":
        inward = (
            number(min(max(i.value, first - 1), last + 1)) if i.op == "number" else i
            for i in term.args
        )
        return rebuilt(term, inward)
    if term.op != "every":
        return rebuilt(term, (_on_a_window(part, first, last) for part in term.args))
    if last - first > 64:
        raise OutOfReachError
    window = map(number, range(first - _BEYOND, last + _BEYOND + 1))
    instances = (
        logic.implication(logic.in_range_of(term, i), logic.body_at(term, i)) for i in window
    )
    parts = (_on_a_window(rules.written_out(f, {}, ()), first, last) for f in instances)
    return logic.conjunction(*parts)


def _models(formula: Term, tries: int) -> Iterator[dict[Term, tuple[fmpq, object]]]:
    """z3's, and then others with values at random, since z3 knows little of exp and log."""
    nodes = tape(formula)
    unknowns = [node for node in nodes if node.op in ("variable", "entry")]
    theories: tuple[Theory, ...] = ("polynomials", "whole numbers")
    if any(node.value.whole for node in unknowns):
        theories = theories[1:]
    model = None
    for theory in theories:
        with guessing():
            model = model_of([formula], theory, WORK)
            if model is None or all(i.op == "number" for node in unknowns for i in node.args):
                break
            # This theory may give an array two values at one place.
            yield model
    if model is None:
        return
    yield model
    rng = random.Random(0)
    for _ in range(tries):
        wishes = [formula]
        for unknown in rng.sample(unknowns, min(len(unknowns), 8)):
            check_budget()
            wish = logic.has_sign(unknown - rng.choice(_VALUES), ZERO)
            with guessing():
                if found := model_of([*wishes, wish], theory, WORK // 10):
                    wishes, model = [*wishes, wish], found
        yield model


def _entries(
    stated: Term, formula: Term, point: dict[Term, Term], values: dict[Term, Term]
) -> rules.Entries:
    entries: dict[Term, Term] = {}
    for node in tape(formula):
        if node.op == "entry":
            listed = tuple(entries.items())
            key = rebuilt(node, (rules.written_out(i, point, listed) for i in node.args))
            entries.setdefault(key, values.get(node) or _any_value(node))
    for node in _every_entry(stated):
        if not any((k.value, len(k.args)) == (node.value, len(node.args)) for k in entries):
            entries[rebuilt(node, (number(1) for _ in node.args))] = _any_value(node)
    return tuple(entries.items())


def _needed(bounded: Term, point: dict[Term, Term], entries: rules.Entries) -> dict[Term, Term]:
    nodes = (node for node in tape(bounded) if node.op == "entry")
    keys = (rebuilt(n, (rules.written_out(i, point, entries) for i in n.args)) for n in nodes)
    return {key: rules.written_out(key, {}, entries) for key in keys}


def _any_value(node: Term) -> Term:
    return number(min(node.value.signs, key=abs))


def _every_entry(term: Term) -> Iterator[Term]:
    for node in tape(term):
        if node.op == "entry":
            yield node
        for part in node.args if node.op in BINDERS else ():
            yield from _every_entry(part)

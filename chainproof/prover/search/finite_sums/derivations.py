"""A proof that gathers facts one by one, and ends in logic or in the prover for numbers."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from chainproof.expressions import logic
from chainproof.expressions.terms import BINDERS, OutOfReachError, Term, fresh, tape
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.checker.arithmetic import WORK
from chainproof.prover.checker.claims import Follows
from chainproof.prover.checker.formulas import Theory, is_impossible
from chainproof.prover.checker.proofs import Step, premises_of
from chainproof.prover.search.finite_sums.indices import Uses, binders_in, indices_for
from chainproof.prover.search.finite_sums.summands import sums_in
from chainproof.prover.search.goals import DEPTH, find, guessing
from chainproof.runtime.deadline import TimeLimitError, budget

# Lesser depths: at the last, a search only adds up terms.
WITHOUT_INDUCTION, PLAINLY = DEPTH - 1, DEPTH - 2
_ROUNDS, _ROUNDS_OF_NEW_INDICES, _MOST_INSTANCES = 4, 2, 300
_SECONDS_IN_NUMBERS = 4.0
# With more parts than this, z3's complete methods only waste their time.
_SMALL = 300


@dataclass(frozen=True)
class Derivation:
    """The claim that remains, and the steps that lead to it, each lacking its last premise."""

    claim: Follows
    steps: tuple[Step, ...] = ()

    def then(self, rule: Callable[..., Any], *choices: Any, depth: int = PLAINLY) -> "Derivation":
        *premises, rest = premises_of(self.claim, rule.__name__, choices)
        try:
            proofs = tuple(find(premise, depth) for premise in premises)
        except OutOfReachError:
            raise OutOfReachError from None
        assert isinstance(rest, Follows)
        return Derivation(rest, (*self.steps, Step(rule.__name__, choices, proofs)))

    def knowing(self, *formulas: Term, depth: int = PLAINLY) -> "Derivation":
        """With each of these as a fact. Raises `OutOfReachError` unless all are proved."""
        for formula in formulas:
            if formula not in self.claim.facts:
                self = self.then(rules.with_step, formula, depth=depth)
        return self

    def new_index(self) -> Term:
        taken = {v.value.text for term in self._formulas() for v in term.free}
        return fresh(next((letter for letter in "ijkl" if letter not in taken), "i'"), whole=True)

    def ending(self, last: Step) -> Step:
        for step in reversed(self.steps):
            last = Step(step.rule, step.choices, (*step.premises, last))
        return last

    def with_instances(self, of_sums: bool = True) -> "Derivation":
        """With what is known of every index said of those that occur, and exceptions named."""
        named: set[Term] = set()
        used: set[tuple[Term, Term]] = set()
        for turn in range(_ROUNDS):
            before, is_early = self, turn < _ROUNDS_OF_NEW_INDICES
            for node, may_fail in binders_in(self._formulas(), self.claim.facts):
                if may_fail and is_early and of_sums and node not in named:
                    named.add(node)
                    self = self.then(rules.naming, node, self.new_index())
            uses = Uses(self._formulas())
            pairs = (
                (node, index)
                for node, may_fail in binders_in(self._formulas(), self.claim.facts)
                if not may_fail and (of_sums or node.op == "every")
                for index in indices_for(node, uses, with_shifts=is_early)
            )
            unused = dict.fromkeys(pair for pair in pairs if pair not in used)
            if new := tuple(itertools.islice(unused, _MOST_INSTANCES - len(used))):
                used.update(new)
                self = self.then(rules.at_indices, new)
            if self is before:
                break
        return self

    def _at_the_goal(self) -> "Derivation":
        """With what is known of every index said only of those in the goal."""
        indices = Uses([self.claim.goal]).in_goal
        pairs = ((f, index) for f in self.claim.facts if f.op == "every" for index in indices)
        return self.then(rules.at_indices, tuple(pairs))

    def _formulas(self) -> tuple[Term, ...]:
        return (*self.claim.facts, logic.negation(self.claim.goal))

    def by_logic(self, with_all: bool = False) -> Step:
        """z3 is much quicker without facts that it does not need, so it is first given few."""
        facts, goal = self.claim.facts, self.claim.goal
        if goal in facts:
            return self.ending(Step(rules.by_logic.__name__, ("products", WORK)))
        if not any(node.op in ("entry", "every") for node in tape(goal)):
            numbers = self.then(rules.keeping, tuple(f for f in facts if "every" not in f.kinds))
            with guessing():
                return numbers.ending(_decided(numbers.claim))
        linked = _bearing_on(goal, facts)
        if with_all and "sum" not in goal.kinds:
            with guessing():
                near = self.then(rules.keeping, linked)._at_the_goal()
                return near.ending(_decided(near.claim))
        alike = tuple(fact for fact in linked if _letters(fact) <= _letters(goal))
        for kept in dict.fromkeys([*[alike] * with_all, linked, *[facts] * with_all]):
            full = self.then(rules.keeping, kept).with_instances()
            with guessing():
                return full.ending(_decided(full.claim))
        raise OutOfReachError

    def in_numbers(self) -> Step:
        """First from the facts that are plain tests, and then from instances of the others."""
        plain = (f for f in self.claim.facts if all(c.op == "test" for c in logic.conjuncts(f)))
        tried: set[tuple[Term, ...]] = set()
        for start in (self.then(rules.keeping, tuple(plain)), self.with_instances()):
            for kept in (kept for kept in _tests_that_bear_on(start.claim) if kept not in tried):
                tried.add(kept)
                with guessing(), contextlib.suppress(TimeLimitError), budget(_SECONDS_IN_NUMBERS):
                    held, rest = premises_of(start.claim, rules.in_numbers.__name__, (kept,))
                    assert isinstance(held, Follows)
                    proof = find(rest)
                    return start.ending(
                        Step(rules.in_numbers.__name__, (kept,), (_decided(held), proof))
                    )
        raise OutOfReachError


@functools.lru_cache(maxsize=2**14)
def _letters(term: Term) -> frozenset[Any]:
    """Its arrays and its real variables."""
    is_letter = term.op == "entry" or (term.op == "variable" and not term.value.whole)
    return frozenset([term.value] * is_letter).union(*map(_letters, term.args))


def _bearing_on(goal: Term, facts: tuple[Term, ...]) -> tuple[Term, ...]:
    """Without the facts about sums that are not linked to those of the goal."""
    if "sum" not in goal.kinds:
        return tuple(fact for fact in facts if "sum" not in fact.kinds)
    linked, own = set(sums_in(goal)), {fact: sums_in(fact) for fact in facts}
    for _ in range(_ROUNDS):
        linked.update(*[sums for sums in own.values() if not linked.isdisjoint(sums)])
    return tuple(fact for fact, sums in own.items() if linked.issuperset(sums))


def _decided(claim: Follows) -> Step:
    formulas = (*claim.facts, logic.negation(claim.goal))
    is_small = len(tape(*formulas)) <= _SMALL
    theories: tuple[Theory, ...] = ("products", "polynomials", "functions")
    for theory in theories if is_small else theories[:1]:
        with guessing():
            if is_impossible(formulas, theory, WORK):
                return Step(rules.by_logic.__name__, (theory, WORK))
            if theory != "polynomials" or "entry" not in claim.goal.kinds:
                break
    raise OutOfReachError


def _tests_that_bear_on(claim: Follows) -> Iterator[tuple[Term, ...]]:
    """Tests that follow from the facts: those on the goal's own unknowns, then on ever more."""
    unknowns = _unknowns(claim.goal)
    tests = {test: _unknowns(test) for fact in claim.facts for test in asserted(fact)}
    tests = {t: own for t, own in tests.items() if unknowns.issuperset(sums_in(t))}
    holds: dict[Term, bool] = {}
    last = None
    for _ in range(3):
        for test in (t for t in tests if t not in holds and tests[t] <= unknowns):
            holds[test] = False
            with guessing():
                if (needed := rules.as_condition(test)) not in claim.facts:
                    _decided(claim.showing(needed))
                holds[test] = True
        signs = (
            logic.has_sign(node, node.value.signs)
            for node in sorted(unknowns, key=lambda node: node.rank)
            if node.op == "entry"
        )
        kept = tuple(t for t in (*filter(holds.get, holds), *signs) if t.op == "test")
        if kept != last:
            yield (last := kept)
        unknowns = unknowns.union(*(own for own in tests.values() if own & unknowns))


def asserted(formula: Term) -> Iterator[Term]:
    """The tests that the formula may assert."""
    if formula.op == "test":
        yield formula
    elif formula.op == "all":
        for part in formula.args:
            yield from asserted(part)
    elif formula.op == "not" and formula.args[0].op == "all":
        yield from asserted(logic.negation(formula.args[0].args[-1]))


def _unknowns(term: Term) -> frozenset[Term]:
    if term.op in ("variable", "entry", *BINDERS):
        return frozenset({term})
    return frozenset[Term]().union(*map(_unknowns, term.args))

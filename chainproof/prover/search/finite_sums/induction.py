"""Search for a proof by induction on the length of a sum, or on an index."""

import itertools
from collections.abc import Iterator

import sympy as sp
from sympy.concrete.gosper import gosper_term

from chainproof.expressions import logic
from chainproof.expressions.logic import has_sign, length
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NOUGHT,
    ZERO,
    Condition,
    OutOfReachError,
    Term,
    fresh,
    in_order,
    number,
    opened,
    rebuilt,
    substitute,
    tape,
)
from chainproof.expressions.translation import primitive_term
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Follows
from chainproof.prover.checker.domain import Domain, between, domain
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search.finite_sums.derivations import WITHOUT_INDUCTION, Derivation
from chainproof.prover.search.finite_sums.summands import replaced, sums_in, tidied
from chainproof.prover.search.goals import apply, find, guessing
from chainproof.runtime.deadline import TimeLimitError, seconds_left, time_limit

_MOST_TAKEN_APART, _SYMPY_SECONDS = 12, 2.0


def aligned(start: Derivation, depth: int) -> Derivation | None:
    """With a term taken from a sum of the goal that is short, or a little longer than another."""
    goal = start.claim.goal
    ranges = {node.args[1:] for node in sums_in(goal, *start.claim.facts)}
    for node in sums_in(goal) if goal.op == "test" else ():
        _, low, high = node.args
        is_short = _is_few(count := tidied(length(node)))
        sides = [1] * (is_short or any(_is_few(high - end) for _, end in ranges))
        sides += [-1] * any(_is_few(end - low) for end, _ in ranges)
        if count is NOUGHT or sides:
            shorter = NOUGHT if count is NOUGHT else rules.taken_apart(node, sides[0])
            apart = start if count is NOUGHT else start.then(rules.taking_apart, node, sides[0])
            step = replaced(goal, {node: shorter})
            with guessing():
                Derivation(apart.claim.given(step)).by_logic()
                return apart.knowing(step, depth=depth)
    return None


def _is_few(term: Term) -> bool:
    count = tidied(term)
    return count.op == "number" and 0 < count.value <= _MOST_TAKEN_APART


def has_a_recurrence(claim: Follows) -> bool:
    """Whether a fact about every index ties two entries of a sequence that the goal starts on."""
    bodies = [fact.args[0] for fact in claim.facts if fact.op == "every"]
    starts = {node for node in tape(*claim.facts) if node.op == "entry" and len(node.args) == 1}
    if (first := claim.goal.args[1]).op == "infinity":
        return False
    return any(
        sum(other.op == "entry" and other.value == node.value for other in tape(body)) > 1
        for node in starts.intersection(tape(logic.body_at(claim.goal, first)))
        for body in bodies
    )


def on_length(start: Derivation) -> Step:
    goal, where = start.claim.goal, _numbers_in(start)
    shown, values = start, {}
    for node in sums_in(goal):
        with guessing():
            value = _closed_form(node, where)
            shown, values[node] = _by_induction(shown, has_sign(node - value, ZERO), where), value
            return shown.knowing(replaced(goal, values), depth=WITHOUT_INDUCTION).by_logic()
    return _by_induction(start, goal, where).by_logic()


def in_two_parts(start: Derivation) -> Step:
    """Cut a sum of the goal where another, with the same terms, ends."""
    goal, index = start.claim.goal, fresh("m", whole=True)
    for head, whole in itertools.permutations(sums_in(goal), 2):
        body, low, cut = head.args
        if whole.args[:2] == (body, low):
            with guessing():
                known = start.knowing(has_sign(whole.args[2] - cut, NONNEGATIVE))
                parts = head + rebuilt(head, (body, logic.shifted(cut, 1), index))
                alike = has_sign(rebuilt(head, (body, low, index)) - parts, ZERO)
                known = _up_to(known, alike, index, cut, whole.args[2])
                step = replaced(goal, {whole: substitute(parts, {index: whole.args[2]})})
                return known.knowing(step, depth=WITHOUT_INDUCTION).by_logic()
    raise OutOfReachError


def _numbers_in(start: Derivation) -> Domain:
    tests = (part for fact in start.claim.facts for part in logic.conjuncts(fact))
    plain = (t for t in tests if t.op == "test" and t.kinds.isdisjoint(("sum", "entry", "all")))
    return domain(Condition(rules.as_numbers(test.args[0]), test.value) for test in plain)


def _by_induction(start: Derivation, statement: Term, where: Domain) -> Derivation:
    """With the statement as a fact."""
    for last, first in itertools.islice(_lengths(statement, start, where), 3):
        index = fresh("m", whole=True)
        with guessing():
            return _up_to(start, substitute(statement, {last: index}), index, first, last)
    raise OutOfReachError


def _up_to(start: Derivation, statement: Term, index: Term, first: Term, last: Term) -> Derivation:
    lemma = logic.every(statement, index, first, last)
    claim = start.claim.showing(lemma)
    proof = apply(claim, rules.by_induction, index, depth=WITHOUT_INDUCTION, last=find)
    used = Step(rules.with_step.__name__, (lemma,), (proof,))
    known = Derivation(start.claim.given(lemma), (*start.steps, used))
    return known.then(rules.at_indices, ((lemma, last),))


def _lengths(statement: Term, start: Derivation, where: Domain) -> Iterator[tuple[Term, Term]]:
    """Whole variables that end a sum or stand as an index, each with a value to start from."""
    nodes = tape(statement)
    places = [node.args[2] for node in nodes if node.op == "sum"]
    places += [index for node in nodes if node.op == "entry" for index in node.args]
    for last in dict.fromkeys(v for p in places for v in in_order(p.free) if v.value.whole):
        lows = [bound.end for bound in where.bounds(last) if bound.side > 0 and bound.end.free]
        if (low := where.span(last).low) is not None:
            yield last, number(low)
        yield from ((last, low) for low in lows)


def _closed_form(node: Term, where: Domain) -> Term:
    """A guess, for a geometric series or by Gosper's method."""
    body, index, low, high = opened(node)
    if not body.kinds.isdisjoint(("sum", *logic.LOGIC)):
        raise OutOfReachError
    exact = algebra(where.given(*between(index, low, high, closed=True)))
    plain = exact.resolved(body)
    ratio = exact.normal(substitute(plain, {index: index + 1}) / plain)
    if not ratio.kinds.isdisjoint(("call", "cases")) and index in ratio.free:
        raise OutOfReachError
    symbol = expression_of(index)
    try:
        with time_limit(max(min(_SYMPY_SECONDS, seconds_left()), 0)):
            factor = gosper_term(expression_of(plain), symbol) if index in ratio.free else None
    except (sp.PolynomialError, NotImplementedError, TimeLimitError):
        raise OutOfReachError from None
    if index not in ratio.free:
        primitive = plain / (ratio - 1)
    elif factor is None:
        raise OutOfReachError
    else:
        primitive = substitute(primitive_term(factor), {primitive_term(symbol): index}) * plain
        primitive = exact.normal(primitive)
    return substitute(primitive, {index: high + 1}) - substitute(primitive, {index: low})

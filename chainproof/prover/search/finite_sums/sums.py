"""Search for a proof about finite sums: which methods are tried, and in what order."""

import itertools
from collections.abc import Iterable, Iterator

from chainproof.expressions import logic
from chainproof.expressions.calculus import derivative
from chainproof.expressions.logic import has_sign, implication, length, negation
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    ZERO,
    OutOfReachError,
    Signs,
    Term,
    fresh,
    is_whole,
    opened,
    substitute,
    tape,
    total,
)
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.checker.claims import Follows
from chainproof.prover.checker.domain import as_line
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search.finite_sums import induction
from chainproof.prover.search.finite_sums.adding_up import (
    added_up,
    at_least_zero,
    less_premises,
    summed,
    with_signs,
)
from chainproof.prover.search.finite_sums.derivations import PLAINLY, WITHOUT_INDUCTION, Derivation
from chainproof.prover.search.finite_sums.double_sums import symmetrised, with_sums_exchanged
from chainproof.prover.search.finite_sums.indices import is_an_index
from chainproof.prover.search.finite_sums.moments import with_moments
from chainproof.prover.search.finite_sums.summands import (
    Combination,
    combinations_of,
    replaced,
    sums_in,
)
from chainproof.prover.search.goals import DEPTH, apply, find, guessing, strategy

_MOST_MULTIPLES = 24


@strategy(Follows)
def _follows(claim: Follows, depth: int) -> Step:
    goal, start = claim.goal, Derivation(claim)
    if goal.op == "every" and goal not in claim.facts:
        index = start.new_index()
        if depth == DEPTH and induction.has_a_recurrence(claim):
            with guessing():
                return start.then(rules.for_any, index).by_logic(with_all=True)
            with guessing():
                return apply(claim, rules.by_induction, index, depth=WITHOUT_INDUCTION)
        return apply(claim, rules.for_any, index, depth=depth)
    with guessing():
        return start.by_logic(with_all=depth > PLAINLY)
    if goal.op == "all":
        return apply(claim, rules.each_part, depth=depth, last=find)
    if goal.op == "not" and goal.args[0].op == "all":
        ways = [negation(part) for part in reversed(goal.args[0].args)]
        for conclusion in sorted(ways, key=lambda way: way.kinds.isdisjoint(("sum", "every")))[:2]:
            with guessing():
                return apply(claim, rules.supposing, conclusion, depth=depth)
    with guessing():
        if (aligned := induction.aligned(start, depth)) is not None:
            return aligned.by_logic()
    flags = [node for node in tape(goal)[:-1] if node.op == "test"]
    if flags and goal.op == "test" and _has_functions(goal) and not sums_in(goal):
        sides = (flags[0], ONE), (negation(flags[0]), NOUGHT)
        each = (implication(side, replaced(goal, {flags[0]: value})) for side, value in sides)
        with guessing():
            return start.knowing(*each, depth=depth).by_logic()
    if depth == DEPTH:
        with guessing():
            return induction.in_two_parts(start)
    stated = at_least_zero(goal) if goal.op == "test" else None
    with guessing():
        return _first_that_closes(summed(start, *stated) if stated else ())
    if depth > PLAINLY and (apart := _without_single_indices(start)) is not None:
        with guessing():
            return apart[0].knowing(apart[1], depth=depth).by_logic()
    # At the least depth, the sums without an index of the search's own were signed before.
    signed = with_signs(
        start, [n for n in sums_in(goal) if depth > PLAINLY or any(map(is_an_index, n.free))]
    )
    if signed is not start:
        with guessing():
            again = summed(signed, *stated) if stated else ()
            return _first_that_closes(itertools.chain([signed], again))
    is_of_numbers = _has_functions(goal) or (depth > PLAINLY and not sums_in(goal))
    if goal.op == "test" and is_of_numbers and not _rests_on_a_sum(claim):
        with guessing():
            return signed.in_numbers()
    if depth == PLAINLY:
        raise OutOfReachError
    with guessing():
        return _first_that_closes(_subtler(signed, stated, start), with_all=True)
    if depth < DEPTH:
        raise OutOfReachError
    return induction.on_length(start)


def _without_single_indices(start: Derivation) -> tuple[Derivation, Term] | None:
    """The goal, with the term at j = i taken out of each sum whose body asks whether j = i."""
    values = {}
    for node in sums_in(start.claim.goal):
        body, index, *ends = opened(node)
        for test in (t for t in tape(body) if t.op == "test" and t.value in (ZERO, NONZERO)):
            slope, rest = as_line(test.args[0], index) or (0, NOUGHT)
            if abs(slope) == 1 and is_whole(rest) and node not in values:
                elsewhere = replaced(body, {test: ONE if test.value == NONZERO else NOUGHT})
                others, one = (total(b, index, *ends) for b in (elsewhere, body - elsewhere))
                with guessing():
                    both = Combination({node: -ONE, others: ONE, one: ONE}, NOUGHT)
                    start = start if one is node else added_up(start, both, ZERO)
                    start = start.then(rules.at_one_index, one, -slope * rest)
                    value = logic.body_at(one, -slope * rest)
                    values[node] = value if one is node else others + value
    return (start, replaced(start.claim.goal, values)) if values else None


def _rests_on_a_sum(claim: Follows) -> bool:
    """Whether the goal has no sum, and a variable of which only facts with sums speak."""
    with_sums, without = (
        frozenset[Term]().union(*(f.free for f in claim.facts if ("sum" in f.kinds) == has))
        for has in (True, False)
    )
    return "sum" not in claim.goal.kinds and bool(claim.goal.free & with_sums - without)


def _has_functions(term: Term) -> bool:
    return any(node.op == "call" for node in tape(term))


def _first_that_closes(attempts: Iterable[Derivation], with_all: bool = False) -> Step:
    for attempt in attempts:
        with guessing():
            return attempt.by_logic(with_all)
    raise OutOfReachError


def _subtler(
    start: Derivation, stated: tuple[Term, Signs] | None, given: Derivation
) -> Iterator[Derivation]:
    if stated:
        gap, signs = stated
        yield from _with_tangents(start, gap, signs)
        yield from with_sums_exchanged(start, start.claim.goal)
        for less in itertools.islice(less_premises(given, gap), _MOST_MULTIPLES):
            yield from summed(start, less, signs if signs == ZERO else NONNEGATIVE)
            if not sums_in(less) and _has_functions(less):
                with guessing():
                    yield start.knowing(has_sign(less, signs))
        yield from symmetrised(start, gap, signs)
    else:
        yield from _by_contradiction(start)
    yield from _with_complements(start)
    yield from with_moments(start)


def _with_tangents(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
    """Jensen's inequality: compare each term with the tangent to a function of its sum."""
    marker = fresh("t")
    for factors, rest in combinations_of(gap):
        for node in sums_in(rest) if _has_functions(rest) else ():
            with guessing():
                slope = derivative(replaced(rest, {node: marker}), marker)
                slope = substitute(slope, {marker: node})
                tangent = factors | {node: factors.get(node, NOUGHT) + slope}
                yield added_up(start, Combination(tangent, rest - slope * node), signs)


def _by_contradiction(start: Derivation) -> Iterator[Derivation]:
    goal = start.claim.goal
    tests = [fact for fact in start.claim.facts if fact.op == "test" and sums_in(fact)]
    if goal.op == "not" and goal.args[0].op == "every" and tests:
        with guessing():
            yield start.knowing(logic.disjunction(goal, negation(tests[0])), depth=DEPTH)


def _with_complements(start: Derivation) -> Iterator[Derivation]:
    """One index that is not counted keeps a count below the length."""
    for node in (node for node in sums_in(start.claim.goal) if logic.is_formula(node.args[0])):
        body, *limits = opened(node)
        both = Combination({node: ONE, total(negation(body), *limits): ONE}, -length(node))
        with guessing():
            yield added_up(start, both, ZERO)

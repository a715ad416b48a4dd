"""Search for a proof about finite sums: add up a relation between their terms, in some order."""

import itertools
from collections.abc import Iterable, Iterator

from chainproof.expressions import logic
from chainproof.expressions.calculus import derivative
from chainproof.expressions.logic import has_sign, implication, length, negation
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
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
from chainproof.prover.search import induction
from chainproof.prover.search.derivations import PLAINLY, WITHOUT_INDUCTION, Derivation, asserted
from chainproof.prover.search.goals import DEPTH, apply, find, guessing, strategy
from chainproof.prover.search.indices import is_an_index
from chainproof.prover.search.summands import (
    Combination,
    as_combination,
    combinations_of,
    monomials,
    product,
    replaced,
    sums_in,
    tidied,
)

_MOST_MULTIPLES, _MOST_MOMENTS = 24, 10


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
    stated = _at_least_zero(goal) if goal.op == "test" else None
    with guessing():
        return _first_that_closes(_summed(start, *stated) if stated else ())
    if depth > PLAINLY and (apart := _without_single_indices(start)) is not None:
        with guessing():
            return apart[0].knowing(apart[1], depth=depth).by_logic()
    # At the least depth, the sums without an index of the search's own were signed before.
    signed = _with_signs(
        start, [n for n in sums_in(goal) if depth > PLAINLY or any(map(is_an_index, n.free))]
    )
    if signed is not start:
        with guessing():
            again = _summed(signed, *stated) if stated else ()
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
                    start = start if one is node else _added_up(start, both, ZERO)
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
        yield from _exchanged(start, start.claim.goal)
        for less in itertools.islice(_less_premises(given, gap), _MOST_MULTIPLES):
            yield from _summed(start, less, signs if signs == ZERO else NONNEGATIVE)
            if not sums_in(less) and _has_functions(less):
                with guessing():
                    yield start.knowing(has_sign(less, signs))
        yield from _symmetrised(start, gap, signs)
    else:
        yield from _by_contradiction(start)
    yield from _with_complements(start)
    yield from _with_moments(start)


def _with_tangents(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
    """Jensen's inequality: compare each term with the tangent to a function of its sum."""
    marker = fresh("t")
    for factors, rest in combinations_of(gap):
        for node in sums_in(rest) if _has_functions(rest) else ():
            with guessing():
                slope = derivative(replaced(rest, {node: marker}), marker)
                slope = substitute(slope, {marker: node})
                tangent = factors | {node: factors.get(node, NOUGHT) + slope}
                yield _added_up(start, Combination(tangent, rest - slope * node), signs)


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
            yield _added_up(start, both, ZERO)


def _at_least_zero(test: Term) -> tuple[Term, Signs] | None:
    """The test as one that a sum keeps: = 0, >= 0 or > 0."""
    for side in (1, -1):
        if (signs := Signs(side * sign for sign in test.value)) <= NONNEGATIVE:
            return side * test.args[0], signs
    return None


def _with_signs(start: Derivation, sums: Iterable[Term]) -> Derivation:
    """With the sign of each sum whose terms share one."""
    for node in sums:
        if logic.is_formula(node.args[0]):
            continue
        for side, signs in ((ONE, NONNEGATIVE), (-ONE, NONPOSITIVE)):
            with guessing():
                known = start.knowing(rules.every_term(node, signs))
                start = _added_up(known, Combination({node: side}, NOUGHT), NONNEGATIVE)
                with guessing():
                    if "test" not in node.kinds:
                        start = _added_up(start, Combination({node: side}, NOUGHT), POSITIVE)
                break
    return start


def _added_up(start: Derivation, whole: Combination, signs: Signs) -> Derivation:
    parts = tuple((factor, node) for node, factor in whole.factors.items())
    return start.then(rules.summing, parts, whole.share, signs)


def _summed(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
    for whole in combinations_of(gap):
        for part in [whole, *[whole._replace(rest=NOUGHT)] * (whole.rest is not NOUGHT)]:
            for each in [signs, *[NONNEGATIVE] * (signs == POSITIVE)]:
                with guessing():
                    yield _added_up(start, part, each)


def _less_premises(start: Derivation, gap: Term) -> Iterator[Term]:
    """The gap less multiples of what is known of sums, chosen so that something cancels."""
    known = [
        term
        for fact in start.with_instances(of_sums=False).claim.facts
        for term in _about_sums(fact)
    ]
    level, seen = [(gap, 0)], {tidied(gap)}
    for _ in range(3):
        following = []
        for term, first in level:
            for place, premise in enumerate(known[first:], start=first + 1):
                for factor in _multiples(term, premise):
                    if (less := tidied(term - factor * premise)) not in seen:
                        seen.add(less)
                        following.append((less, place))
                        yield less
        level = following


def _about_sums(known: Term) -> Iterator[Term]:
    for fact in (test for test in asserted(known) if sums_in(test)):
        # |S| <= c says two things.
        (term,) = fact.args
        choices = [node for node in tape(term) if node.op == "cases" and sums_in(node.args[0])]
        yield from dict.fromkeys(replaced(term, {c: c.args[k] for c in choices}) for k in (3, 1))


def _multiples(gap: Term, premise: Term) -> list[Term]:
    """Those of the premise that cancel a sum or a real number of the gap; else 1 and -1."""
    shared = (n for n in tape(premise) if n in tape(gap) and n.op in ("sum", "variable", "entry"))
    marker, found = fresh("t"), []
    for unknown in (node for node in shared if node.op == "sum" or not node.value.whole):
        with guessing():
            own, other = (monomials(replaced(t, {unknown: marker}), marker) for t in (gap, premise))
            if marker in own and other.keys() - {ONE} == {marker}:
                found.append(tidied(own[marker] / other[marker]))
    ranges = [{node.args[1:] for node in sums_in(term)} for term in (gap, premise)]
    if found or ranges[0].isdisjoint(ranges[1]):
        return found
    # Weights that add up to 1 can carry what stands outside the sums.
    rest, mass = (tidied(replaced(t, dict.fromkeys(sums_in(t), NOUGHT))) for t in (gap, premise))
    carries = bool(rest.free) and mass.op == "number" and mass is not NOUGHT
    return [*[rest / mass] * carries, ONE, -ONE]


def _as_double_sum(start: Derivation, node: Term) -> tuple[Derivation, Term]:
    """A sum of combinations of sums, with the inner ones taken first, and the proof of that."""
    body, row, *rows = opened(node)
    if (inner := next(combinations_of(body), None)) is None:
        raise OutOfReachError
    column, columns = fresh("k", whole=True), next(iter(inner.factors)).args[1:]
    double = total(total(inner._replace(rest=NOUGHT).at(column), column, *columns), row, *rows)
    rest = NOUGHT if inner.rest is NOUGHT else total(inner.rest, row, *rows)
    forwards = logic.conjunction(
        *(has_sign(length(n), NONNEGATIVE) for n in (node, *inner.factors))
    )
    other = rules.exchanged(double)
    start = start.knowing(implication(forwards, has_sign(node - double - rest, ZERO)))
    return start.then(rules.exchanging, double), other + rest


def _exchanged(start: Derivation, goal: Term) -> Iterator[Derivation]:
    others = {}
    for node in sums_in(goal):
        with guessing():
            start, others[node] = _as_double_sum(start, node)
    for count in range(1, min(len(others), 2) + 1):
        for chosen in itertools.combinations(others, count):
            changed = replaced(goal, {node: others[node] for node in chosen})
            with guessing():
                yield start.knowing(changed)


def _symmetrised(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
    """A double sum is half of the sum of each term and its mirror image."""
    for outer in combinations_of(gap):
        row, column = fresh("j", whole=True), fresh("k", whole=True)
        node = next(iter(outer.factors))
        ends = node.args[1:]
        if (inner := as_combination(outer.at(row), ends)).factors:
            double = total(total(inner.at(column), column, *ends), row, *ends)
            both = has_sign(double + rules.exchanged(double), signs)
            has_terms = has_sign(length(node), POSITIVE)
            steps = (
                implication(has_terms, both),
                implication(has_terms, has_sign(gap - double, ZERO)),
            )
            with guessing():
                yield start.knowing(*steps).then(rules.exchanging, double)


def _with_moments(start: Derivation) -> Iterator[Derivation]:
    """Write each sum in sums of monomials, and gather the usual inequalities between those."""
    index = fresh("j", whole=True)
    nodes = sums_in(start.claim.goal, *start.with_instances(of_sums=False).claim.facts)[
        :_MOST_MOMENTS
    ]
    for ends in dict.fromkeys(node.args[1:] for node in nodes):
        identities = [(n, logic.body_at(n, index), ZERO) for n in nodes if n.args[1:] == ends]
        pointwise = [(NOUGHT, *stated) for stated in _for_every_index(start, index)]
        moments = {ONE: logic.shifted(ends[1] - ends[0], 1)}
        for node, body, signs in identities + pointwise:
            with guessing():
                parts = monomials(body, index)
                moments |= {part: total(part, index, *ends) for part in parts if part is not ONE}
                rest = parts.pop(ONE, NOUGHT) * moments[ONE]
                factors = {moments[part]: factor for part, factor in parts.items()}
                if node not in factors and (
                    factors := factors | ({} if node is NOUGHT else {node: -ONE})
                ):
                    start = _added_up(start, Combination(factors, rest), signs)
        moments = dict(itertools.islice(moments.items(), _MOST_MOMENTS))
        yield (start := _with_signs(start, sums_in(*moments.values())))
        for (a, b), middle in itertools.product(itertools.combinations(moments, 2), moments):
            if middle not in (a, b) and product(a, b) is product(middle, middle):
                # Cauchy and Schwarz.
                gap = moments[a] * moments[b] - moments[middle] ** 2
                start = next(_symmetrised(start, gap, NONNEGATIVE), start)
        yield start
        for larger, smaller in itertools.permutations(list(moments.values())[1:], 2):
            with guessing():
                difference = Combination({larger: ONE, smaller: -ONE}, NOUGHT)
                start = _added_up(start, difference, NONNEGATIVE)
        yield start


def _for_every_index(start: Derivation, index: Term) -> Iterator[tuple[Term, Signs]]:
    for fact in (fact for fact in start.claim.facts if fact.op == "every"):
        for test in asserted(logic.body_at(fact, index)):
            if stated := _at_least_zero(test):
                yield stated

"""Relations between terms that are worth adding up, alone or with the premises."""

from collections.abc import Iterable, Iterator

from chainproof.expressions import logic
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NONPOSITIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    Signs,
    Term,
    fresh,
    tape,
)
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.search.finite_sums.derivations import Derivation, asserted
from chainproof.prover.search.finite_sums.summands import (
    Combination,
    combinations_of,
    monomials,
    replaced,
    sums_in,
    tidied,
)
from chainproof.prover.search.goals import guessing


def at_least_zero(test: Term) -> tuple[Term, Signs] | None:
    """The test as one that a sum keeps: = 0, >= 0 or > 0."""
    for side in (1, -1):
        if (signs := Signs(side * sign for sign in test.value)) <= NONNEGATIVE:
            return side * test.args[0], signs
    return None


def with_signs(start: Derivation, sums: Iterable[Term]) -> Derivation:
    """With the sign of each sum whose terms share one."""
    for node in sums:
        if logic.is_formula(node.args[0]):
            continue
        for side, signs in ((ONE, NONNEGATIVE), (-ONE, NONPOSITIVE)):
            with guessing():
                known = start.knowing(rules.every_term(node, signs))
                start = added_up(known, Combination({node: side}, NOUGHT), NONNEGATIVE)
                with guessing():
                    if "test" not in node.kinds:
                        start = added_up(start, Combination({node: side}, NOUGHT), POSITIVE)
                break
    return start


def added_up(start: Derivation, whole: Combination, signs: Signs) -> Derivation:
    parts = tuple((factor, node) for node, factor in whole.factors.items())
    return start.then(rules.summing, parts, whole.share, signs)


def summed(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
    for whole in combinations_of(gap):
        for part in [whole, *[whole._replace(rest=NOUGHT)] * (whole.rest is not NOUGHT)]:
            for each in [signs, *[NONNEGATIVE] * (signs == POSITIVE)]:
                with guessing():
                    yield added_up(start, part, each)


def less_premises(start: Derivation, gap: Term) -> Iterator[Term]:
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

"""Double sums: in the other order, or with each term beside its mirror image."""

import itertools
from collections.abc import Iterator

from chainproof.expressions import logic
from chainproof.expressions.logic import has_sign, implication, length
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NOUGHT,
    POSITIVE,
    ZERO,
    OutOfReachError,
    Signs,
    Term,
    fresh,
    opened,
    total,
)
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.search.finite_sums.derivations import Derivation
from chainproof.prover.search.finite_sums.summands import (
    as_combination,
    combinations_of,
    replaced,
    sums_in,
)
from chainproof.prover.search.goals import guessing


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


def with_sums_exchanged(start: Derivation, goal: Term) -> Iterator[Derivation]:
    others = {}
    for node in sums_in(goal):
        with guessing():
            start, others[node] = _as_double_sum(start, node)
    for count in range(1, min(len(others), 2) + 1):
        for chosen in itertools.combinations(others, count):
            changed = replaced(goal, {node: others[node] for node in chosen})
            with guessing():
                yield start.knowing(changed)


def symmetrised(start: Derivation, gap: Term, signs: Signs) -> Iterator[Derivation]:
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

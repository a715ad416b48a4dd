"""The usual inequalities between sums of monomials."""

import itertools
from collections.abc import Iterator

from chainproof.expressions import logic
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NOUGHT,
    ONE,
    ZERO,
    Signs,
    Term,
    fresh,
    total,
)
from chainproof.prover.search.finite_sums.adding_up import (
    added_up,
    at_least_zero,
    with_signs,
)
from chainproof.prover.search.finite_sums.derivations import Derivation, asserted
from chainproof.prover.search.finite_sums.double_sums import symmetrised
from chainproof.prover.search.finite_sums.summands import (
    Combination,
    monomials,
    product,
    sums_in,
)
from chainproof.prover.search.goals import guessing

_MOST_MOMENTS = 10


def with_moments(start: Derivation) -> Iterator[Derivation]:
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
                    start = added_up(start, Combination(factors, rest), signs)
        moments = dict(itertools.islice(moments.items(), _MOST_MOMENTS))
        yield (start := with_signs(start, sums_in(*moments.values())))
        for (a, b), middle in itertools.product(itertools.combinations(moments, 2), moments):
            if middle not in (a, b) and product(a, b) is product(middle, middle):
                # Cauchy and Schwarz.
                gap = moments[a] * moments[b] - moments[middle] ** 2
                start = next(symmetrised(start, gap, NONNEGATIVE), start)
        yield start
        for larger, smaller in itertools.permutations(list(moments.values())[1:], 2):
            with guessing():
                difference = Combination({larger: ONE, smaller: -ONE}, NOUGHT)
                start = added_up(start, difference, NONNEGATIVE)
        yield start


def _for_every_index(start: Derivation, index: Term) -> Iterator[tuple[Term, Signs]]:
    for fact in (fact for fact in start.claim.facts if fact.op == "every"):
        for test in asserted(logic.body_at(fact, index)):
            if stated := at_least_zero(test):
                yield stated

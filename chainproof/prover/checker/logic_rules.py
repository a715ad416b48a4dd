"""Rules of logic: cases, changes of variable, lemmas and witnesses."""

from collections.abc import Iterator

from chainproof.expressions.terms import (
    ANY_SIGN,
    INFINITY,
    NONNEGATIVE,
    NONPOSITIVE,
    ZERO,
    Condition,
    Signs,
    Term,
    is_whole,
    substitute,
)
from chainproof.prover.checker.arithmetic import solve
from chainproof.prover.checker.claims import (
    Eventually,
    Exists,
    Holds,
    Reaches,
    Regular,
    TermClaim,
    substituted,
)
from chainproof.prover.checker.domain import Domain, between, domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.proofs import require, rule

# A point, in a form that can be hashed.
Values = tuple[tuple[Term, Term], ...]


@rule
def by_cases(claim: TermClaim, test: Term, parts: tuple[Signs, ...]) -> Iterator[TermClaim]:
    require(Signs().union(*parts) == ANY_SIGN and test.free.isdisjoint(claim.own_variables))
    yield Regular(claim.where, test)
    yield from (claim.on(claim.where.given(Condition(test, signs))) for signs in parts)


@rule
def with_lemma(claim: TermClaim, lemma: Condition) -> Iterator[TermClaim]:
    require(lemma.term.free.isdisjoint(claim.own_variables))
    yield Holds(claim.where, *lemma)
    yield claim.on(claim.where.given(lemma))


@rule
def forgetting(claim: TermClaim, kept: tuple[Condition, ...]) -> Iterator[TermClaim]:
    require(set(kept) <= set(claim.where.conditions))
    yield claim.on(domain(kept))


@rule
def no_points(claim: TermClaim) -> tuple[()]:
    require(claim.where.is_plainly_empty or solve(claim.where, ()) is None)
    return ()


@rule
def changing(
    claim: TermClaim, old: Values, new: Values, extra: tuple[Condition, ...]
) -> Iterator[TermClaim]:
    """Write old variables in terms of new ones, which are given in terms of the old."""
    moved = frozenset().union(*(variable.free | value.free for variable, value in old + new))
    require(moved.isdisjoint(claim.own_variables))
    require(all(condition.term.free.isdisjoint(claim.own_variables) for condition in extra))
    # Smoothness and limits are along the variables as they stand.
    require(not (isinstance(claim, Regular) and claim.smooth_in))
    require(not (isinstance(claim, Holds) and claim.gaps))
    forward, backward = _point(old), _point(new)
    yield from (Regular(claim.where, value) for value in backward.values())
    for variable in forward | backward:
        restored = substitute(forward.get(variable, variable), backward)
        # A new variable need not be restored, unless the claim already has it.
        if variable in forward or substituted(claim, {variable: variable + 1}) != claim:
            yield Holds(claim.where, restored - variable, ZERO)
    yield from (Holds(claim.where, *substituted(condition, backward)) for condition in extra)
    changed = substituted(claim, forward)
    yield changed.on(changed.where.given(*extra))


def _point(values: Values) -> dict[Term, Term]:
    for variable, value in values:
        require(variable.op == "variable" and (is_whole(value) or not variable.value.whole))
    return dict(values)


def witnessed(
    where: Domain, variables: tuple[Term, ...], conditions: tuple[Condition, ...], values: Values
) -> Iterator[TermClaim]:
    """That values for just these variables exist, and meet the conditions."""
    point = _point(values)
    require(
        point.keys() == set(variables) and all(v.free.isdisjoint(point) for v in point.values())
    )
    yield from (Regular(where, value) for value in point.values())
    yield from (Holds(where, *substituted(condition, point)) for condition in conditions)


@rule
def at_point(claim: Exists, values: Values) -> Iterator[TermClaim]:
    return witnessed(claim.where, claim.variables, claim.conditions, values)


@rule
def at_crossing(
    claim: Exists, others: Values, variable: Term, low: Term, high: Term, rising: Term
) -> Iterator[TermClaim]:
    """A continuous function that goes from at most 0 to at least 0 is 0 somewhere between."""
    require(variable in claim.variables and not variable.value.whole)
    require(claim.own_variables.isdisjoint(low.free | high.free | (rising.free - {variable})))
    rest = tuple(v for v in claim.variables if v is not variable)
    require(all(variable not in value.free for _, value in others))
    yield from witnessed(claim.where, rest, (), others)
    yield Holds(claim.where, high - low, NONNEGATIVE)
    segment = claim.where.given(*between(variable, low, high, closed=True))
    yield Regular(segment, rising, frozenset({variable}))
    yield Holds(claim.where, substitute(rising, {variable: low}), NONPOSITIVE)
    yield Holds(claim.where, substitute(rising, {variable: high}), NONNEGATIVE)
    there = segment.given(Condition(rising, ZERO))
    yield from (Holds(there, *substituted(c, dict(others))) for c in claim.conditions)


@rule
def attained(claim: Reaches) -> Iterator[TermClaim]:
    reached = Condition(claim.term - claim.level, NONNEGATIVE)
    yield Exists(claim.where, claim.variables, (*claim.conditions, reached))


@rule
def along_path(claim: Reaches, time: Term, values: Values, limit: Term) -> Iterator[TermClaim]:
    """The values meet the conditions as a whole number grows, and the term tends to the limit."""
    require(time.op == "variable" and time not in claim.where.free | claim.term.free | limit.free)
    require(all(time not in condition.term.free for condition in claim.conditions))
    path = {v: substitute(value, {time: FAR}) for v, value in _point(values).items()}
    require(path.keys() == set(claim.variables) and limit.free.isdisjoint(path))
    require(all(value.free.isdisjoint(path) for value in path.values()))
    yield from (Eventually(claim.where, value, "is defined") for value in path.values())
    for term, signs in substituted(claim.conditions, path):
        yield Eventually(claim.where, term, "is defined")
        yield Eventually(claim.where, term, "has signs", signs)
    yield Eventually(claim.where, substitute(claim.term, path), "is defined")
    yield Eventually(claim.where, substitute(claim.term, path), "tends to", limit)
    if limit is not INFINITY:
        yield Holds(claim.where, limit - claim.level, NONNEGATIVE)

"""Moves that suit any claim: cases, forgetting conditions, and changes of variable."""

import functools
from collections.abc import Iterable, Iterator

from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import (
    ANY_SIGN,
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    in_order,
    is_whole,
    number,
    substitute,
    variable,
)
from chainproof.prover.checker import logic_rules as rules
from chainproof.prover.checker.claims import Regular, Sign, TermClaim
from chainproof.prover.checker.domain import Bound, Domain, domain
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search.goals import (
    DEPTH,
    CounterexampleError,
    Strategy,
    apply,
    find,
    guessing,
)
from chainproof.prover.search.points import Places, completions, is_spanned, samples, value_at

THREE_WAYS = (NEGATIVE, ZERO, POSITIVE)


def split(
    claim: TermClaim,
    test: Term,
    depth: int,
    parts: tuple[Signs, ...] = THREE_WAYS,
    each: Strategy = find,
) -> Step:
    """Prove it for each sign of the test, by `each`."""

    def prove(premise: TermClaim, depth: int) -> Step:
        if premise == Regular(claim.where, test):
            return quietly(premise, depth)
        return if_empty(premise) or each(premise, depth)

    return apply(claim, rules.by_cases, test, parts, depth=depth, each=prove)


def if_empty(claim: TermClaim) -> Step | None:
    where = claim.where
    if where.is_plainly_empty or not (is_a_box(where) or samples(where, frozenset(), 4)):
        with guessing():
            return apply(claim, rules.no_points)
    return None


def is_a_box(where: Domain) -> bool:
    return all(is_spanned(where, condition) for condition in where.conditions)


def connected(where: Domain, variables: frozenset[Term]) -> list[Condition]:
    """The conditions that bear on some variables, directly or through others."""
    while True:
        kept = [c for c in where.conditions if not c.term.free.isdisjoint(variables)]
        if (wider := variables.union(*(c.term.free for c in kept))) == variables:
            return kept
        variables = wider


def forget(claim: TermClaim, kept: Iterable[Condition], depth: int, then: Strategy = find) -> Step:
    kept = tuple(kept)
    if kept == claim.where.conditions:
        return then(claim, depth)
    try:
        return apply(claim, rules.forgetting, kept, depth=depth, each=then)
    except CounterexampleError as error:
        if (point := next(completions(claim.where, frozenset(), error.point), None)) is not None:
            raise CounterexampleError(point) from None
    return apply(claim, rules.no_points)


def change(
    claim: TermClaim,
    old: dict[Term, Term],
    new: dict[Term, Term],
    extra: Iterable[Condition],
    depth: int,
    then: Strategy = find,
) -> Step:
    def prove(premise: TermClaim, depth: int) -> Step:
        try:
            return then(premise, depth)
        except CounterexampleError as error:
            needed = frozenset().union(*(value.free for value in old.values()))
            for point in completions(premise.where, needed, error.point):
                point |= {v: substitute(value, point) for v, value in old.items()}
                raise CounterexampleError(
                    {v: p for v, p in point.items() if v not in new}
                ) from None
        raise OutOfReachError

    choices = tuple(old.items()), tuple(new.items()), tuple(extra)
    return apply(claim, rules.changing, *choices, depth=depth, each=quietly, last=prove)


def by_contraposition(claim: Sign, depth: int) -> Step:
    """Show that a premise that is not algebraic fails wherever the claim does."""

    def against(condition: Condition, case: Sign, depth: int) -> Step:
        if case.where.signs(case.term) <= case.signs:
            return find(case, depth)
        others = [c for c in case.where.conditions if c != condition]
        return apply(
            case,
            rules.with_lemma,
            Condition(condition.term, ANY_SIGN - condition.signs),
            each=lambda lemma, _: apply(lemma, rules.forgetting, tuple(others), depth=depth - 1),
            last=lambda rest, _: apply(rest, rules.no_points),
        )

    parts = claim.signs, ANY_SIGN - claim.signs
    for condition in claim.where.conditions if depth == DEPTH else ():
        if condition.term.free and not condition.term.kinds.isdisjoint(
            PRIMITIVES.keys() - {"root", "pi"}
        ):
            with guessing():
                return split(claim, claim.term, depth, parts, functools.partial(against, condition))
    raise OutOfReachError


def quietly(claim: TermClaim, depth: int) -> Step:
    """Prove a side condition, a counterexample to which says nothing of the claim."""
    with guessing():
        return find(claim, depth)
    raise OutOfReachError


def primed(original: Term, whole: bool = False) -> Term:
    return variable(original.value.text + "'", whole, original)


def pinned(where: Domain, variables: Iterable[Term]) -> tuple[Term, Term] | None:
    """A variable that the domain makes equal to something, and that."""
    for v in in_order(variables):
        if (span := where.span(v)).is_point:
            return v, number(span.low)
        for bound in domain(c for c in where.conditions if c.signs == ZERO).bounds(v):
            if is_whole(bound.end) or not v.value.whole:
                return v, bound.end
    return None


def ends_of(where: Domain, v: Term) -> tuple[Bound, Bound]:
    """The tightest bounds below and above, to judge by one point."""
    point = next(iter(samples(where, frozenset({v}), 4)), None)

    def tightness(bound: Bound) -> tuple[bool, float, bool]:
        value = value_at(bound.end, point or {}) if point or not bound.end.free else None
        return (
            bool(bound.end.free),
            bound.side * (0.0 if value is None else float(value)),
            bound.is_open,
        )

    low, high = (
        max(
            (b for b in where.bounds(v) if b.side == side),
            key=tightness,
            default=Bound(end, side, True),
        )
        for side, end in ((1, -INFINITY), (-1, INFINITY))
    )
    return low, high


def straightenings(where: Domain) -> Iterator[tuple[Term, Bound, Bound | None]]:
    """Variables with an end that moves with others. Those that are endless come first."""
    found: list[tuple[bool, int, int, Term, Bound, Bound | None]] = []
    for v in () if is_a_box(where) else in_order(where.free):
        ends = ends_of(where, v)
        for near, far in (ends, ends[::-1]):
            if near.end.free and (not v.value.whole or is_whole(near.end)):
                others = sum(v in c.term.free for c in where.conditions if len(c.term.free) > 1)
                is_endless = far.end.op == "infinity" or v.value.whole
                found.append(
                    (not is_endless, others, len(found), v, near, None if is_endless else far)
                )
    yield from (entry[3:] for entry in sorted(found))


def straighten(
    claim: TermClaim, v: Term, near: Bound, far: Bound | None, depth: int, then: Strategy = find
) -> Step:
    """Write a variable as an end plus a step, or plus a share of the way to the other end."""
    if far is not None and near.end is far.end:
        raise OutOfReachError
    if far is not None and not (near.is_open or far.is_open):
        return split(claim, v - near.end, depth, each=then)
    return replace(claim, *_straightened(v, near, far), depth, then)


def _straightened(
    v: Term, near: Bound, far: Bound | None
) -> tuple[Places, Places, list[Condition]]:
    step, stride = (
        primed(v, v.value.whole),
        number(near.side) if far is None else far.end - near.end,
    )
    extra = [Condition(step, POSITIVE if near.is_open else NONNEGATIVE)]
    if far is not None:
        extra += [Condition(1 - step, POSITIVE if far.is_open else NONNEGATIVE)]
        extra += [Condition(near.side * stride, POSITIVE)]
    return {v: near.end + stride * step}, {step: (v - near.end) / stride}, extra


def _kept(where: Domain, old: Places, extra: Iterable[Condition]) -> Domain:
    return where.without(*old).given(*extra)


def replace(
    claim: TermClaim,
    old: Places,
    new: Places,
    extra: list[Condition],
    depth: int,
    then: Strategy = find,
) -> Step:
    """Change variables, and keep only the `extra` conditions in place of those on the old."""

    def with_fewer_conditions(changed: TermClaim, depth: int) -> Step:
        wanted = dict(_kept(claim.where, old, extra).conditions)
        return forget(
            changed, (c for c in changed.where.conditions if c.term in wanted), depth, then
        )

    return change(claim, old, new, extra, depth, with_fewer_conditions)


def on_a_box(claim: TermClaim, depth: int, then: Strategy) -> Step:
    """Straighten every range that depends on another, and go on by `then`."""
    for way in straightenings(claim.where):
        return straighten(claim, *way, depth, lambda changed, depth: on_a_box(changed, depth, then))
    return then(claim, depth)


def boxed(where: Domain) -> tuple[Domain, list[Places], list[Places]]:
    """The domain that `on_a_box` leads to, and the changes that lead there and back."""
    for way in straightenings(where):
        old, new, extra = _straightened(*way)
        box, there, back = boxed(_kept(where, old, extra))
        return box, [old, *there], [*back, new]
    return where, [], []


def by_parts_of_ranges(
    claim: TermClaim, variables: Iterable[Term], depth: int, each: Strategy = find
) -> Step:
    """Take apart a variable's closed end, or the two sides of 0."""
    for v in in_order(variables):
        low, high, open_low, open_high = span = claim.where.span(v)
        if span.is_point:
            continue
        if (low is None or low < 0) and (high is None or high > 0):
            return split(claim, v, depth, each=each)
        if not (v.value.whole or (open_low and open_high)):
            return split(claim, v - (high if open_low else low), depth, each=each)
    raise OutOfReachError

"""Rules for finite sums and for "every". The last premise of most is the claim, with a new fact."""

import contextlib
import functools
from collections.abc import Iterator

from chainproof.expressions import logic
from chainproof.expressions.logic import (
    body_at,
    conjunction,
    every,
    has_sign,
    implication,
    in_range_of,
    length,
    negation,
    shifted,
)
from chainproof.expressions.terms import (
    BINDERS,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    add,
    fresh,
    is_whole,
    opened,
    rebuilt,
    sign_of,
    substitute,
    total,
    variable,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Example, Follows, Holds, TermClaim
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.formulas import Theory, is_impossible
from chainproof.prover.checker.proofs import require, rule
from chainproof.runtime.deadline import check_budget

_MOST_TERMS = 64
# Pairs of an entry at numbers and its value. An array's first pair also gives its value elsewhere.
Entries = tuple[tuple[Term, Term], ...]


@rule
def by_logic(claim: Follows, theory: Theory, work: int) -> tuple[()]:
    facts = (*claim.facts, negation(claim.goal))
    require(claim.goal in claim.facts or is_impossible(facts, theory, work))
    return ()


@rule
def in_numbers(claim: Follows, kept: tuple[Term, ...]) -> Iterator[TermClaim]:
    """Forget all but some tests, and take each entry and each sum as a variable of its own."""
    require(all(formula.op == "test" for formula in (claim.goal, *kept)))
    yield claim.showing(conjunction(*map(as_condition, kept)))
    where = domain(Condition(as_numbers(test.args[0]), test.value) for test in kept)
    yield Holds(where, as_numbers(claim.goal.args[0]), claim.goal.value)


def as_condition(test: Term) -> Term:
    """That it holds, with a value. What stands inside a sum or an entry does not matter."""
    numbers = as_numbers(test.args[0])
    named = {v: v.value.owner for v in numbers.free if isinstance(v.value.owner, Term)}
    return conjunction(test, substitute(logic.defined(numbers), named))


@functools.lru_cache(maxsize=2**12)
def as_numbers(term: Term) -> Term:
    if term.op in ("sum", *logic.LOGIC):
        return variable(repr(term), is_whole(term), term)
    return rebuilt(term, map(as_numbers, term.args))


@rule
def with_step(claim: Follows, step: Term, name: str = "") -> Iterator[TermClaim]:
    require(logic.is_formula(step))
    yield claim.showing(step)
    yield claim.given(step)


@rule
def keeping(claim: Follows, facts: tuple[Term, ...]) -> Iterator[TermClaim]:
    require(set(facts) <= set(claim.facts))
    yield Follows(claim.where, facts, claim.goal)


@rule
def each_part(claim: Follows) -> Iterator[TermClaim]:
    yield from map(claim.showing, logic.conjuncts(claim.goal))


@rule
def supposing(claim: Follows, conclusion: Term) -> Iterator[TermClaim]:
    """One of several holds if it does where all the others fail."""
    failures = logic.conjuncts(negation(claim.goal))
    require(logic.is_formula(conclusion) and negation(conclusion) in failures)
    yield claim.given(*(f for f in failures if f is not negation(conclusion))).showing(conclusion)


@rule
def for_any(claim: Follows, index: Term) -> Iterator[TermClaim]:
    require(claim.goal.op == "every" and _is_new(index, claim))
    yield claim.given(in_range_of(claim.goal, index)).showing(body_at(claim.goal, index))


@rule
def by_induction(claim: Follows, index: Term) -> Iterator[TermClaim]:
    goal, following = claim.goal, shifted(index, 1)
    require(goal.op == "every" and goal.args[1].op != "infinity" and _is_new(index, claim))
    yield claim.given(in_range_of(goal, goal.args[1])).showing(body_at(goal, goal.args[1]))
    known = in_range_of(goal, index), in_range_of(goal, following), body_at(goal, index)
    yield claim.given(*known).showing(body_at(goal, following))


def _is_new(index: Term, claim: Follows, *others: Term) -> bool:
    is_used = any(index in term.free for term in (*claim.facts, claim.goal, *others))
    return index.op == "variable" and index.value.whole and not is_used


@rule
def at_indices(claim: Follows, pairs: tuple[tuple[Term, Term], ...]) -> Iterator[TermClaim]:
    require(all(node.op in BINDERS and is_whole(index) for node, index in pairs))
    yield claim.given(*(instance(node, index) for node, index in pairs))


@functools.lru_cache(maxsize=2**14)
def instance(node: Term, index: Term) -> Term:
    """What holds for every index holds for one. A sum of terms >= 0 is at least any of them."""
    premise, conclusion = node, body_at(node, index)
    if node.op == "sum":
        premise, conclusion = (
            every_term(node, NONNEGATIVE),
            has_sign(node - conclusion, NONNEGATIVE),
        )
    return implication(conjunction(premise, in_range_of(node, index)), conclusion)


@functools.lru_cache(maxsize=2**12)
def every_term(node: Term, signs: Signs) -> Term:
    body, *limits = opened(node)
    return every(has_sign(body, signs), *limits)


@rule
def naming(claim: Follows, node: Term, index: Term) -> Iterator[TermClaim]:
    require(node.op in BINDERS and _is_new(index, claim, node))
    yield claim.given(exception(node, index))


def exception(node: Term, index: Term) -> Term:
    """If not every index does, this one does not. If a sum is above 0, so is this term."""
    if node.op == "every":
        premise, conclusion = negation(node), negation(body_at(node, index))
    else:
        premise = conjunction(has_sign(length(node), NONNEGATIVE), has_sign(node, POSITIVE))
        conclusion = has_sign(body_at(node, index), POSITIVE)
    return implication(premise, conjunction(in_range_of(node, index), conclusion))


@rule
def summing(
    claim: Follows, parts: tuple[tuple[Term, Term], ...], constant: Term, signs: Signs
) -> Iterator[TermClaim]:
    """Add up a relation between the terms of sums with one range, each times a factor."""
    require(parts and signs in (ZERO, NONNEGATIVE, POSITIVE))
    (_, first), index = parts[0], fresh("k", whole=True)
    require(all(node.op == "sum" and node.args[1:] == first.args[1:] for _, node in parts))
    each = add(*(factor * body_at(node, index) for factor, node in parts), constant)
    yield claim.showing(every(has_sign(each, signs), index, *first.args[1:]))
    whole = add(*(factor * node for factor, node in parts), constant * length(first))
    yield claim.given(implication(has_sign(length(first), POSITIVE), has_sign(whole, signs)))


@rule
def exchanging(claim: Follows, node: Term) -> Iterator[TermClaim]:
    other = exchanged(node)
    forwards = (has_sign(length(each), NONNEGATIVE) for each in (node, other))
    yield claim.given(implication(conjunction(*forwards), has_sign(node - other, ZERO)))


def exchanged(node: Term) -> Term:
    """A double sum over a rectangle, in the other order."""
    require(node.op == "sum" and node.args[0].op == "sum")
    inner, row, *rows = opened(node)
    body, column, *columns = opened(inner)
    require(all(row not in end.free for end in columns))
    return total(total(body, row, *rows), column, *columns)


@rule
def taking_apart(claim: Follows, node: Term, side: int) -> Iterator[TermClaim]:
    apart = has_sign(node - taken_apart(node, side), ZERO)
    yield claim.given(implication(has_sign(length(node), POSITIVE), apart))


def taken_apart(node: Term, side: int) -> Term:
    """A sum as its last term plus the others, or as its first if `side` is -1."""
    require(node.op == "sum" and side in (1, -1))
    body, low, high = node.args
    rest = (low, shifted(high, -1)) if side > 0 else (shifted(low, 1), high)
    return rebuilt(node, (body, *rest)) + body_at(node, high if side > 0 else low)


@rule
def at_one_index(claim: Follows, node: Term, place: Term) -> Iterator[TermClaim]:
    require(node.op == "sum" and is_whole(place))
    body, index, low, high = opened(node)
    elsewhere = implication(has_sign(index - place, NONZERO), has_sign(body, ZERO))
    yield claim.showing(every(elsewhere, index, low, high))
    alone = has_sign(node - body_at(node, place), ZERO)
    yield claim.given(implication(in_range_of(node, place), alone))


@rule
def with_values(claim: Example, point: Entries, entries: Entries) -> Iterator[TermClaim]:
    """Beyond the indices that are listed for it, an array repeats the nearest of them."""
    values = dict(point)
    require(values.keys() == claim.formula.free)
    for name, value in (*point, *entries):
        require(value.op == "number" and (is_whole(value) or not name.value.whole))
    for node, value in entries:
        require(node.op == "entry" and all(index.op == "number" for index in node.args))
        require(sign_of(value.value) in node.value.signs)
    formula = written_out(claim.formula, values, entries)
    require("entry" not in formula.kinds)
    yield Follows(claim.where, (), formula)


def written_out(term: Term, point: dict[Term, Term], entries: Entries) -> Term:
    """With these values put in, each finite range spelt out, and numbers worked out."""

    @functools.cache
    def visit(node: Term) -> Term:
        if node.op not in BINDERS:
            return point.get(node) or _worked_out(rebuilt(node, map(visit, node.args)), entries)
        check_budget()
        body, index, low, high = opened(node)
        low, high = visit(low), visit(high)
        if not low.op == high.op == "number":
            require(node.op == "every")
            return every(visit(body), index, low, high)
        count = int(high.value - low.value) + 1
        require(count <= _MOST_TERMS and (count >= 0 or node.op == "every"))
        terms = (visit(body_at(node, low + step)) for step in range(count))
        return add(*terms) if node.op == "sum" else conjunction(*terms)

    return visit(term)


def _worked_out(node: Term, entries: Entries) -> Term:
    match node.op:
        case "all":
            return conjunction(*node.args)
        case "not":
            return negation(*node.args)
        case "entry":
            return _looked_up(node, entries)
        case "test":
            (term,) = node.args
            if not term.free and term.op != "number" and term.kinds.isdisjoint(logic.LOGIC):
                with contextlib.suppress(OutOfReachError):
                    signs = algebra(domain()).signs(term)
                    if signs <= node.value or signs.isdisjoint(node.value):
                        return logic.TRUE if signs <= node.value else logic.FALSE
            return has_sign(term, node.value)
    return node


def _looked_up(node: Term, entries: Entries) -> Term:
    rows = [
        row for row in entries if (row[0].value, len(row[0].args)) == (node.value, len(node.args))
    ]
    if not rows:
        return node
    columns = [[key.args[place].value for key, _ in rows] for place in range(len(node.args))]
    result = rows[0][1]
    for key, value in rows[1:]:
        matches = []
        for index, at, column in zip(node.args, key.args, columns, strict=True):
            beyond = {-1} if at.value == min(column) else set()
            beyond |= {1} if at.value == max(column) else set()
            matches.append(_worked_out(has_sign(index - at, ZERO | beyond), ()))
        result = logic.if_else(conjunction(*matches), value, result)
    return result

"""The sentences of a proof, written from the tree that the checker has replayed."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from chainproof.expressions.calculus import derivative
from chainproof.expressions.logic import negation
from chainproof.expressions.primitives import log
from chainproof.expressions.printing import condition_text, expression_of, formula_text, text
from chainproof.expressions.terms import (
    NOUGHT,
    ZERO,
    Condition,
    OutOfReachError,
    Term,
    substitute,
    variable,
)
from chainproof.expressions.translation import UnsupportedError, term_of
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import (
    Eventually,
    Follows,
    Holds,
    Regular,
    Sign,
    TermClaim,
    Total,
)
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.proofs import Theorem

_MOST_SENTENCES, _MOST_TO_COLLECT = 200, 300
# The letters for a number that grows.
LARGE = "TUV"
# For each rule, the sentence that follows those of its premises. Rules with none are bookkeeping.
SENTENCES: dict[str, Callable[..., str]] = {}


def explained(theorems: Sequence[Theorem]) -> tuple[str, ...]:
    seen: set[TermClaim] = set()

    def sentences(theorem: Theorem, known: frozenset[Condition]) -> Iterator[str]:
        claim, step, premises = theorem
        if claim in seen or isinstance(claim, Regular) or _is_trivial(claim):
            return
        if isinstance(claim, Sign) and step.rule == "rescaling" and step.choices[0] is claim.term:
            # The factor is 1, so the same claim is proved below.
            yield from sentences(premises[-1], known)
            return
        seen.add(claim)
        if step.rule in ("changing", "in_the_tail", "by_antiderivative", "from_table"):
            # Their other premises only say that the rule applies.
            premises = premises[-1:] if step.rule == "changing" else ()
        if step.rule == "changing":
            yield _changing(claim, *step.choices)
            changed = domain(known).substituted(dict(step.choices[0]))
            known |= {*step.choices[2], *changed.conditions}
        for opening, sign in _differentiating(theorem):
            # The other premises only say that the function is smooth, or what it equals.
            premises = ()
            yield _placed(sign.claim, known, opening)
            if not _is_evident(sign):
                yield from sentences(sign, known)
        if isinstance(claim, Follows):
            yield from about_sums(theorem)
            return
        for premise in premises:
            yield from sentences(premise, known)
        if step.rule in SENTENCES:
            sentence = SENTENCES[step.rule](claim, *step.choices)
            yield _placed(claim, known, sentence)

    def about_sums(theorem: Theorem) -> Iterator[str]:
        """A step's proof is told before it, and what the step is used for after."""
        claim, step, premises = theorem
        if step.rule == "in_numbers":
            yield from sentences(premises[1], frozenset(premises[1].claim.where.conditions))
            return
        is_before = step.rule in ("with_step", "summing")
        is_told = not (step.rule == "with_step" and _is_bookkeeping(premises, *step.choices))
        if is_before and is_told:
            yield from about_sums(premises[0])
        if step.rule in _ABOUT_SUMS and is_told:
            yield _ABOUT_SUMS[step.rule](claim, premises, *step.choices)
        for premise in premises[is_before:]:
            yield from about_sums(premise)

    found = (s for t in theorems for s in sentences(t, frozenset(t.claim.where.conditions)))
    steps = list(dict.fromkeys(found))
    if len(steps) > _MOST_SENTENCES:
        left_out = len(steps) - _MOST_SENTENCES
        steps[_MOST_SENTENCES // 2 : -_MOST_SENTENCES // 2] = [
            f"({left_out} more steps were checked.)"
        ]
    return tuple(steps)


def _placed(claim: TermClaim, known: frozenset[Condition], sentence: str) -> str:
    """With the conditions of its case, but for those that always hold."""
    always = domain()
    new = [
        condition_text(c)
        for c in claim.where.conditions
        if c not in known
        and not always.signs(c.term) <= c.signs
        and not (c.signs == ZERO and algebra(always).is_zero(c.term))
    ]
    return f"Where {' and '.join(new)}: {sentence}" if new else sentence


def _differentiating(theorem: Theorem) -> Iterator[tuple[str, Theorem]]:
    """On each piece, the derivative whose sign shows that a function falls or is concave."""
    claim: Any = theorem.claim
    rule, choices = theorem.step.rule, theorem.step.choices
    if rule == "by_prekopa":
        v, signs = claim.variable, theorem.premises[2:3]
        opening = f"Let F({v}) = {collected(choices[0])}. The second derivative of log F'({v})"
        slope = derivative(log(derivative(choices[0], v)), v, 2)
    elif rule == "piece_by_piece" and claim.bound is NOUGHT:
        v, signs = claim.variable, theorem.premises[-len(choices[0]) - 1 :]
        opening = f"The {'second ' * (claim.order - 1)}derivative of {collected(claim.term)} in {v}"
        slope = derivative(claim.term, v, claim.order)
    else:
        return
    size = "negative" if claim.strict else "at most 0"
    for sign in (sign for sign in signs if sign.step.rule != "no_points"):
        shown = slope
        with contextlib.suppress(OutOfReachError):
            shown = algebra(sign.claim.where).factored(slope)
        how = ", by the signs of its parts" * bool(shown.free)
        ending = f", which is {size}{how if _is_evident(sign) else ', as follows'}"
        yield f"{opening} is {collected(shown)}{ending * (shown is not NOUGHT)}.", sign


def _is_evident(theorem: Theorem) -> bool:
    rule, premises = theorem.step.rule, theorem.premises
    if rule == "by_ranges_or_factors":
        return True
    is_silent = rule not in SENTENCES and rule != "changing"
    return is_silent and len(premises) == 1 and _is_evident(premises[0])


def collected(term: Term) -> str:
    """With like terms collected, if it is short enough for that to be quick."""
    if term.rank[0] <= _MOST_TO_COLLECT and term.kinds.isdisjoint(("cases", "sum", "integral")):
        with contextlib.suppress(OutOfReachError, UnsupportedError):
            return text(term_of(expression_of(term)))
    return text(term)


def _is_trivial(claim: TermClaim) -> bool:
    if isinstance(claim, Eventually):
        return claim.does == "is defined"
    if not isinstance(claim, Sign | Holds):
        return False
    return claim.term.op == "number" or (claim.term, claim.signs) in claim.where.conditions


def stated(claim: Sign | Holds) -> str:
    return condition_text(Condition(claim.term, claim.signs))


def _changing(
    claim: TermClaim, old: tuple[tuple[Term, Term], ...], new: Any, extra: Sequence[Condition]
) -> str:
    equations = ", ".join(f"{v} = {value}" for v, value in old)
    ranges = f", with {' and '.join(map(condition_text, extra))}" if extra else ""
    if not new:
        return f"Take {equations}{ranges}."
    meanings = " and ".join(f"{v} = {value}" for v, value in new)
    return f"Let {meanings}, so that {equations}{ranges}."


def _evident(claim: Sign) -> str:
    if claim.where.signs(claim.term) <= claim.signs:
        return f"{stated(claim)}, by the ranges of its parts."
    exact = algebra(claim.where)
    if exact.is_zero(claim.term):
        return f"{text(claim.term)} cancels to 0."
    if not claim.term.free:
        return f"{stated(claim)}, in ball arithmetic."
    with contextlib.suppress(OutOfReachError):
        return f"{_factored(claim)}, which holds by the sign of each factor."
    return f"{stated(claim)}, since each factor has a fixed sign."


def _factored(claim: Sign) -> str:
    """The claim, unless it is too long to read, and the same with its term factored."""
    product = algebra(claim.where).factored(claim.term)
    same = f"{product} {condition_text(Condition(variable('t'), claim.signs)).removeprefix('t ')}"
    if "(a long" in (whole := stated(claim)):
        return f"Once factored, the claim is that {same}"
    return whole if whole == same else f"{whole} is the same as {same}"


def _cells(tree: Any) -> int:
    return 1 if tree is None else _cells(tree[2]) + _cells(tree[3])


def _monotone(
    claim: Sign, v: Term, ends: tuple[Term, Term], side: int, by_limit: bool, *_: Any
) -> str:
    start = f"{'limit' if by_limit else 'value'} at {v} = {ends[side < 0]}"
    return f"{stated(claim)}, by the sign of its derivative in {v} and its {start}."


def unused(letters: str, *terms: Term) -> str:
    """The first of some letters that names nothing in these terms."""
    taken = {v.value.text for term in terms for v in term.free}
    return next((letter for letter in letters if letter not in taken), f"{letters[0]}_0")


def _antiderivative(claim: Total, v: Term, primitive: Term) -> str:
    letter = variable(unused(f"{v.value.text[:1]}uvwz", claim.node), v.value.whole)
    kind = "antiderivative" if claim.node.op == "integral" else "telescoping term"
    shown = collected(substitute(primitive, {v: letter}))
    return f"{claim.node} = {claim.value}, from the {kind} {shown} in {letter}."


def _eventually(claim: Eventually) -> str:
    term = substitute(claim.term, {FAR: variable(T := unused(LARGE, *claim.term.free - {FAR}))})
    if isinstance(claim.detail, frozenset):
        return f"For every large number {T}, {condition_text(Condition(term, claim.detail))}."
    ending = f" {claim.detail}" if claim.does == "tends to" else ""
    return f"As a number {T} tends to infinity, {term} {claim.does}{ending}, by its expansion."


def _total(how: str) -> Callable[..., str]:
    def sentence(claim: Total, *choices: Any) -> str:
        return f"{claim.node} = {claim.value}, {how.format(*choices)}."

    return sentence


def _slope(claim: Any, cuts: tuple[Term, ...], *_: Any) -> str:
    kind = ("never rises", "is concave", "is strictly concave")[claim.order - 1 + claim.strict]
    if claim.bound.op != "number" or claim.bound.value != 0:
        kind = f"has a derivative of order {claim.order} of at most {claim.bound}"
    joins = (
        "it does not jump up"
        if claim.order == 1
        else "it is continuous and its slope does not jump up"
    )
    places = f", since at {claim.variable} = {', '.join(map(text, cuts))} {joins}" * bool(cuts)
    return f"So {collected(claim.term)} {kind} in {claim.variable}{places}."


def _new_fact(premises: Sequence[Any]) -> str:
    """Without the conditions on the length of a sum."""
    fact = premises[-1].claim.facts[-1]
    return formula_text(negation(fact.args[0].args[-1]) if fact.op == "not" else fact)


def _is_bookkeeping(premises: Sequence[Theorem], step: Term, name: str = "") -> bool:
    """A step that the next sentence repeats, or that only moves a factor through a sum."""
    rest = premises[1]
    is_repeated = step.op == "every" and rest.step.rule == "summing"
    return not name and (is_repeated or (rest.step.rule == "exchanging" and step.op == "not"))


_ABOUT_SUMS: dict[str, Callable[..., str]] = {
    "with_step": lambda _, __, step, name="": (
        f"So {name}: {formula_text(step)}." if name else f"So {formula_text(step)}."
    ),
    "summing": lambda _, premises, *__: f"Add up that {formula_text(premises[0].claim.goal)}.",
    "exchanging": lambda _, premises, __: f"Exchange the sums: {_new_fact(premises)}.",
    "taking_apart": lambda _, premises, *__: f"Take one term apart: {_new_fact(premises)}.",
    "at_one_index": lambda _, premises, *__: f"Only one term is not 0: {_new_fact(premises)}.",
    "by_induction": lambda claim, *_: f"Show by induction that {formula_text(claim.goal)}.",
}

SENTENCES |= {
    "by_ranges_or_factors": _evident,
    "by_arithmetic": lambda claim, _: (
        f"{stated(claim)}, by polynomial arithmetic, with each function's value as an unknown."
    ),
    "by_factors": lambda claim, _: f"{_factored(claim)}, which holds by the signs above.",
    "as_sum": lambda claim, parts: f"So {stated(claim)}, which is the sum of these.",
    "rescaling": lambda claim, *_: (
        f"So {stated(claim)}, which is the same but for a positive factor."
    ),
    "applying": lambda claim, name, *_: f"So {stated(claim)}, since {name} rises.",
    "monotone": _monotone,
    "in_the_tail": lambda claim, v, to, *_: (
        f"{stated(claim)}, since the leading term as {v} tends to {to} outweighs the rest."
    ),
    "on_cells": lambda claim, *choices: (
        f"{stated(claim)}, in ball arithmetic"
        + (f" on {_cells(choices[-1])} cells." if claim.term.free and choices[-1] else ".")
    ),
    "filling": lambda claim, v, place: (
        f"At {v} = {place} the formula has no value, and its limit is taken."
    ),
    "by_expansion": _eventually,
    "by_algebra": _total("since the terms cancel"),
    "in_two_parts": _total("adding the parts on each side of {0}"),
    "folding": _total("adding the two sides of 0"),
    "by_antiderivative": _antiderivative,
    "from_table": _total("by {0}"),
    "piece_by_piece": _slope,
    "bounding_pieces": lambda claim, _: (
        f"So {claim.term}, which has no pole, is bounded in {claim.variable}."
    ),
    "by_prekopa": lambda claim, _, first, second: (
        f"{collected(claim.term.args[0])} is the integral of F' from "
        + " to ".join(
            collected(end if end.op == "infinity" else claim.variable + end)
            for end in (first, second)
        )
        + f", so it is {'strictly ' * claim.strict}log-concave in {claim.variable} too (Prékopa)."
    ),
}

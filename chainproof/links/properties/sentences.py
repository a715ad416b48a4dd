"""The sentences of a proof about a link, in terms of f where its formula would be unreadable."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from chainproof.expressions.primitives import log
from chainproof.expressions.printing import condition_text, text
from chainproof.expressions.terms import NONNEGATIVE, NOUGHT, POSITIVE, variable
from chainproof.links.properties.check_rules import reference, statistic
from chainproof.links.properties.model import AboutLink, Has, Model, Y, log_derivative
from chainproof.links.properties.setting import noise_slope
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Bounded, Holds, Regular, Sign, Slope, TermClaim, Total
from chainproof.prover.checker.proofs import Step, Theorem, check
from chainproof.prover.prose import LARGE, SENTENCES, collected, explained, unused

_TOO_LONG, _CASES = "(a long ", " is below, at or above "
_OPERAND = r"(?m)(^|\(|[A-Za-z][a-z] |[,:] ){}(?=[),]| [a-z<>])"
_SAID_TWICE = re.compile(
    r"As a number \w+ tends to infinity, (f\([^;]+); \w+\) (tends to 0.*)\n"
    r".*So, with y = \w+, \1;.*"
)
_METHODS = {
    "by_antiderivative": "an antiderivative",
    "by_prekopa": "Prékopa's theorem",
    "monotone": "the sign of a derivative",
    "by_ranges_or_factors": "exact algebra",
    "by_arithmetic": "exact algebra",
    "on_cells": "ball arithmetic on a bounded range",
    "in_the_tail": "leading terms at the ends",
    "by_expansion": "leading terms at the ends",
}
_FALLS = {
    "noise": "X is {} plus noise, so P(X < 0) falls as y grows.",
    "family": "The statistic {T}(x) rises with x (a monotone likelihood ratio), "
    "so P(X < 0) falls as y grows.",
    "formula": "That function is P(X < 0), which therefore falls as y grows.",
}
SENTENCES |= {
    "retold": lambda _, sentence: sentence,
    "unit_mass": lambda _: "So f is not negative, and its total mass is 1.",
    "symmetric": lambda _: "So f(x; y) = f(-x; -y).",
    "concave": lambda claim: f"So f(x; y) is {claim.name.replace('y-', 'y ')} in y for every x.",
    "by_its_limit": lambda claim, value: (
        f"So, with y = {'-' * (claim.way < 0)}{_letters(claim.model)['T']}, "
        f"f({claim.outcome}; y) tends to {value}."
    ),
    "each_loss_fades": lambda _: "So each f(x; y) with x < 0 falls as y grows, and tends to 0.",
    "losing_fades": lambda claim, how, choice: _FALLS[how].format(
        choice * Y if how == "noise" else None, **_letters(claim.model)
    ),
    "following": lambda claim, stronger: (
        f"So f is {claim.name.replace('y-', 'y ')} in y."
        if claim.name.endswith("concave")
        else f"That is {stronger}, from which {claim.name} follows."
    ),
    "against_another": lambda claim, other: (
        f"f(x; y) is at most its ratio to f({other}; y), and so tends to 0."
    ),
    "chances_are_bounded": lambda _: "The outcomes are discrete, so f is bounded by 1.",
    "densities_are_bounded": lambda _: "So each f(x; y) is bounded in y.",
    "exponential_family": lambda claim, other: (
        "So f(x; y) = {h}(x) exp(y {T}(x) - {A}(y)) for some functions {h}, {T} and {A}, with "
        "total mass 1, and g_2 = -{A}''(y) = -Var {T}. {T} is not constant, as x = {0} shows, so "
        "g_2 < 0."
    ).format(other, **_letters(claim.model)),
    "analytic": lambda _: (
        "log f is analytic and the outcomes are compact, so C5 <= C2/sqrt(log 2) < oo."
    ),
    "bounded_score": lambda _: "So g is bounded on each window, and C5 <= C2/sqrt(log 2) < oo.",
    "light_tails": lambda claim, slope, rate, *_: (
        "So E exp({s} g^2) is finite for {s} = {0} at one y. "
        + (
            "Another y only shifts g and tilts f by exp(y {T}), so C5 < oo."
            if slope is None
            else "The law of g(X; y) is the same for every y, so C5 < oo."
        )
    ).format(rate, **_letters(claim.model)),
}


def _letters(model: Model) -> dict[str, str]:
    """For each letter of our own, one that no parameter has."""
    return {pool[0]: unused(pool, *model.densities) for pool in (LARGE, "hHb", "ABG", "src")}


def steps_of(theorem: Theorem) -> tuple[str, ...]:
    """The steps of a checked proof. A part whose formulas are too long is told in one sentence."""
    steps = explained([_retold(theorem, briefly=False)])
    if _is_unreadable(steps):
        steps = explained([_retold(theorem, briefly=True)])
    whole = "\n".join(steps)
    for model in dict.fromkeys(c.model for c, *_ in _links(theorem)):
        whole = _by_name(model, whole)
    return tuple(dict.fromkeys(_SAID_TWICE.sub(r"As y grows, \1; y) \2", whole).splitlines()))


def _is_unreadable(steps: tuple[str, ...]) -> bool:
    """Some formula is too long, or has cases within a limit or beside other cases."""
    whole = "\n".join(steps)
    return bool(_TOO_LONG in whole or re.search(f"(As a number|{_CASES}).*{_CASES}", whole))


def _by_name(model: Model, steps: str) -> str:
    """With f(x; y) for its formula, wherever that is a whole operand and not part of one."""
    places = [
        (outcome, at) for outcome in model.outcomes for at in (Y, variable(_letters(model)["T"]))
    ]
    for outcome, at in places + [
        (variable(letter, True), Y) for letter in "sj" if model.kind != "finite"
    ]:
        f = model.at(outcome, at)
        for written in dict.fromkeys((text(f), collected(f)) if at in f.free else ()):
            if _TOO_LONG not in written:
                operand = _OPERAND.format(re.escape(written))
                steps = re.sub(operand, rf"\1f({outcome}; {at})", steps)
    # That x is an outcome goes without saying.
    for said in (re.escape(condition_text(condition)) for condition in model.outcome_range):
        steps = re.sub(
            rf"(?m)^Where {said}: |(?<=^Where ){said} and | and {said}(?=:| and)", "", steps
        )
    return steps


def _links(theorem: Theorem) -> Iterator[Any]:
    if isinstance(theorem.claim, AboutLink):
        yield theorem
        for premise in theorem.premises:
            yield from _links(premise)


def _retold(theorem: Theorem, briefly: bool) -> Theorem:
    """A copy for `explained` alone, in which some premises are just their sentences."""
    claim, step, premises = theorem
    if not isinstance(claim, AboutLink):
        return theorem
    said = _identities(claim, step.rule) if isinstance(claim, Has) else {}

    def told(position: int, premise: Theorem) -> Theorem:
        if _cancels(premise) and (sentence := said.get(position) or _plainly(claim, premise.claim)):
            return _as_sentence(premise, sentence)
        if briefly and not isinstance(premise.claim, AboutLink):
            steps = explained([premise])
            if _is_unreadable(steps):
                is_enough = isinstance(premise.claim, Total) and not _is_unreadable(steps[-1:])
                sentence = steps[-1] if is_enough else _in_brief(claim.model, premise)
                return _as_sentence(premise, sentence)
        return _retold(premise, briefly)

    return theorem._replace(premises=tuple(told(*each) for each in enumerate(premises)))


def _plainly(about: AboutLink, claim: TermClaim) -> str | None:
    """A premise that exact algebra shows, in terms of f."""
    model = about.model
    if not isinstance(claim, Sign | Holds):
        return None
    if model.kind == "finite" and claim.term is 2 - model.mass(Y):
        return "Adding up the formulas shows that the total mass is below 2."
    if slope := noise_slope(about.where, model):
        centred = model.x - slope * Y
        if claim.term is model.densities[0] - model.at(centred, NOUGHT):
            return f"From the formula, f(x; y) = f({centred}; 0)."
    if claim.term in model.densities and claim.signs in (POSITIVE, NONNEGATIVE):
        name = f"f({model.outcomes[model.densities.index(claim.term)]}; y)"
        sign = "> 0" if claim.signs == POSITIVE else ">= 0"
        if "cases" in claim.term.kinds:
            return f"{name} {sign}, by the signs of its parts in each case of the formula."
        if claim.where.signs(claim.term) <= claim.signs:
            return f"{name} {sign}, by the ranges of its parts."
        product = text(algebra(claim.where).factored(claim.term))
        rising = ", as erf rises" * (product.count("erf(") > 1)
        return f"{name} = {product} {sign}, by the sign of each factor{rising}."
    return None


def methods_of(theorem: Theorem) -> str:
    rules = _rules(*theorem[:2])
    listed = ", ".join(dict.fromkeys(how for rule, how in _METHODS.items() if rule in rules))
    return " and ".join(listed.rsplit(", ", 1))


def _in_brief(model: Model, theorem: Theorem) -> str:
    methods = methods_of(theorem)
    return (
        f"{_statement(model, theorem.claim) or 'A side condition of the next step holds'}. The "
        f"working is too long to print, and the checker replayed it{': ' * bool(methods)}{methods}."
    )


def _statement(model: Model, claim: TermClaim) -> str | None:
    names = {model.mass(Y, -1): "P(X < 0)", model.mass(Y): "The total mass"}
    for outcome, f in zip(model.outcomes, model.densities, strict=True):
        at = f"({outcome}; y)"
        names |= {f: f"f{at}", log(f): f"log f{at}", log_derivative(f, 1): f"g{at}"}
    match claim:
        case Total() if claim.node in names and _TOO_LONG not in text(claim.value):
            return f"{names[claim.node]} is {claim.value}"
        case Bounded() if claim.term in names:
            return f"{names[claim.term]} is bounded in y{' on each window' * claim.locally}"
        case Slope() if claim.term in names and claim.bound is NOUGHT:
            shape = "never rises" if claim.order == 1 else f"is {'strictly ' * claim.strict}concave"
            return f"{names[claim.term]} {shape} in y"
    return None


@functools.lru_cache(maxsize=1024)
def _rules(claim: TermClaim, step: Step) -> frozenset[str]:
    """Those that a checked proof uses, but for showing that its terms have values."""
    below = (
        _rules(*p[:2]) for p in check(claim, step).premises if not isinstance(p.claim, Regular)
    )
    return frozenset({step.rule}).union(*below)


def _identities(claim: Has, rule: str) -> dict[int, str]:
    """What the rule's premises that are identities say, by their positions."""
    model = claim.model
    if rule == "unit_mass" and model.kind == "finite":
        chances = " + ".join(f"f({outcome}; y)" for outcome in model.outcomes)
        return {len(model.outcomes): f"Over a common denominator, {chances} = 1."}
    if rule == "symmetric":
        return {
            k: f"Putting -y for y in the formula and simplifying, f({-o}; -y) = f({o}; y)."
            for k, o in enumerate(model.outcomes[len(model.outcomes) // 2 :])
        }
    if rule == "exponential_family":
        T = _letters(model)["T"]
        return {
            2 * k + 1: f"f({o}; y)/f({reference(model)}; y) is exp(y {T}({o})) times a factor "
            f"that is free of y, where {T}({o}) = {text(statistic(claim.each_outcome, model, o))}."
            for k, o in enumerate(model.outcomes)
        }
    return {}


def _cancels(theorem: Theorem) -> bool:
    """Whether exact algebra alone shows it."""
    rules = _rules(*theorem[:2])
    return rules & {*SENTENCES, "changing"} == {"by_ranges_or_factors"}


def _as_sentence(theorem: Theorem, sentence: str) -> Theorem:
    return theorem._replace(step=Step("retold", (sentence,)), premises=())

"""The sentences of a proof about a link, in terms of f where its formula would be unreadable."""

from collections.abc import Iterator

from chainproof.expressions.primitives import log
from chainproof.expressions.printing import text
from chainproof.expressions.terms import NOUGHT
from chainproof.links.properties.check_rules import reference, statistic
from chainproof.links.properties.model import AboutLink, Has, Model, Y, log_derivative
from chainproof.prover.checker.claims import Bounded, Claim, Slope, Total
from chainproof.prover.checker.proofs import Step, Theorem
from chainproof.prover.prose import SENTENCES, explained

_TOO_LONG = "(a long "
_METHODS = {
    "by_antiderivative": "an antiderivative",
    "by_prekopa": "Prékopa's theorem",
    "monotone": "the sign of a derivative",
    "evident": "exact algebra",
    "by_arithmetic": "exact algebra",
    "on_cells": "ball arithmetic on a bounded range",
    "in_the_tail": "leading terms at the ends",
    "by_expansion": "leading terms at the ends",
}
_FALLS = {
    "noise": "X is {} y plus noise, so P(X < 0) falls as y grows.",
    "family": "The statistic T(x) rises with x (a monotone likelihood ratio), "
    "so P(X < 0) falls as y grows.",
    "formula": "That function is P(X < 0), which therefore falls as y grows.",
}
SENTENCES |= {
    "retold": lambda _, sentence: sentence,
    "unit_mass": lambda _: "So f is not negative, and its total mass is 1.",
    "symmetric": lambda _: "So f(x; y) = f(-x; -y).",
    "concave": lambda claim: f"So f(x; y) is {claim.name.replace('y-', 'y ')} in y for every x.",
    "by_its_limit": lambda claim, value: (
        f"So, with y = {'-' * (claim.way < 0)}T, f({claim.outcome}; y) tends to {value}."
    ),
    "each_loss_fades": lambda _: "So each f(x; y) with x < 0 falls as y grows, and tends to 0.",
    "losing_fades": lambda _, how, choice: _FALLS[how].format(choice),
    "following": lambda claim, stronger: f"That is {stronger}, from which {claim.name} follows.",
    "against_another": lambda claim, other: (
        f"f(x; y) is at most its ratio to f({other}; y), and so tends to 0."
    ),
    "chances_are_bounded": lambda _: "The outcomes are discrete, so f is bounded by 1.",
    "densities_are_bounded": lambda _: "So each f(x; y) is bounded in y.",
    "exponential_family": lambda _, other: (
        "So f(x; y) = h(x) exp(y T(x) - A(y)) for some functions h, T and A, with total mass 1, "
        f"and g_2 = -A''(y) = -Var T. T is not constant, as x = {other} shows, so g_2 < 0."
    ),
    "analytic": lambda _: (
        "log f is analytic and the outcomes are compact, so C5 <= C2/sqrt(log 2) < oo."
    ),
    "bounded_score": lambda _: "So g is bounded on each window, and C5 <= C2/sqrt(log 2) < oo.",
    "light_tails": lambda claim, slope, rate, *_: (
        f"So E exp(s g^2) is finite for s = {rate} at one y. "
        + (
            "Another y only shifts g and tilts f by exp(y T), so C5 < oo."
            if slope is None
            else "The law of g(X; y) is the same for every y, so C5 < oo."
        )
    ),
}


def steps_of(theorem: Theorem) -> tuple[str, ...]:
    """The steps of a checked proof. A part whose formulas are too long is told in one sentence."""
    steps = explained([_retold(theorem, briefly=False)])
    return explained([_retold(theorem, briefly=True)]) if _TOO_LONG in "".join(steps) else steps


def _retold(theorem: Theorem, briefly: bool) -> Theorem:
    """A copy for `explained` alone, in which some premises are just their sentences."""
    claim, step, premises = theorem
    if not isinstance(claim, AboutLink):
        return theorem
    said = _identities(claim, step.rule) if isinstance(claim, Has) else {}

    def told(position: int, premise: Theorem) -> Theorem:
        if position in said and _cancels(premise):
            return _as_sentence(premise, said[position])
        if briefly and not isinstance(premise.claim, AboutLink):
            steps = explained([premise])
            if _TOO_LONG in "".join(steps):
                is_enough = isinstance(premise.claim, Total) and _TOO_LONG not in steps[-1]
                sentence = steps[-1] if is_enough else _in_brief(claim.model, premise)
                return _as_sentence(premise, sentence)
        return _retold(premise, briefly)

    return theorem._replace(premises=tuple(told(*each) for each in enumerate(premises)))


def _in_brief(model: Model, theorem: Theorem) -> str:
    rules = set(_rules(theorem))
    methods = ", ".join(dict.fromkeys(how for rule, how in _METHODS.items() if rule in rules))
    return (
        f"{_statement(model, theorem.claim) or 'A side condition of the next step holds'}. The "
        f"working is too long to print, and the checker replayed it{': ' * bool(methods)}{methods}."
    )


def _statement(model: Model, claim: Claim) -> str | None:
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


def _rules(theorem: Theorem) -> Iterator[str]:
    yield theorem.step.rule
    for premise in theorem.premises:
        yield from _rules(premise)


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
        return {
            2 * k + 1: f"f({o}; y)/f({reference(model)}; y) is exp(y T({o})) times a factor that is "
            f"free of y, where T({o}) = {text(statistic(claim.each_outcome, model, o))}."
            for k, o in enumerate(model.outcomes)
        }
    return {}


def _cancels(theorem: Theorem) -> bool:
    """Whether exact algebra alone shows it."""
    if theorem.step.rule in ("plainly", "forgetting"):
        return _cancels(theorem.premises[-1])
    return theorem.step.rule == "evident"


def _as_sentence(theorem: Theorem, sentence: str) -> Theorem:
    return theorem._replace(step=Step("retold", (sentence,)), premises=())

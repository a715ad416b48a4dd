"""What each check of a link means, as rules that prove it. This is trusted."""

import dataclasses
from collections.abc import Iterator

from chainproof.expressions.primitives import exp, log
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    Term,
    fresh,
    number,
    substitute,
)
from chainproof.links.properties.model import (
    AboutLink,
    Has,
    Model,
    Vanishes,
    Y,
    having_value,
    log_derivative,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import (
    Bounded,
    Continuous,
    Eventually,
    Holds,
    Regular,
    Sign,
    Slope,
    TermClaim,
    substituted,
)
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.proofs import require, rule

LINE = (Y, -INFINITY, INFINITY)
ONLY_Y = frozenset({Y})
# The second follows from the first.
IMPLICATIONS = {
    ("lemma-1", "strictly-log-concave"),
    ("lemma-1", "log-concave"),
    ("lemma-1", "assumption-1"),
    ("strictly-log-concave", "log-concave"),
    ("assumption-3", "assumption-3-repaired"),
}


def require_numbers(claim: AboutLink, *terms: Term) -> None:
    require(all(term.free.isdisjoint(claim.own_variables) for term in terms))


def _has(claim: AboutLink, name: str) -> Has:
    return Has(claim.where, claim.model, name)


def _losses(claim: AboutLink) -> Iterator[tuple[Domain, Term]]:
    for outcome in claim.model.outcomes:
        if outcome.free or outcome.value < 0:
            yield claim.each_outcome.given(Condition(outcome, NEGATIVE)), outcome


def is_noise(claim: AboutLink, slope: Term) -> Iterator[TermClaim]:
    """That X is `slope` times y, plus noise."""
    model = claim.model
    require(model.kind == "real")
    require_numbers(claim, slope)
    yield Holds(claim.where, slope, NONZERO)
    yield Holds(claim.where, model.densities[0] - model.at(model.x - slope * Y, NOUGHT), ZERO)


def as_noise(model: Model, slope: Term) -> Model:
    """The same density, written as f(0; y - x/slope).

    Where log f(0; y) is `Continuous`, the derivative of this formula at one y is right for all but
    finitely many x. That of the user's own may be right for none, as with sign(y) |y| at 0.
    """
    density = substitute(model.at(NOUGHT), {Y: Y - model.x / slope})
    return dataclasses.replace(model, densities=(density,))


def reference(model: Model) -> Term:
    """Some outcome above 0."""
    return (
        model.outcomes[-1]
        if model.kind == "finite"
        else ONE
        if model.reach is INFINITY
        else model.reach / 2
    )


def statistic(where: Domain, model: Model, outcome: Term) -> Term:
    """T(outcome) - T(reference), if the link is an exponential family."""
    here, there = (model.at(o, number(2)) / model.at(o, ONE) for o in (outcome, reference(model)))
    return algebra(where).normal(log(here / there))


@rule
def following(claim: Has, stronger: str) -> Iterator[TermClaim]:
    require((stronger, claim.name) in IMPLICATIONS)
    yield _has(claim, stronger)


@rule
def unit_mass(claim: Has) -> Iterator[TermClaim]:
    require(claim.name == "assumption-1")
    yield from (Holds(claim.each_outcome, f, NONNEGATIVE) for f in claim.model.densities)
    yield from having_value(claim.where, claim.model.mass(Y), ONE)[1]


@rule
def symmetric(claim: Has) -> Iterator[TermClaim]:
    require(claim.name == "assumption-2")
    model = claim.model
    for outcome in model.outcomes[len(model.outcomes) // 2 :]:
        yield Holds(claim.each_outcome, model.at(outcome) - model.at(-outcome, -Y), ZERO)


def _losses_vanish(claim: Has) -> Iterator[TermClaim]:
    require(substituted(claim, {name: name + 1 for name in LOSS.values()}) == claim)
    yield from (Regular(where, claim.model.at(outcome)) for where, outcome in _losses(claim))
    for where, outcome in _losses(claim):
        # The claim ranges over its own x, so the outcome goes under another name.
        loss = {claim.model.x: LOSS[claim.model.x.value.whole]}
        yield Vanishes(where.substituted(loss), claim.model, substitute(outcome, loss), 1)


LOSS = {whole: fresh("x", whole) for whole in (False, True)}


@rule
def each_loss_fades(claim: Has) -> Iterator[TermClaim]:
    require(claim.name == "assumption-3")
    yield from (
        Slope(where, claim.model.at(outcome), *LINE, 1, NOUGHT) for where, outcome in _losses(claim)
    )
    yield from _losses_vanish(claim)


@rule
def losing_fades(claim: Has, how: str, choice: Term | None) -> Iterator[TermClaim]:
    """P(X < 0) falls: by its `formula`, as X is rising `noise`, or as T rises in a `family`."""
    require(claim.name == "assumption-3-repaired" and how in ("formula", "noise", "family"))
    where, model = claim.where, claim.model
    yield from _losses_vanish(claim)
    if how == "noise" and choice is not None:
        yield from is_noise(claim, choice)
        yield Holds(where, choice, POSITIVE)
        yield Holds(where, model.densities[0], NONNEGATIVE)
    elif how == "family":
        # The likelihood ratio is then monotone, so X grows stochastically with y.
        require(model.kind != "finite")
        real = fresh("x")
        rising = substitute(statistic(claim.each_outcome, model, model.x), {model.x: real})
        yield _has(claim, "lemma-1")
        yield Slope(where, -rising, real, -INFINITY, INFINITY, 1, NOUGHT)
    else:
        require(choice is not None or model.kind == "finite")
        chance, premises = having_value(where, model.mass(Y, -1), choice)
        yield from premises
        yield Slope(where, chance, *LINE, 1, NOUGHT)


@rule
def by_its_limit(claim: Vanishes, value: Term) -> Iterator[TermClaim]:
    require(claim.way in (1, -1) and (value is NOUGHT) == claim.does)
    term = approach(claim.model.at(claim.outcome), Y, INFINITY if claim.way > 0 else -INFINITY)
    yield Eventually(claim.where, term, "tends to", value)
    yield Eventually(claim.where, term, "is defined")
    if not claim.does and value.op != "infinity":
        yield Holds(claim.where, value, NONZERO)


@rule
def by_its_size(claim: Vanishes) -> Iterator[TermClaim]:
    """Its reciprocal stays bounded, so it does not tend to 0."""
    require(claim.way in (1, -1) and not claim.does)
    term = approach(1 / claim.model.at(claim.outcome), Y, INFINITY if claim.way > 0 else -INFINITY)
    yield from (Eventually(claim.where, term, does) for does in ("is bounded", "is defined"))


@rule
def against_another(claim: Vanishes, other: Term) -> Iterator[TermClaim]:
    """No chance is above 1, so f(x; y) is at most f(x; y)/f(x'; y)."""
    model = claim.model
    require(claim.way in (1, -1) and claim.does and model.kind == "integers")
    require_numbers(claim, other)
    yield _has(claim, "assumption-1")
    yield Holds(claim.where, model.at(other), POSITIVE)
    ratio = algebra(claim.where).factored(model.at(claim.outcome) / model.at(other))
    yield Eventually(
        claim.where,
        approach(ratio, Y, INFINITY if claim.way > 0 else -INFINITY),
        "tends to",
        NOUGHT,
    )


@rule
def chances_are_bounded(claim: Has) -> Iterator[TermClaim]:
    require(claim.name == "assumption-4" and claim.model.is_discrete)
    yield _has(claim, "assumption-1")


@rule
def densities_are_bounded(claim: Has) -> Iterator[TermClaim]:
    require(claim.name == "assumption-4")
    for f in claim.model.densities:
        yield Regular(claim.each_outcome, f)
        yield Bounded(claim.each_outcome, f, *LINE)


@rule
def concave(claim: Has) -> Iterator[TermClaim]:
    require(claim.name in ("log-concave", "strictly-log-concave"))
    for f in claim.model.densities:
        yield Slope(claim.each_outcome, log(f), *LINE, 2, NOUGHT, claim.name != "log-concave")


@rule
def exponential_family(claim: Has, other: Term) -> Iterator[TermClaim]:
    """f = h(x) exp(y T(x) - A(y)) with mass 1, so g_2 = -Var T; and T differs at `other`."""
    require(claim.name == "lemma-1")
    require_numbers(claim, other)
    where, model, first = claim.each_outcome, claim.model, reference(claim.model)
    for outcome in model.outcomes:
        tilt = exp((Y - 1) * statistic(where, model, outcome))
        odds, odds_at_1 = (model.at(outcome, place) / model.at(first, place) for place in (Y, ONE))
        yield Holds(where, model.at(outcome), POSITIVE)
        yield Sign(where, odds - odds_at_1 * tilt, ZERO)
    yield from model.is_outcome(claim.where, other)
    yield Holds(claim.where, statistic(claim.where, model, other), NONZERO)
    if not model.is_discrete:
        yield Regular(where, statistic(where, model, model.x), frozenset({model.x}))
    yield _has(claim, "assumption-1")


def _mass_below_2(claim: Has) -> TermClaim:
    """The moment in C5 is at least the mass, and must come down to 2."""
    if claim.model.kind == "finite":
        return Holds(claim.where, 2 - claim.model.mass(Y), POSITIVE)
    return _has(claim, "assumption-1")


@rule
def analytic(claim: Has) -> Iterator[TermClaim]:
    """log f is analytic, in x and y together, on a compact set of outcomes."""
    model = claim.model
    require(claim.name in ("analytic", "condition-2") and (model.kind == "finite" or model.closed))
    yield from (Regular(claim.each_outcome, log(f), claim.own_variables) for f in model.densities)
    yield from [_mass_below_2(claim)] * (claim.name == "condition-2")


@rule
def bounded_score(claim: Has) -> Iterator[TermClaim]:
    """C5 is at most C2/sqrt(log 2). In an exponential family, g is T less its mean."""
    require(claim.name == "condition-2" and claim.model.kind in ("finite", "interval"))
    where, model = claim.where, claim.model
    if model.kind == "interval":
        yield _has(claim, "lemma-1")
        yield Bounded(
            where, statistic(claim.each_outcome, model, model.x), model.x, -model.reach, model.reach
        )
        return
    for f in model.densities:
        yield Continuous(where, log(f), *LINE)
        yield Bounded(where, log_derivative(f, 1), *LINE, locally=True)
    yield _mass_below_2(claim)


@rule
def light_tails(
    claim: Has, slope: Term | None, rate: Term, is_density: bool = True
) -> Iterator[TermClaim]:
    """f exp(rate g^2) is at most c/(1 + x^2) at one y, and the other y change little.

    With noise they change nothing. In an exponential family they shift g and tilt f by exp(y T).
    """
    require(claim.name == "condition-2" and claim.model.kind in ("real", "integers"))
    require_numbers(claim, rate)
    where, model, real = claim.where, claim.model, fresh("x")
    if slope is None:
        yield _has(claim, "lemma-1")
        score = statistic(where, model, model.x)
    else:
        yield from is_noise(claim, slope)
        yield (
            _has(claim, "assumption-1")
            if is_density
            else Sign(where, 2 - model.mass(NOUGHT), POSITIVE)
        )
        yield Continuous(where, log(model.at(NOUGHT)), *LINE)
        score = log_derivative(as_noise(model, slope).densities[0], 1)
    yield Holds(where, rate, POSITIVE)
    weighted = (1 + model.x**2) * model.densities[0] * exp(rate * score**2)
    point = {model.x: real, Y: ONE if slope is None else NOUGHT}
    yield Bounded(where, substitute(weighted, point), real, -INFINITY, INFINITY)

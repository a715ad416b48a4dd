"""The rules that refute a check of a link. This is trusted."""

from collections.abc import Iterator

from chainproof.expressions.primitives import log
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NOUGHT,
    POSITIVE,
    ZERO,
    Condition,
    Term,
    fresh,
    number,
    substitute,
)
from chainproof.links.properties.check_rules import IMPLICATIONS, ONLY_Y, reference, require_numbers
from chainproof.links.properties.model import (
    AboutLink,
    Lacks,
    MayLack,
    Model,
    Vanishes,
    Y,
    having_value,
    log_derivative,
)
from chainproof.prover.checker.claims import (
    Continuous,
    Eventually,
    Holds,
    Regular,
    Sign,
    TermClaim,
)
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.logic_rules import Values, witnessed
from chainproof.prover.checker.proofs import require, rule


@rule
def for_parameters(claim: MayLack, values: Values) -> Iterator[TermClaim]:
    require_numbers(claim, *(value for _, value in values))
    yield from witnessed(claim.where, claim.parameters, claim.conditions, values)
    yield Lacks(claim.where, claim.model.with_parameters(dict(values)), claim.name)


@rule
def lacking_weaker(claim: Lacks, weaker: str) -> Iterator[TermClaim]:
    require((claim.name, weaker) in IMPLICATIONS)
    yield Lacks(claim.where, claim.model, weaker)


def _at(claim: Lacks, names: tuple[str, ...], outcome: Term, *places: Term) -> Iterator[TermClaim]:
    require(claim.name in names)
    require_numbers(claim, outcome, *places)
    yield from claim.model.is_outcome(claim.where, outcome)
    yield from (Regular(claim.where, place) for place in places)


@rule
def not_positive(claim: Lacks, outcome: Term, place: Term) -> Iterator[TermClaim]:
    """A density that is 0 somewhere may be log-concave in the usual sense, so that is left open."""
    may_be_zero = ("assumption-1", "log-concave")
    yield from _at(claim, (*may_be_zero, "strictly-log-concave"), outcome, place)
    yield Holds(
        claim.where,
        claim.model.at(outcome, place),
        NEGATIVE if claim.name in may_be_zero else NONPOSITIVE,
    )


@rule
def wrong_mass(claim: Lacks, place: Term, value: Term | None) -> Iterator[TermClaim]:
    yield from _at(claim, ("assumption-1",), reference(claim.model), place)
    mass, premises = having_value(claim.where, claim.model.mass(place), value)
    yield from premises
    yield Sign(claim.where, mass - 1, NONZERO)


@rule
def asymmetric(claim: Lacks, outcome: Term, place: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("assumption-2",), outcome, place)
    yield Holds(
        claim.where, claim.model.at(outcome, place) - claim.model.at(-outcome, -place), NONZERO
    )


@rule
def a_loss_rises(claim: Lacks, outcome: Term, first: Term, second: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("assumption-3",), outcome, first, second)
    rise = claim.model.at(outcome, second) - claim.model.at(outcome, first)
    yield from (Holds(claim.where, term, POSITIVE) for term in (-outcome, second - first, rise))


@rule
def losing_rises(claim: Lacks, first: Term, second: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("assumption-3-repaired",), reference(claim.model), first, second)
    before, after = (claim.model.mass(place, -1) for place in (first, second))
    yield from (
        premise for mass in (before, after) for premise in having_value(claim.where, mass, None)[1]
    )
    yield from (Sign(claim.where, term, POSITIVE) for term in (second - first, after - before))


@rule
def a_loss_lingers(claim: Lacks, outcome: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("assumption-3", "assumption-3-repaired"), outcome)
    yield Holds(claim.where, outcome, NEGATIVE)
    yield Vanishes(claim.where, claim.model, outcome, 1, does=False)


@rule
def unbounded(claim: Lacks, outcome: Term, place: Term, side: int) -> Iterator[TermClaim]:
    require(side in (1, -1))
    yield from _at(claim, ("assumption-4",), outcome, *[place] * (place.op != "infinity"))
    term = approach(claim.model.at(outcome), Y, place, side)
    yield Eventually(claim.where, term, "tends to", INFINITY)
    yield Eventually(claim.where, term, "is defined")


@rule
def bending_up(claim: Lacks, outcome: Term, place: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("log-concave", "strictly-log-concave"), outcome, place)
    f, there = claim.model.at(outcome), claim.where.given(Condition(Y - place, ZERO))
    yield Regular(there, log(f), ONLY_Y)
    yield Sign(
        there, log_derivative(f, 2), POSITIVE if claim.name == "log-concave" else NONNEGATIVE
    )


@rule
def flat_at_a_cut(claim: Lacks, outcome: Term, place: Term) -> Iterator[TermClaim]:
    """g_2 is continuous there and tends to 0, as it does for exp(-|y|^3)."""
    yield from _at(claim, ("strictly-log-concave",), outcome, place)
    f = claim.model.at(outcome)
    yield Continuous(claim.where, log(f), Y, place - number(1, 1024), place + number(1, 1024), 2)
    yield Eventually(claim.where, approach(log_derivative(f, 2), Y, place), "tends to", NOUGHT)


def chord(model: Model, outcome: Term, place: Term, step: Term) -> tuple[Term, Term]:
    """The product of f at the two ends, and the square of f in the middle."""
    return model.at(outcome, place - step) * model.at(outcome, place + step), model.at(
        outcome, place
    ) ** 2


@rule
def below_a_chord(claim: Lacks, outcome: Term, place: Term, step: Term) -> Iterator[TermClaim]:
    yield from _at(claim, ("log-concave", "strictly-log-concave"), outcome, place, step)
    ends, middle = chord(claim.model, outcome, place, step)
    yield Holds(claim.where, ends - middle, POSITIVE)


@rule
def unequal_chords(
    claim: Lacks, first: Term, second: Term, place: Term, step: Term
) -> Iterator[TermClaim]:
    """In an exponential family, log f(x; y) - log f(x'; y) is linear in y."""
    yield from (
        p for outcome in (first, second) for p in _at(claim, ("lemma-1",), outcome, place, step)
    )
    (a, b), (c, d) = (chord(claim.model, outcome, place, step) for outcome in (first, second))
    yield Holds(claim.where, a * d - b * c, NONZERO)


def diverges(claim: AboutLink, place: Term, way: int) -> Iterator[TermClaim]:
    """That at this y, f exp(s g^2) grows along the outcomes for every s > 0."""
    model, rate = claim.model, fresh("s")
    require(model.kind in ("real", "integers") and way in (1, -1))
    require_numbers(claim, place)
    f, where = model.densities[0], claim.where.given(Condition(rate, POSITIVE))
    beyond = claim.where.given(
        Condition(Y - place, ZERO), Condition(way * model.x - 2**20, POSITIVE)
    )
    yield Regular(claim.where, place)
    yield Regular(beyond, log(f), ONLY_Y)
    exponent = substitute(log(f) + rate * log_derivative(f, 1) ** 2, {Y: place})
    yield Eventually(
        where, approach(exponent, model.x, INFINITY if way > 0 else -INFINITY), "tends to", INFINITY
    )


@rule
def heavy_tail(claim: Lacks, place: Term, way: int) -> Iterator[TermClaim]:
    require(claim.name == "condition-2")
    yield from diverges(claim, place, way)

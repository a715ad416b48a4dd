"""Search for a witness that a link fails a check."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from chainproof.expressions.terms import (
    INFINITY,
    NOUGHT,
    ONE,
    POSITIVE,
    Point,
    Term,
    number,
    substitute,
)
from chainproof.links.properties import fault_rules as rules
from chainproof.links.properties.check_rules import reference
from chainproof.links.properties.model import Lacks, Model, Y, log_derivative
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search.goals import apply, guessing
from chainproof.prover.search.points import FAR_STEPS, samples, sign_at, value_at
from chainproof.prover.search.totals import value_of
from chainproof.prover.search.windows import cuts_of

_PLAIN = [
    number(n, d)
    for n, d in (
        (0, 1),
        (-1, 1),
        (1, 1),
        (-2, 1),
        (2, 1),
        (-1, 2),
        (1, 2),
        (-4, 1),
        (4, 1),
        (-3, 1),
        (3, 1),
        (-8, 1),
        (8, 1),
    )
]
_STEPS = [number(1, 4**k) for k in (0, 1, 2, 4, 6, 10, 16, 30, 60, 150)]
_MOST_OUTCOMES = 12


class Flaw(NamedTuple):
    """A rule that may refute a check, and its choices. `exact` and `values` make the witness."""

    reason: str
    exact: dict[str, Term]
    values: dict[str, Term]
    rule: Callable[..., Any]
    choices: tuple[Any, ...]
    via: str | None = None

    def proof(self, claim: Lacks, depth: int = 0) -> Step:
        if self.via is None or claim.name == self.via:
            return apply(claim, self.rule, *self.choices)
        return apply(claim, rules.lacking_weaker, self.via, last=self.proof)


def flaws(model: Model, name: str, hint: Point | None) -> Iterator[Flaw]:
    """For a link with no free parameter: at plain points, or else around a hint and far out."""
    if model.kind == "finite":
        outcomes = list(model.outcomes)
    else:
        points = samples(domain(model.outcome_range), frozenset({model.x}), _MOST_OUTCOMES)
        outcomes = [point[model.x] for point in points]
    if "sum" in model.densities[0].kinds:
        outcomes = outcomes[:3]
    if hint is None:
        return _FINDERS[name](model, outcomes, _PLAIN, _STEPS[:3])
    hinted = [
        v for variable, v in hint.items() if variable.value.text == "x" and model.kind != "finite"
    ]
    places = [hint[Y], -hint[Y]] if Y in hint else []
    for outcome in (*hinted, *outcomes[:3]) if model.kind != "finite" else outcomes:
        with guessing():
            cuts = cuts_of(domain(), model.at(outcome), Y)
            places += [
                cut + way * step for cut in cuts for step in _STEPS[2:6:3] for way in (0, 1, -1)
            ]
    places += [number(way * far) for far in FAR_STEPS[:12:2] for way in (1, -1)]
    return _FINDERS[name](
        model, [*hinted, *outcomes], [*dict.fromkeys(places), *_PLAIN[:3]], _STEPS
    )


def _sign(term: Term) -> int | None:
    return sign_at(term, {}, 1536 if term.rank[0] < 400 else 384)


def _not_positive(
    model: Model, outcomes: list[Term], places: list[Term], or_zero: bool
) -> Iterator[Flaw]:
    doubtful = [o for o in outcomes if algebra(domain()).signs(model.at(o)) != POSITIVE]
    for place, outcome in itertools.product(places, doubtful):
        if sign_at(model.at(outcome), {Y: place}) in (-1, -1 + or_zero):
            exact, values = {"x": outcome, "y": place}, {"f": model.at(outcome, place)}
            yield Flaw(
                f"f({outcome}; y) is not positive",
                exact,
                values,
                rules.not_positive,
                (outcome, place),
            )


def _mass(model: Model, outcomes: list[Term], places: list[Term], _: list[Term]) -> Iterator[Flaw]:
    for flaw in _not_positive(model, outcomes, places, or_zero=False):
        yield flaw._replace(reason=flaw.reason.replace("not positive", "negative"))
    is_plain = places is _PLAIN
    # A total takes long, and the search for a proof comes first.
    for place in places if model.kind == "finite" else () if is_plain else (places[0], *_PLAIN[:3]):
        mass, value = model.mass(place), None
        with guessing():
            if model.kind != "finite":
                mass = value = value_of(domain(), mass)
        if _sign(mass - 1):
            values = {"total_mass": mass, "excess": mass - 1}
            yield Flaw(
                "The total mass is not 1", {"y": place}, values, rules.wrong_mass, (place, value)
            )


def _asymmetry(
    model: Model, outcomes: list[Term], places: list[Term], _: list[Term]
) -> Iterator[Flaw]:
    for place, outcome in itertools.product(places[: 3 if places is _PLAIN else None], outcomes):
        values = {"f(x;y)": model.at(outcome, place), "f(-x;-y)": model.at(-outcome, -place)}
        gap = value_at(values["f(x;y)"] - values["f(-x;-y)"], {}, 128 if places is _PLAIN else 6144)
        if gap is not None and not gap.contains(0):
            yield Flaw(
                "f(x; y) is not f(-x; -y)",
                {"x": outcome, "y": place},
                values,
                rules.asymmetric,
                (outcome, place),
            )


def _rises(function: Term, places: list[Term], steps: list[Term]) -> Iterator[tuple[Term, Term]]:
    for place, step in itertools.product(places, steps):
        for first, second in ((place, place + step), (place - step, place)):
            if _sign(substitute(function, {Y: second}) - substitute(function, {Y: first})) == 1:
                yield first, second


def _losses(outcomes: list[Term]) -> list[Term]:
    return [outcome for outcome in outcomes if _sign(outcome) == -1]


def _lingering(model: Model, outcomes: list[Term]) -> Iterator[Flaw]:
    for outcome in _losses(outcomes):
        with guessing():
            if (end := limit(domain(), approach(model.at(outcome), Y, INFINITY))) is not NOUGHT:
                reason = f"f({outcome}; y) tends to {end} as y grows, not to 0"
                yield Flaw(
                    reason,
                    {"x": outcome, "y": INFINITY},
                    {"f": end},
                    rules.a_loss_lingers,
                    (outcome,),
                )


def _loss(
    model: Model, outcomes: list[Term], places: list[Term], steps: list[Term]
) -> Iterator[Flaw]:
    for outcome in _losses(outcomes)[:: -1 if model.kind == "finite" else 1]:
        for first, second in _rises(
            model.at(outcome), places, steps[:1] if places is _PLAIN else steps
        ):
            exact = {"x": outcome, "y1": first, "y2": second}
            values = {"f(x;y1)": model.at(outcome, first), "f(x;y2)": model.at(outcome, second)}
            yield Flaw(
                f"f({outcome}; y) rises from y1 to y2",
                exact,
                values,
                rules.a_loss_rises,
                (outcome, first, second),
            )
    yield from _lingering(model, outcomes) if places is not _PLAIN else ()


def _losing(
    model: Model, outcomes: list[Term], places: list[Term], steps: list[Term]
) -> Iterator[Flaw]:
    if places is _PLAIN:
        return
    yield from _lingering(model, outcomes)
    tried = (
        ([*places, *_PLAIN], steps)
        if model.kind == "finite"
        else ([*places[:1], *_PLAIN[:9]], steps[:1])
    )
    for first, second in _rises(model.mass(Y, -1), *tried):
        values = {"P(y1)": model.mass(first, -1), "P(y2)": model.mass(second, -1)}
        yield Flaw(
            "P(X < 0) rises from y1 to y2",
            {"y1": first, "y2": second},
            values,
            rules.losing_rises,
            (first, second),
        )


def _blow_up(
    model: Model, outcomes: list[Term], places: list[Term], _: list[Term]
) -> Iterator[Flaw]:
    for outcome in () if places is _PLAIN else outcomes:
        f = model.at(outcome)
        cuts = [(cut, side) for cut in cuts_of(domain(), f, Y) for side in (1, -1)]
        for place, side in ((INFINITY, 1), (-INFINITY, 1), *cuts):
            with guessing():
                if limit(domain(), approach(f, Y, place, side)) is INFINITY:
                    reason = f"f({outcome}; y) tends to infinity as y tends to {place}"
                    yield Flaw(
                        reason,
                        {"x": outcome, "y": place},
                        {"f": INFINITY},
                        rules.unbounded,
                        (outcome, place, side),
                    )


def _bend(
    model: Model, outcomes: list[Term], places: list[Term], steps: list[Term], strict: bool = False
) -> Iterator[Flaw]:
    yield from _not_positive(model, outcomes, places, or_zero=strict)
    # A sum is slow, and its kinks cannot be located, so there chords must do.
    has_sums = "sum" in model.densities[0].kinds
    for place, outcome in () if has_sums else itertools.product(places, outcomes):
        exact, g_2 = {"x": outcome, "y": place}, log_derivative(model.at(outcome), 2)
        if sign_at(g_2, {Y: place}, 384 if places is _PLAIN else 6144) in (1, 1 - strict):
            reason, values = (
                f"g_2 is {'not negative' if strict else 'positive'}",
                {"g_2": substitute(g_2, {Y: place})},
            )
            yield Flaw(reason, exact, values, rules.bending_up, (outcome, place))
    for outcome in outcomes if strict and places is not _PLAIN else ():
        for cut in cuts_of(domain(), model.at(outcome), Y):
            yield Flaw(
                "g_2 is not negative",
                {"x": outcome, "y": cut},
                {"g_2": NOUGHT},
                rules.flat_at_a_cut,
                (outcome, cut),
            )
    for step, place, outcome in (
        itertools.product(steps[1:6], places, outcomes)
        if places is not _PLAIN or (has_sums and "cases" in model.densities[0].kinds)
        else ()
    ):
        ends, middle = rules.chord(model, outcome, place, step)
        if sign_at(ends - middle, {}, 128) == 1:
            values = {
                name: model.at(outcome, place + way * step)
                for name, way in (("f_left", -1), ("f", 0), ("f_right", 1))
            }
            reason = f"log f lies below its chord from y - {step} to y + {step}"
            yield Flaw(
                reason,
                {"x": outcome, "y": place},
                values,
                rules.below_a_chord,
                (outcome, place, step),
            )


def _drift(
    model: Model, outcomes: list[Term], places: list[Term], steps: list[Term]
) -> Iterator[Flaw]:
    first = reference(model)
    for place, outcome in itertools.product(
        places[: 3 if places is _PLAIN else None], outcomes[:5]
    ):
        (a, b), (c, d) = (rules.chord(model, o, place, ONE) for o in (outcome, first))
        if (
            gap := value_at(a * d - b * c, {}, 128 if places is _PLAIN else 384)
        ) is not None and not gap.contains(0):
            reason = "It is no exponential family: log f(x; y) - log f(x'; y) bends within 1 of y"
            exact = {"x": outcome, "x'": first, "y": place}
            yield Flaw(reason, exact, {}, rules.unequal_chords, (outcome, first, place, ONE))
    yield from (flaw._replace(via="assumption-1") for flaw in _mass(model, outcomes, places, steps))


def _heavy_tail(
    model: Model, outcomes: list[Term], places: list[Term], _: list[Term]
) -> Iterator[Flaw]:
    if model.kind in ("real", "integers") and places is not _PLAIN:
        for place, way in itertools.product((NOUGHT, ONE), (1, -1)):
            reason = "f exp(g^2/t^2) grows without bound along the outcomes, whatever t is"
            exact = {"x": INFINITY if way > 0 else -INFINITY, "y": place}
            yield Flaw(reason, exact, {"moment": INFINITY}, rules.heavy_tail, (place, way))


_FINDERS: dict[str, Callable[..., Iterator[Flaw]]] = {
    "assumption-1": _mass,
    "assumption-2": _asymmetry,
    "assumption-3": _loss,
    "assumption-3-repaired": _losing,
    "assumption-4": _blow_up,
    "log-concave": _bend,
    "strictly-log-concave": functools.partial(_bend, strict=True),
    "lemma-1": _drift,
    "condition-2": _heavy_tail,
}

"""Assumptions 2 to 4 of a valid link, and the table of all checks."""

import contextlib
import functools
from collections.abc import Callable, Iterator

import sympy as sp

from chainproof.links.link import Link, x, y
from chainproof.symbolic.algebra import FAILURES, OutOfReachError, factored, is_zero
from chainproof.symbolic.asymptotics import limit, stays_bounded
from chainproof.symbolic.concavity import lemma_1, log_concave
from chainproof.symbolic.densities import (
    Density,
    Model,
    joins,
    log_derivative,
    model_of,
    original_point,
)
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, evident_signs, value_at
from chainproof.symbolic.mass import exact_integral, mass_between, unit_mass
from chainproof.symbolic.reasoning import proved, refuted, undecided, until_refuted
from chainproof.symbolic.regions import Point, Range, Region, plain_point, restricted, sample_points
from chainproof.symbolic.signs import argue, has_no_pole, shown, value_there
from chainproof.symbolic.subgaussian import condition_2
from chainproof.symbolic.witnesses import find_witness, has_sign_at, sampled_witness, witness_of
from chainproof.verdicts import Status, Verdict

_SECTIONS = 24
_LOSS = sp.Symbol("x < 0")


def decide(link: Link, name: str) -> Verdict:
    try:
        return _CHECKS[name](model_of(link))
    except FAILURES:
        return undecided("The formula is beyond the methods of the prover.")


def symmetric(model: Model) -> Verdict:
    """Assumption 2: f(x; y) = f(-x; -y)."""
    pairs = zip(model.densities, reversed(model.densities), strict=True)
    parts = (_mirrored(model, f, mirror) for f, mirror in pairs if not f.outcome.is_positive)
    return until_refuted("f(x; y) = f(-x; -y) throughout.", parts)


def _mirrored(model: Model, density: Density, mirror: Density) -> Verdict:
    image = mirror.formula.xreplace({x: -x, y: -y})
    gap = density.formula - image
    if is_zero(gap) or argue(gap, model.region).shows(ZERO):
        return proved("", [f"{density} - f({-density.outcome}; -y) cancels to 0."])
    if (point := find_witness(gap, model.region, ABOVE | BELOW)) is None:
        return undecided(
            f"{density} - f({-density.outcome}; -y) is not proved 0, nor found not to be."
        )
    values = {"f(x;y)": density.formula, "f(-x;-y)": image}
    return refuted("f(x; y) is not f(-x; -y).", model.witness(density.outcome, point, **values))


def _losses(model: Model) -> tuple[list[Density], Region]:
    if model.kind == "finite":
        return [f for f in model.densities if f.outcome < 0], model.region
    return list(model.densities), {**model.region, x: model.region[x].split(sp.S.Zero)[0]}


def losses_fade(model: Model) -> Verdict:
    """Assumption 3 as printed: for x < 0, f(x; y) falls on the whole line, to the limit 0."""
    losses, region = _losses(model)
    parts = (test(model, f, region) for test in (_falls, _vanishes) for f in losses)
    return until_refuted("For each x < 0, f(x; y) falls as y grows, and tends to 0.", parts)


def losing_fades(model: Model) -> Verdict:
    """Assumption 3 repaired: P(X < 0) falls, and f(x; y) tends to 0 for each x < 0."""
    losses, region = _losses(model)

    def parts() -> Iterator[Verdict]:
        yield from (_vanishes(model, density, region) for density in losses)
        if model.kind == "finite":
            total = sp.Add(*(density.formula for density in losses))
            yield _falls(model, Density(_LOSS, total), region)
        else:
            yield _chance_of_losing_falls(model, region)

    return until_refuted("P(X < 0) falls as y grows, and f(x; y) tends to 0 for x < 0.", parts())


def _falls(model: Model, density: Density, region: Region) -> Verdict:
    """Whether a function of y never rises."""
    try:
        pieces, steps, doubt = model.pieces(density.formula, region), [], False
    except OutOfReachError:
        gain = density.formula.xreplace({y: y + 1}) - density.formula
        if (point := sampled_witness(gain, region, ABOVE)) is None:
            raise
        return _rise(model, density, plain_point(region) | point)
    for piece in pieces:
        slope = piece.formula.diff(y).xreplace(piece.changes)
        point = sampled_witness(slope, piece.region, ABOVE)
        if point is None:
            argument = argue(slope, piece.region, strict=False)
            if argument.shows(BELOW | ZERO) and piece.is_smooth:
                steps += [f"its derivative in y is {shown(slope)}.", *argument.steps]
                continue
            point = find_witness(slope, piece.region, ABOVE)
        if point is not None:
            return _rise(model, density, {**plain_point(region), **original_point(piece, point)})
        doubt = True
    for kink, left, right in joins(pieces):
        values = [value_there(f, y, kink, region) for f in (left, density.formula, right)]
        for jump in (values[1] - values[0], values[2] - values[1]):
            if not argue(jump, region, strict=False).shows(BELOW | ZERO):
                if (point := find_witness(jump, region, ABOVE)) is not None:
                    point = plain_point(region) | point
                    return _rise(model, density, point | {y: kink.xreplace(point)})
                doubt = True
    if doubt:
        return undecided(f"{density} is not proved to fall, nor found to rise.")
    return proved("", steps, about=density)


def _rise(model: Model, density: Density, point: Point) -> Verdict:
    """Turn a point at which the function rises into two whose values show it."""
    section = density.formula.xreplace({s: value for s, value in point.items() if s != y})
    later = sp.Dummy(real=True)
    gain = section.xreplace({y: later}) - section
    for step in (sp.Rational(1, 2**power) for power in range(0, 400, 2)):
        for ends in ((point[y], point[y] + step), (point[y] - step, point[y])):
            first, second = (value_at(section, {y: end}) for end in ends)
            if has_sign_at(gain, dict(zip((y, later), ends, strict=True)), ABOVE):
                values = {"f(x;y1)": first, "f(x;y2)": second}
                outcome = density.outcome if density.outcome.free_symbols <= {x} else None
                witness = model.witness(outcome, point)
                del witness["y"]
                witness |= witness_of({"y1": ends[0], "y2": ends[1]}, **values)
                return refuted(f"{density} rises from y1 to y2.", witness)
    return undecided(f"{density} rises somewhere, but by too little to show.")


def _vanishes(model: Model, density: Density, region: Region) -> Verdict:
    """Whether f tends to 0 as y grows."""
    if limit(density.formula, y, sp.oo, region) == 0:
        return proved("", [f"{density} tends to 0 as y grows, by its leading term."])
    if model.kind == "integers" and unit_mass(model).status is Status.PROVED:
        ratio = factored(density.formula / density.formula.subs(x, 0))
        if limit(ratio, y, sp.oo, region) == 0:
            return proved("", [f"f(x; y) <= f(x; y)/f(0; y) = {shown(ratio)}, which tends to 0."])
    for point in _sections(density.formula, region):
        value = limit(density.formula.xreplace(point), y)
        if value is not None and (value.is_infinite or evident_signs(value, {}) in (ABOVE, BELOW)):
            witness = model.witness(
                density.outcome, plain_point(region) | point | {y: sp.oo}, f=value
            )
            return refuted(f"{density} tends to {shown(value)} as y grows, not to 0.", witness)
    return undecided(f"The limit of {density} as y grows could not be found.")


def _sections(formula: sp.Expr, region: Region) -> Iterator[Point]:
    others = {symbol: span for symbol, span in restricted(region, formula).items() if symbol != y}
    return sample_points(others, _SECTIONS)


def _chance_of_losing_falls(model: Model, losing: Region) -> Verdict:
    f, region = model.formula, model.region
    moves_right = model.slope is not None and evident_signs(model.slope, region) == ABOVE
    if moves_right and argue(f, region, strict=False).shows(ABOVE | ZERO):
        return proved("", [f"X is noise plus {model.slope * y}, so P(X < 0) falls as y grows."])
    with contextlib.suppress(OutOfReachError):
        if _has_rising_likelihood_ratio(model) and unit_mass(model).status is Status.PROVED:
            return proved(
                "", ["g(x; y) rises with x (a monotone likelihood ratio): P(X < 0) falls."]
            )
    if (each := _falls(model, model.densities[0], losing)).status is Status.PROVED:
        return each
    with contextlib.suppress(OutOfReachError):
        if not model.is_discrete:
            chance = Density(_LOSS, exact_integral(f, losing[x], region))
            if (exact := _falls(model, chance, region)).status is not Status.UNDECIDED:
                return exact
    last = -1 if model.kind == "integers" else 0
    for point in sample_points({s: span for s, span in region.items() if s not in (x, y)}, 3):
        places = range(-4, 5)
        chances = [mass_between(model, point | {y: at}, -sp.oo, last) for at in places]
        for at, before, after in zip(places, chances, chances[1:], strict=False):
            if before < after:
                witness = model.witness(
                    None, point | {y: sp.S(at)}, P_at_y=before, P_at_y_plus_1=after
                )
                return refuted("P(X < 0) rises from y to y + 1.", witness)
    return undecided("P(X < 0) is not proved to fall, nor found to rise.")


def _has_rising_likelihood_ratio(model: Model) -> bool:
    (piece, *others), region = model.pieces(model.formula), model.region
    score = log_derivative(piece.formula)
    if others or score.has(sp.Piecewise, sp.sign) or not argue(model.formula, region).shows(ABOVE):
        return False
    real = {**region, x: region[x]._replace(whole=False)}
    return argue(score.diff(x), real, strict=False).shows(ABOVE | ZERO)


def bounded(model: Model) -> Verdict:
    """Assumption 4: for each x, f(x; y) is bounded above in y."""
    claim = "For each x, f(x; y) is bounded in y."
    if model.is_discrete and unit_mass(model).status is Status.PROVED:
        return proved(claim, ["The outcomes are discrete and f has total mass 1, so f <= 1."])
    return until_refuted(claim, (_bounded(model, density) for density in model.densities))


def _bounded(model: Model, density: Density) -> Verdict:
    f = density.formula
    if all(_bounded_on(model, *case) for case in _cases_of_outcome(model, f)):
        return proved("", [f"{density} has no pole, and stays bounded as y goes to either end."])
    for point in _sections(f, model.region):
        section = f.xreplace(point)
        for place, side in _places_to_blow_up(section):
            if limit(section, y, place, side=side) is sp.oo:
                witness = model.witness(density.outcome, point | {y: place}, f=sp.oo)
                return refuted(f"{density} tends to infinity as y tends to {place}.", witness)
    return undecided(f"{density} is not proved bounded, nor found to be unbounded.")


def _cases_of_outcome(model: Model, f: sp.Expr) -> Iterator[tuple[sp.Expr, Region]]:
    """Split the outcomes where the tails in y are apt to change."""
    if model.kind == "finite" or model.slope is not None:
        yield f.subs(x, 0), model.region
        return
    span = model.region[x]
    for half in span._replace(open_low=True, open_high=True).split(sp.S.Zero):
        yield f, {**model.region, x: half}
    yield from ((f.subs(x, at), model.region) for at in (0, *span.closed_ends))


def _bounded_on(model: Model, f: sp.Expr, region: Region) -> bool:
    if not has_no_pole(f, region):
        return False
    for span, formula, *_ in model.pieces(f, region):
        ends = ((span.low, 1), (span.high, -1))
        if not all(stays_bounded(formula, y, end, region, side) for end, side in ends):
            return False
    return True


def _places_to_blow_up(section: sp.Expr) -> Iterator[tuple[sp.Expr, int]]:
    yield from ((end, 1) for end in (sp.oo, -sp.oo))
    for place in Range().samples()[:7]:
        if not value_at(section, {y: place}, 128).is_finite():
            yield from ((place, side) for side in (1, -1))


_CHECKS: dict[str, Callable[[Model], Verdict]] = {
    "assumption-1": unit_mass,
    "assumption-2": symmetric,
    "assumption-3": losses_fade,
    "assumption-3-repaired": losing_fades,
    "assumption-4": bounded,
    "log-concave": functools.partial(log_concave, strict=False),
    "strictly-log-concave": functools.partial(log_concave, strict=True),
    "lemma-1": lemma_1,
    "condition-2": condition_2,
}

"""Log-concavity in y, by two general theorems or directly from the sign of g_2."""

import contextlib
import functools
from collections.abc import Iterator

import sympy as sp

from chainproof.links.link import x, y
from chainproof.symbolic.algebra import OutOfReachError, is_zero
from chainproof.symbolic.asymptotics import limit
from chainproof.symbolic.branches import has_kinks
from chainproof.symbolic.densities import (
    Density,
    Model,
    Piece,
    joins,
    log_derivative,
    moving_factors,
    of_factor,
    original_point,
    piecewise_score,
)
from chainproof.symbolic.evident import (
    ABOVE,
    BELOW,
    UNKNOWN,
    ZERO,
    Signs,
    evident_signs,
    is_mixed,
    times,
)
from chainproof.symbolic.mass import unit_mass
from chainproof.symbolic.reasoning import proved, refuted, undecided, until_refuted
from chainproof.symbolic.regions import LINE, Region
from chainproof.symbolic.signs import Argument, argue, is_defined, shown, statement, value_there
from chainproof.symbolic.witnesses import find_witness, sampled_witness
from chainproof.verdicts import Status, Verdict

_CHORD = sp.Rational(1, 4)


def log_concave(model: Model, strict: bool) -> Verdict:
    """Whether f is positive and log f is concave in y; if `strict`, with g_2 < 0 throughout."""
    allowed = BELOW if strict else BELOW | ZERO
    claim = f"g_2 {'<' if strict else '<='} 0 for every outcome and every y."
    return until_refuted(claim, _each_outcome(model, allowed))


def _each_outcome(model: Model, allowed: Signs) -> Iterator[Verdict]:
    densities = model.densities
    if model.is_noise and 0 not in evident_signs(model.slope, model.region):
        yield proved("", [f"f depends on {x - model.slope * y} alone, so take x = 0."])
        densities = (Density(sp.S.Zero, model.formula.subs(x, 0)),)
    for density in densities:
        verdict = _one_outcome(model, density, allowed)
        yield verdict
        if verdict.status is Status.UNDECIDED:
            yield _by_chords(model, density)


def _one_outcome(model: Model, density: Density, allowed: Signs) -> Verdict:
    try:
        pieces = model.pieces(density.formula)
    except OutOfReachError:
        return undecided(f"The kinks of {density} could not be located exactly.")
    if len(pieces) == 1 and pieces[0].is_smooth:
        for rule in (_by_prekopa, _factor_by_factor):
            with contextlib.suppress(OutOfReachError):
                if (argument := rule(pieces[0].formula, model.region)).shows(allowed):
                    return proved(f"{density} is log-concave.", argument.steps, about=density)
        alike = density.outcome == x and not log_derivative(pieces[0].formula, 2).has(x)
        if alike and (lemma := lemma_1(model)).status is Status.PROVED:
            return lemma
    parts = (_on_piece(model, density, piece, allowed) for piece in pieces)
    tests = (_at_kink,) if 0 in allowed else (_at_kink, _bends_at_kink)
    kinks = (test(model, density, *join) for test in tests for join in joins(pieces))
    return until_refuted("", (verdict for group in (parts, kinks) for verdict in group))


def _by_chords(model: Model, density: Density) -> Verdict:
    """Three values of f can refute log-concavity, whatever kinks or zeros lie between them."""
    f = density.formula
    left, right = (f.xreplace({y: y + way * _CHORD}) for way in (-1, 1))
    if (point := sampled_witness(left * right - f**2, model.region, ABOVE)) is None:
        return undecided(f"No chord of the log of {density} was found to lie above it.")
    witness = model.witness(density.outcome, point, f_left=left, f=f, f_right=right)
    return refuted(f"log f lies below its chord from y - {_CHORD} to y + {_CHORD}.", witness)


def _on_piece(model: Model, density: Density, piece: Piece, allowed: Signs) -> Verdict:
    f = piece.formula.xreplace(piece.changes)
    about = str(density) if piece.span[:2] == LINE[:2] else f"{density} on {piece.span}"
    positive = argue(f, piece.region)
    if not positive.shows(ABOVE):
        forbidden = BELOW if 0 in allowed else BELOW | ZERO
        if (point := find_witness(f, piece.region, forbidden)) is not None:
            witness = model.witness(density.outcome, original_point(piece, point), f=piece.formula)
            return refuted(f"{density} is not positive, so log f is undefined.", witness)
        if positive.signs == ZERO:
            return undecided(f"{about} is 0, and log-concavity is defined for positive functions.")
    g_2 = log_derivative(piece.formula, 2)
    here = g_2.xreplace(piece.changes)
    point = sampled_witness(here, piece.region, UNKNOWN - allowed)
    if point is None:
        argument = argue(here, piece.region, strict=0 not in allowed)
        if argument.shows(allowed) and positive.shows(ABOVE) and piece.is_smooth:
            steps = (*positive.steps, f"g_2 = {shown(g_2)}.", *argument.steps)
            return proved("", steps, about=about)
        point = find_witness(here, piece.region, UNKNOWN - allowed)
    if point is None:
        return undecided(f"The sign of {about}, or of its g_2, could not be proved or refuted.")
    witness = model.witness(density.outcome, original_point(piece, point), g_2=g_2)
    return refuted(f"g_2 is {'positive' if 0 in allowed else 'not negative'}.", witness)


def _at_kink(
    model: Model, density: Density, kink: sp.Expr, left: sp.Expr, right: sp.Expr
) -> Verdict:
    """Where two formulas meet, f must be positive and continuous, and g must not jump up."""

    def there(expression: sp.Expr) -> sp.Expr:
        return value_there(expression, y, kink, model.region)

    values = {"f_left": there(left), "f": there(density.formula), "f_right": there(right)}
    for jump in (values["f_left"] - values["f"], values["f_right"] - values["f"]):
        if not argue(jump, model.region).shows(ZERO):
            return _refuted_at_kink(model, density, kink, jump**2, values)
    if not argue(values["f"], model.region).shows(ABOVE):
        return undecided(f"{density} is not proved positive at y = {kink}.")
    slopes = _slopes_at(model, kink, left, right)
    rise = slopes["g_right"] - slopes["g_left"]
    if not argue(rise, model.region, strict=False).shows(BELOW | ZERO):
        return _refuted_at_kink(model, density, kink, rise, slopes)
    step = f"At y = {kink}, where formulas meet, f is continuous and g changes by {shown(rise)}."
    return proved("", (step,), about=density)


def _slopes_at(model: Model, kink: sp.Expr, left: sp.Expr, right: sp.Expr) -> dict[str, sp.Expr]:
    """g on each side of a kink, where a formula may not be defined beyond its own side."""
    sides = zip(("g_left", "g_right"), (left, right), LINE.split(kink), strict=True)
    return {
        name: value_there(log_derivative(f), y, kink, {**model.region, y: half})
        for name, f, half in sides
    }


def _bends_at_kink(
    model: Model, density: Density, kink: sp.Expr, left: sp.Expr, right: sp.Expr
) -> Verdict:
    """Where two formulas meet, g_2 may exist and be 0, as it is for exp(-|y|^3)."""
    region, sides = model.region, ((left, -1), (right, 1))
    bends = [limit(log_derivative(f, 2), y, kink, region, side) for f, side in sides]
    slopes = _slopes_at(model, kink, left, right)
    bends.append(slopes["g_right"] - slopes["g_left"])
    known = [bend for bend in bends if bend is not None]
    if -sp.oo in known or any(argue(bend, region).shows(BELOW) for bend in known):
        return proved("", [f"At y = {kink}, g_2 is negative or does not exist."], about=density)
    if None in bends or (point := find_witness(sum(b**2 for b in known), region, ZERO)) is None:
        return undecided(f"At y = {kink}, g_2 is not proved negative, nor found to be 0.")
    point = model.completed(point)
    witness = model.witness(density.outcome, point | {y: kink.xreplace(point)}, g_2=sp.S.Zero)
    return refuted("g_2 is not negative.", witness)


def _refuted_at_kink(
    model: Model, density: Density, kink: sp.Expr, excess: sp.Expr, values: dict[str, sp.Expr]
) -> Verdict:
    point = find_witness(excess, model.region, ABOVE)
    if point is None:
        return undecided(f"The behaviour of {density} at y = {kink} could not be decided.")
    point = model.completed(point)
    witness = model.witness(density.outcome, point | {y: kink.xreplace(point)}, **values)
    return refuted("f jumps, or g jumps upward, where two formulas meet.", witness)


def _factor_by_factor(f: sp.Expr, region: Region) -> Argument:
    """A positive product of log-concave factors."""
    if evident_signs(f, region) != ABOVE or not is_defined(f, region):
        raise OutOfReachError
    terms = [power * of_factor(base, 2) for base, power in moving_factors(f)]
    each = [evident_signs(term, region) for term in terms]
    if not all(signs <= BELOW | ZERO for signs in each):
        raise OutOfReachError
    signs = BELOW if BELOW in each else ZERO.union(*each)
    reason = "f is positive, and each term is a quotient of polynomials of one sign in its atoms"
    return Argument(signs, (f"g_2 = {statement(sp.Add(*terms), signs)}: {reason}.",))


def _by_prekopa(f: sp.Expr, region: Region) -> Argument:
    """f is the integral of a log-concave density over a moving interval or half-line."""
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(f, deep=False)):
        if term.has(y):
            root, *others = set(_roots_of_arguments(term)) or {sp.S.Zero}
            if others:
                raise OutOfReachError
            groups[root] = groups.get(root, 0) + term
    if not f.is_Add or len(groups) not in (1, 2) or f.has(sp.Sum):
        raise OutOfReachError
    first, *second = groups
    primitive = groups[first].subs(y, y + first)
    density = _log_concave_density(primitive, tuple(region.items()))
    direction = evident_signs(primitive.diff(y), region)
    if second:
        difference = primitive.subs(y, y - first) - primitive.subs(y, y - second[0])
        oriented = times(direction, evident_signs(second[0] - first, region)) == ABOVE
        if not (oriented and is_zero(f - difference)):
            raise OutOfReachError
        span = f"between {y - first} and {y - second[0]}"
    elif limit(f, y, -min(direction) * sp.oo, region) == 0:
        span = f"from {y - first} to {-min(direction) * sp.oo}"
    else:
        raise OutOfReachError
    step = f"f is the integral of that density {span}, so it is log-concave too (Prékopa)."
    return Argument(density.signs, (*density.steps, step))


def _roots_of_arguments(term: sp.Expr) -> Iterator[sp.Expr]:
    for node in term.atoms(sp.Function, sp.Pow):
        line = node.args[0]
        if line.has(y) and not line.atoms(sp.Function) and not line.diff(y).has(y):
            yield sp.expand(-line.subs(y, 0) / line.diff(y))


@functools.lru_cache(maxsize=256)
def _log_concave_density(primitive: sp.Expr, ranges: tuple) -> Argument:
    """The signs of the second derivative of log |primitive'|, if they show log-concavity."""
    region, density = dict(ranges), primitive.diff(y)
    direction = evident_signs(density, region)
    if direction not in (ABOVE, BELOW) or not is_defined(primitive, region):
        raise OutOfReachError
    curvature = log_derivative(density, 2)
    argument = argue(curvature, region)
    if not argument.shows(BELOW | ZERO):
        raise OutOfReachError
    step = f"The density {shown(min(direction) * density)} is positive, and its log has the "
    step += f"second derivative {statement(curvature, argument.signs)}."
    return Argument(argument.signs | BELOW, (*argument.steps, step))


def lemma_1(model: Model) -> Verdict:
    """Whether f(x; y) = h(x) exp(y T(x) - A(y)) with Var T > 0, so that g_2 = -Var T < 0."""
    scores = [piecewise_score(model, f.formula) for f in model.densities]
    kinked = any(has_kinks(f.formula, y) for f in model.densities)
    other = sp.S.One if model.kind != "interval" else model.region[x].high / 2
    reference = scores[-1].subs(x, other)
    statistics = [score - reference for score in scores]
    for density, statistic in zip(model.densities, statistics, strict=True):
        drift = statistic - statistic.subs(y, 2) if kinked else statistic.diff(y)
        if not is_zero(drift):
            if (point := find_witness(drift, model.region, ABOVE | BELOW)) is None:
                return undecided("It could not be decided whether g_2 depends on the outcome.")
            witness = model.witness(density.outcome, point, drift=drift)
            reason = "g(x; y) - g(x'; y) drifts with y, so this is not an exponential family."
            return refuted(reason, witness)
    if (mass := unit_mass(model)).status is not Status.PROVED:
        return mass
    if kinked or not any(_varies(statistic, model) for statistic in statistics):
        return undecided("The statistic T is not proved to vary with the outcome.")
    steps = (
        "g(x; y) - g(x'; y) does not depend on y, so f(x; y) = h(x) exp(y T(x) - A(y)).",
        "f is positive with total mass 1, so g_2 = -A''(y) = -Var T; and T is not constant.",
    )
    return proved("This is an exponential family in y, with g_2 = -Var T < 0.", steps)


def _varies(statistic: sp.Expr, model: Model) -> bool:
    """Whether T(x) - T(x') is not 0, at some outcome x that has mass, for all parameters."""
    if not all(argue(f.formula, model.region).shows(ABOVE) for f in model.densities):
        return False
    values = [statistic.subs(x, at) for at in model.region.get(x, LINE).samples()[:3]]
    signs = (evident_signs(value, model.region) for value in values)
    return any(0 not in sign and not is_mixed(sign) for sign in signs)

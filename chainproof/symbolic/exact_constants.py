"""C1 to C5 as formulas in M and the parameters, each derived by proving where the extremum is."""

import contextlib
from collections.abc import Iterator

import sympy as sp

from chainproof.links.link import Link, x, y
from chainproof.runtime.deadline import TimeLimitError
from chainproof.symbolic.algebra import FAILURES, OutOfReachError, factored, is_zero, quotient
from chainproof.symbolic.asymptotics import limit
from chainproof.symbolic.branches import polynomial_roots, zeros_within
from chainproof.symbolic.checks import check
from chainproof.symbolic.densities import Model, log_derivative, model_of
from chainproof.symbolic.enclosures import NAMES, may_jump
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, evident_signs, is_mixed, value_at
from chainproof.symbolic.mass import exact_integral
from chainproof.symbolic.memory import derived
from chainproof.symbolic.profiles import M, half_line, profiles
from chainproof.symbolic.regions import Range, Region, plain_point, restored
from chainproof.symbolic.signs import argue, value_there
from chainproof.verdicts import Status

SECONDS = 2.0

_U = sp.Symbol("u'", positive=True)


def closed_forms(link: Link, seconds: float = SECONDS) -> dict[str, sp.Expr | None]:
    """Each constant in terms of `M` and the free parameters, or None if no formula is found.

    >>> from chainproof.links import as_link
    >>> closed_forms(as_link("bradley-terry"))["C3"]
    1/4
    """
    return {name: closed_form(link, name, seconds) for name in NAMES}


def closed_form(link: Link, name: str, seconds: float = SECONDS) -> sp.Expr | None:
    def derive() -> sp.Expr | None:
        model = model_of(link)
        with contextlib.suppress(*FAILURES):
            return restored(_DERIVATIONS[name](model), model.changes)
        return None

    with contextlib.suppress(TimeLimitError):
        return derived(link, f"formula of {name}", derive, seconds, on_disk=False)
    return None


def _holds(model: Model, name: str) -> bool:
    return check(model.link, name).status is Status.PROVED


def _tidy(expression: sp.Expr) -> sp.Expr:
    return min(expression, factored(expression), key=sp.count_ops)


def _discrepancy(model: Model) -> sp.Expr:
    if model.kind == "finite":
        return _tidy(sp.Add(*(f.subs(y, M) for outcome, f in model.densities if outcome >= 0)))
    if model.kind == "integers":
        raise OutOfReachError
    wins = model.region[x].split(sp.S.Zero)[1]
    return _tidy(exact_integral(model.formula.subs(y, M), wins, model.region))


def _greatest_size(model: Model, order: int, reach: sp.Expr) -> sp.Expr:
    signs = (-1,) if order == 2 and _holds(model, "log-concave") else (1, -1)
    if may_jump(model, sp.oo, order) or not _is_positive(model):
        raise OutOfReachError
    return _combined(sp.Max, _suprema(model, profiles(model, order, signs, False), reach))


def _is_positive(model: Model) -> bool:
    positive = (argue(f, model.region).shows(ABOVE) for _, f in model.densities)
    return _holds(model, "log-concave") or all(positive)


def _least_curvature(model: Model) -> sp.Expr:
    if not _holds(model, "log-concave"):
        raise OutOfReachError
    highest = _suprema(model, profiles(model, 2, (1,), False), M + 1, of_negative=True)
    return _combined(sp.Min, highest)


def _gaussian_norm(model: Model) -> sp.Expr:
    """A score that is normal with variance v has the norm sqrt(8 v/3)."""
    if model.is_noise and len(pieces := model.pieces(model.formula)) == 1:
        variance = -log_derivative(pieces[0].formula, 2)
        if not variance.has(x, y) and _holds(model, "assumption-1"):
            return sp.sqrt(8 * variance / 3)
    witness = check(model.link, "condition-2").witness
    if witness and witness["y"] == 0 and not model.link.parameters:
        return sp.oo
    raise OutOfReachError


def _combined(extreme: type, values: list[sp.Expr]) -> sp.Expr:
    values = list(dict.fromkeys(values))
    return values[0] if len(values) == 1 else extreme(*values, evaluate=False)


def _suprema(
    model: Model, candidates: list[sp.Expr], reach: sp.Expr, of_negative: bool = False
) -> list[sp.Expr]:
    """Values whose largest is the supremum on [0, reach]; with `of_negative`, their negatives."""
    if sp.oo in candidates:
        return [sp.oo]
    region, reach = half_line(model), sp.oo if model.is_noise else reach
    way = -1 if of_negative else 1
    leaders = _undominated(candidates, region)
    values = [v for curve in leaders for v in _highest(curve, reach, region, way)]
    return [sp.oo] if sp.oo in values and not of_negative else values


def _undominated(curves: list[sp.Expr], region: Region) -> list[sp.Expr]:
    inside = plain_point(region)
    kept: list[sp.Expr] = []
    for curve in sorted(curves, key=lambda curve: -float(value_at(curve, inside))):
        if not any(argue(leader - curve, region, False).shows(ABOVE | ZERO) for leader in kept):
            kept.append(curve)
    return kept


def _highest(curve: sp.Expr, reach: sp.Expr, region: Region, way: int) -> list[sp.Expr]:
    """Candidates for the supremum of one curve on [0, reach], each multiplied by `way`."""

    def at(place: sp.Expr) -> sp.Expr:
        if place is not sp.oo:
            return _tidy(value_there(way * curve, y, place, region))
        if (value := limit(way * curve, y, place, region)) is None:
            raise OutOfReachError
        return value

    slope = argue(curve.diff(y), region, strict=False).signs
    if not is_mixed(slope):
        return [at(reach if 1 in slope else sp.S.Zero)]
    plain, span = _in_plain_coordinate(curve, reach)
    region = {**region, _U: span._replace(high=sp.oo)}
    rise = factored(plain.diff(_U))
    turns = list(_turning_points(rise, region))
    if len(turns) == 1:
        shape = evident_signs(factored(rise * (turns[0] - _U)), region)
        if shape <= ABOVE | ZERO:
            peak = (factored(way * plain.subs(_U, turns[0])), True)
            early = (at(sp.S.Zero), _at_most(turns[0], span.low, region))
            late = (way * plain.subs(_U, span.high), span.high <= turns[0])
            return [sp.Piecewise(early, *[late] * (reach is not sp.oo), peak)]
        if shape <= BELOW | ZERO:
            turns = []
    clipped = (sp.Min(sp.Max(turn, span.low), span.high) for turn in turns)
    far = at(reach) if reach is sp.oo else way * plain.subs(_U, span.high)
    return [at(sp.S.Zero), far, *(_tidy(way * plain.subs(_U, place)) for place in clipped)]


def _in_plain_coordinate(curve: sp.Expr, reach: sp.Expr) -> tuple[sp.Expr, Range]:
    """The curve as a rational function of y, exp(k y) or cosh(k y), and the range of that."""
    atom, *others = (atom for atom in quotient(factored(curve)).atoms if atom.has(y))
    if atom == y and not others:
        return factored(curve.subs(y, _U)), Range(sp.S.Zero, reach)
    if others or not isinstance(atom, sp.exp) or not (rate := atom.exp / y).is_positive:
        raise OutOfReachError
    root = sp.sqrt(_U**2 - 1)
    even = factored(factored(curve).subs(y, sp.log(_U + root) / rate))
    if even.is_rational_function(_U):
        return even, Range(sp.S.One, sp.cosh(rate * reach))
    return factored(curve.subs(y, sp.log(_U) / rate)), Range(sp.S.One, sp.exp(rate * reach))


def _turning_points(rise: sp.Expr, region: Region) -> Iterator[sp.Expr]:
    for factor, power in quotient(rise).factors:
        if factor.has(_U) and evident_signs(factor, region) not in (ABOVE, BELOW):
            if power < 0:
                raise OutOfReachError
            for root in polynomial_roots(factor.as_poly(_U), region):
                if not evident_signs(root - region[_U].low, region) <= BELOW | ZERO:
                    yield root


def _at_most(value: sp.Expr, bound: sp.Expr, region: Region) -> sp.Basic:
    """value <= bound; as a threshold, if it depends on one parameter and crosses once."""
    gap = factored(value - bound)
    if evident_signs(gap, region) == ABOVE:
        return sp.false
    with contextlib.suppress(OutOfReachError, ValueError):
        (parameter,) = gap.free_symbols
        (cut,) = zeros_within(gap, parameter, region[parameter], region)
        halves = region[parameter].split(cut)
        sides = [evident_signs(gap.subs(parameter, half.at(sp.S.One)), {}) for half in halves]
        if sides[0] != sides[1] and is_zero(gap.subs(parameter, cut)):
            return parameter <= cut if sides[0] == BELOW else parameter >= cut
    return value <= bound


_DERIVATIONS = {
    "C1": _discrepancy,
    "C2": lambda model: _greatest_size(model, 1, M),
    "C3": lambda model: _greatest_size(model, 2, M + 1),
    "C4": _least_curvature,
    "C5": _gaussian_norm,
}

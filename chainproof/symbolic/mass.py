"""Assumption 1: f is not negative, and its total mass is 1 for every y."""

import contextlib
import functools
from collections.abc import Iterator

import sympy as sp
from flint import arb

from chainproof.links.ball_rules import NAN
from chainproof.links.link import x, y
from chainproof.symbolic.algebra import (
    FAILURES,
    OutOfReachError,
    factored,
    is_zero,
    quotient,
    shortest,
)
from chainproof.symbolic.asymptotics import limit
from chainproof.symbolic.branches import branches
from chainproof.symbolic.densities import Density, Model, original_point
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, value_at
from chainproof.symbolic.quadrature import integral
from chainproof.symbolic.reasoning import proved, refuted, undecided, until_refuted
from chainproof.symbolic.regions import Point, Range, Region, sample_points
from chainproof.symbolic.signs import argue, is_defined
from chainproof.symbolic.witnesses import find_witness
from chainproof.verdicts import Verdict

# A heavy tail can be bounded only loosely.
_TOLERANCES = (1e-13, 1e-10, 1e-6)
_PLAIN = sp.Symbol("x'", positive=True)


@functools.lru_cache(maxsize=64)
def unit_mass(model: Model) -> Verdict:
    def parts() -> Iterator[Verdict]:
        yield from (_not_negative(model, density) for density in model.densities)
        yield _total_is_one(model)

    return until_refuted("f is not negative, and its total mass is 1 for every y.", parts())


def _not_negative(model: Model, density: Density) -> Verdict:
    argument = argue(density.formula, model.region, strict=False)
    if argument.shows(ABOVE | ZERO):
        return proved("", argument.steps, about=density)
    for piece in model.pieces(density.formula):
        point = find_witness(piece.formula.xreplace(piece.changes), piece.region, BELOW)
        if point is not None:
            witness = model.witness(density.outcome, original_point(piece, point), f=piece.formula)
            return refuted(f"{density} is negative at a point.", witness)
    return undecided(f"{density} is not proved to be defined and at least 0 everywhere.")


def _total_is_one(model: Model) -> Verdict:
    total, how = None, ""
    with contextlib.suppress(OutOfReachError):
        total, how = _exact_total(model)
    if total is not None:
        if is_zero(total - 1) or argue(total - 1, model.region).shows(ZERO):
            return proved("", [f"The total mass is 1, {how}."])
        if (point := find_witness(total - 1, model.region, ABOVE | BELOW)) is not None:
            return _wrong_total(model, point, total)
    if model.kind != "finite":
        for point, mass in _sampled_totals(model):
            if mass != 1:
                return _wrong_total(model, point, mass)
    if model.kind in ("real", "interval") and _is_one_by_tables(model):
        how = "by sympy's tables of definite integrals, which rigorous quadrature bears out"
        return proved("", [f"The total mass is 1, {how}."])
    return undecided("The total mass has no closed form here, and was not found to differ from 1.")


def _wrong_total(model: Model, point: Point, total: sp.Expr | arb) -> Verdict:
    witness = model.witness(None, point, total_mass=total, excess=total - 1)
    return refuted("The total mass is not 1.", witness)


def _sampled_totals(model: Model) -> Iterator[tuple[Point, arb]]:
    others = {s: span for s, span in model.region.items() if s != x and (s != y or not model.slope)}
    for point in map(model.completed, sample_points(others, 5)):
        yield point, mass_between(model, point, -sp.oo, sp.oo)


def mass_between(model: Model, point: Point, low: sp.Expr, high: sp.Expr) -> arb:
    """A ball that holds the mass of the outcomes in [low, high], at given y and parameters."""
    point = {symbol: sp.S(value) for symbol, value in point.items() if symbol != x}
    if model.kind == "finite":
        masses = (f.formula for f in model.densities if low <= f.outcome <= high)
        return value_at(sp.Add(*masses), point)
    f = model.formula.xreplace(point)
    if f.has(sp.nan, sp.zoo):
        f = limit(model.formula.xreplace({**point, y: y}), y, point[y], {x: model.region[x]}) or f
    if model.kind == "integers":
        return value_at(sp.Sum(f, (x, low, high)), {}, 128)
    span = model.region[x]
    span = Range.closed(max(low, span.low), min(high, span.high))
    attempts = (integral(f, x, span, tolerance) for tolerance in _TOLERANCES)
    return next((mass for mass in attempts if mass.is_finite()), NAN)


def _exact_total(model: Model) -> tuple[sp.Expr, str]:
    if model.kind == "finite":
        return sp.Add(*(f.formula for f in model.densities)), "since the terms cancel exactly"
    f = model.formula if model.slope is None else model.formula.subs(y, 0)
    if model.kind == "integers":
        return _total_of_series(f, model.region)
    span = model.region[x]
    folded = shortest(f + f.subs(x, -x), factored(f + f.subs(x, -x)))
    how = "by an antiderivative in x, checked by differentiation"
    for integrand, part in sorted(
        [(f, span), (folded, span.split(sp.S.Zero)[1])], key=lambda way: sp.count_ops(way[0])
    ):
        with contextlib.suppress(OutOfReachError):
            return exact_integral(integrand, part, model.region), how
    raise OutOfReachError


def exact_integral(f: sp.Expr, span: Range, region: Region) -> sp.Expr:
    """The integral over x. Sympy proposes each antiderivative; nothing rests on its being right."""
    total = sp.S.Zero
    for part, formula in branches(f, x, {**region, x: span}):
        primitive = _antiderivative(formula)
        within = {**region, x: part} if part.low.is_number and part.high.is_number else region
        if not (is_zero(primitive.diff(x) - formula) and _is_continuous(primitive, within)):
            raise OutOfReachError
        for end, inward in ((part.low, 1), (part.high, -1)):
            value = primitive.subs(x, end) if end.is_finite else sp.nan
            if value.has(sp.nan, sp.zoo):
                value = limit(primitive, x, end, region, inward)
            if value is None or value.is_infinite:
                raise OutOfReachError
            total -= inward * value
    return total


def _antiderivative(f: sp.Expr) -> sp.Expr:
    scale, moving = f.as_independent(x, as_Add=False)
    for candidate in _candidates(moving):
        generic = candidate.replace(sp.Piecewise, lambda *branches: _generic(branches))
        if not generic.has(sp.Integral, sp.I, sp.RootSum) and is_zero(generic.diff(x) - moving):
            return scale * generic
    raise OutOfReachError


def _candidates(f: sp.Expr) -> Iterator[sp.Expr]:
    from sympy.integrals.manualintegrate import manualintegrate

    t = sp.Dummy("t", positive=True)
    with contextlib.suppress(*FAILURES):
        yield sp.Add(*map(_gaussian_antiderivative, sp.Add.make_args(sp.expand_mul(f, deep=False))))
    with contextlib.suppress(*FAILURES):
        atoms = [atom for atom in quotient(f).atoms if atom.has(x)]
        if len(atoms) == 1 and isinstance(atoms[0], sp.exp):
            rate = atoms[0].exp.diff(x)
            if not rate.has(x):
                rational = sp.cancel(factored(f).subs(x, sp.log(t) / rate) / (rate * t))
                yield sp.integrate(rational, t).subs(t, atoms[0])
        yield manualintegrate(f, x)
        yield sp.integrate(sp.powsimp(f), x)


def _gaussian_antiderivative(term: sp.Expr) -> sp.Expr:
    scale, moving = term.as_independent(x, as_Add=False)
    a, b, c = sp.Poly(sp.expand_log(sp.log(moving), force=True), x).all_coeffs()
    height = sp.exp(sp.expand(c - b**2 / (4 * a))) * sp.sqrt(-sp.pi / a) / 2
    return scale * height * sp.erf(sp.sqrt(-a) * (x + b / (2 * a)))


def _generic(branches: tuple[sp.Tuple, ...]) -> sp.Expr:
    return next(value for value, condition in branches if not isinstance(condition, sp.Eq))


def _is_continuous(primitive: sp.Expr, region: Region) -> bool:
    """In x. A zero of a denominator without x is a single y, where the mass is its limit."""
    moving = [part for part in primitive.atoms(sp.Function, sp.Pow) if part.has(x)]
    poles = (part.base**2 for part in moving if part.is_Pow and part.exp.is_negative)
    return (
        not primitive.has(sp.tan, sp.cot, sp.floor, sp.sign, sp.gamma, sp.lowergamma)
        and all(is_defined(part, region) for part in moving)
        and all(argue(pole, region).shows(ABOVE) for pole in poles)
    )


def _total_of_series(f: sp.Expr, region: Region) -> tuple[sp.Expr, str]:
    scale, moving = factored(f).as_independent(x, as_Add=False)
    for normaliser in f.atoms(sp.Sum):
        index, *ends = normaliser.limits[0]
        for way in (x, -x) if ends == [-sp.oo, sp.oo] else ():
            ratio = factored(f / normaliser.function.xreplace({index: way}))
            if not ratio.has(x):
                return ratio * normaliser, "since f is a term divided by the sum of all such terms"
    for bessel in moving.atoms(sp.besseli):
        t = factored(moving / bessel).subs(x, 1)
        if bessel.args[0] in (x, sp.Abs(x)) and is_zero(moving - bessel * t**x):
            total = scale * sp.exp(bessel.args[1] * (t + 1 / t) / 2)
            return total, "by the generating function of the Bessel functions I_k"
    halves = (_geometric_sum(f.subs(x, way * _PLAIN), region) for way in (1, -1))
    return f.subs(x, 0) + sum(halves), "as a sum of geometric series"


def _geometric_sum(term: sp.Expr, region: Region) -> sp.Expr:
    ratio = factored(term.subs(_PLAIN, _PLAIN + 1) / term)
    if ratio.has(_PLAIN) or not argue(1 - ratio**2, region).shows(ABOVE):
        raise OutOfReachError
    return term.subs(_PLAIN, 1) / (1 - ratio)


def _is_one_by_tables(model: Model) -> bool:
    """For densities with no elementary antiderivative, such as exp(-x^4)."""
    f = model.formula if model.slope is None else model.formula.subs(y, 0)
    halves = (f.subs(x, way * _PLAIN) for way in (1, -1))
    try:
        total = sp.Add(*(sp.integrate(half, (_PLAIN, 0, model.region[x].high)) for half in halves))
        exact = not total.has(sp.Integral) and sp.simplify(total) == 1
    except FAILURES:
        return False
    return exact and all(abs(mass - 1) < 1e-9 for _, mass in _sampled_totals(model))

"""Search for a point at which an expression is certified to have a forbidden sign."""

import contextlib
import math
from collections.abc import Iterator, Mapping

import sympy as sp
from flint import arb

from chainproof.symbolic.algebra import OutOfReachError, is_zero, quotient
from chainproof.symbolic.branches import branches, roots_of
from chainproof.symbolic.evident import Signs, ball_sign, value_at
from chainproof.symbolic.regions import Point, Region, restricted, sample_points
from chainproof.symbolic.scan import scan_line

Witness = dict[str, float | str]

_SAMPLES = 160
_SECTIONS = 8
_VERY_FAR = [sp.Integer(2) ** power for power in (5, 7, 8, 9, 12, 16, 30, 60, 200, 1000)]


def has_sign_at(expression: sp.Expr, point: Point, signs: Signs, most_bits: int = 8192) -> bool:
    value = value_at(expression, point, most_bits)
    if (sign := ball_sign(value)) is not None:
        return sign in signs
    # Sympy would work out 2^y in full, however large y is.
    modest = all(abs(place) <= 1024 for place in point.values())
    return 0 in signs and modest and value.is_finite() and is_zero(expression.xreplace(point))


def sampled_witness(expression: sp.Expr, region: Region, signs: Signs) -> Point | None:
    """A quick look at plain points."""
    points = sample_points(restricted(region, expression), _SAMPLES)
    return next((point for point in points if has_sign_at(expression, point, signs, 384)), None)


def find_witness(expression: sp.Expr, region: Region, signs: Signs) -> Point | None:
    """A thorough search: along whole lines, so that a narrow or distant violation is found."""
    region = restricted(region, expression)
    if not region:
        return {} if has_sign_at(expression, {}, signs) else None
    if (point := sampled_witness(expression, region, signs)) is not None:
        return point
    for variable in [v for v in reversed(region) if not region[v].whole][:2]:
        others = {symbol: span for symbol, span in region.items() if symbol != variable}
        for fixed in sample_points(others, _SECTIONS):
            for place in _suspects(expression.xreplace(fixed), variable, region, signs):
                point = fixed | {variable: place}
                if region[variable].surrounds(place) and has_sign_at(expression, point, signs):
                    return point
    return None


def _suspects(
    expression: sp.Expr, variable: sp.Symbol, region: Region, signs: Signs
) -> Iterator[sp.Expr]:
    yield from (way * far for far in _VERY_FAR for way in (1, -1))
    if not expression.has(variable):
        return
    with contextlib.suppress(OutOfReachError):
        for span, formula in branches(expression, variable, region):
            yield from (span.at(sp.S.One), span.low)
            for factor, _ in quotient(formula).factors if 0 in signs else ():
                with contextlib.suppress(OutOfReachError):
                    yield from roots_of(factor, variable, region)
            sightings = scan_line(formula, variable, span) if formula.has(variable) else ()
            yield from (found.point[variable] for found in sightings if found.sign in signs)


def witness_of(point: Mapping[sp.Symbol | str, sp.Expr], **values: sp.Expr | arb) -> Witness:
    """A point as plain data that is still exact, and approximate values there."""
    exact = {str(symbol): _plain(sp.S(value)) for symbol, value in point.items()}
    return exact | {name: _approximate(value) for name, value in values.items()}


def _plain(number: sp.Expr) -> float | str:
    if number.is_Integer and abs(number) < 2**53:
        return int(number)
    is_float = number.is_Rational and abs(number) < 1e300 and sp.Rational(float(number)) == number
    return float(number) if is_float else str(number)


def _approximate(value: sp.Expr | arb) -> float | str:
    if isinstance(value, sp.Expr):
        if value.is_infinite:
            return float(value)
        value = arb(0) if is_zero(value) else value_at(value, {})
    number = 0.0 if value.contains(0) and value.is_finite() else float(value)
    fits = math.isfinite(number) and (abs(number) > 1e-300 or value.contains(0))
    return number if fits else value.str(8, radius=False)[:40]

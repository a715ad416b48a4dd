"""Signs that exact algebra shows: a polynomial in positive atoms with coefficients of one sign."""

import functools
import itertools
import math

import sympy as sp
from flint import arb, fmpq, fmpq_mpoly

from chainproof.links.balls import ball, ball_function, precision
from chainproof.symbolic.algebra import (
    OutOfReachError,
    by_power,
    is_zero,
    product,
    quotient,
    raised,
)
from chainproof.symbolic.regions import LINE, POSITIVE, Point, Range, Region, range_of, restricted

# The signs that an expression may take.
Signs = frozenset[int]
ZERO, ABOVE, BELOW = Signs({0}), Signs({1}), Signs({-1})
UNKNOWN = ZERO | ABOVE | BELOW

_SPLITS = 6
_RISING_AND_ODD = (sp.erf, sp.atan, sp.tanh, sp.asinh)


def times(first: Signs, second: Signs) -> Signs:
    return Signs(a * b for a in first for b in second)


def is_mixed(signs: Signs) -> bool:
    return signs >= ABOVE | BELOW


def ball_sign(value: arb) -> int | None:
    return 1 if value > 0 else -1 if value < 0 else 0 if value.is_zero() else None


def value_at(expression: sp.Expr, point: Point, most_bits: int = 8192) -> arb:
    """A ball at the point, at a precision raised until its leading digits are known."""
    function, last = ball_function(expression, tuple(point)), next(reversed(point), None)
    for bits in function.precisions(most_bits):
        with precision(bits):
            value = function.taylor(list(point.values()), last, 1)[0]
        if value.is_finite() and value.rel_accuracy_bits() > 53:
            break
    return value


def evident_signs(expression: sp.Expr, region: Region) -> Signs:
    """The signs that the expression may take where it is defined; a pole leaves them unknown."""
    if expression.is_Rational:
        return Signs({(expression.p > 0) - (expression.p < 0)})
    return _evident_signs(expression, tuple(restricted(region, expression).items()))


@functools.lru_cache(maxsize=8192)
def _evident_signs(expression: sp.Expr, ranges: tuple[tuple[sp.Symbol, Range], ...]) -> Signs:
    region = dict(ranges)
    if not region:
        sign = ball_sign(value_at(expression, {}, 128))
        if sign is None:
            sign = 0 if is_zero(expression) else ball_sign(value_at(expression, {}))
        return UNKNOWN if sign is None else Signs({sign})
    if expression.is_Pow and expression.exp.is_Integer:
        signs = evident_signs(expression.base, region)
        if expression.exp > 0 or 0 not in signs:
            if not is_mixed(signs):
                return signs if expression.exp % 2 else Signs(map(abs, signs))
            if expression.exp % 2 == 0 and expression.base.is_polynomial():
                return ABOVE | ZERO
    if expression.is_Mul:
        signs = functools.reduce(times, (evident_signs(a, region) for a in expression.args))
        if not is_mixed(signs):
            return signs
    if (gap := _gap_inside_odd_function(expression)) is not None:
        return evident_signs(gap, region)
    try:
        form = quotient(expression)
        spans = [_atom_range(atom, region) for atom in form.atoms]
        below = _polynomial_signs(form.bottom, spans, _SPLITS)
        if len(below) > 1 or below == ZERO:
            return UNKNOWN
        signs = times(_polynomial_signs(form.top, spans, _SPLITS), below)
    except OutOfReachError:
        return UNKNOWN
    return UNKNOWN if is_mixed(signs) else signs


def _gap_inside_odd_function(expression: sp.Expr) -> sp.Expr | None:
    """For a rising odd F, c F(a) + c F(b) has the sign of c (a + b)."""
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(expression)]
    if len(terms) != 2:
        return None
    (c, first), (d, second) = terms
    if abs(c) == abs(d) and first.func is second.func and first.func in _RISING_AND_ODD:
        return sp.expand(c * first.args[0] + d * second.args[0])
    return None


def _atom_range(atom: sp.Expr, region: Region) -> Range:
    """A range with rational or infinite ends that holds the atom."""
    if atom.is_Symbol:
        span = range_of(atom, region)
        return span._replace(low=_rational_ends(span.low)[0], high=_rational_ends(span.high)[1])
    if atom.is_number:
        return Range.closed(*_rational_ends(atom))._replace(whole=True)
    signs = functools.partial(evident_signs, region=region)
    if isinstance(atom, sp.exp):
        return _around(signs(atom.exp), 0, 1, sp.oo)
    if atom.is_Pow:
        if signs(atom.base) != ABOVE:
            return Range.closed(0, sp.oo) if signs(atom.exp) == ABOVE else LINE
        return _around(times(signs(atom.base - 1), signs(atom.exp)), 0, 1, sp.oo)
    argument = atom.args[0]
    match atom:
        case sp.erf():
            return _around(signs(argument), -1, 0, 1)
        case sp.atan() | sp.asin():
            return _around(signs(argument), sp.Rational(-11, 7), 0, sp.Rational(11, 7))
        case sp.asinh() | sp.erfi():
            return _around(signs(argument), -sp.oo, 0, sp.oo)
        case sp.log():
            return _around(signs(argument - 1), -sp.oo, 0, sp.oo)
        case sp.sin() | sp.cos() | sp.sign():
            return Range.closed(-1, 1)
        case sp.Abs():
            return Range.closed(0, sp.oo) if 0 in signs(argument) else POSITIVE
        case sp.gamma() | sp.Sum() if signs(argument) == ABOVE:
            return POSITIVE
        case sp.besseli() if signs(argument + 1) == signs(atom.args[1]) == ABOVE:
            return POSITIVE
    return LINE


def _around(signs: Signs, low: sp.Expr | int, middle: int, high: sp.Expr | int) -> Range:
    """The range of a rising function that takes the value `middle` at 0."""
    return Range(
        sp.S(low if -1 in signs else middle),
        sp.S(high if 1 in signs else middle),
        -1 in signs or 0 not in signs,
        1 in signs or 0 not in signs,
    )


def _rational_ends(number: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    if number.is_Rational or number.is_infinite:
        return number, number
    with precision(64):
        value = ball(number)
        if not (value.is_finite() and 2**-1000 < abs(value) < 2**1000):
            return (0, sp.oo) if value > 0 else (-sp.oo, sp.oo)
        low, high = value.lower().fmpq(), value.upper().fmpq()
    return sp.Rational(int(low.p), int(low.q)), sp.Rational(int(high.p), int(high.q))


def _polynomial_signs(polynomial: fmpq_mpoly, spans: list[Range], splits: int) -> Signs:
    if polynomial.is_zero():
        return ZERO
    used = [index for index, degree in enumerate(polynomial.degrees()) if degree]
    lines = [index for index in used if spans[index][:2] == LINE[:2]]
    if not lines and (sign := _coefficient_sign(polynomial, {i: spans[i] for i in used})):
        return Signs({sign, 0} if _vanishes_at_an_end(polynomial, spans, used) else {sign})
    # Constants are marked as whole, and are narrow already.
    wide = lines or [index for index in used if not spans[index].whole]
    if not (splits and wide):
        return UNKNOWN
    index = wide[splits % len(wide)]
    span = spans[index]
    below, above = span.split(sp.S.Zero if lines else span.at(1 + abs(min(span[:2], key=abs))))
    signs = Signs()
    for half in (below, above._replace(open_low=False)):
        halved = [*spans[:index], half, *spans[index + 1 :]]
        signs |= _polynomial_signs(polynomial, halved, splits - 1)
        if is_mixed(signs):
            return UNKNOWN
    return signs


def _coefficient_sign(polynomial: fmpq_mpoly, spans: dict[int, Range]) -> int:
    """The common sign of the coefficients, once each range is mapped onto (0, oo); else 0."""
    if all(span.low >= 0 for span in spans.values()) and (sign := _common_sign(polynomial)):
        return sign
    for index, span in spans.items():
        if span[:2] != POSITIVE[:2]:
            polynomial = _onto_half_line(polynomial, index, span)
    return _common_sign(polynomial)


def _common_sign(polynomial: fmpq_mpoly) -> int:
    signs = {1 if scale > 0 else -1 for scale in polynomial.coeffs()}
    return signs.pop() if len(signs) == 1 else 0


def _onto_half_line(polynomial: fmpq_mpoly, index: int, span: Range) -> fmpq_mpoly:
    u = polynomial.context().gen(index)
    if span.bounded:
        top, bottom = _exact(span.low) + _exact(span.high) * u, 1 + u
    else:
        top, bottom = _exact(span.low) + u if span.high is sp.oo else _exact(span.high) - u, u**0
    parts = by_power(polynomial, index)
    degree = max(parts)
    if degree * degree * len(polynomial) > 10**6:
        raise OutOfReachError
    return sum(product(c, raised(top, n), raised(bottom, degree - n)) for n, c in parts.items())


def _vanishes_at_an_end(polynomial: fmpq_mpoly, spans: list[Range], used: list[int]) -> bool:
    ends = {index: spans[index].closed_ends for index in used if spans[index].closed_ends}
    if math.prod(map(len, ends.values())) > 256:
        return True
    corners = (
        dict(zip(ends, map(_exact, at), strict=True)) for at in itertools.product(*ends.values())
    )
    return any(polynomial.subs(corner).is_zero() for corner in corners)


def _exact(number: sp.Rational) -> fmpq:
    return fmpq(number.p, number.q)

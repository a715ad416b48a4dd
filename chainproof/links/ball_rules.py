"""Each operation of the formula language, on Taylor series whose coefficients are Arb balls.

A coefficient that does not exist, or cannot be bounded, is NaN: a ball that holds anything.
"""

import functools
import math
from collections.abc import Callable

import sympy as sp
from flint import arb, arb_series, ctx, fmpq

from chainproof.links.functions import erfcx

Rule = Callable[..., arb_series]

NAN = arb("nan")
_CONSTANTS = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
}


def number_ball(number: sp.Expr) -> arb:
    """An atomic number at the current precision."""
    if number.is_Rational or number.is_Float:
        exact = sp.Rational(number)
        return arb(fmpq(exact.p, exact.q))
    return _CONSTANTS[number]() if number in _CONSTANTS else NAN


def coefficients(series: arb_series) -> list[arb]:
    """Every known coefficient; Arb leaves out the zeros at the end."""
    known = series.coeffs()
    return known + [arb(0)] * (series.prec - len(known))


def from_coefficients(values: list[arb]) -> arb_series:
    return arb_series(values, prec=len(values))


def with_value(series: arb_series, value: arb) -> arb_series:
    return from_coefficients([value, *coefficients(series)[1:]])


def unknown(like: arb_series) -> arb_series:
    return from_coefficients([NAN] * max(like.prec, 1))


def _value_only(value: arb, *arguments: arb_series) -> arb_series:
    """What is left across a kink: no derivative, unless nothing varies."""
    rest = arb(0) if all(argument.length() <= 1 for argument in arguments) else NAN
    return from_coefficients([value] + [rest] * (min(a.prec for a in arguments) - 1))


def add(*terms: arb_series) -> arb_series:
    return sum(terms[1:], terms[0])


def multiply(*factors: arb_series) -> arb_series:
    return math.prod(factors[1:], start=factors[0])


def divide(top: arb_series, bottom: arb_series) -> arb_series:
    if not bottom[0].is_finite() or bottom[0].contains(0):
        return unknown(top)
    return top / bottom


def whole_power(base: arb_series, exponent: int) -> arb_series:
    if exponent == 1:
        return base
    half = whole_power(base, exponent // 2)
    if exponent % 2:
        return half * half * base
    if half[0].rel_accuracy_bits() > 8:
        return half * half
    low, high = half[0].abs_lower(), half[0].abs_upper()
    return with_value(half * half, (low * low).union(high * high).nonnegative_part())


def power(base: arb_series, exponent: arb_series) -> arb_series:
    if base[0] > 0:
        return (exponent * base.log()).exp()
    if base[0] >= 0 and exponent[0] > 0:
        top = arb(0) if base[0].is_zero() else base[0].upper() ** exponent[0]
        return _value_only(top.union(0).nonnegative_part(), base, exponent)
    if exponent.length() <= 1 and exponent[0].is_integer():
        whole = int(exponent[0].unique_fmpz())
        result = whole_power(base, abs(whole)) if whole else 1 + 0 * base
        return result if whole >= 0 else divide(1 + 0 * base, result)
    return unknown(base)


def maximum(first: arb_series, second: arb_series) -> arb_series:
    """At an exact tie, the branch that leads just to the right."""
    gap = first - second
    lead = next((c for c in gap.coeffs() if not c.is_zero()), arb(1))
    if lead > 0 or lead < 0:
        return first if lead > 0 else second
    return _value_only(first[0].max(second[0]), first, second)


def absolute(series: arb_series) -> arb_series:
    result = maximum(series, -series)
    return with_value(result, result[0].nonnegative_part())


def sign(series: arb_series) -> arb_series:
    value = series[0].sgn() if series[0].is_finite() else NAN
    if value.is_exact():
        return arb_series([value], prec=series.prec)
    return _value_only(value, series)


def floor(series: arb_series) -> arb_series:
    value = series[0].floor()
    return arb_series([value], prec=series.prec) if value.is_exact() else _value_only(value, series)


def _truth(like: arb_series, surely: bool, surely_not: bool) -> arb_series:
    """A condition is 1, 0, or a ball that holds both."""
    return arb_series([1 if surely else 0 if surely_not else arb(0.5, 0.5)], prec=like.prec)


def _equal(left: arb_series, right: arb_series) -> arb_series:
    # A formula that singles out one point has there the derivatives of its neighbours.
    gap = left - right
    crossing = gap[0].is_zero() and gap.length() > 1
    return _truth(gap, gap.length() == 0, gap[0] != 0 or crossing)


def choose(condition: arb_series, then: arb_series, otherwise: arb_series) -> arb_series:
    if condition[0].is_exact():
        return otherwise if condition[0].is_zero() else then
    terms = min(then.prec, otherwise.prec)
    return from_coefficients([then[0].union(otherwise[0])] + [NAN] * (terms - 1))


def _by_derivative(value: Callable[[arb], arb], derivative: Rule) -> Rule:
    def rule(series: arb_series) -> arb_series:
        start = value(series[0])
        if series.length() <= 1 or not start.is_finite():
            return _value_only(start, series)
        return (derivative(series) * series.derivative()).integral() + start

    return rule


def _sech(series: arb_series) -> arb_series:
    small = (-series if series[0].mid() > 0 else series).exp()
    return divide(2 * small, 1 + small * small)


def _inverse_root(series: arb_series) -> arb_series:
    return series.rsqrt() if series[0] > 0 else unknown(series)


def _reciprocal(series: arb_series) -> arb_series:
    return divide(arb_series([1], prec=series.prec), series)


def _compose(outer: list[arb], inner: arb_series) -> arb_series:
    """Substitute a series into a function, given the function's coefficients at its value."""
    if inner.length() <= 1:
        return arb_series(outer[:1], prec=inner.prec)
    return from_coefficients(outer)(with_value(inner, arb(0)))


def polygamma(order: arb_series, series: arb_series) -> arb_series:
    if order.length() > 1 or not order[0].is_integer() or not 0 <= order[0] <= 20:
        return unknown(series)
    count = int(order[0].unique_fmpz()) + 1
    outer = arb_series([series[0], 1], prec=series.prec + count).lgamma()
    for _ in range(count):
        outer = outer.derivative()
    return _compose(coefficients(outer), series)


def bessel_i(order: arb_series, series: arb_series) -> arb_series:
    if order.length() > 1:
        return _value_only(series[0].bessel_i(order[0]), order)
    # Each derivative averages the two neighbouring orders.
    count = series.prec if series.length() > 1 else 1
    row = [series[0].bessel_i(order[0] + shift) for shift in range(1 - count, count)]
    outer = []
    for degree in range(count):
        outer.append(row[len(row) // 2] / math.factorial(degree))
        row = [(low + high) / 2 for low, high in zip(row, row[2:], strict=False)]
    return _compose(outer, series)


def scaled_erfc(series: arb_series) -> arb_series:
    """exp(z^2) erfc(z). Every derivative is monotone, so the ends of a ball bound it tightly."""
    if not abs(series[0]) < 2**200:
        return unknown(series)
    ends = []
    with ctx.extraprec(
        2 * series.prec * int(abs(series[0]).upper().ceil().unique_fmpz()).bit_length()
    ):
        for end in (series[0].lower(), series[0].upper()):
            z = arb_series([end, 1], prec=series.prec)
            ends.append(coefficients((z * z).exp() * z.erfc()))
    return _compose([low.union(high) for low, high in zip(*ends, strict=True)], series)


def _odd_or_even_part(parity: int) -> Rule:
    return lambda s: (s.exp() + parity * (-s).exp()) / 2


_sinh = _by_derivative(arb.sinh, _odd_or_even_part(1))
_cosh = _by_derivative(arb.cosh, _odd_or_even_part(-1))
_tanh = _by_derivative(arb.tanh, lambda s: whole_power(_sech(s), 2))

RULES: dict[type, Rule] = {
    sp.Add: add,
    sp.Mul: multiply,
    sp.Pow: power,
    sp.exp: arb_series.exp,
    sp.log: lambda s: s.log() if s[0] > 0 else unknown(s),
    sp.sin: arb_series.sin,
    sp.cos: arb_series.cos,
    sp.tan: arb_series.tan,
    sp.sinh: _sinh,
    sp.cosh: _cosh,
    sp.tanh: _tanh,
    sp.sech: _sech,
    sp.asin: _by_derivative(arb.asin, lambda s: _inverse_root(1 - s * s)),
    sp.acos: _by_derivative(arb.acos, lambda s: -_inverse_root(1 - s * s)),
    sp.atan: _by_derivative(arb.atan, lambda s: _reciprocal(1 + whole_power(s, 2))),
    sp.asinh: _by_derivative(arb.asinh, lambda s: _inverse_root(1 + whole_power(s, 2))),
    sp.acosh: _by_derivative(arb.acosh, lambda s: _inverse_root(s * s - 1)),
    sp.atanh: _by_derivative(arb.atanh, lambda s: _reciprocal(1 - s * s)),
    sp.erf: arb_series.erf,
    sp.erfc: arb_series.erfc,
    erfcx: scaled_erfc,
    sp.erfi: arb_series.erfi,
    sp.gamma: arb_series.gamma,
    sp.loggamma: lambda s: s.lgamma() if s[0] > 0 else unknown(s),
    sp.polygamma: polygamma,
    sp.besseli: bessel_i,
    sp.Abs: absolute,
    sp.sign: sign,
    sp.floor: floor,
    sp.Max: lambda *terms: functools.reduce(maximum, terms),
    sp.Min: lambda *terms: -functools.reduce(maximum, (-term for term in terms)),
    sp.Lt: lambda a, b: _truth(a, a[0] < b[0], a[0] >= b[0]),
    sp.Le: lambda a, b: _truth(a, a[0] <= b[0], a[0] > b[0]),
    sp.Gt: lambda a, b: _truth(a, a[0] > b[0], a[0] <= b[0]),
    sp.Ge: lambda a, b: _truth(a, a[0] >= b[0], a[0] < b[0]),
    sp.Eq: _equal,
    sp.Ne: lambda a, b: 1 - _equal(a, b),
    sp.Not: lambda condition: 1 - condition,
    sp.And: multiply,
    sp.Or: lambda *conditions: 1 - multiply(*(1 - condition for condition in conditions)),
}

# Functions that are others in disguise.
SYNONYMS: dict[type, Callable[..., sp.Expr]] = {
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
    sp.coth: lambda z: 1 / sp.tanh(z),
    sp.csch: lambda z: 1 / sp.sinh(z),
    sp.acot: lambda z: sp.atan(1 / z),
    sp.acoth: lambda z: sp.atanh(1 / z),
    sp.ceiling: lambda z: -sp.floor(-z),
    sp.factorial: lambda z: sp.gamma(z + 1),
    sp.binomial: lambda n, k: sp.gamma(n + 1) / (sp.gamma(k + 1) * sp.gamma(n - k + 1)),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.Heaviside: lambda z, middle: sp.Piecewise((0, z < 0), (1, z > 0), (middle, True)),
}


def without_synonyms(expression: sp.Expr) -> sp.Expr:
    if not expression.has(*SYNONYMS):
        return expression
    return expression.replace(lambda e: e.func in SYNONYMS, lambda e: SYNONYMS[e.func](*e.args))

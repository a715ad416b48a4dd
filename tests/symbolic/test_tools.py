import contextlib
import math

import mpmath
import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from sympy import Abs, Sum, atan, cos, erf, exp, log, oo, sin, sinh, sqrt, tanh

from chainproof import Status
from chainproof.links.balls import ball_function, float_bounds, precision
from chainproof.links.link import x, y
from chainproof.runtime.deadline import TimeLimitError, time_limit
from chainproof.symbolic import infimum, is_zero, leading_term, limit, prove, supremum

k = sp.Symbol("k", integer=True)
n = sp.Symbol("n", positive=True)

formulas = st.recursive(
    st.sampled_from([y, y, 2 * y - 1, sp.Rational(1, 3), sp.S(-2)]),
    lambda inner: st.one_of(
        st.builds(lambda a, b: a + b, inner, inner),
        st.builds(lambda a, b: a * b, inner, inner),
        st.builds(lambda a, b: a / (1 + b**2), inner, inner),
        st.builds(lambda f, a: f(a), st.sampled_from([tanh, atan, erf, sin, sp.asinh]), inner),
        st.builds(lambda a: exp(-(a**2)), inner),
    ),
    max_leaves=4,
)


def precisely(expression, at):
    return expression.subs(y, at).evalf(60)


@given(formulas, st.fractions(-3, 3, max_denominator=8))
def test_taylor_coefficients_over_a_ball_hold_those_at_its_points(expression, at):
    centre = arb(float(at)) + 2**-6
    with precision(128):
        found = ball_function(expression, (y,)).taylor([centre + arb(0, 2**-5)], y, 3, centre.mid())
        for order, coefficient in enumerate(found):
            low, high = float_bounds(coefficient)
            exact = precisely(expression.diff(y, order), sp.Rational(at)) / math.factorial(order)
            assert low - 1e-50 <= exact <= high + 1e-50


@given(formulas, st.fractions(-1, 1, max_denominator=4))
def test_no_proved_sign_or_enclosure_is_contradicted(expression, level):
    values = [precisely(expression, sp.Rational(j, 3)) for j in (*range(-9, 10), -90, 90)]
    with contextlib.suppress(TimeLimitError), time_limit(1):
        assert supremum(expression, {y: (-3, 3)}).upper >= max(values[:-2]) - 1e-50
        verdict = prove(sp.Ge(expression, level, evaluate=False))
        if verdict.status is Status.PROVED:
            assert min(values) >= level - 1e-50
        elif verdict.status is Status.REFUTED:
            assert (
                precisely(expression - level, sp.S(verdict.witness.get("y", 0), rational=True)) < 0
            )


@pytest.mark.parametrize(
    ("expression", "at", "order", "exact"),
    [
        (y / sinh(y), 0, 2, -1 / 3),
        (1 / y - sp.coth(y), 0, 1, -1 / 3),
        (log(1 - erf(y)), 30, 0, float(mpmath.log(mpmath.erfc(30)))),
        (Sum(exp(k * y) / sp.factorial(k), (k, 0, oo)), 0, 2, 2 * math.e),
        (Sum(exp(k * y) * sp.besseli(Abs(k), 2), (k, -oo, oo)), 1, 0, math.exp(2 * math.cosh(1))),
        (sp.besseli(0, y), 2, 1, float(mpmath.besseli(1, 2))),
        (sp.loggamma(y), 1, 2, math.pi**2 / 6),
        (sp.Max(y, 1) * Abs(y - 3), 2, 1, -1),
    ],
)
def test_point_values(expression, at, order, exact):
    before = ctx.prec, ctx.cap
    assert ball_function(expression, (y,)).at_point([at], y, order) == pytest.approx(exact, 1e-14)
    assert (ctx.prec, ctx.cap) == before


@pytest.mark.parametrize("expression", [Sum(exp(k * y), (k, 0, oo)), log(-y), 1 / (y - 1)])
def test_what_has_no_value_gets_none(expression):
    assert math.isnan(ball_function(expression, (y,)).at_point([1]))


@pytest.mark.parametrize(
    ("relation", "where", "status"),
    [
        (1 - exp(-x) >= x / 2, {x: (0, 1)}, "proved"),
        (1 - exp(-x) > x / 2, {x: (0, 1)}, "refuted"),
        (1 - exp(-x) >= x / 2, {x: (0, 1.6)}, "refuted"),
        (log(n) <= n - 1, {}, "proved"),
        (exp(x * y) >= 1 + x * y, {}, "proved"),
        (erf(y) < erf(x), {y: (0, 1), x: sp.Interval.open(y, oo)}, "proved"),
        ((y**2 - 2) ** 2 > 0, {}, "refuted"),
        (2 * exp(-(10**6) * (y - sp.Rational(71, 7)) ** 2) < 1, {}, "refuted"),
        (n**10 > exp(n / 10**6), {n: (2, oo)}, "refuted"),
        (1 / (y**2 - 2) ** 2 > 0, {}, "undecided"),
        (sp.Eq(atan(y) + atan(1 / y), sp.pi / 2), {}, "refuted"),
    ],
)
def test_prove(relation, where, status):
    assert prove(relation, where).status == status


def test_identities():
    assert is_zero(log(1 + exp(y)) - log(1 + exp(-y)) - y)
    assert is_zero((sqrt(4 + y**2) + y) * (sqrt(1 + y**2 / 4) - y / 2) - 2)
    assert not is_zero(sqrt(y**2) - y)
    assert not is_zero(sin(y) ** 2 + cos(y) ** 2 - 1 + exp(-(10**6) - y**2))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ((1 + 1 / n) ** n, sp.E),
        (n * exp(n**2) * (1 - erf(n)), 1 / sqrt(sp.pi)),
        (log(n) / log(log(n) ** 3), oo),
        (sp.gamma(n + 1) * exp(n) / n ** (n + sp.S.Half), sqrt(2 * sp.pi)),
        (sin(n) / n, 0),
        (sin(n), None),
        (exp(x * n), None),
    ],
)
def test_limits(expression, value):
    assert limit(expression, n) == value


def test_leading_term():
    assert leading_term(sqrt(n**2 + 1) - n, n) == 1 / (2 * n)
    assert leading_term(n * (2 + sin(n)), n) is None


@pytest.mark.parametrize(
    ("found", "exact"),
    [
        (lambda: supremum(x * exp(-x), {x: (0, oo)}), 1 / math.e),
        (lambda: supremum(tanh(x - y), {y: (-1, 1)}), 1),
        (lambda: supremum(sin(x) * cos(y - x), {x: (0, 3), y: (-1, 2)}), 1),
        (lambda: supremum(-((k - sp.Rational(5, 2)) ** 2), {}), -0.25),
        (lambda: infimum(Abs(y - 1) + 2 + y / 3, {}), 7 / 3),
        (lambda: supremum(x - y, {y: (-1, 1)}), math.inf),
    ],
)
def test_extrema(found, exact):
    enclosure = found()
    assert enclosure.is_tight(1e-9)
    assert enclosure.upper == pytest.approx(exact, 1e-9)


def test_an_outer_time_limit_passes_through_inner_ones():
    with pytest.raises(TimeLimitError, match=r"0\.1 s"), time_limit(0.1):
        while True:
            with contextlib.suppress(Exception), time_limit(100):
                while True:
                    sum(range(1000))

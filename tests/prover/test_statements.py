"""Statements whose truth is known from textbooks or by a direct look, put to the public calls."""

import importlib.util
import math

import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx
from support import SHARED, needs_shared
from sympy import (
    Abs,
    E,
    Eq,
    Float,
    Max,
    Piecewise,
    Sum,
    asin,
    atan,
    binomial,
    cos,
    cosh,
    erf,
    exp,
    factorial,
    floor,
    log,
    oo,
    pi,
    polygamma,
    sign,
    sin,
    sqrt,
    tan,
    tanh,
)  # fmt: skip
from sympy import Rational as R

from chainproof import InputError
from chainproof.claims import at_point, implies, tends_to
from chainproof.symbolic import infimum, leading_term, limit, prove, supremum

x, y, p, q = sp.symbols("x y p q", real=True)
a, b, t = sp.symbols("a b t", positive=True)
j, k = sp.symbols("j k", integer=True)
n = sp.Symbol("n", integer=True, positive=True)
UNIT, OPEN = (0, 1), sp.Interval.open(0, 1)
KL = p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))
BASEL = Sum(1 / j**2, (j, 1, oo))

TRUE = {
    "Pinsker": (2 * (p - q) ** 2 <= KL, {p: UNIT, q: OPEN}),
    "Gibbs": (KL >= 0, {p: OPEN, q: OPEN}),
    "entropy": (-p * log(p) - (1 - p) * log(1 - p) <= log(2), {p: UNIT}),
    "Hoeffding": (log(1 - p + p * exp(x)) - p * x <= x**2 / 8, {p: UNIT}),
    "triangle": (Abs(x + y) <= Abs(x) + Abs(y), {}),
    "squares": (x**2 + y**2 >= 2 * x * y, {}),
    "three means": ((a + b + t) / 3 >= (a * b * t) ** R(1, 3), {}),
    "Young": (x * y <= exp(x) + y * log(y) - y, {y: sp.Interval.open(0, oo)}),
    "roots to their ends": (sqrt(x) + sqrt(1 - x) <= sqrt(2), {x: UNIT}),
    "x log x to its end": (x * log(x) >= -1 / E, {x: (0, oo)}),
    "sub-gaussian sign": (cosh(x) <= exp(x**2 / 2), {}),
    "Stirling": (factorial(n) >= (n / E) ** n, {}),
    "whole numbers": (k**2 >= k, {}),
    "floors": (floor(x) + floor(y) <= floor(x + y), {}),
    "a dependent range": (erf(y) < erf(x), {y: UNIT, x: sp.Interval.open(y, oo)}),
    "a gap": (Abs(sin(x) / x) <= 1, {x: (-1, 1)}),
    "cases": ((x <= 0) | (log(x) < x), {}),
    "an identity": (Eq(log(1 + exp(y)) - log(1 + exp(-y)), y), {}),
    "a series": (sp.Gt(BASEL, R(1644, 1000), evaluate=False), {}),
    "a decimal end": (x <= R(1, 10), {x: (0, 0.1)}),
}
FALSE = {
    "at an end": (1 - exp(-x) > x / 2, {x: UNIT}),
    "near an end": (1 - exp(-x) >= x / 2, {x: (0, 1.6)}),
    "at an irrational": ((y**2 - 2) ** 2 > 0, {}),
    "on a spike": (2 * exp(-(10**6) * (y - R(71, 7)) ** 2) < 1, {}),
    "far out": (t**10 > exp(t / 10**6), {t: (2, oo)}),
    "on one branch": (Eq(atan(y) + atan(1 / y), pi / 2), {}),
    "beyond a fold": (Eq(asin(sin(x / 1000)), x / 1000), {}),
    "beyond a jump": (Eq(atan(tan(x / 700)), x / 700), {}),
    "at one point": (Piecewise((-1, Eq(x, R(5, 7))), (1 + x**2, True)) > 0, {}),
    "by very little": (sp.Le(log(1 + exp(-200)), 0, evaluate=False), {}),
    "near the top of erf": (erf(x) < 1 - R(1, 10**30), {}),
    "below a double": (x <= 0, {x: (0, Float("1e-400"))}),
    "between doubles": (x <= R(1, 10), {x: (0, Float("0.1000000000000000000001", 30))}),
}
NOT_PROVED = {
    "a pole": (1 / (y**2 - 2) ** 2 > 0, {}),
    "no value": (log(x) <= x, {}),
    "a series' tail": (sp.Lt(BASEL, R(16449, 10000), evaluate=False), {}),
    "a divergent series": (sp.Lt(Sum(1 / j, (j, 1, oo)), 100, evaluate=False), {}),
    "an empty sum": (Sum(exp(j), (j, 1, k)) > 0, {k: (0, 5)}),
    "a jump beside a gap": (x * log(x) + sign(x) > R(1, 2), {x: (0, 1)}),
    "a floor beside a gap": (floor(x) + (1 - x) * log(1 - x) < R(1, 2), {x: (0, 1)}),
    "a spike in a gap": (sin(x) / x + Piecewise((9, Eq(x, 0)), (0, True)) <= 1, {x: (-1, 1)}),
    "a gap in a spike": (Piecewise((sin(x) / x + 9, Eq(x, 0)), (0, True)) <= 1, {x: (-1, 1)}),
    "a jump in a gap": (floor(sin(x) / x) < 1, {x: (-1, 1)}),
    "a sign in a gap": (sign(x * log(x)) < 0, {x: (0, R(1, 2))}),
    "a gap with nothing beside it": (x / Abs(x) > 0, {x: (0, y - y**2), y: (1, 2)}),
    "settled by sympy": (log(1 + exp(-200)) <= 0, {}),
    "outside the table": (sp.zeta(t + 1) + x**2 > 0, {}),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_statement_is_proved(name):
    verdict = prove(*TRUE[name])
    assert verdict.status == "proved"
    assert verdict.steps or name == "a decimal end"


@pytest.mark.parametrize("name", FALSE)
def test_a_false_statement_is_refuted(name):
    assert prove(*FALSE[name]).status == "refuted"


@pytest.mark.parametrize("name", NOT_PROVED)
def test_what_is_not_true_throughout_is_not_proved(name):
    assert prove(*NOT_PROVED[name], seconds=1).status in ("undecided", "refuted")


def test_a_witness_meets_the_assumptions_and_the_premises():
    even = sp.Symbol("even", even=True)
    witness = prove((even - 7) ** 2 > 1, given=[even > 7]).witness
    assert witness["even"] == 8
    assert prove(sp.Ne(sp.Symbol("r", prime=True), 4, evaluate=False)).status != "refuted"


@pytest.mark.parametrize(
    ("where", "given"),
    [({x: (1, 0)}, []), ({k: (R(1, 3), R(2, 3))}, []), ({}, [x > y, y > x**2 + 1])],
)
def test_an_empty_domain_is_vacuous(where, given):
    assert prove(x + k > 0, where, given).status == "vacuous"


@pytest.mark.parametrize(
    ("premises", "conclusion"),
    [
        ([x >= 1234, x <= 1235], x < 0),
        ([x <= R(1, 2**256), y >= R(1, 2**256), y <= x], y < 0),
        ([binomial(-3, k) > 0, x > binomial(-3, j)], x > 0),
        ([polygamma(n, t) > 0, x > polygamma(n + 1, t)], x > 0),
        ([polygamma(n, t) > 0, polygamma(n + 1, t) < 0], t > 5),
        ([Eq(x, R(1, 2)), Eq(x + y, 0), Eq(sp.beta(x, y), 0)], x > 5),
        ([y <= Piecewise((polygamma(21, t), polygamma(22, t) < 0), (0, True))], y <= 0),
        ([Eq(x, -3), y <= Piecewise((binomial(x, k), binomial(x, j) < 0), (0, True))], y <= 0),
        ([sp.Dummy("d", real=True) > 0], sp.Dummy("d", real=True) > 0),
    ],
)
def test_premises_that_can_be_met_prove_nothing_false(premises, conclusion):
    assert implies(premises, conclusion, seconds=1).status in ("undecided", "refuted")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: prove(x / 3 <= 0.3 * x), "Rational"),
        (lambda: prove("x > 0"), "Expected a sympy"),
        (lambda: prove(x > 0, given=5), "Expected a relation"),
        (lambda: prove(x > 0, {sp.Symbol("x"): UNIT}), "Two different symbols"),
        (lambda: prove(x > 0, {x: (0, Float(10) ** 10**9)}), "too large"),
        (lambda: prove(x > 0, seconds=0), "time limit"),
        (lambda: supremum(x, {x: (1, 0)}), "No point"),
        (lambda: at_point(x > 0, {x: 1, "y": 2}), "dictionary"),
        (lambda: at_point(k > 0, {k: 0.5}), "assumptions"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ((1 + 1 / t) ** t, E),
        (t * exp(t**2) * (1 - erf(t)), 1 / sqrt(pi)),
        (log(t) / log(log(t) ** 3), oo),
        (sp.gamma(t + 1) * exp(t) / t ** (t + R(1, 2)), sqrt(2 * pi)),
        (sin(t) / t, 0),
        (sin(t), None),
        (exp(x * t), None),
        (log(5 - t) / t, None),
        (exp(t ** (sqrt(2) - 1) - t ** (1 / (1 + sqrt(2)))), None),
    ],
)
def test_limits(expression, value):
    assert limit(expression, t) == value


@pytest.mark.parametrize("low", [n / 2, floor(n / 2), polygamma(22, n + 1) + polygamma(21, 1 / n)])
def test_a_symbol_whose_range_moves_does_not_stay_fixed(low):
    assert limit(k / n, n, oo, {k: (low, oo)}) is None
    assert tends_to(k / n, 0, n, {k: (low, oo)}).status == "undecided"


def test_a_limit_that_sympy_cannot_write_is_none():
    assert limit(binomial(R(7, 2), sp.gamma(sp.besseli(1, 2 * y + R(1, 1000)))), x, 0) is None


@pytest.mark.parametrize(
    ("fact", "excluded"), [("irrational", sqrt(2)), ("transcendental", pi), ("noninteger", R(1, 2))]
)
def test_a_witness_is_of_the_kind_declared(fact, excluded):
    v = sp.Symbol("v", **{fact: False})
    assert prove(sp.Ne(v, excluded, evaluate=False), seconds=1).status == "undecided"


def test_special_functions_of_large_numbers():
    assert limit(polygamma(1, 90000 * x**2), x, 1) == polygamma(1, 90000, evaluate=False)
    assert limit(sp.gamma(exp(t**2) * sp.erfc(t)), t, 4997, seconds=1) is None


def test_a_huge_exponent():
    assert supremum(x ** (10**5000), {x: UNIT}, seconds=1).upper >= 1


def test_a_limit_is_refuted_only_on_a_domain_with_a_point():
    assert tends_to(x + 1 / t, x + 1, t, {x: (exp(y), y)}).status == "undecided"
    assert tends_to(x + 1 / t, x + 1, t, {x: (y, exp(y))}).status == "refuted"


def test_a_long_number_is_not_shown_as_another():
    assert "(81 characters)" in prove(x < 0, {x: (10**80, 10**80)}).reason
    assert "(5001 characters)" in at_point(x < 0, {x: 10**5000}).to_json()


def test_leading_term():
    assert leading_term(sqrt(t**2 + 1) - t, t) == 1 / (2 * t)
    assert leading_term(t * (2 + sin(t)), t) is None


@pytest.mark.parametrize(
    ("find", "expression", "where", "exact"),
    [
        (supremum, x * exp(-x), {x: (0, oo)}, 1 / math.e),
        (supremum, tanh(x - y), {y: (-1, 1)}, 1),
        (supremum, sin(x) * cos(y - x), {x: (0, 3), y: (-1, 2)}, 1),
        (supremum, -((k - R(5, 2)) ** 2), {}, -0.25),
        (supremum, x - y, {y: (-1, 1)}, math.inf),
        (supremum, -y, {y: UNIT, x: (1 - y, y)}, -0.5),
        (infimum, Abs(y - 1) + 2 + y / 3, {}, 7 / 3),
        (infimum, Max(x, 1 - x), {}, 0.5),
    ],
)
def test_extrema(find, expression, where, exact):
    enclosure = find(expression, where)
    assert enclosure.is_tight(1e-9)
    assert enclosure.upper == pytest.approx(exact, 1e-9)


def test_a_series_is_enclosed_with_its_tail():
    lower, upper = supremum(Sum(x / j**3, (j, 1, oo)), {x: (1, 1)}, seconds=5)
    assert 1.2 < lower <= 1.2020569031595942 < upper < 1.21


def test_running_out_of_time_decides_nothing():
    relation, where = TRUE["Pinsker"]
    verdict = prove(relation.subs(2, R(199, 100)), where, seconds=0.001)
    assert (verdict.status, "0.001 s" in verdict.reason) == ("undecided", True)
    assert supremum(sin(x * y) * cos(x + 7 * y), seconds=1e-6) == (-math.inf, math.inf)
    assert limit(sp.gamma(t + R(1, 7)) / sp.gamma(t) / t ** R(1, 7), t, seconds=1e-6) is None


@needs_shared
def test_the_reference_lemmas_are_proved():
    source = importlib.util.spec_from_file_location("cases", SHARED / "prover-cases" / "run.py")
    source.loader.exec_module(cases := importlib.util.module_from_spec(source))
    found = cases.answers(SHARED / "prover-cases" / "statements.tsv", ["lemma_"])
    assert {mark for _, mark, _ in found} == {"right"}


def test_the_range_of_a_mere_index_rules_out_no_point():
    i, size, far = sp.Symbol("i", integer=True), sp.Symbol("size"), sp.Symbol("far", positive=True)
    six, ranges = Sum(i, (i, 1, 3)), {i: (1, size), size: (0, 3)}
    assert supremum(six - size, ranges).lower == 6
    assert limit(six * size * far / (1 + size * far), far, where=ranges) is None


def test_a_ball_with_no_whole_number_is_no_value_of_a_whole_symbol():
    i = sp.Symbol("i", integer=True)
    with ctx.workprec(300):
        near_three = 3 + arb(2) ** -200
    with pytest.raises(InputError, match="assumptions"):
        at_point(i > 100, {i: near_three})
    assert at_point(i > 100, {i: arb(3)}).status == "refuted"


def test_odd_arguments_give_an_answer_or_a_message():
    huge = sp.Integer(10) ** 5000
    assert limit(1 / x, x, 0, side=-1.0) == -oo
    assert at_point(x < 1, {x: huge * pi}).status == "refuted"
    assert at_point(x < 1, {x: arb(2) ** -(10**12)}).status != "refuted"
    for arguments in ({"seconds": 10**400}, {"where": {x: (np.array([1, 2]), 3)}}):
        with pytest.raises(InputError):
            prove(x < 1, **arguments)


def test_a_witness_shows_no_digit_that_is_not_known():
    i = sp.Symbol("i", integer=True)
    shown = prove(sp.Le(Sum(1 / i**2, (i, 1, oo)), 1, evaluate=False)).witness["left"]
    assert shown == round(math.pi**2 / 6, len(str(shown)) - 2) > 1.6

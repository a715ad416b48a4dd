"""Each rule, used soundly, and used with one of its side conditions broken."""

import pytest
import sympy as sp
from flint import fmpq
from prover import test_sum_rules
from sympy import Abs, Eq, Piecewise, Sum, atan, erf, exp, floor, log, oo, sign, sin, sqrt, tan
from sympy import Rational as R

from chainproof.expressions.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    call,
    total,
)
from chainproof.expressions.translation import condition_of, end_of
from chainproof.prover import search  # noqa: F401
from chainproof.prover.checker import claims
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.proofs import RULES, Step, check, premises_of
from chainproof.prover.search.goals import apply, find
from chainproof.runtime.deadline import TimeLimitError, budget

x, y, u = sp.symbols("x y u", real=True)
k, j = sp.symbols("k j", integer=True)
HALF = R(1, 2)
GAMMA = "Euler's second integral"


def t(value):
    """Sympy's objects as the checker's, at any depth of tuples."""
    if isinstance(value, tuple):
        return tuple(map(t, value))
    if isinstance(value, sp.Basic):
        return condition_of(value) if value.is_Relational else end_of(value)
    return value


def n(value):
    return t(sp.S(value))


def on(*relations):
    return domain(map(condition_of, relations))


def signed(expression, signs, *where):
    return claims.Sign(on(*where), n(expression), signs)


def holds(expression, signs, *where):
    return claims.Holds(on(*where), n(expression), signs)


def regular(expression, *where, smooth=()):
    return claims.Regular(on(*where), n(expression), frozenset(t(smooth)))


def exists(variables, *relations, where=()):
    return claims.Exists(on(*where), t(variables), t(relations))


def reaches(expression, level, *relations, variables=(x,)):
    return claims.Reaches(on(), t(variables), t(relations), n(expression), n(level))


def totals(body, index, low, high, value, *where):
    return claims.Total(on(*where), total(n(body), t(index), n(low), n(high)), n(value))


def window(kind, expression, *details, low=-1, high=1):
    return kind(on(), n(expression), t(x), n(low), n(high), *details)


def slope(expression, order, bound=0, strict=False, **ends):
    return window(claims.Slope, expression, order, n(bound), strict, **ends)


def in_the_end(term, does, detail=None):
    return claims.Eventually(on(), term, does, detail)


def whole_line(expression, strict=False, order=2, bound=0):
    return slope(expression, order, bound, strict, low=-oo, high=oo)


def ends(low, high):
    return n(low), n(high)


def logistic(z):
    return 1 / (1 + exp(-z))


ZERO_AT, ONE_AT = (n(0),), (n(1),)
SPIKE = Piecewise((5, Eq(x, 0)), (0, True))
DIP = Piecewise((-5, Eq(x, 0)), (0, True))
STEP_UP = Piecewise((0, x < 0), (1, True))
JUMP = STEP_UP - HALF
ALONE = (sqrt(x - 1) + 1) * (sqrt(x - 1) - 1) - x + 2
UNIT = (x >= 0, x <= 1)
RISES = (1, False, NONNEGATIVE, NONNEGATIVE)

SOUND = [
    (holds(x**2 + 1, POSITIVE), "by_cases", x, (NEGATIVE, NONNEGATIVE)),
    (holds(exp(x) - x, POSITIVE), "with_lemma", exp(x) >= 1 + x),
    (holds(x, POSITIVE, x > 1, y > 0), "forgetting", (x > 1,)),
    (holds(-1, POSITIVE, x > 1, x**2 < 1), "no_points"),
    (holds(x + 1, POSITIVE, x > 0), "changing", ((x, exp(u)),), ((u, log(x)),), ()),
    (exists((k,), k > 2), "at_point", ((k, n(3)),)),
    (exists((x,), Eq(x**3 + x, 1)), "at_crossing", (), x, n(0), n(1), x**3 + x - 1),
    (reaches(-(x**2), 0), "attained"),
    (reaches(-1 / x, 0, x > 0), "along_path", k, ((x, k),), n(0)),
    (signed(exp(x), POSITIVE), "by_ranges_or_factors"),
    (signed(log(x), ZERO, x < 0), "without_value"),
    (signed(x**2 - x * y + y**2, NONNEGATIVE), "by_arithmetic", 10**5),
    (signed(exp(x), NONNEGATIVE), "weakening", POSITIVE),
    (signed(Abs(x) - x, ZERO, x > 0), "resolving"),
    (signed(x**2 - 2 * x + 1, NONNEGATIVE), "cancelling"),
    (signed(x**3, POSITIVE, x > 0), "by_factors", (POSITIVE,)),
    (signed(x + y, POSITIVE, x > 0, y >= 0), "as_sum", (x > 0, y >= 0)),
    (claims.AtMost(on(), t(sin(x)), n(1)), "by_difference"),
    (signed(x * exp(y), POSITIVE, x > 0), "rescaling", x, y),
    (signed(x - 1, POSITIVE, x > 1), "applying", "log", x, n(1)),
    (signed(x - sin(x), NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(x - 3, POSITIVE, x >= 8), "in_the_tail", x, n(oo), 1, 8, (2, False)),
    (signed(x**2 - x + 1, POSITIVE, *UNIT), "on_cells", 1, None, 30, (0, fmpq(1, 2), None, None)),
    (holds(log(x), POSITIVE, x > 1), "plainly"),
    (claims.Holds(on(Eq(x, 0)), t(sin(x) / x), POSITIVE, on()), "filling", x, n(0)),
    (regular(Sum(1 / k**2, (k, 1, oo))), "by_form"),
    (in_the_end(1 / FAR, "tends to", n(0)), "by_expansion"),
    (totals(k, k, 1, 3, 6), "by_algebra"),
    (totals(exp(-Abs(x)), x, -oo, oo, 2), "in_two_parts", n(0), n(1)),
    (totals(exp(1 - x), x, 1, oo, 1), "shifting", n(1), 1),
    (totals(exp(-Abs(x)), x, -oo, oo, 2), "folding"),
    (totals(2 * x, x, 0, 1, 1), "by_antiderivative", u, u**2),
    (totals(1 / (k * (k + 1)), k, 1, oo, 1), "by_antiderivative", j, -1 / j),
    (totals(x * exp(-x), x, 0, oo, 1), "from_table", GAMMA, n(1), (n(2), n(1), n(1))),
    (window(claims.Continuous, Abs(x), 0), "joining_pieces", ZERO_AT),
    (window(claims.Bounded, sign(x)), "bounding_pieces", ZERO_AT),
    (slope(-Abs(x), 2), "piece_by_piece", ZERO_AT),
    (whole_line(log(logistic(x)), True), "by_prekopa", logistic(x), n(-oo), n(0)),
]  # fmt: skip

FORGED = [
    (holds(x**2, POSITIVE), "by_cases", x, (NEGATIVE, POSITIVE)),
    (holds(x, POSITIVE), "by_cases", log(x), (NEGATIVE, NONNEGATIVE)),
    (holds(x, POSITIVE), "by_cases", x, (NEGATIVE, NONNEGATIVE)),
    (holds(x, POSITIVE), "by_cases", log(x), (ANY_SIGN,)),
    (holds(x, POSITIVE), "with_lemma", x > 0),
    (holds(x, POSITIVE), "with_lemma", x**2 + 1 > x),
    (holds(x, POSITIVE, y > 0), "forgetting", ()),
    (holds(x, POSITIVE), "changing", ((x, u),), ((u, x),), ()),
    (claims.Holds(on(), t(x**2), NONNEGATIVE, on()), "changing", ((x, u),), ((u, x),), ()),
    (exists((x,), x > y), "changing", ((y, u),), ((u, y),), (x**2 + 1 > x,)),
    (holds(x**2 + 1, POSITIVE), "changing", (), ((u, log(x)),), ()),
    (exists((x,), y**2 + 1 > y), "at_point", ((x, log(y)),)),
    (exists((x, y), Eq(x, 0)), "at_crossing", (), x, n(-1), n(1), x),
    (exists((x,), Eq(x, 0)), "at_crossing", (), y, n(-1), n(1), y),
    (exists((x, y), Eq(x, y)), "at_crossing", ((y, n(0)),), x, -exp(y), n(1), x),
    (exists((x, y), Eq(x, y)), "at_crossing", ((y, x),), x, n(-1), n(1), x),
    (reaches(x - k, 9), "along_path", k, ((x, k**2),), n(oo)),
    (reaches(x, 9, x < k), "along_path", k, ((x, k - 1),), n(oo)),
    (reaches(x, 9, variables=(x, y)), "along_path", k, ((x, k),), n(oo)),
    (reaches(y, 9, variables=(x, y)), "along_path", k, ((x, y), (y, k)), n(oo)),
    (reaches(y, 9, variables=(x, y)), "along_path", k, ((x, log(-k)), (y, k)), n(oo)),
    (reaches(x + log(y), 9), "along_path", k, ((x, k),), n(oo)),
    (reaches(x, 9, x + log(y) > 0), "along_path", k, ((x, k),), n(oo)),
    (signed(x, NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), 2, *RISES[1:]),
    (signed(x, NONNEGATIVE, x > 0), "monotone", x, ends(0, x + 1), *RISES),
    (signed(k, NONNEGATIVE, k > 0), "monotone", k, ends(0, oo), *RISES),
    (signed(x, POSITIVE, x >= 8), "in_the_tail", x, n(oo), 2, 8, (2, False)),
    (regular(Piecewise((log(x - 1), x > 0), (1, True)), x > 0), "by_form"),
    (regular(k, smooth=(k,)), "by_form"),
    (regular(sp.besseli(x, 2), smooth=(x,)), "by_form"),
    (claims.Regular(on(), total(n(1), t(k), n(0), t(x))), "by_form"),
    (claims.Regular(on(), total(n(1), t(k), n(5), t(j))), "by_form"),
    (claims.Regular(on(), total(n(1), t(k), n(0), t(floor(log(x)) ** 2))), "by_form"),
    (claims.Regular(on(), total(t(exp(-(k**2))), t(k), n(oo), n(oo))), "by_form"),
    (totals(1, x, 0, 1, 1), "in_two_parts", n(-1), n(-1)),
    (totals(1, k, 0, 4, 5), "in_two_parts", n(4), n(5)),
    (totals(1, k, 0, 4, 5), "in_two_parts", n(0), n(1)),
    (totals(exp(-Abs(x)), x, -oo, oo, 2), "shifting", log(y), 1),
    (totals(1, x, 1, 0, -1), "by_antiderivative", u, u),
    (totals(x * exp(-x), x, 0, oo, 1), "from_table", "no such entry", n(1), ()),
    (window(claims.Continuous, Abs(x), 0), "joining_pieces", (x,)),
    (window(claims.Continuous, x, 0), "joining_pieces", (log(y),)),
    (slope(x**3, 1, 3 * x**2), "piece_by_piece", ()),
    (slope(-x, 1, strict=True), "piece_by_piece", ()),
    (slope(-x, 1, sqrt(y)), "piece_by_piece", ()),
    (slope(-(x**2), 2, strict=True), "piece_by_piece", ZERO_AT, (7,)),
    (whole_line(sp.log(1, evaluate=False), True), "by_prekopa", logistic(x), n(-oo), n(oo)),
    (holds(x, POSITIVE), "forgetting", (x > 0,)),
    (holds(-1, POSITIVE, x >= 1234, x <= 1235), "no_points"),
    (holds(x, POSITIVE), "changing", ((x, exp(u)),), ((u, log(x)),), ()),
    (holds(x, POSITIVE), "changing", ((x, exp(u)),), ((u, x),), ()),
    (holds(x, POSITIVE), "changing", ((x, u),), ((u, x),), (u > 0,)),
    (holds(x - y, ZERO), "changing", ((x, y),), ((y, x),), ()),
    (holds(x**2 - x, NONNEGATIVE), "changing", ((x, k),), ((k, x),), ()),
    (holds(x, POSITIVE), "changing", (), ((u, log(x)),), ()),
    (regular(Abs(x), smooth=(x,)), "changing", ((x, u),), ((u, x),), ()),
    (exists((x,), x**2 < x - 5), "changing", ((x, u),), ((u, x),), ()),
    (exists((k,), k**2 < k), "at_point", ((k, HALF),)),
    (exists((x,), x**2 < x - 5), "at_point", ((x, n(1)),)),
    (exists((x,), x > y, y > 0), "at_point", ((x, n(2)), (y, n(1)))),
    (exists((x,), Eq(JUMP, 0, evaluate=False)), "at_crossing", (), x, *ends(-1, 1), JUMP),
    (exists((x,), Eq(exp(x), x)), "at_crossing", (), x, n(0), n(1), exp(x) - x),
    (exists((x,), Eq(exp(x), x)), "at_crossing", (), x, n(0), n(1), x - exp(x)),
    (exists((x,), x**2 < x - 5), "at_crossing", (), x, n(1), n(-1), -x),
    (exists((x,), x**2 < x - 5), "at_crossing", (), x, n(-1), n(1), x),
    (exists((k,), Eq(k**2, 2, evaluate=False)), "at_crossing", (), k, n(0), n(2), k**2 - 2),
    (reaches(-(x**2), 1), "attained"),
    (reaches(x, 0, x < -1), "attained"),
    (reaches(-1 / x, 1, x > 0), "along_path", k, ((x, k),), n(0)),
    (reaches(-1 / x, 1, x > 0), "along_path", k, ((x, k),), n(1)),
    (reaches(x, 9, x < 5), "along_path", k, ((x, k),), n(oo)),
    (reaches(j**2 - j**4, R(1, 8), variables=(j,)), "along_path", k, ((j, HALF),), n(R(3, 16))),
    (reaches(x + atan(sqrt(1 - x)), 9), "along_path", k, ((x, k),), n(oo)),
    (signed(x**2, POSITIVE), "by_ranges_or_factors"),
    (signed(erf(x) - R(999, 1000), NEGATIVE), "by_ranges_or_factors"),
    (signed(sqrt(x), POSITIVE, x <= 0), "without_value"),
    (signed(x**2 - 3 * x * y + y**2, NONNEGATIVE), "by_arithmetic", 10**5),
    (signed(x**2, POSITIVE), "weakening", NONNEGATIVE),
    (signed(x, POSITIVE), "weakening", POSITIVE),
    (signed(Abs(x) - x, ZERO), "resolving"),
    (signed(x**2 - 2 * x + 1, POSITIVE), "cancelling"),
    (signed(x**3, POSITIVE), "by_factors", (ANY_SIGN,)),
    (signed(x**3, POSITIVE), "by_factors", (POSITIVE,)),
    (signed(-(x**3), POSITIVE, x > 0), "by_factors", (POSITIVE,)),
    (signed(x, POSITIVE), "as_sum", (Condition(n(1), POSITIVE),)),
    (signed(x, POSITIVE), "as_sum", (Condition(t(x), POSITIVE),)),
    (signed(x + y, POSITIVE, x > 0, y < 0), "as_sum", (x > 0, y < 0)),
    (claims.AtMost(on(), t(sin(x)), n(HALF)), "by_difference"),
    (signed(x, POSITIVE), "rescaling", n(1), x),
    (signed(x, POSITIVE), "rescaling", n(1), log(x)),
    (signed(x, POSITIVE), "rescaling", x, n(0)),
    (signed(x, POSITIVE, x > -6, x < -4), "applying", "sin", x, n(0)),
    (signed(x, POSITIVE, x < 0), "applying", "erfcx", x, n(0)),
    (signed(x, POSITIVE), "applying", "exp", n(1), n(0)),
    (signed(x, POSITIVE), "applying", "exp", x, n(0)),
    (signed(x, NONNEGATIVE), "monotone", x, ends(0, oo), *RISES),
    (signed(x - 1, NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(x - 1, NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), 1, True, *RISES[2:]),
    (signed(-x, NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(-x, NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES[:3], NEGATIVE),
    (signed(x, NONNEGATIVE, x < 0), "monotone", x, ends(-oo, 0), -1, *RISES[1:]),
    (signed(atan(tan(x)), NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(1 / (1 - x), NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(-sign(x), NONNEGATIVE, x > 0), "monotone", x, ends(0, oo), *RISES),
    (signed(x**2, ZERO, x > 0), "monotone", x, ends(0, oo), 1, False, ZERO, NONNEGATIVE),
    (signed(x - 30, POSITIVE, x >= 8), "in_the_tail", x, n(oo), 1, 8, (2, False)),
    (signed(x - 3, POSITIVE), "in_the_tail", x, n(oo), 1, 8, (2, False)),
    (signed(x, POSITIVE, x <= R(1, 8)), "in_the_tail", x, n(0), 1, 8, (2, False)),
    (signed(1 - x, POSITIVE, x > 0), "in_the_tail", x, n(0), 1, 8, (2, False)),
    (signed(x - HALF, POSITIVE, *UNIT), "on_cells", 1, None, 30, None),
    (signed(x - HALF, POSITIVE, *UNIT), "on_cells", 1, None, 30, (0, fmpq(3, 4), None, None)),
    (signed(HALF - x, POSITIVE, *UNIT), "on_cells", 1, None, 30, (0, fmpq(1, 4), None, None)),
    (signed(x, POSITIVE, *UNIT), "on_cells", 1, None, 30, None),
    (signed(x - 2, POSITIVE, *UNIT), "on_cells", -1, None, 30, None),
    (signed(2 - x, POSITIVE, x >= 0), "on_cells", 1, None, 30, None),
    (signed(Sum(1 / k**2, (k, 1, oo)) - R(16449, 10000), NEGATIVE), "on_cells", -1, None, 8, None),
    (holds(sqrt(x), NONNEGATIVE), "plainly"),
    (holds(x, NONNEGATIVE), "plainly"),
    (holds(sin(x) / x, POSITIVE, Eq(x, 0)), "filling", x, n(0)),
    (claims.Holds(on(Eq(x, 0)), t(SPIKE), ZERO, on()), "filling", x, n(0)),
    (claims.Holds(on(Eq(x, 0)), t(Abs(x) / x), POSITIVE, on()), "filling", x, n(0)),
    (claims.Holds(on(), t(sin(x) / x), POSITIVE, on()), "filling", x, n(0)),
    (claims.Holds(on(Eq(y, 0)), t(x / (x + y)), POSITIVE, on(x >= 0, y >= 0)), "filling", x, n(0)),
    (claims.Holds(on(Eq(x, 0)), t(ALONE), ZERO, on(x**3 >= x**2)), "filling", x, n(0)),
    (exists((x,), x > y), "with_lemma", x**2 + 1 > x),
    (exists((x,), x > y), "changing", ((y, x),), ((x, y),), ()),
    (signed(1 + x**2, POSITIVE), "monotone", x, ends(-oo, oo), *RISES),
    (totals(1, k, 0, 4, 5), "in_two_parts", n(R(3, 2)), n(2)),
    (claims.Sign(on(Eq(y, 1)), call("bessel", -1, t(y)), POSITIVE), "without_value"),
    (holds(x, POSITIVE, x > 0), "by_cases", call("root", t(x), fmpq(3, 2)), (ANY_SIGN,)),
    *((regular(e), "by_form") for e in (1 / x, log(x**2), exp(sqrt(x)), sp.asin(x), tan(x))),
    (regular(Piecewise((1, x > 0), (log(x), True))), "by_form"),
    (regular(Piecewise((1, x > 0))), "by_form"),
    (regular(Piecewise((1, log(x) > 0), (2, True))), "by_form"),
    *((regular(e, smooth=(x,)), "by_form") for e in (Abs(x), floor(x), sqrt(x**4 + x**2), SPIKE)),
    (regular(Sum(1 / k, (k, 1, oo))), "by_form"),
    (regular(Sum(1 / (k - 5) ** 2, (k, 1, oo))), "by_form"),
    (regular(Sum(exp(k), (k, -oo, oo))), "by_form"),
    (regular(Sum(exp(-k), (k, -oo, oo))), "by_form"),
    (regular(Sum(exp(k * x), (k, 0, oo)), smooth=(x,)), "by_form"),
    (regular(Sum((2 + sin(k**3 * x)) / k**2, (k, 1, oo)), smooth=(x,)), "by_form"),
    (in_the_end(1 / FAR, "tends to", n(1)), "by_expansion"),
    (in_the_end(FAR, "is bounded"), "by_expansion"),
    (in_the_end(5 - FAR, "has signs", POSITIVE), "by_expansion"),
    (in_the_end(t(x), "has signs", POSITIVE), "by_expansion"),
    (in_the_end(call("exp", call("log", 5 - FAR)), "is defined"), "by_expansion"),
    (in_the_end(FAR + t(log(x)), "is defined"), "by_expansion"),
    (in_the_end(FAR, "does something else"), "by_expansion"),
    (totals(k, k, 1, 3, 7), "by_algebra"),
    (totals(exp(-Abs(x)), x, -oo, oo, 3), "in_two_parts", n(0), n(1)),
    (totals(exp(-Abs(x)), x, -oo, oo, 3), "in_two_parts", n(0), n(2)),
    (totals(1, k, 0, 4, 6), "in_two_parts", n(2), n(3)),
    (totals(exp(1 - x), x, 1, oo, exp(1)), "shifting", n(1), 1),
    (totals(exp(-x), x, 0, oo, HALF), "shifting", n(0), 2),
    (totals(x, x, -oo, oo, 0), "folding"),
    (totals(exp(-Abs(x)), x, -1, oo, 2), "folding"),
    (totals(exp(-Abs(x)), x, -oo, oo, 1), "folding"),
    (totals(2 * x, x, 0, 1, 2), "by_antiderivative", u, u**2),
    (totals(2 * x, x, 0, 1, 2), "by_antiderivative", u, 2 * u),
    (totals(1, x, -1, 1, 4), "by_antiderivative", u, u + sign(u)),
    (totals(1 / x**2, x, -1, 1, -2), "by_antiderivative", u, -1 / u),
    (totals(1 / k**2, k, 1, oo, 1), "by_antiderivative", j, -1 / j),
    (totals(1 / (k * (k + 1)), k, 1, 3, R(2, 3)), "by_antiderivative", j, -1 / j),
    (totals(x * exp(-x), x, 0, oo, 2), "from_table", GAMMA, n(1), (n(2), n(1), n(1))),
    (totals(x**2 * exp(-x), x, 0, oo, 1), "from_table", GAMMA, n(1), (n(2), n(1), n(1))),
    (totals(x * exp(-x), x, 1, oo, 1), "from_table", GAMMA, n(1), (n(2), n(1), n(1))),
    (totals(exp(-1 / x) / x**2, x, 0, oo, -1), "from_table", GAMMA, n(1), (n(-1), n(1), n(-1))),
    (window(claims.Continuous, sign(x), 0), "joining_pieces", ()),
    (window(claims.Continuous, STEP_UP, 0), "joining_pieces", ZERO_AT),
    (window(claims.Continuous, SPIKE, 0), "joining_pieces", ZERO_AT),
    (window(claims.Continuous, Abs(x), 1), "joining_pieces", ZERO_AT),
    (window(claims.Continuous, sign(x), 0), "joining_pieces", (log(sp.S(2)) - 5,)),
    (window(claims.Bounded, 1 / x), "bounding_pieces", ()),
    (window(claims.Bounded, 1 / x), "bounding_pieces", ZERO_AT),
    (window(claims.Bounded, 1 / (1 - x)), "bounding_pieces", ()),
    (window(claims.Bounded, x, high=oo), "bounding_pieces", ()),
    (slope(x, 1), "piece_by_piece", ()),
    (slope(STEP_UP, 1), "piece_by_piece", ()),
    (slope(STEP_UP, 1), "piece_by_piece", ZERO_AT),
    (slope(SPIKE, 1), "piece_by_piece", ZERO_AT),
    (slope(DIP, 1), "piece_by_piece", ZERO_AT),
    (slope(Abs(x), 2), "piece_by_piece", ZERO_AT),
    (slope(STEP_UP, 2), "piece_by_piece", ZERO_AT),
    (slope(x, 2, strict=True), "piece_by_piece", (), ()),
    *((slope(-(x**4), 2, strict=True), "piece_by_piece", ZERO_AT, (b,)) for b in (-1, 0, 1)),
    (whole_line(log(1 + exp(x))), "by_prekopa", logistic(x), n(-oo), n(0)),
    (whole_line(log(HALF + atan(x) / sp.pi)), "by_prekopa", atan(x) / sp.pi, n(-oo), n(0)),
    (whole_line(log(logistic(x)), bound=-1), "by_prekopa", logistic(x), n(-oo), n(0)),
    (whole_line(log(logistic(x)), order=1), "by_prekopa", logistic(x), n(-oo), n(0)),
    (whole_line(log(exp(x + 1) - exp(x)), True), "by_prekopa", exp(x), n(0), n(1)),
    (whole_line(log(exp(x - 1) - exp(x))), "by_prekopa", exp(x), n(0), n(-1)),
    (whole_line(log(exp(x + exp(x)) - exp(x))), "by_prekopa", exp(x), n(0), exp(x)),
]  # fmt: skip


def found(claim, depth):
    if isinstance(claim, claims.Exists):
        return apply(claim, RULES["at_point"][1], ((t(x), n(0)),))
    return find(claim, depth)


def is_accepted(claim, rule, *choices):
    """The search supplies the premises, so only the rule itself can stand in the way."""
    try:
        with budget(3):
            check(claim, apply(claim, RULES[rule][1], *t(choices), each=found))
    except (OutOfReachError, TimeLimitError):
        return False
    return True


@pytest.mark.parametrize("row", SOUND, ids=lambda row: row[1])
def test_a_sound_step_is_accepted(row):
    assert is_accepted(*row)


@pytest.mark.parametrize("row", FORGED, ids=lambda row: row[1])
def test_a_forged_step_is_rejected(row):
    assert not is_accepted(*row)


@pytest.mark.parametrize(
    ("rule", "needs"),
    [
        ("by_cases", "Regular Holds Holds"),
        ("in_two_parts", "Regular Regular Total Total"),
        ("shifting", "Regular Total"),
        ("folding", "Regular Holds Total"),
        ("joining_pieces", "Regular Regular Regular Regular Regular Holds Holds"),
        ("by_prekopa", "Regular Regular Sign Holds"),
    ],
)
def test_premises_that_others_usually_imply_are_still_asked_for(rule, needs):
    claim, _, *choices = next(row for row in SOUND if row[1] == rule)
    assert [type(p).__name__ for p in premises_of(claim, rule, t(tuple(choices)))] == needs.split()


def test_every_general_rule_is_tried_both_ways():
    general = {name for name, (_, rule) in RULES.items() if ".checker." in rule.__module__}
    sound = [*SOUND, *test_sum_rules.SOUND]
    forged = [*FORGED, *test_sum_rules.FORGED, *test_sum_rules.REFUSED]
    assert {row[1] for row in sound} == {row[1] for row in forged} == general


@pytest.mark.parametrize(
    ("claim", "step"),
    [
        (holds(x, POSITIVE), Step("plainly")),
        (holds(x, POSITIVE), Step("trust me")),
        (holds(sqrt(x), NONNEGATIVE), Step("by_ranges_or_factors")),
        (signed(x, NONZERO), Step("weakening", (POSITIVE,), (Step("by_ranges_or_factors"),))),
        (signed(exp(x), NONPOSITIVE), Step("weakening", (NONPOSITIVE,), ())),
        (signed(2 - x, POSITIVE, *UNIT), Step("on_cells", (1, None, 30, (0, 0.5, None, None)))),
    ],
)
def test_a_malformed_proof_is_rejected(claim, step):
    with pytest.raises(OutOfReachError):
        check(claim, step)

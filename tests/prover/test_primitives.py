"""Every field of every record in the table of functions, against mpmath."""

import contextlib
import itertools

import mpmath as mp
import numpy as np
import pytest
from flint import arb, arb_series, fmpq

from chainproof.expressions.balls import float_bounds, precision
from chainproof.expressions.primitives import (
    BOUNDED,
    DERIVED,
    FUNCTIONS,
    PRIMITIVES,
    bessel_of_large_order,
)
from chainproof.expressions.terms import UNKNOWN, number, variable

TRUTH = {
    **{name: getattr(mp, name) for name in FUNCTIONS if hasattr(mp, name)},
    "pi": lambda: +mp.pi,
    "EulerGamma": lambda: +mp.euler,
    "root": lambda z, degree: z ** (1 / mp.mpf(degree)),
    "erfcx": lambda z: mp.exp(z**2) * mp.erfc(z),
    "loggamma": lambda z: mp.loggamma(z) if z > 0 else mp.nan,
    "polygamma": lambda z, order: mp.psi(order, z) if z > 0 else mp.nan,
    "bessel": lambda z, order: mp.besseli(order, z),
    "besseli": lambda z, order: mp.besseli(order, z),
    "coatan": lambda z: mp.pi / 2 - mp.atan(z),
    "real_power": mp.power,
}
ORDERS = {
    "root": [2, 3],
    "polygamma": [0, 1, 3],
    "bessel": [0, 3],
    "besseli": [fmpq(1, 2), 2],
    "real_power": [fmpq(5, 2), 3, fmpq(1, 128)],
    "binomial": [2, fmpq(1, 2)],
}
CASES = [
    (name, rest)
    for name in sorted(FUNCTIONS.keys() - {"pi", "EulerGamma"})
    for rest in ([(fmpq(o),) for o in ORDERS[name]] if name in ORDERS else [()])
]
PLACES = sorted(fmpq(way * n, 64) for way in (1, -1) for n in (1, 20, 63, 65, 94, 101, 201, 333))
Z = variable("z", owner=0)


def each(keep):
    chosen = [case for case in CASES if keep(FUNCTIONS[case[0]])]
    return pytest.mark.parametrize(("name", "rest"), chosen, ids=str)


def having(field):
    return each(lambda record: getattr(record, field, None))


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(60), precision(200):
        yield


def real(fraction):
    return mp.mpf(int(fraction.p)) / int(fraction.q)


def truth(name, z, rest=()):
    found = TRUTH[name](real(z) if isinstance(z, fmpq) else z, *map(real, rest))
    return mp.re(found) if mp.im(found) == 0 else mp.nan


def inside(name, rest, places=PLACES):
    return [z for z in places if mp.isfinite(truth(name, z, rest))]


def value(term, z, bounded=0):
    if term.op in ("number", "variable"):
        return real(term.value if term.op == "number" else fmpq(bounded) if term is BOUNDED else z)
    if term.op == "cases":
        return value(term.args[2 + int(mp.sign(value(term.args[0], z)))], z, bounded)
    parts = [value(argument, z, bounded) for argument in term.args]
    if term.op == "call":
        return TRUTH[term.value](*parts)
    if term.op == "power":
        return parts[0] ** term.value
    return {"add": mp.fsum, "multiply": mp.fprod}.get(term.op, lambda _: mp.nan)(parts)


def contains(ball, exact):
    return ball.overlaps(arb(mp.nstr(exact, 55)) + arb(0, 1e-40) * (1 + abs(ball)))


def test_constants():
    for name in ("pi", "EulerGamma"):
        assert contains(PRIMITIVES[name].ball(), TRUTH[name]())
        assert PRIMITIVES[name].floats() == float(TRUTH[name]())


@each(lambda record: True)
def test_floats_and_derivatives(name, rest):
    record = FUNCTIONS[name]
    slope = record.partials(Z, *map(number, rest))[0]
    for z in inside(name, rest):
        if name in ("gamma", "binomial") and z < len(rest):
            continue
        exact, found = (
            truth(name, z, rest),
            record.floats(*(np.array([float(a)]) for a in (z, *rest))),
        )
        slack = abs(exact) * record.roundings * 2.0**-53 * (1 + (name == "erfc") * float(z * z))
        slack += 2.0**-53 * (name == "loggamma")
        assert abs(found[0] - exact) <= 2 * slack, z
        derivative = mp.diff(lambda at: truth(name, at, rest), real(z))
        assert mp.almosteq(value(slope, z), derivative, 1e-30), z
        assert not record.growth or abs(derivative / exact) <= record.growth(float(z)) + 1e-30, z


@having("definition")
def test_definitions(name, rest):
    for form in filter(None, (DERIVED[name].definition, DERIVED[name].for_values)):
        for z in PLACES:
            found, exact = value(form(Z, *map(number, rest)), z), truth(name, z, rest)
            is_known = mp.isfinite(found) and mp.im(found) == 0
            assert not is_known or mp.almosteq(found, exact, 1e-40), z
            assert is_known or z < 0 or mp.isnan(exact), z


@having("ball")
def test_domain_range_slope_and_parity(name, rest):
    record, places = PRIMITIVES[name], sorted([*PLACES, *(fmpq(n, 2) for n in (-25, -2, 0, 2, 25))])
    needs = record.domain(Z, *map(number, rest))
    within = [z for z in places if all(mp.sign(value(term, z)) in signs for term, signs in needs)]
    assert within == inside(name, rest, places)
    with mp.workdps(120):
        values, (low, high) = [truth(name, z, rest) for z in within], record.range
        assert all(low < v < high or (record.reaches_range and low <= v <= high) for v in values)
        rises = [record.slope * (b - a) > 0 for a, b in itertools.pairwise(values)]
        assert not record.slope or all(rises)
        assert not record.parity or values[::-1] == [record.parity * v for v in values]
    for z, found in zip(within, values, strict=True) if record.positive else ():
        needs = record.positive(Z, *map(number, rest))
        assert found > 0 or any(mp.sign(value(term, z)) not in signs for term, signs in needs)
    for z, exact in record.exact.items():
        assert mp.almosteq(value(exact, None), truth(name, fmpq(z), rest), 1e-50)


@having("ball")
@pytest.mark.parametrize("radius", [fmpq(0), fmpq(1, 200), fmpq(3, 4)], ids=str)
def test_balls_and_series_hold_the_values_at_their_points(name, rest, radius):
    record = PRIMITIVES[name]
    for centre in inside(name, rest):
        ball = arb(centre - radius).union(arb(centre + radius))
        whole = record.ball(ball, *map(arb, rest))
        series = arb_series([arb("nan")])
        with contextlib.suppress(ValueError):
            series = record.taylor(arb_series([ball, 1], prec=3), *map(arb, rest))
        assert radius or (whole.rad() < 1e-40 and series[0].is_finite() and series[2].rad() < 1e-40)
        for z in inside(name, rest, {centre - radius, centre + radius / 3, centre + radius}):
            assert not whole.is_finite() or contains(whole, truth(name, z, rest)), z
            if all(series[order].is_finite() for order in range(3)):
                exact = mp.taylor(lambda at: truth(name, at, rest), real(z), 2)
                assert all(contains(series[order], exact[order]) for order in range(3)), z


@having("tail")
@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_tail_holds_the_function_on_its_whole_side(name, rest, length):
    for z in inside(name, rest):
        tail = PRIMITIVES[name].tail(Z, 1 if z > 0 else -1, length, *map(number, rest))
        assert tail is not UNKNOWN
        low, high = sorted(value(tail, z, way) for way in (-1, 1))
        assert low - 1e-40 <= truth(name, z, rest) <= high + 1e-40, z


@each(lambda record: getattr(record, "edge", None) or getattr(record, "formula", None))
def test_other_forms(name, rest):
    form = (PRIMITIVES[name].edge or PRIMITIVES[name].formula)(Z)
    for z in inside(name, rest):
        assert mp.almosteq(value(form, z), truth(name, z), 1e-40)


def test_a_bessel_function_on_a_wide_ball_far_out():
    ball = PRIMITIVES["bessel"].ball(arb(8000, 7000), arb(1))
    assert all(contains(ball, mp.besseli(1, z)) for z in (1000, 9000, 15000))
    assert ball < 2 * arb(15000).bessel_i(1)


def test_a_bessel_function_of_large_order():
    for z, order in itertools.product(PLACES[8:], (1, 4, 50)):
        form = bessel_of_large_order(Z, number(order))
        assert value(form, z, -1) <= mp.besseli(order, real(z)) <= value(form, z, 1)


@pytest.mark.parametrize(("name", "kink"), [("floor", 2), ("root", 0), ("asin", 1), ("log", 0)])
def test_no_series_where_a_function_is_not_analytic(name, kink):
    series = PRIMITIVES[name].taylor(
        arb_series([arb(kink, 1e-3), 1], prec=2), *[arb(2)] * (name == "root")
    )
    assert not (series[0].is_finite() and series[1].is_finite())


def test_floats_are_rounded_outward():
    low, high = float_bounds(arb(1) / 3)
    assert low < mp.mpf(1) / 3 < high == np.nextafter(low, 1)

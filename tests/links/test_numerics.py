import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from support import SHARED, needs_shared

from chainproof import InputError
from chainproof.links import as_link, evaluation, y

LOG_G_G2 = [(), ("y",), ("y", "y")]
TRUNCATED = "density = y*exp(x*y)/(2*sinh(y)); outcomes = {interval = 1}"
DISCRETE_GAUSSIAN = "density = exp(-(x-y)^2/2)/Sum(exp(-(k-y)^2/2), (k,-oo,oo)); outcomes=integers"
CATALOGUE = [
    "bradley-terry",
    "thurstone-mosteller",
    "rao-kupper:theta=2",
    "davidson:theta=1",
    "normal:sigma=2",
    "cumulative-logit:tau_1=0.5,tau_2=1.5",
    "cumulative-probit:tau_1=0.5,tau_2=1.5",
    "adjacent-categories:w_0=3,w_1=2",
]


def by_differences(density, at, digits=300):
    """log f, g and g_2 just right of `at`, from the typed formula at very high precision."""
    f = sp.lambdify(y, density, "mpmath")
    with mpmath.workdps(digits):
        step = mpmath.mpf(10) ** -30
        before, here, after = (mpmath.log(f(at + k * step)) for k in (1, 2, 3))
        values = here, (after - before) / (2 * step), (before - 2 * here + after) / step**2
        return [float(value) for value in values]


def assert_accurate(link, outcome, points, digits=300):
    found = np.transpose(link.numerics.evaluate(float(outcome), points, LOG_G_G2))
    for at, (log, *slopes) in zip(points, found, strict=True):
        expected = by_differences(link.density(outcome), at, digits)
        assert log == pytest.approx(expected[0], rel=2e-14, abs=2e-14), at
        # At 0, a tie's g changes sign, so its error is relative to the values nearby.
        floor = 1e-15 if at == outcome == 0 else 1e-28 if at == 0 else 1e-220
        assert slopes == pytest.approx(expected[1:], rel=1e-11, abs=floor), at


@pytest.mark.parametrize(
    "spec",
    [
        *CATALOGUE,
        TRUNCATED,
        "cdf = 1/2 + atan(y)/pi",
        "cdf = 2/pi*atan(exp(pi*y/2))",
        "cdf = 1/2 + sign(y)*(1 - exp(-abs(y)))/2",
        "cdf = (1 + tanh(y))/2; thresholds = [0.001]",
        "cdf = 0.01 + 0.98*logistic(y)",
        "cdf = (1 + y/sqrt(1 + y^2))/2",
        "noise = exp(-x)/(1 + exp(-x))^2",
        "density = exp(x*y/2 - 2*cosh(y/2))*besseli(abs(x), 2); outcomes = integers",
    ],
)
def test_matches_high_precision_differences(spec):
    link = as_link(spec)
    for outcome in link.outcomes.values[-3:] or (sp.S.One,):
        assert_accurate(link, outcome, [-30, -8, -0.6, 0, 0.01, 2.5, 30])


def test_far_tails_where_the_typed_formula_is_zero_or_nan():
    far = np.array([-1e6, -1000, -710, 710, 1000])
    log, g, g_2 = as_link("cdf = 1/(1 + exp(-y))").numerics.evaluate(-1, -far, LOG_G_G2)
    assert log == pytest.approx(special.log_expit(far), rel=1e-14)
    assert g == pytest.approx(-special.expit(-far), rel=1e-14)
    assert g_2 == pytest.approx([0, 0, 0, 0, 0], abs=1e-300)
    log, g, g_2 = as_link("cdf = (1 + erf(y/sqrt(2)))/2").numerics.evaluate(-1, -far, LOG_G_G2)
    assert log == pytest.approx(special.log_ndtr(far), rel=1e-14)
    assert g[:3] == pytest.approx(-np.sqrt(2 / np.pi) / special.erfcx(-far[:3] / 2**0.5), rel=1e-12)
    assert g_2[:3] == pytest.approx(-1 + far[:3] ** -2 - 6 * far[:3] ** -4, rel=1e-12)


def test_at_and_near_a_removable_singularity():
    near = np.array([0, 1e-300, -1e-9, 1e-5])
    log, g, g_2 = as_link(TRUNCATED).numerics.evaluate(0.25, near, LOG_G_G2)
    assert log == pytest.approx(-np.log(2) + near / 4 - near**2 / 6, rel=1e-14)
    assert g == pytest.approx(0.25 - near / 3, rel=1e-13)
    assert g_2 == pytest.approx(-1 / 3 + near**2 / 15, rel=1e-13)
    patched = as_link(
        TRUNCATED.replace("y*exp", "Piecewise((1/2, y == 0), (y*exp").replace(";", ", True));")
    )
    assert patched.numerics.evaluate(0.25, 0, LOG_G_G2) == pytest.approx([log[0], g[0], g_2[0]])


@pytest.fixture
def arb_points(monkeypatch):
    points, settled = [], evaluation._settled

    def counted(programs, point, *rest):
        points.append(point)
        return settled(programs, point, *rest)

    monkeypatch.setattr(evaluation, "_settled", counted)
    return points


def test_many_outcomes_at_the_singularity_share_the_work(arb_points):
    outcomes = np.linspace(-1, 1, 1000)
    (g,) = as_link(TRUNCATED).numerics.evaluate(outcomes, 0, [("y",)])
    assert g == pytest.approx(outcomes, rel=1e-11)
    assert len(arb_points) == 1


@pytest.mark.parametrize("spec", CATALOGUE)
def test_the_catalogue_stays_in_floats(spec, arb_points):
    link = as_link(spec)
    outcomes = np.array(link.outcomes.values or [0.3], float)[:, None]
    results = link.numerics.evaluate(outcomes, np.linspace(-30, 30, 5001), LOG_G_G2)
    assert np.isfinite(results).all()
    assert not arb_points


def test_an_infinite_sum_matches_its_fourier_series():
    points = np.array([0, 0.3, -7.5, 1000.25])
    log, g, _ = as_link(DISCRETE_GAUSSIAN).numerics.evaluate(2, points, LOG_G_G2)
    ripple, angle = 2 * np.exp(-2 * np.pi**2), 2 * np.pi * points
    total = np.sqrt(2 * np.pi) * (1 + ripple * np.cos(angle))
    assert log == pytest.approx(-((2 - points) ** 2) / 2 - np.log(total), rel=1e-14)
    assert g == pytest.approx(2 - points + 2 * np.pi * ripple * np.sin(angle), rel=1e-13)


def test_a_sum_that_settles_too_slowly_is_refused():
    link = as_link("density = 1/(1+(x-y)^2)/Sum(1/(1+(k-y)^2), (k,-oo,oo)); outcomes = integers")
    with pytest.raises(InputError, match="too slowly"):
        link.numerics.evaluate(0, 0.5, [()])


@pytest.mark.parametrize(
    ("spec", "values"),
    [
        ("rao-kupper", {"theta": 1.5}),
        ("normal", {"sigma": 0.5}),
        ("cumulative-probit:levels=5", {"tau_1": 0.25, "tau_2": 1.5}),
        ("noise = gamma((v+1)/2)/gamma(v/2)/sqrt(v*pi)*(1+x^2/v)^(-(v+1)/2); v>0", {"v": 3.5}),
    ],
)
def test_derivatives_in_the_parameters(spec, values):
    link = as_link(spec)
    symbols = {"y": y} | {parameter.name: parameter.symbol for parameter in link.parameters}
    wanted = [(name,) for name in values] + [(name, other) for name in values for other in symbols]
    outcome = 0 if spec == "rao-kupper" else 1
    found = link.numerics.evaluate(outcome, -0.75, wanted, values)
    log = sp.lambdify(list(symbols.values()), sp.log(link.density(outcome)), "mpmath")
    for names, value in zip(wanted, found, strict=True):
        orders = [names.count(name) for name in symbols]
        with mpmath.workdps(30):
            expected = float(mpmath.diff(log, [-0.75, *values.values()], orders))
        assert value == pytest.approx(expected, rel=1e-11), names
    with pytest.raises(InputError, match="needs a value"):
        link.numerics.evaluate(1, 0, [()])


def test_points_without_a_logarithm():
    (log,) = as_link("cdf = Max(0, y/2)").numerics.evaluate(
        [1, 1, -1, 0, 1], [1, -1, 3, 1, np.nan], [()]
    )
    np.testing.assert_allclose(log, [np.log(0.5), -np.inf, np.nan, np.nan, np.nan])


WARPS = st.recursive(
    st.sampled_from(["y", "y/3", "(y - 1)", "0.1", "2"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part)
        | st.builds("{}({})".format, st.sampled_from(["tanh", "atan", "erf", "abs", "sin"]), part)
    ),
    max_leaves=3,
)


@settings(max_examples=25)
@given(WARPS, st.sampled_from(["logistic", "Phi"]), st.integers(-59, 59))
def test_generated_links(warp, cdf, tenths):
    link = as_link(f"cdf = {cdf}(y + tanh({warp})/3); thresholds = [0.5]")
    assert_accurate(link, 0, [tenths / 10 + 0.013], digits=120)


@pytest.mark.parametrize(
    ("spec", "outcomes", "left", "right"),
    [
        ("bradley-terry", [-1, 1], [0, 1], [1, 0]),
        ("rao-kupper", [-1, 0, 1], [0, 1, 1], [1, 1, 0]),
        ("cumulative-probit:levels=4", [-2, -1, 1, 2], [0, 1, 1, 1], [1, 1, 1, 0]),
        ("adjacent-categories:levels=5", [-2, 1, 2], [0, 1, 1], [1, 1, 0]),
        ("normal", [-3.5, 0, 2], [1, 1, 1], [1, 1, 1]),
        (TRUNCATED, [-1, -0.999, 0, 1], [0, 1, 1, 1], [1, 1, 1, 0]),
        (DISCRETE_GAUSSIAN, [-4, 0], [1, 1], [1, 1]),
        ("weight = exp(-x^2); outcomes = integers", [-4, 0], [1, 1], [1, 1]),
        ("density = logistic(x*y); outcomes = {interval = 1}", [-0.5, 0, 1], [0, 0, 1], [1, 0, 0]),
        ("density = logistic((x - 2)*y); outcomes = integers", [1, 2, 3], [0, 0, 1], [1, 0, 0]),
        ("cdf = 1/2 + atan(y)/pi", [-1, 1], [0, 1], [1, 0]),
        ("cdf = (1 + y/sqrt(1 + y^2))/2", [-1, 1], [0, 1], [1, 0]),
        ("cdf = Piecewise((0.1, y < -500), (logistic(y), True))", [-1, 1], [0, 0], [1, 0]),
        ("cdf = 1e-40 + (1 - 2e-40)*logistic(y)", [-1, 1], [0, 0], [0, 0]),
        ("cdf = c + (1 - 2*c)*Phi(y); 0 < c < 1/2", [-1, 1], [0, 0], [0, 0]),
        ("cdf = logistic((1 - a)*y); a > 1", [-1, 1], [1, 0], [0, 1]),
    ],
)
def test_the_existence_rule(spec, outcomes, left, right):
    found = as_link(spec).numerics.vanishes(np.array(outcomes))
    assert [side.tolist() for side in found] == [left, right]


def test_an_existence_rule_that_depends_on_a_parameter_is_refused():
    with pytest.raises(InputError, match="Cannot decide"):
        as_link("cdf = logistic(a*y); a").numerics.vanishes([1])


@needs_shared
def test_every_reference_link_is_accurate_and_has_an_existence_rule():
    for path in sorted((SHARED / "links").glob("*.toml")):
        link = as_link(path)
        outcome = min(link.outcomes.values, default=sp.S.NegativeOne)
        if not link.formulas[0].has(sp.Sum):
            assert_accurate(link, outcome, [-12, 0.618, 6])
        (log,) = link.numerics.evaluate(float(outcome), [-1000, -500, 500, 1000], [()])
        falling = [log[0] < log[1] - 0.1, log[3] < log[2] - 0.1 or log[3] == -np.inf]
        assert list(link.numerics.vanishes(float(outcome))) == falling, path.name

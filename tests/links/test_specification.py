import pickle

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from support import SHARED, needs_shared

from chainproof import InputError
from chainproof.links import (
    Link,
    as_link,
    from_cdf,
    from_density,
    links_allowing,
    natural_link,
    x,
    y,
)

TIES = """
name = "ties"
outcomes = [-1, 0, 1]
[density]
"1" = "exp(y)/(exp(y) + theta*exp(y/2) + 1)"
"0" = "theta*exp(y/2)/(exp(y) + theta*exp(y/2) + 1)"
"-1" = "1/(exp(y) + theta*exp(y/2) + 1)"
[parameters]
theta = { above = 0 }
"""


def masses(spec, at=0.7):
    return [float(formula.subs(y, at)) for formula in as_link(spec).formulas]


def shares(weights):
    return np.divide(weights, np.sum(weights))


def between(cdf, cuts):
    return np.diff([0, *cdf(np.subtract(cuts, 0.7)), 1])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("bradley-terry", between(special.expit, [0])),
        ("plackett-luce", between(special.expit, [0])),
        ("thurstone-mosteller", between(special.ndtr, [0])),
        ("rao-kupper:theta=3", between(special.expit, [-np.log(3), np.log(3)])),
        ("davidson:theta=2", shares([1, 2 * np.exp(0.35), np.exp(0.7)])),
        ("cumulative-logit:tau_1=0.5,tau_2=2", between(special.expit, [-2, -0.5, 0.5, 2])),
        ("cumulative-probit:levels=4,tau_2=1", between(special.ndtr, [-1, 0, 1])),
        ("cumulative-logit:levels=2", between(special.expit, [0])),
        ("adjacent-categories:w_0=3,w_1=2", shares([1, 2, 3, 2, 1] * np.exp(0.35 * np.arange(5)))),
        ("adjacent-categories:levels=4,w_1=2", shares([1, 2, 2, 1] * np.exp([0, 0.35, 1.05, 1.4]))),
        ("cdf = 1/2 + atan(y)/pi", between(stats.cauchy.cdf, [0])),
        ("cdf=Phi(x/s); thresholds=[1]; s>0 : s=2", between(stats.norm(0, 2).cdf, [-1, 1])),
        ("f(1) = logistic(y); f(-1) = logistic(-y)", between(special.expit, [0])),
        ("density = logistic(x*y); outcomes = [-1, 1]", between(special.expit, [0])),
        ("weight = 2 - x^2; outcomes = [-1, 0, 1]", shares([np.exp(-0.7), 2, np.exp(0.7)])),
    ],
)
def test_finite_links_have_the_right_probabilities(spec, expected):
    assert masses(spec) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("normal:sigma=2", stats.norm(0.7, 2).pdf(1)),
        ("noise = exp(-abs(x))/2", stats.laplace(0.7).pdf(1)),
        ("weight = exp(-x^2/2); outcomes = real", stats.norm(0.7).pdf(1)),
        ("weight = 1; outcomes = {interval = 2}", 0.7 * np.exp(0.7) / (2 * np.sinh(1.4))),
        (
            "weight = besseli(abs(x), 2); statistic = x/2; outcomes = integers",
            stats.skellam(np.exp(0.35), np.exp(-0.35)).pmf(1),
        ),
    ],
)
def test_other_links_have_the_right_density(spec, expected):
    (log,) = as_link(spec).numerics.evaluate(1, 0.7, [()])
    assert np.exp(log) == pytest.approx(expected, rel=1e-12)


def test_a_file_gives_the_same_link_as_the_catalogue(tmp_path):
    path = tmp_path / "ties.toml"
    path.write_text(TIES)
    assert as_link(path).parameters == as_link("davidson").parameters
    assert as_link(f"{path}:theta=2").formulas == as_link("davidson:theta=2").formulas
    path.write_text(TIES.replace("above = 0", "above = 2.5, below = inf"))
    with pytest.raises(InputError, match="theta must be above 5/2"):
        as_link(f"{path}:theta=2")


@needs_shared
def test_reads_every_reference_file():
    paths = sorted((SHARED / "links").glob("*.toml"))
    assert paths
    assert [as_link(path).name for path in paths] == [path.stem for path in paths]


def test_a_users_own_symbols_and_floats_are_adopted():
    own_y, scale = sp.symbols("y s")
    link = from_cdf(1 / (1 + sp.exp(-0.1 * own_y / scale)), parameters={"s": {"above": 0}})
    assert link.parameters[0].symbol.is_positive
    assert link.with_parameters({"s": 0.5}).g(1).subs(y, 0) == sp.Rational(1, 10)
    with pytest.raises(InputError, match="symbol y"):
        Link("direct", link.outcomes, (own_y, 1 - own_y))


@pytest.mark.parametrize(
    "spec",
    ["davidson:theta=log(3)", "cumulative-probit:levels=6,tau_3=2", "cdf=Phi(y/s); s>0:s=0.25"],
)
def test_a_link_survives_its_label_and_pickling(spec):
    link = as_link(spec)
    link.numerics.vanishes([1])
    assert {as_link(link.label), pickle.loads(pickle.dumps(link))} == {link}
    assert as_link(spec) is link


@pytest.mark.parametrize(
    ("spec", "observed", "levels", "free"),
    [
        ("cumulative-logit", None, [-1, 0, 1], ["tau_1"]),
        ("cumulative-logit", [-1, 0, 1, 2], [-2, -1, 0, 1, 2], ["tau_1", "tau_2"]),
        ("cumulative-logit", [-3, -1, 1, 3], [-3, -1, 1, 3], ["tau_2"]),
        ("cumulative-logit:tau_1=1", [-2, -1, 0], [-2, -1, 0, 1, 2], ["tau_2"]),
        ("cumulative-logit:tau_1=1,tau_2=2", [-1, 0, 1], [-2, -1, 0, 1, 2], []),
        ("adjacent-categories:levels=5", [-1, 1], [-2, -1, 0, 1, 2], ["w_0", "w_1"]),
        ("adjacent-categories", [-1.5, 0.5], [-1.5, -0.5, 0.5, 1.5], ["w_1"]),
    ],
)
def test_an_ordinal_family_takes_its_size_from_settings_or_data(spec, observed, levels, free):
    link = as_link(spec, outcomes=observed)
    assert [float(value) for value in link.outcomes.values] == levels
    assert [parameter.name for parameter in link.parameters] == free


def test_fixing_a_threshold_bounds_the_ones_below_it():
    first, second = as_link("cumulative-logit:tau_3=2").parameters
    assert first.bounds({}) == (0, 2)
    assert second.bounds({"tau_1": 0.5}) == (0.5, 2)


@pytest.mark.parametrize(
    ("outcomes", "name"),
    [
        ([1], "bradley-terry"),
        ([-1, 0, 1], "davidson"),
        ([-2, -1, 0, 1], "cumulative-logit"),
        ([-7, 0, 3], "normal"),
        (range(-20, 21), "normal"),
        ([-0.5, 0.5], "normal"),
    ],
)
def test_natural_link(outcomes, name):
    link = natural_link(list(outcomes))
    assert link.name == name
    assert name in links_allowing(list(outcomes))
    assert link.outcomes.allows(list(outcomes)).all()


def test_which_outcomes_are_allowed():
    numbers = [-2, -1, 0.5, np.nan, np.inf]
    allowed = {
        (-1, 1): [0, 1, 0, 0, 0],
        "integers": [1, 1, 0, 0, 0],
        "real": [1, 1, 1, 0, 0],
    }
    for outcomes, expected in allowed.items():
        assert from_density(x * y, outcomes).outcomes.allows(numbers).tolist() == expected
    assert from_density(1, {"interval": 1}).outcomes.allows(numbers).tolist() == [0, 1, 1, 0, 0]
    assert "bradley-terry" not in links_allowing([0, 1])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("davidsen", "Did you mean 'davidson'"),
        ("davidson:thetta=1", "Did you mean 'theta'"),
        ("davidson:theta", "key=value"),
        ("davidson:theta=1,theta=2", "twice"),
        ("davidson:theta=nan", "Unknown symbol"),
        ("rao-kupper:theta=1", "must be above 1"),
        ("cumulative-logit:tau_1=2,tau_2=1", "must be above 2"),
        ("cumulative-logit:tau_1=2,tau_3=1", "tau_3 must be above"),
        ("cumulative-logit:levels=1", "levels is a whole number"),
        ("absent.toml", "Cannot read the link file"),
        ("f(1)=logistic(y); f(0)=logistic(-y)", "hold 1 but not -1"),
        ("f(1)=y; f(-1)=y; outcomes=[-1,0,1]", "given for"),
        ("density=exp(-(x-y)^2)", "Give the outcomes"),
        ("density=1/x; outcomes=[-1,0,1]", "fails at the outcome 0"),
        ("cdf=logistic(a*y)", "Unknown symbol 'a'"),
        ("cdf=logistic(y); noise=1", "exactly one"),
        ("cdf=logistic(y); threshold=[1]", "Did you mean 'thresholds'"),
        ("cdf=logistic(y); thresholds=[2,1]", "ascend"),
        ("cdf=logistic(a*y); 1<a<0", "No value"),
        ("cdf=logistic(M*y); M>0", "cannot be the name"),
        ("cdf=logistic(y*9^9^a); a>0:a=9", "exponent"),
        ("weight=1", "needs the key 'outcomes'"),
        ("weight=1; outcomes=real", "no closed form"),
    ],
)
def test_refuses_with_the_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        as_link(spec)


KEYS = ["name", "outcomes", "density", "cdf", "noise", "weight", "thresholds", "parameters"]
VALUES = ['"y"', '"real"', "1", "nan", "true", "[]", "[-1, 1]", "[[1]]", "{}", "{ a = 1 }"]
VALUES += ["{ interval = 0 }", '{ "1" = 1, "-1" = [] }', "{ a = { above = [] } }", "1979-05-27"]


@settings(max_examples=200)
@given(
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=3),
    st.binary(max_size=1),
)
def test_any_file_gives_a_link_or_a_refusal(tmp_path_factory, entries, ending):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_bytes("".join(f"{k} = {v}\n" for k, v in entries.items()).encode() + ending)
    try:
        assert as_link(path).formulas
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    "spec",
    [
        # Sympy's integral is 12.43, and the true one 5.18.
        "weight = 1/(2 + cos(x)); outcomes = { interval = 4 }; statistic = sign(x)",
        # Sympy's has no real value for y > 0.
        "weight = 1; outcomes = { interval = 1 }; statistic = x^2",
        "weight = 0; outcomes = [-1, 1]",
    ],
)
def test_a_wrong_normaliser_is_refused(spec):
    with pytest.raises(InputError, match="normalise"):
        as_link(spec)


def test_a_right_normaliser_is_kept_though_it_fails_at_one_value_of_a_parameter():
    link = as_link("weight = 1; outcomes = { interval = 1 }; statistic = a*x; a : a=2")
    assert float(link.density(0).subs(y, 1)) == pytest.approx(1 / np.sinh(2))


def test_a_value_next_to_the_end_of_its_range_is_placed_exactly():
    assert not as_link("rao-kupper:theta=2-erf(30)").parameters
    with pytest.raises(InputError, match="must be above 1"):
        as_link("rao-kupper:theta=erf(30)")
    for value in ("log(6)-log(2)-log(3)", "Sum(k,(k,1,oo))"):
        with pytest.raises(InputError, match="Cannot tell"):
            as_link(f"davidson:theta={value}")


@pytest.mark.parametrize(
    "spec",
    [
        "density = Piecewise((y, x > 0)); outcomes = [-1, 1]",
        "cdf = Max(y, sqrt(a*y^2 + a)); a : a=-1",
        "cdf = Piecewise((y, sqrt(a*y^2 + a) > 1), (0, True)); a : a=-1",
    ],
)
def test_a_value_that_leaves_a_formula_undefined_is_refused(spec):
    with pytest.raises(InputError, match="undefined or not real"):
        as_link(spec)


@pytest.mark.parametrize(
    "names", [("\u03d5", "\u03c6"), ("lambda", "\u03bb"), ("\u212f", "\u00b5")]
)
def test_parameters_that_look_alike_stay_apart(names):
    link = as_link("cdf = {0}*y + {1}; {0}; {1} : {0}=2, {1}=3".format(*names))
    assert link.density(1) == 2 * y + 3

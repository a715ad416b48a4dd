import json
import threading

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED, needs_shared

from chainproof import InputError, Status, as_link
from chainproof.links import from_cdf
from chainproof.links.link import y
from chainproof.runtime.deadline import check_budget
from chainproof.symbolic import CHECKS, check

from .links_to_prove import LINKS

STATUS = {"T": Status.PROVED, "F": Status.REFUTED}


@pytest.mark.parametrize("name", LINKS)
def test_each_link_gets_the_verdicts_known_by_argument(name):
    build, letters = LINKS[name]
    link = build()
    expected = {
        c: STATUS[letter] for c, letter in zip(CHECKS, letters, strict=True) if letter != "-"
    }
    assert {c: check(link, c, seconds=60).status for c in expected} == expected


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("links/*.toml")), ids=lambda path: path.stem)
def test_reference_links(path):
    labels = json.loads((path.parent / "expected.json").read_text())[path.stem]["checks"]
    found = {name: check(as_link(path), name).status for name in labels}
    assert found == {name: STATUS["FT"[holds]] for name, holds in labels.items()}


@pytest.mark.parametrize("family", ["cumulative-logit", "cumulative-probit", "adjacent-categories"])
@pytest.mark.parametrize("levels", [3, 4, 9])
def test_ordinal_families_with_free_parameters(family, levels):
    link = as_link(f"{family}:levels={levels}")
    for name in ("assumption-1", "assumption-2", "assumption-3-repaired", "strictly-log-concave"):
        verdict = check(link, name)
        assert verdict.status is Status.PROVED
        assert verdict.steps
    assert check(link, "assumption-3").status is STATUS["T" if levels == 3 else "F"]


def log_derivative(formula, at, order):
    f = sp.lambdify(y, formula, "mpmath")
    with mpmath.workdps(150):
        return mpmath.diff(lambda z: mpmath.log(f(z)), mpmath.mpf(sp.Rational(at)), order)


def test_a_witness_names_the_parameter_value_at_which_the_property_fails():
    link = from_cdf("logistic(y + a*y^3)", parameters={"a": {"above": 0, "below": 1}})
    witness = check(link, "log-concave").witness
    instance = link.with_parameters({"a": witness["a"]})
    g_2 = log_derivative(instance.density(witness["x"]), witness["y"], 2)
    assert g_2 > 0
    assert witness["g_2"] == pytest.approx(float(g_2))
    assert check(link.with_parameters({"a": "1/50"}), "log-concave").status is Status.PROVED


odd_terms = st.sampled_from(
    ["y", "y^3", "sin(y)", "tanh(2*y)", "atan(y)", "y*exp(-y^2)", "sinh(y/2)"]
)
weights = st.fractions(-1, 1, max_denominator=20)


@settings(max_examples=25)
@given(st.sampled_from(["logistic", "Phi"]), odd_terms, weights)
def test_high_precision_never_contradicts_a_verdict_on_a_generated_link(cdf, term, weight):
    link = from_cdf(f"{cdf}(2*y + ({weight})*{term})")
    grid = [sp.Rational(k, 7) for k in range(-15, 16)]
    concave = check(link, "log-concave", seconds=0.7)
    if concave.status is Status.PROVED:
        assert all(log_derivative(link.density(1), at, 2) <= 0 for at in grid)
    elif concave.status is Status.REFUTED and abs(sp.Rational(concave.witness["y"])) < 3:
        assert log_derivative(link.density(concave.witness["x"]), concave.witness["y"], 2) > 0
    if check(link, "assumption-3", seconds=0.7).status is Status.PROVED:
        assert all(log_derivative(link.density(-1), at, 1) <= 0 for at in grid)


def test_a_time_out_is_undecided_in_any_thread_and_is_not_remembered(monkeypatch):
    from chainproof.links.properties import checks

    def runaway(*_):
        while True:
            check_budget()

    link, found = from_cdf("logistic(y/17)"), []
    with monkeypatch.context() as patch:
        patch.setattr(checks, "find", runaway)
        thread = threading.Thread(target=lambda: found.append(check(link, "log-concave", 0.05)))
        thread.start()
        thread.join()
    assert found[0].status is Status.UNDECIDED
    assert "time limit" in found[0].reason
    assert check(link, "log-concave").status is Status.PROVED


@pytest.mark.parametrize(
    "spec",
    [
        "noise=exp(sqrt(x^2 + x^4)/10 - x^2)",
        "noise=exp(sqrt(1 - cos(x)) - x^2)",
        "cdf=logistic(y + atan(tan(y)))",
    ],
)
def test_a_hidden_kink_or_jump_is_not_passed_over(spec):
    assert check(as_link(spec), "log-concave", seconds=1).status is not Status.PROVED


def test_the_mass_of_negative_whole_numbers_is_summed_with_their_sign():
    link = as_link("density=exp(-x^2 - Abs(x)); outcomes=integers")
    total = sum(mpmath.exp(-(k**2) - abs(k)) for k in range(-9, 10))
    assert check(link, "assumption-1").witness["total_mass"] == pytest.approx(float(total))


def test_a_reason_shows_even_a_tiny_excess_of_mass():
    link = as_link("f(1)=logistic(y) + 1e-12; f(-1)=logistic(-y)")
    assert "excess = 1e-12" in check(link, "assumption-1").reason


def test_a_misspelt_check_gets_a_suggestion():
    with pytest.raises(InputError, match="log-concave"):
        check(as_link("davidson"), "logconcave")


def test_no_witness_is_an_end_that_its_parameters_leave_out():
    link = as_link("density = (c^2 + 1 - x^2)*exp(x*y - y^2); outcomes = { interval = 1 }; c")
    assert check(link.with_parameters({"c": 0}), "strictly-log-concave").status is Status.PROVED
    assert check(link, "strictly-log-concave", 1).status is not Status.REFUTED

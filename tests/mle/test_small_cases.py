"""Small data sets whose answers are known in closed form, and that other fitters get wrong."""

import math

import numpy as np
import pytest
from support import games

import chainproof as cp

BT = "bradley-terry"


def gap(fit):
    return fit.scores[fit.position("A")] - fit.scores[fit.position("B")]


def line_of_thirty():
    return games(", ".join(f"s{i:02}>s{i + 1:02} x2, s{i + 1:02}>s{i:02}" for i in range(29)))


def test_one_group_above_another():
    fit = cp.fit(games("A>B, B>A, C>D, D>C, A>C"), BT)
    assert not fit.exists
    assert fit.groups.tolist() == [1, 1, 2, 2]
    assert fit.existence.above.tolist() == [[1, 2]]
    assert fit.log_likelihood == pytest.approx(4 * math.log(0.5))
    assert "group 1 above group 2" in repr(fit)


def test_an_unbeaten_subject_has_no_score():
    fit = cp.fit(games("A>B, B>C, C>B"), BT)
    assert fit.existence.without_score() == {"unbeaten": ["A"]}
    np.testing.assert_allclose(fit.scores, [np.nan, 0, 0], atol=1e-9)
    np.testing.assert_array_equal(fit.ranks, [np.nan, 1, 1])


def test_groups_that_never_met_are_ranked_apart():
    fit = cp.fit(games("A>B x2, B>A, C>D, D>C"), BT)
    np.testing.assert_allclose(fit.scores, np.array([1, -1, 0, 0]) * math.log(2) / 2, atol=1e-9)
    assert fit.ranks.tolist() == [1, 2, 1, 1]
    assert not len(fit.existence.above)


def test_nobody_shares_a_scale():
    result = cp.fit(games("A>B, B>C"), "davidson").to_dict()
    assert all(math.isnan(row["score"]) for row in result["subjects"])
    assert math.isnan(result["parameters"]["theta"]["estimate"])


@pytest.mark.parametrize("method", ["auto", "mm"])
def test_a_line_of_thirty(method):
    fit = cp.fit(line_of_thirty(), BT, method=method)
    assert np.ptp(fit.scores) == pytest.approx(29 * math.log(2), abs=1e-6)


@pytest.mark.parametrize("method", ["auto", "mm"])
def test_too_few_steps_raise(method):
    with pytest.raises(cp.ConvergenceError, match=r"residual.*The MLE exists.*max-steps"):
        cp.fit(line_of_thirty(), BT, max_steps=1, method=method)


@pytest.mark.parametrize("method", ["auto", "mm"])
def test_two_subjects(method):
    fit = cp.fit(games("A>B x3, B>A"), BT, method=method)
    first, second = fit.to_dict()["subjects"]
    assert [gap(fit), first["score"] - second["score"]] == pytest.approx([math.log(3)] * 2)


def test_davidson_estimates_theta():
    fit = cp.fit(games("A>B x4, B>A, A=B x2"))
    assert fit.parameters == pytest.approx({"theta": 1})
    assert gap(fit) == pytest.approx(math.log(4))
    assert "davidson is the natural one" in repr(fit)


def test_only_ties():
    ties = games("A=B, B=C")
    assert cp.fit(ties, "davidson:theta=1").scores == pytest.approx([0, 0, 0])
    for link in ("davidson", "rao-kupper"):
        fit = cp.fit(ties, link)
        assert (fit.parameters, fit.exists) == ({"theta": math.inf}, False)
        assert "theta is unbounded" in repr(fit)


@pytest.mark.parametrize(("link", "end"), [("davidson", 0), ("rao-kupper", 1)])
def test_no_ties_give_the_bradley_terry_limit(link, end):
    fit = cp.fit(games("A>B x6, B>A x2"), link)
    assert (fit.parameters, fit.unbounded) == ({"theta": end}, ("theta",))
    assert gap(fit) == pytest.approx(math.log(3), abs=1e-6)
    assert fit.standard_errors == pytest.approx([0.408248] * 2, abs=1e-6)
    assert fit.log_likelihood == pytest.approx(6 * math.log(0.75) + 2 * math.log(0.25), abs=1e-6)


def test_scores_can_diverge_with_theta():
    fit = cp.fit(games("A>B x3, A=B"), "davidson")
    assert fit.parameters == {"theta": math.inf}
    assert np.isnan(fit.scores).all()


def test_a_perfect_fit_has_no_sigma():
    fit = cp.fit(cp.Comparisons.from_arrays(["A", "B"], ["B", "C"], [3.0, 0.3]), "normal")
    assert (fit.parameters, fit.log_likelihood) == ({"sigma": 0}, math.inf)
    assert gap(fit) == pytest.approx(3)


def test_home_advantage():
    fit = cp.fit(games("A>B x3, A<B, B>A, B<A", home=[1, 1, 1, 1]), BT)
    assert [gap(fit), fit.parameters["home"]] == pytest.approx([0.549306] * 2, abs=1e-6)


@pytest.mark.parametrize("link", [BT, "thurstone-mosteller"])
def test_the_home_side_always_wins(link):
    fit = cp.fit(games("A>B x3, B>A, B>C, C>B x2", home=[1] * 4), link)
    assert (fit.parameters, fit.exists) == ({"home": math.inf}, False)


@pytest.mark.parametrize("home", [[1, 1], [0, 0]])
def test_a_covariate_that_the_scores_absorb_is_refused(home):
    with pytest.raises(cp.InputError, match="cannot tell the scores and home apart"):
        cp.fit(games("A>B x3, A<B", home=home), BT)


def test_a_parameter_that_only_rescales_is_refused():
    link = "f(1) = 1/(1+exp(-s*y)); f(-1) = 1/(1+exp(s*y)); s > 0"
    with pytest.raises(cp.InputError, match="cannot tell the scores and s apart"):
        cp.fit(games("A>B x3, B>A, B>C x2, C>B, C>A, A>C"), link)


def test_fractional_weights():
    fit = cp.fit(games("A>B x1.5, B>A x0.5"), BT, reference="B")
    assert fit.scores == pytest.approx([math.log(3), 0])
    assert fit.standard_errors == pytest.approx([1.632993, 0], abs=1e-6)


def test_idle_subjects_do_not_change_a_penalised_gap():
    few = cp.fit(games("A>B x3, B>A"), BT, penalty=0.5)
    many = cp.fit(games("A>B x3, B>A", subjects="ABCDEFGHIJ"), BT, penalty=0.5)
    assert gap(many) == pytest.approx(gap(few))
    assert 3 - 4 / (1 + math.exp(-gap(few))) == pytest.approx(0.5 * gap(few) / 2)


def test_standard_errors_of_two_subjects():
    data = games("A>B x6, B>A x2")
    assert cp.fit(data, BT).standard_errors == pytest.approx([0.408248] * 2, abs=1e-6)
    assert cp.fit(data, BT, reference="B").standard_errors[0] == pytest.approx(0.816497, abs=1e-6)


def test_a_cycle_is_level():
    fit = cp.fit(games("A>B, B>C, C>A"), BT)
    assert fit.scores == pytest.approx([0, 0, 0])
    assert fit.ranks.tolist() == [1, 1, 1]


def test_lopsided_counts_reach_far_into_the_tails():
    from scipy.stats import norm

    data = games("A>B x1e15, B>A")
    assert gap(cp.fit(data, BT)) == pytest.approx(math.log(1e15), abs=1e-6)
    assert gap(cp.fit(data, "thurstone-mosteller")) == pytest.approx(norm.isf(1e-15), abs=1e-6)


def test_a_subject_held_only_by_far_tails_sits_midway():
    ladder = ", ".join(f"s{i}>s{i + 1} x1e6, s{i + 1}>s{i}" for i in range(6))
    fit = cp.fit(games(f"{ladder}, s0>X x100, X>s6"), BT, reference="X")
    top, bottom = fit.scores[fit.position("s0")], fit.scores[fit.position("s6")]
    assert top + bottom == pytest.approx(math.log(100), abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"link": BT}, "Row 2 .* has a tie, which bradley-terry does not allow.*davidson"),
        ({"penalty": -1}, "penalty"),
        ({"tolerance": math.nan}, "tolerance"),
        ({"method": "nm"}, "Unknown method"),
        ({"reference": "Z"}, "Unknown subject"),
        ({"link": "davidson", "method": "mm"}, "fixed parameters"),
        ({"link": "cumulative-probit:tau_1=1", "method": "mm"}, "does not cover"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(cp.InputError, match=message):
        cp.fit(games("A>B, A=B"), **settings)


def test_a_link_that_is_not_log_concave_is_fitted_on_request():
    cauchy, data = "cdf = 1/2 + atan(y)/pi", games("A>B x9, B>A")
    with pytest.raises(cp.InputError, match="not log-concave"):
        cp.fit(data, cauchy)
    fit = cp.fit(data, cauchy, allow_local=True)
    assert gap(fit) == pytest.approx(math.tan(0.4 * math.pi))
    assert fit.to_dict()["maximum"] == "local"


def test_a_local_fit_leaves_a_saddle_point():
    noise = "outcomes = real; density = 1/(pi*(1 + (x-y)^2))"
    data = cp.Comparisons.from_arrays(["A", "A"], ["B", "B"], [-3.0, 3.0])
    assert abs(gap(cp.fit(data, noise, allow_local=True))) == pytest.approx(math.sqrt(8))

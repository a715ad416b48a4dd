"""Degenerate fits, extreme weights and penalties, and links that level off."""

import contextlib
import dataclasses
import json
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linprog
from support import games

import chainproof as cp
from chainproof import mle
from chainproof.mle.inference import covariance, sandwich

FIXED_TIES = "f(1) = (1-c)*logistic(y); f(0) = c; f(-1) = (1-c)*logistic(-y); 0 < c < 1"


def test_a_fit_with_parameters_survives_pickling():
    fit = cp.fit(games("A>B x4, B>A, A=B x2, A>C"), "davidson")
    assert pickle.loads(pickle.dumps(fit)).to_json() == fit.to_json()


def test_existence_chooses_and_sizes_the_link_as_a_fit_does():
    assert mle.existence(games("A=B, B=C")).exists
    graded = cp.Comparisons.from_arrays([0, 0, 0], [1, 1, 2], [2, -2, 1])
    assert mle.existence(graded, "cumulative-logit").exists


@pytest.mark.parametrize("weight", [1e-20, 1e20])
def test_the_unit_of_weight_does_not_move_a_local_fit(weight):
    data = cp.Comparisons.from_arrays([0, 0], [1, 1], [1, -1], [3 * weight, weight])
    fit = cp.fit(data, "cdf = 1/2 + atan(y)/pi", allow_local=True)
    np.testing.assert_allclose(fit.scores, [0.5, -0.5], atol=1e-7)


def test_scores_that_run_onto_a_plateau_are_no_maximum():
    # No gap gives A more than nine wins in ten.
    with pytest.raises(cp.ConvergenceError, match="Give a penalty"):
        cp.fit(games("A>B x30, B>A"), "cdf = 1/10 + 4*logistic(y)/5", allow_local=True)


def test_a_parameter_is_not_estimated_from_part_of_its_evidence():
    data = games("A>B x2, B>A, A=B, A>C x5, B=C x4")
    with pytest.raises(cp.InputError, match="between groups bear on c"):
        cp.fit(data, FIXED_TIES)
    assert cp.fit(data, FIXED_TIES, penalty=0.01).parameters == pytest.approx({"c": 5 / 13})


@pytest.mark.parametrize("penalty", [1e-13, 1e-20])
def test_a_tiny_penalty_changes_nothing_or_is_refused(penalty):
    data = games("A>B x3, B>A, B>C x2, C>B x5")
    plain, penalised = (cp.fit(data, penalty=value, reference="B") for value in (0, penalty))
    np.testing.assert_allclose(penalised.standard_errors, plain.standard_errors, rtol=1e-9)
    with pytest.raises(cp.InputError, match="lost in rounding"):
        cp.fit(games("A>B, B>C, C>B"), penalty=penalty)
    with pytest.raises(cp.InputError, match="from 1e-20"):
        cp.fit(data, penalty=1e-100)


def test_a_small_group_has_exact_errors_beside_a_large_one(monkeypatch):
    monkeypatch.setattr(covariance, "EXACT_LIMIT", 3)
    fit = cp.fit(games("A>B x6, B>A x2, C>D, D>E, E>F, F>C, C>E, E>C, D>F, F>D"))
    np.testing.assert_allclose(fit.standard_errors[:2], 0.408248, atol=1e-6)
    np.testing.assert_allclose(fit.standard_errors[2:] ** 2, 7 / 12, rtol=0.002)
    assert fit.covariance.relative_error > 0


DEGENERATE = {
    "only ties": lambda: cp.fit(games("A=B, B=C"), "davidson"),
    "scores diverge": lambda: cp.fit(games("A>B, A=B"), "rao-kupper"),
    "home always wins": lambda: cp.fit(games("A>B x3, B>A x2", home=[1, 1])),
    "no noise": lambda: cp.fit(cp.Comparisons.from_arrays([0, 1, 0], [1, 2, 2], [1.5, 2, 3.5])),
    "no residual": lambda: cp.fit(games("A=B, B=C"), "davidson:theta=1", robust=True),
    "one row": lambda: cp.fit(games("A=B"), "davidson:theta=1"),
    "huge counts": lambda: cp.fit(cp.Comparisons.from_arrays([0, 1], [1, 0], [1, 1], [1e20] * 2)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_fit_goes_through_every_output(case):
    fit = DEGENERATE[case]()
    board = mle.leaderboard(fit, simultaneous=True, quasi=True)
    explained = [any(name in names for names in board.withheld.values()) for name in fit.subjects]
    missing = np.isnan(board.columns["band_lower"])
    np.testing.assert_array_equal(missing, np.isnan(fit.scores) | explained)
    results = [board, mle.calibration(fit), mle.compare_links(fit, [fit.family], folds=2)]
    with contextlib.suppress(cp.InputError):
        results.append(mle.predict(fit, *fit.subjects[:2]))
    assert all(json.loads(result.to_json()) for result in results)


def test_the_best_by_a_criterion_that_was_skipped_is_refused():
    with pytest.raises(cp.InputError, match="cross-validated"):
        mle.compare_links(games("A>B x3, B>A"), folds=0).best("log_loss")


def test_whole_number_margins_are_summed_as_far_as_they_reach():
    link = "outcomes = integers; density = exp(-(x-y)**2/2)/Sum(exp(-(k-y)**2/2), (k, -oo, oo))"
    fit = cp.fit(cp.Comparisons.from_arrays([0, 0, 1, 1], [1, 1, 2, 2], [39, 41, -1, 1]), link)
    assert mle.predict(fit, 0, 1).probabilities[1] == pytest.approx(1)
    assert mle.predict(fit, 1, 2).probabilities[0] == pytest.approx(stats.norm.pdf(0), abs=1e-6)


@pytest.mark.parametrize(
    "link",
    [
        "noise = exp(-abs(x))/2",
        "noise = exp(-abs(x)/b)/(2*b); b > 0",
        "noise = Piecewise((exp(x)/2, x < 0), (exp(-x)/2, True))",
    ],
)
def test_laplace_noise_gives_least_absolute_deviations(link):
    data = cp.simulate("normal:sigma=2", n=8, p=0.9, seed=0).comparisons
    rows, slack = np.eye(data.n)[data.a] - np.eye(data.n)[data.b], np.eye(len(data.a))
    costs = np.r_[np.zeros(data.n), np.ones(2 * len(data.a))]
    least = linprog(costs, A_eq=np.c_[rows, slack, -slack], b_eq=data.outcome).fun
    fit = cp.fit(data, link)
    assert np.abs(data.outcome - rows @ fit.scores).sum() == pytest.approx(least, abs=1e-6)
    assert list(fit.parameters.values()) in ([], [pytest.approx(least / len(data.a))])
    assert np.isnan(mle.leaderboard(fit).columns["se"]).all()
    assert "corner" in repr(fit)
    game, scale = mle.predict(fit, 0, 1), fit.parameters.get("b", 1)
    assert "corner" in game.gap.withheld
    chance = 1 - np.exp(-abs(game.gap.estimate) / scale) / 2
    assert max(game.probabilities.values()) == pytest.approx(chance)


def test_listing_the_winner_first_does_not_change_the_calibration():
    data = cp.simulate("bradley-terry", n=40, p=1, M=2, seed=0).comparisons
    winner, loser = np.where(data.outcome > 0, [data.a, data.b], [data.b, data.a])
    listed = cp.Comparisons.from_arrays(winner, loser, np.ones(len(winner)))
    plain, by_winner = (mle.calibration(cp.fit(rows), bins=1).bins[1] for rows in (data, listed))
    np.testing.assert_allclose(by_winner, plain, atol=1e-6)
    assert by_winner[1] == pytest.approx(by_winner[0], abs=0.05)


def test_a_penalty_makes_no_result_from_no_data():
    with pytest.raises(cp.InputError, match="no comparisons"):
        cp.fit(cp.simulate("bradley-terry", n=5, p=0).comparisons, penalty=1)


def test_abs_of_the_outcome_alone_is_no_corner():
    skellam = "outcomes = integers; density = exp(-2*cosh(y/2) + x*y/2)*besseli(abs(x), 2)"
    data = cp.Comparisons.from_arrays([0, 0, 0], [1, 1, 1], [3, 5, 4])
    with pytest.raises(cp.ConvergenceError):
        cp.fit(data, skellam, max_steps=3)


@pytest.mark.parametrize("penalty", [0, 1e-7])
def test_standard_errors_keep_their_digits_beside_a_weak_link(penalty):
    data = games("A=B x1e8, B=C x1e8, C=D x1e-7, D=E x1e8, E=F x1e8")
    errors = cp.fit(data, "normal:sigma=1", penalty=penalty).standard_errors
    np.testing.assert_allclose(errors**-2, 4e-7 + 6 * penalty, rtol=1e-9)


@pytest.mark.parametrize(
    ("link", "scale"),
    [
        *(("noise=exp(-x/s)/(s*(1 + exp(-x/s))^2); s > 0", scale) for scale in (30, 1e4)),
        ("normal:sigma={}", 1e-9),
    ],
)
def test_the_fit_follows_the_unit_of_the_margins(link, scale):
    rng = np.random.default_rng(0)
    a, b = rng.choice(300, 9000), rng.choice(300, 9000)
    a, b, truth = a[a != b], b[a != b], rng.normal(size=300)
    margins = truth[a] - truth[b] + rng.logistic(size=len(a))
    plain, scaled = (
        cp.fit(cp.Comparisons.from_arrays(a, b, unit * margins), link.format(unit))
        for unit in (1, scale)
    )
    assert scaled.scores / scale == pytest.approx(plain.scores, abs=1e-3)


@pytest.mark.parametrize("kind", ["one large cluster", "outliers"])
def test_large_sandwich_errors_agree_with_those_solved_one_by_one(kind):
    rng, n, rows = np.random.default_rng(0), 2100, 126_000
    a = rng.integers(0, n, rows)
    b, cluster = (a + rng.integers(1, n, rows)) % n, rng.integers(1, 300, rows)
    margins = rng.normal(size=rows) + 1e4 * (np.arange(rows) < 5) * (kind == "outliers")
    cluster[rng.random(rows) < 0.4 * (kind != "outliers")] = 0
    fit = cp.fit(cp.Comparisons.from_arrays(a, b, margins, cluster=cluster), "normal:sigma=1")
    exact = fit.errors_of(lambda covariance: covariance.spread(np.eye(n, 64) - 1 / n), 64)
    assert fit.standard_errors[:64] == pytest.approx(exact, rel=fit.covariance.relative_error)


def test_digits_lost_to_a_reference_beside_a_weak_link_are_not_called_exact():
    a, b = [0, 1, 2, 3, 4, 5, 0], [1, 2, 0, 4, 5, 3, 5]
    data = cp.Comparisons.from_arrays(a, b, np.arange(7.0), count=[1] * 6 + [1e-9])
    assert cp.fit(data, "normal:sigma=1", reference=1).covariance.relative_error > 1e-4
    assert cp.fit(data, "normal:sigma=1").covariance.relative_error == 0


@pytest.mark.parametrize("scale", [1e-3, 1e-2, 1, 1e3])
def test_a_perfect_fit_of_margins_has_no_finite_likelihood(scale):
    a, b = np.triu_indices(12, 1)
    for seed in range(4):
        u = scale * np.random.default_rng(seed).normal(size=12)
        fit = cp.fit(cp.Comparisons.from_arrays(a, b, u[a] - u[b]), "normal")
        assert (fit.parameters, fit.log_likelihood) == ({"sigma": 0}, np.inf)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-3, 1e-7])
@pytest.mark.parametrize("results", ["A>B x30, B>A x29", "A>B x3, B>A, B>C x2, C>B"])
def test_an_unidentified_model_is_refused_at_any_tolerance(results, tolerance):
    link = "f(1) = 1/(1+exp(-s*y)); f(-1) = 1/(1+exp(s*y)); s > 0"
    with pytest.raises(cp.InputError, match="cannot tell the scores and s apart"):
        cp.fit(games(results), link, tolerance=tolerance)


@pytest.mark.parametrize("unit", [1e-25, 1e9, 1e12, 1e25])
def test_sigma_is_exact_in_any_unit_that_is_allowed(unit):
    data = cp.Comparisons.from_arrays([0, 0, 1, 1], [1, 1, 2, 2], unit * np.array([1, 3, 2, -1]))
    assert cp.fit(data, "normal").parameters["sigma"] / unit == pytest.approx((6.5 / 4) ** 0.5)
    with pytest.raises(cp.InputError, match="change the unit"):
        cp.fit(dataclasses.replace(data, outcome=1e60 * data.outcome), "normal")


def test_large_sandwich_errors_do_not_jump_at_five_degrees_of_freedom(monkeypatch):
    monkeypatch.setattr(sandwich, "_DENSE_LIMIT", 0)
    monkeypatch.setattr(sandwich, "MOST_CHECKS", 16)
    rng, n = np.random.default_rng(0), 2100
    a = rng.integers(0, n, 57 * n)
    b = (a + rng.integers(1, n, len(a))) % n
    data = cp.Comparisons.from_arrays(a, b, rng.normal(size=len(a)), cluster=a)
    by_series = cp.fit(data, "normal").standard_errors
    monkeypatch.setattr(sandwich, "EXACT_LIMIT", n)
    np.testing.assert_allclose(by_series, cp.fit(data, "normal").standard_errors, rtol=0.03)

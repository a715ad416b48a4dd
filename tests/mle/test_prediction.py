"""A prediction says what it is for, on the scale of its table, and only within a group."""

import math

import numpy as np
import pytest
from scipy import stats
from support import games, run

import chainproof as cp
from chainproof import mle
from chainproof.data import Rankings


@pytest.fixture
def fit_command(tmp_path):
    def command(text, *options):
        (tmp_path / "games.csv").write_text(text.replace(" ", "\n"))
        return run("fit", tmp_path / "games.csv", *options)

    return command


def test_a_penalty_does_not_join_subjects_that_never_met(fit_command):
    table = "winner,loser P,Q P,Q Q,R X,Y Y,X"
    result = fit_command(table, "--penalty", 0.5, "--json").json
    groups = {row["name"]: row["group"] for row in result["subjects"]}
    assert (groups, result["exists"]) == ({"P": 1, "Q": 1, "R": 1, "X": 2, "Y": 2}, False)
    refused = fit_command(table, "--penalty", 0.5, "--predict", "P", "X")
    assert (refused.status, "different groups" in refused.err) == (2, True)


def test_a_penalised_group_is_fitted_and_resampled_as_if_alone():
    alone = cp.fit(games("A>B x5, B>C x3, C>B"), penalty=0.5)
    beside = cp.fit(games("A>B x5, B>C x3, C>B, D>E", subjects="ABCDEF"), penalty=0.5)
    np.testing.assert_allclose(beside.scores[:3], alone.scores, atol=1e-7)
    assert beside.existence.without_score() == {"never compared": ["F"]}
    assert mle.bootstrap(beside, 30).share_without_mle == 0


@pytest.mark.parametrize("penalty", [0, 0.5])
def test_two_leagues_of_rankings_are_fitted_as_if_apart(penalty):
    def fitted(orders):
        count, items = len(orders), orders.ravel().astype(np.int32)
        starts, placed = 4 * np.arange(count + 1), np.full(count, 3)
        data = Rankings(tuple(range(items.max() + 1)), items, starts, np.ones(count), placed)
        return cp.fit(data, penalty=penalty)

    first, second = np.argsort(np.random.default_rng(0).random((2, 30, 4)))
    both, apart = fitted(np.vstack([first, second + 4])), (fitted(first), fitted(second))
    for key in ("scores", "standard_errors"):
        expected = np.concatenate([getattr(fit, key) for fit in apart])
        np.testing.assert_allclose(getattr(both, key), expected, atol=1e-7)


def test_each_ground_is_labelled(fit_command):
    table = "a,b,outcome,count P,Q,1,4 P,Q,-1,1 Q,P,1,2 Q,P,-1,2"
    options = ["--at-home", "a", "--predict", "P", "Q"]
    found = fit_command(table, *options, "--json").json["prediction"]
    wins = {ground: chances["1"] for ground, chances in found["by_ground"].items()}
    assert wins == pytest.approx({"neutral": 2 / 3, "a_at_home": 0.8, "b_at_home": 0.5})
    assert (found["covariates"], found["probabilities"]["1"]) == ({"home": 0}, wins["neutral"])
    assert "on neutral ground  P at home  Q at home" in fit_command(table, *options).out


def test_every_pair_is_predicted_on_the_scale_and_at_the_confidence_of_the_table(fit_command):
    options = ["--elo", "--confidence", 0.8, "--predict", "P", "Q", "--predict", "Q", "P"]
    table = "a,b,outcome,count P,Q,1,100 P,Q,-1,10"
    first, second = fit_command(table, *options, "--json").json["predictions"]
    assert (first["gap"]["estimate"], second["gap"]["estimate"]) == pytest.approx((400, -400))
    reach = stats.norm.ppf(0.9) * math.sqrt(1 / 100 + 1 / 10) * 400 / math.log(10)
    assert first["gap"]["upper"] == pytest.approx(400 + reach)
    text = " ".join(fit_command(table, *options).out.split())
    assert "Q against P: the gap in Elo points is -400.00" in text
    assert f"Its interval is {400 - reach:.2f} to {400 + reach:.2f}." in text


@pytest.mark.parametrize("sigma", [1e-4, 1, 1e5])
@pytest.mark.parametrize("gap", [0, 0.3, 14, -30])
def test_a_tiny_chance_keeps_its_digits(gap, sigma):
    data = cp.Comparisons.from_arrays([0, 0], [1, 1], [(gap - 1) * sigma, (gap + 1) * sigma])
    found = mle.predict(cp.fit(data, "normal"), 0, 1).probabilities
    expected = {1: stats.norm.cdf(gap), -1: stats.norm.sf(gap)}
    assert found == pytest.approx(expected, rel=1e-5, abs=0)


@pytest.mark.parametrize("zeros", [4, 8])
def test_small_margins_keep_their_digits_and_ranks(zeros):
    margins = np.array([3, 5, 1, 3]) / 10 ** (zeros + 1)
    fit = cp.fit(cp.Comparisons.from_arrays(list("AABB"), list("BBCC"), margins), "normal")
    assert fit.ranks.tolist() == [1, 2, 3]
    assert f"0.{'0' * zeros}3333" in str(mle.leaderboard(fit))
    assert f"0.{'0' * zeros}4000" in str(mle.predict(fit, "A", "B"))


def test_a_gap_has_no_finite_error_where_the_home_side_always_wins():
    data = cp.Comparisons.from_arrays(list("ABACBC"), list("BACACB"), [1] * 6, home=[1] * 6)
    gap = mle.predict(cp.fit(data), "A", "B").gap
    assert (gap.se, gap.lower, gap.upper) == (np.inf, -np.inf, np.inf)

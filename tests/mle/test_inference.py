"""Intervals, resampling, prediction and the choice of link, against formulas and simulation."""

import csv
import math

import numpy as np
import pytest
from scipy import stats
from support import games

import chainproof as cp
from chainproof import mle
from chainproof.mle.inference.resampling import distinct_rows

BT = "bradley-terry"


def test_two_subjects_through_every_output():
    fit = cp.fit(games("A>B x6, B>A x2"), BT)
    gap = mle.contrast(fit, {"A": 1, "B": -1})
    assert (gap.estimate, gap.se) == pytest.approx((1.098612, 0.816497), abs=1e-6)
    assert gap.upper == pytest.approx(1.098612 + 1.959964 * 0.816497, abs=1e-5)
    assert gap.p_value == pytest.approx(2 * stats.norm.sf(1.098612 / 0.816497), abs=1e-6)
    assert mle.predict(fit, "A", "B").probabilities == pytest.approx({1: 0.75, -1: 0.25})
    elo = mle.leaderboard(fit, elo=True).to_frame()["score"]
    assert elo[0] - elo[1] == pytest.approx(190.85, abs=0.005)


@pytest.mark.parametrize("weights", [{"A": 1}, {"A": 1, "C": -1}, {"A": 1, "E": -1}])
def test_a_contrast_across_scales_is_refused(weights):
    with pytest.raises(cp.InputError, match=r"within each group|no finite score"):
        mle.contrast(cp.fit(games("A>B, B>A, C>D, D>C, E>A"), BT), weights)


def test_predictions_use_covariates_and_continuous_links():
    fit = cp.fit(games("A>B x3, A<B, B>A, B<A", home=[1] * 4), BT)
    assert mle.predict(fit, "A", "B", {"home": 1}).probabilities[1] == pytest.approx(0.75)
    margins = cp.fit(cp.Comparisons.from_arrays(["A", "A"], ["B", "B"], [-10.5, 30.5]), "normal")
    for first, second, sign in (("A", "B", 1), ("B", "A", -1)):
        chance = mle.predict(margins, first, second).probabilities[1]
        assert chance == pytest.approx(stats.norm.cdf(sign * 10 / 20.5))


@pytest.mark.parametrize(
    ("link", "family"), [(BT, BT), ("davidson:theta=1", "davidson"), ("normal:sigma=2", "normal")]
)
def test_intervals_and_bands_cover(link, family):
    n, runs = 10, 1200
    league, truth = np.repeat(np.triu_indices(n, 1), 8, axis=1).T, np.linspace(-0.8, 0.8, n)

    def board(leagues, seed, **options):
        """Leagues that never meet are independent data sets, and one fit serves them all."""
        pairs = (league + n * np.arange(leagues)[:, None, None]).reshape(-1, 2)
        graph = cp.Comparisons.from_arrays(*pairs.T, np.ones(len(pairs))).graph
        data = cp.simulate(link, graph=graph, scores=np.tile(truth, leagues), seed=seed).comparisons
        found = mle.leaderboard(cp.fit(data, family), seed=seed, **options).columns
        return {key: column.reshape(leagues, n) for key, column in found.items()}

    def reaches(found, prefix=""):
        return np.array([found[prefix + side] - found["score"] for side in ("lower", "upper")])

    many = board(runs, seed=0)
    alone = [board(1, seed, simultaneous=True) for seed in range(1, 31)]
    # A band over many leagues is another band. So each takes the stretch of a league fitted alone.
    stretch = np.hstack([reaches(found, "band_") / reaches(found) for found in alone])
    intervals, misses = reaches(many), truth - many["score"]
    bands = intervals * stretch[:, np.arange(runs) % len(alone)]
    assert 0.94 <= np.mean((intervals[0] <= misses) & (misses <= intervals[1])) <= 0.96
    assert 0.93 <= np.mean(((bands[0] <= misses) & (misses <= bands[1])).all(axis=1)) <= 0.97
    for found in alone:
        # The ranks must be those that the band allows, so they hold whenever it does.
        above = found["band_lower"] > found["band_upper"].T
        assert (found["rank_best"] == 1 + above.sum(axis=1)).all()
        assert (found["rank_worst"] == n - above.sum(axis=0)).all()


def test_rank_intervals_separate_clear_leaders():
    fit = cp.fit(games("A>B x900, B>A x100, B>C x51, C>B x49"), BT)
    found = mle.leaderboard(fit, simultaneous=True).columns
    assert (found["rank_best"].tolist(), found["rank_worst"].tolist()) == ([1, 2, 2], [1, 3, 3])


def test_quasi_errors_are_exact_for_three_subjects():
    fit = cp.fit(games("A>B x5, B>A x3, B>C x9, C>B x4, A>C x2, C>A x7"), BT)
    quasi = mle.leaderboard(fit, quasi=True).columns["quasi_se"]
    for i, j in ((0, 1), (0, 2), (1, 2)):
        exact = mle.contrast(fit, {"ABC"[i]: 1, "ABC"[j]: -1}).se
        assert math.hypot(quasi[i], quasi[j]) == pytest.approx(exact, rel=1e-5)


def test_resamples_without_an_mle_are_counted():
    fit = cp.fit(games("A>B x3, B>A"), BT)
    result = mle.bootstrap(fit, 1000)
    assert result.share_without_mle == pytest.approx(0.75**4 + 0.25**4, abs=0.04)
    board = mle.leaderboard(fit, bootstrap=result)
    np.testing.assert_array_equal(board.columns["score"], fit.scores)
    assert "have no MLE" in repr(board)


def test_repeated_rows_are_resampled_as_four_weighted_ones():
    columns = [["A", "A", "B", "B"], ["B", "B", "C", "C"], [1, -1, 1, -1]]
    long = cp.fit(cp.Comparisons.from_arrays(*(np.tile(c, 100_000) for c in columns)), BT)
    short = cp.fit(cp.Comparisons.from_arrays(*columns, count=[100_000] * 4), BT)
    assert len(distinct_rows(long, long.data).a) == 4
    np.testing.assert_allclose(mle.bootstrap(long, 30).scores, mle.bootstrap(short, 30).scores)


@pytest.mark.parametrize("source", ["example:springall", "rankings", "clusters"])
def test_bootstrap_errors_agree_with_the_formulas(source, tmp_path):
    if source == "rankings":
        orders = np.argsort(-np.random.default_rng(0).gumbel(size=(300, 4)) - np.arange(4) / 2)
        source = tmp_path / "votes.csv"
        np.savetxt(source, orders, "%d", ",", header="rank1,rank2,rank3,rank4", comments="")
    if source == "clusters":
        repeated = games("A>B x30, B>A x30, B>C x30, C>B x30").take(np.tile(np.arange(4), 50))
        columns = (repeated.a, repeated.b, repeated.outcome, repeated.count)
        fit = cp.fit(cp.Comparisons.from_arrays(*columns, cluster=np.arange(200)))
    else:
        fit = cp.fit(cp.read_comparisons(source))
    result = mle.bootstrap(fit, 800)
    errors = mle.leaderboard(fit, bootstrap=result, simultaneous=True).columns["se"]
    np.testing.assert_allclose(errors, fit.standard_errors, rtol=0.2)
    assert result.parameter_errors == pytest.approx(fit.parameter_errors, rel=0.2)


def test_the_true_link_wins_on_every_criterion():
    data = cp.simulate("cumulative-probit:tau_1=1", n=300, p=1, M=5, seed=0).comparisons
    choice = mle.compare_links(data)
    assert len(choice.fits) == 3
    for criterion in ("aic", "bic", "log_loss"):
        assert choice.best(criterion).family.name == "cumulative-probit"
    row = choice.scores[0]
    assert row.aic == pytest.approx(2 * 300 - 2 * row.log_likelihood)
    assert row.bic == pytest.approx(math.log(len(data.a)) * 300 - 2 * row.log_likelihood)
    # Akaike's criterion estimates the same loss that cross-validation measures.
    assert row.log_loss == pytest.approx(row.aic / 2 / len(data.a), rel=0.01)
    with pytest.raises(cp.InputError, match="different outcome sets"):
        mle.compare_links(data, ["davidson", "normal"])


def test_the_ratio_test_of_home_advantage():
    fit = cp.fit(games("A>B x3, A<B, B>A, B<A", home=[1] * 4), BT)
    full = 3 * math.log(3 / 4) + math.log(1 / 4) + 2 * math.log(1 / 2)
    statistic = 2 * (full - 4 * math.log(2 / 3) - 2 * math.log(1 / 3))
    found = mle.likelihood_ratio_test(fit, {"home": 0})
    assert (found.statistic, found.p_value) == pytest.approx(
        (statistic, stats.chi2.sf(statistic, 1))
    )


@pytest.mark.parametrize("link", ["davidson:theta=1", "normal:sigma=1"])
def test_a_true_link_is_calibrated(link):
    fit = cp.fit(cp.simulate(link, n=300, p=0.8, M=3, seed=0).comparisons, link)
    for predicted, observed, size in mle.calibration(fit).bins.values():
        assert size.sum() == len(fit.data.a)
        assert (
            np.abs(observed - predicted) < 4 * np.sqrt(predicted * (1 - predicted) / size)
        ).all()


def test_exports_keep_names_as_text(tmp_path):
    names = ["=1+1", "@x", "O'Neil", "<b>x", "000"]
    board = mle.leaderboard(cp.fit(cp.Comparisons.from_arrays(names, np.roll(names, 1), [1] * 5)))
    with board.save(tmp_path / "out.csv").open() as file:
        saved = {row["name"] for row in csv.DictReader(file)}
    assert saved == {"'=1+1", "'@x", "O'Neil", "<b>x", "000"}
    assert set(board.to_frame()["name"]) == set(names)
    assert "<b>" not in board._repr_html_()

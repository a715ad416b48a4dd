"""Intervals from few comparisons or few clusters: right, or withheld with the reason."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import expit
from support import games

import chainproof as cp
from chainproof import mle, report
from chainproof.mle.inference import sandwich

BT = "bradley-terry"
FEW_CLUSTERS = "too few clusters carry the estimate"


def count_as_large(monkeypatch, n):
    """Above n subjects, use the series, and solve for only one of them by itself."""
    for name, value in {"EXACT_LIMIT": n, "_DENSE_LIMIT": n, "MOST_CHECKS": 1, "_BATCH": 1}.items():
        monkeypatch.setattr(sandwich, name, value)


def rounds(rng, n, count):
    return np.vstack([rng.permutation(n).reshape(-1, 2) for _ in range(count)])


def design_matrix(data):
    return np.c_[np.eye(data.n)[data.a] - np.eye(data.n)[data.b], data.covariates["home"]]


def test_normal_errors_intervals_and_tests_are_those_of_regression():
    rng = np.random.default_rng(0)
    a, b = rounds(rng, 12, 4).T
    data = cp.Comparisons.from_arrays(a, b, rng.normal(size=24), home=rng.integers(-1, 2, 24))
    fit, rows = cp.fit(data, "normal"), design_matrix(data)
    solver = np.linalg.pinv(rows)
    squares, freedom = ((data.outcome - rows @ solver @ data.outcome) ** 2).sum(), 24 - 12
    errors = np.sqrt((solver**2).sum(axis=1) * squares / freedom)
    assert fit.parameters["sigma"] == pytest.approx(math.sqrt(squares / 24))
    np.testing.assert_allclose([*fit.standard_errors, fit.parameter_errors["home"]], errors, 1e-6)
    upper = mle.leaderboard(fit).columns["upper"]
    np.testing.assert_allclose(upper - fit.scores, stats.t.ppf(0.975, freedom) * errors[:12], 1e-6)
    p_value = 2 * stats.t.sf(abs(fit.parameters["home"]) / errors[12], freedom)
    assert mle.likelihood_ratio_test(fit, {"home": 0}).p_value == pytest.approx(p_value)
    assert "12 residual degrees of freedom" in " ".join(fit.remarks())


def test_margins_with_no_residuals_get_no_interval():
    fit = cp.fit(cp.Comparisons.from_arrays(["A", "B"], ["B", "C"], [3.0, 0.3]), "normal")
    board = mle.leaderboard(fit)
    assert np.isnan([board.columns[key] for key in ("se", "lower", "upper")]).all()
    assert board.withheld == {"no residuals are left to measure the noise": ["A", "B", "C"]}
    legend = report.plot_leaderboard(board, Figure().subplots()).get_legend()
    assert "no interval" in [text.get_text() for text in legend.get_texts()]


def test_the_bias_of_a_log_odds_is_the_textbook_one():
    bias = cp.fit(games("A>B x9, B>A x3"), BT).bias
    assert bias[0] - bias[1] == pytest.approx((0.75 - 0.5) / (12 * 0.75 * 0.25), rel=1e-5)


def coverage(link, family, count, M=4, trials=8, **settings):
    hits = []
    for seed in range(trials):
        graph = cp.ComparisonGraph.from_edges(rounds(np.random.default_rng(seed), 100, count))
        trial = cp.simulate(link, graph=graph, M=M, seed=seed)
        fit = cp.fit(trial.comparisons, family, **settings)
        found, main = mle.leaderboard(fit).columns, fit.groups == 1
        truth = trial.scores - trial.scores[main].mean()
        given = main & ~np.isnan(found["lower"])
        hits += list(((found["lower"] <= truth) & (truth <= found["upper"]))[given])
    assert len(hits) > 80 * trials
    return np.mean(hits)


@pytest.mark.parametrize(
    ("link", "family", "count"),
    [
        ("normal:sigma=1", "normal", 3),
        ("davidson:theta=1", "davidson", 5),
        ("cumulative-logit:tau_1=0.5,tau_2=1.5", "cumulative-logit:levels=5", 4),
    ],
)
def test_intervals_cover_with_few_games_a_subject(link, family, count):
    assert coverage(link, family, count) >= 0.92


def test_a_biased_parameter_is_pointed_out():
    sparse, dense = (cp.simulate("davidson:theta=1", 300, p, seed=0) for p in (0.02, 0.9))
    assert "theta is biased upwards" in " ".join(cp.fit(sparse.comparisons).remarks())
    assert "biased" not in " ".join(cp.fit(dense.comparisons).remarks())


def test_intervals_allow_for_the_pull_of_a_penalty():
    assert coverage(BT, BT, 40, penalty=5) >= 0.92
    board = mle.leaderboard(cp.fit(games("A>B x9, B>A"), penalty=100))
    assert board.withheld == {"the penalty outweighs the data": ["A", "B"]}


def bell_and_mccaffrey(data, fit):
    """CR2 errors and their degrees of freedom, by dense algebra on one row for each game."""
    each = np.repeat(np.arange(len(data.a)), data.count.astype(int))
    rows = design_matrix(data)[each]
    chance = expit(rows @ np.append(fit.scores, fit.parameters["home"]))
    root = np.sqrt(chance * (1 - chance))
    solver = np.linalg.pinv(rows * root[:, None], rcond=1e-10)
    residual_maker = np.eye(len(each)) - rows * root[:, None] @ solver
    cluster, parts = np.arange(len(each)) if data.cluster is None else data.cluster[each], []
    for own in (cluster == label for label in set(cluster)):
        sizes, axes = np.linalg.eigh(residual_maker[np.ix_(own, own)])
        parts.append(solver[:, own] @ (axes / np.sqrt(sizes)) @ axes.T @ residual_maker[own])
    parts = np.swapaxes(parts, 0, 1)
    gram = parts @ parts.mT
    errors = np.linalg.norm(parts @ (((data.outcome[each] > 0) - chance) / root), axis=1)
    return errors, np.trace(gram, axis1=1, axis2=2) ** 2 / (gram**2).sum(axis=(1, 2))


@pytest.mark.parametrize("exact_limit", [6000, 10])
@pytest.mark.parametrize(("clusters", "closeness"), [(None, 0.002), (200, 0.015), (12, 0.05)])
def test_sandwich_errors_are_close_to_cr2(clusters, closeness, exact_limit, monkeypatch):
    count_as_large(monkeypatch, exact_limit)
    rng, drawn = np.random.default_rng(0), cp.simulate(BT, n=30, p=0.9, seed=0).comparisons
    size = len(drawn.a)
    cluster = None if clusters is None else rng.integers(0, clusters, size)
    extras = {"count": rng.integers(1, 4, size), "home": rng.integers(-1, 2, size)}
    data = cp.Comparisons.from_arrays(drawn.a, drawn.b, drawn.outcome, cluster=cluster, **extras)
    fit = cp.fit(data, BT, robust=True if clusters is None else None)
    errors, freedom = bell_and_mccaffrey(data, fit)
    found = np.append(fit.standard_errors, fit.parameter_errors["home"])
    np.testing.assert_allclose(found, errors, rtol=closeness)
    np.testing.assert_allclose(fit.score_spread(fit.covariance).freedom, freedom[:30], rtol=0.08)


@pytest.mark.parametrize(
    ("clusters", "settings"),
    [(20, {"reference": 3}), (1500, {"penalty": 0.5}), (None, {"robust": True, "reference": 3})],
)
def test_the_series_gives_the_dense_sandwich(clusters, settings, monkeypatch):
    rng, drawn = np.random.default_rng(0), cp.simulate(BT, n=300, p=0.9, seed=0).comparisons
    size = len(drawn.a)
    cluster = None if clusters is None else rng.integers(0, clusters, size)
    extras = {"count": rng.integers(1, 3, size), "home": rng.integers(-1, 2, size)}
    data = cp.Comparisons.from_arrays(drawn.a, drawn.b, drawn.outcome, cluster=cluster, **extras)
    dense = cp.fit(data, BT, **settings)
    assert dense.covariance.relative_error == 0
    monkeypatch.setattr(sandwich, "EXACT_LIMIT", 100)
    monkeypatch.setattr(sandwich, "_DENSE_LIMIT", 100)
    fit = cp.fit(data, BT, **settings)
    assert fit.covariance.relative_error == 0.001
    np.testing.assert_allclose(fit.standard_errors, dense.standard_errors, rtol=0.001)
    freedoms = [found.covariance.score_spread.freedom for found in (fit, dense)]
    np.testing.assert_allclose(*freedoms, rtol=0.1)


def test_two_subjects_give_the_t_interval_of_the_clusters_means():
    margins = np.random.default_rng(0).normal(size=(5, 4)) + np.array([[3, -2, 0, 6, 1]]).T
    judge = np.repeat(range(5), 4)
    data = cp.Comparisons.from_arrays(["A"] * 20, ["B"] * 20, margins.ravel(), cluster=judge)
    gap, test = mle.contrast(cp.fit(data), {"A": 1, "B": -1}), stats.ttest_1samp(margins.mean(1), 0)
    expected = (*test.confidence_interval(), test.pvalue)
    assert (gap.lower, gap.upper, gap.p_value) == pytest.approx(expected)


def panel(seed, seen_by):
    """Forty judges with tastes of their own rate subjects 0 to 7; a few of them also rate 8."""
    rng = np.random.default_rng(seed)
    ballots = [rounds(rng, 8, 3) for _ in range(40)] + [np.c_[[8] * 8, range(8)]] * seen_by
    judge = np.repeat([*range(40), *range(seen_by)], list(map(len, ballots)))
    (a, b), taste = np.vstack(ballots).T, rng.normal(0, 0.6, (40, 9))
    won = rng.random(len(a)) < expit(taste[judge, a] - taste[judge, b])
    return cp.Comparisons.from_arrays(a, b, 2 * won - 1, cluster=judge)


@pytest.mark.parametrize("exact_limit", [6000, 4])
@pytest.mark.parametrize("resamples", [None, 60])
def test_a_subject_that_one_judge_saw_gets_no_interval(resamples, exact_limit, monkeypatch):
    count_as_large(monkeypatch, exact_limit)
    fit = cp.fit(panel(0, seen_by=1))
    resampled = resamples and mle.bootstrap(fit, resamples)
    if resampled:
        plain = mle.leaderboard(cp.fit(fit.data, robust=False), bootstrap=resampled)
        assert plain.withheld == {FEW_CLUSTERS: [8]}
    board = mle.leaderboard(fit, bootstrap=resampled, simultaneous=True, quasi=True)
    assert board.to_dict()["withheld"] == {FEW_CLUSTERS: [8]}
    for key in ("se", "lower", "upper", "band_lower", "rank_best", "quasi_se"):
        assert np.isnan(board.columns[key]).tolist() == [False] * 8 + [True]
    assert (board.columns["rank_worst"][:8] == 9).all()
    assert mle.contrast(fit, {8: 1, 0: -1}).withheld == FEW_CLUSTERS
    assert mle.contrast(fit, {1: 1, 0: -1}).withheld is None
    against = mle.leaderboard(cp.fit(fit.data, reference=8))
    assert sorted(against.withheld[FEW_CLUSTERS]) == list(range(8))


def test_leagues_that_one_judge_joins_are_not_compared():
    pairs = [(0, 1), (2, 3)] * 40 + [(1, 2)] * 2
    judge = [*np.repeat(range(20), 4), 0, 0]
    won = [*np.random.default_rng(0).choice([1, -1], 80), 1, -1]
    fit = cp.fit(cp.Comparisons.from_arrays(*np.transpose(pairs), won, cluster=judge))
    assert mle.contrast(fit, {0: 1, 3: -1}).withheld == FEW_CLUSTERS
    assert mle.contrast(fit, {0: 1, 1: -1}).withheld is None


def two_leagues(bridging_judges, rounds_within=40):
    """Sixty judges vote within two leagues of 50. A few of them also give one vote across."""
    rng, across = np.random.default_rng(0), np.arange(bridging_judges)
    within = [first + rounds(rng, 50, rounds_within) for first in (0, 50)]
    pairs = np.vstack([*within, np.c_[across, 50 + across]])
    judge = np.append(rng.integers(0, 60, 50 * rounds_within), across)
    margins = rng.normal(size=len(pairs))
    return cp.Comparisons.from_arrays(*pairs.T, margins, cluster=judge, subjects=range(100))


@pytest.mark.parametrize(("bridging_judges", "withheld"), [(1, 100), (8, 0)])
def test_a_large_fit_sees_how_many_judges_join_two_leagues(bridging_judges, withheld, monkeypatch):
    count_as_large(monkeypatch, 10)
    board = mle.leaderboard(cp.fit(two_leagues(bridging_judges), "normal"))
    assert len(board.withheld.get(FEW_CLUSTERS, [])) == withheld


def test_an_error_keeps_the_noise_of_a_vote_that_the_fit_absorbs():
    fit = cp.fit(two_leagues(1, rounds_within=10), "normal:sigma=1")
    # The one vote across is the whole estimate of this gap, and leaves no residual.
    assert mle.contrast(fit, {0: 1, 50: -1}).withheld == FEW_CLUSTERS
    assert mle.contrast(fit, {1: 1, 51: -1}).se > 1
    assert np.nanmin(fit.standard_errors) > 0.5


@pytest.mark.parametrize("seen_by", [3, 6])
def test_a_subject_that_few_judges_saw_is_covered(seen_by):
    boards = (mle.leaderboard(cp.fit(panel(seed, seen_by))).columns for seed in range(150))
    assert np.mean([found["lower"][8] <= 0 <= found["upper"][8] for found in boards]) >= 0.92


@pytest.mark.parametrize("claim", [{"sigma": 1}, {"home": 0}, {"theta": 1}])
def test_a_true_claim_is_not_rejected_for_the_number_of_scores(claim):
    rng, tests = np.random.default_rng(0), []
    for _ in range(100):
        a, b = rounds(rng, 60, 6).T
        link, outcome = {
            "sigma": ("normal", rng.normal(size=180)),
            "home": (BT, rng.choice([-1, 1], 180)),
            "theta": ("davidson", rng.choice([-1, 0, 1], 180)),
        }[next(iter(claim))]
        fit = cp.fit(cp.Comparisons.from_arrays(a, b, outcome, home=np.ones(180)), link)
        tests.append(mle.likelihood_ratio_test(fit, claim))
    assert all(test.is_adjusted for test in tests)
    assert sum(test.p_value < 0.05 for test in tests) <= 8
    if "home" in claim:
        kept = 1 - (fit.unknowns - 1) / fit.observations
        assert tests[-1].p_value == pytest.approx(stats.chi2.sf(kept * tests[-1].statistic, 1))

import math
import runpy
from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy import stats
from support import ROOT

import chainproof as cp
from chainproof.chaining import certify
from chainproof.chaining.arguments import bound_errors
from chainproof.chaining.cores import nested_cores
from chainproof.chaining.expansion.argument import argue
from chainproof.data import random_graph
from chainproof.graphs import family_graph, laplacian
from chainproof.links import from_density

EXPERIMENT = runpy.run_path(str(ROOT / "experiments" / "certificate_coverage.py"))


def league(n=30, games=40):
    return random_graph(n, 1, T=games, repeats="fixed")


def certified(data, link="bradley-terry", **options):
    return certify(cp.fit(data, link), **options)


@pytest.mark.parametrize("design", EXPERIMENT["DESIGNS"], ids=lambda design: design.words)
def test_it_holds_on_awkward_designs(design):
    assert 0 < EXPERIMENT["usage"](design, 1, 0.001) < 1


@pytest.mark.parametrize(("games", "level"), [(12, 0.9), (80, 0.5)])
def test_the_exact_chance_of_failure_for_two_subjects_is_within_the_level(games, level):
    wins = np.arange(1, games, dtype=float)
    tables = ([[0, 0], [1, 1], [1, -1], [won, games - won]] for won in wins)
    found = [certified(cp.Comparisons.from_arrays(*table), level=level) for table in tables]
    lower, upper, bound = np.array([(*astuple(c.intervals[0])[1:3], c.bound) for c in found]).T
    truth = np.linspace(-6, 6, 241)[:, None]
    chances = stats.binom.pmf(wins, games, stats.logistic.cdf(truth))
    outside = (truth / 2 < lower) | (truth / 2 > upper)
    too_far = np.abs(np.log(wins / (games - wins)) - truth) > bound
    assert 0 < (chances * (outside | too_far)).sum(axis=1).max() <= level


@pytest.mark.parametrize(
    ("link", "n", "least", "most"),
    [("bradley-terry", 2000, 2.5, 3.7), ("normal:sigma=1", 700, 1.2, 2)],
)
def test_it_is_tight_on_the_papers_hardest_setting(link, n, least, most):
    result = cp.chain(link=link, n=n, p="log(n)^3/n")
    assert least < result.certificate.bound / result.spread < most
    assert result.certificate.bound < result.a_priori_bound < result.paper_bound / 100


def test_joined_cliques_are_near_the_exact_gaussian_bound():
    a, b = np.triu_indices(200, 1)
    a, b = np.r_[a, a + 200, 0:4], np.r_[b, b + 200, 200:204]
    graph = cp.ComparisonGraph(tuple(range(400)), a.astype(np.int32), b.astype(np.int32))
    result = cp.chain(link="normal:sigma=1", graph=graph)
    sd = np.sqrt(np.linalg.pinv(laplacian(graph).toarray()).diagonal())
    exact = 2 * stats.norm.isf(0.025 / 400) * sd.max()
    assert exact < 1.3 * result.certificate.bound < 1.3**2 * exact
    cut = result.cut
    assert (cut.stalls, len(cut.members), cut.crossing) == (True, 200, 4)
    assert set(cut.members) in ({*range(200)}, {*range(200, 400)})


@pytest.mark.parametrize(
    ("link", "fitted", "most"),
    [
        ("bradley-terry", None, 1.5),
        ("davidson:theta=1", None, 1.5),
        ("davidson:theta=1", "davidson", 1.6),
        ("normal:sigma=3", "normal", 1.4),
    ],
)
def test_rich_data_give_little_more_than_the_wald_band(link, fitted, most):
    design = EXPERIMENT["Design"]("erdos-renyi", 25, 1000, link, p=0.4, uneven=True, home=True)
    fit = cp.fit(EXPERIMENT["draw"](design, 0)[0], fitted or link)
    certificate = certify(fit)
    widths = np.array([i.upper - i.lower for i in (*certificate.intervals, *certificate.effects)])
    errors = np.append(fit.standard_errors, fit.parameter_errors["home"])
    over_wald = widths / (2 * errors * stats.norm.isf(0.025 / 26))
    assert 1 < over_wald.min() < np.median(over_wald) < most
    assert certificate.arguments[-1][2] == pytest.approx(certificate.bound)
    assert sum(level for _, level, _ in certificate.arguments) <= 0.045 + 1e-12


def test_the_likelihood_ratio_bounds_a_thin_table_by_no_less_than_its_wald_region():
    fit = cp.fit("example:baseball")
    found, matrix = certify(fit), fit.covariance.matrix()
    widest = math.sqrt((matrix.diagonal() + matrix.diagonal()[:, None] - 2 * matrix).max())
    bounds = {name: bound for name, _, bound in found.arguments}
    assert widest * math.sqrt(stats.chi2.isf(0.05, 6)) < found.bound == bounds["likelihood_ratio"]


@pytest.mark.parametrize("unit", [1e-170, 1e200])
def test_a_covariate_may_have_any_unit(unit):
    data = cp.simulate("bradley-terry", graph=league(4, 50)).comparisons
    z = np.random.default_rng(0).choice([-1.0, 1], 300)
    plain, scaled = (certified(replace(data, covariates={"z": size * z})) for size in (1, unit))
    assert scaled.bound == pytest.approx(plain.bound)


def test_the_bound_on_sigma_is_the_chi_squared_one():
    data = cp.Comparisons.from_arrays([0] * 4, [1] * 4, [1.0, 2.5, -1, 0.5])
    sigma = np.sqrt(4 * data.outcome.var() / stats.chi2.ppf(0.9 * 0.05 / 4, 3))
    known = certified(replace(data, outcome=data.outcome / sigma), "normal:sigma=1", level=0.0375)
    assert certified(data, "normal").bound == pytest.approx(sigma * known.bound)


def test_a_typed_link_with_ties_on_another_scale_gives_intervals_on_that_scale():
    total = "(exp(y) + t + exp(-y))"
    formulas = {1: f"exp(y)/{total}", 0: f"t/{total}", -1: f"exp(-y)/{total}"}
    doubled = from_density(formulas, [-1, 0, 1], parameters={"t": {"above": 0}})
    data = cp.Comparisons.from_arrays([0] * 3, [1] * 3, [1, 0, -1], count=[600, 200, 300])
    ours, davidson = (certified(data, link).intervals[0] for link in (doubled, "davidson"))
    assert (2 * ours.lower, 2 * ours.upper) == pytest.approx((davidson.lower, davidson.upper))


def test_the_shares_of_the_level_do_not_depend_on_the_outcomes(monkeypatch):
    monkeypatch.setattr("chainproof.chaining.arguments._MOST_ROWS_TIMES_UNKNOWNS", 6 * 23)
    draws = (cp.simulate("bradley-terry", graph=league(6, 2), M=0, seed=seed) for seed in range(8))
    assert len({bound_errors(t.comparisons, t.link, t.scores, 0.05).shares for t in draws}) == 1


@pytest.mark.parametrize(
    "recoded",
    [
        lambda z, w: (z, w + 2017 * z),
        lambda z, w: (1e9 * z, 1e-9 * w),
        lambda z, w: (z, z + w / 100),
    ],
)
def test_the_bound_hardly_depends_on_how_the_effects_are_coded(recoded):
    data = cp.simulate("bradley-terry", graph=league(5, 20)).comparisons
    rng = np.random.default_rng(0)
    z, w = rng.choice([-1.0, 1], 200), rng.integers(-3, 3, 200)
    plain, other = (
        certified(replace(data, covariates={"z": first, "w": second}))
        for first, second in ((z, z * w), recoded(z, z * w))
    )
    assert other.bound == pytest.approx(plain.bound, rel=0.02)
    assert all(effect.lower < 0 < effect.upper for effect in other.effects)


def test_a_newcomer_beside_a_covariate_leaves_the_core(monkeypatch):
    monkeypatch.setattr("chainproof.chaining.arguments._MOST_ROWS_TIMES_UNKNOWNS", 1)
    old = cp.simulate("bradley-terry", graph=league(4, 300)).comparisons
    a, b, outcome = [*old.a, 4, 4], [*old.b, 0, 1], [*old.outcome, 1, -1]
    certificate = certified(cp.Comparisons.from_arrays(a, b, outcome, home=np.arange(len(a)) % 2))
    assert (certificate.bound, certificate.core.subjects) == (math.inf, (0, 1, 2, 3))


@pytest.mark.parametrize(
    ("size", "games", "bridge", "most"), [(20, 50, 1, math.inf), (105, 17, 17, 3.5)]
)
def test_two_leagues_with_one_bridge(size, games, bridge, most):
    a, b = np.triu_indices(size, 1)
    a, b = np.r_[a, a + size, 0], np.r_[b, b + size, size]
    count = np.r_[np.full(len(a) - 1, games), bridge]
    columns = (np.tile(a, 2), np.tile(b, 2), np.repeat([1, -1], len(a)), np.tile(count, 2))
    assert 2 < certified(cp.Comparisons.from_arrays(*columns)).bound <= most


def test_extreme_counts_raise_no_warning(recwarn):
    data = cp.Comparisons.from_arrays([0, 0, 1, 1], [1, 1, 2, 2], [1, -1] * 2, [1e9, 2e9, 1e9, 1])
    assert certified(data).bound > 1
    assert not recwarn.list


def test_an_effect_that_only_ties_show_is_an_obstacle():
    columns = [0] * 4, [1] * 4, [1, -1, 0, 0], [30, 20, 10, 10]
    data = cp.Comparisons.from_arrays(*columns, home=[0, 0, 0, 1])
    assert "leaves out the ties" in certified(data, "davidson").obstacle


def test_ties_counted_as_halves_get_no_bound(tmp_path):
    (path := tmp_path / "games.csv").write_text("a,b,outcome,count\nx,y,1,60\nx,y,-1,40\nx,y,0,30")
    assert "split between the sides" in certified(cp.read_comparisons(path, ties="half")).obstacle


def test_the_intervals_do_not_depend_on_the_reference():
    data = cp.simulate("bradley-terry", graph=league(5)).comparisons
    plain, anchored = (certify(cp.fit(data, reference=subject)) for subject in (None, 2))
    assert anchored.bound == pytest.approx(plain.bound)
    assert anchored.intervals[0].lower == pytest.approx(plain.intervals[0].lower)


def test_scores_far_from_the_mle_pay_for_their_gradient():
    trial = cp.simulate("normal:sigma=1", graph=league())
    scores = trial.scores + 5 * (np.arange(30) == 0)
    assert 5 < argue(trial.comparisons, trial.link, scores, 0.05).spread < math.inf


def test_it_scales_with_the_unit_of_the_outcomes():
    data = cp.simulate("normal:sigma=1", graph=league()).comparisons
    in_thousands = certified(replace(data, outcome=1000 * data.outcome), "normal:sigma=1000")
    assert in_thousands.bound == pytest.approx(1000 * certified(data, "normal:sigma=1").bound)


def test_counted_rows_certify_as_repeated_rows_do():
    data = cp.simulate("bradley-terry", graph=league()).comparisons
    rows, count = np.unique([data.a, data.b, data.outcome], axis=1, return_counts=True)
    counted = cp.Comparisons.from_arrays(*rows, count=count)
    assert certified(counted).bound == pytest.approx(certified(data).bound, rel=1e-5)


def test_a_lower_level_costs_a_wider_bound():
    data = cp.simulate("bradley-terry", graph=league()).comparisons
    assert certified(data, level=0.5).bound < certified(data).bound
    assert certified(data).bound < certified(data, level=1e-6).bound
    assert "at least 1 - 1e-07," in repr(certified(data, level=1e-7))


@pytest.mark.parametrize("outcomes", [[1, -1, 1], [1, 1, 1]])
def test_a_newcomer_spoils_the_whole_but_not_the_core(outcomes):
    trial = cp.simulate("bradley-terry", graph=league(12, 300))
    old = trial.comparisons
    data = cp.Comparisons.from_arrays(
        [*map(str, old.a), *["new"] * 3], [*map(str, old.b), *"012"], [*old.outcome, *outcomes]
    )
    certificate = certified(data)
    core = certificate.core
    assert certificate.bound > 5
    assert ("No MLE exists" in str(certificate.obstacle)) == (min(outcomes) == 1)
    assert sorted(map(int, core.subjects)) == list(range(12))
    errors = core.fit.scores - trial.scores[list(map(int, core.subjects))]
    assert np.ptp(errors) < core.certificate.bound <= core.bound < 1


def test_a_bottleneck_is_named():
    trial = cp.simulate("bradley-terry", graph=family_graph("stochastic-block", 300, 0.8))
    certificate = certified(trial.comparisons)
    assert certificate.bound == math.inf
    assert "expands too little" in certificate.obstacle
    assert astuple(certificate.intervals[0]) == (0, -math.inf, math.inf, 1, 300)


def test_cores_are_the_largest_component_and_then_its_better_compared_parts():
    edges = [(0, 1, 50), (1, 2, 50), (2, 3, 10), (3, 4, 1), (5, 6, 500)]
    a, b, count = zip(*edges, strict=True)
    cores = nested_cores(cp.Comparisons.from_arrays(a, b, [1] * 5, count))
    assert [np.flatnonzero(core).tolist() for core in cores] == [
        [0, 1, 2, 3, 4],
        [0, 1, 2, 3],
        [0, 1, 2],
    ]


@pytest.mark.parametrize(
    ("link", "columns", "cause"),
    [
        ("rao-kupper", {}, "estimated theta"),
        ("davidson:theta=1", {"count": [50.5, 50, 50, 50]}, "fractional"),
        ("davidson:theta=1", {"cluster": [0, 0, 1, 1]}, "clusters"),
    ],
)
def test_no_bound_is_given_outside_the_premises(link, columns, cause):
    columns = {"count": [50] * 4} | columns
    data = cp.Comparisons.from_arrays([0] * 4, [1] * 4, [1, 0, -1, -1], **columns)
    certificate = certified(data, link)
    assert (certificate.bound, certificate.core) == (math.inf, None)
    assert cause in certificate.obstacle


@pytest.mark.parametrize("premise", ["assumption-1", "assumption-2", "log-concave"])
def test_no_bound_is_given_for_a_link_that_is_not_proved_valid(monkeypatch, premise):
    def check(link, name):
        return cp.Verdict(cp.Status.UNDECIDED if name == premise else cp.Status.PROVED, "")

    monkeypatch.setattr("chainproof.chaining.certificate.check", check)
    certificate = certified(cp.Comparisons.from_arrays([0, 0], [1, 1], [1, -1], count=[50, 50]))
    assert certificate.bound == math.inf
    assert "undecided" in certificate.obstacle


def test_ties_are_not_blamed_where_the_whole_fit_has_no_mle():
    data = cp.Comparisons.from_arrays(list("aaaccc"), list("bbbddd"), [1, 0, -1] * 2)
    assert certify(cp.fit(data)).obstacle.startswith("No MLE exists")


def test_printed_intervals_hold_the_exact_ones():
    found = cp.chain(link="normal:sigma=0.0001", n=4, p=1).certificate
    table = next(
        block for block in found.blocks() if getattr(block, "headers", "")[:1] == ("subject",)
    )
    exact = {str(interval.name): interval for interval in found.intervals}
    for name, lower, upper, *_ in table.rows:
        assert lower <= exact[name].lower < exact[name].upper <= upper < lower + 1e-3

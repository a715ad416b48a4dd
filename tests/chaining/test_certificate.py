import math
import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import ROOT

import chainproof as cp
from chainproof.chaining import certify
from chainproof.chaining.cores import nested_cores
from chainproof.chaining.expansion.argument import argue
from chainproof.data import random_graph
from chainproof.graphs import family_graph

EXPERIMENT = runpy.run_path(str(ROOT / "experiments" / "certificate_coverage.py"))
LINKS = EXPERIMENT["LINKS"]


def league(n=30, games=40):
    return random_graph(n, 1, T=games, repeats="fixed")


def certified(data, link="bradley-terry", **options):
    return certify(cp.fit(data, link), **options)


@pytest.mark.parametrize("setting", EXPERIMENT["GRAPHS"], ids=lambda setting: setting[0])
def test_every_step_holds_on_every_instance(setting):
    links = (*LINKS, "thurstone-mosteller", "rao-kupper:theta=2")
    for seed, link in enumerate(2 * links):
        run = EXPERIMENT["replicate"](link, setting, seed, 0.05)
        assert run.failed_steps == []
        assert run.spread < run.bound


def test_the_audit_notices_a_modulus_that_is_too_steep():
    trial = cp.simulate("bradley-terry", graph=league(10, 20), M=2)
    fitted = cp.fit(trial.comparisons)
    proof = certify(fitted).proof
    steep = replace(proof.heights, modulus=replace(proof.heights.modulus, drift=0))
    ranking = EXPERIMENT["Ranking"](trial, fitted.scores, 1)
    steps = EXPERIMENT["steps"](ranking, replace(proof, heights=steep))
    assert "modulus" in [name for name, smaller, larger in steps if (smaller > larger).any()]


@pytest.mark.parametrize("level", [0.05, 0.9])
def test_the_exact_chance_of_failure_for_two_subjects_is_within_the_level(level):
    games, wins = 60, np.arange(1, 60, dtype=float)
    tables = ([[0, 0], [1, 1], [1, -1], [won, games - won]] for won in wins)
    bounds = [certified(cp.Comparisons.from_arrays(*t), level=level).bound for t in tables]
    truth = np.linspace(-6, 6, 241)[:, None]
    missed = np.abs(np.log(wins / (games - wins)) - truth) > bounds
    worst = (stats.binom.pmf(wins, games, stats.logistic.cdf(truth)) * missed).sum(axis=1).max()
    assert 0 < worst <= level


@pytest.mark.parametrize("link", LINKS)
def test_it_is_tight_on_the_papers_hardest_setting(link):
    result = cp.chain(link=link, n=2000, p=math.log(2000) ** 3 / 2000)
    assert result.spread < result.certificate.bound < 4 * result.spread
    assert result.paper_bound > 100 * result.certificate.bound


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


@pytest.mark.parametrize(
    ("outcomes", "cause"), [([1, -1, 1], "subject 'new'"), ([1, 1, 1], "No MLE exists")]
)
def test_a_newcomer_blocks_the_chain_but_not_the_core(outcomes, cause):
    trial = cp.simulate("bradley-terry", graph=league())
    old = trial.comparisons
    data = cp.Comparisons.from_arrays(
        [*map(str, old.a), *["new"] * 3], [*map(str, old.b), *"012"], [*old.outcome, *outcomes]
    )
    certificate = certified(data)
    core = certificate.core
    assert certificate.bound == math.inf
    assert cause in certificate.obstacle
    assert sorted(map(int, core.subjects)) == list(range(30))
    errors = core.fit.scores - trial.scores[list(map(int, core.subjects))]
    assert np.ptp(errors) < core.proof.spread <= core.bound < 2


def test_a_bottleneck_is_named():
    trial = cp.simulate("bradley-terry", graph=family_graph("stochastic-block", 300, 0.8))
    certificate = certified(trial.comparisons)
    assert certificate.bound == math.inf
    assert "expands too little" in certificate.obstacle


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
        ("davidson", {}, "estimated theta"),
        ("davidson:theta=1", {"home": [1, 0, 0, 1]}, "estimated effects"),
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

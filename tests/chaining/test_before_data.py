"""The bound before any data, the plan, and the claims that state their steps."""

import math

import numpy as np
import pytest
import sympy as sp
from chainproof_guarantees import section_1_flows, section_2_likelihood_ratio, section_3_chain
from scipy import stats
from support import run

import chainproof as cp
from chainproof.chaining import a_priori_bound
from chainproof.chaining.a_priori import climb, fewest_reaching, most_noise
from chainproof.chaining.falls import least_falls

ORDINAL = "cumulative-logit:tau_1=0.5,tau_2=1.5"


@pytest.mark.parametrize(
    ("link", "p", "expected"),
    [
        ("bradley-terry", 0.5, [1.78, 0.94, 0.65]),
        ("bradley-terry", "log(n)^3/n", [3.76, 3.00, 2.66]),
        ("normal:sigma=1", 0.5, [0.63, 0.35, 0.24]),
        ("normal:sigma=1", "log(n)^3/n", [1.17, 0.99, 0.90]),
    ],
)
def test_it_agrees_with_a_separate_calculation_from_the_exact_moments(link, p, expected):
    found = [a_priori_bound(link, n, p) for n in (2000, 6000, 12000)]
    assert found == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize(("n", "p"), [(2, 1), (1000, 0), (1000, 0.005), (1000, 0.02)])
def test_there_is_none_where_the_mle_may_well_not_exist(n, p):
    assert a_priori_bound("bradley-terry", n, p, M=3) == math.inf


def test_the_noise_bound_is_near_the_exact_gaussian_quantile():
    bound, games = most_noise(400, 0.25, 1, 9), np.arange(1, 401)
    tails = [
        stats.binom.pmf(games, 400, 0.25) @ stats.norm.sf(x / games**0.5)
        for x in (bound, 0.8 * bound)
    ]
    assert tails[0] < math.exp(-9) < tails[1]


@pytest.mark.parametrize(("slots", "p"), [(1, 0.3), (40, 0.2), (500, 0.999)])
def test_the_fewest_comparisons_are_near_those_of_the_worst_set(slots, p):
    counts = np.sort(np.random.default_rng(0).binomial(slots, p, (300, 2000)))
    worst = counts.cumsum(axis=1)[:, [1599, 1899]]
    promised = fewest_reaching(slots, p, 2000, np.array([1600, 1900]), 10)
    assert (0.5 * worst.mean(axis=0) < promised).all()
    assert (promised <= worst).all()


@pytest.mark.parametrize("link", [ORDINAL, "thurstone-mosteller", "davidson:theta=1"])
def test_the_falls_hold_off_the_grid_with_their_chance(link):
    link, rng = cp.as_link(link), np.random.default_rng(0)
    falls, outcomes = least_falls(link, 1.5), np.array(link.outcomes.values, float)[:, None]
    gaps, least = np.array([0.01, 0.3, 1, 2.5]), []
    for y in [-1.5, 1.5, *rng.uniform(-1.5, 1.5, 50)]:
        log_f, g = link.numerics.evaluate(outcomes, y + np.r_[0, gaps, -gaps], [(), ("y",)])
        over = (np.abs(g[:, 1:] - g[:, :1]) / np.tile(falls(gaps), 2)).min(axis=1)
        assert np.exp(log_f[over >= 1, 0]).sum() >= falls.chance - 1e-12
        least.append(over[over >= 1].min())
    assert min(least) < 1.1


def test_the_centred_error_covers_the_worst_errors_that_the_heights_allow():
    found = climb(cp.as_link("normal:sigma=1"), 200, 1, 1, 1, 0.05)
    depths = np.repeat(found.heights[:-1], np.diff(found.ranks))
    errors = np.concatenate([found.heights[:1], np.zeros(99), -depths])
    assert errors[0] - errors.mean() == pytest.approx(found.centred_error, rel=0.01)
    assert errors[0] - errors.mean() <= found.centred_error


def test_the_plan_for_an_ordinal_link():
    found = run("plan", "--link", ORDINAL, "--n", 5000, "--M", 2, "--error", 0.3, "--json").json
    assert 680 < found["estimate"] < 720
    p, T = found["guaranteed"] / 4999 / (T := math.ceil(found["guaranteed"] / 4999)), T
    assert 0.29 < climb(cp.as_link(ORDINAL), 5000, p, 2, T, 0.05).centred_error <= 0.3


def test_the_estimate_for_one_pair_is_the_textbook_sample_size():
    needed = cp.plan("normal:sigma=2", 2, error=0.1, confidence=0.9).estimate
    assert needed == math.ceil((stats.norm.isf(0.05) * 2 / 0.2) ** 2)


def test_the_estimate_allows_for_a_range_so_wide_that_only_neighbours_tell():
    scores, needed = np.linspace(0, 14, 12), cp.plan("bradley-terry", 12, 14, error=0.3).estimate
    weights = stats.logistic.pdf(scores - scores[:, None]) * needed / 11
    errors = np.sqrt(np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights).diagonal())
    assert (1 - 2 * stats.norm.sf(0.3 / errors)).prod() == pytest.approx(0.95, abs=1e-3)
    near = [cp.plan("bradley-terry", n, 14, error=0.3).estimate for n in (128, 129)]
    assert near[0] == pytest.approx(near[1], rel=0.02)


def test_the_estimate_gives_about_the_confidence_in_simulation():
    needed, met = cp.plan("bradley-terry", 40, 2, error=0.25, confidence=0.5).estimate, []
    for seed in range(100):
        trial = cp.simulate("bradley-terry", 40, needed / 39 / 20, 2, seed, T=20)
        errors = cp.fit(trial.comparisons).scores - trial.scores
        met.append(np.abs(errors - errors.mean()).max() <= 0.25)
    assert 0.35 < np.mean(met) < 0.65


def test_the_estimate_allows_for_subjects_that_draw_few_comparisons():
    needed = cp.plan("normal:sigma=1", 200, error=0.8).estimate
    degrees = np.arange(200)
    tail = stats.binom.pmf(degrees, 199, needed / 199) @ (2 * stats.norm.sf(0.8 * degrees**0.5))
    assert 0.93 < (1 - tail) ** 200 < 0.97


def test_a_link_with_no_guarantee_keeps_its_estimate():
    found = cp.plan("noise=exp(-x)/(1 + exp(-x))^2", 100, error=0.3)
    assert found.estimate == cp.plan("normal:sigma=sqrt(3)", 100, error=0.3).estimate
    assert found.guaranteed == math.inf
    assert "endlessly many outcomes" in found.obstacle


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--error 0", "above 0"),
        ("--error 1e-9", "takes over"),
        ("--error 0.3 --link davidson", "theta"),
        ("--error 0.3 --M -1", "range of the scores"),
        ("--error 0.3 --link cdf=1/2+atan(y)/pi", "log-concave"),
    ],
)
def test_a_bad_plan_gets_one_message(arguments, cause):
    done = run("plan", "--n", 100, *arguments.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_the_steps_are_proved():
    assert set(cp.verify(claims="guarantees").counts) == {"proved"}


@pytest.mark.parametrize(
    "variant",
    [
        section_1_flows.sub_gaussian.variant(factor=0),
        section_1_flows.ball_and_slab.variant(factor=sp.Rational(99, 100)),
        section_1_flows.by_parts.variant(factor=2),
        section_1_flows.bend.variant(factor=sp.Rational(99, 100)),
        section_1_flows.bernstein.variant(factor=sp.Rational(99, 100)),
        section_1_flows.unique.variant(least=0),
        section_1_flows.second_pass.variant(factor=sp.Rational(99, 100)),
        section_3_chain.bulk.variant(factor=sp.Rational(99, 100)),
        section_1_flows.ranks.variant(margin=1),
        section_2_likelihood_ratio.completed_square.variant(factor=2),
        section_2_likelihood_ratio.tangent_plane.variant(factor=sp.Rational(99, 100)),
        section_2_likelihood_ratio.without_ties.variant(link="rao-kupper"),
        section_3_chain.inner_edges_cancel.variant(factor=2),
        section_3_chain.reaching.variant(factor=sp.Rational(99, 100)),
        section_3_chain.landing.variant(factor=sp.Rational(101, 100)),
        section_3_chain.ridge.variant(margin=1),
        section_3_chain.modulus.variant(factor=2),
    ],
    ids=lambda claim: claim.id,
)
def test_a_step_made_stronger_is_refuted(variant):
    assert cp.verify(claims=variant)[variant.id].verdict == "refuted"


@pytest.mark.parametrize("unit", [1e-4, 1e6])
def test_a_plan_does_not_depend_on_the_unit(unit):
    plans = [cp.plan(f"normal:sigma={size}", 100, size, error=0.3 * size) for size in (1, unit)]
    assert len({(plan.estimate, plan.guaranteed) for plan in plans}) == 1

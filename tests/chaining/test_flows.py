"""The flows and the likelihood ratio, against dense algebra and general-purpose solvers."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import chainproof as cp
from chainproof import graphs
from chainproof.chaining.boxes import Box
from chainproof.chaining.equations import Equations
from chainproof.chaining.flows import closing
from chainproof.chaining.flows.closing import ScoreRegion, close_the_loop
from chainproof.chaining.flows.refining import refine
from chainproof.chaining.obstacles import ObstacleError
from chainproof.chaining.plausible import PlausibleSet
from chainproof.links.expectations import score_moment
from chainproof.links.properties.curvature import largest_curvature

LINKS = ["bradley-terry", "thurstone-mosteller", "rao-kupper:theta=2"]


def problem(link, games, seed=0):
    """Five subjects on a ring with a chord, and a covariate."""
    rng, a, b = np.random.default_rng(seed), [0, 1, 2, 3, 4, 0], [1, 2, 3, 4, 0, 2]
    counts = np.ceil(games * rng.uniform(0.5, 3, 6))
    graph = cp.ComparisonGraph(tuple(range(5)), np.int32(a), np.int32(b), counts)
    data = cp.simulate(link, graph=graph, M=2, seed=seed).comparisons
    data = replace(data, covariates={"z": rng.choice([-1.0, 0, 2], len(data.a))})
    fit = cp.fit(data, link)
    estimates = np.append(fit.scores, fit.parameters["z"])
    return Equations.of(data, fit.link, estimates), estimates


def errors_for(equations, score_at):
    """The errors at which the score at the truth is `score_at(errors)`."""
    B = equations.network.incidence.toarray()

    def unmet(errors):
        (g,) = equations.on_edges((equations.fitted - B @ errors)[:, None], [("y",)])
        return B.T @ g[:, 0] - score_at(errors) + errors[:5].sum() * np.array([1, 1, 1, 1, 1, 0])

    found = optimize.root(unmet, np.zeros(6))
    assert found.success
    return found.x


@pytest.mark.parametrize(
    ("link", "most"),
    [("bradley-terry", 1 / 4), ("thurstone-mosteller", 1), ("normal:sigma=2", 1 / 4)],
)
def test_the_largest_curvature_is_a_close_upper_bound(link, most):
    assert most <= largest_curvature(cp.as_link(link)) < 1.01 * most


@pytest.mark.parametrize("most_flows", [10**6, 100])
def test_responses_bound_the_worst_sources(most_flows):
    network, rng = problem("bradley-terry", 50)[0].network, np.random.default_rng(0)
    network = replace(network, flows_followed=most_flows)
    B, (weights, sources) = network.incidence.toarray(), rng.uniform(1, 5, (2, len(network.a)))
    green = np.linalg.pinv(B.T @ (weights[:, None] * B))
    assert network.green(weights) == pytest.approx(green)
    assert network.on_edges(green) == pytest.approx((B @ green @ B.T).diagonal())
    on_unknowns, on_edges = network.responses(green, sources)
    exact = np.abs(B @ green @ B.T) @ sources
    assert on_unknowns == pytest.approx(np.abs(green @ B.T) @ sources)
    assert on_edges == pytest.approx(exact) if most_flows > 100 else (on_edges >= exact).all()


def test_the_regions_chances_add_up_to_the_level():
    network = problem("bradley-terry", 50)[0].network
    region = ScoreRegion(network, 0.25, 0.05)
    slabs = 2 * np.exp(-np.square(region.slabs) / 2) @ [6, len(network.a)]
    ball = (region.radius**2 / 5) ** 2.5 * math.exp((5 - region.radius**2) / 2)
    assert slabs + ball == pytest.approx(0.05)
    assert stats.chi2.sf(region.radius**2, 5) < ball


@pytest.mark.parametrize("link", LINKS)
def test_scores_on_the_rim_of_the_region_give_errors_that_nearly_fill_the_intervals(link):
    equations, _ = problem(link, 4000)
    network, curvature = equations.network, largest_curvature(equations.link)
    region = ScoreRegion(network, curvature, 0.05)
    found, B = close_the_loop(equations, region), network.incidence.toarray()
    laplacian = network.laplacian(curvature * network.games)
    green, (sd, edge_sd), usage = np.linalg.pinv(laplacian), region.deviations, []
    for c in np.random.default_rng(0).normal(size=(150, 5)) @ B[:15:3] + B[np.arange(150) % len(B)]:
        v = green @ c
        sizes = np.abs(v / sd).max(), np.abs(B @ v / edge_sd).max(), math.sqrt(c @ v)
        score = c * min(np.divide((*region.slabs, region.radius), sizes))
        errors = errors_for(equations, lambda _, score=score: score)
        for (low, high), value in zip(found, (errors, B @ errors), strict=True):
            usage.append(np.abs((2 * value - low - high) / (high - low)).max())
    assert 0.7 < max(usage) <= 1


@pytest.mark.parametrize("link", LINKS)
def test_the_second_pass_holds_errors_of_bernsteins_size_and_little_more(link):
    equations, _ = problem(link, 4000)
    network, curvature = equations.network, largest_curvature(equations.link)
    wide = close_the_loop(equations, ScoreRegion(network, curvature, 1e-6))
    (low, high), B = refine(equations, wide, 0.05).unknowns, network.incidence.toarray()
    z, usage = math.sqrt(2 * math.log(12 / 0.05)), []
    for c in np.concatenate([np.eye(6), -np.eye(6)]):
        c[:5] -= c[:5].mean()

        def score_at(errors, c=c):
            information = score_moment(equations.link, equations.fitted - B @ errors, 2)
            return z * c / math.sqrt(c @ network.green(network.games * information) @ c)

        usage.append(
            np.abs((2 * errors_for(equations, score_at) - low - high) / (high - low)).max()
        )
    assert 0.8 < min(usage) < max(usage) <= 1


@pytest.mark.parametrize("link", LINKS)
def test_the_chords_and_their_sag_enclose_the_pull(link):
    equations, _ = problem(link, 50)
    box = Box(*np.multiply.outer([-1.5, 2], np.ones(len(equations.fitted))))
    coarse, fine = equations.pulls(box, 4), equations.pulls(box, 64)
    chords = [np.interp(*row) for row in zip(fine.gaps, coarse.gaps, coarse.values, strict=True)]
    assert (np.abs(fine.values - chords).max(axis=1) <= coarse.sag).all()


@pytest.mark.parametrize("link", LINKS)
def test_the_plausible_set_reaches_as_far_as_a_general_solver_finds(link):
    equations, estimates = problem(link, 12, seed=1)
    plausible = PlausibleSet(equations, estimates, largest_curvature(equations.link), 0.05)
    B = equations.network.incidence.toarray()

    def height(move):
        (log_f,) = equations.on_edges((equations.fitted + B @ move)[:, None], [()])
        return log_f.sum() - plausible.floor

    def furthest(c):
        rules = [{"type": "ineq", "fun": height}, {"type": "eq", "fun": lambda v: v[:5].sum()}]
        return -optimize.minimize(lambda v: -c @ v, np.zeros(6), constraints=rules, tol=1e-9).fun

    errors, each = plausible.errors(), np.eye(6)
    assert -errors.low == pytest.approx([furthest(c) for c in each], rel=1e-3)
    assert errors.high == pytest.approx([furthest(-c) for c in each], rel=1e-3)
    widest = max(furthest(each[i] - each[j]) for i in range(5) for j in range(5) if i != j)
    assert plausible.spread(errors) == pytest.approx(widest, rel=1e-3)


@pytest.mark.parametrize("off", [0, 0.7])
def test_for_a_gaussian_the_floor_is_the_level_times_the_average_likelihood(off):
    data = cp.Comparisons.from_arrays([0] * 3, [1] * 3, [1.0, 2.5, -1])
    estimates = np.array([1, -1]) * (data.outcome.mean() / 2 + off)
    equations = Equations.of(data, cp.as_link("normal:sigma=1"), estimates)

    def weighted(y):
        prior = stats.norm.pdf(y, 0, np.sqrt(2 * 2.0 ** np.arange(-6, 4))).mean()
        return prior * stats.norm.pdf(data.outcome, y).prod()

    average = integrate.quad(weighted, -9, 9, points=[0])[0]
    floor = PlausibleSet(equations, estimates, 1.0, 0.05).floor
    assert floor == pytest.approx(math.log(0.05 * average), abs=1e-4)


def test_a_closer_look_closes_a_loop_that_the_first_did_not(monkeypatch):
    ring = graphs.family_graph("ring", 40)
    graph = replace(ring, count=np.full(len(ring.a), 1500.0))
    fit = cp.fit(cp.simulate("bradley-terry", graph=graph, M=2, seed=0).comparisons)
    equations = Equations.of(fit.data, fit.link, fit.scores)
    region = ScoreRegion(equations.network, 1 / 4, 0.05)
    exact = close_the_loop(equations, region).unknowns.width
    coarse = replace(equations, network=replace(equations.network, flows_followed=1))
    with pytest.raises(ObstacleError):
        close_the_loop(coarse, region)
    monkeypatch.setattr(closing, "USUAL_FLOWS", 1000)
    found = close_the_loop(coarse, region, may_look_closer=True).unknowns.width
    np.testing.assert_allclose(found, exact, rtol=0.1)

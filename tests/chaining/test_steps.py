"""The chain's steps, one at a time, on inputs that leave them little slack."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import exprel, hyp1f1

import chainproof as cp
from chainproof.chaining.expansion.argument import argue
from chainproof.chaining.expansion.cuts import LEVELS, Cuts
from chainproof.chaining.expansion.heights import Modulus, bound_heights
from chainproof.chaining.expansion.noise import NoiseEvent
from chainproof.chaining.expansion.proof import Proof
from chainproof.graphs import as_adjacency, family_graph
from chainproof.links import from_density, from_noise
from chainproof.links.properties.curvature import curvature_drift

seeds = st.integers(0, 2**32)


def weighted_graph(rng, n):
    """A connected graph, from nearly complete and even to thin and uneven."""
    weights = (rng.random((n, n)) < rng.uniform(0.2, 1.2)) + np.eye(n, k=1)
    weights = np.triu(weights * rng.lognormal(0, rng.choice([0.01, 1]), (n, n)), 1)
    edges = [(i, j, weights[i, j]) for i, j in zip(*np.nonzero(weights), strict=True)]
    return weights + weights.T, Cuts.of(
        as_adjacency(cp.ComparisonGraph.from_edges(edges, range(n)))
    )


def places_and_heights(heights, errors):
    """Of known errors, largest first."""
    degrees, clip = heights.cuts.degrees, heights.modulus.clip

    def balance(centre):
        return degrees @ np.clip(errors - centre, -clip, clip)

    centre = optimize.brentq(balance, errors.min() - clip, errors.max() + clip)
    order = np.argsort(-errors)
    return degrees[order].cumsum() / heights.cuts.volume, errors[order] - centre


class Ranking:
    """The comparisons, each turned so that its first subject has the larger error."""

    def __init__(self, trial, scores, side):
        data, self.link = trial.comparisons, trial.link
        self.errors = side * (scores - trial.scores)
        self.order = np.argsort(-self.errors)
        rank = np.argsort(self.order)
        self.upper, self.lower = np.sort([rank[data.a], rank[data.b]], axis=0)
        turn = side * np.sign(rank[data.b] - rank[data.a])
        self.outcome = turn * data.outcome
        self.fitted = turn * (scores[data.a] - scores[data.b])
        self.gap = np.abs(self.errors[data.a] - self.errors[data.b])
        self.information = -self.log_f(self.fitted, "yy")

    def log_f(self, y, derivative=""):
        return self.link.numerics.evaluate(self.outcome, y, [tuple(derivative)])[0]

    def over_cuts(self, terms):
        """Entry s - 1 adds up the terms of the comparisons that leave the top s subjects."""
        n = len(self.errors)
        change = np.bincount(self.upper, terms, n) - np.bincount(self.lower, terms, n)
        return change.cumsum()[:-1]

    def between_ends(self):
        """Entry (s, t), for s < t: the information between ranks up to s and ranks from t on."""
        weights = np.zeros((len(self.errors),) * 2)
        np.add.at(weights, (self.upper, self.lower), self.information)
        return weights.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]


def steps(ranking, proof):
    """Each deterministic step, as a name, a smaller side and a larger side."""
    heights, cuts, w = proof.heights, proof.heights.cuts, proof.heights.modulus
    truth, g = ranking.fitted - ranking.gap, ranking.log_f(ranking.fitted, "y")
    falls = ranking.information * w(np.minimum(ranking.gap, w.reach))
    yield "modulus", falls, ranking.log_f(truth, "y") - g

    flow, cut = ranking.over_cuts(falls), ranking.over_cuts(ranking.information)
    for shift in (w.reach / 8, w.reach):
        ratio = ranking.over_cuts(ranking.log_f(truth + shift) - ranking.log_f(truth) - shift * g)
        toll = shift**2 / 2 * hyp1f1(1, 3, w.drift * shift)
        yield "likelihood ratio", shift * exprel(w.drift * shift) * flow - toll * cut, ratio

    places, observed = places_and_heights(heights, ranking.errors)
    level = np.searchsorted(cuts.marks, places) - 1
    own = level[:-1]
    yield "largest cut", cut, cuts.largest_cut[own] * cuts.volume
    s, t = np.nonzero(own[:, None] < level)
    promised = cuts.escapes[own[s], level[t]] * cuts.marks[own[s]] * cuts.volume
    first_of_level = np.searchsorted(level, level[t])
    yield "expansion", promised, ranking.between_ends()[s, first_of_level]

    if (flow <= heights.noise[own] * cuts.volume).all():
        clipped = np.clip(observed, -w.clip, w.clip)
        variance = np.average(clipped**2, weights=cuts.degrees[ranking.order])
        yield "deviation", np.sqrt(variance), np.array(heights.deviation)
        yield "heights", observed, heights.bounds[level]


@pytest.mark.parametrize(
    ("family", "n", "p", "games"),
    [
        ("erdos-renyi", 2, 1, 100),
        ("erdos-renyi", 150, 0.5, 2),
        ("blocks", 40, 0.9, 50),
        ("preferential-attachment", 80, 0.4, 8),
        ("ring", 8, 0, 800),
        ("star", 30, 0, 200),
        ("barbell", 8, 0, 600),
    ],
)
def test_every_step_holds_on_every_instance(family, n, p, games):
    links = ("davidson:theta=1", "normal:sigma=1", "thurstone-mosteller", "rao-kupper:theta=2")
    for seed, link in enumerate((*links, "bradley-terry")):
        graph = family_graph(family, n, p, seed)
        graph = replace(graph, count=np.full(len(graph.a), float(games)))
        trial = cp.simulate(link, graph=graph, M=1 + seed % 2, seed=seed)
        scores = cp.fit(trial.comparisons, link).scores
        proof = argue(trial.comparisons, trial.link, scores, 0.05)
        for side in (1, -1):
            assert failed_steps(Ranking(trial, scores, side), proof) == []
        errors = scores - trial.scores
        assert np.ptp(errors) < proof.spread
        assert (np.abs(errors - errors.mean()) < proof.radii()).all()


def failed_steps(ranking, proof):
    return [name for name, small, large in steps(ranking, proof) if np.any(small > large + 1e-7)]


def test_the_audit_notices_a_modulus_that_is_too_steep():
    trial = cp.simulate("bradley-terry", n=10, p=1, T=20, M=2)
    scores = cp.fit(trial.comparisons).scores
    proof = argue(trial.comparisons, trial.link, scores, 0.05)
    steep = replace(proof.heights, modulus=replace(proof.heights.modulus, drift=0))
    assert "modulus" in failed_steps(Ranking(trial, scores, 1), replace(proof, heights=steep))


def level_of(cuts, members):
    return np.searchsorted(cuts.marks, cuts.degrees[members].sum() / cuts.volume) - 1


@settings(max_examples=15)
@given(seeds, st.integers(2, 6))
def test_the_graph_bounds_hold_for_every_pair_of_sets(seed, n):
    weights, cuts = weighted_graph(np.random.default_rng(seed), n)
    for labels in map(np.array, itertools.product((0, 1, 2), repeat=n)):
        top, far = labels == 0, labels == 2
        if top.any() and far.any():
            k, size = level_of(cuts, top), min(top.sum(), n - top.sum())
            cut = weights[top][:, ~top].sum()
            assert cut <= cuts.largest_cut[k] * cuts.volume + 1e-9
            assert size <= cuts.most_subjects(cuts.smaller_side[k])
            promised = cuts.escapes[k, level_of(cuts, ~far) + 1] * cuts.marks[k] * cuts.volume
            assert promised <= weights[top][:, far].sum() + 1e-9


@settings(max_examples=150)
@given(seeds, st.integers(2, 40), st.sampled_from([0, 0.3, 1]), st.sampled_from([0.3, 1, 3]))
def test_any_errors_lie_below_the_heights_that_their_own_cuts_give(seed, n, drift, clip):
    rng, modulus = np.random.default_rng(seed), Modulus(drift, clip)
    weights, cuts = weighted_graph(rng, n)
    errors = rng.choice([rng.normal(size=n), rng.random(n) < 0.2, np.arange(n) / n])
    errors = (errors + rng.normal(0, 1e-6, n)) * rng.uniform(0.1, 2)
    falls = weights * modulus(np.clip(errors[:, None] - errors, 0, modulus.reach))
    noise = np.zeros(LEVELS)
    for threshold in np.sort(errors)[1:]:
        top = errors >= threshold
        k = level_of(cuts, top)
        noise[k] = max(noise[k], falls[top][:, ~top].sum() / cuts.volume)
    heights = bound_heights(cuts, modulus, noise)
    places, observed = places_and_heights(heights, errors)
    assert (observed <= heights.bounds[np.searchsorted(cuts.marks, places) - 1] + 1e-9).all()
    proof = Proof(NoiseEvent(n, 0.05, 1), heights)
    assert np.ptp(errors) <= proof.spread + 1e-9
    assert (np.abs(errors - errors.mean()) <= proof.radii() + 1e-9).all()


@pytest.mark.parametrize("n", [2, 7, 60])
def test_the_chances_of_all_sets_shifts_and_signs_add_up_to_the_level(n):
    chances = np.exp(-NoiseEvent(n, 0.05, 10).costs(np.arange(1, n))).sum(axis=1)
    total = 2 * sum(math.comb(n, size) * chances[size - 1] for size in range(1, n))
    assert 0.04 < total <= 0.05


def test_with_no_drift_the_noise_bound_is_the_gaussian_chernoff_bound():
    event = NoiseEvent(100, 0.05, least_information=50)
    (bound,) = event.cut_bounds(np.array([1]), np.array([50.0]), 0, Modulus(0, 10))
    assert bound == pytest.approx(math.sqrt(2 * 50 * event.costs(np.array([1])).min()), rel=1e-5)
    assert 2 * 100 * stats.norm.sf(bound / math.sqrt(50)) < 0.05


def davidson_drift(radius):
    def minus_drift(y):
        c, s = math.cosh(y / 2), math.sinh(y / 2)
        return -abs(s / 2 * (1 / (2 + c) - 4 / (2 * c + 1)))

    return -optimize.minimize_scalar(minus_drift, bounds=(0, radius), method="bounded").fun


@pytest.mark.parametrize(
    ("link", "radius", "least", "most"),
    [
        ("bradley-terry", 1.9, math.tanh(1.9 / 2), math.tanh(1)),
        ("davidson:theta=1", 7.9, davidson_drift(7.9), davidson_drift(8)),
        ("normal:sigma=3", 1e6, 0, 0),
        (from_noise("exp(-x)/(1 + exp(-x))^2"), 0.9, math.tanh(1.9 / 2), math.tanh(1)),
        (from_density("exp(x*y - x^2 - exp(y))", "integers"), 3, 1, 1),
        (from_density("exp(-exp(y + x/2))", "integers"), 3, 1, 1),
        (from_density("exp(-(x-y)^2 - abs(x-y))", "real"), 2, math.inf, math.inf),
    ],
)
def test_the_drift_is_a_close_upper_bound(link, radius, least, most):
    assert least <= curvature_drift(cp.as_link(link), radius, np.array([-1.0, 1])) <= 1.03 * most

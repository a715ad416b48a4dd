"""The certificate's steps, one at a time, on inputs that leave them little slack."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import chainproof as cp
from chainproof.chaining.expansion.cuts import LEVELS, Cuts
from chainproof.chaining.expansion.heights import Modulus, bound_heights
from chainproof.chaining.expansion.noise import NoiseEvent
from chainproof.graphs import as_adjacency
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
            assert cuts.least_cut(size) - 1e-9 <= cut <= cuts.largest_cut[k] * cuts.volume + 1e-9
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
    places, observed = heights.of(errors)
    assert (observed <= heights.bounds[np.searchsorted(cuts.marks, places) - 1] + 1e-9).all()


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

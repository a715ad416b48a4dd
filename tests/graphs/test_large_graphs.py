"""The methods that only larger graphs reach: Lanczos, sampling, and searches in batches."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

from chainproof import ComparisonGraph, graphs
from chainproof.graphs import resistance, spectrum
from chainproof.graphs.spectrum import spectral_density


def with_tail(graph, length):
    nx.add_path(graph, [0, *range(len(graph), len(graph) + length)])
    return graph


SHAPES = {
    **{name: lambda name=name: graphs.family_graph(name, 701, 0.02) for name in graphs.FAMILIES},
    "dense": lambda: graphs.family_graph("erdos-renyi", 700, 0.5),
    "complete": lambda: graphs.family_graph("erdos-renyi", 620, 1),
    "shattered": lambda: graphs.family_graph("erdos-renyi", 700, 0.002),
    "cubic": lambda: graphs.family_graph("regular", 1200, 3 / 1199),
    "tree": lambda: nx.random_labeled_tree(700, seed=1),
    "torus": lambda: nx.grid_2d_graph(25, 27, periodic=True),
    "tailed": lambda: with_tail(nx.gnm_random_graph(600, 6000, seed=1), 100),
    "one isolated": lambda: nx.disjoint_union(nx.wheel_graph(700), nx.empty_graph(1)),
}


@pytest.fixture(params=SHAPES, scope="module")
def graph(request):
    return graphs.as_graph(SHAPES[request.param]())


@pytest.mark.parametrize("normalised", [True, False])
def test_lanczos_encloses_the_dense_eigenvalues(graph, normalised):
    expected = np.linalg.eigvalsh(csgraph.laplacian(graph.to_sparse(), normed=normalised).toarray())
    ends = graphs.extreme_eigenvalues(graph, normalised)
    for end, value in ((ends.lambda_2, expected[1]), (ends.lambda_n, expected[-1])):
        assert end.value == pytest.approx(value, rel=1e-8, abs=1e-12)
        assert abs(end.value - value) <= end.residual + 1e-13 < 1e-6 * expected[-1]


def test_diameter_is_exact_and_any_budget_encloses_it(graph):
    expected = csgraph.shortest_path(graph.to_sparse(), "D", unweighted=True).max()
    assert graphs.diameter(graph).value == expected
    for budget in (0, 1e5, 1e6):
        bounds = graphs.diameter(graph, budget)
        assert bounds.lower <= expected <= bounds.upper <= 2 * bounds.lower


@pytest.mark.parametrize("seed", range(12))
def test_diameter_when_few_pairs_attain_it(seed):
    graph = graphs.family_graph("regular", 600, (3 + seed) / 599, seed)
    expected = csgraph.shortest_path(graph.to_sparse(), "D", unweighted=True).max()
    assert graphs.diameter(graph).value == expected


def test_a_spent_budget_gives_no_exact_diameter():
    bounds = graphs.diameter(graphs.family_graph("regular", 5000, 0.001), budget=0)
    assert bounds.lower < bounds.upper
    assert bounds.value is None


def test_a_long_path_has_its_known_gap():
    n = 20_000
    ends = graphs.extreme_eigenvalues(graphs.family_graph("path", n))
    assert ends.lambda_2.value == pytest.approx(2 * np.sin(np.pi / (2 * n - 2)) ** 2, rel=1e-9)
    assert ends.lambda_n.value == 2


def test_an_iterative_eigenvalue_does_not_claim_its_rank():
    assert not graphs.extreme_eigenvalues(SHAPES["dense"]()).lambda_2.certain


@pytest.mark.parametrize("shape", ["erdos-renyi", "grid", "stochastic-block"])
def test_estimated_density_follows_the_whole_spectrum(shape, monkeypatch):
    monkeypatch.setattr(spectrum, "WHOLE_SPECTRUM_UP_TO", 10)
    graph = SHAPES[shape]()
    density = spectral_density(graph)
    counts, _ = np.histogram(graphs.eigenvalues(graph)[1:], density.edges)
    assert density.eigenvalues is None
    assert np.cumsum(density.shares) == pytest.approx(np.cumsum(counts) / counts.sum(), abs=0.03)


@pytest.mark.parametrize("shape", ["regular", "grid", "tailed"])
def test_sampled_resistances_are_close_and_their_gains_exact(shape, monkeypatch):
    graph = graphs.as_graph(SHAPES[shape]())
    exact = graphs.resistances(graph, add=1)
    monkeypatch.setattr(resistance, "EXACT_UP_TO", 10)
    sampled = graphs.resistances(graph, add=1)
    assert exact.exact and not sampled.exact
    assert abs(sampled.mean - exact.mean) < 3 * sampled.standard_error < exact.mean
    (chosen,) = sampled.suggestions
    extended = ComparisonGraph.from_edges([*graph.to_edges(), (chosen.a, chosen.b)])
    after = 2 * np.linalg.pinv(graphs.laplacian(extended).toarray()).trace() / (graph.n - 1)
    assert chosen.gain == pytest.approx(exact.mean - after, rel=1e-5)
    assert chosen.gain > 0.7 * exact.suggestions[0].gain


def test_the_bottleneck_of_two_blocks_is_one_of_them():
    cut = graphs.bottleneck(graphs.family_graph("stochastic-block", 800, 0.1))
    assert np.flatnonzero(cut.members).tolist() in (list(range(400)), list(range(400, 800)))

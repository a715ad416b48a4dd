"""Each route to the diagonal of the inverse Laplacian, against a dense inverse."""

import itertools

import networkx as nx
import numpy as np
import pytest

from chainproof import graphs
from chainproof.graphs.algebra import lanczos
from chainproof.graphs.algebra.inverses import centred_inverse, variances_by_elimination
from chainproof.graphs.algebra.series import TOLERANCE, variances_by_series


def joined(first, second):
    graph = nx.disjoint_union(first, second)
    graph.add_edge(0, len(first))
    return graph


def random(n, degree):
    return nx.gnm_random_graph(n, n * degree // 2, seed=1)


# Each shape, and whether the series settles on it as it is, and with its slow modes apart.
SHAPES = {
    "dense": (lambda: random(300, 60), True, True),
    "sparse": (lambda: nx.random_regular_graph(5, 300, seed=1), True, True),
    "uneven": (lambda: nx.barabasi_albert_graph(300, 3, seed=1), True, True),
    "bipartite": (lambda: nx.complete_bipartite_graph(10, 200), True, True),
    "star": (lambda: nx.star_graph(300), True, True),
    "tailed": (lambda: joined(random(250, 20), nx.path_graph(20)), False, True),
    "two leagues": (lambda: joined(random(200, 60), random(200, 60)), False, True),
    "grid": (lambda: nx.grid_2d_graph(18, 18), False, True),
    "tree": (lambda: nx.random_labeled_tree(300, seed=1), False, None),
    "path": (lambda: nx.path_graph(300), False, None),
}


@pytest.mark.parametrize(("shape", "penalty"), list(zip(SHAPES, itertools.cycle([0, 1e-15, 0.01]))))
def test_variances_are_exact_or_within_the_tolerance(shape, penalty):
    make, *settles = SHAPES[shape]
    graph = graphs.as_graph(make())
    weights = np.random.default_rng(0).lognormal(0, 0.5, len(graph.a))
    adjacency, n = graphs.as_adjacency(graph, weights), graph.n
    matrix = np.diag(adjacency.degrees + penalty) - adjacency.dense() + 1 / n
    expected = np.linalg.inv(matrix) - 1 / n / (1 + penalty)
    np.testing.assert_allclose(centred_inverse(adjacency.dense(), penalty), expected, atol=1e-8)
    for core in (n // 2, n):
        found = variances_by_elimination(adjacency, penalty, core)
        np.testing.assert_allclose(found, expected.diagonal(), rtol=1e-9)
    for deflate, must in zip((False, True), settles, strict=True):
        found = variances_by_series(adjacency, penalty, deflate)
        assert must in (None, found is not None)
        if found:
            misses = np.abs(found[0] - expected.diagonal()) * (adjacency.degrees + penalty)
            assert misses.max() < 2 * TOLERANCE


def test_the_bounds_hold_a_lone_eigenvalue_before_it_is_found():
    values = np.append(np.linspace(0.9, 1.1, 20_000), 0.7)
    steps = lanczos.enclosures(lambda v: values * v, lambda v: v, len(values), 2)
    inner, outer = np.transpose(list(itertools.islice(steps, 20)), (1, 2, 0))
    assert inner[0, 1] > 0.85
    assert outer[0].max() <= 0.7 < outer[0, -1] + 0.01
    assert outer[1].min() >= 1.1 > outer[1, -1] - 0.1

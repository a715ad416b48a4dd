"""The Hessian and the Fisher information, against differences and closed forms."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import chainproof as cp
from chainproof.graphs import laplacian
from chainproof.mle import fisher_information, gradient, hessian

A, B, COUNT = [0, 1, 0, 2, 1], [1, 2, 2, 3, 0], [1, 2, 3, 1, 4]
SCORES = np.array([0.3, -0.8, 1.1, 0.0])
DATA = cp.Comparisons.from_arrays(A, B, [1, -1, 1, 1, -1], count=COUNT)


def weighted(weights):
    graph = nx.MultiGraph()
    graph.add_weighted_edges_from(zip(A, B, np.multiply(weights, COUNT), strict=True))
    return nx.laplacian_matrix(graph, range(4)).toarray()


@pytest.mark.parametrize("link", ["thurstone-mosteller", "davidson:theta=2", "normal:sigma=3"])
def test_the_hessian_is_the_slope_of_the_gradient(link):
    steps = 1e-5 * np.eye(4)
    falls = [
        gradient(DATA, link, SCORES - step) - gradient(DATA, link, SCORES + step) for step in steps
    ]
    assert hessian(DATA, link, SCORES).toarray() == pytest.approx(np.array(falls) / 2e-5, abs=1e-8)


@pytest.mark.parametrize(
    ("link", "information"),
    [
        ("bradley-terry", lambda y: expit(y) * expit(-y)),
        ("normal:sigma=3", lambda y: 1 / 9 + 0 * y),
        ("density = 1/(4*cosh((x - y)/2)^2); outcomes = real", lambda y: 1 / 3 + 0 * y),
    ],
)
def test_the_fisher_information_has_its_closed_form(link, information):
    expected = weighted(information(SCORES[A] - SCORES[B]))
    assert fisher_information(DATA, link, SCORES).toarray() == pytest.approx(expected, abs=1e-8)


def test_the_laplacian_counts_repeats():
    assert (laplacian(DATA).toarray() == weighted(1)).all()


def test_a_free_parameter_is_refused():
    with pytest.raises(cp.InputError, match="theta"):
        hessian(DATA, "davidson", SCORES)

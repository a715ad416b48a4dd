import numpy as np
import pytest
from scipy.sparse import csgraph

from chainproof import ComparisonGraph, ConvergenceError, InputError, graphs
from chainproof.graphs import resistance
from chainproof.graphs.algebra import laplacian_solver
from chainproof.graphs.algebra.laplacian_solver import LaplacianSolver
from chainproof.runtime.threads import limit_threads


def laplacian(graph, weights):
    return csgraph.laplacian(ComparisonGraph(graph.subjects, graph.a, graph.b, weights).to_sparse())


def relative_residual(matrix, solution, right_side):
    return np.linalg.norm(matrix @ solution - right_side) / np.linalg.norm(right_side)


@pytest.mark.parametrize("n", [2, 30, 300])
@pytest.mark.parametrize("family", graphs.FAMILIES)
@pytest.mark.parametrize("grounded", [0, 1, 300])
def test_matches_the_pseudo_inverse(family, n, grounded):
    graph, rng = graphs.family_graph(family, n, 0.03), np.random.default_rng(n)
    weights, right_side = rng.uniform(0.1, 2, len(graph.a)), rng.normal(size=(n, 3))
    diagonal = 0.5 * (np.arange(n) < grounded)
    matrix = laplacian(graph, weights).toarray() + np.diag(diagonal)
    expected = np.linalg.pinv(matrix, hermitian=True, rtol=1e-12) @ right_side
    solution = LaplacianSolver(n, graph.a, graph.b, weights, diagonal).solve(right_side)
    assert np.abs(solution - expected).max() <= 1e-7 * np.abs(expected).max()


@pytest.mark.parametrize("family", ["grid", "path", "regular", "preferential-attachment"])
def test_weights_of_many_sizes_and_a_stale_factor(family):
    graph, rng = graphs.family_graph(family, 3000, 0.003), np.random.default_rng(0)
    right_side = rng.normal(size=graph.n)
    right_side -= right_side.mean()
    first = solver = LaplacianSolver(graph.n, graph.a, graph.b)
    for spread in (0.1, 3, 3):
        weights = 10 ** rng.uniform(-spread, spread, len(graph.a))
        solver = solver.reweighted(weights)
        solution = solver.solve(right_side, 1e-6)
        assert relative_residual(laplacian(graph, weights), solution, right_side) < 1e-5
        assert abs(solution.mean()) < 1e-12 * np.abs(solution).max()
    assert relative_residual(laplacian(graph, None), first.solve(right_side), right_side) < 1e-9


def test_a_long_path_has_its_known_potential():
    graph = graphs.family_graph("path", 100_000)
    assert graphs.effective_resistance(graph, 0, graph.n - 1) == pytest.approx(graph.n - 1)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_problem_does_not_matter(scale):
    graph = graphs.family_graph("grid", 400)
    right_side = np.sin(np.arange(graph.n))
    expected = LaplacianSolver(graph.n, graph.a, graph.b).solve(right_side)
    scaled = LaplacianSolver(graph.n, graph.a, graph.b, np.full(len(graph.a), scale))
    assert scaled.solve(scale * right_side) == pytest.approx(expected, abs=1e-7)


def test_results_do_not_depend_on_threads_or_global_random_state():
    graph, right_side = graphs.family_graph("grid", 2000), np.eye(2000, 4)
    expected = LaplacianSolver(graph.n, graph.a, graph.b).solve(right_side)
    with limit_threads(1):
        again = LaplacianSolver(graph.n, graph.a, graph.b).solve(right_side)
    assert np.array_equal(again, expected)


def test_an_unconverged_answer_is_never_returned(monkeypatch):
    monkeypatch.setattr(laplacian_solver, "_MOST_STEPS", 2)
    graph = graphs.family_graph("grid", 2000)
    with pytest.raises(ConvergenceError):
        LaplacianSolver(graph.n, graph.a, graph.b).solve(np.arange(graph.n))


def test_bad_weights_and_right_sides_are_refused():
    graph = graphs.family_graph("path", 3)
    for weights in ([1.0, -1.0], [1.0, np.nan]):
        with pytest.raises(InputError, match="weights"):
            LaplacianSolver(3, graph.a, graph.b, np.array(weights))
    for right_side in ([1.0, 2.0], [1.0, np.inf, 0.0]):
        with pytest.raises(InputError, match="right-hand side"):
            LaplacianSolver(3, graph.a, graph.b).solve(right_side)


def weakly_joined_cliques(size, count, bridge):
    """The graph, and its mean resistance: 2 / (size count) within a clique, in series across."""
    a, b = np.triu_indices(size, 1)
    ends = np.r_[a, a + size, 0].astype(np.int32), np.r_[b, b + size, size].astype(np.int32)
    graph = ComparisonGraph(tuple(range(2 * size)), *ends, np.r_[[count] * 2 * len(a), bridge])
    total = size**2 / bridge + 2 * (size - 1) / count + 4 * (size - 1) / count
    return graph, total / (size * (2 * size - 1))


@pytest.mark.parametrize(("count", "bridge"), [(1.0, 1.0), (1e7, 1e-5), (1e17, 1e-17)])
def test_exact_resistances_keep_their_digits_beside_a_weak_link(count, bridge):
    graph, mean = weakly_joined_cliques(300, count, bridge)
    found = graphs.resistances(graph, add=1)
    assert found.exact and found.mean == pytest.approx(mean, rel=1e-10)
    assert (found.suggestions[0].a < 300) != (found.suggestions[0].b < 300)


@pytest.mark.parametrize(("count", "bridge"), [(1e3, 1e-3), (1e7, 1e-5)])
def test_sampled_resistances_see_a_weak_link(count, bridge, monkeypatch):
    monkeypatch.setattr(resistance, "EXACT_UP_TO", 10)
    graph, mean = weakly_joined_cliques(150, count, bridge)
    found = graphs.resistances(graph)
    assert abs(found.mean - mean) < 3 * found.standard_error < 2 * mean
    assert graphs.effective_resistance(graph, 1, 151) == pytest.approx(1 / bridge)

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from chainproof import ComparisonGraph, InputError, graphs, simulate

EDGES = [("ann", "bo"), ("bo", "ann", 2), ("bo", "cy", 0.5), ("cy", "di", 0)]
COUNTS = [[0, 3, 0, 0], [3, 0, 0.5, 0], [0, 0.5, 0, 0], [0, 0, 0, 0]]


def test_each_form_goes_out_and_comes_back():
    graph = graphs.as_graph(EDGES)
    assert graph.subjects == ("ann", "bo", "cy", "di")
    assert graph.to_edges() == [("ann", "bo", 3), ("bo", "cy", 0.5)]
    matrix = graph.to_sparse()
    listed = ComparisonGraph.from_edges(graph.to_edges(), graph.subjects)
    for form in (graph.to_networkx(), matrix, sparse.triu(matrix), sparse.tril(matrix), listed):
        assert graphs.as_graph(form).to_sparse().toarray().tolist() == COUNTS


def test_opposite_arcs_are_two_comparisons():
    assert graphs.as_graph(nx.DiGraph([(0, 1), (1, 0)])).to_edges() == [(0, 1, 2)]


def test_row_weights_stand_in_for_counts():
    adjacency = graphs.as_adjacency(EDGES, weights=np.array([1.0, 10.0, 100.0]))
    assert adjacency.degrees.tolist() == [11, 111, 100, 0]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([("a", "a")], "itself"),
        ([("a", "b", -1)], "not negative"),
        ([("a", "b", float("nan"))], "finite"),
        ([("a", "b", "often")], "must be a number"),
        ([("a", "b"), ("a",)], "Edge 2"),
        (["ab"], "Edge 1"),
        ([("a", None)], "missing"),
        ([("a", "b", 1e300)], "Rescale"),
        ([], "two subjects"),
        (7, "Cannot read"),
        (sparse.csr_array(np.ones((2, 3))), "square"),
        (sparse.csr_array([[0, 1], [2, 0]]), "symmetric"),
    ],
)
def test_bad_graphs_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        graphs.analyze_graph(source)


@pytest.mark.parametrize("members", [[5], [-1], [0.5], ["a"], [True], []])
def test_bad_sets_are_refused(members):
    with pytest.raises(InputError):
        graphs.expansion(nx.path_graph(3), members)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("grid", nx.grid_2d_graph(3, 4)),
        ("ring", nx.cycle_graph(12)),
        ("path", nx.path_graph(12)),
        ("star", nx.star_graph(11)),
        ("barbell", nx.barbell_graph(6, 0)),
    ],
)
def test_fixed_shapes(name, expected):
    assert nx.is_isomorphic(graphs.family_graph(name, 12).to_networkx(), expected)


@pytest.mark.parametrize("n", [2, 3, 4, 5, 6, 7, 9, 16, 23, 40])
def test_regular_graphs_are_simple_and_regular_at_every_degree(n):
    for degree in range(0, n, 1 + n % 2):
        adjacency = graphs.as_adjacency(graphs.family_graph("regular", n, degree / (n - 1), degree))
        assert (adjacency.degrees == degree).all()
        assert (adjacency.weights == 1).all()


def test_blocks_meet_ten_times_as_often_inside():
    matrix = graphs.family_graph("stochastic-block", 600, 0.3).to_sparse()
    assert matrix[:300, :300].mean() == pytest.approx(0.3, rel=0.05)
    assert matrix[:300, 300:].mean() == pytest.approx(0.03, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "sizes", "between"),
    [
        ("k=3,between=p/4", [200, 200, 200], 0.075),
        ("between=min(1, 300/n), first=n/4", [150, 450], 0.5),
        ("k=sqrt(n)/8,first=100", [100, 250, 250], 0.03),
    ],
)
def test_blocks_have_their_sizes_and_chances(settings, sizes, between):
    matrix = graphs.family_graph(f"blocks:{settings}", 600, "180/n").to_sparse().toarray()
    assert matrix.max() == 1
    block = np.repeat(range(len(sizes)), sizes)
    for i, j in zip(*np.triu_indices(len(sizes)), strict=True):
        found = matrix[block == i][:, block == j].mean()
        assert found == pytest.approx(0.3 if i == j else between, rel=0.1)
    apart = graphs.family_graph(f"blocks:k={len(sizes)},first={sizes[0]},between=0", 600, 0.3)
    assert sorted(map(len, nx.connected_components(apart.to_networkx()))) == sizes


def test_geometric_graphs_have_the_textbook_density_and_clustering():
    r, pairs = 0.1, 1000 * 999 / 2
    square = graphs.family_graph("geometric:radius=100/n", 1000)
    assert square.total / pairs == pytest.approx(np.pi * r**2 - 8 * r**3 / 3 + r**4 / 2, rel=0.04)
    torus = graphs.family_graph("geometric:torus=true", 1000, np.pi * r**2)
    assert torus.to_edges() == graphs.family_graph("geometric:torus=1,radius=0.1", 1000).to_edges()
    A = torus.to_sparse()
    closed = (A @ A * A).sum() / ((A @ A).sum() - A.sum())
    assert closed == pytest.approx(1 - 3 * 3**0.5 / (4 * np.pi), rel=0.02)


@pytest.mark.parametrize("settings", ["dim=1", "dim=3", "dim=20", "dim=5,torus=true"])
@pytest.mark.parametrize("p", [0, 0.1, 0.8, 1])
def test_p_is_the_chance_of_a_geometric_pair(settings, p):
    totals = [graphs.family_graph(f"geometric:{settings}", 200, p, seed).total for seed in range(8)]
    assert np.mean(totals) / 19900 == pytest.approx(p, rel=0.05 if p < 1 else 0)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("blocks:k=2.5", "whole number from 2 to 50"),
        ("blocks:k=2*n", "not 100 at n = 50"),
        ("blocks:3", "key=value"),
        ("blocks:k=2,k=3", "twice"),
        ("blocks:betwen=0", "Did you mean 'between'"),
        ("blocks:between=3*p", "is 1.5 at n = 50"),
        ("geometric:radius=0.1", "not both"),
        ("geometric:torus=maybe", "true or false"),
        ("ring:k=2", "no settings"),
    ],
)
def test_bad_settings_are_refused(family, message):
    with pytest.raises(InputError, match=message):
        graphs.family_graph(family, 50, 0.5)


def test_a_sweep_follows_a_formula():
    sweep = graphs.sweep_graphs([16, 64], "2/sqrt(n)")
    assert [(at.p, at.p_formula) for at in sweep.points] == [
        (0.5, "2/sqrt(n)"),
        (0.25, "2/sqrt(n)"),
    ]


def test_preferential_attachment_has_its_power_law():
    n, each = 20_000, 3
    degrees = graphs.as_adjacency(graphs.family_graph("preferential-attachment", n, 6 / n)).degrees
    for k in (4, 8, 16):
        assert (degrees >= k).mean() == pytest.approx(each * (each + 1) / (k * (k + 1)), rel=0.1)


@pytest.mark.parametrize("name", graphs.FAMILIES)
def test_every_family_is_reproducible_and_can_be_simulated_on(name):
    graph = graphs.family_graph(name, 30, 0.3, seed=4)
    assert graph.to_edges() == graphs.family_graph(name, 30, 0.3, seed=4).to_edges()
    differs = graph.to_edges() != graphs.family_graph(name, 30, 0.3, seed=5).to_edges()
    assert differs == graphs.FAMILIES[name].needs_p
    trial = simulate("bradley-terry", graph=graph)
    assert trial.comparisons.graph.to_edges() == graph.to_edges()


def test_a_dense_adjacency_matrix_is_not_taken_for_edges():
    with pytest.raises(InputError, match="adjacency matrix"):
        graphs.as_graph(np.array([[0, 2, 1], [2, 0, 3], [1, 3, 0]]))

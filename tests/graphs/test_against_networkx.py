"""Every quantity against networkx or dense algebra, on generated multigraphs."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chainproof import Comparisons, InputError, graphs
from chainproof.graphs.connectivity import strong_components
from chainproof.graphs.neighbourhoods import cut_weight


@st.composite
def multigraphs(draw, largest=12):
    n = draw(st.integers(2, largest))
    vertex = st.integers(0, n - 1)
    rows = draw(st.lists(st.tuples(vertex, vertex, st.sampled_from([1, 1, 3, 0.25])), max_size=40))
    graph = nx.MultiGraph()
    graph.add_nodes_from(range(n))
    if draw(st.booleans()):
        graph.add_edges_from((i, draw(st.integers(0, i - 1))) for i in range(1, n))
    graph.add_weighted_edges_from(row for row in rows if row[0] != row[1])
    return graph


def on_multigraphs(test):
    corners = [
        nx.path_graph(2),
        nx.empty_graph(2),
        nx.path_graph(9),
        nx.star_graph(7),
        nx.cycle_graph(7),
        nx.complete_graph(6),
        nx.disjoint_union_all([nx.cycle_graph(3), nx.empty_graph(1), nx.path_graph(3)]),
    ]
    for graph in corners:
        test = example(nx.MultiGraph(graph))(test)
    return given(multigraphs())(test)


def proper_sets(graph, most=60):
    sets = (s for size in range(1, len(graph)) for s in itertools.combinations(graph, size))
    return list(itertools.islice(sets, most))


def mean_resistance(graph):
    values = np.linalg.eigvalsh(nx.laplacian_matrix(graph).toarray())
    return 2 * (1 / values[1:]).sum() / (len(graph) - 1)


@on_multigraphs
def test_adjacency_degrees_and_components(graph):
    adjacency = graphs.as_adjacency(graph)
    assert np.array_equal(adjacency.dense(), nx.to_numpy_array(graph))
    assert adjacency.edges == nx.Graph(graph).number_of_edges()
    assert adjacency.degrees.tolist() == [degree for _, degree in graph.degree(weight="weight")]
    found = [
        set(np.flatnonzero(adjacency.component == c)) for c in range(adjacency.component_count)
    ]
    assert found == list(nx.connected_components(graph))


@on_multigraphs
def test_diameter(graph):
    expected = nx.diameter(graph) if nx.is_connected(graph) else math.inf
    assert graphs.diameter(graph).value == expected


@on_multigraphs
def test_spectra(graph):
    matrices = {True: nx.normalized_laplacian_matrix(graph), False: nx.laplacian_matrix(graph)}
    for normalised, matrix in matrices.items():
        expected = np.linalg.eigvalsh(matrix.toarray())
        assert graphs.eigenvalues(graph, normalised) == pytest.approx(expected, abs=1e-10)
        ends = graphs.extreme_eigenvalues(graph, normalised)
        for end, value in ((ends.lambda_2, expected[1]), (ends.lambda_n, expected[-1])):
            assert end.certain
            assert end.value == pytest.approx(value, abs=1e-10)
            assert end.residual < 1e-10
        assert (ends.lambda_2.value == 0) != nx.is_connected(graph)


@on_multigraphs
def test_neighbourhoods_boundaries_volumes_and_cuts(graph):
    adjacency = graphs.as_adjacency(graph)
    for members in proper_sets(graph, 25):
        for radius in (0, 1, 2):
            near = nx.multi_source_dijkstra_path_length(graph, members, radius, lambda *_: 1)
            assert set(np.flatnonzero(graphs.neighbourhood(adjacency, members, radius))) == set(
                near
            )
        rim = nx.node_boundary(graph, members)
        assert set(np.flatnonzero(graphs.boundary(adjacency, members))) == rim
        assert graphs.volume(adjacency, members) == nx.volume(graph, members, "weight")
        assert cut_weight(adjacency, members) == nx.cut_size(graph, members, weight="weight")


@on_multigraphs
def test_both_sides_of_the_expansion_inequality(graph):
    adjacency = graphs.as_adjacency(graph)
    spectrum = graphs.extreme_eigenvalues(adjacency)
    values = np.linalg.eigvalsh(nx.normalized_laplacian_matrix(graph).toarray())
    for members in proper_sets(graph):
        found = graphs.expansion(adjacency, members, spectrum)
        inside = nx.volume(graph, members, "weight")
        outside = nx.volume(graph, graph, "weight") - inside
        if not inside or not outside:
            assert math.isnan(found.ratio) and math.isnan(found.bound)
            continue
        rho = 1 - 2 * values[1] / (values[1] + values[-1])
        rim = nx.volume(graph, nx.node_boundary(graph, members), "weight")
        assert found.ratio == pytest.approx(rim / inside)
        assert found.bound == pytest.approx((1 - rho**2) / (rho**2 + inside / outside), abs=1e-9)
        assert found.ratio >= found.bound - 1e-12


@given(multigraphs(largest=7).filter(nx.is_connected))
def test_cheeger_bounds_enclose_the_least_conductance(graph):
    cut = graphs.bottleneck(graph)
    least = min(nx.conductance(graph, s, weight="weight") for s in proper_sets(graph, None))
    members = np.flatnonzero(cut.members).tolist()
    assert cut.conductance == pytest.approx(nx.conductance(graph, members, weight="weight"))
    assert cut.lower <= least <= cut.conductance + 1e-12 <= cut.upper


@on_multigraphs
def test_resistances(graph):
    expected = np.full((len(graph),) * 2, np.inf)
    for part in map(sorted, nx.connected_components(graph)):
        inverse = np.linalg.pinv(nx.laplacian_matrix(graph, part).toarray(), rtol=1e-12)
        expected[np.ix_(part, part)] = np.add.outer(*[inverse.diagonal()] * 2) - 2 * inverse
    assert graphs.effective_resistance(graph, 0, 1) == pytest.approx(expected[0, 1])
    mean = expected[np.triu_indices(len(graph), 1)].mean()
    assert graphs.resistances(graph).mean == pytest.approx(mean)


@given(multigraphs(largest=6).filter(nx.is_connected))
def test_each_suggestion_is_the_best_at_its_turn(graph):
    for suggestion in graphs.resistances(graph, add=3).suggestions:
        before, trials = mean_resistance(graph), []
        for pair in itertools.combinations(graph, 2):
            trials.append(mean_resistance(nx.MultiGraph([*graph.edges(data=True), pair])))
        graph.add_edge(suggestion.a, suggestion.b)
        assert before - suggestion.gain == pytest.approx(mean_resistance(graph))
        assert mean_resistance(graph) == pytest.approx(min(trials))


@given(multigraphs().filter(lambda graph: not nx.is_connected(graph)))
def test_suggestions_join_a_disconnected_graph(graph):
    suggestions = graphs.resistances(graph, add=len(graph)).suggestions
    assert len(suggestions) == nx.number_connected_components(graph) - 1
    graph.add_edges_from((suggestion.a, suggestion.b) for suggestion in suggestions)
    assert nx.is_connected(graph)


@pytest.mark.parametrize("seed", range(30))
def test_strong_components(seed):
    tails, heads = np.random.default_rng(seed).integers(40, size=(2, 4 * seed), dtype=np.int32)
    digraph = nx.empty_graph(40, nx.DiGraph)
    digraph.add_edges_from(zip(tails, heads, strict=True))
    label = strong_components(40, tails, heads)
    found = {frozenset(np.flatnonzero(label == c)) for c in range(label.max() + 1)}
    assert found == set(map(frozenset, nx.strongly_connected_components(digraph)))


def test_condition_1_matches_its_definition_on_every_small_tournament():
    pairs = list(itertools.combinations(range(4), 2))
    a, b = np.array(pairs, np.int32).T.copy()
    splits = [set(s) for size in (1, 2, 3) for s in itertools.combinations(range(4), size)]
    for outcomes in itertools.product([-1, 0, 1], repeat=len(pairs)):
        wins = [pair[::x] for pair, x in zip(pairs, outcomes, strict=True) if x]
        holds = all(any(i in side and j not in side for i, j in wins) for side in splits)
        comparisons = Comparisons(tuple(range(4)), a, b, np.array(outcomes, np.int8))
        assert graphs.analyze_graph(comparisons).condition_1 == holds


def test_suggestions_survive_a_very_weak_link_and_end_when_rounding_takes_over():
    weak = [(0, 1, 1e-7), (1, 2, 1), (2, 3, 1)]
    first, second = graphs.resistances(weak, add=2).suggestions
    before = nx.Graph([(1, 2), (2, 3), (first.a, first.b)])
    after = nx.MultiGraph([*before.edges, (second.a, second.b)])
    assert second.gain == pytest.approx(mean_resistance(before) - mean_resistance(after), rel=1e-5)
    assert len(graphs.resistances([(0, 1, 1e-17), (1, 2, 1)], add=2).suggestions) == 1


def test_the_keys_in_a_list_of_edges_are_not_counts():
    with pytest.raises(InputError, match="key"):
        graphs.as_graph(list(nx.MultiGraph([(0, 1), (0, 1), (1, 2)]).edges))
    assert graphs.as_graph([(0, 1, 0), (1, 2, 1)]).total == 1

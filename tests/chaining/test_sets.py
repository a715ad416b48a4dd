import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chainproof as cp
from chainproof.chaining import (
    custom_schedule,
    estimation_errors,
    neighbour_shares,
    overlap_bound,
    paper_schedule,
    scaled_schedule,
)
from chainproof.graphs import family_graph

vectors = st.lists(st.integers(-20, 20), min_size=2, max_size=12).map(lambda v: np.array(v) / 8)


def test_the_sets_grow_from_both_ends():
    errors = estimation_errors([5.0, 6.0, 5.5, 4.0], [0, 0, 0, 0])
    assert (errors.alpha, errors.beta, errors.spread) == (1, 3, 2)
    assert errors.B(0.5).tolist() == [False, True, True, False]
    assert errors.C(1).tolist() == [True, False, False, True]


@pytest.mark.parametrize("estimate", [[1, 2], [1, 2, math.nan], [[1, 2, 3]]])
def test_errors_need_one_finite_estimate_each(estimate):
    with pytest.raises(cp.InputError):
        estimation_errors(estimate, [0, 0, 0])


@given(vectors, st.data())
def test_shares_agree_with_networkx(depth, data):
    n = len(depth)
    pairs = st.lists(st.integers(0, n - 1), min_size=2, max_size=2, unique=True)
    edges = data.draw(st.lists(pairs, min_size=1, max_size=30))
    graph, thresholds = nx.MultiGraph(list(map(tuple, edges))), np.array([-1, 0, 0.5])
    shares = neighbour_shares(cp.ComparisonGraph.from_edges(edges, range(n)), depth, thresholds)
    for i in range(n):
        if i in graph:
            expected = np.mean([depth[j] <= thresholds for _, j in graph.edges(i)], axis=0)
            assert shares[i] == pytest.approx(expected)
        else:
            assert np.isnan(shares[i]).all()


def test_the_papers_schedule_for_bradley_terry():
    n = 2000
    C2, C3, C4 = 1 / (1 + math.exp(-1)), 1 / 4, math.exp(2) / (1 + math.exp(2)) ** 2
    schedule = paper_schedule(n, math.log(n) ** 3 / n, C2, C3, C4)
    assert schedule.K == 2
    assert schedule.d[1] == pytest.approx(12 * C2 / C4 / math.log(n))
    assert 2 * schedule.d[2] == pytest.approx(4188, abs=1)
    assert schedule.q[-1] == 19 / 20


def test_the_papers_shares_satisfy_the_overlap_bound():
    n, p, C2, C3, C4 = 1e12, 1e-9, 0.7, 0.25, 0.1
    schedule, noise = paper_schedule(n, p, C2, C3, C4), 6 * C2 * math.sqrt(math.log(n) / 1000)
    assert schedule.K == 8
    for k in range(schedule.K - 1):
        bound = overlap_bound(schedule.d[k], schedule.d[k + 1], C3, C4, noise)
        assert schedule.q[k] <= bound == pytest.approx(1 / (2 * (k * C3 / C4 + 1)))


@given(vectors)
def test_the_scaled_schedule_ends_as_both_sets_pass_half(values):
    errors = estimation_errors(values, 0 * values)
    path = family_graph("path", len(values))
    *_, before, last = scaled_schedule(errors, path).d
    assert min(errors.B(last).sum(), errors.C(last).sum()) > len(values) / 2
    if before:
        assert min(errors.B(0.99 * before).sum(), errors.C(0.99 * before).sum()) <= len(values) / 2


def test_a_custom_schedule_starts_at_zero():
    assert custom_schedule([0.1, 0.3]).d == custom_schedule([0, 0.1, 0.3]).d == (0, 0.1, 0.3)


@pytest.mark.parametrize("thresholds", [[], [0], [-1], [2, 1], [1, 1], [math.inf], [math.nan]])
def test_a_custom_schedule_must_increase(thresholds):
    with pytest.raises(cp.InputError, match="schedule"):
        custom_schedule(thresholds)

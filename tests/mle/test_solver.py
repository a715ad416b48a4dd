"""Each route of the solver against plain dense algebra written out here."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.special import expit

import chainproof as cp
from chainproof.data import Rankings
from chainproof.mle import existence, fitting, gradient
from chainproof.mle.inference import covariance
from chainproof.mle.likelihoods.merging import merge_repeats
from chainproof.runtime.threads import limit_threads


def design(data):
    identity = sparse.eye_array(data.n, format="csr")
    return identity[data.a] - identity[data.b]


def logistic_oracle(data, penalty=0.0):
    """Bradley-Terry scores and their covariance, by undamped dense Newton steps."""
    rows, scores = design(data), np.zeros(data.n)
    count = np.ones(len(data.a)) if data.count is None else data.count
    centring = np.eye(data.n) - 1 / data.n
    for _ in range(12):
        chance = expit(rows @ scores)
        information = (rows.T @ sparse.diags_array(count * chance * (1 - chance)) @ rows).toarray()
        inverse = np.linalg.inv(information + penalty * np.eye(data.n) + 1 / data.n)
        scores += inverse @ (rows.T @ (count * ((data.outcome > 0) - chance)) - penalty * scores)
    return scores, centring @ inverse @ centring


def played(pairs, times, seed=0):
    """Each pair plays `times` games and splits two more, in shuffled rows."""
    rng = np.random.default_rng(seed)
    a, b = np.repeat(np.array(pairs).T, times + 2, axis=1)
    outcome = rng.choice([-1, 1], (len(pairs), times + 2))
    outcome[:, :2] = 1, -1
    order = rng.permutation(len(a))
    return cp.Comparisons.from_arrays(a[order], b[order], outcome.ravel()[order])


def two_leagues(bridge=1e-5):
    league = cp.simulate("bradley-terry", n=200, p=0.6, seed=1).comparisons
    a, b = (np.r_[side, side + 200, [end] * 2] for side, end in ((league.a, 0), (league.b, 200)))
    # The bridge is so light that the gradient barely feels the gap between the leagues.
    count = np.r_[np.ones(2 * len(league.a)), 9 * bridge, bridge]
    return cp.Comparisons.from_arrays(a, b, np.r_[league.outcome, league.outcome, 1, -1], count)


GRAPHS = {
    "random": lambda: cp.simulate("bradley-terry", n=400, p=0.3, M=3, seed=0).comparisons,
    "path": lambda: played(list(nx.path_graph(400).edges), 6),
    "grid": lambda: played(
        list(nx.convert_node_labels_to_integers(nx.grid_graph((20, 20))).edges), 9
    ),
    "star": lambda: played(list(nx.star_graph(399).edges), 8),
    "bipartite": lambda: played(list(nx.complete_bipartite_graph(30, 300).edges), 0),
    "two leagues": two_leagues,
}


@pytest.mark.parametrize("penalty", [0, 0.3])
@pytest.mark.parametrize("graph", GRAPHS)
def test_scores_and_errors_on_every_shape_of_graph(graph, penalty):
    data = GRAPHS[graph]()
    scores, matrix = logistic_oracle(data, penalty)
    fit = cp.fit(data, "bradley-terry", penalty=penalty)
    np.testing.assert_allclose(fit.scores, scores, atol=1e-7, rtol=0)
    np.testing.assert_allclose(fit.standard_errors**2, matrix.diagonal(), rtol=1e-5)


def test_normal_scores_are_least_squares_at_any_scale():
    data = cp.simulate("normal:sigma=1", n=300, p=0.2, seed=0).comparisons
    scores, squares, *_ = np.linalg.lstsq(design(data).toarray()[:, 1:], data.outcome)
    for scale, link in [
        (1, "normal:sigma=2"),
        (1e5, "normal:sigma=1"),
        (1e-4, "normal"),
        (1e6, "normal"),
    ]:
        scaled = cp.Comparisons.from_arrays(data.a, data.b, scale * data.outcome)
        fit = cp.fit(scaled, link, reference=0)
        np.testing.assert_allclose(fit.scores[1:] / scale, scores, atol=1e-7)
        for sigma in fit.parameters.values():
            assert sigma / scale == pytest.approx(np.sqrt(squares[0] / len(data.a)))


@pytest.mark.parametrize("link", ["bradley-terry", "rao-kupper:theta=2", "davidson:theta=3"])
def test_hunters_method_agrees(link):
    data = cp.simulate(link, n=300, p=0.2, M=2, seed=0).comparisons
    np.testing.assert_allclose(
        cp.fit(data, link, method="mm").scores, cp.fit(data, link).scores, atol=2e-7
    )


def test_tabulated_parameters_and_covariates_zero_the_gradient():
    trial = cp.simulate("davidson:theta=2", n=300, p=0.6, seed=0).comparisons
    z = np.random.default_rng(0).normal(0, 50, len(trial.a))
    data = cp.Comparisons.from_arrays(trial.a, trial.b, trial.outcome, covariates={"z": z})
    fit = cp.fit(data, "davidson")
    half = np.exp((design(data) @ fit.scores + fit.parameters["z"] * z) / 2)
    total = half + fit.parameters["theta"] + 1 / half
    residual = data.outcome - (half - 1 / half) / total
    np.testing.assert_allclose(np.r_[design(data).T @ residual, z @ residual], 0, atol=1e-6)
    assert (fit.parameters["theta"] / total).sum() == pytest.approx((data.outcome == 0).sum())


def test_the_result_does_not_depend_on_the_threads():
    data = cp.simulate("thurstone-mosteller", n=1000, p=0.9, seed=0).comparisons
    with limit_threads(1):
        alone = cp.fit(data, "thurstone-mosteller").scores
    with limit_threads(3):
        np.testing.assert_array_equal(cp.fit(data, "thurstone-mosteller").scores, alone)
    assert np.abs(gradient(data, "thurstone-mosteller", alone)).max() < 1e-6


@pytest.mark.parametrize(
    ("graph", "cores", "stated"),
    [
        ("random", (0, 0), 0.001),
        ("two leagues", (0, 0), 0.001),
        ("grid", (200, 0), 0),
        ("path", (10, 0), 0),
        ("path", (0, 0), pytest.approx(0.15, abs=0.05)),
    ],
)
def test_the_errors_of_a_large_fit_are_as_good_as_they_say(graph, cores, stated, monkeypatch):
    monkeypatch.setattr(covariance, "EXACT_LIMIT", 100)
    monkeypatch.setattr(covariance, "_CORE_LIMITS", cores)
    data = GRAPHS[graph]()
    fit, matrix = cp.fit(data, "bradley-terry", reference=7), logistic_oracle(data)[1]
    expected = np.sqrt(matrix.diagonal() + matrix[7, 7] - 2 * matrix[7])
    centred = np.sqrt(fit.covariance.centred_variances / matrix.diagonal())
    assert fit.covariance.relative_error == stated
    assert np.abs(centred - 1).max() < fit.covariance.relative_error + 1e-6
    if stated in (0, 0.001):
        np.testing.assert_allclose(fit.standard_errors, expected, rtol=stated + 1e-6, atol=1e-7)
    assert ("Standard errors are approximate" in repr(fit)) == (stated != 0)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-7, 1e-11])
def test_newtons_method_ends_within_its_tolerance(tolerance, monkeypatch):
    # So far out, each step gains a fixed length, and the last one cannot make up for stopping soon.
    monkeypatch.setattr(fitting, "ascend", lambda *_: None)
    data = cp.Comparisons.from_arrays([0, 0], [1, 1], [1, -1], [1e6, 1])
    fit = cp.fit(data, "bradley-terry", tolerance=tolerance)
    assert abs(fit.scores[0] - np.log(1e6) / 2) <= tolerance
    assert fit.solution.distance <= tolerance + 1e-11


def test_a_loose_solve_does_not_end_newtons_method():
    # The bridge's share of the gradient is so small that only a tight solve moves the leagues.
    scores = cp.fit(two_leagues(1e-9), "bradley-terry", tolerance=1e-3).scores
    assert scores[0] - scores[200] == pytest.approx(np.log(9), abs=2e-3)


rows = st.lists(
    st.tuples(st.integers(0, 5), st.integers(1, 5), st.sampled_from([-1, 0, 1, 1])),
    min_size=1,
    max_size=14,
)


def from_rows(rows):
    a, offset, outcome = np.array(rows).T
    return cp.Comparisons.from_arrays(a, (a + offset) % 6, outcome, subjects=range(6))


@given(rows)
def test_groups_are_the_strong_components(rows):
    data, arcs = from_rows(rows), nx.empty_graph(6, nx.DiGraph)
    for a, b, outcome in zip(data.a, data.b, data.outcome, strict=True):
        arcs.add_edges_from([(a, b)] * int(outcome >= 0) + [(b, a)] * int(outcome <= 0))
    groups = existence(data, "davidson:theta=1").groups
    found = {frozenset(np.flatnonzero(groups == group)) for group in groups}
    assert found == set(map(frozenset, nx.strongly_connected_components(arcs)))


@given(rows)
def test_the_limit_is_that_of_a_vanishing_penalty(rows):
    data = from_rows(rows)
    limit, near = (cp.fit(data, "davidson:theta=1", penalty=penalty) for penalty in (0, 1e-9))
    assert limit.log_likelihood == pytest.approx(near.log_likelihood, abs=1e-4)
    for i, j in itertools.combinations(range(6), 2):
        if limit.groups[i] == limit.groups[j]:
            gaps = [fit.scores[i] - fit.scores[j] for fit in (limit, near)]
            assert gaps[0] == pytest.approx(gaps[1], abs=1e-4)


@given(rows, st.sampled_from(["davidson", "rao-kupper", "cumulative-probit", "normal"]))
def test_an_estimated_parameter_beats_any_fixed_one(rows, name):
    data = from_rows(rows)
    free = cp.fit(data, name)
    for value in (1.1, 3):
        fixed = free.family.with_parameters(dict.fromkeys(free.parameters, value))
        assert free.log_likelihood >= cp.fit(data, fixed).log_likelihood - 1e-6


@pytest.mark.parametrize(("n", "unit"), [(200, 1), (9000, 1), (40, 0.001)])
def test_merging_keeps_every_count(n, unit):
    rng = np.random.default_rng(0)
    a, offset = rng.integers([[0], [1]], n, (2, 8000))[:, rng.integers(0, 8000, 50_000)]
    reach = round(1 / unit)
    outcome = unit * rng.integers(-reach, reach + 1, len(a))
    data = cp.Comparisons.from_arrays(a, (a + offset) % n, outcome)
    merged = merge_repeats(data)
    expected, counts = np.unique(np.c_[data.a, data.b, data.outcome], axis=0, return_counts=True)
    order = np.lexsort((merged.outcome, merged.b, merged.a))
    np.testing.assert_array_equal(np.c_[merged.a, merged.b, merged.outcome][order], expected)
    np.testing.assert_array_equal(merged.count[order], counts)


orders = st.tuples(st.permutations(range(5)), st.integers(2, 5), st.integers(1, 4))


@given(st.lists(orders, min_size=1, max_size=6))
@example([(range(5), 2, 1), (range(5), 3, 1)])
def test_plackett_luce_matches_its_formula(orders):
    lists = [(list(order[:length]), min(placed, length - 1)) for order, length, placed in orders]
    data = Rankings(
        tuple(range(5)),
        np.concatenate([items for items, _ in lists]).astype(np.int32),
        np.cumsum([0, *(len(items) for items, _ in lists)]),
        count=np.full(len(lists), 2.0),
        placed=np.array([placed for _, placed in lists]),
    )

    def loss(u):
        stages = [items[stage:] for items, placed in lists for stage in range(placed)]
        return u @ u / 20 - 2 * sum(u[rest[0]] - np.logaddexp.reduce(u[rest]) for rest in stages)

    fit = cp.fit(data, penalty=0.1)
    # A subject in no ranking has no score, and the penalty alone would put it at 0.
    scores, own = np.nan_to_num(fit.scores), fit.solved
    assert set(own) == set(data.items)
    np.testing.assert_allclose(optimize.approx_fprime(scores, loss, 1e-7), 0, atol=1e-5)
    hessian = optimize.approx_fprime(scores, lambda u: optimize.approx_fprime(u, loss, 1e-5), 1e-4)
    together = np.equal.outer(fit.groups[own], fit.groups[own])
    found = np.linalg.inv(fit.covariance.matrix() + 10 * together / together.sum(axis=0))
    np.testing.assert_allclose(found, hessian[np.ix_(own, own)], atol=2e-3)
    near = cp.fit(data, penalty=1e-9, tolerance=1e-4)
    assert cp.fit(data).log_likelihood == pytest.approx(near.log_likelihood, abs=1e-4)


@pytest.mark.parametrize(
    ("drawn", "family"),
    [
        ("davidson:theta=3", "davidson"),
        ("rao-kupper:theta=1.5", "rao-kupper"),
        ("cumulative-probit:tau_1=0.4,tau_2=1", "cumulative-probit"),
        ("normal:sigma=2", "normal"),
        ("normal:sigma=2", "noise = exp(-x**2/(2*v))/sqrt(2*pi*v); v > 0"),
        ("normal:sigma=2", "noise = exp(-x)/(1 + exp(-x))**2"),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_quick_route_ends_where_newtons_method_does(drawn, family, weighted, monkeypatch):
    data = cp.simulate(drawn, n=300, p=0.7, seed=0).comparisons
    count = np.random.default_rng(0).uniform(0.5, 2, len(data.a)) if weighted else None
    data = cp.Comparisons.from_arrays(data.a, data.b, data.outcome, count)
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "maximise", lambda *_: pytest.fail("the quick route gave up"))
        quick = cp.fit(data, family)
    monkeypatch.setattr(fitting, "ascend", lambda *_: None)
    careful = cp.fit(data, family)
    np.testing.assert_allclose(quick.scores, careful.scores, atol=1e-7)
    assert quick.parameters == pytest.approx(careful.parameters, abs=1e-7)

"""The draws are compared with laws written out here, or taken from SciPy."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import chainproof as cp
from chainproof.data import draws, outcomes, random_graph
from chainproof.links import from_density
from chainproof.runtime.threads import limit_threads

LEVEL = 1e-4


def differences(trial):
    return trial.scores[trial.comparisons.a] - trial.scores[trial.comparisons.b]


def assert_uniform_at_every_y(uniforms, y):
    """The probability transform of a right sampler is uniform in each band of y."""
    bands = np.searchsorted(np.quantile(y, [0.02, 0.2, 0.5, 0.8, 0.98]), y)
    for band in range(6):
        counts = np.histogram(uniforms[bands == band], bins=20, range=(0, 1))[0]
        assert stats.chisquare(counts).pvalue > LEVEL


def assert_discrete_law(trial, cdf):
    x, y = trial.comparisons.outcome.astype(float), differences(trial)
    share = np.random.default_rng(0).random(len(x))
    assert_uniform_at_every_y(share * cdf(x, y) + (1 - share) * cdf(x - 1, y), y)


def davidson_cdf(x, y, theta=1.5):
    weights = 1, theta * np.exp(y / 2), np.exp(y)
    return sum(w * (x >= value) for value, w in enumerate(weights, -1)) / sum(weights)


@given(st.integers(2, 40), st.floats(0, 1), st.integers(1, 3), st.integers(0, 2**70))
def test_a_graph_has_no_loop_and_at_most_T_rows_a_pair(n, p, T, seed):
    graph = random_graph(n, p, seed, T=T)
    assert graph.subjects == tuple(range(n))
    assert ((graph.a >= 0) & (graph.a < graph.b) & (graph.b < n)).all()
    assert np.bincount(graph.a * n + graph.b).max(initial=0) <= T


def test_p_of_one_gives_every_pair_and_zero_gives_none():
    graph = random_graph(300, 1)
    assert list(zip(graph.a, graph.b, strict=True)) == list(itertools.combinations(range(300), 2))
    assert len(cp.simulate("normal:sigma=1", n=5, p=0).comparisons.a) == 0


def test_all_graphs_on_three_subjects_have_their_chance():
    graphs = (random_graph(3, 0.3, seed) for seed in range(3000))
    counts = np.bincount([(2 ** (g.a + g.b - 1)).sum() for g in graphs])
    chances = [0.3 ** code.bit_count() * 0.7 ** (3 - code.bit_count()) for code in range(8)]
    assert stats.chisquare(counts, 3000 * np.array(chances)).pvalue > LEVEL


@pytest.mark.parametrize(("n", "p"), [(100, 0.5), (1500, 0.5), (3000, 0.07), (200_000, 1e-5)])
def test_gaps_between_pairs_are_geometric(n, p):
    graph = random_graph(n, p, seed=1)
    a, b = graph.a.astype(np.int64), graph.b
    gaps = np.diff(a * n - a * (a + 1) // 2 + b - a)
    edges = np.unique([0, *stats.geom.ppf([*np.linspace(0.1, 0.9, 9), 0.99, 0.997], p), np.inf])
    expected = len(gaps) * np.diff(stats.geom.cdf(edges, p))
    assert stats.chisquare(np.histogram(gaps, edges + 0.5)[0], expected).pvalue > LEVEL
    assert stats.binomtest(len(a), n * (n - 1) // 2, p).pvalue > LEVEL


def test_repeats_are_binomial_or_all_or_nothing():
    graph = random_graph(200, 0.3, T=4)
    times = np.bincount(graph.a * 200 + graph.b, minlength=200**2).reshape(200, 200)
    counts = np.bincount(times[np.triu_indices(200, 1)])
    assert stats.chisquare(counts, 19900 * stats.binom.pmf(range(5), 4, 0.3)).pvalue > LEVEL
    data = cp.simulate("bradley-terry", n=200, p=0.3, T=4, repeats="fixed").comparisons
    assert set(np.bincount(data.a * 200 + data.b)) == {0, 4}
    assert stats.binomtest(len(data.a) // 4, 19900, 0.3).pvalue > LEVEL


def test_the_inlined_generator_is_numpys():
    seed = np.random.SeedSequence(5)
    rows, unknown = np.zeros(100, np.int32), np.array([[[0.0, 1.0]]])
    values, out = np.zeros(2, np.int8), np.zeros(100, np.int8)
    state = draws.first_state(seed)
    _, uniforms = draws.draw_bracketed(state, rows, rows, np.zeros(1), unknown, values, out)
    assert (uniforms == np.random.Generator(np.random.SFC64(seed)).random(100)).all()


@pytest.mark.parametrize(("n", "M"), [(200, 1), (1000, 1), (1000, 12), (300, 100)])
def test_finite_outcomes_follow_the_link(n, M):
    trial = cp.simulate("davidson:theta=1.5", n=n, p=0.5, M=M, seed=2)
    assert trial.comparisons.outcome.dtype == np.int8
    assert stats.kstest(trial.scores, stats.uniform(-M / 2, M).cdf).pvalue > LEVEL
    assert_discrete_law(trial, davidson_cdf)


@pytest.mark.parametrize(
    "link", ["davidson:theta=1", "thurstone-mosteller", "f(1)=(1+sin(9*y))/2; f(-1)=(1-sin(9*y))/2"]
)
def test_the_table_changes_no_outcome(link, monkeypatch):
    quick = cp.simulate(link, n=900, p=0.5, M=30).comparisons.outcome
    monkeypatch.setattr(outcomes, "_WIDEST_BRACKETED", 0)
    assert (quick == cp.simulate(link, n=900, p=0.5, M=30).comparisons.outcome).all()


def test_normal_outcomes_are_right_into_the_tails():
    trial = cp.simulate("normal:sigma=2", n=3000, p=1, M=5)
    z = (trial.comparisons.outcome - differences(trial)) / 2
    edges = np.array([-np.inf, *np.linspace(-4.4, 4.4, 177), np.inf])
    expected = len(z) * np.diff(special.ndtr(edges))
    assert stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > LEVEL
    assert abs(np.corrcoef(z[1:], z[:-1])[0, 1]) < 4 / np.sqrt(len(z))


def test_the_ziggurat_has_layers_of_equal_area():
    widths = draws.ziggurat()
    areas = widths[1:-1] * np.diff(np.exp(-(widths[1:] ** 2) / 2))
    assert areas == pytest.approx(areas[0], rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "support", "M", "cdf"),
    [
        ("exp(-(x-3*y-1)^2/8)/sqrt(8*pi)", "real", 4, lambda x, y: stats.norm.cdf(x, 3 * y + 1, 2)),
        ("1/(pi*(1+(x-y)^2))", "real", 500, stats.cauchy.cdf),
        ("50*exp(-100*abs(x-y-7))", "real", 1, lambda x, y: stats.laplace.cdf(x, y + 7, 0.01)),
        ("exp(-abs(x-2*y))/2", "real", 6, lambda x, y: stats.laplace.cdf(x, 2 * y)),
        (
            "exp(-x^2/(2+2*y^2))/sqrt(2*pi*(1+y^2))",
            "real",
            6,
            lambda x, y: stats.norm.cdf(x, 0, np.hypot(1, y)),
        ),
        (
            "y*exp(x*y)/(2*sinh(y))",
            {"interval": 1},
            10,
            lambda x, y: (np.exp(x * y) - np.exp(-y)) / (2 * np.sinh(y)),
        ),
    ],
)
def test_continuous_outcomes_follow_the_link(formula, support, M, cdf):
    trial = cp.simulate(from_density(formula, outcomes=support), n=500, p=0.5, M=M)
    y = differences(trial)
    assert_uniform_at_every_y(cdf(trial.comparisons.outcome, y), y)


def test_a_spike_that_moves_with_y_is_drawn_even_in_a_small_trial():
    link = from_density("(0.8*exp(-x^2/2) + 4*exp(-200*(x-2*y)^2))/sqrt(2*pi)", outcomes="real")
    trials = [cp.simulate(link, n=8, p=1, seed=seed) for seed in range(10)]
    near = np.concatenate([abs(t.comparisons.outcome - 2 * differences(t)) < 0.1 for t in trials])
    centres = 2 * np.concatenate([differences(t) for t in trials])
    background = special.ndtr(centres + 0.1) - special.ndtr(centres - 0.1)
    chance = 0.8 * background.mean() + 0.2 * special.erf(np.sqrt(2))
    assert stats.binomtest(near.sum(), len(near), chance).pvalue > LEVEL


@pytest.mark.parametrize("M", [1, 4])
def test_integer_outcomes_follow_the_link(M):
    skellam = from_density("exp(-2*cosh(y/2)+x*y/2)*besseli(Abs(x),2)", outcomes="integers")
    trial = cp.simulate(skellam, n=400, p=0.5, M=M)
    assert_discrete_law(trial, lambda x, y: stats.skellam.cdf(x, np.exp(y / 2), np.exp(-y / 2)))


@pytest.mark.parametrize("link", ["davidson:theta=1", "normal:sigma=1"])
def test_a_trial_depends_on_its_seed_and_not_on_the_threads(link):
    def draw(threads, seed):
        with limit_threads(threads):
            return cp.simulate(link, n=1500, p=0.5, seed=seed).comparisons

    assert np.array_equal(draw(1, 3).outcome, draw(3, 3).outcome)
    assert not np.array_equal(draw(1, 3).outcome[:99], draw(1, 4).outcome[:99])
    assert np.array_equal(draw(1, 3).b, random_graph(1500, 0.5, seed=3).b)


def test_a_given_graph_and_scores_are_used():
    graph = cp.ComparisonGraph.from_edges([("x", "y"), ("y", "z")])
    trial = cp.simulate("normal:sigma=1e-6", graph=graph, scores=[3, 1, 0])
    assert (trial.comparisons.subjects, trial.M) == (("x", "y", "z"), 3)
    assert trial.comparisons.outcome == pytest.approx([2, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"n": 1}, "n must be"),
        ({"n": 2.5}, "n must be"),
        ({"n": 1e9}, "GB of memory"),
        ({"p": None}, "give n and p"),
        ({"p": float("nan")}, "between 0 and 1"),
        ({"M": -1}, "range of the scores"),
        ({"T": 0}, "T must be"),
        ({"seed": -1}, "seed"),
        ({"repeats": "fix"}, "Did you mean 'fixed'"),
        ({"scores": [1, 2]}, "2 scores for 30"),
        ({"scores": [np.inf] * 30}, "finite"),
        ({"graph": random_graph(30, 1)}, "either"),
        ({"link": "davidson"}, "value for theta"),
        ({"link": "f(1)=logistic(y); f(-1)=1/2"}, "total mass"),
        ({"link": "f(1)=1/2+y; f(-1)=1/2-y"}, "negative"),
        ({"link": "outcomes=real; density=exp(-(x-y)^2)"}, "total mass is 1.77"),
    ],
)
def test_bad_settings_are_refused(change, words):
    with pytest.raises(cp.InputError, match=words):
        cp.simulate(**{"link": "bradley-terry", "n": 30, "p": 0.5} | change)

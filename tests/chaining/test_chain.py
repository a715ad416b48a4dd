import math

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from support import run

import chainproof as cp
from chainproof.chaining import replicate_sizes
from chainproof.graphs import family_graph
from chainproof.report.plots import chain_plots

SMALL = ("--n", 150, "--p", 0.6)


@pytest.fixture(scope="module")
def result():
    return cp.chain(link="davidson:theta=1", n=200, p=0.3, seed=1)


def test_each_step_agrees_with_networkx(result):
    graph = result.trial.comparisons.graph.to_networkx()
    errors = result.fit.scores - result.trial.scores
    for steps, depth in (
        (result.growth.B, errors.max() - errors),
        (result.growth.C, errors - errors.min()),
    ):
        sets = [set(np.flatnonzero(depth <= d + 1e-12)) for d in result.schedule]
        for step, members, following in zip(steps, sets, sets[1:], strict=False):
            shares = [len(set(graph[i]) & following) / graph.degree[i] for i in members]
            assert step.size == len(members)
            assert step.neighbourhood == len(members | nx.node_boundary(graph, members))
            assert step.overlap == pytest.approx(min(shares))
            assert step.slack >= 0


def test_the_chains_meet_where_they_first_share_a_subject(result):
    errors, k = result.growth.errors, result.growth.meeting
    nearest = np.maximum(errors.depth, errors.spread - errors.depth).min()
    assert result.schedule[k - 1] < nearest <= result.schedule[k] + 1e-12


def test_the_papers_schedule_is_said_to_test_nothing():
    result = cp.chain(n=150, p=0.6, schedule="paper")
    assert result.B == result.C == [1, 150, 150]
    assert result.paper_bound == 2 * result.schedule[-1]
    assert "tests none of the lemmas" in " ".join(repr(result).split())


def test_the_papers_bound_takes_C5_where_the_score_is_unbounded():
    noise = math.sqrt(math.log(150) / 90)
    expected = 2 * 2 * 40 * 12 * math.sqrt(8 / 3) * noise
    assert cp.chain(link="normal:sigma=1", n=150, p=0.6).paper_bound == pytest.approx(expected)


def test_a_simulation_has_the_promised_keys():
    found = run("chain", *SMALL, "--schedule", "0.3,0.6,9", "--json").json
    assert found["spread"] < found["certificate"] < found["paper_bound"]
    assert found["schedule"] == [0, 0.3, 0.6, 9]
    assert found["B"][::3] == found["C"][::3] == [1, 150]


def test_a_file_gets_the_certificate_of_the_same_data_simulated(tmp_path):
    simulated = cp.chain(n=150, p=0.6)
    data, path = simulated.trial.comparisons, tmp_path / "games.csv"
    rows = np.column_stack([data.a, data.b, data.outcome])
    np.savetxt(path, rows, "%d", ",", header="a,b,outcome", comments="")
    found = run("chain", path, "--json").json
    assert found["spread"] is found["B"] is None
    assert found["certificate"] == pytest.approx(simulated.certificate.bound, rel=1e-5)
    assert run("chain", "--graph", path, "--json").json["spread"] > 0


@pytest.mark.parametrize("p", [0, 0.02])
def test_a_trial_with_no_mle_has_no_finite_bound(p):
    found = run("chain", "--n", 100, "--p", p, "--json").json
    assert (found["spread"], found["certificate"], found["B"]) == ("inf", "inf", None)


@pytest.mark.parametrize(
    "arguments",
    [SMALL, ("example:baseball", "--link", "bradley-terry"), ("--family", "ring", "--n", 9)],
)
def test_the_text_fits_in_80_columns(arguments):
    done = run("chain", *arguments)
    assert done.status == 0
    assert "The certificate" in done.out
    assert max(map(len, done.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--n and --p"),
        ((*SMALL, "--confidence", 1), "between 0 and 1"),
        ((*SMALL, "--schedule", "papre"), "Did you mean 'paper'"),
        ((*SMALL, "--schedule", "0.1;0.2"), "--schedule"),
        ((*SMALL, "--link", "davidson"), "theta"),
        ((*SMALL, "--link", "cdf=1/2 + atan(y)/pi"), "needs a log-concave link"),
        ((*SMALL, "--plot", "sets.bmp"), ".png"),
        (("example:baseball", *SMALL), "either"),
        (("example:baseball", "--schedule", "paper"), "true scores"),
        (("example:baseball", "--family", "ring"), "only one"),
        (("--n", "1e9", "--p", 0.5), "memory"),
    ],
)
def test_bad_input_gets_one_message(arguments, cause):
    done = run("chain", *arguments)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_replicates_are_fresh_and_seeded(result):
    sizes = replicate_sizes(result, 4, seed=3)
    assert (sizes == replicate_sizes(result, 4, seed=3)).all()
    assert len(np.unique(sizes, axis=0)) == 4


def test_the_plots_show_the_result(result):
    ax = chain_plots.plot_sets(result, Figure().subplots())
    assert [list(line.get_ydata()) for line in ax.lines[:2]] == [result.B, result.C]
    ax = chain_plots.plot_certificate(result, Figure().subplots())
    lower, upper = np.array([(i.lower, i.upper) for i in result.intervals]).T
    furthest = np.maximum(result.fit.scores - lower, upper - result.fit.scores)
    assert list(ax.lines[0].get_ydata()) == sorted(furthest, reverse=True)
    ax = chain_plots.plot_intervals(result, Figure().subplots())
    drawn = sorted(tuple(segment[:, 0]) for segment in ax.collections[0].get_segments())
    assert drawn == sorted(zip(lower, upper, strict=True))


@pytest.mark.parametrize("plot", ["plot_sets", "plot_certificate", "plot_intervals"])
def test_plots_overlay(result, plot):
    ax = Figure().subplots()
    for label in ("one", "two"):
        getattr(chain_plots, plot)(result, ax, label=label)
    assert {text.get_text()[:3] for text in ax.get_legend().get_texts()} == {"one", "two"}


def test_the_steps_until_the_chains_meet_are_left_to_the_graph():
    def meeting(family):
        graph = family_graph(family, 300, 0.5)
        return cp.chain(link="normal:sigma=1", graph=graph).growth.meeting

    assert meeting("star") <= 5
    assert meeting("erdos-renyi") <= 5
    assert meeting("path") >= 15


def test_nothing_is_promised_off_the_random_graph():
    done = run("chain", "--family", "path", "--n", 40, "--link", "normal:sigma=1", "--json")
    assert [done.json[key] for key in ("p", "paper_bound", "a_priori_bound")] == [None] * 3
    assert done.json["growth"]["B"][1]["overlap_bound"] is None
    cut = done.json["cut"]
    assert (cut["stalls"], cut["crossing"], len(cut["members"])) == (True, 1, 20)


def test_formulas_in_n_are_read():
    settings = ("--link", "normal:sigma=1", "--family", "erdos-renyi", "--n", 100, "--json")
    found = run("chain", *settings, "--p", "5/sqrt(n)", "--M", "log(n)/2").json
    assert (found["p"], found["M"]) == pytest.approx((0.5, math.log(10)))
    assert found["spread"] < found["a_priori_bound"] < found["paper_bound"]
    assert not found["cut"]["stalls"]


@pytest.mark.parametrize("arguments", [("--n", 30, "--p", 1), ("--n", 30, "--p", 0.05)])
def test_the_command_saves_its_plots(tmp_path, arguments):
    assert run("chain", *arguments, "--replicates", 2, "--plot", tmp_path / "a.svg").status == 0
    assert "<svg" in (tmp_path / "a.svg").read_text()

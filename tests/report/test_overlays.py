import functools

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from support import games

import chainproof as cp
from chainproof import chaining, graphs, report

OF_A_GRAPH = ["degrees", "distances", "spectrum", "expansion", "bottleneck", "resistances"]
RESULTS = {
    **dict.fromkeys(OF_A_GRAPH, lambda: [cp.analyze_graph(graphs.family_graph("grid", 9))]),
    **dict.fromkeys(["density", "score", "curvature"], lambda: ["bradley-terry"]),
    **dict.fromkeys(["leaderboard", "calibration"], lambda: [cp.fit(games("A>B x3, B>A"))]),
    "sweep": lambda: [graphs.sweep_graphs([9, 16], family="grid"), "diameter"],
}


@pytest.mark.parametrize("name", RESULTS)
def test_two_results_are_told_apart_by_label_and_colour(name):
    ax = Figure().subplots()
    plot = functools.partial(getattr(report, f"plot_{name}"), *RESULTS[name](), ax=ax)
    plot(label="first")
    plot(label="second", color="#123456")
    colours = {to_hex(line.get_color()) for line in ax.lines} - {to_hex("0.6"), to_hex("0.7")}
    colours |= {to_hex(patch.get_edgecolor()) for patch in ax.patches if not patch.get_fill()}
    assert colours == {to_hex("C0"), "#123456"}
    texts = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(texts) == len(set(texts))
    assert {"first", "second"} <= {text.partition(":")[0] for text in texts}


def test_a_second_leaderboard_keeps_the_rows_of_the_first():
    ax = Figure().subplots()
    report.plot_leaderboard(cp.fit(games("A>B x3, B>A")), ax, label="then")
    report.plot_leaderboard(cp.fit(games("B>A x9, A>B")), ax, label="now")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["A", "B"]
    scores, places = ax.lines[-1].get_data()
    assert (list(places.round()), scores[0]) == ([0, 1], pytest.approx(-np.log(3)))


def test_a_vector_is_drawn_along_its_entries_at_any_quantile(tmp_path):
    study = cp.Study(link="normal:sigma=1", n=20, p=1, replicates=5, measure="B_sizes")
    result, ax = cp.run_study(study, tmp_path, workers=1), Figure().subplots()
    report.plot_study(result, ax=ax, quantile=0.9, label="mine", color="red")
    expected = np.quantile(result.cells[0].values("B_sizes"), 0.9, axis=0)
    assert list(ax.lines[0].get_ydata()) == pytest.approx(expected)
    assert (ax.containers[0].get_label(), ax.lines[0].get_color()) == ("mine", "red")
    with pytest.raises(cp.InputError, match="not a colour"):
        report.plot_study(result, ax=ax, color="reddish")


def test_an_overlay_with_no_bound_says_whose_it_is_not():
    ax, fits = Figure().subplots(), [cp.fit(games(g)) for g in ("A>B x300, B>A x99", "A>B")]
    report.plot_intervals(chaining.certify(fits[0], 0.01), ax, label="many")
    report.plot_intervals(chaining.certify(fits[1], 0.5), ax, label="one")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["many", "one: no bound"]
    assert len(ax.texts) == 0 and [line[:3] for line in ax.get_title().splitlines()] == [
        "99%",
        "50%",
    ]


def test_an_overlay_keeps_the_words_of_the_curves_before_it(tmp_path):
    study = cp.Study(link="normal:sigma=1", n=[8, 12], p=1, replicates=3, measure="spread")
    result = cp.run_study(study, tmp_path)
    ax = report.plot_study(result, label="_mid")
    report.plot_study(result, ax=ax, quantile=0.95, between=None, label="$5")
    ax.figure.canvas.draw()
    assert ("median" in ax.get_ylabel(), "q95" in ax.get_ylabel(), ax.get_xlabel()) == (
        True,
        True,
        "n",
    )
    assert len(ax.get_legend().get_texts()) == 2

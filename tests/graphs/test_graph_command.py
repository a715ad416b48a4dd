import math

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from support import SHARED, needs_shared, run

from chainproof import data, graphs, report
from chainproof.report.plots.graph_plots import graph_figure


def table(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_text(text, encoding="utf-8")
    return path


def test_a_drawn_graph_matches_networkx():
    found = run("graph", "--n", 80, "--p", 0.15, "--seed", 3, "--json").json
    graph = data.random_graph(80, 0.15, 3).to_networkx()
    degrees = [degree for _, degree in graph.degree]
    spectrum = nx.normalized_laplacian_spectrum(graph)
    assert (found["n"], found["edges"], found["components"]) == (80, len(graph.edges), 1)
    assert (found["degree"]["min"], found["degree"]["max"]) == (min(degrees), max(degrees))
    assert found["degree"]["concentration"]["z"] == pytest.approx(
        np.abs(np.divide(degrees, 12) - 1).max()
    )
    assert found["diameter"] == nx.diameter(graph)
    assert found["typical_diameter"] == pytest.approx(math.log(80) / math.log(12))
    assert found["laplacian"]["lambda_2"] == pytest.approx(spectrum[1])
    assert found["laplacian"]["lambda_n"] == pytest.approx(spectrum[-1])
    assert found["laplacian"]["deviation"] == pytest.approx(np.abs(spectrum[1:] - 80 / 79).max())


def test_a_disconnected_edge_list_with_repeats(tmp_path):
    found = run("graph", table(tmp_path, "a,b\nx,y\ny,x\nu,v\n"), "--json").json
    assert (found["edges"], found["comparisons"], found["components"]) == (2, 3, 2)
    assert (found["diameter"], found["laplacian"]["lambda_2"]) == ("inf", 0)
    assert (found["degree"]["max"], found["condition_1"]) == (2, False)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("a,b\nx,y\ny,z\nz,x\n", None),
        ("a,b,count\nx,y,2\ny,z,1\nz,x,3\n", None),
        ("a,b,outcome\nx,y,1\ny,z,1\nx,z,-1\n", True),
        ("a,b,outcome\ny,x,-1\ny,z,1\nx,z,0\n", False),
    ],
)
def test_condition_1_is_decided_where_there_are_outcomes(tmp_path, text, holds):
    assert run("graph", table(tmp_path, text), "--json").json["condition_1"] is holds


def test_neighbourhoods_of_named_subjects():
    found = run("graph", "--family", "path", "--n", 7, "--around", 0, "--around", 6, "--json").json
    assert [step["size"] for step in found["neighbourhoods"]] == [2, 4, 6, 7]


def test_names_stay_text_and_lines_fit(tmp_path):
    path = table(tmp_path, "a,b\n[red]x,<b>y\n<b>y,$a_b$\n")
    out = run("graph", path, "--plot", tmp_path / "graph.svg").out
    assert "[red]x" in out
    assert max(map(len, out.splitlines())) <= 80
    assert "<b>" not in graphs.analyze_graph(path)._repr_html_()
    assert "<svg" in (tmp_path / "graph.svg").read_text(encoding="utf-8")


def test_a_sweep_agrees_with_single_runs(tmp_path):
    plot = tmp_path / "sweep.png"
    sweep = run(
        "graph", "--n", 30, "--n", 60, "--p", 0.02, "--p", 0.4, "--plot", plot, "--json"
    ).json
    assert [(at["n"], at["p"]) for at in sweep["points"]] == [
        (30, 0.02),
        (30, 0.4),
        (60, 0.02),
        (60, 0.4),
    ]
    single = run("graph", "--n", 60, "--p", 0.4, "--json").json
    assert sweep["points"][-1]["lambda_2"] == single["laplacian"]["lambda_2"]
    assert sweep["points"][-1]["z"] == single["degree"]["concentration"]["z"]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_help_lists_every_family():
    words = "".join(run("graph", "--help").out.split())
    assert all(name in words for name in graphs.FAMILIES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either a FILE"),
        ("example:baseball --n 5", "either a FILE"),
        ("--n 10", "needs p"),
        ("--n 1 --p 0.5", "n must be"),
        ("--n 10 --p 2", "between 0 and 1"),
        ("--n 1e9 --p 0.5", "memory"),
        ("--n 1e7 --family barbell", "memory"),
        ("--n 10 --family gird", "'grid'"),
        ("--n 10 --p 0.5 --around 10", "Unknown subject"),
        ("--n 10 --p 0.5 --add 100000", "comparisons to add"),
        ("--n 10 --p 0.5 --plot graph.bmp", ".png"),
        ("no-such-file.csv", "no-such-file.csv"),
    ],
)
def test_bad_requests_get_one_message(arguments, message):
    result = run("graph", *arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.empty_graph(3), [(0, 1, 0.5), (1, 2, 1e9)]])
def test_corner_cases_print_and_plot(graph):
    analysis = graphs.analyze_graph(graph)
    assert "Bottleneck" in repr(analysis)
    assert all(ax.has_data() for ax in graph_figure(analysis).axes)


def test_a_plot_draws_the_analysis_on_the_axes_given():
    ax = Figure().subplots()
    assert report.plot_distances(graphs.analyze_graph(nx.star_graph(5)), ax) is ax
    assert list(ax.lines[0].get_ydata()) == [1, 2, 6]


@needs_shared
@pytest.mark.parametrize("name", ["icehockey_wdl", "arena_wl", "international_2022_2023_wl"])
def test_real_schedules_match_networkx(name):
    path = SHARED / "data" / "normalised" / f"{name}.csv"
    found, graph = run("graph", path, "--json").json, data.read_edges(path).to_networkx()
    assert found["components"] == nx.number_connected_components(graph)
    assert found["diameter"] == (nx.diameter(graph) if nx.is_connected(graph) else "inf")
    spectrum = nx.normalized_laplacian_spectrum(graph)
    assert found["laplacian"]["lambda_2"] == pytest.approx(spectrum[1], abs=1e-10)


def test_graph_and_chain_say_how_they_read(tmp_path):
    path = table(tmp_path, "7\t8\n8\t9\n9\t6\n6\t6\n6\t7\n")
    found = run("graph", path, "--json").json
    assert (found["edges"], found["diameter"]) == (4, 2)
    assert found["reading"]["left_out"][0]["lines"] == [4]
    assert run("graph", path).out.startswith("Read 5 rows of table.csv as who met whom")
    assert run("chain", "--graph", path, "--json").json["reading"] == found["reading"]


def test_results_in_doubt_still_say_who_met_whom(tmp_path):
    found = run("graph", table(tmp_path, "left,right,choice\nx,y,0\ny,z,1\nz,w,\n"), "--json").json
    assert (found["n"], found["edges"], found["condition_1"]) == (3, 2, None)
    assert "Who won was not read" in found["reading"]["notes"][0]

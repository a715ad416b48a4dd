import functools
import json
import pickle
import sys

import networkx as nx
import numpy as np
import pytest
from support import run as command

import chainproof as cp

BASE = {"link": "normal:sigma=1", "replicates": 3, "measure": "comparisons"}


def run(folder, **changes):
    return cp.run_study(cp.Study(**BASE | changes), folder, workers=1)


def means(result):
    return [cell.summary("comparisons").mean for cell in result.cells]


def stored(folder):
    return len((folder / "replicates.jsonl").read_bytes().splitlines())


def test_every_kind_of_graph_shares_one_grid_and_resumes(tmp_path):
    graphs = [
        nx.petersen_graph(),
        [("a", "b", 3), ("b", "c")],
        "blocks:k=n/4,between=0",
        nx.gnp_random_graph,
        functools.partial(nx.watts_strogatz_graph, k=4, p=0.1),
    ]
    for _ in range(2):
        result = run(tmp_path, graph=graphs, n=12, p=1, T=2)
        assert (means(result), stored(tmp_path)) == ([30, 8, 36, 132, 48], 15)
    assert [(row["n"], row["p"]) for row in result.rows()][1:4] == [(3, None), (12, 1), (12, 1)]


def test_an_edited_graph_file_or_function_is_measured_again(tmp_path):
    graph, sizes, file = nx.path_graph(6), {"edges": 5}, tmp_path / "edges.csv"
    file.write_text("a,b\n0,1\n1,2\n2,3\n3,4\n4,5\n")
    graphs = {
        "object": graph,
        "file": file,
        "code": lambda n, seed: nx.gnm_random_graph(n, sizes["edges"], seed),
        "reader": lambda: cp.data.read_edges(file),
    }
    study = cp.Study(**BASE, graph=graphs, n=6)
    assert means(cp.run_study(study, tmp_path, workers=1)) == [5] * 4
    graph.add_edge(0, 5)
    sizes["edges"] += 1
    file.write_text(file.read_text() + "0,3\n")
    assert means(cp.run_study(study, tmp_path, workers=1)) == [6] * 4


def test_a_function_with_its_own_generator_is_replayed_elsewhere(tmp_path):
    rng = np.random.default_rng(0)
    (cell,) = run(tmp_path, graph=lambda n: nx.gnp_random_graph(n, rng.random(), 1), n=30).cells
    sent = pickle.loads(pickle.dumps(cell.cell))
    again = [len(sent.draw(record.seed).comparisons.a) for record in cell.records]
    assert again == list(cell.values("comparisons"))
    assert len(set(again)) == 3


def test_a_graph_of_the_wrong_size_fails(tmp_path):
    (cell,) = run(tmp_path, graph=lambda: [(0, 1)], n=3).cells
    assert "2 subjects for n = 3" in cell.failures[0].error


def test_the_sizes_of_the_chains_are_counted_on_the_replayed_trial(tmp_path):
    measure = {"B": "B_sizes", "C": "C_sizes:step=3/n,steps=5"}
    for _ in range(2):
        (cell,) = run(tmp_path, n=30, p=1, measure=measure).cells
    trial = cell.cell.draw(cell.records[1].seed)
    e = cp.fit(trial.comparisons, trial.link).scores - trial.scores
    step = np.sqrt(np.log(30) / 29) / 2
    assert list(cell.values("B")[1]) == [(e >= e.max() - k * step).sum() for k in range(13)]
    assert list(cell.values("C")[1]) == [(e <= e.min() + k / 10).sum() for k in range(6)]
    assert cell.quantile("B", 0.9) == pytest.approx(np.quantile(cell.values("B"), 0.9, axis=0))
    with pytest.raises(cp.InputError, match="other settings"):
        run(tmp_path, n=30, p=1, measure=measure | {"C": "C_sizes:step=2/n,steps=5"})


def test_short_vectors_are_padded_and_counted(tmp_path):
    measure = {"v": lambda r: [np.inf, 2][: r.seed % 3], "x": "exists"}
    for _ in range(2):
        result = run(tmp_path, n=4, p=1, replicates=12, measure=measure)
    lengths = np.array([record.seed % 3 for record in result.cells[0].records])
    found = [(row["entry"], row["count"], row["median"]) for row in result.rows()]
    assert found == [(0, sum(lengths > 0), np.inf), (1, sum(lengths > 1), 2), (None, 12, 1)]


def test_the_command_takes_files_functions_and_quantiles(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "edges.csv").write_text("a,b\nx,y\ny,z\n")
    (tmp_path / "mine.py").write_text("def fan(n): return [(0, i) for i in range(1, n)]")
    (tmp_path / "study.toml").write_text(
        'link="normal:sigma=1"\nn=5\ngraph=["edges.csv", "fan"]\nreplicates=30\n'
        'measure=["spread", "B_sizes"]\nquantiles=[0.1, 0.975]'
    )
    line = ["study", tmp_path / "study.toml", "--out", tmp_path, "--measures", tmp_path / "mine.py"]
    cells = command(*line, "--json", "--workers", 1).json["cells"]
    assert [(cell["graph"], cell["n"]) for cell in cells] == [("edges.csv", 3), ("fan", 5)]
    records = map(json.loads, (tmp_path / "replicates.jsonl").read_text().splitlines()[1::2])
    spreads, found = [r["values"]["spread"] for r in records], cells[1]["measures"]["spread"]
    assert [found["q10"], found["q97.5"]] == pytest.approx(np.quantile(spreads, [0.1, 0.975]))
    assert (found["q10_se"] > 0, found["q97.5_se"]) == (True, None)
    assert len(cells[0]["measures"]["B_sizes"]["q10"]) == 13
    assert "q97.5" in command(*line).out

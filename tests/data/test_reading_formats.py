"""Every format gives every row, or a refusal that names the cause."""

import datetime
import io
import json
import subprocess
import sys
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from data.tables import offers, read, tally
from pyarrow import parquet
from scipy import io as formats
from scipy import sparse

from chainproof import InputError, graphs, read_comparisons
from chainproof.data import read_edges

ROWS = "P,Q,fine\n" * 60


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (f'{ROWS}P,Q,"5" tall"\n{ROWS}Q,P,"6" tall"\n{ROWS}', 62),
        (f'{ROWS}P,Q,"\nQ,P,"\n{ROWS}', 62),
        (f'P,Q,"so he said\n{ROWS}Q,P,a height of 6"\n', 2),
        ('P,Q,"two\nlines"\nP,Q,"open\n', 4),
        ('P,Q,"some\nmore\nlines"\n' * 9 + 'P,Q,"\nP,Q,"\n', 29),
        ('P,Q,"\nR,S,"\n', 2),
    ],
    ids=["inches", "ditto marks", "far apart", "never closed", "among sound ones", "new names"],
)
def test_a_stray_quote_is_named(rows, line):
    with pytest.raises(InputError, match=f"Line {line} .* opens a quotation"):
        read("winner,loser,venue\n" + rows)


def test_quotes_that_lose_no_row_are_read():
    text = 'winner,loser,prompt\nP,Q,"Say ""hi""\n\nto them, all"\nQ,P,5" tall\nP,P,\n'
    data = read(text)
    assert (data.graph.total, data.reading.left_out[0].lines) == (2, (6,))
    assert read("prompt,winner,loser\n" + '"one\ntwo",P,Q\n' * 9).graph.total == 9
    assert read('winner,loser,prompt\nP,Q,"list\nx,y,z"\n', multiline=True).graph.total == 1


@pytest.mark.parametrize("extra", [{}, {"meta": {"tie": "silk"}}], ids=["flat", "nested"])
@pytest.mark.parametrize("as_list", [False, True])
def test_a_key_is_seen_however_late_it_comes(extra, as_list):
    records = [{"winner": "P", "loser": "Q", "text": "x" * 500, **extra}] * 2500
    records += [{"winner": "P", "loser": "Q", "tie": True}]
    text = json.dumps(records) if as_list else "\n".join(map(json.dumps, records))
    assert tally(read(text, name="votes.json")) == {("P", "Q", 1): 2500, ("P", "Q", 0): 1}


def test_deep_nesting_beside_a_result_is_harmless():
    deep = '{"x":' * 700 + "1" + "}" * 700
    assert read(f'{{"winner": "P", "loser": "Q", "x": {deep}}}', name="votes.jsonl").n == 2


@pytest.mark.parametrize("end", ["", ",", ",\n", ', {"winner": "Q"'])
def test_json_that_is_cut_short_is_refused(end):
    with pytest.raises(InputError, match="cut short"):
        read('[{"winner": "P", "loser": "Q"}' + end, name="votes.json")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("5\t6\n6\t7\n7\t8\n8\t5\n", {}),
        ("0 1\n1 2\n2 3\n3 0\n", {"a": "0", "b": "1"}),
        ("  5   6\n  6   7\n# half way there\n  7   8\n  8   5\n  8   8\n", {}),
        (",P,Q,\n,Q,R,\n,R,S,\n,S,P,\n", {}),
        ("P,Q\nQ,R\nR,S\nS,P\n", {}),
        ("A B\nB C\nC D\nD A\n", {}),
        ("# A ring, of four\n# Nodes: 4\n# FromNodeId\tToNodeId\n5\t6\n6\t7\n7\t8\n8\t5\n", {}),
        ("% sym unweighted\n% 4 4 4\n5 6\n6 7\n7 8\n8 5\n", {}),
        ("u,v\n5,6\n6,7\n7,8\n8,5\n", {}),
        ("0,1\nP,Q\nQ,R\nR,S\nS,P\n", {"a": "0", "b": "1"}),
    ],
)
def test_an_edge_list_keeps_its_first_edge(text, options):
    graph = read(text, name="ring.txt", reader=read_edges, **options)
    assert nx.is_isomorphic(graph.to_networkx(), nx.cycle_graph(4))
    assert graph.total == 4


def test_what_an_edge_list_does_not_say_is_asked():
    ways = offers("P Q\nR S\n", "header or a comparison", reader=read_edges)
    assert {typed: graph.total for typed, graph in ways.items()} == {
        "--header yes --a P --b Q": 1,
        "--header no": 2,
    }
    ways = offers("a b\nb c\n", "header or a comparison", name="path.txt", reader=read_edges)
    assert [graph.total for graph in ways.values()] == [1, 2]
    ways = offers("1 2 5\n2 3 4\n", "which columns", reader=read_edges)
    assert (ways["--a 0 --b 1"].total, ways["--a 0 --b 1 --count 2"].total) == (2, 9)
    ways = offers(",P,Q\nP,0,3\nQ,3,0\n", "mirror image", reader=read_edges)
    assert [graph.total for graph in ways.values()] == [3, 6]


@pytest.mark.parametrize(
    "text", ["0,3\n1,0\n", "0 3\n1 0\n", "-;3\n1;-\n", "0,1\n0,3\n1,0\n", ",0,1\n0,0,3\n1,1,0\n"]
)
def test_a_matrix_needs_no_names(text):
    assert tally(read(text, layout="matrix")) == {("0", "1", 1): 3, ("0", "1", -1): 1}


def matrix_market(matrix):
    formats.mmwrite(content := io.BytesIO(), matrix)
    return content.getvalue()


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
def test_matrix_market(form):
    wins = np.array([[0, 3, 0], [1, 0, 0], [0, 0, 0]])
    assert tally(read(matrix_market(form(wins)))) == {("1", "2", 1): 3, ("1", "2", -1): 1}
    for matrix in (wins, wins + wins.T):
        graph = read(matrix_market(form(matrix)), reader=read_edges)
        assert (graph.subjects, graph.to_edges()) == (("1", "2", "3"), [("1", "2", 4)])
    with pytest.raises(InputError, match="undirected"):
        read(matrix_market(form(wins + wins.T)))


def workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return content.getvalue()


def test_a_workbook():
    rows = [["Ladder"], [], ["a", "b", "outcome"], [7, "007", 1e-12], [], [7, 7, 1], ["007", 7, -2]]
    data = read(workbook(Notes=[["Kept by", "Pia"]], Games=rows), name="ladder.xlsx")
    assert tally(data) == {("007", "7", -1e-12): 1, ("007", "7", -2): 1}
    assert "Left out 1 row: a subject against itself (row 6)." in data.reading.blocks()
    assert "Sheets not read: 'Notes'." in data.reading.notes


def test_a_workbook_with_two_tables_is_asked_about():
    header = ["winner", "loser"]
    content = workbook(May=[header, ["P", "Q"]], June=[header, ["R", "S"]])
    ways = offers(content, "2 sheets", name="ladder.xlsx")
    assert {typed: data.subjects for typed, data in ways.items()} == {
        "--sheet May": ("P", "Q"),
        "--sheet June": ("R", "S"),
    }


def test_parquet_with_decimal_ids_and_an_unusual_time_zone(tmp_path, capfd):
    columns = {"winner": [Decimal("1.00"), Decimal("10.00")], "loser": [10, 1]}
    when = pa.array([datetime.datetime(2020, 1, 2)] * 2, pa.timestamp("us", tz="+05:30"))
    parquet.write_table(pa.table(columns | {"when": when}), path := tmp_path / "games.parquet")
    for source in (path, pd.DataFrame(columns)):
        assert tally(read_comparisons(source)) == {("1", "10", 1): 1, ("1", "10", -1): 1}
    assert read_comparisons(path, cluster="when").cluster.tolist() == [0, 0]
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('[Event "Club"]\n[White "P"]\n\n1. e4 1-0\n', "games.txt", "it is PGN"),
        ("# DATA TYPE: cat\n2: {1,2},{}\n", "votes.txt", "PrefLib's .cat"),
        ("1,2,0.5\n", "kidneys.wmd", "PrefLib's .wmd"),
        ("a,b,outcome\n" + "x" * 10_000_001, "games.csv", "Line 2 .* longer than .* 10 MB"),
        (b"PK\x03\x04 and no more", "games.xlsx", "as a workbook"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n", "g.mtx", "as Matrix M"),
    ],
    ids=lambda value: value if len(value) < 30 else "file",
)
def test_the_real_cause_of_a_refusal_is_named(content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name=name)


def test_a_networkx_graph_is_read_one_way():
    graph = nx.MultiDiGraph([(1, 2), (1, 2), (1, 2, {"weight": 3}), (2, 1, {"count": 4})])
    assert tally(read_comparisons(graph)) == {(1, 2, 1): 5, (1, 2, -1): 4}
    graph.add_edges_from([(1, 2, {"outcome": 0}), (1, 2, {"outcome": -1, "count": 2})])
    assert tally(read_comparisons(graph)) == {(1, 2, 1): 5, (1, 2, 0): 1, (1, 2, -1): 6}
    for form in (graph, graph.edges, graph.edges(data=True), graph.edges(data=True, keys=True)):
        assert graphs.as_graph(form).to_edges() == [(1, 2, 12)]
    assert graphs.as_graph(graph.edges([1, 2], keys=True)).total == 6


def test_a_networkx_graph_of_counts_keeps_its_nodes_and_drops_its_loops():
    graph = nx.DiGraph()
    graph.add_nodes_from("zyx")
    graph.add_edges_from([("x", "z"), ("z", "z")], wins=2, losses=1)
    found = graphs.as_graph(graph)
    assert (found.subjects, found.to_edges()) == (("z", "y", "x"), [("z", "x", 3)])
    assert graphs.as_graph(nx.Graph(list(graph.edges))).total == 1


FORKING = """
import os, signal, chainproof as cp
from chainproof import mle, read_comparisons

def in_child(work):
    if not os.fork():
        signal.alarm(60)
        try:
            print(work(), flush=True)
        except cp.ChainproofError as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()

names = [f"s{k}" for k in range(60_000)]
in_child(lambda: read_comparisons("example:baseball").n)
read_comparisons("example:baseball")
in_child(lambda: cp.Comparisons.from_arrays(names[1:], names[:-1], [1] * 59_999).n)
in_child(lambda: read_comparisons("example:baseball").n)
in_child(mle.leaderboard(cp.fit("example:baseball")).to_frame)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_child_works_or_fails_at_once():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    before, arrays, after, export = done.stdout.splitlines()
    assert (before, arrays) == ("7", "60000")
    assert "get_context('spawn')" in after
    assert export == after

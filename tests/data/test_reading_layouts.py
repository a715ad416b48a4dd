"""Every layout of pairs. In each table of GAMES, P beats Q, Q ties with R, and R loses to P."""

import json

import networkx as nx
import pandas as pd
import polars as pl
import pytest
from data.tables import read, tally

from chainproof import InputError, read_comparisons
from chainproof.data import read_edges

ONE_HOT = "model_a,model_b,winner_model_a,winner_model_b,winner_tie"
ZERO = "--results 0..1\n.*\n.*--results signed"
GAMES = {("P", "Q", 1): 1, ("Q", "R", 0): 1, ("P", "R", 1): 1}


def table(header, *results):
    pairs = ["P,Q", "Q,R", "R,P"]
    return "\n".join([header, *map(",".join, zip(pairs, results, strict=True))]) + "\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (table("a,b,outcome", "1", "0", "-1"), {}),
        (table("team1,team2,result", "1", "0.5", "0"), {}),
        (table("team1,team2,result2", "0", "0.5", "1"), {}),
        (table("a,b,result", "1", "draw", "0"), {}),
        (table("HomeTeam,AwayTeam,FTR", "H", "D", "A"), {}),
        (table("away,home,result", "A", "D", "H"), {}),
        (table("home,away,result", "1", "X", "2"), {}),
        (table("home,away,score", "3-1", "2:2", "0 – 4"), {}),
        (table("White,Black,Result", "1-0", "½-½", "0-1"), {}),
        (table("White,Black,Result", "1-0", "1/2-1/2", "0-1"), {"a": "Black", "b": "White"}),
        (table("white_id,black_id,winner", "white", "draw", "black"), {}),
        (table("left,right,winner", "left", "tie", "right"), {}),
        (table("left,right,winner", "left", "tie", "right"), {"a": "right", "b": "left"}),
        (table("model_a,model_b,winner", "model_a", "tie (bothbad)", "model_b"), {}),
        (table("player1,player2,winner", "player1", "Draw", "player2"), {}),
        (table("left,right,label", "P", "tie", "P"), {}),
        (table("team,opponent,result", "W", "T", "L"), {}),
        (table("home_team,away_team,home_score,away_score", "2,0", "1,1", "0,3"), {}),
        (table("away,home,away_score,home_score", "2,0", "1,1", "0,3"), {}),
        (table("home,away,HG,AG,winner", "2,0,P", "1,1,", "0,3,P"), {"link": "cumulative-logit"}),
        (table("home,away,home_goals,away_goals,winner", "1,1,P", "1,1,", ",,P"), {}),
        (table("a,b,s,t", "2,0", "1,1", "0,3"), {"score_a": "s", "score_b": "t"}),
        (table("R_fighter,B_fighter,R_wins,B_wins,Winner", "9,2,Red", "2,0,Draw", "0,9,Blue"), {}),
        (table("a,b,wins,ties,losses", "1,0,0", "0,1,0", "0,0,1"), {}),
        (table("i,j,w_ij,w_ji,t_ij", "1,0,0", "0,0,1", "0,1,0"), {}),
        (table(ONE_HOT, "1,0,0", "0,0,1", "0,1,0"), {}),
        (table("col,row,win,loss,tie", "1,0,0", "0,0,1", "0,1,0"), {"a": "col", "b": "row"}),
        (table("a,b,choice", "1", "2", "3"), {"results": "3..1"}),
        (table("a,b,result", "ja", "egal", "nein"), {"results": "JA=win,egal=tie,nein=-1"}),
        (table("a,b,result", "1.0", "3", "2"), {"results": {1: 1, 2: "loss", 3: "tie"}}),
        (table("a,b,winner", "P", "", "P"), {"results": "=tie"}),
        ("winner,loser,draw\nP,Q,no\nQ,R,yes\nP,R,\n", {}),
        ("winner,loser,result\nP,Q,ko\nQ,R,draw\nP,R,points\n", {}),
        ("Winner/tie,Loser/tie,PtsW,PtsL\nP,Q,7,0\nQ,R,3,3\nP,R,9,2\n", {}),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_games(text, options):
    assert tally(read(text, **options)) == GAMES


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser\nP,Q\nP,Q\nQ,P\n",
        "winner_id,winner_name,loser_id,loser_name,score\n1,P,2,Q,6-0\n1,P,2,Q,6-1\n2,Q,1,P,6-2\n",
        "Player_1,Player_2,Winner,Pts_1,Pts_2\nP,Q,P,5,900\nQ,P,P,900,5\nP,Q,Q,900,5\n",
        "winner,loser,label\nP,Q,c\nP,Q,d\nQ,P,e\n",
        "a,b,a_won,count\nP,Q,True,2\nP,Q,False,1\n",
        ",P,Q\nP,7,2\nQ,1,X\n",
        "team,q,p\nP,2,\nQ,,1\n",
    ],
)
def test_wins_and_losses(text):
    assert tally(read(text)) == {("P", "Q", 1): 2, ("P", "Q", -1): 1}


def test_a_matrix_of_subjects_called_a_and_b_is_no_table_of_pairs():
    assert tally(read(",A,B\nA,0,3\nB,1,0\n")) == {("A", "B", 1): 3, ("A", "B", -1): 1}


def test_names_stay_as_typed():
    data = read("winner,loser\n000,0\nnull,Núñez\nNA,1e3\n")
    assert set(data.subjects) == {"000", "0", "null", "Núñez", "NA", "1e3"}


def test_a_subject_may_be_called_like_a_tie():
    assert tally(read("a,b,winner\nC,D,D\nNA,C,NA\n")) == {("C", "D", -1): 1, ("C", "NA", -1): 1}


@pytest.mark.parametrize(
    ("link", "outcomes"),
    [
        (None, [1, 0, -1]),
        ("davidson", [1, 0, -1]),
        ("cumulative-logit:levels=5", [1, 0, -2]),
        ("normal", [1, 0, -7]),
    ],
)
def test_scores_become_what_the_link_needs(link, outcomes):
    text = table("team1,team2,score1,score2,result1", "2,1,1", "0,0,0.5", "0,7,0")
    assert read(text, link).outcome.tolist() == outcomes


@pytest.mark.parametrize(
    ("values", "options", "outcomes"),
    [
        ("1 0 0", {"link": "bradley-terry"}, [1, -1, -1]),
        ("1 0 0", {"link": "davidson"}, [1, 0, 0]),
        ("1 0 0", {"results": "0..1"}, [1, -1, -1]),
        ("1 0 0", {"results": "signed"}, [1, 0, 0]),
        ("1 3 5", {"link": "cumulative-logit"}, [-2, 0, 2]),
        ("1 3 5", {"results": "5..1"}, [2, 0, -2]),
        ("1 3 4", {"results": "1..4"}, [-2, 1, 2]),
        ("far near 2", {"results": "far=3,near=-1,2=-2"}, [3, -1, -2]),
        ("1 3 5", {"link": "normal"}, [1, 3, 5]),
    ],
)
def test_numbers_are_settled_by_the_link_or_the_user(values, options, outcomes):
    assert read(table("a,b,outcome", *values.split()), **options).outcome.tolist() == outcomes


def test_measurements_keep_every_digit():
    values = [(-1) ** row * row / 7 for row in range(300)]
    data = read("a,b,outcome\n" + "".join(f"P,Q,{value}\n" for value in values) + "P,Q,NA\n")
    assert data.outcome.tolist() == values


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b,outcome\n", {}, "No row follows the header"),
        ("", {}, "it is empty"),
        ("a,b,outcome\nP,Q,NA\n", {}, r"no comparisons .* no result \(line 2\)"),
        ("a,b,outcome\n\nP,P,1\n", {}, r"no comparisons .* against itself \(line 3\)"),
        ('a,b,outcome\n"P\nP",Q,1\n ,Q,1\n', {}, "Line 4 .* cannot be blank"),
        ("a,b,outcome,count\nP,Q,1,-2\n", {}, "Line 2 .* cannot be negative"),
        ("a,b,outcome,count\nP,Q,1,NaN\n", {}, "Line 2 .* 'NaN' under 'count'"),
        ("winner,loser,weight,rounds\nP,Q,70,3\n", {}, "--count weight\n.*--ignore weight"),
        ("a,b\nP,Q\n", {}, "Cannot tell where .* results"),
        ("P,Q,1\nQ,R,1\n", {}, "Cannot tell which columns"),
        ("a,b,outcome,outcome\nP,Q,1,-1\n", {}, "2 columns named 'outcome'"),
        ("a,b,outcome\nP,Q,1\n", {"cluster": "outcom"}, "Did you mean 'outcome'"),
        ("a,b,outcome\nP,Q,1\n", {"a": "a"}, "--a and --b together"),
        ("a,b,outcome\nP,Q,1\n", {"ties": "halve"}, "Did you mean 'half'"),
        ("a,b,outcome\nP,Q,1\n", {"clusters": "a"}, "Did you mean 'cluster'"),
        (table("a,b,outcome", "1", "0", "1"), {}, ZERO),
        (table("a,b,result", "1", "0", "1"), {"link": "davidson"}, ZERO),
        (table("a,b,outcome", "1", "0", "1"), {"link": "bradley-terry", "ties": "drop"}, ZERO),
        (table("a,b,choice", "1", "0", "1"), {"link": "bradley-terry"}, "0..1\n.*--results 1..0$"),
        (table("a,b,likert", "1", "3", "5"), {}, "--results 1..5"),
        (table("a,b,likert", "1", "3", "6"), {"results": "1..5"}, "Line 4 .* '6'"),
        (table("a,b,result", "L", "L", "T"), {}, "--results L=win\n.*--results L=loss"),
        (table("a,b,outcome", "1", "-1", "oops"), {}, "Line 4 .* 'oops'"),
        (table("a,b,winner", "P", "Q", "Q"), {}, "Line 4 .* neither side's name"),
        (table("away,home,result", "1", "0.5", "0"), {}, "--a home --b away\n.*--a away"),
        (table("row,col,win,loss", "1,0", "0,1", "1,1"), {}, "--a row --b col\n.*--a col"),
        (table("a,b,score_a,score_b,result", "1,2,W", "3,1,L", "0,5,W"), {}, "Line 2 .* disagree"),
        (table("home,away,score1,score2", "1,0", "0,1", "1,1"), {}, "Cannot tell where"),
        ("winner,loser,wscore,lscore\nP,Q,1,1\n", {}, "Line 2 .* disagree with who won"),
        (",1,2\n,,3\n,,\n", {"layout": "matrix"}, "not 2 rows, 3 columns"),
        (",P,Q,R\nP,0,1,1\nQ,1,0,1\nS,1,1,0\n", {}, "Line 4 .* 'S' .* has no column"),
        (table("a,b,outcome", "1", "0", "-1"), {"link": "bradley-terry"}, "3 .* a tie.* davidson"),
        (table("a,b,outcome", "1", "0", "-3"), {"link": "davidson"}, "Line 4 .* -3.* normal"),
        (table("a,b,outcome,home", "1,1", "0,2", "-1,0"), {"home": "home"}, "Line 3 .* '2'"),
    ],
)  # fmt: skip
def test_bad_or_ambiguous_tables_are_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_ties_are_dropped_or_halved_on_request_and_it_is_said():
    text = table("a,b,outcome", "1", "0", "-1")
    dropped, halved = (read(text, "bradley-terry", ties=way) for way in ("drop", "half"))
    wins = {game: count for game, count in GAMES.items() if game[2]}
    assert tally(dropped) == wins
    assert "Left out 1 row: a tie, as asked (line 3)." in dropped.reading.blocks()
    assert tally(halved) == wins | {("Q", "R", 1): 0.5, ("Q", "R", -1): 0.5}
    assert "half a win" in repr(halved.reading)


@pytest.mark.parametrize(
    ("options", "covariates"),
    [
        ({}, {}),
        ({"home": "home"}, {"home": [1, 0, -1]}),
        ({"at_home": "b"}, {"home": [-1, -1, -1]}),
        ({"neutral": "neutral"}, {"home": [1, 0, 1]}),
        ({"covariate": "rest"}, {"rest": [0.5, 2, -3]}),
    ],
)
def test_covariates_come_only_on_request(options, covariates):
    text = table("a,b,outcome,home,neutral,rest", "1,1,FALSE,.5", "0,0,TRUE,2", "-1,-1,FALSE,-3")
    found = read(text, **options).covariates
    assert {name: values.tolist() for name, values in found.items()} == covariates


def test_a_covariate_is_not_also_taken_for_the_count():
    data = read("winner,loser,weight\nP,Q,70\n", covariate="weight")
    assert (data.count, data.covariates["weight"].tolist()) == (None, [70])


def test_the_account_names_columns_meanings_and_lines():
    text = "Season 1\n\nHome,Away,Res,judge\nP,Q,H,x\nQ,R,,\n\nR,P,D,y\nP,R,NA,\nQ,P,A,x\n"
    data = read(text, cluster="judge")
    account = json.loads(data.reading.to_json())
    assert data.cluster.tolist() == [0, 1, 0]
    assert account["rows"] == 5
    assert account["columns"] == {"a": "Home", "b": "Away", "outcome": "Res", "cluster": "judge"}
    assert account["meanings"] == {"H": 1, "D": 0, "A": -1}
    assert account["left_out"] == [{"reason": "no result", "rows": 2, "lines": [5, 8]}]


VOTES = [
    {"model_a": "P", "model_b": "Q", "winner": "model_a", "meta": {"judge": 7}, "talk": [{"x": 1}]},
    {"model_a": "Q", "model_b": "R", "winner": "tie", "meta": {"judge": 8}, "talk": []},
    {"model_a": "R", "model_b": "P", "winner": "model_b", "meta": {"judge": 7}, "talk": []},
]
JSON_LINES = "\n".join(map(json.dumps, VOTES))


@pytest.mark.parametrize(
    "text",
    [
        JSON_LINES,
        "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
        JSON_LINES.replace('"talk": []', '"talk": NaN'),
        json.dumps(VOTES, indent=1),
    ],
)
def test_json_with_nested_columns(text):
    data = read(text, name="votes.jsonl", cluster="meta.judge")
    assert (tally(data), data.cluster.tolist()) == (GAMES, [0, 1, 0])


def test_broken_json_names_its_line():
    with pytest.raises(InputError, match="line 3 of votes"):
        read(JSON_LINES[:-9], name="votes.jsonl")


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(VOTES)
    frame.write_parquet(path := tmp_path / "votes [1].parquet")
    coded = frame.cast({"winner": pl.Categorical})
    for source in (frame, coded.lazy(), path, pd.DataFrame(VOTES), pd.json_normalize(VOTES)):
        assert tally(read_comparisons(source)) == GAMES


def test_whole_floats_in_a_frame_are_the_same_names_as_integers():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [2, 1], "outcome": [1, None]})
    data = read_comparisons(frame)
    assert tally(data) == {("1", "2", 1): 1}
    assert data.reading.left_out[0].lines == (2,)


@pytest.mark.parametrize("names", [["P", "Q"], range(2)])
def test_a_frame_as_a_win_matrix(names):
    data = read_comparisons(pd.DataFrame([[0, 3], [1, 0]], names, names))
    first, second = map(str, names)
    assert tally(data) == {(first, second, 1): 3, (first, second, -1): 1}


def test_graphs_keep_their_nodes():
    arcs = nx.DiGraph([(1, 2, {"weight": 3}), (2, 1, {"weight": 1})])
    assert tally(read_comparisons(arcs)) == {(1, 2, 1): 3, (1, 2, -1): 1}
    results = [("P", "Q", {"outcome": 1}), ("Q", "R", {"outcome": 0}), ("R", "P", {"outcome": -1})]
    assert tally(read_comparisons(nx.MultiDiGraph(results))) == GAMES
    with pytest.raises(InputError, match="no first side"):
        read_comparisons(nx.Graph(results))


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("a,b\nP,Q\nQ,R\nQ,P\n", {"PQ": 2, "QR": 1}),
        ("source,target,weight\nP,Q,2\nQ,R,1\nR,S,0\n", {"PQ": 2, "QR": 1}),
        ("a,b,outcome\nP,Q,1\nQ,R,0\nQ,P,0\nR,S,\n", {"PQ": 2, "QR": 1}),
        ("row,col,win,loss\nP,Q,1,1\nQ,R,0,1\n", {"PQ": 2, "QR": 1}),
        ("rank1,rank2,rank3\nP,Q,R\nQ,P,\n", {"PQ": 2, "QR": 1, "PR": 1}),
    ],
)
def test_edges_need_no_meaning_for_results(text, counts):
    graph = read(text, reader=read_edges)
    found = {}
    for row, ends in enumerate(zip(graph.a, graph.b, strict=True)):
        pair = "".join(sorted(graph.subjects[end] for end in ends))
        found[pair] = found.get(pair, 0) + (1 if graph.count is None else graph.count[row])
    assert (found, graph.subjects) == (counts, ("P", "Q", "R"))


def test_examples_need_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_comparisons("example:baseball").graph.total == 21 * 13
    assert read_comparisons("example:springall").n == 9
    with pytest.raises(InputError, match="Did you mean 'baseball'"):
        read_comparisons("example:basebal")
    with pytest.raises(InputError, match="no such file"):
        read_comparisons("baseball.csv")


def test_a_log_of_every_team_counts_each_game_once():
    log = "team,opponent,result\n" + "A,B,W\nB,A,L\nC,A,D\nA,C,D\n" * 3
    once = read(log)
    assert tally(once) == {("A", "B", 1): 3, ("A", "C", 0): 3}
    assert "the other side" in " ".join(repr(once.reading).split())
    assert tally(read(log, mirrored="keep"))["A", "B", 1] == 6


def test_alpaca_evals_annotations():
    rows = [{"generator_1": "g", "generator_2": "k", "preference": side} for side in (1, 2, 2)]
    data = read(json.dumps(rows), results="2..1")
    assert tally(data) == {("g", "k", 1): 1, ("g", "k", -1): 2}

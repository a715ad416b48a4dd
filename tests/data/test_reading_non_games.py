"""What only looks like a game, a tie or one ranking is left out and listed, or asked about."""

import io
import json

import polars as pl
import pytest
from data.tables import offers, orders, read, tally

from chainproof.data import read_edges

WON, TIED, LOST = (("P", "Q", outcome) for outcome in (1, 0, -1))


def left_out(data):
    return {part.reason: part.lines for part in data.reading.left_out}


def tallies(text, cause, **given):
    return {typed: tally(data) for typed, data in offers(text, cause, **given).items()}


@pytest.mark.parametrize("record", [{"winner": ["P"], "loser": ["Q"]}, {"games": [1, 2]}, {}])
@pytest.mark.parametrize("as_list", [False, True])
def test_a_record_of_lists_is_listed(record, as_list):
    records = [{"winner": "P", "loser": "Q"}, record, {"winner": "Q", "loser": "P"}]
    text = json.dumps(records) if as_list else "\n".join(map(json.dumps, records))
    data = read(text, name="votes.json")
    assert (data.reading.rows, left_out(data)) == (3, {"nothing but lists or blanks": (2,)})


def test_a_row_of_lists_in_parquet_is_listed():
    frame = pl.DataFrame({"winner": ["P", None], "loser": ["Q", None], "games": [[], [1]]})
    frame.write_parquet(content := io.BytesIO())
    assert left_out(read(content.getvalue())) == {"nothing but lists or blanks": (2,)}


def test_a_bye_is_no_subject():
    data = read("white,black,result\nP,Q,1-0\nP,BYE,1-0\nBye,Q,+\nQ,(bye),½\n")
    assert (data.subjects, left_out(data)) == (("P", "Q"), {"a bye": (3, 4, 5)})
    assert read("winner,loser\nByers,Bye\n", byes="keep").subjects == ("Bye", "Byers")


@pytest.mark.parametrize(
    "text",
    [
        "home,away,hg,ag\nP,Q,2,0\nP,Q,-1,-1\nP,Q,0,0\n",
        "white,black,result\nP,Q,1-0\nP,Q,0-0\nP,Q,draw\n",
        "player1,player2,result\nP,Q,1-0\nP,Q,0-0\nP,Q,1/2-1/2\n",
        "a,b,score_a,score_b\nP,Q,1,0\nP,Q,0,0\nP,Q,0.5,0.5\n",
    ],
)
def test_a_score_that_stands_for_no_game_is_no_tie(text):
    data = offers(text, "Line 3 .* may be no result")["--placeholders drop"]
    assert (tally(data), left_out(data)) == ({WON: 1, TIED: 1}, {"no result": (3,)})


@pytest.mark.parametrize(
    "text",
    [
        "a,b,score_a,score_b\nP,Q,0,-3\nP,Q,-1,-1\n",
        "home,away,score\nP,Q,1-0\nP,Q,0-0\n",
        "team1,team2,score\nP,Q,2-0\nP,Q,0-0\n",
    ],
)
def test_level_scores_among_others_like_them_are_a_tie(text):
    assert tally(read(text)) == {WON: 1, TIED: 1}


def test_nil_all_is_asked_about_where_the_game_may_be_chess():
    ways = tallies("player1,player2,result\nP,Q,1-0\nP,Q,0-0\n", "may be no result")
    assert ways == {"--placeholders drop": {WON: 1}, "--placeholders keep": {WON: 1, TIED: 1}}


@pytest.mark.parametrize(("name", "word"), [("method", "Draw"), ("how", "Split draw (28-28)")])
def test_a_draw_beside_a_winner_and_a_loser_is_asked_about(name, word):
    ways = tallies(f"winner,loser,{name}\nP,Q,KO\nP,Q,{word}\n", "Line 3 .* disagrees")
    assert ways == {f"--tie-count {name}": {WON: 1, TIED: 1}, f"--ignore {name}": {WON: 2}}


def test_other_words_beside_a_winner_and_a_loser():
    data = read("winner,loser,method\nP,Q,Main draw\nP,Q,tie-break\nP,Q,No contest\n")
    assert (tally(data), left_out(data)) == ({WON: 2}, {"no result": (4,)})


@pytest.mark.parametrize("comment", ["# P,Q", "# checked by Ann, Bo", "# one, two, three", "#"])
def test_a_comment_within_a_table_is_no_row(comment):
    data = read(f"winner,loser\nP,Q\n{comment}\nQ,P\n")
    assert (tally(data), left_out(data)) == ({WON: 1, LOST: 1}, {"a comment": (3,)})


def test_a_hash_may_start_a_cell():
    ways = offers("winner,loser\nP,Q\n#P,Q\n", "Line 3 .* '#P' .* a comment")
    assert {typed: data.n for typed, data in ways.items()} == {
        "--comments drop": 2,
        "--comments keep": 3,
    }
    assert tally(read("id,winner,loser\n#1,P,Q\n#2,P,Q\n")) == {WON: 2}
    assert tally(read('prompt,winner,loser\n"# Task\nSing",P,Q\n"# Hum",P,Q\n')) == {WON: 2}


@pytest.mark.parametrize("text", ["4 3\n1 2\n2 3\n3 4\n", "# path\n5 3\n0 1\n\n1 2\n# end\n2 3\n"])
def test_a_first_line_that_may_give_the_sizes_is_asked_about(text):
    ways = offers(text, "nodes have 3 edges", reader=read_edges)
    totals = {typed.partition(" --a")[0]: graph.total for typed, graph in ways.items()}
    assert totals == {"--header yes": 3, "--header no": 4}


def test_a_first_edge_with_too_few_nodes_gives_no_sizes():
    assert read("1 2\n2 3\n3 1\n", reader=read_edges).total == 3


def test_winners_under_any_heading_must_agree():
    text = "home,away,hg,ag,{}\nP,Q,2,0,P\nP,Q,1,1,\nQ,P,3,1,{}\n"
    assert tallies(text.format("champ", "P"), "Line 4 .* 'P' under 'champ'") == {
        "--outcome champ": {WON: 2},
        "--ignore champ": {WON: 1, TIED: 1, LOST: 1},
    }
    for harmless in (("champ", "Q"), ("toss", "P"), ("city", "Rome")):
        assert tally(read(text.format(*harmless))) == {WON: 1, TIED: 1, LOST: 1}


@pytest.mark.parametrize("name", ["season", "date"])
@pytest.mark.parametrize("second", ["RS", "QP"])
def test_a_race_number_may_recur_in_another_season(name, second):
    rows = f"2020,1,P,1\n2020,1,Q,2\n2021,1,{second[0]},1\n2021,1,{second[1]},2\n"
    data = read(f"{name},race,driver,position\n{rows}")
    assert orders(data) == [(["P"], {"Q"}, 1), ([second[0]], {second[1]}, 1)]
    assert data.reading.columns["ranking"] == f"race, {name}"


def test_a_year_that_may_be_the_runners_own_is_asked_about():
    text = "year,race,name,pos\n1990,1,P,1\n1990,1,Q,2\n1991,1,R,3\n1991,1,S,4\n"
    ways = {typed: len(orders(data)) for typed, data in offers(text, "differ in 'year'").items()}
    assert ways == {"--ranking race --ranking year": 2, "--ignore year": 1}


def test_a_log_that_is_mirrored_throughout_is_asked_about():
    text = "player1,player2,result\nP,Q,W\nQ,P,L\nQ,R,D\nR,Q,D\nP,R,L\nR,P,W\n"
    totals = {typed: data.graph.total for typed, data in offers(text, "mirrors another").items()}
    assert totals == {"--mirrored merge": 3, "--mirrored keep": 6}
    assert read(text + "P,Q,W\nQ,P,W\n").graph.total == 8

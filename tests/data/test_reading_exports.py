"""Tables as R, pandas, networkx, spreadsheets and results sites write them."""

import pandas as pd
import pytest
from data.tables import offers, orders, read, tally

from chainproof import InputError, read_comparisons
from chainproof.data import read_edges

WON, TIED, LOST = (("P", "Q", outcome) for outcome in (1, 0, -1))
GAMES = "winner,loser\nP,Q\nQ,P\n"


def totals(text, cause, **given):
    return {typed: data.graph.total for typed, data in offers(text, cause, **given).items()}


@pytest.mark.parametrize(
    "text",
    [
        '"winner" "loser" "count"\n"1" "P" "Q" 3\n"2" "Q" "P" 1\n',
        "P\tQ\nP\t0\t3\nQ\t1\t0\n",
        *(f",P,Q,{word}\nP,0,3,3\nQ,1,0,1\n{word},1,3,4\n" for word in ("All", "Grand Total")),
        ",P,Q,Sum\nP,0,3,3\nQ,1,0,1\n",
        "a,b,a_won,count\nP,Q,T,3\nP,Q,F,1\n",
        "a,b,a_won,count\nP,Q,T,3\nQ,P,T,1\n",
        "a,b,losing_player,count\nP,Q,Q,3\nP,Q,P,1\n",
        "candidate_chosen,candidate_not_chosen,count\nP,Q,3\nQ,P,1\n",
    ],
)
def test_three_wins_and_a_loss(text):
    assert tally(read(text)) == {WON: 3, LOST: 1}


@pytest.mark.parametrize(
    "text",
    [
        "winner,loser,was_tie\nP,Q,False\nP,Q,True\n",
        "a,b,wins_a,wins_b,no_preference\nP,Q,1,0,1\n",
        "home,away,hg,ag,result\nP,Q,2,1,\nP,Q,1,1,\n",
        "white,black,white_score,black_score\nP,Q,2½,1½\nP,Q,½,½\n",
    ],
)
def test_a_tie_is_not_lost(text):
    assert tally(read(text)) == {WON: 1, TIED: 1}


def test_winners_who_may_have_tied_need_their_scores():
    with pytest.raises(InputError, match="--score-a"):
        read("Winner/tie,Loser/tie,Pts,Pts.1\nP,Q,7,0\nP,Q,3,3\n")


@pytest.mark.parametrize(
    ("text", "line", "strays"),
    [
        (GAMES + "P,Total\n", 4, 1),
        (GAMES + "#N/A,Q\nP,TBD\n", 4, 2),
        (GAMES + "\nSource: the club,2024\n", 5, 1),
        (GAMES + "\nplayer,rating\nP,1500\n", 5, 2),
        ("day,winner,loser,city\n1,P,Q,Rome\nP,Q,Oslo\n3,Q,P,Bern\n", 3, 1),
    ],
)
def test_a_row_that_may_be_no_game_is_asked_about(text, line, strays):
    ways = totals(text, f"Line {line} .* may be", comments="keep")
    assert ways == {"--placeholders drop": 2, "--placeholders keep": 2 + strays}


def test_a_newcomer_is_no_stray():
    assert read("winner,loser,city\nP,Q,Rome\n\nR,P,\nP,Q\n").graph.total == 3


@pytest.mark.parametrize("header", ["n_games,season", "votes,season", "n,season"])
def test_a_count_under_another_name_is_asked_about(header):
    ways = totals(f"winner,loser,{header}\nP,Q,30,2020\nQ,P,1,2020\n", "how much a row counts")
    assert [*ways.values()] == [31, 2]


def test_a_count_that_is_not_the_total_of_the_wins_is_asked_about():
    assert totals("a,b,win_a,win_b,count\nP,Q,3,1,8\n", "'count' may")["--ignore count"] == 4


def test_what_pandas_counts():
    games = pd.DataFrame({"winner": [*"PPPQ"], "loser": [*"QQQP"]})
    table = pd.crosstab(games.winner, games.loser, margins=True)
    assert tally(read_comparisons(table)) == {WON: 3, LOST: 1}
    with pytest.raises(InputError, match="--count 0"):
        read_comparisons(games.groupby(["winner", "loser"]).size().reset_index())


def test_true_may_point_at_the_second_side():
    text = "left,right,right_chosen\nP,Q,True\nQ,P,False\n"
    ways = offers(text, "more than one way", outcome="right_chosen")
    assert tally(ways["--results False=win,True=loss"]) == {LOST: 2}


@pytest.mark.parametrize(
    ("rows", "results"), [("P,Q,1\nQ,P,0", "0..1"), ("P,Q,x\nP,Q,Q", "x=win,=tie")]
)
def test_a_coding_speaks_for_a_under_loser_too(rows, results):
    assert tally(read(f"a,b,loser\n{rows}\n", results=results)) == {WON: 2}


def test_a_scale_for_the_second_side_is_offered_as_its_own():
    text = "a,b,result_b\nP,Q,5\nQ,P,1\n"
    with pytest.raises(InputError, match=r"5 is b's best result, .*: --results 1\.\.5"):
        read(text)
    assert tally(read(text, results="1..5")) == {("P", "Q", -2): 2}


def test_an_edge_list_may_give_each_edge_both_ways():
    text = "# FromNodeId\tToNodeId\n1\t2\n1\t3\n2\t1\n2\t3\n3\t1\n3\t2\n"
    ways = offers(text, "mirrors another row", reader=read_edges)
    assert [graph.total for graph in ways.values()] == [3, 6]


@pytest.mark.parametrize(
    "text", ["0 1 {}\n1 2 {}\n2 0 {}\n", "Source,Target,Label\n0,1,\n1,2,\n2,0,\n"]
)
def test_empty_attributes_lose_no_edge(text):
    assert read(text, reader=read_edges).total == 3


def test_a_first_game_with_blank_cells_is_no_title():
    text = "P,Q,,,\nQ,R,x,y,z\nR,P,x,y,z\nQ,P,x,y,z\n"
    assert read(text, winner="0", loser="1").graph.total == 4


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("participant,x,y,z\np1,P,Q,R\np2,Q,P,\n", {"layout": "orders"}),
        ("ballot,rank1,rank2,rank3\n1,P,Q,R\n2,Q,P,skipped\n", {}),
        ("order\nP -> Q -> R\nQ -> P\n", {}),
        ("race,heat,name,place\n1,1,P,1\n1,1,Q,2\n1,1,R,3\n1,2,Q,1\n1,2,P,2\n", {}),
    ],
)
def test_only_items_are_ranked(text, options):
    assert orders(read(text, **options)) == [(["P", "Q"], {"R"}, 1), (["Q"], {"P"}, 1)]


def test_a_later_order_may_be_longer_than_the_first():
    assert [len(top) for top, *_ in orders(read("P,Q\nQ,R,P,S\n", layout="orders"))] == [1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p1,p2,rank1,rank2\nP,Q,1,2\nQ,R,2,3\n", "ranks of two sides"),
        ("first,second,third,best\nP,Q,R,Q\n", "not its 'first'"),
        ("player1,player2,player3,score1,score2,score3\nP,Q,R,1,2,3\n", "which columns"),
        (",P,Q,R\nP,0,3,1\nQ,1,0,2\n", "no row for R"),
    ],
)
def test_a_table_that_only_resembles_a_layout_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_goalless_games_at_the_ends_of_a_dated_table_are_ties():
    scores = ["0,0"] * 2 + ["2,1"] * 12 + ["0,0"] * 2
    rows = (f"2024-03-{10 + at // 4},P,Q,{score}\n" for at, score in enumerate(scores))
    assert tally(read("date,home,away,hg,ag\n" + "".join(rows))) == {WON: 12, TIED: 4}


def test_ditto_marks_are_found_after_many_cells_of_several_lines():
    text = "winner,loser,prompt\n" + 'P,Q,"a\nb"\nQ,P,"c\nd"\n' * 5001 + 'P,Q,"\nQ,P,"\n'
    with pytest.raises(InputError, match=r"Line 20006 .* look like rows"):
        read(text)


def test_a_cell_of_two_lines_may_hold_a_rows_number_of_commas():
    assert read('winner,loser,note\nP,Q,"well, yes\nbut, no"\nQ,P,\n').graph.total == 2

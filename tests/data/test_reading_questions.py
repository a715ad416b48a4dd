"""A reading stands only if no other fits and every column of results agrees with it."""

import math
import shlex

import pytest
from data.tables import offers, read, tally
from support import run

from chainproof import InputError
from chainproof.data import read_graph

WON, TIED, LOST = (("P", "Q", outcome) for outcome in (1, 0, -1))


def tallies(text, cause, **given):
    return {typed: tally(data) for typed, data in offers(text, cause, **given).items()}


@pytest.mark.parametrize(
    "text",
    [
        "player,opponent,res,margin\nP,Q,W,4\nQ,P,L,7\nP,Q,L,1\nP,Q,D,0\n",
        "home,away,winner,MOV\nP,Q,P,4\nQ,P,P,7\nP,Q,Q,1\nP,Q,draw,\n",
        "a,b,outcome,margin\nP,Q,1,4\nQ,P,-1,7\nP,Q,-1,1\nP,Q,0,0\n",
        "winner,loser,margin,tie\nP,Q,4,\nP,Q,7,\nQ,P,1,\nQ,P,0,yes\n",
    ],
)
def test_an_unsigned_margin_takes_its_sign_from_the_result(text):
    assert tally(read(text)) == {WON: 2, LOST: 1, TIED: 1}
    assert tally(read(text, "normal")) == {("P", "Q", margin): 1 for margin in (4, 7, -1, 0)}


def test_columns_that_disagree_are_each_offered():
    ways = tallies("a,b,score,winner\nP,Q,2-0,P\nQ,P,3-1,P\n", "Line 3 .* disagree")
    assert ways["--outcome winner"] == {WON: 2}
    assert ways["--outcome score"] == {WON: 1, LOST: 1}


@pytest.mark.parametrize(
    "rows",
    [
        "home,away,hg,ag,FTR\nP,Q,1,0,H\nP,Q,2,1,D",
        "a,b,outcome,score_a,score_b\nP,Q,1,1,0\nP,Q,-1,2,1",
        "a,b,winner,margin\nP,Q,P,3\nP,Q,P,-3",
        "a,b,winner,margin\nP,Q,P,3\nP,Q,tie,3",
        "a,b,winner,tie\nP,Q,P,0\nP,Q,Q,1",
        "a,b,winner,loser\nP,Q,P,Q\nP,Q,Q,Q",
        "a,b,winner,wins_a,wins_b\nP,Q,P,1,0\nP,Q,Q,1,0",
        "a,b,winner,a_won\nP,Q,P,true\nP,Q,Q,true",
        "winner,loser,winner_score,loser_score\nP,Q,2,1\nP,Q,1,2",
    ],
)
def test_one_row_of_disagreement_is_enough(rows):
    ways = tallies(rows, "Line 3 .* disagree")
    assert len({str(games) for games in ways.values()}) == 2


def test_a_misspelt_winner_is_named_beside_scores():
    text = "home,away,home_goals,away_goals,winner\nPia,Quin,2,2,Quin\nQuin,Pia,0,1,Pia\n"
    assert tally(read(text)) == {("Pia", "Quin", 1): 1, ("Pia", "Quin", -1): 1}
    with pytest.raises(InputError, match=r"Line 4 .* 'Pai' under 'winner'"):
        read(text + "Pia,Quin,3,0,Pai\n")


@pytest.mark.parametrize("options", [{}, {"score_a": "hg", "score_b": "ag"}, {"link": "normal"}])
@pytest.mark.parametrize(("column", "played"), [("result", "H"), ("Status", "FT")])
def test_a_postponed_game_is_no_draw(column, played, options):
    data = read(f"home,away,hg,ag,{column}\nP,Q,0,0,Match Postponed\nP,Q,1,0,{played}\n", **options)
    assert (tally(data), data.reading.left_out[0].lines) == ({WON: 1}, (2,))


def test_level_scores_without_the_usual_word_for_a_tie_are_a_fixture():
    data = read("home,away,hg,ag,result\nP,Q,0,0,D\nP,Q,0,0,\nP,Q,0,1,\n")
    assert (tally(data), data.reading.left_out[0].lines) == ({TIED: 1, LOST: 1}, (3,))


@pytest.mark.parametrize(
    ("rows", "games"),
    [
        ("P,Q,1,1,0\nP,Q,2,0,1\n", {TIED: 1, WON: 1}),
        ("P,Q,1,1,0\nP,Q,2,2,1\nP,Q,0,2,0\n", {LOST: 2, WON: 1}),
    ],
)
def test_a_flag_for_a_win_hides_ties_unless_it_awards_level_games(rows, games):
    assert tally(read("home,away,hg,ag,home_win\n" + rows)) == games


def test_a_running_record_is_not_taken_for_counts():
    rows = "P,Q,W,1,0\nP,Q,W,2,0\nP,Q,L,2,1\nP,Q,W,3,1\n"
    ways = tallies("team,opponent,W/L,W,L\n" + rows, "Line 4 .* disagree")
    assert ways["--outcome W/L"] == {WON: 3, LOST: 1}
    ways = tallies("a,b,result,w,l\nP,Q,W,1,0\nP,Q,W,2,0\n", "both results and counts")
    assert (ways["--outcome result"], ways["--wins w --losses l"]) == ({WON: 2}, {WON: 3})
    ways = tallies("team,opponent,x,wins,losses\n" + rows, "more than one way")
    assert ways == {"--wins wins --losses losses": {WON: 8, LOST: 2}}


@pytest.mark.parametrize("name", ["Weight", "frequency", "n"])
def test_only_count_is_sure_where_a_row_recurs(name):
    rows = "\nP,Q,61\nP,Q,66\nQ,P,61\n"
    assert tally(read("winner,loser,count" + rows)) == {WON: 127, LOST: 61}
    assert tallies(f"winner,loser,{name}{rows}", "how much a row counts") == {
        f"--count {name}": {WON: 127, LOST: 61},
        f"--ignore {name}": {WON: 2, LOST: 1},
    }


@pytest.mark.parametrize("name", ["weight", "frequency"])
def test_a_weight_stands_with_one_row_for_each_pair_and_result(name):
    assert tally(read(f"a,b,outcome,{name}\nP,Q,1,1.5\nP,Q,-1,.5\n")) == {WON: 1.5, LOST: 0.5}


def log(header, first, second, games=6):
    return header + "".join(f"\n{first(k)},P,Q,W\n{second(k)},Q,P,L" for k in range(games))


@pytest.mark.parametrize(
    ("text", "merged", "kept"),
    [
        (log("game,team,opponent,result", str, str) + "\n9,P,Q,W", 7, 13),
        (log("date,team,opponent,result", str, lambda k: k * k), 9, 12),
        (log("played on,team,opponent,result", str, lambda k: k + 50), 6, 12),
        (log("match_id,player1,player2,result", str, str), 6, 12),
        (log("game,team,opponent,result", str, lambda k: k + 50) + "\n0,P,R,W", 6, 12),
        ("team,opponent,wins,losses\nP,Q,5,0\nQ,P,0,5\n", 5, 10),
        ("a,b,wins,losses\nP,Q,5,0\nQ,P,0,5\n", 5, 10),
        ("team,opponent,result,count\nP,Q,W,5\nQ,P,L,5\n", 5, 10),
    ],
)
def test_games_that_may_be_listed_twice_are_asked_about(text, merged, kept):
    ways = {typed: games[WON] for typed, games in tallies(text, "mirrors another row").items()}
    assert ways == {"--mirrored merge": merged, "--mirrored keep": kept}


@pytest.mark.parametrize("column", ["Date", "game_id"])
def test_games_on_different_days_are_different_games(column):
    header = f"{column},team,opponent,result"
    assert tally(read(log(header, str, lambda k: k + 50))) == {WON: 12}
    assert tally(read(log(header, str, str))) == {WON: 6}


@pytest.mark.parametrize("link", [None, "normal"])
def test_numbers_that_are_all_positive_are_not_taken_for_margins(link):
    ways = tallies("a,b,outcome\n" + "P,Q,70\nQ,P,30\n" * 3, "more than one way", link=link)
    assert ways["--results 0..100"] == {("P", "Q", 20): 6}
    assert ways["--results signed"] == {("P", "Q", 70): 3, ("P", "Q", -30): 3}


@pytest.mark.parametrize("header", ["left,right,response", "left,right,result", "a,b,label"])
def test_0_and_1_may_name_the_sides(header):
    ways = tallies(header + "\nP,Q,0\nQ,P,1\n", "more than one way", link="bradley-terry")
    assert (ways["--results 0..1"], ways["--results 1..0"]) == ({LOST: 2}, {WON: 2})


def test_a_negative_choice_may_point_left():
    ways = tallies("left,right,choice\nP,Q,-1\nQ,P,1\n", "more than one way")
    assert ways == {"--results signed": {LOST: 2}, "--results 1..-1": {WON: 2}}


def test_the_answer_for_a_result_keeps_the_margin_beside_it():
    ways = tallies("a,b,result,margin\nP,Q,1,3\nQ,P,2,3\n", "more than one way", link="normal")
    assert ways["--results 1=win,2=loss"] == {("P", "Q", 3): 2}


def test_the_home_side_stays_at_home_when_the_sides_are_swapped():
    ways = tallies("away,home,result\nP,Q,W\n", "more than one way", at_home="a")
    assert list(ways.values()) == [{("P", "Q", -1, -1): 1}, {("P", "Q", 1, -1): 1}]


def test_1_2_and_0_are_offered_as_first_second_and_tie():
    ways = tallies("a,b,result\nP,Q,1\nQ,P,2\nP,Q,0\n", "more than one way")
    assert ways["--results 1=win,2=loss,0=tie"] == {WON: 2, TIED: 1}
    assert not any(".." in typed for typed in ways)


def test_scores_settle_what_numbers_mean():
    text = "a,b,score_a,score_b,result\nP,Q,3,0,1\nQ,P,0,1,2\nP,Q,2,2,0\nP,Q,,,2\n"
    assert tally(read(text)) == {WON: 2, TIED: 1, LOST: 1}


def test_a_matrix_headed_loser_is_asked_about():
    ways = tallies("Loser \\ Winner,P,Q\nP,-,1\nQ,4,-\n", "headed 'Loser")
    assert ways == {"--rows losers": {WON: 4, LOST: 1}, "--rows winners": {WON: 1, LOST: 4}}
    assert tally(read("Winner \\ Loser,P,Q\nP,-,1\nQ,4,-\n")) == {WON: 1, LOST: 4}


def test_the_lower_score_wins_on_request():
    text = "a,b,score_a,score_b\nP,Q,68,71\n"
    assert tally(read(text, lower_wins=True)) == {WON: 1}
    assert tally(read(text, "normal", lower_wins=True)) == {("P", "Q", 3): 1}
    ways = tallies("a,b,score_a,score_b,winner\nP,Q,68,71,P\n", "disagree")
    assert ways["--lower-wins"] == {WON: 1}


@pytest.mark.parametrize("reader", [{}, {"reader": read_graph}])
@pytest.mark.parametrize(
    ("usual", "other"), [("Pia", "PIA"), ("O'Neil", "o’neil"), ("7", "7.0"), ("De La", "DeLa")]
)
def test_names_that_look_alike_are_asked_about(usual, other, reader):
    text = f"a,b,winner\n{usual},x,{usual}\nx,{usual},x\n{other},x,{other}\n"
    ways = offers(text, "look alike", **reader)
    assert ways["--similar-names keep"].n == 3
    assert tally(ways["--similar-names merge"]) == {(usual, "x", 1): 2, (usual, "x", -1): 1}


def test_names_that_look_alike_in_rankings():
    ways = offers("first,second,third\nP,Q,R\nq,P,R\n", "look alike")
    assert [data.n for data in ways.values()] == [3, 4]


def test_two_different_pairs_of_sides_are_asked_about():
    ways = offers("player1,player2,team1,team2,result\nP,Q,X,Y,W\nR,Q,X,Y,L\n", "Several pairs")
    assert {typed: data.subjects for typed, data in ways.items()} == {
        "--a team1 --b team2": ("X", "Y"),
        "--a player1 --b player2": ("P", "Q", "R"),
    }


def test_a_subject_against_itself_is_left_out_and_listed():
    data = read("left,right,winner\nP,Q,left\nQ,Q,left\nQ,P,right\nQ,P,left\n")
    assert tally(data) == {WON: 2, LOST: 1}
    assert "Left out 1 row: a subject against itself (line 3)." in data.reading.blocks()


def test_soft_labels_are_fractional_wins():
    ways = tallies("a,b,outcome\nP,Q,0.75\nQ,P,0.5\nQ,P,0\n", "more than one way")
    assert ways["--results 0..1"] == {WON: 2.25, LOST: 0.75}


def test_each_offer_works_when_typed_even_after_further_questions(tmp_path):
    path = tmp_path / "bouts.csv"
    rows = "P,Q,1,2\nP,Q,1,2\nP,Q,2,2\nP,Q,0,2\n"
    path.write_text("a,b,my result,Weight\n" + rows)
    command = "fit", path, "--outcome", "my result", "--link", "bradley-terry", "--json"
    refusal = run(*command)
    typed = [line.partition(": ")[2] for line in refusal.err.splitlines()[1:]]
    assert refusal.status == 2
    fits = {options: run(*command, *shlex.split(options)).json for options in typed}
    first, second = fits["--results 1=win,2=loss,0=tie --ignore Weight --ties drop"]["subjects"]
    assert first["score"] - second["score"] == pytest.approx(math.log(2), abs=1e-6)


@pytest.mark.parametrize(
    ("column", "played", "unplayed"),
    [
        ("status", "final", "Not Started"),
        ("status", "FT", "NS"),
        ("info", "", "Postponed due to rain"),
    ],
)
def test_a_fixture_with_a_score_of_nil_is_no_draw(column, played, unplayed):
    rows = f"P,Q,1,0,{played}\nP,Q,0,0,{played}\nP,Q,0,0,{unplayed}\n"
    data = read(f"home,away,hg,ag,{column}\n{rows}")
    assert (tally(data), data.reading.left_out[0].lines) == ({WON: 1, TIED: 1}, (4,))


@pytest.mark.parametrize(("column", "flags"), [("finished", "True False"), ("is_cancelled", "0 1")])
def test_a_flag_may_mark_a_fixture(column, flags):
    text = "home,away,hg,ag,{}\nP,Q,1,0,{}\nP,Q,0,0,{}\n".format(column, *flags.split())
    assert tallies(text, "Line 3 .* may be no result")["--placeholders drop"] == {WON: 1}


def test_a_word_about_something_else_leaves_a_game_in():
    text = "home,away,hg,ag,zone,notes\nP,Q,2,0,PST,Smith suspended\nP,Q,0,0,PST,\n"
    assert tally(read(text)) == {WON: 1, TIED: 1}


@pytest.mark.parametrize("name", ["victor", "Won by", "match_winner"])
def test_a_winner_under_another_name_must_agree(name):
    ways = tallies(f"home,away,score,{name}\nP,Q,2-0,P\nQ,P,3-1,P\n", "Line 3 .* disagree")
    assert {WON: 2} in ways.values()


def test_forecasts_beside_a_result_are_not_results():
    rows = "P,Q,1,0,0.6,0.1,0.3\n" * 4 + "P,Q,0,1,0.6,0.1,0.3\n"
    assert tally(read("home,away,hg,ag,home_win,draw,away_win\n" + rows)) == {WON: 4, LOST: 1}


@pytest.mark.parametrize("rows", ["P,Q,0.75,0.25,40", "P,Q,1,0,30\nP,Q,0,1,10", "P,Q,30,10,40"])
def test_a_count_multiplies_shares_of_one_game_and_totals_the_rest(rows):
    assert tally(read("a,b,win_a,win_b,count\n" + rows)) == {WON: 30, LOST: 10}


def test_the_running_records_of_both_sides_are_asked_about():
    rows = "P,Q,1,0\nQ,P,0,2\nP,Q,2,1\nP,Q,3,1\nQ,P,1,4\n"
    assert len(offers("home,away,home_wins,away_wins\n" + rows, "more than one way")) == 1


@pytest.mark.parametrize("column", ["week", "id"])
def test_a_week_or_an_id_may_show_games_listed_twice(column):
    ways = tallies(log(f"{column},team1,team2,result", str, str), "mirrors another row")
    assert ways == {"--mirrored merge": {WON: 6}, "--mirrored keep": {WON: 12}}


def test_any_table_of_opponents_may_list_games_twice():
    text = log("date,boxer,opponent,result", str, str)
    assert tally(read(text, a="boxer", b="opponent")) == {WON: 6}


@pytest.mark.parametrize("name", ["selected", "answer", "winner_index"])
def test_0_and_1_may_name_the_sides_in_a_column_that_was_asked_for(name):
    text = f"a,b,{name}\nP,Q,0\nQ,P,1\n"
    ways = tallies(text, "more than one way", link="bradley-terry", outcome=name)
    assert ways["--results 1..0"] == {WON: 2}


def test_a_negative_preference_may_point_at_the_first_side():
    ways = tallies("model_a,model_b,preference\nP,Q,-1\nQ,P,1\n", "more than one way")
    assert ways == {"--results signed": {LOST: 2}, "--results 1..-1": {WON: 2}}


@pytest.mark.parametrize(
    ("name", "win", "loss", "blank"), [("outcome", 1, -1, -999), ("winner", 1, 2, -1)]
)
def test_a_negative_number_may_stand_for_no_answer(name, win, loss, blank, tmp_path):
    text = f"a,b,{name}\nP,Q,{win}\nP,Q,{blank}\nP,Q,{loss}\nP,Q,{win}\n"
    ways = offers(text, "Line 3 .* may be no result")
    (typed,) = (typed for typed, data in ways.items() if tally(data) == {WON: 2, LOST: 1})
    assert ways[typed].reading.left_out[0].lines == (3,)
    (path := tmp_path / "votes.csv").write_text(text)
    assert run("fit", path, *shlex.split(typed)).status == 0

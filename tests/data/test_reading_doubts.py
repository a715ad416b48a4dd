"""Headings, scores, names and ids that could mean something else are never passed over."""

import io
import itertools
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from data.tables import offers, orders, read, tally

from chainproof import InputError, read_comparisons
from chainproof.data import read_edges
from chainproof.runtime import memory

WON, TIED, LOST = (("P", "Q", outcome) for outcome in (1, 0, -1))
MATRIX = ",P,Q\nP,-,1\nQ,4,-\n"
PAIRS = list(itertools.combinations("PQRS", 2))


def totals(text, cause, **given):
    return {typed: data.graph.total for typed, data in offers(text, cause, **given).items()}


def workbook(name, text):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet(name)
        for at, line in enumerate(text.splitlines()):
            sheet.write_row(at, 0, line.split(","))
    return content.getvalue()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((corner + MATRIX, "m.csv") for corner in ("Dominated", "Verlierer", "L\\W", "<")),
        ("Column beats row\n" + MATRIX, "m.csv"),
        (",Winner,\n" + MATRIX, "m.csv"),
        ("# times displaced\n" + MATRIX, "m.csv"),
        (MATRIX + "# rows gave way\n", "m.csv"),
        (MATRIX, "losses.csv"),
        (workbook("Defeats", MATRIX), "m.xlsx"),
        (workbook("Sheet1", "Submissions\n" + MATRIX), "m.xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "workbook",
)
def test_a_heading_that_may_turn_a_matrix_round_is_asked_about(text, name):
    ways = offers(text, "is headed", name=name)
    assert tally(ways["--rows losers"]) == {WON: 4, LOST: 1}
    assert tally(ways["--rows winners"]) == {WON: 1, LOST: 4}
    assert read(text, name=name, reader=read_edges).total == 5


@pytest.mark.parametrize(
    "heading", ["Team name", "Unnamed: 0", "winner", "Results 2024\n", "Row beats column\n"]
)
def test_a_heading_that_is_understood_needs_no_option(heading):
    assert tally(read(heading + MATRIX)) == {WON: 1, LOST: 4}


def test_the_name_of_a_frames_columns_is_a_heading():
    frame = pd.DataFrame([[0, 1], [4, 0]], [*"PQ"], [*"PQ"]).rename_axis(columns="winner")
    with pytest.raises(InputError, match="--rows losers"):
        read_comparisons(frame)


@pytest.mark.parametrize("score", ["-1,3", "0,-99", "99,99", "999,1"])
def test_one_score_may_stand_for_none(score):
    ways = totals(f"a,b,score_a,score_b\nP,Q,2,0\nP,Q,{score}\n", "Line 3 .* no result")
    assert ways == {"--placeholders drop": 1, "--placeholders keep": 2}


def season(column, played, fixture, points=0):
    """Eight games, of which one ended 0-0 if scores are low, and fixtures among them."""
    rows = [f"P,Q,{points + k % 3},{points + k // 4},{played.format(k + 1)}" for k in range(8)]
    return "\n".join([f"home,away,hg,ag,{column}", *rows[:4], fixture, *rows[4:]]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        season("attendance", "90{}", "P,Q,0,0,"),
        season("attendance", "90{}", "P,Q,0,0,NA"),
        season("Stand", "beendet", "P,Q,0,0,geplant"),
        season("round", "{}", "P,Q,0,0,4", points=80),
        season("date", "2024-03-0{}", "P,Q,0,0,2024-05-01\n" * 3),
        "home,away,score\n" + "P,Q,2-1\n" * 8 + "P,Q,0-0\n" * 2,
        "home,away,hg,ag,home_win\n" + "P,Q,0,0,0\n" * 2 + "P,Q,2,1,1\n" * 8,
    ],
)
def test_nil_all_that_is_unlike_the_games_played_is_asked_about(text):
    ways = totals(text, "may be no result")
    assert ways["--placeholders drop"] == 8 < ways["--placeholders keep"]


def test_nil_all_that_is_like_the_games_played_is_a_tie():
    assert read(season("attendance", "90{}", "P,Q,0,0,850")).graph.total == 9
    assert read(season("neutral", "FALSE", "P,Q,0,0,TRUE")).graph.total == 9
    text = "home,away,hg,ag,result\n" + "P,Q,2,1,H\n" * 8 + "P,Q,0,0,D\n" * 3
    assert tally(read(text)) == {WON: 8, TIED: 3}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",P,BYE,Q\nP,-,1,1\nBYE,0,-,0\nQ,4,1,-\n", {}),
        (",P,Q,Bye\nP,-,1,1\nQ,4,-,1\n", {}),
        ("P,BYE,Q\n0,1,1\n0,0,0\n4,1,0\n", {"layout": "matrix"}),
    ],
)
def test_a_bye_in_a_matrix_is_no_subject(text, options):
    data = read(text, **options)
    assert tally(data) == {WON: 1, LOST: 4}
    assert "bye" in repr(data.reading).lower()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("first,second,third,fourth\nP,BYE,Q,Bye\n", {}),
        ("race,driver,position\n1,P,1\n1,Q,2\n1,BYE,3\n", {}),
        ("order\nP > Q > (bye)\n", {}),
        ("P,Q,BYE\n1,2,3\n", {"layout": "ranks"}),
    ],
)
def test_a_bye_takes_no_place(text, options):
    data = read(text, **options)
    assert (orders(data), "bye" in repr(data.reading)) == ([(["P"], {"Q"}, 1)], True)
    assert read(text, byes="keep", similar_names="keep", **options).n > 2


def log(header, first, second):
    games = enumerate(PAIRS * 2, 10)
    rows = (f"{first.format(k)},{a},{b},W\n{second.format(k)},{b},{a},L\n" for k, (a, b) in games)
    return f"{header},result\n{''.join(rows)}"


@pytest.mark.parametrize("sides", ["team,opponent", "player1,player2"])
@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("timestamp", "2024-03-{} 10:00:01", "2024-03-{} 10:00:07"),
        ("timestamp", "17{}000001", "17{}000007"),
        ("game_id", "{}0", "{}1"),
        ("id", "{}0", "{}1"),
    ],
)
def test_each_side_may_have_its_own_clock_and_ids(column, first, second, sides, extra):
    text = log(f"{column},{sides}", first, second) + f"{first.format(30)},P,Q,L\n" * extra
    ways = totals(text, "mirrors another row")
    assert ways == {"--mirrored merge": 12 + extra, "--mirrored keep": 24 + extra}


def test_times_on_different_days_are_different_games():
    text = log("timestamp,team,opponent", "2024-03-{} 10:00", "2024-09-{} 10:00")
    assert read(text).graph.total == 24


def test_home_and_away_on_one_date_may_be_one_game():
    text = log("date,home,away", "2024-03-{}", "2024-03-{}")
    assert totals(text, "mirrors another row")["--mirrored merge"] == 12


@pytest.mark.parametrize("kind", [pl.Float64, pl.Float32])
def test_a_large_whole_float_is_the_same_id_as_the_integer(kind):
    large = 10**17 if kind == pl.Float64 else 2**60
    frame = pl.DataFrame({"winner": pl.Series([large, 7]).cast(kind), "loser": [7, large]})
    assert read_comparisons(frame).subjects == (str(large), "7")


@pytest.mark.parametrize("rounded", ["1e+17", "1E+17", "100000000000000000.0"])
def test_an_id_that_a_float_may_have_rounded_is_asked_about(rounded):
    ways = offers(f"winner,loser\n{rounded},7\n7,100000000000000003\n", "look alike")
    assert [data.n for data in ways.values()] == [2, 3]


def test_winners_given_by_numeric_id_must_agree():
    rows = [(a, b, 2, 1, a) for a, b in itertools.combinations(range(1, 5), 2)] + [(3, 4, 2, 1, 4)]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    ways = offers("a,b,score_a,score_b,champ\n" + text, "Line 8 .* under 'champ'")
    assert [data.outcome[-1] for data in ways.values()] == [-1, 1]
    named = "".join(f"T{line[0]},T{line[2]},{line}\n" for line in text.splitlines())
    ways = offers("home,away,home_id,away_id,hg,ag,champ\n" + named, "Line 8 .* under 'champ'")
    assert ways["--a home_id --b away_id --outcome champ"].outcome[-1] == -1
    assert read("a,b,score_a,score_b,round\n1,2,0,1,1\n1,2,3,1,2\n").graph.total == 2


def test_the_rule_of_a_markdown_table_is_no_game():
    assert tally(read("| winner | loser |\n|:---|---:|\n| P | Q |\n")) == {WON: 1}


def test_a_workbook_that_unpacks_beyond_memory_is_refused(monkeypatch):
    content = io.BytesIO(workbook("Games", "winner,loser\nP,Q"))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 2**26)
    monkeypatch.setattr(memory, "available_memory", lambda: 2**27)
    with pytest.raises(InputError, match="GB of memory"):
        read(content.getvalue(), name="games.xlsx")


def test_a_last_full_stop_makes_no_new_subject():
    assert [data.n for data in offers("winner,loser\nP,Jr\nJr.,P\n", "alike").values()] == [2, 3]


def test_a_missing_race_is_no_race():
    with pytest.raises(InputError, match=r"Line 2 .* 'NaN' under 'race'"):
        read("race,driver,position\nNaN,P,1\n1,Q,2\n1,R,3\n")


def test_a_byte_that_is_not_utf_8_is_found_far_down():
    with pytest.raises(InputError, match=r"Line 300002 .* not UTF-8"):
        read(("winner,loser\n" + "É,Q\n" * 300_000).encode() + b"\xe9,Q\n")


def test_won_and_lost_under_any_heading_must_agree():
    text = "team,opponent,gf,ga,verdict\nP,Q,2,0,W\nP,Q,0,1,L\nP,Q,3,1,{}\n"
    assert tally(read(text.format("W"))) == {WON: 2, LOST: 1}
    ways = offers(text.format("L"), "Line 4 .* 'L' under 'verdict'")
    assert tally(ways["--outcome verdict"]) == {WON: 1, LOST: 2}


def test_a_races_winner_must_be_in_first_place():
    text = "race,driver,position,winner\n1,P,1,{0}\n1,Q,2,{0}\n"
    assert read(text.format("P")).n == 2
    assert [*offers(text.format("Q"), "Line 3 .* disagree")] == ["--ignore winner"]


@pytest.mark.parametrize("column", ["match_id", "id"])
def test_a_row_repeated_with_its_id_is_asked_about(column):
    text = f"{column},winner,loser\n1,P,Q\n2,P,Q\n3,Q,R\n"
    assert read(text).graph.total == 3
    ways = totals(text + "2,P,Q\n", "Line 5 .* copy of an earlier row")
    assert ways == {"--duplicates drop": 3, "--duplicates keep": 4}


def test_equal_rows_with_no_id_of_their_own_are_separate_games():
    assert read("game,winner,loser\ngo,P,Q\ngo,P,Q\ngo,Q,R\n").graph.total == 3
    assert read("id,judge,winner,loser\n1,x,P,Q\n1,y,P,Q\n").graph.total == 2


@pytest.mark.parametrize("title", ["Club golf (lowest wins)", "# Fewer strokes is better"])
def test_a_title_may_say_that_the_lower_score_wins(title):
    text = "a,b,score_a,score_b\nP,Q,68,71\n"
    ways = {typed: tally(data) for typed, data in offers(f"{title}\n{text}", "is headed").items()}
    assert ways == {"--lower-wins": {WON: 1}, "--higher-wins": {LOST: 1}}
    assert tally(read(f"Lower Hutt Winter League\n{text}")) == {LOST: 1}


@pytest.mark.parametrize(("home", "draw", "away"), ["HDA", "1X2", ("home", "draw", "away")])
def test_home_draw_and_away_under_any_heading_must_agree(home, draw, away):
    text = f"home,away,hg,ag,{{}}\nP,Q,2,0,{home}\nP,Q,1,1,{draw}\nP,Q,0,1,{away}\nP,Q,3,1,{{}}\n"
    for harmless in (("Ausgang", home), ("HTR", away)):
        assert tally(read(text.format(*harmless))) == {WON: 2, TIED: 1, LOST: 1}
    assert "--ignore Ausgang" in offers(text.format("Ausgang", draw), "Line 5 .* disagrees")
    ways = offers(text.format("Ausgang", away), "Line 5 .* disagrees")
    assert tally(ways["--outcome Ausgang"]) == {WON: 1, TIED: 1, LOST: 2}


def test_99_is_a_score_among_others_like_it():
    assert read("home,away,hg,ag\nP,Q,99,87\nP,Q,101,99\n").graph.total == 2


@pytest.mark.parametrize("sides", ["team,opponent", "player1,player2", "home,away"])
@pytest.mark.parametrize("other", ["{}/03/2024", "3/{}/24", "{} Mar 2024"])
def test_each_side_may_write_the_date_its_own_way(other, sides):
    ways = totals(log(f"date,{sides}", "2024-03-{}", other), "mirrors another row")
    assert ways == {"--mirrored merge": 12, "--mirrored keep": 24}
    assert read(log(f"date,{sides}", "2024-09-{}", other)).graph.total == 24


def test_a_race_may_be_spelt_in_two_ways():
    ways = offers("race,driver,position\n1,P,1\n1,Q,2\n１,R,3\n１,S,4\n", "look alike")
    assert orders(ways["--similar-names merge"]) == [(["P", "Q", "R"], {"S"}, 1)]


def test_a_code_for_no_answer_is_asked_about_between_numbered_subjects():
    ways = totals("a,b,outcome\n1,2,1\n1,2,-99\n1,2,-1\n", "Line 3 .* no result")
    assert ways == {"--placeholders drop": 2, "--placeholders keep": 3}


def test_missing_ranking_points_beside_a_winner_are_no_placeholder():
    text = "Player_1,Player_2,Winner,Pts_1,Pts_2\nP,Q,P,-1,900\nQ,P,P,-1,-1\nP,Q,Q,5,900\n"
    assert tally(read(text)) == {WON: 2, LOST: 1}


def test_a_list_of_fixtures_holds_no_games():
    with pytest.raises(InputError, match="no comparisons"):
        read("home,away,hg,ag,info\nP,Q,0,0,upcoming\nQ,P,0,0,upcoming\n")


def test_a_blank_date_does_not_hide_mirrored_rows():
    text = log("date,team,opponent", "2024-03-{}", "{}/3/24") + ",P,R,D\n"
    assert totals(text, "mirrors another row")["--mirrored merge"] == 13

import numpy as np
import pytest
from data.tables import offers, orders, read

from chainproof import InputError

BY_TIME = {"ranking": "h", "item": "w", "position": "t"}
NAMES = "# ALTERNATIVE NAME 1: P\n# ALTERNATIVE NAME 2: Q\n# ALTERNATIVE NAME 3: R\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (NAMES + "2: 3,1,2\n1: 2, 3\n4: 1\n", {"name": "votes.soi"}),
        ("3\n1,P\n2,Q \n3,R\n3,3,2\n2,3,1,2\n1,2,3\n", {"name": "old.soi"}),
        ("rank2,rank1,rank10,count\nP,R,Q,2\nR,Q,NA,1\n", {}),
        ("first,second,third,count\nR,P,Q,2\nQ,R,,1\n", {}),
        ("gold,silver,bronze,count\nR,P,Q,2\nQ,R,,1\n", {"layout": "orders"}),
        ("id,P,Q,R,count\nx,2,3,1,2\ny,,1,2,1\n", {"layout": "ranks", "ignore": "id"}),
        ("order,count\nR > P > Q,2\nQ>R,1\n", {}),
        ("race,driver,pos,count\n1,Q,10,2\n2,R,2,1\n1,R,1,2\n2,Q,1,1\n1,P,9,2\n2,P,NA,1\n", {}),
        ("h,w,t,count\n1,R,9.5,2\n1,P,9.7,2\n1,Q,11,2\n2,Q,8,1\n2,R,9,1\n", BY_TIME),
    ],
)  # fmt: skip
def test_each_layout_gives_the_same_rankings(text, options):
    assert orders(read(text, **options)) == [(["R", "P"], {"Q"}, 2), (["Q"], {"R"}, 1)]


def test_a_tie_for_last_is_kept_and_joins_only_placed_items():
    data = read(NAMES + "5: 2,{1,3}\n1: {1,2,3}\n", name="votes.toc")
    assert orders(data) == [(["Q"], {"P", "R"}, 5)]
    assert data.reading.left_out[0].lines == (5,)
    assert (data.graph.a.tolist(), data.graph.b.tolist()) == ([1, 1], [0, 2])


def test_take_repeats_and_reorders_rankings():
    data = read(NAMES + "5: 2,{1,3}\n1: 3,1\n2: 1,2,3\n", name="votes.toi")
    assert orders(data.take(np.array([2, 0, 0]))) == [orders(data)[row] for row in (2, 0, 0)]


def test_a_higher_tie_is_dropped_only_on_request():
    text = "1: 1,{2,3},4\n"
    with pytest.raises(InputError, match=r"Line 1 .* ties '2' .*\n.* --ties drop"):
        read(text, name="votes.toc")
    assert orders(read(text, name="votes.toc", ties="drop")) == [(["1"], {"4"}, 1)]


def test_a_names_file_renames_ids_and_keeps_namesakes_apart(tmp_path):
    (names := tmp_path / "names.csv").write_text("id,driver\n1,Ann\n2,Bo\n3,Bo\n")
    data = read("rank1,rank2,rank3,rank4\n2,1,3,4\n", names=names)
    assert orders(data) == [(["Bo (2)", "Ann", "Bo (3)"], {"4"}, 1)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("rank1,rank2,rank3\nP,Q,R\nP,Q,P\n", {}, "Line 3 .* 'P' a second time"),
        ("rank1,rank2\nP,\n", {}, "no comparisons .* no two items in order"),
        ("rank1,rank2\nP,Q\n", {"at_home": "a"}, "--at-home is for pairs"),
        ("race,name,rank,count\n1,P,1,2\n1,Q,2,3\n", {}, "Line 3 .* unlike the rest"),
        ("race,name,rank\n1,P,1\n1,Q,last\n", {}, "Line 3 .* 'last'"),
        (NAMES + "1: 1,{2\n", {"name": "votes.toc"}, "Line 4 .* not a PrefLib order"),
    ],
)
def test_bad_rankings_are_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("race,horse,pos\n7,P,DNF\n7,Q,2\n7,R,1\n7,S,dsq\n7,T,DNS\n", {}),
        ("P,Q,R,S,T\nDNF,2,1,Ret,DNS\n", {"layout": "ranks"}),
    ],
)
def test_those_who_did_not_finish_are_tied_last(text, options):
    assert orders(read(text, **options)) == [(["R", "Q"], {"P", "S"}, 1)]


def test_position_0_is_no_place():
    data = read("race,horse,pos\n1,P,1\n1,Q,2\n1,R,0\n2,R,0\n2,Q,1\n2,P,2\n2,S,0\n")
    assert orders(data) == [(["P"], {"Q"}, 1), (["Q"], {"P"}, 1)]
    assert data.reading.left_out[0].lines == (4, 5, 8)


def test_places_that_may_count_from_0_are_asked_about():
    ways = offers("race,horse,pos\n1,P,0\n1,Q,1\n1,R,2\n", "position 0")
    assert orders(ways["--placeholders keep"]) == [(["P", "Q"], {"R"}, 1)]
    assert orders(ways["--placeholders drop"]) == [(["Q"], {"R"}, 1)]


def test_a_horses_weight_is_no_count():
    ways = offers("race,horse,pos,weight\n1,P,1,57\n1,Q,2,59\n", "'weight' may")
    assert {typed: orders(data) for typed, data in ways.items()} == {
        "--ignore weight": [(["P"], {"Q"}, 1)]
    }


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("# NUMBER VOTERS: 9\n" + NAMES + "5: 1,2\n", "v.soi", "states 9 voters.* have 5"),
        ("3\n1,P\n2,Q\n3,R\n7,7,2\n4,3,1,2\n", "v.soc", "states 7 voters.* have 4"),
        ("# NUMBER VOTERS: 7\n" + NAMES + "5: 1,2,3\n2: 3,1", "v.soc", "Line 6 .* cut short"),
    ],
)
def test_preflib_that_is_cut_short_is_refused(text, name, message):
    with pytest.raises(InputError, match=message):
        read(text, name=name)


def test_preflib_keeps_quotes_and_may_say_that_it_was_edited():
    names = NAMES.replace(": P", ': Al "Ace"')
    data = read(f"# edited by hand\n# NUMBER VOTERS: 9\n{names}5: 1,2\n", name="v.soi")
    assert orders(data) == [(['Al "Ace"'], {"Q"}, 5)]
    assert "states 9 voters" in data.reading.notes[0]


def test_two_columns_of_positions_must_agree():
    ways = offers("race,driver,position,finish\n1,P,1,2\n1,Q,2,1\n", "Line 2 .* disagree")
    assert {typed: orders(data)[0][0] for typed, data in ways.items()} == {
        "--position position": ["P"],
        "--position finish": ["Q"],
    }


def test_numbered_choices_beside_the_one_chosen_are_asked_about():
    ways = offers("choice1,choice2,chosen\nP,Q,P\nP,Q,Q\n", "Line 3 .* not its 'choice1'")
    assert ways["--a choice1 --b choice2 --outcome chosen"].outcome.tolist() == [1, -1]
    assert read("first,second,third,winner\nP,Q,R,P\n").n == 3


@pytest.mark.parametrize(
    ("text", "layout"), [("judge,x,y\nJo,P,Q\n", "orders"), ("id,P,Q\n7,1,2\n", "ranks")]
)
def test_the_judge_is_not_ranked(text, layout):
    assert read(text, layout=layout).subjects == ("P", "Q")


def test_a_dash_takes_no_place():
    assert read("first,second,third\nP,Q,-\nQ,P,NULL\n").subjects == ("P", "Q")


def test_a_sign_that_points_the_other_way_is_no_part_of_a_name():
    with pytest.raises(InputError, match=r"Line 3 .* best first"):
        read("order\nP > Q > R\nQ > R < P\n")

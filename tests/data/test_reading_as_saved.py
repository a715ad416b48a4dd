"""Files as people save them give the same games, and any file gives a result or a refusal."""

import csv
import gzip
import io
import random

import numpy as np
import pytest
from data.tables import read, tally
from hypothesis import given
from hypothesis import strategies as st

from chainproof import Comparisons, InputError, read_comparisons
from chainproof.data import read_edges

PLAIN = "white,black,result,count\nP,Núñez,1,1.5\nNúñez,R R,0.5,1250\nR R,P,0,2\n"
GAMES = {("Núñez", "P", -1): 1.5, ("Núñez", "R R", 0): 1250, ("P", "R R", 1): 2}
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")
QUOTED = "".join('"' + line.replace(",", '", "') + '"\n' for line in PLAIN.splitlines())

SAVED = {
    "semicolons and decimal commas": EUROPEAN,
    "points between thousands": EUROPEAN.replace("1250", "1.250"),
    "commas between thousands": PLAIN.replace("1250", '"1,250"'),
    "tabs": PLAIN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + PLAIN,
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "capitals": PLAIN.replace("white,black,result,count", "WHITE,Black,RESULT,Count"),
    "blank rows": "\n\n" + PLAIN.replace("\n", "\n\n  \n,,,\n"),
    "a title": "Results, 2024\n\n" + PLAIN,
    "a padded title": "\ufeffResults;;;\nBy;Ann;;\n" + EUROPEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "spaces": PLAIN.replace(",", " , "),
    "spaces before quotes": QUOTED,
    "a trailing separator": PLAIN.replace("\n", ",\n").replace("count,", "count"),
    "separate accents": PLAIN.replace("ú", "u\u0301", 1),
    "a no-break space": PLAIN.replace("R R", "R\u00a0R", 1),
    "totals": PLAIN + "Total,,1.5,1253.5\n",
    "two files joined": PLAIN.replace("R R,P", "white,black,result,count\nR R,P"),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_of_saving_changes_nothing(way):
    assert tally(read(SAVED[way])) == GAMES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.encode("latin-1"), "Line 2 .* not UTF-8.* --encoding"),
        (PLAIN.encode("utf-16"), "Line 1 .* not UTF-8.* --encoding"),
        (PLAIN.replace("0.5", "0,5"), "Line 3 .* 5 cells, and the first row has 4"),
        (PLAIN.replace("R R,P", '"R R,P'), "Line 4 .* never closed"),
        ("a;b;outcome;count\nP;Q;1;1,250\n", "Line 2 .*\n.* --decimal"),
        ("a;b;outcome;count\nP;Q;1;1.250\n", "Line 2 .*\n.* --decimal"),
        ("a,b," * 10_001 + "\nP,Q\n", "limit is 20,000"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        (b"PAR1 and no more", "as Parquet"),
    ],
    ids=lambda value: value if len(value) < 50 else "file",
)
def test_the_cause_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(("mark", "count"), [("comma", 1.25), ("point", 1250)])
def test_the_decimal_mark_can_be_given(mark, count):
    assert read("a;b;outcome;count\nP;Q;1;1,250\n", decimal=mark).count.tolist() == [count]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_read_on_request(encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(PLAIN.encode(encoding))
    assert tally(read(PLAIN.encode(encoding), encoding=encoding)) == GAMES


names = st.text("ab0 ,;\"'\n\t#é", min_size=1, max_size=5).map(lambda text: f"x{text}y")


@given(st.lists(st.lists(names, min_size=2, max_size=2, unique=True), min_size=1, max_size=6))
def test_what_the_csv_module_writes_comes_back(rows):
    for separator in ",;\t":
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([["winner", "loser"], *rows])
        data = read(text.getvalue(), multiline=True, similar_names="keep")
        pairs = zip(data.a, data.b, strict=True)
        assert [[data.subjects[a], data.subjects[b]] for a, b in pairs] == rows


SEEDS = [
    ("a.csv", PLAIN),
    ("a.csv", EUROPEAN),
    ("a.csv", "home,away,home_score,away_score,winner,x\nP,Q,2,1,P,1\nQ,R,NA,NA,,0\nR,P,0,0,,1\n"),
    ("a.csv", "a,b,wins,ties,losses,x\nP,Q,1,2,3,0\nQ,R,0,0,1,1\n"),
    ("a.csv", "winner,loser,tie,x\nP,Q,0,1\nQ,R,1,0\n"),
    ("a.csv", ",P,Q,R\nP,0,1,2\nQ,3,0,4\nR,5,6,0\n"),
    ("a.csv", "rank1,rank2,rank3\nP,Q,R\nR,P,\n"),
    ("a.csv", "race,driver,position,count\n1,P,1,1\n1,Q,2,1\n2,Q,1,3\n2,P,2,3\n"),
    ("a.toc", "# ALTERNATIVE NAME 1: P\n2: 1,{2,3}\n1: 3,2,1\n"),
    ("a.soi", "2\n1,P\n2,Q\n3,3,2\n2,1,2\n1,2,1\n"),
    ("a.jsonl", '{"a":"P","b":"Q","outcome":1,"x":{"y":1}}\n{"a":"Q","b":2,"outcome":-1}\n'),
    ("a.json", '[{"a":"P","b":"Q","winner":"a","x":1},\n{"a":"Q","b":"R","winner":"tie"}]'),
]
PIECES = [*',;\t\n\r"\0{}[]:>=#-.01 P', "", "NA", "1e999", "1e308", "tie", "é", "\ufeff", "\\ud800"]
OPTIONS = [
    *[{}] * 6,
    *({name: "x"} for name in ("home", "neutral", "cluster", "covariate", "count", "ignore")),
    *({"layout": layout} for layout in ("matrix", "orders", "ranks")),
    *({"results": coding} for coding in ("signed", "0..1", "=tie,1=skip")),
    *({"ties": way} for way in ("drop", "half")),
    *({"link": link} for link in ("bradley-terry", "normal", "cumulative-logit")),
]


def damaged(rng):
    name, text = rng.choice(SEEDS)
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 1, 1, 3, 20]) :]
    return name, text, rng.choice(OPTIONS)


def is_sound(data):
    if isinstance(data, Comparisons):
        valid = (data.a != data.b).all() and np.isfinite(data.outcome).all()
    else:
        valid = (data.placed >= 1).all() and (data.placed < np.diff(data.starts)).all()
    graph = data.graph
    used = {*graph.a.tolist(), *graph.b.tolist()} == set(range(len(set(data.subjects))))
    return valid and used and graph.total > 0 and "" not in data.subjects


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_sound_data_or_a_refusal(seed):
    rng, results = random.Random(seed), 0
    for _ in range(80):
        name, text, options = damaged(rng)
        reader = read_edges if "link" not in options and rng.random() < 0.2 else read_comparisons
        try:
            data = read(text, name=name, reader=reader, **options)
        except InputError:
            continue
        assert (data.a != data.b).all() if reader is read_edges else is_sound(data), (text, options)
        results += 1
    assert 10 < results < 70


def test_a_gzipped_file_is_read_like_the_plain_one():
    text = "winner,loser\nA,B\nB,C\nC,A\n"
    packed = gzip.compress(text.encode())
    assert tally(read(packed, name="games.csv.gz")) == tally(read(text))
    for broken in (packed[:-9], text, packed[:10] + bytes([255] * 20)):
        with pytest.raises(InputError, match="as gzip"):
            read(broken, name="games.csv.gz")


@pytest.mark.parametrize(
    "text",
    [
        'winner,loser,note,referee\nP,Q\nP,Q,"close\nQ,P\nP,Q,again"\nQ,P\n',
        'id,note,winner,loser\n1,,P,Q\n2,"well, close,P,Q\n3,yes, again",Q,P\n',
    ],
)
def test_stray_quotes_do_not_swallow_rows_of_uneven_length(text):
    with pytest.raises(InputError, match=r"Line 3 .* look like rows"):
        read(text)


def test_a_lone_carriage_return_far_down_ends_a_line():
    data = read("winner,loser,note\n" + "P,Q,home\n" * 9000 + "Q,P\rQ,P\n")
    assert tally(data) == {("P", "Q", 1): 9000, ("P", "Q", -1): 2}


def test_joined_files_may_each_have_a_byte_order_mark():
    assert tally(read("\ufeffwinner,loser\nP,Q\n" * 2)) == {("P", "Q", 1): 2}


@pytest.mark.parametrize("second", ["loser,winner", "Winner,Loser"])
def test_a_second_header_is_no_game(second):
    with pytest.raises(InputError, match=r"Line 3 .* a second header"):
        read(f"winner,loser\nP,Q\n{second}\nQ,P\n")


def test_an_edge_list_may_mix_spaces_and_tabs():
    assert read("# edges\n0 1\n0 2\n1\t2\n2\t3\n3\t0\n", reader=read_edges).total == 5


@pytest.mark.parametrize("seed", range(60))
def test_two_stray_quotes_never_lose_a_row(seed):
    draw = random.Random(seed)
    prefix, subjects = draw.choice(["", "T"]), draw.choice([3, 500])
    header = draw.choice([["winner", "loser"], ["home", "away", "home_score", "away_score"]])
    rows = [
        [f"{prefix}{side}" for side in draw.sample(range(subjects), 2)]
        + ["3", "1"][: len(header) - 2]
        for _ in range(draw.choice([2, 5, 40]))
    ]
    notes, first = [""] * len(rows), draw.randrange(len(rows) - 1)
    notes[first] = '"' + draw.choice(["", "wet", "wet, cold", "rain, then 3, 4"])
    notes[draw.randrange(first + 1, len(rows))] = draw.choice(["", "6", "yes, again"]) + '"'
    at = draw.randrange(len(header) + 1)
    lines = [
        [*row[:at], note, *row[at:]]
        for row, note in zip([header, *rows], ["note", *notes], strict=True)
    ]
    with pytest.raises(InputError, match=f"Line {first + 2} .* look like rows"):
        read("\n".join(map(",".join, lines)))


@pytest.mark.parametrize(
    "text",
    [
        'winner, loser, venue\nP, Q, Hall\nR, Q, "\nS, R, "\nQ, P, Gym\n',
        'date,winner,loser,notes\n1 May,P,Q,windy\n",R,Q\n",P,R\n2 May,Q,P\n',
        'date,winner,loser,notes\n1 May,P,Q\n2 May,"Elm,R\n3 May,Oak",S,close\n',
        'date,winner,loser\r1 May,P,Q\r",R,Q\r",S,R\r2 May,Q,P\r',
        'date,venue,winner,loser,judge\n1 May,Hall,P,Q,Kim\n",",R,Q,Kim\n",",P,R,Kim\n',
        'winner,loser\nP,Q\n"""",R\n',
    ],
    ids=["padded", "short rows", "short names", "old line ends", "side by side", "as a name"],
)
def test_marks_typed_by_hand_stop_at_their_line(text):
    with pytest.raises(InputError, match="Line 3 "):
        read(text)


@pytest.mark.parametrize("line", ["a++; b++;", "\tif x:\ty", "| a | b |"])
@pytest.mark.parametrize("lines", [30, 1200])
def test_the_text_in_a_quotation_does_not_choose_the_separator(line, lines):
    prompt = "\n".join([line] * lines)
    text = f'winner,loser,prompt\nP,Q,hi\nQ,P,"{prompt}"\nP,Q,bye\n'
    assert tally(read(text)) == {("P", "Q", 1): 2, ("P", "Q", -1): 1}


def test_a_heading_may_hold_a_line_break():
    text = 'home,away,"Home\nscore","Away\nscore"\nP,Q,1,0\nQ,P,0,2\n'
    assert tally(read(text)) == {("P", "Q", 1): 2}


def test_names_that_differ_in_an_accent_are_asked_about():
    with pytest.raises(InputError, match="look alike"):
        read("winner,loser\nJosé,Q\nQ,Jose\n")


def test_positions_may_be_ordinals():
    assert read("race,driver,position\n1,P,2nd\n1,Q,1st\n1,R,DNQ\n").subjects == ("P", "Q")

"""The usual names of columns, and the usual words for results.

Column names are compared by `key`, so `HomeTeam`, `home_team` and `home.team` are one name.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_each = str.split

# Marks tell a column about the first side from its partner about the second. Columns belong
# together only within a family: nothing says whether `score1` is the home side's.
MARKS = {
    "order": "a/b left/right 1/2 one/two first/second i/j x/y red/blue r/b ij/ji ab/ba",
    "venue": "home/away home/visitor home/visiting home/road host/guest h/a h/v "
    "opponent/visitor o/v",
    "colour": "white/black w/b",
    "view": "team/opponent player/opponent team/opp for/against f/a",
    "grid": "row/col row/column",
    "victory": "winner/loser winning/losing winnertie/losertie chosen/rejected better/worse w/l",
}

# In a form, {} stands for a mark.
_KINDS = _each(
    "team player model item name username club engine option object subject system fighter "
    "candidate stimulus node product agent generator method"
)
_BESIDE = [form for kind in _KINDS for form in (kind + "{}", "{}" + kind)]
SIDES = ["{}", *(form + ending for ending in ("", "name", "id") for form in _BESIDE), "{}id"]
SCORES = _each(
    "{}score score{} {}goals goals{} {}goal {}g ft{}g {}teamscore {}teamgoals {}teamgoal "
    "team{}score player{}score score{}team {}runs runs{}"
)
# Beside a result, these are as often ranking points.
POINTS = _each("pts{} {}pts {}points points{} g{}")
WINS = _each("{}wins wins{} win{} {}won won{} w{} winner{} winnermodel{} votes{} {}votes")
SIDED_RESULTS = _each("result{} {}result outcome{} score{} {}score {}win {}won {}wins")

# These point at a side, so that 0 may as well be the first side as a loss for it.
NAMED_RESULTS = _each("winner winnername winningteam label choice chosen preferred vote")
SIGNED_RESULTS = _each("outcome margin")
RESULTS = [*_each("outcome result ftr"), *NAMED_RESULTS]
RESULTS += _each("res margin preference likert rating response wl win won score ft")
WINS_AND_LOSSES = [("wins", "losses"), ("win", "loss"), ("won", "lost"), ("w", "l")]
TIE_COLUMN = re.compile(
    r"(n|num|is|winner)?(ties?|tied|draws?|drawn|bothbad)(count|bothbad|ij|ab)?|tij"
)
COUNTS = _each("count counts freq frequency weight")
EDGE_ENDS = [("source", "target"), ("from", "to"), ("u", "v")]

_EVENTS = _each("ranking race event contest ballot voter judge game match round")
RANKING_IDS = [kind + ending for kind in _EVENTS for ending in ("id", "")]
POSITIONS = _each("position rank place finish pos")
_RANKED = _each("item name driver player team candidate alternative competitor athlete horse model")
ITEMS = [kind + ending for ending in ("", "name", "id") for kind in _RANKED]
ORDERS = _each("order ranking")
_PLACE = re.compile(r"(?:rank|place|position|pos|choice)(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)\D*")
_ORDINALS = _each("first second third fourth fifth sixth seventh eighth ninth tenth")

NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "\\n", "-", "*", "?"}
NO_RESULT = NO_VALUE | {"no result", "postponed", "cancelled", "abandoned", "tbd"}
TIE_WORDS = {"tie", "tied", "t", "draw", "drawn", "d", "x", "=", "equal", "same", "½", "1/2"}
TIE_WORDS |= {"tie (bothbad)", "bothbad", "both_bad", "both bad", "both_good", "both good"}
TIE_WORDS |= {"tie (inconsistent)", "tievote", "bothbad_vote"}
TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
VENUES = {"h": 1, "home": 1, "neutral": 0, "n": 0, "a": -1, "away": -1}

# A column of results keeps to one of these. The first kind speaks from a's side.
OWN_WORDS = [
    {"w": 1, "win": 1, "won": 1, "l": -1, "loss": -1, "lose": -1, "lost": -1},
    {"true": 1, "yes": 1, "false": -1, "no": -1},
    {">": 1, "<": -1},
]
# The second kind names the winning side, and suits these families of marks.
SIDE_WORDS = [
    ({"a": 1, "modela": 1, "b": -1, "modelb": -1}, {"order"}),
    ({"left": 1, "l": 1, "leftvote": 1, "right": -1, "r": -1, "rightvote": -1}, {"order"}),
    ({"red": 1, "blue": -1}, {"order"}),
    ({"first": 1, "1": 1, "second": -1, "2": -1}, {"order", "venue"}),
    ({"h": 1, "home": 1, "homewin": 1, "a": -1, "away": -1, "awaywin": -1}, {"order", "venue"}),
    ({"white": 1, "w": 1, "black": -1, "b": -1}, {"colour"}),
]


@dataclass(frozen=True)
class Pair:
    """The keys of a column about the first side and of its partner."""

    first: str
    second: str
    family: str


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def marks_of(family: str) -> list[tuple[str, str]]:
    return [(pair.partition("/")[0], pair.partition("/")[2]) for pair in MARKS[family].split()]


def pairs(keys: Collection[str], forms: list[str], family: str) -> Iterator[Pair]:
    """The partner columns that have one of these forms, most usual first."""
    for form in forms:
        for marks in marks_of(family):
            first, second = map(form.format, marks)
            if first in keys and second in keys:
                yield Pair(first, second, family)


def side_pairs(keys: Collection[str]) -> list[Pair]:
    """The partner columns that may name two sides. A lone initial, such as W, is too little."""
    return [
        pair
        for family in MARKS
        for pair in pairs(keys, SIDES, family)
        if len(pair.first) > 1 or (family, pair.first) in {("order", "a"), ("order", "i")}
        if not (pair.first == "first" and "third" in keys)
    ]


def orientation(first: str, second: str) -> tuple[str | None, int]:
    """The family of two chosen columns, and -1 if they were chosen in the unusual order."""
    for sign, (one, other) in ((1, (first, second)), (-1, (second, first))):
        for family in MARKS:
            for mark, partner in marks_of(family):
                is_word = min(len(mark), len(partner)) > 2
                if (is_word and mark in one and partner in other) or any(
                    one.startswith(mark, at) and one[:at] + partner + one[at + len(mark) :] == other
                    for at in range(len(one))
                ):
                    return family, sign
    return None, 1


def place(name: str) -> int | None:
    """The place that a column such as `rank3`, `3rd` or `third` holds."""
    if found := _PLACE.fullmatch(name):
        return int(found[1] or found[2])
    word = name.removesuffix("choice").removesuffix("place")
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else None


def is_usual_header(cells: list[str]) -> bool:
    """Whether a line names two sides. Subjects may be called A and B, so those need more."""
    keys = set(map(key, cells))
    has_result = "outcome" in keys or "result" in keys
    return any(has_result or len(pair.first) > 1 for pair in side_pairs(keys))

"""The usual names of columns, and the usual words for results.

Column names are compared by `key`, so `HomeTeam`, `home_team` and `home.team` are one name.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

# Marks tell a column about the first side from its partner about the second. Columns belong
# together only within a family: nothing says whether `score1` is the home side's.
MARKS = {
    "order": "a/b left/right 1/2 one/two first/second i/j x/y red/blue ij/ji ab/ba",
    "venue": "home/away home/visitor home/visiting home/road host/guest h/a h/v opponent/visitor o/v",
    "colour": "white/black w/b",
    "view": "team/opponent player/opponent team/opp for/against f/a",
    "grid": "row/col row/column",
    "victory": "winner/loser winning/losing winnertie/losertie chosen/rejected better/worse w/l",
}

_KINDS = "team player model item name club engine option object subject system fighter candidate"
_KINDS += " stimulus node product agent"
_BESIDE = [form for kind in _KINDS.split() for form in (kind + "{}", "{}" + kind)]
SIDES = ["{}", *(form + ending for ending in ("", "name") for form in _BESIDE)]
SIDES += [form + "id" for form in ("{}", *_BESIDE)]
SCORES = (
    "{}score score{} {}goals goals{} {}goal ft{}g {}teamscore {}teamgoals {}teamgoal team{}score "
    "player{}score score{}team {}runs runs{} pts{}"
).split()
# Beside a winner and a loser, these are as often ranking points.
POINTS = "{}points points{} {}pts {}g g{}".split()
WINS = "{}wins wins{} win{} {}won won{} w{} winner{} winnermodel{} votes{} {}votes".split()
SIDED_RESULTS = "result{} {}result outcome{} score{} {}score {}win {}won {}wins".split()

NAMED_RESULTS = "winner winnername winningteam won label choice chosen preferred vote".split()
SIGNED_RESULTS = ["outcome", "margin"]
RESULTS = ["outcome", "result", "ftr", *NAMED_RESULTS]
RESULTS += "res margin preference likert rating response wl win score ft".split()
WINS_AND_LOSSES = [("wins", "losses"), ("win", "loss"), ("won", "lost"), ("w", "l")]
TIE_COLUMN = re.compile(
    r"(n|num|is|winner)?(ties?|tied|draws?|drawn|bothbad)(count|bothbad|ij|ab)?|tij"
)
COUNTS = "count counts freq frequency weight".split()
EDGE_ENDS = [("source", "target"), ("from", "to"), ("u", "v")]

RANKING_IDS = "ranking race event contest ballot voter judge game match round".split()
RANKING_IDS = [kind + ending for kind in RANKING_IDS for ending in ("id", "")]
POSITIONS = "position rank place finish pos".split()
ITEMS = "item name driver player team candidate alternative competitor athlete horse model".split()
ITEMS = [kind + ending for ending in ("", "name", "id") for kind in ITEMS]
ORDERS = ["order", "ranking"]
_PLACE = re.compile(r"(?:rank|place|position|pos|choice)(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)\D*")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()

NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "-", "*", "?"}
NO_RESULT = NO_VALUE | {"no result", "postponed", "cancelled", "abandoned", "tbd"}
TIE_WORDS = {"tie", "tied", "t", "draw", "drawn", "d", "x", "=", "equal", "same", "½", "1/2"}
TIE_WORDS |= {"tie (bothbad)", "bothbad", "both_bad", "both bad", "both_good", "both good"}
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
    ({"left": 1, "l": 1, "right": -1, "r": -1}, {"order"}),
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

"""The usual names of columns, and the usual words for results.

Column names are compared by `key`, so `HomeTeam`, `home_team` and `home.team` are one name.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

_each = str.split
# A pattern that is less likely than this is not put down to chance.
CHANCE = 0.05

# Marks tell a column about the first side from its partner about the second. Columns belong
# together only within a family: nothing says whether `score1` is the home side's.
_MARKS = {
    "order": "a/b left/right 1/2 one/two first/second i/j x/y red/blue r/b ij/ji ab/ba",
    "venue": "home/away home/visitor home/visiting home/road host/guest h/a h/v "
    "opponent/visitor o/v",
    "colour": "white/black w/b",
    "view": "team/opponent player/opponent team/opp for/against f/a",
    "grid": "row/col row/column",
    "victory": "winner/loser winning/losing winnertie/losertie chosen/rejected better/worse w/l "
    "chosen/notchosen",
}
MARKS = {family: re.findall(r"(\w+)/(\w+)", marks) for family, marks in _MARKS.items()}

# In a form, {} stands for a mark.
_KINDS = _each(
    "team player model item name username club engine option object subject system fighter "
    "candidate stimulus node product agent generator method condition"
)
_BESIDE = [form for kind in _KINDS for form in (kind + "{}", "{}" + kind)]
SIDES = ["{}", *(form + ending for ending in ("", "name", "id") for form in _BESIDE)]
SIDES += ["{}id", "id{}"]
SCORES = _each(
    "{}score score{} {}goals goals{} {}goal {}g ft{}g {}teamscore {}teamgoals {}teamgoal "
    "team{}score player{}score score{}team {}runs runs{}"
)
# Beside a result, these are as often ranking points.
POINTS = _each("pts{} {}pts {}points points{} g{}")
WINS = _each("{}wins wins{} win{} {}win {}won won{} w{} winner{} winnermodel{} votes{} {}votes")
WINS_AND_LOSSES = [("wins", "losses"), ("win", "loss"), ("won", "lost"), ("w", "l")]
SIDED_RESULTS = _each("result{} {}result outcome{} score{} {}score {}win {}won {}wins")

WINNERS = [form.format(mark) for form in SIDES for mark in ("winner", "winning", "chosen")]
WINNERS += _each("victor wonby matchwinner gamewinner")
LOSERS = [form.format(mark) for form in SIDES for mark in ("loser", "losing", "rejected")]
MARGINS = _each("margin mov winmargin resultmargin scorediff goaldiff pointdiff")
# These hold the result. The other names may hold something else.
PLAIN_RESULTS = _each("outcome result ftr winner")
# These may point at a side, so that 0 is as well the first side as a loss for it.
CHOICES = WINNERS + LOSERS + _each("label choice preferred vote preference likert rating response")
_POINTING = re.compile(
    "winner|cho[is]|select|pick|prefer|answer|resp|vote|verdict|decision|side|slider|index|idx"
)
SAYS_WON = ("wl", "win", "won", "wins")
RESULTS = PLAIN_RESULTS + CHOICES + _each("gameresult matchresult res wl win won")
RESULTS += [*MARGINS, "score", "ft"]
STATUSES = _each("status matchstatus gamestatus state note notes comment comments remark remarks")
STATUSES += ["method"]
# These may name one side of each row without saying that it won.
OTHER_ROLES = re.compile(
    "toss|serve|favou?rite|underdog|predict|home|away|host|venue|country|^ht(r|res)|half"
)
TIE_COLUMN = re.compile(
    r"(n|num|isa?|wasa?|winner)?(tie[sd]?|draw[sn]?|bothbad)(count|flag|bothbad|ij|ab)?|tij"
)
# Beside counts of wins, these count ties too.
TIE_COUNTS = _each("d t equal same nopreference nodifference")
COUNTS = _each("count counts freq frequency weight")
MAY_COUNT = re.compile(
    r"n|total|size|len|0|cnt|sampleweight|(n|num|number|total)?(of)?"
    r"(wins|games|times|votes|matches|comparisons|trials)|(win|game|vote|match)count"
)
TOTALS = _each("total totals grandtotal sum all")
EDGE_ENDS = re.findall(r"(\w+)/(\w+)", "source/target from/to u/v fromnodeid/tonodeid src/dst")
DATES = _each("date gamedate matchdate day datetime timestamp week gameweek matchweek matchday")
GAME_IDS = [kind + end for kind in _each("game match fixture bout") for end in ("", "id", "no")]

_EVENTS = _each("ranking race event contest ballot voter judge game match round heat")
RANKING_IDS = [kind + ending for kind in _EVENTS for ending in ("id", "")]
RESPONDENTS = _each("id respondent participant subject user rater assessor timestamp")
SEASONS = _each("season seasonid year edition series tournament")
POSITIONS = _each("position rank place finish pos")
_RANKED = _each("item name driver player team candidate alternative competitor athlete horse model")
ITEMS = [kind + ending for ending in ("", "name", "id") for kind in _RANKED]
ORDERS = _each("order ranking")
_PLACE = re.compile(r"(?:rank|place|position|pos|choice)(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)\D*")
_ORDINALS = _each("first second third fourth fifth sixth seventh eighth ninth tenth")

# Words that say nothing of which way a win matrix runs, and what may be said with the others.
NEUTRAL_WORDS = {*_KINDS, *_RANKED, *_EVENTS, *SEASONS}
NEUTRAL_WORDS |= {*_each("index id unnamed level sheet sep the of in and v result head to league")}
NEUTRAL_WORDS |= {*_each("matrix table cross crosstable pairwise comparison count number ladder")}
_WON = "(wins?|winners?|winning|won|beats?)"
_COLUMNS, _LOST = "col(umn)?s?", "( los(ers?|ing))?"
ROWS_WON = rf"(wins?)?|((row )?rows?( {_WON}( over| against)?)?( {_COLUMNS})?|{_COLUMNS}){_LOST}"

NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "\\n", "-", "*", "?"}
# What people write for no answer or no score.
NO_ANSWER = (-9, -99, -999, -9999, 99, 999, 9999)
UNPLAYED = {*_each("postponed ppd cancelled canceled abandoned void unplayed scheduled tbd")}
UNPLAYED |= {"aborted", "suspended", "no result", "not played", "no contest"}
# Beside a score of 0-0, these too say that there was no game.
TO_COME = {*_each("upcoming pending timed ns pst canc"), "not started", "not yet played"}
# These do not show whether a game was played, and the next do.
SETTINGS = _each("tournament competition league neutral city country")
OF_PLAY = re.compile("played|finish|complete|start|cancel|postpone|abandon|void")
LOWER_WINS = (
    r"(?i)\b(low(er|est)?|fewe(r|st)|least|less|(small|fast|short)e(r|st))\b.*"
    r"\b(wins?|won|winner|best|better)\b|\b(wins?|winner)\b.*\b(low|few)e(r|st)\b"
)
NO_RESULT = NO_VALUE | UNPLAYED
UNFINISHED = {*_each("dnf dsq dq ret retired disqualified nc"), "did not finish"}
TIE_WORDS = {"tie", "tied", "t", "draw", "drawn", "d", "x", "=", "equal", "same", "½", "1/2"}
TIE_WORDS |= {"tie (bothbad)", "bothbad", "both_bad", "both bad", "both_good", "both good"}
TIE_WORDS |= {"tie (inconsistent)", "tievote", "bothbad_vote"}
# These are sought in columns of any name, so they leave out initials and the main draw.
A_DRAW = (
    r"(?i)^\s*((majority|split|unanimous|technical) )?(drawn?|tied?)( ?[(:,].*| (-|by) .*)?\s*$"
)
A_BYE = r"(?i)^\W*bye( ?\d+| week)?\W*$"
NO_NAME = r"(?i)^((grand |sub)?totals?|tie|draw|tb[acd]|#?n/a|nan|#\w+[!?]|[-?]+|[\"'〃”]+|\\n)$"
TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
VENUES = {"h": 1, "home": 1, "neutral": 0, "n": 0, "a": -1, "away": -1}

# A column of results keeps to one of these. The first kind speaks from a's side.
OWN_WORDS = [
    {"w": 1, "win": 1, "won": 1, "l": -1, "loss": -1, "lose": -1, "lost": -1},
    {word: 2 * truth - 1 for word, truth in TRUTH.items()},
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


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def points_at_a_side(name: str) -> bool:
    return name in CHOICES or bool(_POINTING.search(name) and not name.endswith(SAYS_WON))


def _partners(forms: list[str], family: str) -> list[tuple[str, str]]:
    return [(form.format(a), form.format(b)) for form in forms for a, b in MARKS[family]]


_SIDE_PAIRS = {pair: family for family in MARKS for pair in _partners(SIDES, family)}
WIN_ATTRIBUTES = {"wins", *dict(_partners(WINS, "order"))}
RESULT_ATTRIBUTES = {*RESULTS, *WIN_ATTRIBUTES, *dict(_partners(SCORES, "order"))}


def side_pairs(keys: Collection[str]) -> dict[tuple[str, str], str]:
    """The partners that may name two sides, most usual first. A lone initial is too little."""
    found = [(a, b) for a, b in _SIDE_PAIRS if a in keys and b in keys and (a[1:] or a in "ai")]
    return {(a, b): _SIDE_PAIRS[a, b] for a, b in found if _third(b) not in {*keys} - {b}}


def _third(second: str) -> str:
    """The name that would follow, in a contest of more than two."""
    return re.sub("(?<=.)b$", "c", second.replace("2", "3").replace("second", "third"))


def orientation(first: str, second: str) -> tuple[str | None, int]:
    """The family of two chosen columns, and -1 if they were chosen in the unusual order."""
    for sign, (one, other) in ((1, (first, second)), (-1, (second, first))):
        for family, (mark, partner) in ((f, pair) for f in MARKS for pair in MARKS[f]):
            is_word = min(len(mark), len(partner)) > 2 and mark in one and partner in other
            swaps = (one[: at.start()] + partner + one[at.end() :] for at in re.finditer(mark, one))
            if is_word or other in swaps:
                return family, sign
    return "view" if second.startswith("opp") else None, 1


def place(name: str) -> int:
    """1 more than the number in a name such as `rank3`, `3rd` or `third`, or else 0."""
    if found := _PLACE.fullmatch(name):
        return int(found[1] or found[2]) + 1
    word = name.removesuffix("choice").removesuffix("place")
    return _ORDINALS.index(word) + 2 if word in _ORDINALS else 0


def is_usual_header(cells: Sequence[object]) -> bool:
    """Whether a line names two sides. Subjects may be called A and B, so those need more."""
    keys = {key(str(cell)) for cell in cells[:1000]}
    found = [*side_pairs(keys), *filter(keys.issuperset, EDGE_ENDS)]
    return any(len(first) > 1 or keys & {"outcome", "result"} for first, _ in found)


def any_among(names: Iterable[object], usual: Collection[str]) -> bool:
    return any(key(str(name)) in usual for name in names)

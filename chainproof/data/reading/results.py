"""Each way to read one column of results. Each distinct value is interpreted once."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.subjects import Sides, named_side
from chainproof.data.reading.table import BLANKS, Cells, tidy
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

_COMMON = BLANKS | dict.fromkeys(usual.TIE_WORDS, 0.0)
_POINTS = r"(\d{1,6}(?:[.,]\d)?|1/2|1⁄2)"
_SCORE_LINE = re.compile(rf"{_POINTS} ?[-:–—−] ?{_POINTS}")
_MEANINGS = {"win": 1.0, "tie": 0.0, "draw": 0.0, "loss": -1.0, "skip": math.nan}
_SCALE = re.compile(r"(-?\d{1,6})\.\.(?!\1$)(-?\d{1,6})")
# Fewer margins than this may all favour a by chance.
_FEWEST_TELLING = 6
_CONVENTIONS = {
    (1, 2): ["1=win,2=loss", "2=win,1=loss"],
    (0, 1, 2): ["1=win,2=loss,0=tie", "0=win,1=loss,2=tie", "2=win,1=tie,0=loss"],
    (0, 1, 3): ["3=win,1=tie,0=loss"],
    (1, 2, 3): ["1=win,2=loss,3=tie", "1=win,2=tie,3=loss", "3=win,2=tie,1=loss"],
}


@dataclass(frozen=True)
class Results:
    """What some columns say of each row under one reading: from a's side, or NaN for nothing.

    `kind` is "signs", "levels", "shares" of a win, "margins", "counts", "victories" or "ties".
    `columns` maps the option that selects each column to it. An uncertain reading has `words` that
    describe it and `options` that choose it. If it `is_vague`, its name has other uses. Values
    equal to `not_won` say only that. `tally` counts the wins, ties and losses of each row, and
    `points` holds its two scores.
    """

    kind: str
    columns: Mapping[str, int]
    values: Floats
    cells: Cells | None = None
    not_won: float = np.nan
    tally: Floats | None = None
    points: Floats | None = None
    is_vague: bool = False
    words: tuple[str, ...] = ()
    options: dict[str, str] = field(default_factory=dict)

    def negated(self) -> "Results":
        return replace(self, values=0.0 - self.values, not_won=-self.not_won)

    def supposing(self, words: str, **options: str) -> "Results":
        return replace(self, words=(*self.words, words), options=self.options | options)

    def from_either(self, sides: Sides) -> list["Results"]:
        """Results with no mark of whose they are speak for a, where that is clear."""
        (a, b), options = sides.headers, sides.table.options
        if sides.is_clear:
            return [self]
        # The same side stays at home when a and b change places.
        side = "a" if options.at_home == "b" else "b"
        home = {"at_home": side} if options.at_home or options.neutral else {}
        swapped = self.negated().supposing(f"it speaks for {b!r}", a=b, b=a, **home)
        return [self.supposing(f"it speaks for {a!r}", a=a, b=b), swapped]


class ResultColumn:
    """`coding` is what the user said of the values. `known` holds those that mean one thing."""

    def __init__(self, sides: Sides, column: int, coding: str | Mapping | None) -> None:
        self.table, self.sides, self.column = sides.table, sides, column
        self.key, self.listed = self.table.keys[column], _listed_meanings(coding)
        self.scale = coding if isinstance(coding, str) and not self.listed else None
        self.side = sides.spoken_for.get(self.key, 1)
        self.known: dict[str, float] = {}
        # What names a loser is read as if it named a winner, and turned. A coding is not turned.
        self.is_turned = self.key in usual.LOSERS and not self.scale
        if self.is_turned:
            self.listed = {text: 0.0 - value for text, value in self.listed.items()}

    def readings(self, is_needed: bool) -> list[Results]:
        """Unless it `is_needed`, a column that does not look like results can only show ties."""
        table, column, names = self.table, self.column, {*self.sides.names}
        may_be_ids = self.key in (*usual.CHOICES, "result")
        if self.key not in usual.RESULTS and self.key not in self.sides.spoken_for:
            may_be_ids |= self.sides.are_named_in(column, self.sides.columns)
        head = tidy(table.series(column).head(1000)).cast(float, strict=False)
        if head.n_unique() > 100 and not (may_be_ids or self.listed):
            return self._numbers(table.numbers(column, BLANKS, signed=True), None)
        cells = table.cells(column)
        numbers = table.parse_numbers(column, cells.values)
        if table.options.placeholders or not (self.scale or self.listed):
            is_code = are_codes(numbers)
            if usual.points_at_a_side(self.key) and not (numbers < -1).any():
                is_code |= (numbers == -1) & (numbers > 1).any()
            is_code &= [text not in names for text in cells.values]
            if is_code.any():
                table.doubt("placeholders", is_code[cells.codes], column, "no result")
        rows = np.bincount(cells.codes[table.live], minlength=len(cells.values))
        texts = {text: count for text, count in zip(cells.values, rows, strict=True) if count}
        parsed = {t: n for t, n in zip(cells.values, numbers, strict=True) if t in texts}
        # As R and PostgreSQL write it, T is true and no tie.
        letters = {text.casefold() for text in texts} - usual.NO_RESULT
        is_truth = "f" in letters or (letters == {"t"} and self.key.endswith(usual.SAYS_WON))
        said = {t: value for t, value in _COMMON.items() if t != "t" or not is_truth} | self.listed
        # A list that says 1 also speaks of 1.0.
        plain = {text: f"{value:g}" for text, value in parsed.items() if np.isfinite(value)}
        self.known = {text: said[own] for text, own in plain.items() if own in said}
        self.known |= {text: said[text.casefold()] for text in texts if text.casefold() in said}
        skipped = {text for text, value in self.listed.items() if np.isnan(value)}
        table.leave_out(cells.where(lambda text: text.casefold() in skipped), "no result")
        rest = {text: count for text, count in texts.items() if text not in self.known}
        numeric = {text: parsed[text] for text in rest if text in plain}
        if not is_needed and {*texts} <= {""}:
            return []

        # The names of winners, numbers or words: whichever leaves the fewest rows unread.
        ways, top = [self._words(cells, rest)], max(numeric.values(), default=0)
        own_names = {text for text in texts if text.casefold() not in self.listed} & names
        are_names, are_ids = bool(own_names) and {*rest} <= names, False
        may_be_names = not numeric or self.key in usual.CHOICES or (may_be_ids and top > 2)
        if may_be_names and not self.scale and (are_names or numeric or ways[0][1].any()):
            ways.insert(not are_names, named := self._named(cells))
            are_ids = top > 2 and named[1].mean() < 0.4
        is_toto = {*numeric} <= {"1", "2"} and 0 in self.known.values()
        if numeric and not (is_toto or are_ids or self.listed):
            unread = cells.where(lambda text: text in rest and text not in numeric)
            ways.insert(-1, (self._numbers(cells.translated(numeric), cells), unread))
        found, unread = min(ways, key=lambda way: np.count_nonzero(way[1] & table.live))
        if not is_needed and self.key != "winner" and table.first(unread) is not None:
            is_plain, values = self.key in usual.PLAIN_RESULTS, found[0].values
            if np.count_nonzero(abs(values) > 0) <= (0 if is_plain else unread.sum()):
                ties = Results("ties", {"tie_count": column}, np.where(values == 0, 0, np.nan))
                return [ties] if is_plain and 0 in values else []
        advice = "Correct it, or say what it means with --results."
        table.refuse(unread, column, f", which is neither side's name nor a result. {advice}")
        return [each.negated() for each in found] if self.is_turned else found

    def _named(self, cells: Cells) -> tuple[list[Results], Mask]:
        values = named_side(cells, self.sides.cells)
        is_other = (values == 0) | cells.where(lambda text: text.casefold() in self.listed)
        values = np.where(is_other, cells.translated(self.known), values)
        unread = is_other & ~cells.where(self.known.__contains__)
        return [Results("signs", {"outcome": self.column}, values)], unread

    def _words(self, cells: Cells, rows: dict[str, int]) -> tuple[list[Results], Mask]:
        """The readings under the conventions that explain the most rows, and the other rows."""
        sides, found = self.sides, []
        marks = [words for words, fit in usual.SIDE_WORDS if sides.family in (None, *fit)]
        marked = [_translated(rows, dict(zip(sides.keys, (1, -1), strict=True)), 1)]
        marked += [_translated(rows, words, sides.sign) for words in marks]
        own = [_translated(rows, words, self.side) for words in usual.OWN_WORDS]
        if usual.points_at_a_side(self.key) and self.key not in usual.PLAIN_RESULTS:
            # Like 1, true may point at either side.
            own.append(_translated(rows, usual.OWN_WORDS[1], -self.side))
        scores = {text: points for text in rows if (points := _score_line(text))}
        margins = {text: sides.sign * (a - b) + 0.0 for text, (a, b) in scores.items()}
        best = max([*marked, *own, margins], key=lambda way: sum(map(rows.__getitem__, way)))
        ways = {str(way): way for way in (*marked, *own, margins) if way.keys() == best.keys()}
        for way in ways.values():
            values, not_won = cells.translated(self.known | way), -self.side * (way is own[1])
            kind = "levels" if any(0 < abs(v) != 1 for v in self.known.values()) else "signs"
            each = Results(kind, {"outcome": self.column}, values, cells, not_won or np.nan)
            # The points of a game of chess add up to 1, and only say who won.
            if way is margins and {*map(sum, scores.values())} - {1}:
                pairs = np.array([scores.get(text, [np.nan] * 2) for text in cells.values])
                each = replace(each, kind="margins", points=pairs[cells.codes])
            if len(ways) > 1:
                coding = ",".join(f"{text}={'win' if way[text] > 0 else 'loss'}" for text in way)
                each = each.supposing(_in_words(coding), results=coding)
            found += [each] if way in marked and not {"1", "2"} & {*way} else self._placed(each)
        return found, cells.where(lambda text: text in rows and text not in best)

    def _numbers(self, values: Floats, cells: Cells | None) -> list[Results]:
        is_seen, found = np.isfinite(values) & self.table.live, []
        seen = values if is_seen.all() else values[is_seen]
        if 0 in self.known.values() and seen.min() == 0:
            # Beside a word for a tie, 0 is no tie: the word stands where 0.5 would.
            seen = np.append(seen, 0.5)
        ways = {self.scale: ""} if self.scale else _codings(seen, self.key, self.sides)
        for coding, words in ways.items():
            outcomes = _decoded(values, coding)
            outcomes = outcomes if self.side == 1 else 0.0 - outcomes
            off = np.isnan(outcomes) > np.isnan(values)
            self.table.refuse(off, self.column, f", which is off the scale {coding}.")
            if cells and 0 in self.known.values():
                outcomes = np.where(cells.translated(self.known) == 0, 0, outcomes)
            is_share = coding in ("0..1", "1..0", "1..2", "2..1")
            kind = "margins" if self.key in usual.MARGINS else "shares" if is_share else "levels"
            if kind != "margins" and not (abs(outcomes - np.sign(outcomes)) > 0).any():
                kind = "signs"
            not_won = -self.side if is_share and 0.5 not in seen else np.nan
            each = Results(kind, {"outcome": self.column}, outcomes, cells, not_won)
            found += self._placed(each.supposing(words, results=coding) if words else each)
        return found

    def _placed(self, results: Results) -> list[Results]:
        return [results] if self.key in self.sides.spoken_for else results.from_either(self.sides)


def are_codes(values: Floats) -> Mask:
    """Where a number such as -99 or 999 lies so far from all others that it may stand for none."""
    is_code = np.isin(values, usual.NO_ANSWER)
    largest = abs(values[~is_code & np.isfinite(values)]).max(initial=0) if is_code.any() else 0
    return is_code & (abs(values) > 2 * largest + 4) & (largest > 0)


def _translated(texts: Mapping[str, int], words: Mapping[str, int], sign: int) -> dict[str, float]:
    found = {text: words.get(usual.key(text) if text[0].isalpha() else text) for text in texts}
    return {text: float(sign * value) for text, value in found.items() if value is not None}


def _score_line(text: str) -> list[float]:
    """The two numbers in a score such as 2-1, 0:3 or ½-½."""
    found = _SCORE_LINE.fullmatch(unicodedata.normalize("NFKC", text))
    halves = found.groups() if found else ()
    return [float(re.sub("1[/⁄]2", "0.5", half).replace(",", ".")) for half in halves]


def _listed_meanings(coding: str | Mapping[Any, str | float] | None) -> dict[str, float]:
    """What a list such as H=win,D=tie says, in lower case. Other codings list nothing."""
    if isinstance(coding, str) and coding != "signed" and not _SCALE.fullmatch(coding):
        entries = [entry.rpartition("=") for entry in coding.split(",")]
        if not all(equals for _, equals, _ in entries):
            advice = "Give signed, a scale such as 1..5, or a list such as H=win,D=tie,A=loss."
            raise InputError(f"Cannot read --results {coding[:80]!r}. {advice}")
        coding = {text: meaning for text, _, meaning in entries}
    found = {}
    for text, given in coding.items() if isinstance(coding, Mapping) else ():
        meaning = str(given).strip().casefold()
        if meaning not in _MEANINGS and not re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", meaning):
            raise InputError(f"A result means win, tie, loss, skip or a number, not {given!r}.")
        found[str(text).strip().casefold()] = float(_MEANINGS.get(meaning, meaning))
    return found


def _decoded(values: Floats, coding: str) -> Floats:
    """Outcomes, or NaN off the scale. 1..5 gives -2 to 2, 1..4 skips 0, and 0..1 gives -1 to 1."""
    if listed := _listed_meanings(coding):
        return np.select([values == float(text) for text in listed], [*listed.values()], np.nan)
    if not (ends := _SCALE.fullmatch(coding)):
        return values
    worst, best = int(ends[1]), int(ends[2])
    offset = (values - (worst + best) / 2) * np.sign(best - worst)
    offset[abs(offset) > abs(best - worst) / 2] = np.nan
    if abs(best - worst) == 1:
        return 2 * offset
    return offset if (values[abs(offset) > 0] % 1).any() else np.sign(offset) * np.ceil(abs(offset))


def _codings(values: Floats, name: str, sides: Sides) -> dict[str, str]:
    """Each coding that a column's numbers may have, with its meaning. A certain one needs none."""
    low, top = values.min(), values.max()
    who = "b" if sides.spoken_for.get(name) == -1 else "a"
    signed = {"signed": f"they are the margins in {who}'s favour, and 0 is a tie"}
    # Between a left and a right, a number may point at one whatever the column is called.
    is_placed = re.search("left|right|first|second", sides.keys[0]) and name not in sides.spoken_for
    says_won, points = name.endswith(usual.SAYS_WON), usual.points_at_a_side(name)
    is_choice = points or (is_placed and top <= 1 and not says_won)
    if low < 0:
        end = math.ceil(max(top, -low))
        turned = {f"{end}..{-end}": "a negative number points at a"}
        return signed | turned if (is_placed and points) or "prefer" in name else {"signed": ""}
    link = None if sides.table.options.ties else sides.allowed
    fits_link = name == "outcome" and not is_choice and link and link.allows(values).all()
    if not is_choice and name not in usual.MARGINS and np.isin(values, (0, 0.5, 1)).all():
        if fits_link and not (0 in values and 0.5 in values):
            return {"signed": ""}
        if 0.5 in values or low > 0 or says_won or (link and not link.allows([0]).all()):
            return {"0..1": ""}
    if fits_link and link and not link.values and len(values) < _FEWEST_TELLING:
        return {"signed": ""}
    is_likert = low == 1 and top in (5, 7, 9, 11) and not (values % 1).any()
    if name == "outcome" and link and link.values and is_likert:
        return {f"1..{top:g}": ""}
    if name in usual.MARGINS or top > 100:
        return signed
    ends = (0, 100) if top > 11 else (int(low >= 1 < top), max(math.ceil(top), 1))
    scales = (ends, ends[::-1])
    found = {f"{a}..{b}": f"{b} is {who}'s best result, {a} {who}'s worst" for a, b in scales}
    for codes, ways in reversed(_CONVENTIONS.items()):
        if top > 1 and np.isin(values, codes).all():
            found = {way: _in_words(way) for way in ways}
    return found if name in usual.CHOICES else found | signed


def _in_words(listed: str) -> str:
    return "from a's side " + listed.replace("=", " is a ").replace(",", ", ")

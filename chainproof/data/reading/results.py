"""What the values in a column of results mean. Each distinct value is interpreted once."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.codings import Coding, unmarked_numbers
from chainproof.data.reading.numerals import numbers, parse_numbers
from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.sides import Sides, require_clear
from chainproof.data.reading.table import Cells, Table
from chainproof.data.reading.vocabulary import key
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

if TYPE_CHECKING:
    from chainproof.links import Outcomes

_MOST_MEANINGS_SHOWN = 15
_MOST_CODES = 100
_POINTS = r"(\d{1,6}(?:[.,]\d)?|1/2|1⁄2)"
_SCORE_LINE = re.compile(rf"{_POINTS} ?[-:–—−] ?{_POINTS}")

Meanings = dict[str, float]


class ResultColumn:
    """`outcomes` holds NaN for a row with no result. `are_margins` if they came from scores."""

    def __init__(
        self,
        table: Table,
        sides: Sides,
        column: int,
        options: ReadOptions,
        allowed: "Outcomes | None",
    ) -> None:
        self.table, self.sides, self.column = table, sides, column
        self.key = key(table.headers[column])
        self.coding = Coding.parsed(options.results)
        self.are_margins = self.are_names = False
        self.meanings: Meanings = {}
        self._allowed, self._expects_ties = allowed, options.ties is not None
        self.outcomes = self._measured() if self._are_measurements() else self._coded()

    @cached_property
    def cells(self) -> Cells:
        return self.table.cells(self.column)

    def _are_measurements(self) -> bool:
        """Whether these are numbers that seldom repeat, and so are best read all at once."""
        first = self.table.series(self.column).head(1000).cast(pl.Float64, strict=False)
        is_free = not (self.key in usual.NAMED_RESULTS or self.coding.listed or self.coding.scale)
        return is_free and first.n_unique() > _MOST_CODES

    def _measured(self) -> Floats:
        values = numbers(self.table, self.column, optional=True)
        return self._from_numbers(values, self._coding_of(values[np.isfinite(values)]))

    def _coded(self) -> Floats:
        texts = pl.Series(self.table.present(self.cells), dtype=pl.String)
        values = parse_numbers(self.table, self.column, texts)
        is_number = np.isfinite(values)
        numeric = dict(zip(texts.filter(is_number), values[is_number].tolist(), strict=True))
        words = texts.filter(~is_number).to_list()
        has_words = any(word.casefold() not in usual.NO_RESULT for word in words)
        if (has_words or self.key in usual.NAMED_RESULTS) and (named := self._named()) is not None:
            self.are_names = True
            return named
        if self.coding.listed:
            meanings = self._listed(words, numeric)
        elif not numeric or (has_words and numeric.keys() <= {"1", "2"}):
            meanings = self._words([*words, *numeric])
        else:
            meanings = self._numbers(words, numeric)
        self._refuse_others(meanings, [*words, *numeric])
        if len(meanings) <= _MOST_MEANINGS_SHOWN and not self.are_margins:
            self.meanings = meanings
        return self.cells.translated(meanings)

    def _named(self) -> Floats | None:
        """The outcomes, if most results are the name of one of their row's sides."""
        names = self.sides.names
        code_of = {name.casefold(): code for code, name in enumerate(names)}
        code_of |= {name: code for code, name in enumerate(names)}
        code_of.pop("", None)
        codes = [code_of.get(text, code_of.get(text.casefold(), -1)) for text in self.cells.values]
        if max(codes) < 0 or self.coding.is_numeric:
            return None
        winner = np.array(codes, np.int32)[self.cells.codes]
        outcomes = np.subtract(winner == self.sides.a, winner == self.sides.b, dtype=float)
        others = [text for text, code in zip(self.cells.values, codes, strict=True) if code < 0]
        meanings = self._common(others) | self.coding.lookup(others)
        is_other = self.cells.where(meanings.__contains__)
        strangers = (outcomes == 0) & ~is_other
        if (strangers & self.table.live).sum() >= np.count_nonzero(outcomes[self.table.live]):
            return None
        self.table.refuse(strangers, self.column, ", which is neither side's name nor a tie.")
        present = set(self.table.present(self.cells))
        self.meanings = {text: value for text, value in meanings.items() if text in present}
        return np.where(is_other, self.cells.translated(meanings), outcomes)

    def _listed(self, words: list[str], numeric: Meanings) -> Meanings:
        """The user's own meanings. Words that they leave out may still have their usual ones."""
        meanings = self.coding.lookup([*words, *numeric], numeric)
        return self._words([word for word in words if word not in meanings]) | meanings

    def _words(self, texts: list[str]) -> Meanings:
        """The meanings under the one convention that explains the most rows."""
        common = self._common(texts)
        if not (rest := [text for text in texts if text not in common]):
            return common
        sides = self.sides
        conventions = [(dict(zip(sides.keys, (1, -1), strict=True)), 1)]
        conventions += [
            (words, sides.sign)
            for words, families in usual.SIDE_WORDS
            if sides.family in families or sides.family is None
        ]
        absolute = [_translated(rest, words, sign) for words, sign in conventions]
        relative = [_translated(rest, words, 1) for words in usual.OWN_WORDS]
        margins = {text: gap for text in rest if (gap := _margin(text)) is not None}
        counts = np.bincount(self.cells.codes, minlength=len(self.cells.values))
        rows = dict(zip(self.cells.values, counts.tolist(), strict=True))
        options = [*absolute, *relative, margins]
        best = max(options, key=lambda meanings: sum(map(rows.__getitem__, meanings)))
        rivals = [other for other in options if other.keys() == best.keys() and other != best]
        if rivals:
            disputed = self.cells.where(lambda text: best.get(text) != rivals[0].get(text))
            raise self._question(disputed, "Give --results, such as W=win,D=tie,L=loss.")
        if best and (not any(best is option for option in absolute) or best.keys() & {"1", "2"}):
            self._require_clear()
        if best is margins:
            self.are_margins = any(abs(gap) > 1 for gap in margins.values())
            return common | {text: sides.sign * gap + 0.0 for text, gap in margins.items()}
        sign = self._own_sign() if any(best is option for option in relative) else 1
        return common | {text: sign * value for text, value in best.items()}

    def _numbers(self, words: list[str], numeric: Meanings) -> Meanings:
        common = self._common(words)
        self._refuse_others(common, words)
        values = np.array(list(numeric.values()))
        # Beside a word for a tie, 0 is no tie: the word stands where 0.5 would.
        half = [0.5] if 0 in common.values() and values.min() == 0 else []
        outcomes = self._from_numbers(values, self._coding_of(np.append(values, half)))
        meanings = zip(numeric, outcomes.tolist(), strict=True)
        return common | {text: outcome for text, outcome in meanings if not math.isnan(outcome)}

    def _coding_of(self, values: Floats) -> Coding:
        self._require_clear()
        if self.coding.is_numeric:
            return self.coding
        found = unmarked_numbers(values, self.key, self._allowed, self._expects_ties)
        if isinstance(found, Coding):
            return found
        doubtful = values.max() if values.max() > 1 else values.min()
        column = parse_numbers(self.table, self.column, self.table.series(self.column))
        raise self._question(column == doubtful, found)

    def _from_numbers(self, values: Floats, coding: Coding) -> Floats:
        self.are_margins = self.key == "margin" and coding.scale is None
        return self._own_sign() * coding.applied(values) + 0.0

    def _common(self, texts: list[str]) -> Meanings:
        """Ties and missing results, which every convention spells alike."""
        ties = {text: 0.0 for text in texts if text.casefold() in usual.TIE_WORDS}
        return ties | {text: math.nan for text in texts if text.casefold() in usual.NO_RESULT}

    def _own_sign(self) -> int:
        """-1 if the column's name, such as `result2`, says that it speaks for b."""
        return side_of(self.key, self.sides) or 1

    def _require_clear(self) -> None:
        if not side_of(self.key, self.sides):
            header = self.table.headers[self.column]
            require_clear(self.table, self.sides, self.column, f" --outcome {header}")

    def _question(self, rows: Mask, advice: str) -> InputError:
        problem = f", which can be read in two ways. {advice}"
        return self.table.cell_fault(self.table.first(rows) or 0, self.column, problem)

    def _refuse_others(self, meanings: Meanings, texts: list[str]) -> None:
        if unknown := set(texts) - meanings.keys():
            self.table.refuse(
                self.cells.where(unknown.__contains__),
                self.column,
                ", which is not a result that fits the rest. Correct it, choose another column "
                "with --outcome, or give --results VALUE=win,VALUE=tie,VALUE=loss,VALUE=skip.",
            )


def side_of(name: str, sides: Sides) -> int:
    """1 if a column's name marks it as a's result, -1 if as b's, and otherwise 0."""
    return dict(sided_results(sides)).get(name, 0)


def sided_results(sides: Sides) -> list[tuple[str, int]]:
    """Names such as `result1` and `home_win`, each with the side that it speaks for."""
    marks = [(sides.keys, 1)]
    marks += [(pair, sides.sign) for pair in usual.marks_of(sides.family)] if sides.family else []
    return [
        (form.format(mark), sign * side)
        for form in usual.SIDED_RESULTS
        for pair, sign in marks
        for mark, side in zip(pair, (1, -1), strict=True)
    ]


def _translated(texts: list[str], words: Mapping[str, int], sign: int) -> Meanings:
    found = {text: words.get(key(text) if text[0].isalpha() else text) for text in texts}
    return {text: float(sign * value) for text, value in found.items() if value is not None}


def _margin(text: str) -> float | None:
    """The difference in a score such as 2-1, 0:3 or ½-½."""
    if not (found := _SCORE_LINE.fullmatch(unicodedata.normalize("NFKC", text))):
        return None
    first, second = (
        float(re.sub("1[/⁄]2", "0.5", half).replace(",", ".")) for half in found.groups()
    )
    return first - second

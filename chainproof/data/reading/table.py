"""A source as columns of text or numbers, with a record of those used and of the rows left out."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from chainproof.data.labels import distinct, renumber
from chainproof.data.reading.account import MOST_LINES_KEPT, LeftOut, Reading
from chainproof.data.reading.options import Answers, Question, ReadOptions, either
from chainproof.data.reading.vocabulary import NO_RESULT, TOTALS, key
from chainproof.errors import InputError, unknown_name
from chainproof.runtime.arrays import Floats, Indices, Mask

Columns = int | list[int]
Words = Mapping[str, float]
BLANKS = dict.fromkeys(NO_RESULT, np.nan)
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d+)?$"


@dataclass(frozen=True)
class Cells:
    """Text as codes into its sorted distinct values, so that each is interpreted once."""

    values: list[str]
    codes: Indices

    @classmethod
    def of(cls, series: pl.Series) -> "Cells":
        found, codes = distinct(series)
        text = tidy(pl.Series(found, dtype=series.dtype))
        renumber(codes, text.rank("dense").to_numpy().astype(np.int32) - 1)
        return cls(text.unique().sort().to_list(), codes)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.values[self.codes[row]]

    def where(self, test: Callable[[str], bool]) -> Mask:
        passed = np.array([test(value) for value in self.values], np.bool_)
        return passed[self.codes] if passed.any() else np.zeros(self.codes.shape, np.bool_)

    def translated(self, meanings: Words) -> Floats:
        """NaN where a value has no meaning."""
        return np.array([meanings.get(value, np.nan) for value in self.values], float)[self.codes]

    def meanings(self, values: Floats, live: Mask) -> dict[str, float]:
        """The value in the first row of each text, if there are few enough to show."""
        rows = [((self.codes == code) & live).argmax() for code in range(len(self.values))[:16]]
        found = {self[row]: float(values[row]) for row in rows if not np.isnan(values[row])}
        return found if len(rows) < 16 else {}


def tidy(series: pl.Series) -> pl.Series:
    """Text without its padding, with accents composed and with no-break spaces as spaces."""
    text = series.cast(pl.String).fill_null("")
    if series.dtype.is_float() or series.dtype.is_decimal():
        # An id is the same whatever the type of its column.
        if series.dtype.is_float() and (is_large := series.abs().fill_null(0) >= 2**24).any():
            whole = series.cast(pl.Int128, strict=False).cast(pl.String)
            text = whole.zip_with(is_large & (series % 1 == 0) & whole.is_not_null(), text)
        return text.str.replace(r"\.0*$|^NaN$|(\.\d*[1-9])0+$", "${1}")
    # Polars keeps the quotes of a cell that follows a space.
    text = text.str.replace(r'^ +"([^"]*)" *$', "${1}").str.replace_all("[\u00a0\u202f]", " ")
    return text.str.strip_chars().str.normalize("NFC")


class SourceTable:
    """Columns are found by name and then known by position. Rows are left out by a mask.

    `load` gives a column, and `find_lines` the line of each row. `labels` maps the text of a
    subject to what it is to be called. `graph` is "directed" or "undirected" for a graph's edges.
    `titles` holds whatever is written above the table. From the codes of the two sides,
    `find_strays` gives the rows of a text that may be no part of the table.
    """

    def __init__(self, source: str, headers: list[str], height: int, load: Any, unit: str = "row"):
        self.source, self.headers, self.height, self.unit = source, headers, height, unit
        self.load: Callable[[int], pl.Series] = functools.cache(load)
        self._cells: dict[tuple[int, ...], Cells] = {}
        self.find_lines: Callable[[], np.ndarray] = lambda: np.arange(1, height + 1)
        self.find_strays: Callable[[SourceTable, Indices], Mask] | None = None
        self.options, self.separator, self.has_header = ReadOptions(), ",", True
        self.layout = self.graph = ""
        self.labels: Mapping[str, Hashable] = {}
        self.notes: list[str] = []
        self.splits_games = False
        self.titles: list[str] = []
        self.roles: dict[int, str] = {}
        self.meanings: dict[str, float] = {}
        self.left_out: list[LeftOut] = []
        self.keys = {column: key(header) for column, header in enumerate(headers)}
        self.live = np.ones(height, np.bool_)

    def named(self, name: object) -> int:
        """The column that a user means."""
        name, wanted = str(name).strip(), key(str(name))
        found = [column for column in self.keys if self.headers[column] == name]
        if not (found := found or [c for c in self.keys if self.keys[c] == wanted]):
            raise unknown_name("column", name, (self.headers[column] for column in self.keys))
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename one.")
        return found[0]

    def find(self, usual: Iterable[str], given: str | None = None) -> list[int]:
        """The column given, or else those with usual names and no role yet, most usual first."""
        free = {self.keys[column] for column in self.unused}
        names = [name for name in dict.fromkeys(usual) if name in free]
        found = [self.named(name) for name in (names if given is None else [given])]
        return [column for column in found if given or is_flat(self.load(column))]

    @property
    def unused(self) -> list[int]:
        return [column for column in self.keys if column not in self.roles and self.headers[column]]

    @property
    def spare(self) -> list[int]:
        """The unused columns that no option has claimed."""
        given = self.options.home, self.options.neutral, self.options.cluster
        claimed = {self.named(n) for n in (*given, *self.options.covariate) if n is not None}
        return [column for column in self.unused if column not in claimed]

    def use(self, role: str, column: int) -> int:
        self.roles.setdefault(column, role)
        return column

    def series(self, column: int) -> pl.Series:
        if not is_flat(series := self.load(column)):
            raise InputError(f"The column {self.headers[column]!r} must hold text or numbers.")
        return series

    def cells(self, *columns: int) -> Cells:
        """The distinct texts of a column, or of several with a row of codes for each."""
        if columns not in self._cells:
            series = [self.series(column) for column in columns]
            is_mixed = len({part.dtype for part in series}) > 1
            found = Cells.of(pl.concat(map(tidy, series) if is_mixed else series))
            shape = (len(columns), -1) if columns[1:] else (-1,)
            self._cells[columns] = Cells(found.values, found.codes.reshape(shape))
        return self._cells[columns]

    def matches(self, column: int, pattern: str) -> Mask:
        """The rows in whose cell a regular expression is found."""
        return self.series(column).cast(pl.String).str.contains(pattern).fill_null(False).to_numpy()

    def numbers(self, column: int, words: Words | None = None, signed: bool = False) -> Floats:
        """A column in which each cell is a finite number, or one of `words` in any letter case."""
        values = self.parse_numbers(column, series := self.series(column))
        if (wrong := ~np.isfinite(values)).any() and words:
            cells = Cells.of(series.filter(wrong).cast(pl.String).str.to_lowercase())
            values[wrong] = cells.translated(words)
            wrong[wrong.copy()] = ~cells.where(words.__contains__)
        self.refuse(wrong, column, ", where a finite number is needed.")
        self.refuse((values < 0) & (not signed), column, ", which cannot be negative.")
        return values

    def coded(self, column: int, words: Words) -> Floats:
        """A column of a few numbers or `words`. NaN stands where a cell is neither."""
        cells = self.cells(column)
        parsed = zip(cells.values, self.parse_numbers(column, cells.values), strict=True)
        return cells.translated({text: words.get(text.casefold(), n) for text, n in parsed})

    def parse_numbers(self, column: int, cells: pl.Series | list[str]) -> Floats:
        """Read some cells of a column. NaN stands where a cell is not a number."""
        series, mark = pl.Series(cells), self.options.decimal
        is_number = series.dtype.is_numeric() or series.dtype == pl.Boolean
        if is_number or (series.dtype == pl.String and self.separator != ";" and mark != "comma"):
            plain = series.cast(pl.Float64, strict=False)
            if plain.null_count() == series.null_count():
                return plain.to_numpy(writable=True)
        text = tidy(series).str.replace("½$", ".5").str.normalize("NFKC").str.replace("−", "-")
        text = text.str.replace_all(r"(\d)[ '](\d{3})", "${1}${2}")
        group, point = ".," if (mark or self._decimal_mark(column, text)) == "comma" else ",."
        is_grouped = text.str.contains(_GROUPED.format(group, point))
        text = text.str.replace_all(group, "", literal=True).zip_with(is_grouped, text)
        text = text.str.replace(point, ".", literal=True)
        return text.cast(pl.Float64, strict=False).to_numpy(writable=True)

    def _decimal_mark(self, column: int, text: pl.Series) -> str:
        """The mark that the column's own numbers prove. 1,234 alone proves nothing."""
        marked = text.filter(text.str.contains(r"^[-+]?[\d.,]*[.,]\d+([eE][-+]?\d+)?$"))
        certain = marked.filter(~marked.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"))
        if certain.str.contains(r"^[^,]*,[^,.]*$|\..*\.").any():
            return "comma"
        # Only files with semicolons come from places that write a thousand as 1.000.
        doubts = marked if self.separator == ";" else marked.filter(marked.str.contains(","))
        if certain.is_empty() and not doubts.is_empty():
            ways = either("decimal", comma="a comma is the decimal mark", point="a point is")
            self.refuse(self.matches(column, "[.,，]"), column, ": a decimal, or thousands.", ways)
        return "point"

    def text(self, column: int, row: int) -> str:
        """One cell, cut short for a message."""
        series = self.load(column).slice(row, 1)
        return tidy(series)[0][:80] if is_flat(series) else "..."

    def first(self, rows: Mask) -> int | None:
        """The first of these rows that is still being read."""
        return int(live.argmax()) if rows.any() and (live := rows & self.live).any() else None

    def at(self, row: int | np.integer) -> str:
        return f"{self.unit.capitalize()} {self.find_lines()[row]} of {self.source}"

    def refuse(self, rows: Mask, columns: Columns, why: str, ways: Answers | None = None) -> None:
        """Stop at the first of these rows and quote its cells. `answers` make it a question."""
        if (row := self.first(rows)) is not None:
            cells = ((self.text(c, row), self.headers[c][:80]) for c in np.ravel(columns)[:6])
            quoted = (f"{repr(text) if text else 'nothing'} under {name!r}" for text, name in cells)
            cause = f"{self.at(row)} has {', '.join(quoted)}{why}"
            raise Question(cause, ways) if ways else InputError(cause)

    def doubt(self, option: str, rows: Mask, columns: Columns, reason: str) -> None:
        """Rows that may be no games are dropped or kept as `option` says, or else asked about."""
        if (way := getattr(self.options, option)) is None:
            problem = f", which may be {reason}. Such rows: {(rows & self.live).sum():,}."
            self.refuse(rows, columns, problem, either(option, drop="it is", keep="it is not"))
        self.leave_out(rows & (way == "drop"), reason)

    def leave_out(self, rows: Mask, reason: str) -> None:
        if self.first(rows) is not None:
            dropped = np.flatnonzero(rows & self.live)
            self.live[dropped] = False
            lines = tuple(self.find_lines()[dropped[:MOST_LINES_KEPT]].tolist())
            self.left_out.append(LeftOut(reason, len(dropped), lines))
        if not self.live.any():
            why = [p.sentence(self.unit) for p in self.left_out] or ["No row follows the header."]
            raise InputError(f"There are no comparisons in {self.source}. {' '.join(why)}")

    def leave_out_furniture(self) -> None:
        """Leave out empty rows, a header repeated where files were joined, and last totals."""
        self.leave_out(self.holding([""] * len(self.headers)), "nothing but lists or blanks")
        if self.has_header and any(len(header) > 1 for header in self.headers):
            self.leave_out(self.holding(self.headers), "the header again")
        last = self.live.tobytes().rfind(1)
        texts = [key(self.text(column, last)) for column in list(self.keys)[:50]]
        if " ".join(text for text in texts if text[:1].isalpha()) in TOTALS:
            self.leave_out(self.mask([last]), "totals")

    def mask(self, rows: Any) -> Mask:
        mask = np.zeros(self.height, np.bool_)
        mask[rows] = True
        return mask

    def listed(self, columns: Iterable[int], most: int = 8) -> str:
        names = [self.headers[column][:60] or "(unnamed)" for column in columns]
        return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)

    def reading(self) -> Reading:
        columns: dict[str, list[int]] = {}
        for column, role in self.roles.items():
            columns.setdefault(role, []).append(column)
        roles = {role: self.listed(own, 3) for role, own in columns.items()}
        notes = self.notes + [f"Columns not used: {self.listed(self.unused)}."] * bool(self.unused)
        rows = int(self.live.sum()) + sum(part.rows for part in self.left_out)
        about = self.source, self.layout, rows, self.unit
        told = tuple(self.left_out), tuple(notes), self.splits_games
        return Reading(*about, roles, self.meanings, *told)

    def holding(self, texts: list[str]) -> Mask:
        """The rows whose cells are these texts."""
        # Few rows survive the first column, so the others cost almost nothing.
        series = self.load(0) if texts else pl.Series()
        rows = series.is_null().arg_true()
        if series.dtype == pl.String:
            # A sieve that strips nothing: spaces sort before "!".
            rows = (series == texts[0] if texts[0] else (series < "!").fill_null(True)).arg_true()
        for column, text in enumerate(texts):
            if len(rows) and is_flat(series := self.load(column).gather(rows)):
                rows = rows.filter(tidy(series) == text)
        return self.mask(rows)


def row_hashes(columns: Iterable) -> pl.Series:
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)}).hash_rows()


def is_flat(series: pl.Series) -> bool:
    return not (series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration))

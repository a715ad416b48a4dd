"""A source as named columns, with a record of the columns used and the rows left out."""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainproof.data.labels import distinct, renumber
from chainproof.data.reading.account import MOST_LINES_KEPT, LeftOut, Reading
from chainproof.data.reading.vocabulary import key
from chainproof.errors import InputError, unknown_name
from chainproof.runtime.arrays import Floats, Indices, Mask

MAX_COLUMNS = 20_000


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

    def __getitem__(self, row: int) -> str:
        return self.values[self.codes[row]]

    def where(self, test: Callable[[str], bool]) -> Mask:
        passed = np.array([test(value) for value in self.values], np.bool_)
        return passed[self.codes] if passed.any() else np.zeros(self.codes.shape, np.bool_)

    def translated(self, meanings: Mapping[str, float]) -> Floats:
        """NaN where a value has no meaning."""
        return np.array([meanings.get(value, np.nan) for value in self.values], float)[self.codes]


def tidy(series: pl.Series) -> pl.Series:
    """Text without its padding, with accents composed and with no-break spaces as spaces."""
    text = series.cast(pl.String).fill_null("")
    if series.dtype.is_float():
        # A frame turns whole numbers into floats as soon as one of them is missing.
        return text.str.strip_suffix(".0").replace("NaN", "")
    # Polars keeps the quotes of a cell that follows a space.
    text = text.str.replace(r'^ +"([^"]*)" *$', "${1}").str.replace_all("[\u00a0\u202f]", " ")
    return text.str.strip_chars().str.normalize("NFC")


@dataclass
class Table:
    """Columns are found by name and then known by position. Rows are left out by a mask.

    `load` gives a column, and `find_lines` the line or row number of each row. `labels` maps the
    text of a subject to what it is to be called.
    """

    source: str
    headers: list[str]
    height: int
    load: Callable[[int], pl.Series]
    unit: str = "row"
    find_lines: Callable[[], NDArray[np.integer]] | None = None
    separator: str = ","
    decimal: str | None = None
    labels: Mapping[str, Hashable] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.load = functools.cache(self.load)
        self.live: Mask = np.ones(self.height, np.bool_)
        self.roles: dict[str, list[int]] = {}
        self.meanings: dict[str, float] = {}
        self.left_out: list[LeftOut] = []
        self.keys: dict[str, list[int]] = {}
        for column, header in enumerate(self.headers):
            self.keys.setdefault(key(header), []).append(column)
        self._blank_rows = self._rows_matching([""] * len(self.headers))
        self.live[self._blank_rows] = False

    @property
    def columns(self) -> list[int]:
        """Every column that is not ignored."""
        return sorted(column for same in self.keys.values() for column in same)

    @property
    def unused(self) -> list[int]:
        """The columns that have a name and no role yet."""
        used = {column for columns in self.roles.values() for column in columns}
        return [column for column in self.columns if column not in used and self.headers[column]]

    def named(self, name: str) -> int:
        """The column that a user means."""
        name = str(name).strip()
        found = [column for column in self.columns if self.headers[column] == name]
        if not (found := found or self.keys.get(key(name), [])):
            raise unknown_name("column", name, (self.headers[column] for column in self.columns))
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename one.")
        return found[0]

    def find(self, given: str | None, usual: Iterable[str] = ()) -> int | None:
        """The column given, or else the first with a usual name that has no role yet."""
        if given is not None:
            return self.named(given)
        unused = set(self.unused)
        free = (name for name in usual if name in self.keys and self.keys[name][0] in unused)
        return next(map(self.named, free), None)

    def use(self, role: str, column: int) -> int:
        self.roles.setdefault(role, []).append(column)
        return column

    def ignore(self, column: int) -> None:
        same = self.keys[key(self.headers[column])]
        same.remove(column)
        if not same:
            del self.keys[key(self.headers[column])]

    def series(self, column: int) -> pl.Series:
        series = self.load(column)
        if not is_flat(series):
            raise InputError(f"The column {self.headers[column]!r} must hold text or numbers.")
        return series

    def cells(self, column: int) -> Cells:
        return Cells.of(self.series(column))

    def text(self, column: int, row: int) -> str:
        """One cell, cut short for a message."""
        series = self.load(column).slice(row, 1)
        return tidy(series)[0][:80] if is_flat(series) else "..."

    def present(self, cells: Cells) -> list[str]:
        """The values in the rows still being read."""
        if self.live.all():
            return cells.values
        counts = np.bincount(cells.codes[self.live], minlength=len(cells.values))
        return [cells.values[code] for code in counts.nonzero()[0]]

    def first(self, rows: Mask) -> int | None:
        """The first of these rows that is still being read."""
        return int(live.argmax()) if rows.any() and (live := rows & self.live).any() else None

    def refuse(self, rows: Mask, column: int, problem: str) -> None:
        if (row := self.first(rows)) is not None:
            raise self.cell_fault(row, column, problem)

    def cell_fault(self, row: int, column: int, problem: str) -> InputError:
        """The error that quotes a cell. `problem` follows the quotation."""
        text = self.text(column, row)
        value = repr(text) if text else "nothing"
        return self.fault(row, f"has {value} under {self.headers[column][:80]!r}{problem}")

    def fault(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.unit.capitalize()} {self.lines[row]} of {self.source} {problem}")

    def leave_out(self, rows: Mask, reason: str) -> None:
        if self.first(rows) is not None:
            dropped = np.flatnonzero(rows & self.live)
            self.live[dropped] = False
            lines = tuple(self.lines[dropped[:MOST_LINES_KEPT]].tolist())
            self.left_out.append(LeftOut(reason, len(dropped), lines))

    def leave_out_furniture(self) -> None:
        """Leave out a header repeated where files were joined, and a last row of totals."""
        if any(len(header) > 1 for header in self.headers):
            self.leave_out(self.mask(self._rows_matching(self.headers)), "the header again")
        last = self.live.tobytes().rfind(1)
        if last >= 0 and self._is_total(last):
            self.leave_out(self.mask([last]), "totals")

    def require_rows(self) -> None:
        if not self.live.any():
            reasons = "; ".join(part.reason for part in self.left_out)
            why = f"every row was left out ({reasons})" if reasons else "no row follows the header"
            raise InputError(f"There are no comparisons in {self.source}: {why}.")

    def mask(self, rows: Sequence[int] | NDArray[np.integer]) -> Mask:
        mask = np.zeros(self.height, np.bool_)
        mask[rows] = True
        return mask

    @functools.cached_property
    def lines(self) -> NDArray[np.integer]:
        return np.arange(1, self.height + 1) if self.find_lines is None else self.find_lines()

    def listed(self, columns: Sequence[int], most: int = 8) -> str:
        names = [self.headers[column][:60] or "(unnamed)" for column in columns[:most]]
        return ", ".join(names) + f" and {len(columns) - most:,} more" * (len(columns) > most)

    def reading(self, layout: str) -> Reading:
        roles = {role: self.listed(columns, 3) for role, columns in self.roles.items()}
        unused = self.unused
        notes = self.notes + [f"Columns not used: {self.listed(unused)}."] * bool(unused)
        rows = self.height - len(self._blank_rows)
        left_out = tuple(self.left_out)
        return Reading(
            self.source, layout, rows, self.unit, roles, self.meanings, left_out, tuple(notes)
        )

    def _rows_matching(self, texts: list[str]) -> NDArray[np.integer]:
        # Few rows survive the first column, so the others cost almost nothing.
        rows = None
        for column, text in enumerate(texts):
            series = self.load(column) if rows is None else self.load(column).gather(rows)
            if series.dtype == pl.String and rows is None:
                # A first sieve that strips nothing: spaces sort before "!".
                rows = (series == text if text else (series < "!").fill_null(True)).arg_true()
                series = series.gather(rows)
            if series.dtype == pl.String:
                matches = series.str.strip_chars().fill_null("") == text
            else:
                matches = series.is_null() & (not text)
            rows = matches.arg_true() if rows is None else rows.filter(matches)
            if rows.is_empty():
                break
        return np.zeros(0, int) if rows is None else rows.to_numpy()

    def _is_total(self, row: int) -> bool:
        ends = {0, len(self.headers) - 1}
        totals = ("total", "totals", "grandtotal", "sum")
        if not (named := [column for column in ends if key(self.text(column, row)) in totals]):
            return False
        word = self.load(named[0])[row]
        texts = [self.load(column) for column in self.columns]
        # A subject may be called Total, but it meets another subject, and more than once.
        mentions = sum((text == word).sum() for text in texts if text.dtype == pl.String)
        others = "".join(self.text(column, row) for column in self.columns if column != named[0])
        return mentions == 1 and not any(map(str.isalpha, others))


def require_few_columns(count: int, source: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{source} has {count:,} columns, and the limit is {MAX_COLUMNS:,}.")


def is_flat(series: pl.Series) -> bool:
    return not (series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration))

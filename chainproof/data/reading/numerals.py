"""Numbers as people write them: with decimal commas, grouped digits, or words for no value."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from chainproof.data.reading.table import Table, tidy
from chainproof.data.reading.vocabulary import NO_VALUE, TRUTH
from chainproof.runtime.arrays import Floats, Mask

_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d+)?$"
_GROUPED_BY_COMMAS = _GROUPED.format(",", r"\.")
_GROUPED_BY_POINTS = _GROUPED.format(r"\.", ",")


def numbers(table: Table, column: int, optional: bool = False) -> Floats:
    """A column of finite numbers. If it is `optional`, NaN stands where a cell has no value."""
    series = table.series(column)
    values = parse_numbers(table, column, series)
    if (wrong := ~np.isfinite(values)).any():
        if optional:
            rows = np.flatnonzero(wrong)
            wrong[rows] = ~tidy(series.gather(rows)).str.to_lowercase().is_in(NO_VALUE).to_numpy()
        table.refuse(wrong, column, ", where a finite number is needed.")
    return values


def counts(table: Table, column: int, optional: bool = False) -> Floats:
    values = numbers(table, column, optional)
    table.refuse(values < 0, column, ". A count cannot be negative.")
    return values


def coded(table: Table, column: int, words: Mapping[str, float]) -> Floats:
    """A column of a few numbers or `words`. NaN stands where a cell is neither."""
    cells = table.cells(column)
    values = parse_numbers(table, column, pl.Series(cells.values, dtype=pl.String))
    meanings = zip(cells.values, values.tolist(), strict=True)
    return cells.translated({text: words.get(text.casefold(), value) for text, value in meanings})


def truth(table: Table, column: int, more: Mapping[str, float] | None = None) -> Mask:
    values = coded(table, column, {**TRUTH, **(more or {})})
    table.refuse((values != 0) & (values != 1), column, ", where true or false is needed.")
    return values == 1


def parse_numbers(table: Table, column: int, series: pl.Series) -> Floats:
    """Read some cells of a column. NaN stands where a cell is not a number."""
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        return _floats(series)
    if series.dtype == pl.String and table.separator != ";" and table.decimal != "comma":
        plain = series.cast(pl.Float64, strict=False)
        if plain.null_count() == series.null_count():
            return _floats(plain)
    text = tidy(series).str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace_all(r"(\d)[ '](\d{3})", "${1}${2}")
    if (table.decimal or _decimal_mark(table, column, text)) == "comma":
        return _floats(_ungrouped(text, _GROUPED_BY_POINTS, ".").str.replace(",", "."))
    return _floats(_ungrouped(text, _GROUPED_BY_COMMAS, ","))


def _decimal_mark(table: Table, column: int, text: pl.Series) -> str:
    """The mark that the column's own numbers prove. 1,234 alone proves nothing."""
    marked = text.filter(text.str.contains(r"^[-+]?[\d.,]*[.,]\d+([eE][-+]?\d+)?$"))
    doubtful = marked.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
    certain = marked.filter(~doubtful)
    if certain.str.contains(r"^[^,]*,[^,.]*$|\..*\.").any():
        return "comma"
    # Only files with semicolons come from places that write a thousand as 1.000.
    doubts = marked if table.separator == ";" else marked.filter(marked.str.contains(","))
    if certain.is_empty() and not doubts.is_empty():
        rows = table.cells(column).where(lambda value: value == doubts[0])
        table.refuse(
            rows,
            column,
            ", which may be a decimal or thousands. Give --decimal comma or --decimal point.",
        )
    return "point"


def _ungrouped(text: pl.Series, grouped: str, mark: str) -> pl.Series:
    return text.str.replace_all(mark, "", literal=True).zip_with(text.str.contains(grouped), text)


def _floats(series: pl.Series) -> Floats:
    return series.cast(pl.Float64, strict=False).to_numpy(writable=True)

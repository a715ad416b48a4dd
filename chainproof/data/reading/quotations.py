"""Tell a cell of several lines from two stray quotation marks, which swallow the rows between."""

from collections.abc import Iterable

import numpy as np
import polars as pl

# Among more cells of several lines than this, some have the shape of rows by chance.
_MANY = 100
_COLUMNS_COMPARED, _ROWS_COMPARED = 12, 100_000
_LINE, _NEXT = pl.col("line"), pl.col("next")


def quotes_pair_up(data: bytes, separator: str) -> bool:
    """Whether quotation marks open and close only at the edges of cells. Polars does not check."""
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    outside = text.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip")
    return len(quotes) % 2 == 0 and not outside.tobytes().strip(f'"\r\n{separator}'.encode())


def swallowing_row(grid: pl.DataFrame, separator: str) -> int | None:
    """The first row with a line break that may be the end of one row and the start of another."""
    rows: list[int] = []
    for at, column in enumerate(grid):
        if (is_long := column.str.contains("\n", literal=True)).any():
            breaks = _line_breaks(column, is_long, separator)
            found = breaks.filter(_is_between_rows(grid, at, is_long.sum() > _MANY))
            rows += found.select("row").collect()["row"].to_list()
    return min(rows, default=None)


def _line_breaks(column: pl.Series, is_long: pl.Series, separator: str) -> pl.LazyFrame:
    """The cells that would stand before each break, and after it."""
    lines = pl.LazyFrame({"row": is_long.arg_true(), "line": column.filter(is_long)})
    lines = lines.with_columns(_LINE.str.split("\n")).explode("line")
    lines = lines.with_columns(
        _LINE.str.strip_suffix("\r"), has=_LINE.str.contains(separator, literal=True)
    )
    # A blank line may stand between two rows.
    lines = lines.filter(
        (_LINE != "") | pl.col("row").is_first_distinct() | pl.col("row").is_last_distinct()
    )
    breaks = lines.with_columns(next=_LINE.shift(-1)).filter(
        pl.col("row").diff(-1) == 0, pl.col("has") | pl.col("has").shift(-1)
    )
    return breaks.select("row", _LINE.str.split(separator), _NEXT.str.split(separator))


def _is_between_rows(grid: pl.DataFrame, quoted: int, are_many: bool) -> pl.Expr:
    """The other columns' cells are all there and in shape, or two of them are familiar words."""
    others = sorted({*range(grid.width)} - {quoted}, key=lambda at: min(at, grid.width - at))
    cells, seen, words = [], [], []
    for at in others[:_COLUMNS_COMPARED]:
        seen.append(values := grid[:_ROWS_COMPARED, at].fill_null("").unique())
        # The piece that holds a quotation mark is no cell of another column.
        before = pl.when(_LINE.list.len() > grid.width - at).then(_cell(_LINE, at - grid.width))
        after = pl.when(_NEXT.list.len() > at + 1).then(_cell(_NEXT, at))
        cells.append(after if at < quoted else before)
        # Rows may be short, so words are sought from both ends.
        known = values.filter(values.str.contains(r"\pL")).implode()
        words.append(_cell(_NEXT, at).is_in(known) | before.is_in(known))
    columns = [*zip(cells, seen, strict=True)]
    familiar = _how_many(cell.is_in(values.implode()) for cell, values in columns)
    may_be_row = 2 * familiar >= len(columns) * are_many
    in_shape = _how_many(
        _shape(pl.when(may_be_row).then(cell)).is_in(
            _shape(pl.lit(values).append(pl.lit(""))).implode()
        )
        for cell, values in columns
    )
    return (in_shape >= max(len(columns) - (len(columns) > 3), 1)) | (_how_many(words) > 1)


def _cell(line: pl.Expr, at: int) -> pl.Expr:
    return line.list.get(at, null_on_oob=True)


def _how_many(tests: Iterable[pl.Expr]) -> pl.Expr:
    return pl.sum_horizontal(pl.lit(0), *tests)


def _shape(text: pl.Expr) -> pl.Expr:
    """Words and numbers, each as one letter. Prose has a space after a comma, which stays."""
    return text.str.replace(r"(?s)\pL.*", "a").str.replace_all(r"[-+]?\d[\d.]*", "9")

"""Tell a cell of several lines from two stray quotation marks, which swallow the rows between."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

# Among more cells of several lines than this, some have the shape of rows by chance.
_MANY = 100
_COLUMNS_COMPARED, _ROWS_COMPARED = 12, 100_000
_RECORD = re.compile(r'(?:(?<![^\n\t;,|])"(?:[^"]|"")*+"(?![^\n\t;,|])|[^\n])+')
_LINE, _NEXT = pl.col("line"), pl.col("next")


def first_records(lines: Iterator[str], most: int) -> Iterator[tuple[int, str]]:
    """Each row's line and its text on one line, before the separator is known."""
    head, is_cut = "".join(itertools.islice(lines, most)), next(lines, None) is not None
    line, seen = 1, 0
    # The head may end within a cell.
    head = head.removesuffix("\n") + '"' * (is_cut and head.count('"') % 2)
    for record in _RECORD.finditer(head):
        line, seen = line + head.count("\n", seen, record.start()), record.start()
        if record[0].strip():
            yield line, record[0].replace("\n", " ")


def quotes_pair_up(data: bytes, separator: str) -> bool:
    """Whether quotation marks open and close only at the edges of cells. Polars does not check."""
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    outside = text.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip")
    return len(quotes) % 2 == 0 and not outside.tobytes().strip(f'"\r\n{separator}'.encode())


def swallowing_row(grid: pl.DataFrame, separator: str, is_padded: bool) -> int | None:
    """The first row with a line break that may be the end of one row and the start of another."""
    if is_padded:
        grid = grid.select(pl.all().str.replace_all(f"(^|[{separator}]) +", "${1}"))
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
    full: list[pl.Expr] = []
    short: list[pl.Expr] = []
    seen, words = [], []
    for at in others[:_COLUMNS_COMPARED]:
        seen.append(values := grid[:_ROWS_COMPARED, at].fill_null("").unique())
        # The piece that holds a quotation mark is no cell of another column.
        before = pl.when(_LINE.list.len() > grid.width - at).then(_cell(_LINE, at - grid.width))
        after = pl.when(_NEXT.list.len() > at + 1).then(_cell(_NEXT, at))
        # A row may leave out its last cells, where others have those blank.
        onward = _cell(_LINE, max(at - quoted, 0))
        onward = onward.fill_null("") if "" in values else onward
        full.append(after if at < quoted else before)
        short.append(after if at < quoted else onward)
        known = values.filter(values.str.contains(r"\pL")).implode()
        words.append(_cell(_NEXT, at).is_in(known) | before.is_in(known))
    may_be_short = any(
        "" in values for at, values in zip(others, seen, strict=False) if at > quoted
    )
    layouts = [full, short] if may_be_short else [full]
    fits = (_are_in_shape(cells, seen, are_many) for cells in layouts)
    return pl.any_horizontal(_how_many(words) > 1, *fits)


def _are_in_shape(cells: list[pl.Expr], seen: list[pl.Series], are_many: bool) -> pl.Expr:
    """Each is like the values seen in its column, but perhaps for one of four or more."""
    columns = [*zip(cells, seen, strict=True)]
    familiar = _how_many(cell.is_in(values.implode()) for cell, values in columns)
    may_be_row = 2 * familiar >= len(columns) * are_many
    shapes = (_shape(pl.lit(values).append(pl.lit(""))).implode() for values in seen)
    in_shape = _how_many(
        _shape(pl.when(may_be_row).then(cell)).is_in(own)
        for cell, own in zip(cells, shapes, strict=True)
    )
    return in_shape >= max(len(cells) - (len(cells) > 3), 1)


def _cell(line: pl.Expr, at: int) -> pl.Expr:
    return line.list.get(at, null_on_oob=True)


def _how_many(tests: Iterable[pl.Expr]) -> pl.Expr:
    return pl.sum_horizontal(pl.lit(0), *tests)


def _shape(text: pl.Expr) -> pl.Expr:
    """Words and numbers, each as one letter. Prose has a space after a comma, which stays."""
    return text.str.replace(r"(?s)^( ?).*\pL.*", "${1}a").str.replace_all(r"[-+]?\d[\d.]*", "9")

"""Delimited text as a table.

Polars reads every cell as text, because its guesses at types would mangle names such as 000.
What it refuses goes to the standard library, which forgives more and can name the line at fault.
"""

import csv
import io
import itertools
from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainproof.data.reading.files import File
from chainproof.data.reading.table import Table, require_few_columns, tidy
from chainproof.data.reading.vocabulary import is_usual_header
from chainproof.errors import InputError
from chainproof.runtime.memory import require_memory

Row = tuple[int, list[str]]

_HEAD_ROWS = 50
# The rarer a separator is inside names and numbers, the earlier it stands.
_SEPARATORS = "\t;,|"


def delimited_table(file: File) -> Table:
    head, source = file.head, file.name
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(_head_rows(head, candidate)))
    rows = _head_rows(head, separator)
    if not rows:
        raise InputError(f"There are no comparisons in {source}: it is empty.")
    line, cells = _header(rows)
    require_few_columns(len(cells), source)
    # Short and blank lines are padded to the full width.
    require_memory(16 * len(cells) * file.estimated_lines + file.size, f"Reading {source}")
    schema = {str(column): pl.String for column in range(len(cells))}
    frame = _by_polars(file, separator, line, schema)
    if frame is None:
        frame, lines = _by_csv(file, separator, line, schema)
    else:
        lines = None
    body = frame.slice(1)

    def find_lines() -> NDArray[np.integer]:
        return (_lines_spanned(frame, line) if lines is None else lines)[1:]

    headers = tidy(pl.Series(cells)).to_list()
    table = Table(source, headers, body.height, body.to_series, "line", find_lines, separator)
    if any(above < line and not text[0].startswith("#") for above, text in rows):
        table.notes.append(f"The header is on line {line}; the lines above it were skipped.")
    return table


def _head_rows(head: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    while len(rows) < _HEAD_ROWS:
        try:
            cells = next(reader)
        except (StopIteration, csv.Error):
            break
        if any(map(str.strip, cells)):
            rows.append((line, cells))
        line = reader.line_num + 1
    return rows


def _regularity(rows: list[Row]) -> int:
    """How many rows share one width above 1."""
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _header(rows: list[Row]) -> Row:
    """The first line that spans the table, unless a better one follows with the usual names."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    typical = sorted(filled)[len(filled) // 2]
    spanning = (
        at
        for at, (_, cells) in enumerate(rows)
        if filled[at] > 1 and 3 * filled[at] >= 2 * typical and not cells[0].startswith("# ")
    )
    first = next(spanning, 0)
    for at, (line, cells) in enumerate(rows):
        stands_out = at <= first or filled[at] > filled[first] or line > rows[at - 1][0] + 1
        if stands_out and is_usual_header(cells[:1000]):
            return line, cells
    return rows[first]


def _by_polars(
    file: File, separator: str, line: int, schema: dict[str, Any]
) -> pl.DataFrame | None:
    # Polars does not take a lone carriage return for the end of a line.
    first_lines = itertools.islice(io.StringIO(file.head, newline=""), line)
    if any(text.endswith("\r") for text in first_lines):
        return None
    try:
        return pl.read_csv(
            file.content,
            has_header=False,
            separator=separator,
            skip_lines=line - 1,
            schema=schema,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None


def _lines_spanned(frame: pl.DataFrame, first: int) -> NDArray[np.integer]:
    breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    spans = frame.select(breaks).to_series().to_numpy().astype(np.int64) + 1
    return first + np.cumsum(spans) - spans


def _by_csv(
    file: File, separator: str, first: int, schema: dict[str, Any]
) -> tuple[pl.DataFrame, NDArray[np.integer]]:
    stream = itertools.islice(io.StringIO(file.text(), newline=""), first - 1, None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    width = len(schema)
    rows, lines = [], [first]
    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])):
                raise csv.Error(
                    f"it has {len(cells)} cells and the header has {width}. "
                    f"Put quotes around a value that holds {separator!r}"
                )
            if any(map(str.strip, cells)):
                rows.append(cells[:width] + [""] * (width - len(cells)))
                lines.append(0)
            lines[-1] = first + reader.line_num
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quotation mark is never closed")
        raise InputError(f"Cannot read line {lines[-1]} of {file.name}: {cause}.") from None
    return pl.DataFrame(rows, schema, orient="row"), np.array(lines[:-1])

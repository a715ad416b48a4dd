"""Open any source as a table."""

import io
import itertools
import os
import re
from typing import Any

import numpy as np
import polars as pl

from chainproof.data.reading import delimited, frames
from chainproof.data.reading.files import File
from chainproof.data.reading.options import Question, ReadOptions
from chainproof.data.reading.preflib import preflib_table
from chainproof.data.reading.table import Table
from chainproof.data.reading.vocabulary import is_usual_header
from chainproof.errors import InputError, unknown_name
from chainproof.runtime.memory import require_memory

# The formats that are not read, by the file's name or else by a line of its text.
_REFUSED = {
    r'\A.*\.pgn$|^\[(Event|Site|White) "': "PGN. Export its tags White, Black and Result as CSV",
    r"\A.*\.cat$|^# DATA TYPE: cat": "PrefLib's .cat, which holds categories and not orders",
    r"\A.*\.wmd$|^# DATA TYPE: wmd": "PrefLib's .wmd, which holds a matching and not orders",
    r"\A.*\.(zip|bz2|xz|zst|7z|tar|tgz)$": "an archive. Unpack it first",
}


def open_table(source: Any, options: ReadOptions) -> Table:
    if isinstance(source, File):
        return _file_table(source, options)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return frames.polars_table(source.lazy().collect(), "the data frame")
    # Known by their methods, so that neither library is imported to ask.
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return frames.pandas_table(source, "the data frame")
    if hasattr(source, "is_multigraph"):
        return frames.graph_table(source)
    advice = "Give a path, a data frame or a networkx graph, or use Comparisons.from_arrays."
    raise InputError(f"Cannot read a {type(source).__name__}. {advice}")


def _file_table(file: File, options: ReadOptions) -> Table:
    name = file.name.lower()
    if file.start.startswith(b"PAR1"):
        return _listing_blanks(_parquet_table(file))
    if file.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and not name.endswith(".zip"):
        return _workbook_table(file, options)
    for pattern, what in _REFUSED.items():
        if re.search(pattern, f"{name}\n{file.start.decode('utf-8-sig', 'replace')}", re.M):
            raise InputError(f"Cannot read {file.name}: it is {what}.")
    if options.encoding is not None or b"\0" in file.start:
        file = File(file.name, file.text(options.encoding or "UTF-8").encode(errors="replace"))
    start = file.start.decode("utf-8-sig", "replace")
    if start.startswith("%%MatrixMarket"):
        return _matrix_market_table(file, options)
    if re.match(r'\s*(\[\s*)?\{\s*["}]', start) or name.endswith((".json", ".jsonl", ".ndjson")):
        return _listing_blanks(frames.json_table(file))
    if re.search(r"\.[st]o[ci]$", name) or re.search(r"(?i)# DATA TYPE: *[st]o[ci]\b", start):
        return preflib_table(file)
    return delimited.delimited_table(file, options)


def _listing_blanks(table: Table) -> Table:
    """Where lists are skipped, a row that seems blank may have held a comparison."""
    is_blank, table.live = ~table.live, np.ones(table.height, np.bool_)
    table.leave_out(is_blank, "nothing but lists or blanks")
    return table


def _parquet_table(file: File) -> Table:
    # Without this, a column in a zone such as +05:30 makes Polars panic, even if it is not read.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    try:
        scan = pl.scan_parquet(file.content, glob=False)
        # Lists, such as whole conversations, are most of a dump and of no use here.
        flat = [at for at, kind in enumerate(scan.collect_schema().dtypes()) if kind != pl.List]
        rows = scan.select(pl.len()).collect().item()
        require_memory(16 * rows * len(flat), f"Reading {file.name}")
        return frames.polars_table(scan.select(pl.nth(flat)).collect(), file.name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _unreadable(file, "Parquet", error) from None


def _workbook_table(file: File, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets, tops = {}, {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        if options.sheet not in (None, *book.sheet_names):
            raise unknown_name("sheet", str(options.sheet), book.sheet_names)
        for name in [options.sheet] if options.sheet else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheets[name] = sheet.to_python(skip_empty_area=False)
            filled = ((at, [*map(str, row)]) for at, row in enumerate(rows, 1) if {*row} - {""})
            if head := list(itertools.islice(filled, delimited.HEAD_ROWS)):
                tops[name] = delimited.first_row(head, file.name)
    except CalamineError as error:
        raise _unreadable(file, "a workbook", error) from None
    fitting = [name for name in tops if is_usual_header(tops[name][1])] or list(tops)
    if len(fitting) != 1:
        answers = {name: f"{name!r} holds the comparisons" for name in fitting}
        raise Question.of(f"{file.name} has {len(fitting)} sheets with tables.", "sheet", **answers)
    first, _ = tops[name := fitting[0]]
    columns = map(frames.as_text, zip(*sheets[name][first - 1 :], strict=True))
    table = delimited.grid_table(file.name, pl.DataFrame(list(columns)), first, options)
    table.unit, numbers = "row", first + table.has_header + np.arange(table.height)
    table.find_lines = lambda: numbers
    table.notes.append(f"The table starts in row {first} of the sheet {name!r}.")
    if others := [repr(other) for other in tops if other != name]:
        table.notes.append(f"Sheets not read: {', '.join(others)}.")
    return table


def _matrix_market_table(file: File, options: ReadOptions) -> Table:
    """A symmetric matrix says who met whom, and any other counts its rows' wins."""
    from scipy import io as formats
    from scipy import sparse

    try:
        n, width, entries, _, kind, _ = formats.mminfo(io.BytesIO(file.data))
        if n != width or kind == "complex":
            raise ValueError(f"it must be square and real, and is {n:,} by {width:,} and {kind}")
        require_memory(300 * n + 100 * entries, f"Reading {file.name}")
        matrix = sparse.csr_array(formats.mmread(io.BytesIO(file.data), spmatrix=False))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise _unreadable(file, "Matrix Market", error) from None
    is_symmetric = options.mirrored != "keep" and not (matrix != matrix.T).nnz
    cells = (sparse.tril(matrix) if is_symmetric else matrix).tocoo()
    ends = ["a", "b"] if is_symmetric else ["winner", "loser"]
    row, column = ends[::-1] if options.rows == "losers" else ends
    frame = pl.DataFrame({row: cells.row + 1, column: cells.col + 1, "count": cells.data})
    table = frames.polars_table(frame, file.name)
    table.graph = "undirected" if is_symmetric else "directed"
    table.find_lines = lambda: cells.row + 1
    table.labels = {str(node): str(node) for node in range(1, n + 1)}
    table.notes.append(f"It is {table.graph}. An entry's row is {row}, and its column {column}.")
    return table


def _unreadable(file: File, kind: str, error: BaseException) -> InputError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"Cannot read {file.name} as {kind}: {cause}.")

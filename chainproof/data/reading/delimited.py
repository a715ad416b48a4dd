"""Delimited text as a table.

Polars reads every cell as text, because its guesses at types would mangle names such as 000.
What it refuses or may have misread goes to the standard library, which can name the line at fault.
"""

import contextlib
import csv
import functools
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from chainproof.data.reading.options import Question, ReadOptions, either
from chainproof.data.reading.quotations import first_records, quotes_pair_up, swallowing_row
from chainproof.data.reading.table import SourceTable, tidy
from chainproof.data.reading.vocabulary import NO_VALUE, is_usual_header, key, place
from chainproof.errors import InputError
from chainproof.runtime.arrays import Indices, Mask
from chainproof.runtime.memory import require_memory

MAX_LINE_BYTES, MAX_COLUMNS, HEAD_ROWS = 10**7, 20_000, 50
# The rarer a separator is inside names and numbers, the earlier it stands.
_SEPARATORS = "\t;,|"
_REMARKS = ("# ", "% ")
_COMMENTS = dict.fromkeys(_SEPARATORS, _REMARKS) | {" ": ("#", "%")}
_read_csv = functools.partial(pl.read_csv, has_header=False)
_csv = functools.partial(csv.reader, skipinitialspace=True)
_is_number = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?").fullmatch
# A line's number and its cells.
Row = tuple[int, list[str]]


def delimited_table(source: str, data: bytes, options: ReadOptions) -> SourceTable:
    if b"\r" in data and data.count(b"\r") > data.count(b"\r\n"):
        # Polars does not take a lone carriage return for the end of a line.
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    _require_short_lines(source, data)
    edges = re.match(rb"(?:[#%].*\n)*((?:\d+[ \t]\d+\r?\n)+)", data[:4096])
    if edges and b" " in edges[1] and b"\t" in edges[1]:
        # An edge list may mix spaces and tabs.
        data = data.replace(b"\t", b" ")
    if re.match(rb"\S+ \S+ \{('weight': \S+)?\}\r?\n", data):
        # networkx writes each edge's attributes as a dictionary.
        data = re.sub(rb" \{(?:'weight':( \S+))?\}", rb"\1", data)
    separator, rows = _head(data)
    first, cells = _first_row(rows, source)
    below = [row for line, row in rows if line > first]
    row_names = [row[0] for row in below if len(row) == len(cells) + 1 and row[-1]]
    if below[1:] and row_names in (cells[: len(below)], [str(k + 1) for k in range(len(below))]):
        # R writes no heading for its column of row names.
        *above, table_text = data.split(b"\n", first - 1)
        data, cells = b"\n".join([*above, f'""{separator}'.encode() + table_text]), ["", *cells]
    elif options.layout == "orders":
        cells = max(cells, *below, [], key=len)
    schema = dict.fromkeys(map(str, range(width := len(cells))), pl.String)
    # Short and blank lines are padded to the full width.
    cells_a_byte = width * data.count(b"\n", 0, 2**20) / min(len(data), 2**20)
    require_memory((16 * cells_a_byte + 1) * len(data), f"Reading {source}")
    grid = None
    # Polars does not take several spaces for one.
    if not (separator == " " and b"  " in data):
        with contextlib.suppress(pl.exceptions.PolarsError):
            grid = _read_csv(data, schema=schema, separator=separator, skip_lines=first - 1)
    # Only a quotation can make one row of several lines.
    lines = b'"' in data and data.count(b"\n", 0, -1) + 2 - first
    if grid is None or (lines > grid.height and not quotes_pair_up(data, separator)):
        grid = pl.DataFrame([*_rows(source, data, separator, first, width)], schema, orient="row")
    table = _grid_table(source, grid, first, options)
    table.separator, table.titles = separator, [*itertools.islice(_lines(data), first - 1)]
    may_swallow = lines > grid.height and not options.multiline and table.height
    is_padded = f"{separator} " in next(itertools.islice(_lines(data), first - 1, None), "")
    if may_swallow and (row := swallowing_row(grid, separator, is_padded)) is not None:
        where = table.at(max(row - table.has_header, 0))
        cause = f"{where} opens a quotation that runs on over lines which look like rows."
        raise InputError(f"{cause} If they are not, add --multiline")
    if any(line < first and not text[0].startswith(("#", "%")) for line, text in rows):
        table.notes.append(f"The table starts on line {first}; the lines above it were skipped.")
    blocks = np.flatnonzero(table.live[1:] > table.live[:-1]) + 1
    table.find_strays = functools.partial(_strays, data, width, blocks)
    _leave_out_comments(table, data)
    sizes = re.fullmatch("([0-9]{1,18}) ([0-9]{1,18})", " ".join(cells))
    if sizes and width == 2 and not options.given("header", "layout"):
        n, m, rest = int(sizes[1]), int(sizes[2]), np.flatnonzero(table.live)[1:]
        if n != m == len(rest) and len(np.unique(table.cells(0, 1).codes[:, rest])) <= n:
            cause = f"{table.at(0)} may be an edge, or say that {n:,} nodes have {m:,} edges."
            raise Question(cause, either("header", yes="it gives the sizes", no="it is an edge"))
    return table


def _leave_out_comments(table: SourceTable, data: bytes) -> None:
    """A # may also start a name or an id, as in #1 or #ff0000. In quotes it always does."""
    starts, marks = table.load(0), _COMMENTS[table.separator]
    if table.separator == "|":
        table.leave_out(table.matches(0, r"^\s*:?-{3,}:?\s*$"), "a rule")
    rows = (starts.str.starts_with("#") | starts.str.starts_with("%")).arg_true().to_numpy()
    if len(rows) and table.options.comments != "keep":
        lines = data.splitlines()
        texts = np.array([lines[at - 1].decode() for at in table.find_lines()[rows]], object)
        table.titles += [*texts[:HEAD_ROWS]]
        table.leave_out(table.mask(rows[[f"{t} ".startswith(marks) for t in texts]]), "a comment")
        is_marked = table.mask(rows[[text.startswith("#") for text in texts]])
        table.doubt("comments", is_marked & (table.live > is_marked).any(), 0, "a comment")


def _strays(
    data: bytes, width: int, blocks: np.ndarray, table: SourceTable, sides: Indices
) -> Mask:
    """Rows that lack a cell and bring a new name, and a last block that starts with two."""
    strays = table.load(len(table.headers) - 1).is_null().to_numpy() & table.live
    if not strays.any() and len(blocks) != 1:
        return strays
    is_new = (np.bincount(sides.ravel()) == 1)[sides]
    # Two ditto marks side by side make one cell, which holds the separator.
    has_dittos = np.zeros(table.height, np.bool_)
    for column in table.keys if b'"' in data else ():
        has_dittos |= table.matches(column, rf"^\s*[{table.separator}]\s*$")
    if len(rows := np.flatnonzero(strays := strays & (is_new.any(axis=0) | has_dittos))):
        lines, mark = data.splitlines(), table.separator.encode()
        marks = np.array([lines[at - 1].count(mark) for at in table.find_lines()[rows]])
        strays[rows] = marks - has_dittos[rows] < width - 1
    if len(blocks) == 1 and table.live[: blocks[0]].any() and is_new[:, blocks[0]].all():
        strays[blocks[0] :] = True
    return strays


def _require_short_lines(source: str, data: bytes) -> None:
    at = 0
    while (stop := at + MAX_LINE_BYTES) < len(data):
        if (end := data.rfind(b"\n", at, stop)) < 0:
            line = data.count(b"\n", 0, at) + 1
            raise InputError(f"Line {line} of {source} is longer than the limit of 10 MB.")
        at = end + 1
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8")


def _head(data: bytes) -> tuple[str, list[Row]]:
    """The separator that gives the most rows one width, and the first rows that it gives."""
    lines = [*first_records(_lines(data), 1000)]
    plain = [at for at, text in lines if not text.startswith(_REMARKS)][:HEAD_ROWS] or [0]
    heads, regular = {}, {}
    for mark in _SEPARATORS + " ":
        own = [(at, t) for at, t in lines if at <= plain[-1] and (mark != " " or t[0] not in "#%")]
        rows = [(at, [*map(str.strip, next(_csv([text], delimiter=mark)))]) for at, text in own]
        heads[mark] = [(at, cells) for at, cells in rows if any(cells)]
        widths = Counter(len(cells) for at, cells in heads[mark] if at in plain and cells[1:])
        regular[mark] = max(widths.values(), default=0)
    best = max(_SEPARATORS, key=regular.__getitem__)
    is_spaced = 2 * regular[best] < regular[" "] and all(cells[1:] for _, cells in heads[" "])
    return (" ", heads[" "]) if is_spaced else (best, heads[best])


def _rows(source: str, data: bytes, separator: str, first: int, width: int) -> Iterator[list]:
    require_memory(10 * len(data), f"Reading {source}")
    lines = itertools.islice(_lines(data), first - 1, None)
    reader, line = _csv(lines, delimiter=separator, strict=True), first
    comments = _COMMENTS[separator]
    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])) and not cells[0].startswith(comments):
                cause = f"has {len(cells)} cells, and the first row has {width}. Put quotes around"
                raise InputError(f"Line {line} of {source} {cause} a value with {separator!r}.")
            yield [*cells[:width], *[None] * (width - len(cells))]
            line = first + reader.line_num
    except csv.Error:
        cause = "opens a quotation that is never closed, or is closed in the middle of a cell"
        raise InputError(f'Line {line} of {source} {cause}. Write a mark in it as "".') from None


def _first_row(rows: list[Row], source: str) -> Row:
    """The first row that spans the table, unless a better one follows with the usual names."""
    if not rows:
        raise InputError(f"There are no comparisons in {source}: it is empty.")
    filled = [sum(map(bool, cells)) * (not cells[0].startswith(_REMARKS)) for _, cells in rows]
    typical = np.median([count for count in filled if count] or 0)
    # A title's first word does not come up again, as a subject does.
    uses = Counter(cell for _, cells in rows for cell in {*cells[:2]} if cell)
    is_game = [not any(uses[cell] < 2 for cell in cells[:2]) for _, cells in rows]
    spans = (at for at, n in enumerate(filled) if n > 1 and (n >= 2 * typical / 3 or is_game[at]))
    first = next(spans, 0)
    if (width := len(rows[first][1])) > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    for at, (line, cells) in enumerate(rows):
        stands_out = at <= first or filled[at] > filled[first] or line > rows[at - 1][0] + 1
        if stands_out and is_usual_header(cells):
            return line, cells
    return rows[first]


def _grid_table(source: str, grid: pl.DataFrame, first: int, options: ReadOptions) -> SourceTable:
    """`grid` starts at the table's first row, which is on line `first`."""
    unnamed = [series for series in grid if not ((series[0] or "").strip() or options.layout)]
    grid = grid.drop(series.name for series in unnamed if (tidy(series) == "").all())
    top = tidy(pl.Series(grid.row(0), dtype=pl.String)).to_list()
    has_header = (options.header or _header(source, top, grid, options)) == "yes"
    body, headers = (grid[1:], top) if has_header else (grid, list(map(str, range(grid.width))))
    table = SourceTable(source, headers, body.height, body.to_series, "line")
    table.live &= ~table.holding([""] * len(headers))
    starts = functools.cache(lambda: first + np.cumsum(np.append(0, _line_breaks(grid) + 1)))
    table.options, table.has_header = options, has_header
    table.find_lines = lambda: starts()[has_header:-1]
    table.notes += ["There is no header, so the columns are numbered from 0."] * (not has_header)
    return table


def _line_breaks(grid: pl.DataFrame) -> np.ndarray:
    found = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    return grid.select(found).to_series().to_numpy().astype(np.int64)


def _header(source: str, top: list[str], grid: pl.DataFrame, options: ReadOptions) -> str:
    """A header is unlike what stands below it, and a comparison's subjects come up again."""
    if is_usual_header(top) or len(top) < 2 or place(key(top[0])):
        return "yes"
    below = [tidy(series).to_list() for series in grid[1:HEAD_ROWS, :HEAD_ROWS]]
    if options.layout == "matrix" and all(map(_is_number, top[1:])):
        has_labels = not _is_number(top[0]) and top[1:3] == below[0][:2]
        return "yes" if has_labels or (tidy(grid.to_series(-1)) != "").sum() > len(top) else "no"
    ends = [tidy(series) for series in grid[:100_000, : 20 if options.layout == "orders" else 2]]
    is_other = (ends[0] != top[0]) | (ends[1] != top[1])
    again = [name for name in top[:2] if any(name in end.filter(is_other) for end in ends)]
    for name, cells in zip(top, below, strict=False):
        kinds = [bool(_is_number(cell)) for cell in cells if cell.lower() not in NO_VALUE]
        is_unlike = kinds and bool(_is_number(name)) != (2 * sum(kinds) >= len(kinds))
        if not top[0] or (is_unlike and name.lower() not in NO_VALUE and name not in again):
            return "yes"
    has_number, is_told = any(map(_is_number, top)), bool(options.given("a", "winner", "layout"))
    # The header of the plain edge list may also be its first edge, between a and b.
    if top == ["a", "b"]:
        is_told = is_told or not again or source.lower().endswith(".csv")
    elif again or (has_number and options.layout != "ranks") or "0" in (options.a, options.winner):
        return "no"
    if not has_number and (len(top) > 2 or is_told):
        return "yes"
    cause = f"The first row, {', '.join(top)[:80]!r}, may be a header or a comparison."
    raise Question(cause, either("header", yes="it is a header", no="it is a comparison"))

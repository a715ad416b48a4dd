"""Open any source as a table."""

import codecs
import contextlib
import gzip
import io
import itertools
import math
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from chainproof.data.reading import delimited, frames
from chainproof.data.reading.options import Question, ReadOptions, either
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
_EXAMPLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("examples/*.csv"))}


class File(NamedTuple):
    """`content` is a path, or the bytes of a compressed file or of a pipe."""

    name: str
    content: Path | bytes

    def read(self, size: int = -1) -> bytes:
        if isinstance(self.content, bytes):
            return self.content if size < 0 else self.content[:size]
        require_memory(2 * self.content.stat().st_size * (size < 0), f"Reading {self.name}")
        with self.content.open("rb") as stream:
            return stream.read(size)


def located(source: Any) -> Any:
    """The file at a path, in a form that can be read again. Other sources stay as they are."""
    if not isinstance(source, str | os.PathLike):
        return source
    if (name := os.fspath(source)).startswith("example:"):
        if (example := name.removeprefix("example:")) not in _EXAMPLES:
            raise unknown_name("example", example, _EXAMPLES)
        return File(name, _EXAMPLES[example])
    path = Path(name).expanduser()
    try:
        if not os.access(path, os.R_OK) or not (path.is_file() or path.is_fifo()):
            why = "it is not a readable file" if path.exists() else "there is no such file"
            raise InputError(f"Cannot read {name[:300]}: {why}.")
        if path.suffix.lower() != ".gz":
            return File(path.name, path.read_bytes() if path.is_fifo() else path.absolute())
        with gzip.open(path) as stream, io.BytesIO() as content:
            # A small file can hold a huge one, and does not reliably state its size.
            while content.write(stream.read(2**24)):
                require_memory(4 * content.tell(), f"Reading {path.name}")
            return File(path.stem, content.getvalue())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _unreadable(path.name, "gzip", error) from None
    except OSError as error:
        raise InputError(f"Cannot read {name[:300]}: {error.strerror}.") from None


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
    name, start = file.name.lower(), file.read(4096)
    if start.startswith(b"PAR1"):
        return _parquet_table(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and not name.endswith(".zip"):
        return _workbook_table(file, options)
    for pattern, what in _REFUSED.items():
        if re.search(pattern, f"{name}\n{start.decode('utf-8-sig', 'replace')}", re.M):
            raise InputError(f"Cannot read {file.name}: it is {what}.")
    start = (data := _as_utf8(file, options.encoding))[:4096]
    if start.startswith(b"%%MatrixMarket"):
        return _matrix_market_table(file.name, data, options)
    if re.match(rb'\s*(\[\s*)?\{\s*["}]', start) or name.endswith((".json", ".jsonl", ".ndjson")):
        return frames.json_table(file.name, data)
    if re.search(r"\.[st]o[ci]$", name) or re.search(rb"(?i)# DATA TYPE: *[st]o[ci]\b", start):
        return preflib_table(file.name, data.decode())
    return delimited.delimited_table(file.name, data, options)


def _as_utf8(file: File, encoding: str | None) -> bytes:
    """A file's text, with no byte-order mark. Files that were joined have one at each joint."""
    data, line, mark = file.read(), 1, codecs.BOM_UTF8
    try:
        if encoding:
            require_memory(8 * len(data), f"Reading {file.name}")
            data = data.decode(encoding).encode(errors="replace")
        # Checked a part at a time, since text takes up to four bytes for each character.
        for part in re.finditer(rb"(?s).{1,999999}[^\n]*", b"" if data.isascii() else data):
            line += part[0].decode().count("\n")
        if data.startswith(mark):
            data = data.removeprefix(mark).replace(b"\n" + mark, b"\n")
        if b"\0" not in data[:100]:
            return data
        line = 1
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {str(encoding)[:80]!r}.") from None
    advice = "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
    raise InputError(f"Line {line} of {file.name} is not {encoding or 'UTF-8'} text. {advice}")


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
        raise _unreadable(file.name, "Parquet", error) from None


def _workbook_table(file: File, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    data, sheets, tops = file.read(), {}, {}
    # A small workbook can hold huge sheets. The older format is no archive.
    with contextlib.suppress(zipfile.BadZipFile):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        require_memory(4 * sum(part.file_size for part in parts), f"Reading {file.name}")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet not in (None, *book.sheet_names):
            raise unknown_name("sheet", str(options.sheet), book.sheet_names)
        for name in [options.sheet] if options.sheet else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            require_memory(50 * math.prod(sheet.end or (0,)), f"Reading {file.name}")
            rows = sheets[name] = sheet.to_python(skip_empty_area=False)
            filled = ((at, [*map(str, row)]) for at, row in enumerate(rows, 1) if {*row} - {""})
            if head := list(itertools.islice(filled, delimited.HEAD_ROWS)):
                tops[name] = delimited.first_row(head, file.name)
    except CalamineError as error:
        raise _unreadable(file.name, "a workbook", error) from None
    fitting = [name for name in tops if is_usual_header(tops[name][1])] or list(tops)
    if len(fitting) != 1:
        answers = either("sheet", **{name: f"{name!r} holds the comparisons" for name in fitting})
        raise Question(f"{file.name} has {len(fitting)} sheets with tables.", answers)
    first, _ = tops[name := fitting[0]]
    columns = map(frames.as_text, zip(*sheets[name][first - 1 :], strict=True))
    table = delimited.grid_table(file.name, pl.DataFrame(list(columns)), first, options)
    table.unit, numbers = "row", first + table.has_header + np.arange(table.height)
    table.find_lines = lambda: numbers
    table.titles += [name, *(str(cell) for row in sheets[name][: first - 1] for cell in row)]
    table.notes.append(f"The table starts in row {first} of the sheet {name!r}.")
    if others := [repr(other) for other in tops if other != name]:
        table.notes.append(f"Sheets not read: {', '.join(others)}.")
    return table


def _matrix_market_table(name: str, data: bytes, options: ReadOptions) -> Table:
    """A symmetric matrix says who met whom, and any other counts its rows' wins."""
    from scipy import io as formats
    from scipy import sparse

    try:
        n, width, entries, _, kind, _ = formats.mminfo(io.BytesIO(data))
        if n != width or kind == "complex":
            raise ValueError(f"it must be square and real, and is {n:,} by {width:,} and {kind}")
        require_memory(300 * n + 100 * entries, f"Reading {name}")
        matrix = sparse.csr_array(formats.mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise _unreadable(name, "Matrix Market", error) from None
    is_symmetric = options.mirrored != "keep" and not (matrix != matrix.T).nnz
    cells = (sparse.tril(matrix) if is_symmetric else matrix).tocoo()
    ends = ["a", "b"] if is_symmetric else ["winner", "loser"]
    row, column = ends[::-1] if options.rows == "losers" else ends
    frame = pl.DataFrame({row: cells.row + 1, column: cells.col + 1, "count": cells.data})
    table = frames.polars_table(frame, name)
    table.graph = "undirected" if is_symmetric else "directed"
    table.find_lines = lambda: cells.row + 1
    table.labels = {str(node): str(node) for node in range(1, n + 1)}
    table.notes.append(f"It is {table.graph}. An entry's row is {row}, and its column {column}.")
    return table


def _unreadable(name: str, kind: str, error: BaseException) -> InputError:
    cause = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"Cannot read {name} as {kind}: {cause}.")

"""Open any source as a table."""

import codecs
import contextlib
import gzip
import io
import math
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from chainproof.data.reading import delimited, frames
from chainproof.data.reading.options import Question, ReadOptions, either
from chainproof.data.reading.table import SourceTable, tidy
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
_GROUP = r"(\d+|\{\s*\d+(\s*,\s*\d+)*\s*\})"
_ORDER = rf"^\d+\s*[:,]\s*{_GROUP}(\s*,\s*{_GROUP})*$"
_EXAMPLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("examples/*.csv"))}


class File(NamedTuple):
    """Parquet stays at its path, since only some of its columns are wanted."""

    name: str
    content: Path | bytes


def located(source: Any) -> Any:
    """The file at a path, in a form that can be read again. Other sources stay as they are."""
    if not isinstance(source, str | os.PathLike):
        return source
    if (name := os.fspath(source)).startswith("example:"):
        if (example := name.removeprefix("example:")) not in _EXAMPLES:
            raise unknown_name("example", example, _EXAMPLES)
        return File(name, _EXAMPLES[example].read_bytes())
    path = Path(name).expanduser()
    is_packed = path.suffix.lower() == ".gz"
    with _reading_as(name[:300], "gzip" if is_packed else "a file", OSError, EOFError, zlib.error):
        if not (path.is_file() or path.is_fifo()):
            raise OSError("it is not a readable file" if path.exists() else "there is no such file")
        with path.open("rb") as stream, io.BytesIO() as content:
            if path.is_file() and stream.peek(4).startswith(b"PAR1"):
                return File(path.name, path.absolute())
            require_memory(2 * path.stat().st_size, f"Reading {path.name}")
            if not is_packed:
                return File(path.name, path.read_bytes() if path.is_file() else stream.read())
            # A small file can hold a huge one, and does not reliably state its size.
            unpacked = gzip.GzipFile(fileobj=stream)
            while content.write(unpacked.read(2**24)):
                require_memory(4 * content.tell(), f"Reading {path.name}")
            return File(path.stem, content.getvalue())


def open_table(source: Any, options: ReadOptions) -> SourceTable:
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


def _file_table(file: File, options: ReadOptions) -> SourceTable:
    name, data = file.name.lower(), file.content
    if isinstance(data, Path) or (start := data[:4096]).startswith(b"PAR1"):
        return _parquet_table(file)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and not name.endswith(".zip"):
        return _workbook_table(file.name, data, options)
    for pattern, what in _REFUSED.items():
        if re.search(pattern, f"{name}\n{start.decode('utf-8-sig', 'replace')}", re.M):
            raise InputError(f"Cannot read {file.name}: it is {what}.")
    start = (data := _as_utf8(file.name, data, options.encoding))[:4096]
    if start.startswith(b"%%MatrixMarket"):
        return _matrix_market_table(file.name, data, options)
    if re.match(rb'\s*(\[\s*)?\{\s*["}]', start) or name.endswith((".json", ".jsonl", ".ndjson")):
        return frames.json_table(file.name, data)
    if re.search(r"\.[st]o[ci]$", name) or re.search(rb"(?i)# DATA TYPE: *[st]o[ci]\b", start):
        return _preflib_table(file.name, data.decode())
    return delimited.delimited_table(file.name, data, options)


def _as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    """A file's text, with no byte-order mark. Files that were joined have one at each joint."""
    line, mark = 1, codecs.BOM_UTF8
    try:
        if encoding:
            require_memory(8 * len(data), f"Reading {name}")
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
    raise InputError(f"Line {line} of {name} is not {encoding or 'UTF-8'} text. {advice}")


def _parquet_table(file: File) -> SourceTable:
    # Without this, a column in a zone such as +05:30 makes Polars panic, even if it is not read.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    with _reading_as(file.name, "Parquet", pl.exceptions.PolarsError, pl.exceptions.PanicException):
        scan = pl.scan_parquet(file.content, glob=False)
        # Lists, such as whole conversations, are most of a dump and of no use here.
        flat = [at for at, kind in enumerate(scan.collect_schema().dtypes()) if kind != pl.List]
        rows = scan.select(pl.len()).collect().item()
        require_memory(16 * rows * len(flat), f"Reading {file.name}")
        return frames.polars_table(scan.select(pl.nth(flat)).collect(), file.name)


def _workbook_table(source: str, data: bytes, options: ReadOptions) -> SourceTable:
    """The one sheet with usual columns is read as text with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    # A small workbook can hold huge sheets. The older format is no archive.
    with contextlib.suppress(zipfile.BadZipFile):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        require_memory(4 * sum(part.file_size for part in parts), f"Reading {source}")
    sheets: dict[str, list] = {}
    with _reading_as(source, "a workbook", CalamineError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet not in (None, *book.sheet_names):
            raise unknown_name("sheet", str(options.sheet), book.sheet_names)
        for name in [options.sheet] if options.sheet else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            require_memory(50 * math.prod(sheet.end or (0,)), f"Reading {source}")
            sheets |= {name: sheet.to_python(skip_empty_area=False)} if sheet.end else {}
    fitting = [n for n in sheets if any(map(is_usual_header, sheets[n][:100]))] or list(sheets)
    if len(fitting) != 1:
        answers = either("sheet", **{name: f"{name!r} holds the comparisons" for name in fitting})
        raise Question(f"{source} has {len(fitting)} sheets with tables.", answers)
    grid = pl.DataFrame([*map(frames.as_text, zip(*sheets.pop(name := fitting[0]), strict=True))])
    grid = grid.select(pl.all().str.replace_all(r"[\t\r\n]", " ").replace("", None))
    text = grid.write_csv(include_header=False, separator="\t")
    table = delimited.delimited_table(source, text.encode(), options)
    table.unit, table.titles = "row", [name, *table.titles]
    table.notes.append(f"The table is in the sheet {name!r}.")
    table.notes += [f"Sheets not read: {', '.join(map(repr, sheets))}."] * bool(sheets)
    return table


def _matrix_market_table(name: str, data: bytes, options: ReadOptions) -> SourceTable:
    """A symmetric matrix says who met whom, and any other counts its rows' wins."""
    from scipy import io as formats
    from scipy import sparse

    with _reading_as(name, "Matrix Market", ValueError, OverflowError, RuntimeError):
        n, width, entries, _, kind, _ = formats.mminfo(io.BytesIO(data))
        if n != width or kind == "complex":
            raise ValueError(f"it must be square and real, and is {n:,} by {width:,} and {kind}")
        require_memory(300 * n + 100 * entries, f"Reading {name}")
        matrix = sparse.csr_array(formats.mmread(io.BytesIO(data), spmatrix=False))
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


def _preflib_table(source: str, content: str) -> SourceTable:
    """A file of orders (.soc, .soi, .toc or .toi) as a table of a count and an order."""
    lines = tidy(pl.Series(re.split("\r\n|\r|\n", content)))
    is_data = ((lines != "") & ~lines.str.starts_with("#")).to_numpy(writable=True)
    named, stated = r"(?im)^# *ALTERNATIVE NAME (\d+):(.*)", r"(?im)^# *NUMBER VOTERS: *(\d{1,18})"
    if re.fullmatch("[0-9]{1,9}", lines[0]):
        # Until 2022: the number of alternatives, a line for each, and a line of totals.
        is_data[: int(lines[0]) + 2] = False
        named, stated = r"(?m)^(\d+) *,(.*)\n", r", *(\d{1,18}) *, *\d+\Z"
    header, text = "\n".join(lines.filter(~is_data)).strip(), lines.filter(is_data)
    # 3,{1,2} becomes 3>1=2.
    group = pl.element().str.strip_chars("{}").str.replace_all(",", "=")
    groups = text.str.extract_all(_GROUP).list.slice(1)
    columns = [text.str.extract(r"^(\d+)"), groups.list.eval(group).list.join(">")]
    table = SourceTable(source, ["count", "order"], len(text), columns.__getitem__, "line")
    table.find_lines = lambda: np.flatnonzero(is_data) + 1
    table.labels = {number: name.strip() or number for number, name in re.findall(named, header)}
    if not (is_order := text.str.contains(_ORDER).to_numpy()).all():
        raise InputError(f"{table.at(is_order.argmin())} is not a PrefLib order such as 3: 2,1,4.")

    total = columns[0].cast(pl.Float64).sum()
    if (voters := re.search(stated, header)) and int(voters[1]) != total:
        cause = f"{source} states {int(voters[1]):,} voters, and its orders have {total:,.0f}."
        if not re.search(r"(?im)^# *edited\b", header):
            raise InputError(f"{cause} If it was not cut short, add the first line: # edited")
        table.notes.append(f"{cause} It says that it was edited.")
    is_complete = re.search(r"(?i)\.[st]oc\n|DATA TYPE: *[st]oc", f"{source}\n{header}")
    if is_complete and len(text) and len(re.findall(r"\d+", columns[1][-1])) < len(table.labels):
        raise InputError(f"{table.at(-1)} lacks part of its order, so the file may be cut short.")
    return table


@contextlib.contextmanager
def _reading_as(name: str, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {name} as {kind}: {cause}.") from None

"""Data frames, JSON and networkx graphs as tables."""

import contextlib
import io
import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from chainproof.data.graph import edge_count
from chainproof.data.labels import distinct
from chainproof.data.reading.table import SourceTable, tidy
from chainproof.data.reading.vocabulary import RESULT_ATTRIBUTES, any_among
from chainproof.errors import InputError
from chainproof.runtime.compiled import kernel
from chainproof.runtime.memory import require_memory


def polars_table(frame: pl.DataFrame, source: str, unit: str = "row") -> SourceTable:
    """The fields of a nested column become columns such as `meta.judge`."""
    columns = list(_flattened(frame.get_columns(), ""))
    headers = [name.strip() for name, _ in columns]
    return SourceTable(source, headers, frame.height, lambda column: columns[column][1], unit)


def pandas_table(frame: Any, source: str) -> SourceTable:
    """Columns are converted as they are needed. An index that means something is a column too."""
    is_plain = frame.index.names == [None] and frame.index.dtype.kind == "i"
    if not is_plain or frame.index.equals(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)

    def load(column: int) -> pl.Series:
        series = frame.iloc[:, column]
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
            return pl.Series(series.to_numpy(), nan_to_null=True)
        try:
            found, codes = distinct(series)
        except TypeError:
            return pl.Series(series.tolist(), dtype=pl.Object)
        return as_text(found).gather(codes)

    table = SourceTable(source, [str(name).strip() for name in frame.columns], len(frame), load)
    table.titles += [f"columns: {frame.columns.name or ''}"]
    return table


def python_table(source: str, rows: list[dict], unit: str) -> SourceTable:
    names = list(dict.fromkeys(name for row in rows for name in row))
    headers = tidy(as_text(names)).to_list()
    return SourceTable(
        source, headers, len(rows), lambda c: as_text(r.get(names[c]) for r in rows), unit
    )


def graph_table(graph: Any) -> SourceTable:
    """One row an edge, with its attributes. An arc with no result is a win for its source."""
    edges = list(graph.edges(data=True))
    names = {name for *_, attributes in edges for name in attributes}
    has_results = any_among(names, RESULT_ATTRIBUTES) or not graph.is_directed()
    ends = ("a", "b") if has_results else ("winner", "loser")
    rows = [attributes | dict(zip(ends, pair, strict=True)) for *pair, attributes in edges]
    for counted in sorted(names & {"count", "weight"})[:1]:
        rows = [row | {counted: edge_count(row)} for row in rows]
    is_plain = [not any_among(attributes, RESULT_ATTRIBUTES) for *_, attributes in edges]
    if has_results and graph.is_directed() and any(is_plain):
        # Where an arc's direction says who lost, 0 is not needed for that.
        rows = [row | {"outcome": "tie"} if row.get("outcome") == 0 else row for row in rows]
        rows = [row | {"a won": plain or None} for row, plain in zip(rows, is_plain, strict=True)]
    table = python_table("the graph", rows, "edge")
    table.graph = "directed" if graph.is_directed() else "undirected"
    table.labels = dict(zip(tidy(as_text(graph)), graph, strict=True))
    if len(table.labels) < len(graph):
        raise InputError("Two nodes of the graph differ only in type. Use one type.")
    table.notes.append(f"The source of each edge is {ends[0]}, and its target {ends[1]}.")
    return table


def as_text(values: Iterable[object]) -> pl.Series:
    """Values as text, in which a whole number is spelt one way whatever its type."""
    plain = (int(v) if isinstance(v, float | Decimal) and float(v) % 1 == 0 else v for v in values)
    texts = [None if value is None else str(value).encode(errors="replace") for value in plain]
    return pl.Series(texts, dtype=pl.Binary).cast(pl.String)


def _flattened(columns: list[pl.Series], prefix: str) -> Iterator[tuple[str, pl.Series]]:
    for series in columns:
        if series.dtype == pl.Struct:
            yield from _flattened(series.struct.unnest().get_columns(), f"{prefix}{series.name}.")
        else:
            # A time only tells rows apart, and its zone may be one that Polars cannot print.
            is_time = series.dtype == pl.Datetime
            yield prefix + series.name, series.to_physical() if is_time else series


def json_table(source: str, data: bytes) -> SourceTable:
    """Every key is a column. Lists, such as conversations, are skipped."""
    is_list = bool(re.match(rb"\s*\[", data))
    require_memory(len(data) * (8 if is_list else 1), f"Reading {source}")
    read = pl.read_json if is_list else pl.read_ndjson
    head = data[: 2**18].rpartition(b"}," if is_list else b"\n")[0] + b"}]" * is_list
    # The head usually has every key, and counting values is quicker than listing all the keys.
    for sample in (each for each in (head, data) if _count_values(each, 0) >= 0):
        with contextlib.suppress(pl.exceptions.PolarsError):
            schema = _text_schema(read(io.BytesIO(sample), infer_schema_length=None).schema)
            table = polars_table(read(io.BytesIO(data), schema=schema), source, "record")
            found = sum(table.load(column).count() for column in table.keys)
            # Polars may turn a list into text, and then there is a value for every colon.
            is_whole = found == data.count(b":") and data.count(b"[") == is_list
            if found and (is_whole or found == _count_values(data, int(is_list))):
                return table
    # Polars refuses NaN and mixed types, and does not say where a file is broken.
    decoder = json.JSONDecoder(parse_constant=lambda _: None, parse_int=str)
    require_memory(10 * len(data), f"Reading {source}")
    text, records, at = data.decode().rstrip(), [], 0
    try:
        while start := re.compile(r"\S").search(text, at):
            value, at = decoder.raw_decode(text, start.start())
            records += [dict(_fields(record)) for record in (value if is_list else [value])]
    except json.JSONDecodeError as error:
        cause = "it is cut short" if error.pos >= len(text) else error.msg.lower()
        raise InputError(f"Cannot read line {error.lineno} of {source}: {cause}.") from None
    except RecursionError:
        raise InputError(f"The JSON in {source} is nested too deeply.") from None
    except (AttributeError, TypeError):
        records = []
    if not any(records):
        raise InputError(f"{source} must hold one JSON object for each comparison.")
    return python_table(source, records, "record")


@kernel
def _count_values(text: bytes, outer_lists: int) -> int:
    """Count the values but nulls and those in lists. Give -1 if it is too nested for Polars."""
    values, lists, objects, in_string, is_escaped, is_due = 0, 0, 0, False, False, False
    for byte in text:
        if in_string and (is_escaped or byte != ord('"')):
            is_escaped = byte == ord("\\") and not is_escaped
        elif byte > ord(" "):
            values += is_due and byte not in (ord("n"), ord("["), ord("{"))
            lists += (byte == ord("[")) - (byte == ord("]"))
            objects += (byte == ord("{")) - (byte == ord("}"))
            is_due = byte == ord(":") and lists == outer_lists
            in_string ^= byte == ord('"')
            if lists + objects > 30:
                return -1
    return values


def _text_schema(schema: Any) -> dict[str, Any]:
    kinds = {name: kind for name, kind in schema.items() if kind != pl.List}
    nested = {n: pl.Struct(_text_schema(k.to_schema())) for n, k in kinds.items() if k == pl.Struct}
    return dict.fromkeys(kinds, pl.String) | nested


def _fields(record: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            yield prefix + name, value

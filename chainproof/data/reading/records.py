"""JSON Lines, or one JSON list of objects, as a table."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from chainproof.data.reading.files import File
from chainproof.data.reading.frames import polars_table
from chainproof.data.reading.table import Table, require_few_columns
from chainproof.errors import InputError
from chainproof.runtime.memory import require_memory

MAX_NESTING = 4

Record = dict[str, Any]
Schema = dict[str, Any]

_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def is_json(file: File) -> bool:
    opening = re.match(r'\s*(\[\s*)?\{\s*["}]', file.head)
    return bool(opening) or file.name.lower().endswith((".json", ".jsonl", ".ndjson"))


def json_table(file: File) -> Table:
    """The keys in the first megabyte are the columns. Lists, such as conversations, are skipped."""
    is_list = file.head.lstrip().startswith("[")
    require_memory(file.size * (8 if is_list else 1), f"Reading {file.name}")
    sample: list[Record] = []
    # The head may end in the middle of a record.
    with contextlib.suppress(InputError):
        sample.extend(_records(file.head, file.name))
    schema = _schema(sample or list(itertools.islice(_records(file.text(), file.name), 1)), file)
    if not schema:
        raise InputError(f"{file.name} must hold one JSON object for each comparison.")
    try:
        with file.opened() as stream:
            frame = (pl.read_json if is_list else pl.read_ndjson)(stream, schema=schema)
    except (pl.exceptions.PolarsError, UnicodeError):
        # Polars refuses a byte-order mark and NaN, and does not say where a file is broken.
        frame = _by_json(file, schema)
    return polars_table(frame, file.name, "record")


def _by_json(file: File, schema: Schema) -> pl.DataFrame:
    records = (_as_text(record, schema) for record in _records(file.text(), file.name))
    try:
        lines = [json.dumps(record, ensure_ascii=False).encode() for record in records]
    except UnicodeError:
        raise InputError(f"{file.name} has a \\u escape that is half a character.") from None
    return pl.read_ndjson(b"\n".join(lines), schema=schema)


def _records(text: str, source: str) -> Iterator[Record]:
    decoder = json.JSONDecoder(parse_constant=lambda _: None, parse_int=str, parse_float=str)
    is_list = text.lstrip().startswith("[")
    at = text.index("[") + 1 if is_list else 0
    end = len(text.rstrip()) - (is_list and text.rstrip().endswith("]"))
    while (at := _BETWEEN_RECORDS.match(text, at).end()) < end:  # type: ignore[union-attr]
        try:
            record, after = decoder.raw_decode(text, at)
            if not isinstance(record, dict):
                raise json.JSONDecodeError("Expecting an object", text, at)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno} of {source}"
            raise InputError(f"Cannot read {where} as JSON: {error.msg.lower()}.") from None
        except RecursionError:
            raise InputError(f"The JSON in {source} is nested too deeply.") from None
        yield record
        at = after


def _schema(records: list[Record], file: File, depth: int = MAX_NESTING) -> Schema:
    found: dict[str, list[Any]] = {}
    for record in records:
        for name, value in record.items():
            found.setdefault(name, []).append(value)
    require_few_columns(len(found), file.name)
    schema: Schema = {}
    for name, values in found.items():
        if objects := [value for value in values if isinstance(value, dict)]:
            if depth > 1 and (fields := _schema(objects, file, depth - 1)):
                schema[name] = pl.Struct(fields)
        elif not any(isinstance(value, list) for value in values):
            schema[name] = pl.String
    return schema


def _as_text(value: Any, shape: Any) -> Any:
    if shape == pl.String:
        return value if isinstance(value, str | None) else json.dumps(value)
    fields = shape.to_schema() if isinstance(shape, pl.Struct) else shape
    record = value if isinstance(value, dict) else {}
    return {name: _as_text(record.get(name), field) for name, field in fields.items()}

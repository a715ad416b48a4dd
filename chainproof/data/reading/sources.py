"""Open any source as a table."""

import os
import sys
from typing import Any

import polars as pl

from chainproof.data.reading.delimited import delimited_table
from chainproof.data.reading.files import File
from chainproof.data.reading.frames import graph_table, pandas_table, polars_table
from chainproof.data.reading.preflib import is_preflib, preflib_table
from chainproof.data.reading.records import is_json, json_table
from chainproof.data.reading.table import Table
from chainproof.errors import InputError
from chainproof.runtime.memory import require_memory

# A path, "example:NAME", a pandas or Polars frame, or a networkx graph.
Source = Any


def open_table(source: Source) -> Table:
    if isinstance(source, str | os.PathLike):
        try:
            return _file_table(File.at(os.fspath(source)))
        except OSError as error:
            raise InputError(f"Cannot read {str(source)[:300]}: {error.strerror}.") from None
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return polars_table(source.lazy().collect(), "the data frame")
    if _is_instance(source, "pandas", "DataFrame"):
        return pandas_table(source, "the data frame")
    if _is_instance(source, "networkx", "Graph"):
        return graph_table(source)
    raise InputError(
        f"Cannot read a {type(source).__name__}. Give a path, a data frame or a networkx graph, "
        "or use Comparisons.from_arrays."
    )


def _file_table(file: File) -> Table:
    if file.first_bytes.startswith(b"PAR1"):
        return _parquet_table(file)
    if is_json(file):
        return json_table(file)
    return preflib_table(file) if is_preflib(file) else delimited_table(file)


def _parquet_table(file: File) -> Table:
    try:
        scan = pl.scan_parquet(file.content, glob=False)
        # Lists, such as whole conversations, are most of a dump and of no use here.
        flat = [at for at, kind in enumerate(scan.collect_schema().dtypes()) if kind != pl.List]
        rows = scan.select(pl.len()).collect().item()
        require_memory(16 * rows * len(flat), f"Reading {file.name}")
        return polars_table(scan.select(pl.nth(flat)).collect(), file.name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"Cannot read {file.name} as Parquet: {cause}.") from None


def _is_instance(value: object, library: str, kind: str) -> bool:
    """Without importing the library: if nobody has, the value is not one of its."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], kind))

"""Data frames and networkx graphs as tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from chainproof.data.labels import distinct
from chainproof.data.reading.table import Table, require_few_columns
from chainproof.data.reading.vocabulary import RESULTS, SCORES, WINS, key, pairs
from chainproof.errors import InputError


def polars_table(frame: pl.DataFrame, source: str, unit: str = "row") -> Table:
    """The fields of a nested column become columns such as `meta.judge`."""
    columns = list(_flattened(frame.get_columns(), ""))
    require_few_columns(len(columns), source)
    headers = [name.strip() for name, _ in columns]
    return Table(source, headers, frame.height, lambda column: columns[column][1], unit)


def pandas_table(frame: Any, source: str) -> Table:
    """Columns are converted as they are needed. An index that means something is a column too."""
    require_few_columns(frame.shape[1], source)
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
        return _as_text(found).gather(codes)

    return Table(source, [str(name).strip() for name in frame.columns], len(frame), load)


def graph_table(graph: Any) -> Table:
    """One row an edge, with its attributes. An arc with no result is a win for its source."""
    labels = {str(node): node for node in graph}
    if len(labels) < len(graph):
        raise InputError("Two nodes of the graph differ only in type. Use one type.")
    edges = list(graph.edges(data=True))
    names = list(dict.fromkeys(name for *_, attributes in edges for name in attributes))
    keys = {key(str(name)) for name in names}
    if not graph.is_directed() and "winner" not in keys:
        raise InputError(
            "An undirected graph has no first side. Use a DiGraph or a MultiDiGraph, "
            "or give each edge the attribute 'winner'."
        )
    has_results = keys & {*RESULTS, "wins"} or any(pairs(keys, SCORES + WINS, "order"))
    headers = [*(("a", "b") if has_results else ("winner", "loser")), *map(str, names)]

    def load(column: int) -> pl.Series:
        if column < 2:
            return _as_text([edge[column] for edge in edges])
        return _as_text([attributes.get(names[column - 2]) for *_, attributes in edges])

    notes = [f"The source of each edge is {headers[0]}, and its target {headers[1]}."]
    return Table("the graph", headers, len(edges), load, "edge", labels=labels, notes=notes)


def _flattened(columns: list[pl.Series], prefix: str) -> Iterator[tuple[str, pl.Series]]:
    for series in columns:
        if series.dtype == pl.Struct:
            yield from _flattened(series.struct.unnest().get_columns(), f"{prefix}{series.name}.")
        else:
            yield prefix + series.name, series


def _as_text(values: Sequence[object]) -> pl.Series:
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)

"""What a study found, with the Monte Carlo error of every summary."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from chainproof.errors import InputError, unknown_name
from chainproof.links import as_link
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Heading, Result, Table
from chainproof.studies.design import Cell, link_identity, require_level
from chainproof.studies.store import FORMAT_VERSION, Record

_FAILURES_SHOWN = 5
_ENTRIES_SHOWN = 25
_LEVELS_A_TABLE = 3


@dataclass(frozen=True)
class Summary:
    """The `count` values that are not NaN. Each `_se` is a Monte Carlo standard error."""

    count: int
    mean: float
    mean_se: float
    q25: float
    q25_se: float
    median: float
    median_se: float
    q75: float
    q75_se: float

    @classmethod
    def of(cls, values: Floats) -> "Summary":
        ascending = np.sort(values[~np.isnan(values)])
        if not (count := len(ascending)):
            return cls(0, *[math.nan] * 8)
        with np.errstate(invalid="ignore"):
            mean_se = float(ascending.std(ddof=1)) / math.sqrt(count) if count > 1 else math.nan
            quartiles = [v for level in (0.25, 0.5, 0.75) for v in _quantile(ascending, level)]
            return cls(count, float(ascending.mean()), mean_se, *quartiles)


def _quantile(values: Floats, level: float) -> tuple[float, float]:
    """The rank of a true quantile is binomial, so the values at nearby ranks give its error."""
    ascending = np.sort(values[~np.isnan(values)])
    if not (count := len(ascending)):
        return math.nan, math.nan
    deviation, tail = math.sqrt(level * (1 - level) / count), min(level, 1 - level)
    levels = np.clip([level - 2 * deviation, level, level + 2 * deviation], 0, 1)
    # Unlike np.quantile, this interpolates between infinite values too.
    low, value, high = np.interp(levels, np.linspace(0, 1, count), ascending).tolist()
    # Far out in a tail, too few values lie beyond the quantile to show its error.
    if count == 1 or (tail < 0.25 and round(count * tail, 9) < 3):
        return value, math.nan
    return value, deviation * (high - low) / float(levels[2] - levels[0])


def quantile_name(level: float) -> str:
    return "median" if level == 0.5 else f"q{100 * level:.12g}"


@dataclass(frozen=True, repr=False)
class CellResult:
    """A cell's replicates, in order."""

    cell: Cell
    measures: tuple[str, ...]
    records: tuple[Record, ...]

    @property
    def no_mle(self) -> int:
        return sum(record.exists is False for record in self.records)

    @property
    def failures(self) -> tuple[Record, ...]:
        return tuple(record for record in self.records if record.error is not None)

    def values(self, measure: str) -> Floats:
        """One for each replicate: NaN where it failed, or where the measure needs an MLE.

        Vectors are the rows of a matrix, and those that are short end in NaN.
        """
        if measure not in self.measures:
            raise unknown_name("measurement", measure, self.measures)
        found = [record.values.get(measure, math.nan) for record in self.records]
        if not (lengths := [len(value) for value in found if isinstance(value, tuple)]):
            return np.array(found)
        matrix = np.full((len(found), max(1, *lengths)), math.nan)
        for row, value in zip(matrix, found, strict=True):
            row[: np.size(value)] = value
        return matrix

    def summary(self, measure: str) -> Summary:
        first, *others = self.summaries(measure)
        if others:
            raise InputError(f"{measure} is a vector. summaries({measure!r}) has one an entry.")
        return first

    def summaries(self, measure: str) -> list[Summary]:
        """One for each entry of a vector."""
        return [Summary.of(column) for column in _columns(self.values(measure))]

    def quantile(self, measure: str, level: float) -> Any:
        """The quantile of the values that are not NaN: a float, or for vectors an array."""
        require_level(level)
        values = self.values(measure)
        found = [_quantile(column, level)[0] for column in _columns(values)]
        return np.array(found) if values.ndim > 1 else found[0]

    @property
    def counts(self) -> dict[str, int]:
        failed = len(self.failures)
        return {"replicates": len(self.records), "no_mle": self.no_mle, "failed": failed}

    def __repr__(self) -> str:
        return f"<CellResult: {describe(self.cell.labels | self.counts)}>"


@dataclass(frozen=True, repr=False)
class StudyResult(Result):
    """The cells of a study, in the order of its grid. `quantiles` are the levels to report."""

    cells: tuple[CellResult, ...]
    measures: tuple[str, ...]
    quantiles: tuple[float, ...] = ()

    def where(self, **labels: Any) -> "StudyResult":
        """The cells with the given link, graph, n, p, M or T, each as it was typed."""
        cells = self.cells
        for name, wanted in labels.items():
            if name not in (known := cells[0].cell.labels):
                raise unknown_name("setting", name, known)
            if name == "link" and wanted not in {result.cell.labels[name] for result in cells}:
                wanted = link_identity(as_link(wanted))
            present = [str(result.cell.labels[name]) for result in cells]
            if str(wanted) not in present:
                raise unknown_name(name, str(wanted), present)
            cells = tuple(
                c for c, label in zip(cells, present, strict=True) if label == str(wanted)
            )
        return StudyResult(cells, self.measures, self.quantiles)

    def curves(self, along: str | None = "n") -> dict[str, list[CellResult]]:
        """The cells that differ only in `along`, under the labels that tell the groups apart."""
        varying = [name for name in self._varying() if name != along]
        curves: dict[str, list[CellResult]] = {}
        for result in self.cells:
            label = describe({name: result.cell.labels[name] for name in varying})
            curves.setdefault(label, []).append(result)
        return curves

    @property
    def axis(self) -> str:
        """The setting to read along: n, unless it is fixed and another number varies."""
        return next((name for name in ("n", "p", "M", "T") if name in self._varying()), "n")

    def is_vector(self, measure: str) -> bool:
        records = (record for result in self.cells for record in result.records)
        return any(isinstance(record.values.get(measure), tuple) for record in records)

    def rows(self) -> list[dict[str, Any]]:
        """A flat table, with a row for each cell, measurement and `entry` of a vector."""
        vectors = set(filter(self.is_vector, self.measures))
        return [
            _heading(result)
            | {"measure": measure}
            | ({"entry": entry if measure in vectors else None} if vectors else {})
            | numbers
            for result in self.cells
            for measure in self.measures
            for entry, numbers in enumerate(self._numbers(result, measure))
        ]

    def to_dict(self) -> dict[str, Any]:
        vectors = set(filter(self.is_vector, self.measures))

        def summary(result: CellResult, measure: str) -> dict[str, Any]:
            first, *_ = entries = self._numbers(result, measure)
            return {k: [e[k] for e in entries] for k in first} if measure in vectors else first

        cells = [
            _heading(result)
            | {"measures": {name: summary(result, name) for name in self.measures}}
            | {"failures": [_failure(record) for record in result.failures]}
            for result in self.cells
        ]
        return {"format_version": FORMAT_VERSION, "cells": cells}

    def blocks(self) -> Iterable[Block]:
        axis, varying = self.axis, self._varying()
        labels = (item for result in self.cells for item in result.cell.labels.items())
        fixed = {k: v for k, v in labels if k not in {axis, *varying} and v is not None}
        yield f"{len(self.cells[0].records):,} replicates a cell. {describe(fixed)}"
        for measure in self.measures:
            is_vector = self.is_vector(measure)
            for label, results in self.curves(None if is_vector else axis).items():
                if is_vector and axis not in varying:
                    label = ", ".join(filter(None, [label, f"n = {results[0].cell.n}"]))
                yield Heading(f"{measure}: {label}" if label else measure)
                if is_vector:
                    yield from self._by_entry(results[0], measure)
                else:
                    yield from self._along_axis(results, measure)
        if any(result.no_mle for result in self.cells):
            yield "Errors are summarised over the replicates that have an MLE."
        if failures := [record for result in self.cells for record in result.failures]:
            yield Heading(f"Failed replicates: {len(failures):,}. A rerun tries them again.")
            for record in failures[:_FAILURES_SHOWN]:
                yield f"{describe(dict(record.cell))}, seed = {record.seed}: {record.error}"

    def _numbers(self, result: CellResult, measure: str) -> list[dict[str, Any]]:
        """For each entry, its summary and the further quantiles."""
        entries = []
        for column in _columns(result.values(measure)):
            entries.append(numbers := asdict(Summary.of(column)))
            for level in self.quantiles:
                name = quantile_name(level)
                numbers[name], numbers[f"{name}_se"] = _quantile(column, level)
        return entries

    def _along_axis(self, results: Sequence[CellResult], measure: str) -> Iterator[Block]:
        axis = self.axis
        starts = [(r.cell.labels[axis], r.no_mle, len(r.failures)) for r in results]
        numbers = [self._numbers(result, measure)[0] for result in results]
        yield from self._tables((axis, "no MLE", "failed"), starts, numbers)

    def _by_entry(self, result: CellResult, measure: str) -> Iterator[Block]:
        numbers = self._numbers(result, measure)
        starts = [(k, entry["count"]) for k, entry in enumerate(numbers[:_ENTRIES_SHOWN])]
        yield from self._tables(("entry", "count"), starts, numbers[:_ENTRIES_SHOWN])
        if len(numbers) > _ENTRIES_SHOWN:
            yield f"The JSON and rows() have all {len(numbers):,} entries."

    def _tables(
        self, headers: tuple[str, ...], starts: Sequence[tuple], numbers: Sequence[dict[str, Any]]
    ) -> Iterator[Table]:
        """The mean and the quartiles, and then the further quantiles, a few to a table."""

        def table(leading: int, keys: Sequence[str]) -> Table:
            digits = {key: 2 if key.endswith("_se") else 4 for key in keys}
            rows = [
                (*start[:leading], *(float(f"{found[key]:.{digits[key]}g}") for key in keys))
                for start, found in zip(starts, numbers, strict=True)
            ]
            return Table([*headers[:leading], *(key.rpartition("_")[2] for key in keys)], rows)

        yield table(len(headers), ("mean", "mean_se", "q25", "median", "median_se", "q75"))
        names = list(map(quantile_name, sorted(set(self.quantiles))))
        for first in range(0, len(names), _LEVELS_A_TABLE):
            shown = names[first : first + _LEVELS_A_TABLE]
            yield table(1, [key for name in shown for key in (name, f"{name}_se")])

    def _varying(self) -> list[str]:
        labels = [result.cell.labels for result in self.cells]
        return [name for name in labels[0] if len({each[name] for each in labels} - {None}) > 1]


def describe(labels: dict[str, Any]) -> str:
    return ", ".join(
        str(value) if name in ("link", "graph") else f"{name} = {value}"
        for name, value in labels.items()
        if value is not None
    )


def _heading(result: CellResult) -> dict[str, Any]:
    cell = result.cell
    typed = {"graph": cell.graph, "p_formula": cell.p_formula, "M_formula": cell.M_formula}
    return cell.settings | typed | result.counts


def _failure(record: Record) -> dict[str, Any]:
    return {"index": record.index, "seed": record.seed, "error": record.error}


def _columns(values: Floats) -> Floats:
    return values.reshape(len(values), -1).T

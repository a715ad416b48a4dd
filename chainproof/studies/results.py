"""What a study found, with the Monte Carlo error of every summary."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from chainproof.errors import unknown_name
from chainproof.links import as_link
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Heading, Result, Table
from chainproof.studies.design import Cell, link_identity
from chainproof.studies.store import FORMAT_VERSION, Record

_FAILURES_SHOWN = 5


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


def _quantile(ascending: Floats, level: float) -> tuple[float, float]:
    """The rank of a true quantile is binomial, so the values at nearby ranks give its error."""
    deviation = math.sqrt(level * (1 - level) / len(ascending))
    levels = np.clip([level - 2 * deviation, level, level + 2 * deviation], 0, 1)
    # Unlike np.quantile, this interpolates between infinite values too.
    low, value, high = np.interp(levels, np.linspace(0, 1, len(ascending)), ascending)
    error = deviation * (high - low) / (levels[2] - levels[0]) if len(ascending) > 1 else math.nan
    return float(value), float(error)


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
        """One for each replicate: NaN where it failed, or where the measure needs an MLE."""
        if measure not in self.measures:
            raise unknown_name("measurement", measure, self.measures)
        return np.array([record.values.get(measure, math.nan) for record in self.records])

    def summary(self, measure: str) -> Summary:
        return Summary.of(self.values(measure))

    @property
    def counts(self) -> dict[str, int]:
        failed = len(self.failures)
        return {"replicates": len(self.records), "no_mle": self.no_mle, "failed": failed}

    def __repr__(self) -> str:
        return f"<CellResult: {describe(self.cell.labels | self.counts)}>"


@dataclass(frozen=True, repr=False)
class StudyResult(Result):
    """The cells of a study, in the order of its grid."""

    cells: tuple[CellResult, ...]
    measures: tuple[str, ...]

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
        return StudyResult(cells, self.measures)

    def curves(self, along: str = "n") -> dict[str, list[CellResult]]:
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

    def rows(self) -> list[dict[str, Any]]:
        """A flat table, with a row for each cell and measurement."""
        return [
            _heading(result) | {"measure": measure} | asdict(result.summary(measure))
            for result in self.cells
            for measure in self.measures
        ]

    def to_dict(self) -> dict[str, Any]:
        cells = [
            _heading(result)
            | {"measures": {name: asdict(result.summary(name)) for name in self.measures}}
            | {"failures": [_failure(record) for record in result.failures]}
            for result in self.cells
        ]
        return {"format_version": FORMAT_VERSION, "cells": cells}

    def blocks(self) -> Iterable[Block]:
        axis, first = self.axis, self.cells[0]
        fixed = {k: v for k, v in first.cell.labels.items() if k not in {axis, *self._varying()}}
        yield f"{len(first.records):,} replicates a cell. {describe(fixed)}"
        for measure in self.measures:
            for label, results in self.curves(axis).items():
                yield Heading(f"{measure}: {label}" if label else measure)
                yield _table(results, measure, axis)
        if any(result.no_mle for result in self.cells):
            yield "Errors are summarised over the replicates that have an MLE."
        if failures := [record for result in self.cells for record in result.failures]:
            yield Heading(f"Failed replicates: {len(failures):,}. A rerun tries them again.")
            for record in failures[:_FAILURES_SHOWN]:
                yield f"{describe(dict(record.cell))}, seed = {record.seed}: {record.error}"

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
    return (
        cell.settings | {"p_formula": cell.p_formula, "M_formula": cell.M_formula} | result.counts
    )


def _failure(record: Record) -> dict[str, Any]:
    return {"index": record.index, "seed": record.seed, "error": record.error}


def _table(results: Sequence[CellResult], measure: str, axis: str) -> Table:
    def row(result: CellResult) -> tuple[object, ...]:
        s = result.summary(measure)
        mean, q25, median, q75 = (float(f"{v:.4g}") for v in (s.mean, s.q25, s.median, s.q75))
        mean_se, median_se = (float(f"{v:.2g}") for v in (s.mean_se, s.median_se))
        counts = (result.no_mle, len(result.failures))
        return result.cell.labels[axis], *counts, mean, mean_se, q25, median, median_se, q75

    headers = (axis, "no MLE", "failed", "mean", "se", "q25", "median", "se", "q75")
    return Table(headers, [row(result) for result in results])

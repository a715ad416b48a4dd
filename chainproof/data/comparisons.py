"""Observed comparisons, as compact arrays."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from chainproof.data.graph import ComparisonGraph
from chainproof.data.labels import (
    Column,
    Labels,
    RowError,
    number_labels,
    number_sides,
    renumber,
    without_unused,
)
from chainproof.data.reading.account import Reading
from chainproof.data.values import as_counts, as_finite, as_home, as_outcomes
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Indices, Mask


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """Row r says that `a[r]` met `b[r]` with `outcome[r]`, signed from a's side, `count[r]` times.

    The constructor trusts its arguments; `from_arrays` checks them. Outcomes are int8 where
    they fit and float64 otherwise. Counts are positive and may be fractional weights. Each
    covariate, times its coefficient, is added to y; home advantage is the one named "home".
    `cluster` numbers the groups of rows that may depend on each other, from 0. `reading` says
    how a file or a frame was read.
    """

    subjects: tuple[Hashable, ...]
    a: Indices
    b: Indices
    outcome: NDArray[np.int8] | Floats
    count: Floats | None = None
    covariates: Mapping[str, Floats] = field(default_factory=dict)
    cluster: Indices | None = None
    reading: Reading | None = None

    @classmethod
    def from_arrays(
        cls,
        a: Column,
        b: Column,
        outcome: Column,
        count: Column | None = None,
        home: Column | None = None,
        covariates: Mapping[str, Column] | None = None,
        cluster: Column | None = None,
        subjects: Iterable[Hashable] | None = None,
    ) -> "Comparisons":
        """Make `Comparisons` from columns: lists, NumPy arrays, or pandas or Polars series.

        Parameters
        ----------
        a, b
            The two sides, as labels or integers. The subjects are their sorted distinct values.
        outcome
            Signed from a's side: 1 is a win, 0 a tie and -1 a loss.
        count
            How often each row happened, or its weight. Rows whose count is 0 are dropped.
        home
            1 where a is at home, -1 where b is, and 0 on neutral ground.
        covariates
            Columns by name. A multiple of each, to be estimated, is added to y.
        cluster
            Rows with the same label may depend on each other, as one judge's votes do.
        subjects
            Sets their order, or adds some that never played. Where none of them is an integer,
            integers in `a` and `b` are positions among them.

        Examples
        --------
        >>> Comparisons.from_arrays(["A", "B"], ["B", "C"], [1, -1], count=[3, 2])
        <Comparisons: 3 subjects, 5 comparisons>
        """
        covariates = covariates or {}
        columns = {"a": a, "b": b, "outcome": outcome}
        optional = {"count": count, "home": home, "cluster": cluster}
        columns |= {name: column for name, column in optional.items() if column is not None}
        _require_equal_lengths([*columns.items(), *covariates.items()])
        if home is not None and "home" in covariates:
            raise InputError("Give home either by itself or among the covariates, not both.")

        labels, first, second = number_sides(a, b)
        if subjects is not None:
            labels = _renumber_as(tuple(subjects), labels, first, second)
        terms = {} if home is None else {"home": as_home(home)}
        terms |= {name: as_finite(column, f"{name} value") for name, column in covariates.items()}
        counts = None if count is None else as_counts(count)
        clusters = None if cluster is None else number_labels([cluster], "cluster")[1][0]
        data = cls(labels, first, second, as_outcomes(outcome), counts, terms, clusters)
        if counts is None or counts.all():
            return data
        if not counts.any():
            raise InputError("There are no comparisons: every count is 0.")
        data = data.take(counts > 0)
        if data.cluster is not None:
            without_unused(range(data.cluster.max() + 1), data.cluster)
        if subjects is None:
            return replace(data, subjects=without_unused(labels, data.a, data.b))
        return data

    def take(self, rows: NDArray[np.integer] | Mask | slice) -> "Comparisons":
        """Some of the rows, by position or by mask. Subjects and clusters keep their numbers."""
        return Comparisons(
            self.subjects,
            self.a[rows],
            self.b[rows],
            self.outcome[rows],
            None if self.count is None else self.count[rows],
            {name: values[rows] for name, values in self.covariates.items()},
            None if self.cluster is None else self.cluster[rows],
        )

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def graph(self) -> ComparisonGraph:
        return ComparisonGraph(self.subjects, self.a, self.b, self.count, self.reading)

    def __repr__(self) -> str:
        return f"<Comparisons: {self.n:,} subjects, {self.graph.total:,.10g} comparisons>"


def _require_equal_lengths(columns: list[tuple[str, Column]]) -> None:
    for name, column in columns:
        is_flat = hasattr(column, "__len__") and len(getattr(column, "shape", (0,))) == 1
        if not is_flat or isinstance(column, str | set | dict):
            raise InputError(f"{name} must be a list, array or series with one value for each row.")
    if len({len(column) for _, column in columns}) > 1:
        lengths = ", ".join(f"{name} has {len(column):,}" for name, column in columns)
        raise InputError(f"The columns differ in length: {lengths}.")
    if not len(columns[0][1]):
        raise InputError("There are no comparisons: the columns are empty.")


def _renumber_as(subjects: Labels, labels: Labels, first: Indices, second: Indices) -> Labels:
    """Renumber both sides, in place, from positions in `labels` to positions in `subjects`."""
    subjects = tuple(item.item() if isinstance(item, np.generic) else item for item in subjects)
    position = {subject: index for index, subject in enumerate(subjects)}
    if len(position) < len(subjects):
        twice = next(item for index, item in enumerate(subjects) if position[item] != index)
        raise InputError(f"subjects lists {twice!r} twice.")
    if not any(isinstance(subject, int | float) for subject in subjects):
        position |= {index: index for index in range(len(subjects))}
    new = np.array([position.get(label, -1) for label in labels], np.int32)
    if new.min() < 0:
        row = int(((new[first] < 0) | (new[second] < 0)).argmax())
        stranger = labels[first[row] if new[first[row]] < 0 else second[row]]
        raise RowError(row, f"names {stranger!r}, which is not among the subjects.")
    renumber(first, new)
    renumber(second, new)
    if (same := first == second).any():
        row = int(same.argmax())
        raise RowError(row, f"compares {subjects[first[row]]!r} with itself.")
    return subjects

"""Turn columns of names or ids into positions in a sorted tuple of labels."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from chainproof.data.forks import polars_is_lost
from chainproof.errors import InputError
from chainproof.runtime.arrays import Indices, Mask
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

# A list, a NumPy array, or a pandas or Polars series. They share no type.
Column = Any
T = TypeVar("T")
Labels = tuple[Hashable, ...]

# Below this many rows a dictionary beats importing and calling Polars.
_WORTH_POLARS = 50_000
_BLOCK = 2048


class RowError(InputError):
    """A fault in one row. `problem` completes the sentence "Row 3 ..."."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index, self.problem = int(index), problem

    def __str__(self) -> str:
        return f"Row {self.index + 1} (index {self.index}) {self.problem}"


def number_sides(a: Column, b: Column) -> tuple[Labels, Indices, Indices]:
    """Number the subjects of two columns, and refuse a row that has the same one in both."""
    a, b = _integers_as_array(a), _integers_as_array(b)
    numbered = _number_small_integers(a, b) if _is_integers(a) and _is_integers(b) else None
    if numbered is not None:
        return numbered
    labels, (first, second) = number_labels([a, b], "name")
    if (same := first == second).any():
        row = same.argmax()
        raise RowError(int(row), f"compares {labels[first[row]]!r} with itself.")
    return labels, first, second


def number_labels(columns: Sequence[Column], kind: str) -> tuple[Labels, list[Indices]]:
    """The sorted distinct labels of all the columns, and each column as positions among them."""
    parts = [distinct(column) for column in columns]
    for found, codes in parts:
        if missing := [code for code, label in enumerate(found) if _is_missing(label)]:
            raise RowError(int(np.isin(codes, missing).argmax()), f"has a blank or missing {kind}.")
    labels = _sorted({label for found, _ in parts for label in found})
    position = {label: index for index, label in enumerate(labels)}
    for found, codes in parts:
        renumber(codes, np.array([position[label] for label in found], np.int32))
    return labels, [codes for _, codes in parts]


def distinct(column: Column) -> tuple[list[Any], Indices]:
    """A column's distinct values as plain Python, in any order, and its positions among them."""
    if hasattr(column, "factorize"):
        codes, index = column.factorize(use_na_sentinel=False)
        found = [None if gap else value for value, gap in zip(index, index.isna(), strict=True)]
        return list(map(_plain, found)), codes.astype(np.int32)
    if (series := _as_polars(column)) is not None:
        return _distinct_by_polars(series)
    values = column.tolist() if isinstance(column, np.ndarray) else list(column)
    try:
        position = {value: index for index, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise InputError(f"Each row must hold one name or number ({error}).") from error
    codes = np.fromiter(map(position.__getitem__, values), np.int32, len(values))
    return list(map(_plain, position)), codes


def renumber(codes: Indices, new: Indices) -> None:
    """Replace each code c by `new[c]`, in place."""
    in_parallel(lambda rows: _look_up(codes[rows], new), row_slices(len(codes)))


def without_unused(labels: Sequence[T], *columns: Indices) -> tuple[T, ...]:
    """Drop the labels that no column uses, and renumber the columns in place."""
    used = np.zeros(len(labels), np.bool_)
    for codes in columns:
        used[codes] = True
    return tuple(labels[code] for code in _close_gaps(used, columns))


def _close_gaps(used: Mask, columns: Sequence[Indices]) -> list[int]:
    kept = used.nonzero()[0]
    if len(kept) < len(used):
        new = np.cumsum(used, dtype=np.int32) - 1
        for codes in columns:
            renumber(codes, new)
    return kept.tolist()


def _integers_as_array(column: Column) -> Column:
    # Only a column that starts with an integer: NumPy would turn mixed labels into text.
    if isinstance(column, np.ndarray) or not isinstance(next(iter(column)), int | np.integer):
        return column
    try:
        array = np.asarray(column)
    except ValueError:
        return column
    return array if _is_integers(array) else column


def _is_integers(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "iu" and column.dtype.isnative


def _number_small_integers(a: NDArray, b: NDArray) -> tuple[Labels, Indices, Indices] | None:
    """One pass and no sorting. None if an id is negative or large, or a row is at fault."""
    first, second = np.empty(len(a), np.int32), np.empty(len(a), np.int32)
    # The system hands over zeroed pages only as they are touched.
    used = np.zeros(min(2 * len(a) + 1024, 2**31 - 1), np.bool_)
    largest = in_parallel(
        lambda rows: _copy_and_mark(a[rows], b[rows], first[rows], second[rows], used),
        row_slices(len(a)),
    )
    if min(largest) < 0:
        return None
    return tuple(_close_gaps(used[: max(largest) + 1], (first, second))), first, second


def _as_polars(column: Column) -> Any:
    if polars_is_lost():
        return None
    if "polars" in sys.modules and isinstance(column, sys.modules["polars"].Series):
        return None if column.dtype.is_nested() or column.dtype.is_object() else column
    if len(column) < _WORTH_POLARS or not (_is_integers(column) or isinstance(column[0], str)):
        return None
    import polars as pl

    if _is_integers(column):
        return pl.Series(column)
    try:
        texts = column.tolist() if isinstance(column, np.ndarray) else column
        return pl.Series(texts, dtype=pl.String)
    except (TypeError, UnicodeError):
        return None


def _distinct_by_polars(series: Any) -> tuple[list[Any], Indices]:
    import polars as pl

    if (small := _distinct_small_integers(series)) is not None:
        return small
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        found, codes = _distinct_texts(series.cast(pl.String))
    else:
        found = series.unique().drop_nulls()
        codes = series.replace_strict(found, range(len(found)), return_dtype=pl.Int32)
    codes = codes.cast(pl.Int32).fill_null(len(found)).to_numpy(writable=True)
    return found.to_list() + [None] * series.has_nulls(), codes


def _distinct_small_integers(series: Any) -> tuple[list[Any], Indices] | None:
    """Ids in a short range need no hashing, whether they are integers or are spelt as integers."""
    import polars as pl

    is_text = series.dtype == pl.String
    if len(series) < _WORTH_POLARS or not (is_text or series.dtype.is_integer()):
        return None
    if series.head().cast(pl.Int32, strict=False).has_nulls():
        return None
    parts = [series[rows] for rows in row_slices(len(series))]
    ids = pl.concat(in_parallel(lambda part: part.cast(pl.Int32, strict=False), parts))
    if ids.has_nulls() or ids.max() - (low := ids.min()) > len(ids):
        return None
    codes = ids.to_numpy() - np.int32(low)
    uses = np.bincount(codes)
    found = pl.Series(uses.nonzero()[0] + low).cast(series.dtype)
    # Any other spelling of a number, such as 007, is longer.
    if is_text and _bytes_in(found) @ uses[uses > 0] != _bytes_in(series).sum():
        return None
    _close_gaps(uses > 0, [codes])
    return found.to_list(), codes


def _bytes_in(texts: Any) -> NDArray[np.uint32]:
    return texts.str.len_bytes().to_numpy()


def _distinct_texts(series: Any) -> tuple[Any, Any]:
    """A sample holds nearly every name, so that most rows are hashed once and not twice."""
    import polars as pl

    found = series.gather_every(13).unique().drop_nulls()
    known = pl.Enum(found)
    parts = [series[rows] for rows in row_slices(len(series))]
    codes = pl.concat(in_parallel(lambda part: part.cast(known, strict=False), parts)).to_physical()
    if codes.null_count() == series.null_count():
        return found, codes
    missed = (codes.is_null() & series.is_not_null()).arg_true()
    rare = series.gather(missed)
    more = rare.unique()
    more_codes = rare.cast(pl.Enum(more)).to_physical().cast(pl.Int32) + len(found)
    return pl.concat([found, more]), codes.cast(pl.Int32).scatter(missed, more_codes)


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.number | np.str_ | np.bool_) else value


def _is_missing(label: object) -> bool:
    if isinstance(label, str):
        return not label.strip()
    # NaN and pandas' NA are the values that do not equal themselves.
    return label is None or (label == label) is not True


def _sorted(labels: set[Any]) -> Labels:
    try:
        return tuple(sorted(labels))
    except TypeError:
        by_text: dict[str, Hashable] = {}
        for label in labels:
            if (other := by_text.setdefault(str(label), label)) is not label:
                raise InputError(
                    f"The labels {other!r} and {label!r} differ only in type. Use one type."
                ) from None
        return tuple(by_text[text] for text in sorted(by_text))


@kernel
def _look_up(codes: Indices, new: Indices) -> None:
    for row in range(len(codes)):
        codes[row] = new[np.uint32(codes[row])]


@kernel
def _copy_and_mark(a: NDArray, b: NDArray, first: Indices, second: Indices, used: NDArray) -> int:
    """Return the largest id, or -1 if one lies outside `used` or a row repeats its id."""
    largest = np.uint64(0)
    for start in range(0, len(a), _BLOCK):
        # A block is checked by a loop that vectorises, then marked while it is still in cache.
        rows = slice(start, start + _BLOCK)
        left, right, left_out, right_out = a[rows], b[rows], first[rows], second[rows]
        repeats = False
        for row in range(len(left)):
            i, j = np.uint64(np.int64(left[row])), np.uint64(np.int64(right[row]))
            largest = max(largest, max(i, j))
            repeats |= i == j
            left_out[row], right_out[row] = i, j
        if repeats or largest >= len(used):
            return -1
        for row in range(len(left)):
            for code in (np.uint32(left_out[row]), np.uint32(right_out[row])):
                # Reading first lets threads share the table without fighting over it.
                if not used[code]:
                    used[code] = True
    return int(np.int64(largest))

"""Check and copy the columns of numbers that come with comparisons."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chainproof.data.labels import Column, RowError
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

if TYPE_CHECKING:
    from chainproof.links import Link


def as_outcomes(column: Column) -> NDArray[np.int8] | Floats:
    """Outcomes as int8 where they fit. True is a win for a, and False a loss."""
    values = _numeric(column, "outcome")
    if values.dtype == np.bool_:
        return np.where(values, np.int8(1), np.int8(-1))
    small = np.empty(len(values), np.int8)
    fits = in_parallel(lambda rows: _narrow(values[rows], small[rows]), row_slices(len(values)))
    return small if all(fits) else as_finite(values, "outcome")


def as_counts(column: Column) -> Floats:
    counts = as_finite(column, "count")
    if counts.min() < 0:
        row = int((counts < 0).argmax())
        raise RowError(row, f"has the count {counts[row]:g}. A count cannot be negative.")
    return counts


def as_home(column: Column) -> Floats:
    home = as_finite(column, "home value")
    if (wrong := (home != 0) & (home != 1) & (home != -1)).any():
        row = int(wrong.argmax())
        raise RowError(
            row, f"has the home value {home[row]:g}. Use 1 (a at home), 0 or -1 (b at home)."
        )
    return home


def as_finite(column: Column, kind: str) -> Floats:
    values = np.array(_numeric(column, kind), np.float64)
    if not (finite := np.isfinite(values)).all():
        row = int(finite.argmin())
        raise RowError(row, f"has the {kind} {values[row]}, which is not a finite number.")
    return values


def _numeric(column: Column, kind: str) -> NDArray:
    try:
        values = np.asarray(column)
    except ValueError as error:
        raise InputError(f"Each row must hold one {kind}.") from error
    if values.ndim != 1:
        raise InputError(f"Each row must hold one {kind}.")
    if values.dtype.kind in "biuf":
        is_compilable = values.dtype.isnative and values.dtype.char not in "eg"
        return values if is_compilable else values.astype(np.float64)
    items = values.tolist()
    for row, value in enumerate(items):
        try:
            float(value)
        except (TypeError, ValueError, OverflowError):
            raise RowError(row, f"has the {kind} {value!r}, which is not a number.") from None
    return np.array(items, np.bool_ if all(type(item) is bool for item in items) else np.float64)


@kernel
def _narrow(values: NDArray, small: NDArray[np.int8]) -> bool:
    fits = True
    for row in range(len(values)):
        value = values[row]
        small[row] = value
        # -128 is left out because it cannot be negated.
        fits &= (value >= -127) & (value <= 127) & (np.int8(value) == value)
    return fits


def not_allowed(outcome: float, link: "Link", seen: Floats) -> str:
    """What to say of a row whose outcome the link gives no chance."""
    from chainproof.links import links_allowing

    return (
        f"has {'a tie' if outcome == 0 else f'the outcome {outcome:g}'}, which {link.label} does "
        f"not allow. These links do: {', '.join(links_allowing(seen))}."
    )

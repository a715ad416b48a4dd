"""A batch of cases as columns of real numbers, and formulas evaluated on them in floats."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from chainproof.errors import ClaimError
from chainproof.runtime.arrays import Floats, Mask

Columns = dict[str, NDArray[Any]]
# A sympy condition, or the name of a column of flags.
Condition: TypeAlias = sp.Basic | str | bool

# For what may be assumed of a symbol, the values that break it.
_BREAKS: dict[str, Callable[[Floats], Mask]] = {
    "nonnegative": lambda values: values < 0,
    "nonpositive": lambda values: values > 0,
    "nonzero": lambda values: values == 0,
    "integer": lambda values: np.floor(values) < values,
    "even": lambda values: values % 2 == 1,
    "odd": lambda values: values % 2 == 0,
}


def require_real(values: Any) -> NDArray[Any]:
    """As an array, unless that would drop a mask or an imaginary part, or hide a wide rounding."""
    array = np.asarray(values)
    if array.dtype.kind == "O" and any(isinstance(value, float) for value in array.flat):
        array = np.array(array.tolist())
    if np.ma.is_masked(values) or array.dtype.kind == "c":
        raise ClaimError("The values must be real numbers, with none masked.")
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        raise ClaimError(f"{array.dtype} rounds too coarsely for a check. Compute in float64.")
    return array


def columns_of(batch: Mapping[str, ArrayLike], needed: set[str]) -> Columns:
    if not isinstance(batch, Mapping):
        raise ClaimError(f"A batch of cases is a dictionary of arrays, not {type(batch).__name__}.")
    arrays = {
        str(name): np.atleast_1d(require_real(values) if name in needed else values)
        for name, values in batch.items()
    }
    if missing := sorted(needed - arrays.keys()):
        raise ClaimError(
            f"The cases give no value for {', '.join(missing)}. They give {', '.join(arrays)}."
        )
    if texts := sorted(name for name in needed if arrays[name].dtype.kind in "US"):
        raise ClaimError(f"The cases give text for {', '.join(texts)}, where numbers are needed.")
    try:
        alike = np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} has shape {array.shape}" for name, array in arrays.items())
        raise ClaimError(f"The arrays of a batch do not fit together: {shapes}.") from None
    return {name: array.ravel() for name, array in zip(arrays, alike, strict=True)}


def as_assumed(symbols: set[sp.Symbol], columns: Columns) -> Mask:
    """Sympy has simplified the relation on the strength of these assumptions."""
    broken = [
        breaks(columns[symbol.name].astype(float))
        for symbol in symbols
        for fact, breaks in _BREAKS.items()
        if getattr(symbol, f"is_{fact}")
    ]
    return ~np.any(broken, axis=0)


def flags_of(condition: Condition, columns: Columns) -> Mask:
    values = columns[condition] if isinstance(condition, str) else evaluate(condition, columns)
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise ClaimError(f"The flags {condition} hold NaN, where True or False is needed.")
    return values.astype(bool)


def evaluate(expression: sp.Basic, columns: Columns, on_underflow: Any = None) -> Floats:
    names, function = _compiled(sp.S(expression))
    with np.errstate(all="ignore", under="call" if on_underflow else "ignore", call=on_underflow):
        values = function(*(columns[name].astype(float) for name in names))
    return np.broadcast_to(values, next(iter(columns.values())).shape)


@functools.lru_cache(maxsize=64)
def _compiled(expression: sp.Basic) -> tuple[list[str], Callable[..., Any]]:
    symbols = sorted(expression.free_symbols, key=str)
    return [symbol.name for symbol in symbols], sp.lambdify(symbols, expression, "scipy")

"""Each comparison's log f and its derivatives: from a table where that pays, else directly."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.links.tables import PolynomialTable, covering_radius, locate, tabulate, value_at
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

Floats = NDArray[np.float64]
Derivatives = tuple[tuple[str, ...], ...]
Evaluator = Callable[[slice, Floats], Floats]

# A table costs about this many direct evaluations for each outcome.
_TABLE_COST = 4000
# Without free parameters a table serves every later fit, so a small one always pays.
_FEW_LEVELS = 9


@dataclass(frozen=True, eq=False)
class Levels:
    """Outcomes that take few values: row r has `values[position[codes[r]]]`."""

    values: tuple[float, ...]
    codes: NDArray[np.uint8]
    position: NDArray[np.uint64]


def find_levels(data: Comparisons, link: Link) -> Levels | None:
    """Code the outcomes in one byte each. None if they are too varied."""
    if data.outcome.dtype == np.int8:
        codes = data.outcome.view(np.uint8)
        meaning = np.arange(256, dtype=np.uint8).view(np.int8)
    elif 0 < len(link.outcomes.values) <= 256:
        meaning = np.array(link.outcomes.values, dtype=float)
        codes = np.searchsorted((meaning[1:] + meaning[:-1]) / 2, data.outcome).astype(np.uint8)
    else:
        return None
    present = _codes_present(codes)
    position = np.zeros(256, np.uint64)
    position[present] = np.arange(len(present))
    return Levels(tuple(map(float, meaning[present])), codes, position)


def distinct_outcomes(data: Comparisons) -> Floats:
    """The outcomes that occur. Where they are many, all of them, repeats included."""
    if data.outcome.dtype == np.int8:
        codes = _codes_present(data.outcome.view(np.uint8))
        return np.sort(codes.astype(np.uint8).view(np.int8)).astype(float)
    outcomes = np.asarray(data.outcome, dtype=float)
    return outcomes if len(np.unique(outcomes[:1000])) > 256 else np.unique(outcomes)


def _codes_present(codes: NDArray[np.uint8]) -> NDArray[np.intp]:
    lanes = row_slices(len(codes), smallest=10**6)
    return np.flatnonzero(sum(in_parallel(lambda rows: _seen(codes[rows]), lanes)))


@functools.lru_cache(maxsize=32)
def table_of(
    link: Link,
    outcomes: tuple[float, ...],
    derivatives: Derivatives,
    radius: float,
    parameters: tuple[tuple[str, float], ...] = (),
) -> PolynomialTable | None:
    """Function `d * len(outcomes) + k` of the table is derivative d of log f at outcome k."""

    def functions(y: Floats) -> Floats:
        x = np.repeat(outcomes, len(y))
        return np.array(
            link.numerics.evaluate(x, np.tile(y, len(outcomes)), derivatives, dict(parameters))
        ).reshape(-1, len(y))

    return tabulate(functions, radius)


def tabulated_terms(
    link: Link,
    levels: Levels | None,
    derivatives: Derivatives,
    parameters: dict[str, float],
    largest_y: float,
) -> Evaluator | None:
    """A fast, thread-safe map from rows and their y to one line for each derivative."""
    if levels is None:
        return None
    count = len(levels.values)
    if len(levels.codes) < _TABLE_COST * count and (parameters or count > _FEW_LEVELS):
        return None
    radius = covering_radius(largest_y)
    table = table_of(link, levels.values, derivatives, radius, tuple(parameters.items()))
    if table is None:
        return None
    first_piece = levels.position * np.uint64(table.cells)
    return lambda rows, y: _look_up(
        table.coefficients,
        radius,
        table.scale,
        len(derivatives),
        first_piece,
        levels.codes[rows],
        y,
    )


@kernel
def _seen(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    seen = np.zeros(256, np.uint8)
    for row in range(len(codes)):
        seen[codes[row]] = 1
    return seen


@kernel
def _look_up(
    coefficients: Floats,
    radius: float,
    scale: float,
    derivatives: int,
    first_piece: NDArray[np.uint64],
    codes: NDArray[np.uint8],
    y: Floats,
) -> Floats:
    terms = np.empty((derivatives, len(y)))
    stride = np.uint64(len(coefficients) // derivatives)
    for row in range(len(y)):
        cell, t = locate(y[row], radius, scale)
        piece = first_piece[codes[row]] + cell
        for derivative in range(derivatives):
            terms[derivative, row] = value_at(coefficients, piece, t)
            piece += stride
    return terms

"""Each comparison's log f and its derivatives: from a table where that pays, else directly."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.links.tables import PolynomialTable, covering_radius, locate, tabulate, value_at
from chainproof.runtime.arrays import Floats
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

Derivatives = tuple[tuple[str, ...], ...]
Settings = tuple[tuple[str, float], ...]
Evaluator = Callable[[slice, Floats], Floats]

# A table costs about this many direct evaluations for each outcome.
_TABLE_COST = 4000
# Without free parameters a table serves every later fit, so a small one always pays.
_FEW_LEVELS = 9
# A wider table is for a fit that runs off, and far tails can be dear to evaluate.
_USUAL_RADIUS = 16


@dataclass(frozen=True, eq=False)
class Levels:
    """Outcomes that take few values: row r has `values[position[codes[r]]]`.

    `too_sharp` gathers the parameters for which no table could be made, after which none is tried.
    """

    values: tuple[float, ...]
    codes: NDArray[np.uint8]
    position: NDArray[np.uint64]
    too_sharp: list[Settings] = field(default_factory=list)


def find_levels(data: Comparisons, link: Link) -> Levels | None:
    """Code the outcomes in one byte each. None if they are too varied, or too few to tabulate."""
    # Where the link does not list its outcomes, a table would serve this fit alone.
    if not link.outcomes.values and len(data.a) < _TABLE_COST // 4:
        return None
    if data.outcome.dtype == np.int8:
        codes = data.outcome.view(np.uint8)
        meaning = np.arange(256, dtype=np.uint8).view(np.int8)
    elif 0 < len(link.outcomes.values) <= 256:
        meaning = np.array(link.outcomes.values, dtype=float)
        codes = np.searchsorted((meaning[1:] + meaning[:-1]) / 2, data.outcome).astype(np.uint8)
    else:
        return None
    present = codes_present(codes)
    position = np.zeros(256, np.uint64)
    position[present] = np.arange(len(present))
    return Levels(tuple(map(float, meaning[present])), codes, position)


def distinct_outcomes(data: Comparisons) -> Floats:
    """The outcomes that occur. Where they are many, all of them, repeats included."""
    if data.outcome.dtype == np.int8:
        codes = codes_present(data.outcome.view(np.uint8))
        return np.sort(codes.astype(np.uint8).view(np.int8)).astype(float)
    outcomes = np.asarray(data.outcome, dtype=float)
    return outcomes if len(np.unique(outcomes[:1000])) > 256 else np.unique(outcomes)


def codes_present(codes: NDArray[np.uint8]) -> NDArray[np.intp]:
    lanes = row_slices(len(codes), smallest=10**6)
    return np.flatnonzero(sum(in_parallel(lambda rows: _seen(codes[rows]), lanes)))


@functools.lru_cache(maxsize=32)
def table_of(
    link: Link,
    outcomes: tuple[float, ...],
    derivatives: Derivatives,
    radius: float,
    parameters: Settings,
) -> PolynomialTable | None:
    """Function `d * len(outcomes) + k` of the table is derivative d of log f at outcome k."""

    def functions(y: Floats) -> Floats:
        x = np.repeat(outcomes, len(y))
        return np.array(
            link.numerics.evaluate(x, np.tile(y, len(outcomes)), derivatives, dict(parameters))
        ).reshape(-1, len(y))

    # Wide noise has a small g, whose errors must be small beside it and not only beside 1.
    unit = radius / 4 if link.outcomes.kind == "real" else 1.0
    table = tabulate(lambda y: unit * functions(y), radius)
    return table and replace(table, coefficients=table.coefficients / unit)


def row_terms(
    link: Link,
    data: Comparisons,
    levels: Levels | None,
    derivatives: Derivatives,
    parameters: Settings,
    largest_y: float,
) -> Evaluator:
    """A map from some rows and their y to one line for each derivative of log f."""

    def direct(rows: slice, y: Floats) -> Floats:
        return np.array(
            link.numerics.evaluate(data.outcome[rows], y, derivatives, dict(parameters))
        )

    if levels is None or levels.too_sharp:
        return direct
    count, radius = len(levels.values), covering_radius(largest_y)
    is_reused = not parameters and count <= _FEW_LEVELS and radius <= _USUAL_RADIUS
    if len(levels.codes) < _TABLE_COST * count and not is_reused:
        return direct
    table = table_of(link, levels.values, derivatives, radius, parameters)
    if table is None:
        levels.too_sharp.extend([parameters] * bool(parameters))
        return direct
    first_piece = levels.position * np.uint64(table.cells)
    lookup = (table.coefficients, radius, table.scale, len(derivatives), first_piece)
    return lambda rows, y: _look_up(*lookup, levels.codes[rows], y)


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
    piece, t = np.empty(len(y), np.uint64), np.empty(len(y))
    for row in range(len(y)):
        piece[row], t[row] = locate(y[row], radius, scale)
    for row in range(len(y)):
        piece[row] += first_piece[codes[row]]
    terms, stride = np.empty((derivatives, len(y))), len(coefficients) // derivatives
    for derivative in range(derivatives):
        own, line = coefficients[derivative * stride :], terms[derivative]
        for row in range(len(y)):
            line[row] = value_at(own, piece[row], t[row])
    return terms

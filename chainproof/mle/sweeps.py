"""One fused pass over the comparisons for the gradient and the information's diagonal."""

import functools

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from chainproof.links.link import Link, x
from chainproof.links.tables import PolynomialTable, covering_radius, locate, slope_at, value_at
from chainproof.mle.expansion import Floats
from chainproof.mle.likelihood import PairLikelihood, add_antisymmetric
from chainproof.mle.terms import table_of
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

_MOST_LEVELS = 32


class Sweeper:
    """Serves links with few outcomes, and those with g(x; y) = slope * x + g(0; y).

    In the second kind the outcomes enter the gradient as a constant and are read only once.
    """

    def __init__(self, likelihood: PairLikelihood, slope: float | None) -> None:
        self._likelihood = likelihood
        self._levels = likelihood.levels if slope is None else None
        self._constant = np.zeros(likelihood.n)
        data = likelihood.data
        if slope is not None:
            values = data.outcome if data.count is None else data.outcome * data.count
            add_antisymmetric(self._constant, data.a, data.b, values)
            self._constant *= slope

    @classmethod
    def serving(cls, likelihood: PairLikelihood) -> "Sweeper | None":
        if likelihood.shared_names:
            return None
        slope = _slope_in_outcome(likelihood.link)
        few = likelihood.levels is not None and len(likelihood.levels.values) <= _MOST_LEVELS
        return cls(likelihood, slope) if few or slope is not None else None

    def table(self, scores: Floats) -> PolynomialTable | None:
        outcomes = self._levels.values if self._levels else (0.0,)
        radius = covering_radius(float(np.ptp(scores)))
        return table_of(self._likelihood.link, outcomes, (("y",),), radius)

    def sweep(
        self, table: PolynomialTable, scores: Floats, with_diagonal: bool
    ) -> tuple[Floats, Floats | None]:
        data = self._likelihood.data

        def add_up(rows: slice) -> tuple[Floats, Floats | None]:
            # A subject's score and gradient lie side by side, in one cache line.
            state = np.zeros((len(scores), 2))
            state[:, 0] = scores
            diagonal = np.zeros(len(scores)) if with_diagonal else None
            _sweep(state, diagonal, data.a[rows], data.b[rows], *self._lookup(table, rows))
            return state[:, 1], diagonal

        gradient, diagonal = self._constant.copy(), np.zeros(len(scores))
        for own_gradient, own_diagonal in in_parallel(add_up, row_slices(len(data.a))):
            gradient += own_gradient
            if own_diagonal is not None:
                diagonal += own_diagonal
        return gradient, diagonal if with_diagonal else None

    def weights(self, table: PolynomialTable, scores: Floats, rows: slice) -> Floats:
        """The information that each of the given rows carries."""
        return _weights(self._likelihood.differences(scores, rows), *self._lookup(table, rows))

    def _lookup(self, table: PolynomialTable, rows: slice) -> tuple[object, ...]:
        count, levels = self._likelihood.data.count, self._levels
        return (
            None if count is None else count[rows],
            levels.codes[rows] if levels else None,
            levels.position * np.uint64(table.cells) if levels else np.zeros(0, np.uint64),
            table.coefficients,
            table.radius,
            table.scale,
        )


@functools.lru_cache(maxsize=32)
def _slope_in_outcome(link: Link) -> float | None:
    if link.outcomes.kind != "real":
        return None
    slope = sp.powsimp(link.g()).diff(x)
    return float(slope) if slope.is_number else None


@kernel
def _sweep(
    state: Floats,
    diagonal: Floats | None,
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    count: Floats | None,
    codes: NDArray[np.uint8] | None,
    first_piece: NDArray[np.uint64],
    coefficients: Floats,
    radius: float,
    scale: float,
) -> None:
    # In sorted data one subject heads a long run; summing it in memory would stall each row.
    head, head_gradient, head_diagonal = np.uint32(a[0]), 0.0, 0.0
    for row in range(len(a)):
        i, j = np.uint32(a[row]), np.uint32(b[row])
        if i != head:
            state[head, 1] += head_gradient
            if diagonal is not None:
                diagonal[head] += head_diagonal
            head, head_gradient, head_diagonal = i, 0.0, 0.0
        piece, t = locate(state[i, 0] - state[j, 0], radius, scale)
        if codes is not None:
            piece += first_piece[codes[row]]
        times = 1.0 if count is None else count[row]
        g = times * value_at(coefficients, piece, t)
        if diagonal is not None:
            weight = -scale * times * slope_at(coefficients, piece, t)
            head_diagonal += weight
            diagonal[j] += weight
        head_gradient += g
        state[j, 1] -= g
    state[head, 1] += head_gradient
    if diagonal is not None:
        diagonal[head] += head_diagonal


@kernel
def _weights(
    y: Floats,
    count: Floats | None,
    codes: NDArray[np.uint8] | None,
    first_piece: NDArray[np.uint64],
    coefficients: Floats,
    radius: float,
    scale: float,
) -> Floats:
    weights = np.empty(len(y))
    for row in range(len(y)):
        piece, t = locate(y[row], radius, scale)
        if codes is not None:
            piece += first_piece[codes[row]]
        times = 1.0 if count is None else count[row]
        weights[row] = -scale * times * slope_at(coefficients, piece, t)
    return weights

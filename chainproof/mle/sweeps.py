"""One fused pass over the comparisons for the gradient and the information's diagonal."""

import numpy as np
from numpy.typing import NDArray

from chainproof.links.tables import locate, slope_at, value_at
from chainproof.mle.expansion import Floats
from chainproof.mle.forms import Arguments, Form
from chainproof.mle.likelihood import PairLikelihood
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

Indices = NDArray[np.int32]
Prepared = tuple[Floats, Arguments]
Numbers = tuple[float, ...]


class Sweeper:
    """The first sweep is at equal scores: for a separable form, no later one reads outcomes."""

    def __init__(self, likelihood: PairLikelihood, form: Form) -> None:
        self._data, self._form = likelihood.data, form
        self._codes = None if likelihood.levels is None else likelihood.levels.codes
        self._first_gradient: Floats | None = None

    def sweep(self, prepared: Prepared, with_diagonal: bool) -> tuple[Floats, Floats | None]:
        n = self._data.n

        def add_up(rows: slice) -> tuple[Floats, Floats | None]:
            # A subject's value and gradient lie side by side, in one cache line.
            state = np.zeros((n, 2))
            state[:, 0] = prepared[0]
            diagonal = np.zeros(n) if with_diagonal else None
            _sweep(state, diagonal, None, *self._columns(rows, prepared[1]))
            return state[:, 1], diagonal

        gradient = np.zeros(n) if self._first_gradient is None else self._first_gradient.copy()
        diagonal = np.zeros(n)
        for own_gradient, own_diagonal in in_parallel(add_up, self._lanes()):
            gradient += own_gradient
            if own_diagonal is not None:
                diagonal += own_diagonal
        if self._form.is_separable and self._first_gradient is None:
            self._first_gradient = gradient
        return gradient, diagonal if with_diagonal else None

    def sample(self, prepared: Prepared, stride: int) -> tuple[Indices, Indices, Floats]:
        """Every `stride`-th row: its two subjects, and the information that it carries."""
        columns = self._columns(slice(None, None, stride), prepared[1])
        a, b, *others = (np.ascontiguousarray(c) if np.ndim(c) else c for c in columns[:4])
        state, weights = np.column_stack([prepared[0]] * 2), np.empty(len(a))
        _sweep(state, None, weights, a, b, *others, *columns[4:])
        return a, b, weights

    def _lanes(self) -> list[slice]:
        # Each lane has its own copy of the subjects' sums, which must cost less than its rows.
        return row_slices(len(self._data.a), smallest=max(150_000, 40 * self._data.n))

    def _columns(self, rows: slice, arguments: Arguments) -> tuple[object, ...]:
        data = self._data
        observed = data.outcome if arguments[3] else self._codes
        if self._first_gradient is not None:
            observed = None
        columns = (data.a, data.b, data.count, observed)
        return *(None if column is None else column[rows] for column in columns), *arguments


@kernel
def _sweep(
    state: Floats,
    diagonal: Floats | None,
    weights: Floats | None,
    a: Indices,
    b: Indices,
    count: Floats | None,
    observed: NDArray[np.number] | None,
    by_code: Floats,
    table: tuple[Floats, float] | None,
    tilt: Numbers | None,
    line: Numbers | None,
) -> None:
    """numba compiles a separate loop for each pattern of Nones, without the unused branches."""
    # In sorted data one subject heads a long run; summing it in memory would stall each row.
    head, head_gradient, head_diagonal = np.uint32(a[0]), 0.0, 0.0
    for row in range(len(a)):
        i, j = np.uint32(a[row]), np.uint32(b[row])
        if i != head:
            state[head, 1] += head_gradient
            if diagonal is not None:
                diagonal[head] += head_diagonal
            head, head_gradient, head_diagonal = i, 0.0, 0.0
        first, second, g, weight = state[i, 0], state[j, 0], 0.0, 0.0
        if table is not None:  # noqa: SIM102  numba drops a branch only on a plain test
            if observed is not None:
                piece, t = locate(first - second, by_code[observed[row]], table[1])
                g, weight = value_at(table[0], piece, t), -table[1] * slope_at(table[0], piece, t)
        if tilt is not None:
            g, weight = _tilted(first, second, tilt)
            if observed is not None:
                g, weight = by_code[observed[row]], _tilted(1.0, 1.0, tilt)[1]
        if line is not None:
            g, weight = line[2] * (first - second), -line[2]
            if observed is not None:
                g = line[0] + line[1] * observed[row]
        if count is not None:
            g, weight = count[row] * g, count[row] * weight
        if weights is not None:
            weights[row] = weight
        if diagonal is not None:
            head_diagonal += weight
            diagonal[j] += weight
        head_gradient += g
        state[j, 1] -= g
    state[head, 1] += head_gradient
    if diagonal is not None:
        diagonal[head] += head_diagonal


@kernel
def _tilted(first: float, second: float, tilt: Numbers) -> tuple[float, float]:
    """g less its value at y = 0, and -g_2: the outcome's mean and variance, scaled."""
    scale, tie = tilt
    win, lose = first * first, second * second
    total = win + lose + tie * first * second
    mean = (win - lose) / total
    return -scale * mean, scale * scale * ((win + lose) / total - mean * mean)

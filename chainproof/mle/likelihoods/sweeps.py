"""One fused pass over the comparisons for the gradient and the information's diagonal."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainproof.links.tables import locate, slope_at, value_at
from chainproof.mle.likelihoods.kernel_variants import KernelVariant, Prepared
from chainproof.mle.likelihoods.objective import total
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.likelihoods.row_derivatives import Settings
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel

Numbers = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Curvature:
    """The information, with only the diagonal of its Laplacian block."""

    diagonal: Floats
    cross: Floats
    corner: Floats


class FusedSweeper:
    """The first sweep is at equal scores: for a separable variant, no later one reads outcomes."""

    def __init__(self, likelihood: PairLikelihood, variant: KernelVariant) -> None:
        self._likelihood, self._variant = likelihood, variant
        self._first_gradient: Floats | None = None
        self._point = np.empty(0)
        self._parameters: Settings = ()
        self._prepared: Prepared

    def move_to(self, point: Floats) -> bool:
        """Set the point of the next sweeps. False if the variant cannot reach it."""
        likelihood, self._point = self._likelihood, point
        if likelihood.shared_names:
            self._parameters = likelihood.coordinates.settings(point[likelihood.n :])
        prepared = self._variant.prepare(point[: likelihood.n], self._parameters)
        if prepared is not None:
            self._prepared = prepared
        return prepared is not None

    def sweep(self, with_curvature: bool) -> tuple[Floats, Curvature | None]:
        likelihood, n = self._likelihood, self._likelihood.n

        def add_up(rows: slice) -> tuple[Floats, Floats | None, Floats | None]:
            diagonal = np.zeros(n) if with_curvature else None
            sums = np.zeros(len(self._parameters)) if self._parameters else None
            return self._run(rows, diagonal, sums, None), diagonal, sums

        gradients, diagonals, sums = zip(*in_parallel(add_up, likelihood.lanes), strict=True)
        gradient = self._completed(total(gradients))
        if self._parameters:
            slopes = self._variant.parameter_gradient(total(sums), self._parameters)
            gradient = np.append(
                gradient, slopes @ likelihood.coordinates.jacobian(self._point[n:])
            )
        return gradient, Curvature(total(diagonals), *self._border()) if with_curvature else None

    def sweep_with_weights(self) -> tuple[Floats, Floats]:
        """The scores' gradient, and the information that each row carries."""
        weights = np.empty(len(self._likelihood.a))
        return self._completed(self._run(slice(None), None, None, weights)), weights

    def weights(self, rows: slice) -> Floats:
        weights = np.empty(len(self._likelihood.a[rows]))
        self._run(rows, None, None, weights)
        return weights

    def _border(self) -> tuple[Floats, Floats]:
        """`cross` and `corner`. They only steer, so a sample of the rows will do."""
        if not self._parameters:
            return np.empty((self._likelihood.n, 0)), np.empty((0, 0))
        here, scale = (
            self._sample.expand(self._point),
            len(self._likelihood.a) / len(self._sample.a),
        )
        return scale * here.cross, scale * here.corner

    @functools.cached_property
    def _sample(self) -> PairLikelihood:
        rows = np.arange(0, len(self._likelihood.a), sampling_stride(self._likelihood))
        return PairLikelihood(self._likelihood.data.take(rows), self._likelihood.link)

    def _run(self, rows: slice, *outputs: Floats | None) -> Floats:
        data, levels = self._likelihood.data, self._likelihood.levels
        values, arguments = self._prepared
        observed = data.outcome if arguments[0] is None or levels is None else levels.codes
        columns = (data.a, data.b, data.count, observed if self._first_gradient is None else None)
        # A subject's value and gradient lie side by side, in one cache line.
        state = np.zeros((data.n, 2))
        state[:, 0] = values
        chosen = [None if c is None else np.ascontiguousarray(c[rows]) for c in columns]
        _sweep(state, *outputs, *chosen, *arguments)
        return state[:, 1]

    def _completed(self, gradient: Floats) -> Floats:
        if self._first_gradient is not None:
            return gradient + self._first_gradient
        if self._variant.is_separable:
            self._first_gradient = gradient
        return gradient


def sampling_stride(likelihood: PairLikelihood) -> int:
    """A sample with this stride has about 12 rows for each subject, which keeps it connected."""
    return len(likelihood.a) // (12 * likelihood.n) or 1


class GeneralSweeper:
    """The same sweeps for any link, covariates and free parameters, at a few times the cost."""

    def __init__(self, likelihood: PairLikelihood) -> None:
        self._likelihood = likelihood
        self._point = self._weights = np.empty(0)

    def move_to(self, point: Floats) -> bool:
        self._point = point
        return True

    def sweep(self, with_curvature: bool) -> tuple[Floats, Curvature | None]:
        likelihood = self._likelihood
        if not with_curvature:
            return likelihood.gradient(self._point), None
        here = likelihood.expand(self._point)
        self._weights = here.weights
        diagonal = adjacency_times(np.ones(likelihood.n), likelihood.a, likelihood.b, here.weights)
        return here.gradient, Curvature(diagonal, here.cross, here.corner)

    def weights(self, rows: slice) -> Floats:
        return np.ascontiguousarray(self._weights[rows])


@kernel
def adjacency_times(values: Floats, a: Indices, b: Indices, weights: Floats) -> Floats:
    totals = np.zeros(len(values))
    for row in range(len(a)):
        i, j = np.uint32(a[row]), np.uint32(b[row])
        totals[i] += weights[row] * values[j]
        totals[j] += weights[row] * values[i]
    return totals


@kernel
def _sweep(
    state: Floats,
    diagonal: Floats | None,
    sums: Floats | None,
    weights: Floats | None,
    a: Indices,
    b: Indices,
    count: Floats | None,
    observed: NDArray[np.number] | None,
    by_code: Floats | None,
    table: tuple[Floats, float, np.uint64, float] | None,
    tilt: Numbers | None,
    line: Numbers | None,
) -> None:
    """numba compiles a separate loop for each pattern of Nones, without the unused branches."""
    # In sorted data one subject heads a long run; summing it in memory would stall each row.
    head, head_gradient, head_diagonal, first_sum = np.uint32(a[0]), 0.0, 0.0, 0.0
    for row in range(len(a)):
        i, j = np.uint32(a[row]), np.uint32(b[row])
        if i != head:
            state[head, 1] += head_gradient
            if diagonal is not None:
                diagonal[head] += head_diagonal
            head, head_gradient, head_diagonal = i, 0.0, 0.0
        first, second, g, weight, for_parameter = state[i, 0], state[j, 0], 0.0, 0.0, 0.0
        times = 1.0 if count is None else count[row]
        if table is not None:  # noqa: SIM102  numba drops a branch only on a plain test
            if observed is not None:
                shift = table[3] - observed[row] if by_code is None else by_code[observed[row]]
                piece, t = locate(first - second, shift, table[1])
                g, weight = value_at(table[0], piece, t), -table[1] * slope_at(table[0], piece, t)
                if sums is not None:
                    for_parameter = value_at(table[0], piece + table[2], t)
                    for later in range(1, len(sums)):
                        piece += table[2]
                        sums[later] += times * value_at(table[0], piece + table[2], t)
        if tilt is not None:
            g, weight, for_parameter = _tilted(first, second, tilt)
            if observed is not None:  # noqa: SIM102
                if by_code is not None:
                    g, (_, weight, for_parameter) = by_code[observed[row]], _tilted(1.0, 1.0, tilt)
        if line is not None:
            g, weight = line[2] * (first - second), -line[2]
            if observed is not None:
                g = line[0] + line[1] * observed[row]
        if weights is not None:
            weights[row] = times * weight
        if diagonal is not None:
            head_diagonal += times * weight
            diagonal[j] += times * weight
        first_sum += times * for_parameter
        head_gradient += times * g
        state[j, 1] -= times * g
    state[head, 1] += head_gradient
    if diagonal is not None:
        diagonal[head] += head_diagonal
    if sums is not None:
        sums[0] = first_sum


@kernel
def _tilted(first: float, second: float, tilt: Numbers) -> tuple[float, float, float]:
    """g less its value at y = 0, -g_2, and the chance of a tie."""
    scale = tilt[0]
    if len(tilt) == 1:
        mean, tied = (first - second) / (first + second), 0.0
    else:
        win, lose, level = first * first, second * second, tilt[-1] * first * second
        share = 1 / (win + lose + level)
        mean, tied = (win - lose) * share, level * share
    return -scale * mean, scale * scale * (1 - tied - mean * mean), tied

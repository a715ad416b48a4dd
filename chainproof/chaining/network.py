"""The schedule as an electrical network: its edges, their Green's function, and the flows in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from chainproof.chaining.boxes import Box, ErrorBoxes
from chainproof.chaining.obstacles import ObstacleError
from chainproof.data.comparisons import Comparisons
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

# Up to this condition number, an inverse is right to a part in ten million.
_WORST_CONDITION = 1e9
# The edge-by-edge flows that are followed one at a time: at first, and if that gives no bound.
USUAL_FLOWS, MOST_FLOWS = 3 * 10**7, 10**9
_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Network:
    """An edge is a pair of subjects, with one value of each covariate.

    The unknowns are the centred scores and then the coefficients. Edge e has the difference
    y = u[a] - u[b] + z·β, which is row e of the incidence matrix B times the unknowns.
    """

    n: int
    a: Indices
    b: Indices
    z: Floats
    games: Floats
    flows_followed: int = USUAL_FLOWS

    @classmethod
    def of(cls, data: Comparisons) -> tuple[Self, NDArray[np.intp]]:
        """The network of rows that list the lower-numbered subject first, and each row's edge."""
        key = data.a.astype(np.int64) * data.n + data.b
        for values in data.covariates.values():
            kinds, kind = np.unique(values, return_inverse=True)
            key = np.unique(key, return_inverse=True)[1] * len(kinds) + kind
        _, first, edge = np.unique(key, return_index=True, return_inverse=True)
        z = np.array([v[first] for v in data.covariates.values()], float).reshape(-1, len(first))
        games = np.bincount(edge, data.count).astype(float)
        return cls(data.n, data.a[first], data.b[first], np.ascontiguousarray(z.T), games), edge

    @property
    def unknowns(self) -> int:
        return self.n + self.z.shape[1]

    @cached_property
    def incidence(self) -> sparse.csr_array:
        subjects = sparse.eye_array(self.n, format="csr")
        return sparse.hstack([subjects[self.a] - subjects[self.b], sparse.csr_array(self.z)], "csr")

    def laplacian(self, weights: Floats) -> Floats:
        return (self.incidence.T @ (self.incidence * weights[:, None])).toarray(order="C")

    def green(self, weights: Floats) -> Floats:
        """The inverse of the Laplacian, on the unknowns whose scores have mean zero."""
        n, matrix = self.n, self.laplacian(weights)
        lift = matrix.diagonal()[:n].mean() / n
        matrix[:n, :n] += lift
        diagonal = matrix.diagonal().copy()
        factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
        green = lapack.dpotri(factor, overwrite_c=True)[0].T
        if failed or not diagonal @ green.diagonal() < _WORST_CONDITION:
            raise ObstacleError("The comparisons tell some scores or effects apart too weakly.")
        green += np.tril(green, -1).T
        green[:n, :n] -= 1 / (lift * n**2)
        return green

    @cached_property
    def unit_green(self) -> Floats:
        """The Green's function when every comparison has the weight 1."""
        return self.green(self.games)

    def on_edges(self, matrix: Floats) -> Floats:
        """The diagonal of B `matrix` Bᵀ. For a Green's function these are the resistances."""
        n, a, b, z = self.n, self.a, self.b, self.z
        effects = 2 * (matrix[a, n:] - matrix[b, n:]) + z @ matrix[n:, n:]
        return matrix[a, a] + matrix[b, b] - 2 * matrix[a, b] + (effects * z).sum(axis=1)

    def across_edges(self, sizes: Floats) -> Floats:
        """The most that each edge's difference moves if no unknown moves by more than its size."""
        return sizes[self.a] + sizes[self.b] + np.abs(self.z) @ sizes[self.n :]

    def with_edges(self, errors: Box, spread: float) -> ErrorBoxes:
        """What intervals for the unknowns, and a bound on the scores' spread, say of the edges."""
        n, a, b, (low, high) = self.n, self.a, self.b, errors
        centres, effects = self.z @ (low + high)[n:] / 2, np.abs(self.z) @ errors.width[n:] / 2
        scores = Box(np.maximum(low[a] - high[b], -spread), np.minimum(high[a] - low[b], spread))
        return ErrorBoxes(errors, Box(scores.low + centres, scores.high + centres).widened(effects))

    def spread(self, errors: ErrorBoxes) -> float:
        """The most that two scores' errors can differ."""
        n, (low, high) = self.n, errors.unknowns
        widths = high[:n, None] - low[:n]
        np.fill_diagonal(widths, 0)
        plain = ~self.z.any(axis=1)
        a, b = self.a[plain], self.b[plain]
        widths[a, b] = np.minimum(widths[a, b], errors.edges.high[plain])
        widths[b, a] = np.minimum(widths[b, a], -errors.edges.low[plain])
        return float(widths.max())

    def responses(self, green: Floats, sources: Floats) -> tuple[Floats, Floats]:
        """The most that sources of either sign on the edges can move each unknown, and each edge.

        An edge answers to the strongest sources one by one, and to the rest through its ends.
        """
        live = np.flatnonzero(sources)
        order = live[np.argsort(-sources[live] * self.on_edges(green)[live])]
        strong, weak = np.split(
            order, [min(self.flows_followed // len(sources), USUAL_FLOWS // self.unknowns)]
        )
        potentials = (self.incidence[strong] @ green) * sources[strong, None]
        on_edges = self._drops(np.ascontiguousarray(potentials.T))
        of_weak = self._total_drops(green, weak, sources[weak])
        return np.abs(potentials).sum(axis=0) + of_weak, on_edges + self.across_edges(of_weak)

    def _drops(self, potentials: Floats) -> Floats:
        """For each edge, the sum over the columns of |B potentials|."""

        def of_lane(edges: slice) -> Floats:
            return _sum_over_columns(
                self.a[edges], self.b[edges], self.z[edges], self.n, potentials
            )

        return np.concatenate(in_parallel(of_lane, row_slices(len(self.a), smallest=2000)))

    def _total_drops(self, green: Floats, edges: NDArray[np.intp], weights: Floats) -> Floats:
        """For each column, the weighted sum over some edges of |B green|."""
        ends = self.a[edges], self.b[edges], self.z[edges], self.n

        def of_block(start: int) -> Floats:
            block = np.ascontiguousarray(green[:, start : start + _COLUMNS_AT_ONCE])
            return _sum_over_edges(*ends, block, weights)

        return np.concatenate(in_parallel(of_block, range(0, len(green), _COLUMNS_AT_ONCE)))


@kernel
def _drop(a: int, b: int, z: Floats, n: int, potentials: Floats, drop: Floats) -> None:
    for column in range(len(drop)):
        drop[column] = potentials[a, column] - potentials[b, column]
    for effect in range(len(z)):
        for column in range(len(drop)):
            drop[column] += z[effect] * potentials[n + effect, column]


@kernel
def _sum_over_edges(
    a: Indices, b: Indices, z: Floats, n: int, potentials: Floats, weights: Floats
) -> Floats:
    total, drop = np.zeros(potentials.shape[1]), np.empty(potentials.shape[1])
    for edge in range(len(a)):
        _drop(a[edge], b[edge], z[edge], n, potentials, drop)
        for column in range(len(drop)):
            total[column] += weights[edge] * abs(drop[column])
    return total


@kernel
def _sum_over_columns(a: Indices, b: Indices, z: Floats, n: int, potentials: Floats) -> Floats:
    total, drop, sums = np.zeros(len(a)), np.empty(potentials.shape[1]), np.empty(128)
    for edge in range(len(a)):
        _drop(a[edge], b[edge], z[edge], n, potentials, drop)
        # Several running sums, since one would wait on itself at every column.
        sums[:] = 0
        for start in range(0, len(drop), len(sums)):
            part = drop[start : start + len(sums)]
            for column in range(len(part)):
                sums[column] += abs(part[column])
        total[edge] = sums.sum()
    return total

"""The diagonal of a well-mixed graph's inverse Laplacian, by a series with a bounded remainder.

K = D - A is the Laplacian plus `penalty` times the identity, on centred vectors. The variance of a
vertex is the energy of a unit current that enters there and leaves evenly. The series in A passes
that current on from neighbour to neighbour, and each pass settles a known part of the energy. What
is left, for a current r, is r' K⁺ r, which lies between r' D⁻¹ r / λ_n and r' D⁻¹ r / λ_2 for the
extreme eigenvalues of D⁻¹ K. Each vertex's series stops when that interval is narrow enough.
"""

import functools
import itertools

import numpy as np

from chainproof.graphs.adjacency import Adjacency
from chainproof.graphs.algebra import lanczos
from chainproof.graphs.algebra.laplacian_solver import LaplacianSolver, solve_by_diagonal
from chainproof.runtime.arrays import Floats, Indices, Offsets, dot
from chainproof.runtime.compiled import kernel
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel

# The largest relative error of a standard error. That of a variance may be about twice as large.
TOLERANCE = 1e-3
_VARIANCE_TOLERANCE = 1.99 * TOLERANCE
_LEAST_GAP, _MOST_LANCZOS_STEPS = 0.02, 200
# A vertex whose series would visit more arcs than this gets a solve of its own.
_MOST_ARCS, _MOST_SOLVES = 200_000, 256
_SLOW_MODES = 32


def variances_by_series(
    adjacency: Adjacency, penalty: float, deflate: bool = False
) -> tuple[Floats, float] | None:
    """The variances on a connected graph and a lower bound on λ_2, or None if it mixes too slowly.

    Each error is below `2 * TOLERANCE` over the vertex's degree, so the tolerance holds for the
    difference of two vertices too. To `deflate` is to solve for the slowest modes apart from the
    series, which copes with a few bottlenecks.
    """
    graph, n = _Graph(adjacency, penalty), adjacency.n
    boosts = graph.boosts() if deflate else np.empty((n, 0))
    if (bounds := graph.spectrum_bounds(boosts)) is None:
        return None
    gap = 0.0 if deflate else bounds[0]
    # A current comes to rest in proportion to the degrees; one solve takes it on from there.
    at_rest = graph.degrees / graph.degrees.sum()
    onward = graph.solve(at_rest - 1 / n, gap)
    potentials = np.column_stack([onward, graph.slow_part(boosts) if boosts.size else boosts])
    potentials -= np.einsum("n,nk", at_rest, potentials)
    arrays = (adjacency.starts, adjacency.neighbours, adjacency.weights, 1 / graph.degrees)
    numbers = (float(penalty), graph.degrees.sum(), dot(onward, at_rest - 1 / n))
    variances, unsettled = np.empty(n), 0
    # A few vertices from all over go first, to find out cheaply whether the series will do.
    is_first = np.arange(n) % (n // 32 + 1) == 0
    first, rest = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    batches = [first, *np.array_split(rest, 1 + min(n // 10_000, 20))]
    for done, batch in enumerate(progress(batches, "Standard errors")):
        parts = np.array_split(batch, 8 if done else 1)
        sum_up = functools.partial(_summed, arrays, numbers, bounds, potentials)
        variances[batch] = np.concatenate(in_parallel(sum_up, parts))
        unsettled += np.isnan(variances[batch]).sum()
        if unsettled > (_MOST_SOLVES if done else 3):
            return None
    for vertex in np.flatnonzero(np.isnan(variances)).tolist():
        variances[vertex] = graph.solve(np.eye(1, n, vertex)[0] - 1 / n, gap)[vertex]
    return variances, gap


class _Graph:
    def __init__(self, adjacency: Adjacency, penalty: float) -> None:
        self.adjacency, self.penalty = adjacency, penalty
        self.degrees = adjacency.degrees + penalty
        self._root = np.sqrt(self.degrees)
        self._null = lanczos.unit(self._root)

    @functools.cached_property
    def _solver(self) -> LaplacianSolver:
        return LaplacianSolver(self.adjacency.n, *self.adjacency.pairs, self.penalty)

    def solve(self, currents: Floats, gap: float) -> Floats:
        """Centred potentials. A `gap` above 0 says how far a small residual can be trusted."""
        currents = currents - currents.mean(axis=0)
        solved = None
        if gap:
            solved = solve_by_diagonal(self.adjacency, self.penalty, currents, 1e-6 * gap)
        if solved is None:
            solved = self._solver.potentials(currents)
        return solved - solved.mean(axis=0)

    def _normalised(self, vector: Floats) -> Floats:
        """D^(-1/2) K D^(-1/2) times the vector."""
        scaled = vector / self._root
        return vector - (self.adjacency @ scaled + self.penalty * scaled.mean()) / self._root

    def spectrum_bounds(self, boosts: Floats) -> tuple[float, float] | None:
        """Bounds on λ_2 and λ_n, with `boosts @ boosts.T` added to the normalised K."""

        def apply(vector: Floats) -> Floats:
            along = np.einsum("nk,n", boosts, vector)
            return self._normalised(vector) + np.einsum("nk,k", boosts, along)

        def width(low: float, high: float) -> float:
            return (1 / low - 1 / high) / 2 if low > 0 else np.inf

        n = self.adjacency.n
        # After one pass, the share of the energy that is left is about one over the degree.
        enough = 0.7 * _VARIANCE_TOLERANCE * len(self.adjacency.neighbours) / n
        found = lanczos.enclosures(
            apply, lambda v: v - dot(v, self._null) * self._null, n, 3 if boosts.size else 2
        )
        for inner, outer in itertools.islice(found, _MOST_LANCZOS_STEPS):
            if inner[0] < _LEAST_GAP:
                return None
            if width(*outer) <= max(enough, 1.2 * width(*inner)):
                break
        return outer if outer[0] >= _LEAST_GAP / 2 else None

    def boosts(self) -> Floats:
        """B, for which adding B B' lifts the normalised K's least eigenvalues to about 1."""
        root = self._root[:, None]
        modes = np.random.default_rng(1).normal(size=(len(root), min(_SLOW_MODES, len(root) - 1)))
        for _ in range(2):
            currents = root * modes - (root * modes).mean(axis=0)
            modes = np.column_stack([self._null, root * self._solver.potentials(currents, 1e-3)])
            modes = np.linalg.qr(modes)[0][:, 1:]
        values, turn = np.linalg.eigh(modes.T @ np.apply_along_axis(self._normalised, 0, modes))
        is_slow = values < 0.75
        return modes @ turn[:, is_slow] * np.sqrt(np.maximum(1 - values[is_slow], 0))

    def slow_part(self, boosts: Floats) -> Floats:
        """S in Woodbury's identity K⁺ = (K + U U')⁺ + S S', for U = D^(1/2) B however rough."""
        currents = self._root[:, None] * boosts
        solved = self.solve(currents, 0)
        factor = np.linalg.cholesky(np.eye(boosts.shape[1]) + currents.T @ solved)
        return np.linalg.solve(factor, solved.T).T


@kernel
def _summed(
    arrays: tuple[Offsets, Indices, Floats, Floats],
    numbers: tuple[float, float, float],
    bounds: tuple[float, float],
    potentials: Floats,
    sources: Offsets,
) -> Floats:
    """Each source's variance, or NaN if its series does not settle.

    The first column of `potentials` is that of the current at rest, and the others are S.
    """
    starts, neighbours, weights, reciprocals = arrays
    penalty, volume, resting_energy = numbers
    n, least, most = len(reciprocals), 1 / bounds[1], 1 / bounds[0]
    current, reached = np.zeros(n), np.empty(n + 1, np.uint32)
    latest_source, variances = np.full(n, -1, np.int32), np.full(len(sources), np.nan)
    for position in range(len(sources)):
        source = sources[position]
        current[source], reached[0], latest_source[source], count = 1.0, source, source, 1
        allowed = _VARIANCE_TOLERANCE * reciprocals[source] * (1 - 1 / n) ** 2
        total, settled, squares, left = 1.0, 0.0, reciprocals[source], np.inf
        arcs, bar = _MOST_ARCS + 100 * (starts[source + 1] - starts[source]), 0.0
        while arcs > 0 and (most - least) * left > 2 * allowed:
            # Pass on what exceeds the current at rest, where that is worth the arcs that it takes.
            best = 0.0
            for place in range(count):
                i = reached[place]
                rise, size = current[i] * reciprocals[i] - total / volume, starts[i + 1] - starts[i]
                excess = rise / reciprocals[i]
                worth = rise * excess / size
                if worth < bar:
                    best = max(best, worth)
                    continue
                settled += rise * (2 * (current[i] - total / n) - excess + rise * penalty / n)
                total, squares = total - penalty * rise, squares - rise * (2 * current[i] - excess)
                current[i], best = current[i] - excess, max(best, bar / 2)
                for arc in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                    j, flow = np.uint32(neighbours[arc]), weights[arc] * rise
                    squares += flow * (2 * current[j] + flow) * reciprocals[j]
                    current[j] += flow
                    reached[np.uint32(count)] = j
                    count += latest_source[j] != source
                    latest_source[j] = source
                arcs, left = arcs - size, max(squares - total**2 / volume, 0.0)
                if (most - least) * left <= 2 * allowed:
                    break
            arcs, bar = arcs - 1 - count // 8, best / 2 if bar else squares / count**2 / 2
        settled += total**2 * resting_energy
        for k in range(potentials.shape[1]):
            reading = 0.0
            for i in reached[:count]:
                reading += current[i] * potentials[i, k]
            settled += reading * (reading if k else 2 * total)
        for i in reached[:count]:
            current[i] = 0.0
        if (most - least) * left <= 2 * allowed:
            # On a random graph the remainder is very near `left` itself.
            remainder = min(max(left, most * left - allowed), least * left + allowed)
            variances[position] = settled + min(max(remainder, least * left), most * left)
    return variances

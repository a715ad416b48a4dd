"""Solve (L + diagonal) z = r for the Laplacian L of a weighted graph.

The method is always conjugate gradients, and the graph decides the preconditioner: an exact
Cholesky factor where it is small, the diagonal while that converges quickly, as on random graphs,
and otherwise a sampled factor, which copes with paths, grids and bottlenecks.
"""

import copy
from typing import Self

import numpy as np

from chainproof.errors import ConvergenceError, InputError
from chainproof.graphs.adjacency import Adjacency, Pairs, sums_by
from chainproof.graphs.algebra.elimination import (
    Factor,
    diagonal_factor,
    exact_factor,
    sampled_factor,
)
from chainproof.graphs.connectivity import components
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel

_EXACT_UP_TO = 250
# Up to this mean degree a sampled factor is so cheap that the diagonal is not worth a try.
_THIN_DEGREE = 5
_MOST_STEPS = 500
# Up to this n times the total weight over the least, a small residual shows that z is accurate.
_MILD_CONTRAST = 1e16
_LEAST_ACCURACY = 1e-6
_ROUNDING = 4 * np.finfo(np.float64).eps


class LaplacianSolver:
    """Row r joins `a[r]` and `b[r]` with `weights[r]` > 0; `diagonal` ≥ 0 is added to L.

    On a component where the diagonal is zero, L is singular. There r is centred first and z is
    centred too, so that z is the pseudo-inverse times r.
    """

    def __init__(
        self,
        n: int,
        a: Indices,
        b: Indices,
        weights: Floats | None = None,
        diagonal: Floats | float = 0.0,
    ) -> None:
        self.n = n
        self._pairs = Pairs.among(n, a, b)
        self.component = components(n, self._pairs.low, self._pairs.high)
        self._mean_degree = 2 * len(self._pairs.low) / n
        self._needs_factor = n <= _EXACT_UP_TO or self._mean_degree <= _THIN_DEGREE
        self._weigh(weights, diagonal)
        self._factor = self._new_factor()

    def reweighted(
        self, weights: Floats, diagonal: Floats | float = 0.0, *, refactor: bool = False
    ) -> Self:
        """A solver for the same rows with new weights, which skips the work on their structure.

        A sampled factor is kept too, unless `refactor` is set, until it proves too stale.
        """
        solver = copy.copy(self)
        solver._weigh(weights, diagonal)
        alike = np.array_equal(solver._centring, self._centring)
        if self._needs_factor and self.n > _EXACT_UP_TO and alike and not refactor:
            solver._provisional = True
        else:
            solver._factor = solver._new_factor()
        return solver

    def solve(self, right_side: Floats, tolerance: float = 1e-10) -> Floats:
        """Solve for a vector or for each column of a matrix, or raise `ConvergenceError`.

        The residual's norm is at most `tolerance` times that of r, plus what rounding z costs.
        """
        right_side = np.asarray(right_side, dtype=np.float64)
        if right_side.shape[:1] != (self.n,) or not np.isfinite(right_side).all():
            raise InputError(f"The right-hand side must have {self.n:,} rows of finite numbers.")
        columns = list(np.ascontiguousarray(right_side.reshape(self.n, -1).T))
        # The first column goes alone, to find out cheaply whether the preconditioner will do.
        solved = self._solve_all(columns[:1], tolerance) + self._solve_all(columns[1:], tolerance)
        return np.array(solved).T.reshape(right_side.shape)

    def potentials(self, currents: Floats, tolerance: float = 1e-10) -> Floats:
        """As `solve`, for a caller that needs z itself to be accurate, and not only the residual.

        A tiny current that is left over can stand for a huge potential across a weak link.
        """
        weakest = self._weights.min(initial=np.inf, where=self._weights > 0)
        contrast = max(self.n * self._weights.sum() / weakest, 1)
        if contrast <= _MILD_CONTRAST:
            return self.solve(currents, min(tolerance, 0.1 / np.sqrt(contrast)))
        if self._provisional:
            self._needs_factor = True
            self._factor = self._new_factor()
        columns = list(np.ascontiguousarray(currents.reshape(self.n, -1).T, dtype=np.float64))
        solved = in_parallel(lambda column: self._refined(column, tolerance), columns)
        return np.array(solved).T.reshape(currents.shape)

    def _refined(self, currents: Floats, tolerance: float) -> Floats:
        """Measure the residual by its energy under the factor, which sees every weak link."""
        matrix = (self._pairs.low, self._pairs.high, self._weights, self._diagonal)
        null_space = (self.component, self._centring)

        def energy(residual: Floats) -> float:
            return abs(_dot(residual, _precondition(self._factor, residual)))

        solution, residual = np.zeros(self.n), _centred(currents.copy(), *null_space)
        currents, before = residual, np.inf
        left = whole = energy(currents)
        while tolerance**2 * whole < left < 0.9 * before:
            update, _ = _conjugate_gradients(matrix, null_space, self._factor, residual, 0.0, 20)
            solution = _centred(solution + update, *null_space)
            residual = currents - _apply(matrix, solution)
            before, left = left, energy(residual)
        if not left <= max(tolerance, _LEAST_ACCURACY) ** 2 * whole:
            raise ConvergenceError(
                "The counts differ so much in size that rounding hides the weakest link. "
                "Leave out the pairs with the smallest counts."
            )
        return solution

    def _weigh(self, weights: Floats | None, diagonal: Floats | float) -> None:
        self._weights = self._pairs.totals(weights)
        self._diagonal = np.full(self.n, diagonal, dtype=np.float64)
        self._degrees = self._diagonal + sum(
            sums_by(end, self._weights, self.n) for end in (self._pairs.low, self._pairs.high)
        )
        least = min(self._weights.min(initial=0), self._diagonal.min())
        if least < 0 or not np.isfinite(self._degrees).all():
            raise InputError("A Laplacian's weights must be finite and not negative.")
        singular = np.bincount(self.component, self._diagonal) == 0
        self._centring = singular / np.bincount(self.component)

    def _new_factor(self) -> Factor:
        self._provisional = not self._needs_factor
        if not self._needs_factor:
            return diagonal_factor(self._degrees)
        factorise = exact_factor if self.n <= _EXACT_UP_TO else sampled_factor
        return Factor(*factorise(self._pairs.low, self._pairs.high, self._weights, self._diagonal))

    def _solve_all(self, columns: list[Floats], tolerance: float) -> list[Floats]:
        attempts = in_parallel(lambda column: self._attempt(column, tolerance), columns)
        solved = [solution for solution in attempts if solution is not None]
        if len(solved) == len(columns):
            return solved
        if not self._provisional:
            raise ConvergenceError(
                f"A linear system on the graph did not reach the tolerance {tolerance:g}."
            )
        self._needs_factor = True
        self._factor = self._new_factor()
        return self._solve_all(columns, tolerance)

    def _attempt(self, right_side: Floats, tolerance: float) -> Floats | None:
        """Iterate until the true residual, not only the updated one, is small enough."""
        # A provisional preconditioner gets about as long as a new factor would take to make.
        steps = min(_MOST_STEPS, int(30 + 5 * self._mean_degree))
        steps = steps if self._provisional else _MOST_STEPS
        scale = np.abs(right_side).max() or 1.0
        matrix = (self._pairs.low, self._pairs.high, self._weights, self._diagonal)
        null_space = (self.component, self._centring)
        right_side = _centred(right_side / scale, *null_space)
        goal = tolerance * _norm(right_side)
        solution, residual = np.zeros(self.n), right_side
        while not _norm(residual) <= goal + _ROUNDING * _norm(self._degrees * solution):
            if steps <= 0:
                return None
            update, taken = _conjugate_gradients(
                matrix, null_space, self._factor, residual, goal, steps
            )
            steps -= taken
            solution = _centred(solution + update, *null_space)
            residual = _centred(right_side - _apply(matrix, solution), *null_space)
        return solution * scale


def solve_by_diagonal(
    adjacency: Adjacency, diagonal: float, right_side: Floats, tolerance: float
) -> Floats | None:
    """For a graph known to mix well: all columns at once, with none of `LaplacianSolver`'s set-up.

    The columns must be centred, and the solution is not. None if it does not converge soon.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    shape, size = right_side.shape, right_side.size
    root = np.sqrt(adjacency.degrees + diagonal).reshape(-1, *[1] * (len(shape) - 1))

    def normalised(flat: Floats) -> Floats:
        return flat - (adjacency.times_roughly(flat.reshape(shape) / root) / root).ravel()

    matrix = LinearOperator((size, size), normalised, dtype=float)
    solved, failed = cg(matrix, (right_side / root).ravel(), rtol=tolerance, maxiter=100)
    return None if failed else solved.reshape(shape) / root


Matrix = tuple[Indices, Indices, Floats, Floats]


@kernel
def _conjugate_gradients(
    matrix: Matrix,
    null_space: tuple[Indices, Floats],
    factor: Factor,
    residual: Floats,
    goal: float,
    most_steps: int,
) -> tuple[Floats, int]:
    n = len(residual)
    # Past this, the updated residual no longer follows the true one.
    goal = max(goal, _ROUNDING * _norm(residual))
    solution, direction, residual = np.zeros(n), np.zeros(n), residual.copy()
    energy, step = 1.0, 0
    while step < most_steps:
        step += 1
        guess = _centred(_precondition(factor, residual), *null_space)
        previous, energy = energy, _dot(residual, guess)
        for i in range(n):
            direction[i] = guess[i] + energy / previous * direction[i]
        image = _apply(matrix, direction)
        length = energy / _dot(direction, image)
        if not 0 < length < np.inf:
            break
        for i in range(n):
            solution[i] += length * direction[i]
            residual[i] -= length * image[i]
        if _norm(residual) <= goal:
            break
    return solution, step


@kernel
def _apply(matrix: Matrix, vector: Floats) -> Floats:
    low, high, weights, diagonal = matrix
    image = diagonal * vector
    pair = 0
    while pair < len(low):
        # Pairs come in runs with one lower end. Differences keep a smooth vector's digits.
        i, outflow = low[pair], 0.0
        here = vector[i]
        while pair < len(low) and low[pair] == i:
            j = np.uint32(high[pair])
            flow = weights[pair] * (here - vector[j])
            image[j] -= flow
            outflow += flow
            pair += 1
        image[i] += outflow
    return image


@kernel
def _precondition(factor: Factor, residual: Floats) -> Floats:
    order, starts, heirs, shares, pivots = factor
    vector = residual.copy()
    for step in range(len(order)):
        value = vector[order[step]]
        for entry in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
            vector[np.uint32(heirs[entry])] += shares[entry] * value
    for i in range(len(vector)):
        vector[i] = vector[i] / pivots[i] if pivots[i] > 0 else 0.0
    for step in range(len(order) - 1, -1, -1):
        value = vector[order[step]]
        for entry in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
            value += shares[entry] * vector[np.uint32(heirs[entry])]
        vector[order[step]] = value
    return vector


@kernel
def solve_small(a: Indices, b: Indices, weights: Floats, diagonal: Floats, right: Floats) -> Floats:
    """One uncentred solution by dense elimination, with none of `LaplacianSolver`'s set-up."""
    return _precondition(Factor(*exact_factor(a, b, weights, diagonal)), right)


@kernel
def _centred(vector: Floats, component: Indices, centring: Floats) -> Floats:
    """Subtract in place each component's sum times its `centring`: one over its size, or 0."""
    sums = np.zeros(len(centring))
    current, running = component[0], 0.0
    for i in range(len(vector)):
        if component[i] != current:
            sums[current] += running
            current, running = component[i], 0.0
        running += vector[i]
    sums[current] += running
    for i in range(len(vector)):
        vector[i] -= sums[component[i]] * centring[component[i]]
    return vector


@kernel
def _dot(left: Floats, right: Floats) -> float:
    # BLAS would round differently with each number of threads.
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def _norm(vector: Floats) -> float:
    return np.sqrt(_dot(vector, vector))

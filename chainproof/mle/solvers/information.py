"""Solve with the information matrix: a sparse Laplacian, bordered by the shared unknowns."""

import functools

import numpy as np

from chainproof.graphs.algebra.laplacian_solver import LaplacianSolver
from chainproof.mle.likelihoods.objective import LocalModel, Objective
from chainproof.mle.likelihoods.pairwise import add_antisymmetric
from chainproof.runtime.arrays import Floats, dot

# Without strict concavity a weight can be 0, and the Laplacian singular. This is per unit of count.
LEAST_WEIGHT = 1e-9


class _NegativeCurvature(Exception):
    pass


class Information:
    """Minus the Hessian at one point.

    Where it is not positive definite, solving uses absolute curvatures, which still gives a
    direction of ascent, and `is_definite` turns False.
    """

    def __init__(
        self, objective: Objective, expansion: LocalModel, earlier: "Information | None" = None
    ) -> None:
        self.objective, self.expansion = objective, expansion
        self.is_definite = True
        likelihood, weights = objective.likelihood, expansion.weights
        least = 1e-280 if objective.strict else LEAST_WEIGHT * likelihood.least_count
        self.has_negative_weight = not objective.strict and bool(weights.min() < -least)
        self.weights = weights if weights.min() >= least else np.maximum(np.abs(weights), least)
        if earlier is not None:
            self.laplacian = earlier.laplacian.reweighted(self.weights, objective.penalty)

    @functools.cached_property
    def laplacian(self) -> LaplacianSolver:
        pairs = self.objective.likelihood
        return LaplacianSolver(pairs.n, pairs.a, pairs.b, self.weights, self.objective.penalty)

    def solve_scores(self, right: Floats, accuracy: float) -> Floats:
        """Solve with the Laplacian block alone, for each column."""
        if self.has_negative_weight:
            try:
                return np.column_stack([self._solve_signed(column, accuracy) for column in right.T])
            except _NegativeCurvature:
                self.is_definite = False
        return self.laplacian.solve(right, accuracy)

    def shared_inverse(self, response: Floats) -> tuple[Floats, float]:
        """Invert the information left for the shared unknowns once the scores have adapted.

        `response` is `solve_scores(cross)`. Also gives the least share that is left of any.
        """
        corner = self.expansion.corner
        scale = np.sqrt(np.abs(corner.diagonal()))
        scale[scale == 0] = 1
        scales = np.outer(scale, scale)
        left = corner - np.einsum("ni,nj->ij", self.expansion.cross, response)
        shares, directions = np.linalg.eigh(left / scales)
        self.is_definite &= bool(shares.min(initial=1) > 0)
        shares = np.maximum(np.abs(shares), 1e-13)
        return (directions / shares) @ directions.T / scales, float(shares.min(initial=1))

    def _solve_signed(self, right: Floats, accuracy: float) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        a, b = self.objective.likelihood.a, self.objective.likelihood.b

        def times(vector: Floats) -> Floats:
            product = self.objective.penalty * vector
            add_antisymmetric(product, a, b, self.expansion.weights * (vector[a] - vector[b]))
            if dot(vector, product) <= 0:
                raise _NegativeCurvature
            return product

        shape = (len(right), len(right))
        absolute = LinearOperator(shape, lambda v: self.laplacian.solve(v, 1e-10), dtype=float)
        signed = LinearOperator(shape, times, dtype=float)
        solution, failed = cg(signed, self.objective.centred(right), rtol=accuracy, M=absolute)
        if failed:
            raise _NegativeCurvature
        return solution

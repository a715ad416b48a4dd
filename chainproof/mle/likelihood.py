"""The log-likelihood of pairwise comparisons, with y = u_a - u_b + covariates . coefficients."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.mle.coordinates import Coordinates
from chainproof.mle.expansion import Expansion, Floats
from chainproof.mle.terms import Evaluator, find_levels, tabulated_terms
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

# Rows handled at a time: their temporaries stay in the processor's cache.
_BLOCK = 2**14
# A bounded parameter within exp(-25) of its bound, or beyond exp(25), is taken to have arrived.
_RANGE_END = 25.0


class PairLikelihood:
    def __init__(self, data: Comparisons, link: Link) -> None:
        self.data, self.link = data, link
        self.n, self.a, self.b = data.n, data.a, data.b
        self.levels = find_levels(data, link)
        self.coordinates = Coordinates(link)
        self.shared_names = (*data.covariates, *self.coordinates.names)
        self.least_count = 1.0 if data.count is None else float(data.count.min())
        covariates = np.array(list(data.covariates.values())).reshape(-1, len(data.a))
        # Scaled to at most 1, so that a coefficient moves y as much as a score does.
        self._units = np.abs(covariates).max(axis=1)
        self._units[self._units == 0] = 1
        self.covariates = covariates / self._units[:, None]
        names = self.coordinates.names
        self._derivatives = (
            (),
            ("y",),
            ("y", "y"),
            *((name,) for name in names),
            *((name, "y") for name in names),
            *itertools.combinations_with_replacement(names, 2),
        )

    def differences(self, point: Floats, rows: slice = slice(None)) -> Floats:
        """y in the given rows."""
        y = _differences(point, self.a[rows], self.b[rows])
        for coefficient, covariate in zip(point[self.n :], self.covariates, strict=False):
            y += coefficient * covariate[rows]
        return y

    def expand(self, point: Floats) -> Expansion:
        coordinates = point[self.n + len(self._units) :]
        values = self.coordinates.values(coordinates).tolist()
        parameters = dict(zip(self.coordinates.names, values, strict=True))
        weights = np.empty(len(self.a))
        tabulated = tabulated_terms(
            self.link, self.levels, self._derivatives, parameters, self._largest_y(point)
        )

        def direct(rows: slice, y: Floats) -> Floats:
            outcome = self.data.outcome[rows].astype(float)
            return np.array(self.link.numerics.evaluate(outcome, y, self._derivatives, parameters))

        add_up = functools.partial(self._add_up, point, tabulated or direct, weights)
        # Direct evaluation may call Arb, whose precision is shared between threads.
        lanes = row_slices(len(weights))
        parts = in_parallel(add_up, lanes) if tabulated else map(add_up, lanes)
        by_subject, totals = map(sum, zip(*parts, strict=True))
        value, slopes, cross, corner = totals[0, 0], totals[0, 1:], by_subject[1:].T, totals[1:, 1:]
        if parameters:
            own = slice(len(self._units), None)
            jacobian = np.eye(len(slopes))
            jacobian[own, own] = self.coordinates.jacobian(coordinates)
            corner = jacobian.T @ corner @ jacobian
            corner[own, own] -= self.coordinates.curvature(coordinates, slopes[own])
            slopes, cross = slopes @ jacobian, np.einsum("ij,jk", cross, jacobian)
        return Expansion(value, np.concatenate([by_subject[0], slopes]), weights, cross, corner)

    def _add_up(
        self, point: Floats, evaluate: Evaluator, weights: Floats, lane: slice
    ) -> tuple[Floats, Floats]:
        """Fill in a lane's weights, and return its sums.

        By subject: the gradient, then each column of `cross`. In total: the value and the shared
        unknowns' gradient in the first line, with `corner` below.
        """
        shared, own = len(self.shared_names), len(self.coordinates.names)
        by_subject, totals = np.zeros((1 + shared, self.n)), np.zeros((1 + shared, 1 + shared))
        first_own = 1 + shared - own
        for start in range(lane.start, lane.stop, _BLOCK):
            rows = slice(start, min(start + _BLOCK, lane.stop))
            terms = evaluate(rows, self.differences(point, rows))
            if self.data.count is not None:
                terms *= self.data.count[rows]
            np.negative(terms[2], out=weights[rows])
            totals[0, 0] += terms[0].sum()
            add_antisymmetric(by_subject[0], self.a[rows], self.b[rows], terms[1])
            if not shared:
                continue
            z = self.covariates[:, rows]
            mixed = np.concatenate([z * weights[rows], -terms[3 + own : 3 + 2 * own]])
            for target, values in zip(by_subject[1:], mixed, strict=True):
                add_antisymmetric(target, self.a[rows], self.b[rows], values)
            totals[0, 1:first_own] += np.einsum("cr,r", z, terms[1])
            totals[0, first_own:] += terms[3 : 3 + own].sum(axis=1)
            totals[1:first_own, 1:] += np.einsum("cr,sr->cs", z, mixed)
            totals[first_own:, first_own:][np.triu_indices(own)] -= terms[3 + 2 * own :].sum(axis=1)
        if shared:
            totals[1:, 1:] = np.triu(totals[1:, 1:]) + np.triu(totals[1:, 1:], 1).T
        return by_subject, totals

    def _largest_y(self, point: Floats) -> float:
        """At least the largest |y|, and exactly that where the quick bound is not small."""
        scores, coefficients = point[: self.n], point[self.n : self.n + len(self._units)]
        shift = float(np.abs(coefficients).sum())
        bound = float(scores.max() - scores.min())
        return shift + (bound if bound < 7 else _largest_difference(scores, self.a, self.b))

    @functools.cached_property
    def _outcome_scale(self) -> float:
        """On an unbounded outcome set, y is as large as the outcomes are."""
        if self.link.outcomes.kind in ("finite", "interval"):
            return 1.0
        return max(float(self.data.outcome.max()), -float(self.data.outcome.min())) or 1.0

    def safe_length(self, point: Floats, step: Floats) -> float:
        move = self._largest_y(step)
        return 1.0 if move <= 7 else min(1.0, self._reach(point) / move)

    def shared_reach(self, point: Floats) -> Floats:
        is_bounded = np.append(np.zeros(len(self._units), bool), self.coordinates.is_bounded)
        return np.where(is_bounded, 2.0, np.maximum(self._reach(point), np.abs(point[self.n :])))

    def _reach(self, point: Floats) -> float:
        return max(7.0, self._largest_y(point), 2 * self._outcome_scale)

    def at_range_end(self, point: Floats) -> NDArray[np.bool_]:
        coordinates = point[self.n + len(self._units) :]
        far = np.abs(coordinates - math.log(self._outcome_scale)) > _RANGE_END
        return np.append(np.zeros(len(self._units), bool), far & self.coordinates.is_bounded)

    def shared_values(self, shared: Floats) -> Floats:
        coefficients, coordinates = np.split(shared, [len(self._units)])
        return np.append(coefficients / self._units, self.coordinates.values(coordinates))

    def shared_jacobian(self, shared: Floats) -> Floats:
        from scipy.linalg import block_diag

        own = self.coordinates.jacobian(shared[len(self._units) :])
        return block_diag(np.diag(1 / self._units), own)


@kernel
def _differences(scores: Floats, a: NDArray[np.int32], b: NDArray[np.int32]) -> Floats:
    y = np.empty(len(a))
    for row in range(len(a)):
        y[row] = scores[np.uint32(a[row])] - scores[np.uint32(b[row])]
    return y


@kernel
def _largest_difference(scores: Floats, a: NDArray[np.int32], b: NDArray[np.int32]) -> float:
    largest = 0.0
    for row in range(len(a)):
        largest = max(largest, abs(scores[np.uint32(a[row])] - scores[np.uint32(b[row])]))
    return largest


@kernel
def add_antisymmetric(
    totals: Floats, a: NDArray[np.int32], b: NDArray[np.int32], values: Floats
) -> None:
    """Add each row's value to its first subject and take it from its second."""
    for row in range(len(a)):
        totals[np.uint32(a[row])] += values[row]
        totals[np.uint32(b[row])] -= values[row]

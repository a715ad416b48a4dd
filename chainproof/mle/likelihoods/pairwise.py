"""The log-likelihood of pairwise comparisons, with y = u_a - u_b + covariates . coefficients."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.mle.likelihoods.coordinates import Coordinates
from chainproof.mle.likelihoods.objective import LocalModel, total
from chainproof.mle.likelihoods.row_derivatives import find_levels, row_terms
from chainproof.runtime.arrays import Floats, Indices, Mask, dot
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel, row_slices

# Rows handled at a time: their temporaries stay in the processor's cache.
_BLOCK = 2**15
# A bounded parameter within exp(-25) of its bound, or beyond exp(25), is taken to have arrived.
_RANGE_END = 25.0


class PairLikelihood:
    def __init__(self, data: Comparisons, link: Link) -> None:
        self.data, self.link = data, link
        self.n, self.a, self.b = data.n, data.a, data.b
        # Each lane has its own copy of the subjects' sums, which must cost less than its rows.
        self.lanes = row_slices(len(data.a), smallest=max(200_000, 20 * data.n))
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
        self._first_order = (("y",), *((name,) for name in names))
        self._second_order = (
            (),
            ("y", "y"),
            *((name, "y") for name in names),
            *itertools.combinations_with_replacement(names, 2),
        )

    def differences(self, point: Floats, rows: slice) -> Floats:
        """y in the given rows."""
        y = _differences(point, self.a[rows], self.b[rows])
        for coefficient, covariate in zip(point[self.n :], self.covariates, strict=False):
            y += coefficient * covariate[rows]
        return y

    def mean_square(self, point: Floats) -> float:
        """The mean of (x - y)² over the comparisons."""
        squares, count = 0.0, self.data.count
        for start in range(0, len(self.a), _BLOCK):
            rows = slice(start, start + _BLOCK)
            misses = self.data.outcome[rows] - self.differences(point, rows)
            squares += dot(misses, misses if count is None else count[rows] * misses)
        return squares / self.data.graph.total

    def gradient(self, point: Floats) -> Floats:
        """The gradient alone, at about a third of the cost of `expand`."""
        by_subject, totals = self._sums(point, None)
        return np.append(by_subject[0], totals[0, 1:] @ self._jacobian(point[self.n :]))

    def expand(self, point: Floats) -> LocalModel:
        weights = np.empty(len(self.a))
        by_subject, totals = self._sums(point, weights)
        value, slopes, cross, corner = totals[0, 0], totals[0, 1:], by_subject[1:].T, totals[1:, 1:]
        if self.shared_names:
            own, jacobian = slice(len(self._units), None), self._jacobian(point[self.n :])
            corner = jacobian.T @ (np.triu(corner) + np.triu(corner, 1).T) @ jacobian
            corner[own, own] -= self.coordinates.curvature(point[self.n :][own], slopes[own])
            slopes, cross = slopes @ jacobian, np.einsum("ij,jk", cross, jacobian)
        return LocalModel(value, np.concatenate([by_subject[0], slopes]), weights, cross, corner)

    def _jacobian(self, shared: Floats) -> Floats:
        own, jacobian = slice(len(self._units), None), np.eye(len(self.shared_names))
        jacobian[own, own] = self.coordinates.jacobian(shared[own])
        return jacobian

    def _sums(self, point: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        """Sums over the rows, with the link's parameters in their own units.

        By subject: the gradient, then each column of `cross`. In total: the value and the shared
        unknowns' gradient in the first line, with the upper half of `corner` below. Only the
        gradients are summed unless there are `weights` to fill in.
        """
        parameters = self.coordinates.settings(point[self.n + len(self._units) :])
        derivatives = self._first_order + (() if weights is None else self._second_order)
        largest = self._largest_y(point)
        evaluate = row_terms(self.link, self.data, self.levels, derivatives, parameters, largest)

        def add_up(lane: slice) -> tuple[Floats, Floats]:
            size = 1 + len(self.shared_names)
            by_subject, totals = np.zeros((size, self.n)), np.zeros((size, size))
            for start in range(lane.start, lane.stop, _BLOCK):
                rows = slice(start, min(start + _BLOCK, lane.stop))
                terms = evaluate(rows, self.differences(point, rows))
                if self.data.count is not None:
                    terms *= self.data.count[rows]
                first, second = terms[: len(self._first_order)], terms[len(self._first_order) :]
                self._add_first_order(rows, first, by_subject, totals)
                if weights is not None:
                    weights[rows] = -second[1]
                    self._add_second_order(rows, second, by_subject, totals)
            return by_subject, totals

        by_subject, totals = zip(*in_parallel(add_up, self.lanes), strict=True)
        return total(by_subject), total(totals)

    def _add_first_order(
        self, rows: slice, terms: Floats, by_subject: Floats, totals: Floats
    ) -> None:
        add_antisymmetric(by_subject[0], self.a[rows], self.b[rows], terms[0])
        if self.shared_names:
            by_covariate = np.einsum("cr,r", self.covariates[:, rows], terms[0])
            totals[0, 1:] += np.concatenate([by_covariate, terms[1:].sum(axis=1)])

    def _add_second_order(
        self, rows: slice, terms: Floats, by_subject: Floats, totals: Floats
    ) -> None:
        totals[0, 0] += terms[0].sum()
        if not self.shared_names:
            return
        own, z = len(self.coordinates.names), self.covariates[:, rows]
        mixed = -np.concatenate([z * terms[1], terms[2 : 2 + own]])
        for target, values in zip(by_subject[1:], mixed, strict=True):
            add_antisymmetric(target, self.a[rows], self.b[rows], values)
        totals[1 : 1 + len(z), 1:] += np.einsum("cr,sr->cs", z, mixed)
        totals[1 + len(z) :, 1 + len(z) :][self._upper_half] -= terms[2 + own :].sum(axis=1)

    @functools.cached_property
    def _upper_half(self) -> tuple[NDArray[np.intp], ...]:
        return np.triu_indices(len(self.coordinates.names))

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

    def at_range_end(self, point: Floats) -> Mask:
        coordinates = point[self.n + len(self._units) :]
        far = np.abs(coordinates - math.log(self._outcome_scale)) > _RANGE_END
        return np.append(np.zeros(len(self._units), bool), far & self.coordinates.is_bounded)

    def shared_values(self, shared: Floats) -> Floats:
        coefficients, coordinates = np.split(shared, [len(self._units)])
        return np.append(coefficients / self._units, self.coordinates.values(coordinates))

    def shared_jacobian(self, shared: Floats) -> Floats:
        jacobian = self._jacobian(shared)
        jacobian[: len(self._units)] /= self._units[:, None]
        return jacobian


@kernel
def _differences(scores: Floats, a: Indices, b: Indices) -> Floats:
    y = np.empty(len(a))
    for row in range(len(a)):
        y[row] = scores[np.uint32(a[row])] - scores[np.uint32(b[row])]
    return y


@kernel
def _largest_difference(scores: Floats, a: Indices, b: Indices) -> float:
    largest = 0.0
    for row in range(len(a)):
        largest = max(largest, abs(scores[np.uint32(a[row])] - scores[np.uint32(b[row])]))
    return largest


@kernel
def add_antisymmetric(totals: Floats, a: Indices, b: Indices, values: Floats) -> None:
    """Add each row's value to its first subject and take it from its second."""
    for row in range(len(a)):
        totals[np.uint32(a[row])] += values[row]
        totals[np.uint32(b[row])] -= values[row]

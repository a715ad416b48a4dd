"""The covariance of the estimates: the inverse of the observed information."""

import functools
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainproof.errors import InputError
from chainproof.graphs.adjacency import sums_by
from chainproof.graphs.elimination import inverse_root
from chainproof.mle.expansion import Expansion, Objective, Solution
from chainproof.mle.information import Information
from chainproof.mle.likelihood import add_antisymmetric
from chainproof.runtime.arrays import Floats, Mask
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress

# Groups up to this size are inverted exactly; the rest are estimated from random solves.
EXACT_LIMIT = 6000
_ACCURACY = 1e-10
# Cholesky's method keeps six digits of a variance up to this multiple of one over its information.
_LARGEST_INFLATION = 1e7
_BATCH, _MOST_BATCHES, _WANTED_ERROR = 8, 32, 0.01


class Spread(NamedTuple):
    """Each variance has the degrees of `freedom` of the t law that its studentised error obeys."""

    variances: Floats
    freedom: Floats


class Covariance:
    """Covers the centred scores that were solved for, then the shared unknowns in their own units.

    A shared unknown that ran off to the end of its range is held there. Where the size of the noise
    was estimated, with so many degrees of `freedom`, `dispersion` multiplies every variance.
    """

    def __init__(
        self, objective: Objective, solution: Solution, dispersion: float, freedom: float
    ) -> None:
        self.objective, self.point = objective, solution.point
        self.dispersion, self._freedom = dispersion, freedom
        self.n = n = objective.likelihood.n
        free = solution.escape[n:] == 0
        whole = objective.expand(solution.point)
        cross, corner = whole.cross[:, free], whole.corner[free][:, free]
        held = Expansion(whole.value, whole.gradient, whole.weights, cross, corner)
        self._information = Information(objective, held)
        self.weights = self._information.weights
        response = self.solve_scores(cross, _ACCURACY) if free.any() else cross
        inverse, _ = self._information.shared_inverse(response)
        jacobian = objective.likelihood.shared_jacobian(solution.point[n:])[:, free]
        # The covariance is that of the scores at known shared values, plus factor @ factor.T.
        sizes, directions = np.linalg.eigh(inverse)
        self._factor = np.vstack([-response, jacobian]) @ (directions * np.sqrt(np.abs(sizes)))

    def times(self, vectors: Floats) -> Floats:
        """The covariance matrix times each column, exactly, at any size."""
        product = self._factor @ (self._factor.T @ vectors)
        product[: self.n] += self.solve_scores(vectors[: self.n], _ACCURACY)
        return self.dispersion * product

    def matrix(self) -> Floats:
        require_memory(32.0 * self.n**2, "The whole covariance matrix")
        matrix = self._factor @ self._factor.T
        for members, block in self._blocks(self.n):
            matrix[np.ix_(members, members)] += block
        return np.multiply(matrix, self.dispersion, out=matrix)

    def spread(self, vectors: Floats) -> Spread:
        """Of the combination of estimates in each column."""
        return self._spread(np.einsum("ij,ij->j", vectors, self.times(vectors)))

    def score_spread(self, anchor: int | None) -> Spread:
        """Of the scores, less that of `anchor` in its group."""
        through_shared = (self._factor[: self.n] ** 2).sum(axis=1)
        variances = self.dispersion * (through_shared + self._score_variances[0])
        if anchor is not None:
            shared = self.times(np.eye(1, len(self.point), anchor).T)[: self.n, 0]
            together = self.objective.group == self.objective.group[anchor]
            variances[together] += variances[anchor] - 2 * shared[together]
            variances[anchor] = 0
        return self._spread(variances)

    def anchored(self, lines: Floats, anchor: int | None) -> Floats:
        """Take from each score, along the last axis, that of `anchor` if they share a group."""
        if anchor is None:
            return lines
        return lines - lines[..., [anchor]] * (self.objective.group == self.objective.group[anchor])

    @property
    def shared_variances(self) -> Floats:
        """These are exact and cheap at any size."""
        return self.dispersion * (self._factor[self.n :] ** 2).sum(axis=1)

    @functools.cached_property
    def local_variances(self) -> Floats:
        """A diagonal stand-in for the inverse Laplacian, exact on a balanced round robin."""
        likelihood, group = self.objective.likelihood, self.objective.group
        share = 1 - 1 / np.bincount(group)[group]
        degree = sum(sums_by(side, self.weights, self.n) for side in (likelihood.a, likelihood.b))
        return share / (degree + self.objective.penalty * share)

    @property
    def relative_error(self) -> float:
        """The standard error of the worst standard error, as a share of it. 0 where exact."""
        return self._score_variances[1]

    def _spread(self, variances: Floats) -> Spread:
        return Spread(np.maximum(variances, 0), np.full(len(variances), self._freedom))

    def solve_scores(self, right: Floats, accuracy: float) -> Floats:
        """As `times`, for the scores at known shared values, and without the `dispersion`."""
        centred = np.column_stack([self.objective.centred(column) for column in right.T])
        solved = self._information.solve_scores(centred, accuracy)
        # A tiny penalty magnifies the rounding of the right side's mean.
        return np.column_stack([self.objective.centred(column) for column in solved.T])

    @functools.cached_property
    def _score_variances(self) -> tuple[Floats, float]:
        group = self.objective.group
        in_large = np.bincount(group)[group] > EXACT_LIMIT
        variances, error = self._estimated(in_large) if in_large.any() else (np.empty(self.n), 0.0)
        for members, block in self._blocks(EXACT_LIMIT):
            variances[members] = block.diagonal()
        return variances, error

    def _blocks(self, largest: int) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """The members of each group up to that size, and the covariance of their scores."""
        group, likelihood = self.objective.group, self.objective.likelihood
        information = self._information
        weights = (
            information.expansion.weights
            if information.has_negative_weight
            else information.weights
        )
        place = np.empty(self.n, np.int64)
        by_group = zip(split_by(group), split_by(group[likelihood.a]), strict=True)
        for members, rows in by_group:
            if (size := len(members)) > largest:
                continue
            place[members] = np.arange(size)
            cell = place[likelihood.a[rows]] * size + place[likelihood.b[rows]]
            adjacency = sums_by(cell, weights[rows], size**2).reshape(size, size)
            block = _centred_inverse(adjacency + adjacency.T, self.objective.penalty)
            if block is None:
                block = _graded_inverse(adjacency + adjacency.T, self.objective.penalty)
            yield members, block

    def noise(self, count: int, rng: np.random.Generator) -> Floats:
        """Columns whose covariance is the Laplacian block."""
        likelihood, roots = self.objective.likelihood, np.sqrt(self.weights)
        noise = np.sqrt(self.objective.penalty) * rng.standard_normal((count, self.n))
        for line in noise:
            pulls = rng.standard_normal(len(roots))
            add_antisymmetric(
                line, likelihood.a, likelihood.b, np.multiply(pulls, roots, out=pulls)
            )
        return np.column_stack([self.objective.centred(line) for line in noise])

    def _estimated(self, wanted: Mask) -> tuple[Floats, float]:
        """Sample errors, but take each score's variance given all the others exactly.

        That part is nearly all of it on a well-mixed graph, so few samples are needed there.
        """
        group, rng = self.objective.group, np.random.default_rng(0)
        share, step = 1 - 1 / np.bincount(group)[group], self.local_variances
        squares = np.zeros(self.n)
        for batches in progress(range(1, _MOST_BATCHES + 1), "Standard errors"):
            noise = self.noise(_BATCH, rng)
            given_others = self.solve_scores(noise, 1e-5) - step[:, None] * noise
            squares += (given_others**2).sum(axis=1)
            sampled = squares / (samples := batches * _BATCH)
            variances = share * step + sampled
            error = float((sampled / variances)[wanted].max() / np.sqrt(2 * samples))
            if error <= _WANTED_ERROR:
                break
        return variances, error


def split_by(labels: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The positions that carry each label, from 0 up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def _graded_inverse(adjacency: Floats, penalty: float) -> Floats:
    """Slower than `_centred_inverse`, but accurate however much the weights differ in size."""
    if adjacency.min() < 0:
        raise InputError(
            "Standard errors cannot be computed: the likelihood is nearly flat in some direction. "
            "Give a larger penalty."
        )
    if penalty:
        root = inverse_root(adjacency, np.full(len(adjacency), penalty))
    else:
        root = np.pad(inverse_root(adjacency[1:, 1:], adjacency[0, 1:]), ((1, 0), (0, 0)))
    root -= root.mean(axis=0)
    return root @ root.T


def _centred_inverse(adjacency: Floats, penalty: float) -> Floats | None:
    """None where some subjects are held to the rest so weakly that rounding blurs it."""
    from scipy.linalg import LinAlgWarning, inv

    degree = adjacency.sum(axis=1)
    information = np.negative(adjacency, out=adjacency)
    np.fill_diagonal(information, degree + penalty)
    # Pinning one subject removes the common shift, which at most a tiny penalty may be holding.
    pinned = degree.argmax()
    information[pinned, pinned] += (pin := degree[pinned] + penalty)
    scale = 1 / np.sqrt(information.diagonal())
    information *= scale
    information *= scale[:, None]
    try:
        with warnings.catch_warnings(action="error", category=LinAlgWarning):
            inverse = inv(information, overwrite_a=True, check_finite=False, assume_a="pos")
    except (np.linalg.LinAlgError, LinAlgWarning):
        return None
    if inverse.diagonal().max() > _LARGEST_INFLATION:
        return None
    inverse *= scale
    inverse *= scale[:, None]
    if penalty:
        # Sherman and Morrison's formula takes the pin out, up to what centring removes.
        shift = inverse.sum(axis=1)
        inverse += np.outer(shift, shift * (penalty / pin / shift[pinned]))
    inverse -= inverse.mean(axis=0)
    inverse -= inverse.mean(axis=1)[:, None]
    return inverse

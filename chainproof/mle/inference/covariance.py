"""The covariance of the estimates: the inverse of the observed information."""

import contextlib
import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chainproof.data.graph import ComparisonGraph
from chainproof.errors import ConvergenceError, InputError
from chainproof.graphs.adjacency import Adjacency, as_adjacency, sums_by
from chainproof.graphs.algebra import series
from chainproof.graphs.algebra.inverses import centred_inverse, variances_by_elimination
from chainproof.graphs.algebra.laplacian_solver import solve_by_diagonal
from chainproof.mle.likelihoods.objective import LocalModel, Objective, Solution
from chainproof.mle.likelihoods.pairwise import add_antisymmetric
from chainproof.mle.solvers.information import Information
from chainproof.runtime.arrays import Floats, Indices, Mask, Offsets
from chainproof.runtime.memory import available_memory, require_memory
from chainproof.runtime.progress import progress

Rows = Offsets | slice

# Groups up to this size are inverted whole.
EXACT_LIMIT = 2000
# The most subjects left to dense algebra, before and after slow modes are tried apart.
_CORE_LIMITS, _BYTES_AN_ENTRY = (6000, 15_000), 48
_ACCURACY, _ROUGH, _LEAST_GAP = 1e-10, 1e-5, 1e-3
_BATCH, _MOST_BATCHES, _WANTED_ERROR = 8, 32, 0.01


class _Diagonal(NamedTuple):
    """`error` is relative, in a standard error. `gap` is at most the normalised Laplacian's λ_2."""

    variances: Floats
    error: float
    gap: float


class Spread(NamedTuple):
    """Each variance has the degrees of `freedom` of the t law that its studentised error obeys."""

    variances: Floats
    freedom: Floats


class Covariance:
    """Covers the centred scores that were solved for, then the shared unknowns in their own units.

    A shared unknown that ran off to the end of its range is held there. Where the size of the noise
    was estimated, with so many degrees of `freedom`, `dispersion` multiplies every variance.
    `anchor` is the subject, if any, from whom the scores of its group are measured.
    """

    def __init__(
        self,
        objective: Objective,
        solution: Solution,
        dispersion: float,
        freedom: float,
        anchor: int | None,
    ) -> None:
        self.objective, self.point, self.anchor = objective, solution.point, anchor
        self.dispersion, self._freedom = dispersion, freedom
        self.n = n = objective.likelihood.n
        free = solution.escape[n:] == 0
        whole = objective.expand(solution.point)
        cross, corner = whole.cross[:, free], whole.corner[free][:, free]
        held = LocalModel(whole.value, whole.gradient, whole.weights, cross, corner)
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
        product = self.through_shared(vectors)
        product[: self.n] += self.solve_scores(vectors[: self.n], _ACCURACY)
        return self.dispersion * product

    def times_roughly(self, vectors: Floats, accuracy: float) -> Floats:
        """As `times`, without the `dispersion` and by `solve_roughly`."""
        product = self.through_shared(vectors)
        product[: self.n] += self.solve_roughly(vectors[: self.n], accuracy)
        return product

    def through_shared(self, vectors: Floats) -> Floats:
        """The part of `times`, without the `dispersion`, that is due to the shared unknowns."""
        return self._factor @ (self._factor.T @ vectors)

    def matrix(self) -> Floats:
        require_memory(32.0 * self.n**2, "The whole covariance matrix")
        matrix = self._factor @ self._factor.T
        for members, rows in self._groups():
            matrix[np.ix_(members, members)] += self._block(members, rows)
        return np.multiply(matrix, self.dispersion, out=matrix)

    def spread(self, vectors: Floats) -> Spread:
        """Of the combination of estimates in each column."""
        return self._spread(np.einsum("ij,ij->j", vectors, self.times(vectors)))

    @functools.cached_property
    def score_spread(self) -> Spread:
        """Of the scores, less that of `anchor` in its group."""
        variances, anchor = self.centred_variances.copy(), self.anchor
        if anchor is not None:
            shared = self.times(np.eye(1, len(self.point), anchor).T)[: self.n, 0]
            variances += self.with_anchor * (shared[anchor] - 2 * shared)
            variances[anchor] = 0
        return self._spread(variances)

    @functools.cached_property
    def centred_variances(self) -> Floats:
        through_shared = (self._factor[: self.n] ** 2).sum(axis=1)
        return self.dispersion * (through_shared + self._score_variances.variances)

    def anchored(self, lines: Floats) -> Floats:
        """Take from each score, along the last axis, that of `anchor` if they share a group."""
        return (
            lines if self.anchor is None else lines - lines[..., [self.anchor]] * self.with_anchor
        )

    @functools.cached_property
    def with_anchor(self) -> Mask:
        """The subjects that are measured from `anchor`."""
        group = self.objective.group
        return group == (-1 if self.anchor is None else group[self.anchor])

    @property
    def deviations(self) -> float:
        """So many standard deviations that no subject's sampling error should be larger."""
        return math.sqrt(2 * math.log(4 * self.n))

    @property
    def shared_variances(self) -> Floats:
        """These are exact and cheap at any size."""
        return self.dispersion * (self._factor[self.n :] ** 2).sum(axis=1)

    @functools.cached_property
    def local_variances(self) -> Floats:
        """A diagonal stand-in for the inverse Laplacian, exact on a balanced round robin."""
        share = 1 - 1 / np.bincount(self.objective.group)[self.objective.group]
        return share / (self.degrees + self.objective.penalty * share)

    @functools.cached_property
    def degrees(self) -> Floats:
        """The information in each subject's comparisons."""
        pairs = self.objective.likelihood
        return sums_by(pairs.a, self.weights, self.n) + sums_by(pairs.b, self.weights, self.n)

    @property
    def relative_error(self) -> float:
        """Of the worst standard error: 0 if exact, the series' bound, or else a sampling error."""
        cancelled = 0.0
        if self.anchor is not None:
            # Beside a very weak link, a small anchored variance is a difference of huge ones.
            least = np.delete(self.score_spread.variances, self.anchor).min()
            cancelled = min(1e-10 * self.centred_variances[self.anchor] / max(least, 1e-300), 1)
        return max(self._score_variances.error, float(cancelled) * (cancelled > 1e-4))

    def _spread(self, variances: Floats) -> Spread:
        return Spread(np.maximum(variances, 0), np.full(len(variances), self._freedom))

    def solve_scores(self, right: Floats, accuracy: float) -> Floats:
        """As `times`, for the scores at known shared values, and without the `dispersion`."""
        # A tiny penalty magnifies the rounding of the right side's mean.
        return self.centred(self._information.solve_scores(self.centred(right), accuracy))

    def solve_roughly(self, right: Floats, accuracy: float) -> Floats:
        """As `solve_scores` for many columns, to an `accuracy` of the solution as a whole."""
        gap, penalty, centred = self._score_variances.gap, self.objective.penalty, self.centred
        solved = None
        if gap > _LEAST_GAP and not self._information.has_negative_weight:
            solved = solve_by_diagonal(self.adjacency, penalty, centred(right), accuracy * gap)
        return self.solve_scores(right, _ROUGH) if solved is None else centred(solved)

    def centred(self, columns: Floats) -> Floats:
        if not self.objective.group.any():
            return columns - columns.mean(axis=0)
        return np.column_stack([self.objective.centred(column) for column in columns.T])

    @functools.cached_property
    def adjacency(self) -> Adjacency:
        """The pairs that met, weighed by their information."""
        pairs = self.objective.likelihood
        return as_adjacency(ComparisonGraph(tuple(range(self.n)), pairs.a, pairs.b), self.weights)

    @functools.cached_property
    def _score_variances(self) -> _Diagonal:
        variances, errors, gaps = np.full(self.n, np.nan), [0.0], []
        for members, rows in self._groups():
            if found := self._group_variances(members, rows):
                variances[members] = found.variances
                errors.append(found.error)
            gaps.append(found.gap if found else 0.0)
        if (missing := np.isnan(variances)).any():
            estimates, error = self._estimated(missing)
            variances[missing] = estimates[missing]
            errors.append(error)
        return _Diagonal(variances, max(errors), min(gaps))

    def _group_variances(self, members: Offsets, rows: Rows) -> _Diagonal | None:
        """By the cheapest route that reaches the series' tolerance, if any does."""
        size, penalty = len(members), self.objective.penalty

        def exact(variances: Floats) -> _Diagonal:
            # The trace of an inverse is at least its largest eigenvalue.
            return _Diagonal(variances, 0.0, 1 / (variances / self.local_variances[members]).sum())

        if size <= EXACT_LIMIT or self._information.has_negative_weight:
            is_small = size <= max(EXACT_LIMIT, _CORE_LIMITS[0])
            return exact(self._block(members, rows).diagonal()) if is_small else None
        if size == self.n:
            adjacency = self.adjacency
        else:
            graph = ComparisonGraph(tuple(range(size)), *self._pairs(members, rows))
            adjacency = as_adjacency(graph, self.weights[rows])
        for deflate, core in zip((False, True), _CORE_LIMITS, strict=True):
            with contextlib.suppress(ConvergenceError, np.linalg.LinAlgError):
                if found := series.variances_by_series(adjacency, penalty, deflate):
                    return _Diagonal(found[0], series.TOLERANCE, found[1])
            core = min(core, math.isqrt(available_memory() // _BYTES_AN_ENTRY))
            if (variances := variances_by_elimination(adjacency, penalty, core)) is not None:
                return exact(variances)
        return None

    def _groups(self) -> Iterable[tuple[Offsets, Rows]]:
        """The members of each group, and its rows."""
        group = self.objective.group
        if not group.any():
            return [(np.arange(self.n), slice(None))]
        return zip(split_by(group), split_by(group[self.objective.likelihood.a]), strict=True)

    def _pairs(self, members: Offsets, rows: Rows) -> tuple[Indices, Indices]:
        """The subjects of a group's rows, numbered within it."""
        likelihood, place = self.objective.likelihood, np.empty(self.n, np.int32)
        place[members] = np.arange(len(members))
        return place[likelihood.a[rows]], place[likelihood.b[rows]]

    def _block(self, members: Offsets, rows: Rows) -> Floats:
        """The covariance of a group's scores."""
        information, size, (a, b) = self._information, len(members), self._pairs(members, rows)
        weights = information.expansion.weights if information.has_negative_weight else self.weights
        matrix = sums_by(a * np.int64(size) + b, weights[rows], size**2).reshape(size, size)
        matrix += matrix.T
        try:
            return centred_inverse(matrix, self.objective.penalty)
        except np.linalg.LinAlgError:
            raise InputError(
                "Standard errors cannot be computed: the likelihood is nearly flat in some "
                "direction. Give a larger penalty."
            ) from None

    def noise(self, count: int, rng: np.random.Generator) -> Floats:
        """Columns whose covariance is the Laplacian block."""
        likelihood, roots = self.objective.likelihood, np.sqrt(self.weights)
        noise = np.sqrt(self.objective.penalty) * rng.standard_normal((count, self.n))
        for line in noise:
            pulls = rng.standard_normal(len(roots))
            add_antisymmetric(
                line, likelihood.a, likelihood.b, np.multiply(pulls, roots, out=pulls)
            )
        return self.centred(noise.T)

    def _estimated(self, wanted: Mask) -> tuple[Floats, float]:
        """Sample errors, but take each score's variance given all the others exactly.

        That part is nearly all of it on a well-mixed graph, so few samples are needed there.
        """
        group, rng = self.objective.group, np.random.default_rng(0)
        share, step = 1 - 1 / np.bincount(group)[group], self.local_variances
        squares = np.zeros(self.n)
        for batches in progress(range(1, _MOST_BATCHES + 1), "Standard errors"):
            noise = self.noise(_BATCH, rng)
            given_others = self.solve_scores(noise, _ROUGH) - step[:, None] * noise
            squares += (given_others**2).sum(axis=1)
            sampled = squares / (samples := batches * _BATCH)
            variances = share * step + sampled
            error = float((sampled / variances)[wanted].max() / np.sqrt(2 * samples))
            if error <= _WANTED_ERROR:
                break
        return variances, self.deviations * error


def split_by(labels: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """The positions that carry each label, from 0 up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])

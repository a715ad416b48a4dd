"""The sandwich variances of many scores, without the whole covariance matrix.

A cluster moves the scores by p + q + ..., where p is its gradient over the degrees and q is the
mean of p over each subject's opponents. The plain sandwich is the sum of the squared moves. Its
part p² + 2 p q is added up exactly. For the small rest, clusters with random signs share a solve
if they are too many for one each. The correction for what the fit absorbs comes from each
subject's own rows.
"""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from chainproof.graphs.adjacency import sums_by
from chainproof.graphs.algebra.series import TOLERANCE
from chainproof.mle.inference.clusters import LEAST_LEFT, ClusteredRows
from chainproof.mle.inference.covariance import Covariance, Spread
from chainproof.mle.likelihoods.pairwise import add_antisymmetric
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The correction from a subject's own rows will do if they carry all but this share of its variance.
LARGEST_FAR_SHARE = 0.05
# The most subjects that are solved for one by one.
MOST_CHECKS = 128
# The solves spent where the tolerance is out of reach, and the most that are spent to reach it.
_USUAL_SOLVES, _MOST_SOLVES = 512, 8192
# The exact part of the sum costs about as much as this many solves.
_SOLVES_SAVED = 256
_BATCH, _LEVERAGE_BATCHES = 16, 8


class SandwichSeries:
    """`far_shares` is the part of each score's variance, under the model, beyond its own rows."""

    def __init__(self, model: Covariance, rows: ClusteredRows) -> None:
        self.model, self._rows = model, rows
        self._degrees = model.degrees + model.objective.penalty
        far = np.abs(1 - model.dispersion * model.local_variances / model.centred_variances)
        self._own_far = np.minimum(far, LARGEST_FAR_SHARE)
        self.far_shares = far if model.anchor is None else np.maximum(far, far[model.anchor])
        usual = np.sort(self.far_shares)[-1 - min(MOST_CHECKS // 2, model.n // 8)]
        self._is_local = usual <= LARGEST_FAR_SHARE
        # One solve errs by about 1.25 far shares in a standard error.
        self._first_solves = self._enough((1.5 * model.deviations * usual / TOLERANCE) ** 2)

    def is_within(self, solves: int) -> bool:
        """Whether so many solves should reach the tolerance."""
        return self._is_local and self._first_solves <= solves

    def _enough(self, solves: float) -> int:
        count = self._rows.count
        return count if count <= solves + _SOLVES_SAVED else max(64, math.ceil(solves))

    def spread(self) -> tuple[Spread, Floats]:
        """With the largest relative error that sampling should give each standard error."""
        model, rows, seen = self.model, self._rows, self._rows.appearances
        plain, errors, moves = self._plain_enough()
        own, opponents = rows.own_leverage, rows.by_subject(seen.share * seen.opponents)
        # Each appearance's move has a factor of its own, and all else has the subject's mean one.
        factor = _inflation(own + opponents)
        variances = np.maximum(factor * plain + self._beyond(factor, moves), plain)
        # Satterthwaite's match of two moments, as for the whole matrix, on the own rows alone.
        felt = model.degrees / self._degrees
        cross = seen.share * seen.own * _inflation(seen.own + seen.opponents)
        freedom = 1 / (own / felt + rows.by_subject(cross) ** 2 - rows.by_subject(cross**2))
        # That understates them where the opponents absorb much. This does, for uneven clusters.
        freedom = np.maximum(freedom, felt / own - 1)
        if not self._is_local:
            further = self._absorbed_further_off()
            variances *= np.maximum(1, _inflation(further) / factor)
            # What the opponents do not account for is put down to a few clusters.
            few = (further - opponents) * _inflation(opponents)
            freedom = np.where(
                few > own, np.minimum(freedom, felt / np.maximum(few, own) - 1), freedom
            )
        if (anchor := model.anchor) is not None:
            freedom = self._with_anchors_freedom(freedom, anchor)
            variances[anchor], errors[anchor] = 0, 0
        return Spread(variances, freedom), errors

    def _with_anchors_freedom(self, freedom: Floats, anchor: int) -> Floats:
        """Satterthwaite's for a sum of two variances, but no more than the clusters allow."""
        local = self.model.local_variances
        both = (local + local[anchor]) ** 2 / (
            local**2 / np.maximum(freedom, 1e-9) + local[anchor] ** 2 / max(freedom[anchor], 1e-9)
        )
        # Clusters that saw both count once.
        seen, cluster = self._rows.appearances, self._rows.cluster_of_appearance
        shared = self._rows.by_subject(seen.share * self._of_anchor(seen.own)[cluster])
        both = 1 / (1 / both + 2 * local * local[anchor] * shared / (local + local[anchor]) ** 2)
        both = np.where(self.model.with_anchor, both, freedom)
        both[anchor] = np.inf
        return both

    def _of_anchor(self, values: Floats) -> Floats:
        """For each cluster, the value of the anchor's appearance there, or 0."""
        rows, is_anchor = self._rows, self._rows.appearances.subject == self.model.anchor
        return sums_by(rows.cluster_of_appearance[is_anchor], values[is_anchor], rows.count)

    def _beyond(self, factor: Floats, moves: Floats) -> Floats:
        """What the appearances' own factors add to the variances, over each subject's mean one."""
        model, rows, seen = self.model, self._rows, self._rows.appearances
        absorbed, mean = seen.own + seen.opponents, factor[seen.subject]
        alone = rows.by_subject((_inflation(absorbed) - mean) * moves**2)
        if model.anchor is None:
            return alone
        noise, cluster = seen.own * model.local_variances[seen.subject], rows.cluster_of_appearance
        its_absorbed, its_noise, its_move = map(self._of_anchor, (absorbed, noise, moves))
        whole = (_inflation(its_absorbed) * its_move**2).sum() - factor * (its_move**2).sum()
        its_absorbed, its_noise, its_move = (
            v[cluster] for v in (its_absorbed, its_noise, its_move)
        )
        jointly = (absorbed * noise + its_absorbed * its_noise) / (noise + its_noise + 1e-300)
        terms = (_inflation(jointly) - mean) * (moves - its_move) ** 2
        terms -= (_inflation(its_absorbed) - mean) * its_move**2
        return np.where(model.with_anchor, whole + rows.by_subject(terms), alone)

    def _plain_enough(self) -> tuple[Floats, Floats, Floats]:
        """As `_plain`, with more solves while the errors are too large and within reach."""
        solves = self._first_solves if self.is_within(_MOST_SOLVES) else self._enough(_USUAL_SOLVES)
        plain, errors, moves = self._plain(solves, seed=0)
        while (worst := np.sort(errors)[-min(_BATCH // 2, len(errors))]) > TOLERANCE:
            more = self._enough(solves * (1.2 * (worst / TOLERANCE) ** 2 - 1))
            if solves + more > _MOST_SOLVES:
                break
            second, its_errors, moves = self._plain(more, seed=solves)
            solves += more
            share = 1 if more == self._rows.count else more / solves
            plain += share * (second - plain)
            errors = np.hypot((1 - share) * errors, share * its_errors)
        return plain, errors, moves

    def _plain(self, solves: int, seed: int) -> tuple[Floats, Floats, Floats]:
        """The plain sandwich, the sampling errors, and the move of each appearance's subject."""
        model, rows, seen = self.model, self._rows, self._rows.appearances
        mixes, singles = self._mixes(solves, np.random.default_rng(seed))
        is_sampled, accuracy = solves < rows.count, min(0.02, TOLERANCE * math.sqrt(solves))
        adjacency, gradients, shared = model.adjacency, rows.score_gradients, rows.shared_gradients
        degrees, width = self._degrees[:, None], int(np.clip(2**21 // model.n, 4, 32))
        moves = seen.net_pull * model.local_variances[seen.subject]
        # A solve is accurate as a whole, so outliers would swamp the other subjects' variances.
        rough = rows.by_subject(moves**2)
        accuracy *= float(np.clip(3 * np.quantile(rough, 0.25) / (rough.mean() or 1), 1e-5, 1))
        # The third term of the series returns a far share of p, which need not be sampled either.
        weight = 1 + 2 * self._own_far

        def add_up(first: int) -> Floats:
            some = mixes[first : first + width]
            pulls = np.empty((len(model.point), some.shape[0]))
            pulls[: model.n], pulls[model.n :] = (some @ gradients).toarray().T, (some @ shared).T
            p = pulls[: model.n] / degrees
            passed = adjacency.times_roughly(p)
            move = model.centred(p) + model.solve_roughly(passed, accuracy)
            move += model.through_shared(pulls)[: model.n]
            for column, cluster in enumerate(singles[first : first + width]):
                own = slice(*seen.starts[cluster : cluster + 2])
                moves[own] = move[seen.subject[own], column]
            squares = move**2 - is_sampled * p * (weight[:, None] * p + 2 * passed / degrees)
            mixed = squares[:, max(len(singles) - first, 0) :]
            return np.array([squares.sum(axis=1), mixed.sum(axis=1), (mixed**2).sum(axis=1)])

        firsts, sums = range(0, mixes.shape[0], width), np.zeros((3, model.n))
        for start in progress(range(0, len(firsts), 16), "Standard errors"):
            sums += np.sum(in_parallel(add_up, firsts[start : start + 16]), axis=0)
        plain = sums[0]
        if is_sampled:
            plain += weight * self._first_terms[0] + 2 * self._first_terms[1]
        # Each subject's scatter is itself a sample, so the largest overstates theirs. It overstates
        # the error too where a few clusters carry a variance, but that has a bound of its own.
        scatter = (sums[2] - sums[1] ** 2 / solves) / (
            1 + 1.5 * model.deviations / solves**0.5
        ) ** 2
        scatter = np.clip(scatter, 0, 2 * plain**2 / solves)
        if model.anchor is not None:
            influence = model.times_roughly(np.eye(len(model.point), 1, -model.anchor), 1e-6)
            pulls = gradients @ influence[: model.n] + shared @ influence[model.n :]
            in_common = model.times_roughly(
                np.vstack([gradients.T @ pulls, shared.T @ pulls]), 1e-6
            )
            plain += model.with_anchor * (in_common[model.anchor, 0] - 2 * in_common[: model.n, 0])
        errors = model.deviations * np.sqrt(scatter) / 2 / np.where(plain > 0, plain, np.inf)
        return np.maximum(plain, 0), errors, moves

    def _mixes(self, solves: int, rng: np.random.Generator) -> tuple["csr_array", Offsets]:
        """The clusters and signs in each solve, and the large clusters that go first and alone."""
        from scipy.sparse import csr_array

        rows = self._rows
        sizes = np.diff(rows.starts)
        is_single = (sizes * solves > sizes.sum()) | (solves >= rows.count)
        singles, mixed = np.flatnonzero(is_single), rng.permutation(np.flatnonzero(~is_single))
        shared = min(solves, len(mixed))
        ends = len(singles) + len(mixed) * np.arange(1, shared + 1) // max(shared, 1)
        starts = np.append(np.arange(len(singles) + 1), ends).astype(np.int32)
        signs = np.append(np.ones(len(singles)), rng.choice([-1.0, 1.0], len(mixed)))
        clusters = np.append(singles, mixed).astype(np.int32)
        return csr_array((signs, clusters, starts), (len(starts) - 1, rows.count)), singles

    @functools.cached_property
    def _first_terms(self) -> tuple[Floats, Floats]:
        """The sums over the clusters of p² and of p q."""
        rows, adjacency, degrees = self._rows, self.model.adjacency.sparse(), self._degrees
        by_cluster = rows.score_gradients.copy()
        by_cluster.data /= degrees[by_cluster.indices]
        by_subject = by_cluster.T.tocsr()
        # Either each subject's clusters are searched for its opponents, or each pair's for a match.
        sizes, appearances = np.diff(by_cluster.indptr), np.diff(by_subject.indptr)
        if (1.0 * sizes) @ sizes < (1.0 * appearances) @ np.diff(adjacency.indptr) / 2:
            passed = _matched_sums(by_subject, adjacency, by_cluster, is_symmetric=False)
        else:
            passed = _matched_sums(adjacency, by_subject, by_subject, is_symmetric=True)
        return rows.by_subject(by_cluster.data**2), passed / degrees

    def _absorbed_further_off(self) -> Floats:
        """The share of each score's variance that the fit absorbs beyond the subject's own rows.

        It is near 1 where one cluster alone joins two leagues. Errors x drawn from the model take
        H x from the gradient of a cluster with information H. Given random signs, those losses
        are carried to the scores together.
        """
        model, rows, rng = self.model, self._rows, np.random.default_rng(2)
        a, b, repeats, weights = rows.table[:4]
        weights = weights * np.sqrt(repeats)
        lost, whole = np.zeros((2, model.n))
        for _ in progress(range(_LEVERAGE_BATCHES), "Leverages"):
            errors = model.solve_roughly(model.noise(_BATCH, rng), 1e-3).T
            losses = np.zeros(errors.shape)
            for loss, x in zip(losses, errors, strict=True):
                signs = np.repeat(rng.choice([-1.0, 1.0], rows.count), np.diff(rows.starts))
                add_antisymmetric(loss, a, b, signs * weights * (x[a] - x[b]))
            moves = model.solve_roughly(losses.T, 1e-3).T - model.local_variances * losses
            lost += (model.anchored(moves) ** 2).sum(axis=0)
            whole += (model.anchored(errors) ** 2).sum(axis=0)
        return lost / np.where(whole > 0, whole, np.inf)


def _inflation(absorbed: Floats) -> Floats:
    return 1 / np.maximum(1 - absorbed, LEAST_LEFT)


def _matched_sums(x: "csr_array", y: "csr_array", z: "csr_array", is_symmetric: bool) -> Floats:
    """The row sums of x times y @ z.T, entry by entry, without forming that product."""
    arrays = [(m.indptr.astype(np.int64), m.indices.astype(np.int32), m.data) for m in (x, y, z)]
    lanes = [np.arange(first, x.shape[0], 4) for first in range(4)]
    sums = in_parallel(lambda lines: _matched(*arrays, y.shape[1], lines, is_symmetric), lanes)
    return np.sum(sums, axis=0)


Sparse = tuple[Offsets, Indices, Floats]


@kernel
def _matched(
    x: Sparse, y: Sparse, z: Sparse, width: int, lines: Offsets, is_symmetric: bool
) -> Floats:
    sums, line = np.zeros(len(x[0]) - 1), np.zeros(width)
    starts, places, values = z
    for i in lines:
        for entry in range(y[0][i], y[0][i + 1]):
            line[y[1][entry]] = y[2][entry]
        for entry in range(x[0][i], x[0][i + 1]):
            j = x[1][entry]
            # Of two symmetric entries, the one with the shorter line to search serves for both.
            if is_symmetric and (starts[j + 1] - starts[j], j) > (starts[i + 1] - starts[i], i):
                continue
            some = slice(starts[j], starts[j + 1])
            found = x[2][entry] * _sparse_dot(places[some], values[some], line)
            sums[i] += found
            if is_symmetric:
                sums[j] += found
        for entry in range(y[0][i], y[0][i + 1]):
            line[y[1][entry]] = 0.0
    return sums


@kernel
def _sparse_dot(places: Indices, values: Floats, line: Floats) -> float:
    # Four sums overlap their latencies.
    p = q = r = s = 0.0
    for k in range(len(places) // 4):
        p += values[4 * k] * line[np.uint32(places[4 * k])]
        q += values[4 * k + 1] * line[np.uint32(places[4 * k + 1])]
        r += values[4 * k + 2] * line[np.uint32(places[4 * k + 2])]
        s += values[4 * k + 3] * line[np.uint32(places[4 * k + 3])]
    for k in range(len(places) // 4 * 4, len(places)):
        p += values[k] * line[np.uint32(places[k])]
    return p + q + r + s

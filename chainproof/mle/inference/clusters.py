"""The comparisons sorted by cluster, and the sums over clusters that a sandwich needs."""

import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.graphs.adjacency import sums_by
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# a, b, repeats, weights and pulls; then a line for each covariate, and each parameter's two.
Table = tuple[Indices, Indices, Floats, Floats, Floats, Floats, Floats, Floats]

# Where less than this share of a cluster's noise is left in its residuals, the model fills in.
LEAST_LEFT = 0.1


class Appearances(NamedTuple):
    """One entry for each subject in each cluster. Cluster c has `starts[c]` up to `starts[c + 1]`.

    `pull` is the cluster's gradient in the subject's score, and `net_pull` is what stays of that
    when the opponents have moved. Of the cluster's noise, the subject's score absorbs the share
    `own` and the opponents' scores the share `opponents`. `share` is the cluster's part, with
    its repeats, of the subject's information.
    """

    starts: Offsets
    subject: Indices
    pull: Floats
    net_pull: Floats
    share: Floats
    own: Floats
    opponents: Floats


class ClusteredRows:
    """Without clusters each comparison is its own, and a row's count says how often it repeats.

    `terms` has a line for g, for g_2, and for the slope of log f in each parameter of the link.
    """

    def __init__(self, data: Comparisons, terms: Floats, penalty: float = 0.0) -> None:
        self.n, self._penalty, size = data.n, penalty, len(data.a)
        typical = [np.average(slope**2, weights=data.count) for slope in terms[2:]]
        order: Offsets | slice = slice(None)
        counts, repeats, self.starts = np.ones(size), data.graph.counts, np.arange(size + 1)
        if data.cluster is not None:
            order, self.starts = _by_cluster(data.cluster)
            counts, repeats = repeats[order], counts
        g, g_2, *slopes = (counts * line[order] for line in terms)
        covariates = np.reshape([z[order] for z in data.covariates.values()], (-1, size))
        shared = (covariates, np.outer(typical, counts), np.reshape(slopes, (-1, size)))
        self.table: Table = (data.a[order], data.b[order], repeats, np.abs(g_2), g, *shared)
        self.count = len(self.starts) - 1

    @functools.cached_property
    def appearances(self) -> Appearances:
        a, b, repeats, weights, pulls = self.table[:5]
        degrees = sum(sums_by(side, repeats * weights, self.n) for side in (a, b))
        # NumPy asks for huge pages, and numba does not.
        subject, numbers = np.empty(2 * len(a), np.int32), np.empty((5, 2 * len(a)))
        reciprocals = 1 / np.maximum([degrees + self._penalty, degrees], 1e-300)
        starts = _appearances(
            a, b, repeats, weights, pulls, self.starts, reciprocals, subject, numbers
        )
        return Appearances(starts, subject[: starts[-1]], *numbers[:, : starts[-1]])

    @functools.cached_property
    def cluster_of_appearance(self) -> Offsets:
        return np.repeat(np.arange(self.count), np.diff(self.appearances.starts))

    def by_subject(self, values: Floats) -> Floats:
        """Add up a value for each appearance."""
        return sums_by(self.appearances.subject, values, self.n)

    @functools.cached_property
    def own_leverage(self) -> Floats:
        """One over the number of equal clusters that would do as well, if there is no penalty."""
        return self.by_subject(self.appearances.share * self.appearances.own)

    @functools.cached_property
    def score_gradients(self) -> "csr_array":
        """A line for each cluster, times the root of its repeats."""
        from scipy.sparse import csr_array

        seen = self.appearances
        starts = seen.starts.astype(np.int32 if seen.starts[-1] < 2**31 else np.int64)
        return csr_array((seen.pull, seen.subject, starts), (self.count, self.n))

    @functools.cached_property
    def shared_gradients(self) -> Floats:
        """As `score_gradients`, for the covariates' coefficients and the link's parameters."""
        _, _, repeats, _, pulls, covariates, _, own_pulls = self.table
        firsts = self.starts[:-1]
        sums = [np.add.reduceat(line, firsts) for line in (*(covariates * pulls), *own_pulls)]
        return (np.reshape(sums, (-1, self.count)) * np.sqrt(repeats[firsts])).T


def _by_cluster(cluster: Indices) -> tuple[Offsets, Offsets]:
    """The rows in the order of their clusters, and where each cluster that has any starts."""
    sizes = np.bincount(cluster)
    # Sorting the numbers with the rows packed in is several times as fast as a stable argsort.
    order = np.sort(cluster.astype(np.int64) << 32 | np.arange(len(cluster))) & (2**32 - 1)
    return order, np.append(0, np.cumsum(sizes[sizes > 0]))


@kernel
def _appearances(
    a: Indices,
    b: Indices,
    repeats: Floats,
    weights: Floats,
    pulls: Floats,
    starts: Offsets,
    reciprocals: Floats,
    subject: Indices,
    numbers: Floats,
) -> Offsets:
    """Fill in `subject`, and the other fields of `Appearances` in `numbers`. Return the starts.

    `reciprocals` has one over each subject's information, with the penalty and then without.
    """
    # Within a cluster, each subject has a linked list of arcs: 2r or 2r + 1 for row r.
    latest, earlier = np.full(reciprocals.shape[1], -1), np.empty(2 * len(a), np.int64)
    with_opponent, ends, count = np.zeros(len(latest)), np.zeros(len(starts), np.int64), 0
    for cluster in range(len(starts) - 1):
        first = starts[cluster]
        for row in range(first, starts[cluster + 1]):
            for arc, i in ((2 * row, a[row]), (2 * row + 1, b[row])):
                if latest[i] < 0:
                    subject[count] = i
                    count += 1
                earlier[arc - 2 * first], latest[i] = latest[i], arc
        ends[cluster + 1], root = count, np.sqrt(repeats[first])
        for seen in range(ends[cluster], count):
            i, weight, pull, passed, absorbed = subject[seen], 0.0, 0.0, 0.0, 0.0
            arc = latest[i]
            while arc >= 0:
                with_opponent[a[arc >> 1] + b[arc >> 1] - i] += weights[arc >> 1]
                arc = earlier[arc - 2 * first]
            arc = latest[i]
            while arc >= 0:
                row, signed = arc >> 1, (1 - 2 * (arc & 1)) * pulls[arc >> 1]
                taken = with_opponent[a[row] + b[row] - i] * reciprocals[0, a[row] + b[row] - i]
                weight, absorbed = weight + weights[row], absorbed + weights[row] * taken
                pull, passed = pull + signed, passed + signed * taken
                arc = earlier[arc - 2 * first]
            arc, latest[i] = latest[i], -1
            while arc >= 0:
                with_opponent[a[arc >> 1] + b[arc >> 1] - i] = 0.0
                arc = earlier[arc - 2 * first]
            numbers[0, seen], numbers[1, seen] = root * pull, root * (pull - passed)
            numbers[2, seen] = repeats[first] * weight * reciprocals[1, i]
            numbers[3, seen] = weight * reciprocals[0, i]
            numbers[4, seen] = absorbed / (weight + 1e-300)
    return ends


@kernel
def cluster_sums(
    table: Table,
    starts: Offsets,
    local_variances: Floats,
    influence: Floats,
    totals: Floats,
) -> Floats:
    """For each column: the corrected variance, and four sums for its degrees of freedom.

    Under the model a cluster adds `modelled` to the variance, and the fit absorbs p' V p of that,
    where p is the cluster's `flow` into each subject. That is taken as the larger of what the
    estimate itself absorbs, and what the subjects absorb one by one.
    """
    a, b, repeats, weights, pulls, covariates, own_weights, own_pulls = table
    n, width = len(local_variances), len(totals)
    sums, flow, is_touched = np.zeros((5, width)), np.zeros((n, width)), np.zeros(n, np.bool_)
    move, residual = np.empty(width), np.empty(width)
    modelled, absorbed = np.empty(width), np.empty(width)
    for cluster in range(len(starts) - 1):
        for k in range(width):
            residual[k] = modelled[k] = absorbed[k] = 0.0
        for row in range(starts[cluster], starts[cluster + 1]):
            i, j, weight, pull = a[row], b[row], weights[row], pulls[row]
            is_touched[i] = is_touched[j] = True
            for k in range(width):
                move[k] = influence[i, k] - influence[j, k]
            for c in range(len(covariates)):
                for k in range(width):
                    move[k] += covariates[c, row] * influence[n + c, k]
            for c in range(len(own_pulls)):
                own = influence[n + len(covariates) + c]
                for k in range(width):
                    residual[k] += own_pulls[c, row] * own[k]
                    modelled[k] += own_weights[c, row] * own[k] ** 2
            for k in range(width):
                residual[k] += pull * move[k]
                modelled[k] += weight * move[k] ** 2
                flow[i, k] += weight * move[k]
            for k in range(width):
                flow[j, k] -= weight * move[k]
        for row in range(starts[cluster], starts[cluster + 1]):
            for i in (a[row], b[row]):
                if is_touched[i]:
                    is_touched[i], variance = False, local_variances[i]
                    for k in range(width):
                        absorbed[k] += flow[i, k] ** 2 * variance
                        flow[i, k] = 0.0
        times = repeats[starts[cluster]]
        for k in range(width):
            share = modelled[k] / totals[k]
            left = max(1 - max(share, absorbed[k] / (modelled[k] + 1e-300)), 0.0)
            divisor = max(left, LEAST_LEFT)
            cross = share**2 / divisor
            sums[0, k] += times * (residual[k] ** 2 + modelled[k] * (divisor - left)) / divisor
            sums[1, k] += times * share
            sums[2, k] += times * share**2
            sums[3, k] += times * cross
            sums[4, k] += times * cross**2
    return sums

"""Sandwich covariance, which holds when the link is wrong or a cluster's rows are dependent.

The plain sandwich is too small wherever a few clusters carry an estimate, because the fit absorbs
their residuals: it is near 0 for a subject that one cluster saw. So, after Bell and McCaffrey
(2002), each estimate gets its own correction and its own degrees of freedom.
"""

import functools
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError
from chainproof.graphs.adjacency import sums_by
from chainproof.links.link import Link
from chainproof.mle.covariance import EXACT_LIMIT, Covariance, Spread
from chainproof.mle.likelihood import add_antisymmetric
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Two equal clusters give 1 degree of freedom, and three give 2.
_FEWEST_DEGREES = 1.5
# Where less than this share of a cluster's noise is left in its residuals, the model fills in.
_LEAST_LEFT = 0.1
_MOST_SOLVES, _BATCH, _COLUMNS = 512, 16, 64
_LEVERAGE_BATCHES, _ROUGH = 8, 1e-5


class Sandwich:
    """V S S' V, where V is the model's covariance and S has each cluster's gradient as a column.

    Without clusters each comparison is its own. A variance that rests on too few clusters is NaN.
    """

    def __init__(
        self, model: Covariance, data: Comparisons, link: Link, y: Floats, values: dict[str, float]
    ) -> None:
        self.model, self._data = model, data
        self._score_spreads: dict[int | None, Spread] = {}
        own = {parameter.name: values[parameter.name] for parameter in link.parameters}
        derivatives = [("y",), ("y", "y"), *((name,) for name in own)]
        g, g_2, *slopes = link.numerics.evaluate(data.outcome, y, derivatives, own)
        counts, self._repeats = data.graph.counts, np.ones(len(y))
        if data.cluster is None:
            self._cluster, self._repeats, counts = np.arange(len(y)), counts, self._repeats
        else:
            self._cluster = np.unique(data.cluster, return_inverse=True)[1]
            if not self._cluster.any():
                raise InputError("Sandwich errors need at least two clusters.")
        self._weights, self._pulls = counts * np.abs(g_2), counts * g
        self._covariates = np.array(list(data.covariates.values())).reshape(-1, len(y))
        self._own_pulls = counts * np.reshape(slopes, (-1, len(y)))
        typical = [np.average(slope**2, weights=data.graph.counts) for slope in slopes]
        self._own_weights = np.outer(typical, counts)

    def spread(self, vectors: Floats) -> Spread:
        """Of the combination of estimates in each column."""
        influence = self.model.times(vectors)
        return self._corrected(influence, np.einsum("ij,ij->j", vectors, influence))

    def score_spread(self, anchor: int | None) -> Spread:
        """Of the scores, less that of `anchor` in its group."""
        if anchor not in self._score_spreads:
            method = self._sampled if self.model.n > EXACT_LIMIT else self._exact
            self._score_spreads[anchor] = method(anchor)
        return self._score_spreads[anchor]

    @functools.cached_property
    def shared_variances(self) -> Floats:
        size, n = len(self.model.point), self.model.n
        return self.spread(np.eye(size, size - n, -n)).variances

    def matrix(self) -> Floats:
        """The plain sandwich's correlations, with the corrected variances."""
        bread, gradients = self.model.matrix(), self._gradients()
        if gradients.shape[1] <= len(bread):
            half = gradients.T @ bread
            plain = half.T @ half
        else:
            plain = bread @ (gradients @ gradients.T).toarray() @ bread
        wanted = self._corrected(bread, bread.diagonal()).variances
        scale = np.sqrt(wanted / np.where(plain.diagonal() > 0, plain.diagonal(), np.inf))
        return plain * scale * scale[:, None]

    @property
    def relative_error(self) -> float:
        is_exact = self.model.n <= EXACT_LIMIT or self._cluster.max() < _MOST_SOLVES
        return 0.0 if is_exact else (2 * _MOST_SOLVES) ** -0.5

    def _exact(self, anchor: int | None) -> Spread:
        model = self.model
        influence = model.anchored(model.matrix()[:, : model.n], anchor)
        return self._corrected(influence, model.anchored(influence[: model.n].T, anchor).diagonal())

    def _corrected(self, influence: Floats, variances: Floats) -> Spread:
        """`influence` is V times each combination, and `variances` is the model's for each."""
        data, model = self._data, self.model
        order = np.argsort(self._cluster, kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(self._cluster)))
        rows = (data.a, data.b, self._repeats, self._weights, self._pulls)
        shared = (self._covariates, self._own_weights, self._own_pulls)
        table = tuple(np.ascontiguousarray(column[..., order]) for column in (*rows, *shared))
        totals = np.where(variances > 0, variances / model.dispersion, np.inf)
        local, firsts = model.local_variances, range(0, len(totals), _COLUMNS)
        bar = progress(None, "Standard errors", len(firsts))

        def add_up(first: int) -> Floats:
            some = slice(first, first + _COLUMNS)
            columns = np.ascontiguousarray(influence[:, some] / model.dispersion)
            bar.update()
            return _cluster_sums(table, starts, local, columns, totals[some])

        with bar:
            found, shares, squares, cross, cross_squares = np.hstack(in_parallel(add_up, firsts))
        # Satterthwaite's match of two moments, were the model true.
        scatter = squares + cross**2 - cross_squares
        freedom = np.divide(shares**2, scatter, out=np.full(len(found), np.inf), where=scatter > 0)
        return self._spread(found, freedom)

    def _sampled(self, anchor: int | None) -> Spread:
        """From random solves, with one correction for each subject instead of each cluster."""
        model, gradients = self.model, self._gradients()
        clusters, rng = gradients.shape[1], np.random.default_rng(0)
        variances = np.zeros(model.n)
        for start in progress(range(0, min(clusters, _MOST_SOLVES), _BATCH), "Standard errors"):
            if self.relative_error:
                mixes = rng.choice([-1.0, 1.0], (clusters, _BATCH)) / np.sqrt(_MOST_SOLVES)
            else:
                mixes = np.eye(clusters, _BATCH, -start)
            errors = model.times(gradients @ mixes)[: model.n].T / model.dispersion
            variances += (model.anchored(errors, anchor) ** 2).sum(axis=0)
        own, opponents = leverages(self._data, self._cluster, self._weights, self._repeats)
        further = self._absorbed_further_off(anchor, rng)
        absorbed = np.maximum(own + opponents, further)
        # What the opponents do not account for is put down to a few clusters.
        own = np.maximum(own, (further - opponents) / np.maximum(1 - opponents, _LEAST_LEFT))
        freedom = 1 / own - 1
        if anchor is not None:
            group = model.objective.group
            freedom = np.minimum(freedom, np.where(group == group[anchor], freedom[anchor], np.inf))
            freedom[anchor] = np.inf
        return self._spread(variances / np.maximum(1 - absorbed, _LEAST_LEFT), freedom)

    def _absorbed_further_off(self, anchor: int | None, rng: np.random.Generator) -> Floats:
        """The share of each score's variance that the fit absorbs beyond the subject's own rows.

        It is near 1 where one cluster alone joins two leagues. Errors x drawn from the model take
        H x from the gradient of a cluster with information H. Given random signs, those losses
        are carried to the scores together.
        """
        model, data = self.model, self._data
        weights = self._weights * np.sqrt(self._repeats)
        lost, whole = np.zeros((2, model.n))
        for _ in progress(range(_LEVERAGE_BATCHES), "Leverages"):
            errors = model.solve_scores(model.noise(_BATCH, rng), _ROUGH).T
            losses = np.zeros(errors.shape)
            for loss, x in zip(losses, errors, strict=True):
                signs = rng.choice([-1.0, 1.0], self._cluster.max() + 1)[self._cluster]
                add_antisymmetric(loss, data.a, data.b, signs * weights * (x[data.a] - x[data.b]))
            moves = model.solve_scores(losses.T, _ROUGH).T - model.local_variances * losses
            lost += (model.anchored(moves, anchor) ** 2).sum(axis=0)
            whole += (model.anchored(errors, anchor) ** 2).sum(axis=0)
        return lost / np.where(whole > 0, whole, np.inf)

    def _spread(self, variances: Floats, freedom: Floats) -> Spread:
        return Spread(np.where(freedom < _FEWEST_DEGREES, np.nan, variances), freedom)

    def _gradients(self) -> "csr_array":
        from scipy.sparse import csr_array

        data, g = self._data, self._pulls
        entries = np.vstack([g, -g, g * self._covariates, self._own_pulls]) * np.sqrt(self._repeats)
        shared = range(data.n, len(self.model.point))
        lines = [data.a, data.b, *(np.full(len(g), line) for line in shared)]
        return csr_array(
            (entries.ravel(), (np.ravel(lines), np.tile(self._cluster, len(lines)))),
            shape=(len(self.model.point), self._cluster.max() + 1),
        )


def leverages(
    data: Comparisons, cluster: NDArray[np.integer], weights: Floats, repeats: Floats
) -> tuple[Floats, Floats]:
    """The shares of each subject's noise that its own score, and its opponents' scores, absorb.

    The first is one over the number of equal clusters that would do as well as those that saw it.
    """
    subject, opponent = np.append(data.a, data.b), np.append(data.b, data.a)
    cluster, weights, repeats = (np.tile(column, 2) for column in (cluster, weights, repeats))
    degree = np.bincount(subject, weights * repeats, data.n)

    def with_its_like(key: NDArray[np.integer]) -> tuple[NDArray[np.intp], Floats]:
        label = np.unique(key, return_inverse=True)[1]
        return label, sums_by(label, weights, len(label))[label]

    sighting, in_cluster = with_its_like(cluster.astype(np.int64) * data.n + subject)
    _, in_pair = with_its_like(sighting * data.n + opponent)
    own, opponents = (
        np.bincount(subject, weights * repeats * share, data.n) / degree
        for share in (in_cluster / degree[subject], in_pair / degree[opponent])
    )
    return own, opponents


@kernel
def _cluster_sums(
    table: tuple[Indices, Indices, Floats, Floats, Floats, Floats, Floats, Floats],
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
            divisor = max(left, _LEAST_LEFT)
            cross = share**2 / divisor
            sums[0, k] += times * (residual[k] ** 2 + modelled[k] * (divisor - left)) / divisor
            sums[1, k] += times * share
            sums[2, k] += times * share**2
            sums[3, k] += times * cross
            sums[4, k] += times * cross**2
    return sums

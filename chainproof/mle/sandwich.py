"""Sandwich covariance, which holds when the link is wrong or a cluster's rows are dependent."""

import functools

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError
from chainproof.links.link import Link
from chainproof.mle.covariance import EXACT_LIMIT, Covariance
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

_MOST_SOLVES, _BATCH = 512, 16


class Sandwich:
    """V S S' V, where V is the model's covariance and S has each cluster's gradient as a column.

    Without clusters each comparison is its own. With G of them, the factor G / (G - 1) applies.
    """

    def __init__(
        self, model: Covariance, data: Comparisons, link: Link, y: Floats, values: dict[str, float]
    ) -> None:
        from scipy import sparse

        self._model, rows = model, np.arange(len(y))
        names = [parameter.name for parameter in link.parameters]
        derivatives = [("y",), *((name,) for name in names)]
        g, *own = link.numerics.evaluate(
            data.outcome, y, derivatives, {k: values[k] for k in names}
        )
        shared = [*(g * z for z in data.covariates.values()), *own]
        times = data.graph.counts
        if data.cluster is None:
            cluster, times, self.degrees_of_freedom = rows, np.sqrt(times), np.inf
        else:
            labels, cluster = np.unique(data.cluster, return_inverse=True)
            if len(labels) < 2:
                raise InputError("Sandwich errors need at least two clusters.")
            self.degrees_of_freedom = len(labels) - 1
            times = times * np.sqrt(len(labels) / (len(labels) - 1))
        lines = [data.a, data.b, *(np.full(len(y), data.n + k) for k in range(len(shared)))]
        self._gradients = sparse.csr_array(
            (
                (np.array([g, -g, *shared]) * times).ravel(),
                (np.ravel(lines), np.tile(cluster, len(lines))),
            ),
            shape=(data.n + len(shared), cluster.max() + 1),
        )

    def times(self, vectors: Floats) -> Floats:
        inner = self._gradients.T @ self._model.times(vectors)
        return self._model.times(self._gradients @ inner)

    def matrix(self) -> Floats:
        bread = self._model.matrix()
        size, clusters = self._gradients.shape
        if clusters <= size:
            half = self._gradients.T @ bread
            return half.T @ half
        return bread @ (self._gradients @ self._gradients.T).toarray() @ bread

    @functools.cached_property
    def variances(self) -> Floats:
        if self._model.n <= EXACT_LIMIT:
            return self.matrix().diagonal().copy()
        clusters, rng = self._gradients.shape[1], np.random.default_rng(0)
        variances = np.zeros(self._gradients.shape[0])
        for start in progress(range(0, min(clusters, _MOST_SOLVES), _BATCH), "Standard errors"):
            if self.relative_error:
                mixes = rng.choice([-1.0, 1.0], (clusters, _BATCH)) / np.sqrt(_MOST_SOLVES)
            else:
                mixes = np.eye(clusters, _BATCH, -start)
            variances += (self._model.times(self._gradients @ mixes) ** 2).sum(axis=1)
        return variances

    @property
    def shared_variances(self) -> Floats:
        size, n = self._gradients.shape[0], self._model.n
        return self.times(np.eye(size, size - n, -n))[n:].diagonal()

    @property
    def relative_error(self) -> float:
        is_exact = self._model.n <= EXACT_LIMIT or self._gradients.shape[1] <= _MOST_SOLVES
        return 0.0 if is_exact else (2 * _MOST_SOLVES) ** -0.5

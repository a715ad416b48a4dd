"""Sandwich covariance, which holds when the link is wrong or a cluster's rows are dependent.

The plain sandwich is too small wherever a few clusters carry an estimate, because the fit absorbs
their residuals: it is near 0 for a subject that one cluster saw. So, after Bell and McCaffrey
(2002), each estimate gets its own correction and its own degrees of freedom.
"""

import functools

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError
from chainproof.graphs.algebra.series import TOLERANCE
from chainproof.links.link import Link
from chainproof.mle.inference.clusters import ClusteredRows, cluster_sums
from chainproof.mle.inference.covariance import EXACT_LIMIT, Covariance, Spread
from chainproof.mle.inference.sandwich_series import LARGEST_FAR_SHARE, MOST_CHECKS, SandwichSeries
from chainproof.mle.likelihoods.row_derivatives import find_levels, row_terms
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel, one_blas_thread, row_slices

# Two equal clusters give 1 degree of freedom, and three give 2.
_FEWEST_DEGREES = 1.5
# A sandwich with fewer degrees of freedom may raise a standard error, but not lower it.
FLOORED_BELOW = 5
# Up to this many subjects, the whole covariance matrix is used where the tolerance is missed.
_DENSE_LIMIT = 6000
# On so few degrees of freedom an error is itself uncertain by a fifth, so a wider miss will do.
_FEW_DEGREES, _ROUGH_TOLERANCE = 12, 0.01
_COLUMNS, _BATCH = 64, 16
# Subjects this near a limit on the degrees of freedom are solved for exactly, up to so many.
_NEAR_A_LIMIT, _MOST_AT_A_LIMIT = 0.03, 4096


class Sandwich:
    """V S S' V, where V is the model's covariance and S has each cluster's gradient as a column.

    Without clusters each comparison is its own. A variance that rests on too few clusters is NaN.
    """

    def __init__(
        self, model: Covariance, data: Comparisons, link: Link, y: Floats, values: dict[str, float]
    ) -> None:
        own = tuple((parameter.name, values[parameter.name]) for parameter in link.parameters)
        derivatives = (("y",), ("y", "y"), *((name,) for name, _ in own))
        levels = find_levels(data, link) if model.n > EXACT_LIMIT else None
        terms = row_terms(link, data, levels, derivatives, own, float(np.abs(y).max()))
        self.model = model
        self._rows = ClusteredRows(data, terms(slice(None), y), model.objective.penalty)
        if data.cluster is not None and self._rows.count < 2:
            raise InputError("Sandwich errors need at least two clusters.")

    def spread(self, vectors: Floats) -> Spread:
        """Of the combination of estimates in each column."""
        influence = self.model.times(vectors)
        return self._corrected(influence, np.einsum("ij,ij->j", vectors, influence))

    @property
    def score_spread(self) -> Spread:
        """Of the scores, less that of the model's anchor in its group."""
        return self._of_scores[0]

    @property
    def relative_error(self) -> float:
        """Of the worst standard error of a score. 0 where all are exact."""
        return self._of_scores[1]

    @functools.cached_property
    def shared_variances(self) -> Floats:
        size, n = len(self.model.point), self.model.n
        vectors = np.eye(size, size - n, -n)
        influence = self.model.dispersion * self.model.through_shared(vectors)
        return self._corrected(influence, self.model.shared_variances).variances

    def matrix(self) -> Floats:
        """The plain sandwich's correlations, with the corrected variances."""
        from scipy import sparse

        bread, rows = self.model.matrix(), self._rows
        gradients = sparse.hstack([rows.score_gradients, sparse.csr_array(rows.shared_gradients)])
        if rows.count <= len(bread):
            half = gradients @ bread
            plain = half.T @ half
        else:
            plain = bread @ (gradients.T @ gradients).toarray() @ bread
        wanted = self._corrected(bread, bread.diagonal()).variances
        scale = np.sqrt(wanted / np.where(plain.diagonal() > 0, plain.diagonal(), np.inf))
        return plain * scale * scale[:, None]

    @functools.cached_property
    def _of_scores(self) -> tuple[Spread, float]:
        model = self.model
        if model.n > EXACT_LIMIT:
            series, is_large = SandwichSeries(model, self._rows), model.n > _DENSE_LIMIT
            if is_large or series.is_within(model.n):
                with one_blas_thread:
                    spread, error = self._checked(series)
                is_rough = np.median(spread.freedom) < _FEW_DEGREES
                tolerance = _ROUGH_TOLERANCE if is_rough else TOLERANCE
                if is_large or error <= tolerance:
                    return spread, max(error, tolerance)
        influence = model.anchored(model.matrix()[:, : model.n])
        spread = self._corrected(influence, model.anchored(influence[: model.n].T).diagonal())
        # Where clusters are few, the model's own errors are a floor under these.
        return spread, model.relative_error if model.n > EXACT_LIMIT else 0.0

    def _corrected(self, influence: Floats, variances: Floats) -> Spread:
        """`influence` is V times each combination, and `variances` is the model's for each."""
        model, rows = self.model, self._rows
        totals = np.where(variances > 0, variances / model.dispersion, np.inf)
        local, firsts = model.local_variances, range(0, len(totals), _COLUMNS)
        bar = progress(None, "Standard errors", len(firsts))
        # A few columns leave a thread idle unless the clusters are shared out too.
        lanes = (
            row_slices(rows.count, 1, 2) if len(rows.table[0]) > 10**5 else [slice(0, rows.count)]
        )

        def add_up(first: int) -> Floats:
            some = slice(first, first + _COLUMNS)
            columns = np.ascontiguousarray(influence[:, some] / model.dispersion)
            bar.update()
            return np.sum(
                in_parallel(
                    lambda starts: cluster_sums(rows.table, starts, local, columns, totals[some]),
                    [rows.starts[lane.start : lane.stop + 1] for lane in lanes],
                ),
                axis=0,
            )

        with bar:
            found, shares, squares, cross, cross_squares = np.hstack(in_parallel(add_up, firsts))
        # Satterthwaite's match of two moments, were the model true.
        scatter = squares + cross**2 - cross_squares
        freedom = np.divide(shares**2, scatter, out=np.full(len(found), np.inf), where=scatter > 0)
        return _spread(found, freedom)

    def _checked(self, series: SandwichSeries) -> tuple[Spread, float]:
        """Solve for the series' likeliest misses one by one, until a batch was right already.

        The error is the worst of that batch's, and of the sampling errors that are left.
        """
        model, far = self.model, series.far_shares
        approximate, sampling = series.spread()
        variances, freedom = _spread(*approximate)
        sampling[np.isnan(variances)] = 0
        # The correction errs most where few clusters carry a variance, or it is small by chance.
        smallness = np.sqrt(
            model.score_spread.variances / np.where(variances > 0, variances, np.inf)
        )
        smallness /= smallness.mean() or 1
        # It also takes a subject and the anchor to have no comparison in common.
        in_common = model.adjacency @ (np.arange(model.n) == model.anchor) / model.degrees
        doubt = sampling + (far * smallness + 10 * in_common) / np.maximum(approximate.freedom, 1)
        # Near either limit on the degrees of freedom, a small miss in those makes a large one.
        nearness = np.minimum(
            *(np.abs(freedom / at - 1) for at in (_FEWEST_DEGREES, FLOORED_BELOW))
        )
        would_jump = (freedom < 2 * _FEWEST_DEGREES) | (variances < model.score_spread.variances)
        at_a_limit = (nearness < _NEAR_A_LIMIT) & would_jump
        doubt += np.where(at_a_limit, 1 + _NEAR_A_LIMIT - nearness, 0)
        order, miss = np.argsort(-np.where(far > LARGEST_FAR_SHARE, 9 + far, doubt)), np.inf
        checks = MOST_CHECKS + min(int(at_a_limit.sum()), _MOST_AT_A_LIMIT)
        for start in range(0, min(checks, model.n), _BATCH):
            some, rest = order[start : start + _BATCH], order[start + _BATCH :]
            vectors = np.zeros((len(model.point), len(some)))
            vectors[some, np.arange(len(some))] = 1
            if model.anchor is not None:
                vectors[model.anchor] -= model.with_anchor[some]
            influence = model.dispersion * model.times_roughly(vectors, 1e-3)
            exact = self._corrected(influence, np.einsum("ij,ij->j", vectors, influence))
            floor = model.score_spread.variances[some]
            ours, right = (
                np.maximum(found, floor * (degrees < FLOORED_BELOW))
                for found, degrees in ((variances[some], freedom[some]), exact)
            )
            with np.errstate(all="ignore"):
                misses = np.nan_to_num(np.abs(np.sqrt(ours / right) - 1), posinf=1)
            misses[np.isnan(ours) != np.isnan(right)] = 2 * _ROUGH_TOLERANCE
            miss = float(misses.max())
            variances[some], freedom[some] = exact
            is_urgent = (far[rest] > LARGEST_FAR_SHARE) | at_a_limit[rest]
            if miss <= TOLERANCE and not is_urgent.any():
                break
        return Spread(variances, freedom), max(miss, float(sampling[rest].max(initial=0)))


def _spread(variances: Floats, freedom: Floats) -> Spread:
    return Spread(np.where(freedom < _FEWEST_DEGREES, np.nan, variances), freedom)

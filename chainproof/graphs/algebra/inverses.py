"""Exact entries of the inverse of a connected graph's Laplacian plus `penalty` times the identity.

The inverse is centred, so it is the covariance of scores whose mean is 0. The busiest vertex is
held at 0 while the rest is inverted, because at most a tiny penalty may be holding the common
shift. Its own freedom is added afterwards.
"""

import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chainproof.graphs.adjacency import Adjacency
from chainproof.graphs.algebra.elimination import inverse_root
from chainproof.runtime.arrays import Floats, Indices, Mask, Offsets
from chainproof.runtime.compiled import kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Cholesky's method keeps six digits of a variance up to this multiple of one over its information.
_LARGEST_INFLATION = 1e7
# One entry of a sparse matrix costs about as much to handle as this many dense operations.
_SPARSE_COST = 1000
# Elimination gives up on a graph that fills in: past so many entries, or so many rounds' worth.
_ENTRIES, _ENTRIES_A_VERTEX, _MOST_ROUNDS = 10**7, 60, 100


def centred_inverse(weights: Floats, penalty: float) -> Floats:
    """The whole matrix, from a dense matrix of `weights`, which is overwritten.

    Negative weights that leave the matrix nearly singular raise `numpy.linalg.LinAlgError`.
    """
    degrees = weights.sum(axis=1)
    hub = degrees.argmax()
    ground = weights[hub] + penalty
    weights[hub] = weights[:, hub] = 0
    ground[hub] = degrees[hub] + penalty
    inverse = _grounded_inverse(weights, ground)
    inverse[hub, hub] = 0
    totals = inverse.sum(axis=1)
    inverse -= totals / len(totals)
    inverse -= inverse.mean(axis=1)[:, None]
    if penalty:
        inverse += np.outer(*[_hub_freed(totals, penalty)] * 2)
    return inverse


def variances_by_elimination(
    adjacency: Adjacency, penalty: float, largest_core: int
) -> Floats | None:
    """The diagonal alone. None if more than `largest_core` vertices would need dense algebra.

    Vertices with few neighbours are eliminated first, which leaves little or nothing of a path, a
    tree or a grid. The entries of the inverse that they need are then filled in backwards
    (Takahashi's equations).
    """
    n, hub, whole = adjacency.n, adjacency.degrees.argmax(), adjacency.sparse()
    left = np.delete(np.arange(n), hub)
    weights, ground = whole[left][:, left], whole[[hub]].toarray()[0, left] + penalty
    rounds: list[tuple[Offsets, Offsets, csr_array, Floats]] = []
    most, work = max(_ENTRIES, _ENTRIES_A_VERTEX * n, 1.5 * weights.nnz), 0
    while len(left) > 1 and work < _MOST_ROUNDS * most:
        chosen, entries = _cheapest(weights)
        pays = _SPARSE_COST * entries < 3.0 * chosen.sum() * len(left) ** 2
        if entries > most or not (pays or len(left) > largest_core):
            break
        work += entries
        across = weights[chosen][:, ~chosen]
        pivots = across.sum(axis=1) + ground[chosen]
        halved = across.multiply(pivots[:, None] ** -0.5).tocsr()
        shares = across.multiply(1 / pivots[:, None]).tocsr()
        rounds.append((left[chosen], left[~chosen][shares.indices], shares, pivots))
        weights = weights[~chosen][:, ~chosen] + halved.T.tocsr() @ halved
        weights.setdiag(0)
        weights.eliminate_zeros()
        left, ground = left[~chosen], ground[~chosen] + ground[chosen] @ shares
    if len(left) > largest_core:
        return None
    core = _grounded_inverse(weights.toarray(), ground)
    variances, totals = np.zeros((2, n))
    if rounds:
        gone, heirs, matrices, all_pivots = zip(*rounds, strict=True)
        left = np.concatenate([*gone, left])
        place = np.zeros(n, np.int32)
        place[left] = np.arange(n - 1)
        starts = np.cumsum(np.concatenate([[0], *(np.diff(m.indptr) for m in matrices)]))
        steps = (starts, place[np.concatenate(heirs)], np.concatenate([m.data for m in matrices]))
        variances[left], totals[left] = _filled_in(*steps, np.concatenate(all_pivots), core)
    else:
        variances[left], totals[left] = core.diagonal(), core.sum(axis=1)
    return variances + (totals.mean() - 2 * totals) / n + _hub_freed(totals, penalty) ** 2


def _hub_freed(totals: Floats, penalty: float) -> Floats:
    """The vector whose outer square the hub's freedom adds, from the row sums with it held."""
    return (totals - totals.mean()) * np.sqrt(penalty / (len(totals) - penalty * totals.sum()))


def _grounded_inverse(weights: Floats, ground: Floats) -> Floats:
    """By Cholesky's method or, where rounding blurs a weak link, by one that never subtracts."""
    from scipy.linalg import LinAlgWarning, inv

    scale = 1 / np.sqrt(weights.sum(axis=1) + ground)
    matrix = weights * -scale
    matrix *= scale[:, None]
    np.fill_diagonal(matrix, 1)
    try:
        with warnings.catch_warnings(action="error", category=LinAlgWarning):
            matrix = inv(matrix.T, overwrite_a=True, check_finite=False, assume_a="pos").T
        if matrix.diagonal().max() <= _LARGEST_INFLATION:
            matrix *= scale
            matrix *= scale[:, None]
            return matrix
    except (np.linalg.LinAlgError, LinAlgWarning):
        pass
    if min(weights.min(), ground.min()) < 0:
        raise np.linalg.LinAlgError("The matrix is nearly singular.")
    matrix = inverse_root(weights, ground)
    return matrix @ matrix.T


def _cheapest(weights: "csr_array") -> tuple[Mask, int]:
    """Vertices with few neighbours, no two adjacent, and the most entries once they have gone."""
    sizes = np.diff(weights.indptr).astype(np.int64)
    few = np.flatnonzero(sizes <= 2 * sizes.min() + 2)[: len(sizes) - 1]
    chosen = _apart(weights.indptr, weights.indices, few[np.argsort(sizes[few], kind="stable")])
    return chosen, weights.nnz + int((sizes[chosen] ** 2).sum())


@kernel
def _apart(starts: NDArray[np.integer], neighbours: Indices, candidates: Offsets) -> Mask:
    chosen, is_barred = np.zeros(len(starts) - 1, np.bool_), np.zeros(len(starts), np.bool_)
    for vertex in candidates:
        if not is_barred[vertex]:
            chosen[vertex] = True
            for arc in range(starts[vertex], starts[vertex + 1]):
                is_barred[neighbours[arc]] = True
    return chosen


@kernel
def _filled_in(
    starts: Offsets, heirs: Indices, shares: Floats, pivots: Floats, core: Floats
) -> tuple[Floats, Floats]:
    """The inverse's diagonal and row sums. Vertices are numbered as eliminated, the core last.

    A vertex is its heirs, times their shares, plus noise of variance one over its pivot. Any two
    heirs became adjacent when it went, so their covariance is known by the time it is needed.
    """
    gone, n = len(pivots), len(pivots) + len(core)
    variances, totals, with_heir = np.empty(n), np.ones(n), np.zeros(len(heirs))
    for vertex in range(gone):
        for entry in range(starts[vertex], starts[vertex + 1]):
            totals[heirs[entry]] += shares[entry] * totals[vertex]
    passed_on, entry_of = totals.copy(), np.full(n, -1)
    for vertex in range(gone, n):
        variances[vertex], totals[vertex] = core[vertex - gone, vertex - gone], 0.0
        for other in range(gone, n):
            totals[vertex] += core[vertex - gone, other - gone] * passed_on[other]
    for vertex in range(gone - 1, -1, -1):
        first, last = starts[vertex], starts[vertex + 1]
        for entry in range(first, last):
            entry_of[heirs[entry]] = entry
        for entry in range(first, last):
            heir, share = heirs[entry], shares[entry]
            if heir >= gone:
                for other in range(first, last):
                    if heirs[other] >= gone:
                        with_heir[other] += share * core[heir - gone, heirs[other] - gone]
                continue
            with_heir[entry] += share * variances[heir]
            for known in range(starts[heir], starts[heir + 1]):
                other = entry_of[heirs[known]]
                if first <= other < last:
                    with_heir[other] += share * with_heir[known]
                    with_heir[entry] += shares[other] * with_heir[known]
        variances[vertex], totals[vertex] = 1 / pivots[vertex], totals[vertex] / pivots[vertex]
        for entry in range(first, last):
            variances[vertex] += shares[entry] * with_heir[entry]
            totals[vertex] += shares[entry] * totals[heirs[entry]]
    return variances, totals

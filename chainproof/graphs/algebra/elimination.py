"""Cholesky factors of a Laplacian plus a diagonal, exact or sampled.

Eliminating a vertex joins its neighbours in a clique. The sampled factor keeps a random tree with
that clique as its mean, so the graph never fills in (Kyng and Sachdeva's approximate Gaussian
elimination). It is exact on paths and trees. Pivots are sums of weights, never differences, so
weights of very different sizes lose no accuracy.
"""

from typing import NamedTuple

import numpy as np

from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel

_NONE = -1


class Factor(NamedTuple):
    """Step s eliminates `order[s]`, and passes `shares[starts[s]:starts[s + 1]]` to `heirs`."""

    order: Indices
    starts: Offsets
    heirs: Indices
    shares: Floats
    pivots: Floats


# What `Factor` is built from.
Fields = tuple[Indices, Offsets, Indices, Floats, Floats]


def diagonal_factor(diagonal: Floats) -> Factor:
    """Jacobi's preconditioner: the factor with no elimination steps."""
    nobody = np.empty(0, np.int32)
    return Factor(nobody, np.zeros(1, np.int64), nobody, np.empty(0), diagonal)


@kernel
def exact_factor(low: Indices, high: Indices, weights: Floats, diagonal: Floats) -> Fields:
    """Dense elimination in the vertices' own order."""
    n = len(diagonal)
    upper, ground, pivots = np.zeros((n, n)), diagonal.copy(), np.empty(n)
    for pair in range(len(low)):
        upper[min(low[pair], high[pair]), max(low[pair], high[pair])] += weights[pair]
    starts = np.zeros(n + 1, np.int64)
    heirs, shares = np.empty(n * n // 2, np.int32), np.empty(n * n // 2)
    for vertex in range(n):
        pivots[vertex] = ground[vertex] + upper[vertex].sum()
        filled = starts[vertex]
        for heir in range(vertex + 1, n):
            if upper[vertex, heir] > 0:
                share = upper[vertex, heir] / pivots[vertex]
                heirs[filled], shares[filled] = heir, share
                filled += 1
                ground[heir] += share * ground[vertex]
                source, target = upper[vertex, heir + 1 :], upper[heir, heir + 1 :]
                for column in range(len(source)):
                    target[column] += share * source[column]
        starts[vertex + 1] = filled
    return np.arange(n, dtype=np.int32), starts, heirs, shares, pivots


def inverse_root(weights: Floats, ground: Floats) -> Floats:
    """The triangular F for which F F' inverts the Laplacian of dense `weights` plus `ground`.

    Half of the vertices are eliminated at a time. Nothing is subtracted, so no digits are lost.
    """
    if len(ground) <= 1:
        return np.diag(1 / np.sqrt(ground))
    early, late = slice(len(ground) // 2), slice(len(ground) // 2, None)
    across, root = weights[early, late], np.zeros_like(weights)
    root[early, early] = first = inverse_root(weights[early, early], ground[early] + across.sum(1))
    passed = first.T @ across
    root[late, late] = second = inverse_root(
        weights[late, late] + passed.T @ passed, ground[late] + ground[early] @ first @ passed
    )
    root[early, late] = first @ passed @ second
    return root


def sampled_factor(low: Indices, high: Indices, weights: Floats, diagonal: Floats) -> Fields:
    """Sparse elimination, least degree first. The same input always gives the same factor."""
    n = len(diagonal)
    # Arcs 2k and 2k + 1 are the two directions of edge k; `heads[arc ^ 1]` is an arc's tail.
    heads = np.column_stack([high, low]).ravel()
    first_arc, next_arc, degree = _linked_arcs(n, heads)
    draws = np.random.default_rng(0).random(n)
    return _eliminate(first_arc, next_arc, heads, weights.copy(), degree, diagonal.copy(), draws)


@kernel
def _linked_arcs(n: int, heads: Indices) -> tuple[Indices, Indices, Indices]:
    first_arc, next_arc = np.full(n, _NONE, np.int32), np.empty(len(heads), np.int32)
    degree = np.zeros(n, np.int32)
    for arc in range(len(heads)):
        tail = heads[arc ^ 1]
        next_arc[arc], first_arc[tail] = first_arc[tail], arc
        degree[tail] += 1
    return first_arc, next_arc, degree


@kernel
def _eliminate(
    first_arc: Indices,
    next_arc: Indices,
    heads: Indices,
    weights: Floats,
    degree: Indices,
    ground: Floats,
    draws: Floats,
) -> Fields:
    n = len(degree)
    order, starts, pivots = np.empty(n, np.int32), np.zeros(n + 1, np.int64), np.empty(n)
    heirs, shares = np.empty(2 * len(heads), np.int32), np.empty(2 * len(heads))
    star, tails, arc_to = np.empty(n, np.int32), np.empty(n + 1), np.full(n, _NONE, np.int32)
    # Node n + d of these circular lists heads the vertices of degree d.
    before, after = np.arange(2 * n + 1, dtype=np.int32), np.arange(2 * n + 1, dtype=np.int32)
    for vertex in range(n):
        _requeue(before, after, vertex, n + min(degree[vertex], n))
    least = n
    for step in range(n):
        while after[least] == least:
            least += 1
        vertex = order[step] = after[least]
        _requeue(before, after, vertex, vertex)

        size = _gather_star(first_arc[vertex], next_arc, heads, weights, degree, arc_to, star)
        _sort_by_weight(star, size, weights)
        tails[size] = 0.0
        for place in range(size - 1, -1, -1):
            tails[place] = tails[place + 1] + weights[star[place] >> 1]
        pivot = pivots[vertex] = tails[0] + ground[vertex]

        starts[step + 1] = starts[step] + size
        if starts[step + 1] > len(heirs):
            heirs, shares = np.concatenate((heirs, heirs)), np.concatenate((shares, shares))
        draw = draws[step]
        for place in range(size):
            arc = star[place]
            heir, share = heads[arc], weights[arc >> 1] / pivot
            heirs[starts[step] + place], shares[starts[step] + place] = heir, share
            ground[heir] += share * ground[vertex]
            # The edge to the heir swings round to a heavier neighbour; the heaviest one goes.
            weights[arc >> 1] = share * tails[place + 1]
            if place < size - 1:
                draw = (draw + 0.6180339887498949) % 1.0
                partner = heads[star[_pick(tails, place + 1, size, draw)]]
                heads[arc ^ 1], next_arc[arc], first_arc[partner] = partner, first_arc[partner], arc
                degree[partner] += 1
            else:
                degree[heir] -= 1
            bucket = n + min(degree[heir], n)
            _requeue(before, after, heir, bucket)
            least = min(least, bucket)
    return order, starts, heirs, shares, pivots


@kernel
def _requeue(before: Indices, after: Indices, vertex: int, bucket: int) -> None:
    """Move a vertex to the end of a bucket. Its own number as the bucket takes it out."""
    after[before[vertex]], before[after[vertex]] = after[vertex], before[vertex]
    before[vertex] = vertex
    last = before[bucket]
    after[last], before[vertex], after[vertex], before[bucket] = vertex, last, bucket, vertex


@kernel
def _gather_star(
    arc: int,
    next_arc: Indices,
    heads: Indices,
    weights: Floats,
    degree: Indices,
    arc_to: Indices,
    star: Indices,
) -> int:
    """List a vertex's live arcs in `star`, merging parallel ones. A dead edge has weight 0."""
    size = 0
    while arc != _NONE:
        head = heads[arc]
        if weights[arc >> 1] > 0:
            if arc_to[head] == _NONE:
                arc_to[head] = star[size] = arc
                size += 1
            else:
                weights[arc_to[head] >> 1] += weights[arc >> 1]
                weights[arc >> 1] = 0.0
                degree[head] -= 1
        arc = next_arc[arc]
    for place in range(size):
        arc_to[heads[star[place]]] = _NONE
    return size


@kernel
def _sort_by_weight(star: Indices, size: int, weights: Floats) -> None:
    # Shell's sort: most stars have a handful of arcs, and numba's sorts allocate on every call.
    gap = size
    while gap > 1:
        gap = gap // 3 + 1 if gap > 8 else 1
        for place in range(gap, size):
            arc = star[place]
            while place >= gap and weights[star[place - gap] >> 1] > weights[arc >> 1]:
                star[place] = star[place - gap]
                place -= gap
            star[place] = arc


@kernel
def _pick(tails: Floats, low: int, high: int, draw: float) -> int:
    """A place from `low` up to `high`, each as likely as its weight. `tails` sums from the end."""
    target = draw * tails[low]
    while high - low > 1:
        middle = (low + high) // 2
        if tails[middle] > target:
            low = middle
        else:
            high = middle
    return low

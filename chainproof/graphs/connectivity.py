"""Connected and strongly connected components of rows of vertex numbers."""

import numpy as np
from numpy.typing import NDArray

from chainproof.data import Comparisons, Rankings
from chainproof.runtime.arrays import Indices
from chainproof.runtime.compiled import kernel


@kernel
def components(n: int, a: Indices, b: Indices) -> Indices:
    """Each vertex's connected component, numbered from 0 in order of first vertex."""
    parent = np.arange(n, dtype=np.int32)
    remaining = n
    for row in range(len(a)):
        i, j = a[row], b[row]
        while parent[i] != i:
            parent[i] = parent[parent[i]]
            i = parent[i]
        while parent[j] != j:
            parent[j] = parent[parent[j]]
            j = parent[j]
        if i != j:
            parent[max(i, j)] = min(i, j)
            remaining -= 1
            if remaining == 1:
                break
    label, count = np.empty(n, np.int32), 0
    for vertex in range(n):
        if parent[vertex] == vertex:
            label[vertex] = count
            count += 1
        else:
            label[vertex] = label[parent[vertex]]
    return label


def strong_components(n: int, tails: Indices, heads: Indices) -> Indices:
    """Each vertex's strong component, numbered from 0 so that no arc leads to a higher number."""
    return _tarjan(*_successors(n, tails, heads))


def win_components(comparisons: Comparisons | Rankings) -> Indices:
    """The strong components of the digraph of strict wins, from winner to loser.

    There is just one exactly when, however the subjects are split in two, each side has beaten
    the other.
    """
    if isinstance(comparisons, Rankings):
        pairs = comparisons.graph
        return strong_components(pairs.n, pairs.a, pairs.b)
    won, lost = comparisons.outcome > 0, comparisons.outcome < 0
    winners = np.concatenate([comparisons.a[won], comparisons.b[lost]])
    losers = np.concatenate([comparisons.b[won], comparisons.a[lost]])
    return strong_components(comparisons.n, winners, losers)


@kernel
def _successors(n: int, tails: Indices, heads: Indices) -> tuple[NDArray[np.int64], Indices]:
    starts = np.zeros(n + 1, np.int64)
    for tail in tails:
        starts[tail] += 1
    for vertex in range(n):
        starts[vertex + 1] += starts[vertex]
    successors = np.empty(len(tails), np.int32)
    for arc in range(len(tails)):
        starts[tails[arc]] -= 1
        successors[starts[tails[arc]]] = heads[arc]
    return starts, successors


@kernel
def _tarjan(starts: NDArray[np.int64], successors: Indices) -> Indices:
    n = len(starts) - 1
    label, next_arc = np.full(n, -1, np.int32), starts.copy()
    # A vertex's place on the stack of open vertices: -1 before it is met, n once it is labelled.
    place, reach = np.full(n, -1, np.int32), np.empty(n, np.int32)
    path, stack = np.empty(n, np.int32), np.empty(n, np.int32)
    count = height = 0
    for root in range(n):
        path[0], depth = root, int(place[root] < 0)
        while depth:
            vertex = path[depth - 1]
            if place[vertex] < 0:
                place[vertex], reach[vertex], stack[height] = height, height, vertex
                height += 1
            arc = next_arc[vertex]
            while arc < starts[vertex + 1] and place[successors[arc]] >= 0:
                reach[vertex] = min(reach[vertex], place[successors[arc]])
                arc += 1
            next_arc[vertex] = arc
            if arc < starts[vertex + 1]:
                path[depth] = successors[arc]
                depth += 1
                continue
            depth -= 1
            if reach[vertex] < place[vertex]:
                reach[path[depth - 1]] = min(reach[path[depth - 1]], reach[vertex])
                continue
            while label[vertex] < 0:
                height -= 1
                label[stack[height]], place[stack[height]] = count, n
            count += 1
    return label

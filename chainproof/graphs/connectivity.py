"""Connected and strongly connected components of rows of vertex numbers."""

import numpy as np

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
    """Each vertex's strong component, numbered from 0."""
    from scipy.sparse import csgraph, csr_array

    arcs = csr_array((np.ones(len(tails)), (tails, heads)), shape=(n, n))
    return csgraph.connected_components(arcs, connection="strong")[1]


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

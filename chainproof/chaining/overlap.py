"""How much of a subject's neighbourhood lies in the next set, and how much must."""

import numpy as np
from numpy.typing import NDArray

from chainproof.data.graph import ComparisonGraph
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel
from chainproof.runtime.memory import require_memory


def degrees_of(graph: ComparisonGraph) -> NDArray[np.number]:
    """Each subject's number of comparisons, without the cost of building neighbour lists."""
    return np.bincount(graph.a, graph.count, graph.n) + np.bincount(graph.b, graph.count, graph.n)


def neighbour_shares(graph: ComparisonGraph, depth: Floats, thresholds: Floats) -> Floats:
    """Entry (i, k) is the share of i's comparisons that are with members of B(thresholds[k]).

    `depth` is `Errors.depth` and the `thresholds` ascend. One pass over the `graph` serves them
    all. A subject is not its own neighbour; one that has none gets NaN.

    >>> path = cp.ComparisonGraph.from_edges([(0, 1), (1, 2)])
    >>> neighbour_shares(path, np.array([0.0, 1.0, 2.0]), np.array([0.5])).ravel()
    array([0. , 0.5, 0. ])
    """
    shape = (graph.n, len(thresholds) + 1)
    require_memory(24 * shape[0] * shape[1], f"A schedule of {len(thresholds):,} thresholds")
    counts = np.zeros(shape)
    _tally(graph.a, graph.b, graph.count, np.searchsorted(thresholds, depth), counts)
    counts = counts.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        return counts[:, :-1] / counts[:, -1:]


def overlap_bound(
    d: float, d_next: float, C3: float, C4: float, noise: float | Floats
) -> float | Floats:
    """The least share of its comparisons that a member of B(d) has with members of B(d_next).

    `C3` and `C4` are the link's constants. The paper takes `noise` = 6 C2 sqrt(log n / np). With
    the subject's own |score at u| / degree the bound holds on every instance, provided that d and
    d_next - d are at most 1.

    >>> overlap_bound(0.5, 1, C3=1, C4=1, noise=0.25)
    0.25
    """
    rise = C4 * (d_next - d)
    return (rise - noise) / (C3 * d + rise)


@kernel
def _tally(
    a: Indices,
    b: Indices,
    count: Floats | None,
    level: NDArray[np.intp],
    counts: Floats,
) -> None:
    for row in range(len(a)):
        weight = 1.0 if count is None else count[row]
        counts[a[row], level[b[row]]] += weight
        counts[b[row], level[a[row]]] += weight

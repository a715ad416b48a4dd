"""Sets of vertices and what surrounds them. A set is a mask, or a list of vertex numbers."""

import numpy as np
from numpy.typing import ArrayLike

from chainproof.errors import InputError
from chainproof.graphs.adjacency import AdjacencyLike, as_adjacency
from chainproof.runtime.arrays import Indices, Mask, Offsets
from chainproof.runtime.compiled import kernel

UNREACHED = -1


def as_mask(n: int, members: ArrayLike) -> Mask:
    """Mark a set of vertices."""
    given = np.asarray(list(members) if isinstance(members, set | frozenset) else members)
    if given.dtype == bool and given.shape == (n,):
        return given
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= n):
        raise InputError(f"Give a set as a mask of length {n}, or as numbers from 0 to {n - 1}.")
    mask = np.zeros(n, dtype=bool)
    mask[given.astype(np.intp)] = True
    return mask


def distances(graph: AdjacencyLike, members: ArrayLike, radius: int | None = None) -> Indices:
    """Each vertex's distance from the set: -1 if there is no path, or none within `radius`."""
    adjacency = as_adjacency(graph)
    if radius is not None and radius < 0:
        raise InputError(f"A radius cannot be negative, and this is {radius}.")
    sources = np.flatnonzero(as_mask(adjacency.n, members))
    radius = adjacency.n if radius is None else int(min(radius, adjacency.n))
    return _breadth_first(adjacency.starts, adjacency.neighbours, sources, radius)


def neighbourhood(graph: AdjacencyLike, members: ArrayLike, radius: int = 1) -> Mask:
    """N(U, r), as a mask: the set `members`, and the vertices within `radius` steps of it.

    >>> neighbourhood([(0, 1), (1, 2)], [0])
    array([ True,  True, False])
    """
    return distances(graph, members, radius) != UNREACHED


def boundary(graph: AdjacencyLike, members: ArrayLike) -> Mask:
    """δU, as a mask: the vertices outside the set `members` that have a neighbour in it.

    >>> boundary([(0, 1), (1, 2)], [0])
    array([False,  True, False])
    """
    return distances(graph, members, 1) == 1


def volume(graph: AdjacencyLike, members: ArrayLike) -> float:
    """vol(U): the sum of the degrees of the set `members`.

    >>> volume([(0, 1), (1, 2)], [0, 1])
    3.0
    """
    adjacency = as_adjacency(graph)
    return float(adjacency.degrees[as_mask(adjacency.n, members)].sum())


def cut_weight(graph: AdjacencyLike, members: ArrayLike) -> float:
    """The number of comparisons between the set and the rest."""
    adjacency = as_adjacency(graph)
    inside = as_mask(adjacency.n, members)
    return float((adjacency @ ~inside)[inside].sum())


@kernel
def _breadth_first(starts: Offsets, neighbours: Indices, sources: Offsets, radius: int) -> Indices:
    n = len(starts) - 1
    distance, queue = np.full(n, UNREACHED, np.int32), np.empty(n, np.int32)
    for place, source in enumerate(sources):
        distance[source], queue[place] = 0, source
    done, reached = 0, len(sources)
    while done < reached < n and distance[queue[done]] < radius:
        vertex = queue[done]
        done += 1
        for arc in range(starts[vertex], starts[vertex + 1]):
            other = neighbours[arc]
            if distance[other] == UNREACHED:
                distance[other], queue[reached] = distance[vertex] + 1, other
                reached += 1
    return distance

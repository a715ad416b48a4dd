"""The diameter, exactly or as a proven interval.

Single searches bound every eccentricity by the triangle inequality, which soon settles a long thin
graph. The vertices that remain in doubt are then searched 512 at a time, one bit for each.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainproof.graphs.adjacency import Adjacency, AdjacencyLike, as_adjacency
from chainproof.graphs.neighbourhoods import UNREACHED, distances
from chainproof.runtime.arrays import Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel

Bits = NDArray[np.uint64]

_WORDS = 8
_BATCH = 64 * _WORDS
_ALL = np.uint64(2**64 - 1)
# Work is counted in visits of an arc by a single search. These are the other costs in that unit.
_BATCH_ARC_COST = 4
_VERTEX_COST = 5
# The share of the budget that may go on a graph which then proves too costly.
_TRIAL_SHARE = 0.02
_LONGEST_ROUND = 4096


@dataclass(frozen=True)
class Diameter:
    """The diameter is proven to lie in [lower, upper]. Both are infinite if there is no path."""

    lower: float
    upper: float

    @property
    def value(self) -> float | None:
        """The exact diameter, if the work budget was enough to find it."""
        return self.lower if self.lower == self.upper else None

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.lower:,} to {self.upper:,}"
        return f"{self.value:,}"


def diameter(graph: AdjacencyLike, budget: float = 5e9) -> Diameter:
    """The longest shortest path, in edges; infinite if the graph is not connected.

    `budget` limits the work, in visits of an edge. The result has proven `lower` and `upper`
    bounds, and a `value` that is None unless they meet.

    >>> diameter(family_graph("ring", 10)).value
    5
    """
    adjacency = as_adjacency(graph)
    if (distances(adjacency, [0]) == UNREACHED).any():
        return Diameter(math.inf, math.inf)
    search, searches = _Search(adjacency), 4
    while len(search.open):
        cost_singly = search.singly(searches)
        batch_cost = _BATCH_ARC_COST * search.longest * len(adjacency.neighbours)
        if batch_cost * math.ceil(len(search.open) / _BATCH) < cost_singly:
            search.in_batches(budget)
            break
        if search.spent + cost_singly > budget and search.spent > _TRIAL_SHARE * budget:
            break
        searches = min(2 * searches, _LONGEST_ROUND)
    return Diameter(search.longest, int(search.reach[search.open].max(initial=search.longest)))


class _Search:
    """Any pair further apart than `longest` has both its ends in `open`.

    `reach` bounds each open vertex's distance to the other open ones from above, and `floor`
    bounds each eccentricity from below.
    """

    def __init__(self, adjacency: Adjacency) -> None:
        self.adjacency, n = adjacency, adjacency.n
        self.longest = self.spent = 0
        self.open = np.arange(n)
        self.neighbour_counts = np.diff(adjacency.starts)
        # In a cycle all vertices are alike, so no search would rule out another.
        self.reach = np.full(n, n // 2 if (self.neighbour_counts == 2).all() else n - 1)
        self.floor = -self.neighbour_counts / n

    def singly(self, searches: int) -> float:
        """Search from the centre and the rim in turn. Return the cost of finishing at this rate."""
        cost, before = len(self.adjacency.neighbours) + _VERTEX_COST * self.adjacency.n, self.open
        for turn in progress(range(searches), "Diameter"):
            rim = self.open[self.reach[self.open].argmax()]
            self._search_from(int(rim if turn % 2 else self.floor.argmin()))
            self.spent += cost
            if not len(self.open):
                return 0.0
        return cost * searches * len(self.open) / (len(before) - len(self.open))

    def in_batches(self, budget: float) -> None:
        """Search from every open vertex, if the first batch shows that the budget allows it."""
        batches = [self.open[start : start + _BATCH] for start in range(0, len(self.open), _BATCH)]
        longest, visits = self._search_batch(batches[0])
        self._close(batches[0], longest)
        if self.spent + _BATCH_ARC_COST * visits * len(batches) > budget or not len(self.open):
            return
        with progress(None, "Diameter", total=len(batches) - 1) as bar:

            def search(batch: Offsets) -> int:
                bar.update()
                return self._search_batch(batch)[0]

            self._close(self.open, max(in_parallel(search, batches[1:]), default=0))

    def _search_batch(self, sources: Offsets) -> tuple[int, int]:
        return _search_at_once(self.adjacency.starts, self.adjacency.neighbours, sources)

    def _search_from(self, source: int) -> None:
        distance = distances(self.adjacency, [source])
        eccentricity = int(distance.max())
        np.minimum(self.reach, distance + distance[self.open].max(), out=self.reach)
        np.maximum(self.floor, np.maximum(distance, eccentricity - distance), out=self.floor)
        self.floor[source] = np.inf
        self._close(source, eccentricity)

    def _close(self, searched: int | Offsets, longest: int) -> None:
        self.longest = max(self.longest, longest)
        self.reach[searched] = 0
        self.open = self.open[self.reach[self.open] > self.longest]


@kernel
def _search_at_once(starts: Offsets, neighbours: Indices, sources: Offsets) -> tuple[int, int]:
    """The largest eccentricity of the sources in a connected graph, and the rows of bits moved."""
    n = len(starts) - 1
    seen = np.zeros((n, _WORDS), np.uint64)
    for bit in range(_BATCH):
        # A short batch repeats its sources, so that a finished vertex has every bit set.
        source, flag = sources[bit % len(sources)], np.uint64(1) << np.uint64(bit % 64)
        seen[source, bit // 64] |= flag
        for arc in range(starts[source], starts[source + 1]):
            seen[neighbours[arc], bit // 64] |= flag
    following = np.empty_like(seen)
    level, visits = 1, 0
    while True:
        visited = _widen(starts, neighbours, seen, following)
        if not visited:
            return level, visits
        seen, following = following, seen
        level, visits = level + 1, visits + visited + 2 * n


@kernel
def _widen(starts: Offsets, neighbours: Indices, seen: Bits, following: Bits) -> int:
    """Give each vertex its neighbours' bits. In a dense graph a few neighbours supply them all."""
    visits = 0
    for vertex in range(len(seen)):
        # Eight names, not an array, keep the words in registers.
        own = seen[vertex]
        a, b, c, d, e, f, g, h = own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7]
        arc, end = starts[vertex], starts[vertex + 1]
        while arc < end and a & b & c & d & e & f & g & h != _ALL:
            stop = min(arc + 16, end)
            for place in range(np.uint64(arc), np.uint64(stop)):
                new = seen[np.uint32(neighbours[place])]
                a, b, c, d = a | new[0], b | new[1], c | new[2], d | new[3]
                e, f, g, h = e | new[4], f | new[5], g | new[6], h | new[7]
            arc = stop
        visits += arc - starts[vertex]
        for word, bits in enumerate((a, b, c, d, e, f, g, h)):
            following[vertex, word] = bits
    return visits

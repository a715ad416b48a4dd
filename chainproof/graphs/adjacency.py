"""Neighbour lists with repeated pairs merged: the form that every graph algorithm here reads."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chainproof.errors import InputError
from chainproof.graphs.connectivity import components
from chainproof.graphs.inputs import GraphLike, as_graph
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.runtime.memory import require_memory
from chainproof.runtime.threads import in_parallel, row_slices

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(frozen=True, eq=False)
class Pairs:
    """The distinct pairs `low < high` among some rows, and the pair that each row names."""

    low: Indices
    high: Indices
    of_row: Indices

    @classmethod
    def among(cls, n: int, a: Indices, b: Indices) -> Self:
        return cls(*_merge_rows(n, a, b))

    def totals(self, weights: Floats | None) -> Floats:
        """Add up the rows' weights, one each by default, for each pair."""
        weights = np.ones(len(self.of_row)) if weights is None else np.asarray(weights, np.float64)
        if weights.shape != self.of_row.shape:
            raise InputError(f"Expected {len(self.of_row):,} weights, one for each row.")
        return sums_by(self.of_row, weights, len(self.low))


@dataclass(frozen=True, eq=False, repr=False)
class Adjacency:
    """A symmetric matrix A in CSR form. Vertex i meets `neighbours[starts[i]:starts[i + 1]]`.

    Neighbours are distinct and in no special order; `weights` counts the meetings with each.
    """

    subjects: Sequence[Hashable]
    starts: Offsets
    neighbours: Indices
    weights: Floats

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def edges(self) -> int:
        """The number of distinct pairs."""
        return len(self.neighbours) // 2

    @cached_property
    def degrees(self) -> Floats:
        """Each vertex's number of comparisons, repeats included."""
        return self @ np.ones(self.n)

    @cached_property
    def component(self) -> Indices:
        """Each vertex's connected component, numbered from 0."""
        return components(self.n, *self.pairs[:2])

    @property
    def component_count(self) -> int:
        return int(self.component.max()) + 1

    @cached_property
    def pairs(self) -> tuple[Indices, Indices, Floats]:
        """Each edge once: its lower end, its higher end and its weight."""
        tails = np.repeat(np.arange(self.n, dtype=np.int32), np.diff(self.starts))
        once = tails < self.neighbours
        return tails[once], self.neighbours[once], self.weights[once]

    def __matmul__(self, vector: NDArray) -> Floats:
        """A times a vector. For a set's mask, that is each vertex's weight into the set."""
        if np.shape(vector) != (self.n,):
            raise InputError(f"Expected {self.n:,} values, not the shape {np.shape(vector)}.")
        vector, product = np.ascontiguousarray(vector, dtype=np.float64), np.empty(self.n)

        def multiply(part: slice) -> None:
            first, last = np.searchsorted(self.starts, [part.start, part.stop])
            last = self.n if part.stop == len(self.neighbours) else last
            _multiply(self.starts, self.neighbours, self.weights, vector, product, first, last)

        in_parallel(multiply, row_slices(len(self.neighbours), smallest=500_000))
        return product

    def times_roughly(self, columns: Floats) -> Floats:
        """A times a matrix. Several columns are read in single precision, to stay in the cache."""
        if columns.size == self.n:
            return (self @ columns.ravel()).reshape(columns.shape)
        scale = max(columns.max(), -columns.min()) or 1.0
        short = np.divide(columns, scale, out=np.empty(columns.shape, np.float32))
        return scale * _multiply_columns(self.starts, self.neighbours, self.weights, short)

    def sparse(self) -> "sparse.csr_array":
        from scipy import sparse

        return sparse.csr_array((self.weights, self.neighbours, self.starts), (self.n, self.n))

    def dense(self) -> Floats:
        require_memory(8 * self.n**2, f"A dense matrix on {self.n:,} subjects")
        low, high, weights = self.pairs
        matrix = np.zeros((self.n, self.n))
        matrix[low, high] = matrix[high, low] = weights
        return matrix

    def __repr__(self) -> str:
        return f"<Adjacency: {self.n:,} subjects, {self.edges:,} distinct pairs>"


AdjacencyLike: TypeAlias = "Adjacency | GraphLike"


def as_adjacency(graph: AdjacencyLike, weights: Floats | None = None) -> Adjacency:
    """The `Adjacency` of a graph, in which the rows of each pair are merged.

    `weights`, one for each row, stands in for their counts. Every function of a graph starts here,
    so build this once to ask several questions.

    >>> as_adjacency([(0, 1), (1, 0), (1, 2)]).degrees
    array([2., 3., 1.])
    """
    if isinstance(graph, Adjacency):
        if weights is not None:
            raise InputError("An adjacency has no rows to weigh. Pass the graph that it came from.")
        return graph
    graph = as_graph(graph)
    if graph.n < 2:
        raise InputError(f"A comparison graph needs two subjects or more, and this has {graph.n}.")
    require_memory(60 * len(graph.a), f"A graph of {len(graph.a):,} rows")
    pairs = Pairs.among(graph.n, graph.a, graph.b)
    weights = graph.count if weights is None else weights
    is_simple = weights is None and len(pairs.low) == len(graph.a)
    totals = None if is_simple else pairs.totals(weights)
    # NumPy asks for huge pages, and numba does not.
    arcs = np.empty(2 * len(pairs.low), np.int32), np.ones(2 * len(pairs.low))
    starts = _both_directions(graph.n, pairs.low, pairs.high, totals, *arcs)
    return Adjacency(graph.subjects, starts, *arcs)


def laplacian(graph: AdjacencyLike) -> "sparse.csr_array":
    """The degrees on the diagonal, less the adjacency matrix. Both count repeated comparisons.

    >>> laplacian([(0, 1), (1, 2)]).toarray().tolist()
    [[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]
    """
    adjacency = as_adjacency(graph)
    return laplacian_of(adjacency.n, *adjacency.pairs)


def laplacian_of(n: int, a: Indices, b: Indices, weights: Floats) -> "sparse.csr_array":
    from scipy import sparse

    one_way = sparse.csr_array((weights, (a, b)), shape=(n, n))
    return sparse.csr_array(sparse.csgraph.laplacian(one_way + one_way.T))


@kernel
def sums_by(labels: Indices, values: Floats, size: int) -> Floats:
    """`np.bincount`, without its copy of the labels in 64 bits."""
    sums = np.zeros(size)
    for row in range(len(labels)):
        sums[labels[row]] += values[row]
    return sums


@kernel
def _merge_rows(n: int, a: Indices, b: Indices) -> tuple[Indices, Indices, Indices]:
    # A counting sort by the lower end; within each run, repeats are found by the higher end.
    ends = np.zeros(n + 1, np.int64)
    for row in range(len(a)):
        ends[min(a[row], b[row]) + 1] += 1
    for vertex in range(n):
        ends[vertex + 1] += ends[vertex]
    by_low = np.empty((len(a), 2), np.int32)
    for row in range(len(a)):
        vertex = min(a[row], b[row])
        by_low[ends[vertex], 0] = row
        by_low[ends[vertex], 1] = max(a[row], b[row])
        ends[vertex] += 1

    low, high = np.empty(len(a), np.int32), np.empty(len(a), np.int32)
    of_row, latest_pair = np.empty(len(a), np.int32), np.full(n, -1, np.int32)
    count = start = 0
    for vertex in range(n):
        first_pair = count
        for place in range(start, ends[vertex]):
            other = by_low[place, 1]
            if latest_pair[other] < first_pair:
                latest_pair[other], low[count], high[count] = count, vertex, other
                count += 1
            of_row[by_low[place, 0]] = latest_pair[other]
        start = ends[vertex]
    return low[:count], high[:count], of_row


@kernel
def _both_directions(
    n: int, low: Indices, high: Indices, totals: Floats | None, neighbours: Indices, weights: Floats
) -> Offsets:
    """Fill in `neighbours`, and `weights` if there are `totals`. Return where each list starts."""
    starts = np.zeros(n + 2, np.int64)
    sizes, free = starts[2:], starts[1:]
    for pair in range(len(low)):
        sizes[np.uint32(low[pair])] += 1
        sizes[np.uint32(high[pair])] += 1
    for vertex in range(n):
        sizes[vertex] += free[vertex]
    # free[i] is the next free place of vertex i, and so ends as the start of vertex i + 1.
    for pair in range(len(low)):
        for tail, head in ((low[pair], high[pair]), (high[pair], low[pair])):
            place = np.uint64(free[np.uint32(tail)])
            free[np.uint32(tail)] += 1
            neighbours[place] = head
            if totals is not None:
                weights[place] = totals[pair]
    return starts[:-1]


@kernel
def _multiply(
    starts: Offsets,
    neighbours: Indices,
    weights: Floats,
    vector: Floats,
    product: Floats,
    first: int,
    last: int,
) -> None:
    # Unsigned indices spare numba's test for negative ones; two sums overlap their latencies.
    one = np.uint64(1)
    for vertex in range(first, last):
        arc, stop = np.uint64(starts[vertex]), np.uint64(starts[vertex + 1])
        even = odd = 0.0
        while arc + one < stop:
            even += weights[arc] * vector[np.uint32(neighbours[arc])]
            odd += weights[arc + one] * vector[np.uint32(neighbours[arc + one])]
            arc += one + one
        if arc < stop:
            even += weights[arc] * vector[np.uint32(neighbours[arc])]
        product[vertex] = even + odd


@kernel
def _multiply_columns(
    starts: Offsets, neighbours: Indices, weights: Floats, columns: NDArray[np.float32]
) -> Floats:
    # Four arcs at a time, so that a line of the product is loaded and stored a quarter as often.
    product = np.zeros(columns.shape)
    for vertex in range(len(product)):
        arc, stop = starts[vertex], starts[vertex + 1]
        while arc + 4 <= stop:
            i, j = np.uint32(neighbours[arc]), np.uint32(neighbours[arc + 1])
            k, m = np.uint32(neighbours[arc + 2]), np.uint32(neighbours[arc + 3])
            p, q, r, s = weights[arc], weights[arc + 1], weights[arc + 2], weights[arc + 3]
            for c in range(columns.shape[1]):
                product[vertex, c] += (
                    p * columns[i, c] + q * columns[j, c] + r * columns[k, c] + s * columns[m, c]
                )
            arc += 4
        for last in range(arc, stop):
            for c in range(columns.shape[1]):
                product[vertex, c] += weights[last] * columns[np.uint32(neighbours[last]), c]
    return product

"""Who is compared with whom, and how often."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainproof.data.reading.account import Reading
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.progress import notices

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse


def edge_count(attributes: Mapping[str, Any]) -> Any:
    """How many comparisons a networkx edge stands for: its count, or else its weight, or 1."""
    count, weight = attributes.get("count"), attributes.get("weight")
    return count if count is not None else weight if weight is not None else 1


def _are_keys(a: list[int], b: list[int], values: list[Any]) -> bool:
    """Whether the values count 0, 1, 2 and so on within each pair, as in `list(G.edges)`."""
    seen: Counter[tuple[int, int]] = Counter()
    for pair, value in zip(zip(a, b, strict=True), values, strict=True):
        if type(value) is not int or value != seen[pair]:
            return False
        seen[pair] += 1
    return bool(values)


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonGraph:
    """A multigraph without loops: row r joins subjects `a[r]` and `b[r]`, `count[r]` times.

    Rows come in any order and a pair may recur. `count` is None where every row counts once.
    The constructor trusts its arguments; the `from_` methods check them. `reading` says how a
    file or a frame was read.
    """

    subjects: tuple[Hashable, ...]
    a: Indices
    b: Indices
    count: Floats | None = None
    reading: Reading | None = None

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def counts(self) -> Floats:
        """`count`, with the ones written out."""
        return np.ones(len(self.a)) if self.count is None else self.count

    @property
    def total(self) -> float:
        """The number of comparisons."""
        return float(len(self.a) if self.count is None else self.count.sum())

    def __repr__(self) -> str:
        return f"<ComparisonGraph: {self.n:,} subjects, {self.total:,.0f} comparisons>"

    @classmethod
    def from_edges(
        cls, edges: Iterable[Sequence[Hashable]] | NDArray, subjects: Iterable[Hashable] = ()
    ) -> Self:
        """Read rows (a, b) or (a, b, count), or a networkx view of edges.

        `subjects` come first, and may have no edge.

        >>> ComparisonGraph.from_edges([("A", "B", 3), ("B", "C")])
        <ComparisonGraph: 3 subjects, 4 comparisons>
        """
        is_square = isinstance(edges, np.ndarray) and edges.shape == (len(edges),) * 2
        if is_square and len(rows := np.asarray(edges)) > 2 and np.array_equal(rows, rows.T):
            raise InputError("This looks like an adjacency matrix. Give it as a sparse array.")
        # A multigraph's views put an edge's key where a count would stand.
        if isinstance(edges, Mapping):
            edges = ((*edge[:2], attributes) for edge, attributes in edges.items())
        elif getattr(edges, "keys", None) is True:
            edges = ((*edge[:2], *edge[3:]) for edge in edges)
        position = {subject: index for index, subject in enumerate(dict.fromkeys(subjects))}
        a, b, counts = [], [], []
        for row, edge in enumerate(edges.tolist() if isinstance(edges, np.ndarray) else edges, 1):
            try:
                if isinstance(edge, str) or len(edge) not in (2, 3):
                    raise TypeError
                a.append(position.setdefault(edge[0], len(position)))
                b.append(position.setdefault(edge[1], len(position)))
            except (TypeError, LookupError):
                raise InputError(f"Edge {row} is not (a, b) or (a, b, count).") from None
            count = 1 if len(edge) == 2 or edge[2] is None else edge[2]
            counts.append(edge_count(count) if isinstance(count, dict) else count)
        if any(subject is None or subject != subject for subject in position):
            raise InputError("An edge has a missing subject (None or NaN).")
        if _are_keys(a, b, counts):
            raise InputError(
                "The third value of each edge numbers the parallel edges from 0, like the key of "
                "a multigraph's edge, and is no count. Give the graph itself, or pairs (a, b)."
            )
        return cls._checked(tuple(position), np.array(a), np.array(b), np.array(counts, object))

    @classmethod
    def from_networkx(cls, graph: "nx.Graph", weight: str | None = None) -> Self:
        """Each edge, parallel edge or arc is as many comparisons as its attribute `weight` says.

        By default that is its "count" or else its "weight". Loops are left out, with a notice.

        >>> import networkx as nx
        >>> ComparisonGraph.from_networkx(nx.path_graph(3))
        <ComparisonGraph: 3 subjects, 2 comparisons>
        """
        rows = list(graph.edges(data=weight or True))
        edges = [edge for edge in rows if edge[0] != edge[1]]
        if loops := len(rows) - len(edges):
            notices.warning(f"Edges left out because they join a subject to itself: {loops:,}.")
        return cls.from_edges(edges, subjects=graph)

    @classmethod
    def from_sparse(cls, matrix: "sparse.sparray") -> Self:
        """Read a symmetric matrix of counts, or one triangle of it.

        >>> from scipy import sparse
        >>> ComparisonGraph.from_sparse(sparse.csr_array([[0, 2], [2, 0]]))
        <ComparisonGraph: 2 subjects, 2 comparisons>
        """
        from scipy import sparse

        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"An adjacency matrix must be square, not of shape {matrix.shape}.")
        matrix = sparse.csr_array(matrix, dtype=np.float64)
        entries = matrix.tocoo()
        graph = cls._checked(tuple(range(matrix.shape[0])), entries.row, entries.col, entries.data)
        upper = graph.a < graph.b
        if upper.all() or not upper.any():
            return graph
        if (matrix != matrix.T).nnz:
            raise InputError(
                "An adjacency matrix must be symmetric or triangular. "
                "For a matrix of wins W, pass W + W.T."
            )
        count = None if graph.count is None else graph.count[upper]
        return cls(graph.subjects, graph.a[upper], graph.b[upper], count)

    def to_sparse(self) -> "sparse.csr_array":
        """The symmetric matrix of counts."""
        from scipy import sparse

        count = self.counts
        half = sparse.csr_array((count, (self.a, self.b)), shape=(self.n, self.n))
        return half + half.T

    def to_edges(self) -> list[tuple[Hashable, Hashable, float]]:
        """One row (a, b, count) for each distinct pair."""
        entries = self.to_sparse().tocoo()
        rows = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
        return [(self.subjects[i], self.subjects[j], count) for i, j, count in rows if i < j]

    def to_networkx(self) -> "nx.Graph":
        """A simple graph on the subjects, with each pair's count as its `weight`."""
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from(self.subjects)
        graph.add_weighted_edges_from(self.to_edges())
        return graph

    @classmethod
    def _checked(
        cls, subjects: tuple[Hashable, ...], a: NDArray, b: NDArray, counts: ArrayLike
    ) -> Self:
        try:
            count = np.asarray(counts, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError("The count or weight of each edge must be a number.") from None
        if not (np.isfinite(count) & (count >= 0)).all():
            raise InputError("The count or weight of each edge must be finite and not negative.")
        used = count > 0
        a, b, count = a[used].astype(np.int32), b[used].astype(np.int32), count[used]
        if len(loops := a[a == b]):
            raise InputError(f"{subjects[loops[0]]!r} is compared with itself. Remove such loops.")
        return cls(subjects, a, b, None if (count == 1).all() else count)

"""Who is compared with whom, and how often."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Indices

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonGraph:
    """A multigraph without loops: row r joins subjects `a[r]` and `b[r]`, `count[r]` times.

    Rows come in any order and a pair may recur. `count` is None where every row counts once.
    The constructor trusts its arguments; the `from_` methods check them.
    """

    subjects: tuple[Hashable, ...]
    a: Indices
    b: Indices
    count: Floats | None = None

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
        """Read rows (a, b) or (a, b, count). `subjects` come first, and may have no edge."""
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
            counts.append(edge[2] if len(edge) == 3 else 1)
        if any(subject is None or subject != subject for subject in position):
            raise InputError("An edge has a missing subject (None or NaN).")
        return cls._checked(tuple(position), np.array(a), np.array(b), np.array(counts, object))

    @classmethod
    def from_networkx(cls, graph: "nx.Graph", weight: str = "weight") -> Self:
        """Each edge, parallel edge or arc is `weight` comparisons, or one if it has no weight."""
        return cls.from_edges(graph.edges(data=weight, default=1), subjects=graph)

    @classmethod
    def from_sparse(cls, matrix: "sparse.sparray") -> Self:
        """Read a symmetric matrix of counts, or one triangle of it."""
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

"""Everything that can stand for a comparison graph."""

import os
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from chainproof import data
from chainproof.data import ComparisonGraph, Comparisons
from chainproof.errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse

GraphLike: TypeAlias = (
    "ComparisonGraph | Comparisons | str | os.PathLike[str] | nx.Graph | sparse.sparray"
    " | Iterable[Sequence[Hashable]]"
)


def as_graph(source: GraphLike) -> ComparisonGraph:
    """The graph of comparisons, a file, a networkx graph, a sparse matrix or a list of edges."""
    if isinstance(source, ComparisonGraph):
        return source
    if isinstance(source, Comparisons):
        return source.graph
    if isinstance(source, str | os.PathLike):
        return data.read_edges(os.fspath(source))
    # Known by their methods, so that neither library is imported to ask.
    if hasattr(source, "is_multigraph"):
        return ComparisonGraph.from_networkx(source)
    if hasattr(source, "tocoo"):
        return ComparisonGraph.from_sparse(source)
    if isinstance(source, Iterable):
        return ComparisonGraph.from_edges(source)
    raise InputError(
        f"Cannot read a {type(source).__name__} as a graph. Give comparisons, a file, "
        "a networkx graph, a scipy sparse array or a list of edges."
    )

"""Everything that can stand for a comparison graph."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from chainproof import data
from chainproof.data import ComparisonGraph, Comparisons, Rankings
from chainproof.errors import InputError
from chainproof.runtime.progress import notices

if TYPE_CHECKING:
    import networkx as nx
    from scipy import sparse

GraphLike: TypeAlias = (
    "ComparisonGraph | Comparisons | Rankings | str | Path | nx.Graph | sparse.sparray"
    " | Iterable[Sequence[Hashable]]"
)


def as_graph(source: GraphLike) -> ComparisonGraph:
    """The graph of comparisons, a file or frame, a networkx graph, a sparse array or edges."""
    if isinstance(source, ComparisonGraph):
        return source
    if isinstance(source, Comparisons | Rankings):
        return source.graph
    if isinstance(source, str | Path) or hasattr(source, "columns"):
        return data.read_edges(source)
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


def read_with_any_outcomes(path: str | Path, **options: Any) -> GraphLike:
    """A file's comparisons where its outcomes can be read, and otherwise just who met whom."""
    if Path(path).is_fifo():
        # A pipe allows no second attempt.
        return data.read_edges(path, **options)
    try:
        found = data.read_comparisons(path, **options)
    except InputError:
        return data.read_edges(path, **options)
    if found.reading is not None:
        for part in found.reading.left_out:
            notices.warning(part.sentence(found.reading.unit))
    return found

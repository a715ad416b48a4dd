"""Everything that can stand for a comparison graph."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from chainproof import data
from chainproof.data import ComparisonGraph, Comparisons, Rankings
from chainproof.data.reading.vocabulary import WIN_ATTRIBUTES, any_among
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
    """The `ComparisonGraph` of who met whom in `source`.

    That is comparisons, rankings, a file, a frame, a networkx graph, a scipy sparse array
    (symmetric or triangular), or a list of `(a, b)` or `(a, b, count)`.

    >>> as_graph([("A", "B", 3), ("B", "C", 1)])
    <ComparisonGraph: 3 subjects, 4 comparisons>
    """
    if isinstance(source, ComparisonGraph):
        return source
    if isinstance(source, Comparisons | Rankings):
        return source.graph
    # Known by their methods, so that no library is imported to ask.
    if isinstance(source, str | Path) or hasattr(source, "columns"):
        return as_graph(read_with_any_outcomes(source))
    if hasattr(source, "is_multigraph"):
        edges = cast("nx.Graph", source).edges(data=True)
        # Counts of wins and losses say how often a pair met.
        if any_among({name for *_, attributes in edges for name in attributes}, WIN_ATTRIBUTES):
            return as_graph(read_with_any_outcomes(source))
        return ComparisonGraph.from_networkx(source)
    if hasattr(source, "tocoo"):
        return ComparisonGraph.from_sparse(source)
    if isinstance(source, Iterable):
        return ComparisonGraph.from_edges(source)
    raise InputError(
        f"Cannot read a {type(source).__name__} as a graph. Give comparisons, a file, "
        "a networkx graph, a scipy sparse array or a list of edges."
    )


def read_with_any_outcomes(source: Any) -> ComparisonGraph | Comparisons | Rankings:
    """A source's comparisons where it says who won, and otherwise just who met whom."""
    found = data.read_graph(source)
    if found.reading is not None:
        for part in found.reading.left_out:
            notices.warning(part.sentence(found.reading.unit))
    return found

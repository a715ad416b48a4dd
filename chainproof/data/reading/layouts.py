"""The entry points: open a source, find its layout and read it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainproof.data.comparisons import Comparisons
from chainproof.data.graph import ComparisonGraph
from chainproof.data.labels import without_unused
from chainproof.data.rankings import Rankings
from chainproof.data.reading.games import Games, as_comparisons, weighted
from chainproof.data.reading.matrix import label_column, read_matrix
from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.orders import Entries, as_rankings, find_entries
from chainproof.data.reading.pairs import read_meetings, read_pairs
from chainproof.data.reading.sides import Sides, find_sides
from chainproof.data.reading.sources import Source, open_table
from chainproof.data.reading.subjects import names_by_id, subjects_named
from chainproof.data.reading.table import Table
from chainproof.data.reading.vocabulary import EDGE_ENDS
from chainproof.errors import InputError
from chainproof.runtime.progress import notices

if TYPE_CHECKING:
    from chainproof.links import Link, Outcomes


def read_comparisons(
    source: Source, link: "str | Path | Link | None" = None, **options: Any
) -> Comparisons | Rankings:
    """Read a path, `"example:NAME"`, a pandas or Polars frame, or a networkx graph.

    The result's `reading` says how. `link` decides what scores become (wins, levels or margins),
    may settle what 0 means, and must allow every outcome. `options` are those of `chainproof
    fit`, with `_` for `-`: `a`, `b`, `outcome`, `count`, `home`, `ties` and so on.

    >>> read_comparisons("example:baseball", at_home="a")
    <Comparisons: 7 subjects, 273 comparisons>
    """
    table, chosen = _open(source, options)
    found = _find_layout(table, chosen)
    if isinstance(found, Entries):
        return as_rankings(table, found, chosen)
    if isinstance(found, Sides):
        found = read_pairs(table, found, chosen, _outcomes_of(link))
    return as_comparisons(table, found, chosen, link)


def read_edges(source: Source, **options: Any) -> ComparisonGraph:
    """Read an `a,b` edge list, or who met whom in anything that `read_comparisons` reads."""
    table, chosen = _open(source, options)
    found = _find_layout(table, chosen, EDGE_ENDS)
    if isinstance(found, Entries):
        graph = as_rankings(table, found, chosen).graph
    elif isinstance(found, Sides) and chosen.ties == "drop":
        graph = as_comparisons(table, read_pairs(table, found, chosen, None), chosen, None).graph
    else:
        games = read_meetings(table, found, chosen) if isinstance(found, Sides) else found
        games = weighted(table, games, chosen)
        names = without_unused(games.names, games.a, games.b)
        graph = ComparisonGraph(subjects_named(table, names), games.a, games.b, games.count)
    for part in table.left_out:
        notices.warning(part.sentence(table.unit))
    return graph


def _open(source: Source, given: dict[str, Any]) -> tuple[Table, ReadOptions]:
    options = ReadOptions.checked(given)
    table = open_table(source)
    table.decimal = options.decimal
    for name in options.ignore:
        table.ignore(table.named(name))
    if options.names is not None:
        table.labels = names_by_id(open_table(options.names))
    table.leave_out_furniture()
    table.require_rows()
    return table, options


def _find_layout(
    table: Table, options: ReadOptions, other_sides: Sequence[tuple[str, str]] = ()
) -> Games | Sides | Entries:
    if options.layout == "matrix":
        return read_matrix(table, label_column(table))
    if not options.given("layout", "ranking", "item", "position"):
        if not options.given("a", "winner") and (labels := label_column(table)) is not None:
            return read_matrix(table, labels)
        if sides := find_sides(table, options, other_sides):
            return sides
    if entries := find_entries(table, options):
        return entries
    raise InputError(
        f"Cannot tell which columns of {table.source} name the subjects. Its header has: "
        f"{table.listed(table.columns, 15)}. Give --a and --b, --winner and --loser, "
        "or --layout; or start the file with a header such as a,b,outcome."
    )


def _outcomes_of(link: "str | Path | Link | None") -> "Outcomes | None":
    if link is None:
        return None
    # sympy takes a while to load, and is not needed without a link.
    from chainproof.links import as_link

    return as_link(link).outcomes

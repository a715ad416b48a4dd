"""The entry points: open a source, find its layout and read it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chainproof import links
from chainproof.data import ComparisonGraph, Comparisons, Rankings
from chainproof.data.forks import require_polars
from chainproof.data.reading import games, matrix, orders, pairs, sources, subjects
from chainproof.data.reading.options import (
    Answers,
    Options,
    Question,
    ReadOptions,
    read_or_ask,
)
from chainproof.data.reading.table import Table
from chainproof.errors import InputError


def read_comparisons(
    source: Any, link: "str | Path | links.Link | None" = None, **options: Any
) -> Comparisons | Rankings:
    """Read a path, `"example:NAME"`, a pandas or Polars frame, or a networkx graph.

    The result's `reading` says how. `link` decides what scores become (wins, levels or margins),
    may settle what 0 means, and must allow every outcome. `options` are those of `chainproof
    fit`, with `_` for `-`. If several readings fit, the `InputError` lists the options for each.

    >>> read_comparisons("example:baseball", at_home="a")
    <Comparisons: 7 subjects, 273 comparisons>
    """
    return _read(source, link, options, needs_results=True)


def read_graph(source: Any, **options: Any) -> Comparisons | Rankings | ComparisonGraph:
    """As `read_comparisons`, but just who met whom where the source does not say who won."""
    found = _read(source, None, options, needs_results=False)
    return found.graph if found.reading and found.reading.layout == games.MEETINGS else found


def read_edges(source: Any, **options: Any) -> ComparisonGraph:
    """Read an edge list, or who met whom in anything that `read_comparisons` reads."""
    return _read(source, None, options, needs_results=False).graph


def _read(source: Any, link: Any, given: Options, needs_results: bool) -> Comparisons | Rankings:
    require_polars()
    source, names = sources.located(source), sources.located(given.get("names"))

    def read(options: ReadOptions) -> Comparisons | Rankings:
        table = sources.open_table(source, options)
        table.options = options
        for column in set(map(table.named, options.ignore)):
            del table.keys[column]
        if names is not None:
            as_saved = ReadOptions(encoding=options.encoding, comments=options.comments)
            table.labels = subjects.names_by_id(sources.open_table(names, as_saved))
        table.leave_out_furniture()
        return _by_layout(table, link, needs_results)

    return read_or_ask(read, ReadOptions.checked(given))


def _by_layout(table: Table, link: Any, needs_results: bool) -> Comparisons | Rankings:
    options = table.options
    if needs_results and table.graph == "undirected" and "winner" not in table.headers:
        raise InputError(f"There is no first side, or winner, in {table.source}: it is undirected.")
    is_open = not options.given("layout", "ranking", "item", "position")
    may_be_matrix = options.layout == "matrix" or (is_open and not options.given("a", "winner"))
    if may_be_matrix and ((labels := matrix.label_column(table)) is not None or options.layout):
        met, rows = matrix.read_matrix(table, labels, needs_results)
    elif is_open and (sides := subjects.find_sides(table, needs_results)):
        sides.allowed = None if link is None else links.as_link(link).outcomes
        met, rows = pairs.read_pairs(sides, needs_results)
    elif rankings := orders.read_rankings(table):
        return rankings
    else:
        raise _unknown_layout(table, needs_results)
    data = games.as_comparisons(table, met, rows, link)
    if needs_results or not table.graph:
        return data
    # A graph keeps its nodes in their order, even those with no edge.
    nodes = {node: at for at, node in enumerate(table.labels.values())}
    new = np.array([nodes.setdefault(node, len(nodes)) for node in data.subjects], np.int32)
    return replace(data, subjects=tuple(nodes), a=new[data.a], b=new[data.b])


def _unknown_layout(table: Table, needs_results: bool) -> Question:
    answers: Answers = {}
    if len(table.keys) == 2 or (len(table.keys) > 2 and not table.has_header):
        a, b, *rest = (table.headers[column] for column in table.keys)
        sides: Options = {"winner": a, "loser": b} if needs_results else {"a": a, "b": b}
        answers[words := f"column {a} {'beat' if needs_results else 'met'} column {b}"] = sides
        answers |= {f"column {b} won": {"winner": b, "loser": a}} if needs_results else {}
        for third in rest[:1]:
            answers[f"{words} as often as column {third} says"] = sides | {"count": third}
            answers[f"column {third} is the result"] = {"a": a, "b": b, "outcome": third}
            answers["it is a win matrix"] = {"layout": "matrix"}
    cause = f"Cannot tell which columns of {table.source} name the subjects"
    advice = "Give --a and --b, --winner and --loser, or --layout."
    return Question(f"{cause}, among {table.listed(table.keys, 15)}. {advice}", answers)

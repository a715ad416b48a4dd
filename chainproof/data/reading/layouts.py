"""The entry points: open a source, find its layout and read it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chainproof import links
from chainproof.data import ComparisonGraph, Comparisons, Rankings
from chainproof.data.forks import require_polars
from chainproof.data.reading import orders, pairs, sources, subjects
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.game_details import as_comparisons
from chainproof.data.reading.mirrors import MIRROR_ANSWERS
from chainproof.data.reading.options import Options, Question, ReadOptions, either, read_or_ask
from chainproof.data.reading.pairs import MEETINGS
from chainproof.data.reading.table import BLANKS, Cells, SourceTable, is_flat
from chainproof.errors import InputError


def read_comparisons(
    source: Any, link: "str | Path | links.Link | None" = None, **options: Any
) -> Comparisons | Rankings:
    """Read who met whom, and with what outcome.

    Parameters
    ----------
    source
        A path, "example:NAME", a pandas or Polars frame, or a networkx graph.
    link
        The link to be fitted. It decides what scores become (wins, levels or margins), may settle
        what 0 means, and must allow every outcome.
    **options
        The reading options of `chainproof fit`, with `_` for `-`. If several readings fit, the
        `InputError` lists the options for each.

    Returns
    -------
    `Comparisons`, or `Rankings` if the source holds those. Its `reading` says how it was read.

    Examples
    --------
    >>> read_comparisons("example:baseball", at_home="a")
    <Comparisons: 7 subjects, 273 comparisons>
    """
    return _read(source, link, options, needs_results=True)


def read_graph(source: Any, **options: Any) -> Comparisons | Rankings | ComparisonGraph:
    """As `read_comparisons`, but a `ComparisonGraph` where the `source` does not say who won.

    It takes the same `options`.

    >>> read_graph("example:baseball")
    <Comparisons: 7 subjects, 273 comparisons>
    """
    found = _read(source, None, options, needs_results=False)
    return found.graph if found.reading and found.reading.layout == MEETINGS else found


def read_edges(source: Any, **options: Any) -> ComparisonGraph:
    """The `ComparisonGraph` of an edge list, or of who met whom in a table of results.

    `source` and `options` are as for `read_comparisons`.

    >>> read_edges("example:baseball")
    <ComparisonGraph: 7 subjects, 273 comparisons>
    """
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


def _by_layout(table: SourceTable, link: Any, needs_results: bool) -> Comparisons | Rankings:
    options = table.options
    if needs_results and table.graph == "undirected" and "winner" not in table.headers:
        raise InputError(f"There is no first side, or winner, in {table.source}: it is undirected.")
    is_open = not options.given("layout", "ranking", "item", "position")
    may_be_matrix = options.layout == "matrix" or (is_open and not options.given("a", "winner"))
    if may_be_matrix and ((labels := _label_column(table)) is not None or options.layout):
        met, rows = _read_matrix(table, labels, needs_results)
    elif is_open and (sides := subjects.find_sides(table, needs_results)):
        sides.allowed = None if link is None else links.as_link(link).outcomes
        met, rows = pairs.read_pairs(sides, needs_results)
    elif rankings := orders.read_rankings(table):
        return rankings
    else:
        raise _unknown_layout(table, needs_results)
    data = as_comparisons(table, met, rows, link)
    if needs_results or not table.graph:
        return data
    # A graph keeps its nodes in their order, even those with no edge.
    nodes = {node: at for at, node in enumerate(table.labels.values())}
    new = np.array([nodes.setdefault(node, len(nodes)) for node in data.subjects], np.int32)
    return replace(data, subjects=tuple(nodes), a=new[data.a], b=new[data.b])


def _unknown_layout(table: SourceTable, needs_results: bool) -> Question:
    answers: dict[str, Options] = {}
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


def _label_column(table: SourceTable) -> int | None:
    """The first or last column, if most of the other columns are named after its cells."""
    columns = list(table.keys)
    is_square = table.has_header and not table.graph and 2 <= table.live.sum() <= len(columns) + 1
    for column in columns[:1] + columns[-1:] if is_square else ():
        # Results such as left and right name the other columns too.
        has_sides = column or usual.is_usual_header(table.headers)
        if not (has_sides and table.keys[column] in usual.RESULTS) and is_flat(table.load(column)):
            labels = set(map(usual.key, table.cells(column).values)) - {""}
            shared = [other for other in columns if table.keys[other] in labels]
            if column not in shared and len(shared) >= max(2, 2 * (len(columns) - 1) / 3):
                return column
    return None


def _read_matrix(table: SourceTable, labelled_by: int | None, needs_results: bool) -> tuple:
    """Each cell counts its row's wins. With no labels, the rows are in the order of the columns."""
    options, corner = table.options, "" if labelled_by is None else table.headers[labelled_by]
    columns = [c for c in table.unused if c != labelled_by]
    if len(columns) > table.live.sum():
        columns = [c for c in columns if table.keys[c] not in usual.TOTALS]
    is_bye = subjects.byes(table, Cells(table.headers, np.array(columns, np.int32)))
    table.notes += ["Wins over a bye are not counted."] * bool(is_bye.any())
    if labelled_by is not None:
        table.leave_out(subjects.byes(table, table.cells(labelled_by)), "a bye")
    elif table.live.sum() == len(columns):
        table.leave_out(table.mask(np.flatnonzero(table.live)[is_bye]), "a bye")
    rows, columns = np.flatnonzero(table.live), np.compress(~is_bye, columns).tolist()
    names = [table.headers[column] for column in columns]
    if labelled_by is not None:
        # A header may be respelt, as R turns JRSS-B into JRSS.B.
        place = {table.keys[c]: c for c in columns} | dict(zip(names, columns, strict=True))
        names = [table.cells(table.use("names", labelled_by))[row] for row in rows]
        own = [place.get(name, place.get(usual.key(name), -1)) for name in names]
        table.refuse(table.mask(rows[np.less(own, 0)]), labelled_by, ", which has no column.")
        if extra := sorted(set(columns) - set(own)):
            advice = "Add a row of zeros, or give --ignore if it is no subject."
            raise InputError(f"The win matrix has no row for {table.listed(extra)}. {advice}")
        columns = own
    if len({len(rows), len(columns), len(set(columns)), len(set(names))}) > 1:
        shape = f"{len(rows):,} rows, {len(set(columns)):,} columns and {len(set(names)):,} names"
        raise InputError(f"A win matrix has a row and a column for each name, not {shape}.")
    cell = np.empty((len(rows), len(rows)))
    for at, column in enumerate(columns):
        # The diagonal may hold anything.
        table.live[rows[at]] = False
        cell[:, at] = table.numbers(table.use("opponents", column), BLANKS)[rows]
        table.live[rows[at]] = True
    np.fill_diagonal(np.nan_to_num(cell, copy=False), 0)
    table.layout, what = "a win matrix", "losses to" if options.rows == "losers" else "wins over"
    if not needs_results and options.mirrored != "keep" and (cell == cell.T).all():
        if not options.mirrored:
            raise Question("Each cell equals its mirror image.", MIRROR_ANSWERS)
        table.layout, cell, what = MEETINGS, np.triu(cell), "games against"
    elif not options.rows and (heading := _unclear_heading(table, corner)):
        cause = f"The win matrix is headed {heading[:80]!r}, which may say which way it runs."
        if needs_results:
            raise Question(cause, either("rows", losers="its rows lost", winners="its rows won"))
        table.layout, what = MEETINGS, "games against"
        table.notes.append(f"Who won was not read. {cause}")
    table.notes.append(f"Each cell counts its row's {what} its column. The diagonal is ignored.")
    a, b = np.array(np.nonzero(cell), np.int32)
    outcome = np.full(len(a), -1.0 if options.rows == "losers" else 1.0)
    return Comparisons(tuple(names), a, b, outcome, cell[a, b]), rows[a]


def _unclear_heading(table: SourceTable, corner: str) -> str:
    """The first heading that is neither silent on who won nor known to say that the rows did."""
    # A file may be called anything, so its name counts only if it speaks of losing.
    name = re.findall(r"(?i)^(?!.*win).*(?:loss|loser|beaten|defeat).*", table.source)
    for text in (corner, *table.titles, *name):
        words = re.findall(r"[^\W\d_]+|[<>←-⇿]", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())
        said = " ".join(word for word in words if word.removesuffix("s") not in usual.NEUTRAL_WORDS)
        # The corner stands above the rows' names, and a title may stand above the columns'.
        if not re.fullmatch(usual.ROWS_WON, f"row {said}".strip() if text is corner else said):
            return text.strip(",;|\t\n ")
    return ""

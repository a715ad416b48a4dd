"""Tables of rankings. Every layout is first unrolled to one entry for each item ranked."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainproof.data.labels import without_unused
from chainproof.data.rankings import Rankings
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.games import read_counts
from chainproof.data.reading.numerals import counts, numbers
from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.sides import joint_cells
from chainproof.data.reading.subjects import subjects_named
from chainproof.data.reading.table import Cells, Table, tidy
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

_NO_ITEM = ("NA", "NaN", "N/A", "n/a", "#N/A")
_FOR_PAIRS_ONLY = ("home", "at_home", "neutral", "covariate", "cluster", "results", "tie_count")


@dataclass(frozen=True)
class Entries:
    """Entry e, from row `rows[e]`, puts `items[e]` at `position[e]` in `ranking[e]`."""

    layout: str
    items: Cells
    ranking: NDArray[np.integer]
    position: Floats | NDArray[np.integer]
    rows: NDArray[np.integer]

    def take(self, which: NDArray[np.integer] | Mask) -> "Entries":
        items = Cells(self.items.values, self.items.codes[which])
        ranking, position, rows = self.ranking[which], self.position[which], self.rows[which]
        return Entries(self.layout, items, ranking, position, rows)

    @property
    def starts(self) -> NDArray[np.int64]:
        """Where each ranking starts, and where the last ends. The entries must be sorted."""
        return np.flatnonzero(np.diff(self.ranking, prepend=-1, append=-1))


def find_entries(table: Table, options: ReadOptions) -> Entries | None:
    if options.layout is not None:
        count = table.find(options.count, usual.COUNTS)
        columns = [column for column in table.columns if column != count and table.headers[column]]
        if len(columns) < 2:
            raise InputError(f"{table.source} has too few columns for a ranking.")
        return (_by_item if options.layout == "ranks" else _by_place)(table, columns)
    ranking = table.find(options.ranking, usual.RANKING_IDS)
    item = table.find(options.item, usual.ITEMS)
    position = table.find(options.position, usual.POSITIONS)
    if ranking is not None and item is not None and position is not None:
        return _by_row(table, ranking, item, position)
    if options.given("ranking", "item", "position"):
        raise InputError("Give --ranking, --item and --position: not all have usual names.")
    places = {name: place for name in table.keys if (place := usual.place(name)) is not None}
    if len(set(places.values())) == len(places) > 1:
        return _by_place(
            table, [table.named(name) for name in sorted(places, key=places.__getitem__)]
        )
    order = table.find(None, usual.ORDERS)
    if order is not None and tidy(table.series(order)).str.contains("[>=]").any():
        return _by_signs(table, order)
    return None


def _by_row(table: Table, ranking: int, item: int, position: int) -> Entries:
    rankings = table.cells(table.use("ranking", ranking))
    items = table.cells(table.use("item", item))
    positions = numbers(table, table.use("position", position), optional=True)
    table.leave_out(np.isnan(positions), "no position")
    for cells, column in ((rankings, ranking), (items, item)):
        table.refuse(cells.where(lambda text: not text), column, ", which cannot be blank.")
    table.refuse(positions < 0, position, ". A position cannot be negative.")
    layout = "rankings, one row for each item"
    return Entries(layout, items, rankings.codes, positions, np.arange(table.height))


def _by_place(table: Table, columns: list[int]) -> Entries:
    names, codes = joint_cells(table, [table.use("places", column) for column in columns])
    is_item = ~Cells(names, codes).where(lambda text: text in ("", *_NO_ITEM))
    table.notes += [f"{text} marks a place that nobody took." for text in _NO_ITEM if text in names]
    rows, places = np.nonzero(is_item.T)
    items = Cells(names, codes[places, rows])
    return Entries("rankings, one column for each place", items, rows, places, rows)


def _by_item(table: Table, columns: list[int]) -> Entries:
    names = [table.headers[table.use("items", table.named(table.headers[c]))] for c in columns]
    ranks = np.column_stack([counts(table, column, optional=True) for column in columns])
    table.notes.append("Rank 1 is the best. A blank or 0 marks an item that was not ranked.")
    rows, items = np.nonzero(ranks > 0)
    cells = Cells(names, items.astype(np.int32))
    return Entries("rankings, one column for each item", cells, rows, ranks[rows, items], rows)


def _by_signs(table: Table, column: int) -> Entries:
    """Cells such as A > B = C."""
    orders = tidy(table.series(table.use("order", column))).str.split(">")
    levels = orders.explode().str.split("=")
    level_rows = np.repeat(np.arange(table.height), orders.list.len().to_numpy())
    positions = np.repeat(np.arange(len(levels)), levels.list.len().to_numpy())
    items, rows = Cells.of(levels.explode()), level_rows[positions]
    blank = table.mask(rows[items.where(lambda text: not text)])
    table.refuse(blank, column, ": a name cannot be blank.")
    return Entries("rankings, best first", items, rows, positions, rows)


def as_rankings(table: Table, entries: Entries, options: ReadOptions) -> Rankings:
    if misplaced := options.given(*_FOR_PAIRS_ONLY) + ["--ties half"] * (options.ties == "half"):
        raise InputError(f"{table.source} holds rankings, and {misplaced[0]} is for pairs.")
    row_counts = read_counts(table, options)
    entries = _sorted(entries.take(table.live[entries.rows]))
    _require_distinct_items(table, entries)
    entries = _without_ties(table, entries, options.ties == "drop")
    table.leave_out(~table.mask(entries.rows), "no two items in order")
    table.require_rows()

    starts = entries.starts
    count = np.ones(len(entries.rows)) if row_counts is None else row_counts[entries.rows]
    if (differs := count != np.repeat(count[starts[:-1]], np.diff(starts))).any():
        row = entries.rows[differs.argmax()]
        raise table.fault(row, "has a count unlike the rest of its ranking.")
    items = entries.items.codes
    subjects = subjects_named(table, without_unused(entries.items.values, items))
    placed = np.add.reduceat(~_is_last(entries), starts[:-1], dtype=np.int64)
    if (placed < np.diff(starts) - 1).any():
        table.notes.append("Items tied for last stand below the others, in no order.")
    reading = table.reading(entries.layout)
    return Rankings(subjects, items, starts, count[starts[:-1]], placed, reading)


def _sorted(entries: Entries) -> Entries:
    steps = np.diff(entries.ranking)
    if ((steps > 0) | ((steps == 0) & (np.diff(entries.position) >= 0))).all():
        return entries
    return entries.take(np.lexsort((entries.position, entries.ranking)))


def _require_distinct_items(table: Table, entries: Entries) -> None:
    pairs = entries.ranking.astype(np.int64) * len(entries.items.values) + entries.items.codes
    if not (is_first := pl.Series(pairs).is_first_distinct().to_numpy()).all():
        entry = int(is_first.argmin())
        problem = f"lists {entries.items[entry][:80]!r} a second time in one ranking."
        raise table.fault(entries.rows[entry], problem)


def _is_last(entries: Entries) -> Mask:
    starts = entries.starts
    return entries.position == np.repeat(entries.position[starts[1:] - 1], np.diff(starts))


def _without_ties(table: Table, entries: Entries, may_drop: bool) -> Entries:
    """A tie for last place has a likelihood, that of the places above it. Other ties have none."""
    level = (np.diff(entries.ranking) == 0) & (np.diff(entries.position) == 0)
    tied = np.zeros(len(entries.rows), np.bool_)
    tied[1:] |= level
    tied[:-1] |= level
    if (tied := tied & ~_is_last(entries)).any():
        if not may_drop:
            entry = int(tied.argmax())
            raise table.fault(
                entries.rows[entry],
                f"ties {entries.items[entry][:80]!r} with another item above the last place, which "
                "plackett-luce does not allow. Give --ties drop to leave such items out.",
            )
        table.notes.append(f"Items left out of a ranking for a tie, as asked: {tied.sum():,}.")
        entries = entries.take(~tied)
    starts = entries.starts
    return entries.take(np.repeat(~_is_last(entries)[starts[:-1]], np.diff(starts)))

"""Tables of rankings. Every layout is first unrolled to one entry for each item ranked."""

import functools
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from chainproof.data.labels import without_unused
from chainproof.data.rankings import Rankings
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.games import read_counts
from chainproof.data.reading.options import Options, Question
from chainproof.data.reading.subjects import one_spelling, subjects_named
from chainproof.data.reading.table import BLANKS, Cells, Table, coded, counts, tidy
from chainproof.errors import InputError

_NO_ITEM = ("NA", "NaN", "N/A", "n/a", "#N/A", "NULL", "-", "DNF", "DNS")
_FOR_PAIRS = str.split("home at_home neutral covariate cluster results tie_count lower_wins")
# All who did not finish share one position, which ties them for last.
_POSITIONS = BLANKS | dict.fromkeys(usual.UNFINISHED, np.finfo(float).max) | {"dns": np.nan}


@dataclass(frozen=True)
class Entries:
    """Entry e, from row `rows[e]`, puts `items[e]` at `position[e]` in `ranking[e]`."""

    layout: str
    items: Cells
    ranking: np.ndarray
    position: np.ndarray
    rows: np.ndarray

    def take(self, which: np.ndarray) -> "Entries":
        items = Cells(self.items.values, self.items.codes[which])
        columns = self.ranking[which], self.position[which], self.rows[which]
        return Entries(self.layout, items, *columns)

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """Where each ranking starts, and where the last ends. The entries must be sorted."""
        return np.flatnonzero(np.diff(self.ranking, prepend=-1, append=-1))

    @functools.cached_property
    def is_last(self) -> np.ndarray:
        return self.position == np.repeat(self.position[self.starts[1:] - 1], np.diff(self.starts))


def find_entries(table: Table) -> Entries | None:
    options = table.options
    if options.layout is not None:
        counted = table.find(usual.COUNTS, options.count)[:1]
        # A first column such as judge says whose ranking it is.
        counted += [0] * (table.keys.get(0) in (*usual.RANKING_IDS, "id", "respondent"))
        if len(columns := [column for column in table.unused if column not in counted]) < 2:
            raise InputError(f"{table.source} has too few columns for a ranking.")
        return (_by_item if options.layout == "ranks" else _by_place)(table, columns)
    ids = [*map(table.named, options.ranking)] or table.find(usual.RANKING_IDS)[:1]
    items = table.find(usual.ITEMS, options.item)
    positions = table.find(usual.POSITIONS, options.position)
    if ids and items and positions:
        _require_one_position(table, positions)
        ids = [table.use("ranking", column) for column in ids]
        return _by_row(table, ids, table.use("item", items[0]), table.use("position", positions[0]))
    if options.given("ranking", "item", "position"):
        raise InputError("Give --ranking, --item and --position: not all have usual names.")
    places = {column: place for column in table.keys if (place := usual.place(table.keys[column]))}
    if len(set(places.values())) == len(places) > 1:
        _require_first_wins(table, columns := sorted(places, key=places.__getitem__))
        return _by_place(table, columns)
    orders = [c for c in table.find(usual.ORDERS) if tidy(table.load(c)).str.contains("[>=]").any()]
    return _by_signs(table, orders[0]) if orders else None


def _require_one_position(table: Table, columns: list[int]) -> None:
    for other in columns[1:]:
        gaps = coded(table, columns[0], {}) - coded(table, other, {})
        if (row := table.first(abs(gaps) > 0)) is not None:
            cells = ", ".join(table.quote(column, row) for column in columns)
            ways = {table.headers[c]: f"{table.headers[c]!r} is the result" for c in columns}
            raise Question.of(f"{table.at(row)} has {cells}. They disagree.", "position", **ways)


def _require_first_wins(table: Table, columns: list[int]) -> None:
    """Columns such as choice1 and choice2 may only be what was shown, beside what was chosen."""
    a, b, *more = (table.headers[column] for column in columns)
    for column in table.find(usual.WINNERS if more else usual.PLAIN_RESULTS + usual.CHOICES):
        name, is_other = table.headers[column], np.not_equal(*table.cells(columns[0], column).codes)
        if (row := table.first(is_other)) is not None:
            answers: dict[str, Options] = {"the columns are in order of merit": {"ignore": (name,)}}
            if not more:
                answers[f"{name!r} is the result"] = {"a": a, "b": b, "outcome": name}
            cause = f"{table.at(row)} has {table.quote(column, row)}, which is not its {a!r}."
            raise Question(cause, answers)


def _by_row(table: Table, ids: list[int], item: int, position: int) -> Entries:
    positions = counts(table, position, _POSITIONS)
    table.leave_out(np.isnan(positions), "no position")
    for column in (*ids, item):
        is_blank = table.cells(column).where(lambda text: not text)
        table.refuse(is_blank, column, ", which cannot be blank.")
    rankings = _told_apart(table, ids, positions)
    layout, rows = "rankings, one row for each item", np.arange(table.height)
    return _placed(table, Entries(layout, table.cells(item), rankings, positions, rows))


def _told_apart(table: Table, ids: list[int], positions: np.ndarray) -> np.ndarray:
    """Each row's ranking. A season or a date splits rankings if each part has its own winner."""

    def split(codes: np.ndarray, column: int) -> np.ndarray:
        pairs = codes.astype(np.int64) * table.height + table.cells(column).codes
        return np.unique(pairs, return_inverse=True)[1]

    def number(codes: np.ndarray, rows: np.ndarray = table.live) -> int:
        return int(np.count_nonzero(np.bincount(codes[rows])))

    rankings = functools.reduce(split, ids[1:], table.cells(ids[0]).codes)
    for column in table.find(usual.SEASONS + usual.DATES + usual.RANKING_IDS):
        if number(parts := split(rankings, column)) == number(rankings):
            continue
        if number(parts, table.live & (positions == 1)) == number(parts):
            rankings = parts
            table.use("ranking", column)
        elif table.keys[column] in usual.SEASONS:
            first, name = table.headers[ids[0]], table.headers[column]
            both = (name,) if table.options.ranking else (first, name)
            answers: dict[str, Options] = {"those are separate rankings": {"ranking": both}}
            answers["they are one"] = {"ignore": (name,)}
            raise Question(f"Rows with the same {first!r} differ in {name!r}.", answers)
    return rankings


def _by_place(table: Table, columns: list[int]) -> Entries:
    cells = table.cells(*(table.use("places", column) for column in columns))
    vacant = [text for text in _NO_ITEM if text in cells.values]
    table.notes += [f"{text} marks a place that nobody took." for text in vacant]
    rows, places = np.nonzero(~cells.where(lambda text: text in ("", *vacant)).T)
    items = Cells(cells.values, cells.codes[places, rows])
    return Entries("rankings, one column for each place", items, rows, places, rows)


def _by_item(table: Table, columns: list[int]) -> Entries:
    names = [table.headers[table.use("items", table.named(table.headers[c]))] for c in columns]
    ranks = np.column_stack([counts(table, column, _POSITIONS) for column in columns])
    rows, items = np.nonzero(ranks >= 0)
    layout, cells = "rankings, one column for each item", Cells(names, items.astype(np.int32))
    return _placed(table, Entries(layout, cells, rows, ranks[rows, items], rows))


def _placed(table: Table, entries: Entries) -> Entries:
    """A position of 0 is no place, unless places count from 0."""
    entries, first = entries.take(table.live[entries.rows]), table.options.first_place
    if first == "0" or not (is_zero := entries.position == 0).any():
        return entries
    has_one = np.bincount(entries.ranking, is_zero)[entries.ranking] == 1
    is_listed_last = pl.Series(entries.ranking).is_last_distinct().to_numpy()
    if not first and has_one.all() and not is_listed_last[is_zero].all():
        answers = {"0": "it came first", "1": "it has no place"}
        raise Question.of("Every ranking has one item at position 0.", "first_place", **answers)
    table.notes.append("Position 1 is the best, and 0 marks an item that was not ranked.")
    table.leave_out(~table.mask(entries.rows[~is_zero]), "no position")
    return entries.take(~is_zero)


def _by_signs(table: Table, column: int) -> Entries:
    """Cells such as A > B = C."""
    orders = tidy(table.series(table.use("order", column))).str.split(">")
    levels = orders.explode().str.split("=")
    level_rows = np.repeat(np.arange(table.height), orders.list.len().to_numpy())
    positions = np.repeat(np.arange(len(levels)), levels.list.len().to_numpy())
    items, rows = Cells.of(levels.explode()), level_rows[positions]
    blank = table.mask(rows[items.where(lambda text: not text)])
    table.refuse(blank, column, ": a name cannot be blank.")
    is_turned = table.mask(rows[items.where(lambda text: "<" in text)])
    table.refuse(is_turned, column, ". Write an order with > and =, best first.")
    return Entries("rankings, best first", items, rows, positions, rows)


def as_rankings(table: Table, entries: Entries) -> Rankings:
    options = table.options
    if misplaced := options.given(*_FOR_PAIRS) + ["--ties half"] * (options.ties == "half"):
        raise InputError(f"{table.source} holds rankings, and {misplaced[0]} is for pairs.")
    facts = [column for column, role in table.roles.items() if role not in ("item", "position")]
    row_counts = read_counts(table, list(map(table.load, facts)))
    entries = entries.take(table.live[entries.rows])
    entries = replace(entries, items=one_spelling(table, entries.items))
    steps = np.diff(entries.ranking)
    if not ((steps > 0) | ((steps == 0) & (np.diff(entries.position) >= 0))).all():
        entries = entries.take(np.lexsort((entries.position, entries.ranking)))
    pairs = entries.ranking.astype(np.int64) * len(entries.items.values) + entries.items.codes
    if not (is_first := pl.Series(pairs).is_first_distinct().to_numpy()).all():
        where, name = table.at(entries.rows[at := is_first.argmin()]), entries.items[at][:80]
        raise InputError(f"{where} lists {name!r} a second time in one ranking.")
    entries = _without_ties(table, entries)
    table.leave_out(~table.mask(entries.rows), "no two items in order")

    starts, items = entries.starts, entries.items.codes
    count = np.ones(len(items)) if row_counts is None else row_counts[entries.rows]
    if (differs := count != np.repeat(count[starts[:-1]], np.diff(starts))).any():
        where = table.at(entries.rows[differs.argmax()])
        raise InputError(f"{where} has a count unlike the rest of its ranking.")
    subjects = subjects_named(table, without_unused(entries.items.values, items))
    placed = np.add.reduceat(~entries.is_last, starts[:-1], dtype=np.int64)
    if (placed < np.diff(starts) - 1).any():
        table.notes.append("Items tied for last stand below the others, in no order.")
    reading = table.reading(entries.layout)
    return Rankings(subjects, items, starts, count[starts[:-1]], placed, reading)


def _without_ties(table: Table, entries: Entries) -> Entries:
    """A tie for last place has a likelihood, that of the places above it. Other ties have none."""
    level = (np.diff(entries.ranking) == 0) & (np.diff(entries.position) == 0)
    if (tied := (np.append(level, False) | np.append(False, level)) & ~entries.is_last).any():
        if table.options.ties != "drop":
            where, name = table.at(entries.rows[at := tied.argmax()]), entries.items[at][:80]
            cause = f"{where} ties {name!r} above the last place, which plackett-luce forbids."
            raise Question.of(cause, "ties", drop="such items are left out")
        table.notes.append(f"Items left out of a ranking for a tie, as asked: {tied.sum():,}.")
        entries = entries.take(~tied)
    return entries.take(np.repeat(~entries.is_last[entries.starts[:-1]], np.diff(entries.starts)))

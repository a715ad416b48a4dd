"""Tables of rankings. Every layout is first unrolled to one entry for each item ranked."""

import numpy as np
import polars as pl

from chainproof.data.labels import without_unused
from chainproof.data.rankings import Rankings
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.game_details import read_counts
from chainproof.data.reading.options import Answers, Options, Question, either
from chainproof.data.reading.subjects import byes, one_spelling, subjects_named
from chainproof.data.reading.table import BLANKS, Cells, SourceTable, row_hashes, tidy
from chainproof.errors import InputError
from chainproof.runtime.arrays import Mask

_NO_ITEM: tuple[str, ...] = ("NA", "NaN", "N/A", "n/a", "#N/A", "NULL", "-", "DNF", "DNS")
_NO_ITEM += ("skipped", "undervote", "overvote")
_FOR_PAIRS = str.split("home at_home neutral covariate cluster results tie_count lower_wins")
# All who did not finish share one position, which ties them for last.
_POSITIONS = (
    BLANKS
    | dict.fromkeys(usual.UNFINISHED, np.finfo(float).max)
    | dict.fromkeys(("dns", "dnq"), np.nan)
)
_POSITIONS |= {f"{k}{ending}": k for k in range(1, 200) for ending in ("st", "nd", "rd", "th")}
_POSITION = pl.col("position")
# An entry comes from a row, and puts an item at a position in a ranking.
_ENTRY = ["row", "ranking", "position", "item"]


def read_rankings(table: SourceTable) -> Rankings | None:
    """The rankings in a table, or None if it has none of their layouts."""
    options = table.options
    if options.layout is not None:
        counted = table.find(usual.COUNTS, options.count)[:1]
        # A first column such as judge says whose ranking it is.
        counted += [0] * (table.keys.get(0) in usual.RANKING_IDS + usual.RESPONDENTS)
        if len(columns := [column for column in table.unused if column not in counted]) < 2:
            raise InputError(f"{table.source} has too few columns for a ranking.")
        return (_by_item if options.layout == "ranks" else _by_place)(table, columns)
    ids = [*map(table.named, options.ranking)] or table.find(usual.RANKING_IDS)[:1]
    items = table.find(usual.ITEMS, options.item)
    positions = table.find(usual.POSITIONS, options.position)
    if ids and items and positions:
        return _by_row(table, ids, items[0], positions)
    if options.given("ranking", "item", "position"):
        raise InputError("Give --ranking, --item and --position: not all have usual names.")
    places = {column: place for column in table.keys if (place := usual.place(table.keys[column]))}
    if len(set(places.values())) == len(places) > 1:
        _require_first_wins(table, columns := sorted(places, key=places.__getitem__))
        return _by_place(table, columns)
    orders = [column for column in table.find(usual.ORDERS) if table.matches(column, "[>=]").any()]
    return _by_signs(table, orders[0]) if orders else None


def _require_first_wins(table: SourceTable, columns: list[int]) -> None:
    """Columns such as choice1 and choice2 may only be what was shown, beside what was chosen."""
    a, b, *more = (table.headers[column] for column in columns)
    spare = [column for column in table.spare if column not in columns]
    numbered = {table.keys[column] for column in spare}
    has_sides = any(name.replace("1", "2") in numbered - {name} for name in numbered)
    if has_sides and not more and not np.isnan(table.coded(columns[0], {})).all():
        cause = f"{a!r} and {b!r} may hold the ranks of two sides, and not the items ranked."
        raise InputError(f"{cause} Give --a and --b, or --layout orders.")
    names = usual.WINNERS if more else usual.PLAIN_RESULTS + usual.CHOICES
    for column in table.find([*names, "best", "selected", "picked"]):
        name, is_other = table.headers[column], np.not_equal(*table.cells(columns[0], column).codes)
        answers: Answers = {"the columns are in order of merit": {"ignore": (name,)}}
        if not more:
            answers[f"{name!r} is the result"] = {"a": a, "b": b, "outcome": name}
        table.refuse(is_other, column, f", which is not its {a!r}.", answers)


def _by_row(table: SourceTable, ids: list[int], item: int, places: list[int]) -> Rankings:
    ways = {name: f"{name!r} is the result" for name in (table.headers[c] for c in places)}
    for other in places[1:]:
        gaps = table.coded(places[0], {}) - table.coded(other, {})
        table.refuse(abs(gaps) > 0, places, ". They disagree.", either("position", **ways))
    table.roles |= dict.fromkeys(ids, "ranking") | {item: "item", places[0]: "position"}
    positions = table.numbers(places[0], _POSITIONS)
    table.leave_out(np.isnan(positions), "no position")
    for column in (*ids, item):
        is_blank = table.cells(column).where(("", "NaN", "n/a", "N/A", "#N/A").__contains__)
        table.refuse(is_blank, column, ", which cannot be blank.")
    for column in table.find(usual.WINNERS):
        is_named = np.equal(*table.cells(item, column).codes)
        answers: Answers = {"the positions are right": {"ignore": (table.headers[column],)}}
        table.refuse(is_named & (positions > 1), [column, *places], ". They disagree.", answers)
    rows, items = np.flatnonzero(table.live), table.cells(item)
    rankings = _told_apart(table, ids, positions == 1)[rows]
    entries = pl.DataFrame(
        [rows, rankings, positions[rows], items.codes[rows]], _ENTRY, orient="col"
    )
    return _rankings(table, "one row for each item", items.values, _placed(table, entries))


def _told_apart(table: SourceTable, ids: list[int], is_first: Mask) -> pl.Series:
    """Each row's ranking. A season or a date splits rankings if each part has its own winner."""
    marks = [one_spelling(table, table.cells(c), table.live, are_subjects=False).codes for c in ids]
    for column in table.find(usual.SEASONS + usual.DATES + usual.RANKING_IDS):
        parts, name = row_hashes([*marks, table.cells(column).codes]), table.headers[column]
        if (n := parts.filter(table.live).n_unique()) == row_hashes(marks).filter(
            table.live
        ).n_unique():
            continue
        if n == parts.filter(table.live & is_first).n_unique():
            marks.append(table.cells(table.use("ranking", column)).codes)
        elif table.keys[column] in usual.SEASONS:
            first = table.headers[ids[0]]
            both: Options = {"ranking": (name,) if table.options.ranking else (first, name)}
            answers = {"those are separate rankings": both, "they are one": {"ignore": (name,)}}
            raise Question(f"Rows with the same {first!r} differ in {name!r}.", answers)
    return pl.DataFrame(marks).to_struct().rank("dense") if marks[1:] else pl.Series(marks[0])


def _by_place(table: SourceTable, columns: list[int]) -> Rankings:
    cells = table.cells(*(table.use("places", column) for column in columns))
    vacant = [text for text in _NO_ITEM if text in cells.values]
    table.notes += [f"{text} marks a place that nobody took." for text in vacant]
    rows, places = np.nonzero(~cells.where(lambda text: text in ("", *vacant)).T)
    entries = pl.DataFrame([rows, rows, places, cells.codes[places, rows]], _ENTRY, orient="col")
    return _rankings(table, "one column for each place", cells.values, entries)


def _by_item(table: SourceTable, columns: list[int]) -> Rankings:
    names = [table.headers[table.use("items", table.named(table.headers[c]))] for c in columns]
    ranks = np.column_stack([table.numbers(column, _POSITIONS) for column in columns])
    rows, items = np.nonzero((ranks >= 0) & table.live[:, None])
    entries = pl.DataFrame([rows, rows, ranks[rows, items], items], _ENTRY, orient="col")
    return _rankings(table, "one column for each item", names, _placed(table, entries))


def _placed(table: SourceTable, entries: pl.DataFrame) -> pl.DataFrame:
    """A position of 0 is no place, unless places count from 0."""
    if (way := table.options.placeholders) == "keep" or (entries["position"] > 0).all():
        return entries
    zeros = entries.group_by("ranking").agg(n=(_POSITION == 0).sum(), last=_POSITION.last() == 0)
    if not way and (zeros["n"] == 1).all() and not zeros["last"].all():
        answers = either("placeholders", keep="it came first", drop="it has no place")
        raise Question("Every ranking has one item at position 0.", answers)
    table.notes.append("Position 1 is the best, and 0 marks an item that was not ranked.")
    return entries.filter(_POSITION > 0)


def _by_signs(table: SourceTable, column: int) -> Rankings:
    """Cells such as A > B = C."""
    table.refuse(table.matches(column, "<"), column, ". Write an order with > and =, best first.")
    text = tidy(table.load(table.use("order", column))).str.replace_all("->", ">")
    orders = pl.DataFrame({"item": text.str.split(">")})
    levels = orders.with_row_index("row").explode("item").with_row_index("position")
    entries = levels.with_columns(pl.col("item").str.split("="), ranking="row").explode("item")
    items = Cells.of(entries["item"])
    is_blank = table.mask(entries["row"].filter(items.where("".__eq__)))
    table.refuse(is_blank, column, ": a name cannot be blank.")
    return _rankings(table, "best first", items.values, entries.with_columns(item=items.codes))


def _rankings(table: SourceTable, layout: str, names: list[str], entries: pl.DataFrame) -> Rankings:
    options, table.layout = table.options, f"rankings, {layout}"
    if misplaced := options.given(*_FOR_PAIRS) + ["--ties half"] * (options.ties == "half"):
        raise InputError(f"{table.source} holds rankings, and {misplaced[0]} is for pairs.")
    facts = [column for column, role in table.roles.items() if role not in ("item", "position")]
    row_counts = read_counts(table, list(map(table.load, facts)))
    entries = entries.filter(table.live[entries["row"]])
    items = Cells(names, entries["item"].to_numpy().astype(np.int32))
    if (is_bye := byes(table, items)).any():
        table.notes.append(f"A bye takes no place. Byes left out: {is_bye.sum():,}.")
    entries = entries.with_columns(item=one_spelling(table, items, ~is_bye).codes).filter(~is_bye)
    entries = entries.sort("ranking", "position", maintain_order=True)
    pairs = entries["ranking"].cast(pl.Int64) * len(names) + entries["item"]
    for again in entries.filter(~pairs.is_first_distinct())[:1].to_dicts():
        where, name = table.at(again["row"]), names[again["item"]][:80]
        raise InputError(f"{where} lists {name!r} a second time in one ranking.")
    entries = _without_ties(table, names, entries)
    table.leave_out(~table.mask(entries["row"]), "no place, or no two items in order")

    starts = np.flatnonzero(np.diff(entries["ranking"].cast(pl.Int64), prepend=-1, append=-1))
    codes, rows = entries["item"].to_numpy(writable=True), entries["row"].to_numpy()
    count = np.ones(len(rows)) if row_counts is None else row_counts[rows]
    counted = [column for column, role in table.roles.items() if role == "count"]
    differs = table.mask(rows[count != np.repeat(count[starts[:-1]], np.diff(starts))])
    table.refuse(differs, counted, ", a count unlike the rest of its ranking.")
    subjects = subjects_named(table, without_unused(names, codes))
    placed = np.add.reduceat(~entries["is_last"].to_numpy(), starts[:-1], dtype=np.int64)
    if (placed < np.diff(starts) - 1).any():
        table.notes.append("Items tied for last stand below the others, in no order.")
    return Rankings(subjects, codes, starts, count[starts[:-1]], placed, table.reading())


def _without_ties(table: SourceTable, names: list[str], entries: pl.DataFrame) -> pl.DataFrame:
    """A tie for last place has a likelihood, that of the places above it. Other ties have none."""
    entries = entries.with_columns(is_last=_POSITION.last().over("ranking") == _POSITION)
    is_level = (_POSITION.diff() == 0) & (pl.col("ranking").diff() == 0)
    is_tied = (is_level | is_level.shift(-1)).fill_null(False) & ~pl.col("is_last")
    if len(tied := entries.filter(is_tied)):
        if table.options.ties != "drop":
            where, name = table.at(tied["row"][0]), names[tied["item"][0]][:80]
            cause = f"{where} ties {name!r} above the last place, which plackett-luce forbids."
            raise Question(cause, either("ties", drop="such items are left out"))
        table.notes.append(f"Items left out of a ranking for a tie, as asked: {len(tied):,}.")
    return entries.filter(~is_tied).filter(~pl.col("is_last").first().over("ranking"))

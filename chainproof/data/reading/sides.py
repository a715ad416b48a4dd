"""Find the two sides of a table of pairs, and the columns that belong to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.table import Cells, Table, tidy
from chainproof.data.reading.vocabulary import key, orientation, pairs, side_pairs
from chainproof.errors import InputError
from chainproof.runtime.arrays import Indices


@dataclass(frozen=True)
class Sides:
    """`sign` is -1 where the user made the usual second side, such as Black, the side a.

    `is_clear` says whether a column with no mark, such as `wins`, is known to speak for a.
    """

    columns: tuple[int, int]
    keys: tuple[str, str]
    family: str | None
    sign: int
    is_clear: bool
    names: list[str]
    a: Indices
    b: Indices

    @property
    def a_won(self) -> bool:
        return self.family == "victory" and self.sign == 1


def find_sides(
    table: Table, options: ReadOptions, others: Sequence[tuple[str, str]] = ()
) -> Sides | None:
    """The sides given, or those with usual names, or with names among `others`."""
    sign, is_clear = 1, True
    family: str | None
    if options.winner is not None:
        first, second, family = options.winner, str(options.loser), "victory"
    elif options.a is not None:
        first, second = options.a, str(options.b)
        family, sign = orientation(key(first), key(second))
        if options.outcome or options.wins:
            family = None if family == "victory" else family
    elif found := _usual_pair(table, others):
        first, second, family = found
    else:
        return None
    columns = table.use("a", table.named(first)), table.use("b", table.named(second))
    if columns[0] == columns[1]:
        raise InputError(f"The two sides must be different columns, and both are {first!r}.")
    if family == "grid":
        is_clear = options.a is not None
    elif family == "venue" and (columns[0] > columns[1] or "opponent" in map(key, (first, second))):
        # A table that leads with the visitor may give results from either side.
        is_clear = options.a is not None and bool(options.given("outcome", "wins"))
    names, (a, b) = joint_cells(table, columns)
    keys = key(table.headers[columns[0]]), key(table.headers[columns[1]])
    return Sides(columns, keys, family, sign, is_clear, names, a, b)


def joint_cells(table: Table, columns: Sequence[int]) -> tuple[list[str], Indices]:
    """The distinct texts of several columns, and one row of codes for each column."""
    series = [table.series(column) for column in columns]
    if len({part.dtype for part in series}) > 1:
        series = [tidy(part) for part in series]
    cells = Cells.of(pl.concat(series))
    return cells.values, cells.codes.reshape(len(columns), table.height)


def find_partners(table: Table, sides: Sides, forms: list[str]) -> tuple[int, int] | None:
    """Two columns of these forms, one about a and one about b."""
    for form in forms:
        own = form.format(sides.keys[0]), form.format(sides.keys[1])
        marked = pairs(table.keys, [form], sides.family) if sides.family else ()
        for first, second in [own, *((pair.first, pair.second)[:: sides.sign] for pair in marked)]:
            if first in table.keys and second in table.keys and first not in sides.keys:
                return table.named(first), table.named(second)
    return None


def require_clear(table: Table, sides: Sides, column: int, more: str = "") -> None:
    if not sides.is_clear:
        first, second = (table.headers[side] for side in sides.columns)
        raise InputError(
            f"Is {table.headers[column]!r} from the side of {first!r} or of {second!r}? "
            f"Give --a {first} --b {second}{more}, or --a {second} --b {first}{more}."
        )


def require_two_names(table: Table, sides: Sides) -> None:
    for column, codes in zip(sides.columns, (sides.a, sides.b), strict=True):
        blank = Cells(sides.names, codes).where(lambda name: not name)
        table.refuse(blank, column, ": a name cannot be blank.")
    if (row := table.first(np.equal(sides.a, sides.b))) is not None:
        raise table.fault(row, f"compares {sides.names[sides.a[row]][:80]!r} with itself.")


def _usual_pair(
    table: Table, others: Sequence[tuple[str, str]]
) -> tuple[str, str, str | None] | None:
    # A winner and a loser settle more than a and b do, and less than a home side or a colour.
    rank = {"venue": 0, "colour": 0, "victory": 1}
    found = sorted(side_pairs(table.keys), key=lambda pair: rank.get(pair.family, 2))
    if "a" in table.keys and "b" in table.keys and "outcome" in table.keys:
        return "a", "b", "order"
    if found:
        return found[0].first, found[0].second, found[0].family
    return next(((*ends, None) for ends in others if set(ends) <= table.keys.keys()), None)

"""A win matrix: the cell in row i and column j counts i's wins over j."""

import re

import numpy as np

from chainproof.data.reading.games import MEETINGS, MIRROR_ANSWERS, Games
from chainproof.data.reading.options import Question
from chainproof.data.reading.table import BLANKS, Table, counts, is_flat
from chainproof.data.reading.vocabulary import RESULTS, is_usual_header, key
from chainproof.errors import InputError


def label_column(table: Table) -> int | None:
    """The first or last column, if most of the other columns are named after its cells."""
    columns = list(table.keys)
    is_square = table.has_header and not table.graph and 2 <= table.live.sum() <= len(columns) + 1
    for column in columns[:1] + columns[-1:] if is_square else ():
        # Results such as left and right name the other columns too.
        holds_results = table.keys[column] in RESULTS and (column or is_usual_header(table.headers))
        if not holds_results and is_flat(table.load(column)):
            labels = set(map(key, table.cells(column).values)) - {""}
            shared = [other for other in columns if table.keys[other] in labels]
            if column not in shared and len(shared) >= max(2, 2 * (len(columns) - 1) / 3):
                return column
    return None


def read_matrix(table: Table, labelled_by: int | None, needs_results: bool) -> Games:
    """Without a column of labels, the rows are in the order of the columns."""
    rows, options = np.flatnonzero(table.live), table.options
    columns = [c for c in table.unused if c != labelled_by and table.keys[c] != "total"]
    names = [table.headers[column] for column in columns]
    if labelled_by is not None:
        # A corner that speaks first of losing may label the rows, or the columns.
        if not options.rows and re.match("((?!win).)*(los|beaten|defeat)", table.keys[labelled_by]):
            cause = f"The win matrix is headed {table.headers[labelled_by][:80]!r}."
            raise Question.of(cause, "rows", losers="its rows lost", winners="its rows won")
        # A header may be respelt, as R turns JRSS-B into JRSS.B.
        place = {table.keys[c]: c for c in columns} | dict(zip(names, columns, strict=True))
        names = [table.cells(table.use("names", labelled_by))[row] for row in rows]
        own = [place.get(name, place.get(key(name), -1)) for name in names]
        table.refuse(table.mask(rows[np.less(own, 0)]), labelled_by, ", which has no column.")
        columns = own + sorted(set(columns) - set(own))
    if len({len(rows), len(columns), len(set(columns)), len(set(names))}) > 1:
        shape = f"{len(rows):,} rows, {len(set(columns)):,} columns and {len(set(names)):,} names"
        raise InputError(f"A win matrix has a row and a column for each name, not {shape}.")
    cell = np.empty((len(rows), len(rows)))
    for at, column in enumerate(columns):
        # The diagonal may hold anything.
        table.live[rows[at]] = False
        cell[:, at] = counts(table, table.use("opponents", column), BLANKS)[rows]
        table.live[rows[at]] = True
    np.fill_diagonal(np.nan_to_num(cell, copy=False), 0)
    layout, sign, what = "a win matrix", 1.0, "wins over"
    if not needs_results and options.mirrored != "keep" and (cell == cell.T).all():
        if not options.mirrored:
            raise Question.of("Each cell equals its mirror image.", "mirrored", **MIRROR_ANSWERS)
        layout, cell, what = MEETINGS, np.triu(cell), "games against"
    elif options.rows == "losers":
        sign, what = -1.0, "losses to"
    table.notes.append(f"Each cell counts its row's {what} its column. The diagonal is ignored.")
    a, b = np.array(np.nonzero(cell), np.int32)
    return Games(layout, names, a, b, np.full(len(a), sign), rows[a], cell[a, b])

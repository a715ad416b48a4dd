"""A win matrix: the cell in row i and column j counts i's wins over j."""

import numpy as np
from numpy.typing import NDArray

from chainproof.data.reading.games import Games
from chainproof.data.reading.numerals import counts
from chainproof.data.reading.table import Table, is_flat
from chainproof.data.reading.vocabulary import RESULTS, is_usual_header, key
from chainproof.errors import InputError


def label_column(table: Table) -> int | None:
    """The first or last column, if most of the other columns are named after its cells."""
    columns = table.columns
    if not 2 <= table.live.sum() <= len(columns) + 1:
        return None
    for column in (columns[0], columns[-1]):
        # Results such as left and right name the other columns too.
        holds_results = key(table.headers[column]) in RESULTS and is_usual_header(table.headers)
        if holds_results or not is_flat(table.load(column)):
            continue
        labels = {key(label) for label in table.present(table.cells(column))}
        matches = [other for other in columns if key(table.headers[other]) in labels]
        if column not in matches or not table.headers[column]:
            shared = len(set(matches) - {column})
            if shared >= 2 and 3 * shared >= 2 * (len(columns) - 1):
                return column
    return None


def read_matrix(table: Table, labelled_by: int | None) -> Games:
    """Without a column of labels, the rows are in the order of the columns."""
    rows = np.flatnonzero(table.live)
    opponents = [column for column in table.columns if column != labelled_by]
    opponents = [column for column in opponents if table.headers[column] not in ("", "Total")]
    if labelled_by is None:
        names = [table.headers[column] for column in opponents]
    else:
        cells = table.cells(table.use("winners", labelled_by))
        names = [cells[row] for row in rows.tolist()]
        opponents = _in_order_of(table, names, rows, opponents)
    if len(rows) != len(opponents) or len(set(names)) < len(names):
        raise InputError(
            f"A win matrix has one row and one column for each subject, and {table.source} has "
            f"{len(rows):,} rows, {len(opponents):,} columns and {len(set(names)):,} names."
        )
    wins = np.empty((len(rows), len(rows)))
    for loser, column in enumerate(opponents):
        # The diagonal may hold anything.
        table.live[rows[loser]] = False
        wins[loser] = counts(table, table.use("losers", column), optional=True)[rows]
        table.live[rows[loser]] = True
    np.fill_diagonal(wins, 0)
    a, b = (side.astype(np.int32) for side in np.nonzero(wins.T > 0))
    table.notes.append("Each cell counts its row's wins over its column. The diagonal is ignored.")
    return Games("a win matrix", names, a, b, np.ones(len(a)), rows[a], wins[b, a])


def _in_order_of(table: Table, names: list[str], rows: NDArray, columns: list[int]) -> list[int]:
    """Each name's column. A header may be respelt, as R turns `JRSS-B` into `JRSS.B`."""
    by_key = {key(table.headers[column]): column for column in columns}
    by_header = {table.headers[column]: column for column in columns}
    ordered: dict[int, None] = {}
    for name, row in zip(names, rows, strict=True):
        column = by_header.get(name, by_key.get(key(name)))
        if column is None or column in ordered:
            raise table.fault(row, f"is for {name[:80]!r}, which has no column of its own.")
        ordered[column] = None
    return [*ordered, *(column for column in columns if column not in ordered)]

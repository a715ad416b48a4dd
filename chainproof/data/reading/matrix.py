"""A win matrix: the cell in row i and column j counts i's wins over j."""

import re

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.games import MEETINGS, MIRROR_ANSWERS
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.subjects import byes
from chainproof.data.reading.table import BLANKS, Cells, Table, is_flat
from chainproof.data.reading.vocabulary import key
from chainproof.errors import InputError


def label_column(table: Table) -> int | None:
    """The first or last column, if most of the other columns are named after its cells."""
    columns = list(table.keys)
    is_square = table.has_header and not table.graph and 2 <= table.live.sum() <= len(columns) + 1
    for column in columns[:1] + columns[-1:] if is_square else ():
        # Results such as left and right name the other columns too.
        has_sides = column or usual.is_usual_header(table.headers)
        if not (has_sides and table.keys[column] in usual.RESULTS) and is_flat(table.load(column)):
            labels = set(map(key, table.cells(column).values)) - {""}
            shared = [other for other in columns if table.keys[other] in labels]
            if column not in shared and len(shared) >= max(2, 2 * (len(columns) - 1) / 3):
                return column
    return None


def read_matrix(table: Table, labelled_by: int | None, needs_results: bool) -> tuple:
    """The games and their rows. With no labels, the rows are in the order of the columns."""
    options, corner = table.options, "" if labelled_by is None else table.headers[labelled_by]
    columns = [c for c in table.unused if c != labelled_by and table.keys[c] != "total"]
    is_bye = byes(table, Cells(table.headers, np.array(columns, np.int32)))
    if labelled_by is not None:
        table.leave_out(byes(table, table.cells(labelled_by)), "a bye")
    elif table.live.sum() == len(columns):
        table.leave_out(table.mask(np.flatnonzero(table.live)[is_bye]), "a bye")
    rows, columns = np.flatnonzero(table.live), np.compress(~is_bye, columns).tolist()
    names = [table.headers[column] for column in columns]
    table.notes += ["Wins over a bye are not counted."] * bool(is_bye.any())
    if labelled_by is not None:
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
        cell[:, at] = table.counts(table.use("opponents", column), BLANKS)[rows]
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


def _unclear_heading(table: Table, corner: str) -> str:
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

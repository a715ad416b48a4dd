"""Tables with a pair in each row, and results, scores or counts of wins beside it."""

from dataclasses import replace

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.reading.agreement import agreed, outcomes, require_no_dissent
from chainproof.data.reading.game_details import read_counts, read_home
from chainproof.data.reading.mirrors import leave_out_mirrors
from chainproof.data.reading.non_games import leave_out_duplicates
from chainproof.data.reading.options import Question
from chainproof.data.reading.result_columns import find_results
from chainproof.data.reading.results import Results
from chainproof.data.reading.subjects import Sides

# The layout of games whose outcomes mean nothing.
MEETINGS = "who met whom"
_ROLES = {"score_a": "a's score", "score_b": "b's score", "wins": "a's wins", "losses": "b's wins"}
_LAYOUTS = {"": "a winner and a loser", "score_a": "two scores", "wins": "counts of results"}


def read_pairs(sides: Sides, needs_results: bool) -> tuple[Comparisons, np.ndarray]:
    """The games, and the row that each comes from."""
    # The names are sorted, so a blank one has the code 0.
    table, blank = sides.table, -1 if sides.names[0] else 0
    table.leave_out((sides.a == sides.b) & (sides.a != blank), "a subject against itself")
    if sides.keys == ("winner", "loser") and not table.graph:
        # Other layouts have a column of results, in which a second header is refused.
        is_a, is_b = table.cells(*sides.columns).where(lambda name: name.lower() in sides.keys)
        table.refuse(is_a & is_b, sides.columns[0], ": a second header, unlike the first.")
    found = find_results(sides, needs_results)
    try:
        chosen, won = agreed(sides, found)
        require_no_dissent(sides, chosen, won)
        results = outcomes(sides, chosen, won)
        table.layout = _LAYOUTS.get([*chosen[0].columns, ""][0], "two sides and a result")
    except Question as doubt:
        # Who met whom does not depend on who won, but it does on what counts the games.
        counted = [first for first, *_ in found if first.kind == "counts"]
        if needs_results or table.options.ties or (counted and (found[1:] or sides.is_clear)):
            raise
        table.notes += [f"Who won was not read. {doubt}"] if found else []
        said = [first.values for first, *_ in found if first.kind != "ties"]
        met = Results("signs", {}, 0 * np.fmax.reduce(said) if said else np.zeros(table.height))
        chosen, results, table.layout = [], [*counted, met][0], MEETINGS
    for each in (*chosen, results):
        for role, column in each.columns.items():
            table.use("ties" if role.startswith("tie") else _ROLES.get(role, role), column)
        if each.cells and each.kind in ("signs", "levels"):
            table.meanings = table.meanings or each.cells.meanings(each.values, table.live)
    values, tally = results.values, results.tally
    table.leave_out(np.isnan(values), "no result")
    for column, codes in zip(sides.columns, (sides.a, sides.b), strict=True):
        table.refuse(codes == blank, column, ": a name cannot be blank.")
    sides.leave_out_strays()

    count = read_counts(table, [sides.a, sides.b, values], tally)
    totals = [count] if tally is None else [count, tally.sum(axis=1), tally[:, 1]]
    leave_out_duplicates(sides)
    leave_out_mirrors(sides, [read_home(table), *(each.values for each in chosen)], totals)
    if results.kind == "shares":
        table.notes.append("A fraction is a's share of one win, and b has the rest.")
        table.splits_games = bool((np.abs(values) < 1).any())
        tally = np.nan_to_num(np.column_stack([1 + values, 0 * values, 1 - values]) / 2)
    games = Comparisons(tuple(sides.names), sides.a, sides.b, values, count)
    if tally is None:
        return games, np.arange(table.height)
    rows, kinds = np.nonzero(tally)
    count = tally[rows, kinds] * (1 if count is None else count[rows])
    return replace(games.take(rows), outcome=1 - kinds.astype(np.int8), count=count), rows

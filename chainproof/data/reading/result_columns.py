"""Find every column, or pair of columns, that looks like a result."""

import contextlib
from dataclasses import replace

import numpy as np

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.agreement import Readings
from chainproof.data.reading.non_games import leave_out_placeholders, leave_out_unplayed
from chainproof.data.reading.results import ResultColumn, Results
from chainproof.data.reading.subjects import Sides
from chainproof.data.reading.table import BLANKS, SourceTable
from chainproof.errors import InputError

_FLAGS = usual.TRUTH | dict.fromkeys(usual.NO_VALUE, 0) | dict.fromkeys(("x", "tie", "draw"), 1)
_NO_RECORD = "they count each row's games and are no running record"


def find_results(sides: Sides, is_needed: bool) -> list[Readings]:
    """The readings of what the options name, or else of all that looks like a result."""
    table, options = sides.table, sides.table.options
    leave_out_unplayed(sides)
    if options.wins:
        return [[_tally(table, [table.named(options.wins), table.named(options.losses)])]]
    if options.score_a:
        found = [[_scores(sides, [table.named(options.score_a), table.named(options.score_b)])]]
    elif options.outcome:
        found = [ResultColumn(sides, table.named(options.outcome), options.results).readings(True)]
    else:
        found = _usual_results(sides, is_needed)
    for scores in [first for first, *_ in found if first.kind == "margins"][:1]:
        leave_out_placeholders(sides, scores, [each for each, *_ in found if each is not scores])
    if options.lower_wins:
        if not (scored := [each for each in found if each[0].kind in ("margins", "levels")]):
            raise InputError(f"--lower-wins needs scores, and none were found in {table.source}.")
        for readings in scored:
            readings[:] = [each.negated() for each in readings]
    for column in _tie_columns(table) if all(first.tally is None for first, *_ in found) else ():
        flags = table.coded(column, _FLAGS)
        if not usual.TIE_COLUMN.fullmatch(table.keys[column]):
            # Among ways to win, such as KO, only a draw is a tie.
            is_draw = table.matches(column, usual.A_DRAW)
            flags = is_draw | (flags == 1) if is_draw.any() else flags
        is_flag = np.isin(flags, (0, 1))
        # A draw may also be a price, or the size of a tournament.
        if is_flag.mean() >= 0.5 or options.tie_count:
            is_wrong = ~is_flag & (table.keys[column] not in usual.RESULTS)
            table.refuse(is_wrong, column, ", where true or false is needed.")
            found.append([Results("ties", {"tie_count": column}, np.where(flags == 1, 0, np.nan))])
    return found


def _usual_results(sides: Sides, is_needed: bool) -> list[Readings]:
    table, is_victory = sides.table, sides.family == "victory"
    found = [[_scores(sides, pair)] for pair in sides.partners(usual.SCORES)]
    # Beside a result, wins may be a side's record so far, and points its ranking.
    for pair in sides.partners([] if is_victory else usual.WINS):
        found.append([_unless_running(_tally(table, pair), sides.cells.codes)])
    for pair in filter(lambda pair: pair[1:], map(table.find, usual.WINS_AND_LOSSES)):
        found.append(_unless_running(_tally(table, pair), sides.a[None]).from_either(sides))
    for pair in sides.partners(usual.POINTS):
        with contextlib.suppress(InputError):
            found.append([replace(_scores(sides, pair), is_vague=True)])
    if is_victory and not ("tie" in sides.keys[0] and (found or not table.options.winner)):
        found.insert(0, [Results("victories", {}, np.full(table.height, float(sides.sign)))])
    taken = {column for first, *_ in found for column in first.columns.values()}
    taken |= set(table.find(usual.WINNERS + usual.LOSERS if is_victory else ()))
    columns = [c for c in table.find([*usual.RESULTS, *sides.spoken_for]) if c not in taken]
    for column in columns:
        # What the options say of results is for the most usual column.
        coding = table.options.results if column == columns[0] else None
        is_last_hope = is_needed and not found and column == columns[-1]
        if readings := ResultColumn(sides, column, coding).readings(bool(coding) or is_last_hope):
            is_plain = table.keys[column] in usual.PLAIN_RESULTS
            found.append([replace(r, is_vague=bool(r.words) and not is_plain) for r in readings])
    # Beside a sure result, fractions under names such as home_win are forecasts or odds.
    plain = [each for each in found if each[0].tally is None or not (each[0].tally % 0.5).any()]
    is_sure = any(not (r.words or r.is_vague or r.kind == "ties") for r, *_ in plain)
    return plain if is_sure else found


def _unless_running(counted: Results, owners: np.ndarray) -> Results:
    """A running record grows by one from row to row: a's games, or else each side's wins."""
    tally, subjects = np.asarray(counted.tally)[:10_000], owners[:, :10_000].T.ravel()
    values = tally[:, ::2].ravel() if len(owners) > 1 else tally.sum(axis=1)
    rows = np.argsort(subjects, kind="stable")
    steps = np.diff(values[rows])[np.diff(subjects[rows]) == 0]
    rising = max(np.sum(steps == 1), np.sum(steps == -1)) / max(len(steps), 1)
    is_steady = len(steps) >= 6 and np.ptp(values) >= 3 and {*steps} in ({0, 1}, {0, -1})
    is_running = len(steps) >= 3 and rising > (0.25 if is_steady else 0.75)
    return counted.supposing(_NO_RECORD) if is_running else counted


def _tally(table: SourceTable, pair: list[int]) -> Results:
    ties = _tie_columns(table, *usual.TIE_COUNTS)
    wins, losses, *tied = (table.numbers(column, BLANKS | usual.TRUTH) for column in pair + ties)
    for column, own, other in ((pair[0], wins, losses), (pair[1], losses, wins)):
        table.refuse(np.isnan(own) & ~np.isnan(other), column, ", where a count is needed.")
    tally = np.nan_to_num(np.column_stack([wins, np.nansum([0 * wins, *tied], axis=0), losses]))
    columns = {"wins": pair[0], "losses": pair[1]} | {f"ties {tie}": tie for tie in ties}
    values = np.where(tally.any(axis=1), tally[:, 0] - tally[:, 2], np.nan)
    return Results("counts", columns, values, tally=tally, is_vague=tally.sum(axis=1).max() > 1)


def _tie_columns(table: SourceTable, *more: str) -> list[int]:
    given = [table.named(name) for name in table.options.tie_count]
    return given or table.find([*filter(usual.TIE_COLUMN.fullmatch, table.keys.values()), *more])


def _scores(sides: Sides, pair: list[int]) -> Results:
    table = sides.table
    a, b = points = np.array([table.numbers(column, BLANKS, signed=True) for column in pair])
    with np.errstate(over="ignore"):
        margins = a - b
    table.refuse(np.isinf(margins), pair[0], ", which is too large a score.")
    return Results("margins", {"score_a": pair[0], "score_b": pair[1]}, margins, points=points.T)

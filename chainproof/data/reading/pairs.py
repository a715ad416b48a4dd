"""Tables with a pair in each row, and results, scores or counts of wins beside it."""

import contextlib
import re
from dataclasses import replace

import numpy as np
import polars as pl

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.agreement import Readings, agreed, outcomes, require_no_dissent
from chainproof.data.reading.games import MEETINGS, MIRROR_ANSWERS, Games, read_counts, read_home
from chainproof.data.reading.options import Question
from chainproof.data.reading.results import ResultColumn, Results, is_chess
from chainproof.data.reading.subjects import Sides
from chainproof.data.reading.table import (
    BLANKS,
    Table,
    coded,
    counts,
    is_flat,
    numbers,
    row_hashes,
    tidy,
)
from chainproof.errors import InputError

_ROLES = {"score_a": "a's score", "score_b": "b's score", "wins": "a's wins", "losses": "b's wins"}
_LAYOUTS = {"": "a winner and a loser", "score_a": "two scores", "wins": "counts of results"}
_FLAGS = usual.TRUTH | dict.fromkeys(usual.NO_VALUE, 0) | dict.fromkeys(("x", "tie", "draw"), 1)
_NO_RECORD = "they count each row's games and are no running record"
_OF_A_GAME = "(?i)((match|game|fixture|event|status)[ _])?"
# Fewer rows than this may all mirror each other by chance.
_FEWEST_SURE = 10


def read_pairs(sides: Sides, needs_results: bool) -> Games:
    # The names are sorted, so a blank one has the code 0.
    table, blank = sides.table, -1 if sides.names[0] else 0
    table.leave_out((sides.a == sides.b) & (sides.a != blank), "a subject against itself")
    if sides.keys == ("winner", "loser") and not table.graph:
        # Other layouts have a column of results, in which a second header is refused.
        is_a, is_b = table.cells(*sides.columns).where(lambda name: name.lower() in sides.keys)
        table.refuse(is_a & is_b, sides.columns[0], ": a second header, unlike the first.")
    found = _find_results(sides, needs_results)
    try:
        chosen, won = agreed(sides, found)
        require_no_dissent(sides, chosen, won)
        results = outcomes(sides, chosen, won)
        layout = _LAYOUTS.get([*chosen[0].columns, ""][0], "two sides and a result")
    except Question as doubt:
        # Who met whom does not depend on who won, but it does on what counts the games.
        counted = [first for first, *_ in found if first.kind == "counts"]
        if needs_results or table.options.ties or (counted and (found[1:] or sides.is_clear)):
            raise
        table.notes += [f"Who won was not read. {doubt}"] if found else []
        said = [first.values for first, *_ in found if first.kind != "ties"]
        met = Results("signs", {}, 0 * np.fmax.reduce(said) if said else np.zeros(table.height))
        chosen, results, layout = [], [*counted, met][0], MEETINGS
    for each in (*chosen, results):
        for role, column in each.columns.items():
            table.use("ties" if role.startswith("tie") else _ROLES.get(role, role), column)
        if each.cells and each.kind in ("signs", "levels"):
            table.meanings = table.meanings or each.cells.meanings(each.values, table.live)
    values, tally = results.values, results.tally
    table.leave_out(np.isnan(values), "no result")
    for column, codes in zip(sides.columns, (sides.a, sides.b), strict=True):
        table.refuse(codes == blank, column, ": a name cannot be blank.")

    # Beside counts of wins, a column called count is their total, unless they share out one game.
    is_counted = tally is None or table.options.count or tally[table.live].sum(axis=1).max() < 1.02
    count = read_counts(table, [sides.a, sides.b, values]) if is_counted else None
    totals = [count] if tally is None else [count, tally.sum(axis=1), tally[:, 1]]
    _leave_out_mirrors(sides, [read_home(table), *(each.values for each in chosen)], totals)
    if results.kind == "shares":
        table.notes.append("A fraction is a's share of one win, and b has the rest.")
        tally = np.nan_to_num(np.column_stack([1 + values, 0 * values, 1 - values]) / 2)
    if tally is None:
        return Games(layout, sides.names, sides.a, sides.b, values, np.arange(table.height), count)
    rows, kinds = np.nonzero(tally)
    count = tally[rows, kinds] * (1 if count is None else count[rows])
    return Games(layout, sides.names, sides.a[rows], sides.b[rows], 1.0 - kinds, rows, count)


def _find_results(sides: Sides, is_needed: bool) -> list[Readings]:
    """The readings of what the options name, or else of all that looks like a result."""
    table, options = sides.table, sides.table.options
    # A word such as postponed outranks the zeros that stand in for a score.
    words = "|".join(word for word in usual.UNPLAYED if word not in str(options.results).casefold())
    has_spare = table.unused[1:] or sides.family == "victory"
    for column in table.find(usual.RESULTS + usual.STATUSES) if has_spare else ():
        if not table.load(column).dtype.is_numeric():
            texts = {*(cells := table.cells(column)).values} - {*sides.names}
            said = {t for t in texts if re.fullmatch(rf"{_OF_A_GAME}({words})( \(.*\))?", t)}
            table.leave_out(cells.where(said.__contains__), "no result")
    if options.wins:
        return [[_tally(table, [table.named(options.wins), table.named(options.losses)])]]
    if options.score_a:
        found = [[_scores(sides, [table.named(options.score_a), table.named(options.score_b)])]]
    elif options.outcome:
        found = [ResultColumn(sides, table.named(options.outcome), options.results).readings(True)]
    else:
        found = _usual_results(sides, is_needed)
    for scores in [first for first, *_ in found if first.kind == "margins"][:1]:
        _leave_out_fixtures(table, scores)
    if options.lower_wins:
        if not (scored := [each for each in found if each[0].kind in ("margins", "levels")]):
            raise InputError(f"--lower-wins needs scores, and none were found in {table.source}.")
        for readings in scored:
            readings[:] = [each.negated() for each in readings]
    for column in _tie_columns(table) if all(first.tally is None for first, *_ in found) else ():
        flags = coded(table, column, _FLAGS)
        if not usual.TIE_COLUMN.fullmatch(table.keys[column]):
            # Among ways to win, such as KO, only a draw is a tie.
            is_draw = tidy(table.series(column)).str.contains(usual.A_DRAW).to_numpy()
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
        counted = _tally(table, pair)
        subjects = np.column_stack([sides.a[:10_000], sides.b[:10_000]]).ravel()
        steps = _steps(subjects, wins := np.asarray(counted.tally)[:10_000, ::2].ravel())
        is_running = len(steps) >= 6 and np.ptp(wins) >= 3 and {*steps} in ({0, 1}, {0, -1})
        is_running = is_running and abs(steps.mean()) > 0.25
        found.append([counted.supposing(_NO_RECORD) if is_running else counted])
    for pair in filter(lambda pair: pair[1:], map(table.find, usual.WINS_AND_LOSSES)):
        counted = _tally(table, pair)
        steps = _steps(sides.a[:10_000], np.asarray(counted.tally)[:10_000].sum(axis=1))
        if len(steps) >= 3 and max((steps == 1).mean(), (steps == -1).mean()) > 0.75:
            counted = counted.supposing(_NO_RECORD)
        found.append(counted.from_either(sides))
    for pair in sides.partners(usual.POINTS):
        with contextlib.suppress(InputError):
            found.append([replace(_scores(sides, pair), is_vague=True)])
    if is_victory and not ("tie" in sides.keys[0] and found):
        found.insert(0, [Results("victories", {}, np.full(table.height, float(sides.sign)))])
    taken = {column for first, *_ in found for column in first.columns.values()}
    taken |= set(table.find([*usual.WINNERS, "loser"] if is_victory else ()))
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


def _steps(subjects: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How a value changes from one row of a subject to its next."""
    rows = np.argsort(subjects, kind="stable")
    return np.diff(values[rows])[np.diff(subjects[rows]) == 0]


def _scores(sides: Sides, pair: list[int]) -> Results:
    table = sides.table
    a, b = (numbers(table, column, BLANKS) for column in pair)
    with np.errstate(over="ignore"):
        margins = a - b
    # Where no game is decided by a negative score, one such as -1 to -1 stands for none.
    if table.first((is_negative := (a < 0) | (b < 0)) & (abs(margins) > 0)) is None:
        margins[is_negative] = np.nan
    is_nil = (a == 0) & (b == 0)
    if is_nil.any() and is_chess(sides, np.column_stack([a, b])[table.live]):
        margins[is_nil] = np.nan
    table.refuse(np.isinf(margins), pair[0], ", which is too large a score.")
    return Results("margins", {"score_a": pair[0], "score_b": pair[1]}, margins)


def _leave_out_fixtures(table: Table, scores: Results) -> None:
    """A score of 0-0 is no result beside a sign of that, if no row with another score has it."""
    is_nil = (scores.values == 0) & table.live
    if is_nil.any() and "score_a" in scores.columns:
        is_nil &= numbers(table, scores.columns["score_a"], BLANKS) == 0
    rows, words = np.flatnonzero(is_nil), "|".join(usual.UNPLAYED | usual.TO_COME)
    for column in table.unused if len(rows) else ():
        name, series = table.keys[column], table.load(column)
        sign = rf"^{_OF_A_GAME}({words})\b"
        if usual.PLAYED_FLAGS.fullmatch(name):
            sign = "(?i)^(false|f|no|n|0)$"
        elif name.removeprefix("is") in usual.UNPLAYED:
            sign = "(?i)^(true|t|yes|y|1|x)$"
        elif series.dtype.is_numeric():
            continue
        if is_flat(series) and tidy(series.gather(rows)).str.contains(sign).any():
            is_marked = (text := tidy(series)).str.contains(sign).to_numpy()
            is_played = text.is_in(text.filter(abs(scores.values) > 0).implode()).to_numpy()
            table.leave_out(is_nil & is_marked & ~is_played, "no result")


def _tally(table: Table, pair: list[int]) -> Results:
    ties = _tie_columns(table, "d", "t")
    wins, losses, *tied = (counts(table, column, BLANKS | usual.TRUTH) for column in pair + ties)
    for column, own, other in ((pair[0], wins, losses), (pair[1], losses, wins)):
        table.refuse(np.isnan(own) & ~np.isnan(other), column, ", where a count is needed.")
    tally = np.nan_to_num(np.column_stack([wins, np.nansum([0 * wins, *tied], axis=0), losses]))
    columns = {"wins": pair[0], "losses": pair[1]} | {f"ties {tie}": tie for tie in ties}
    values = np.where(tally.any(axis=1), tally[:, 0] - tally[:, 2], np.nan)
    return Results("counts", columns, values, tally=tally, is_vague=tally.sum(axis=1).max() > 1)


def _tie_columns(table: Table, *more: str) -> list[int]:
    given = [table.named(name) for name in table.options.tie_count]
    return given or table.find([*filter(usual.TIE_COLUMN.fullmatch, table.keys.values()), *more])


def _leave_out_mirrors(sides: Sides, signed: list, counts: list) -> None:
    """A row's mirror image has the sides swapped, `signed` negated, and its counts and date."""
    table, way, is_log = sides.table, sides.table.options.mirrored, sides.family == "view"
    signed, counts = ([each for each in given if each is not None] for given in (signed, counts))
    dates, ids = table.find(usual.DATES), table.find(usual.GAME_IDS)
    ids += [c for c in table.find(["id"]) if table.load(c).head(20_000).is_duplicated().any()]
    # With no date or id, only a table that is mirrored throughout is in doubt.
    is_even = signed and 2 * ((sides.a > sides.b) & table.live).sum() == table.live.sum()
    has_signs = dates or ids or counts[1:] or (is_even and not table.graph)
    # Home and away, or winner and loser, are not two views of one game.
    may_be_log = sides.family in (None, "order", "grid") and has_signs
    if way == "keep" or not (way or is_log or may_be_log):
        return

    def mirrors(rows: np.ndarray) -> np.ndarray:
        """Those of these rows that mirror another, if that is too many for chance."""
        a, b = sides.a[rows], sides.b[rows]
        pair = np.minimum(a, b) * np.int64(len(sides.names)) + np.maximum(a, b)
        marks = [table.load(column).gather(rows) for column in dates]
        for own in (table.load(column).gather(rows) for column in ids):
            # A number that several pairs share counts each side's own games, and identifies none.
            marks += [own] * (own.n_unique() == pl.DataFrame({"id": own, "of": pair}).n_unique())
        facts = [v[rows] * np.sign(b - a) + 0.0 for v in signed] + [v[rows] for v in counts]
        frame = pl.DataFrame({"game": row_hashes([pair, *marks, *facts]), "side": a > b})
        frame = frame.select("game", turn=pl.int_range(pl.len()).over("game", "side"))
        found = rows[frame.is_duplicated().to_numpy() & (a > b)]
        is_most = 3 * len(found) >= (np.isin(b, a).sum() if is_log else len(rows))
        is_table = is_most and (marks or counts[1:]) and not frame["turn"].max()
        if is_even and 2 * len(found) == len(rows):
            is_table = is_table or len(rows) >= _FEWEST_SURE or len(np.unique(pair)) >= 3
        return found if way or is_table or (is_log and (marks or is_most)) else found[:0]

    # The rows of some pairs show whether a long table needs the whole search.
    live = np.flatnonzero(table.live)
    some = live[(sides.a[live] + sides.b[live]) % (len(live) // 20_000 + 1) == 0]
    found = mirrors(live) if way or not len(some) or len(mirrors(some)) else live[:0]
    is_whole = is_log and signed and not counts and 2 * len(found) == len(live) >= _FEWEST_SURE
    # A column that was not understood may be what tells two games apart.
    if len(found) and not way and not (is_whole and (dates or set(table.unused) <= set(ids))):
        cause = f"{table.at(found[0])} mirrors another row. Such pairs of rows: {len(found):,}."
        raise Question.of(cause, "mirrored", **MIRROR_ANSWERS)
    table.leave_out(table.mask(found), "the same game from the other side")

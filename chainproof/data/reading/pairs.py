"""Tables with a pair in each row, and results, scores or counts of wins beside it."""

import contextlib
import re
from dataclasses import replace

import numpy as np
import polars as pl

from chainproof.data.comparisons import Comparisons
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.agreement import Readings, agreed, outcomes, require_no_dissent
from chainproof.data.reading.games import MEETINGS, MIRROR_ANSWERS, read_counts, read_home
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.results import ResultColumn, Results, is_chess
from chainproof.data.reading.subjects import Sides
from chainproof.data.reading.table import BLANKS, Table, is_flat, row_hashes, tidy
from chainproof.errors import InputError
from chainproof.runtime.arrays import Mask

_ROLES = {"score_a": "a's score", "score_b": "b's score", "wins": "a's wins", "losses": "b's wins"}
_LAYOUTS = {"": "a winner and a loser", "score_a": "two scores", "wins": "counts of results"}
_FLAGS = usual.TRUTH | dict.fromkeys(usual.NO_VALUE, 0) | dict.fromkeys(("x", "tie", "draw"), 1)
_NO_RECORD = "they count each row's games and are no running record"
_OF_A_GAME = "(?i)((match|game|fixture|event|status)[ _])?"
_DAY = r"^(\d{4}\D\d\d\D\d\d)"
_NOTHING = [*usual.NO_VALUE, "0", "tba", "tbc"]
# Fewer rows than this may all mirror each other by chance.
_FEWEST_SURE = 10
_MOST = 0.8
# The first five digits of a Unix time change about once a day, whatever its unit.
_TIME_OF_DAY = r"[T ]?\d\d?:\d\d.*|^(\d{5})\d{5}.*"


def read_pairs(sides: Sides, needs_results: bool) -> tuple[Comparisons, np.ndarray]:
    """The games, and the row that each comes from."""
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

    # Beside counts of wins, a column called count is their total, unless they share out one game.
    is_counted = tally is None or table.options.count or tally[table.live].sum(axis=1).max() < 1.02
    count = read_counts(table, [sides.a, sides.b, values]) if is_counted else None
    totals = [count] if tally is None else [count, tally.sum(axis=1), tally[:, 1]]
    _leave_out_mirrors(sides, [read_home(table), *(each.values for each in chosen)], totals)
    if results.kind == "shares":
        table.notes.append("A fraction is a's share of one win, and b has the rest.")
        tally = np.nan_to_num(np.column_stack([1 + values, 0 * values, 1 - values]) / 2)
    games = Comparisons(tuple(sides.names), sides.a, sides.b, values, count)
    if tally is None:
        return games, np.arange(table.height)
    rows, kinds = np.nonzero(tally)
    count = tally[rows, kinds] * (1 if count is None else count[rows])
    return replace(games.take(rows), outcome=1 - kinds.astype(np.int8), count=count), rows


def _find_results(sides: Sides, is_needed: bool) -> list[Readings]:
    """The readings of what the options name, or else of all that looks like a result."""
    table, options = sides.table, sides.table.options
    _leave_out_unplayed(sides)
    if options.wins:
        return [[_tally(table, [table.named(options.wins), table.named(options.losses)])]]
    if options.score_a:
        found = [[_scores(sides, [table.named(options.score_a), table.named(options.score_b)])]]
    elif options.outcome:
        found = [ResultColumn(sides, table.named(options.outcome), options.results).readings(True)]
    else:
        found = _usual_results(sides, is_needed)
    for scores in [first for first, *_ in found if first.kind == "margins"][:1]:
        _leave_out_fixtures(table, scores, [first for first, *_ in found if first is not scores])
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


def _tally(table: Table, pair: list[int]) -> Results:
    ties = _tie_columns(table, "d", "t")
    wins, losses, *tied = (table.counts(column, BLANKS | usual.TRUTH) for column in pair + ties)
    for column, own, other in ((pair[0], wins, losses), (pair[1], losses, wins)):
        table.refuse(np.isnan(own) & ~np.isnan(other), column, ", where a count is needed.")
    tally = np.nan_to_num(np.column_stack([wins, np.nansum([0 * wins, *tied], axis=0), losses]))
    columns = {"wins": pair[0], "losses": pair[1]} | {f"ties {tie}": tie for tie in ties}
    values = np.where(tally.any(axis=1), tally[:, 0] - tally[:, 2], np.nan)
    return Results("counts", columns, values, tally=tally, is_vague=tally.sum(axis=1).max() > 1)


def _tie_columns(table: Table, *more: str) -> list[int]:
    given = [table.named(name) for name in table.options.tie_count]
    return given or table.find([*filter(usual.TIE_COLUMN.fullmatch, table.keys.values()), *more])


def _scores(sides: Sides, pair: list[int]) -> Results:
    table = sides.table
    a, b = points = np.array([table.numbers(column, BLANKS) for column in pair])
    with np.errstate(over="ignore"):
        margins = a - b
    table.refuse(np.isinf(margins), pair[0], ", which is too large a score.")
    # Unless other negative scores decide games, one such as -1 may stand for none.
    if (is_negative := (points < 0).any(axis=0)).any():
        decides = is_negative & (abs(margins) > 0)
        is_real = ((points < 0) & ~np.isin(points, (-1, *usual.NO_ANSWER))).any(axis=0)
        is_in_doubt = table.first(decides & is_real) is None
        if table.first(decides) is None or (is_in_doubt and _are_none(table, decides, pair)):
            margins[is_negative] = np.nan
    if (is_nil := ~points.any(axis=0)).any() and is_chess(sides, points.T[table.live]):
        margins[is_nil] = np.nan
    return Results("margins", {"score_a": pair[0], "score_b": pair[1]}, margins, points=points.T)


def _leave_out_unplayed(sides: Sides) -> None:
    """A word such as postponed outranks any result beside it."""
    table, coding = sides.table, str(sides.table.options.results).casefold()
    words = "|".join(word for word in usual.UNPLAYED if word not in coding)
    has_spare = table.unused[1:] or sides.family == "victory"
    for column in table.find(usual.RESULTS + usual.STATUSES) if has_spare else ():
        if not table.load(column).dtype.is_numeric():
            texts = {*(cells := table.cells(column)).values} - {*sides.names}
            said = {t for t in texts if re.fullmatch(rf"{_OF_A_GAME}({words})( \(.*\))?", t)}
            table.leave_out(cells.where(said.__contains__), "no result")


def _leave_out_fixtures(table: Table, scores: Results, others: list[Results]) -> None:
    """A score of 0-0 is no result beside a word that says so, and in doubt where it stands out."""
    totals = abs(scores.values) if scores.points is None else abs(scores.points).sum(axis=1)
    is_nil, is_played = (totals == 0) & table.live, (totals > 0) & table.live
    if not is_nil.any():
        return
    n, columns = is_played.sum(), [*scores.columns.values()]
    is_odd = _in_a_run(table, is_nil, is_played) | (is_nil & (0 < n <= np.sum(totals >= 10)))
    for column in (c for c in table.unused if is_flat(table.load(c)) and c not in columns):
        name, series = table.keys[column], table.load(column)
        sign = rf"^{_OF_A_GAME}({'|'.join(usual.UNPLAYED | usual.TO_COME)})\b"
        if usual.PLAYED_FLAGS.fullmatch(name):
            sign = "(?i)^(false|f|no|n|0)$"
        elif name.removeprefix("is") in usual.UNPLAYED:
            sign = "(?i)^(true|t|yes|y|1|x)$"
        own, played = tidy(series.filter(is_nil)), tidy(series.filter(is_played).unique())
        own = own.filter(is_new := ~own.is_in(played.implode()))
        rows = np.flatnonzero(is_nil)[is_new.to_numpy()]
        table.leave_out(table.mask(rows[own.str.contains(sign).to_numpy()]), "no result")
        # Every game that was played has an attendance, or one of a few marks such as FT.
        is_lacking = own.str.to_lowercase().is_in(_NOTHING).to_numpy()
        is_odd |= table.mask(rows[is_lacking | (len(played) <= np.clip(n // 10, 1, 3))]) & (n >= 3)
    for other in others:
        # A column that says how the game ended shows that it was played.
        is_odd &= np.isnan(other.values) | (other.values == other.not_won) | other.is_vague
    if scores.points is not None and _are_none(table, is_odd, columns):
        table.leave_out(is_odd, "no result")


def _in_a_run(table: Table, is_nil: Mask, is_played: Mask) -> Mask:
    """Scores of 0-0 before or after every other game, if they are too many for chance."""
    days = (tidy(table.load(column)).str.extract(_DAY) for column in table.find(usual.DATES))
    found = table.mask([])
    for order in (np.arange(table.height), *(day.rank("dense").to_numpy() for day in days)):
        first, last = order[is_played].min(initial=table.height), order[is_played].max(initial=0)
        for run in (is_nil & (order < first), is_nil & (order > last)):
            rate = (is_nil.sum() - run.sum() + 1) / ((is_nil | is_played).sum() - run.sum() + 2)
            found |= run & (run.sum() > 1 and rate ** run.sum() < usual.CHANCE)
    return found


def _are_none(table: Table, rows: Mask, columns: list[int]) -> bool:
    """Whether the scores of these rows stand for none. Only the user can say."""
    if table.options.placeholders is None:
        answers = either("placeholders", drop="there was no score", keep="it is the score")
        problem = f", which may stand for no score. Such rows: {(rows & table.live).sum():,}."
        table.refuse(rows, columns, problem, answers)
    return table.options.placeholders == "drop"


def _leave_out_mirrors(sides: Sides, signed: list, counts: list) -> None:
    """A row's mirror image has the sides swapped, `signed` negated, and its counts and date."""
    table, way, is_log = sides.table, sides.table.options.mirrored, sides.family == "view"
    signed, counts = ([each for each in given if each is not None] for given in (signed, counts))
    dates, ids = table.find(usual.DATES), table.find(usual.GAME_IDS)
    ids += [c for c in table.find(["id"]) if table.load(c).head(20_000).is_duplicated().any()]
    # With no other column, only a table that is mirrored throughout is in doubt.
    is_even = signed and 2 * ((sides.a > sides.b) & table.live).sum() == table.live.sum()
    has_results = signed and not table.graph
    has_signs = dates or ids or counts[1:] or (has_results and (is_even or table.unused))
    # Winner and loser are not two views of one game, and nor as a rule are home and away.
    may_be_log = sides.family in (None, "order", "grid") and has_signs
    if way == "keep" or not (way or is_log or may_be_log or (sides.family == "venue" and dates)):
        return

    def mirrors(rows: np.ndarray) -> tuple[np.ndarray, bool]:
        """Those of these rows that mirror another, if too many for chance, and whether exactly."""
        a, b = sides.a[rows], sides.b[rows]
        pair = np.minimum(a, b) * np.int64(len(sides.names)) + np.maximum(a, b)
        facts = [v[rows] * np.sign(b - a) + 0.0 for v in signed] + [v[rows] for v in counts]
        times, own = ([table.load(column)[rows] for column in kind] for kind in (dates, ids))
        # A number that several pairs share counts each side's own games, and identifies none.
        marks = times + [c for c in own if c.n_unique() == row_hashes([c, pair]).n_unique()]
        found, is_telling = _twins([pair, *facts, *marks], a > b)
        able, has_pairs = np.isin(b, a).sum() if is_log else len(rows), len(np.unique(pair)) >= 3
        if has_pairs and table.unused and 2 * found.sum() < able:
            # Each side may have its own id for a game, and its own clock.
            days = [tidy(time).str.replace(_TIME_OF_DAY, "${1}") for time in times]
            dated = [day for day, time in zip(days, times, strict=True) if day.equals(tidy(time))]
            same_day, is_near = _twins([pair, *facts, *days], a > b)
            loose, _ = _twins([pair, *facts, *dated], a > b)
            least = able * (_MOST if is_log or is_near else 1)
            if 2 * loose.sum() >= least and 4 * same_day.sum() >= least:
                return rows[loose], False
        is_most = 3 * found.sum() >= able
        is_table = is_most and (marks or counts[1:]) and is_telling
        if is_even and 2 * found.sum() == len(rows):
            is_table = is_table or len(rows) >= _FEWEST_SURE or has_pairs
        return rows[found & bool(way or is_table or (is_log and (marks or is_most)))], True

    # The rows of some pairs show whether a long table needs the whole search.
    live = np.flatnonzero(table.live)
    some = live[(sides.a[live] + sides.b[live]) % (len(live) // 20_000 + 1) == 0]
    if not way and 0 < len(some) < len(live) and not len(mirrors(some)[0]):
        return
    found, is_exact = mirrors(live)
    is_whole = is_log and signed and not counts and 2 * len(found) == len(live) >= _FEWEST_SURE
    # A column that was not understood may be what tells two games apart.
    is_sure = is_exact and is_whole and (dates or set(table.unused) <= set(ids))
    if len(found) and not way and not is_sure:
        cause = f"{table.at(found[0])} mirrors another row. Such pairs of rows: {len(found):,}."
        raise Question(cause, MIRROR_ANSWERS)
    table.leave_out(table.mask(found), "the same game from the other side")


def _twins(facts: list, is_turned: Mask) -> tuple[Mask, bool]:
    """The turned rows that each share their facts with an unturned one, and whether that tells.

    Rows that recur have twins by chance, but seldom in the next row.
    """
    frame = pl.DataFrame({"game": row_hashes(facts), "side": is_turned})
    is_next = (frame["game"] == frame["game"].shift()) & (frame["side"] != frame["side"].shift())
    frame = frame.select("game", turn=pl.int_range(pl.len()).over("game", "side"))
    is_telling = not frame["turn"].max() or 2 * is_next.sum() >= _MOST * len(frame)
    return frame.is_duplicated().to_numpy() & is_turned, is_telling

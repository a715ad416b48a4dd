"""Tables with a pair in each row, and results, scores or counts of wins beside it."""

import contextlib
import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from chainproof import links
from chainproof.data.comparisons import Comparisons
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.agreement import Readings, agreed, outcomes, require_no_dissent
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.results import ResultColumn, Results, are_codes
from chainproof.data.reading.subjects import Sides, subjects_named
from chainproof.data.reading.table import BLANKS, SourceTable, is_flat, row_hashes, tidy
from chainproof.data.values import not_allowed
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

# The layout of games whose outcomes mean nothing.
MEETINGS = "who met whom"
MIRROR_ANSWERS = either("mirrored", merge="both are the same games", keep="they are separate games")
_TIES = {"drop": "ties are left out", "half": "a tie is half a win and half a loss"}
_ROLES = {"score_a": "a's score", "score_b": "b's score", "wins": "a's wins", "losses": "b's wins"}
_LAYOUTS = {"": "a winner and a loser", "score_a": "two scores", "wins": "counts of results"}
_FLAGS = usual.TRUTH | dict.fromkeys(usual.NO_VALUE, 0) | dict.fromkeys(("x", "tie", "draw"), 1)
_NO_RECORD = "they count each row's games and are no running record"
_OF_A_GAME = "(?i)((match|game|fixture|event|status)[ _])?"
_NOT_YET = rf"^{_OF_A_GAME}({'|'.join(usual.UNPLAYED | usual.TO_COME)})\b"
_MONTHS = str.split("jan feb mar apr may jun jul aug sep oct nov dec")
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
    sides.leave_out_strays()

    count = read_counts(table, [sides.a, sides.b, values], tally)
    totals = [count] if tally is None else [count, tally.sum(axis=1), tally[:, 1]]
    _leave_out_duplicates(sides)
    _leave_out_mirrors(sides, [_read_home(table), *(each.values for each in chosen)], totals)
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


def read_counts(table: SourceTable, facts: list[Any], tally: Floats | None = None) -> Floats | None:
    """Each row's count. A name such as weight stands only if no two rows share their `facts`."""
    options, spare = table.options, table.spare
    headings = table.keys.values() if table.has_header else ()
    names = [*usual.COUNTS, *filter(usual.MAY_COUNT.fullmatch, headings)]
    if not (found := [c for c in table.find(names, options.count) if options.count or c in spare]):
        return None
    name, header = table.keys[found[0]], table.headers[found[0]]
    is_sure = name.startswith("count") or (name == "weight" and table.graph)
    if not options.count and tally is not None and tally[table.live].sum(axis=1).max() >= 1.02:
        # Beside counts of wins it is their total, unless they share out one game.
        if not (is_sure and (abs(table.coded(found[0], {}) - tally.sum(axis=1)) > 0.5).any()):
            return None
        is_sure = False
    if not (options.count or is_sure):
        is_summary = not row_hashes(facts).filter(table.live).is_duplicated().any()
        has_games = not is_summary or table.find(usual.DATES + usual.GAME_IDS)
        if name not in usual.COUNTS and spare[1:] and has_games:
            return None
        # Among other facts about a bout or a race, a weight may be in kilograms.
        if not (is_summary and (name.startswith("freq") or (name == "weight" and not spare[1:]))):
            cause = f"{header!r} may say how much a row counts, or something else."
            raise Question(cause, {"it counts": {"count": header}, "not": {"ignore": (header,)}})
    row_counts = table.numbers(table.use("count", found[0]))
    table.leave_out(row_counts == 0, "a count of 0")
    return row_counts


def _read_home(table: SourceTable) -> Floats | None:
    options = table.options
    if options.home is not None:
        column = table.use("home", table.named(options.home))
        home = table.coded(column, usual.TRUTH | usual.VENUES)
        advice = ". Use 1 (a at home), 0 or -1 (b at home), or see --at-home and --neutral."
        table.refuse(~np.isin(home, (-1, 0, 1)), column, advice)
        return home
    side = -1.0 if options.at_home == "b" else 1.0
    if options.neutral is None:
        return np.full(table.height, side) if options.at_home else None
    column = table.use("neutral", table.named(options.neutral))
    neutral = table.coded(column, usual.TRUTH)
    table.refuse(~np.isin(neutral, (0, 1)), column, ", where true or false is needed.")
    return np.where(neutral, 0, side)


def as_comparisons(
    table: SourceTable, games: Comparisons, rows: np.ndarray, link: Any
) -> Comparisons:
    """Game g comes from row `rows[g]` of the table. A row of counts gives several games."""
    options = table.options
    if not (is_live := table.live[rows]).all():
        games, rows = games.take(is_live), rows[is_live]
    if options.ties and (tied := games.outcome == 0).any():
        games, rows = _without_ties(table, games, rows, tied)
    if link is not None:
        seen = pl.Series(games.outcome).unique().to_numpy()
        if len(wrong := seen[~(link := links.as_link(link, seen)).outcomes.allows(seen)]):
            game = np.isin(games.outcome, wrong).argmax()
            cause = f"{table.at(rows[game])} {not_allowed(games.outcome[game], link, seen)}"
            raise Question(cause, either("ties", **({} if wrong.any() else _TIES)))
    terms = {} if (home := _read_home(table)) is None else {"home": home}
    if options.given("at_home", "neutral"):
        unless = ", except on neutral ground" * bool(options.neutral)
        table.notes.append(f"Side {options.at_home or 'a'} is at home{unless}.")
    for column in map(table.named, options.covariate):
        if table.headers[column] in terms:
            raise InputError(f"The covariate {table.headers[column]!r} is given twice.")
        terms[table.headers[column]] = table.numbers(table.use("covariates", column), signed=True)
    cluster = None
    if options.cluster is not None:
        cells = table.cells(column := table.use("cluster", table.named(options.cluster)))
        table.refuse(cells.where(lambda text: not text), column, ": a cluster cannot be blank.")
        cluster = cells.codes[rows]
    covariates = {name: values[rows] for name, values in terms.items()}
    columns = games.a, games.b, games.outcome, games.count
    data = Comparisons.from_arrays(*columns, covariates=covariates, cluster=cluster)
    names = np.array(games.subjects, object)[np.array(data.subjects)].tolist()
    return replace(data, subjects=subjects_named(table, names), reading=table.reading())


def _without_ties(table: SourceTable, games: Comparisons, rows: np.ndarray, tied: Mask) -> tuple:
    way = str(table.options.ties)
    weights = np.ones(len(tied)) if games.count is None else games.count
    table.notes.append(f"{_TIES[way].capitalize()}, as asked: {weights[tied].sum():,.10g} in all.")
    if way == "drop":
        table.leave_out(~table.mask(rows[~tied]), "a tie, as asked")
        return games.take(~tied), rows[~tied]
    table.splits_games = True
    twice = np.append(np.arange(len(tied)), np.flatnonzero(tied))
    outcome: Any = np.append(games.outcome + tied, -np.ones(tied.sum()))
    halved = replace(games, count=weights / (1 + tied)).take(twice)
    return replace(halved, outcome=outcome), rows[twice]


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
        _leave_out_placeholders(sides, scores, [each for each, *_ in found if each is not scores])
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


def _leave_out_placeholders(sides: Sides, scores: Results, others: list[Results]) -> None:
    """A score that is unlike those of the other games may stand for none."""
    table, columns, is_level = sides.table, [*scores.columns.values()], scores.values == 0
    is_odd = _odd_nils(sides, scores)
    if (points := scores.points) is None:
        return
    is_negative = (points < 0) & table.live[:, None]
    is_real = ~np.isin(points[is_negative & ~is_level[:, None]], (-1, *usual.NO_ANSWER))
    is_code = are_codes(points) | (is_negative & ~is_real.any())
    is_odd |= (is_code := is_code[:, 0] | is_code[:, 1])
    for other in others:
        # Another column settles a level game, and any game if these may be ranking points.
        is_silent = np.isnan(other.values) | (other.values == other.not_won) | other.is_vague
        is_settled = ~is_silent & (is_level | scores.is_vague)
        scores.values[is_code & is_settled], is_odd[is_settled] = np.nan, False
    table.doubt("placeholders", is_odd, columns, "no result")


def _odd_nils(sides: Sides, scores: Results) -> Mask:
    """The scores of 0-0 that stand out. Those beside a word such as upcoming are left out."""
    table, points = sides.table, scores.points
    totals = abs(scores.values) if points is None else abs(points[:, 0]) + abs(points[:, 1])
    is_nil, is_played = (totals == 0) & table.live, (totals > 0) & table.live
    if not is_nil.any():
        return is_nil
    # Every other game has many points, or shares out one, as in chess.
    n, seen = is_played.sum(), totals[is_played]
    is_chess = (seen <= 1).all() and (sides.family != "venue" or np.any(points == 0.5))
    is_odd = is_nil & (n > 0 and (is_chess or seen.min() >= 10))
    # They come before or after all other games, in a run too long for chance.
    dates = (tidy(table.load(column)).str.extract(_DAY) for column in table.find(usual.DATES))
    days = [date.rank("dense").cast(float).to_numpy() for date in dates if date.count()]
    orders = [*days, rows := np.arange(table.height, dtype=float), -rows, *(-day for day in days)]
    for at, order in enumerate(orders):
        length = (run := is_nil & (order > np.nanmax(order[is_played], initial=-np.inf))).sum()
        rate = (is_nil.sum() - length + 1) / (is_nil.sum() - length + n + 2)
        # Where there are dates, games to come are expected only on the last ones.
        chance = usual.CHANCE ** (3 if 0 < len(days) <= at else 1)
        is_odd |= run & (length > 1 and rate**length < chance)
    # They have a mark that no other game has, or lack what all have, such as an attendance.
    for column in (c for c in table.unused if c not in scores.columns.values()):
        if not is_flat(series := table.load(column)):
            continue
        own, marks = tidy(series.filter(is_nil)), tidy(series.filter(is_played).unique())
        own = own.filter(is_new := ~own.is_in(marks.implode())).str.to_lowercase()
        rows = np.flatnonzero(is_nil)[is_new.to_numpy()]
        table.leave_out(table.mask(rows[own.str.contains(_NOT_YET).to_numpy()]), "no result")
        is_mark = own.is_in(_NOTHING).to_numpy() | (len(marks) <= np.clip(n // 10, 1, 3))
        if (name := table.keys[column]) not in usual.SETTINGS:
            is_odd[rows[is_mark]] |= n >= 3 or bool(usual.OF_PLAY.search(name))
    return is_odd


def _leave_out_duplicates(sides: Sides) -> None:
    """Equal rows are separate games, unless they share an id that only their pair has."""
    table, pair = sides.table, [np.minimum(sides.a, sides.b), np.maximum(sides.a, sides.b)]
    for column in table.find([*usual.GAME_IDS, "id"]):
        ids = table.load(column).hash()
        if len(ids) > ids.n_unique() == row_hashes([ids, *pair]).n_unique():
            rows = row_hashes(filter(is_flat, map(table.load, table.keys)))
            is_again = ~rows.is_first_distinct().to_numpy() & table.matches(column, r"\S")
            table.doubt("duplicates", is_again, column, "a copy of an earlier row")


def _leave_out_mirrors(sides: Sides, signed: list, counts: list) -> None:
    """A row's mirror image has the sides swapped, `signed` negated, and its counts and date."""
    table, way, is_log = sides.table, sides.table.options.mirrored, sides.family == "view"
    signed, counts = ([each for each in given if each is not None] for given in (signed, counts))
    dates, ids = table.find(usual.DATES), table.find(usual.GAME_IDS)
    ids += [c for c in table.find(["id"]) if table.load(c).head(20_000).is_duplicated().any()]
    # With no other column, only a table that is mirrored throughout is in doubt.
    is_even = 2 * ((sides.a > sides.b) & table.live).sum() == table.live.sum()
    is_even &= bool(signed) or sides.family is None
    has_signs = dates or ids or counts[1:] or (not table.graph and (is_even or table.unused))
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
            days = [*map(_days, times)]
            dated = [_days(t) for t in times if not tidy(t).str.contains(_TIME_OF_DAY).any()]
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


def _days(times: pl.Series) -> pl.Series:
    """A number for each day, from its parts in any order: 2024-03-02 is as 2 Mar 24."""
    text = tidy(distinct := times.unique()).str.replace(_TIME_OF_DAY, "${1}").str.to_lowercase()
    text = text.str.replace_many(_MONTHS, [f" {month} " for month in range(1, 13)])
    parts = text.str.replace(r"\b(19|20)(\d\d)", "${2}").str.extract_all("[0-9]{1,2}|^\\D+$")
    days = parts.list.eval(pl.element().str.strip_prefix("0").hash() // 64).list.sum()
    return times.replace_strict(distinct, days)


def _twins(facts: list, is_turned: Mask) -> tuple[Mask, bool]:
    """The turned rows that each share their facts with an unturned one, and whether that tells.

    Rows that recur have twins by chance, but seldom in the next row.
    """
    frame = pl.DataFrame({"game": row_hashes(facts), "side": is_turned})
    is_next = (frame["game"] == frame["game"].shift()) & (frame["side"] != frame["side"].shift())
    frame = frame.select("game", turn=pl.int_range(pl.len()).over("game", "side"))
    is_telling = not frame["turn"].max() or 2 * is_next.sum() >= _MOST * len(frame)
    return frame.is_duplicated().to_numpy() & is_turned, is_telling

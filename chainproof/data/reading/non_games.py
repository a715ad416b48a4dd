"""Rows that look like games and are none: not played, not scored, or copied."""

import re

import numpy as np

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.results import Results, are_codes
from chainproof.data.reading.subjects import Sides
from chainproof.data.reading.table import is_flat, row_hashes, tidy
from chainproof.runtime.arrays import Mask

_OF_A_GAME = "(?i)((match|game|fixture|event|status)[ _])?"
_NOT_YET = rf"^{_OF_A_GAME}({'|'.join(usual.UNPLAYED | usual.TO_COME)})\b"
_DAY = r"^(\d{4}\D\d\d\D\d\d)"
_NOTHING = [*usual.NO_VALUE, "0", "tba", "tbc"]


def leave_out_unplayed(sides: Sides) -> None:
    """A word such as postponed outranks any result beside it."""
    table, coding = sides.table, str(sides.table.options.results).casefold()
    words = "|".join(word for word in usual.UNPLAYED if word not in coding)
    has_spare = table.unused[1:] or sides.family == "victory"
    for column in table.find(usual.RESULTS + usual.STATUSES) if has_spare else ():
        if not table.load(column).dtype.is_numeric():
            texts = {*(cells := table.cells(column)).values} - {*sides.names}
            said = {t for t in texts if re.fullmatch(rf"{_OF_A_GAME}({words})( \(.*\))?", t)}
            table.leave_out(cells.where(said.__contains__), "no result")


def leave_out_placeholders(sides: Sides, scores: Results, others: list[Results]) -> None:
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


def leave_out_duplicates(sides: Sides) -> None:
    """Equal rows are separate games, unless they share an id that only their pair has."""
    table, pair = sides.table, [np.minimum(sides.a, sides.b), np.maximum(sides.a, sides.b)]
    for column in table.find([*usual.GAME_IDS, "id"]):
        ids = table.load(column).hash()
        if len(ids) > ids.n_unique() == row_hashes([ids, *pair]).n_unique():
            rows = row_hashes(filter(is_flat, map(table.load, table.keys)))
            is_again = ~rows.is_first_distinct().to_numpy() & table.matches(column, r"\S")
            table.doubt("duplicates", is_again, column, "a copy of an earlier row")

"""Games that are listed once from each side."""

import numpy as np
import polars as pl

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.subjects import Sides
from chainproof.data.reading.table import row_hashes, tidy
from chainproof.runtime.arrays import Mask

MIRROR_ANSWERS = either("mirrored", merge="both are the same games", keep="they are separate games")
_MONTHS = str.split("jan feb mar apr may jun jul aug sep oct nov dec")
# Fewer rows than this may all mirror each other by chance.
_FEWEST_SURE = 10
_MOST = 0.8
# The first five digits of a Unix time change about once a day, whatever its unit.
_TIME_OF_DAY = r"[T ]?\d\d?:\d\d.*|^(\d{5})\d{5}.*"


def leave_out_mirrors(sides: Sides, signed: list, counts: list) -> None:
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

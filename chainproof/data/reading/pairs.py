"""Tables with a pair in each row, and a result, two scores or counts of wins beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.games import Games
from chainproof.data.reading.numerals import counts, numbers, truth
from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.results import ResultColumn, sided_results
from chainproof.data.reading.sides import Sides, find_partners, require_clear, require_two_names
from chainproof.data.reading.table import Table
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

if TYPE_CHECKING:
    from chainproof.links import Outcomes

Partners = tuple[int, int]

# Fewer rows than this may mirror each other by chance.
_FEWEST_MIRRORED = 10


def read_pairs(
    table: Table, sides: Sides, options: ReadOptions, allowed: "Outcomes | None"
) -> Games:
    """`allowed` holds the link's outcomes, if a link was given."""
    if tallies := _tally_columns(table, sides, options):
        return _tallied(table, sides, options, tallies)
    layout, outcomes = _outcomes(table, sides, options, allowed)
    table.leave_out(np.isnan(outcomes), "no result")
    require_two_names(table, sides)
    if _lists_games_twice(table, sides, options, outcomes):
        table.leave_out(sides.a > sides.b, "the same game from the other side")
    return Games(layout, sides.names, sides.a, sides.b, outcomes, np.arange(table.height))


def _lists_games_twice(table: Table, sides: Sides, options: ReadOptions, outcomes: Floats) -> bool:
    """Whether a table of teams and their opponents has a mirror image of every row."""
    has_counts = options.given("count") or not table.keys.keys().isdisjoint(usual.COUNTS)
    if sides.family != "view" or has_counts or options.given("at_home", "neutral"):
        return False
    a, b, outcomes = sides.a[table.live], sides.b[table.live], outcomes[table.live]
    own, mirrored = np.array([a, b, outcomes]), np.array([b, a, -outcomes])
    return len(a) >= _FEWEST_MIRRORED and np.array_equal(
        own[:, np.lexsort(own)], mirrored[:, np.lexsort(mirrored)]
    )


def read_meetings(table: Table, sides: Sides, options: ReadOptions) -> Games:
    """Who met whom. It does not matter what a result means, only that there is one."""
    sides = replace(sides, is_clear=True)
    if tallies := _tally_columns(table, sides, options):
        return _tallied(table, sides, options, tallies)
    if options.results is not None:
        return read_pairs(table, sides, options, None)
    scores = _score_columns(table, sides, options) or ()
    result = _result_column(table, sides, options, bool(scores))
    unplayed = [_lacks_result(table, column) for column in scores]
    unplayed = [np.logical_or(*unplayed)] if unplayed else []
    if result is not None and not sides.a_won:
        unplayed.append(_lacks_result(table, result, sides.names))
    if unplayed:
        table.leave_out(np.logical_and.reduce(unplayed), "no result")
    require_two_names(table, sides)
    outcomes = np.zeros(table.height)
    return Games("pairs", sides.names, sides.a, sides.b, outcomes, np.arange(table.height))


def _lacks_result(table: Table, column: int, names: Sequence[str] = ()) -> Mask:
    words = usual.NO_RESULT - {name.casefold() for name in names if name}
    return table.cells(column).where(lambda text: text.casefold() in words)


def _tally_columns(table: Table, sides: Sides, options: ReadOptions) -> Partners | None:
    if options.wins is not None:
        return table.named(options.wins), table.named(str(options.losses))
    # Beside a result or scores, wins are a side's record so far and not the row's own games.
    has_result = table.keys.keys() & {"outcome", "result", "winner"}
    has_scores = find_partners(table, sides, usual.SCORES)
    if has_result or has_scores or options.given("outcome", "results", "score_a", "winner"):
        return None
    if sides.family != "victory" and (marked := find_partners(table, sides, usual.WINS)):
        return marked
    for wins, losses in usual.WINS_AND_LOSSES:
        if wins in table.keys and losses in table.keys:
            require_clear(table, sides, table.named(wins))
            return table.named(wins), table.named(losses)
    return None


def _tallied(table: Table, sides: Sides, options: ReadOptions, tallies: Partners) -> Games:
    wins, losses = table.use("a's wins", tallies[0]), table.use("b's wins", tallies[1])
    ties = [table.named(name) for name in options.tie_count]
    ties = ties or _tie_columns(table, ["d", "t"])
    unplayed = [np.isnan(counts(table, column, optional=True)) for column in (wins, losses)]
    table.leave_out(unplayed[0] & unplayed[1], "no result")
    tied = sum(
        (counts(table, table.use("ties", column)) for column in ties), np.zeros(table.height)
    )
    tally = np.column_stack([counts(table, wins), tied, counts(table, losses)])
    rows, kinds = np.nonzero(tally)
    table.leave_out(~table.mask(rows), "no games")
    require_two_names(table, sides)
    layout = "counts of wins, ties and losses" if ties else "counts of wins and losses"
    a, b = sides.a[rows], sides.b[rows]
    return Games(layout, sides.names, a, b, (1 - kinds).astype(float), rows, tally[rows, kinds])


def _tie_columns(table: Table, more: Sequence[str] = ()) -> list[int]:
    names = [name for name in table.keys if usual.TIE_COLUMN.fullmatch(name) or name in more]
    return [column for name in names if (column := table.find(None, [name])) is not None]


def _score_columns(
    table: Table, sides: Sides, options: ReadOptions, needed: bool = False
) -> Partners | None:
    if options.score_a is not None:
        return table.named(options.score_a), table.named(str(options.score_b))
    if options.given("outcome", "results") or "outcome" in table.keys:
        return None
    has_result = sides.a_won or not table.keys.keys().isdisjoint(usual.RESULTS)
    trusts_points = "tie" in sides.keys[0] or not has_result or (needed and not sides.a_won)
    return find_partners(table, sides, usual.SCORES + usual.POINTS * trusts_points)


def _result_column(
    table: Table, sides: Sides, options: ReadOptions, has_scores: bool
) -> int | None:
    if options.score_a is not None:
        return None
    # Beside scores, a flag such as `home_win` says less than they do.
    sided = [name for name, _ in sided_results(sides) if not has_scores or "result" in name]
    return table.find(options.outcome, usual.RESULTS + sided)


def _outcomes(
    table: Table, sides: Sides, options: ReadOptions, allowed: "Outcomes | None"
) -> tuple[str, Floats]:
    """The layout's name, and each row's outcome or NaN."""
    needs_margins = _needs_margins(allowed)
    scores = _score_columns(table, sides, options, needs_margins)
    if scores and (options.score_a is not None or needs_margins):
        return "two scores", _from_margins(table, _margins(table, scores), allowed)
    if needs_margins and "margin" in table.keys and options.outcome is None:
        options = replace(options, outcome="outcome" if "outcome" in table.keys else "margin")
    if sides.a_won and options.outcome is None:
        return "a winner and a loser", _victories(table, sides, scores)
    column = _result_column(table, sides, options, bool(scores))
    if scores:
        outcomes = _from_margins(table, _margins(table, scores), allowed)
        if column is not None:
            outcomes = _reconciled(table, sides, column, options, outcomes)
        return "two scores", outcomes
    if column is None:
        raise InputError(
            f"Cannot tell where {table.source} has its results among: "
            f"{table.listed(table.columns, 15)}. Give --outcome, --score-a and --score-b, "
            "--wins and --losses, or --winner and --loser."
        )
    return _from_result(table, sides, column, options, allowed)


def _from_result(
    table: Table, sides: Sides, column: int, options: ReadOptions, allowed: "Outcomes | None"
) -> tuple[str, Floats]:
    result = ResultColumn(table, sides, table.use("outcome", column), options, allowed)
    table.meanings = {text: value for text, value in result.meanings.items() if np.isfinite(value)}
    if result.key in usual.NAMED_RESULTS and "" in result.meanings.keys() - table.meanings.keys():
        table.notes.append("Some rows have no winner. If those are ties, give --results =tie.")
    outcomes = result.outcomes
    if result.are_margins:
        outcomes = _from_margins(table, outcomes, allowed)
    if options.outcome is None and "outcome" not in table.keys:
        outcomes = _with_flagged_ties(table, outcomes)
    return "two sides and " + ("the winner's name" if result.are_names else "a result"), outcomes


def _margins(table: Table, scores: Partners) -> Floats:
    first, second = table.use("a's score", scores[0]), table.use("b's score", scores[1])
    with np.errstate(over="ignore"):
        margins = numbers(table, first, optional=True) - numbers(table, second, optional=True)
    table.refuse(np.isinf(margins), first, ", which is too large a score.")
    return margins


def _needs_margins(allowed: "Outcomes | None") -> bool:
    return allowed is not None and (allowed.kind != "finite" or float(allowed.values[-1]) > 1)


def _from_margins(table: Table, margins: Floats, allowed: "Outcomes | None") -> Floats:
    if allowed is None or not _needs_margins(allowed):
        table.notes.append("The higher score wins, by whatever margin; equal scores tie.")
        return np.sign(margins)
    if allowed.kind != "finite":
        table.notes.append("The outcome is a's score minus b's.")
        return margins
    top = float(allowed.values[-1])
    table.notes.append(f"The outcome is a's score minus b's, clipped to {-top:g}..{top:g}.")
    return np.clip(margins, -top, top)


def _reconciled(
    table: Table, sides: Sides, column: int, options: ReadOptions, by_scores: Floats
) -> Floats:
    """A recorded result, such as a shoot-out or a forfeit, outranks the scores beside it."""
    try:
        recorded = np.sign(ResultColumn(table, sides, column, options, None).outcomes)
    except InputError:
        # The scores are enough, and the account lists this column as not used.
        return by_scores
    header = table.headers[table.use("outcome", column)]
    agreement = (recorded * by_scores)[table.live]
    if (agreement < 0).sum() > (agreement > 0).sum():
        raise InputError(
            f"In {table.source}, {header!r} mostly contradicts the scores. "
            f"Give --outcome {header}, or --score-a and --score-b."
        )
    differs = (recorded != by_scores) & ~np.isnan(recorded)
    if (row := table.first(differs)) is not None:
        table.notes.append(
            f"{header!r} decides where the scores say otherwise or nothing: "
            f"{(differs & table.live).sum():,} rows, the first at {table.unit} {table.lines[row]}."
        )
    return np.where(differs, recorded, by_scores)


def _victories(table: Table, sides: Sides, scores: Partners | None) -> Floats:
    outcomes = np.ones(table.height)
    if scores and "tie" in sides.keys[0]:
        return np.sign(_margins(table, scores))
    if scores and (row := table.first(_margins(table, scores) == 0)) is not None:
        raise table.fault(
            row,
            "has a winner, and equal scores. If that is a tie, give --score-a and --score-b; "
            f"if it is a win, --ignore {table.headers[scores[0]]}.",
        )
    if (column := table.find(None, ["outcome", "result"])) is not None:
        tied = table.cells(column).where(lambda text: text.casefold() in {*usual.TIE_WORDS, "0.5"})
        if table.first(tied) is not None:
            table.use("ties", column)
            outcomes[tied] = 0
    return _with_flagged_ties(table, outcomes)


def _with_flagged_ties(table: Table, outcomes: Floats) -> Floats:
    for column in _tie_columns(table):
        outcomes[truth(table, table.use("ties", column), {"": 0})] = 0
    return outcomes

"""A reading of the results stands if no other fits, and every column of results agrees with it."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.options import Answers, Options, Question
from chainproof.data.reading.results import Results
from chainproof.data.reading.subjects import Sides, named_side
from chainproof.data.reading.table import SourceTable, is_flat
from chainproof.runtime.arrays import Floats

# The ways to read one column, or one pair of columns.
Readings = list[Results]

# Between a tie and a win, the firmer statement holds. Level scores give way to a shoot-out, and a
# table of winners to a column of ties, but neither to the other.
_SILENT, _NOT_WON, _YIELDING, _FIRM, _ASKED_FOR = range(5)
# A column with a vague name is about something else if it contradicts more of the rows than this.
_UNRELATED = 0.25


def agreed(sides: Sides, found: list[Readings]) -> tuple[list[Results], Floats]:
    """One reading of each column that is about the result, and who won each row by them all."""
    table, (a, b) = sides.table, sides.headers
    if all(first.kind == "ties" for first, *_ in found):
        always = {f"{x!r} always won": {"winner": x, "loser": y} for x, y in ((a, b), (b, a))}
        advice = "Give --outcome, --score-a and --score-b, or --wins and --losses."
        cause = f"Cannot tell where {table.source} has its results: {table.listed(table.keys, 15)}."
        raise Question(f"{cause} {advice}", {} if table.unused else always)
    found = sorted(found, key=lambda r: (r[0].kind == "ties", bool(r[0].words), r[0].is_vague))
    chosen = [base := found[0][0]]
    if base.words:
        cause = f"The results under {table.listed(base.columns.values())} in {table.source}"
        raise Question(f"{cause} can be read in more than one way.", _each_alone(table, found[0]))
    won, held = np.sign(base.values), _firmness(table, base) if found[1:] else base.values
    for readings in sorted(found[1:], key=lambda readings: readings[0].kind != "ties"):
        if (first := readings[0]).kind == "margins" and first.words:
            # A margin that is never negative takes its sign from the result.
            sign = np.where(won == 0, 1, won)
            readings = [replace(first, values=abs(first.values) * sign, words=(), is_vague=False)]
        trials = [_merged(table, won, held, each) for each in readings]
        faults = [np.count_nonzero(clash) for *_, clash in trials]
        best = readings[at := int(np.argmin(faults))]
        if best.is_vague and not base.is_vague and faults[at] > _UNRELATED * table.live.sum():
            continue
        won, held, clash = trials[at]
        answers = _each_alone(table, [each for group in found for each in group])
        if 2 * faults[at] > table.live.sum() and not table.options.lower_wins:
            answers["the lower score wins"] = {"lower_wins": True}
        columns = [column for each in (*chosen, best) for column in each.columns.values()]
        whom = " with who won" * (base.kind == "victories")
        table.refuse(clash, columns, f". They disagree{whom}.", answers)
        if any(not c.any() and not np.array_equal(won, other, True) for other, _, c in trials):
            cause = f"{table.listed(best.columns.values())} can be read in more than one way."
            raise Question(cause, _each_alone(table, readings))
        chosen.append(replace(best, kind="signs") if best.words else best)
    return chosen, won


def require_no_dissent(sides: Sides, chosen: list[Results], won: Floats) -> None:
    """A title may say how to read scores, and a column of any name may look like a result."""
    table, options = sides.table, sides.table.options
    title = next((text for text in table.titles if re.search(usual.LOWER_WINS, text)), "")
    is_scored = all(each.kind in ("margins", "levels", "ties") for each in chosen)
    if title and is_scored and not options.given("lower_wins", "higher_wins"):
        ways = {f"the {end} score wins": {f"{end}_wins": True} for end in ("lower", "higher")}
        raise Question(f"{table.source} is headed {title.strip()[:80]!r}.", ways)
    is_total = chosen[0].kind == "counts" and chosen[0].is_vague
    if is_total or options.given("outcome", "score_a", "wins"):
        return
    taken = {column for each in chosen for column in each.columns.values()}
    hides_ties = sides.family == "victory" or table.first(won == 0) is None
    # A winner may be given by its id, where the sides have both names and ids.
    aliases = sides.partners(usual.SIDES)
    pairs = [] if options.winner else [sides.columns, *aliases]
    for column in sorted({*table.spare}.difference(taken, *aliases)):
        name, answer = table.headers[column], Options(outcome=table.headers[column])
        if usual.OTHER_ROLES.search(table.keys[column]) or not is_flat(table.load(column)):
            continue
        if pair := next((pair for pair in pairs if sides.are_named_in(column, pair)), None):
            is_other = named_side(table.cells(column), table.cells(*pair)) * won < 0
            is_other |= table.matches(column, usual.A_DRAW) & (abs(won) > 0)
            ends = {"a": table.headers[pair[0]], "b": table.headers[pair[1]]}
            answer = ends | answer if pair in aliases else answer
        elif pairs and (words := _result_words(sides, column)):
            said = table.coded(column, words)
            # Only a column that cannot say tie may award level games.
            is_other = abs(np.where(abs(said) <= 1, said, won) - won) > (won == 0) * (0 not in said)
        elif hides_ties and not table.load(column).dtype.is_numeric():
            is_other = table.matches(column, usual.A_DRAW) & (abs(won) > 0)
            answer = {"tie_count": (name,)}
        else:
            continue
        answers = {f"{name!r} is right": answer, "it is about something else": {"ignore": (name,)}}
        table.refuse(is_other, column, ", which disagrees with who won.", answers)


def _result_words(sides: Sides, column: int) -> dict[str, int]:
    """The meanings of a column's words, if they are those of a result, as W/L and H/D/A are."""
    head = sides.table.load(column).head(1000).cast(pl.String).drop_nulls().unique()
    texts = {text.strip().casefold() for text in head} - usual.NO_RESULT
    # Words for the sides have other uses, unless a tie is among them or one says home.
    is_telling = texts & usual.TIE_WORDS or (sides.family == "venue" and texts & {"h", "home"})
    marks = [words for words, fit in usual.SIDE_WORDS if is_telling and sides.family in fit]
    for words, sign in [(usual.OWN_WORDS[0], 1), *((words, sides.sign) for words in marks)]:
        if {words.get(text) for text in texts - usual.TIE_WORDS} == {1, -1}:
            return dict.fromkeys(usual.TIE_WORDS, 0) | {text: sign * words[text] for text in words}
    return {}


def outcomes(sides: Sides, chosen: list[Results], won: Floats) -> Results:
    """The one outcome of each row, in the detail that the link needs."""
    table, allowed, answers = sides.table, sides.allowed, _each_alone(sides.table, chosen)
    if chosen[0].tally is not None and not chosen[1:]:
        return chosen[0]
    if any(r.tally[table.live].sum(axis=1).max() > 1 for r in chosen if r.tally is not None):
        raise Question(f"{table.source} has both results and counts of wins.", answers)
    top = 1.0 if allowed is None else float([np.inf, *allowed.values][-1])
    stated = chosen if top > 1 else [each for each in chosen if each.kind != "margins"][:1]
    if not (sized := [each for each in stated if each.kind in ("margins", "levels", "shares")]):
        if chosen[0].kind == "margins":
            which = "lower" if table.options.lower_wins else "higher"
            table.notes.append(f"The {which} score wins, by whatever margin; equal scores tie.")
            if decided := np.sum(~(abs(chosen[0].values) > 0) & (abs(won) > 0) & table.live):
                table.notes.append(f"Level or missing scores that a result decides: {decided:,}.")
        return Results("signs", {}, won)
    results, *others = [each for each in sized if not each.is_vague] or sized
    for other in others:
        columns = [*results.columns.values(), *other.columns.values()]
        table.refuse(abs(results.values - other.values) > 1e-6, columns, ". They differ.", answers)
    values = results.values
    if chosen[1:]:
        # A tie needs no margin, and nor does a link that takes none.
        values = np.where(np.isnan(won) | (won == 0) | (np.isnan(values) & (top == 1)), won, values)
        table.leave_out(np.isnan(values) & ~np.isnan(won), "no margin")
    if results.kind == "margins":
        limit = f", clipped to {-top:g}..{top:g}" * (top < np.inf)
        table.notes.append(f"The outcome is the margin in a's favour{limit}.")
        values = np.clip(values, -top, top)
    return replace(results, values=values)


def _firmness(table: SourceTable, results: Results) -> np.ndarray:
    is_asked_for = results.kind == "ties" and table.options.tie_count
    firmness = np.full(table.height, _ASKED_FOR if is_asked_for else _FIRM, np.int8)
    if results.kind in ("margins", "victories"):
        firmness[(results.values == 0) | (results.kind == "victories")] = _YIELDING
    firmness[results.values == results.not_won] = _NOT_WON
    firmness[np.isnan(results.values)] = _SILENT
    return firmness


def _merged(
    table: SourceTable, won: Floats, held: np.ndarray, new: Results
) -> tuple[np.ndarray, ...]:
    """Who won and how firmly once `new` is heard as well, and the rows that it contradicts."""
    own, firmness = np.sign(new.values), _firmness(table, new)
    is_level = (won == 0) & (held == _YIELDING)
    if (is_level & (own == -new.not_won)).any():
        # A column that awards some level games awards them all.
        firmness[firmness == _NOT_WON] = _FIRM
    # A reading that is in doubt cannot turn a win into a tie.
    gap, is_even = abs(won - own), (firmness == held) | ((own == 0) & bool(new.words))
    clash = ((gap == 2) | ((gap == 1) & is_even)) & table.live
    name = table.keys.get(new.columns.get("outcome", -1))
    if new.kind == "signs" and (0 in own or name in ("outcome", "result", "ftr")):
        # Where a column can say tie, level scores without that are a fixture still to come.
        won = np.where(is_level, np.nan, won)
    return np.where(firmness > held, own, won), np.maximum(firmness, held), clash


def _each_alone(table: SourceTable, readings: Readings) -> Answers:
    """Offer each reading by itself."""
    is_contest = len({each.kind == "ties" or str(each.columns) for each in readings}) > 1
    everything = {table.headers[c]: each.kind for each in readings for c in each.columns.values()}
    flags = tuple(name for name, kind in everything.items() if kind == "ties")
    answers: Answers = {}
    for each in readings:
        names = {role: table.headers[c] for role, c in each.columns.items() if " " not in role}
        whose = " and ".join(map(repr, names.values()))
        if each.kind == "victories":
            answers["the winner always won"] = {"ignore": tuple(everything)}
        elif each.kind == "ties":
            answers[f"{whose} decides what is a tie"] = {"tie_count": flags}
        else:
            is_named = is_contest or each.kind == "counts" or "a" in each.options
            options = (names if is_named else {}) | each.options | {"ignore": flags}
            words = [f"the result is in {whose}"] * is_contest + [*each.words]
            answers[", and ".join(words)] = options
    return answers

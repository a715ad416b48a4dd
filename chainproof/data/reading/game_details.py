"""What is known of a game besides its result: its count, venue, covariates and cluster."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from chainproof import links
from chainproof.data.comparisons import Comparisons
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.subjects import subjects_named
from chainproof.data.reading.table import SourceTable, row_hashes
from chainproof.data.values import not_allowed
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask

_TIES = {"drop": "ties are left out", "half": "a tie is half a win and half a loss"}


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


def read_home(table: SourceTable) -> Floats | None:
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
    terms = {} if (home := read_home(table)) is None else {"home": home}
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

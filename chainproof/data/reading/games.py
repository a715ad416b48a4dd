"""Games: what every layout of pairs is read into, and the steps from there to `Comparisons`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.numerals import coded, counts, numbers, truth
from chainproof.data.reading.options import ReadOptions
from chainproof.data.reading.subjects import subjects_named
from chainproof.data.reading.table import Table
from chainproof.data.values import not_allowed
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Indices, Mask

if TYPE_CHECKING:
    from chainproof.links import Link


@dataclass(frozen=True)
class Games:
    """Game g comes from row `rows[g]` of a table. A row of counts gives several games."""

    layout: str
    names: list[str]
    a: Indices
    b: Indices
    outcome: Floats
    rows: NDArray[np.integer]
    count: Floats | None = None

    def take(self, which: NDArray[np.integer] | Mask) -> "Games":
        count = None if self.count is None else self.count[which]
        a, b, outcome, rows = self.a[which], self.b[which], self.outcome[which], self.rows[which]
        return Games(self.layout, self.names, a, b, outcome, rows, count)

    @property
    def weights(self) -> Floats:
        return np.ones(len(self.a)) if self.count is None else self.count


def read_counts(table: Table, options: ReadOptions) -> Floats | None:
    """Each row's count, if there is a column of them. Call it once the layout has its columns."""
    named = [options.home, options.neutral, options.cluster, *options.covariate]
    spare = set(table.unused) - {table.named(name) for name in named if name is not None}
    column = table.find(options.count, usual.COUNTS)
    if column is None or (options.count is None and column not in spare):
        return None
    header = table.headers[column]
    # Among other facts about a bout or a race, a weight may be in kilograms.
    if options.count is None and usual.key(header) == "weight" and len(spare) > 1:
        raise InputError(
            f"Does {header!r} in {table.source} say how much a row counts? "
            f"Give --count {header} or --ignore {header}."
        )
    row_counts = counts(table, table.use("count", column))
    table.leave_out(row_counts == 0, "a count of 0")
    return row_counts


def weighted(table: Table, games: Games, options: ReadOptions) -> Games:
    """The games of the rows still being read, times their counts, without those that count 0."""
    # Beside counts of wins, a column called count is their total.
    is_wanted = games.count is None or options.count is not None
    if is_wanted and (row_counts := read_counts(table, options)) is not None:
        games = replace(games, count=games.weights * row_counts[games.rows])
    table.require_rows()
    if not table.live.all():
        games = games.take(table.live[games.rows])
    if games.count is not None and not games.count.all():
        games = games.take(games.count > 0)
    if not len(games.a):
        raise InputError(f"There are no comparisons in {table.source}: every count is 0.")
    return games


def as_comparisons(
    table: Table, games: Games, options: ReadOptions, link: "str | Path | Link | None"
) -> Comparisons:
    games = _without_ties(table, weighted(table, games, options), options.ties)
    if link is not None:
        _require_allowed(table, games, link)
    terms = {} if (home := _home(table, options)) is None else {"home": home}
    for name in options.covariate:
        column = table.use("covariates", table.named(name))
        if table.headers[column] in terms:
            raise InputError(f"The covariate {table.headers[column]!r} is given twice.")
        terms[table.headers[column]] = numbers(table, column)
    cluster = None
    if options.cluster is not None:
        cells = table.cells(column := table.use("cluster", table.named(options.cluster)))
        table.refuse(cells.where(lambda text: not text), column, ": a cluster cannot be blank.")
        cluster = cells.codes[games.rows]
    covariates = {name: values[games.rows] for name, values in terms.items()}
    data = Comparisons.from_arrays(
        games.a, games.b, games.outcome, games.count, covariates=covariates, cluster=cluster
    )
    subjects = subjects_named(table, [games.names[cast(int, code)] for code in data.subjects])
    return replace(data, subjects=subjects, reading=table.reading(games.layout))


def _without_ties(table: Table, games: Games, treatment: str | None) -> Games:
    if treatment is None or not (tied := games.outcome == 0).any():
        return games
    total = f"{games.weights[tied].sum():,.10g}"
    if treatment == "drop":
        kept = games.take(~tied)
        table.leave_out(table.mask(games.rows) & ~table.mask(kept.rows), "a tie, as asked")
        if games.count is not None:
            table.notes.append(f"Ties left out, as asked: {total}.")
        table.require_rows()
        return kept
    table.notes.append(f"Ties counted as half a win and half a loss, as asked: {total}.")
    halved = replace(
        games, outcome=np.where(tied, 1.0, games.outcome), count=games.weights / (1 + tied)
    )
    doubled = halved.take(np.concatenate([np.arange(len(tied)), np.flatnonzero(tied)]))
    doubled.outcome[len(tied) :] = -1
    return doubled


def _require_allowed(table: Table, games: Games, spec: "str | Path | Link") -> None:
    from chainproof.links import as_link

    seen = pl.Series(games.outcome).unique().to_numpy()
    link = as_link(spec, seen)
    if (allowed := link.outcomes.allows(seen)).all():
        return
    game = np.isin(games.outcome, seen[~allowed]).argmax()
    advice = " Or give --ties drop or --ties half." if (seen[~allowed] == 0).all() else ""
    raise table.fault(games.rows[game], not_allowed(games.outcome[game], link, seen) + advice)


def _home(table: Table, options: ReadOptions) -> Floats | None:
    if options.home is not None:
        advice = ". Use 1 (a at home), 0 or -1 (b at home), or see --at-home and --neutral."
        column = table.use("home", table.named(options.home))
        home = coded(table, column, usual.TRUTH | usual.VENUES)
        table.refuse(~np.isin(home, (-1, 0, 1)), column, advice)
        return home
    if not options.given("at_home", "neutral"):
        return None
    side = options.at_home or "a"
    home = np.full(table.height, 1.0 if side == "a" else -1.0)
    unless = ""
    if options.neutral is not None:
        column = table.use("neutral", table.named(options.neutral))
        home[truth(table, column)] = 0
        unless = ", except on neutral ground"
    table.notes.append(f"Side {side} is at home{unless}.")
    return home

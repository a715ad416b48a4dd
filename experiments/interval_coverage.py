"""How often do intervals that say 95% hold the true score?"""

import dataclasses
import itertools

import numpy as np
import polars as pl
from common import Experiment, side_by_side
from scipy.special import ndtr
from tqdm import tqdm

import chainproof as cp
from chainproof import mle
from chainproof.data import Rankings

# Each link that is fitted, with its parameters estimated, and the true one.
LINKS = {
    "bradley-terry": "bradley-terry",
    "thurstone-mosteller": "thurstone-mosteller",
    "davidson": "davidson:theta=1",
    "rao-kupper": "rao-kupper:theta=2",
    "normal": "normal:sigma=1",
    "cumulative-logit:levels=5": "cumulative-logit:tau_1=0.5,tau_2=1.5",
    "cumulative-probit:levels=7": "cumulative-probit:tau_1=0.3,tau_2=0.9,tau_3=1.6",
    "adjacent-categories:levels=5": "adjacent-categories:w_0=2,w_1=1.5",
    "plackett-luce": "plackett-luce",
}
SUBJECTS, REGULARS, JUDGES = 48, 12, 50
# The share of a vote's noise that is its judge's lasting taste for the two subjects.
TASTE = 0.3

experiment = Experiment.from_command_line(__doc__)
SIZES = {
    "games": experiment.pick([3, 30], [3, 4, 6, 10, 30, 100]),
    "uneven": experiment.pick([4], [4]),
    "panel": experiment.pick([6], [2, 3, 6, 12, 50]),
    "newcomers": experiment.pick([1, 6], [1, 2, 3, 6, 12, 25]),
}
TRIALS = experiment.pick(1, 66)
BOOTSTRAP_EVERY, RESAMPLES = 11, experiment.pick(20, 50)
# In `uneven`, the counted scores share most of their error, so a data set says little.
SECOND_TRIALS = {d: experiment.pick(1, 600 if d == "uneven" else 200) for d in SIZES}
KEYS = ("design", "method", "size", "link")
TARGET, PENALTIES = 0.92, (0.1, 1, 10)
SETTINGS = {"robust": {"robust": True}} | {f"penalty {p}": {"penalty": p} for p in PENALTIES}
# A bootstrap only widens these methods' intervals and bands, so it covers at least as often.
WIDENS = {"bootstrap": "information", "cluster bootstrap": "clustered"}


def rounds(rng, subjects, count, width=2):
    """In each round, every subject meets others at random, once."""
    return np.vstack([rng.permutation(subjects).reshape(-1, width) for _ in range(count)])


def votes(rng, link, truth, pairs, judge=None):
    """Each outcome follows the link exactly; a Gaussian copula ties a judge's votes together."""
    a, b = pairs.T
    y, noise = truth[a] - truth[b], rng.standard_normal(len(a))
    if judge is not None:
        taste = rng.normal(0, np.sqrt(TASTE / 2), (JUDGES, len(truth)))
        noise = np.sqrt(1 - TASTE) * noise + taste[judge, a] - taste[judge, b]
    true_link = cp.as_link(LINKS[link])
    outcome = y + noise
    if len(levels := np.array(true_link.outcomes.values, dtype=float)):
        chances = np.exp(true_link.numerics.evaluate(levels[:, None], y, [()])[0])
        outcome = levels[(ndtr(noise) > chances.cumsum(axis=0)[:-1]).sum(axis=0)]
    return cp.Comparisons.from_arrays(a, b, outcome, cluster=judge, subjects=range(len(truth)))


def races(rng, truth, fields):
    order = np.argsort(-truth[fields] - rng.gumbel(size=fields.shape))
    items = np.take_along_axis(fields, order, axis=1).ravel().astype(np.int32)
    count, width = fields.shape
    starts, placed = width * np.arange(count + 1), np.full(count, width - 1)
    return Rankings(tuple(range(len(truth))), items, starts, np.ones(count), placed)


def draw(rng, design, link, size, M):
    """The data, the true scores, and the subjects whose intervals are counted."""
    if design in ("games", "uneven"):
        truth, width = rng.uniform(-M / 2, M / 2, SUBJECTS), 4 if link == "plackett-luce" else 2
        fields = rounds(rng, SUBJECTS, size, width)
        if design == "uneven":
            fields = np.vstack([fields, rounds(rng, REGULARS, 100, width)])
        data = races(rng, truth, fields) if width > 2 else votes(rng, link, truth, fields)
        return data, truth, slice(REGULARS if design == "uneven" else None)
    judges, newcomers = (size, 0) if design == "panel" else (JUDGES, 4)
    truth = rng.uniform(-M / 2, M / 2, REGULARS + newcomers)
    ballots = [(judge, rounds(rng, REGULARS, 6)) for judge in range(judges)]
    for newcomer in range(REGULARS, len(truth)):
        pairs = np.c_[np.full(REGULARS, newcomer), np.arange(REGULARS)]
        ballots += [(judge, pairs) for judge in rng.choice(JUDGES, size, replace=False)]
    judge = np.concatenate([np.full(len(pairs), judge) for judge, pairs in ballots])
    data = votes(rng, link, truth, np.vstack([pairs for _, pairs in ballots]), judge)
    return data, truth, slice(REGULARS if newcomers else 0, None)


def methods(design, link, trial) -> list[str]:
    """Those that the first round tries on this data set."""
    resamples = trial % BOOTSTRAP_EVERY == 0
    if design in ("panel", "newcomers"):
        return ["clustered"] + ["cluster bootstrap"] * resamples
    # An odd period, so that each penalty meets both ranges of the scores.
    penalty, robust = f"penalty {PENALTIES[trial % 3]}", ["robust"] * (link != "plackett-luce")
    return ["information", *["bootstrap"] * resamples, penalty, *robust]


@dataclasses.dataclass
class Tally:
    """One trial. Of the subjects `counted`, some were `given` an interval and some `covered`."""

    counted: int
    given: int = 0
    covered: int = 0
    band_holds: bool | None = None


def tally(data, truth, counted, link, method, seed) -> Tally:
    try:
        fit = cp.fit(data, link, max_steps=60, **SETTINGS.get(method, {}))
        resampled = mle.bootstrap(fit, RESAMPLES, seed) if method in WIDENS else None
        found = mle.leaderboard(fit, bootstrap=resampled, simultaneous=True, seed=seed).columns
    except cp.ChainproofError:
        return Tally(len(truth[counted]))
    groups = fit.groups - 1
    truth = truth - (np.bincount(groups, truth) / np.bincount(groups))[groups]
    given = np.isfinite(found["lower"])
    covered = given & (found["lower"] <= truth) & (truth <= found["upper"])
    in_band = (found["band_lower"] <= truth) & (truth <= found["band_upper"])
    holds = bool(in_band[given].all()) if given.any() else None
    return Tally(len(truth[counted]), given[counted].sum(), covered[counted].sum(), holds)


def summary(trials: pl.DataFrame) -> pl.DataFrame:
    """`se` is the Monte Carlo standard error of `coverage`, from the scatter between trials."""
    given, covered = pl.col("given"), pl.col("covered")
    coverage = covered.sum() / given.sum()
    return (
        trials.group_by(KEYS, maintain_order=True)
        .agg(
            trials=pl.len(),
            intervals=given.sum(),
            share_given=given.sum() / pl.col("counted").sum(),
            coverage=coverage,
            se=((covered - coverage * given) ** 2).sum().sqrt() / given.sum(),
            bands=pl.col("band_holds").count(),
            band_coverage=pl.col("band_holds").mean(),
        )
        .fill_nan(None)
    )


cells = [
    (design, size, link)
    for design, sizes in SIZES.items()
    for size, link in itertools.product(sizes, experiment.pick(["normal", "davidson"], LINKS))
    if link != "plackett-luce" or design in ("games", "uneven")
]


def with_limits(table: pl.DataFrame, round_number: int) -> pl.DataFrame:
    """Add Wilson's lower limits, two standard errors down. Unlike `se`, they doubt 24 out of 24."""

    def lower(share: pl.Expr, count: pl.Expr) -> pl.Expr:
        reach = 2 * (share * (1 - share) * count + 1).sqrt()
        return (share * count + 2 - reach) / (count + 4)

    coverage = pl.col("coverage")
    independent = (coverage * (1 - coverage) / pl.col("se") ** 2).fill_nan(None)
    return table.with_columns(
        round=round_number,
        at_least=lower(coverage, pl.min_horizontal("intervals", independent)),
        band_at_least=lower(pl.col("band_coverage"), pl.col("bands")),
    )


def trials_of(cell, trials: range, only: str | None = None) -> pl.DataFrame:
    """A cell is stored when it is done, so that a rerun resumes."""
    (design, size, link), number = cell, cells.index(cell)
    stored = experiment.runs / "interval_coverage" / f"{number} {only or 'all'}.parquet"
    if not stored.exists():
        rows, labels = [], {"design": design, "size": size, "link": link}
        for trial in trials:
            M, rng = (1, 4)[trial % 2], np.random.default_rng([number, trial])
            drawn = draw(rng, design, link, size, M)
            for method in [only] if only else methods(design, link, trial):
                found = tally(*drawn, link, method, trial)
                rows.append(labels | {"method": method} | dataclasses.asdict(found))
        stored.parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(rows, schema_overrides={"band_holds": pl.Boolean}).write_parquet(stored)
    return pl.read_parquet(stored)


def second_round(first: pl.DataFrame) -> pl.DataFrame:
    """Fresh data for every cell that the first round leaves in doubt.

    The rounds are never pooled: the first chose the cells, so only the second is unbiased for them.
    """
    in_doubt = first.filter((pl.col("at_least") < TARGET) | (pl.col("band_coverage") < TARGET))
    again = in_doubt.select("design", "size", "link", pl.col("method").replace(WIDENS))
    trials = pl.concat(
        trials_of((design, size, link), range(TRIALS, TRIALS + SECOND_TRIALS[design]), method)
        for design, size, link, method in tqdm(sorted(set(again.rows())), disable=None)
    )
    return with_limits(summary(trials), 2)


trials = pl.concat(trials_of(cell, range(TRIALS)) for cell in tqdm(cells, disable=None))
by_link = with_limits(summary(trials), 1)
pooled = with_limits(summary(trials.with_columns(link=pl.lit("all"))), 1)
table = pl.concat([by_link, pooled, second_round(by_link)])

figure, axes = side_by_side(3)
labels = {
    "games": "games a subject",
    "panel": "judges in all",
    "newcomers": f"judges of a newcomer, out of {JUDGES}",
}
for ax, (design, label) in zip(axes, labels.items(), strict=True):
    for (method,), line in pooled.filter(design=design).group_by("method", maintain_order=True):
        (drawn,) = ax.plot(line["size"], line["coverage"], "o-", markersize=4, label=method)
        if "bootstrap" not in method:
            each = by_link.filter(design=design, method=method)
            ax.plot(each["size"], each["coverage"], "_", color=drawn.get_color(), alpha=0.6)
    ax.axhline(0.95, color="0.6", linewidth=1)
    ax.axhline(TARGET, color="0.6", linewidth=1, linestyle="--")
    ax.set(xscale="log", xlabel=label, ylabel="coverage", ylim=(0.88, 1.005))
    ax.set_xticks(SIZES[design], SIZES[design])
    ax.minorticks_off()
    ax.legend(fontsize="small", frameon=False, loc="lower left", ncols=2)
experiment.save("interval_coverage", table.sort("round", *KEYS), figure)

"""Section 5: the simulations"""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import NDArray

from chainproof import Comparisons, Verdict, fit, simulate
from chainproof.claims import (
    Context,
    Finding,
    Plot,
    Series,
    all_of,
    at_point,
    claim,
    implies,
    monte_carlo,
    on_instances,
    union_bound,
)
from chainproof.mle import existence
from chainproof_checks.reasons import (
    joined,
    restated,
)
from chainproof_checks.splits import some_isolated, uncrossed_splits

DAVIDSON, NORMAL = "davidson:theta=1", "normal:sigma=1"
SIZES = (2000, 4000, 6000, 8000, 10_000, 12_000)
# The paper's "does not exist" is read as allowing this chance of an exception.
EXCEPTIONS = sp.Rational(1, 20)

RANGES: tuple[tuple[str, Callable[[int], float], Literal["line", "dashed", "points"]], ...] = (
    ("$M = 1$", lambda n: 1, "line"),
    (r"$M = \log \log n / 2$", lambda n: math.log(math.log(n)) / 2, "dashed"),
    (r"$M = 2 \log \log n$", lambda n: 2 * math.log(math.log(n)), "points"),
)

Errors = NDArray[np.float64]


@claim("sec-5-range", "Section 5, the range of the scores", method="symbolic")
def range_of_uniform_scores(run: Context, *, reach: sp.Expr = sp.S.Half) -> Verdict:
    r"""Scores drawn from $[-1/2, 1/2]$ have $M \le 1$."""
    highest, lowest = sp.symbols("u_max u_min", real=True)
    return implies([highest <= reach, lowest >= -reach], highest - lowest <= 1)


@claim("sec-5-conn", "Section 5, connectivity", method="exact-tails", depends_on=["sec-2.2-conn"])
def threshold_is_a_lower_bound(run: Context, *, factor: int = 1) -> Verdict:
    r"""$p = \log n / n$ is "a lower bound to ensure connectivity": at each $n$ of Table 1, even
    this $p$ leaves some subject isolated with a chance above $2/5$.

    So no smaller $p$ ensures it. The paper does not say that this one does.
    """
    run.textbook.cite("bonferroni")
    n = sp.Symbol("n", positive=True)
    isolated = some_isolated(n, factor * sp.log(n) / n)
    parts = {f"n = {size}": at_point(5 * isolated > 2, {n: size}) for size in SIZES}
    return all_of(parts, "At each n, some subject is isolated with a chance above 2/5.")


@claim("sec-5-conn-repaired", "Section 5, connectivity", method="exact-tails")
def connected_above_the_threshold(run: Context, *, factor: int = 2) -> Verdict:
    r"""Taking $p = 2 \log n / n$ makes the graph connected with a chance of at least 95%, at each
    $n$ of Table 1.

    This adds a sufficient density to the paper's necessary one.
    """
    run.textbook.cite("union-bound")
    parts = {}
    for size in SIZES:
        splits = uncrossed_splits(size, factor * arb(size).log() / size)
        parts[f"n = {size}"] = union_bound(splits, arb(EXCEPTIONS.p) / EXCEPTIONS.q, exact=True)
    return all_of(parts, "At each n, a union bound over the splits is below 5%.")


@claim("sec-5-nonexist", "Section 5, no MLE", method="monte-carlo", depends_on=["cond-1"])
def no_mle_at_the_threshold(run: Context, *, models: Sequence[str] = (DAVIDSON, NORMAL)) -> Verdict:
    r"""At $p = \log n / n$ the MLE does not exist, in Davidson's model or in the Normal one.

    This is read as a chance of at most 5% at $n = 2000$. Condition 1 does fail, but the Normal
    model needs only a connected graph, and has one in about a third of the draws.
    """
    n, draws = SIZES[0], run.pick(200, 1000)
    parts = {}
    for model in models:
        seeds = tuple(run.seed_for("threshold", draw) for draw in range(draws))
        found = run.shared(_count_with_an_mle, model, n, seeds)
        level = run.level / len(models)
        verdict = monte_carlo(found, draws, level=level, at_most=float(EXCEPTIONS))
        seen = f"For {model}, the MLE exists in {found} of {draws} draws at n = {n:,}, p = log n/n."
        parts[model] = restated(verdict, seen)
    return joined(parts, "The MLE exists in few draws, if any.")


def _count_with_an_mle(model: str, n: int, seeds: Sequence[int]) -> int:
    trials = (simulate(model, n=n, p=math.log(n) / n, seed=seed) for seed in seeds)
    return sum(existence(trial.comparisons, model).exists for trial in trials)


@claim("sec-5-nonexist-repaired", "Section 5, no MLE", method="monte-carlo")
def no_davidson_mle(run: Context, *, models: Sequence[str] = (DAVIDSON,)) -> Verdict:
    r"""At $p = \log n / n$ the MLE of Davidson's model does not exist."""
    return no_mle_at_the_threshold(run, models=models).verdict


@claim("fig-1", "Figure 1", method="monte-carlo", depends_on=["thm-3.2", "thm-3.3"])
def error_falls(run: Context, *, factor: int = 1) -> Finding:
    r"""In Davidson's model and the Normal one, the largest error falls as $n$ grows, and faster
    where $p$ is larger.

    Each comparison is a sign test on independent draws, at 95% confidence. No finite run can show
    a limit of 0, and the slow fall at $np = (\log n)^3$ takes more draws and sizes than a quick
    run has.
    """
    small, large = SIZES[0], run.pick(SIZES[1], SIZES[-1])
    parts, series = {}, []
    for model in (DAVIDSON, NORMAL):
        dense = {n: _errors(run, model, n, 0.5) for n in (small, large)}
        sparse = {n: _errors(run, model, n, math.log(n) ** 3 / n) for n in (small, large)}
        orderings = {
            "dense, falls with n": (dense[small], dense[large]),
            "sparse, falls with n": (sparse[small], sparse[large]),
            "larger when sparse": (sparse[large], dense[large]),
            "falls faster when dense": (dense[small] / dense[large], sparse[small] / sparse[large]),
        }
        for name, (more, less) in orderings.items():
            level = run.level / (2 * len(orderings))
            parts[f"{model}, {name}"] = _usually_larger(more, factor * less, level)
        for regime, errors in (("$p = 1/2$", dense), (r"$np = (\log n)^3$", sparse)):
            medians = [np.median(draws) for draws in errors.values()]
            series.append(Series(f"{model}, {regime}", list(errors), medians))
    plot = Plot("Error against size", "$n$", "median of the largest error", series)
    shares = [part.evidence["successes"] / part.evidence["trials"] for part in parts.values()]
    reason = (
        f"From n = {small} to {large}, the orderings held in {min(shares):.0%} to "
        f"{max(shares):.0%} of the draws, and each sign test bears one out."
    )
    return Finding(all_of(parts, reason), plots=[plot])


@claim("fig-2", "Figure 2", method="monte-carlo", depends_on=["cor-5", "cor-6"])
def range_matters_for_davidson_only(run: Context, *, factor: int = 1) -> Finding:
    r"""At $p = 1/2$, a larger $M$ raises the error in Davidson's model and not in the Normal one.

    $M = 2 \log \log n$ is compared with $M = 1$. In the Normal model the errors do not depend on
    the scores at all: the same noise gives the same errors, so its curves coincide. The plots
    repeat the figure at smaller $n$, and the verdict does not rest on them.
    """
    n = SIZES[0]
    wide = 2 * math.log(math.log(n))
    narrow_errors, wide_errors = (_errors(run, DAVIDSON, n, 0.5, M) for M in (1, wide))
    first, second = sp.symbols("narrow wide", real=True)
    same_noise = _normal_errors(n, wide, run.seed_for("same noise"))
    parts = {
        DAVIDSON: _usually_larger(wide_errors, factor * narrow_errors, run.level),
        NORMAL: on_instances(sp.Eq(first, second), same_noise, error={"wide": 1e-6}),
    }
    larger = int((wide_errors > narrow_errors).sum())
    reason = (
        f"Davidson's error is larger at the larger M in {larger} of {len(wide_errors)} draws, and "
        "Normal's is equal."
    )
    plots = [_error_by_range(run, model) for model in (DAVIDSON, NORMAL)]
    return Finding(all_of(parts, reason), plots=plots)


def _error_by_range(run: Context, model: str) -> Plot:
    """One panel of Figure 2, at smaller n. The three ranges share their random numbers."""
    sizes, draws = run.pick((100, 200, 400), (250, 500, 1000, 2000)), run.pick(10, 25)
    seeds = [run.seed_for("panel", draw) for draw in range(draws)]
    series = [
        Series(
            label,
            sizes,
            [np.mean([_largest_error(model, n, 0.5, M(n), s) for s in seeds]) for n in sizes],
            style,
        )
        for label, M, style in RANGES
    ]
    title = f"{model}, $p = 1/2$: means of {draws} draws"
    return Plot(title, "$n$", "largest error", series)


def _usually_larger(more: Errors, less: Errors, level: float) -> Verdict:
    return monte_carlo(
        int((more > less).sum()), len(more), level=level, at_least=0.5, support_level=0.05
    )


def _errors(run: Context, model: str, n: int, p: float, M: float = 1) -> Errors:
    seeds = (run.seed_for("error", n, p, M, draw) for draw in range(run.pick(24, 100)))
    return np.array([run.shared(_largest_error, model, n, p, M, seed) for seed in seeds])


def _largest_error(model: str, n: int, p: float, M: float, seed: int) -> float:
    """With the paper's convention that the first subject's error is 0."""
    trial = simulate(model, n=n, p=p, M=M, seed=seed)
    errors = fit(trial.comparisons, model, tolerance=1e-4).scores - trial.scores
    return float(np.abs(errors - errors[0]).max())


def _normal_errors(n: int, wide: float, seed: int) -> dict[str, Errors]:
    """The errors at M = 1, and after stretching the scores to M = `wide` under the same noise."""
    trial = simulate(NORMAL, n=n, p=0.5, M=1, seed=seed)
    data, errors = trial.comparisons, {}
    for name, scores in (("narrow", trial.scores), ("wide", wide * trial.scores)):
        shift = scores - trial.scores
        outcomes = data.outcome + shift[data.a] - shift[data.b]
        found = fit(Comparisons.from_arrays(data.a, data.b, outcomes), NORMAL)
        errors[name] = found.scores - (scores - scores.mean())[list(found.subjects)]
    return errors

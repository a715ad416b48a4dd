"""The bootstrap. A resample redraws the counts of the distinct rows, so repeats cost nothing."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import ConvergenceError, InputError
from chainproof.mle.fitting import refit
from chainproof.mle.likelihoods.merging import fold_sides, merge_repeats
from chainproof.mle.result import Fit
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result, Table
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress
from chainproof.runtime.threads import in_parallel

Data = TypeVar("Data", bound=Comparisons | Rankings)

# Far below the Monte Carlo error of any affordable number of resamples.
_TOLERANCE = 1e-4
_FEWEST_USABLE = 20


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """One line of `scores`, and one entry of each parameter, for each resample that had an MLE."""

    scores: Floats
    parameters: dict[str, Floats]
    resamples: int

    @property
    def share_without_mle(self) -> float:
        return 1 - len(self.scores) / self.resamples

    @property
    def parameter_errors(self) -> dict[str, float]:
        return {name: float(values.std(ddof=1)) for name, values in self.parameters.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "resamples": self.resamples,
            "share_without_mle": self.share_without_mle,
            "parameter_se": self.parameter_errors,
        }

    def blocks(self) -> Iterable[Block]:
        yield (
            f"Errors come from {self.resamples:,} bootstrap resamples. Intervals reach as far as "
            "their percentiles, and no less far than without them."
        )
        if self.share_without_mle:
            yield (
                f"{self.share_without_mle:.1%} of them have no MLE and are left out, so these "
                "errors are too small. The estimates are those of the full data."
            )
        if self.parameters:
            yield Table(("parameter", "bootstrap se"), list(self.parameter_errors.items()))


def bootstrap(fit: Fit, resamples: int = 1000, seed: int = 0) -> Bootstrap:
    """Refit on resampled comparisons, or on resampled clusters where the `fit`'s data have them.

    `resamples` is their number, and `seed` settles them. The `Bootstrap`, which `leaderboard`
    takes, has a row of `scores` for each resample that had an MLE.

    >>> bootstrap(fit("example:baseball"), resamples=50).scores.shape
    (50, 7)
    """
    if resamples < _FEWEST_USABLE:
        raise InputError(f"A bootstrap needs at least {_FEWEST_USABLE} resamples, not {resamples}.")
    require_memory(32.0 * resamples * fit.data.n, f"A bootstrap of {resamples:,} resamples")
    objective, _ = fit.solver_view()
    whole = fit.data
    data = (
        fit.existence.restrict(whole) if isinstance(whole, Rankings) else distinct_rows(fit, whole)
    )
    draw, bar = _drawer(data), progress(None, "Bootstrap", resamples)

    def estimates(index: int) -> Floats | None:
        resample = recounted(data, draw(np.random.default_rng([seed, index])))
        bar.update()
        try:
            again = refit(fit, resample, objective.penalty, _TOLERANCE)
        except InputError:
            # The resample cannot tell a parameter from the scores.
            return None
        except ConvergenceError:
            if not fit.is_local:
                raise
            return None
        if again is None or not set(again.unbounded) <= set(fit.unbounded):
            return None
        return np.append(again.scores, list(again.finite_parameters.values()))

    with bar:
        found = [line for line in in_parallel(estimates, range(resamples)) if line is not None]
    if len(found) < _FEWEST_USABLE:
        raise InputError(
            f"{resamples - len(found):,} of {resamples:,} resamples have no MLE, which leaves too "
            "few for a bootstrap. Give a penalty, or use the default standard errors."
        )
    own, shared = np.hsplit(np.array(found), [data.n])
    scores = np.full((len(found), fit.data.n), np.nan)
    scores[:, fit.solved] = own
    values = dict(zip(fit.parameters, shared.T, strict=True))
    bounded = {name: column for name, column in values.items() if name not in fit.unbounded}
    return Bootstrap(fit.anchored(scores), bounded, resamples)


def distinct_rows(fit: Fit, data: Comparisons) -> Comparisons:
    """The comparisons that the fit rests on, in as few rows as their clusters allow."""
    data = fit.existence.restrict(data)
    if data.cluster is not None:
        return data
    return merge_repeats(fold_sides(merge_repeats(data), fit.family))


def counts_of(data: Comparisons | Rankings) -> Floats:
    return data.count if isinstance(data, Rankings) else data.graph.counts


def recounted(data: Data, count: Floats) -> Data:
    """The same rows with new counts. Those counted 0 times are dropped."""
    kept = np.flatnonzero(count)
    return cast(Data, dataclasses.replace(data.take(kept), count=count[kept]))


def _drawer(data: Comparisons | Rankings) -> Callable[[np.random.Generator], Floats]:
    count = counts_of(data)
    if isinstance(data, Comparisons) and data.cluster is not None:
        labels, cluster = np.unique(data.cluster, return_inverse=True)
        size = len(labels)
        return lambda rng: count * np.bincount(rng.integers(0, size, size), minlength=size)[cluster]
    total = count.sum()
    # Weights act as frequencies, as they do in the information; but each row gets a fair chance.
    draws, chances = min(max(round(total), len(count)), 2**62), count / total
    return lambda rng: rng.multinomial(draws, chances) * (total / draws)

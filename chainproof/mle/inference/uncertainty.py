"""From standard errors to intervals that hold as often as they say, or the reason for none."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from chainproof.data.comparisons import Comparisons
from chainproof.errors import ChainproofError, InputError
from chainproof.mle.inference.clusters import ClusteredRows
from chainproof.mle.inference.covariance import Covariance, Spread
from chainproof.mle.inference.sandwich import Sandwich
from chainproof.mle.result import Fit
from chainproof.runtime.arrays import Floats, Mask

# With fewer degrees of freedom, a sandwich cannot show that the model's error is too large.
_ENOUGH_DEGREES = 30
# In standard errors. A harmless bias takes less than one point off an interval's coverage. A bias
# is known to the first order only, so what exceeds the trusted size counts double.
_HARMLESS_BIAS, _TRUSTED_BIAS, _LARGEST_BIAS = 0.25, 2, 10
# One Newton step understates a penalty's pull, because the likelihood flattens further out.
_PULL_MARGIN = 2
# Percentiles with no formula behind them need this many comparisons or clusters of a subject.
_FEWEST_RESAMPLED = 10

_NO_RESIDUALS = "no residuals are left to measure the noise"
_BIASED = "too many scores rest on few comparisons, which biases the estimate"
_ON_CORNER = "the maximum lies on a corner of the likelihood"
_PENALTY = "the penalty outweighs the data"


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """What the data alone say of some estimates, whatever the penalty.

    An interval reaches at least as far as `least_errors` would take it, and further on one side by
    the `bias`. `withheld` marks, under each reason, the estimates that get none.
    """

    estimates: Floats
    errors: Floats
    freedom: Floats
    least_errors: Floats
    bias: Floats
    withheld: dict[str, Mask]

    @property
    def is_withheld(self) -> Mask:
        return np.any([np.zeros(len(self.estimates), bool), *self.withheld.values()], axis=0)

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        return self._limits(confidence, self._harmful_bias())

    def band(self, each: float) -> tuple[Floats, Floats]:
        """With confidence `each` for each estimate. So far out in the tails no bias is harmless."""
        return self._limits(each, self.bias)

    def p_values(self) -> Floats:
        """One less the confidence at which an interval reaches 0."""
        inward = np.maximum(self._harmful_bias() * np.sign(self.estimates), 0)
        distance = np.maximum(np.abs(self.estimates) - inward, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            tail = np.fmax(
                special.stdtr(self.freedom, -distance / self.errors),
                special.ndtr(-distance / self.least_errors),
            )
        return np.where(self.is_withheld, np.nan, 2 * tail)

    def _harmful_bias(self) -> Floats:
        return np.where(np.abs(self.bias) > _HARMLESS_BIAS * self.errors, self.bias, 0)

    def _limits(self, confidence: float, bias: Floats) -> tuple[Floats, Floats]:
        if not 0 < confidence < 1:
            raise InputError(
                f"The confidence must lie between 0 and 1, such as 0.95, not {confidence}."
            )
        level = (1 + confidence) / 2
        reach = np.maximum(
            special.stdtrit(self.freedom, level) * self.errors,
            special.ndtri(level) * self.least_errors,
        )
        centre = np.where(self.is_withheld, np.nan, self.estimates)
        return centre - np.maximum(bias, 0) - reach, centre - np.minimum(bias, 0) + reach


def of_scores(fit: Fit) -> Uncertainty:
    """Aligned with `fit.subjects`."""

    def shift(move: Floats) -> Floats:
        return fit.anchored(fit.on_subjects(move[: len(fit.solved)]))

    return _assess(fit, fit.scores, fit.score_spread, shift)


def of_combination(fit: Fit, weights: Floats, estimate: float) -> tuple[float, Uncertainty]:
    """With its standard error. `weights` covers the `solved` subjects and then the parameters."""
    line, size = weights[None], np.abs(weights).max()
    spread = functools.cache(lambda c: fit.in_the_limit(c.spread(line.T), size))
    found = _assess(fit, np.array([estimate]), spread, lambda move: line @ move)
    if not fit.has_covariance:
        found = dataclasses.replace(found, withheld={_ON_CORNER: np.array([True])})
    return float(fit.errors_of(spread, 1)[0]), found


def too_few_to_resample(fit: Fit) -> dict[str, Mask]:
    """For a fit with no standard errors to check a bootstrap against."""
    assert isinstance(fit.data, Comparisons)
    data = fit.existence.restrict(fit.data)
    ones = np.ones((2, len(data.a)))
    own = ClusteredRows(data, ones).own_leverage
    few = fit.on_subjects(own) > 1.001 / _FEWEST_RESAMPLED
    if fit.reference is not None and few[anchor := fit.position(fit.reference)]:
        few |= fit.groups == fit.groups[anchor]
    return {_too_few(fit): few} if few.any() else {}


def _too_few(fit: Fit) -> str:
    return f"too few {'clusters' if fit.has_clusters else 'comparisons'} carry the estimate"


def _assess(
    fit: Fit,
    estimates: Floats,
    spread: Callable[[Covariance | Sandwich], Spread],
    shift: Callable[[Floats], Floats],
) -> Uncertainty:
    """`spread` gives the estimates' variances, and `shift` their move with the solver's point."""
    scored = ~np.isnan(estimates)

    def nothing(reasons: dict[str, Mask]) -> Uncertainty:
        missing = np.full(len(estimates), np.nan)
        return Uncertainty(estimates, missing, missing, missing, missing, reasons)

    if not (fit.has_covariance and scored.any()):
        return nothing({})
    if fit.family.parameters and not fit.has_residuals:
        return nothing({_NO_RESIDUALS: scored})
    objective, solution = fit.solver_view()
    plain, pull = fit, np.zeros(len(solution.point))
    try:
        if objective.penalty:
            # One Newton step without the penalty shows how far that moved the estimates.
            plain = dataclasses.replace(fit, objective=dataclasses.replace(objective, penalty=0.0))
            pull[: len(fit.solved)] = -objective.penalty * solution.point[: len(fit.solved)]
            model = plain.model_covariance
            pull = _PULL_MARGIN * model.times(pull[:, None])[:, 0] / model.dispersion
        modelled, freedom = spread(plain.model_covariance)
    except ChainproofError:
        if plain is fit:
            raise
        return nothing({_PENALTY: scored})
    # Estimated thresholds, like an estimated sigma, make the noise look smaller than it is.
    is_graded = bool(fit.family.parameters and fit.family.outcomes.values)
    widening = fit.observations / (fit.observations - fit.unknowns) if is_graded else 1
    errors = least = np.sqrt(widening * modelled)
    bias = shift(plain.bias + pull)
    reasons = {}
    if fit.penalty:
        is_outweighed = modelled > 4 * spread(fit.model_covariance).variances
        reasons[_PENALTY] = is_outweighed | (np.abs(shift(pull)) > _LARGEST_BIAS * errors)
    reasons[_BIASED] = np.abs(bias) > _LARGEST_BIAS * errors
    bias += np.sign(bias) * np.maximum(np.abs(bias) - _TRUSTED_BIAS * errors, 0)
    if fit.is_robust:
        variances, freedom = spread(plain.covariance)
        errors, least = np.sqrt(variances), np.where(freedom < _ENOUGH_DEGREES, least, 0)
        reasons = {_too_few(fit): np.isnan(errors)} | reasons
    withheld = {}
    for reason, mask in reasons.items():
        if (mask := mask & scored).any():
            withheld[reason], scored = mask, scored & ~mask
    return Uncertainty(estimates, errors, freedom, least, bias, withheld)

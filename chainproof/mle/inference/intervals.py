"""Contrasts, quasi-standard errors, simultaneous bands and the rank intervals that they give."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from chainproof.errors import InputError
from chainproof.mle.inference import uncertainty
from chainproof.mle.inference.covariance import split_by
from chainproof.mle.result import Fit
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result, Table

# Beyond this many subjects the errors are so weakly dependent that Šidák's bound is nearly exact.
_SIMULATED_UP_TO = 1000
_SIMULATIONS = 10_000


@dataclass(frozen=True, repr=False)
class Contrast(Result):
    """A linear combination of scores. `p_value` is two-sided, against the value 0.

    Where the data support no interval, its limits and `p_value` are NaN, and `withheld` says why.
    """

    estimate: float
    se: float
    lower: float
    upper: float
    p_value: float
    withheld: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def blocks(self) -> Iterable[Block]:
        yield Table(("estimate", "se", "lower", "upper", "p_value"), [astuple(self)[:-1]])
        if self.withheld:
            yield f"No interval: {self.withheld}."


def contrast(fit: Fit, weights: Mapping[Hashable, float], confidence: float = 0.95) -> Contrast:
    """Estimate the sum of weight times score in a `fit`, with an interval at `confidence`.

    `weights` maps subjects to numbers that add up to 0 in each group. The `Contrast` has the
    `estimate`, its `se`, the limits `lower` and `upper`, and a `p_value`.

    >>> round(contrast(fit("example:baseball"), {"Milwaukee": 1, "Baltimore": -1}).estimate, 2)
    1.58
    """
    positions = [fit.position(subject) for subject in weights]
    shares = np.array(list(weights.values()), dtype=float)
    if not (np.isfinite(shares).all() and shares.any()):
        raise InputError("A contrast needs finite weights, not all 0.")
    for subject, position in zip(weights, positions, strict=True):
        if np.isnan(fit.scores[position]):
            raise InputError(f"{subject!r} has no finite score.")
    if np.abs(np.bincount(fit.groups[positions], shares)).max() > 1e-9 * np.abs(shares).max():
        raise InputError(
            "A contrast's weights must add up to 0 within each group: "
            "only differences between subjects on one scale mean anything."
        )
    vector = np.zeros(len(fit.solved) + len(fit.parameters))
    vector[np.searchsorted(fit.solved, positions)] = shares
    estimate = float(shares @ fit.scores[positions])
    error, found = uncertainty.of_combination(fit, vector, estimate)
    (lower,), (upper,), (p_value,) = *found.interval(confidence), found.p_values()
    reason = next(iter(found.withheld), None)
    return Contrast(estimate, error, float(lower), float(upper), float(p_value), reason)


def band_confidence(fit: Fit, confidence: float, rng: np.random.Generator) -> float:
    """The confidence that each score's interval needs for all of them to hold at once."""
    count = len(fit.solved)
    sidak = confidence ** (1 / max(count, 1))
    # The model's correlations need not be those of the data that a sandwich or a penalty is for.
    if not fit.has_covariance or count > _SIMULATED_UP_TO or fit.is_robust or fit.penalty:
        return sidak
    sizes, directions = np.linalg.eigh(fit.model_covariance.matrix()[:count, :count])
    root = np.zeros((count, fit.data.n))
    root[:, fit.solved] = (directions * np.sqrt(np.maximum(sizes, 0))).T
    errors = rng.standard_normal((_SIMULATIONS, count)) @ fit.anchored(root)
    if 0 < (freedom := fit.degrees_of_freedom) < np.inf:
        errors /= np.sqrt(rng.chisquare(freedom, (_SIMULATIONS, 1)) / freedom)
    reach = largest_deviation(errors, fit.standard_errors, confidence)
    return float(np.fmin(np.fmax(2 * special.stdtr(freedom, reach) - 1, confidence), sidak))


def largest_deviation(errors: Floats, standard_errors: Floats, confidence: float) -> float:
    """The `confidence` quantile, over the lines of `errors`, of the largest studentised error."""
    varying = standard_errors > 0
    studentised = np.abs(errors[:, varying]) / standard_errors[varying]
    return float(np.quantile(studentised.max(axis=1, initial=0), confidence, method="weibull"))


def rank_intervals(fit: Fit, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The best and worst rank in its group that a band leaves possible for each subject."""
    best, worst = np.full((2, fit.data.n), np.nan)
    # A subject with no band may stand anywhere.
    missing = np.isnan(lower)
    lower, upper = np.where(missing, -np.inf, lower), np.where(missing, np.inf, upper)
    for members in scored_groups(fit):
        best[members], worst[members] = possible_ranks(lower[members], upper[members])
    best[missing] = worst[missing] = np.nan
    return best, worst


def possible_ranks(lower: Floats, upper: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The best and worst rank of each of some scores, if all lie in their intervals."""
    surely_above = len(lower) - np.sort(lower).searchsorted(upper, "right")
    return 1 + surely_above, len(lower) - np.sort(upper).searchsorted(lower, "left")


def quasi_standard_errors(fit: Fit) -> tuple[Floats, float]:
    """Firth and de Menezes's (2004) q, for which q_i^2 + q_j^2 is near the variance of u_i - u_j.

    Also gives the largest relative error of a difference's standard error computed that way.
    """
    from scipy.optimize import minimize

    errors, worst = np.full(fit.data.n, np.nan), 0.0
    matrix = fit.covariance.matrix() if fit.degrees_of_freedom else np.diag(errors)
    has_error = ~np.isnan(fit.on_subjects(matrix.diagonal()[: len(fit.solved)]))
    for group in scored_groups(fit):
        members = group[has_error[group]]
        if len(members) < 2 or np.isinf(fit.standard_errors[members]).any():
            continue
        own = np.searchsorted(fit.solved, members)
        block = matrix[np.ix_(own, own)]
        true = block.diagonal() + block.diagonal()[:, None] - 2 * block
        np.fill_diagonal(true, 1)
        if true.min() <= 0:
            continue
        start = np.log(true.mean(axis=1, where=~np.eye(len(own), dtype=bool)) / 2)
        found = minimize(
            _quasi_loss, start, (true,), "L-BFGS-B", True, options={"ftol": 1e-14, "gtol": 1e-9}
        ).x
        errors[members] = np.exp(found / 2)
        worst = max(worst, float(np.abs(np.expm1(_log_ratios(found, true) / 2)).max()))
    return errors, worst


def scored_groups(fit: Fit) -> list[NDArray[np.intp]]:
    """The positions of the members of each group that has finite scores."""
    scored = np.flatnonzero(~np.isnan(fit.scores))
    return [scored[members] for members in split_by(fit.groups[scored]) if len(members)]


def _log_ratios(log_variances: Floats, true: Floats) -> Floats:
    variances = np.exp(log_variances)
    ratios = np.log((variances + variances[:, None]) / true)
    np.fill_diagonal(ratios, 0)
    return ratios


def _quasi_loss(log_variances: Floats, true: Floats) -> tuple[float, Floats]:
    variances, ratios = np.exp(log_variances), _log_ratios(log_variances, true)
    slopes = (ratios / (variances + variances[:, None])).sum(axis=1)
    return float((ratios**2).sum()), 4 * variances * slopes

"""Choose among links: information criteria, cross-validation and likelihood-ratio tests."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError, unknown_name
from chainproof.links import Link, links_allowing
from chainproof.links.specification import LinkSpec
from chainproof.mle import fitting
from chainproof.mle.inference.resampling import counts_of, distinct_rows, recounted
from chainproof.mle.likelihoods.row_derivatives import distinct_outcomes
from chainproof.mle.prediction import log_density
from chainproof.mle.premises import link_for
from chainproof.mle.result import Fit
from chainproof.runtime.arrays import Floats, dot
from chainproof.runtime.display import Block, Result, Table
from chainproof.runtime.progress import progress

# A training set may have no MLE, so each gets a penalty worth this share of one comparison.
_FOLD_PENALTY = 0.1
# A plain test at 5% stands where it would reject no more than this share of true claims.
_LARGEST_SIZE, _CRITICAL = 0.08, 3.8415


@dataclass(frozen=True)
class LinkScore:
    """`log_loss` is the cross-validated mean of -log f, or NaN with no folds or too few rows."""

    link: str
    unknowns: int
    log_likelihood: float
    aic: float
    bic: float
    log_loss: float


@dataclass(frozen=True, eq=False, repr=False)
class LinkComparison(Result):
    """`scores` and `fits` are in the order of the links given. Lower criteria are better."""

    scores: tuple[LinkScore, ...]
    fits: tuple[Fit, ...]

    def best(self, criterion: Literal["aic", "bic", "log_loss"] = "aic") -> Fit:
        values = [getattr(row, criterion) for row in self.scores]
        if np.isnan(values).all():
            raise InputError("No link was cross-validated. Choose by 'aic' or 'bic'.")
        return self.fits[int(np.nanargmin(values))]

    def to_dict(self) -> dict[str, Any]:
        return {"links": [asdict(row) for row in self.scores], "best": self.best().family.label}

    def blocks(self) -> Iterable[Block]:
        headers = ("link", "unknowns", "log-likelihood", "AIC", "BIC", "CV log-loss")
        yield Table(
            headers,
            [astuple(row) for row in sorted(self.scores, key=lambda row: row.aic)],
            decimals=4,
        )


def compare_links(
    source: Comparisons | Fit,
    links: Sequence[LinkSpec] | None = None,
    folds: int = 5,
    seed: int = 0,
) -> LinkComparison:
    """Fit several links to the same data, and score each by AIC, BIC and cross-validation.

    Parameters
    ----------
    source
        `Comparisons`, or a `Fit` to them.
    links
        With one outcome set. The default is the fit's link, or the natural one, and every named
        link on its outcome set.
    folds, seed
        All links see the same folds, which keep clusters whole. 0 folds skips cross-validation.

    Returns
    -------
    A `LinkComparison`, whose `best` gives the fit that a criterion prefers.

    Examples
    --------
    >>> choice = compare_links(fit("example:baseball"), folds=0)
    >>> [each.family.name for each in choice.fits]
    ['bradley-terry', 'thurstone-mosteller']
    """
    data, own = (source.data, source.family) if isinstance(source, Fit) else (source, None)
    if not isinstance(data, Comparisons):
        raise InputError("Only pairwise comparisons have a choice of link.")
    if folds and not 2 <= folds <= 1000:
        raise InputError(f"Cross-validation takes 2 to 1,000 folds, or 0 for none, not {folds}.")
    candidates = [link_for(data, link) for link in links] if links else _rivals(data, own)
    for link in candidates:
        if link.outcomes != candidates[0].outcomes:
            raise InputError(
                f"{candidates[0].label} and {link.label} have different outcome sets, "
                "so their likelihoods cannot be compared."
            )
    is_local = isinstance(source, Fit) and source.is_local
    fits = [
        fitting.fit(data, link, allow_local=is_local)
        for link in progress(candidates, "Fitting links")
    ]
    if not links:
        fits = _without_synonyms(fits)
    scores = (_score(fit, data, folds, seed) for fit in progress(fits, "Cross-validating"))
    return LinkComparison(tuple(scores), tuple(fits))


def _rivals(data: Comparisons, own: Link | None) -> list[Link]:
    first = link_for(data, own)
    named = (link_for(data, name) for name in links_allowing(distinct_outcomes(data)))
    return [first, *(link for link in named if link.outcomes == first.outcomes and link != first)]


def _without_synonyms(fits: list[Fit]) -> list[Fit]:
    """With few levels an ordinal family is another named link, and fits exactly as well."""
    values = [fit.log_likelihood for fit in fits]
    is_new = [not np.isclose(v, values[:k], rtol=1e-11, atol=0).any() for k, v in enumerate(values)]
    return list(itertools.compress(fits, is_new))


def _score(fit: Fit, data: Comparisons, folds: int, seed: int) -> LinkScore:
    unknowns, deviance = fit.unknowns + len(fit.family.parameters), -2 * fit.log_likelihood
    return LinkScore(
        fit.family.label,
        unknowns,
        fit.log_likelihood,
        deviance + 2 * unknowns,
        deviance + math.log(fit.observations) * unknowns,
        _log_loss(fit, data, folds, seed) if folds else math.nan,
    )


def _log_loss(fit: Fit, data: Comparisons, folds: int, seed: int) -> float:
    (objective, solution), data = fit.solver_view(), distinct_rows(fit, data)
    count, loss = counts_of(data), 0.0
    penalty = _FOLD_PENALTY * objective.expand(solution.point).weights.sum() / count.sum()
    for held_out in _held_out_counts(data, folds, np.random.default_rng(seed)):
        if (held_out == count).all():
            return math.nan
        if held_out.any():
            trained = fitting.refit(fit, recounted(data, count - held_out), penalty, 1e-5)
            assert trained is not None
            test = recounted(data, held_out)
            log_f = log_density(trained, test.outcome, trained.differences(test))
            loss -= dot(counts_of(test), log_f)
    return float(loss / count.sum())


def _held_out_counts(data: Comparisons, folds: int, rng: np.random.Generator) -> Iterator[Floats]:
    count = counts_of(data)
    if data.cluster is not None:
        fold = (rng.permutation(data.cluster.max() + 1) % folds)[data.cluster]
        yield from (count * (fold == index) for index in range(folds))
        return
    # Each of a row's comparisons goes to a fold by itself; a fractional count is shared out evenly.
    left = units = np.ceil(np.minimum(count, 2**62)).astype(np.int64)
    for remaining in range(folds, 0, -1):
        taken = rng.binomial(left, 1 / remaining)
        left = left - taken
        yield count * (taken / units)


@dataclass(frozen=True, repr=False)
class RatioTest(Result):
    """Twice the loss in log-likelihood from fixing `values`, against a chi-squared law.

    Covariates are tested by the F law of regression where the size of the noise is estimated.
    `is_adjusted` says that `p_value` allows for how the estimated scores inflate the statistic.
    """

    values: dict[str, float]
    statistic: float
    p_value: float
    is_adjusted: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"degrees_of_freedom": len(self.values)}

    def blocks(self) -> Iterable[Block]:
        claim = ", ".join(f"{name} = {value:g}" for name, value in self.values.items())
        yield (
            f"Likelihood-ratio test of {claim}: statistic {self.statistic:.4f} on "
            f"{len(self.values)} degree{'s' * (len(self.values) > 1)} of freedom, "
            f"p = {self.p_value:.3g}."
        )
        if self.is_adjusted:
            yield "Estimating so many scores inflates the statistic, and p allows for that."


def likelihood_ratio_test(fit: Fit, values: Mapping[str, float]) -> RatioTest:
    """Test that some parameters that a `fit` estimated have the given `values`, by name.

    A covariate's value must be 0. The `RatioTest` has the `statistic` and its `p_value`.

    >>> with_home = fit(cp.read_comparisons("example:baseball", at_home="a"))
    >>> round(likelihood_ratio_test(with_home, {"home": 0}).statistic, 2)
    5.41
    """
    from scipy.special import chdtrc, chndtr, fdtrc

    for name in values.keys() - fit.parameters.keys():
        raise unknown_name("estimated parameter", name, fit.parameters)
    if not values or not isinstance(fit.data, Comparisons):
        raise InputError("Name an estimated parameter to test, such as home=0.")
    if fit.solver_view()[0].penalty or fit.is_robust:
        raise InputError("A likelihood-ratio test is not valid with a penalty or sandwich errors.")
    covariates = fit.data.covariates
    if any(values[name] for name in values.keys() & covariates.keys()):
        raise InputError("A covariate's coefficient can be tested only against 0.")
    kept = {name: z for name, z in covariates.items() if name not in values}
    link = fit.family.with_parameters({k: v for k, v in values.items() if k not in covariates})
    data = dataclasses.replace(fit.data, covariates=kept)
    restricted = fitting.fit(data, link, allow_local=fit.is_local)
    statistic = max(0.0, 2 * (fit.log_likelihood - restricted.log_likelihood))
    if (freedom := fit.degrees_of_freedom) < np.inf and values.keys() <= covariates.keys():
        ratio = np.expm1(statistic / fit.observations) * freedom / len(values)
        return RatioTest(dict(values), statistic, float(fdtrc(len(values), freedom, ratio)))
    plain = float(chdtrc(len(values), statistic))
    shrinkage, shift = _distortion(fit, values)
    if 1 - chndtr(shrinkage * _CRITICAL, 1, shift) <= _LARGEST_SIZE:
        return RatioTest(dict(values), statistic, plain)
    from scipy.stats import ncx2

    p_value = ncx2.sf(shrinkage * statistic, len(values), shift) if shrinkage else 1.0
    return RatioTest(dict(values), statistic, float(p_value), is_adjusted=True)


def _distortion(fit: Fit, tested: Mapping[str, float]) -> tuple[float, float]:
    """c and λ, such that c times the statistic is near a chi-squared with non-centrality λ."""
    own = tested.keys() & {parameter.name for parameter in fit.family.parameters}
    others = fit.unknowns - (len(tested) - len(own))
    shrinkage = max(1 - others / fit.observations, 0)
    if not fit.family.outcomes.values:
        # The MLE of log sigma is low by k / 2N, and has variance 1 / 2N.
        return (shrinkage, others**2 / (2 * fit.observations)) if own else (1, 0)
    if not (own and fit.has_covariance):
        return shrinkage, 0
    biases = dict(zip(fit.parameters, fit.bias[len(fit.solved) :], strict=True))
    return shrinkage, np.nansum([(biases[name] / fit.parameter_errors[name]) ** 2 for name in own])

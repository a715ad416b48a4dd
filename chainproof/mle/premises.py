"""Choose the link for a data set, and check that a likelihood can be built from the two."""

import functools
from dataclasses import dataclass

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.labels import RowError
from chainproof.data.rankings import Rankings
from chainproof.data.values import not_allowed
from chainproof.errors import InputError
from chainproof.links import Link, as_link, natural_link
from chainproof.links.specification import LinkSpec
from chainproof.mle.likelihoods.row_derivatives import distinct_outcomes
from chainproof.runtime.arrays import Floats
from chainproof.verdicts import Status

_FAR, _LARGEST_MARGIN = 1e4, 1e30


@dataclass(frozen=True)
class Concavity:
    """What is proved of log f in y. `doubt` says why concavity is not, and is None where it is."""

    strict: bool
    doubt: str | None
    refuted: bool = False


def link_for(data: Comparisons | Rankings, spec: LinkSpec | None) -> Link:
    """The link named, sized to the data, or the natural one for its outcomes."""
    if isinstance(data, Rankings):
        link = as_link("plackett-luce")
        if spec is not None and as_link(spec).formulas != link.formulas:
            raise InputError(f"Rankings are fitted by plackett-luce, not {as_link(spec).label}.")
        return link
    outcomes = distinct_outcomes(data)
    link = natural_link(outcomes) if spec is None else as_link(spec, outcomes)
    if link.outcomes.kind != "real" and not link.outcomes.allows(outcomes).all():
        row = int(np.argmin(link.outcomes.allows(data.outcome)))
        raise RowError(row, not_allowed(data.outcome[row], link, outcomes))
    if link.outcomes.kind == "real" and link.parameters:
        largest = max(float(data.outcome.max(initial=0)), -float(data.outcome.min(initial=0)))
        if largest and not 1 / _LARGEST_MARGIN <= largest <= _LARGEST_MARGIN:
            raise InputError(
                f"The largest margin is {largest:g}. To estimate a link's parameters it must lie "
                f"between {1 / _LARGEST_MARGIN:g} and {_LARGEST_MARGIN:g}, so change the unit."
            )
    for parameter in link.parameters:
        if parameter.name in data.covariates:
            raise InputError(f"{parameter.name!r} names both a covariate and a link parameter.")
    return link


def require_nothing_lost(link: Link, outcomes: Floats) -> None:
    """These outcomes are left out, as lying between groups, so they must say nothing of the link.

    They do where f levels off at a height that a parameter sets, such as a fixed chance of a tie.
    """
    outcomes, names = np.unique(outcomes), [parameter.name for parameter in link.parameters]
    derivatives = [("y",), *((name,) for name in names)]
    for y, vanishes in zip((-_FAR, _FAR), link.numerics.vanishes(outcomes), strict=True):
        _, *slopes = link.numerics.evaluate(
            outcomes[~vanishes], y, derivatives, link.typical_values()
        )
        for name, slope in zip(names, slopes, strict=True):
            if (np.abs(slope) > 1e-3).any():
                raise InputError(
                    f"The scores have no finite MLE, and the results between groups bear on {name}"
                    f", so it cannot be estimated without them. Fix {name}, or give a penalty."
                )


@functools.lru_cache(maxsize=64)
def concavity_of(link: Link) -> Concavity:
    from chainproof.links.properties.checks import check

    if check(link, "assumption-1").status is Status.REFUTED:
        raise InputError(
            f"{link.label} is not a probability distribution, so it gives no likelihood. "
            "`chainproof link` shows where its mass is not 1."
        )
    if check(link, "strictly-log-concave").status is Status.PROVED:
        return Concavity(strict=True, doubt=None)
    verdict = check(link, "log-concave")
    if verdict.status is Status.PROVED:
        return Concavity(strict=False, doubt=None)
    refuted = verdict.status is Status.REFUTED
    doubt = "is not log-concave" if refuted else "could not be proved log-concave"
    return Concavity(strict=False, doubt=f"{link.label} {doubt}", refuted=refuted)

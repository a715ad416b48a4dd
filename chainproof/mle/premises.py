"""Choose the link for a data set, and check that a likelihood can be built from the two."""

import functools
from dataclasses import dataclass
from os import PathLike

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import InputError
from chainproof.links import Link, as_link, links_allowing, natural_link
from chainproof.mle.terms import distinct_outcomes
from chainproof.verdicts import Status

LinkSpec = str | PathLike[str] | Link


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
        raise InputError(
            f"Row {row + 1} has the outcome {data.outcome[row]:g}, which {link.label} does not "
            f"allow. These links do: {', '.join(links_allowing(outcomes))}."
        )
    for parameter in link.parameters:
        if parameter.name in data.covariates:
            raise InputError(f"{parameter.name!r} names both a covariate and a link parameter.")
    return link


@functools.lru_cache(maxsize=64)
def concavity_of(link: Link) -> Concavity:
    from chainproof.symbolic import check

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

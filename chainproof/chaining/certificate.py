"""A bound on the spread of the errors that holds at this n, from the data alone."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chainproof.chaining.argument import Blocked, argue
from chainproof.chaining.cores import among, nested_cores
from chainproof.chaining.proof import Proof
from chainproof.data import Comparisons, Rankings
from chainproof.errors import InputError
from chainproof.links.properties.checks import check
from chainproof.mle import Fit, fit
from chainproof.runtime.display import Block, Heading, Result
from chainproof.verdicts import Status

_LINK_PREMISES = {
    "assumption-1": "normalised",
    "assumption-2": "symmetric",
    "log-concave": "log-concave",
}
# The rest of the level is kept for the cores, so that it covers whichever bound is reported.
_WHOLE_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Core:
    """The well-compared subjects, fitted and certified on their own comparisons alone.

    `bound` is for their scores in the fit to all the data, which differ a little from `fit`'s.
    """

    fit: Fit
    proof: Proof
    bound: float

    @property
    def subjects(self) -> tuple[Hashable, ...]:
        return self.fit.subjects


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """With chance at least 1 - `level`, max(û - u) - min(û - u) is at most `bound`.

    Where `bound` is infinite, `obstacle` says why. Where it is too wide to order any two subjects,
    `core` may hold a part that does better. The level covers both bounds together.
    """

    level: float
    premises: tuple[str, ...] = ()
    proof: Proof | None = None
    obstacle: str | None = None
    core: Core | None = None

    @property
    def bound(self) -> float:
        return self.proof.spread if self.proof else math.inf

    def to_dict(self) -> dict[str, Any]:
        core = self.core and {
            "bound": self.core.bound,
            "subjects": self.core.subjects,
            "refitted_scores": self.core.fit.scores,
            "refitted_bound": self.core.proof.spread,
            "proof": self.core.proof,
        }
        return {
            "bound": self.bound,
            "level": self.level,
            "premises": self.premises,
            "proof": self.proof,
            "obstacle": self.obstacle,
            "core": core,
        }

    def blocks(self) -> Iterable[Block]:
        chance = f"With chance at least {1 - self.level:.6g}"
        if self.obstacle:
            yield f"No finite bound. {self.obstacle}"
        else:
            yield f"{chance}, the errors û - u spread over at most {self.bound:.4g}."
        if self.proof:
            yield from self.proof.blocks()
        if self.core:
            yield Heading("The well-compared core")
            yield (
                f"{chance}, the errors of {len(self.core.subjects):,} subjects spread over at most "
                f"{self.core.proof.spread:.4g} when they are fitted on their own, and "
                f"{self.core.bound:.4g} in the fit to all the data."
            )
            yield from self.core.proof.blocks()
        if self.premises:
            yield Heading("Premises")
            yield from (f"- {premise}" for premise in self.premises)


def certify(fitted: Fit, level: float = 0.05) -> Certificate:
    """Bound the spread of a fit's errors, knowing neither the true scores nor their range."""
    require_level(level)
    data = pairwise_only(fitted.data)
    if obstacle := _unmet_premise(fitted, data):
        return Certificate(level, obstacle=obstacle)
    proof, obstacle = _prove(fitted, data, _WHOLE_SHARE * level)
    bound, core = proof.spread if proof else math.inf, None
    if not bound < np.ptp(fitted.scores):
        core = _best_core(fitted, data, (1 - _WHOLE_SHARE) * level, bound)
    proofs = [used for used in (proof, core and core.proof) if used]
    return Certificate(level, _premises(fitted, proofs), proof, obstacle, core)


def pairwise_only(data: Comparisons | Rankings) -> Comparisons:
    if not isinstance(data, Comparisons):
        raise InputError(f"The chain needs pairwise comparisons, not {type(data).__name__}.")
    return data


def require_level(level: float) -> None:
    if not 1e-300 <= level < 1:
        raise InputError(f"The level is a chance of failure between 0 and 1, not {level}.")


def _unmet_premise(fitted: Fit, data: Comparisons) -> str | None:
    link = fitted.family
    if data.covariates:
        names = ", ".join(data.covariates)
        return f"The argument does not cover estimated effects, and this fit has: {names}."
    if link.parameters:
        estimates = ", ".join(f"{name} = {value:.4g}" for name, value in fitted.parameters.items())
        return (
            f"The argument needs the link's parameters to be known, and this fit estimated "
            f"{estimates}. If you know them, give them as NAME:key=value."
        )
    if data.cluster is not None:
        return "The argument needs independent comparisons, and these come in clusters."
    if data.count is not None and (data.count % 1).any():
        return "The argument needs whole comparisons, and some counts are fractional weights."
    for name, meaning in _LINK_PREMISES.items():
        if (status := check(link, name).status) is not Status.PROVED:
            return f"The argument needs a {meaning} link, and for {link.label} that is {status}."
    return None


def _prove(fitted: Fit, data: Comparisons, level: float) -> tuple[Proof | None, str | None]:
    """As much of a proof as there is, and what stops it."""
    if not fitted.exists:
        return None, f"No MLE exists: the results leave {fitted.groups.max():,} separate groups."
    try:
        proof = argue(data, fitted.family, fitted.scores, level)
    except Blocked as blocked:
        return None, str(blocked)
    return proof, proof.blocked_step(data.subjects)


def _best_core(fitted: Fit, data: Comparisons, level: float, to_beat: float) -> Core | None:
    """The first core whose bound can order two of its subjects, or else the first with a bound.

    The j-th core gets 1/(j (j + 1)) of the level, so that any of them may be chosen.
    """
    fallback = None
    for j, members in enumerate(nested_cores(data), start=1):
        part = among(data, members)
        refitted = fit(part, fitted.family)
        proof, _ = _prove(refitted, part, level / (j * (j + 1)))
        if proof and proof.spread < to_beat:
            one_scale = np.ptp(fitted.groups[members]) == 0
            moved = np.ptp(fitted.scores[members] - refitted.scores) if one_scale else math.inf
            core = Core(refitted, proof, min(to_beat, proof.spread + float(moved)))
            if proof.spread < np.ptp(refitted.scores):
                return core
            fallback = fallback or core
    return fallback if math.isinf(to_beat) else None


def _premises(fitted: Fit, proofs: list[Proof]) -> tuple[str, ...]:
    if not proofs:
        return ()
    premises = [
        f"Each comparison is an independent draw from {fitted.family.label}, which is proved "
        f"{', '.join(_LINK_PREMISES.values())}.",
        "Who met whom did not depend on the outcomes: no knockout, no adaptive pairing.",
    ]
    if not all(proof.heights.cuts.spectrum_is_certain for proof in proofs):
        premises.append("Lanczos' iteration, from a random start, missed no extreme eigenvalue.")
    return tuple(premises)

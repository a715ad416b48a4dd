"""Intervals for every score and rank that hold at this n, from the data alone."""

import dataclasses
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chainproof.chaining.arguments import Bounds, bound_errors
from chainproof.chaining.boxes import Box
from chainproof.chaining.cores import among, nested_cores
from chainproof.chaining.expansion.proof import Proof
from chainproof.chaining.intervals import Effect, ScoreInterval, interval_blocks, intervals_of
from chainproof.chaining.obstacles import ObstacleError
from chainproof.chaining.reductions import reduced
from chainproof.data import Comparisons, Rankings
from chainproof.errors import ChainproofError, InputError
from chainproof.links.link import Link
from chainproof.links.properties.checks import check
from chainproof.mle import Fit, fit
from chainproof.runtime.display import Block, Heading, Result, Table
from chainproof.verdicts import Status

LINK_PREMISES = {
    "assumption-1": "normalised",
    "assumption-2": "symmetric",
    "log-concave": "log-concave",
}
# The rest of the level is kept for the cores, so that it covers whichever bound is reported.
_WHOLE_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Core:
    """The well-compared subjects, fitted and certified on their own comparisons alone.

    `bound` is for their scores in the fit to all the data, which differ a little from `fit`'s.
    """

    fit: Fit
    certificate: "Certificate"
    bound: float

    @property
    def subjects(self) -> tuple[Hashable, ...]:
        return self.fit.subjects


@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """With chance at least 1 - `level`, all the `intervals` and `effects` hold, and
    max(û - u) - min(û - u) is at most `bound`.

    Where they are infinite, `obstacle` says why. Where `bound` is too wide to order any two
    subjects, `core` may hold a part that does better. The level covers both together.
    `arguments` gives each argument's part of the level, and the bound once it had been used.
    """

    level: float
    intervals: tuple[ScoreInterval, ...]
    effects: tuple[Effect, ...]
    bound: float = math.inf
    arguments: tuple[tuple[str, float, float], ...] = ()
    proof: Proof | None = None
    premises: tuple[str, ...] = ()
    note: str | None = None
    obstacle: str | None = None
    core: Core | None = None

    def to_dict(self) -> dict[str, Any]:
        core = self.core and {
            "bound": self.core.bound,
            "subjects": self.core.subjects,
            "refitted_scores": self.core.fit.scores,
            "refitted_bound": self.core.certificate.bound,
            "intervals": [interval.to_dict() for interval in self.core.certificate.intervals],
            "effects": [effect._asdict() for effect in self.core.certificate.effects],
            "proof": self.core.certificate.proof,
        }
        return {
            "bound": self.bound,
            "level": self.level,
            "effects": [effect._asdict() for effect in self.effects],
            "arguments": [{"name": a, "level": b, "bound": c} for a, b, c in self.arguments],
            "premises": self.premises,
            "note": self.note,
            "proof": self.proof,
            "obstacle": self.obstacle,
            "core": core,
        }

    def blocks(self) -> Iterable[Block]:
        least = f"{1 - self.level:.10g}" if self.level > 1e-5 else f"1 - {self.level:.6g}"
        chance = f"With chance at least {least}"
        if self.obstacle:
            yield f"No finite bound. {self.obstacle}"
        else:
            yield (
                f"{chance}, the errors û - u spread over at most {self.bound:.4g}, and all these "
                "intervals hold for the true scores, taken to have mean zero."
            )
            yield from self._evidence()
        if self.core:
            yield Heading("The well-compared core")
            yield (
                f"{chance}, the errors of {len(self.core.subjects):,} subjects spread over at most "
                f"{self.core.certificate.bound:.4g} when they are fitted on their own, and "
                f"{self.core.bound:.4g} in the fit to all the data. Among themselves, their true "
                "scores have mean zero, and all these intervals hold."
            )
            yield from self.core.certificate._evidence()
        if self.premises:
            yield Heading("Premises")
            yield from (f"- {premise}" for premise in self.premises)

    def _evidence(self) -> Iterable[Block]:
        yield from interval_blocks(self.intervals, self.effects)
        rows = [
            (name.replace("_", " "), f"{level:.2g}", float(f"{bound:.4g}"))
            for name, level, bound in self.arguments
        ]
        yield Table(("argument", "chance of failure", "bound so far"), rows)
        if self.note:
            yield self.note
        if self.proof and self.arguments[0][2] <= self.bound:
            yield from self.proof.blocks()


def certify(fitted: Fit, level: float = 0.05) -> Certificate:
    """Bound a fit's errors, knowing neither the true scores nor their range.

    Parameters
    ----------
    fitted
        A fit to pairwise comparisons. It may have covariates, such as a home advantage.
    level
        The chance that any of the bounds fails.

    Returns
    -------
    A `Certificate`: a `bound` on the spread of the errors, and `intervals` for scores and ranks.
    Where they are infinite, its `obstacle` says why.

    Examples
    --------
    >>> games = cp.Comparisons.from_arrays(["x", "x"], ["y", "y"], [1, -1], count=[700, 300])
    >>> [(i.name, i.best_rank, i.worst_rank) for i in certify(cp.fit(games)).intervals]
    [('x', 1, 1), ('y', 2, 2)]
    """
    require_level(level)
    data = pairwise_only(fitted.data)
    if obstacle := _unmet_premise(fitted.family, data):
        return _blocked(data, level, obstacle)
    whole, core = _certify_part(fitted, data, _WHOLE_SHARE * level), None
    if not whole.bound < np.ptp(fitted.scores):
        core = _best_core(fitted, data, (1 - _WHOLE_SHARE) * level, whole.bound)
    used = [part for part in (whole, core and core.certificate) if part and not part.obstacle]
    premises = _premises(fitted.family, used) if used else ()
    return dataclasses.replace(whole, level=level, premises=premises, core=core)


def pairwise_only(data: Comparisons | Rankings) -> Comparisons:
    if not isinstance(data, Comparisons):
        raise InputError(f"The chain needs pairwise comparisons, not {type(data).__name__}.")
    return data


def require_level(level: float) -> None:
    if not 1e-300 <= level < 1:
        raise InputError(f"The level is a chance of failure between 0 and 1, not {level}.")


def unproved_property(link: Link) -> str | None:
    """Say what every argument here needs of a link, and is not proved of this one."""
    for name, meaning in LINK_PREMISES.items():
        if (status := check(link, name).status) is not Status.PROVED:
            return f"The argument needs a {meaning} link, and for {link.label} that is {status}."
    return None


def _unmet_premise(link: Link, data: Comparisons) -> str | None:
    if data.cluster is not None:
        return "The argument needs independent comparisons, and these come in clusters."
    if data.count is not None and (data.count % 1).any():
        return "The argument needs whole comparisons, and some counts are fractional weights."
    if data.reading and data.reading.splits_games:
        return "The argument needs whole comparisons, and some games were split between the sides."
    return unproved_property(link)


def _blocked(data: Comparisons, level: float, obstacle: str) -> Certificate:
    anywhere = Box.of_radius(np.full(data.n + len(data.covariates), np.inf))
    return Certificate(level, *intervals_of(data, anywhere), obstacle=obstacle)


def _certify_part(fitted: Fit, data: Comparisons, level: float) -> Certificate:
    try:
        known = reduced(fitted, data, level)
    except ObstacleError as obstacle:
        return _blocked(data, level, str(obstacle))
    bounds = bound_errors(known.data, known.link, known.estimates, known.share * level)
    if bounds.errors is None:
        blocked = _blocked(data, level, " ".join(bounds.obstacles))
        return dataclasses.replace(blocked, proof=bounds.proof)
    n, unit = data.n, known.unit
    truth = Box(*(unit * (known.estimates - end) for end in reversed(bounds.errors)))
    # The fit's own scores need not be those whose errors were bounded.
    own = fitted.scores
    through_estimates = unit * bounds.spread + np.ptp(own - unit * known.estimates[:n])
    through_truth = (own - truth.low[:n]).max() - (own - truth.high[:n]).min()
    bound = float(np.fmin(np.fmin(through_estimates, through_truth), np.inf))
    arguments = _arguments(bounds, known.share * level, unit)
    if known.data is not data and bound > arguments[-1][2] * (1 + 1e-9):
        arguments += (("this_fit", 0.0, bound),)
    return Certificate(
        level, *intervals_of(data, truth), bound, arguments, bounds.proof, (), known.note
    )


def _arguments(bounds: Bounds, level: float, unit: float) -> tuple[tuple[str, float, float], ...]:
    """In the order of their use. One that gave no bound has still spent its share."""
    rows, spread = [], math.inf
    for name, share in bounds.shares._asdict().items():
        spread = bounds.spreads.get(name, spread)
        rows += [(name, share * level, unit * spread)] if share else []
    return tuple(rows)


def _best_core(fitted: Fit, data: Comparisons, level: float, to_beat: float) -> Core | None:
    """The first core whose bound can order two of its subjects, or else the first with a bound.

    The j-th core gets 1/(j (j + 1)) of the level, so that any of them may be chosen.
    """
    fallback = None
    for j, members in enumerate(nested_cores(data), start=1):
        part = among(data, members)
        try:
            refitted = fit(part, fitted.family)
        except ChainproofError:
            # A part may not tell an effect from the scores, though the whole does.
            continue
        certificate = _certify_part(refitted, part, level / (j * (j + 1)))
        if certificate.bound < to_beat:
            one_scale = np.ptp(fitted.groups[members]) == 0
            moved = np.ptp(fitted.scores[members] - refitted.scores) if one_scale else math.inf
            core = Core(refitted, certificate, float(np.fmin(to_beat, certificate.bound + moved)))
            if certificate.bound < np.ptp(refitted.scores):
                return core
            fallback = fallback or core
    return fallback if math.isinf(to_beat) else None


def _premises(link: Link, parts: list[Certificate]) -> tuple[str, ...]:
    premises = [
        f"Each comparison is an independent draw from {link.label}, which is proved "
        f"{', '.join(LINK_PREMISES.values())}.",
        "Who met whom did not depend on the outcomes: no knockout, no adaptive pairing.",
    ]
    if any(part.proof and not part.proof.heights.cuts.spectrum_is_certain for part in parts):
        premises.append("Lanczos' iteration, from a random start, missed no extreme eigenvalue.")
    return tuple(premises)

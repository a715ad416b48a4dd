"""Restate a fit exactly, in the form that the arguments need: a fixed link, orthonormal effects."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from chainproof.chaining.boxes import Box
from chainproof.chaining.obstacles import ObstacleError
from chainproof.data.comparisons import Comparisons
from chainproof.errors import ChainproofError
from chainproof.links import as_link
from chainproof.links.link import Link, x, y
from chainproof.links.properties.curvature import is_identity
from chainproof.mle import Fit, fit
from chainproof.runtime.arrays import Floats

# Of the level, for the bound on a Gaussian's variance.
_VARIANCE_SHARE = 0.25


class Reduced(NamedTuple):
    """Data from a link with no free parameter, whose true unknowns times `unit` are those wanted.

    `estimates` are of those unknowns, and `share` of the level is left for bounding their errors.
    """

    data: Comparisons
    link: Link
    estimates: Floats
    unit: float = 1
    share: float = 1
    note: str | None = None


class Whitened(NamedTuple):
    """Data with orthonormal covariates, whose effects times `mixing` are the original ones."""

    data: Comparisons
    mixing: Floats

    @classmethod
    def of(cls, data: Comparisons) -> "Whitened":
        """For covariates of any size, however alike. It uses no outcome."""
        z = np.column_stack(list(data.covariates.values()))
        weighted = z * np.sqrt(
            (1 if data.count is None else data.count[:, None]) / data.graph.total
        )
        sizes = np.hypot.reduce(weighted, axis=0, initial=0)
        _, spreads, axes = np.linalg.svd(weighted / sizes, full_matrices=False)
        mixing = (axes.T / spreads) @ axes / sizes[:, None]
        # A matrix product may round equal rows differently, which would split their edge.
        columns = ((z * weights).sum(axis=1) for weights in mixing.T)
        covariates = dict(zip(data.covariates, columns, strict=True))
        return cls(dataclasses.replace(data, covariates=covariates), mixing)

    def from_effects(self, estimates: Floats) -> Floats:
        n = self.data.n
        return np.append(estimates[:n], np.linalg.solve(self.mixing, estimates[n:]))

    def to_effects(self, errors: Box) -> Box:
        n, (low, high) = self.data.n, errors
        centres = self.mixing @ (low + high)[n:] / 2
        effects = Box(centres, centres).widened(np.abs(self.mixing) @ (high - low)[n:] / 2)
        return Box(np.append(low[:n], effects.low), np.append(high[:n], effects.high))


def reduced(fitted: Fit, data: Comparisons, level: float) -> Reduced:
    link = fitted.family
    _require_one_group(fitted)
    if link.outcomes.values == (-1, 0, 1) and link.parameters and (slope := _logistic_slope(link)):
        return _without_ties(data, slope)
    if not link.parameters:
        return Reduced(data, link, estimates_of(fitted, data))
    if link.outcomes.kind == "real" and _is_gaussian(link):
        return _standardised(fitted, data, level)
    estimates = ", ".join(f"{p.name} = {fitted.parameters[p.name]:.4g}" for p in link.parameters)
    raise ObstacleError(
        f"For this link the argument needs the parameters to be known, and this fit estimated "
        f"{estimates}. If you know them, give them as NAME:key=value."
    )


def estimates_of(fitted: Fit, data: Comparisons) -> Floats:
    """The centred scores, and then the effects."""
    estimates = np.array([*fitted.scores, *(fitted.parameters[name] for name in data.covariates)])
    _require_one_group(fitted)
    if not np.isfinite(estimates).all():
        raise ObstacleError("No MLE exists: the results put no limit on some score or effect.")
    estimates[: data.n] -= estimates[: data.n].mean()
    return estimates


def _require_one_group(fitted: Fit) -> None:
    if not fitted.existence.exists:
        raise ObstacleError(
            f"No MLE exists: the results leave {fitted.groups.max():,} separate groups."
        )


def _logistic_slope(link: Link) -> float | None:
    """The c for which a win is exp(c y) times as likely as a loss, whatever the parameters."""
    win, loss = link.density(1), link.density(-1)
    slope = sp.cancel(sp.log(win / loss).diff(y).subs(y, 0))
    if slope.is_number and slope.is_positive and is_identity(link, win, sp.exp(slope * y) * loss):
        return float(slope)
    return None


def _is_gaussian(link: Link) -> bool:
    """Whether the score is a multiple of x - y, which leaves a normalised link no other form."""
    return is_identity(link, link.g(), link.g().subs({x: 1, y: 0}) * (x - y))


def _without_ties(data: Comparisons, slope: float) -> Reduced:
    """Given which games were tied, the others are independent draws from Bradley-Terry."""
    decisive, link = data.take(data.outcome != 0), as_link("bradley-terry")
    if not len(decisive.a):
        raise ObstacleError("Every comparison is a tie, which says nothing if ties may be certain.")
    try:
        estimates = estimates_of(fit(decisive, link), decisive)
    except (ChainproofError, ObstacleError) as error:
        raise ObstacleError(
            "With the link's parameters estimated, the bound rests on a second fit that leaves out "
            f"the ties. In that fit alone: {error} If you know the parameters, give them as "
            "NAME:key=value."
        ) from None
    note = (
        "The bound uses only the comparisons that were not tied. Who won those does not depend on "
        "the link's parameters, so it holds whatever they are. The arguments bound a fit to those "
        "alone, and the last row allows for this fit's distance from it."
    )
    return Reduced(decisive, link, estimates, 1 / slope, note=note)


def _standardised(fitted: Fit, data: Comparisons, level: float) -> Reduced:
    """The residuals' sum of squares is σ² times a χ², and the bounds only grow with σ."""
    estimates = estimates_of(fitted, data)
    squares = (data.outcome - fitted.differences(data)) ** 2
    total = squares.sum() if data.count is None else squares @ data.count
    if not (fitted.has_residuals and total > 0):
        raise ObstacleError("The scores fit the outcomes exactly, so nothing bounds the noise.")
    least = 2 * special.gammaincinv(fitted.degrees_of_freedom / 2, _VARIANCE_SHARE * level)
    if not (sigma := math.sqrt(total / least) if least else math.inf) < math.inf:
        raise ObstacleError("There are too few comparisons to bound the noise at this level.")
    note = f"The noise is Gaussian, and the bound allows it a standard deviation up to {sigma:.4g}."
    scaled = dataclasses.replace(data, outcome=data.outcome / sigma)
    link = as_link("normal:sigma=1")
    return Reduced(scaled, link, estimates / sigma, sigma, 1 - _VARIANCE_SHARE, note)

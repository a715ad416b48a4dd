"""A bound on the errors before any data, for a random schedule.

Add the score equations over the subjects with the s largest errors, so that the comparisons among
them cancel. Chernoff's bound controls, for every set of each size, the noise on its cut and the
comparisons that reach any large set outside it. The errors are then bounded from the median up.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincc, betaln

from chainproof.chaining.boxes import ROUNDING
from chainproof.chaining.certificate import require_level
from chainproof.chaining.falls import least_falls
from chainproof.chaining.obstacles import ObstacleError
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.data.simulation import require_whole
from chainproof.errors import InputError
from chainproof.links import as_link
from chainproof.links.link import Link
from chainproof.links.properties.curvature import (
    largest_curvature,
)
from chainproof.links.specification import LinkSpec
from chainproof.runtime.arrays import Floats

MOST_SUBJECTS, MOST_REPEATS = 10**12, 10**12
# Of the level. The rest goes to the counts of comparisons.
_NOISE_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Climb:
    """No error of rank `ranks[k]` or beyond, from either end, is `heights[k]` past the median."""

    n: int
    ranks: NDArray[np.int64]
    heights: Floats

    @property
    def spread(self) -> float:
        return 2 * float(self.heights[0])

    @property
    def centred_error(self) -> float:
        """The errors' mean is below the median by no more than the lower half's mean depth."""
        return float(self.heights[0] + np.diff(self.ranks) @ self.heights[:-1] / self.n)


def a_priori_bound(
    link: LinkSpec, n: int, p: InTermsOfN, M: InTermsOfN = 1, *, T: int = 1, level: float = 0.05
) -> float:
    """Bound the spread of the errors û - u before any data, when each pair meets Bin(T, p) times.

    Parameters
    ----------
    link
        With every parameter given.
    n, p, T
        The schedule. T = 1 is G(n, p), and p may be a formula in n.
    M
        The largest difference between true scores.
    level
        The chance that the MLE does not exist, or that its errors spread further.

    Returns
    -------
    The bound, or infinity where the argument gives none.

    Examples
    --------
    >>> a_priori_bound("bradley-terry", 12_000, 0.5) < 0.7
    True
    """
    require_level(level)
    require_whole("n", n, 2, MOST_SUBJECTS)
    require_whole("T", T, 1, MOST_REPEATS)
    p, M = at_size(p, n, "p"), at_size(M, n, "M")
    try:
        return climb(known_link(link), int(n), p, M, int(T), level).spread
    except ObstacleError:
        return math.inf


def known_link(spec: LinkSpec) -> Link:
    link = as_link(spec)
    if link.parameters:
        settings = ",".join(f"{parameter.name}=..." for parameter in link.parameters)
        raise InputError(f"Before any data, the link's parameters must be given: set {settings}")
    return link


def climb(link: Link, n: int, p: float, M: float, T: int, level: float) -> Climb:
    """Raises `ObstacleError` where some step has no bound."""
    falls, curvature, half = least_falls(link, M), largest_curvature(link), n // 2
    sizes = np.concatenate([np.geomspace(1, half / 4, 24), np.linspace(half / 4, half, 9)[1:-1]])
    ranks = np.append(np.unique(np.maximum(sizes.round(), 1).astype(np.int64)), half + 1)
    steps, heights = len(ranks) - 1, np.zeros(len(ranks))
    for k in reversed(range(steps)):
        size, below = int(ranks[k]), heights[k + 1 :]
        sets = -math.log(n + 1) - betaln(size + 1, n - size + 1)
        # One subject's noise makes the longest step, so it gets half.
        share = 1 / 2 if k == 0 else 1 / (2 * (steps - 1))
        noise_cost = sets - math.log(_NOISE_SHARE * share / 2) - math.log(level)
        count_cost = sets - math.log((1 - _NOISE_SHARE) / math.comb(steps + 1, 2)) - math.log(level)
        noise = most_noise(float(size) * (n - size) * T, p, curvature, noise_cost) if p else 0
        reaching = fewest_reaching(
            float(size) * T, p * falls.chance, n - size, n + 1 - ranks[k + 1 :], count_cost
        )
        reaching = np.minimum.accumulate(reaching)
        landing = reaching - np.append(reaching[1:], 0)
        tried = below[0] + np.append(0, falls.gaps)
        enough = falls(tried[:, None] - below) @ landing > ROUNDING * noise
        if not enough.any():
            raise ObstacleError(f"Sets of {size:,} have too few comparisons to outweigh the noise.")
        heights[k] = tried[enough.argmax()]
    return Climb(n, ranks, heights)


def most_noise(slots: float, p: float, curvature: float, cost: float) -> float:
    """The scores of Bin(slots, p) comparisons add up to more with chance at most exp(-cost)."""
    tilts = math.sqrt(2 * cost / (slots * p * curvature)) * np.geomspace(1e-3, 1.2, 400)
    with np.errstate(over="ignore"):
        growth = slots * np.log1p(p * np.expm1(curvature * tilts**2 / 2))
    return float(((cost + growth) / tilts).min())


def fewest_reaching(
    slots: float, p: float, outside: int, targets: NDArray[np.int64], cost: float
) -> Floats:
    """Of `outside` independent Bin(slots, p) counts d, how little any `targets` of them add up to.

    Each entry fails with chance at most exp(-cost). Any f counts add up to at least
    f c - Σ (c - d)₊, where the sum is over all the counts, and c is ours to choose.
    """
    if p in (0, 1):
        return targets * slots * p
    sd = math.sqrt(slots * p * (1 - p))
    c = np.unique(np.clip(np.round(slots * p + sd * np.linspace(-2, 5, 22)), 1, slots))[:, None]
    tilts = np.minimum(math.sqrt(2 * cost / outside) / sd * np.geomspace(0.7, 12, 12), 8)
    shrink = p * np.expm1(-tilts)
    tilted = p * np.exp(-tilts) / (1 + shrink)
    exponent = tilts * c + slots * np.log1p(shrink)
    short = np.exp(np.minimum(exponent, 600)) * betaincc(c, slots - c + 1, tilted)
    short[exponent > 600] = np.inf
    # The margin covers the rounding in the two tails, which the many counts multiply.
    growth = outside * (np.log(betainc(c, slots - c + 1, p) + short) + 1e-10)
    shortfall = ((cost + growth) / tilts).min(axis=1)
    return np.maximum((targets[:, None] * c.T - shortfall).max(axis=1), 0)

"""The deterministic half of the certificate: from bounds on cuts to bounds on errors.

Rank the subjects by error, largest first. A subject's place is the share of the volume down to
and including it, and its height is its error minus a centre: the point about which the errors,
clipped at ±`clip`, have mean zero by volume. The same bounds hold from below, by symmetry.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import exprel

from chainproof.chaining.expansion.cuts import Cuts
from chainproof.runtime.arrays import Floats

# A gap between errors is used up to this many clips: two below a level, and one above it.
REACH = 3


@dataclass(frozen=True)
class Modulus:
    """w(t) = (1 - exp(-Λt))/Λ, the least fall in a comparison's score over its information, when
    y moves by t. Λ is the `drift`, which must hold within `REACH` clips of every fitted y."""

    drift: float
    clip: float

    @property
    def reach(self) -> float:
        return REACH * self.clip

    def __call__(self, gap: Floats | float) -> Floats:
        return gap * exprel(-self.drift * gap)

    def inverse(self, value: float, limit: float) -> float:
        """The gap at which w reaches `value`, or infinity if that is not below `limit`."""
        if value >= self(limit):
            return math.inf
        return -math.log1p(-self.drift * value) / self.drift if self.drift else value


@dataclass(frozen=True, eq=False)
class Heights:
    """No subject placed beyond `cuts.marks[k]` stands higher than `bounds[k]`.

    `noise[k]` bounds Σ κ w(e_i - e_j) over a level-k cut, as a share of the volume. `deviation`
    bounds the clipped heights' root mean square, and `bulk[k]` is the bound that follows from it.
    """

    cuts: Cuts
    modulus: Modulus
    noise: Floats
    deviation: float
    bulk: Floats
    bounds: Floats

    @property
    def spread(self) -> float:
        return 2 * float(self.bounds[0])

    @property
    def first_bounded(self) -> int:
        """The highest level that has a bound."""
        return int(np.isfinite(self.bounds).argmax())


def bound_heights(cuts: Cuts, modulus: Modulus, noise: Floats) -> Heights:
    """Bound the bulk of the errors at once, then climb from it to the largest, level by level."""
    chord = float(modulus(2 * modulus.clip)) / (2 * modulus.clip)
    deviation = _slope_norm(cuts.marks, noise) / (chord * cuts.lambda_2)
    bulk = _bulk_bounds(cuts, noise / chord, deviation)
    bounds = np.where(bulk < modulus.clip, bulk, np.inf)
    for k in reversed(range(len(noise))):
        if math.isinf(bounds[k + 1]):
            break
        rise = _step(modulus, noise[k] / cuts.marks[k], cuts.escapes[k, k + 1 :], bounds[k + 1 :])
        bounds[k] = min(bounds[k], bounds[k + 1] + rise)
    return Heights(cuts, modulus, noise, deviation, bulk, bounds)


def _slope_norm(marks: Floats, noise: Floats) -> float:
    """The L² norm of the slope of a concave function that is 0 at both ends and above `noise`."""
    at_marks = np.maximum([0.0, *noise], [*noise, 0.0])
    widths = np.diff(marks, prepend=0, append=1)
    slopes = np.diff(at_marks, prepend=0, append=0) / widths
    concave = isotonic_regression(slopes, weights=widths, increasing=False).x
    return math.sqrt(np.sum(widths * concave**2))


def _bulk_bounds(cuts: Cuts, flows: Floats, deviation: float) -> Floats:
    """Bound the mean clipped height of a top set, and so that of its lowest member."""
    share = cuts.marks[:-1]
    by_variance = deviation * np.sqrt((1 - share) / share)
    by_flow = (flows / share + cuts.radius * by_variance) / cuts.centre
    from_below = [0.0, *np.minimum(by_variance, by_flow)[::-1]]
    return np.maximum.accumulate(from_below)[::-1]


def _step(modulus: Modulus, noise: float, escapes: Floats, below: Floats) -> float:
    """How far a set's lowest member can stand above `below[0]`, the bound of the next level.

    Each edge that escapes to a lower level spans that rise and the gap between the two levels'
    bounds. As w(a + b) = w(b) + w(a) (1 - Λ w(b)), the rise has a closed form.
    """
    landing = escapes.copy()
    landing[:-1] -= escapes[1:]
    used = float(np.sum(landing * modulus(np.minimum(below[0] - below, 2 * modulus.clip))))
    left, rate = max(noise - used, 0), escapes[0] - modulus.drift * used
    return modulus.inverse(left / rate, modulus.clip) if rate > 0 else math.inf

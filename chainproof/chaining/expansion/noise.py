"""The one random event behind the certificate, and the bound that it puts on every cut.

For a set B and a shift τ, the likelihood ratio of u + τ 1_B to u has mean at most 1. So its
logarithm exceeds `cost` with chance at most exp(-cost), and these chances add up to the level.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import exprel, gammaln, hyp1f1, zeta

from chainproof.chaining.expansion.heights import Modulus
from chainproof.runtime.arrays import Floats

# Covers the rounding in the sums and in the link's floating-point derivatives.
_ROUNDING = 1 + 1e-6
_RUNGS = np.arange(-8, 40)
# Half of the level goes to the shift that suits one subject, since that step costs the most.
_RUNG_WEIGHTS = np.where(_RUNGS == 0, 1 / 2, 1 / (2 * (len(_RUNGS) - 1)))


@dataclass(frozen=True, eq=False)
class NoiseEvent:
    """No shift of any set, up or down, raises the log-likelihood at u by more than its cost.

    No field may depend on the outcomes. `least_information` only tunes the shifts: it is a guess,
    from the schedule, at the information of the least compared subject.
    """

    n: int
    level: float
    least_information: float

    @cached_property
    def size_costs(self) -> Floats:
        """Entry s covers the sets of at most s subjects. Size s gets a share 1/s³ of the level."""
        sizes = np.arange(1, self.n)
        log_sets = gammaln(self.n + 1) - gammaln(sizes + 1) - gammaln(self.n - sizes + 1)
        costs = log_sets + 3 * np.log(sizes) + math.log(2 * zeta(3)) - math.log(self.level)
        return np.maximum.accumulate([0.0, *costs])

    @property
    def scale(self) -> float:
        """The best shift for the least compared subject, which is about its own largest error."""
        return math.sqrt(2 * (self.size_costs[1] + math.log(2)) / self.least_information)

    @property
    def shifts(self) -> Floats:
        return self.scale * 2.0 ** (-_RUNGS / 2)

    def costs(self, sizes: NDArray[np.intp]) -> Floats:
        """One row for each size, one column for each shift."""
        return self.size_costs[sizes, None] - np.log(_RUNG_WEIGHTS)

    def cut_bounds(
        self, sizes: NDArray[np.intp], cuts: Floats, residuals: Floats | float, modulus: Modulus
    ) -> Floats:
        """Bound Σ κ w(e_i - e_j) over the cut of a set that holds the largest errors.

        The set or its complement has at most `sizes` subjects, the cut weighs at most `cuts`, and
        the gradient at û adds up over the set to at most `residuals` in absolute value.
        """
        usable = self.shifts <= modulus.reach
        shifts, drift = self.shifts[usable], modulus.drift
        # (exp(Λτ) - 1)/Λ and (exp(Λτ) - 1 - Λτ)/Λ², in forms that hold at Λ = 0.
        gain = shifts * exprel(drift * shifts)
        toll = shifts**2 / 2 * hyp1f1(1, 3, drift * shifts)
        budget = self.costs(sizes)[:, usable] + np.outer(cuts, toll) + np.outer(residuals, shifts)
        return _ROUNDING * (budget / gain).min(axis=1)

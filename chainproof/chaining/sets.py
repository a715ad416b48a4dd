"""The errors e = û - u, and the sets that grow from the largest and the smallest of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Errors:
    """One error for each subject. Nothing here changes if a constant is added to all of them."""

    values: Floats

    @property
    def alpha(self) -> int:
        """The subject with the largest error."""
        return int(self.values.argmax())

    @property
    def beta(self) -> int:
        """The subject with the smallest error."""
        return int(self.values.argmin())

    @property
    def spread(self) -> float:
        return float(np.ptp(self.values))

    @property
    def depth(self) -> Floats:
        """How far each error lies below alpha's."""
        return self.values.max() - self.values

    def mirrored(self) -> "Errors":
        """The errors -e, in which beta plays the part of alpha and C that of B."""
        return Errors(-self.values)

    def B(self, d: float) -> Mask:
        """Mark the subjects whose error is within d of the largest."""
        return self.depth <= d

    def C(self, d: float) -> Mask:
        """Mark the subjects whose error is within d of the smallest."""
        return self.mirrored().B(d)


def estimation_errors(estimate: ArrayLike, truth: ArrayLike) -> Errors:
    """The `Errors` û - u of an `estimate` of the scores `truth`, centred to mean zero.

    Their `B(d)` and `C(d)` mark the subjects within d of the largest error and of the least.

    >>> estimation_errors([1, 2, 6], [0, 0, 0]).B(4)
    array([False,  True,  True])
    """
    estimate, truth = np.asarray(estimate, dtype=float), np.asarray(truth, dtype=float)
    if estimate.ndim != 1 or estimate.shape != truth.shape:
        raise InputError(f"There are {estimate.size:,} estimates for {truth.size:,} true scores.")
    difference = estimate - truth
    if not np.isfinite(difference).all():
        raise InputError("Errors need a finite estimate and a finite true score for every subject.")
    return Errors(difference - difference.mean())

"""Observed comparisons, as compact arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from chainproof.data.graph import ComparisonGraph


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """Row r says that `a[r]` met `b[r]` with `outcome[r]`, signed from a's side, `count[r]` times.

    The constructor trusts its arguments; `from_arrays` checks them. Outcomes are int8 where
    they fit and float64 otherwise. Counts are positive and may be fractional weights. Each
    covariate, times its coefficient, is added to y; home advantage is the one named "home".
    `cluster` numbers the groups of rows that may depend on each other, from 0.
    """

    subjects: tuple[Hashable, ...]
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    outcome: NDArray[np.int8] | NDArray[np.float64]
    count: NDArray[np.float64] | None = None
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    cluster: NDArray[np.int32] | None = None

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def graph(self) -> ComparisonGraph:
        return ComparisonGraph(self.subjects, self.a, self.b, self.count)

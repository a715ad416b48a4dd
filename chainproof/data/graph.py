"""Who is compared with whom, and how often."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonGraph:
    """A multigraph without loops: row r joins subjects `a[r]` and `b[r]`, `count[r]` times.

    Rows come in any order and a pair may recur. `count` is None where every row counts once.
    """

    subjects: tuple[Hashable, ...]
    a: NDArray[np.int32]
    b: NDArray[np.int32]
    count: NDArray[np.float64] | None = None

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def total(self) -> float:
        """The number of comparisons."""
        return float(len(self.a) if self.count is None else self.count.sum())

    def __repr__(self) -> str:
        return f"<ComparisonGraph: {self.n:,} subjects, {self.total:,.0f} comparisons>"

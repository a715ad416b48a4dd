"""Full or partial rankings, for the Plackett-Luce model."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """Ranking r lists `items[starts[r]:starts[r + 1]]`, best first, and was given `count[r]` times.

    Each ranking has two or more distinct items, and says nothing of those it leaves out.
    """

    subjects: tuple[Hashable, ...]
    items: NDArray[np.int32]
    starts: NDArray[np.int64]
    count: NDArray[np.float64]

    @property
    def n(self) -> int:
        return len(self.subjects)

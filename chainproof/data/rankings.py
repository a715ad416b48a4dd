"""Full or partial rankings, for the Plackett-Luce model."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainproof.data.graph import ComparisonGraph
from chainproof.data.reading.account import Reading
from chainproof.runtime.arrays import Floats, Indices, Mask
from chainproof.runtime.memory import require_memory


@dataclass(frozen=True, eq=False, repr=False)
class Rankings:
    """Ranking r lists `items[starts[r]:starts[r + 1]]`, best first, and was given `count[r]` times.

    Each ranking has two or more distinct items, and says nothing of those it leaves out. Its first
    `placed[r]` items are in order, and the rest are tied for last: a ranking with no tie has all
    but one placed. `reading` says how a file or a frame was read.
    """

    subjects: tuple[Hashable, ...]
    items: Indices
    starts: NDArray[np.int64]
    count: Floats
    placed: NDArray[np.int64]
    reading: Reading | None = None

    def take(self, rows: NDArray[np.integer] | Mask | slice) -> "Rankings":
        """Some of the rankings, by position or by mask. Subjects keep their numbers."""
        lengths = np.diff(self.starts)[rows]
        starts = np.append(0, np.cumsum(lengths))
        entries = np.arange(starts[-1]) + np.repeat(self.starts[:-1][rows] - starts[:-1], lengths)
        return Rankings(
            self.subjects, self.items[entries], starts, self.count[rows], self.placed[rows]
        )

    @property
    def n(self) -> int:
        return len(self.subjects)

    @property
    def graph(self) -> ComparisonGraph:
        """Each ranking joins every placed item to every later one."""
        lengths = np.diff(self.starts)
        place = np.arange(len(self.items)) - np.repeat(self.starts[:-1], lengths)
        is_placed = place < np.repeat(self.placed, lengths)
        later = (np.repeat(lengths, lengths) - 1 - place) * is_placed
        require_memory(48 * later.sum(), "Listing the pairs in these rankings")
        first = np.repeat(np.arange(len(self.items)), later)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
        count = np.repeat(self.count, lengths)[first]
        a, b = self.items[first], self.items[second]
        return ComparisonGraph(self.subjects, a, b, count, self.reading)

    def __repr__(self) -> str:
        return f"<Rankings: {self.n:,} subjects, {self.count.sum():,.10g} rankings>"

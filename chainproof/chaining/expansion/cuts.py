"""What the graph guarantees about the edges that leave a set, whichever subjects are in it.

Edges are weighted by their observed information, and a set is measured by its volume.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from chainproof.graphs.adjacency import Adjacency
from chainproof.graphs.spectrum import extreme_eigenvalues
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.runtime.threads import in_parallel

# Finer levels tighten the certificate by under 2%.
LEVELS = 512
# Far above the rounding error of a sum of degrees.
_SLACK = 1e-6
_BATCHES = 16


@dataclass(frozen=True, eq=False)
class Cuts:
    """Level k holds the sets whose share of the volume is in (marks[k], marks[k + 1]].

    The marks are symmetric about 1/2, and every proper set falls in some level. `crowding[k]`
    bounds the share of a subject's degree that stays inside a set of share marks[k] around it.
    """

    degrees: Floats
    marks: Floats
    crowding: Floats
    lambda_2: float
    lambda_n: float
    spectrum_is_certain: bool

    @classmethod
    def of(cls, adjacency: Adjacency) -> Self:
        degrees, ends = adjacency.degrees, extreme_eigenvalues(adjacency)
        least = logit((1 - _SLACK) * degrees.min() / degrees.sum())
        marks = expit(np.linspace(least, -least, LEVELS + 1))
        crowding = _crowding(adjacency, marks * degrees.sum())
        certain = ends.lambda_2.certain and ends.lambda_n.certain
        spectrum = ends.lambda_2.lower, ends.lambda_n.upper, certain
        return cls(degrees, marks, crowding, *spectrum)

    @property
    def volume(self) -> float:
        return float(self.degrees.sum())

    @property
    def centre(self) -> float:
        """The non-zero eigenvalues of the normalised Laplacian lie within `radius` of this."""
        return (self.lambda_n + self.lambda_2) / 2

    @property
    def radius(self) -> float:
        return (self.lambda_n - self.lambda_2) / 2

    @cached_property
    def smaller_side(self) -> Floats:
        """For each level, the largest share of the lighter of a set and its complement."""
        upper = self.marks[1 : LEVELS // 2 + 1]
        return np.concatenate([upper, upper[::-1]])

    @cached_property
    def largest_cut(self) -> Floats:
        """For each level, the most weight between a set and its complement, over the volume."""
        return self.smaller_side * np.minimum(1, self.lambda_n * (1 - self.smaller_side))

    def most_subjects(self, shares: Floats) -> NDArray[np.intp]:
        """How many subjects can fit in each share of the volume."""
        lightest_first = np.sort(self.degrees).cumsum() / self.volume
        return np.searchsorted(lightest_first, shares * (1 + _SLACK / 10), "right")

    @cached_property
    def escapes(self) -> Floats:
        """Entry (k, m), for m > k: the least share of a level-k set's volume that leaves every
        larger set of share marks[m]. It is the better of the mixing lemma and `crowding`."""
        own, far = self.marks[:-1, None], 1 - self.marks
        mixing = self.centre * far - self.radius * np.sqrt((1 - own) / own * far * (1 - far))
        return np.maximum(np.maximum(mixing, 1 - self.crowding), 0)


def _crowding(adjacency: Adjacency, volumes: Floats) -> Floats:
    arrays = adjacency.starts, adjacency.neighbours, adjacency.weights, adjacency.degrees

    def of_batch(subjects: NDArray[np.intp]) -> Floats:
        return _fill_greedily(*arrays, subjects, volumes)

    return np.max(in_parallel(of_batch, np.array_split(np.arange(adjacency.n), _BATCHES)), axis=0)


@kernel
def _fill_greedily(
    starts: Offsets,
    neighbours: Indices,
    weights: Floats,
    degrees: Floats,
    subjects: NDArray[np.intp],
    volumes: Floats,
) -> Floats:
    """Solve each subject's fractional knapsack: the most of its weight within each volume."""
    most = np.zeros(len(volumes))
    for subject in subjects:
        weight = weights[starts[subject] : starts[subject + 1]]
        cost = degrees[neighbours[starts[subject] : starts[subject + 1]]]
        spent, gained = degrees[subject], 0.0
        mark = np.searchsorted(volumes, spent)
        for arc in np.argsort(-weight / cost):
            while mark < len(volumes) and volumes[mark] < spent + cost[arc]:
                part = weight[arc] * (volumes[mark] - spent) / cost[arc]
                most[mark] = max(most[mark], (gained + part) / degrees[subject])
                mark += 1
            spent, gained = spent + cost[arc], gained + weight[arc]
        most[mark:] = 1.0
    return most

"""How closely the degrees keep to (1 ± z) np, and how likely that is in a random graph."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.errors import InputError
from chainproof.graphs.adjacency import AdjacencyLike, as_adjacency
from chainproof.graphs.binomial import log_binomial_at_least, log_binomial_at_most
from chainproof.runtime.arrays import Floats, Offsets


def noise_scale(n: float, p: InTermsOfN) -> float:
    """sqrt(log n / np): in G(n, p), the order of z, of the spectrum's width and of the errors.

    >>> round(noise_scale(2000, "log(n)^3/n"), 3)
    0.132
    """
    chance = float(p) if isinstance(p, Real) else at_size(p, int(n), "p")
    return math.sqrt(math.log(n) / (n * chance)) if chance else math.inf


@dataclass(frozen=True, eq=False)
class DegreeDistribution:
    """`counts[k]` subjects have the degree `values[k]`.

    They are set against the graph in which each pair is compared Bin(T, p) times.
    """

    values: Floats
    counts: Offsets
    p: float
    T: int

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def min(self) -> float:
        return whole_if_possible(self.values[0])

    @property
    def max(self) -> float:
        return whole_if_possible(self.values[-1])

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.counts))

    @property
    def expected(self) -> float:
        """np, or Tnp where pairs meet more than once."""
        return self.T * self.n * self.p

    @property
    def z(self) -> float:
        """The least z that puts every degree within (1 ± z) np."""
        return float(np.abs(self.values / self.expected - 1).max()) if self.p else math.nan

    @property
    def noise_scale(self) -> float:
        return noise_scale(self.n, self.T * self.p)

    @property
    def trials(self) -> int | None:
        """A degree is Bin(trials, p). None where weights make some degree fractional."""
        return None if (self.values % 1).any() else self.T * (self.n - 1)

    @property
    def log_tails(self) -> tuple[float, float]:
        """The log chance that one such degree is at most `min`, and that it is at least `max`."""
        if self.trials is None:
            return math.nan, math.nan
        return (
            log_binomial_at_most(self.min, self.trials, self.p),
            log_binomial_at_least(self.max, self.trials, self.p),
        )

    def to_dict(self) -> dict[str, Any]:
        below, above = self.log_tails
        return {
            "min": self.min,
            "max": self.max,
            "mean": self.mean,
            "distribution": [
                {"degree": whole_if_possible(value), "count": count}
                for value, count in zip(self.values.tolist(), self.counts.tolist(), strict=True)
            ],
            "concentration": {
                "p": self.p,
                "T": self.T,
                "expected": self.expected,
                "z": self.z,
                "noise_scale": self.noise_scale,
                "log_chance_at_most_min": below,
                "log_chance_at_least_max": above,
            },
        }


def degree_distribution(
    graph: AdjacencyLike, p: "InTermsOfN | None" = None, T: int | None = None
) -> DegreeDistribution:
    """Count the degrees. By default T is the most that a pair met, and p fits the mean degree."""
    adjacency = as_adjacency(graph)
    if T is None:
        T = math.ceil(adjacency.weights.max(initial=1))
    if T < 1:
        raise InputError(f"Bin(T, p) needs T ≥ 1, not T = {T}.")
    if p is None:
        p = min(1.0, float(adjacency.degrees.mean()) / T / (adjacency.n - 1))
    values, counts = np.unique(adjacency.degrees, return_counts=True)
    return DegreeDistribution(values, counts, at_size(p, adjacency.n, "p"), T)


def whole_if_possible(value: float) -> float:
    """Sums of counts are floats, but should read as the integers that they mostly are."""
    return int(value) if value < 2**53 and value % 1 == 0 else float(value)

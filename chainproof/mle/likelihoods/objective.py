"""What the solver asks of a likelihood: its value and first two derivatives at a point.

A point lists the n scores, then the shared unknowns: covariates' coefficients and link parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from chainproof.runtime.arrays import Floats, Indices, Mask, dot


@dataclass(frozen=True, eq=False)
class LocalModel:
    """The information matrix, minus the Hessian, is [[L, cross], [cross^T, corner]].

    L is the Laplacian of the likelihood's pairs (a, b) under `weights`.
    """

    value: float
    gradient: Floats
    weights: Floats
    cross: Floats
    corner: Floats


class Likelihood(Protocol):
    n: int
    a: Indices
    b: Indices
    shared_names: tuple[str, ...]
    least_count: float

    def expand(self, point: Floats) -> LocalModel: ...

    def safe_length(self, point: Floats, step: Floats) -> float:
        """The share of `step`, at most 1, that keeps the next point at a moderate distance."""

    def shared_reach(self, point: Floats) -> Floats:
        """How far each shared unknown may move in one step."""

    def at_range_end(self, point: Floats) -> Mask:
        """Which shared unknowns cannot be told from an end of their range."""

    def shared_values(self, shared: Floats) -> Floats:
        """The shared unknowns in the user's units."""

    def shared_jacobian(self, shared: Floats) -> Floats:
        """The derivative of `shared_values`."""


@dataclass(frozen=True, eq=False)
class Objective:
    """The log-likelihood less penalty * |u|^2 / 2, over scores centred within each group.

    `group` numbers the groups from 0. `strict` says that the link is strictly log-concave.
    """

    likelihood: Likelihood
    group: NDArray[np.intp]
    penalty: float
    strict: bool

    def expand(self, point: Floats) -> LocalModel:
        plain = self.likelihood.expand(point)
        if not self.penalty:
            return plain
        scores = point[: self.likelihood.n]
        plain.gradient[: len(scores)] -= self.penalty * scores
        value = plain.value - self.penalty * dot(scores, scores) / 2
        return LocalModel(value, plain.gradient, plain.weights, plain.cross, plain.corner)

    def centred(self, scores: Floats) -> Floats:
        if not self.group.any():
            return scores - scores.sum() / len(scores)
        return scores - (np.bincount(self.group, scores) / np.bincount(self.group))[self.group]


@dataclass(frozen=True, eq=False)
class Solution:
    """A maximiser to within `distance` in every coordinate, reached in `steps` steps.

    Where the supremum is only approached, `escape` holds +1 or -1 for each coordinate that
    runs off that way, and 0 for those that settle. At a maximum `on_corner` of the likelihood
    there is no curvature to measure.
    """

    point: Floats
    distance: float
    steps: int
    escape: Floats
    on_corner: bool = False


def total(parts: Sequence[Floats]) -> Floats:
    """Add the lanes' arrays in order, so that the rounding is the same on any number of threads."""
    return sum(parts[1:], parts[0])

"""How much boundary a set has, against what the normalised Laplacian's spectrum promises."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from chainproof.errors import InputError
from chainproof.graphs.adjacency import Adjacency, AdjacencyLike, as_adjacency, sums_by
from chainproof.graphs.neighbourhoods import UNREACHED, as_mask, cut_weight, distances
from chainproof.graphs.spectrum import ExtremeEigenvalues, extreme_eigenvalues
from chainproof.runtime.arrays import Floats, Mask, Offsets


@dataclass(frozen=True)
class SetExpansion:
    """The set X = N(U, radius), and both sides of Chung's inequality `ratio` ≥ `bound`.

    `ratio` is vol(δX) / vol(X). `bound` is (1 - ρ²) / (ρ² + vol(X) / vol(rest)), where
    ρ = (λ_n - λ_2) / (λ_n + λ_2). Both are NaN where X or the rest has no volume.
    """

    radius: int
    size: int
    volume: float
    boundary_size: int
    boundary_volume: float
    ratio: float
    bound: float


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """A cut with few comparisons across it. `members` marks the side of smaller volume.

    The least conductance of any cut lies between `lower` = λ_2 / 2 and this cut's `conductance`.
    `upper` = sqrt(2 λ_2) is what Cheeger's inequality alone would give. `profile` holds the
    conductance of each cut that was tried, in the order of λ_2's eigenvector.
    """

    members: Mask
    crossing: float
    conductance: float
    lower: float
    upper: float
    profile: Floats = field(repr=False)


def expansion(
    graph: AdjacencyLike, members: ArrayLike, spectrum: ExtremeEigenvalues | None = None
) -> SetExpansion:
    """Both sides of Chung's inequality `ratio` ≥ `bound`, where `ratio` is vol(δX) / vol(X).

    X is the set `members`. `spectrum` is as for `bottleneck`.

    >>> expansion(family_graph("ring", 10), [0]).ratio
    2.0
    """
    return neighbourhood_growth(graph, members, spectrum)[0]


def neighbourhood_growth(
    graph: AdjacencyLike, members: ArrayLike, spectrum: ExtremeEigenvalues | None = None
) -> list[SetExpansion]:
    """The `expansion` of N(U, r) for r = 0, 1, ... until it stops growing.

    U is the set `members`. `spectrum` is as for `bottleneck`.

    >>> [step.size for step in neighbourhood_growth(family_graph("ring", 6), [0])]
    [1, 3, 5, 6]
    """
    adjacency = as_adjacency(graph)
    if not as_mask(adjacency.n, members).any():
        raise InputError("The set is empty. Give at least one subject.")
    spectrum = spectrum or extreme_eigenvalues(adjacency)
    low, high = spectrum.lambda_2.lower, spectrum.lambda_n.upper
    # 1 - ρ², in a form that keeps the digits of a tiny λ_2.
    gap = min(1.0, 4 * low * high / (low + high) ** 2) if low else 0.0

    distance = distances(adjacency, members)
    last = int(distance.max())
    # Shell last + 1 is empty, and shell last + 2 holds what is out of reach.
    shell = np.where(distance == UNREACHED, last + 2, distance)
    sizes = np.bincount(shell, minlength=last + 3)
    volumes = sums_by(shell, adjacency.degrees, last + 3)
    inside, outside = _splits(volumes)
    proper = np.where((inside > 0) & (outside > 0), inside, np.nan)
    bounds = gap * outside / ((1 - gap) * outside + proper)
    columns = (np.cumsum(sizes), inside, sizes[1:], volumes[1:], volumes[1:] / proper, bounds)
    rows = zip(range(last + 1), *(column.tolist() for column in columns), strict=False)
    return [SetExpansion(*row) for row in rows]


def bottleneck(graph: AdjacencyLike, spectrum: ExtremeEigenvalues | None = None) -> Bottleneck:
    """The best cut along λ_2's eigenvector, or the smallest component if there are several.

    Pass the normalised `spectrum`, from `extreme_eigenvalues`, to save computing it again. The
    result has the `members` of the lighter side, the comparisons `crossing`, and the `conductance`.

    >>> bottleneck(family_graph("barbell", 10)).crossing
    1.0
    """
    adjacency = as_adjacency(graph)
    degrees = adjacency.degrees
    if adjacency.component_count > 1:
        smallest = np.bincount(adjacency.component, degrees).argmin()
        return Bottleneck(adjacency.component == smallest, 0.0, 0.0, 0.0, 0.0, np.empty(0))
    lambda_2 = (spectrum or extreme_eigenvalues(adjacency)).lambda_2
    order = np.argsort(lambda_2.vector / np.sqrt(degrees))
    profile = _prefix_conductances(adjacency, order)
    members = as_mask(adjacency.n, order[: profile.argmin() + 1])
    if degrees[members].sum() > degrees[~members].sum():
        members = ~members
    crossing = cut_weight(adjacency, members)
    lower, upper = lambda_2.lower / 2, math.sqrt(2 * lambda_2.upper)
    return Bottleneck(members, crossing, crossing / degrees[members].sum(), lower, upper, profile)


def _prefix_conductances(adjacency: Adjacency, order: Offsets) -> Floats:
    n, (low, high, weights) = adjacency.n, adjacency.pairs
    place = np.empty(n, np.int32)
    place[order] = np.arange(n)
    low, high = place[low], place[high]
    opened = sums_by(np.minimum(low, high), weights, n)
    closed = sums_by(np.maximum(low, high), weights, n)
    return np.cumsum(opened - closed)[:-1] / np.minimum(*_splits(adjacency.degrees[order]))


def _splits(volumes: Floats) -> tuple[Floats, Floats]:
    """The sums before and after each gap in a sequence."""
    return np.cumsum(volumes)[:-1], np.cumsum(volumes[::-1])[::-1][1:]

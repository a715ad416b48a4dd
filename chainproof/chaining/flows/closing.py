"""The first pass: intervals for the edges' errors that imply narrower ones, and therefore hold.

It needs only the link's largest curvature, so it holds wherever the true scores are.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import lambertw

from chainproof.chaining.boxes import Box, ErrorBoxes
from chainproof.chaining.equations import Equations, Pulls
from chainproof.chaining.network import MOST_FLOWS, USUAL_FLOWS, Network
from chainproof.chaining.obstacles import ObstacleError
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

# Of the level. The rest goes to the ball.
_UNKNOWNS_SHARE, _EDGES_SHARE = 0.6, 0.3
_MOST_ROUNDS, _NARROWING_ROUNDS, _CELLS = 40, 3, 16
# Each round supposes this much more than the last one implied.
_OVERSHOOT = 1.03
# Slopes tried for a band, from the chord of φ (0) towards its tangent at the fit (1).
_MIXES = (0, 0.15, 0.25, 0.35)


@dataclass(frozen=True, eq=False)
class ScoreRegion:
    """A convex set around 0 that holds the score S at the truth with chance 1 - `level`.

    With L the Laplacian for `curvature` times the games, it is a ball in the norm of L⁺, cut by
    a slab on each unknown of L⁺S and one on each of its edges. No field depends on the outcomes.
    """

    network: Network
    curvature: float
    level: float

    @cached_property
    def _laplacian(self) -> Floats:
        return self.network.laplacian(self.curvature * self.network.games)

    @cached_property
    def deviations(self) -> tuple[Floats, Floats]:
        """Bounds on the standard deviations of L⁺S, for the unknowns and for the edges."""
        green = self.network.unit_green / self.curvature
        return np.sqrt(green.diagonal()), np.sqrt(self.network.on_edges(green))

    @property
    def slabs(self) -> tuple[float, float]:
        """The half-widths of the slabs, in those standard deviations."""
        return (
            math.sqrt(2 * union_cost(self.network.unknowns, _UNKNOWNS_SHARE * self.level)),
            math.sqrt(2 * union_cost(len(self.network.a), _EDGES_SHARE * self.level)),
        )

    @property
    def radius(self) -> float:
        """The r at which Chernoff's bound for χ², (r²/d)^(d/2) exp((d - r²)/2), is its share."""
        d, cost = (
            self.network.unknowns - 1,
            -math.log((1 - _UNKNOWNS_SHARE - _EDGES_SHARE) * self.level),
        )
        if cost > 100 * d:
            return math.sqrt(d) + math.sqrt(2 * cost)
        return math.sqrt(-d * lambertw(-math.exp(-1 - 2 * cost / d), -1).real)

    def reach(self, green: Floats) -> tuple[Floats, Floats]:
        """The most that |G S| can be in the region, on each unknown and on each edge."""
        network, (sd, edge_sd), (slab, edge_slab) = self.network, self.deviations, self.slabs
        transfer = green @ self._laplacian
        variances = transfer @ green
        on_unknowns = np.minimum(
            self._within_slab(variances.diagonal(), green.diagonal() / sd, slab),
            np.abs(transfer) @ (slab * sd),
        )
        along = network.on_edges(green) / edge_sd
        on_edges = self._within_slab(network.on_edges(variances), along, edge_slab)
        return on_unknowns, np.minimum(on_edges, network.across_edges(on_unknowns))

    def _within_slab(self, squared_length: Floats, along: Floats, slab: float) -> Floats:
        """The most that a vector's product reaches on the ball, within a slab it points `along`."""
        radius, length = self.radius, np.sqrt(np.maximum(squared_length, along**2))
        across = np.sqrt(length**2 - along**2)
        on_rim = slab * along + math.sqrt(max(radius**2 - slab**2, 0)) * across
        return np.where(along * radius > slab * length, on_rim, radius * length)


def union_cost(count: int, level: float) -> float:
    """The x at which both tails of `count` variables, exp(-x) each, add up to `level`."""
    return math.log(2 * count) - math.log(level)


def close_the_loop(
    equations: Equations, region: ScoreRegion, may_look_closer: bool = False
) -> ErrorBoxes:
    """Widen the supposed intervals until those that they imply lie strictly inside, if ever.

    Failing that, it `may_look_closer`, by following more flows. The event is the same, so that
    costs time and no level.
    """
    start = Box.of_radius(np.minimum(region.slabs[1], region.radius) * region.deviations[1])
    nearest, least = start, math.inf
    for supposed, implied, excess in _rounds(equations, region, start):
        if excess < 1:
            return implied
        nearest, least = (supposed, excess) if excess < least else (nearest, least)
    if may_look_closer and USUAL_FLOWS < len(start.low) ** 2 < 2 * MOST_FLOWS:
        finer = replace(equations, network=replace(equations.network, flows_followed=MOST_FLOWS))
        least = math.inf
        for _, implied, excess in _rounds(finer, region, nearest):
            if excess < 1:
                # It began from intervals that the first look had widened too far.
                for _ in range(_NARROWING_ROUNDS):
                    implied = implied.within(
                        _implied(finer, region, finer.pulls(implied.edges, _CELLS))
                    )
                return implied
            if excess > least:
                break
            least = excess
    raise ObstacleError(
        "The flows' intervals never imply narrower ones: some pairs have too few comparisons, or "
        "too lopsided ones."
    )


def _rounds(
    equations: Equations, region: ScoreRegion, supposed: Box
) -> Iterator[tuple[Box, ErrorBoxes, float]]:
    """Intervals around 0, what they imply, and the largest ratio of an implied end to their own."""
    for _ in progress(range(_MOST_ROUNDS), "Flows"):
        pulls = equations.pulls(supposed, _CELLS)
        if pulls.is_too_wide:
            return
        implied = _implied(equations, region, pulls)
        low, high = implied.edges
        yield supposed, implied, float(np.maximum(low / supposed.low, high / supposed.high).max())
        supposed = Box(
            np.minimum(supposed.low, _OVERSHOOT * low), np.maximum(supposed.high, _OVERSHOOT * high)
        )


def _implied(equations: Equations, region: ScoreRegion, pulls: Pulls) -> ErrorBoxes:
    slopes, bends = _bands(pulls)
    green = equations.network.green(slopes)
    return equations.response(green, bends).widened(*region.reach(green))


def _bands(pulls: Pulls) -> tuple[Floats, Box]:
    """For each edge a slope k, and an interval that holds kΔ - φ(Δ) and is narrow beside k."""
    gaps, values, sag, _ = pulls
    edges = np.arange(len(gaps))
    chord = (values[:, -1] - values[:, 0]) / (gaps[:, -1] - gaps[:, 0])
    tangent = (np.diff(values) / np.diff(gaps))[edges, (gaps[:, 1:] > 0).argmax(axis=1)]
    if not (np.minimum(chord, tangent) > 0).all():
        raise ObstacleError("Some comparisons are too lopsided to have any curvature.")
    slopes = np.array([chord + mix * (tangent - chord) for mix in _MIXES])
    rests = (slope[:, None] * gaps - values for slope in slopes)
    ends = np.array([(rest.min(axis=1), rest.max(axis=1)) for rest in rests])
    best = ((ends[:, 1] - ends[:, 0]) / slopes).argmin(axis=0)
    return slopes[best, edges], Box(*ends[best, :, edges].T).widened(sag)

"""The second pass: once the true differences are confined, use their own variances.

Let K be the Fisher information at the truth and ε its Green's function times the score. That is
the error to the first order, and Bernstein's inequality bounds it. The rest is a flow.
"""

import numpy as np

from chainproof.chaining.boxes import Box, ErrorBoxes
from chainproof.chaining.equations import Equations, Pulls
from chainproof.chaining.flows.closing import union_cost
from chainproof.chaining.network import Network
from chainproof.links.expectations import score_moment
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

# Of the level. The rest goes to the edges.
_UNKNOWNS_SHARE = 0.93
_MOST_ROUNDS, _WORTH_A_ROUND = 12, 0.995


def refine(equations: Equations, known: ErrorBoxes, level: float) -> ErrorBoxes:
    """Narrow intervals that are known to hold. The link lists its outcomes.

    Every round rests on one event, which fails with chance at most `level`.
    """
    network = equations.network
    remainder = Box.of_radius(np.full(len(network.a), np.inf))
    for round_ in progress(range(_MOST_ROUNDS), "Refining"):
        pulls = equations.pulls(known.edges)
        if pulls.is_too_wide:
            break
        information, largest_score = _information(equations, pulls)
        least, most = information.low.min(axis=1), information.high.max(axis=1)
        slopes = np.sqrt(least * most)
        green = network.green(slopes)
        noise = _first_order(network, green, Box(least, most), largest_score, level)
        beyond = equations.response(green, _bends(pulls, information, slopes, noise[1], remainder))
        before, known = known, known.within(beyond.widened(*noise))
        looser, remainder = remainder, remainder.within(beyond.edges)
        gains = (
            _gain(before.edges, known.edges),
            _gain(looser if round_ else known.edges, remainder),
        )
        if min(gains) > _WORTH_A_ROUND:
            break
    return known


def _gain(before: Box, after: Box) -> float:
    return float(np.mean((after.width + 1e-300) / (before.width + 1e-300)))


def _information(equations: Equations, pulls: Pulls) -> tuple[Box, float]:
    """Each edge's Fisher information on each cell, and the largest |g| of any outcome there."""
    link, places = equations.link, equations.fitted[:, None] - pulls.gaps
    outcomes = np.array(link.outcomes.values, float)[:, None]
    (ends,) = link.numerics.evaluate(outcomes, [places.min(), places.max()], [("y",)])
    largest_score = float(np.abs(ends).max())
    at_points = score_moment(link, places.ravel(), 2).reshape(places.shape)
    at_points *= equations.network.games[:, None]
    # It is the mean of the curvature, so its logarithm has a slope of at most |g| + Λ.
    factor = np.exp((largest_score + pulls.drift) * np.diff(pulls.gaps) / 2)
    low, high = _on_cells(at_points)
    return Box(low / factor, high * factor), largest_score


def _first_order(
    network: Network, green: Floats, information: Box, largest_score: float, level: float
) -> tuple[Floats, Floats]:
    """Bound |ε| on the unknowns and on the edges. `green` is for the geometric mean of K's ends."""
    least, most = information
    # Resistances only fall as K rises.
    weakest = network.green(least)
    variances, resistances = weakest.diagonal(), network.on_edges(weakest)
    # One comparison's weight in ε is its weight under `green`, but for a flow of small energy.
    energy = ((green @ network.laplacian((np.sqrt(most) - np.sqrt(least)) ** 2)) * green).sum(
        axis=1
    )
    n, largest_z = network.n, np.abs(network.z).max(axis=0)
    weights = np.ptp(green[:, :n], axis=1) + np.abs(green[:, n:]) @ largest_z
    weights += np.sqrt(resistances.max() * np.abs(energy))
    weights = np.minimum(weights, np.sqrt(resistances.max() * variances))
    edge_weights = np.minimum(
        network.across_edges(weights), np.sqrt(resistances.max() * resistances)
    )

    def bernstein(variance: Floats, weight: Floats, share: float) -> Floats:
        cost = union_cost(len(variance), share * level)
        return np.sqrt(2 * cost * variance) + cost * largest_score * weight / 3

    on_unknowns = bernstein(variances, weights, _UNKNOWNS_SHARE)
    on_edges = bernstein(resistances, edge_weights, 1 - _UNKNOWNS_SHARE)
    return on_unknowns, np.minimum(on_edges, network.across_edges(on_unknowns))


def _bends(pulls: Pulls, information: Box, slopes: Floats, noise: Floats, remainder: Box) -> Box:
    """Enclose kΔ - φ(Δ) + (K - k) Bε, where Bε is within `noise` of 0 and Δ - Bε in `remainder`."""
    gaps, k = _on_cells(pulls.gaps), slopes[:, None]
    linear = gaps.low - remainder.high[:, None], gaps.high - remainder.low[:, None]
    clipped = [np.clip(end, -noise[:, None], noise[:, None]) for end in linear]
    products = np.array([(weight - k) * end for weight in information for end in clipped])
    low, high = _on_cells(k * pulls.gaps - pulls.values)
    ends = (low + products.min(axis=0)).min(axis=1), (high + products.max(axis=0)).max(axis=1)
    return Box(*ends).widened(pulls.sag)


def _on_cells(at_points: Floats) -> Box:
    left, right = at_points[:, :-1], at_points[:, 1:]
    return Box(np.minimum(left, right), np.maximum(left, right))

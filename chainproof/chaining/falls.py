"""How far a comparison's score must fall when its difference is overestimated, before any data."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from chainproof.chaining.certificate import unproved_property
from chainproof.chaining.obstacles import ObstacleError
from chainproof.links.link import Link, x
from chainproof.links.properties.curvature import (
    curvature_drift,
    is_identity,
    largest_curvature,
    typical_curvature,
)
from chainproof.runtime.arrays import Floats, Mask

# In the link's natural unit. A bound beyond the last would say nothing.
_GAPS = np.geomspace(3e-7, 3, 1600)
_MOST_CELLS = 1000
_CHANCES_TRIED = (0.99, 0.95, 0.9, 0.8, 0.65, 0.5)


class Falls(NamedTuple):
    """For a true y within M of 0, the outcome has at least this `chance` to be one whose score
    moves by `least[j]` or more when y moves, either way, by `gaps[j]` or more."""

    chance: float
    gaps: Floats
    least: Floats

    def __call__(self, gaps: Floats) -> Floats:
        return np.append(0, self.least)[np.searchsorted(self.gaps, gaps, "right")]


@lru_cache(maxsize=16)
def least_falls(link: Link, M: float) -> Falls:
    """From a grid of y. Between its points, a fall's logarithm moves no faster than the drift."""
    if unproved := unproved_property(link):
        raise ObstacleError(unproved)
    if math.isinf(largest_curvature(link)):
        raise ObstacleError(f"No bound on the curvature of {link.label} holds on the whole line.")
    if not (link.outcomes.values or is_identity(link, link.g_2(), link.g_2().subs(x, 0))):
        raise ObstacleError(f"The curvature of {link.label} varies over endlessly many outcomes.")
    gaps = _GAPS / math.sqrt(typical_curvature(link))
    outcomes = np.array(link.outcomes.values or [0], float)
    if math.isinf(drift := curvature_drift(link, M + gaps[-1], outcomes)):
        raise ObstacleError(f"The curvature of {link.label} could not be bounded for M = {M:g}.")
    cells = min(math.ceil(200 * M * drift) + 1, _MOST_CELLS)
    places, least = np.linspace(-M, M, cells + 1), np.full(len(gaps), np.inf)
    chance, telling = _telling_outcomes(link, outcomes, places)
    for outcome, where in zip(outcomes, telling, strict=True):
        (g,) = link.numerics.evaluate(outcome, places[where, None] + np.append(0, gaps), [("y",)])
        falls = g[:, :1] - g[:, 1:] - 1e-13 * np.abs(g[:, :1])
        least = np.minimum(least, falls.min(axis=0, initial=np.inf))
    least = np.maximum.accumulate(np.maximum(least, 0)) * math.exp(-drift * M / cells)
    return Falls(chance, gaps, least)


def _telling_outcomes(link: Link, outcomes: Floats, places: Floats) -> tuple[float, Mask]:
    """Which outcomes to count near each place, and their least chance. A rare outcome with little
    curvature would set the fall for all, so it pays to leave it out."""
    log_f, g, g_2 = link.numerics.evaluate(outcomes[:, None], places, [(), ("y",), ("y", "y")])
    # Within half a cell of a place, log f moves by no more than the largest |g| allows.
    chances = np.exp(log_f - np.abs(g).max() * (places[1] - places[0]) / 2)
    order = np.argsort(g_2, axis=0)
    reached = np.take_along_axis(chances, order, 0).cumsum(axis=0)
    options = [(1.0, np.ones(g_2.shape, bool))]
    for wanted in _CHANCES_TRIED if link.outcomes.values else ():
        last = np.minimum((reached < wanted).sum(axis=0), len(outcomes) - 1)
        telling = g_2 <= np.take_along_axis(g_2, order, 0)[last, np.arange(len(places))].max()
        # By symmetry, falls for a lower y are those of the opposite outcome for a higher one.
        telling |= telling[::-1, ::-1]
        options.append((float((chances * telling).sum(axis=0).min()), telling))
    return max(options, key=lambda option: option[0] * -g_2[option[1]].max())

"""Draw from any density on the integers, an interval or the line, by rejection.

Proposals come from a staircase that lies above f(x; y) for a band of y. The stairs are measured
on a grid, so every proposal also checks them, and they are raised if one pokes through.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from chainproof.errors import InputError
from chainproof.links.link import Link, x, y
from chainproof.runtime.arrays import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
# Where a step is measured: at its ends and at the nodes that integrate over it.
_PLACES = np.array([1e-9, *(_NODES + 1) / 2, 1 - 1e-9])
_LEVELS = 9
_HEADROOM = 1.25
_MOST_STEPS = 20_000
_MOST_REFINEMENTS = 100
_PROPOSALS_AT_ONCE = 2**16
# A band of y is halved if its stairs need more proposals than this for each draw.
_MOST_WASTE = 3.0


def log_density(link: Link, outcomes: Floats, differences: Floats) -> Floats:
    outcomes, differences = np.broadcast_arrays(outcomes, differences)
    (logs,) = link.numerics.evaluate(outcomes.ravel(), differences.ravel(), [()])
    return logs.reshape(outcomes.shape)


def density(link: Link, outcomes: Floats, differences: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(log_density(link, outcomes, differences))


def require_unit_mass(link: Link, masses: Floats, differences: Floats, tolerance: float) -> None:
    for wrong in np.flatnonzero(~(np.abs(masses - 1) <= tolerance))[:1]:
        fault = (
            "it is negative or undefined for some outcome"
            if np.isnan(masses[wrong])
            else f"its total mass is {masses[wrong]:.6g}, not 1"
        )
        raise InputError(f"Cannot draw from {link.label}: at y = {differences[wrong]:.6g} {fault}.")


@dataclass(frozen=True)
class _Stairs:
    """A height between each two edges. `is_smooth` if the levels of y were close enough."""

    edges: Floats
    heights: Floats
    is_smooth: bool

    @property
    def areas(self) -> Floats:
        return self.heights * np.diff(self.edges)


def draw_by_rejection(link: Link, differences: Floats, rng: np.random.Generator) -> Floats:
    """One outcome for each score difference."""
    formula = link.density()
    if link.outcomes.kind == "real" and not formula.subs(x, x + y).has(y):
        # A location family: one staircase serves every y.
        return differences + _draw_band(link, np.zeros_like(differences), rng)
    return _draw_band(link, differences, rng)


def _draw_band(link: Link, differences: Floats, rng: np.random.Generator) -> Floats:
    if not len(differences):
        return np.empty(0)
    low, high = differences.min(), differences.max()
    levels = np.unique(np.linspace(low, high, _LEVELS))
    stairs, masses = _measure(link, levels)
    require_unit_mass(link, masses, levels, tolerance=1e-4)
    lower = differences < (low + high) / 2
    if (stairs.is_smooth and stairs.areas.sum() <= _MOST_WASTE) or not lower.any():
        return _draw_under(link, stairs, differences, rng)
    outcomes = np.empty_like(differences)
    for half in (lower, ~lower):
        outcomes[half] = _draw_band(link, differences[half], rng)
    return outcomes


def _first_edges(link: Link) -> Floats:
    if link.outcomes.half_width is not None:
        return np.linspace(-1, 1, 65) * float(link.outcomes.half_width)
    # Out to 1e15, in few steps: a formula is slow to evaluate where it nearly overflows.
    outwards = np.sinh([*np.arange(0, 6, 0.5), *range(6, 37, 6)])
    return np.union1d(_edge(link, -outwards), _edge(link, outwards))


def _edge(link: Link, points: Floats) -> Floats:
    """Steps over the integers run from one half-integer to another."""
    return np.floor(points) + 0.5 if link.outcomes.kind == "integers" else points


def _outcome(link: Link, points: Floats) -> Floats:
    return np.rint(points) + 0.0 if link.outcomes.kind == "integers" else points


def _measure(link: Link, levels: Floats) -> tuple[_Stairs, Floats]:
    """Halve steps until each is nearly flat at every level of y. Also gives each level's mass."""
    edges = _first_edges(link)
    logs = _logs_on(link, edges[:-1], edges[1:], levels)
    for refinement in itertools.count():
        values, widths = np.exp(logs), np.diff(edges)
        masses = values[..., 1:-1] @ (_WEIGHTS / 2) @ widths
        rough = (np.ptp(values, axis=2) * widths).max(axis=0) > 1e-4
        # A narrow peak can hide between the points: close in on it.
        for peak in logs.max(axis=2).argmax(axis=1)[masses < 0.999]:
            rough[max(peak - 1, 0) : peak + 2] = True
        middles = _edge(link, edges[:-1] + widths / 2)
        rough &= (edges[:-1] < middles) & (middles < edges[1:])
        if not rough.any() or len(edges) > _MOST_STEPS or refinement == _MOST_REFINEMENTS:
            break
        edges = np.union1d(edges, middles[rough])
        logs, fresh = logs.repeat(1 + rough, axis=1), rough.repeat(1 + rough)
        logs[:, fresh] = _logs_on(link, edges[:-1][fresh], edges[1:][fresh], levels)
    highest, from_half = values.max(axis=(0, 2)), values[::2].max(axis=(0, 2))
    is_smooth = np.maximum(highest - _HEADROOM * from_half, 0) @ widths < 1e-9
    return _Stairs(edges, _HEADROOM * highest, is_smooth), masses


def _logs_on(link: Link, left: Floats, right: Floats, levels: Floats) -> Floats:
    """log f, by level, step and place on the step."""
    points = _outcome(link, left[:, None] + (right - left)[:, None] * _PLACES)
    logs = log_density(link, points, levels[:, None, None])
    # Far out, a formula may overflow where its value is 0. Any real loss shows in the mass.
    return np.where(logs < 700, logs, -np.inf)


def _draw_under(
    link: Link, stairs: _Stairs, differences: Floats, rng: np.random.Generator
) -> Floats:
    outcomes = np.empty_like(differences)
    for start in range(0, len(differences), _PROPOSALS_AT_ONCE):
        batch = waiting = np.arange(start, min(start + _PROPOSALS_AT_ONCE, len(differences)))
        while len(waiting):
            areas = stairs.areas
            if not areas.sum() < 1000:
                raise InputError(f"Cannot draw from {link.label}: its density seems unbounded.")
            counts = rng.multinomial(len(waiting), areas / areas.sum())
            steps = rng.permutation(np.arange(len(areas)).repeat(counts))
            proposals = _outcome(link, rng.uniform(stairs.edges[steps], stairs.edges[steps + 1]))
            values, heights = density(link, proposals, differences[waiting]), stairs.heights[steps]
            if (above := values > heights).any():
                np.maximum.at(stairs.heights, steps[above], 1.5 * values[above])
                waiting = batch
                continue
            accepted = rng.random(len(waiting)) * heights < values
            outcomes[waiting[accepted]] = proposals[accepted]
            waiting = waiting[~accepted]
    return outcomes

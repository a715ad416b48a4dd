"""The cheapest form in which a compiled loop can evaluate a link's g, found from its formula.

A form turns scores into the per-subject values that the loop reads, and gives the loop's
remaining arguments: `(by_code, table, tilt, line)`, of which one of the last three is set.
"""

import functools
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import sympy as sp

from chainproof.links.link import Link, x, y
from chainproof.links.tables import covering_radius
from chainproof.mle.expansion import Floats
from chainproof.mle.likelihood import PairLikelihood
from chainproof.mle.terms import Levels, table_of

Arguments = tuple[Any, Any, Any, Any]

_MOST_LEVELS = 32


class Form(Protocol):
    # Whether g(x; y) = g(x; 0) + h(y), so that outcomes need be read only once.
    is_separable: bool

    def prepare(self, scores: Floats) -> tuple[Floats, Arguments] | None:
        """None where the scores are too far apart for this form."""


def form_of(likelihood: PairLikelihood) -> Form | None:
    link, levels = likelihood.link, likelihood.levels
    if likelihood.shared_names:
        return None
    if line := _line(link):
        return _Gaussian(line)
    if levels is None or len(levels.values) > _MOST_LEVELS:
        return None
    if tilt := _tilt(link):
        (at_zero,) = link.numerics.evaluate(np.array(levels.values), 0.0, [("y",)])
        return _Tilted(tilt, at_zero[levels.position])
    return _Tabulated(link, levels)


@dataclass
class _Gaussian:
    """g is linear in x and in y."""

    line: tuple[float, ...]
    is_separable = True

    def prepare(self, scores: Floats) -> tuple[Floats, Arguments]:
        return scores, (np.empty(0), None, None, self.line)


@dataclass
class _Tilted:
    """The Davidson family: exponentials are needed for each subject, not for each row."""

    tilt: tuple[float, ...]
    at_zero: Floats
    is_separable = True

    def prepare(self, scores: Floats) -> tuple[Floats, Arguments] | None:
        exponents = self.tilt[0] * scores
        if np.abs(exponents).max() > 20:
            return None
        return np.exp(exponents), (self.at_zero, None, self.tilt, None)


@dataclass
class _Tabulated:
    link: Link
    levels: Levels
    is_separable = False

    def prepare(self, scores: Floats) -> tuple[Floats, Arguments] | None:
        radius = covering_radius(float(np.ptp(scores)))
        table = table_of(self.link, self.levels.values, (("y",),), radius)
        if table is None:
            return None
        # The outcomes' pieces lie end to end, so an outcome only shifts y along them.
        shifts = radius * (1 + 2.0 * self.levels.position)
        return scores, (shifts, (table.coefficients, table.scale), None, None)


@functools.lru_cache(maxsize=32)
def _line(link: Link) -> tuple[float, ...] | None:
    """g(0; 0) and g's slopes in x and y, where those are constant."""
    if link.outcomes.kind != "real":
        return None
    g = sp.powsimp(link.g())
    parts = (g.subs({x: 0, y: 0}), g.diff(x), g.diff(y))
    return tuple(map(float, parts)) if all(part.is_number for part in parts) else None


@functools.lru_cache(maxsize=32)
def _tilt(link: Link) -> tuple[float, ...] | None:
    """(s, tie) where f(1; y) : f(0; y) : f(-1; y) = exp(s y) : tie : exp(-s y)."""
    if len(link.outcomes.values) not in (2, 3):
        return None
    grid = np.append(0, np.sinh(np.linspace(-3.5, 3.5, 200)))
    outcomes = np.array(link.outcomes.values, dtype=float)[:, None]
    log_f, g = link.numerics.evaluate(outcomes, grid, [(), ("y",)])
    scale, tie = float(g[-1, 0]), float(np.exp(log_f[1:-1, 0] - log_f[0, 0]).sum())
    exponent = np.clip(scale * grid, -300, 300)
    mean = 2 * np.sinh(exponent) / (2 * np.cosh(exponent) + tie)
    expected = scale * (np.linspace(-1, 1, len(outcomes))[:, None] - mean)
    return (scale, tie) if np.allclose(g, expected, rtol=0, atol=1e-13) else None

"""The cheapest variant of the compiled loop that evaluates a link's g, found from its formula.

A variant turns scores into the per-subject values that the loop reads, and gives the loop's last
arguments: `(by_code, table, tilt, line)`, where one of the last three is set. `by_code` has a
number for each outcome's code, and is None where the loop reads the outcomes themselves.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link, x, y
from chainproof.links.tables import covering_radius
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.likelihoods.row_derivatives import Levels, Settings, table_of
from chainproof.runtime.arrays import Floats

Prepared = tuple[Floats, tuple[Any, Any, Any, Any]]

_MOST_LEVELS = 32
# With fewer rows, evaluating each costs less than making a table.
_FEWEST_ROWS = 5000
# Further out, a tail's tiny g would drown in the rounding of the sums.
_LARGEST_EXPONENT = 7


class KernelVariant:
    # Whether g(x; y) = g(x; 0) + h(y), so that outcomes need be read only once.
    is_separable = True

    def prepare(self, scores: Floats, parameters: Settings) -> Prepared | None:
        """None where this variant cannot reach the point."""
        raise NotImplementedError

    def parameter_gradient(self, sums: Floats, parameters: Settings) -> Floats:
        """Read the sums that the loop made for the free parameters."""
        return sums


def variant_of(likelihood: PairLikelihood) -> KernelVariant | None:
    link, levels = likelihood.link, likelihood.levels
    if likelihood.data.covariates:
        return None
    if line := _line(link):
        return _Linear(line)
    if levels is None or len(levels.values) > _MOST_LEVELS:
        return _of_noise(likelihood)
    if _tilt(link, likelihood.coordinates.settings(np.zeros(len(link.parameters)))):
        return _Tilted(link, levels, likelihood.data)
    return _Tabulated(link, levels)


@dataclass
class _Linear(KernelVariant):
    """g is linear in x and in y."""

    line: tuple[float, ...]

    def prepare(self, scores: Floats, parameters: Settings) -> Prepared:
        return scores, (None, None, None, self.line)


@dataclass(frozen=True)
class _Tilt:
    """f(1; y) : f(0; y) : f(-1; y) = exp(scale y) : tie : exp(-scale y).

    Parameters act on `tie` alone, and `rates` are the derivatives of its logarithm.
    """

    scale: float
    tie: float
    rates: Floats


@dataclass
class _Tilted(KernelVariant):
    """The Davidson family: exponentials are needed for each subject, not for each row."""

    link: Link
    levels: Levels
    data: Comparisons

    def prepare(self, scores: Floats, parameters: Settings) -> Prepared | None:
        tilt = _tilt(self.link, parameters)
        if tilt is None or np.abs(exponents := tilt.scale * scores).max() > _LARGEST_EXPONENT:
            return None
        # With no ties the loop needs only the squares, and gets a shorter tuple to say so.
        power, numbers = (1, (tilt.scale, tilt.tie)) if tilt.tie else (2, (tilt.scale,))
        return np.exp(power * exponents), (tilt.scale * self._signs, None, numbers, None)

    def parameter_gradient(self, sums: Floats, parameters: Settings) -> Floats:
        tilt = _tilt(self.link, parameters)
        assert tilt is not None
        return (self._ties - sums[0]) * tilt.rates

    @functools.cached_property
    def _signs(self) -> Floats:
        return np.sign(self.levels.values)[self.levels.position]

    @functools.cached_property
    def _ties(self) -> float:
        tied, count = self.data.outcome == 0, self.data.count
        return float(np.count_nonzero(tied) if count is None else count[tied].sum())


@dataclass
class _Tabulated(KernelVariant):
    """A table in y for each level. With no levels, one in y - x, where |x| ≤ `largest_outcome`."""

    link: Link
    levels: Levels | None
    largest_outcome: float = 0.0
    is_separable = False

    def prepare(self, scores: Floats, parameters: Settings) -> Prepared | None:
        radius = covering_radius(float(np.ptp(scores)) + self.largest_outcome)
        derivatives = (("y",), *((name,) for name, _ in parameters))
        outcomes = self.levels.values if self.levels else (0.0,)
        table = table_of(self.link, outcomes, derivatives, radius, parameters)
        if table is None:
            return None
        # The outcomes' pieces lie end to end, so an outcome only shifts y along them.
        shifts = radius * (1 + 2.0 * self.levels.position) if self.levels else None
        stride = np.uint64(table.cells * len(outcomes))
        return scores, (shifts, (table.coefficients, table.scale, stride, radius), None, None)


def _of_noise(likelihood: PairLikelihood) -> KernelVariant | None:
    outcome = likelihood.data.outcome
    if len(outcome) < _FEWEST_ROWS or not _is_noise(likelihood.link):
        return None
    return _Tabulated(likelihood.link, None, max(float(outcome.max()), -float(outcome.min())))


@functools.lru_cache(maxsize=32)
def _is_noise(link: Link) -> bool:
    """Whether the outcome is y plus noise, so that f depends on x - y alone."""
    return link.outcomes.kind == "real" and not link.density(x + y).has(y)


@functools.lru_cache(maxsize=32)
def normal_precision(link: Link) -> Callable[[float], float] | None:
    """One over the variance, from the link's only parameter, if its noise is Normal with mean 0."""
    if len(link.parameters) != 1 or not _is_noise(link):
        return None
    precision = -sp.powsimp(link.g()).diff(y)
    if precision.has(x, y):
        return None
    normal = sp.sqrt(precision / (2 * sp.pi)) * sp.exp(-precision * (x - y) ** 2 / 2)
    if sp.powsimp(link.density() / normal) != 1:
        return None
    return sp.lambdify(link.parameters[0].symbol, precision, "numpy", dummify=True)


@functools.lru_cache(maxsize=32)
def _line(link: Link) -> tuple[float, ...] | None:
    """g(0; 0) and g's slopes in x and y, where those are constant."""
    if link.outcomes.kind != "real" or link.parameters:
        return None
    g = sp.powsimp(link.g())
    parts = (g.subs({x: 0, y: 0}), g.diff(x), g.diff(y))
    return tuple(map(float, parts)) if all(part.is_number for part in parts) else None


@functools.lru_cache(maxsize=32)
def _tilt(link: Link, parameters: Settings) -> _Tilt | None:
    outcomes = np.array(link.outcomes.values, dtype=float)[:, None]
    signs = np.sign(outcomes)
    if signs.ravel().tolist() not in ([-1, 1], [-1, 0, 1]):
        return None
    grid = np.append(0, np.sinh(np.linspace(-3, 3, 200)))
    derivatives = [(), ("y",), *((name,) for name, _ in parameters)]
    log_f, g, *slopes = link.numerics.evaluate(outcomes, grid, derivatives, dict(parameters))
    scale, tie = float(g[-1, 0]), float(np.exp(log_f[1:-1, 0] - log_f[0, 0]).sum())
    rates = np.array([slope[1, 0] - slope[0, 0] for slope in slopes])
    masses = np.where(signs, np.exp(np.clip(scale * signs * grid, -300, 300)), tie)
    chances = masses / masses.sum(axis=0)
    surprise = (signs == 0) - chances[1:-1].sum(axis=0)
    expected = [scale * (signs - (signs * chances).sum(axis=0)), *(r * surprise for r in rates)]
    matches = np.allclose([g, *slopes], expected, rtol=1e-13, atol=1e-13)
    return _Tilt(scale, tie, rates) if matches else None

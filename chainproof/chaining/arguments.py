"""Share one level among the three arguments, run them, and keep what they show together."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from chainproof.chaining.boxes import Box, ErrorBoxes
from chainproof.chaining.equations import Equations
from chainproof.chaining.expansion.argument import argue
from chainproof.chaining.expansion.proof import Proof
from chainproof.chaining.flows.closing import ScoreRegion, close_the_loop
from chainproof.chaining.flows.refining import refine
from chainproof.chaining.obstacles import ObstacleError
from chainproof.chaining.overlap import degrees_of
from chainproof.chaining.plausible import PlausibleSet
from chainproof.chaining.reductions import Whitened
from chainproof.data.comparisons import Comparisons
from chainproof.graphs.adjacency import as_adjacency
from chainproof.graphs.spectrum import extreme_eigenvalues
from chainproof.links.link import Link
from chainproof.links.properties.curvature import largest_curvature, typical_drift
from chainproof.runtime.arrays import Floats

# The flows invert a dense matrix, and where the link bends they do so in every round. On a large
# schedule that suits it, the chain does about as well at a tenth of the cost.
MOST_UNKNOWNS, _FEWEST_FOR_THE_CHAIN, _MOST_IF_IT_SUITS_THE_CHAIN = 4000, 50, 500
# The likelihood ratio solves several fits for each unknown.
_MOST_FOR_RATIO, _MOST_ROWS_TIMES_UNKNOWNS = 200, 3 * 10**6
# Limits on a schedule's `_thinness`.
_VERY_RICH, _RICH, _HOPELESS = 0.03, 0.09, 0.5
# Limits on λ_2 of its normalised Laplacian.
_BOTTLENECK, _WELL_MIXED = 0.05, 0.7


class Shares(NamedTuple):
    """Of the level, for each random event. They depend on who met whom, and on no outcome."""

    chain: float = 0
    flows: float = 0
    likelihood_ratio: float = 0
    refined_flows: float = 0


@dataclass(eq=False)
class Bounds:
    """What holds on the events of `shares`, gathered one argument at a time.

    `errors` is for the centred scores and then the effects. `spreads` has the bound on the spread
    as it stood after each argument that gave one.
    """

    shares: Shares
    errors: Box | None = None
    spreads: dict[str, float] = field(default_factory=dict)
    proof: Proof | None = None
    obstacles: list[str] = field(default_factory=list)

    @property
    def spread(self) -> float:
        return min(self.spreads.values(), default=math.inf)

    def learn(self, argument: str, errors: Box, spread: float) -> None:
        self.errors = errors.within(self.errors or errors)
        self.spreads[argument] = min(self.spread, float(spread))

    @contextlib.contextmanager
    def trying(self) -> Iterator[None]:
        try:
            yield
        except ObstacleError as obstacle:
            if str(obstacle) not in self.obstacles:
                self.obstacles.append(str(obstacle))


def bound_errors(data: Comparisons, link: Link, estimates: Floats, level: float) -> Bounds:
    """Bound the errors of `estimates` of the centred scores and the effects, on connected data."""
    if not data.covariates:
        return _bound(data, link, estimates, level)
    whitened = Whitened.of(data)
    bounds = _bound(whitened.data, link, whitened.from_effects(estimates), level)
    if bounds.errors:
        bounds.errors = whitened.to_effects(bounds.errors)
    return bounds


def _bound(data: Comparisons, link: Link, estimates: Floats, level: float) -> Bounds:
    bounds, equations = Bounds(Shares(chain=0 if data.covariates else 1)), None
    gap = functools.cache(lambda: extreme_eigenvalues(as_adjacency(data)).lambda_2.lower)
    suits_the_chain = _suits_the_chain(data, link, gap)
    if not (suits_the_chain and data.n > _MOST_IF_IT_SUITS_THE_CHAIN):
        with bounds.trying():
            _require_network(data, link)
            equations = Equations.of(data, link, estimates)
            bounds.shares = _shares(equations, suits_the_chain, gap)
    if bounds.shares.chain:
        with bounds.trying():
            bounds.proof = argue(data, link, estimates, bounds.shares.chain * level)
            bounds.proof.require_bound(data.subjects)
            bounds.learn("chain", Box.of_radius(bounds.proof.radii()), bounds.proof.spread)
    if equations and bounds.shares.chain < 1:
        _on_the_network(bounds, equations, estimates, level)
    return bounds


def _on_the_network(bounds: Bounds, equations: Equations, estimates: Floats, level: float) -> None:
    network, shares = equations.network, bounds.shares
    curvature, by_flows = largest_curvature(equations.link), None

    def learn(argument: str, found: ErrorBoxes) -> None:
        bounds.learn(argument, found.unknowns, network.spread(found))

    if shares.flows:
        region = ScoreRegion(network, curvature, shares.flows * level)
        is_wanted = shares.chain < 1 / 2 and bounds.spread > 2 * np.ptp(estimates[: network.n])
        with bounds.trying():
            learn("flows", by_flows := close_the_loop(equations, region, bool(is_wanted)))
    if shares.likelihood_ratio:
        with bounds.trying():
            plausible = PlausibleSet(
                equations, estimates, curvature, shares.likelihood_ratio * level
            )
            if bounds.errors is None or plausible.may_narrow(bounds.errors):
                errors = plausible.errors()
                bounds.learn("likelihood_ratio", errors, plausible.spread(errors))
    if shares.refined_flows and bounds.errors:
        with bounds.trying():
            known = network.with_edges(bounds.errors, bounds.spread)
            known = known.within(by_flows or known)
            learn("refined_flows", refine(equations, known, shares.refined_flows * level))


def _require_network(data: Comparisons, link: Link) -> None:
    if math.isinf(largest_curvature(link)):
        raise ObstacleError(f"No bound on the curvature of {link.label} holds on the whole line.")
    if data.n + len(data.covariates) > MOST_UNKNOWNS:
        raise ObstacleError(
            f"The flows are followed for up to {MOST_UNKNOWNS:,} scores and effects."
        )


def _suits_the_chain(data: Comparisons, link: Link, gap: Callable[[], float]) -> bool:
    """Whether the schedule is large, even and well mixed, and not very well measured."""
    if data.covariates or data.n < _FEWEST_FOR_THE_CHAIN:
        return False
    degrees = degrees_of(data.graph)
    if degrees.max() > 2 * degrees.min() or _thinness(link, 2 / degrees.min()) < _VERY_RICH:
        return False
    return data.n > MOST_UNKNOWNS or gap() > _WELL_MIXED


def _thinness(link: Link, resistance: float) -> float:
    """The drift times the standard deviation of a difference that has this resistance."""
    return typical_drift(link) * math.sqrt(resistance / largest_curvature(link))


def _shares(equations: Equations, suits_the_chain: bool, gap: Callable[[], float]) -> Shares:
    """Give most of the level to the argument that does best on schedules of this kind."""
    link, network = equations.link, equations.network
    if not (thinness := _thinness(link, network.on_edges(network.unit_green).max())):
        return Shares(flows=1)
    if thinness < _RICH:
        chain, flows, ratio, refined = (8, 4, 1, 7) if suits_the_chain else (1, 4, 1, 14)
    else:
        chain, flows, ratio, refined = (12, 5, 2, 1) if suits_the_chain else (8, 8, 3, 1)
        if gap() < _BOTTLENECK:
            chain, flows = 1, 15
    # The most distinct rows that the schedule allows, since their real number is an outcome.
    rows = np.minimum(network.games, len(link.outcomes.values) or np.inf).sum()
    if network.unknowns > min(_MOST_FOR_RATIO, _MOST_ROWS_TIMES_UNKNOWNS / rows):
        ratio = 0
    if network.unknowns > network.n:
        chain = 0
    if not link.outcomes.values:
        flows, refined = flows + refined, 0
    if thinness > _HOPELESS and (chain or ratio):
        flows = refined = 0
    weights = np.array([chain, flows, ratio, refined])
    return Shares(*(weights / weights.sum()).tolist())

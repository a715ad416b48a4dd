"""The certificate from a likelihood ratio: wide among many subjects, but finite on thin data.

The likelihood, averaged over a prior that is fixed beforehand, is seldom far above the likelihood
at the truth. So the truth lies above a floor, in a convex set, which tangent planes then enclose.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from chainproof.chaining.boxes import ROUNDING, Box
from chainproof.chaining.equations import Equations
from chainproof.chaining.obstacles import ObstacleError
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

# The prior is an even mixture of Gaussians, with these variances in the link's own unit.
_VARIANCES = 2.0 ** np.arange(-6, 4)
_TANGENTS, _MOST_STEPS, _MOST_HALVINGS = 3, 30, 30
# A gradient this near to the direction wanted, for its size, is taken to lie along it.
_ALONG = 1e-8
# Rows times unknowns. Above it, the set is followed only for a large gain.
_QUICK = 200_000
# The subjects times the widest interval, in the link's unit. Past it, the work buys nothing of use.
_HOPELESS = 1000
_TOO_FLAT = "The likelihood is too flat in some direction for its ratio to confine the scores."


@dataclass(frozen=True, eq=False)
class PlausibleSet:
    """The unknowns whose log-likelihood reaches `floor`. It holds the truth but for `level`."""

    equations: Equations
    estimates: Floats
    curvature: float
    level: float

    @cached_property
    def floor(self) -> float:
        """Average the prior against a quadratic that lies below the log-likelihood."""
        network = self.equations.network
        z_sizes = np.sqrt(np.average(network.z**2, axis=0, weights=network.games))
        units = 1 / (math.sqrt(self.curvature) * np.concatenate([np.ones(network.n), z_sizes]))
        k, axes = np.linalg.eigh(
            units[:, None] * network.laplacian(self.curvature * network.games) * units
        )
        centre, slope = (self.estimates / units) @ axes, (self.equations.residual * units) @ axes
        t, pull = _VARIANCES[:, None], slope + k * centre
        terms = pull**2 * t / (1 + k * t) - centre * (slope + pull) - np.log1p(k * t)
        average = logsumexp(terms.sum(axis=1) / 2, b=1 / len(t))
        (peak,) = self._log_likelihood(np.zeros((1, network.unknowns)))
        return float(peak + average + math.log(self.level) - (ROUNDING - 1) * (1 + abs(average)))

    def may_narrow(self, errors: Box) -> bool:
        """Whether the work is worth doing, going by the curvature at the estimates."""
        is_quick = len(self.equations.outcomes) * len(self.estimates) < _QUICK
        return bool((self._guess < (0.8 if is_quick else 0.4) * errors.width / 2).any())

    def errors(self) -> Box:
        """Where the estimates less the truth lie, one unknown at a time."""
        n = self.equations.network.n
        if n * self._guess[:n].max() * math.sqrt(self.curvature) > _HOPELESS:
            raise ObstacleError(_TOO_FLAT)
        below, above = np.split(self.reach(np.concatenate([self._unknowns, -self._unknowns])), 2)
        if not np.isfinite([below, above]).all():
            raise ObstacleError(_TOO_FLAT)
        return Box(-below, above)

    def spread(self, errors: Box) -> float:
        """Follow the differences that `errors` leave widest, and let `errors` bound the others."""
        n = self.equations.network.n
        widths = errors.high[:n, None] - errors.low[:n] - np.diag(np.full(n, np.inf))
        widest = np.unravel_index(
            np.argsort(-widths, axis=None)[: min(max(2 * n, 100), n * n - n)], (n, n)
        )
        each = np.eye(len(errors.low))
        widths[widest] = np.minimum(widths[widest], self.reach(each[widest[1]] - each[widest[0]]))
        return float(widths.max())

    def reach(self, directions: Floats) -> Floats:
        """For each row c, a bound on c·(v - estimates) in the set. Its scores' part adds up to 0.

        Where the gradient is -μc, concavity leaves no room beyond (height above the floor) / μ.
        """
        moves, bounds = self._first_moves(directions), np.full(len(directions), np.inf)
        for _ in progress(range(_TANGENTS), "Tangents"):
            heights, slopes = self._climb_across(directions, moves)
            gone = (moves * directions).sum(axis=1)
            tangents = gone + (heights - self.floor) / slopes
            bounds = np.fmin(bounds, tangents + (ROUNDING - 1) * np.abs(moves).max(axis=1))
            moves *= np.fmin(np.maximum(tangents / gone, 1 / 2), 2)[:, None]
        return bounds

    @cached_property
    def _unknowns(self) -> Floats:
        """The direction of each centred score and each effect."""
        n, each = self.equations.network.n, np.eye(len(self.estimates))
        each[:n, :n] -= 1 / n
        return each

    @cached_property
    def _guess(self) -> Floats:
        return (self._first_moves(self._unknowns) * self._unknowns).sum(axis=1)

    def _first_moves(self, directions: Floats) -> Floats:
        """Where a quadratic log-likelihood would reach furthest in each direction."""
        still = np.zeros_like(directions[:1])
        axes = np.linalg.solve(self._derivatives(still)[1][0], directions.T).T
        room = np.abs(self._log_likelihood(still) - self.floor)
        return axes * np.sqrt(2 * room / (axes * directions).sum(axis=1))[:, None]

    def _climb_across(self, directions: Floats, moves: Floats) -> tuple[Floats, Floats]:
        """Newton's method on `moves`, at fixed c·move. Gives heights, and μ or else NaN."""
        heights, slopes = self._log_likelihood(moves), np.full(len(moves), np.nan)
        live = np.arange(len(moves))
        for _ in range(_MOST_STEPS):
            c, (gradients, hessians) = directions[live], self._derivatives(moves[live])
            slope = -(gradients * c).sum(axis=1) / (c * c).sum(axis=1)
            across = gradients + slope[:, None] * c
            along = np.abs(across).sum(axis=1) < _ALONG * slope
            slopes[live[along]] = slope[along]
            if along.all():
                break
            live, c, sides = live[~along], c[~along], np.stack([across, c], 2)[~along]
            free, axes = np.linalg.solve(hessians[~along], sides).transpose(2, 0, 1)
            steps = free - axes * ((free * c).sum(axis=1) / (axes * c).sum(axis=1))[:, None]
            waiting = live
            for _ in range(_MOST_HALVINGS):
                found = self._log_likelihood(tried := moves[waiting] + steps)
                kept = found >= heights[waiting] - 1e-13 * np.abs(found)
                moves[waiting[kept]], heights[waiting[kept]] = tried[kept], found[kept]
                waiting, steps = waiting[~kept], steps[~kept] / 2
                if not len(waiting):
                    break
        return heights, slopes

    def _differences(self, moves: Floats) -> Floats:
        return self.equations.fitted[:, None] + self.equations.network.incidence @ moves.T

    def _log_likelihood(self, moves: Floats) -> Floats:
        return self.equations.on_edges(self._differences(moves), [()])[0].sum(axis=0)

    def _derivatives(self, moves: Floats) -> tuple[Floats, Floats]:
        """The gradient at each move, and the negative Hessian, made definite."""
        network, size = self.equations.network, moves.shape[1]
        g, g_2 = self.equations.on_edges(self._differences(moves), [("y",), ("y", "y")])
        # The Hessian only steers the search. Far out, a bridge's own weight is lost in rounding.
        weights = np.maximum(-g_2, 1e-11 * self.curvature * network.games.sum())
        hessians = (self._squares @ weights).T.reshape(-1, size, size)
        hessians[:, : network.n, : network.n] += self.curvature
        return (network.incidence.T @ g).T, hessians

    @cached_property
    def _squares(self) -> sparse.csr_array:
        """Column e is the outer product of edge e's row of B with itself, flattened."""
        incidence = self.equations.network.incidence
        ones = np.ones((1, incidence.shape[1]))
        return (sparse.kron(incidence, ones, "csr") * sparse.kron(ones, incidence, "csr")).T.tocsr()

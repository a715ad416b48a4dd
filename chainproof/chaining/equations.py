"""The score equations, edge by edge, as a function of how far each fitted difference is off."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from chainproof.chaining.boxes import Box, ErrorBoxes
from chainproof.chaining.network import Network
from chainproof.chaining.obstacles import ObstacleError
from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.links.properties.curvature import curvature_drift
from chainproof.mle.likelihoods.merging import fold_sides, merge_repeats
from chainproof.runtime.arrays import Floats

# The points at which the link is evaluated in one pass, and the cells for each edge.
_MOST_POINTS, _FEWEST_CELLS, _MOST_CELLS = 10**6, 4, 64


class Pulls(NamedTuple):
    """φ on a grid of gaps Δ, one row an edge. Between points it is within `sag` of its chord."""

    gaps: Floats
    values: Floats
    sag: Floats
    drift: float

    @property
    def is_too_wide(self) -> bool:
        """No flow has narrowed intervals across which the curvature may change by exp(16)."""
        return bool(self.drift * np.ptp(self.gaps, axis=1).max() > 16)


@dataclass(frozen=True, eq=False)
class Equations:
    """The score at the truth is `residual` + Bᵀφ(Δ), where φ(Δ) = Σ g(x; ŷ - Δ) - g(x; ŷ).

    `tally` counts, for each edge, the rows of `outcomes`, which are distinct within an edge.
    """

    link: Link
    network: Network
    fitted: Floats
    outcomes: Floats
    tally: sparse.csc_array

    @classmethod
    def of(cls, data: Comparisons, link: Link, estimates: Floats) -> Self:
        """At `estimates` of the scores and then the coefficients, which need not be the MLE."""
        rows = merge_repeats(fold_sides(data, link))
        network, edge = Network.of(rows)
        tally = sparse.csc_array((rows.count, edge, np.arange(len(edge) + 1)))
        return cls(link, network, network.incidence @ estimates, rows.outcome.astype(float), tally)

    @cached_property
    def residual(self) -> Floats:
        """The gradient at the estimates."""
        return self.network.incidence.T @ self._fitted_scores[:, 0]

    @cached_property
    def _fitted_scores(self) -> Floats:
        return self._scores(self.fitted[:, None])

    def _scores(self, differences: Floats) -> Floats:
        return self.on_edges(differences, [("y",)])[0]

    def on_edges(self, differences: Floats, orders: list[tuple[str, ...]]) -> list[Floats]:
        """Derivatives of each edge's log-likelihood, at each column of `differences`."""
        at = differences[self.tally.indices]
        values = self.link.numerics.evaluate(self.outcomes[:, None], at, orders)
        return [self.tally @ value for value in values]

    def pulls(self, box: Box, most_cells: int = _MOST_CELLS) -> Pulls:
        """Raises unless the curvature is proved smooth and positive throughout the box."""
        reach = float(np.maximum(self.fitted - box.low, box.high - self.fitted).max())
        drift = curvature_drift(self.link, reach, self.outcomes)
        if math.isinf(drift):
            raise ObstacleError(f"The curvature of {self.link.label} could not be bounded.")
        cells = min(max(_MOST_POINTS // len(self.outcomes), _FEWEST_CELLS), most_cells)
        gaps, step = np.linspace(*box, cells + 1 if drift else 2, axis=1), box.width / cells
        values = self._scores(self.fitted[:, None] - gaps) - self._fitted_scores
        # |φ''| ≤ Λ φ', and on a cell φ' is at most exp(Λ step) times its mean there. A box
        # that reaches the cap is too wide to be used.
        rise = np.diff(values).max(axis=1)
        return Pulls(
            gaps, values, drift * step * np.exp(np.minimum(drift * step, 99)) * rise / 8, drift
        )

    def response(self, green: Floats, sources: Box) -> ErrorBoxes:
        """Where G (Bᵀs - residual) lies, for any s in `sources`."""
        incidence = self.network.incidence
        centre = green @ (incidence.T @ (sources.low + sources.high) / 2 - self.residual)
        on_unknowns, on_edges = self.network.responses(green, sources.width / 2)
        return ErrorBoxes(
            Box(centre, centre).widened(on_unknowns),
            Box(*2 * [incidence @ centre]).widened(on_edges),
        )

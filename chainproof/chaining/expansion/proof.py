"""The certificate's chain, in a form that a reader can follow step by step."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from chainproof.chaining.expansion.cuts import LEVELS
from chainproof.chaining.expansion.heights import Heights
from chainproof.chaining.expansion.noise import NoiseEvent
from chainproof.chaining.obstacles import ObstacleError
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result, Table

_ROWS_SHOWN = 9


class Rung(NamedTuple):
    """Past the top `share` of the information, which holds at most `subjects` subjects, no error
    is more than `height` above the centre. `noise` bounds the cut there, per unit of volume."""

    share: float
    subjects: int
    noise: float
    height: float
    source: str


@dataclass(frozen=True, eq=False, repr=False)
class Proof(Result):
    """The chain by levels of volume, which holds on `event`."""

    event: NoiseEvent
    heights: Heights

    @property
    def spread(self) -> float:
        return self.heights.spread

    def radii(self) -> Floats:
        """For each subject, a bound on its error less the mean of all the errors."""
        cuts, n = self.heights.cuts, self.event.n

        def height(volumes: Floats) -> Floats:
            return self.heights.bounds[np.searchsorted(cuts.marks, volumes / cuts.volume) - 1]

        # A subject's place includes its own degree, and the r-th has r degrees down to it.
        by_levels = height(cuts.degrees) + height(np.sort(cuts.degrees).cumsum()).mean()
        return np.minimum(by_levels, self.spread * (1 - 1 / n))

    def rungs(self) -> list[Rung]:
        """A few of the levels, from the middle up to the highest that has a bound."""
        heights, marks = self.heights, self.heights.cuts.marks
        top, sizes = heights.first_bounded, heights.cuts.most_subjects(marks)
        shown = np.linspace(top, max(top, LEVELS // 2), _ROWS_SHOWN).round().astype(int)
        shown = shown[np.unique(sizes[shown], return_index=True)[1]]
        return [
            Rung(
                float(marks[k]),
                int(sizes[k]),
                float(heights.noise[k] / marks[k]),
                float(heights.bounds[k]),
                "bulk" if heights.bounds[k] == heights.bulk[k] else "step",
            )
            for k in shown[shown < LEVELS][::-1]
        ]

    def ingredients(self) -> dict[str, float]:
        """The numbers from the graph and the link that the chain rests on."""
        cuts, modulus = self.heights.cuts, self.heights.modulus
        return {
            "lambda_2": cuts.lambda_2,
            "lambda_n": cuts.lambda_n,
            "least_information": float(cuts.degrees.min()),
            "drift": modulus.drift,
            "clip": modulus.clip,
            "deviation": self.heights.deviation,
        }

    def require_bound(self, subjects: Sequence[Hashable]) -> None:
        """Say where the chain stops and why, if it does."""
        if math.isfinite(self.spread):
            return
        cuts, k = self.heights.cuts, self.heights.first_bounded - 1
        share, escape = cuts.marks[k + 1], cuts.escapes[k, k + 1]
        step = (
            f"The chain blocks at the step to the top {100 * share:.3g}% of the information "
            f"(at most {cuts.most_subjects(share):,} of the subjects)."
        )
        if escape < 1 / 2:
            raise ObstacleError(
                f"{step} The graph expands too little: with λ_2 = {cuts.lambda_2:.3g}, only "
                f"{escape:.0%} of such a set's information is sure to come from outside it."
            )
        raise ObstacleError(
            f"{step} Such a set has too few comparisons to outweigh the noise. The least is known "
            f"of subject {subjects[int(cuts.degrees.argmin())]!r}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.ingredients(),
            "levels": [rung._asdict() for rung in self.rungs()],
        }

    def blocks(self) -> Iterable[Block]:
        numbers = ", ".join(f"{name} = {value:.4g}" for name, value in self.ingredients().items())
        if rungs := self.rungs():
            yield (
                "The chain, from the middle up. Leave out the largest errors, to the given share "
                "of the information: no other stands more than the height above the centre. The "
                f"same holds from below. It uses {numbers}."
            )
            headers = ("share left out", "subjects, at most", "noise", "height", "from")
            yield Table(headers, rungs, decimals=5)

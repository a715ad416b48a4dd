"""The certificate's chain, in a form that a reader can follow step by step."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from chainproof.chaining.cuts import LEVELS
from chainproof.chaining.heights import Heights
from chainproof.chaining.noise import NoiseEvent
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
    """Two chains that both hold on `event`: one by levels of volume, one rank by rank.

    `gaps[s]` bounds the distance between the errors ranked s + 1 and s + 2.
    """

    event: NoiseEvent
    heights: Heights
    gaps: Floats

    @property
    def spread(self) -> float:
        return min(self.heights.spread, float(self.gaps.sum()))

    @property
    def by_rank(self) -> bool:
        """Whether the chain of single ranks is the shorter."""
        return self.spread < self.heights.spread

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

    def blocked_step(self, subjects: Sequence[Hashable]) -> str | None:
        """Say where the chain stops and why, if it does."""
        if math.isfinite(self.spread):
            return None
        cuts, k = self.heights.cuts, self.heights.first_bounded - 1
        share, escape = cuts.marks[k + 1], cuts.escapes[k, k + 1]
        step = (
            f"The chain blocks at the step to the top {100 * share:.3g}% of the information "
            f"(at most {cuts.most_subjects(share):,} of the subjects)."
        )
        if escape < 1 / 2:
            return (
                f"{step} The graph expands too little: with λ_2 = {cuts.lambda_2:.3g}, only "
                f"{escape:.0%} of such a set's information is sure to come from outside it."
            )
        return (
            f"{step} Such a set has too few comparisons to outweigh the noise. The least is known "
            f"of subject {subjects[int(cuts.degrees.argmin())]!r}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.ingredients(),
            "levels": [rung._asdict() for rung in self.rungs()],
            "rank_gaps": self.gaps if self.by_rank else None,
        }

    def blocks(self) -> Iterable[Block]:
        numbers = ", ".join(f"{name} = {value:.4g}" for name, value in self.ingredients().items())
        if self.by_rank:
            yield f"The chain takes one step for each rank of error. It uses {numbers}."
            shown = np.unique(np.linspace(0, len(self.gaps) - 1, _ROWS_SHOWN).round().astype(int))
            rows = [(s + 1, self.gaps[s], self.gaps[: s + 1].sum()) for s in shown]
            yield Table(("rank", "gap to the next", "total so far"), rows, decimals=5)
        elif rungs := self.rungs():
            yield (
                "The chain, from the middle up. Leave out the largest errors, to the given share "
                "of the information: no other stands more than the height above the centre. The "
                f"same holds from below. It uses {numbers}."
            )
            headers = ("share left out", "subjects, at most", "noise", "height", "from")
            yield Table(headers, rungs, decimals=5)

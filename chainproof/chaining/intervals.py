"""Intervals for the true scores, their ranks and the effects, which all hold at once."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from chainproof.chaining.boxes import Box
from chainproof.data.comparisons import Comparisons
from chainproof.mle.inference.intervals import possible_ranks
from chainproof.runtime.display import Block, Table

_ROWS_SHOWN = 30


@dataclass(frozen=True, slots=True)
class ScoreInterval:
    """Where one subject's true score lies, when the true scores have mean zero, and its rank."""

    name: Hashable
    lower: float
    upper: float
    best_rank: int
    worst_rank: int

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.__slots__}


class Effect(NamedTuple):
    """Where a covariate's true coefficient lies."""

    name: str
    lower: float
    upper: float


def intervals_of(
    data: Comparisons, truth: Box
) -> tuple[tuple[ScoreInterval, ...], tuple[Effect, ...]]:
    """Name the entries of a box for the scores and then the effects."""
    (lower, low_effects), (upper, high_effects) = (np.split(end, [data.n]) for end in truth)
    columns = (column.tolist() for column in (lower, upper, *possible_ranks(lower, upper)))
    effects = map(Effect, data.covariates, low_effects.tolist(), high_effects.tolist())
    return tuple(map(ScoreInterval, data.subjects, *columns)), tuple(effects)


def interval_blocks(
    intervals: Iterable[ScoreInterval], effects: Iterable[Effect]
) -> Iterable[Block]:
    ranked = sorted(intervals, key=lambda interval: -interval.lower - interval.upper)
    rows = [
        (str(i.name), i.lower, i.upper, i.best_rank, i.worst_rank) for i in ranked[:_ROWS_SHOWN]
    ]
    yield _rounded_outward(("subject", "lower", "upper", "best rank", "worst rank"), rows)
    if len(ranked) > _ROWS_SHOWN:
        yield f"These are the top {_ROWS_SHOWN} of {len(ranked):,}. The JSON has them all."
    if effects := list(effects):
        yield _rounded_outward(("effect", "lower", "upper"), effects)


def _rounded_outward(headers: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Table:
    """Each row has a name and two ends. The narrowest interval keeps two digits of its width."""
    narrowest = min(upper - lower for _, lower, upper, *_ in rows)
    decimals = max(3, 1 - math.floor(math.log10(narrowest))) if 0 < narrowest < math.inf else 3
    unit = 10.0**-decimals
    rounded = [
        (name, float(np.floor(lower / unit)) * unit, float(np.ceil(upper / unit)) * unit, *rest)
        for name, lower, upper, *rest in rows
    ]
    return Table(headers, rounded, decimals)

"""Thresholds of n as a table: a row for each condition, and a column for each regime."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chainproof.claims import Threshold


@dataclass(frozen=True)
class GridRow:
    condition: str
    by_regime: dict[str, Threshold]
    claim_ids: list[str]


@dataclass(frozen=True)
class Grid:
    regimes: list[str]
    rows: list[GridRow]


def threshold_grid(by_claim: Mapping[str, Sequence[Threshold]]) -> Grid:
    """Claims with the same condition and figures share a row. The soonest met comes first."""
    sharing: defaultdict[tuple[Threshold, ...], list[str]] = defaultdict(list)
    for id, thresholds in by_claim.items():
        for condition in dict.fromkeys(t.condition for t in thresholds):
            sharing[tuple(t for t in thresholds if t.condition == condition)].append(id)
    soonest_first = sorted(sharing, key=lambda row: min(t.log_log_n for t in row))
    return Grid(
        list(dict.fromkeys(t.regime for row in sharing for t in row)),
        [
            GridRow(row[0].condition, {t.regime: t for t in row}, sharing[row])
            for row in soonest_first
        ],
    )

"""Merge identical rows into one counted row, so that work follows the distinct rows."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.links.link import Link
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel
from chainproof.verdicts import Status

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def merge_repeats(data: Comparisons) -> Comparisons:
    """The same likelihood on distinct rows. Clusters are forgotten."""
    if data.outcome.dtype == np.int8 and not data.covariates:
        kind = data.outcome.view(np.uint8)
    else:
        columns = np.column_stack([data.outcome, *data.covariates.values()])
        kind = np.unique(columns, axis=0, return_inverse=True)[1].ravel().astype(np.uint32)
    first, count = _distinct(data.a, data.b, kind, data.count)
    return dataclasses.replace(data.take(first), count=count, cluster=None)


def fold_sides(data: Comparisons, link: Link) -> Comparisons:
    """List the lower-numbered subject first, if the link is proved not to care which side is."""
    from chainproof.links.properties.checks import check

    if check(link, "assumption-2").status is not Status.PROVED:
        return data
    sign = np.where(data.a < data.b, 1, -1).astype(np.int8)
    return dataclasses.replace(
        data,
        a=np.minimum(data.a, data.b),
        b=np.maximum(data.a, data.b),
        outcome=sign * data.outcome,
        covariates={name: sign * z for name, z in data.covariates.items()},
    )


def worth_merging(data: Comparisons) -> bool:
    """Whether merging is cheap and rows seem to recur three times or more.

    Among 4 sqrt(m) shuffled rows out of m, that many repeats give about 16 coincidences.
    """
    if len(data.a) < 2000 or data.outcome.dtype != np.int8 or data.covariates:
        return False
    size = 4 * math.isqrt(len(data.a))
    first, _ = _distinct(data.a[:size], data.b[:size], data.outcome.view(np.uint8)[:size], None)
    return size - len(first) >= 16


@kernel
def _distinct(
    a: Indices,
    b: Indices,
    kind: NDArray[np.unsignedinteger],
    count: Floats | None,
) -> tuple[NDArray[np.int64], Floats]:
    """The first row of each distinct (a, b, kind), in order, and its total count.

    A slot of the open hash table holds the pair, the kind, the first row and the total.
    """
    table = np.zeros((2**13 if len(a) < 2**12 else 2**15, 4), np.int64)
    totals, used = table.view(np.float64), 0
    for row in range(len(a)):
        # A subject never meets itself, so no pair is 0 and 0 can mark a free slot.
        pair = (np.int64(a[row]) << 32) | b[row]
        slot = _find(table, pair, np.int64(kind[row]))
        totals[slot, 3] += 1.0 if count is None else count[row]
        if table[slot, 0] == 0:
            table[slot, 0], table[slot, 1], table[slot, 2] = pair, kind[row], row
            used += 1
            if 2 * used > len(table):
                table = _grown(table)
                totals = table.view(np.float64)
    slot_of_row = np.full(len(a), -1, np.int32)
    for slot in range(len(table)):
        if table[slot, 0]:
            slot_of_row[table[slot, 2]] = slot
    first = np.flatnonzero(slot_of_row >= 0)
    return first, totals[:, 3][slot_of_row[first]]


@kernel
def _find(table: NDArray[np.int64], pair: int, kind: int) -> int:
    mixed = (np.uint64(pair) * _GOLDEN_RATIO + np.uint64(kind)) * _GOLDEN_RATIO
    mixed = (mixed ^ (mixed >> np.uint64(32))) * _GOLDEN_RATIO
    slot = np.int64(mixed >> np.uint64(33)) & (len(table) - 1)
    while table[slot, 0] and (table[slot, 0] != pair or table[slot, 1] != kind):
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@kernel
def _grown(table: NDArray[np.int64]) -> NDArray[np.int64]:
    larger = np.zeros((4 * len(table), 4), np.int64)
    for old in range(len(table)):
        if table[old, 0]:
            slot = _find(larger, table[old, 0], table[old, 1])
            for column in range(4):
                larger[slot, column] = table[old, column]
    return larger

"""Merge identical rows into one counted row, so that work follows the distinct rows."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.graphs.adjacency import Pairs
from chainproof.links.link import Link
from chainproof.mle.likelihoods.row_derivatives import codes_present
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel
from chainproof.verdicts import Status

# A table with a cell for every possible row may have this many cells for each actual one.
_CELLS_A_ROW = 4


def merge_repeats(data: Comparisons) -> Comparisons:
    """The same likelihood on distinct rows. Clusters are forgotten."""
    kind: NDArray[np.integer]
    if data.outcome.dtype == np.int8 and not data.covariates:
        kind = data.outcome.view(np.uint8)
        present = codes_present(kind)
    else:
        columns = np.column_stack([data.outcome, *data.covariates.values()])
        kind = np.unique(columns, axis=0, return_inverse=True)[1].ravel()
        present = np.arange(kind.max(initial=0) + 1)
    place = np.zeros(present.max(initial=0) + 1, np.int64)
    place[present] = np.arange(len(present))
    a, b, shape = data.a, data.b, (data.n, data.n, len(present))
    if math.prod(shape) > _CELLS_A_ROW * len(a):
        # Only the pairs that met get cells, one set for each order of the two sides.
        pairs = Pairs.among(data.n, a, b)
        a, b, shape = pairs.of_row, (a > b).astype(np.int32), (len(pairs.low), 2, len(present))
    if math.prod(shape) > 4 * _CELLS_A_ROW * len(a):
        cell = np.ravel_multi_index((a, b, place[kind]), shape)
        a = np.unique(cell, return_inverse=True)[1].astype(np.int32)
        b, place, shape = 0 * a, 0 * place, (len(a), 1, 1)
    first, count = _tally(np.zeros(shape, np.int32), a, b, place, kind, data.count)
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
    pairs = data.a[:size].astype(np.int64) * data.n + data.b[:size]
    return bool((np.diff(np.sort(256 * pairs + data.outcome[:size])) == 0).sum() >= 16)


@kernel
def _tally(
    numbers: Indices,
    a: Indices,
    b: Indices,
    place: Offsets,
    kind: NDArray[np.integer],
    count: Floats | None,
) -> tuple[Offsets, Floats]:
    """The first row in each cell (a, b, place[kind]), in order, and the cell's total count.

    `numbers` starts as zeros, and numbers the cells from 1 as they are met.
    """
    most = min(numbers.size, len(a)) + 1
    first, totals, used = np.empty(most, np.int64), np.zeros(most), 0
    for row in range(len(a)):
        cell = np.uint32(a[row]), np.uint32(b[row]), np.uint32(place[kind[row]])
        if not numbers[cell]:
            used += 1
            numbers[cell], first[used] = used, row
        totals[np.uint32(numbers[cell])] += 1.0 if count is None else count[row]
    return first[1 : used + 1], totals[1 : used + 1].copy()

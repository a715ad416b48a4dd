"""The Plackett-Luce likelihood of rankings. Its information matrix is a Laplacian too."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from chainproof.data.rankings import Rankings
from chainproof.mle.likelihoods.objective import LocalModel, total
from chainproof.runtime.arrays import Floats, Indices, Mask
from chainproof.runtime.compiled import kernel
from chainproof.runtime.memory import require_memory
from chainproof.runtime.threads import in_parallel, row_slices


class RankingLikelihood:
    """Its pairs are those of each ranking, or every pair within a `group` where that is fewer."""

    shared_names: tuple[str, ...] = ()

    def __init__(self, data: Rankings, group: NDArray[np.int64]) -> None:
        self.data, self.n = data, data.n
        self.least_count = float(data.count.min())
        lengths = np.diff(data.starts)
        self._first_pair = np.append(0, np.cumsum(lengths * (lengths - 1) // 2))
        every_pair = self.n * (self.n - 1) // 2
        self._lanes = row_slices(len(lengths), smallest=2000, most=4)
        self._by_subject = bool(len(self._lanes) * every_pair < self._first_pair[-1])
        require_memory(48 * min(4 * every_pair, self._first_pair[-1]), "Fitting these rankings")
        if self._by_subject:
            a, b = (side.astype(np.int32) for side in np.tril_indices(self.n, -1))
            # Even a pair with no weight would tie its two groups together in the solver.
            self._within = group[a] == group[b]
            self.a, self.b = a[self._within], b[self._within]
        else:
            self.a, self.b = _pairs(data.items, data.starts, self._first_pair[-1])

    def expand(self, point: Floats) -> LocalModel:
        data = self.data

        def add_up(lane: slice) -> tuple[float, Floats, Floats]:
            own_pairs = self._first_pair[lane.stop] - self._first_pair[lane.start]
            weights = np.zeros(len(self._within) if self._by_subject else own_pairs)
            gradient = np.zeros(self.n)
            starts = data.starts[lane.start : lane.stop + 1]
            rankings = (data.items, starts, data.placed[lane], data.count[lane])
            value = _add_up(point, *rankings, self._by_subject, gradient, weights)
            return value, gradient, weights

        values, gradients, weights = zip(*in_parallel(add_up, self._lanes), strict=True)
        joined = total(weights)[self._within] if self._by_subject else np.concatenate(weights)
        no_cross, no_corner = np.empty((self.n, 0)), np.empty((0, 0))
        return LocalModel(sum(values), total(gradients), joined, no_cross, no_corner)

    def safe_length(self, point: Floats, step: Floats) -> float:
        return 1 / max(1, np.ptp(step) / max(7, np.ptp(point)))

    def shared_reach(self, point: Floats) -> Floats:
        return np.zeros(0)

    def at_range_end(self, point: Floats) -> Mask:
        return np.zeros(0, bool)

    def shared_values(self, shared: Floats) -> Floats:
        return shared

    def shared_jacobian(self, shared: Floats) -> Floats:
        return np.empty((0, 0))


def last_placed(data: Rankings) -> NDArray[np.int64]:
    """For each entry of `items`, the entry of the last item that its ranking puts in order."""
    return np.repeat(data.starts[:-1] + data.placed - 1, np.diff(data.starts))


def split_by_group(data: Rankings, group: Indices) -> Rankings:
    """What is left of the rankings once the groups are infinitely far apart.

    A ranking places each group's members together, so it falls into shorter rankings. An item
    that it does not place still competes only with the last group that it does.
    """
    entry, last = np.arange(len(data.items)), last_placed(data)
    entry = entry[(entry <= last) | (group[data.items] == group[data.items[last]])]
    ranking = np.searchsorted(data.starts, entry, side="right") - 1
    changes = (np.diff(ranking) != 0) | (np.diff(group[data.items[entry]]) != 0)
    cuts = np.flatnonzero(np.append(True, changes))
    lengths = np.diff(cuts, append=len(entry))
    placed = np.minimum(lengths - 1, last[entry[cuts]] - entry[cuts] + 1)
    useful = lengths > 1
    return dataclasses.replace(
        data,
        items=data.items[entry[np.repeat(useful, lengths)]],
        starts=np.append(0, np.cumsum(lengths[useful])),
        placed=placed[useful],
        count=data.count[ranking[cuts[useful]]],
    )


@kernel
def _pairs(items: Indices, starts: NDArray[np.int64], total: int) -> tuple[Indices, Indices]:
    a, b = np.empty(total, np.int32), np.empty(total, np.int32)
    pair = 0
    for ranking in range(len(starts) - 1):
        for later in range(starts[ranking], starts[ranking + 1]):
            for earlier in range(later - 1, starts[ranking] - 1, -1):
                a[pair], b[pair] = items[earlier], items[later]
                pair += 1
    return a, b


@kernel
def _add_up(
    scores: Floats,
    items: Indices,
    starts: NDArray[np.int64],
    placed: NDArray[np.int64],
    count: Floats,
    by_subject: bool,
    gradient: Floats,
    weights: Floats,
) -> float:
    """At stage t, the item in place t is chosen with chance `chosen[t]` and passed over with
    chance `passed[t]`. Every quantity is a product of these, so none can overflow."""
    longest = np.max(starts[1:] - starts[:-1])
    chosen, passed, squares = np.empty(longest), np.empty(longest), np.empty(longest)
    value, pair = 0.0, 0
    for ranking in range(len(count)):
        ranked = items[starts[ranking] : starts[ranking + 1]]
        last, stages = len(ranked) - 1, placed[ranking]
        chosen[last], passed[last], log_rest = 1.0, 0.0, scores[ranked[last]]
        for place in range(last - 1, -1, -1):
            # From the lead, not from two large logarithms, so that a near-certain choice keeps
            # the digits of its tiny cost.
            lead = scores[ranked[place]] - log_rest
            cost = np.logaddexp(0.0, -lead)
            chosen[place], passed[place] = np.exp(-cost), np.exp(-cost - lead)
            if place < stages:
                value -= count[ranking] * cost
            log_rest = scores[ranked[place]] + cost
        # squares[t] sums, over stages s <= t, the square of passed[s] * ... * passed[t - 1].
        squares[0] = 1.0
        for place in range(last):
            squares[place + 1] = (place + 1 < stages) + squares[place] * passed[place] ** 2
        for later in range(last + 1):
            chance, expected = chosen[later], 0.0
            for earlier in range(later - 1, -1, -1):
                chance *= passed[earlier]
                expected += chance * (earlier < stages)
                high = np.int64(max(ranked[earlier], ranked[later]))
                low = min(ranked[earlier], ranked[later])
                slot = high * (high - 1) // 2 + low if by_subject else pair
                weights[slot] += count[ranking] * chosen[earlier] * chance * squares[earlier]
                pair += 1
            gradient[ranked[later]] += count[ranking] * (
                passed[later] * (later < stages) - expected
            )
    return value

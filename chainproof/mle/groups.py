"""Whether the MLE exists, decided from the data before any iteration.

An outcome draws an arc a -> b if its likelihood vanishes as a falls far below b, and b -> a if it
vanishes the other way. Subjects share a scale exactly when each reaches the other along arcs.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.graphs.connectivity import strong_components
from chainproof.links.link import Link
from chainproof.links.specification import LinkSpec
from chainproof.mle.likelihoods.plackett_luce import last_placed, split_by_group
from chainproof.mle.premises import link_for
from chainproof.runtime.arrays import Indices, Mask
from chainproof.runtime.compiled import kernel
from chainproof.runtime.display import Block, Result

# For a block of rows: a, b, whether a -> b, and whether b -> a.
Arcs = tuple[Indices, Indices, Mask, Mask]
ArcRule = Callable[[NDArray[Any]], tuple[Mask, Mask]]

_BLOCK = 2**15
_NAMES_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Existence(Result):
    """The strong components of the arcs, numbered from 1, largest first.

    Each row (g, h) of `above` says that groups g and h met, and that g never gave way.
    """

    subjects: tuple[Hashable, ...]
    groups: NDArray[np.int64]
    above: NDArray[np.int64]

    @property
    def exists(self) -> bool:
        return bool(self.groups.max() == 1)

    @functools.cached_property
    def alone(self) -> Mask:
        """The subjects that no other shares a scale with."""
        return np.bincount(self.groups)[self.groups] == 1

    @overload
    def restrict(self, data: Comparisons) -> Comparisons: ...
    @overload
    def restrict(self, data: Rankings) -> Rankings: ...
    def restrict(self, data: Comparisons | Rankings) -> Comparisons | Rankings:
        """What lies within groups, without the subjects that are alone.

        Between groups the likelihood has reached its limit, so nothing else is left to fit.
        """
        if self.exists:
            return data
        subjects = tuple(itertools.compress(data.subjects, ~self.alone))
        renumbered = (np.cumsum(~self.alone) - 1).astype(np.int32)
        group = self.groups.astype(np.int32)
        if isinstance(data, Rankings):
            split = split_by_group(data, group)
            return dataclasses.replace(split, subjects=subjects, items=renumbered[split.items])
        kept = data.take(group[data.a] == group[data.b])
        a, b = renumbered[kept.a], renumbered[kept.b]
        return dataclasses.replace(kept, subjects=subjects, a=a, b=b)

    def without_score(self) -> dict[str, list[Hashable]]:
        """The subjects that are alone, by cause."""
        wins, loses = (np.isin(self.groups, side) for side in self.above.T)
        causes = {
            "unbeaten": wins & ~loses,
            "winless": loses & ~wins,
            "between groups": wins & loses,
            "never compared": ~wins & ~loses,
        }
        found = {cause: np.flatnonzero(self.alone & mask) for cause, mask in causes.items()}
        return {cause: [self.subjects[i] for i in ids] for cause, ids in found.items() if len(ids)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "exists": self.exists,
            "groups": int(self.groups.max()),
            "above": self.above,
            "without_score": self.without_score(),
        }

    def blocks(self) -> Iterable[Block]:
        if self.exists:
            yield "The MLE exists: results link every subject to every other, both ways."
            return
        if len(self.above):
            yield (
                f"No finite MLE exists: the subjects fall into {self.groups.max():,} groups that "
                "the results do not link both ways. Scores and ranks hold within a group only; a "
                "penalty puts groups that met on one scale."
            )
        else:
            yield (
                f"No single scale exists: the subjects fall into {self.groups.max():,} groups that "
                "never met. Scores and ranks hold within a group only."
            )
        for cause, names in self.without_score().items():
            yield f"No score, {cause}: {listed(map(str, names), len(names))}."
        if len(self.above):
            name = functools.cache(self._group_name)
            pairs = (f"{name(upper)} above {name(lower)}" for upper, lower in self.above)
            yield f"Infinitely far apart: {listed(pairs, len(self.above), '; ')}."

    def _group_name(self, group: int) -> str:
        members = np.flatnonzero(self.groups == group)
        return str(self.subjects[members[0]]) if len(members) == 1 else f"group {group}"


def listed(items: Iterable[str], total: int, separator: str = ", ") -> str:
    shown = separator.join(item for item, _ in zip(items, range(_NAMES_SHOWN), strict=False))
    return shown + (f" and {total - _NAMES_SHOWN:,} more" if total > _NAMES_SHOWN else "")


def existence(data: Comparisons | Rankings, link: LinkSpec | None = None) -> Existence:
    """Decide, without fitting, whether the `data` give the scores a finite MLE.

    The `link` is log-concave, and its parameters are held fixed. The `Existence` says whether one
    `exists`, and has the `groups` that can be put on one scale.

    >>> existence(cp.Comparisons.from_arrays(["A"], ["B"], [1]), "bradley-terry").exists
    False
    """
    return find_groups(data, link_for(data, link).numerics.vanishes)


def unordered(subjects: tuple[Hashable, ...], groups: NDArray[np.int64]) -> Existence:
    """Groups of which none stands above another."""
    return Existence(subjects, groups, np.zeros((0, 2), np.int64))


def rule_without_concavity(link: Link, parameters: dict[str, float]) -> ArcRule:
    """Such a link may level off above 0, so an arc is drawn where f peaks away from that end."""
    grid = np.sinh(np.linspace(-5, 5, 41))

    def rule(outcomes: NDArray[Any]) -> tuple[Mask, Mask]:
        if not link.outcomes.values:
            return link.numerics.vanishes(outcomes)
        values, level = np.unique(outcomes, return_inverse=True)
        (log_f,) = link.numerics.evaluate(values[:, None], grid, [()], parameters)
        peak = log_f.max(axis=1) - 1e-9
        return (log_f[:, 0] < peak)[level], (log_f[:, -1] < peak)[level]

    return rule


def find_groups(data: Comparisons | Rankings, rule: ArcRule | None) -> Existence:
    """With no rule, every meeting is an arc both ways, as it is under a penalty."""
    # Most data prove themselves connected within their first rows, with nothing to build.
    # Sorted rows need a second look at those, so the scan restarts, going further each time.
    reached = np.zeros(data.n, np.uint8)
    for blocks in (4, 8, 32, None, None):
        for arcs in itertools.islice(_arc_blocks(data, rule), blocks):
            if not reached.any():
                reached[arcs[0][len(arcs[0]) // 2]] = 3
            _spread_reach(reached, *arcs)
            if reached.min() == 3:
                return unordered(data.subjects, np.ones(data.n, np.int64))
    return _strong_components(data, rule, core=reached == 3)


def _arc_blocks(data: Comparisons | Rankings, rule: ArcRule | None) -> Iterator[Arcs]:
    if isinstance(data, Rankings):
        later = np.delete(np.arange(len(data.items)), data.starts[:-1])
        earlier = np.minimum(later - 1, last_placed(data)[later])
        always = np.ones(len(later), bool)
        yield data.items[earlier], data.items[later], always, np.full(len(later), rule is None)
        return
    size = max(_BLOCK, data.n // 4)
    for start in range(0, len(data.a), size):
        rows = slice(start, start + size)
        always = np.ones(len(data.a[rows]), bool)
        forward, backward = rule(data.outcome[rows]) if rule else (always, always)
        yield data.a[rows], data.b[rows], forward, backward


def _strong_components(data: Comparisons | Rankings, rule: ArcRule | None, core: Mask) -> Existence:
    """The general search. `core` is known to be strongly connected, and counts as one vertex."""
    vertex = np.where(core, core.argmax(), np.arange(data.n)).astype(np.int32)
    tails, heads = [vertex[:0]], [vertex[:0]]
    for a, b, forward, backward in _arc_blocks(data, rule):
        a, b = vertex[a], vertex[b]
        forward, backward = forward & (a != b), backward & (a != b)
        tails += [a[forward], b[backward]]
        heads += [b[forward], a[backward]]
    tail, head = np.concatenate(tails), np.concatenate(heads)
    _, first, label, sizes = np.unique(
        strong_components(data.n, tail, head)[vertex],
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    groups = 1 + np.argsort(np.lexsort((first, -sizes)))[label]
    across = groups[tail] != groups[head]
    met = np.unique(groups[tail[across]] * (data.n + 1) + groups[head[across]])
    return Existence(data.subjects, groups, np.column_stack(np.divmod(met, data.n + 1)))


@kernel
def _spread_reach(
    reached: NDArray[np.uint8], a: Indices, b: Indices, forward: Mask, backward: Mask
) -> None:
    """Bit 1 marks the subjects that the root reaches, and bit 2 those that reach the root."""
    for _ in range(1 if len(a) > 5000 else 8):
        for row in range(len(a)):
            i, j = np.uint32(a[row]), np.uint32(b[row])
            at_i, at_j = reached[i], reached[j]
            reached[j] = at_j | (at_i & (forward[row] + 2 * backward[row]))
            reached[i] = at_i | (at_j & (backward[row] + 2 * forward[row]))

"""Where chaining stalls on a schedule: the cut that few comparisons cross."""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from chainproof.data.comparisons import Comparisons
from chainproof.graphs.adjacency import as_adjacency
from chainproof.graphs.isoperimetry import bottleneck
from chainproof.runtime.display import Block, Result

# Half of a set's comparisons leave it in a well-mixed schedule.
_STALLS_BELOW = 1 / 4
_NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Cut(Result):
    """The narrowest cut found: `crossing` comparisons, a `share` of those of `members`, cross it.

    B_k grows only along comparisons that leave it, so the chain needs the more steps to pass a cut,
    the smaller that share is. No cut has a share below `least_share`.
    """

    members: tuple[Hashable, ...]
    others: int
    crossing: float
    share: float
    least_share: float

    @property
    def stalls(self) -> bool:
        return self.share < _STALLS_BELOW

    def to_dict(self) -> dict[str, Any]:
        return {"stalls": self.stalls, **vars(self)}

    def blocks(self) -> Iterable[Block]:
        if not self.stalls:
            yield (
                f"No cut was found at which chaining stalls. The narrowest found is crossed by "
                f"{self.share:.0%} of one side's comparisons, and none by under "
                f"{int(100 * self.least_share)}%."
            )
            return
        names = ", ".join(map(str, self.members[:_NAMES_SHOWN]))
        more = ", ..." if len(self.members) > _NAMES_SHOWN else ""
        yield (
            f"Chaining stalls at the cut between {len(self.members):,} of the subjects ({names}"
            f"{more}) and the other {self.others:,}. Comparisons across it: {self.crossing:,.10g}, "
            f"or {100 * self.share:.2g}% of that side's; in a well-mixed schedule it is near 50%."
        )


def narrowest_cut(data: Comparisons) -> Cut:
    """Along the eigenvector of λ_2, or around a component if there are several."""
    found = bottleneck(as_adjacency(data))
    members = tuple(itertools.compress(data.subjects, found.members))
    return Cut(
        members, data.n - len(members), found.crossing, float(found.conductance), found.lower
    )

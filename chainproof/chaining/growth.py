"""How B_k and C_k grow along a schedule, beside what the paper's lemmas promise."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from chainproof.chaining.overlap import degrees_of, neighbour_shares, overlap_bound
from chainproof.chaining.schedules import Schedule, paper_steps
from chainproof.chaining.sets import Errors
from chainproof.data.simulation import Trial
from chainproof.graphs.degrees import noise_scale
from chainproof.mle import gradient
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Heading, Result, Table

_HEADERS = ("k", "d", "size", "goal", "N(set)", "≥", "overlap", "≥", "slack", "next ≥")
# The columns that the paper promises, on G(n, p) alone.
_PROMISED = (3, 5, 7, 9)
_ROWS_SHOWN = 12


class LemmaSetting(NamedTuple):
    """What the lemmas are stated in. C2 stands for C5 where the score is unbounded.

    Off G(n, p), where the lemmas promise nothing, p is NaN.
    """

    n: int
    p: float
    C2: float
    C3: float
    C4: float


class GrowthStep(NamedTuple):
    """One set, and its passage to the next. NaN marks a value or a bound that does not apply.

    `overlap` is the least share of a member's comparisons that are with the next set, and
    `slack` the least by which a member's share exceeds the bound made from its own score.
    """

    k: int
    d: float
    size: int
    size_goal: float
    neighbourhood: int
    neighbourhood_bound: float
    overlap: float
    overlap_bound: float
    slack: float
    next_size_bound: float


@dataclass(frozen=True, eq=False, repr=False)
class Growth(Result):
    """Both chains of one trial. `z` is the largest relative distance of a degree from np."""

    errors: Errors
    schedule: Schedule
    z: float
    B: tuple[GrowthStep, ...]
    C: tuple[GrowthStep, ...]

    @property
    def meeting(self) -> int | None:
        """The first k at which B_k and C_k share a subject."""
        shared = ((self.errors.B(d) & self.errors.C(d)).any() for d in self.schedule.d)
        return next((k for k, meet in enumerate(shared) if meet), None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schedule": self.schedule.name,
            "alpha": self.errors.alpha,
            "beta": self.errors.beta,
            "z": self.z,
            "meeting": self.meeting,
            "B": [step._asdict() for step in self.B],
            "C": [step._asdict() for step in self.C],
        }

    def blocks(self) -> Iterable[Block]:
        on_random_graph = not math.isnan(self.z)
        shown = [j for j in range(len(_HEADERS)) if on_random_graph or j not in _PROMISED]
        every = math.ceil(self.schedule.K / _ROWS_SHOWN) if self.schedule.name == "scaled" else 1
        for name, end, steps in (("B", "largest", self.B), ("C", "smallest", self.C)):
            yield Heading(f"{name}_k: within d of the {end} error, {self.schedule.name} schedule")
            rows = [[_shortened(step[j]) for j in shown] for step in (*steps[:-1:every], steps[-1])]
            yield Table([_HEADERS[j] for j in shown], rows)
        if on_random_graph:
            yield (
                "The goal is the size that the paper claims for its own k-th set. Each ≥ is its "
                f"lower bound, at the observed z = {self.z:.3g}; one below 0 says nothing."
            )
        yield "The slack is the overlap less Lemma 2's bound, with a subject's own score as noise."
        if (k := self.meeting) is None:
            yield "The chains do not meet on this schedule."
        else:
            yield f"The chains meet at k = {k}: the spread is at most {2 * self.schedule.d[k]:.4g}."
        if self.B[1].size == len(self.errors.values):
            yield "B_1 holds every subject already, so this schedule tests none of the lemmas."


def follow_growth(
    trial: Trial, errors: Errors, schedule: Schedule, setting: LemmaSetting
) -> Growth:
    """Measure every step of both chains."""
    data = trial.comparisons
    degrees = degrees_of(data.graph)
    z = float(np.abs(degrees / (setting.n * setting.p) - 1).max())
    own_noise = np.abs(gradient(data, trial.link, trial.scores)) / degrees
    B, C = (
        tuple(_steps(trial, side, schedule, setting, z, own_noise))
        for side in (errors, errors.mirrored())
    )
    return Growth(errors, schedule, z, B, C)


def _steps(
    trial: Trial,
    errors: Errors,
    schedule: Schedule,
    setting: LemmaSetting,
    z: float,
    own_noise: Floats,
) -> Iterator[GrowthStep]:
    n, p, C2, C3, C4 = setting
    shares = neighbour_shares(trial.comparisons.graph, errors.depth, np.array(schedule.d))
    for k, d in enumerate(schedule.d):
        members = errors.B(d)
        size, reached = int(members.sum()), int((members | (shares[:, k] > 0)).sum())
        overlap = bound = slack = math.nan
        if k < schedule.K:
            d_next, onward = schedule.d[k + 1], shares[members, k + 1]
            overlap = float(onward.min())
            if 0 < C4 * (d_next - d) < math.inf:
                bound = float(overlap_bound(d, d_next, C3, C4, 6 * C2 * noise_scale(n, p)))
                if max(d, d_next - d) <= 1:
                    slack = (onward - overlap_bound(d, d_next, C3, C4, own_noise[members])).min()
        reach = _neighbourhood_bound(size, n, p, z)
        next_size = reach - (1 - overlap) * (1 + z) * size * n * p
        yield GrowthStep(
            k, d, size, _size_goal(k, n, p), reached, reach, overlap, bound, slack, next_size
        )


def _neighbourhood_bound(size: int, n: int, p: float, z: float) -> float:
    if size > n / 2 or math.isnan(p):
        return math.nan
    return (1 - z) * (1 - size * p) * size * n * p if size * p < 1 else 3 * n / 5


def _size_goal(k: int, n: int, p: float) -> float:
    """What the paper promises of its own k-th set."""
    if not n * p > 1:
        return math.nan
    K = paper_steps(n, p)
    return n / 2 if k >= K else 1 / p if k == K - 1 else (n * p) ** (k / 2)


def _shortened(value: float) -> float:
    """Three digits, or a whole number, so that a row fits in 80 columns."""
    return round(value) if 100 <= abs(value) < 1e7 else float(f"{value:.3g}")

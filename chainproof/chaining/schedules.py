"""Schedules: the thresholds d_k at which the sets B_k and C_k are cut."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chainproof.chaining.overlap import degrees_of
from chainproof.chaining.sets import Errors
from chainproof.data.graph import ComparisonGraph
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.errors import InputError
from chainproof.graphs.degrees import noise_scale

MOST_STEPS = 1000


@dataclass(frozen=True)
class Schedule:
    """Thresholds d_0 = 0 < d_1 < ... < d_K, with shares q_0, ..., q_K in the paper's schedule."""

    name: str
    d: tuple[float, ...]
    q: tuple[float, ...] | None = None

    @property
    def K(self) -> int:
        return len(self.d) - 1


def paper_steps(n: float, p: float) -> int:
    """K, twice the diameter log n / log np that a random graph tends to."""
    if n * p <= 1:
        raise InputError(f"The paper's schedule needs np above 1, and np is {n * p:.6g}.")
    # The nudge keeps K right where the ratio is a whole number. Repeated pairs can make it 0.
    return max(1, math.floor(2 * math.log(n) / math.log(n * p) + 1e-12))


def paper_schedule(n: float, p: InTermsOfN, C2: float, C3: float, C4: float) -> Schedule:
    """The `Schedule` of K, d_k and q_k on G(n, p), as the paper prints them.

    `C2`, `C3` and `C4` are the link's constants. Pass C5 for C2 where C2 is infinite.

    >>> paper_schedule(2000, 0.5, C2=0.73, C3=0.25, C4=0.1).K
    2
    """
    p = p if isinstance(p, float) else at_size(p, round(n), "p")
    K = paper_steps(n, p)
    if K > MOST_STEPS:
        raise InputError(f"With np = {n * p:.6g} the paper's schedule has over {MOST_STEPS} steps.")
    step, stretch = (12 * C2 / C4, 40 * C3 / C4) if C4 > 0 else (math.inf, math.inf)
    step *= noise_scale(n, p)
    d = (0.0, *(k * step for k in range(1, K)), K * stretch * step)
    q = C4 * math.log(n * p) / (4 * C3 * math.log(n))
    return Schedule("paper", d, (q,) * K + (19 / 20,))


def scaled_schedule(errors: Errors, graph: ComparisonGraph) -> Schedule:
    """A `Schedule` of equal steps, until B(d) and C(d) each hold over half the subjects.

    A step is a quarter of the most by which one of the `errors` differs from its opponents' mean.
    That is what one subject's own noise does, so the number of steps is left to the `graph`.

    >>> path = cp.ComparisonGraph.from_edges([(0, 1), (1, 2)])
    >>> scaled_schedule(estimation_errors([0, 1, 2], [0, 0, 0]), path).d
    (0.0, 0.25, 0.5, 0.75, 1.0, 1.25)
    """
    e, half = errors.values, len(errors.values) // 2
    reach = max(np.partition(side.depth, half)[half] for side in (errors, errors.mirrored()))
    gaps = (e[graph.a] - e[graph.b]) * (1 if graph.count is None else graph.count)
    own = np.bincount(graph.a, gaps, graph.n) - np.bincount(graph.b, gaps, graph.n)
    step = max(np.abs(own / degrees_of(graph)).max() / 4, reach / (MOST_STEPS - 1)) or 1.0
    return Schedule("scaled", tuple((step * np.arange(int(reach / step) + 2)).tolist()))


def custom_schedule(thresholds: Iterable[float]) -> Schedule:
    """The `Schedule` of your own `thresholds` d_1 < ... < d_K. A leading d_0 = 0 is optional.

    >>> custom_schedule([0.1, 0.3]).d
    (0.0, 0.1, 0.3)
    """
    given = [float(threshold) for threshold in thresholds]
    d = tuple(given if given[:1] == [0] else [0.0, *given])
    if not 1 < len(d) <= MOST_STEPS + 1:
        raise InputError(f"A schedule needs from 1 to {MOST_STEPS} thresholds above 0.")
    if not all(low < high < math.inf for low, high in pairwise(d)):
        raise InputError("A schedule's thresholds must be positive, finite and increasing.")
    return Schedule("custom", d)

"""The quick route for large, well-mixed graphs: diagonal Newton steps with Anderson mixing.

A small step means a small error only if the graph has no bottleneck, so the route also measures
the spectral gap. Where it cannot, or where it stalls, Newton's method takes over.
"""

import math

import numpy as np
from numpy.typing import NDArray

from chainproof.mle.expansion import Floats, Objective, Solution, inner
from chainproof.mle.forms import form_of
from chainproof.mle.likelihood import PairLikelihood
from chainproof.mle.sweeps import Sweeper
from chainproof.runtime.compiled import kernel

# Below this many subjects an exact Newton step costs no more than a sweep.
_FEWEST_SUBJECTS = 250
_MEMORY = 4
# Once steps are this small the diagonal no longer changes enough to matter.
_SETTLED_STEP = 0.15
_SAMPLED_ROWS_PER_SUBJECT = 12
_MOST_PROBES = 40


def ascend(
    objective: Objective, likelihood: PairLikelihood, tolerance: float, max_steps: int
) -> Solution | None:
    """The best point reached, with an infinite distance unless convergence was established."""
    n = likelihood.n
    suited = objective.strict and n >= _FEWEST_SUBJECTS and len(likelihood.a) >= 6 * n
    form = form_of(likelihood) if suited else None
    if form is None:
        return None
    sweeper = Sweeper(likelihood, form)
    scores, best, diagonal = np.zeros(n), np.zeros(n), np.ones(n)
    sizes: list[float] = []
    mixer, gap = _AndersonMixer(), None
    while len(sizes) < max_steps and (prepared := form.prepare(scores)):
        gradient, fresh = sweeper.sweep(prepared, not sizes or sizes[-1] > _SETTLED_STEP)
        if fresh is not None:
            diagonal = np.maximum(fresh + objective.penalty, 1e-100)
        step = objective.centred((gradient - objective.penalty * scores) / diagonal)
        size = float(np.abs(step).max())
        if not math.isfinite(size) or (len(sizes) >= 4 and size > sizes[-4] / 4):
            break
        if size <= min(sizes, default=math.inf):
            best = scores
        sizes.append(size)
        if size <= tolerance:
            if gap is None:
                stride = len(likelihood.a) // (_SAMPLED_ROWS_PER_SUBJECT * n) or 1
                # Rows with counts may hide a few heavy ones, which a sample does not represent.
                share = 1 / stride if likelihood.data.count is None else 1.0
                gap = _gap(objective, *sweeper.sample(prepared, stride), share * diagonal)
            if not gap:
                break
            if size <= gap * tolerance:
                return Solution(scores + step, size / gap, len(sizes), np.zeros(n))
        scores = mixer.advance(scores, step)
    return Solution(best, math.inf, len(sizes), np.zeros(n))


class _AndersonMixer:
    """Combines the last few steps so that their linear prediction is smallest."""

    def __init__(self) -> None:
        self._steps: list[Floats] = []
        self._targets: list[Floats] = []

    def advance(self, scores: Floats, step: Floats) -> Floats:
        target = scores + step
        if np.abs(step).max() > 0.5:
            # Far from the optimum the map is not nearly linear, and its history misleads.
            self._steps, self._targets = [], []
        mixed = target
        if self._steps:
            changes = step - np.array(self._steps)
            gram = np.einsum("in,jn->ij", changes, changes)
            lengths = np.sqrt(gram.diagonal()) + 1e-300
            aims = np.einsum("in,n", changes, step) / lengths
            shares = np.linalg.lstsq(gram / lengths / lengths[:, None], aims, rcond=1e-12)[0]
            mixed = target - np.einsum("i,in", shares / lengths, target - np.array(self._targets))
        self._steps = [*self._steps, step][-_MEMORY:]
        self._targets = [*self._targets, target][-_MEMORY:]
        return mixed


def _gap(
    objective: Objective,
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    weights: Floats,
    expected: Floats,
) -> float:
    """A low estimate of the normalised information's least eigenvalue, from a sample of rows.

    A bottleneck of the graph is one of the sample too. A random vector has, but for a chance near
    1 in 1,000, at least 1 / (1000 sqrt(n)) of its length along the slowest mode; so if a walk on
    the sample shrinks it quickly, no mode is slow. The answer is 0 where it does not shrink, and
    is scaled down by the subject whose sampled diagonal falls furthest short of `expected`.
    """
    n = len(expected)
    degree = _spread(np.ones(n), a, b, weights)
    if degree.min() <= 0:
        return 0.0
    probe = np.random.default_rng(0).standard_normal(n) / np.sqrt(degree)
    slowest = 1.0
    for walks in range(1, _MOST_PROBES + 1):
        probe = objective.centred(_spread(probe, a, b, weights) / degree, degree)
        slowest = (1000 * math.sqrt(inner(probe, degree * probe))) ** (1 / walks)
        if slowest <= 0.8:
            break
    return max(0.0, 1 - slowest) * float((degree / expected).min())


@kernel
def _spread(values: Floats, a: NDArray[np.int32], b: NDArray[np.int32], weights: Floats) -> Floats:
    """The weighted adjacency matrix times `values`."""
    totals = np.zeros(len(values))
    for row in range(len(a)):
        i, j = np.uint32(a[row]), np.uint32(b[row])
        totals[i] += weights[row] * values[j]
        totals[j] += weights[row] * values[i]
    return totals

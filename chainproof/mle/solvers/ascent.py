"""Two quick routes for well-behaved data. Newton's method takes over wherever they give up.

Small problems take exact Newton steps with no safeguard. Large ones take diagonal steps with
Anderson mixing. There a small step means a small error only if the graph has no bottleneck, so
that route also measures the spectral gap.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chainproof.graphs.algebra.laplacian_solver import solve_small
from chainproof.links import Link, as_link
from chainproof.mle.likelihoods.kernel_variants import normal_precision, variant_of
from chainproof.mle.likelihoods.objective import Objective, Solution
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.likelihoods.sweeps import (
    Curvature,
    FusedSweeper,
    GeneralSweeper,
    adjacency_times,
    sampling_stride,
)
from chainproof.runtime.arrays import Floats, Indices, Offsets
from chainproof.runtime.compiled import kernel

Sweeper = FusedSweeper | GeneralSweeper

# Below this many subjects an exact step costs no more than a few sweeps. Beside many rows it is
# still the dearer, since it stores each row's weight.
_FEWEST_SUBJECTS, _MANY_ROWS = 250, 50_000
_MEMORY = 4
# Once steps are this small the curvature no longer changes enough to matter.
_SETTLED_STEP = 0.15
_MOST_PROBES = 40


def ascend(objective: Objective, tolerance: float, max_steps: int) -> Solution | None:
    """The best point reached, with an infinite distance unless convergence was established."""
    likelihood = objective.likelihood
    if not (objective.strict and isinstance(likelihood, PairLikelihood)):
        return None
    n, rows = likelihood.n, len(likelihood.a)
    is_small = n < _FEWEST_SUBJECTS
    if not is_small and rows < 6 * n:
        return None
    if not is_small or rows >= _MANY_ROWS:
        if not objective.penalty and (precision := normal_precision(likelihood.link)):
            return _least_squares(objective, likelihood, precision, tolerance, max_steps)
        found = _diagonal_steps(objective, likelihood, _sweeper(likelihood), tolerance, max_steps)
        if not is_small or found.distance <= tolerance:
            return found
    if likelihood.shared_names or (variant := variant_of(likelihood)) is None:
        return None
    return _exact_steps(objective, FusedSweeper(likelihood, variant), tolerance, max_steps)


def _sweeper(likelihood: PairLikelihood) -> Sweeper:
    if variant := variant_of(likelihood):
        fused = FusedSweeper(likelihood, variant)
        if fused.move_to(np.zeros(likelihood.n + len(likelihood.shared_names))):
            return fused
    return GeneralSweeper(likelihood)


def _least_squares(
    objective: Objective,
    likelihood: PairLikelihood,
    precision: Callable[[float], float],
    tolerance: float,
    max_steps: int,
) -> Solution | None:
    """Normal noise of any size gives the same scores, and their residuals then give its size."""
    standard = PairLikelihood(likelihood.data, _standard_normal())
    # Small margins need their digits as much as large ones do.
    tolerance *= min(1.0, float(np.abs(likelihood.data.outcome[:1000]).max()) or 1.0)
    found = ascend(replace(objective, likelihood=standard), tolerance, max_steps)
    if found is None:
        return None
    variance = standard.mean_square(found.point)
    if not (100 * tolerance) ** 2 < variance < math.inf:
        return None

    def miss(coordinate: float) -> float:
        (value,) = likelihood.coordinates.values(np.array([coordinate]))
        return np.log(precision(value) * variance)

    # In the coordinate of a sigma, a variance or a precision the miss is linear.
    with np.errstate(all="ignore"):
        coordinate = miss(0) / (slope := miss(0) - miss(1))
        if not (abs(coordinate) < 50 and abs(miss(coordinate) / slope) < 1e-12):
            return None
    # An error in the scores enters the variance as its square.
    distance = max(found.distance, 4 * found.distance**2 / variance / abs(slope))
    point = np.append(found.point, coordinate)
    return Solution(point, distance, found.steps, np.zeros(len(point)))


@functools.cache
def _standard_normal() -> Link:
    return as_link("normal:sigma=1")


def _exact_steps(
    objective: Objective, sweeper: FusedSweeper, tolerance: float, max_steps: int
) -> Solution | None:
    likelihood, penalty = objective.likelihood, objective.penalty
    scores, diagonal = np.zeros(likelihood.n), np.full(likelihood.n, float(penalty))
    for steps in range(1, min(max_steps, 12) + 1):
        if not sweeper.move_to(scores):
            break
        gradient, weights = sweeper.sweep_with_weights()
        step = solve_small(
            likelihood.a, likelihood.b, weights, diagonal, gradient - penalty * scores
        )
        size = float(np.ptp(step))
        if not (size < 1e6 and weights.min() > 0):
            break
        scores = objective.centred(scores + step)
        if size <= tolerance:
            return Solution(scores, size, steps, np.zeros(likelihood.n))
    return None


def _diagonal_steps(
    objective: Objective,
    likelihood: PairLikelihood,
    sweeper: Sweeper,
    tolerance: float,
    max_steps: int,
) -> Solution:
    n, mixer = likelihood.n, _AndersonMixer()
    point = best = nowhere = np.zeros(n + len(likelihood.shared_names))
    sizes: list[float] = []
    gap = None
    while len(sizes) < max_steps and sweeper.move_to(point):
        gradient, fresh = sweeper.sweep(not sizes or sizes[-1] > _SETTLED_STEP)
        if fresh is not None:
            curvature, diagonal = fresh, np.maximum(fresh.diagonal + objective.penalty, 1e-100)
        step = objective.centred((gradient[:n] - objective.penalty * point[:n]) / diagonal)
        if likelihood.shared_names:
            if not (
                np.isfinite(curvature.corner).all() and np.linalg.eigvalsh(curvature.corner)[0] > 0
            ):
                break
            shared = np.linalg.solve(curvature.corner, gradient[n:])
            step = np.append(step, np.clip(shared, -2, 2))
        size = float(np.abs(step).max())
        if not size < 1e9 or (len(sizes) >= 4 and size > sizes[-4] / 4):
            break
        if size <= min(sizes, default=math.inf):
            best = point
        sizes.append(size)
        if size <= tolerance:
            gap = gap or _gap(objective, likelihood, sweeper, curvature)
            if not gap:
                break
            if size <= gap * tolerance:
                return Solution(point + step, size / gap, len(sizes), nowhere)
        point = mixer.advance(point, step)
    return Solution(best, math.inf, len(sizes), nowhere)


class _AndersonMixer:
    """Combines the last few steps so that their linear prediction is smallest."""

    def __init__(self) -> None:
        self._steps: list[Floats] = []
        self._targets: list[Floats] = []

    def advance(self, point: Floats, step: Floats) -> Floats:
        target = point + step
        if np.abs(step).max() > 0.5:
            # Far from the optimum the map is not nearly linear, and its history misleads.
            self._steps, self._targets = [], []
        mixed = target
        if self._steps:
            changes = step - np.array(self._steps)
            gram = np.einsum("in,jn->ij", changes, changes)
            lengths = np.sqrt(gram.diagonal()) + 1e-300
            aims = np.einsum("in,n", changes, step) / lengths
            shares = np.linalg.solve(
                gram / lengths / lengths[:, None] + 1e-12 * np.eye(len(aims)), aims
            )
            mixed = target - np.einsum("i,in", shares / lengths, target - np.array(self._targets))
        self._steps = [*self._steps, step][-_MEMORY:]
        self._targets = [*self._targets, target][-_MEMORY:]
        return mixed


def _gap(
    objective: Objective, likelihood: PairLikelihood, sweeper: Sweeper, curvature: Curvature
) -> float:
    """A low estimate of the normalised information's least eigenvalue, or 0 if it may be tiny.

    It is measured on a sample of the rows, since a bottleneck of the graph is one of the sample
    too, and scaled down by the subject whom the sample represents worst.
    """
    stride = sampling_stride(likelihood)
    rows = slice(None, None, stride)
    sample = (likelihood.a[rows].copy(), likelihood.b[rows].copy(), sweeper.weights(rows))
    degree = adjacency_times(np.ones(likelihood.n), *sample)
    noise = np.random.default_rng(0).standard_normal(likelihood.n)
    if (
        not degree.min() > 0
        or (gap := 1 - _slowest_decay(*sample, degree, objective.group, noise)) <= 0
    ):
        return 0.0
    if likelihood.shared_names:
        # At most this share of a shared unknown's information can go to the scores.
        taken = np.einsum("ni,n,nj->ij", curvature.cross, 1 / curvature.diagonal, curvature.cross)
        gap = max(0.0, gap - float(np.trace(np.linalg.solve(curvature.corner, taken))))
    # Rows with counts may hide a few heavy ones, which a sample does not represent.
    scale = stride if likelihood.data.count is None else 1
    return gap * min(1.0, scale * float((degree / curvature.diagonal).min()))


@kernel
def _slowest_decay(
    a: Indices, b: Indices, weights: Floats, degree: Floats, group: Offsets, noise: Floats
) -> float:
    """Bound the rate at which a random walk forgets its start.

    A random vector has, but for a chance near 1 in 1,000, a component of at least 1 / 1000 along
    the slowest mode. So if the walk shrinks it quickly, no mode is slow.
    """
    probe, volumes, rate = noise / np.sqrt(degree), np.zeros(group.max() + 1), 1.0
    for i in range(len(degree)):
        volumes[group[i]] += degree[i]
    for walks in range(1, _MOST_PROBES + 1):
        flow, means, energy = adjacency_times(probe, a, b, weights), np.zeros(len(volumes)), 0.0
        for i in range(len(flow)):
            means[group[i]] += flow[i]
        for i in range(len(flow)):
            probe[i] = flow[i] / degree[i] - means[group[i]] / volumes[group[i]]
            energy += degree[i] * probe[i] ** 2
        rate = (1000 * math.sqrt(energy)) ** (1 / walks)
        if rate <= 0.8:
            break
    return rate

"""Newton's method, safeguarded by the likelihood. Its step measures the distance still to go."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chainproof.errors import ConvergenceError, InputError
from chainproof.mle.likelihoods.objective import LocalModel, Objective, Solution
from chainproof.mle.solvers.information import Information
from chainproof.runtime.arrays import Floats, dot
from chainproof.runtime.progress import progress

# A loose solve can overlook a bottleneck's slow mode, so only a tight one may end the iteration.
_LOOSE, TIGHT = 1e-2, 1e-8
# An unknown that still moves this far in a step that gains nothing is on its way to infinity.
_ESCAPING_STEP = 2e-3
_FLAT_SHARE, _NEAR = 1e-10, 1e-6
_ROUNDING = 1e-12


@dataclass(frozen=True)
class NewtonStep:
    """`gain` is the rise in the likelihood at the first order, and `size` the longest move.

    `scores_alone` is the move with the shared unknowns held still. `least_share` is the smallest
    share of a shared unknown's information that the scores leave to it.
    """

    move: Floats
    gain: float
    size: float
    scores_alone: Floats
    least_share: float


def newton_step(information: Information, point: Floats, accuracy: float) -> NewtonStep:
    here, likelihood = information.expansion, information.objective.likelihood
    n = likelihood.n
    solved = information.solve_scores(np.column_stack([here.gradient[:n], here.cross]), accuracy)
    move, least_share = solved[:, 0], 1.0
    if likelihood.shared_names:
        inverse, least_share = information.shared_inverse(solved[:, 1:])
        shared = inverse @ (here.gradient[n:] - np.einsum("ni,n", here.cross, move))
        shared /= max(1, np.abs(shared / likelihood.shared_reach(point)).max())
        move = np.append(move - np.einsum("ni,i", solved[:, 1:], shared), shared)
    size = float(np.abs(move).max())
    return NewtonStep(move, dot(move, here.gradient), size, solved[:, 0], least_share)


def maximise(
    objective: Objective, start: Solution, tolerance: float, max_steps: int, halvings: int = 60
) -> Solution:
    """Iterate from `start` until the distance to the maximiser is below `tolerance`.

    Gives up on a step that does not raise the likelihood within so many `halvings`.
    """
    likelihood, point = objective.likelihood, start.point
    here, watch = objective.expand(point), _DivergenceWatch()
    information, accuracy = None, _LOOSE
    if likelihood.shared_names and objective.strict:
        # A ridge of equally good fits shows as flat only from very near.
        tolerance = min(tolerance, _NEAR)
    # A wide tolerance stops at a larger gradient, in which a slow mode hides more easily.
    tight = TIGHT * float(np.clip(1e-7 / tolerance, 1e-4, 1))
    counter: Iterable[int] = range(start.steps, max_steps + 1)
    for steps in progress(counter, "Newton steps") if len(likelihood.a) > 10**6 else counter:
        _require_finite(here)
        information = Information(objective, here, information)
        rounding = _ROUNDING * float(np.abs(point).max())
        step = newton_step(information, point, accuracy)
        if accuracy > tight and (
            step.size <= tolerance + rounding or _gains_nothing(information, step)
        ):
            step = newton_step(information, point, tight)
        if _scores_lag(information, step, 10 * rounding):
            move = np.append(step.scores_alone, np.zeros(len(likelihood.shared_names)))
        elif likelihood.shared_names and (escape := watch.escape(information, point, step)).any():
            distance = float(np.abs(step.move[escape == 0]).max(initial=0))
            return Solution(point, distance, steps, escape)
        elif _has_arrived(information, step, tolerance, rounding) and information.is_definite:
            if step.least_share < _FLAT_SHARE:
                raise _unidentified(information)
            return Solution(point + step.move, step.size, steps, np.zeros(len(point)))
        else:
            move = step.move
        if steps < max_steps:
            point, here = _search(information, point, move, halvings)
        # Solve no better than the quadratic model is true, until the next step may be the last.
        model_error = min(step.size, 1) ** 2
        accuracy = tight if model_error <= tolerance else min(_LOOSE, model_error)
    raise not_converged(objective, here, step, max_steps)


def _has_arrived(
    information: Information, step: NewtonStep, tolerance: float, rounding: float
) -> bool:
    """`rounding` is in the unit of y. A parameter may be a logarithm, which has no such unit."""
    likelihood, weights = information.objective.likelihood, information.weights
    beside_noise = rounding * math.sqrt(weights.max() / likelihood.least_count)
    shared = np.abs(step.move[likelihood.n :]) / likelihood.shared_reach(0 * step.move)
    return step.size <= tolerance + rounding and bool((shared <= tolerance + beside_noise).all())


def _gains_nothing(information: Information, step: NewtonStep) -> bool:
    least_count = information.objective.likelihood.least_count
    return step.gain <= 1e-9 * least_count + _ROUNDING * abs(information.expansion.value)


def _scores_lag(information: Information, step: NewtonStep, rounding: float) -> bool:
    """Whether the scores must catch up before the shared unknowns' curvature can be trusted."""
    if not information.objective.likelihood.shared_names:
        return False
    lag = np.abs(step.scores_alone).max()
    is_ridge = step.least_share < min(0.01, 10 * lag)
    return bool(lag > max(rounding, 1e-12) and (is_ridge or not information.is_definite))


class _DivergenceWatch:
    """Near a finite maximum, steps vanish with their gains. Towards infinity they stay long."""

    def __init__(self) -> None:
        self._last_gain, self._idle_steps = np.inf, 0

    def escape(self, information: Information, point: Floats, step: NewtonStep) -> Floats:
        """The direction in which each coordinate runs off, or all zeros while none does."""
        likelihood = information.objective.likelihood
        direction = np.sign(step.move) * (np.abs(step.move) > _ESCAPING_STEP)
        moving, is_spent = direction[likelihood.n :] != 0, _gains_nothing(information, step)
        is_idle = is_spent and moving.any() and step.gain > self._last_gain / 20
        self._last_gain, self._idle_steps = step.gain, self._idle_steps + 1 if is_idle else 0
        if self._idle_steps >= 3 or (moving & likelihood.at_range_end(point)).any():
            return direction
        if is_spent and not is_idle and step.least_share < _FLAT_SHARE:
            raise _unidentified(information)
        return np.zeros(len(point))


def _search(
    information: Information, point: Floats, move: Floats, halvings: int
) -> tuple[Floats, LocalModel]:
    """Halve the move until the likelihood rises, allowing for its rounding."""
    objective, here = information.objective, information.expansion
    n, gain = objective.likelihood.n, dot(move, here.gradient)
    length = objective.likelihood.safe_length(point, move)
    # A straight move falls off a curved ridge; the scores can climb back before it is judged.
    corrections = 2 if move[n:].any() else 0
    for _ in range(halvings):
        trial = point + length * move
        for correction in range(corrections + 1):
            # Where weights underflow a move is mostly a common shift, which would cost digits.
            trial[:n] = objective.centred(trial[:n])
            there = objective.expand(trial)
            if there.value >= here.value + length * gain / 10 - _ROUNDING * abs(here.value):
                return trial, there
            if correction == corrections or not np.isfinite(there.gradient).all():
                break
            climb = np.zeros(len(point))
            climb[:n] = information.laplacian.solve(there.gradient[:n], _LOOSE)
            trial = trial + objective.likelihood.safe_length(trial, climb) * climb
        length /= 2
    raise ConvergenceError(
        f"The likelihood stopped rising about {np.abs(move).max():.2g} away from its maximum. "
        "The link may not be smooth there; try a larger tolerance."
    )


def _require_finite(here: LocalModel) -> None:
    if not (np.isfinite(here.value) and np.isfinite(here.gradient).all()):
        raise InputError(
            "The likelihood is 0 or undefined at equal scores, or the outcomes or counts are so "
            "large that it overflows."
        )


def _unidentified(information: Information) -> InputError:
    names = ", ".join(information.objective.likelihood.shared_names)
    return InputError(
        f"The data cannot tell the scores and {names} apart: different values fit equally well. "
        "Fix a parameter or leave out a covariate, such as one that is constant for each subject."
    )


def not_converged(
    objective: Objective, here: LocalModel, step: NewtonStep, steps: int
) -> ConvergenceError:
    is_certain = objective.strict and not objective.likelihood.shared_names
    advice = "more steps (max_steps, --max-steps) or a larger tolerance."
    if is_certain:
        advice = f"The MLE exists. Allow {advice}"
    else:
        advice = f"A finite maximum may not exist. Give a penalty, or allow {advice}"
    return ConvergenceError(
        f"No convergence in {steps:,} step{'s' * (steps != 1)}: the residual (largest gradient) is "
        f"{np.abs(here.gradient).max():.2g}, about {step.size:.2g} from the optimum. " + advice
    )

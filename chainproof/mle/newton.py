"""Newton's method, safeguarded by the likelihood. Its step measures the distance still to go."""

from dataclasses import dataclass

import numpy as np

from chainproof.errors import ConvergenceError, InputError
from chainproof.mle.expansion import Expansion, Floats, Objective, Solution, inner
from chainproof.mle.information import Information
from chainproof.runtime.progress import progress

# A loose solve can overlook a bottleneck's slow mode, so only a tight one may end the iteration.
_LOOSE, TIGHT = 1e-2, 1e-8
# An unknown that still moves this far in a step that gains nothing is on its way to infinity.
_ESCAPING_STEP = 0.02
_FLAT_SHARE = 1e-10
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Step:
    """`gain` is the rise in the likelihood at the first order, and `size` the longest move."""

    move: Floats
    gain: float
    size: float
    least_share: float


def newton_step(information: Information, point: Floats, accuracy: float) -> Step:
    here, likelihood = information.expansion, information.objective.likelihood
    n = likelihood.n
    solved = information.solve_scores(np.column_stack([here.gradient[:n], here.cross]), accuracy)
    move, least_share = solved[:, 0], 1.0
    if likelihood.shared_names:
        inverse, least_share = information.shared_inverse(solved[:, 1:])
        shared = inverse @ (here.gradient[n:] - np.einsum("ni,n", here.cross, move))
        shared /= max(1, np.abs(shared / likelihood.shared_reach(point)).max())
        move = np.append(move - np.einsum("ni,i", solved[:, 1:], shared), shared)
    return Step(move, inner(move, here.gradient), float(np.abs(move).max()), least_share)


def maximise(objective: Objective, start: Solution, tolerance: float, max_steps: int) -> Solution:
    """Iterate from `start` until the distance to the maximiser is below `tolerance`."""
    likelihood, point = objective.likelihood, start.point
    here = objective.expand(point)
    information, last, idle_steps = None, None, 0
    bar = progress(None, "Newton steps") if len(likelihood.a) > 10**6 else None
    for steps in range(start.steps, max_steps + 1):
        _require_finite(here)
        information = Information(objective, here, information)
        allowed = tolerance + _ROUNDING * float(np.abs(point).max())
        nothing = 1e-9 * likelihood.least_count + _ROUNDING * abs(here.value)
        is_near = last is not None and (last.size**2 <= allowed or last.gain <= nothing)
        step = newton_step(information, point, TIGHT if is_near else _accuracy_after(last))
        if not is_near and step.size <= allowed:
            step = newton_step(information, point, TIGHT)

        escape = np.sign(step.move) * (np.abs(step.move) > _ESCAPING_STEP)
        is_idle = step.gain <= nothing and last is not None and step.gain > last.gain / 20
        idle_steps = idle_steps + 1 if is_idle and escape[likelihood.n :].any() else 0
        if likelihood.shared_names:
            if (
                idle_steps >= 3
                or (likelihood.at_range_end(point) & (escape[likelihood.n :] != 0)).any()
            ):
                distance = np.abs(step.move[escape == 0]).max(initial=0)
                return Solution(point, float(distance), steps, escape)
            if step.gain <= nothing and not idle_steps and step.least_share < _FLAT_SHARE:
                raise _unidentified(information)
        if step.size <= allowed and information.is_definite:
            return Solution(point + step.move, step.size, steps, np.zeros(len(point)))
        if steps < max_steps:
            point, here = _search(objective, point, here, step)
        last = step
        if bar is not None:
            bar.update()
    raise not_converged(objective, here, step, max_steps)


def _accuracy_after(last: Step | None) -> float:
    """Solve no better than the quadratic model is true."""
    return _LOOSE if last is None else max(TIGHT, min(_LOOSE, last.size**2))


def _search(
    objective: Objective, point: Floats, here: Expansion, step: Step
) -> tuple[Floats, Expansion]:
    """Halve the step until the likelihood rises, allowing for its rounding."""
    length = objective.likelihood.safe_length(point, step.move)
    slack = _ROUNDING * abs(here.value)
    for _ in range(60):
        there = objective.expand(point + length * step.move)
        if there.value >= here.value + length * step.gain / 10 - slack:
            return point + length * step.move, there
        length /= 2
    raise ConvergenceError(
        f"The likelihood stopped rising about {step.size:.2g} away from its maximum. "
        "The link may not be smooth there; try a larger tolerance."
    )


def _require_finite(here: Expansion) -> None:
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
    objective: Objective, here: Expansion, step: Step, steps: int
) -> ConvergenceError:
    is_certain = objective.strict and not objective.likelihood.shared_names
    return ConvergenceError(
        f"No convergence in {steps:,} step{'s' * (steps != 1)}: the residual (largest gradient) is "
        f"{np.abs(here.gradient).max():.2g}, about {step.size:.2g} from the optimum. "
        + ("The MLE exists. " if is_certain else "A finite maximum may not exist. ")
        + "Allow more steps (max_steps, --max-steps) or a larger tolerance."
    )

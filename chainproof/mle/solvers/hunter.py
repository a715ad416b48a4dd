"""Hunter's (2004) MM algorithm, which the paper's experiments used.

His updates for Bradley-Terry, Rao-Kupper and Davidson are one formula: multiply exp(u_i) by
W_i / (W_i - gradient_i), where W_i is what the gradient would be with u_i at minus infinity.
"""

import numpy as np

from chainproof.errors import InputError
from chainproof.graphs.adjacency import sums_by
from chainproof.mle.likelihoods.objective import Objective, Solution
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.solvers.information import Information
from chainproof.mle.solvers.newton import TIGHT, newton_step, not_converged
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

_FAR = 80.0


def minorise_maximise(
    objective: Objective, likelihood: PairLikelihood, tolerance: float, max_steps: int
) -> Solution:
    wins = _wins(objective, likelihood)
    scores, small_step = np.zeros(likelihood.n), tolerance
    for steps in progress(range(max_steps + 1), "MM steps"):
        move = -np.log1p(-likelihood.gradient(scores) / wins)
        size = np.abs(move).max()
        if size <= small_step or steps == max_steps:
            # MM creeps, so its own step says little about the distance left.
            here = objective.expand(scores)
            step = newton_step(Information(objective, here), scores, TIGHT)
            if step.size <= tolerance:
                return Solution(scores, step.size, steps, np.zeros(len(scores)))
            small_step = size * tolerance / step.size / 2
        scores = objective.centred(scores + move)
    raise not_converged(objective, here, step, max_steps)


def _wins(objective: Objective, likelihood: PairLikelihood) -> Floats:
    data, levels = likelihood.data, likelihood.levels
    if likelihood.shared_names or objective.penalty:
        raise InputError("The method 'mm' needs fixed parameters, and no covariate or penalty.")
    if levels is not None and objective.strict:
        grid = np.sinh(np.linspace(-1, 1, 201) * np.arcsinh(_FAR))
        outcomes = np.array(levels.values)[:, None]
        g, g_2 = likelihood.link.numerics.evaluate(outcomes, grid, [("y",), ("y", "y")])
        # The update minorises when g levels off at both ends, and no faster than exp(-|y|).
        room = np.minimum(g[:, :1] - g, g - g[:, -1:])
        if (-g_2 <= room + 1e-9).all():
            level = levels.position[levels.codes]
            count = 1.0 if data.count is None else data.count
            as_first = sums_by(data.a, count * g[level, 0], data.n)
            return as_first - sums_by(data.b, count * g[level, -1], data.n)
    raise InputError(
        f"The method 'mm' does not cover {likelihood.link.label}. It covers links of the logistic "
        "kind, such as bradley-terry, rao-kupper and davidson. Leave the method out."
    )

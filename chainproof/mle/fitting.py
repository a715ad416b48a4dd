"""The maximum-likelihood fit: settle existence, keep what shares a scale, then solve."""

import math
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import ConvergenceError, InputError, unknown_name
from chainproof.graphs.connectivity import components
from chainproof.links.link import Link
from chainproof.links.specification import LinkSpec
from chainproof.mle.groups import Existence, find_groups, rule_without_concavity, unordered
from chainproof.mle.likelihoods.coordinates import Coordinates
from chainproof.mle.likelihoods.merging import merge_repeats, worth_merging
from chainproof.mle.likelihoods.objective import Objective, Solution
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.likelihoods.plackett_luce import RankingLikelihood
from chainproof.mle.premises import (
    Concavity,
    concavity_of,
    link_for,
    require_nothing_lost,
)
from chainproof.mle.result import Fit, position_of, unit_of
from chainproof.mle.solvers.ascent import ascend
from chainproof.mle.solvers.corners import has_corners, maximise_rounded
from chainproof.mle.solvers.hunter import minorise_maximise
from chainproof.mle.solvers.information import LEAST_WEIGHT
from chainproof.mle.solvers.newton import maximise

_DEFAULT_STEPS = {"auto": 300, "mm": 100_000}
# A step that must shrink a millionfold has met a corner, about which Newton's method would hop.
_HALVINGS_AT_A_CORNER = 20


def fit(
    data: Comparisons | Rankings | str | Path,
    link: LinkSpec | None = None,
    *,
    penalty: float = 0.0,
    reference: Hashable | None = None,
    method: Literal["auto", "mm"] = "auto",
    tolerance: float = 1e-7,
    max_steps: int | None = None,
    allow_local: bool = False,
    robust: bool | None = None,
) -> Fit:
    """Maximise the likelihood in the scores, the covariates' coefficients and any free parameter.

    Parameters
    ----------
    data
        `Comparisons`, `Rankings`, or a file that `read_comparisons` reads with no options.
    link
        A `Link`, or what `as_link` reads. By default, the natural one for the outcomes.
    penalty
        Takes penalty * |u|^2 / 2 off the log-likelihood, which puts subjects on one scale wherever
        a chain of comparisons joins them.
    reference
        A subject whose score is to be 0. By default the scores have mean 0 in each group.
    method
        "mm" asks for Hunter's algorithm, which fits links of the logistic kind.
    tolerance, max_steps
        The most that an estimate may lie from the optimum. A fit that cannot get there within the
        steps raises `ConvergenceError`.
    allow_local
        Fit even a link that is proved not to be log-concave.
    robust
        Sandwich standard errors, which are the default where the data have clusters.

    Returns
    -------
    A `Fit`, whose `scores`, `standard_errors`, `ranks` and `groups` are aligned with its
    `subjects`. Where no MLE `exists`, it is the limit of the maximisers, and each group has its own
    scale.

    Examples
    --------
    >>> games = cp.Comparisons.from_arrays(["A", "A"], ["B", "B"], [1, -1], count=[3, 1])
    >>> fit(games, "bradley-terry").scores.round(3)
    array([ 0.549, -0.549])
    """
    if isinstance(data, str | Path):
        from chainproof.data import read_comparisons

        data = read_comparisons(data, link)
    _check_settings(data, penalty, method, tolerance, max_steps)
    family = link_for(data, link)
    concavity = concavity_of(family)
    if concavity.refuted and not allow_local:
        raise InputError(
            f"{concavity.doubt}, so a maximum of its likelihood may be only local. "
            "To fit it anyway, pass allow_local=True (--allow-local)."
        )
    if robust and isinstance(data, Rankings):
        raise InputError(
            "Sandwich errors are for pairwise comparisons. Bootstrap rankings instead."
        )
    if robust is None:
        robust = isinstance(data, Comparisons) and data.cluster is not None
    steps = _DEFAULT_STEPS[method] if max_steps is None else max_steps
    _require_felt(penalty, data, family, concavity)
    groups, objective = _set_up(data, family, penalty)
    if reference is not None and groups.alone[position_of(reference, data.subjects)]:
        raise InputError(f"The reference {reference!r} has no finite score. Choose another.")
    if not family.parameters:
        # Ranks and decimals follow the size of small margins, so the accuracy must too.
        tolerance = max(tolerance * unit_of(data, family), 1e-13)
    solution = _solve(objective, concavity, method, tolerance, steps) if objective else None
    if objective and solution and concavity.refuted and not penalty:
        _require_peak(objective, solution)
    notes = _notes(family, link is None, concavity, penalty, robust)
    is_local = concavity.doubt is not None
    return Fit(data, family, groups, objective, solution, reference, is_local, robust, notes)


def refit(
    earlier: Fit, data: Comparisons | Rankings, penalty: float, tolerance: float
) -> Fit | None:
    """Fit the same model to a resample of the `solved` subjects' data, from the earlier optimum.

    None if the resample breaks up a group, which under a penalty it never does.
    """
    whole, best = earlier.solver_view()
    kept = unordered(data.subjects, whole.group + 1) if penalty else None
    groups, objective = _set_up(data, earlier.family, penalty, kept)
    if not objective or groups.groups.max() != whole.group.max() + 1:
        return None
    likelihood, steps = objective.likelihood, _DEFAULT_STEPS["auto"]
    if not whole.strict and isinstance(likelihood, PairLikelihood) and has_corners(likelihood.link):
        # Plain Newton steps would hop about a corner until they ran out.
        solution = maximise_rounded(objective, likelihood, tolerance, steps)
    else:
        point = np.append(objective.centred(best.point[: data.n]), best.point[data.n :])
        start = Solution(point * (not earlier.unbounded), math.inf, 0, np.zeros(len(point)))
        solution = _finish(objective, start, tolerance, steps)
    return Fit(data, earlier.family, groups, objective, solution, None, earlier.is_local, False, ())


def _check_settings(
    data: object, penalty: float, method: str, tolerance: float, max_steps: int | None
) -> None:
    if not isinstance(data, Comparisons | Rankings):
        raise InputError(
            f"fit takes Comparisons, Rankings or a path, not {type(data).__name__}. "
            "Use read_comparisons or Comparisons.from_arrays first."
        )
    if method not in _DEFAULT_STEPS:
        raise unknown_name("method", method, _DEFAULT_STEPS)
    if penalty and not 1e-20 <= penalty < math.inf:
        raise InputError(f"The penalty must be 0 or a positive number from 1e-20, not {penalty}.")
    if penalty and isinstance(data, Comparisons) and not len(data.a):
        raise InputError("There are no comparisons to fit.")
    if not 1e-13 <= tolerance <= 0.01:
        raise InputError(f"The tolerance must lie between 1e-13 and 0.01, not {tolerance}.")
    if max_steps is not None and max_steps < 1:
        raise InputError(f"At least one step must be allowed, not {max_steps}.")


def _require_felt(
    penalty: float, data: Comparisons | Rankings, link: Link, concavity: Concavity
) -> None:
    """Where the penalty alone keeps scores finite, it must stand above the gradient's rounding."""
    if not penalty:
        return
    least = 1e-12 * (1 if data.count is None else data.count.max())
    if penalty < least and not _groups(data, link, concavity).exists:
        raise InputError(f"A penalty of {penalty:g} is lost in rounding. Give {least:g} or more.")


def _set_up(
    data: Comparisons | Rankings, link: Link, penalty: float, groups: Existence | None = None
) -> tuple[Existence, Objective | None]:
    concavity = concavity_of(link)
    if isinstance(data, Comparisons) and worth_merging(data):
        data = merge_repeats(data)
    if groups is None:
        groups = find_groups(data, None) if penalty else _groups(data, link, concavity)
    if groups.alone.all():
        return groups, None
    if isinstance(data, Comparisons) and link.parameters and not groups.exists:
        between = groups.groups[data.a] != groups.groups[data.b]
        require_nothing_lost(link, data.outcome[between].astype(float))
    data = groups.restrict(data)
    group = groups.groups[~groups.alone] - 1
    likelihood = (
        RankingLikelihood(data, group) if isinstance(data, Rankings) else PairLikelihood(data, link)
    )
    return groups, Objective(likelihood, group, penalty, concavity.strict)


def _groups(data: Comparisons | Rankings, link: Link, concavity: Concavity) -> Existence:
    if not concavity.refuted:
        return find_groups(data, link.numerics.vanishes)
    parameters = dict(Coordinates(link).settings(np.zeros(len(link.parameters))))
    return find_groups(data, rule_without_concavity(link, parameters))


def _solve(
    objective: Objective, concavity: Concavity, method: str, tolerance: float, max_steps: int
) -> Solution:
    likelihood = objective.likelihood
    if method == "mm":
        if not isinstance(likelihood, PairLikelihood):
            raise InputError("The method 'mm' covers pairwise comparisons, not rankings.")
        return minorise_maximise(objective, likelihood, tolerance, max_steps)
    start = ascend(objective, tolerance, max_steps)
    if start is None:
        point = np.zeros(likelihood.n + len(likelihood.shared_names))
        if concavity.doubt:
            # Equal scores can be a saddle point, which no step would leave.
            jitter = np.random.default_rng(0).normal(0, 1e-3, likelihood.n)
            point[: likelihood.n] = objective.centred(jitter)
        start = Solution(point, math.inf, 0, np.zeros(len(point)))
    if start.distance <= tolerance:
        return start
    return _finish(objective, _on_the_scale_of_the_data(objective, start), tolerance, max_steps)


def _on_the_scale_of_the_data(objective: Objective, start: Solution) -> Solution:
    """A parameter starts at 1. If it is the noise's scale, large margins leave that flat."""
    likelihood = objective.likelihood
    if not isinstance(likelihood, PairLikelihood) or likelihood.link.outcomes.values:
        return start
    size = math.log(float(np.abs(likelihood.data.outcome).mean()) or 1)
    first = len(start.point) - len(likelihood.link.parameters)
    bounded = first + np.flatnonzero(likelihood.coordinates.is_bounded)
    if not (2 < abs(size) < 100 and len(bounded)):
        return start
    # It may be a scale, a variance, a rate or a precision.
    tried = [start.point] + [
        power * size * (np.arange(len(start.point)) == place)
        for place in bounded
        for power in (1, 2, -1, -2)
    ]
    values = np.nan_to_num([objective.expand(point).value for point in tried], nan=-np.inf)
    return replace(start, point=tried[int(values.argmax())])


def _finish(objective: Objective, start: Solution, tolerance: float, max_steps: int) -> Solution:
    likelihood = objective.likelihood
    if not (isinstance(likelihood, PairLikelihood) and has_corners(likelihood.link)):
        return maximise(objective, start, tolerance, max_steps)
    try:
        return maximise(objective, start, tolerance, max_steps, _HALVINGS_AT_A_CORNER)
    except ConvergenceError:
        return maximise_rounded(objective, likelihood, tolerance, max_steps)


def _require_peak(objective: Objective, solution: Solution) -> None:
    """A link that levels off lets scores run away until nothing moves, which is no maximum."""
    likelihood, weights = objective.likelihood, objective.expand(solution.point).weights
    curved = np.abs(weights) > LEAST_WEIGHT * likelihood.least_count
    held = components(likelihood.n, likelihood.a[curved], likelihood.b[curved])
    if held.max() > objective.group.max() and not solution.escape.any():
        raise ConvergenceError(
            "No finite maximum was found: the likelihood levels off as some scores move away "
            "from the rest. Give a penalty."
        )


def _notes(
    link: Link, was_chosen: bool, concavity: Concavity, penalty: float, robust: bool
) -> tuple[str, ...]:
    notes = []
    if was_chosen:
        notes.append(f"No link was given; {link.label} is the natural one for these outcomes.")
    if concavity.doubt:
        notes.append(f"This is a local maximum: {concavity.doubt}, so a higher one may exist.")
    elif not concavity.strict:
        notes.append(f"{link.label} is not strictly log-concave: other scores may fit as well.")
    if penalty:
        notes.append(f"A penalty of {penalty:g} draws the scores towards 0.")
    if robust:
        notes.append("Standard errors are sandwich estimates, by cluster where there are any.")
    return tuple(notes)

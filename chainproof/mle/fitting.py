"""The maximum-likelihood fit: settle existence, keep what shares a scale, then solve."""

import dataclasses
import itertools
import math
from collections.abc import Hashable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import InputError, unknown_name
from chainproof.links.link import Link
from chainproof.mle.ascent import ascend
from chainproof.mle.coordinates import Coordinates
from chainproof.mle.expansion import Floats, Likelihood, Objective, Solution
from chainproof.mle.groups import Existence, find_groups, one_group, rule_without_concavity
from chainproof.mle.hunter import minorise_maximise
from chainproof.mle.likelihood import PairLikelihood
from chainproof.mle.merging import merge_repeats, worth_merging
from chainproof.mle.newton import maximise
from chainproof.mle.plackett_luce import RankingLikelihood, split_by_group
from chainproof.mle.premises import Concavity, LinkSpec, concavity_of, link_for
from chainproof.mle.result import Fit, position_of

_DEFAULT_STEPS = {"auto": 300, "mm": 100_000}


def fit(
    data: Comparisons | Rankings,
    link: LinkSpec | None = None,
    *,
    penalty: float = 0.0,
    reference: Hashable | None = None,
    method: Literal["auto", "mm"] = "auto",
    tolerance: float = 1e-7,
    max_steps: int | None = None,
    allow_local: bool = False,
) -> Fit:
    """Maximise the likelihood in the scores, the covariates' coefficients and any free parameter.

    Without a `link`, the natural one for the outcomes is used. `penalty` takes
    penalty * |u|^2 / 2 off the log-likelihood, which puts every subject on one scale.
    `reference` names a subject whose score is to be 0. `tolerance` bounds the distance of each
    estimate from the optimum; a fit that cannot reach it raises `ConvergenceError`. A link that
    is not log-concave needs `allow_local`.
    """
    _check_settings(data, penalty, method, tolerance, max_steps)
    family = link_for(data, link)
    concavity = concavity_of(family)
    if concavity.refuted and not allow_local:
        raise InputError(
            f"{concavity.doubt}, so a maximum of its likelihood may be only local. "
            "To fit it anyway, pass allow_local=True (--allow-local)."
        )
    distinct = (
        merge_repeats(data) if isinstance(data, Comparisons) and worth_merging(data) else data
    )
    groups = one_group(data.subjects) if penalty else _groups(distinct, family, concavity)
    if reference is not None and groups.alone[position_of(reference, data.subjects)]:
        raise InputError(f"The reference {reference!r} has no finite score. Choose another.")
    objective = solution = None
    if not groups.alone.all():
        likelihood = _likelihood_within(distinct, family, groups)
        objective = Objective(
            likelihood, groups.groups[~groups.alone] - 1, penalty, concavity.strict
        )
        steps = _DEFAULT_STEPS[method] if max_steps is None else max_steps
        solution = _solve(objective, concavity, method, tolerance, steps)
    notes = _notes(family, link is None, concavity, penalty)
    return Fit(data, family, groups, objective, solution, reference, bool(concavity.doubt), notes)


def gradient(data: Comparisons, link: LinkSpec, scores: ArrayLike) -> Floats:
    """The derivative of the log-likelihood in each score, for a link with no free parameter."""
    likelihood = PairLikelihood(data, link_for(data, link))
    point = np.ascontiguousarray(scores, dtype=float)
    if likelihood.shared_names:
        raise InputError(f"The gradient needs a value for {', '.join(likelihood.shared_names)}.")
    if point.shape != (data.n,) or not np.isfinite(point).all():
        raise InputError(f"The gradient needs {data.n:,} finite scores, one for each subject.")
    return likelihood.expand(point).gradient


def _check_settings(
    data: object, penalty: float, method: str, tolerance: float, max_steps: int | None
) -> None:
    if not isinstance(data, Comparisons | Rankings):
        raise InputError(
            f"fit takes Comparisons or Rankings, not {type(data).__name__}. "
            "Use read_comparisons or Comparisons.from_arrays first."
        )
    if method not in _DEFAULT_STEPS:
        raise unknown_name("method", method, _DEFAULT_STEPS)
    if not 0 <= penalty < math.inf:
        raise InputError(f"The penalty must be 0 or a positive number, not {penalty}.")
    if not 1e-13 <= tolerance <= 0.01:
        raise InputError(f"The tolerance must lie between 1e-13 and 0.01, not {tolerance}.")
    if max_steps is not None and max_steps < 1:
        raise InputError(f"At least one step must be allowed, not {max_steps}.")


def _groups(data: Comparisons | Rankings, link: Link, concavity: Concavity) -> Existence:
    if not concavity.refuted:
        return find_groups(data, link.numerics.vanishes)
    coordinates = Coordinates(link)
    start = coordinates.values(np.zeros(len(coordinates.names)))
    parameters = dict(zip(coordinates.names, start.tolist(), strict=True))
    return find_groups(data, rule_without_concavity(link, parameters))


def _likelihood_within(data: Comparisons | Rankings, link: Link, groups: Existence) -> Likelihood:
    """Between groups the likelihood has reached its limit, so only what lies within them is left."""
    if groups.exists:
        return RankingLikelihood(data) if isinstance(data, Rankings) else PairLikelihood(data, link)
    subjects = tuple(itertools.compress(data.subjects, ~groups.alone))
    renumbered = (np.cumsum(~groups.alone) - 1).astype(np.int32)
    group = groups.groups.astype(np.int32)
    if isinstance(data, Comparisons):
        kept = data.take(group[data.a] == group[data.b])
        a, b = renumbered[kept.a], renumbered[kept.b]
        return PairLikelihood(dataclasses.replace(kept, subjects=subjects, a=a, b=b), link)
    split = split_by_group(data, group)
    items = renumbered[split.items]
    return RankingLikelihood(dataclasses.replace(split, subjects=subjects, items=items))


def _solve(
    objective: Objective, concavity: Concavity, method: str, tolerance: float, max_steps: int
) -> Solution:
    likelihood = objective.likelihood
    if method == "mm":
        if not isinstance(likelihood, PairLikelihood):
            raise InputError("The method 'mm' covers pairwise comparisons, not rankings.")
        return minorise_maximise(objective, likelihood, tolerance, max_steps)
    start = None
    if isinstance(likelihood, PairLikelihood):
        start = ascend(objective, likelihood, tolerance, max_steps)
    if start is None:
        point = np.zeros(likelihood.n + len(likelihood.shared_names))
        if concavity.doubt:
            # Equal scores can be a saddle point, which no step would leave.
            jitter = np.random.default_rng(0).normal(0, 1e-3, likelihood.n)
            point[: likelihood.n] = objective.centred(jitter)
        start = Solution(point, math.inf, 0, np.zeros(len(point)))
    return (
        start if start.distance <= tolerance else maximise(objective, start, tolerance, max_steps)
    )


def _notes(link: Link, was_chosen: bool, concavity: Concavity, penalty: float) -> tuple[str, ...]:
    notes = []
    if was_chosen:
        notes.append(f"No link was given; {link.label} is the natural one for these outcomes.")
    if concavity.doubt:
        notes.append(f"This is a local maximum: {concavity.doubt}, so a higher one may exist.")
    elif not concavity.strict:
        notes.append(f"{link.label} is not strictly log-concave: other scores may fit as well.")
    if penalty:
        notes.append(f"A penalty of {penalty:g} draws the scores towards 0 and onto one scale.")
    return tuple(notes)

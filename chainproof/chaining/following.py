"""Follow the chaining argument on one simulated trial or one data set."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainproof import data
from chainproof.chaining.a_priori import a_priori_bound
from chainproof.chaining.certificate import Certificate, certify, pairwise_only, require_level
from chainproof.chaining.growth import Growth, LemmaSetting, follow_growth
from chainproof.chaining.intervals import ScoreInterval
from chainproof.chaining.schedules import Schedule, custom_schedule, paper_schedule, scaled_schedule
from chainproof.chaining.sets import estimation_errors
from chainproof.chaining.stalls import Cut, narrowest_cut
from chainproof.data import Comparisons, Rankings, Trial
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.errors import InputError, unknown_name
from chainproof.graphs.inputs import GraphLike, as_graph
from chainproof.links.link import Link
from chainproof.mle import Fit, fit
from chainproof.mle.premises import concavity_of, link_for
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result
from chainproof.runtime.progress import progress
from chainproof.symbolic import constants

_NAMED_SCHEDULES = ("scaled", "paper")


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Result):
    """The certificate, the bounds before any data and, where the truth is known, the sets.

    For real data, `trial` and `growth` are None, and `M` is by default the range of the fitted
    scores. Off G(n, p), `p` is None, and `paper_bound` and `a_priori_bound` are NaN.
    """

    fit: Fit
    p: float | None
    M: float
    paper_bound: float
    a_priori_bound: float
    certificate: Certificate
    cut: Cut
    trial: Trial | None
    growth: Growth | None

    @property
    def intervals(self) -> tuple[ScoreInterval, ...]:
        """For every true score and its rank, all holding at once."""
        return self.certificate.intervals

    @property
    def spread(self) -> float | None:
        """max(û - u) - min(û - u): unknown for real data, and infinite if no MLE exists."""
        if self.growth:
            return self.growth.errors.spread
        return math.inf if self.trial else None

    @property
    def schedule(self) -> tuple[float, ...] | None:
        return self.growth.schedule.d if self.growth else None

    @property
    def B(self) -> list[int] | None:
        """The size of B_k at each threshold of `schedule`."""
        return [step.size for step in self.growth.B] if self.growth else None

    @property
    def C(self) -> list[int] | None:
        return [step.size for step in self.growth.C] if self.growth else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "link": self.fit.family.label,
            "n": self.fit.data.n,
            "p": self.p,
            "M": self.M,
            "exists": self.fit.exists,
            "spread": self.spread,
            "paper_bound": self.paper_bound,
            "a_priori_bound": self.a_priori_bound,
            "certificate": self.certificate.bound,
            "schedule": self.schedule,
            "B": self.B,
            "C": self.C,
            "intervals": [interval.to_dict() for interval in self.intervals],
            "cut": self.cut,
            "growth": self.growth,
            "certificate_details": self.certificate,
            "reading": self.fit.data.reading,
        }

    def blocks(self) -> Iterable[Block]:
        if self.fit.data.reading is not None:
            yield from self.fit.data.reading.blocks()
        yield f"{self.fit.family.label} on {self.fit.data.n:,} subjects."
        spread = "unknown" if self.spread is None else f"{self.spread:.4g}"
        yield f"Spread of the errors û - u: {spread}"
        yield f"Certificate at this n:      {self._against_spread(self.certificate.bound)}"
        if self.p is None:
            yield "The paper's bound is for G(n, p), so it does not apply to this schedule."
        else:
            yield f"Bound before any data:      {self._against_spread(self.a_priori_bound)}"
            yield f"The paper's bound, 2 d_K:   {self._against_spread(self.paper_bound)}"
            yield f"The last two are at p = {self.p:.4g} and M = {self.M:.4g}."
        yield from self.cut.blocks()
        if self.growth:
            yield from self.growth.blocks()
        elif not self.trial:
            yield "B_k and C_k need the true scores. To see them, simulate on this graph."
        yield Heading("The certificate")
        yield from self.certificate.blocks()

    def _against_spread(self, bound: float) -> str:
        if math.isnan(bound):
            return "not defined here"
        if self.spread and math.isfinite(bound) and math.isfinite(self.spread):
            ratio = bound / self.spread
            return f"{bound:.4g} ({ratio:{',.1f' if ratio < 1e9 else '.2g'}} times the spread)"
        return f"{bound:.4g}"


def chain(
    source: Trial | Comparisons | Rankings | str | Path | None = None,
    link: str | Path | Link | None = None,
    *,
    n: int | None = None,
    p: "InTermsOfN | None" = None,
    M: "InTermsOfN | None" = None,
    seed: int = 0,
    graph: "GraphLike | None" = None,
    schedule: str | Sequence[float] = "scaled",
    level: float = 0.05,
) -> Chain:
    """Fit a trial, comparisons or a file; or else simulate `link` on G(n, p) or on `graph`.

    Parameters
    ----------
    source
        A `Trial`, `Comparisons` or the path of a table.
    link
        By default the natural one for the outcomes, or Bradley-Terry in a simulation.
    n, p, M, seed, graph
        A simulation, as in `simulate`. p and M may be formulas in n, and M defaults to 1.
    schedule
        "scaled" (to the observed errors), "paper", or your own thresholds.
    level
        The chance that the certificate may fail, and likewise the bound before any data.

    Returns
    -------
    A `Chain`, with the `fit` and its `certificate`. Where the true scores are known, it also has
    the `spread` of the errors, and the sizes `B` and `C` of the sets along the `schedule`.

    Examples
    --------
    >>> result = chain(link="normal:sigma=1", n=100, p="log(n)^2/n")
    >>> result.spread < result.certificate.bound < result.paper_bound
    True
    """
    require_level(level)
    if not isinstance(schedule, str):
        chosen: str | Schedule = custom_schedule(schedule)
    elif (chosen := schedule) not in _NAMED_SCHEDULES:
        raise unknown_name("schedule", schedule, _NAMED_SCHEDULES)
    if source is None:
        drawn_on, M = None if graph is None else as_graph(graph), 1 if M is None else M
        trial = data.simulate(link or "bradley-terry", n, p, M, seed, graph=drawn_on)
        return _of_trial(trial, chosen, level)
    if any(setting is not None for setting in (n, p, graph)):
        raise InputError("n, p and the graph describe a simulation: give either them or data.")
    if isinstance(source, Trial):
        if link is not None or M is not None:
            raise InputError("A trial has its own link and M. Give no others.")
        return _of_trial(source, chosen, level)
    if chosen != "scaled":
        raise InputError("A schedule needs the true scores, so it applies to simulations only.")
    if isinstance(source, str | Path):
        source = data.read_comparisons(source, link)
    return _of_data(source, link, M, level)


def replicate_sizes(result: Chain, replicates: int = 20, seed: int = 0) -> NDArray[np.int64]:
    """The sizes of B_k when the outcomes of a simulated `result` are drawn again from `seed`.

    There is a row for each of the `replicates` that has an MLE, and a column for each k.

    >>> len(replicate_sizes(chain(link="normal:sigma=1", n=10, p=1), replicates=3))
    3
    """
    if not (result.trial and result.schedule):
        raise InputError("Replicates need a simulated trial whose MLE exists.")
    trial, rows = result.trial, []
    for stream in progress(np.random.SeedSequence(seed).spawn(replicates), "Replicates"):
        draw = data.simulate(
            trial.link, seed=stream, graph=trial.comparisons.graph, scores=trial.scores
        )
        if (fitted := fit(draw.comparisons, trial.link)).exists:
            errors = estimation_errors(fitted.scores, trial.scores)
            rows.append([errors.B(d).sum() for d in result.schedule])
    return np.array(rows, np.int64).reshape(-1, len(result.schedule))


def _of_trial(trial: Trial, schedule: str | Schedule, level: float) -> Chain:
    comparisons, growth = trial.comparisons, None
    fitted, setting = _fit_concave(comparisons, trial.link), _setting(trial)
    if fitted.exists:
        errors = estimation_errors(fitted.scores, trial.scores)
        if schedule == "paper":
            density = comparisons.graph.total / math.comb(comparisons.n, 2)
            schedule = paper_schedule(*setting._replace(p=setting.p if setting.p > 0 else density))
        elif isinstance(schedule, str):
            schedule = scaled_schedule(errors, comparisons.graph)
        growth = follow_growth(trial, errors, schedule, setting)
    before = math.nan
    if trial.p is not None:
        before = a_priori_bound(trial.link, setting.n, trial.p, trial.M, T=trial.T, level=level)
    bounds = _paper_bound(setting), before, certify(fitted, level)
    return Chain(fitted, trial.p, trial.M, *bounds, narrowest_cut(comparisons), trial, growth)


def _of_data(
    comparisons: Comparisons | Rankings,
    link: str | Path | Link | None,
    M: "InTermsOfN | None",
    level: float,
) -> Chain:
    comparisons = pairwise_only(comparisons)
    M = None if M is None else at_size(M, comparisons.n, "M")
    fitted = _fit_concave(comparisons, link)
    if M is None:
        M = float(np.ptp(fitted.scores)) if fitted.exists else math.inf
    certificate, cut = certify(fitted, level), narrowest_cut(comparisons)
    return Chain(fitted, None, M, math.nan, math.nan, certificate, cut, None, None)


def _fit_concave(comparisons: Comparisons, spec: str | Path | Link | None) -> Fit:
    link = link_for(comparisons, spec)
    if concavity_of(link).refuted:
        raise InputError(f"The chaining argument needs a log-concave link. {link.label} is not.")
    return fit(comparisons, link)


def _setting(trial: Trial) -> LemmaSetting:
    known = constants(trial.link, trial.M)
    noise = known.C2.upper if math.isfinite(known.C2.upper) else known.C5.upper
    p = trial.p if trial.p is not None and trial.T == 1 else math.nan
    return LemmaSetting(trial.comparisons.n, p, noise, known.C3.upper, known.C4.lower)


def _paper_bound(setting: LemmaSetting) -> float:
    try:
        return 2 * paper_schedule(*setting).d[-1] if setting.p > 0 else math.nan
    except InputError:
        return math.nan

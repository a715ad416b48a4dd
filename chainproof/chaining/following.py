"""Follow the chaining argument on one simulated trial or one data set."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainproof import data
from chainproof.chaining.certificate import Certificate, certify, pairwise_only, require_level
from chainproof.chaining.growth import Growth, Setting, follow_growth
from chainproof.chaining.schedules import Schedule, custom_schedule, paper_schedule, scaled_schedule
from chainproof.chaining.sets import estimation_errors
from chainproof.data import Comparisons, Rankings, Trial
from chainproof.data.simulation import require_range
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
    """The paper's bound, the certificate and, where the truth is known, the sets themselves.

    For real data, `trial` and `growth` are None, `p` is the comparisons per pair of subjects, and
    `M` is by default the range of the fitted scores. The certificate uses neither `p` nor `M`.
    """

    fit: Fit
    p: float
    M: float
    paper_bound: float
    certificate: Certificate
    trial: Trial | None
    growth: Growth | None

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
            "certificate": self.certificate.bound,
            "schedule": self.schedule,
            "B": self.B,
            "C": self.C,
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
        yield f"The paper's bound, 2 d_K:   {self._against_spread(self.paper_bound)}"
        yield f"The paper's bound is at p = {self.p:.4g} and M = {self.M:.4g}."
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
            return f"{bound:.4g} ({bound / self.spread:,.1f} times the spread)"
        return f"{bound:.4g}"


def chain(
    source: Trial | Comparisons | Rankings | str | Path | None = None,
    link: str | Path | Link | None = None,
    *,
    n: int | None = None,
    p: float | None = None,
    M: float | None = None,
    seed: int = 0,
    graph: "GraphLike | None" = None,
    schedule: str | Sequence[float] = "scaled",
    level: float = 0.05,
) -> Chain:
    """Fit a trial, comparisons or a file; or else simulate `link` on G(n, p) or on `graph`.

    M defaults to 1 in a simulation. `schedule` is "scaled" (to the observed errors), "paper", or
    your own thresholds. `level` is the chance that the certificate may fail.
    """
    require_level(level)
    if not isinstance(schedule, str):
        chosen: str | Schedule = custom_schedule(schedule)
    elif (chosen := schedule) not in _NAMED_SCHEDULES:
        raise unknown_name("schedule", schedule, _NAMED_SCHEDULES)
    if source is None:
        drawn_on, M = None if graph is None else as_graph(graph), 1 if M is None else M
        trial = data.simulate(link or "bradley-terry", n, p, M, seed, graph=drawn_on)
        return _of_trial(trial, p, chosen, level)
    if any(setting is not None for setting in (n, p, graph)):
        raise InputError("n, p and the graph describe a simulation: give either them or data.")
    if isinstance(source, Trial):
        if link is not None or M is not None:
            raise InputError("A trial has its own link and M. Give no others.")
        return _of_trial(source, None, chosen, level)
    if chosen != "scaled":
        raise InputError("A schedule needs the true scores, so it applies to simulations only.")
    if isinstance(source, str | Path):
        source = data.read_comparisons(source, link)
    return _of_data(source, link, M, level)


def replicate_sizes(result: Chain, replicates: int = 20, seed: int = 0) -> NDArray[np.int64]:
    """Redraw the outcomes, and give the sizes of B_k in one row for each draw that has an MLE."""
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


def _of_trial(trial: Trial, p: float | None, schedule: str | Schedule, level: float) -> Chain:
    fitted = _fit_concave(trial.comparisons, trial.link)
    setting = _setting(trial.link, trial.comparisons, trial.M, p)
    growth = None
    if fitted.exists:
        errors = estimation_errors(fitted.scores, trial.scores)
        if isinstance(schedule, str):
            schedule = paper_schedule(*setting) if schedule == "paper" else scaled_schedule(errors)
        growth = follow_growth(trial, errors, schedule, setting)
    certificate = certify(fitted, level)
    return Chain(fitted, setting.p, trial.M, _paper_bound(setting), certificate, trial, growth)


def _of_data(
    comparisons: Comparisons | Rankings,
    link: str | Path | Link | None,
    M: float | None,
    level: float,
) -> Chain:
    comparisons = pairwise_only(comparisons)
    require_range(M or 0)
    fitted = _fit_concave(comparisons, link)
    paper_bound = math.inf
    if fitted.exists:
        M = float(np.ptp(fitted.scores)) if M is None else M
        paper_bound = _paper_bound(_setting(fitted.link, comparisons, M))
    M, certificate = math.inf if M is None else M, certify(fitted, level)
    return Chain(fitted, _density(comparisons), M, paper_bound, certificate, None, None)


def _fit_concave(comparisons: Comparisons, spec: str | Path | Link | None) -> Fit:
    link = link_for(comparisons, spec)
    if concavity_of(link).refuted:
        raise InputError(f"The chaining argument needs a log-concave link. {link.label} is not.")
    return fit(comparisons, link)


def _density(comparisons: Comparisons) -> float:
    return comparisons.graph.total / math.comb(comparisons.n, 2)


def _setting(link: Link, comparisons: Comparisons, M: float, p: float | None = None) -> Setting:
    known = constants(link, M)
    noise = known.C2.upper if math.isfinite(known.C2.upper) else known.C5.upper
    return Setting(comparisons.n, p or _density(comparisons), noise, known.C3.upper, known.C4.lower)


def _paper_bound(setting: Setting) -> float:
    try:
        return 2 * paper_schedule(*setting).d[-1]
    except InputError:
        return math.nan

"""Simulated and fitted comparisons, with the quantities that Section 7 speaks of."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from chainproof import Fit, Link, Trial, Verdict
from chainproof.chaining import Errors, Schedule, estimation_errors, paper_schedule
from chainproof.claims import Context, Vacuous, on_instances
from chainproof.graphs import Adjacency, as_adjacency, noise_scale
from chainproof.mle import gradient
from chainproof.symbolic import Enclosure, constants
from chainproof_checks.link_facts import (
    DENSITY,
    STRICT,
    assume,
    finite,
    positive,
    require,
    require_values,
)
from chainproof_checks.reasons import (
    with_evidence,
)

Floats = NDArray[np.float64]
Cases = Iterable[Mapping[str, ArrayLike]]

M = 1
# The paper's own largest size. Beyond it a draw takes gigabytes and shows nothing new.
LARGEST_SIMULATION = 12_000
_FEW_DRAWS_ABOVE = 4_000


class Constants(NamedTuple):
    """C2, C3 and C4 at M = 1, each rounded in the direction that weakens a bound."""

    C2: float
    C3: float
    C4: float


@cache
def enclosure(link: Link, name: str) -> Enclosure:
    """One of C1 to C5. A search that ran out of time is not repeated for each claim."""
    return constants(link, M)[name]


def link_constants(link: Link) -> Constants:
    """The constants of the chain. As in Theorem 3.3, C5 stands in for an infinite C2."""
    require(link, *DENSITY, STRICT)
    require_values(link)
    C2, C3, C4 = (enclosure(link, name) for name in Constants._fields)
    assume({"C4 > 0": positive("C4", C4), "C3 < oo": finite("C3", C3)})
    noise = C2 if math.isfinite(C2.upper) else enclosure(link, "C5")
    return Constants(noise.upper, C3.upper, C4.lower)


def require_bounded_score(link: Link) -> None:
    link_constants(link)
    assume({"C2 < oo": finite("C2", enclosure(link, "C2"))})


@dataclass(frozen=True, eq=False)
class Instance:
    """One draw of G(n, p) and its outcomes, whose maximum likelihood estimate exists."""

    trial: Trial
    fit: Fit
    p: float
    constants: Constants

    @property
    def n(self) -> int:
        return self.trial.comparisons.n

    @property
    def eps(self) -> float:
        return noise_scale(self.n, self.p)

    @cached_property
    def errors(self) -> Errors:
        return estimation_errors(self.fit.scores, self.trial.scores)

    @cached_property
    def graph(self) -> Adjacency:
        return as_adjacency(self.trial.comparisons)

    @cached_property
    def schedule(self) -> Schedule:
        """Lemma 5's, with the paper's constants."""
        return paper_schedule(self.n, self.p, *self.constants)

    @cached_property
    def score(self) -> Floats:
        """|∂l(u) - ∂l(û)|, as in (7.24). With the second term, solver error does not matter."""
        data, link = self.trial.comparisons, self.trial.link
        return abs(gradient(data, link, self.trial.scores) - gradient(data, link, self.fit.scores))

    def derivative(self, order: int, scores: Floats) -> Floats:
        """g (order 1) or g_2 (order 2) for each comparison, from its first subject's side."""
        data = self.trial.comparisons
        differences = scores[data.a] - scores[data.b]
        return self.trial.link.numerics.evaluate(data.outcome, differences, [("y",) * order])[0]


def instances(run: Context, link: Link | None = None) -> list[Instance]:
    """Draws at p = (log n)^3 / n, the sparsest case of Corollary 1, shared among the claims."""
    link = link or run.link
    known = run.shared(link_constants, link)
    n = min(run.n, LARGEST_SIMULATION)
    p = min(1, math.log(n) ** 3 / n)
    draws = run.pick(2, 10) if n <= _FEW_DRAWS_ABOVE else run.pick(1, 2)
    trials = run.fitted_trials(draws, link, n=n, p=p, M=M)
    found = [run.shared(Instance, trial, fit, p, known) for trial, fit in trials if fit.exists]
    if not found:
        raise Vacuous(f"The estimate exists in none of {draws} draws at n = {n:,}.")
    return found


def on_fits(
    draws: Sequence[Instance],
    relation: sp.Rel,
    cases: Callable[[Instance], Cases],
    *,
    given: sp.Basic | None = None,
    informative: sp.Basic | None = None,
) -> Verdict:
    """Check a relation on the cases that each draw yields. n, p and the constants are supplied."""
    first = draws[0]
    setting = {"n": first.n, "p": first.p, **first.constants._asdict()}
    batches = (
        {"draw": number, **setting, **batch}
        for number, draw in enumerate(draws)
        for batch in cases(draw)
    )
    # These are sums of thousands of floats, which cancel.
    error = {"G", "pull"} & {symbol.name for symbol in relation.free_symbols}
    verdict = on_instances(
        relation, batches, given=given, informative=informative, error=dict.fromkeys(error, 1e-7)
    )
    return with_evidence(verdict, {"n": first.n, "p": first.p, "draws": len(draws)})

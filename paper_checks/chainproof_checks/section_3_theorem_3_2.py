"""Theorem 3.2, uniform consistency for a bounded score."""

import math
from collections.abc import Sequence

import numpy as np

from chainproof import Verdict
from chainproof.chaining import a_priori_bound, paper_schedule
from chainproof.claims import Claim, Context, Finding, Plot, Series, Slack, claim, implies, in_prose
from chainproof_checks.chain_instances import (
    Instance,
    instances,
    require_bounded_score,
)
from chainproof_checks.chain_notation import (
    BOUNDED_LINKS,
    C2,
    C3,
    C4,
    REPAIRED_RATE,
    eps,
    r,
)
from chainproof_checks.chain_thresholds import (
    chain_in_window,
    dense_enough,
    from_which_n,
)
from chainproof_checks.reasons import from_steps, verdicts_on, with_evidence
from chainproof_checks.section_7_4_likelihood_score import several_meetings
from chainproof_checks.section_7_7_lemma_5 import sets_grow_follows
from chainproof_checks.section_7_9_conclusion import (
    CHAIN,
    bound_has_the_rate,
    spread_bounds_error,
    spread_is_small,
)

_PRINTED_STEPS = (bound_has_the_rate, sets_grow_follows)
_REPAIRED_STEPS = (*CHAIN, spread_bounds_error, several_meetings)


@claim(
    "thm-3.2",
    "Theorem 3.2",
    method="instances",
    aliases=["eq-3.4"],
    depends_on=["def-2", "def-C234", "eq-3.2", "eq-3.3", "thm-3.1", "eq-7.1", "eq-7.2"],
    links=BOUNDED_LINKS,
)
def uniform_consistency(run: Context, *, scale: float = 1) -> Finding:
    r"""For a strictly log-concave link, (3.2) and (3.3) give $\|\hat u - u\|_\infty = O(\Delta)$
    almost surely, where $\Delta = \varepsilon \sqrt r \, C_2 C_3 / C_4^2$.

    Here $\varepsilon = \sqrt{\log n / np}$ and $r = \log n / \log np$. No finite run can test an
    unknown constant, and the proof's own bound says nothing at any size that can be simulated. The
    ratios in the slack table multiply to that bound over the observed spread.
    """
    finding = spread_is_small(run, scale=scale)
    first = instances(run)[0]
    before_data = a_priori_bound(run.link, first.n, first.p, first.trial.M)
    bounds = {"paper_bound": 2 * first.schedule.d[-1], "a_priori_bound": before_data}
    ours = f"bounds the spread by {before_data:.3g}, with chance 0.95"
    remark = f"At p = {first.p:.3g}, summing the score equations over sets "
    remark += f"{ours if math.isfinite(before_data) else 'gives no bound'}."
    verdict = with_evidence(finding.verdict, bounds, remark)
    return Finding(verdict, finding.bites_from_n, slack=_slack(first), plots=[_bound_plot(first)])


def _slack(draw: Instance) -> list[Slack]:
    """Each row starts from the bound of the one before, so that the ratios multiply."""
    (C2, _, C4), d, degree = draw.constants, draw.schedule.d, draw.n * draw.p
    curvature = float(-draw.derivative(2, draw.trial.scores).mean())
    noise, spread = float(draw.score.max()) / degree, draw.errors.spread
    bounds = {
        "Twice the largest score, over the mean curvature": 2 * noise / curvature,
        r"(7.24): Hoeffding's bound $5 C_2 \varepsilon$": 2 * 5 * C2 * draw.eps / curvature,
        "(7.30): the least curvature $C_4$": 2 * 5 * C2 * draw.eps / C4,
        "Lemmas 2 and 5: 12 in place of 5": 2 * d[1],
        "Lemma 5: $K$ steps": 2 * draw.schedule.K * d[1],
        "Lemma 5: the last step's factor $40 C_3 / C_4$": 2 * d[-1],
    }
    before = [spread, *bounds.values()]
    rows = [
        Slack(step, bound, last)
        for (step, bound), last in zip(bounds.items(), before, strict=False)
    ]
    return [*rows, Slack("In all: $2 d_K$ against the spread", 2 * d[-1], spread)]


def _bound_plot(draw: Instance) -> Plot:
    sizes = np.geomspace(1e3, 1e16, 80)
    densities = {
        "$p = 1/2$": lambda n: 0.5,
        r"$p = (\log n)^3 / n$": lambda n: math.log(n) ** 3 / n,
    }
    curves = [
        Series(
            f"$2 d_K$ at {name}",
            sizes,
            [2 * paper_schedule(n, density(n), *draw.constants).d[-1] for n in sizes],
            "dashed",
        )
        for name, density in densities.items()
    ]
    few = np.geomspace(2e3, 2e7, 5).round()
    for name, density in densities.items():
        bounds = [a_priori_bound(draw.trial.link, int(n), density(n), draw.trial.M) for n in few]
        curves.append(Series(f"summed chain at {name}", few, bounds))
    curves.append(Series("observed spread", [draw.n], [draw.errors.spread], "points"))
    return Plot("The proof's bound on the spread", "$n$", "spread", curves, log_x=True, log_y=True)


@claim(
    "thm-3.2-follows",
    "Theorem 3.2",
    method="asymptotic",
    depends_on=[step.id for step in _PRINTED_STEPS],
)
def printed_proof(run: Context, *, steps: Sequence[Claim] = _PRINTED_STEPS) -> Verdict:
    r"""Section 7 proves Theorem 3.2 with the rate printed in (3.3).

    Its bound is larger than that rate by $\sqrt r$, and Lemma 5 has a gap. This does not
    make the theorem false, and the root sign in (3.3) may be an error of transcription.
    """
    return from_steps(run, steps)


@claim(
    "thm-3.2-repaired",
    "Theorem 3.2",
    method="symbolic",
    depends_on=["eq-7.2-repaired", *(step.id for step in _REPAIRED_STEPS)],
    links=BOUNDED_LINKS,
)
def repaired_theorem(run: Context, *, steps: Sequence[Claim] = _REPAIRED_STEPS) -> Finding:
    r"""Let $\Delta = r \varepsilon C_2 C_3 / C_4^2$ and $\kappa = C_3 / C_4$. If $np > 1$,
    $100 \kappa r \varepsilon \le 1$ and $d_K \le 1$, then with probability $1 - 6n^{-3}$ the
    estimate exists and $\|\hat u - u\|_\infty \le 1920 \Delta$. If $\Delta \to 0$, this holds
    almost surely for all large $n$.

    For $T$ meetings of a pair, read $1 - (1 - p)^T$ for $p$, and $T C_2$ and $T C_3$ for $C_2$ and
    $C_3$. For finitely many outcomes Coq checks the whole bound, as thm-3.2-formal.
    """
    require_bounded_score(run.link)
    run.textbook.cite("borel-cantelli")
    # C2 / C4 grows with M, so a rate that tends to 0 falls below it.
    dense = implies([100 * REPAIRED_RATE <= C2 / C4], 100 * C3 / C4 * r * eps <= 1)
    pieces = verdicts_on(run, steps) | {"A small rate gives 100 kappa r eps <= 1": dense}
    joins = "that the estimate exists on the three events, and that each lemma feeds the next."
    window = chain_in_window(run.link)
    conditions = from_which_n(dense_enough(run.link), window)
    return Finding(in_prose(pieces, joins), bites_from_n=window.earliest(), holds_from_n=conditions)

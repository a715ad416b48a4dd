"""Theorem 3.2, uniform consistency for a bounded score."""

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from chainproof import Verdict
from chainproof.chaining import paper_schedule
from chainproof.claims import Claim, Context, Finding, Plot, Series, Slack, all_of, claim, implies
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
    estimate_exists,
    from_which_n,
)
from chainproof_checks.reasons import (
    from_steps,
    verdicts_on,
)
from chainproof_checks.section_7_5_lemma_3 import (
    printed_union_bound,
)
from chainproof_checks.section_7_7_lemma_5 import sets_grow_follows
from chainproof_checks.section_7_9_conclusion import (
    bound_has_the_rate,
    spread_bounds_error,
    spread_is_small,
    spread_is_small_repaired,
)

_PRINTED_STEPS = (bound_has_the_rate, printed_union_bound, sets_grow_follows)
_REPAIRED_STEPS = (spread_is_small_repaired, spread_bounds_error)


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
    return Finding(
        finding.verdict, finding.bites_from_n, slack=_slack(first), plots=[_bound_plot(first)]
    )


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

    Its bound is larger than that rate by $\sqrt r$, and Lemmas 3 and 5 have gaps. This does not
    make the theorem false, and the root sign in (3.3) may be an error of transcription.
    """
    return from_steps(run, steps)


@claim(
    "thm-3.2-repaired",
    "Theorem 3.2",
    method="instances",
    depends_on=["eq-3.2", *(step.id for step in _REPAIRED_STEPS)],
    links=BOUNDED_LINKS,
)
def repaired_theorem(run: Context, *, steps: Sequence[Claim] = _REPAIRED_STEPS) -> Finding:
    r"""Let $\Delta = r \varepsilon C_2 C_3 / C_4^2$ and $\kappa = C_3 / C_4$. If
    $100 \kappa r \varepsilon \le 1$, $d_K \le 1$ and $10 \varepsilon^2 \le 1 - C_1$, then with
    probability $1 - 6n^{-3}$ the estimate exists and $\|\hat u - u\|_\infty \le 1920 \Delta$.
    Under (3.2) and $\Delta \to 0$, this holds almost surely for all large $n$.

    As in Section 7, a pair is compared at most once. The inequalities of Chernoff and Hoeffding
    and the Borel-Cantelli lemma are taken as known. The estimates in Lemmas 2 and 4 are checked on
    simulated data, and all the arithmetic is proved.
    """
    require_bounded_score(run.link)
    because = "Every step of the repaired argument is proved, or held on every draw."
    verdict = all_of(verdicts_on(run, steps) | _conditions_follow(), because)
    window = chain_in_window(run.link)
    conditions = from_which_n(dense_enough(run.link), window, estimate_exists(run.link))
    return Finding(verdict, bites_from_n=window.earliest(), holds_from_n=conditions)


def _conditions_follow() -> dict[str, Verdict]:
    """The first and third side conditions hold for large n. The second is eq-7.5-repaired."""
    C1, log_C1 = sp.symbols("C1 abs_log_C1", positive=True)
    # C2 / C4 grows with M, so a rate that tends to 0 falls below it.
    rate_is_small = [100 * REPAIRED_RATE <= C2 / C4]
    # The bound on |log C1| is (7.11) at x = 1 - 1 / C1.
    upsets_suffice = [2 * C1 >= 1, log_C1 <= (1 - C1) / C1, 20 * eps**2 <= log_C1]
    return {
        "A small rate gives 100 kappa r eps <= 1": implies(
            rate_is_small, 100 * C3 / C4 * r * eps <= 1
        ),
        "(3.2) gives 10 eps^2 <= 1 - C1": implies(upsets_suffice, 10 * eps**2 <= 1 - C1),
    }

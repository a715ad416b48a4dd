"""Section 4.3: the Normal model"""

import math
from collections.abc import Iterator

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof import Status, Verdict
from chainproof.claims import (
    Context,
    Vacuous,
    all_of,
    claim,
    for_large_n,
    implies,
    on_instances,
    same_order,
    tends_to,
)
from chainproof.symbolic import M, prove
from chainproof_checks.chain_instances import LARGEST_SIMULATION
from chainproof_checks.chain_notation import L, along, eps, n, r, spoken
from chainproof_checks.link_facts import (
    MONOTONE,
    MONOTONE_REPAIRED,
    assume,
    constant,
    covered,
)
from chainproof_checks.reasons import (
    joined,
)

NORMAL, UNIT_NORMAL = "normal", "normal:sigma=1"
PRINTED_HYPOTHESIS = M * sp.exp(M) * r


@claim("eq-4.6", "Condition (4.6)", method="asymptotic")
def hypothesis_can_hold(run: Context, *, quantity: sp.Expr = PRINTED_HYPOTHESIS) -> Verdict:
    r"""Corollary 6 assumes that $M e^M \log n / \log np$ tends to 0.

    It is checked whether any graph allows that while $M$ stays away from 0, as it does in
    Section 5. The fraction may be a misreading of $\log n / np$.
    """
    simulated = tends_to(along(n / 2, quantity.subs(M, 1)), 0, L)
    if simulated.status is Status.PROVED:
        return all_of({"At M = 1 and p = 1/2": simulated}, "It holds at M = 1 and p = 1/2.")
    least = quantity.subs(r, 1)
    rises, exceeds = prove(sp.Ge(quantity.diff(r), 0, evaluate=False)), prove(least >= M, {})
    assume({"that it grows with r": rises, "that it is at least M at r = 1": exceeds})
    raise Vacuous(
        f"As np <= n, the quantity is at least {least}, so it tends to 0 only if M does. "
        "Its log n/log np is probably a misprint for log n/np."
    )


@claim("eq-4.6-repaired", "Condition (4.6)", method="asymptotic", depends_on=["eq-3.2"])
def existence_condition(run: Context, *, power: int = 2) -> Verdict:
    r"""For the Normal model, (3.2) says that $(1 + M) e^{M^2 / 2\sigma^2} \log n / np \to 0$.

    Even that is more than is needed: a connected graph is enough for this MLE to exist.
    """
    upset = 1 - constant(NORMAL, "C1")
    (sigma,) = upset.free_symbols - {M}
    order = (1 + M) * sp.exp((M / sigma) ** power / 2)
    parts = {"1/(1 - C1) over that order": same_order(1 / upset, order, M)}
    return all_of(parts, f"1/(1 - C1) is of order {spoken(order)}.")


@claim(
    "cor-6", "Corollary 6", method="instances", aliases=["eq-4.7"], depends_on=["thm-3.3", "eq-4.6"]
)
def normal_rate(run: Context, *, multiple: float = 4) -> Verdict:
    r"""For the Normal model under (4.6), the largest error is
    $O\big(\sqrt{\frac{\log n}{np} \frac{\log n}{\log np}}\big)$, whatever $M$ is.

    Although its derivation fails, the conclusion holds on simulated data with $M = 1 / (\log n)^2$,
    which meets (4.6). The constant is taken as $4\sigma$.
    """
    size = min(run.n, LARGEST_SIMULATION)
    return _errors_within(run, multiple * eps * sp.sqrt(r), math.log(size) ** -2)


@claim("cor-6-follows", "Corollary 6", method="symbolic", depends_on=["asm-3", "cond-2"])
def normal_rate_follows(run: Context, *, third: str = MONOTONE) -> Verdict:
    r"""Theorem 3.3 applies to the Normal model, with a factor $C^{(3)} C^{(5)} / (C^{(4)})^2$ that
    is free of $M$.

    The factor is right, $\sigma \sqrt{8/3}$. But the model is not valid as Assumption 3 is printed.
    """
    C3, C4, C5 = (constant(NORMAL, name) for name in ("C3", "C4", "C5"))
    factor = C3 * C5 / C4**2
    parts = {
        "The premises": covered(NORMAL, third=third),
        f"The factor, {factor}, is free of M": prove(sp.Eq(factor.diff(M), 0, evaluate=False)),
    }
    return joined(parts, f"The link is covered, and its factor is {factor}.")


@claim(
    "cor-6-repaired",
    "Corollary 6",
    method="instances",
    depends_on=["asm-3-repaired", "thm-3.3-repaired"],
)
def normal_rate_repaired(run: Context, *, multiple: float = 4) -> Verdict:
    r"""With the repaired Assumption 3, Theorem 3.3 applies to the Normal model. (4.6) can be
    dropped: for any $M$, the largest error is at most $4\sigma \sqrt{\log n / np}$ with high
    probability.

    An error is normal, with variance $\sigma^2$ times an effective resistance, which is about
    $2 / np$ whatever the scores are. The bound is checked at $M = 20$.
    """
    parts = {
        "Theorem 3.3 applies": normal_rate_follows(run, third=MONOTONE_REPAIRED).verdict,
        "The bound is within the printed rate": implies([r >= 1], eps**2 <= eps**2 * r),
        "The bound": _errors_within(run, multiple * eps, 20),
    }
    return all_of(parts, "The theorem applies, and every error is within the bound.")


def _errors_within(run: Context, bound: sp.Expr, score_range: float) -> Verdict:
    size = min(run.n, LARGEST_SIMULATION)

    def cases() -> Iterator[dict[str, ArrayLike]]:
        for trial, fit in run.fitted_trials(run.pick(2, 6), UNIT_NORMAL, n=size, M=score_range):
            errors, degree = fit.scores - trial.scores, 2 * len(trial.comparisons.a) / size
            yield {
                "error": np.abs(errors[1:] - errors[0]),
                "eps": math.sqrt(math.log(size) / degree),
                "r": math.log(size) / math.log(degree),
            }

    return for_large_n(on_instances(sp.Symbol("error", real=True) <= bound, cases()))

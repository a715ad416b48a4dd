"""Section 4.3: the Normal model"""

import math
from collections.abc import Callable

import numpy as np
import sympy as sp

from chainproof import Status, Verdict, fit, simulate
from chainproof.claims import (
    Context,
    all_of,
    claim,
    grows_at_most,
    same_order,
    tends_to,
)
from chainproof.symbolic import M, prove
from chainproof_checks.chain_notation import L, along, eps, n, r, spoken
from chainproof_checks.link_facts import (
    MONOTONE,
    MONOTONE_REPAIRED,
    assume,
    constant,
    covered,
)
from chainproof_checks.reasons import (
    explained,
    joined,
    naming,
)

NORMAL, UNIT_NORMAL = "normal", "normal:sigma=1"
PRINTED_HYPOTHESIS = M * sp.exp(M) * r


@claim("eq-4.6", "Condition (4.6)", method="asymptotic")
def hypothesis_can_hold(run: Context, *, quantity: sp.Expr = PRINTED_HYPOTHESIS) -> Verdict:
    r"""Corollary 6's hypothesis that $M e^M \log n / \log np$ tends to 0 can hold while $M \ge 1$,
    as it is in Section 5.

    The fraction may be a misreading of $\log n / np$.
    """
    simulated = tends_to(along(n / 2, quantity.subs(M, 1)), 0, L)
    if simulated.status is Status.PROVED:
        return all_of({"At M = 1 and p = 1/2": simulated}, "It holds at M = 1 and p = 1/2.")
    assume({"that it is at least M": prove(quantity >= M, given=[r >= 1])})
    return explained(
        naming(simulated, "at M = 1 and p = 1/2 the quantity"),
        lambda _: (
            "As np <= n, the quantity is at least M, so it tends to 0 only if M does. "
            "Its log n/log np is probably a misprint for log n/np."
        ),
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
    "cor-6",
    "Corollary 6",
    method="monte-carlo",
    aliases=["eq-4.7"],
    depends_on=["thm-3.3", "eq-4.6"],
)
def normal_rate(run: Context, *, rate: sp.Expr = eps) -> Verdict:
    r"""For the Normal model under (4.6), the largest error is
    $O\big(\sqrt{\frac{\log n}{np} \frac{\log n}{\log np}}\big)$, whatever $M$ is.

    Although its derivation fails, it is tried on simulated data with $np = (\log n)^2$ and
    $M = 1 / (\log n)^2$, which meet (4.6) and (4.7). The printed rate falls too slowly there to
    be told from a constant, so the smaller $\sqrt{\log n / np}$ is tried.
    """
    return _errors_grow_at_most(run, rate, lambda size: math.log(size) ** -2)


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
    method="monte-carlo",
    depends_on=["asm-3-repaired", "thm-3.3-repaired"],
)
def normal_rate_repaired(run: Context, *, rate: sp.Expr = eps) -> Verdict:
    r"""With the repaired Assumption 3, Theorem 3.3 applies to the Normal model. (4.6) can be
    dropped: for any $M$, the largest error is $O(\sqrt{\log n / np})$.

    An error is normal, with variance $\sigma^2$ times an effective resistance, which is about
    $2 / np$ whatever the scores are. The rate is tried at $M = 20$ and $np = (\log n)^2$.
    """
    trial = _errors_grow_at_most(run, rate, lambda _: 20)
    parts = {
        "Theorem 3.3 applies": normal_rate_follows(run, third=MONOTONE_REPAIRED).verdict,
        "The rate": trial,
    }
    return all_of(parts, f"The theorem's premises are proved. {trial.reason}")


def _errors_grow_at_most(
    run: Context, rate: sp.Expr, score_range: Callable[[int], float]
) -> Verdict:
    def largest_error(size: int, rng: np.random.Generator) -> float:
        density, seed = math.log(size) ** 2 / size, int(rng.integers(2**62))
        trial = simulate(UNIT_NORMAL, n=size, p=density, M=score_range(size), seed=seed)
        errors = fit(trial.comparisons, UNIT_NORMAL).scores - trial.scores
        return float(np.abs(errors - errors[0]).max())

    in_n = along(L**2, rate).subs(L, sp.log(n))
    sizes = run.pick((50, 400, 3200), (50, 200, 800, 3200, 12_800))
    return grows_at_most(largest_error, in_n, sizes, rng=run.rng, level=run.level)

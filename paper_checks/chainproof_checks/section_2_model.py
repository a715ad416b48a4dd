"""Section 2: the model and the comparison graph"""

from collections.abc import Callable

import sympy as sp

from chainproof import Verdict
from chainproof.claims import Context, all_of, claim, definition, exhaust, implies, tends_to
from chainproof.symbolic import check, prove
from chainproof_checks.link_facts import (
    MONOTONE,
    MONOTONE_REPAIRED,
    checked,
)

MARGIN = sp.Symbol("delta", positive=True)


@claim("asm-1", "Assumption 1", method="symbolic", per_link=True)
def total_mass(run: Context) -> Verdict:
    r"""For each $y$, the function $f(\cdot; y)$ is a density: non-negative, with total mass 1."""
    return check(run.link, "assumption-1")


@claim("asm-2", "Assumption 2", method="symbolic", per_link=True)
def symmetry(run: Context) -> Verdict:
    r"""Swapping the two subjects changes nothing: $f(x; y) = f(-x; -y)$."""
    return check(run.link, "assumption-2")


@claim("asm-3", "Assumption 3", method="symbolic", per_link=True)
def losses_grow_rarer(run: Context) -> Verdict:
    r"""For each $x < 0$, $f(x; y)$ decreases in $y$ on the whole line, and tends to 0.

    Only the worst loss can grow rarer on the whole line. A narrow loss is likeliest when $y$ is
    moderately negative, so the paper's own Normal model, and its ordinal models with four or more
    levels, do not meet the assumption. The proofs use the limit and never this monotonicity, so the
    fault lies in the wording.
    """
    return checked(run.link, MONOTONE)


@claim("asm-3-repaired", "Assumption 3", method="symbolic", per_link=True)
def losing_grows_rarer(run: Context) -> Verdict:
    r"""The chance of a loss, $P_y(X < 0)$, decreases in $y$, and $f(x; y) \to 0$ for $x < 0$."""
    return check(run.link, MONOTONE_REPAIRED)


@claim("asm-4", "Assumption 4", method="symbolic", per_link=True)
def bounded_density(run: Context) -> Verdict:
    r"""For each $x$, $\sup_y f(x; y)$ is finite.

    This is automatic for discrete outcomes. On an interval it can fail at an end point, as
    $y e^{xy} / (2 \sinh y)$ does at $x = 1$; asking it for almost every $x$ would be enough.
    """
    return check(run.link, "assumption-4")


VALID = definition(
    "def-1",
    "Definition 1",
    """A link is valid if it meets Assumptions 1 to 4.

    As printed, this excludes the Normal model of Section 4.3, through Assumption 3.
    """,
    depends_on=["asm-1", "asm-2", "asm-3", "asm-4"],
)


@claim("rem-1", "Remark 1", method="exhaustion")
def likert_scale(run: Context, *, middle: int = 3) -> Verdict:
    r"""A five-point scale can be relabelled $-2, \dots, 2$.

    Swapping the subjects turns the answer $k$ into $6 - k$, which must become a change of sign.
    """

    def relabelled(answer: int) -> bool:
        return abs(answer - middle) <= 2 and (6 - answer) - middle == -(answer - middle)

    return exhaust(relabelled, ({"answer": k} for k in range(1, 6)), "answers", complete=True)


@claim("rem-2", "Remark 2", method="symbolic")
def symmetric_cdf(
    run: Context, *, mirror: Callable[[sp.Expr], sp.Expr] = lambda F: 1 - F
) -> Verdict:
    r"""A symmetric distribution function with $0 < \Phi < 1$ gives a valid link, with
    $f(1; y) = \Phi(y)$.

    The check uses only what defines such a function: its values F at $y$ and G at a larger $y$
    have F $\le$ G, its value at $-y$ is 1 - F, and it tends to 1. Validity does not bring
    log-concavity, which the Cauchy distribution lacks.
    """
    F, G, t = sp.symbols("F G t", positive=True)
    win, loss = F, 1 - F
    values = [F < 1, F <= G, G < 1]
    parts = {
        "Assumption 1, total mass": implies(values, sp.Eq(win + loss, 1, evaluate=False)),
        "Assumption 1, sign": implies(values, loss > 0),
        "Assumption 2": implies(values, sp.Eq(mirror(win), loss, evaluate=False)),
        "Assumption 3, decrease": implies(values, loss.subs(F, G) <= loss),
        "Assumption 3, limit as F rises to 1": tends_to(loss.subs(F, 1 - 1 / t), 0, t),
        "Assumption 4, a win": implies(values, win <= 1),
        "Assumption 4, a loss": implies(values, sp.Le(loss, 1, evaluate=False)),
    }
    return all_of(parts, "Each assumption follows from the properties of a distribution function.")


@claim("sec-2.2-conn", "Section 2.2, connectivity", method="asymptotic")
def too_sparse_to_connect(run: Context, *, share: sp.Expr = 1 / (1 + MARGIN)) -> Verdict:
    r"""If $p < (1 - \epsilon) \log n / n$ and $T = 1$, the graph is disconnected with probability
    tending to 1.

    The chance that no subject is isolated is bounded from the mean and the variance of their
    number, at the largest such $p$. This covers $T$ draws of each pair, with $Tp$ in place of $p$.
    So for $T > 1$ the best possible bound is $\log n / (Tn)$, a constant factor below the printed
    one.
    """
    n, T, E, r, chance = sp.symbols("n T mu r P", positive=True)
    p = share * sp.log(n) / (T * n)
    # E is the mean number of isolated subjects, and r = (1 - p)^-T.
    known = run.textbook.chebyshev(chance, E, variance=E + E**2 * r * (n - 1) / n - E**2)
    run.textbook.cite("isolated-vertices", "monotone-graphs")
    bound, log_miss = 1 / E + r - 1, sp.log(1 - p)
    in_n = bound.subs({E: sp.exp(sp.log(n) + T * (n - 1) * log_miss), r: sp.exp(-T * log_miss)})
    parts = {
        "None is isolated with chance at most 1/mu + r - 1": prove(chance <= bound, given=[known]),
        "That tends to 0": tends_to(in_n, 0, n),
    }
    return all_of(parts, "The chance that no subject is isolated has a bound that tends to 0.")

"""Section 3.2: the constants, the rate and Corollary 1"""

import sympy as sp

from chainproof import Verdict, as_link
from chainproof.claims import (
    Context,
    Vacuous,
    all_of,
    at_point,
    big_o,
    claim,
    definition,
    implies,
    same_order,
    tends_to,
)
from chainproof.links import x, y
from chainproof.symbolic import check, constants, prove
from chainproof_checks.chain_notation import (
    BETWEEN_THE_RATES,
    BOUNDED_LINKS,
    C2,
    C3,
    C4,
    PRINTED_RATE,
    REPAIRED_RATE,
    D,
    K,
    L,
    along,
    eps,
    last_threshold,
    r,
)
from chainproof_checks.link_facts import (
    STRICT,
    assume,
    finite,
    on_examples,
    positive,
    validity,
)

CONSTANTS = definition(
    "def-C234",
    "The constants $C^{(2)}$, $C^{(3)}$ and $C^{(4)}$",
    r"""$C^{(2)}$ is the supremum of $|g|$ over $|y| \le M$. $C^{(3)}$ and $C^{(4)}$ are the
    supremum and the infimum of $|g_2|$ over $|y| \le M + 1$.""",
    aliases=["rem-4"],
    depends_on=["def-2"],
)


@claim("eq-3.3", "Condition (3.3)", method="asymptotic", depends_on=["def-C234"])
def rate_matches_the_proof(run: Context, *, rate: sp.Expr = PRINTED_RATE) -> Verdict:
    r"""$\Delta_n = R \sqrt{\frac{\log n}{np} \frac{\log n}{\log np}}$, with
    $R = C^{(2)} C^{(3)} / (C^{(4)})^2$, has the order of the proof's last threshold $d_K$.

    $d_K$ is larger by $\sqrt{\log n / \log np}$: at $np = (\log n)^{5/2}$, $\Delta_n$ tends to 0
    while $d_K$ grows. The root sign may have been misread in this text, since Corollary 1 has the
    rate that the proof gives. The same applies to (3.6), (4.2) to (4.5) and (4.7).
    """
    parts = {
        "K = floor(2r) lies between r and 2r": implies([r >= 1, 2 * r - 1 < K], r < K),
        "r = log n/log np is unbounded": tends_to(along(BETWEEN_THE_RATES, r), sp.oo, L),
        "d_K/Delta": same_order(last_threshold(r, C2, C3, C4, eps), rate, r),
    }
    return all_of(parts, "d_K and Delta have the same order.")


@claim("eq-3.3-repaired", "Condition (3.3)", method="asymptotic", depends_on=["def-C234"])
def repaired_rate(run: Context, *, rate: sp.Expr = REPAIRED_RATE) -> Verdict:
    r"""$\Delta_n = R \sqrt{\frac{\log n}{np}} \frac{\log n}{\log np}$ has the order of $d_K$."""
    return rate_matches_the_proof(run, rate=rate).verdict


@claim(
    "cor-1", "Corollary 1", method="asymptotic", aliases=["eq-3.5"], depends_on=["thm-3.2-repaired"]
)
def bounded_range(run: Context, *, degree: sp.Expr = L**3) -> Verdict:
    r"""If $M$ is bounded and $np \gtrsim (\log n)^3$, then Theorem 3.2 applies, with a rate of at
    most $1 / \log \log n$.

    The constants are then bounded in $n$, though not constant. The rate of the proof is exactly
    of this order, which suggests that it is the one meant in (3.3); the printed one is smaller.
    """
    c = sp.Symbol("c", positive=True)
    sparsest = c * degree
    parts = {
        "(3.2) holds": tends_to(L / sparsest, 0, L),
        "The rate": same_order(along(sparsest, REPAIRED_RATE), 1 / sp.log(L), L),
        "A denser graph lowers it": prove(along(D, REPAIRED_RATE).diff(D) <= 0, {D: (2, sp.oo)}),
    }
    return all_of(parts, "The rate is of order 1/log log n at the sparsest graph allowed.")


@claim("rem-5", "Remark 5", method="symbolic", depends_on=["def-1", "def-C234"])
def bounded_outcomes(run: Context, *, gap: sp.Expr = sp.S.Zero) -> Verdict:
    r"""If the outcomes are bounded and $g$ and $g_2$ are continuous, then a strictly log-concave
    link has $C^{(2)}, C^{(3)} < \infty$ and $C^{(4)} > 0$.

    Bounded is not enough: the set must be closed too. Take $f \propto 1 / (1 + e^{-xy})$ on
    $0 < |x| \le 1$. Every set of outcomes that the paper lists is closed.
    """
    link = as_link("density = logistic(x*y); outcomes = {interval = 1}")
    size = sp.Symbol("size", positive=True)
    concave = {f"g_2 < 0 at x = {side}": prove(link.g_2(side) < 0, {}) for side in (size, -size)}
    # The single outcome 0, which is left out, has no bearing on validity.
    assume(validity(link) | concave)
    curvature = -link.g_2(x).subs(y, 0)
    return on_examples(
        all_of(
            {
                "C4 is at most the limit of |g_2(x; 0)| as x falls to the edge of A": at_point(
                    curvature > 0, {x: gap}
                )
            }
        )
    )


@claim(
    "rem-5-repaired",
    "Remark 5",
    method="ball-arithmetic",
    depends_on=["def-C234"],
    links=BOUNDED_LINKS,
)
def compact_outcomes(run: Context, *, premise: str = STRICT) -> Verdict:
    r"""If the set of outcomes is compact and $g$ and $g_2$ are continuous, then a strictly
    log-concave link has $C^{(2)}, C^{(3)} < \infty$ and $C^{(4)} > 0$.

    The constants are enclosed at $M = 1$.
    """
    if run.link.outcomes.kind not in ("finite", "interval"):
        raise Vacuous(f"The outcomes, {run.link.outcomes}, are not compact.")
    assume({premise: check(run.link, premise)})
    found = constants(run.link, 1)
    parts = {
        "C2": finite("C2", found.C2),
        "C3": finite("C3", found.C3),
        "C4": positive("C4", found.C4),
    }
    return on_examples(all_of(parts, "C2 and C3 are finite, and C4 is positive."))


@claim("rem-6", "Remark 6", method="asymptotic", depends_on=["cor-1", "sec-2.2-conn"])
def nearly_optimal_sparsity(run: Context, *, needed: sp.Expr = L**3) -> Verdict:
    r"""The degree that Corollary 1 needs exceeds $\log n$, that of connectivity, by no more than
    a power of $\log n$."""
    return big_o(sp.log(needed / L), sp.log(L), L)

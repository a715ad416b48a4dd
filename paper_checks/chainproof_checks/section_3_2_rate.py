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
from chainproof.symbolic import constants, prove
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
    order_of,
    r,
    spoken,
)
from chainproof_checks.link_facts import (
    DENSITY,
    MONOTONE,
    STRICT,
    assume,
    finite,
    positive,
    require,
    require_values,
)
from chainproof_checks.reasons import (
    explained,
    joined,
    naming,
    on_examples,
)

CONSTANTS = definition(
    "def-C234",
    "The constants C2, C3 and C4",
    r"""$C^{(2)}$ is the supremum of $|g|$ over $|y| \le M$. $C^{(3)}$ and $C^{(4)}$ are the
    supremum and the infimum of $|g_2|$ over $|y| \le M + 1$.""",
    aliases=["rem-4"],
    depends_on=["def-2"],
)


@claim("eq-3.3", "The rate in (3.3)", method="asymptotic", depends_on=["def-C234"])
def rate_matches_the_proof(run: Context, *, rate: sp.Expr = PRINTED_RATE) -> Verdict:
    r"""The proof's last threshold $d_K$ is $O(\Delta_n)$, as Section 7 says, for the rate
    $\Delta_n = R \sqrt{\frac{\log n}{np} \frac{\log n}{\log np}}$ of (3.3), where
    $R = C^{(2)} C^{(3)} / (C^{(4)})^2$.

    As a hypothesis, (3.3) is neither true nor false. What fails is that its rate is the one
    proved: at $np = (\log n)^{5/2}$, $\Delta_n$ tends to 0 while $d_K$ grows. The root sign may
    have been misread in this text, since Corollary 1 has the rate that the proof gives. The same
    applies to (3.6), (4.2) to (4.5) and (4.7).
    """
    d_K = last_threshold(r, C2, C3, C4, eps)
    comparison = explained(
        naming(big_o(d_K, rate, r), "d_K/Delta"),
        lambda _: (
            f"The proof's bound d_K is larger than this rate by a factor {order_of(d_K / rate, r)}"
            ", where r = log n/log np is unbounded. Probably a misprint, with the root sign "
            "drawn too far."
        ),
    )
    parts = {
        "K = floor(2r) lies between r and 2r": implies([r >= 1, 2 * r - 1 < K], r < K),
        "r = log n/log np is unbounded": tends_to(along(BETWEEN_THE_RATES, r), sp.oo, L),
        "d_K/Delta": comparison,
    }
    return joined(parts, "d_K is at most a constant times Delta.")


@claim("eq-3.3-repaired", "The rate in (3.3)", method="asymptotic", depends_on=["def-C234"])
def repaired_rate(run: Context, *, rate: sp.Expr = REPAIRED_RATE) -> Verdict:
    r"""$d_K = O(\Delta_n)$ for $\Delta_n = R \sqrt{\frac{\log n}{np}} \frac{\log n}{\log np}$."""
    return rate_matches_the_proof(run, rate=rate).verdict


@claim("cor-1", "Corollary 1", method="asymptotic", aliases=["eq-3.5"], depends_on=["thm-3.2"])
def bounded_range(run: Context, *, degree: sp.Expr = L**3) -> Verdict:
    r"""If $M$ and the constants are bounded and $np \gtrsim (\log n)^3$, then the largest error is
    almost surely at most of order $1 / \log \log n$."""
    return bounded_range_follows(run, degree=degree).verdict


@claim("cor-1-follows", "Corollary 1", method="asymptotic", depends_on=["thm-3.2"])
def bounded_range_follows(run: Context, *, degree: sp.Expr = L**3) -> Verdict:
    r"""If $M$ and the constants are bounded and $np \gtrsim (\log n)^3$, then (3.2) and (3.3) hold,
    and the rate of Theorem 3.2 is at most of order $1 / \log \log n$.

    The rate of the theorem's proof is exactly of this order, which suggests that it is the one
    meant in (3.3); the printed one is smaller. So the corollary also follows from the repaired
    theorem.
    """
    c = sp.Symbol("c", positive=True)
    sparsest = c * degree
    parts = {
        "(3.2) holds": tends_to(L / sparsest, 0, L),
        "The rate": same_order(along(sparsest, REPAIRED_RATE), 1 / sp.log(L), L),
        "The printed rate is no larger": implies([r >= 1], PRINTED_RATE**2 <= REPAIRED_RATE**2),
        "A denser graph lowers it": prove(along(D, REPAIRED_RATE).diff(D) <= 0, {D: (2, sp.oo)}),
    }
    return all_of(
        parts, "Theorem 3.2's rate is of order 1/log log n at the sparsest graph allowed."
    )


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
    require(link, *DENSITY, MONOTONE, "assumption-4")
    assume(concave)
    curvature = -link.g_2(x).subs(y, 0)
    at_the_edge = explained(
        naming(at_point(curvature > 0, {x: gap}), left_side="|g_2(x; 0)|", right_side=""),
        lambda _: (
            "The outcomes must be closed as well as bounded. f = logistic(x*y) on 0 < |x| <= 1 "
            f"meets every premise, but |g_2(x; 0)| = {spoken(curvature)}, so C4 = 0."
        ),
    )
    return on_examples(joined({"|g_2(x; 0)| stays positive at the edge of A": at_the_edge}))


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
    require(run.link, premise)
    require_values(run.link)
    found = constants(run.link, 1)
    parts = {
        "C2": finite("C2", found.C2),
        "C3": finite("C3", found.C3),
        "C4": positive("C4", found.C4),
    }
    return on_examples(all_of(parts, "C2 and C3 are finite, and C4 is positive."))


@claim("rem-6", "Remark 6", method="asymptotic", depends_on=["sec-2.2-conn"])
def nearly_optimal_sparsity(run: Context, *, needed: sp.Expr = L**3) -> Verdict:
    r"""The degree that Corollary 1 needs exceeds $\log n$, that of connectivity, by no more than
    a power of $\log n$."""
    power = {"The log of the ratio, over log log n": big_o(sp.log(needed / L), sp.log(L), L)}
    return all_of(power, f"The two differ by a factor {spoken(needed / L)}.")

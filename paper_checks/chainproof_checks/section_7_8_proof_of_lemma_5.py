"""Section 7: the proof of Lemma 5."""

import math

import sympy as sp

from chainproof import Verdict
from chainproof.chaining import overlap_bound
from chainproof.claims import Context, all_of, big_o, claim, implies, tends_to
from chainproof.symbolic import prove
from chainproof_checks.chain_growth import LAST_Q, MOST
from chainproof_checks.chain_notation import (
    BETWEEN_THE_RATES,
    C2,
    C3,
    C4,
    DENSE_ENOUGH,
    PRINTED_Q,
    REPAIRED_RATE,
    Z_CONSTANT,
    D,
    K,
    L,
    along,
    eps,
    k,
    kappa,
    last_threshold,
    n,
    order_of,
    p,
    q,
    r,
    s,
    spoken,
    threshold,
    under_printed_rate,
    z,
)
from chainproof_checks.reasons import (
    explained,
    for_all,
    joined,
    naming,
    with_evidence,
)
from chainproof_checks.section_7_6_lemma_4 import GROWTH, LOSS

root_D, log_D = sp.symbols("sqrt_D log_D", positive=True)
_Z = Z_CONSTANT * eps
PRINTED_LAST_Q = sp.Rational(19, 20)
_SIZES = (2000, 12_000, 10**6, 10**9)
_SCHEDULE = (kappa >= 1, K >= 2, 2 * r >= K)


def _allowed_share(lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """The right side of (7.6), in kappa = C3 / C4."""
    return (
        sp.cancel(overlap_bound(lower, upper, C3, C4, 6 * C2 * eps)).subs(C3, kappa * C4).cancel()
    )


_EARLY_SHARE = _allowed_share(threshold(k, C2, C4, eps), threshold(k + 1, C2, C4, eps))
_LAST_SHARE = _allowed_share(threshold(K - 1, C2, C4, eps), last_threshold(K, C2, C3, C4, eps))


@claim("lem-5-q", "Lemma 5's shares", method="symbolic")
def early_shares(run: Context, *, share: sp.Expr = PRINTED_Q) -> Verdict:
    r"""For $k < K$, the share $q_k = 1 / (4 \kappa r)$ satisfies (7.6), where $\kappa = C_3 / C_4$
    and $r = \log n / \log np$.
    """
    return all_of(
        {
            "k <= K - 2": implies([*_SCHEDULE, k <= K - 2], share <= _EARLY_SHARE),
            "k = K - 1": implies(_SCHEDULE, share <= _LAST_SHARE),
        },
        "The share is within the bound of (7.6) at every step.",
    )


@claim("lem-5-qK", "Lemma 5's last share", method="symbolic", depends_on=["eq-7.6", "lem-4"])
def last_share(run: Context, *, share: sp.Expr = PRINTED_LAST_Q) -> Verdict:
    r"""(7.6) allows the share $19/20$ at the last step. With it and $z \le 1/20$, Lemma 4 takes a
    set $B_{K-1}$ of size $1/p$ to $|B_K| > n/2$.

    The lemma lists this share at $k = K$, where $k = K - 1$ is meant, but its proof says to use it
    for this step.
    """
    loss = LOSS.subs({q: share, s: 1 / p})
    parts = {
        "(7.6) allows it": implies(_SCHEDULE, share <= _LAST_SHARE),
        "Lemma 4 passes n/2": implies([20 * z <= 1], MOST * n - loss > n / 2),
    }
    return all_of(parts, "(7.6) allows this share, and with it Lemma 4's bound is above n/2.")


@claim(
    "lem-5-qK-repaired", "Lemma 5's last share", method="symbolic", depends_on=["lem-4-repaired"]
)
def last_share_repaired(run: Context, *, share: sp.Expr = LAST_Q) -> Verdict:
    r"""The share $q_{K-1} = 39/40$ satisfies (7.6). With it and $z \le 1/20$, the repaired
    Lemma 4's bound for $\lceil 1/p \rceil$ members of $B_{K-1}$ is above $n/2$.

    The paper takes $1/p$ to be whole. Without that, $19/20$ is not quite enough: for $p$ just
    below 1, rounding $1/p$ up doubles the loss.
    """
    rounded_up = [p <= 1, s < 1 / p + 1, 20 * z <= 1]
    return all_of(
        {
            "(7.6) allows it": implies(_SCHEDULE, share <= _LAST_SHARE),
            "z is small": implies(DENSE_ENOUGH, 20 * _Z <= 1),
            "Lemma 4 passes n/2": implies(rounded_up, MOST * n - LOSS.subs(q, share) > n / 2),
        },
        "(7.6) allows this share, and with it Lemma 4's bound is above n/2.",
    )


@claim("eq-7.19", "Equation (7.19)", method="symbolic")
def early_sets_are_small(run: Context, *, last: sp.Expr = K - 3) -> Verdict:
    r"""For $k \le K - 3$, $(np)^{k/2} \le (np)^{(K-3)/2} \le (np^3)^{-1/2}$.

    It is checked in logarithms, with $\log n = r \log np$.
    """
    log_n = r * log_D
    log_p = log_D - log_n
    return implies([2 * r >= K, k <= last], k * log_D / 2 <= -(log_n + 3 * log_p) / 2)


@claim("eq-7.20", "Equation (7.20)", method="asymptotic", depends_on=["lem-4", "eq-7.19"])
def induction_step(run: Context, *, bracket: sp.Expr = sp.S.One) -> Verdict:
    r"""With $s = (np)^{k/2}$, Lemma 4's bound is at least $(q_k - 2z) s np - s \sqrt{np^3}$.

    A bracket closes too early in the second line, perhaps in transcription. The third line is
    right. The failure is shown with Lemma 5's own $q_k$ at $k = K - 3$, for $np = r^4$ and
    $n = (np)^r$ with $r = 2, 3, \ldots$, which meets (3.3) in either reading.
    """
    first_line = (1 - z) * (1 - s * p) * s * D - LOSS.subs(n, D / p)
    # Both sides are divided by s np.
    shortfall = sp.expand(q - 2 * z - first_line / (s * D))
    allowance = bracket * p / sp.sqrt(D)
    setting = {q: PRINTED_Q, z: _Z, s: 1 / (p * sp.sqrt(D))}
    sequence = {eps: sp.sqrt(r * sp.log(D) / D), p: D ** (1 - r)}
    ratio = (shortfall / allowance).subs(setting).subs(sequence).subs(D, r**4)
    admissible = tends_to(REPAIRED_RATE.subs(sequence).subs(D, r**4), 0, r)
    comparison = explained(
        naming(big_o(ratio, sp.S.One, r), "what line 1 loses, over what line 2 allows,"),
        lambda _: (
            "A bracket in line 2 closes too early, probably a misprint: its last term lacks the "
            "factor (np)^((k+1)/2). As printed, line 2 exceeds line 1 at k = K - 3 for np = r^4 "
            "and all large r = log n/log np."
        ),
    )
    name = "The shortfall of line 1 from (q - 2z) s np, over line 2's last term"
    return joined({"np = r^4 meets (3.3)": admissible, name: comparison})


@claim("eq-7.16-follows", "Equation (7.16)", method="asymptotic", depends_on=["eq-3.3", "eq-7.20"])
def step_has_room(run: Context, *, degree: sp.Expr = BETWEEN_THE_RATES) -> Verdict:
    r"""Condition (3.3) makes $(q_k - 2z) \sqrt{np}$ large, as the last line of (7.20) needs.

    With $r$ under the root in (3.3), it allows densities at which $z$ is far above $q_k$. With $r$
    outside the root, the step is right.
    """
    room = along(degree, (PRINTED_Q - 2 * _Z) * sp.sqrt(D))
    return under_printed_rate(
        degree,
        "(q - 2z) sqrt(np)",
        tends_to(room, sp.oo, L),
        lambda sequence: (
            f"The induction needs q > 2z, but (3.3) as printed allows {sequence}, where z/q grows "
            f"like {order_of(along(degree, _Z / PRINTED_Q))}. This comes from the probable "
            "misprint in (3.3)."
        ),
    )


@claim("eq-7.20-repaired", "Equation (7.20)", method="symbolic", depends_on=["lem-4-repaired"])
def induction_step_repaired(run: Context, *, factor: sp.Expr = root_D) -> Verdict:
    r"""Let $100 \kappa r \varepsilon \le 1$ and $k \le K - 2$. If $|B_k| \ge t$ and
    $t \le 1 / (p \sqrt{np})$, then the repaired Lemma 4's bound on $|B_{k+1}|$, for
    $\lceil t \rceil$ members of $B_k$, is at least $t \sqrt{np}$.
    """
    t = sp.Symbol("t", positive=True)
    room = (q - 2 * z) * root_D >= 2
    growth = GROWTH.subs(n, root_D**2 / p)
    # eps sqrt(np) = sqrt(log n).
    setting = [*DENSE_ENOUGH, eps * root_D >= 1, sp.Eq(q, PRINTED_Q), sp.Eq(z, _Z)]
    given = [*setting, t <= s, s - 1 <= t, t * p * root_D <= 1]
    verdict = prove(growth >= t * factor, given=given, steps={"q is well above z": room})
    return for_all(verdict, "such t")


@claim("eq-7.17-follows", "Equation (7.17)", method="asymptotic", depends_on=["eq-7.16"])
def reach_by_nesting(run: Context, *, last_step: sp.Expr = K - 2) -> Verdict:
    r"""(7.16) at $k = K - 2$, with $B_{K-2} \subset B_{K-1}$, gives $|B_{K-1}| \ge 1/p$.

    That needs $(np)^{(K-2)/2} \ge 1/p$, but the floor in $K$ loses up to $\sqrt{np}$. For
    $np = n^{3/5}$, $K$ is 3 at every $n$, and $n^{3/10}$ stands against $n^{2/5}$.
    """
    power = sp.Rational(3, 5)
    known = D ** (last_step.subs(K, sp.floor(2 / power)) / 2)
    needed, given = along(n**power, 1 / p), along(n**power, known)
    verdict = under_printed_rate(
        n**power,
        "1/p over the size that (7.16) gives",
        big_o(needed, given, L),
        lambda sequence: (
            f"The floor in K loses too much: for {sequence}, (7.16) gives {spoken(given)} members, "
            f"and (7.17) needs 1/p = {spoken(needed)}."
        ),
    )
    return with_evidence(verdict, {"at np = (log n)^3": list(map(_known_and_needed, _SIZES))})


def _known_and_needed(n: int) -> dict[str, float]:
    degree = math.log(n) ** 3
    K = math.floor(2 * math.log(n, degree))
    return {"n": n, "K": K, "(np)^((K-2)/2)": degree ** (K / 2 - 1), "1/p": n / degree}

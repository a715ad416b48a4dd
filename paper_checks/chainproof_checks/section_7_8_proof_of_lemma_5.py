"""Section 7: the proof of Lemma 5."""

import math

import sympy as sp

from chainproof import Verdict
from chainproof.chaining import overlap_bound
from chainproof.claims import Context, all_of, big_o, claim, implies, tends_to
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
    joined,
    with_evidence,
)
from chainproof_checks.section_7_5_lemma_3 import MOST
from chainproof_checks.section_7_6_lemma_4 import GROWTH, LOSS

root_D, log_D = sp.symbols("sqrt_D log_D", positive=True)
_Z = Z_CONSTANT * eps
_LAST_Q = sp.Rational(39, 40)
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
def last_share(run: Context, *, share: sp.Expr = PRINTED_Q) -> Verdict:
    r"""With the shares as printed, which put $19/20$ at $k = K$, Lemma 4 takes a set $B_{K-1}$ of
    size $1/p$ to $|B_K| > n/2$.

    The index is off by one. The last step uses $q_{K-1}$, and $q_K$ would need a $d_{K+1}$. The
    check takes the kindest case, $z = 0$, so the failure does not depend on $n$.
    """
    loss = LOSS.subs({q: share, z: 0, s: 1 / p})
    return explained(
        implies([kappa >= 1, r >= 1], sp.Gt(MOST - loss / n, sp.S.Half, evaluate=False)),
        lambda _: (
            "The share 19/20 is put at k = K, but the last step uses that of K - 1, probably a "
            "slip of the index. With the printed one, Lemma 4 gives at best |B_K| > "
            f"{float((MOST - loss / n).subs({kappa: 1, r: 1})):g} n."
        ),
    )


@claim(
    "lem-5-qK-repaired", "Lemma 5's last share", method="symbolic", depends_on=["lem-4-repaired"]
)
def last_share_repaired(run: Context, *, share: sp.Expr = _LAST_Q) -> Verdict:
    r"""The share $q_{K-1} = 39/40$ satisfies (7.6). With it and $z \le 1/20$, the repaired
    Lemma 4's bound for $\lceil 1/p \rceil$ members of $B_{K-1}$ is above $n/2$.

    Moving $19/20$ to $k = K - 1$ is not quite enough: for $p$ just below 1, rounding $1/p$ up
    doubles the loss.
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
        big_o(ratio, sp.S.One, r),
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
    return all_of(
        {
            # eps sqrt(np) = sqrt(log n).
            "q is well above z": implies(
                [*DENSE_ENOUGH, eps * root_D >= 1], room.subs({q: PRINTED_Q, z: _Z})
            ),
            "Lemma 4 at s = ceil(t)": implies(
                [room, t <= s, s - 1 <= t, t * p * root_D <= 1], growth >= t * factor
            ),
        },
        "Given Lemma 4, the step multiplies the size by sqrt(np).",
    )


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
            f"and (7.17) needs 1/p = {spoken(needed)}. One more step of growth is missing."
        ),
    )
    return with_evidence(verdict, {"at np = (log n)^3": list(map(_known_and_needed, _SIZES))})


def _known_and_needed(n: int) -> dict[str, float]:
    degree = math.log(n) ** 3
    K = math.floor(2 * math.log(n, degree))
    return {"n": n, "K": K, "(np)^((K-2)/2)": degree ** (K / 2 - 1), "1/p": n / degree}


@claim("eq-7.17-repaired", "Equation (7.17)", method="symbolic", depends_on=["eq-7.20-repaired"])
def one_more_expansion(run: Context, *, start: sp.Expr = K - 2) -> Verdict:
    r"""By (7.16), $B_{K-2}$ has more than $t = 1 / (p \sqrt{np})$ members, so one more step of the
    repaired induction gives $|B_{K-1}| \ge 1/p$.

    For $K = 2$, $t$ is below 1, and the step starts from $\alpha$ alone.
    """
    log_t = (r - 1) * log_D - log_D / 2
    return all_of(
        {
            "In logarithms, (7.16) reaches t": implies([2 * r - 1 < K], start * log_D / 2 > log_t),
            "The step from t": induction_step_repaired(run).verdict,
        },
        "Given (7.16) and Lemma 4, one more step reaches 1/p.",
    )

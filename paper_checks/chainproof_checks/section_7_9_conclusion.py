"""Section 7: from the sets to the theorem."""

from collections.abc import Sequence

import sympy as sp

from chainproof import Status, Verdict
from chainproof.claims import (
    Claim,
    Context,
    Finding,
    all_of,
    big_o,
    claim,
    for_large_n,
    implies,
    in_prose,
    tends_to,
)
from chainproof.symbolic import prove
from chainproof_checks.any_graph import G, e
from chainproof_checks.chain_instances import (
    Cases,
    Instance,
    instances,
    on_fits,
    require_bounded_score,
)
from chainproof_checks.chain_notation import (
    BETWEEN_THE_RATES,
    BOUNDED_LINKS,
    C2,
    C3,
    C4,
    PRINTED_RATE,
    REPAIRED_RATE,
    K,
    L,
    along,
    eps,
    last_threshold,
    n,
    order_of,
    r,
    under_printed_rate,
)
from chainproof_checks.chain_thresholds import chain_in_window, from_which_n
from chainproof_checks.reasons import for_all, restated, verdicts_on, with_evidence
from chainproof_checks.section_7_4_likelihood_score import score_is_small
from chainproof_checks.section_7_4_proof_of_lemma_2 import local_overlap_repaired
from chainproof_checks.section_7_5_lemma_3 import all_sets_expand, degrees_with_constant
from chainproof_checks.section_7_6_lemma_4 import one_step_from_a_subset
from chainproof_checks.section_7_7_lemma_5 import sets_grow_repaired

spread, d_K = sp.symbols("spread d_K", nonnegative=True)
top, bottom, error = sp.symbols("e_max e_min e_i", real=True)
_LAST = last_threshold(K, C2, C3, C4, eps)
# The floor of 2r is above 2r - 1.
_LAST_AT_LEAST = _LAST.subs(K, 2 * r - 1)


@claim("eq-7.1", "Equation (7.1)", method="symbolic", depends_on=["eq-3.1"])
def spread_bounds_error(run: Context, *, first_error: sp.Expr = sp.S.Zero) -> Verdict:
    r"""As $\hat u_1 = u_1$, the spread $\max_i e_i - \min_i e_i$ of the errors $e = \hat u - u$
    bounds $\|\hat u - u\|_\infty$.
    """
    premises = [bottom <= first_error, first_error <= top, bottom <= error, error <= top]
    return all_of(
        {
            "Above": implies(premises, error <= top - bottom),
            "Below": implies(premises, -error <= top - bottom),
        },
        "One error is 0, so none is larger in size than the spread.",
    )


@claim("eq-7.21", "Equation (7.21), the first inequality", method="symbolic")
def chains_meet(run: Context, *, more_than: sp.Expr = G.n / 2) -> Verdict:
    r"""If $B_K$ and $C_K$ each have more than $n/2$ members, they meet, and the spread of the
    errors is at most $2 d_K$.

    This is the first inequality of (7.21). The second, that the event has chance $1 - 12 n^{-2}$,
    is Lemma 5 for both chains. The printed equation omits the bars of $|B_K|$ and $|C_K|$.
    """
    B, C = G.where(lambda j: top - e[j] <= d_K), G.where(lambda j: bottom - e[j] >= -d_K)
    meet = {"the sets meet": G.some(lambda j: B.has(j) & C.has(j))}
    given = [B.size > more_than, C.size > more_than]
    return for_all(prove(top - bottom <= 2 * d_K, given=given, steps=meet), "vector of errors")


@claim(
    "eq-7.5",
    "Equation (7.5), for Lemma 5's thresholds",
    method="asymptotic",
    depends_on=["eq-3.3"],
    links=BOUNDED_LINKS,
)
def thresholds_vanish(run: Context, *, degree: sp.Expr = BETWEEN_THE_RATES) -> Finding:
    r"""Under (3.3), Lemma 5's $d_K$ tends to 0, as Lemma 2 requires.

    As printed, (3.3) has $r = \log n / \log np$ under the root, and $d_K$ has it outside. A root
    sign may have been extended in transcription: the rate of Corollary 1 fits $r$ outside.
    """
    require_bounded_score(run.link)
    window = chain_in_window(run.link)
    last = along(degree, _LAST_AT_LEAST)
    verdict = under_printed_rate(
        degree,
        "d_K",
        tends_to(last, 0, L),
        lambda sequence: (
            f"(3.3) as printed allows {sequence}, where d_K grows like {order_of(last)} and does "
            "not tend to 0. This comes from the probable misprint in (3.3)."
        ),
    )
    return Finding(
        verdict,
        bites_from_n=window.earliest(),
        holds_from_n=from_which_n(window),
    )


@claim("eq-7.5-repaired", "Equation (7.5), for Lemma 5's thresholds", method="symbolic")
def thresholds_vanish_repaired(run: Context, *, rate: sp.Expr = REPAIRED_RATE) -> Verdict:
    r"""With $\Delta = r \varepsilon C_2 C_3 / C_4^2$, $d_K \le 960 \Delta$. So $d_K$ tends to 0 if
    $\Delta$ does.
    """
    return implies([2 * r >= K], 960 * rate >= _LAST)


@claim(
    "eq-7.2",
    "Equation (7.2)",
    method="instances",
    depends_on=["lem-5", "eq-7.21"],
    links=BOUNDED_LINKS,
)
def spread_is_small(run: Context, *, scale: float = 1) -> Finding:
    r"""For large $n$, with probability $1 - 12 n^{-2}$, the spread of the errors is $O(\Delta)$.

    The bound that the proof reaches is $2 d_K$, and only once $d_K \le 1$. No simulation can
    resolve a chance of $n^{-2}$.
    """
    require_bounded_score(run.link)
    return spread_within_bound(run, scale)


def spread_within_bound(run: Context, scale: float) -> Finding:
    """Compare the spread with 2 d_K, times `scale`. A case counts only where d_K <= 1."""

    def cases(draw: Instance) -> Cases:
        return [{"spread": draw.errors.spread, "d_K": scale * draw.schedule.d[-1]}]

    draws = instances(run)
    verdict = on_fits(draws, spread <= 2 * d_K, cases, informative=d_K <= 1)
    bound, seen = 2 * scale * draws[0].schedule.d[-1], max(draw.errors.spread for draw in draws)
    remark = (
        f"At n = {draws[0].n:,} the proof's bound is {bound:,.0f}, and the errors span {seen:.2g}."
    )
    if verdict.status is Status.VACUOUS:
        verdict = restated(verdict, "The proof applies only once its bound is at most 2.")
    verdict = with_evidence(verdict, {"bound": bound, "spread": seen}, remark)
    return Finding(for_large_n(verdict), bites_from_n=chain_in_window(run.link).earliest())


@claim("eq-7.2-follows", "Equation (7.2)", method="asymptotic", depends_on=["eq-3.3", "eq-7.21"])
def bound_has_the_rate(run: Context, *, rate: sp.Expr = PRINTED_RATE) -> Verdict:
    r"""The proof's bound $2 d_K$ is $O(\Delta)$, for the $\Delta$ of (3.3).

    It is larger by a factor of order $\sqrt r$, even at the density of Corollary 1. The printed
    probability also leaves out the chance that no estimate exists.
    """
    last, claimed = along(L**3, _LAST_AT_LEAST), along(L**3, rate)
    return under_printed_rate(
        L**3,
        "d_K over the rate",
        big_o(last, claimed, L),
        lambda sequence: (
            f"For {sequence}, the proof's bound is {order_of(last / claimed)} times the rate "
            "printed in (3.3), whose root sign is probably misprinted."
        ),
    )


CHAIN = (
    degrees_with_constant,
    score_is_small,
    local_overlap_repaired,
    all_sets_expand,
    one_step_from_a_subset,
    sets_grow_repaired,
    chains_meet,
    thresholds_vanish_repaired,
)


@claim(
    "eq-7.2-repaired",
    "Equation (7.2)",
    method="symbolic",
    depends_on=[step.id for step in CHAIN],
    links=BOUNDED_LINKS,
)
def spread_is_small_repaired(run: Context, *, steps: Sequence[Claim] = CHAIN) -> Verdict:
    r"""Let $np > 1$, $100 \kappa r \varepsilon \le 1$ and $d_K \le 1$. With probability
    $1 - 6n^{-3}$, the estimate exists and the spread of the errors is at most
    $2 d_K \le 1920 \Delta$, where $\Delta = r \varepsilon C_2 C_3 / C_4^2$.

    The events of (7.15), (7.24) and Lemma 3 serve every $k$ and both chains. The estimate exists
    on them, so that (3.2) is not needed.
    """
    require_bounded_score(run.link)
    chance = sp.Symbol("P", real=True)
    any_fails = run.textbook.union_bound(chance, [1 / n**4, 3 / n**3, 1 / n**3])
    pieces = verdicts_on(run, steps) | {
        "The chances": implies([any_fails, n >= 1], chance <= 6 / n**3)
    }
    joins = "that the estimate exists on the three events, and that each lemma feeds the next."
    return in_prose(pieces, joins)

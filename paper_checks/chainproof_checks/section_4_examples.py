"""Sections 4.1 and 4.2: binary and ordinal outcomes"""

from collections.abc import Sequence

import sympy as sp

from chainproof import Status, Verdict, as_link
from chainproof.claims import Claim, Context, Undecidable, all_of, big_o, claim, implies
from chainproof.links import y
from chainproof.symbolic import M, prove, rate_factor
from chainproof_checks.chain_notation import eps, order_of, r, spoken
from chainproof_checks.link_facts import (
    MONOTONE,
    MONOTONE_REPAIRED,
    constant,
    covered,
)
from chainproof_checks.reasons import (
    explained,
    joined,
    naming,
    on_examples,
)

LOGIT, PROBIT = "bradley-terry", "thurstone-mosteller"
LOGIT_FACTOR, PROBIT_FACTOR, DAVIDSON_FACTOR = sp.exp(2 * M), M * sp.exp(M**2), sp.exp(M)
DERIVED_PROBIT_FACTOR, NARROW_PROBIT_FACTOR = sp.exp(M**2 + 2 * M) / M, sp.exp(M**2) / M
# Each with its thresholds or weights left free.
LEVELS = (4, 5, 7)
ORDINAL_LOGITS = [
    f"{family}:levels={levels}"
    for family in ("cumulative-logit", "adjacent-categories")
    for levels in LEVELS
]
ORDINAL_PROBITS = [f"cumulative-probit:levels={levels}" for levels in LEVELS]


def _theorem_gives(spec: str, factor: sp.Expr) -> Verdict:
    """Theorem 3.2 applies with this factor as M grows, for every value of the link's parameters."""
    if (derived := rate_factor(as_link(spec))) is None:
        raise Undecidable(f"The order of C2 C3/C4^2 was not found for {spec}.")
    order = explained(
        naming(big_o(derived, factor, M), "the theorem's factor over the corollary's"),
        lambda _: (
            f"Theorem 3.2 gives a factor of order {spoken(derived)}, which is "
            f"{order_of(derived / factor, M)} times the corollary's {spoken(factor)}."
        ),
    )
    parts = {
        "The premises": covered(spec),
        f"C2 C3/C4^2 over {spoken(factor)}": order,
        "The corollary's hypothesis implies (3.2)": _upsets_suffice(spec, factor**2),
    }
    because = f"The link meets the premises of Theorem 3.2, with C2 C3/C4^2 = O({spoken(factor)})."
    return joined(parts, because)


def _upsets_suffice(spec: str, bound: sp.Expr) -> Verdict:
    """1/(1 - C1) = O(bound). With the square of a rate's factor, that rate's limit gives (3.2)."""
    return big_o(1 / (1 - constant(spec, "C1")), bound, M)


@claim(
    "eq-4.1",
    "Section 4.1, validity",
    method="symbolic",
    aliases=["sec-4.1-valid"],
    depends_on=["def-2"],
)
def binary_links_are_covered(run: Context, *, models: Sequence[str] = (LOGIT, PROBIT)) -> Verdict:
    """The Bradley-Terry and Thurstone-Mosteller links are valid and strictly log-concave."""
    return covered(*models)


def _corollary(
    number: int, equation: str, spec: str, model: str, printed: sp.Expr, words: str, note: str = ""
) -> tuple[Claim, Claim]:
    """The corollary, which is proved only if Theorem 3.2 is, and its step from that theorem."""

    def check(run: Context, *, factor: sp.Expr = printed) -> Verdict:
        return _theorem_gives(spec, factor)

    title = f"Corollary {number}"
    check.__doc__ = (
        f"For {model}, the MLE is consistent at the rate of (3.3) with the factor {words}."
    )
    whole = claim(
        f"cor-{number}", title, method="asymptotic", aliases=[equation], depends_on=["thm-3.2"]
    )(check)
    check.__doc__ = f"For {model}, Theorem 3.2 gives its rate with the factor {words}.\n\n{note}"
    return whole, claim(f"{whole.id}-follows", title, method="asymptotic", depends_on=["thm-3.2"])(
        check
    )


bradley_terry_rate, bradley_terry_rate_follows = _corollary(
    2, "eq-4.2", LOGIT, "Bradley-Terry", LOGIT_FACTOR, "$e^{2M}$"
)


@claim(
    "cor-3",
    "Corollary 3",
    method="asymptotic",
    aliases=["eq-4.3"],
    depends_on=["thm-3.2", "cor-3-follows"],
)
def probit_rate(run: Context, *, factor: sp.Expr = PROBIT_FACTOR) -> Verdict:
    r"""For Thurstone-Mosteller, the MLE is consistent at the rate of Theorem 3.2 with the factor
    $M e^{M^2}$.

    $M$ is read as at least 1, since this factor would promise no error at all at $M = 0$. A bound
    up to an unknown constant cannot be tested at a finite size, so only a proof decides it.
    """
    derivation = _theorem_gives(PROBIT, factor)
    if derivation.status is Status.REFUTED:
        raise Undecidable(f"{derivation.reason} That leaves the corollary open, and not false.")
    return derivation


@claim("cor-3-follows", "Corollary 3", method="asymptotic", depends_on=["def-C234", "eq-4.1"])
def probit_rate_follows(run: Context, *, factor: sp.Expr = PROBIT_FACTOR) -> Verdict:
    r"""For Thurstone-Mosteller, $C^{(2)} C^{(3)} / (C^{(4)})^2 = O(M e^{M^2})$.

    The curvature is bounded on $|y| \le M + 1$, not $|y| \le M$, and with Gaussian tails that
    costs a factor of about $e^{2M}$.
    """
    return _theorem_gives(PROBIT, factor)


@claim("cor-3-repaired", "Corollary 3", method="asymptotic", depends_on=["thm-3.2-repaired"])
def probit_rate_repaired(run: Context, *, factor: sp.Expr = DERIVED_PROBIT_FACTOR) -> Verdict:
    r"""For Thurstone-Mosteller and $M \ge 1$, the MLE is consistent at the rate of the repaired
    Theorem 3.2 with the factor $e^{M^2 + 2M} / M$."""
    return _theorem_gives(PROBIT, factor)


@claim(
    "cor-3-repaired-follows", "Corollary 3", method="asymptotic", depends_on=["thm-3.2-repaired"]
)
def probit_rate_repaired_follows(
    run: Context, *, factor: sp.Expr = DERIVED_PROBIT_FACTOR
) -> Verdict:
    r"""For Thurstone-Mosteller and $M \ge 1$, the repaired Theorem 3.2 gives the factor
    $e^{M^2 + 2M} / M$."""
    return _theorem_gives(PROBIT, factor)


@claim(
    "cor-3-window",
    "Corollary 3, on a narrower window",
    method="asymptotic",
    depends_on=["def-C234"],
)
def probit_factor_when_narrow(run: Context, *, narrow: sp.Expr = NARROW_PROBIT_FACTOR) -> Verdict:
    r"""With the curvature bounded on $|y| \le M + 1/M$, Thurstone-Mosteller's
    $C^{(2)} C^{(3)} / (C^{(4)})^2$ is $O(e^{M^2} / M)$, and $M$ times that is within the printed
    factor.

    This suggests how Corollary 3 can be kept as printed: by a theorem for that window, which would
    need $d_K \le 1/M$. No claim here states that theorem.
    """
    # The closed forms of C3 and C4 are for the window M + 1.
    C3, C4 = (constant(PROBIT, name).subs(M, M + 1 / M - 1) for name in ("C3", "C4"))
    parts = {
        "The factor": big_o(constant(PROBIT, "C2") * C3 / C4**2, narrow, M),
        "M times it": big_o(M * narrow, PROBIT_FACTOR, M),
    }
    return all_of(parts, f"On that window the factor is O({spoken(narrow)}).")


@claim(
    "sec-4.1-implies",
    "Section 4.1, (3.3) includes (3.2)",
    method="asymptotic",
    depends_on=["eq-3.2"],
)
def rate_implies_existence(run: Context, *, power: sp.Expr | int = 2) -> Verdict:
    r"""For both binary links, the hypothesis of the corollary implies (3.2).

    The quantity in (3.2) is of order $\varepsilon^2 / (1 - C^{(1)})$, with
    $\varepsilon^2 = \log n / np$, and that is $O(\Delta^2)$. For Thurstone-Mosteller, read $M$ as
    at least 1.
    """
    parts = {"eps^2 <= eps^2 r": implies([r >= 1], eps**2 <= eps**2 * r)}
    for spec, factor in ((LOGIT, LOGIT_FACTOR), (PROBIT, PROBIT_FACTOR)):
        parts[spec] = _upsets_suffice(spec, factor**power)
    return all_of(parts, "1/(1 - C1) is at most a constant times the square of the factor.")


@claim("sec-4.2-valid", "Section 4.2, validity", method="symbolic", depends_on=["asm-3", "def-2"])
def ordinal_logits_are_covered(run: Context, *, third: str = MONOTONE) -> Verdict:
    """The cumulative-link and adjacent-categories models are valid and strictly log-concave.

    With four or more levels, the chance of a narrow loss rises and then falls, against
    Assumption 3. Log-concavity does hold.
    """
    return on_examples(covered(*ORDINAL_LOGITS, third=third))


@claim(
    "sec-4.2-valid-repaired",
    "Section 4.2, validity",
    method="symbolic",
    depends_on=["asm-3-repaired", "def-2"],
)
def ordinal_logits_once_repaired(run: Context, *, third: str = MONOTONE_REPAIRED) -> Verdict:
    """With the repaired Assumption 3, the cumulative-logit and adjacent-categories models are
    valid and strictly log-concave."""
    return ordinal_logits_are_covered(run, third=third).verdict


@claim("sec-4.2-reduce", "Section 4.2, three outcomes", method="symbolic")
def three_levels(run: Context, *, scale: int = 1) -> Verdict:
    r"""With three outcomes, the cumulative-logit model is Rao-Kupper's, and the
    adjacent-categories model is Davidson's.

    Here $\theta = e^{\tau_1}$ and $\theta = w_0$. Level $k$ has the weight $w_k e^{ky/2}$; with
    $e^{ky}$ instead, the scores are halved.
    """
    parts = {}
    for family, model, theta in (
        ("cumulative-logit", "rao-kupper", sp.exp),
        ("adjacent-categories", "davidson", sp.Id),
    ):
        general, special = as_link(f"{family}:levels=3"), as_link(model)
        renamed = {special.parameters[0].symbol: theta(general.parameters[0].symbol), y: scale * y}
        for outcome in general.outcomes.values:
            same = sp.Eq(general.density(outcome), special.density(outcome).xreplace(renamed))
            parts[f"{model}, x = {outcome}"] = prove(same, {})
    return all_of(parts, "The densities are identical, for every value of the parameter.")


rao_kupper_rate, rao_kupper_rate_follows = _corollary(
    4, "eq-4.4", "rao-kupper", r"Rao-Kupper with any fixed $\theta > 1$", LOGIT_FACTOR, "$e^{2M}$"
)
davidson_rate, davidson_rate_follows = _corollary(
    5,
    "eq-4.5",
    "davidson",
    r"Davidson with any fixed $\theta > 0$",
    DAVIDSON_FACTOR,
    "$e^M$",
    r"For a large $\theta$ this order sets in late, since the curvature is then least at $y = 0$.",
)


@claim("rem-8", "Remark 8", method="symbolic", depends_on=["asm-3", "def-2"])
def ordinal_probits_are_covered(run: Context, *, third: str = MONOTONE) -> Verdict:
    r"""The ordinal extensions of Thurstone-Mosteller are covered, since $\Phi$ is log-concave.

    With four or more levels they fail Assumption 3. Also, the middle levels are log-concave
    because the normal density is, which does not follow from the same property of $\Phi$.
    """
    return on_examples(covered(*ORDINAL_PROBITS, third=third))


@claim("rem-8-repaired", "Remark 8", method="symbolic", depends_on=["asm-3-repaired", "def-2"])
def ordinal_probits_once_repaired(run: Context, *, third: str = MONOTONE_REPAIRED) -> Verdict:
    """With the repaired Assumption 3, the cumulative-probit models are valid and strictly
    log-concave."""
    return ordinal_probits_are_covered(run, third=third).verdict

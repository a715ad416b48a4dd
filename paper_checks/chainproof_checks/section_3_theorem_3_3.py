"""Section 3.3: unbounded outcomes and Theorem 3.3"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof import Verdict, as_link
from chainproof.claims import (
    Context,
    Finding,
    all_of,
    at_point,
    claim,
    for_large_n,
    in_prose,
    on_instances,
)
from chainproof.links import x, y
from chainproof.symbolic import check, prove
from chainproof_checks.chain_instances import enclosure, instances
from chainproof_checks.chain_thresholds import chain_in_window, dense_enough, from_which_n
from chainproof_checks.link_facts import (
    DENSITY,
    MONOTONE,
    MONOTONE_REPAIRED,
    REPAIRED_PREMISES,
    STRICT,
    assume,
    checked,
    infinite,
    require,
    require_values,
)
from chainproof_checks.reasons import (
    for_all,
    joined,
    on_examples,
)
from chainproof_checks.section_7_9_conclusion import spread_within_bound

EXPONENTIAL_FAMILIES = ("normal:sigma=1", "adjacent-categories:w_0=3,w_1=2")


def _exponential_family() -> tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr]:
    """T(x), g(x; y), and the mean and variance of T, for any weight h and normaliser Z."""
    h, T, Z = sp.Function("h")(x), sp.Function("T")(x), sp.Function("Z")(y)
    f = h * sp.exp(y * T) / Z
    # Z is the integral of h exp(yT), so each derivative in y brings down one more factor T.
    mean, mean_square = Z.diff(y) / Z, Z.diff(y, 2) / Z
    return T, f.diff(y) / f, mean, mean_square - mean**2


def _same(left: sp.Expr, right: sp.Expr) -> Verdict:
    """An identity in unknown functions, whose values and derivatives become free symbols."""
    difference = sp.expand(left - right)
    unknowns = difference.atoms(sp.Derivative, sp.Function)
    named = {unknown: sp.Symbol(str(unknown), positive=True) for unknown in unknowns}
    verdict = prove(sp.Eq(difference.xreplace(named), 0, evaluate=False))
    return for_all(verdict, "h and T, as the two sides expand to the same")


@claim("lem-1", "Lemma 1, its identity", method="symbolic", depends_on=["def-2", "def-C234"])
def curvature_is_a_variance(run: Context, *, factor: int = -1) -> Verdict:
    r"""In an exponential family $f = h(x) e^{y T(x) - A(y)}$, $g_2 = -\mathrm{Var}\,T$ at every
    $x$.

    The identity is proved for unknown $h$ and $T$. A variance is positive and continuous, which
    gives the lemma's strict log-concavity and, by the extreme value theorem, its $C^{(3)} < \infty$
    and $C^{(4)} > 0$. The lemma does not make the family valid.
    """
    run.textbook.cite("leibniz", "extreme-value")
    _, g, _, variance = _exponential_family()
    parts = {
        "g_2 = -Var T": _same(g.diff(y), factor * variance),
        "g_2 is free of x": _same(sp.expand(g).diff(y, x), sp.S.Zero),
    }
    return all_of(parts, "For any h and T, g_2 = -Var T.")


@claim("lem-1-note", "The note after Lemma 1", method="symbolic", depends_on=["lem-1"])
def score_is_a_deviation(run: Context, *, unbounded: str = "normal:sigma=1") -> Verdict:
    r"""In an exponential family $C^{(2)} = \sup |T(x) - E\,T|$, which is infinite for the Normal
    model."""
    run.textbook.cite("leibniz")
    T, g, mean, _ = _exponential_family()
    parts = {
        "g = T - E T": _same(g, T - mean),
        unbounded: infinite("C2", enclosure(as_link(unbounded), "C2")),
    }
    return all_of(parts, f"For any h and T, g = T - E T, and C2 is infinite for {unbounded}.")


@claim("cond-2", "Condition 2", method="ball-arithmetic", per_link=True)
def sub_gaussian_score(run: Context) -> Verdict:
    r"""The score is sub-gaussian: $\|g(X_y; y)\|_{\psi_2} \le C^{(5)}$ for $|y| \le M$.

    The Normal model has $C^{(5)} = \sqrt{8/3} / \sigma$. A difference of Poisson counts has
    heavier tails, and fails.
    """
    return check(run.link, "condition-2")


@claim(
    "thm-3.3",
    "Theorem 3.3",
    method="instances",
    aliases=["eq-3.6", "eq-3.7"],
    depends_on=["cond-2", "def-1", "def-2", "eq-3.2", "eq-3.3", "thm-3.1"],
    links=["normal:sigma=1"],
)
def general_consistency(run: Context, *, scale: float = 1) -> Finding:
    r"""Under Condition 2, Theorem 3.2 holds with $C^{(5)}$ in place of $C^{(2)}$.

    The text has no proof. Carried over, that of Theorem 3.2 gives a bound that says nothing at any
    size that can be simulated, and not the printed rate. The theorem is also silent on logistic
    noise, for which $C^{(4)} = 0$. For a link whose $C^{(2)}$ is finite, the check keeps it.
    """
    require(run.link, "condition-2")
    return spread_within_bound(run, scale)


@claim(
    "thm-3.3-repaired",
    "Theorem 3.3",
    method="instances",
    depends_on=["cond-2", "asm-3-repaired", "eq-3.3-repaired", "thm-3.1", "thm-3.2-repaired"],
    links=["normal:sigma=1"],
)
def sub_gaussian_consistency(run: Context, *, multiple: sp.Expr | int = 5) -> Finding:
    r"""Under Condition 2, the repaired Theorem 3.2 holds with $\sqrt{2}\,C^{(5)}$ in place of
    $C^{(2)}$.

    The proof uses $C^{(2)}$ once, in Hoeffding's bound (7.24) on the score. A centred $Z$ with
    $E e^{Z^2} \le 2$ has $E e^{tZ} \le e^{t^2}$, just as one bounded by $\sqrt{2}$ has. The
    inequalities behind that are proved, and the bound on the score is tried on simulated data.
    """
    require(run.link, *REPAIRED_PREMISES, "condition-2")
    require_values(run.link)
    t, z = sp.symbols("t z", real=True)
    score, C5, degree, log_n = sp.symbols("score C5 degree log_n", positive=True)
    bounded = score <= multiple * sp.sqrt(2) * C5 * sp.sqrt(degree * log_n)
    parts = {
        "For |t| <= 1: exp(z) <= z + exp(z^2)": prove(sp.exp(z) <= z + sp.exp(z**2), {}),
        "and Jensen's inequality leaves 2^(t^2)": at_point(sp.log(z) <= 1, {z: 2}),
        "For |t| >= 1: tz <= (t^2 + z^2)/2": prove(t * z <= (t**2 + z**2) / 2, {}),
        "The bound on the score": for_large_n(on_instances(bounded, _scores_at_the_truth(run))),
    }
    verdict = in_prose(parts, "that the rest of the repaired proof goes through unchanged.")
    is_bounded = math.isfinite(enclosure(run.link, "C2").upper)
    window = chain_in_window(run.link, 1 if is_bounded else 2)
    return Finding(verdict, holds_from_n=from_which_n(dense_enough(run.link), window))


def _scores_at_the_truth(run: Context) -> Iterator[dict[str, ArrayLike]]:
    C5 = enclosure(run.link, "C5").upper
    for draw in instances(run):
        yield {"score": draw.score, "C5": C5, "degree": draw.n * draw.p, "log_n": np.log(draw.n)}


@claim(
    "rem-7",
    "Remark 7",
    method="symbolic",
    depends_on=["lem-1", "asm-3"],
    links=EXPONENTIAL_FAMILIES,
)
def exponential_families_are_covered(run: Context, *, third: str = MONOTONE) -> Verdict:
    r"""Theorem 3.3 covers the sub-gaussian exponential families of Lemma 1.

    Assumption 3 would need $T(x)$ to be least at every $x < 0$, so a family in which losses differ
    in size is not valid as printed.
    """
    premises = require(run.link, "lemma-1", *DENSITY, "assumption-4", STRICT, "condition-2")
    parts = premises | {third: checked(run.link, third)}
    return joined(parts, "The link is valid, strictly log-concave and sub-gaussian.")


@claim(
    "rem-7-repaired",
    "Remark 7",
    method="symbolic",
    depends_on=["lem-1", "asm-3-repaired"],
    links=EXPONENTIAL_FAMILIES,
)
def covered_once_repaired(run: Context, *, third: str = MONOTONE_REPAIRED) -> Verdict:
    r"""With the repaired Assumption 3, Theorem 3.3 covers the sub-gaussian exponential families
    of Lemma 1 that meet Assumptions 2 and 4, and in which $T(x)$ rises with $x$.

    That excludes such links as $N(-y, 1)$, where the better subject loses. It is tried on
    examples, and not proved for all families at once.
    """
    link, larger = run.link, sp.Symbol("larger", real=True)
    if values := link.outcomes.values:
        rises = sp.And(*(link.g(a) < link.g(b) for a, b in itertools.pairwise(values)))
    else:
        rises = sp.Implies(x < larger, link.g(x) < link.g(larger))
    require(link, "lemma-1")
    assume({"that T rises": prove(rises)})
    return on_examples(exponential_families_are_covered(run, third=third).verdict)

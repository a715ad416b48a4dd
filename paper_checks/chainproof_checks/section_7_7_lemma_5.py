"""Section 7: Lemma 5, the growth of the sets."""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from chainproof import Status, Verdict
from chainproof.claims import (
    Claim,
    Context,
    Finding,
    Plot,
    Series,
    claim,
    for_large_n,
)
from chainproof_checks.chain_growth import EARLY, LAST, NEXT_TO_LAST, sizes_grow
from chainproof_checks.chain_instances import Cases, Instance, instances, on_fits
from chainproof_checks.chain_notation import K, k, n, p
from chainproof_checks.chain_thresholds import chain_in_window, dense_enough, from_which_n
from chainproof_checks.reasons import (
    for_all,
    from_steps,
    restated,
    with_evidence,
)
from chainproof_checks.section_7_6_lemma_4 import size
from chainproof_checks.section_7_8_proof_of_lemma_5 import (
    PRINTED_LAST_Q,
    last_share,
    reach_by_nesting,
    step_has_room,
)

_EARLY = (n * p) ** (k / 2)
_TARGET = sp.Piecewise((_EARLY, k <= K - 2), (1 / p, k < K), (sp.floor(n / 2) + 1, True))


@claim(
    "lem-5",
    "Lemma 5",
    method="instances",
    depends_on=["eq-7.5", "eq-7.16", "eq-7.17", "eq-7.18"],
    per_link=True,
)
def sets_grow(run: Context, *, scale: float = 1) -> Finding:
    r"""Let $K = \lfloor 2r \rfloor$, $d_k = 12 k \varepsilon C_2 / C_4$ for $k < K$, and
    $d_K = 480 K \varepsilon C_2 C_3 / C_4^2$. Under (3.3), for large $n$ and with probability
    $1 - 6n^{-2}$, the sets $B_k$ grow as (7.16), (7.17) and (7.18) say, to more than $n/2$.

    Here $r = \log n / \log np$ and $\varepsilon = \sqrt{\log n / np}$. Where $C_2$ is infinite,
    $C_5$ stands in for it. Lemma 4 checks the step of the induction inside the observed spread.
    """
    window = chain_in_window(run.link)
    return Finding(
        _literally(run, size >= _TARGET, None, scale).verdict,
        bites_from_n=window.earliest(),
        holds_from_n=from_which_n(dense_enough(run.link), window),
        plots=[_growth_plot(instances(run)[0])],
    )


@claim(
    "eq-7.16",
    "Equation (7.16)",
    method="instances",
    depends_on=["eq-7.19", "eq-7.20", "lem-5-q"],
    per_link=True,
)
def early_growth(run: Context, *, target: sp.Expr = _EARLY) -> Finding:
    r"""For $k \le K - 2$, $|B_k| \ge (np)^{k/2}$.

    With the paper's thresholds, each set after $B_0$ is everyone at any size that can be simulated.
    """
    return _literally(run, size >= target, k <= K - 2)


@claim("eq-7.17", "Equation (7.17)", method="instances", depends_on=["eq-7.16"], per_link=True)
def next_to_last_set(run: Context, *, scale: float = 1) -> Finding:
    r"""$|B_{K-1}| \ge 1/p$.

    With the paper's thresholds this set is everyone at any size that can be simulated. Its printed
    proof has a gap, which one more step closes.
    """
    return _literally(run, size >= 1 / p, sp.Eq(k, K - 1), scale)


@claim(
    "eq-7.18",
    "Equation (7.18)",
    method="instances",
    depends_on=["eq-7.17", "lem-5-qK"],
    per_link=True,
)
def last_set(run: Context, *, scale: float = 1) -> Finding:
    r"""$|B_K| > n/2$.

    With the paper's thresholds this set is everyone at any size that can be simulated. It rests
    on (7.17), whose printed proof has a gap.
    """
    return _literally(run, size > n / 2, sp.Eq(k, K), scale)


def _literally(run: Context, growth: sp.Rel, where: sp.Basic | None, scale: float = 1) -> Finding:
    """Measure the sets at the paper's own thresholds, times `scale`."""

    def cases(draw: Instance) -> Cases:
        thresholds = scale * np.array(draw.schedule.d)
        sizes = [draw.errors.B(threshold).sum() for threshold in thresholds]
        return [{"k": np.arange(len(sizes)), "K": draw.schedule.K, "d": thresholds, "size": sizes}]

    draws = instances(run)
    verdict = on_fits(draws, growth, cases, given=where, informative=(k > 0) & (size < n))
    d_1, spread = scale * draws[0].schedule.d[1], max(draw.errors.spread for draw in draws)
    verdict = with_evidence(verdict, {"d_1": d_1, "spread": spread})
    if verdict.status is Status.VACUOUS and d_1 >= spread:
        verdict = restated(
            verdict,
            f"At n = {draws[0].n:,} the set B_1 is already everyone: its threshold d_1 is "
            f"{d_1:.3g}, and the errors span only {spread:.2g}.",
        )
    return Finding(for_large_n(verdict), bites_from_n=chain_in_window(run.link).earliest())


def _growth_plot(draw: Instance) -> Plot:
    paper = np.array(draw.schedule.d[1:])
    ranks = np.unique(np.geomspace(2, draw.n, 200).round().astype(int))
    end = max([draw.errors.spread, *paper[np.isfinite(paper)]])
    curves = [
        Series(name, [*np.sort(errors.depth)[ranks - 1], end], [*ranks, draw.n], "steps")
        for name, errors in (("$|B(d)|$", draw.errors), ("$|C(d)|$", draw.errors.mirrored()))
    ]
    setting = {n: draw.n, p: draw.p, K: draw.schedule.K}
    promised = [float(_TARGET.subs({**setting, k: step + 1})) for step in range(len(paper))]
    curves.append(Series("promised at $d_1, \\ldots, d_K$", paper, promised, "points"))
    title = f"The growth of the sets at $n = {draw.n}$, $p = {draw.p:.3g}$"
    return Plot(title, "threshold $d$", "subjects", curves, log_x=True, log_y=True)


@claim("eq-7.18-follows", "Equation (7.18)", method="symbolic", depends_on=["eq-7.17", "lem-5-qK"])
def last_set_follows(run: Context, *, share: sp.Expr = PRINTED_LAST_Q) -> Verdict:
    r"""With $1/p$ whole, as the paper takes it, its argument leads from (7.17) to $|B_K| > n/2$."""
    return last_share(run, share=share).verdict


@claim(
    "lem-5-follows",
    "Lemma 5",
    method="asymptotic",
    depends_on=["eq-7.16-follows", "eq-7.17-follows", "lem-5-qK"],
)
def sets_grow_follows(
    run: Context, *, steps: Sequence[Claim] = (reach_by_nesting, step_has_room, last_share)
) -> Verdict:
    """The printed proof yields Lemma 5.

    It shares the gap in (7.17), and the probable misprint in (3.3). It has no fault of its own.
    """
    return from_steps(run, steps)


_INDUCTION = ["lem-4-repaired", "lem-5-q", "eq-7.19", "eq-7.20-repaired"]


def _by_induction(run: Context, conclusion: sp.Basic) -> Verdict:
    """One derivation gives all three conclusions, and is shared by the claims that state them."""
    whole = EARLY & NEXT_TO_LAST & LAST
    proof = run.shared(sizes_grow, whole if conclusion in whole.args else conclusion)
    return for_all(proof, "sequence of sizes that meets the repaired Lemma 4")


@claim("eq-7.16-repaired", "Equation (7.16)", method="symbolic", depends_on=_INDUCTION)
def early_growth_repaired(run: Context, *, conclusion: sp.Basic = EARLY) -> Verdict:
    r"""Where the bounds of the repaired Lemma 4 hold, $100 \kappa r \varepsilon \le 1$ gives
    $|B_k| \ge (np)^{k/2}$ for $k \le K - 2$.
    """
    return _by_induction(run, conclusion)


@claim("eq-7.17-repaired", "Equation (7.17)", method="symbolic", depends_on=["eq-7.16-repaired"])
def one_more_expansion(run: Context, *, conclusion: sp.Basic = NEXT_TO_LAST) -> Verdict:
    r"""Under the same conditions as (7.16), $B_{K-2}$ has at least $t = 1 / (p \sqrt{np})$ members,
    and one more step from $\lceil t \rceil$ of them gives $|B_{K-1}| \ge 1/p$.

    For $K = 2$, $t$ is below 1, and the step starts from $\alpha$ alone.
    """
    return _by_induction(run, conclusion)


@claim(
    "eq-7.18-repaired",
    "Equation (7.18)",
    method="symbolic",
    depends_on=["eq-7.17-repaired", "lem-5-qK-repaired"],
)
def last_set_repaired(run: Context, *, conclusion: sp.Basic = LAST) -> Verdict:
    r"""Under the same conditions as (7.16), $|B_K| > n/2$.

    The last step starts from $\lceil 1/p \rceil$ members of $B_{K-1}$, with the share $39/40$.
    """
    return _by_induction(run, conclusion)


@claim(
    "lem-5-repaired",
    "Lemma 5",
    method="symbolic",
    depends_on=["eq-7.16-repaired", "eq-7.17-repaired", "eq-7.18-repaired"],
)
def sets_grow_repaired(
    run: Context, *, conclusion: sp.Basic = EARLY & NEXT_TO_LAST & LAST
) -> Verdict:
    r"""Keep the paper's $K$ and $d_k$, and let $100 \kappa r \varepsilon \le 1$ and $d_K \le 1$,
    where $\kappa = C_3 / C_4$. Wherever the bounds of the repaired Lemma 4 hold, so do (7.16),
    (7.17) and (7.18), for every $p \le 1$.

    That those bounds hold, and with what probability, is the matter of the repaired Lemmas 2 to 4.
    """
    return _by_induction(run, conclusion)

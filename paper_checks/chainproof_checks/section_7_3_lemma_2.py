"""Section 7: Lemma 2, the local overlap."""

import itertools

import numpy as np
import sympy as sp

from chainproof import Status, Verdict
from chainproof.chaining import Errors, neighbour_shares, overlap_bound
from chainproof.claims import Context, Finding, Plot, Series, all_of, beside, claim
from chainproof.symbolic import prove
from chainproof_checks.any_graph import PRINTED, overlap
from chainproof_checks.chain_instances import Cases, Floats, Instance, instances, on_fits
from chainproof_checks.chain_notation import BOUNDED_LINKS, C2, C3, C4, d, eps, h, n, n_i
from chainproof_checks.chain_thresholds import (
    chain_in_window,
    first_step_in_window,
    from_which_n,
    z_at_most,
)
from chainproof_checks.reasons import (
    with_evidence,
)

share, score = sp.symbols("share G", nonnegative=True)
_THRESHOLDS = 13


@claim(
    "lem-2",
    "Lemma 2",
    method="proof-and-instances",
    aliases=["eq-7.6"],
    depends_on=["eq-7.15", "eq-7.22", "eq-7.24", "eq-7.25"],
    links=BOUNDED_LINKS,
)
def local_overlap(run: Context, *, events: int = 4) -> Finding:
    r"""Let $h = d_{k+1} - d_k$, and let $n$ be so large that $d_K \le 1$ and $z \le 1/20$. On the
    events (7.15) and (7.24), which hold together with probability $1 - 4n^{-3}$, each $i \in B_k$
    has a share of at least $(C_4 h - 6 C_2 \varepsilon) / (C_3 d_k + C_4 h)$ of its neighbourhood
    in $B_{k+1}$, where $\varepsilon = \sqrt{\log n / np}$.

    This is proved for every graph and every log-concave link, wherever the estimate exists. With
    Lemma 5's thresholds $B_1$ is everyone at any size that can be simulated. So the slack is
    measured on thresholds inside the observed spread, for $B$ and for $C$, with each subject's own
    $|\partial_i l(u)| / n_i$ in place of $6 C_2 \varepsilon$. A case counts if its bound is
    positive and its share is below 1.
    """
    draws = instances(run)
    chance = sp.Symbol("P", real=True)
    either = run.textbook.union_bound(chance, [1 / n**4, 3 / n**3])
    parts = {
        "On the events": run.proof(overlap, *PRINTED),
        "Their chance": prove(chance <= events / n**3, given=[either, n >= 1]),
    }
    proof = all_of(parts, "It is proved for every graph and link.")
    verdict = beside(proof, overlap_inside_spread(run))
    window = chain_in_window(run.link)
    return Finding(
        _with_literal_check(verdict, draws),
        bites_from_n=window.earliest(),
        holds_from_n=from_which_n(z_at_most(6), first_step_in_window(run.link), window),
        plots=[_overlap_plot(draws[0])],
    )


def overlap_inside_spread(run: Context, noise: sp.Expr = score / n_i) -> Verdict:
    return run.shared(_overlap_holds, noise, *instances(run))


def _overlap_holds(noise: sp.Expr, *draws: Instance) -> Verdict:
    bound = overlap_bound(d, d + h, C3, C4, noise)
    return on_fits(draws, share >= bound, _both_sides, informative=(bound > 0) & (share < 1))


def steps_inside_spread(draw: Instance, errors: Errors, **columns: Floats) -> Cases:
    """Each member of B(d) with its share in B(d + h), for d + h up to the spread and up to 1."""
    thresholds = np.linspace(0, min(1, errors.spread), _THRESHOLDS)
    return _steps(draw, errors.depth, thresholds, **columns)


def _both_sides(draw: Instance) -> Cases:
    for side, errors in (("B", draw.errors), ("C", draw.errors.mirrored())):
        for batch in steps_inside_spread(draw, errors):
            yield {"sets": side, **batch}


def _steps(draw: Instance, depth: Floats, thresholds: Floats, **columns: Floats) -> Cases:
    shares = neighbour_shares(draw.trial.comparisons.graph, depth, thresholds)
    columns = {"n_i": draw.graph.degrees, "G": draw.score, **columns}
    for lower, upper in itertools.combinations(range(len(thresholds)), 2):
        members = np.flatnonzero(depth <= thresholds[lower])
        yield {
            "i": members,
            "d": thresholds[lower],
            "h": thresholds[upper] - thresholds[lower],
            "share": shares[members, upper],
            **{name: column[members] for name, column in columns.items()},
        }


def _with_literal_check(verdict: Verdict, draws: list[Instance]) -> Verdict:
    """Add what becomes of the lemma with the paper's own thresholds and noise term."""
    first = draws[0]
    d_1, spread = first.schedule.d[1], first.errors.spread
    if not np.isfinite(d_1):
        return with_evidence(verdict, {}, "The paper's own thresholds are infinite for this link.")

    def cases(draw: Instance) -> Cases:
        for batch in _steps(draw, draw.errors.depth, np.array(draw.schedule.d)):
            yield {"eps": draw.eps, **batch}

    bound = overlap_bound(d, d + h, C3, C4, 6 * C2 * eps)
    literal = on_fits(draws, share >= bound, cases, informative=share < 1)
    sizes = {"d_1": d_1, "spread": spread, "size of B_1": int(first.errors.B(d_1).sum())}
    trivial = (
        f"With the paper's constants the check is trivial: d_1 = {d_1:.3g} and the errors span "
        f"{spread:.2g}, so B_1 is everyone."
    )
    evidence = {"literal check": {"verdict": literal.status.value, **sizes}}
    return with_evidence(verdict, evidence, trivial if literal.status is Status.VACUOUS else "")


def _overlap_plot(draw: Instance) -> Plot:
    depth, (_, C3, C4) = draw.errors.depth, draw.constants
    start = min(0.5, float(np.quantile(depth, 0.02)))
    members = depth <= start
    ends = np.linspace(start, min(1, depth.max()), 41)[1:]
    shares = neighbour_shares(draw.trial.comparisons.graph, depth, ends)[members]
    noise = (draw.score / draw.graph.degrees)[members]
    bounds = np.array([overlap_bound(start, end, C3, C4, noise) for end in ends])
    curves = [
        Series("least share observed", ends - start, shares.min(axis=0), "points"),
        Series("greatest bound", ends - start, bounds.max(axis=1).clip(0), "dashed"),
    ]
    return Plot("Overlap of the top 2% of the errors", "$h$", "share in $B(d + h)$", curves)

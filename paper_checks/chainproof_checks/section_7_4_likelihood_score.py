"""Section 7: the score, on which the proof of Lemma 2 rests."""

import numpy as np
import sympy as sp

from chainproof import Status, Verdict
from chainproof.claims import (
    Context,
    Finding,
    beside,
    claim,
    for_large_n,
    on_instances,
)
from chainproof.links import score_moment
from chainproof.symbolic import prove
from chainproof_checks.any_graph import G
from chainproof_checks.chain_instances import (
    Cases,
    Instance,
    M,
    instances,
    on_fits,
    require_bounded_score,
)
from chainproof_checks.chain_notation import (
    BOUNDED_LINKS,
    C2,
    C3,
    C4,
    n,
    n_i,
    p,
)
from chainproof_checks.chain_thresholds import from_which_n, z_at_most
from chainproof_checks.link_facts import (
    DENSITY,
    STRICT,
    checked,
    require,
    require_values,
)
from chainproof_checks.rare_events import scores_fail
from chainproof_checks.reasons import for_all
from chainproof_checks.section_7_3_lemma_2 import (
    score,
)

T = sp.Symbol("T", integer=True, positive=True)
residual, mean = sp.symbols("residual mean", real=True)


@claim(
    "eq-7.22",
    "Equation (7.22)",
    method="proof-and-instances",
    depends_on=["asm-2", "eq-3.1"],
    per_link=True,
)
def score_vanishes(run: Context, *, first_free: int = 2) -> Verdict:
    r"""At the estimate, $\sum_j g(X_{ij}; \hat u_i - \hat u_j) = 0$ for every subject $i$.

    The paper excepts $i = 1$, whose score is fixed. By Assumption 2 the sums add up to 0 on any
    graph, so it holds there too. On fits, the sums are recomputed from the link's formula, and may
    differ from 0 by $10^{-6} C_3 n_i$ for the solver.
    """
    run.textbook.cite("fermat")

    def cases(draw: Instance) -> Cases:
        data = draw.trial.comparisons
        g = draw.derivative(1, draw.fit.scores)
        sums = np.bincount(data.a, g, draw.n) - np.bincount(data.b, g, draw.n)
        return [{"i": np.arange(draw.n), "residual": sums, "n_i": draw.graph.degrees}]

    trial = on_fits(instances(run), abs(residual) <= C3 * n_i / 10**6, cases)
    return beside(run.shared(_every_sum_vanishes, first_free), trial)


def _every_sum_vanishes(first_free: int) -> Verdict:
    g = sp.IndexedBase("g", real=True)

    def at(i: sp.Expr) -> sp.Expr:
        return G.sum(lambda j: g[i, j], over=G.neighbours(i))

    given = [
        G.every(lambda i, j: sp.Eq(g[i, j], -g[j, i])),
        G.every(lambda i: sp.Implies(i >= first_free, sp.Eq(at(i), 0))),
    ]
    only_first = G.sum(lambda i: sp.KroneckerDelta(i, 1) * at(i))
    steps = {
        "the sums add up to 0": sp.Eq(G.sum(at), 0),
        "only the first can differ from 0": sp.Eq(G.sum(at), only_first),
        "it is their total": sp.Eq(only_first, at(1)),
    }
    verdict = prove(G.every(lambda i: sp.Eq(at(i), 0)), given=given, steps=steps)
    return for_all(verdict)


@claim(
    "eq-7.23", "Equation (7.23)", method="symbolic", depends_on=["asm-1", "asm-2"], per_link=True
)
def score_is_centred(run: Context, *, shift: int = 0) -> Verdict:
    r"""At the true scores, each term $g(X_{ij}; u_i - u_j)$ has mean zero.

    For any link, $f g = \partial_y f$, and the total mass has derivative 0. That is a proof where
    the mass may be differentiated term by term: for finitely many outcomes, and in an exponential
    family. The mean is also computed, for $|y| \le 1$.
    """
    link = run.link
    require(link, *DENSITY, STRICT)
    run.textbook.cite("leibniz")
    outcome, count = sp.symbols("x m", integer=True, positive=True)
    f, slope = sp.IndexedBase("f", positive=True), sp.IndexedBase("f'", real=True)
    g, span = sp.IndexedBase("g", real=True), (outcome, 1, count)
    given = [
        sp.Eq(g[outcome], slope[outcome] / f[outcome] + shift),
        sp.Eq(sp.Sum(slope[outcome], span), 0),
    ]
    proof = for_all(prove(sp.Eq(sp.Sum(f[outcome] * g[outcome], span), 0), given=given), "link")
    if link.outcomes.kind != "finite":
        pointwise = prove(sp.Eq(f[outcome] * g[outcome], slope[outcome]), given=given[:1])
        proof = for_all(pointwise, "outcome, and so for the total by Leibniz's rule")
    is_covered = link.outcomes.kind == "finite" or checked(link, "lemma-1").status is Status.PROVED
    if is_covered and link.parameters:
        return proof
    require_values(link)
    differences = np.linspace(-M, M, 9)
    cases = {"y": differences, "mean": score_moment(link, differences, 1)}
    trial = on_instances(sp.Eq(mean, 0), cases, error={"mean": 1e-7})
    return beside(proof, trial) if is_covered else trial


@claim(
    "eq-7.24",
    "Equation (7.24)",
    method="proof-and-instances",
    depends_on=["eq-7.15", "eq-7.22", "eq-7.23"],
    links=BOUNDED_LINKS,
)
def score_is_small(run: Context, *, constant: sp.Expr | int = 5) -> Finding:
    r"""If $z \le 1/20$, then with probability $1 - 3n^{-3}$ every component of
    $\nabla l(u) - \nabla l(\hat u)$ is at most $5 C_2 \sqrt{np \log n}$ in size, or else no
    estimate exists.

    Given the graph, a component is a sum of $n_i$ independent, centred terms. The constant 4 would
    do.
    """
    require_bounded_score(run.link)
    bound = constant * C2 * sp.sqrt(n * p * sp.log(n))
    observed = on_fits(instances(run), score <= bound, lambda draw: [{"G": draw.score}])
    proof = for_all(run.proof(scores_fail, constant), "link with a bounded score")
    return Finding(beside(proof, for_large_n(observed)), holds_from_n=from_which_n(z_at_most(20)))


@claim("sec-7-any-T", "Any fixed number of meetings", method="symbolic", depends_on=["def-C234"])
def several_meetings(run: Context, *, factor: sp.Expr = T) -> Verdict:
    r"""Take the 1 to $T$ meetings of a pair as one outcome. Its score is at most $T C_2$ in size,
    and its curvature lies between $C_4$ and $T C_3$.

    So the proof for $T = 1$ covers any fixed $T$, with $T C_2$ and $T C_3$ for $C_2$ and $C_3$,
    and with $1 - (1 - p)^T$, the chance that a pair meets, for $p$.
    """
    t, meetings = sp.symbols("t m", integer=True, positive=True)
    g, curvature = sp.IndexedBase("g", real=True), sp.IndexedBase("c", real=True)
    pair_g, pair_curvature = (sp.Sum(each[t], (t, 1, meetings)) for each in (g, curvature))
    given = [meetings <= T, abs(g[t]) <= C2, curvature[t] >= C4, curvature[t] <= C3]
    steps = [abs(pair_g) <= meetings * C2, pair_curvature <= meetings * C3]
    bounds = (abs(pair_g) <= factor * C2) & (pair_curvature >= C4) & (pair_curvature <= factor * C3)
    return for_all(prove(bounds, given=given, steps=steps), "link")

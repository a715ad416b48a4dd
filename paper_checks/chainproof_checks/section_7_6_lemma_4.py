"""Section 7: Lemma 4, one step of growth."""

import itertools
from collections.abc import Callable

import numpy as np
import sympy as sp

from chainproof import Verdict
from chainproof.chaining import neighbour_shares
from chainproof.claims import Context, Finding, Slack, all_of, beside, claim, exhaust
from chainproof.symbolic import prove
from chainproof_checks import any_graph
from chainproof_checks.chain_growth import MOST
from chainproof_checks.chain_instances import Cases, Instance, instances, on_fits
from chainproof_checks.chain_notation import BOUNDED_LINKS, Z_CONSTANT, D, K, n, p, q, s, z
from chainproof_checks.chain_thresholds import chain_in_window, from_which_n, z_at_most
from chainproof_checks.reasons import for_all
from chainproof_checks.section_7_5_lemma_3 import printed_reach, reached, top_sets

# `size` is |B_(k+1)|, and `volume` the sum of the degrees in a set S within B_k.
size, volume = sp.symbols("size volume", nonnegative=True)
LOSS = (1 - q) * (1 + z) * s * n * p
GROWTH = (q - 2 * z - (s - 1) * p) * s * n * p


@claim("eq-7.13", "Equation (7.13)", method="exhaustion")
def union_of_parts(run: Context, *, kept: Callable[[bool, bool], bool] = bool.__and__) -> Verdict:
    r"""For any sets, $\bigcup I_i \setminus \bigcup (I_i \cap I^c) \subset \bigcup (I_i \cap I)$.

    All that matters about an element is whether it lies in some $I_i$, and whether it lies in $I$.
    """

    def holds(in_some: bool, in_I: bool) -> bool:
        on_the_left = in_some and not (in_some and not in_I)
        return kept(in_some, in_I) or not on_the_left

    flags = itertools.product((False, True), repeat=2)
    cases = ({"in_some": in_some, "in_I": in_I} for in_some, in_I in flags)
    return exhaust(holds, cases, "kinds of element", complete=True)


@claim(
    "eq-7.14",
    "Equation (7.14)",
    method="proof-and-instances",
    depends_on=["eq-7.13"],
    per_link=True,
)
def counting(run: Context, *, lost: sp.Expr = 1 - q) -> Verdict:
    r"""If each $i \in B_k$ has a share $q_k$ of its neighbours in $B_{k+1}$, then
    $|B_{k+1}| \ge |N(B_k, 1)| - \sum_{i \in B_k} n_i (1 - q_k)$.

    This needs the share of (7.25). Lemma 2 as stated would give $n_i + 1$ in place of $n_i$.
    """
    trial = _size_is_at_least(run, reached - (1 - q) * volume)
    return beside(for_all(run.shared(any_graph.counting, lost)), trial)


@claim(
    "lem-4",
    "Lemma 4",
    method="proof-and-instances",
    depends_on=["lem-2", "lem-3", "eq-7.14", "eq-7.15"],
    links=BOUNDED_LINKS,
)
def one_step(run: Context, *, loss: sp.Expr = LOSS, events: int = 6) -> Finding:
    r"""Let $d_K \le 1$ and $z \le 1/20$. On the events of (7.25), Lemma 3 and (7.15), which hold at
    every $k < K$ with probability $1 - 6n^{-2}$ unless no estimate exists, $|B_{k+1}|$ exceeds
    Lemma 3's bound for $s = |B_k|$ less $(1 - q_k)(1 + z) s np$.

    This is proved for every graph. With the paper's constants $B_1$ is everyone at any size that
    can be simulated. So the slack is measured on thresholds inside the observed spread, with the
    best $q$ and $z$ for which those events hold on the draw. A case counts if the bound is above
    $|B_k|$ and $q < 1$.
    """
    chance, known = sp.symbols("P R_0", real=True)
    any_fails = run.textbook.union_bound(chance, [K * 4 / n**3, K / n**3, 1 / n**4])
    parts = {
        "On the events": run.shared(any_graph.one_step, (known, known - _in_graph_words(loss))),
        "Their chance": prove(chance <= events / n**2, given=[any_fails, n >= K]),
    }
    bound, first = printed_reach(), instances(run)[0]
    allowed = Z_CONSTANT * first.eps
    slack = [
        Slack("(7.15): the degrees' deviation $z$", allowed, _degree_deviation(first)),
        Slack("Lemma 3: the neighbourhoods' shortfall $z$", allowed, _shortfall(first).max()),
    ]
    return Finding(
        beside(for_all(all_of(parts)), _size_is_at_least(run, bound - LOSS, given=reached > bound)),
        bites_from_n=chain_in_window(run.link).earliest(),
        holds_from_n=from_which_n(z_at_most(20)),
        slack=[row for row in slack if row.observed > 0],
    )


@claim(
    "lem-4-repaired",
    "Lemma 4",
    method="proof-and-instances",
    depends_on=["lem-2-repaired", "lem-3-repaired", "eq-7.13", "eq-7.15-repaired"],
    per_link=True,
)
def one_step_from_a_subset(
    run: Context, *, growth: sp.Expr = GROWTH, large: sp.Expr = MOST * n - LOSS
) -> Verdict:
    r"""On the events of the repaired Lemmas 2 and 3, any $s \le \lceil 1/p \rceil$ members of $B_k$
    show that $|B_{k+1}| > (q_k - 2z - (s - 1)p) s np$. If $s \ge 1/p$, they show that
    $|B_{k+1}| > 3n/5 - (1 - q_k)(1 + z) s np$.

    Lemma 5 applies the lemma to subsets of $B_k$, which the printed statement does not cover.
    """
    trial = _size_is_at_least(run, GROWTH)
    bounds = ((1 - z) * (1 - (s - 1) * p) * s * n * p, growth), (MOST * n, large)
    proof = run.shared(any_graph.one_step, *(tuple(map(_in_graph_words, pair)) for pair in bounds))
    return beside(for_all(proof), trial)


def _in_graph_words(bound: sp.Expr) -> sp.Expr:
    return bound.subs(n, D / p).subs(s, any_graph.S_SIZE)


def _size_is_at_least(run: Context, bound: sp.Expr, given: sp.Basic | None = None) -> Verdict:
    informative = (bound > s) & (q < 1)
    return on_fits(
        instances(run), size >= bound, _steps_from_top_sets, given=given, informative=informative
    )


def _steps_from_top_sets(draw: Instance) -> Cases:
    """S holds the s largest errors, and the next set ends at one of many later ranks."""
    order = np.argsort(draw.errors.depth)
    ranks = np.unique(np.linspace(1, draw.n - 1, 200).astype(int))
    thresholds = draw.errors.depth[order[ranks]]
    sizes = np.searchsorted(draw.errors.depth[order], thresholds, side="right")
    shares = neighbour_shares(draw.trial.comparisons.graph, draw.errors.depth, thresholds)
    deviations = np.maximum(_shortfall(draw), _degree_deviation(draw))
    for count, neighbours, deviation in zip(*top_sets(draw).values(), deviations, strict=True):
        members, later = order[:count], sizes >= count
        yield {
            "s": count,
            "R": neighbours,
            "volume": draw.graph.degrees[members].sum(),
            "z": deviation,
            "q": shares[members].min(axis=0)[later],
            "size": sizes[later],
        }


def _degree_deviation(draw: Instance) -> float:
    return float(abs(draw.graph.degrees / (draw.n * draw.p) - 1).max())


def _shortfall(draw: Instance) -> np.ndarray:
    """How far each top set's neighbourhood falls short of (1 - (1 - p)^s) n, as a share."""
    sizes, counts = top_sets(draw).values()
    return 1 - counts / ((1 - (1 - draw.p) ** sizes) * draw.n)

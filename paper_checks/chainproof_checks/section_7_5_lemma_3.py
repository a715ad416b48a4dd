"""Section 7: Lemma 3 and the degrees, the two facts about the graph."""

import math
from collections.abc import Callable

import numpy as np
import sympy as sp
from scipy.optimize import brentq
from scipy.special import logsumexp

from chainproof import Verdict, as_link
from chainproof.claims import (
    Context,
    Finding,
    all_of,
    beside,
    claim,
    for_large_n,
    on_instances,
)
from chainproof.graphs import log_binomial_at_most, log_binomial_outside, neighbourhood, noise_scale
from chainproof.symbolic import prove
from chainproof_checks.any_graph import G
from chainproof_checks.chain_growth import MOST
from chainproof_checks.chain_instances import Cases, Instance, instances, on_fits
from chainproof_checks.chain_notation import (
    Z_CONSTANT,
    L,
    eps,
    n,
    p,
    s,
    z,
)
from chainproof_checks.chain_thresholds import from_which_n, z_at_most
from chainproof_checks.rare_events import degrees_fail, expansion_fails, sets_reach_far
from chainproof_checks.reasons import (
    for_all,
    with_evidence,
)

x, log_chance = sp.symbols("x log_chance", real=True)
# |N(S, 1)|.
reached = sp.Symbol("R", nonnegative=True)
_TAIL_ERROR = {"log_chance": 1e-6}


@claim("eq-7.10", "Equation (7.10)", method="exact-tails")
def chernoff(run: Context, *, divisor: int = 2) -> Verdict:
    r"""A binomial $Y$ with mean $\mu$ has $P(Y \le (1 - z)\mu) \le \exp(-z^2 \mu / 2)$.

    This is Chernoff's bound. It is checked against exact tails, at each $z$ where the tail jumps.
    """
    cases = (
        {"n": trials, "p": chance, "z": 1 - count / (trials * chance), "log_chance": tail}
        for trials in (1, 2, 5, 20, 100, 10**4, 10**6)
        for chance in (0.001, 0.05, 0.5, 0.95)
        for count in np.unique(np.linspace(0, trials * chance, 12, endpoint=False).astype(int))
        for tail in [log_binomial_at_most(count, trials, chance)]
    )
    return on_instances(log_chance <= -(z**2) * n * p / divisor, cases, error=_TAIL_ERROR)


@claim("eq-7.11", "Equation (7.11)", method="ball-arithmetic")
def logarithm_below_tangent(run: Context, *, slope: int = 1) -> Verdict:
    r"""For $0 \le x < 1$, $\log(1 - x) \le -x$.

    It is checked as Lemma 3 uses it, $(1 - x)^s \le e^{-sx}$ for every whole $s \ge 1$, which has
    a meaning at $x = 1$ too.
    """
    power = sp.Symbol("s", integer=True, positive=True)
    return prove((1 - x) ** power <= sp.exp(-slope * power * x), {x: (0, 1)})


@claim("eq-7.12", "Equation (7.12)", method="ball-arithmetic")
def exponential_above_chord(run: Context, *, end: int = 1) -> Verdict:
    r"""For $0 \le x \le 1$, $1 - e^{-x} \ge x/2$."""
    return prove(1 - sp.exp(-x) >= x / 2, {x: (0, end)})


@claim("eq-7.15", "Equation (7.15)", method="exact-tails")
def degrees_concentrate(run: Context, *, constant: int = Z_CONSTANT) -> Verdict:
    r"""For some $z$ of the order of $\varepsilon = \sqrt{\log n / np}$, all degrees lie within
    $(1 \pm z) np$ with probability $1 - n^{-4}$, once $\varepsilon \le 1/100$.

    The paper gives no constant, and it is proved with $z = 5\varepsilon$. Exact tails show the
    slack: below the necessary constant in the table, a single vertex fails too often.
    """
    rows = [
        {
            "n": size,
            "p": density,
            "log_chance": math.log(size) + _log_degree_tail(size, density, constant),
            "necessary constant": _constant_for(size, density, power=4),
            "sufficient constant": _constant_for(size, density, power=5),
        }
        for size in (2000, 12_000, 10**6, 10**9)
        for density in (math.log(size) ** 3 / size, 0.5)
    ]
    verdict = on_instances(log_chance <= -4 * sp.log(n), rows, error=_TAIL_ERROR)
    trial = with_evidence(for_large_n(verdict), {"sizes": rows})
    return beside(degrees_with_constant(run, constant=constant).verdict, trial)


def _log_degree_tail(n: int, p: float, constant: float) -> float:
    z = constant * noise_scale(n, p)
    return log_binomial_outside((1 - z) * n * p, (1 + z) * n * p, n - 1, p)


def _constant_for(n: int, p: float, power: int) -> float:
    """The c at which one degree leaves (1 ± c eps) np with chance n^-power."""
    return brentq(lambda c: _log_degree_tail(n, p, c) + power * math.log(n), 1, 5, xtol=1e-4)


@claim("eq-7.15-repaired", "Equation (7.15)", method="symbolic")
def degrees_with_constant(run: Context, *, constant: int = Z_CONSTANT) -> Finding:
    r"""If $z = 5\varepsilon \le 1/20$, Chernoff's bounds put all degrees within $(1 \pm z) np$ with
    probability $1 - n^{-4}$.

    A degree is binomial, with mean $np - p$.
    """
    proof = for_all(run.proof(degrees_fail, constant), "such n and p")
    return Finding(proof, holds_from_n=from_which_n(z_at_most(20)))


def printed_reach(most: sp.Expr = MOST) -> sp.Expr:
    """Lemma 3's lower bound on |N(S, 1)|."""
    return sp.Piecewise(((1 - z) * (1 - s * p) * s * n * p, s * p < 1), (most * n, True))


@claim("lem-3", "Lemma 3", method="proof-and-instances", depends_on=["lem-3-repaired"])
def sets_expand(run: Context, *, most: sp.Expr = MOST) -> Finding:
    r"""If $z \le 1/20$, then with probability $1 - n^{-3}$ a set $B_k$ of $s < 1/p$ vertices has
    $|N(B_k, 1)| > (1 - z)(1 - sp) s np$, and a larger one has $|N(B_k, 1)| > 3n/5$.

    It is a case of the repaired lemma, with $z = 5\varepsilon \le 1/20$. To show the slack, exact
    tails are summed over all sets of up to $\lceil 1/p \rceil$ vertices, and the bound is tried on
    the sets with the largest errors in a Bradley-Terry fit.
    """
    bound = printed_reach(most)
    at = sp.lambdify((n, p, s, z), bound, "math")
    rows = [
        {"n": size, "p": density, "log_chance": _log_union_over_sets(size, density, at)}
        for size, density in ((10**6, 0.9), (10**6, 0.5), (10**7, 0.02), (10**8, 0.002))
    ]
    summed = on_instances(log_chance <= -3 * sp.log(n), rows, error=_TAIL_ERROR)

    def cases(draw: Instance) -> Cases:
        return [{**top_sets(draw), "z": Z_CONSTANT * draw.eps}]

    draws = instances(run, as_link("bradley-terry"))
    observed = on_fits(draws, reached > bound, cases, informative=bound >= s)
    parts = {"Exact tails": with_evidence(summed, {"sizes": rows}), "The sets B(d)": observed}
    because = "The exact union bound is below 1/n^3 at each size, and every set tried expands."
    repaired = sp.Implies((s - 1) * p < 1, reached > (1 - z) * (1 - (s - 1) * p) * s * n * p)
    given = [repaired, sp.Implies(s * p >= 1, reached > MOST * n), z <= 1]
    proof = for_all(prove(reached > bound, given=given), "set, from the repaired lemma")
    verdict = beside(proof, for_large_n(all_of(parts, because)))
    return Finding(verdict, holds_from_n=from_which_n(z_at_most(20)))


def _log_union_over_sets(n: int, p: float, bound: Callable[..., float]) -> float:
    z = Z_CONSTANT * noise_scale(n, p)
    terms = [
        math.log(math.comb(n, s))
        + log_binomial_at_most(bound(n, p, s, z) - s, n - s, 1 - (1 - p) ** s)
        for s in range(1, math.ceil(1 / p) + 1)
    ]
    return float(logsumexp(terms))


def top_sets(draw: Instance) -> dict[str, np.ndarray]:
    """|N(S, 1)| for the s largest errors, on both sides of s = 1/p."""
    order = np.argsort(draw.errors.depth)
    sizes = np.arange(1, min(draw.n // 2, 2 * math.ceil(1 / draw.p)) + 1)
    counts = [neighbourhood(draw.graph, order[:size]).sum() for size in sizes]
    return {"s": sizes, "R": np.array(counts)}


@claim("lem-3-follows", "Lemma 3", method="symbolic", depends_on=["eq-7.10", "eq-7.11", "eq-7.12"])
def printed_union_bound(run: Context, *, largest: int = 1) -> Verdict:
    r"""For each $s \le 1/p$ and $z = \sqrt{32}\,\varepsilon$, the printed chain of inequalities
    gives $(1 - e^{-sp}) n z^2 / 4 \ge 4 s \log n$.

    The proof ends at $s = 1/p$, and a larger set contains one of that size. Its letters $S$, $s$
    and $\mu$ are never introduced, so a sentence may have been lost in transcription.
    """
    exponent = (1 - sp.exp(-x)) * n * 32 * eps**2 / 4
    given = [sp.Eq(x, s * p), x <= largest, sp.Eq(eps**2 * n * p, L)]
    chord = {"(7.12)": sp.Implies((x >= 0) & (x <= 1), 1 - sp.exp(-x) >= x / 2)}
    return for_all(prove(exponent >= 4 * s * L, given=given, steps=chord), "such s")


@claim("lem-3-repaired", "Lemma 3", method="symbolic", depends_on=["eq-7.11"])
def all_sets_expand(run: Context, *, constant: int = Z_CONSTANT, most: sp.Expr = MOST) -> Finding:
    r"""Let $z = 5\varepsilon \le 1/20$. With probability $1 - n^{-3}$, no set $S$ of
    $s \le \lceil 1/p \rceil$ vertices has a boundary below $1 - z$ times its mean. Then
    $|N(S, 1)|$ is above both $(1 - z)(1 - (s - 1)p) s np$ and $(1 - z) 2 s np / 5$, and for
    $s \ge \lceil 1/p \rceil$ it is above $3n/5$.

    With $s - 1$ in place of $s$, the conclusion is of use for dense graphs too. It covers all sets
    at once, so it does not matter that $B_k$ depends on the data.
    """
    smaller, larger = G.subset("S"), G.subset("U")
    parts = {
        "The chance": run.proof(expansion_fails, constant),
        "The bounds": run.shared(sets_reach_far, constant * eps, most),
        "A larger set reaches no fewer": prove(
            G.neighbourhood(smaller).size <= G.neighbourhood(larger).size, given=[smaller <= larger]
        ),
    }
    proof = for_all(all_of(parts), "such n and p")
    return Finding(proof, holds_from_n=from_which_n(z_at_most(20)))

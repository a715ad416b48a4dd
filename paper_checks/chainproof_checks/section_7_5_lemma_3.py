"""Section 7: Lemma 3 and the degrees, the two facts about the graph."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import sympy as sp
from scipy.optimize import brentq
from scipy.special import logsumexp

from chainproof import Verdict, as_link
from chainproof.claims import (
    Context,
    Finding,
    all_of,
    at_point,
    big_o,
    claim,
    for_large_n,
    implies,
    on_instances,
)
from chainproof.graphs import log_binomial_at_most, log_binomial_outside, neighbourhood, noise_scale
from chainproof.symbolic import prove
from chainproof_checks.chain_instances import Cases, Instance, instances, on_fits
from chainproof_checks.chain_notation import (
    Z_CONSTANT,
    D,
    L,
    along,
    eps,
    n,
    order_of,
    p,
    s,
    under_printed_rate,
    z,
)
from chainproof_checks.chain_thresholds import from_which_n, z_at_most
from chainproof_checks.reasons import (
    with_evidence,
)

x, log_chance = sp.symbols("x log_chance", real=True)
# `reached` is |N(S, 1)|. A vertex outside S has a neighbour in it with chance `reach`.
reached, reach = sp.symbols("reached reach", nonnegative=True)
# The share of all vertices that a large set reaches.
MOST = sp.Rational(3, 5)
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

    It is checked as $1 - x \le e^{-x}$, which has a meaning at $x = 1$ too, and for $|x| \le 1$.
    """
    return prove(1 - x <= sp.exp(-slope * x), {x: (-1, 1)})


@claim("eq-7.12", "Equation (7.12)", method="ball-arithmetic")
def exponential_above_chord(run: Context, *, end: int = 1) -> Verdict:
    r"""For $0 \le x \le 1$, $1 - e^{-x} \ge x/2$."""
    return prove(1 - sp.exp(-x) >= x / 2, {x: (0, end)})


@claim("eq-7.15", "Equation (7.15)", method="exact-tails")
def degrees_concentrate(run: Context, *, constant: float = Z_CONSTANT) -> Verdict:
    r"""For some $z$ of the order of $\varepsilon = \sqrt{\log n / np}$, all degrees lie within
    $(1 \pm z) np$ with probability $1 - n^{-4}$.

    The paper gives no constant. Exact tails are summed over the vertices with $z = 5\varepsilon$.
    Below the necessary constant in the table, a single vertex fails too often.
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
    return with_evidence(for_large_n(verdict), {"sizes": rows})


def _log_degree_tail(n: int, p: float, constant: float) -> float:
    z = constant * noise_scale(n, p)
    return log_binomial_outside((1 - z) * n * p, (1 + z) * n * p, n - 1, p)


def _constant_for(n: int, p: float, power: int) -> float:
    """The c at which one degree leaves (1 ± c eps) np with chance n^-power."""
    return brentq(lambda c: _log_degree_tail(n, p, c) + power * math.log(n), 1, 5, xtol=1e-4)


@claim("eq-7.15-repaired", "Equation (7.15)", method="symbolic", depends_on=["eq-7.10"])
def degrees_with_constant(run: Context, *, constant: int = Z_CONSTANT) -> Finding:
    r"""If $z = 5\varepsilon \le 1/20$, Chernoff's bounds put all degrees within $(1 \pm z) np$ with
    probability $1 - n^{-4}$.

    A degree is binomial, with mean $np - p$. The bounds on its two tails are taken as known, and
    each exponent is proved to be at least $6 \log n$.
    """
    z, L = constant * eps, eps**2 * D
    premises = [100 * eps <= 1, p <= 1, L >= 1]
    parts = {
        "Upper tail": implies(premises, z**2 * D / (2 + z) >= 6 * L),
        "The mean's shortfall p is small": implies(premises, p <= eps * D),
        "Lower tail": prove(sp.Ge((z * D - eps * D) ** 2 / (2 * D), 6 * L, evaluate=False)),
        "Both tails of n degrees": implies([n >= 2], 2 * n / n**6 <= 1 / n**4),
    }
    because = "Given Chernoff's bounds, each tail of each degree has chance at most 1/n^6."
    return Finding(all_of(parts, because), holds_from_n=from_which_n(z_at_most(20)))


def printed_reach(most: sp.Expr = MOST) -> sp.Expr:
    """Lemma 3's lower bound on |N(S, 1)|."""
    return sp.Piecewise(((1 - z) * (1 - s * p) * s * n * p, s * p < 1), (most * n, True))


@claim("lem-3", "Lemma 3", method="exact-tails", depends_on=["eq-7.10", "eq-7.11", "eq-7.12"])
def sets_expand(run: Context, *, most: sp.Expr = MOST) -> Finding:
    r"""With probability $1 - n^{-3}$, a set $B_k$ of $s < 1/p$ vertices has
    $|N(B_k, 1)| > (1 - z)(1 - sp) s np$, and a larger one has $|N(B_k, 1)| > 3n/5$.

    With $z = 5\varepsilon$, exact tails are summed over all sets of up to $\lceil 1/p \rceil$
    vertices. A larger set contains one of that size. The bound is also tried on the sets with the
    largest errors in a Bradley-Terry fit.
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
    verdict = for_large_n(all_of(parts, because))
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
    return {"s": sizes, "reached": np.array(counts)}


@claim(
    "lem-3-follows",
    "Lemma 3",
    method="asymptotic",
    depends_on=["eq-7.10", "eq-7.11", "eq-7.12"],
)
def printed_union_bound(run: Context, *, size: sp.Expr = n / 2) -> Verdict:
    r"""For each $s \le n/2$ and some $z$ of order $\varepsilon$, the printed chain of inequalities
    gives $(1 - e^{-sp}) n z^2 / 4 \ge 4 s \log n$.

    The step uses (7.12) at $x = sp$, which may be far above 1. At $s = n/2$ no constant in $z$ is
    enough. The proof's last line suggests that the authors meant to pass to $s = 1/p$. Its letters
    $S$, $s$ and $\mu$ are never introduced, so a sentence may have been lost in transcription.
    """
    constant = sp.Symbol("c", positive=True)
    exponent = (1 - sp.exp(-size * p)) * n * (constant * eps) ** 2 / 4
    needed, found = along(L**3, 4 * size * L), along(L**3, exponent)
    return under_printed_rate(
        L**3,
        f"At s = {size}, the exponent needed over that found",
        big_o(needed, found, L),
        lambda sequence: (
            f"(7.12) is used at x = sp, far above 1. For s = {size} and {sequence}, the exponent "
            f"falls short by a factor of order {order_of(needed / found)}. A large set must first "
            "be cut down to size 1/p."
        ),
    )


@claim("lem-3-repaired", "Lemma 3", method="symbolic", depends_on=["eq-7.10", "eq-7.11"])
def all_sets_expand(run: Context, *, constant: int = Z_CONSTANT) -> Finding:
    r"""Let $z = 5\varepsilon \le 1/20$. Chernoff's bound (7.10) gives that, with probability
    $1 - n^{-3}$, every set $S$ of $s \le \lceil 1/p \rceil$ vertices has
    $|N(S, 1)| > (1 - z)(1 - (s - 1)p) s np$, and every set of at least $1/p$ vertices has
    $|N(S, 1)| > 3n/5$.

    That bound is taken as known, and applied to the binomial size of the boundary of $S$. With
    $s - 1$ in place of $s$, the conclusion is of use for dense graphs too.
    """
    z, root_n = constant * eps, sp.Symbol("sqrt_n", positive=True)
    # log n = eps^2 np, and a set of at most ceil(1/p) vertices has sp <= 2.
    premises = [100 * eps <= 1, eps**2 * n * p >= 1, s * p <= 2]
    exponent = 2 * s * p / 5 * (9 * n / 10) * z**2 / 2
    ratio = 1 / root_n**7
    parts = {
        "reach = 1 - (1-p)^s is at least 2sp/5": prove(1 - sp.exp(-x) >= 2 * x / 5, {x: (0, 2)}),
        "Most vertices lie outside S": implies(premises, n - s >= 9 * n / 10),
        "One set fails with chance n^(-9s/2)": prove(
            sp.Ge(exponent, 9 * s * eps**2 * n * p / 2, evaluate=False)
        ),
        "Sum over sets and sizes": implies([root_n >= 2], ratio / (1 - ratio) <= 1 / root_n**6),
        **_from_boundary_to_bounds(z),
    }
    because = "Every step from Chernoff's bound to the two conclusions is proved."
    return Finding(all_of(parts, because), holds_from_n=from_which_n(z_at_most(20)))


def _from_boundary_to_bounds(z: sp.Expr) -> Mapping[str, Verdict]:
    """What follows from |δS| > (1 - z) reach (n - s)."""

    def least_reach(size: sp.Expr) -> sp.Expr:
        return size * p * (1 - (size - 1) * p)

    return {
        "Add S to its boundary": implies(
            [reach <= 1], s + (1 - z) * reach * (n - s) >= (1 - z) * reach * n
        ),
        "reach >= sp(1 - (s-1)p), by induction on s": implies(
            [s >= 1, p <= 1, reach >= least_reach(s)], p + (1 - p) * reach >= least_reach(s + 1)
        ),
        "At sp >= 1": at_point((1 - z) * (1 - sp.exp(-1)) > MOST, {eps: sp.S(1) / 100}),
    }

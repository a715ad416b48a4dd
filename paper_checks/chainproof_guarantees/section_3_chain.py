"""The chain, after and before the data."""

import sympy as sp

from chainproof import Verdict
from chainproof.claims import Context, all_of, claim
from chainproof.symbolic import prove
from chainproof_guarantees.notation import G, S, e, g, j, total

d, count, fall, least = (
    sp.IndexedBase(name, real=True) for name in ("d", "count", "fall", "least")
)


@claim("chain-cancel", "Inner comparisons cancel", method="symbolic")
def inner_edges_cancel(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    """The scores of a set's members add up to the scores of the comparisons that leave it."""
    opposed = G.every(lambda i, k: sp.Eq(g[i, k], -g[k, i]))
    of_members = G.sum(lambda i: G.sum(lambda k: g[i, k]), over=S)
    on_the_cut = G.sum(lambda i: G.sum(lambda k: g[i, k], over=~S), over=S)
    return prove(sp.Eq(of_members, factor * on_the_cut), given=[opposed])


@claim("chain-reach", "Comparisons that reach any set", method="symbolic")
def reaching(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""For any counts $d$, any $c$ and any set $S$, $\sum_S d \ge |S| c - \sum (c - d)_+$."""
    c = sp.Symbol("c", real=True)
    shortfall = G.sum(lambda i: sp.Max(c - d[i], 0))
    return prove(G.sum(lambda i: d[i], over=S) >= S.size * c - factor * shortfall)


@claim("chain-landing", "Where the cut lands", method="symbolic")
def landing(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    """Let each level's fall exceed the last one's by an amount that is not negative. Lower bounds
    on the comparisons that reach each level, or a lower one, then bound the total fall."""
    given = [fall[j] >= 0, count[j] >= least[j]]
    return prove(total(fall[j] * count[j]) >= factor * total(fall[j] * least[j]), given=given)


@claim("chain-ridge", "A ridge only helps", method="symbolic")
def ridge(run: Context, *, margin: int = 0) -> Verdict:
    """If the errors add up to 0, those above any threshold add up to at least 0. So the chain also
    bounds the maximiser under a small ridge, which always exists, and with it the MLE."""
    t = sp.Symbol("t", real=True)
    given = [
        sp.Eq(G.sum(lambda i: e[i]), 0),
        G.every(lambda i: e[i] >= t, among=S),
        G.every(lambda i: e[i] <= t, among=~S),
    ]
    goal = G.sum(lambda i: e[i], over=S) >= margin
    return all_of({str(case): prove(goal, given=[*given, case]) for case in (t >= 0, t <= 0)})


@claim("chain-bulk", "The bulk", method="symbolic")
def bulk(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""Let heights have mean 0, and the means $a$ on a share $\beta$ and $b$ on the rest. If
    $\beta a^2 + (1 - \beta) b^2 \le \sigma^2$, then $a^2 \le \sigma^2 (1 - \beta) / \beta$."""
    a, b = sp.symbols("a b", real=True)
    beta, sigma = sp.symbols("beta sigma", positive=True)
    given = [sp.Eq(beta * a + (1 - beta) * b, 0), beta * a**2 + (1 - beta) * b**2 <= sigma**2]
    return prove(beta * a**2 <= factor * sigma**2 * (1 - beta), given=[*given, beta < 1])


@claim("chain-modulus", "The modulus adds up", method="symbolic")
def modulus(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""For $w(t) = (1 - e^{-\Lambda t}) / \Lambda$, $w(a + b) = w(b) + w(a) (1 - \Lambda w(b))$."""
    a, b, drift = sp.symbols("a b Lambda", positive=True)

    def w(gap: sp.Expr) -> sp.Expr:
        return (1 - sp.exp(-drift * gap)) / drift

    return prove(sp.Eq(w(a + b), w(b) + w(a) * (1 - factor * drift * w(b))))

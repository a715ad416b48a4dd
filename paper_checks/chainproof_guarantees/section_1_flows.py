"""Electrical flows."""

import sympy as sp

from chainproof import Verdict
from chainproof.claims import Context, claim
from chainproof.symbolic import ForEvery, prove
from chainproof_guarantees.notation import G, e, g, j, m, total

f, ratio, p, s, middle, half, lower, upper, u, flow = (
    sp.IndexedBase(name, real=True)
    for name in ("f", "ratio", "p", "s", "middle", "half", "lower", "upper", "u", "flow")
)


@claim("flows-noise", "The score is sub-Gaussian", method="symbolic")
def sub_gaussian(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""If each outcome's likelihood ratio is at least $e^{\tau g - \kappa \tau^2 / 2}$, and the
    ratios have mean at most 1, then $e^{\tau g}$ has mean at most $e^{\kappa \tau^2 / 2}$."""
    tau, kappa = sp.Symbol("tau", real=True), sp.Symbol("kappa", positive=True)
    toll = sp.exp(kappa * tau**2 / 2)
    given = [f[j] >= 0, sp.exp(tau * g[j]) <= toll * ratio[j], total(f[j] * ratio[j]) <= 1]
    mean = total(f[j] * sp.exp(tau * g[j]))
    return prove(mean <= factor * toll, given=given, steps=[mean <= toll * total(f[j] * ratio[j])])


@claim("flows-slab", "A ball cut by a slab", method="symbolic")
def ball_and_slab(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""Let $x^2 + y^2 \le t^2 + w^2$ and $x \le t$. If $(a, b)$ points beyond the slab, that is
    $a w \ge b t$, then $a x + b y \le a t + b w$."""
    x, y = sp.symbols("x y", real=True)
    a, b, t, w = sp.symbols("a b t w", positive=True)
    given = [x**2 + y**2 <= t**2 + w**2, x <= t, a * w >= b * t]
    return prove(a * x + b * y <= factor * (a * t + b * w), given=given)


@claim("flows-by-parts", "A contrast is a flow", method="symbolic")
def by_parts(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""If a flow $F$ has the outflow $c_i$ at each subject, then $\sum_i c_i e_i$ is half the sum
    of $F_{ij} (e_i - e_j)$ over the ordered pairs."""
    opposed = G.every(lambda i, k: sp.Eq(flow[i, k], -flow[k, i]))
    contrast = G.sum(lambda i: e[i] * G.sum(lambda k: flow[i, k]))
    along = G.sum(lambda i, k: flow[i, k] * (e[i] - e[k]))
    return prove(sp.Eq(2 * contrast, factor * along), given=[opposed])


@claim("flows-band", "The bend", method="symbolic")
def bend(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""If each edge's source $s$ is within $h$ of $m$, then for any drops in potential $p$,
    $\sum p s \le \sum p m + \sum |p| h$."""
    bound = total(p[j] * middle[j]) + factor * total(sp.Abs(p[j]) * half[j])
    return prove(total(p[j] * s[j]) <= bound, given=[sp.Abs(s[j] - middle[j]) <= half[j]])


@claim("flows-unique", "The loop's solution is the truth", method="symbolic")
def unique(run: Context, *, least: int = 1) -> Verdict:
    r"""Let two solutions of the score equations differ by $p$ along each edge, and their pulls by
    $s$, so that $\sum p s = 0$. If $s$ has the sign of $p$ on every edge, they do not differ."""
    given = [sp.Eq(total(p[j] * s[j]), 0), sp.Eq(sp.sign(s[j]), least * sp.sign(p[j]))]
    each = (j, 1, m)
    steps = [p[j] * s[j] >= 0, ForEvery(p[j] * s[j] <= 0, each)]
    return prove(ForEvery(sp.Eq(p[j], 0), each), given=given, steps=steps)


@claim("flows-second-pass", "The cost of not knowing the information", method="symbolic")
def second_pass(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""If an edge's information $K$ lies between $a^2$ and $b^2$, and $k = a b$, then
    $(K - k)^2 / K \le (b - a)^2$. That bounds the energy of the flow by which $k$ errs."""
    a, b, K = sp.symbols("a b K", positive=True)
    return prove((K - a * b) ** 2 <= factor * K * (b - a) ** 2, given=[a**2 <= K, b**2 >= K])


@claim("flows-bernstein", "Bernstein's bound, solved", method="symbolic")
def bernstein(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""For $0 \le \lambda < 3$, $e^\lambda - 1 - \lambda \le \lambda^2 / (2 (1 - \lambda / 3))$.
    With that exponent, some tilt gives the chance $e^{-x}$ at $\sqrt{2 x v} + x b / 3$."""
    tilt, r = sp.Symbol("lambda", real=True), sp.Symbol("r", positive=True)
    exponent = tilt**2 / (2 * (1 - tilt / 3))
    # In units where b = v = 1 and x = r²/2, the tilt is r / (1 + r/3).
    at_best = (tilt * (r + r**2 / 6) - exponent).subs(tilt, r / (1 + r / 3))
    bounded = (sp.exp(tilt) - 1 - tilt) * (6 - 2 * tilt) <= factor * 3 * tilt**2
    return prove(bounded & (at_best >= r**2 / 2), {tilt: (0, 3)})


@claim("ranks", "From scores to ranks", method="symbolic")
def ranks(run: Context, *, margin: int = 0) -> Verdict:
    """If every score is in its interval, each subject has at least as many truly above it as there
    are intervals wholly above its own."""
    held = G.every(lambda i: (lower[i] <= u[i]) & (u[i] <= upper[i]))
    counted = G.every(
        lambda i: G.count(lambda k: lower[k] > upper[i]) + margin <= G.count(lambda k: u[k] > u[i])
    )
    return prove(counted, given=[held])

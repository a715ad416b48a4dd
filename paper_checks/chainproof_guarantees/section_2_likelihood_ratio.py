"""The likelihood ratio, and estimated parameters."""

import sympy as sp

from chainproof import Verdict, as_link
from chainproof.claims import Context, claim
from chainproof.links.link import y
from chainproof.symbolic import prove


@claim("ratio-floor", "The prior's average", method="symbolic")
def completed_square(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""Along an axis with curvature $k$, slope $r$ at the estimate $a$, and prior variance $t$,
    the exponent $r (v - a) - k (v - a)^2 / 2 - v^2 / 2t$ is that of a Gaussian in $v$ with the
    precision $k + 1/t$, plus $((r + k a)^2 t / (1 + k t) - a (2 r + k a)) / 2$."""
    v, a, r = sp.symbols("v a r", real=True)
    k, t = sp.symbols("k t", positive=True)
    pull, precision = r + k * a, k + 1 / t
    exponent = r * (v - a) - k * (v - a) ** 2 / 2 - v**2 / (2 * t)
    peak = factor * (pull**2 * t / (1 + k * t) - a * (r + pull)) / 2
    return prove(sp.Eq(exponent, peak - precision * (v - pull / precision) ** 2 / 2))


@claim("ratio-tangent", "A tangent plane", method="symbolic")
def tangent_plane(run: Context, *, factor: sp.Expr = sp.S.One) -> Verdict:
    r"""Let the log-likelihood have the height $h$ and the gradient $-\mu c$ at a point, and lie
    below its tangent plane there. Above the floor, $c \cdot v$ exceeds its value at that point by
    at most $(h - \text{floor}) / \mu$."""
    height, floor, value, gone = sp.symbols("h floor value gone", real=True)
    mu = sp.Symbol("mu", positive=True)
    given = [value <= height - mu * gone, value >= floor]
    return prove(gone <= factor * (height - floor) / mu, given=given)


@claim("ties", "Ties may be left out", method="symbolic")
def without_ties(run: Context, *, link: str = "davidson") -> Verdict:
    r"""Whatever $\theta$ is, a Davidson comparison that is not tied is a Bradley-Terry one."""
    win, loss = as_link(link).density(1), as_link(link).density(-1)
    ranges = {p.symbol: sp.Interval.open(p.above, p.below) for p in as_link(link).parameters}
    return prove(sp.Eq(win / (win + loss), 1 / (1 + sp.exp(-y)), evaluate=False), ranges)

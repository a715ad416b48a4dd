"""Section 7: the score, on which the proof of Lemma 2 rests."""

from collections.abc import Callable

import numpy as np
import sympy as sp
from scipy.integrate import quad_vec

from chainproof import Link, Verdict
from chainproof.claims import (
    Context,
    Finding,
    all_of,
    claim,
    for_large_n,
    implies,
    on_instances,
)
from chainproof.links import y
from chainproof.symbolic import prove
from chainproof_checks.chain_instances import (
    Cases,
    Floats,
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
    D,
    L,
    n,
    n_i,
    p,
    z,
)
from chainproof_checks.chain_thresholds import from_which_n, z_at_most
from chainproof_checks.link_facts import (
    DENSITY,
    STRICT,
    require,
    require_values,
)
from chainproof_checks.section_7_3_lemma_2 import (
    score,
)

residual, mean, mass = sp.symbols("residual mean mass", real=True)


@claim("eq-7.22", "Equation (7.22)", method="instances", depends_on=["eq-3.1"], per_link=True)
def score_vanishes(run: Context, *, at_estimate: bool = True) -> Verdict:
    r"""At the estimate, $\sum_j g(X_{ij}; \hat u_i - \hat u_j) = 0$ for every subject $i$.

    The paper excepts $i = 1$, but the sums add up to 0, so it holds there too. The sums are
    recomputed from the link's formula, and may differ from 0 by $10^{-6} C_3 n_i$ for the solver.
    """

    def cases(draw: Instance) -> Cases:
        data = draw.trial.comparisons
        g = draw.derivative(1, draw.fit.scores if at_estimate else draw.trial.scores)
        sums = np.bincount(data.a, g, draw.n) - np.bincount(data.b, g, draw.n)
        return [{"i": np.arange(draw.n), "residual": sums, "n_i": draw.graph.degrees}]

    return on_fits(instances(run), abs(residual) <= C3 * n_i / 10**6, cases)


@claim(
    "eq-7.23", "Equation (7.23)", method="symbolic", depends_on=["asm-1", "asm-2"], per_link=True
)
def score_is_centred(run: Context, *, shift: int = 0) -> Verdict:
    r"""At the true scores, each term $g(X_{ij}; u_i - u_j)$ has mean zero.

    The terms are bounded by $C_2$ by its definition. With finitely many outcomes the mean is
    simplified exactly. Otherwise it is summed or integrated numerically, for $|y| \le 1$.
    """
    link = run.link
    require(link, *DENSITY, STRICT)
    if link.outcomes.kind == "finite":
        terms = (link.density(x) * link.g(x).subs(y, y + shift) for x in link.outcomes.values)
        centred = prove(sp.Eq(sp.Add(*terms), 0, evaluate=False))
        return all_of(
            {"The mean of g": centred}, "The sum of f g over the outcomes is 0 at every y."
        )
    require_values(link)
    differences = np.linspace(-M, M, 9)

    def integrands(x: float) -> Floats:
        (log_f,) = link.numerics.evaluate(x, differences, [()])
        (g,) = link.numerics.evaluate(x, differences + shift, [("y",)])
        return np.nan_to_num([np.exp(log_f), np.exp(log_f) * g])

    masses, means = _over_outcomes(link, integrands)
    cases = {"y": differences, "mass": masses, "mean": means}
    # A total mass of 1 shows that the rule has found the whole density.
    return on_instances(sp.Eq(mean, 0), cases, given=abs(mass - 1) < 1e-9, error={"mean": 1e-5})


def _over_outcomes(link: Link, integrand: Callable[[float], Floats]) -> Floats:
    if link.outcomes.kind == "integers":
        return np.sum([integrand(x) for x in range(-200, 201)], axis=0)
    end = float(link.outcomes.half_width or np.inf)
    return quad_vec(integrand, -end, end, epsabs=1e-11, epsrel=1e-11, limit=200)[0]


@claim(
    "eq-7.24",
    "Equation (7.24)",
    method="instances",
    depends_on=["eq-7.15", "eq-7.22", "eq-7.23"],
    links=BOUNDED_LINKS,
)
def score_is_small(run: Context, *, constant: sp.Expr | int = 5) -> Finding:
    r"""With probability $1 - 3n^{-3}$, every component of $\nabla l(u) - \nabla l(\hat u)$ is at
    most $5 C_2 \sqrt{np \log n}$ in size.

    Hoeffding's inequality bounds the chance of a sum beyond $t$ by $2 \exp(-t^2 / 2 n_i C_2^2)$.
    The constant 4 would do.
    """
    require_bounded_score(run.link)
    exponent = (constant * C2) ** 2 * D * L / (2 * n_i * C2**2)
    bound = constant * C2 * sp.sqrt(n * p * sp.log(n))
    observed = on_fits(instances(run), score <= bound, lambda draw: [{"score": draw.score}])
    parts = {
        "One subject fails with chance 2/n^4": implies(
            [z <= 1, n_i <= (1 + z) * D], exponent >= 4 * L
        ),
        "With (7.15), the chances add up": implies([n >= 1], n * 2 / n**4 + 1 / n**4 <= 3 / n**3),
        "On simulated data": for_large_n(observed),
    }
    because = "Hoeffding's exponent is proved large enough, and the bound held on every draw."
    return Finding(all_of(parts, because), holds_from_n=from_which_n(z_at_most(1)))

"""Section 7: the view from the spectrum, which the proof does not use."""

from collections.abc import Callable, Iterator, Mapping

import networkx as nx
import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof import Verdict
from chainproof.claims import (
    Context,
    Finding,
    Plot,
    Series,
    claim,
    for_large_n,
    implies,
    on_instances,
    proper_subsets,
    same_order,
    small_graphs,
)
from chainproof.data import random_graph
from chainproof.graphs import eigenvalues, noise_scale
from chainproof_checks.chain_growth import MOST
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
from chainproof_checks.rare_events import least_reach
from chainproof_checks.reasons import for_all, with_evidence

inside, outside, shell, rho, deviation, reached = sp.symbols(
    "inside outside shell rho deviation R", real=True
)


@claim("eq-7.7", "Equation (7.7)", method="exhaustion")
def isoperimetry(run: Context, *, contraction: sp.Expr = rho**2) -> Verdict:
    r"""For a proper, non-empty set $X$ in a connected graph, $\mathrm{vol}\,\delta X /
    \mathrm{vol}\,X \ge (1 - \rho^2) / (\rho^2 + \mathrm{vol}\,X / \mathrm{vol}\,X^c)$, where
    $\rho = (\lambda_n - \lambda_2) / (\lambda_n + \lambda_2)$.

    The paper cites this from Chung. It is checked on every set of every connected graph with up to
    seven vertices, and is an equality on complete graphs.
    """
    bound = (1 - contraction) / (contraction + inside / outside)
    return on_instances(
        shell / inside >= bound, map(_all_sets, small_graphs(7)), error={"rho": 1e-12}
    )


def _all_sets(graph: nx.Graph) -> Mapping[str, ArrayLike]:
    adjacency, sets = nx.to_numpy_array(graph), proper_subsets(len(graph))
    degrees, (_, *spectrum) = adjacency.sum(axis=0), eigenvalues(graph)
    return {
        "edges": str(list(graph.edges)),
        "set (bit i is vertex i)": sets @ 2 ** np.arange(len(graph)),
        "inside": sets @ degrees,
        "outside": ~sets @ degrees,
        "shell": ((sets @ adjacency > 0) & ~sets) @ degrees,
        "rho": (spectrum[-1] - spectrum[0]) / (spectrum[-1] + spectrum[0]),
    }


@claim("eq-7.8", "Equation (7.8)", method="asymptotic")
def spectral_deviation(run: Context, *, order: Callable[..., Verdict] = same_order) -> Verdict:
    r"""With high probability, $\max_{i \ge 2} |\lambda_i - n/(n-1)|$ is of the order of
    $\varepsilon = \sqrt{\log n / np}$, from above and from below.

    The paper's $\Omega$ is two-sided. At $p = 1$ the graph is complete and there is no deviation
    at any $n$. Only the upper bound is needed.
    """
    # Off the constants, the complete graph's adjacency matrix J - I acts as -1.
    eigenvalue = 1 - sp.S(-1) / (n - 1)
    at_full_density = sp.cancel(eigenvalue - n / (n - 1))
    comparison = order(at_full_density, along(n, eps), L)
    return under_printed_rate(
        n,
        "The deviation over eps",
        comparison,
        lambda _: (
            f"The paper's Omega is two-sided, but at p = 1 the deviation is {at_full_density} for "
            "every n. An upper bound was probably meant, and the proof does not use it."
        ),
    )


@claim("eq-7.8-repaired", "Equation (7.8)", method="instances")
def spectral_deviation_above(run: Context, *, constant: float = 2) -> Finding:
    r"""With high probability, $\max_{i \ge 2} |\lambda_i - n/(n-1)| = O(\varepsilon)$.

    The paper cites this from Chung and Radcliffe. It is checked on random graphs with the constant
    2. The deviation follows $2\sqrt{(1-p)/np}$, without the logarithm.
    """
    rows = list(_deviations(run, density=0.1))
    verdict = for_large_n(on_instances(deviation <= constant * eps, rows))
    sizes, observed, scales = (np.array([row[key] for row in rows]) for key in rows[0])
    curves = [
        Series(r"$2\varepsilon$", sizes, constant * scales, "dashed"),
        Series("observed", sizes, observed, "points"),
    ]
    plot = Plot("The spectrum at $p = 0.1$", "$n$", "deviation", curves, log_x=True, log_y=True)
    return Finding(with_evidence(verdict, {"graphs": rows}), plots=[plot])


def _deviations(run: Context, density: float) -> Iterator[dict[str, float]]:
    for size in run.pick((250, 500, 1000), (250, 500, 1000, 2000, 4000)):
        spectrum = eigenvalues(random_graph(size, density, run.seed_for(run.claim_id, size)))[1:]
        largest = float(abs(spectrum - size / (size - 1)).max())
        yield {"n": size, "deviation": largest, "eps": noise_scale(size, density)}


@claim("eq-7.9", "Equation (7.9)", method="asymptotic", depends_on=["eq-7.7", "eq-7.8", "eq-7.15"])
def neighbourhood_growth(run: Context, *, growth: sp.Expr = D / L) -> Verdict:
    r"""If $|B_k| \le \log n / p$, then $|N(B_k, 1)| / |B_k|$ is of the order of $np / \log n$,
    from above and from below.

    $B_0$ is one vertex, whose neighbourhood has about $np$ members by (7.15). The authors use only
    the lower bound, and sharpen it in Lemma 3.
    """
    least_degree = (1 - Z_CONSTANT * eps) * D
    comparison = same_order(along(L**3, least_degree), along(L**3, growth), L)
    return under_printed_rate(
        L**3,
        "The growth of B_0 over the claimed order",
        comparison,
        lambda _: (
            "The paper's Omega is two-sided, but one vertex has about np neighbours, which is "
            f"{order_of(along(L**3, least_degree / growth))} times the order claimed. A lower "
            "bound was probably meant, and the proof does not use it."
        ),
    )


@claim("eq-7.9-repaired", "Equation (7.9)", method="symbolic", depends_on=["lem-3-repaired"])
def neighbourhood_growth_below(run: Context, *, growth: sp.Expr = n * p / (3 * L)) -> Verdict:
    r"""On the event of the repaired Lemma 3, every set $S$ of at most $\log n / p$ vertices has
    $|N(S, 1)| / |S| \ge np / (3 \log n)$.
    """
    known = sp.Implies((s - 1) * p < 1, reached > least_reach(z, s, n)) & sp.Implies(
        s * p >= 1, reached > MOST * n
    )
    given = [known, s >= 1, s * p <= L, 20 * z <= 1, L >= 1, p <= 1]
    return for_all(implies(given, reached >= growth * s), "such set")

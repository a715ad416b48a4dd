"""Section 7: the graph facts that motivate the proof."""

import itertools
import math
from collections.abc import Iterator, Mapping

import networkx as nx
import numpy as np
import sympy as sp
from scipy.special import gammaln, logsumexp

from chainproof import Verdict
from chainproof.claims import (
    Context,
    all_of,
    big_o,
    claim,
    definition,
    exhaust,
    for_large_n,
    implies,
    on_instances,
    small_graphs,
)
from chainproof.data import random_graph
from chainproof.graphs import diameter
from chainproof_checks.chain_notation import D, L, eps, n, r
from chainproof_checks.reasons import (
    explained,
)

c, log_chance, diam = sp.symbols("c log_chance diam", real=True)


@claim("sec-7-conn", "Connectivity", method="exact-tails")
def connected(run: Context, *, decay: sp.Expr = c - 1) -> Verdict:
    r"""If $p \ge c \log n / n$ with $c > 1$, then $G(n, p)$ is connected for large $n$.

    Read in probability, this is checked through a sum over all cuts, which stays below
    $2 n^{1-c}$. The paper's "almost surely" is read so, as is usual for random graphs.
    """
    grid = list(itertools.product((10**3, 10**4, 10**5), (1.2, 1.5, 2, 3)))
    sizes, factors = zip(*grid, strict=True)
    cases = {"n": sizes, "c": factors, "log_chance": list(itertools.starmap(_log_cut_bound, grid))}
    return for_large_n(on_instances(log_chance <= sp.log(2) - decay * sp.log(n), cases))


def _log_cut_bound(n: int, c: float) -> float:
    """The log of the expected number of sets, of up to half the vertices, that no edge leaves."""
    s = np.arange(1, n // 2 + 1)
    log_sets = gammaln(n + 1) - gammaln(s + 1) - gammaln(n - s + 1)
    return float(logsumexp(log_sets + s * (n - s) * math.log1p(-c * math.log(n) / n)))


@claim("sec-7-conn-follows", "Connectivity", method="symbolic", depends_on=["sec-7-conn"])
def dense_enough_to_connect(run: Context, *, factor: int = 4) -> Verdict:
    r"""Once $\varepsilon \sqrt r \le 1/2$, $p \ge c \log n / n$ with $c > 2$.

    So it is where the proof uses connectivity, since under (3.3) $\varepsilon \sqrt r$ tends to 0.
    The paper cites connectivity as known, and does not derive it. With $1 < c \le 2$ it holds
    with probability tending to 1, and "almost surely" would depend on how the graphs of different
    sizes are related. That does not arise here.
    """
    return implies([r >= 1, 4 * eps**2 * r <= 1, sp.Eq(eps**2 * D, L)], factor * L <= D)


@claim("sec-7-conn-repaired", "Connectivity", method="asymptotic", depends_on=["sec-7-conn"])
def connected_above_two(run: Context, *, above: int = 2) -> Verdict:
    r"""If $p \ge c \log n / n$ with $c > 2$, then almost surely $G(n, p)$ is connected for all
    large $n$, however the graphs of different sizes are related.
    """
    run.textbook.cite("union-bound", "borel-cantelli")
    gap = sp.Symbol("delta", positive=True)
    summable = n ** (-1 - gap)
    return all_of(
        {
            "The chance is at most 2 n^(1-c)": connected(run).verdict,
            f"At c = {above} + delta, that is summable": big_o(
                2 * n ** (1 - (above + gap)), summable, n
            ),
        },
        "The chances of being disconnected have a finite sum.",
    )


@claim("sec-7-diam", "The diameter", method="instances", depends_on=["sec-7-conn"])
def diameter_order(run: Context, *, most: float = 3) -> Verdict:
    r"""The diameter of $G(n, p)$ is of order $r = \log n / \log np$.

    The paper cites this from Chung and Lu. On random graphs it is checked to lie between $r$ and
    $3r$.
    """
    seed = run.seed_for(run.claim_id)
    rows = [
        {"n": size, "np": degree, "r": math.log(size, degree), "diam": found.upper}
        for size in run.pick((250, 1000), (250, 1000, 4000))
        for degree in (4 * math.log(size), math.log(size) ** 2, size / 2)
        if math.isfinite((found := diameter(random_graph(size, degree / size, seed))).upper)
    ]
    bounds = {"Below": diam >= r, "Above": diam <= most * r}
    parts = {side: on_instances(bound, rows) for side, bound in bounds.items()}
    return for_large_n(all_of(parts, f"It lies between r and {most:g}r on all {len(rows)} graphs."))


BOUNDARY_ERROR = definition(
    "eq-7.3",
    "Equation (7.3)",
    r"""$e_U$ is the largest distance from the error of a vertex on the boundary of $U$ to the
    nearest error inside $U$.

    The authors wish that it were small, and say themselves that in general it is not.
    """,
)


@claim("eq-7.4", "Equation (7.4)", method="exhaustion", depends_on=["eq-7.3"])
def spread_by_shells(run: Context, *, first_radius: int = 1) -> Verdict:
    r"""If $\beta$ lies within $K$ steps of $\alpha$, the spread of the errors is at most
    $\sum_{k=1}^{K} e_{N(\alpha, k)}$.

    The sum omits the step from $\alpha$ to its neighbours. The proof does not use it.
    """

    def holds(graph: nx.Graph, errors: tuple[int, ...]) -> bool | None:
        if max(errors) == min(errors):
            return None
        distance = nx.shortest_path_length(graph, errors.index(max(errors)))
        radii = range(first_radius, first_radius + max(distance.values()))
        return max(errors) - min(errors) <= sum(_jump(errors, distance, k) for k in radii)

    cases = _graphs_with_errors(run.pick(5, 6))
    return explained(
        exhaust(holds, cases, "small graphs with errors", complete=False),
        lambda at: (
            "The sum should start at k = 0, or it misses the first step. It is below the spread "
            f"for the errors {at['errors']} on the graph with edges {at['graph']['edges']}."
        ),
    )


def _graphs_with_errors(most_vertices: int) -> Iterator[Mapping[str, object]]:
    for graph in small_graphs(most_vertices):
        for errors in itertools.product((0, 1, 3), repeat=len(graph)):
            yield {"graph": graph, "errors": errors}


def _jump(errors: tuple[int, ...], distance: Mapping[int, int], radius: int) -> int:
    """e_U, for the ball U of this radius."""
    inside = [errors[j] for j in distance if distance[j] <= radius]
    shell = [errors[i] for i in distance if distance[i] == radius + 1]
    return max((min(abs(outer - inner) for inner in inside) for outer in shell), default=0)


@claim("eq-7.4-repaired", "Equation (7.4)", method="exhaustion", depends_on=["eq-7.3"])
def spread_by_all_shells(run: Context, *, first_radius: int = 0) -> Verdict:
    r"""The spread of the errors is at most $\sum_{k=0}^{K-1} e_{N(\alpha, k)}$."""
    return spread_by_shells(run, first_radius=first_radius).verdict

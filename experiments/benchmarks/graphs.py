"""The exact diameter against igraph and rustworkx, and the `graph` command on large graphs."""

from collections.abc import Iterator
from functools import partial

import igraph
import numpy as np
import rustworkx

from chainproof import ComparisonGraph, graphs

from .harness import command, race, time_each

# Family, n, p, and the ratio that chainproof must reach.
DIAMETER_RACES = (
    ("erdos-renyi", 2_000, 0.22, 2),
    ("erdos-renyi", 10_000, 0.003, 10),
    ("grid", 10_000, None, 1),
    ("path", 10_000, None, 1),
)


def run() -> Iterator[bool]:
    for family, n, p, must in DIAMETER_RACES:
        yield race_diameters(family, graphs.family_graph(family, n, p), must)
    dense, sparse = time_each(
        "chainproof graph, as a whole process",
        [
            ("12,000 subjects, 5 million edges (must: 15 s)", partial(analyse, 12_000, 0.07)),
            ("a million subjects, 10 million edges (must: 4 GB)", partial(analyse, 10**6, 2e-5)),
        ],
    )
    yield dense.seconds < 15
    yield sparse.memory < 4e9


def race_diameters(family: str, graph: ComparisonGraph, must: float) -> bool:
    """The peers start from their own graph objects; chainproof's time includes building its own."""
    edges = np.column_stack([graph.a, graph.b]).tolist()
    rusty = rustworkx.PyGraph()
    rusty.extend_from_edge_list(list(map(tuple, edges)))
    return race(
        f"Exact diameter: {family}, {graph.n:,} subjects, {len(edges):,} edges",
        lambda: graphs.diameter(graph).value,
        {
            "igraph": igraph.Graph(graph.n, edges).diameter,
            "rustworkx": lambda: rustworkx.distance_matrix(rusty).max(),
        },
        must=must,
        difference=lambda ours, theirs: abs(ours - theirs),
    )


def analyse(n: int, p: float) -> str:
    return command("graph", "--n", n, "--p", p, "--json")

"""Named families of graphs on the subjects 0, ..., n - 1, quick to draw at any size."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chainproof.data import ComparisonGraph, random_graph
from chainproof.data.draws import Seed, substream
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.data.simulation import expected_comparisons
from chainproof.errors import InputError, unknown_name
from chainproof.runtime.arrays import Mask
from chainproof.runtime.memory import require_memory

Ends = tuple[NDArray[np.integer], NDArray[np.integer]]

# Apart from the streams of a simulation's own graph, scores and outcomes.
_STREAM = 100
_ACROSS_BLOCKS = 0.1


@dataclass(frozen=True)
class Family:
    """`draw(n, p, rng)` gives the edges. It is None for G(n, p), which `data` draws."""

    description: str
    draw: Callable[[int, float, np.random.Generator], Ends] | None
    needs_p: bool = True


def family_graph(
    name: str, n: int, p: "InTermsOfN | None" = None, seed: Seed = 0
) -> ComparisonGraph:
    """Draw a graph from one of `FAMILIES`. Those of a fixed shape ignore p and the seed."""
    if name not in FAMILIES:
        raise unknown_name("graph family", name, FAMILIES)
    family = FAMILIES[name]
    if p is None and family.needs_p:
        raise InputError(f"The {name} family needs p, the chance that a pair is compared.")
    p = at_size(p or 0.0, n, "p")
    edges = expected_comparisons(n, p, 1, "binomial")
    if family.draw is None:
        return random_graph(n, p, seed)
    _require_room(n + edges * family.needs_p)
    a, b = family.draw(int(n), p, np.random.default_rng(substream(seed, _STREAM)))
    return ComparisonGraph(tuple(range(int(n))), a.astype(np.int32), b.astype(np.int32))


def nominal_p(name: str, p: float | None) -> float | None:
    """p where it is the chance of every pair, and None where the density must be measured."""
    return p if FAMILIES[name].draw is None else None


def _require_room(edges: float) -> None:
    require_memory(100 * edges, f"A graph with {edges:.3g} edges")


def _regular(n: int, p: float, rng: np.random.Generator) -> Ends:
    degree = round(p * (n - 1))
    degree += n * degree % 2
    if 2 * degree < n:
        return _match_stubs(n, degree, rng)
    a, b = _match_stubs(n, n - 1 - degree, rng)
    present = ~np.tri(n, dtype=bool)
    present[a, b] = present[b, a] = False
    rows, columns = np.nonzero(present)
    return rows, columns


def _match_stubs(n: int, degree: int, rng: np.random.Generator) -> Ends:
    """Pair off `degree` copies of each vertex, then switch loops and repeats with other edges."""

    def key(a: NDArray, b: NDArray) -> NDArray:
        return np.minimum(a, b) * n + np.maximum(a, b)

    keys = np.sort(key(*rng.permutation(np.repeat(np.arange(n), degree)).reshape(2, -1)))
    loops = np.arange(n) * (n + 1)
    while True:
        repeated = np.flatnonzero(keys[1:] == keys[:-1])
        faulty = np.union1d(repeated, np.searchsorted(keys, loops[_among(loops, keys)]))
        if not len(faulty):
            return np.divmod(keys, n)
        partners = rng.choice(len(keys), len(faulty), replace=False)
        (a, b), (c, d) = (
            np.divmod(keys[faulty], n),
            rng.permuted(np.divmod(keys[partners], n), axis=0),
        )
        first, second = key(a, c), key(b, d)
        fresh = (a != c) & (b != d) & ~_among(first, keys) & ~_among(second, keys)
        fresh &= ~np.isin(partners, faulty)
        if not fresh.any() and len(keys) < 100:
            # A tiny graph can be left with no switch to make.
            return _match_stubs(n, degree, rng)
        keys[faulty[fresh]], keys[partners[fresh]] = first[fresh], second[fresh]
        keys.sort()


def _among(values: NDArray, ascending: NDArray) -> Mask:
    return np.searchsorted(ascending, values, "right") > np.searchsorted(ascending, values)


def _blocks(n: int, p: float, rng: np.random.Generator) -> Ends:
    graph = random_graph(n, p, int(rng.integers(2**63)))
    inside = (graph.a < n // 2) == (graph.b < n // 2)
    kept = inside | (rng.random(len(inside)) < _ACROSS_BLOCKS)
    return graph.a[kept], graph.b[kept]


def _preferential(n: int, p: float, rng: np.random.Generator) -> Ends:
    each = max(1, round(p * (n - 1) / 2))
    newcomers = np.repeat(np.arange(1, n), each)
    # Copying an end of an earlier edge picks a vertex in proportion to its degree.
    earlier_edges = (newcomers - 1) * each
    copied, is_newcomer = np.divmod(rng.integers(np.maximum(2 * earlier_edges, 1)), 2)
    opponents = np.where(is_newcomer, newcomers[copied], np.where(earlier_edges, -1, 0))
    while len(waiting := np.flatnonzero(opponents < 0)):
        opponents[waiting] = opponents[copied[waiting]]
    return newcomers, opponents


def _grid(n: int, p: float, rng: np.random.Generator) -> Ends:
    width = math.isqrt(n - 1) + 1
    across, down = np.flatnonzero(np.arange(1, n) % width), np.arange(n - width)
    return np.concatenate([across, down]), np.concatenate([across + 1, down + width])


def _path(n: int, p: float, rng: np.random.Generator) -> Ends:
    return np.arange(n - 1), np.arange(1, n)


def _ring(n: int, p: float, rng: np.random.Generator) -> Ends:
    vertices = np.arange(n if n > 2 else 1)
    return vertices, (vertices + 1) % n


def _star(n: int, p: float, rng: np.random.Generator) -> Ends:
    return np.zeros(n - 1, dtype=int), np.arange(1, n)


def _barbell(n: int, p: float, rng: np.random.Generator) -> Ends:
    _require_room(n * n / 4)
    half = n // 2
    left, right = np.array(np.triu_indices(half, 1)), np.array(np.triu_indices(n - half, 1))
    a, b = np.hstack([left, [[half - 1], [half]], right + half])
    return a, b


FAMILIES: Mapping[str, Family] = {
    "erdos-renyi": Family("each pair with chance p", None),
    "regular": Family("at random, every degree the same and near (n - 1) p", _regular),
    "stochastic-block": Family("two halves; chance p inside each, p/10 across", _blocks),
    "preferential-attachment": Family(
        "each newcomer plays np/2 games, picking opponents by degree", _preferential
    ),
    "grid": Family("a square grid, whose last row may be short", _grid, needs_p=False),
    "ring": Family("a cycle", _ring, needs_p=False),
    "path": Family("a line", _path, needs_p=False),
    "star": Family("everyone meets subject 0", _star, needs_p=False),
    "barbell": Family("two cliques joined by one edge", _barbell, needs_p=False),
}

"""Named families of graphs on the subjects 0, ..., n - 1, quick to draw at any size."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainproof.data import ComparisonGraph, random_graph
from chainproof.data.draws import Seed, substream
from chainproof.data.sequences import InTermsOfN, at_size, whole_at_size
from chainproof.data.simulation import expected_comparisons
from chainproof.errors import InputError, unknown_name
from chainproof.expressions.settings import read_settings
from chainproof.runtime.arrays import Mask
from chainproof.runtime.memory import require_memory

Ends = tuple[NDArray[np.integer], NDArray[np.integer]]

# Apart from the streams of a simulation's own graph, scores and outcomes.
_STREAM = 100
_MOST_DIMENSIONS = 20
_DISTANCE_BINS = 1000


@dataclass(frozen=True)
class Family:
    """`draw(n, p, rng, **values)` gives the edges. It is None for G(n, p), which `data` draws.

    `read(n, p, **typed)` turns the `settings` that were typed into those values, and
    `edges(n, p, **values)` is about how many edges there will be.
    """

    description: str
    draw: Callable[..., Ends] | None
    needs_p: bool = True
    settings: tuple[str, ...] = ()
    read: Callable[..., dict[str, Any]] = lambda n, p: {}
    edges: Callable[..., float] = lambda n, p: n * (n - 1) / 2 * p


@dataclass(frozen=True)
class FamilyAtSize:
    """A family with every setting a number. `p` is None where the family does not use it."""

    name: str
    n: int
    p: float | None
    values: Mapping[str, Any]

    @property
    def edges(self) -> float:
        return FAMILIES[self.name].edges(float(self.n), self.p, **self.values)

    def draw(self, seed: Seed) -> ComparisonGraph:
        if (draw := FAMILIES[self.name].draw) is None:
            return random_graph(self.n, self.p, seed)
        require_memory(100 * (self.n + self.edges), f"A graph with {self.edges:.3g} edges")
        rng = np.random.default_rng(substream(seed, _STREAM))
        a, b = draw(self.n, self.p, rng, **self.values)
        return ComparisonGraph(tuple(range(self.n)), a.astype(np.int32), b.astype(np.int32))


def family_graph(
    name: str, n: int, p: "InTermsOfN | None" = None, seed: Seed = 0
) -> ComparisonGraph:
    """Draw a `ComparisonGraph` of `n` subjects from one of `FAMILIES`.

    `name` is `NAME` or `NAME:key=value,...`. Its settings, and the chance `p` that a pair meets,
    are numbers or formulas in n. A fixed shape ignores p and the `seed`.

    >>> family_graph("blocks:k=3,between=0", n=12, p=1)
    <ComparisonGraph: 12 subjects, 18 comparisons>
    """
    return family_at_size(name, n, p).draw(seed)


def family_at_size(spec: str, n: int, p: "InTermsOfN | None") -> FamilyAtSize:
    """Check all that `family_graph` is given, and draw nothing."""
    name, typed = _split(spec)
    expected_comparisons(n, 0)
    chance = None if p is None else at_size(p, n, "p")
    if not (is_used := uses_p(spec)) and chance is not None and "radius" in typed:
        raise InputError("Give a geometric graph p or a radius, not both.")
    if is_used and chance is None:
        raise InputError(f"The {name} family needs p, the chance that a pair is compared.")
    values = FAMILIES[name].read(int(n), chance, **typed)
    return FamilyAtSize(name, int(n), chance if is_used else None, values)


def uses_p(spec: str) -> bool:
    name, typed = _split(spec)
    return FAMILIES[name].needs_p and "radius" not in typed


def nominal_p(spec: str, p: "InTermsOfN | None") -> "InTermsOfN | None":
    """p where it is the chance of every pair, and None where the density must be measured."""
    return p if FAMILIES[_split(spec)[0]].draw is None else None


def _split(spec: str) -> tuple[str, dict[str, str]]:
    name, _, settings = (part.strip() for part in str(spec).partition(":"))
    if name not in FAMILIES:
        raise unknown_name("graph family", name, FAMILIES)
    return name, read_settings(settings, name, FAMILIES[name].settings)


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


def _read_blocks(
    n: int, p: float, k: str = "2", between: str | None = None, first: str | None = None
) -> dict[str, Any]:
    count = whole_at_size(k, n, "k", 2, n)
    across = p / 10 if between is None else at_size(between, n, "between", p=p)
    if not 0 <= across <= 1:
        raise InputError(f"between is a chance, from 0 to 1, but is {across:.4g} at n = {n:,}.")
    size = n // count if first is None else whole_at_size(first, n, "first", 1, n - count + 1)
    return {"k": count, "between": across, "first": size}


def _block_edges(n: float, p: float, k: int, between: float, first: int) -> float:
    inside = (first**2 + (n - first) ** 2 / (k - 1) - n) / 2
    return inside * p + n * (n - 1) / 2 * between


def _blocks(n: int, p: float, rng: np.random.Generator, k: int, between: float, first: int) -> Ends:
    starts = np.append(0, first + (n - first) * np.arange(k) // (k - 1))
    block = np.repeat(np.arange(k), np.diff(starts))
    # Half of the pairs or more lie inside two blocks, so there little is lost by thinning G(n, p).
    is_thinned = k == 2 and between < p
    graph = random_graph(n, p if is_thinned else between, int(rng.integers(2**63)))
    across = block[graph.a] != block[graph.b]
    if is_thinned:
        kept = ~across | (rng.random(len(across)) < between / p)
        return graph.a[kept], graph.b[kept]
    parts = [np.array([graph.a[across], graph.b[across]])]
    for start, end in pairwise(starts.tolist()):
        if end - start > 1:
            inside = random_graph(end - start, p, int(rng.integers(2**63)))
            parts.append(start + np.array([inside.a, inside.b]))
    a, b = np.hstack(parts)
    return a, b


def _read_geometric(
    n: int, p: float, dim: str = "2", torus: str = "false", radius: str | None = None
) -> dict[str, Any]:
    if torus.lower() not in ("true", "false", "1", "0"):
        raise InputError(f"torus is true or false, not {torus[:40]!r}.")
    reach = None if radius is None else at_size(radius, n, "radius")
    if reach is not None and reach < 0:
        raise InputError(f"radius must be 0 or more, but is {reach:.4g} at n = {n:,}.")
    dimension = whole_at_size(dim, n, "dim", 1, _MOST_DIMENSIONS)
    return {"dim": dimension, "torus": torus.lower() in ("true", "1"), "radius": reach}


def _chance_within(radius: float, dim: int, torus: bool) -> float:
    """That two uniform points are this close: the law of a sum of squares, by convolution."""
    gaps = min(radius, 2 * dim) * np.sqrt(np.linspace(0, 1, _DISTANCE_BINS + 1))
    total = one = np.diff(np.minimum(2 * gaps, 1) if torus else 1 - (1 - np.minimum(gaps, 1)) ** 2)
    for _ in range(dim - 1):
        total = np.convolve(total, one)[:_DISTANCE_BINS]
    # Each square lies half a bin above its bin's start, on average.
    return float(np.interp(_DISTANCE_BINS - (dim + 1) / 2, range(len(total)), total.cumsum()))


@functools.lru_cache(maxsize=1000)
def _radius_for(p: float, dim: int, torus: bool) -> float:
    from scipy.optimize import brentq

    beyond = 2 * math.sqrt(dim)
    if min(1, _chance_within(beyond, dim, torus)) <= p:
        return beyond
    return float(brentq(lambda r: _chance_within(r, dim, torus) - p, 0, beyond, rtol=1e-9))


def _geometric_edges(n: float, p: float, dim: int, torus: bool, radius: float | None) -> float:
    return n * (n - 1) / 2 * (p if radius is None else _chance_within(radius, dim, torus))


def _geometric(
    n: int, p: float, rng: np.random.Generator, dim: int, torus: bool, radius: float | None
) -> Ends:
    from scipy.spatial import KDTree

    tree = KDTree(rng.random((n, dim)), boxsize=1 if torus else None)
    reach = _radius_for(p, dim, torus) if radius is None else radius
    pairs = tree.query_pairs(reach, output_type="ndarray")
    # The tree's order of pairs is its own affair, and outcomes are drawn in this order.
    return np.divmod(np.sort(pairs[:, 0] * n + pairs[:, 1]), n)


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
    half = n // 2
    left, right = np.array(np.triu_indices(half, 1)), np.array(np.triu_indices(n - half, 1))
    a, b = np.hstack([left, [[half - 1], [half]], right + half])
    return a, b


def _shape(description: str, draw: Callable[..., Ends]) -> Family:
    return Family(description, draw, needs_p=False, edges=lambda n, p: 2 * n)


_BLOCKS = Family(
    "k blocks; chance p inside each, and `between` across",
    _blocks,
    settings=("k", "between", "first"),
    read=_read_blocks,
    edges=_block_edges,
)
FAMILIES: Mapping[str, Family] = {
    "erdos-renyi": Family("each pair with chance p", None),
    "regular": Family("at random, every degree the same and near (n - 1) p", _regular),
    "blocks": _BLOCKS,
    "stochastic-block": _BLOCKS,
    "geometric": Family(
        "uniform points in a cube; those within a radius meet",
        _geometric,
        settings=("dim", "torus", "radius"),
        read=_read_geometric,
        edges=_geometric_edges,
    ),
    "preferential-attachment": Family(
        "each newcomer plays np/2 games, picking opponents by degree", _preferential
    ),
    "grid": _shape("a square grid, whose last row may be short", _grid),
    "ring": _shape("a cycle", _ring),
    "path": _shape("a line", _path),
    "star": _shape("everyone meets subject 0", _star),
    "barbell": Family(
        "two cliques joined by one edge", _barbell, needs_p=False, edges=lambda n, p: n * n / 4
    ),
}

"""Eigenvalues of the plain Laplacian D - A and of the normalised one, I - D^(-1/2) A D^(-1/2).

An isolated vertex has a zero row in both, so each component gives one zero eigenvalue.
"""

from dataclasses import dataclass, field

import numpy as np

from chainproof.graphs.adjacency import Adjacency, AdjacencyLike, as_adjacency
from chainproof.graphs.algebra import lanczos
from chainproof.graphs.algebra.laplacian_solver import LaplacianSolver
from chainproof.graphs.neighbourhoods import distances
from chainproof.runtime.arrays import Floats, dot
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress

DENSE_UP_TO = 600
WHOLE_SPECTRUM_UP_TO = 2000
# Lanczos takes fewer steps on a large graph, so that its basis holds about this many numbers.
_BASIS_ENTRIES = 15_000_000
# Below this ratio of λ_2 to λ_n, Lanczos' iteration does better on the inverse.
_SMALL_GAP = 0.01
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Eigenvalue:
    """Some eigenvalue lies within `residual` of `value`, rounding included.

    A residual cannot say which eigenvalue that is. `certain` is true where dense algebra or the
    graph's structure settles it. Otherwise only the inner bound is certain (the upper one for λ_2,
    the lower one for λ_n), and the outer one supposes that Lanczos' iteration, from its random
    start, has missed no eigenvalue further out.
    """

    value: float
    residual: float
    certain: bool
    vector: Floats = field(repr=False)

    @property
    def lower(self) -> float:
        return max(0.0, self.value - self.residual)

    @property
    def upper(self) -> float:
        return self.value + self.residual


@dataclass(frozen=True, eq=False)
class ExtremeEigenvalues:
    """The second smallest and the largest eigenvalue of a Laplacian."""

    lambda_2: Eigenvalue
    lambda_n: Eigenvalue

    def to_dict(self) -> dict[str, float | bool]:
        return {
            "lambda_2": self.lambda_2.value,
            "lambda_n": self.lambda_n.value,
            "lambda_2_residual": self.lambda_2.residual,
            "lambda_n_residual": self.lambda_n.residual,
            "certain": self.lambda_2.certain and self.lambda_n.certain,
        }


@dataclass(frozen=True, eq=False)
class SpectralDensity:
    """A histogram of the non-zero eigenvalues: `shares[k]` of them lie in bin k of `edges`.

    `eigenvalues` is the whole spectrum. Where that is None, the shares are estimates.
    """

    edges: Floats
    shares: Floats
    eigenvalues: Floats | None


class _Laplacian:
    """S (D - A) S, where S is D^(-1/2) or the identity."""

    def __init__(self, adjacency: Adjacency, normalised: bool) -> None:
        self.adjacency, self.normalised = adjacency, normalised
        degrees = adjacency.degrees
        self.root = np.sqrt(
            np.where(degrees > 0, degrees, 1) if normalised else np.ones(adjacency.n)
        )
        self.diagonal = degrees / self.root**2
        self._masses = np.bincount(adjacency.component, self.root**2)

    def apply(self, vector: Floats) -> Floats:
        return self.diagonal * vector - self.adjacency @ (vector / self.root) / self.root

    def project(self, vector: Floats) -> Floats:
        """Remove the null space: `root` on each component."""
        if len(self._masses) == 1:
            return vector - dot(self.root, vector) / self._masses[0] * self.root
        component = self.adjacency.component
        means = np.bincount(component, self.root * vector) / self._masses
        return vector - means[component] * self.root

    def dense(self) -> Floats:
        return np.diag(self.diagonal) - self.adjacency.dense() / np.outer(self.root, self.root)

    def measure(self, vector: Floats, certain: bool) -> Eigenvalue:
        """The Rayleigh quotient of a vector and its residual."""
        vector = lanczos.unit(self.project(vector))
        low, high, weights = self.adjacency.pairs
        potential = vector / self.root
        # As a sum of squares, even a tiny eigenvalue keeps its digits.
        value = float(np.sum(weights * (potential[low] - potential[high]) ** 2))
        miss = self.apply(vector) - value * vector
        terms = self.adjacency.n if certain else np.diff(self.adjacency.starts).max()
        rounding = 4 * (terms + 8) * _EPSILON * self.diagonal.max()
        return Eigenvalue(value, float(np.sqrt(dot(miss, miss)) + rounding), certain, vector)


def extreme_eigenvalues(graph: AdjacencyLike, normalised: bool = True) -> ExtremeEigenvalues:
    """λ_2 and λ_n of the `normalised` or the plain Laplacian, each with its `residual`.

    λ_2 is exactly 0 for a disconnected graph.

    >>> round(extreme_eigenvalues([(0, 1), (1, 2)]).lambda_n.value, 9)
    2.0
    """
    adjacency = as_adjacency(graph)
    laplacian = _Laplacian(adjacency, normalised)
    known = _known_from_structure(laplacian)
    ends = [end for end in (lanczos.LOWEST, lanczos.HIGHEST) if end not in known]
    if ends:
        solve = _dense_ends if adjacency.n <= DENSE_UP_TO else _iterative_ends
        known |= solve(laplacian, ends)
    return ExtremeEigenvalues(known[lanczos.LOWEST], known[lanczos.HIGHEST])


def eigenvalues(graph: AdjacencyLike, normalised: bool = True) -> Floats:
    """All eigenvalues of the `normalised` or the plain Laplacian, ascending, by dense algebra.

    >>> eigenvalues([(0, 1), (1, 2)], normalised=False)
    array([0., 1., 3.])
    """
    adjacency = as_adjacency(graph)
    require_memory(32 * adjacency.n**2, f"The whole spectrum of {adjacency.n:,} subjects")
    values = np.linalg.eigvalsh(_Laplacian(adjacency, normalised).dense()).astype(float)
    values[: adjacency.component_count] = 0.0
    return values


def spectral_density(graph: AdjacencyLike, bins: int = 30) -> SpectralDensity:
    """The normalised Laplacian's spectrum: counted where small, and estimated where large."""
    adjacency = as_adjacency(graph)
    if adjacency.n <= WHOLE_SPECTRUM_UP_TO:
        values = eigenvalues(adjacency)
        non_zero = values[adjacency.component_count :]
        counts, edges = np.histogram(non_zero, _bin_edges(non_zero, bins))
        return SpectralDensity(edges, counts / max(1, len(non_zero)), values)
    if not adjacency.edges:
        return SpectralDensity(_bin_edges(np.empty(0), bins), np.zeros(bins), None)

    # Stochastic Lanczos quadrature. One probe of a large graph already averages many eigenvalues.
    laplacian, rng = _Laplacian(adjacency, normalised=True), np.random.default_rng(0)
    rules = [
        lanczos.quadrature(laplacian.apply, laplacian.project, rng.normal(size=adjacency.n), 50)
        for _ in progress(range(1 + 30_000 // adjacency.n), "Spectral density")
    ]
    edges = _bin_edges(np.concatenate([nodes for nodes, _ in rules]), bins)
    below = np.mean([_share_below(edges, nodes, weights) for nodes, weights in rules], axis=0)
    below[0], below[-1] = 0.0, 1.0
    return SpectralDensity(edges, np.diff(below), None)


def _bin_edges(values: Floats, bins: int) -> Floats:
    low, high = (values.min(), values.max()) if len(values) else (0.0, 2.0)
    margin = 0.01 if high - low < 1e-9 else 0.0
    return np.linspace(low - margin, high + margin, bins + 1)


def _share_below(points: Floats, nodes: Floats, weights: Floats) -> Floats:
    """The true distribution function crosses each step of a Gauss rule: take the middle."""
    return np.interp(points, nodes, np.cumsum(weights) - weights / 2, left=0.0, right=1.0)


def _known_from_structure(laplacian: _Laplacian) -> dict[int, Eigenvalue]:
    adjacency, known = laplacian.adjacency, {}
    if adjacency.component_count > 1:
        null = lanczos.unit(laplacian.root * (adjacency.component == 0))
        known[lanczos.LOWEST] = Eigenvalue(0.0, 0.0, True, null)
    if not adjacency.edges:
        known[lanczos.HIGHEST] = known[lanczos.LOWEST]
    elif laplacian.normalised and (sides := _bipartite_sides(adjacency)).any():
        known[lanczos.HIGHEST] = Eigenvalue(2.0, 0.0, True, lanczos.unit(laplacian.root * sides))
    return known


def _bipartite_sides(adjacency: Adjacency) -> Floats:
    """+1 and -1 on the two sides of each bipartite component with an edge, and 0 elsewhere."""
    roots = np.unique(adjacency.component, return_index=True)[1]
    odd = distances(adjacency, roots) % 2 == 1
    own_side = np.where(odd, adjacency @ odd, adjacency @ ~odd)
    bipartite = np.bincount(adjacency.component, own_side) == 0
    return np.where(odd, -1.0, 1.0) * (bipartite[adjacency.component] & (adjacency.degrees > 0))


def _dense_ends(laplacian: _Laplacian, ends: list[int]) -> dict[int, Eigenvalue]:
    # Sinking the null vector keeps it apart from λ_2, however small that is.
    null = lanczos.unit(laplacian.root)
    matrix = laplacian.dense() - laplacian.diagonal.max() * np.outer(null, null)
    vectors = np.linalg.eigh(matrix)[1][:, 1:]
    return {end: laplacian.measure(vectors[:, end], certain=True) for end in ends}


def _iterative_ends(laplacian: _Laplacian, ends: list[int]) -> dict[int, Eigenvalue]:
    n = laplacian.adjacency.n
    start = np.random.default_rng(0).normal(size=n)
    steps = int(np.clip(_BASIS_ENTRIES // n, 150, 1000))
    require_memory(8 * n * steps, f"The eigenvalues of {n:,} subjects")
    vectors = lanczos.extreme_vectors(laplacian.apply, laplacian.project, start, ends, steps)
    found = {end: laplacian.measure(v, certain=False) for end, v in zip(ends, vectors, strict=True)}
    low = found.get(lanczos.LOWEST)
    small = low is not None and low.value < _SMALL_GAP * laplacian.diagonal.max()
    if low is not None and small and low.residual > 10 * lanczos.TOLERANCE * low.value:
        found[lanczos.LOWEST] = _lowest_by_inverse(laplacian, low.vector)
    return found


def _lowest_by_inverse(laplacian: _Laplacian, start: Floats) -> Eigenvalue:
    adjacency, root = laplacian.adjacency, laplacian.root
    solver = LaplacianSolver(adjacency.n, *adjacency.pairs)

    def invert(vector: Floats) -> Floats:
        return root * solver.solve(root * vector, tolerance=1e-9)

    steps = int(np.clip(3e7 // adjacency.edges, 10, 200))
    (vector,) = lanczos.extreme_vectors(invert, laplacian.project, start, [lanczos.HIGHEST], steps)
    return laplacian.measure(vector, certain=False)

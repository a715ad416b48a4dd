"""Effective resistances, and the comparisons that would lower them most.

With each comparison a unit conductor, the resistance between two subjects is the variance of
their estimated difference, up to the information in one comparison. L⁺ is the plain Laplacian's
pseudo-inverse, and R(i, j) = L⁺[i, i] + L⁺[j, j] - 2 L⁺[i, j].
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from chainproof.errors import InputError
from chainproof.graphs.adjacency import Adjacency, AnyGraph, as_adjacency, sums_by
from chainproof.graphs.laplacian_solver import LaplacianSolver
from chainproof.graphs.neighbourhoods import as_mask
from chainproof.runtime.arrays import Floats, Offsets
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress

EXACT_UP_TO = 2000
MOST_SUGGESTIONS = 1000
# While n times the edges is below this, solving column by column is quick, and it is more accurate.
_FEW_EDGE_VISITS = 10_000_000
_SAMPLING_WORK = 20_000_000
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Suggestion:
    """One more comparison of a and b, now `resistance` apart, lowers the mean by `gain`.

    Both numbers allow for the suggestions before it, and are infinite if it joins two components.
    """

    a: Hashable
    b: Hashable
    resistance: float
    gain: float


@dataclass(frozen=True, eq=False)
class Resistances:
    """`mean` is over all pairs, and `variances` is the diagonal of L⁺.

    Unless `exact`, both are estimated by sampling, the mean to within `standard_error` or so, and
    the suggestions are the best of a shortlist.
    """

    mean: float
    standard_error: float
    variances: Floats
    exact: bool
    suggestions: tuple[Suggestion, ...]


def effective_resistance(graph: AnyGraph, i: int, j: int) -> float:
    """The resistance between two vertex numbers, on a graph of any size."""
    adjacency = as_adjacency(graph)
    current = as_mask(adjacency.n, [i]).astype(float) - as_mask(adjacency.n, [j])
    if adjacency.component[i] != adjacency.component[j]:
        return math.inf
    potential = LaplacianSolver(adjacency.n, *adjacency.pairs).solve(current)
    return float(potential[i] - potential[j])


def resistance_matrix(graph: AnyGraph) -> Floats:
    """The resistance between every two vertices: infinite where no path joins them."""
    adjacency = as_adjacency(graph)
    joined = _same_component(adjacency)
    return np.where(joined, _squared_distances(_pseudo_inverse(adjacency)), np.inf)


def resistances(graph: AnyGraph, add: int = 5) -> Resistances:
    """Summarise the resistances, and choose `add` new comparisons, each the best at its turn.

    For a disconnected graph, the suggestions only join its components, largest first.
    """
    adjacency = as_adjacency(graph)
    n = adjacency.n
    require_suggestion_count(add)
    if exact := n <= EXACT_UP_TO:
        inverse = _pseudo_inverse(adjacency)
        variances, error = inverse.diagonal().copy(), 0.0
        suggestions = _greedy_additions(adjacency, np.arange(n), lambda: inverse)
    else:
        solver = LaplacianSolver(n, *adjacency.pairs)
        variances, error, shortlist = _sample_variances(adjacency, solver)
        currents = np.equal.outer(np.arange(n), shortlist)
        suggestions = _greedy_additions(adjacency, shortlist, lambda: solver.solve(currents, 1e-7))
    if adjacency.component_count > 1:
        return Resistances(math.inf, 0.0, variances, exact, tuple(islice(_joins(adjacency), add)))
    mean = 2 * float(variances.sum()) / (n - 1)
    chosen = tuple(progress(islice(suggestions, add), "Suggestions", total=add))
    return Resistances(mean, 2 * error / (n - 1), variances, exact, chosen)


def require_suggestion_count(add: int) -> None:
    if not 0 <= add <= MOST_SUGGESTIONS:
        raise InputError(f"Ask for 0 to {MOST_SUGGESTIONS:,} comparisons to add, not {add}.")


def _same_component(adjacency: Adjacency) -> np.ndarray:
    require_memory(40 * adjacency.n**2, f"Finding all resistances of {adjacency.n:,} subjects")
    return adjacency.component[:, None] == adjacency.component


def _pseudo_inverse(adjacency: Adjacency) -> Floats:
    if adjacency.n * adjacency.edges <= _FEW_EDGE_VISITS:
        return LaplacianSolver(adjacency.n, *adjacency.pairs).solve(np.eye(adjacency.n))
    joined, scale = _same_component(adjacency), adjacency.degrees.mean()
    averaging = joined / joined.sum(axis=0)
    laplacian = np.diag(adjacency.degrees) - adjacency.dense()
    return np.linalg.inv(laplacian + scale * averaging) - averaging / scale


def _squared_distances(gram: Floats) -> Floats:
    return np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram


def _sample_variances(
    adjacency: Adjacency, solver: LaplacianSolver
) -> tuple[Floats, float, Offsets]:
    """Estimate L⁺'s diagonal, with the standard error of its sum, and shortlist the outliers."""
    n, degrees, (low, high, weights) = adjacency.n, adjacency.degrees, adjacency.pairs
    count = int(np.clip(_SAMPLING_WORK // (adjacency.edges + 10 * n), 4, 32))
    rng, roots = np.random.default_rng(0), np.sqrt(weights)
    noises = (roots * rng.standard_normal(len(roots)) for _ in range(count))
    currents = [sums_by(low, noise, n) - sums_by(high, noise, n) for noise in noises]
    # The currents have covariance L, so these have covariance L⁺.
    samples = solver.solve(np.transpose(currents), 1e-4).T

    # What a vertex adds to the mean of its neighbours is known exactly. Only that mean is sampled.
    reciprocal = np.divide(1, degrees, out=np.zeros(n), where=degrees > 0)
    own = (1 - 2 / np.bincount(adjacency.component)[adjacency.component]) * reciprocal
    squares = np.array([(adjacency @ sample * reciprocal) ** 2 for sample in samples])
    variances = own + squares.mean(axis=0)
    error = float(squares.sum(axis=1).std(ddof=1)) / math.sqrt(count)
    some = samples[: count // 2]
    outliers = [some.argmin(axis=1), some.argmax(axis=1), np.argsort(variances)[-count - 2 :]]
    return variances, error, np.unique(np.concatenate(outliers))


def _greedy_additions(
    adjacency: Adjacency, shortlist: Offsets, inverse_columns: Callable[[], Floats]
) -> Iterator[Suggestion]:
    """Each new edge updates the shortlist's columns of L⁺ by the Sherman-Morrison formula.

    The suggestions end when what is left of those columns is lost in rounding.
    """
    columns = inverse_columns()
    noise = _ROUNDING * columns.max()
    while columns.max() > noise:
        between, square = _squared_distances(columns[shortlist]).clip(0), columns.T @ columns
        # Less its rounding error, so that noise never makes a close pair look the best.
        gains = (_squared_distances(square) - 1e-14 * square.max()) / (1 + between)
        np.fill_diagonal(gains, -np.inf)
        i, j = sorted(divmod(int(gains.argmax()), len(gains)))
        a, b = (adjacency.subjects[shortlist[end]] for end in (i, j))
        yield Suggestion(a, b, float(between[i, j]), 2 * float(gains[i, j]) / (adjacency.n - 1))
        potential = columns[:, i] - columns[:, j]
        columns = columns - np.outer(potential, potential[shortlist] / (1 + between[i, j]))


def _joins(adjacency: Adjacency) -> Iterator[Suggestion]:
    busiest_first = np.argsort(-adjacency.degrees, kind="stable")
    hubs = busiest_first[np.unique(adjacency.component[busiest_first], return_index=True)[1]]
    main, *others = hubs[np.argsort(-np.bincount(adjacency.component), kind="stable")]
    for hub in others:
        yield Suggestion(adjacency.subjects[main], adjacency.subjects[hub], math.inf, math.inf)

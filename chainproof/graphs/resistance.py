"""Effective resistances, and the comparisons that would lower them most.

With each comparison a unit conductor, the resistance between two subjects is the variance of
their estimated difference, up to the information in one comparison. L⁺ is the plain Laplacian's
pseudo-inverse, and R(i, j) = L⁺[i, i] + L⁺[j, j] - 2 L⁺[i, j].
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from chainproof.errors import InputError
from chainproof.graphs.adjacency import Adjacency, AdjacencyLike, as_adjacency, sums_by
from chainproof.graphs.algebra.elimination import inverse_root
from chainproof.graphs.algebra.laplacian_solver import LaplacianSolver
from chainproof.graphs.neighbourhoods import as_mask
from chainproof.runtime.arrays import Floats, Offsets
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress

EXACT_UP_TO = 2000
MOST_SUGGESTIONS = 1000
_SAMPLING_WORK = 20_000_000
# Shares of the largest entry of L⁺ below which an update has too few digits left.
_ROUNDING, _SOLVER_NOISE = 1e-9, 1e-5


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


def effective_resistance(graph: AdjacencyLike, i: int, j: int) -> float:
    """The resistance between the vertex numbers `i` and `j`, if each comparison is a unit resistor.

    It is infinite where no path joins them. The graph may be of any size.

    >>> round(effective_resistance([(0, 1, 2), (1, 2, 1)], 0, 2), 9)
    1.5
    """
    adjacency = as_adjacency(graph)
    current = as_mask(adjacency.n, [i]).astype(float) - as_mask(adjacency.n, [j])
    if adjacency.component[i] != adjacency.component[j]:
        return math.inf
    potential = LaplacianSolver(adjacency.n, *adjacency.pairs).potentials(current)
    return float(potential[i] - potential[j])


def resistances(graph: AdjacencyLike, add: int = 5) -> Resistances:
    """The `mean` effective resistance over all pairs, and `suggestions` that lower it most.

    There are `add` of those, each the best new comparison at its turn. For a disconnected graph,
    they only join its components, largest first.

    >>> round(resistances([(0, 1), (1, 2)], add=1).mean, 3)
    1.333
    """
    adjacency = as_adjacency(graph)
    n = adjacency.n
    require_suggestion_count(add)
    if exact := n <= EXACT_UP_TO:
        points = _embedding(adjacency)
        variances, error = (points**2).sum(axis=1), 0.0
        suggestions = _greedy_additions(
            adjacency, np.arange(n), lambda: points @ points.T, _ROUNDING
        )
    else:
        solver = LaplacianSolver(n, *adjacency.pairs)
        variances, error, shortlist = _sample_variances(adjacency, solver)
        currents = np.equal.outer(np.arange(n), shortlist)
        columns = partial(solver.potentials, currents, 1e-7)
        suggestions = _greedy_additions(adjacency, shortlist, columns, _SOLVER_NOISE)
    if adjacency.component_count > 1:
        return Resistances(math.inf, 0.0, variances, exact, tuple(islice(_joins(adjacency), add)))
    mean = 2 * float(variances.sum()) / (n - 1)
    chosen = tuple(progress(islice(suggestions, add), "Suggestions", total=add))
    return Resistances(mean, 2 * error / (n - 1), variances, exact, chosen)


def require_suggestion_count(add: int) -> None:
    if not 0 <= add <= MOST_SUGGESTIONS:
        raise InputError(f"Ask for 0 to {MOST_SUGGESTIONS:,} comparisons to add, not {add}.")


def _embedding(adjacency: Adjacency) -> Floats:
    """A point for each vertex, whose inner products are L⁺ and squared distances resistances."""
    require_memory(40 * adjacency.n**2, f"Finding all resistances of {adjacency.n:,} subjects")
    weights, component = adjacency.dense(), adjacency.component
    free = np.ones(adjacency.n, bool)
    free[_hubs(adjacency)] = False
    points = np.zeros((adjacency.n, free.sum()))
    points[free] = inverse_root(weights[free][:, free], weights[free][:, ~free].sum(axis=1))
    totals = np.zeros((adjacency.component_count, points.shape[1]))
    np.add.at(totals, component, points)
    return points - (totals / np.bincount(component)[:, None])[component]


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
    samples = solver.potentials(np.transpose(currents), 1e-4).T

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
    adjacency: Adjacency, shortlist: Offsets, inverse_columns: Callable[[], Floats], least: float
) -> Iterator[Suggestion]:
    """Each new edge updates the shortlist's columns of L⁺ by the Sherman-Morrison formula.

    The suggestions end when what is left of those columns is lost in rounding.
    """
    columns = inverse_columns()
    noise = least * columns.max()
    while columns.max() > noise:
        between, square = _squared_distances(columns[shortlist]).clip(0), columns.T @ columns
        # No potential exceeds the resistance, so noise never makes a close pair look the best.
        gains = np.minimum(_squared_distances(square), adjacency.n * between**2) / (1 + between)
        np.fill_diagonal(gains, -np.inf)
        i, j = sorted(divmod(int(gains.argmax()), len(gains)))
        a, b = (adjacency.subjects[shortlist[end]] for end in (i, j))
        yield Suggestion(a, b, float(between[i, j]), 2 * float(gains[i, j]) / (adjacency.n - 1))
        potential = columns[:, i] - columns[:, j]
        columns = columns - np.outer(potential, potential[shortlist] / (1 + between[i, j]))


def _hubs(adjacency: Adjacency) -> Offsets:
    """The busiest vertex of each component."""
    busiest_first = np.argsort(-adjacency.degrees, kind="stable")
    return busiest_first[np.unique(adjacency.component[busiest_first], return_index=True)[1]]


def _joins(adjacency: Adjacency) -> Iterator[Suggestion]:
    hubs = _hubs(adjacency)
    main, *others = hubs[np.argsort(-np.bincount(adjacency.component), kind="stable")]
    for hub in others:
        yield Suggestion(adjacency.subjects[main], adjacency.subjects[hub], math.inf, math.inf)

"""Bradley-Terry against the published fitters, from the user's arrays to the scores."""

import math
import warnings
from collections.abc import Iterator
from functools import partial

import networkx as nx
import numpy as np

import chainproof as cp

from . import peers
from .harness import race
from .peers import Games


def ours(games: Games, link: str = "bradley-terry"):
    data = cp.Comparisons.from_arrays(games.a, games.b, games.outcome, games.count)
    return cp.fit(data, link).scores


def largest_gap(first, second) -> float:
    return float(np.abs(first - second).max())


def shuffled_games(link: str, n: int, seed: int = 1) -> Games:
    data = cp.simulate(link, n=n, p=math.log(n) ** 3 / n, seed=seed).comparisons
    order = np.random.default_rng(seed).permutation(len(data.a))
    outcome = data.outcome[order].astype(np.promote_types(data.outcome.dtype, np.int64))
    return Games(n, data.a[order].astype(np.int64), data.b[order].astype(np.int64), outcome)


def at_its_best(peer, answer, agreement: float = 1e-6, loosest: int = 3):
    """The peer at the loosest tolerance, a power of ten, that brings it within `agreement`."""
    last_gap = math.inf
    for digits in range(loosest, 15):
        gap = largest_gap(peer(10.0**-digits), answer)
        if gap <= agreement or (gap == last_gap and digits > 9):
            break
        last_gap = gap
    return partial(peer, 10.0**-digits)


def random_graphs() -> Iterator[bool]:
    for n in (2000, 12000):
        games = shuffled_games("bradley-terry", n)
        tuned = partial(at_its_best, answer=ours(games))
        published = {
            f"scikit-learn {solver}": tuned(partial(peers.scikit_learn, games, solver), loosest=7)
            for solver in ("lbfgs", "newton-cg", "liblinear")
        }
        published["arena-rank"] = tuned(partial(peers.arena_rank_scores, games), loosest=9)
        # These two hold an n x n matrix and take far longer, so their tolerance is not searched.
        published["evalica"] = partial(peers.evalica_scores, games, 1e-4)
        published["choix"] = partial(peers.choix_scores, games, "ilsr_pairwise_dense", 1e-6)
        title = f"Bradley-Terry, n = {n:,}, {len(games.a):,} shuffled comparisons"
        yield race(title, partial(ours, games), published, must=10, difference=largest_gap)
        newman = {"Newman in NumPy": tuned(partial(peers.newman, games))}
        yield race(title, partial(ours, games), newman, must=3, difference=largest_gap)


def on_pairs(pairs: np.ndarray, games_each: int, seed: int = 1) -> Games:
    """Win and loss counts for each pair, at least one of each so that the MLE exists."""
    rng, n = np.random.default_rng(seed), pairs.max() + 1
    scores = rng.uniform(-0.5, 0.5, n)
    wins = 1 + rng.binomial(games_each - 2, 1 / (1 + np.exp(np.diff(scores[pairs]).ravel())))
    a, b = np.tile(pairs.T, 2)
    return Games(n, a, b, np.repeat([1, -1], len(pairs)), np.r_[wins, games_each - wins] * 1.0)


def two_leagues(size: int = 2000) -> Games:
    first, second = (shuffled_games("bradley-terry", size, seed) for seed in (1, 2))
    bridge = np.arange(6)
    a, b = np.r_[first.a, second.a + size, bridge], np.r_[first.b, second.b + size, bridge + size]
    return Games(2 * size, a, b, np.r_[first.outcome, second.outcome, [1, 1, 1, 1, 1, -1]])


def hard_graphs() -> Iterator[bool]:
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(300, 300))
    cases = {
        "A 300 x 300 grid, 20 games a pair": on_pairs(np.array(grid.edges), 20),
        "A path of 5,000, 20 games a pair": on_pairs(np.array(nx.path_graph(5000).edges), 20),
        "Two leagues of 2,000 joined by 6 games": two_leagues(),
    }
    for title, games in cases.items():
        tuned = partial(at_its_best, answer=ours(games), agreement=1e-5, loosest=8)
        rivals = {
            f"scikit-learn {solver}": tuned(partial(peers.scikit_learn, games, solver))
            for solver in ("newton-cg", "liblinear")
        }
        if games.n <= 5000:
            rivals["choix"] = partial(peers.choix_scores, games, "ilsr_pairwise_dense", 1e-5)
        yield race(
            title, partial(ours, games), rivals, must=3, difference=largest_gap, agreement=1e-5
        )


def small_fits() -> Iterator[bool]:
    rng = np.random.default_rng(1)
    sides = rng.permuted(np.tile(np.arange(10), (100, 100, 1)), axis=2)
    leagues = [Games(10, *rows[:, :2].T, rng.choice([-1, 1], 100)) for rows in sides]

    def loop(fit):
        return lambda: np.array([fit(games) for games in leagues])

    rivals = {
        f"choix {method}": loop(partial(peers.choix_scores, method=method, tolerance=1e-6))
        for method in ("ilsr_pairwise", "ilsr_pairwise_dense", "mm_pairwise")
    }
    title = "100 fits of 10 subjects and 100 games"
    yield race(title, loop(ours), rivals, must=1, difference=largest_gap)


def run() -> Iterator[bool]:
    with warnings.catch_warnings():
        # Peers warn when they stop short; the difference column shows by how much.
        warnings.simplefilter("ignore")
        yield from random_graphs()
        yield from hard_graphs()
        yield from small_fits()

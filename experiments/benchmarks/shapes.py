"""Bradley-Terry where solvers stall, on thin graphs and bottlenecks, and on tiny data."""

from collections.abc import Iterator
from functools import partial

import networkx as nx
import numpy as np

from . import peers
from .fitting import at_its_best, largest_gap, ours, shuffled_games
from .harness import race
from .peers import Games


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
        "A path of 2,000, 20 games a pair": on_pairs(np.array(nx.path_graph(2000).edges), 20),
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
        f"choix {method}": loop(partial(peers.choix_scores, method=method, tolerance=1e-7))
        for method in ("ilsr_pairwise", "ilsr_pairwise_dense")
    }
    title = "100 fits of 10 subjects and 100 games"
    yield race(title, loop(ours), rivals, must=1, difference=largest_gap)


def run() -> Iterator[bool]:
    yield from hard_graphs()
    yield from small_fits()

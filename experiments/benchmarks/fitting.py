"""Bradley-Terry against the published fitters, from the user's arrays to the scores."""

import math
from collections.abc import Iterator
from functools import partial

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
    gaps = []
    for digits in range(loosest, 15):
        gaps.append(largest_gap(peer(10.0**-digits), answer))
        has_stalled = len(gaps) >= 4 and len(set(gaps[-4:])) == 1
        if gaps[-1] <= agreement or has_stalled:
            break
    return partial(peer, 10.0**-digits)


def run() -> Iterator[bool]:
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

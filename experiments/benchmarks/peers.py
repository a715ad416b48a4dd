"""Other fitters, each from the same arrays to centred scores. Each imports its library itself."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Games:
    """Arrays as a user holds them: integer subjects, signed outcomes and perhaps counts."""

    n: int
    a: np.ndarray
    b: np.ndarray
    outcome: np.ndarray
    count: np.ndarray | None = None

    def winners_and_losers(self):
        won = self.outcome > 0
        return np.where(won, self.a, self.b), np.where(won, self.b, self.a)


def centred(scores):
    return np.asarray(scores) - np.mean(scores)


def scikit_learn(games: Games, solver: str, tolerance: float):
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    rows = len(games.a)
    columns = np.empty((rows, 2), np.int32)
    columns[:, 0], columns[:, 1] = games.a, games.b
    starts = np.arange(0, 2 * rows + 1, 2, dtype=np.int32)
    design = csr_array((np.tile([1.0, -1.0], rows), columns.ravel(), starts), (rows, games.n))
    # liblinear has no unpenalised mode; this penalty moves no score by 1e-8.
    inverse_penalty = 1e15 if solver == "liblinear" else np.inf
    model = LogisticRegression(
        C=inverse_penalty, solver=solver, fit_intercept=False, tol=tolerance, max_iter=5000
    )
    return centred(model.fit(design, games.outcome, games.count).coef_[0])


def evalica_scores(games: Games, tolerance: float):
    import evalica
    import pandas as pd

    winners = np.where(games.outcome > 0, evalica.Winner.X, evalica.Winner.Y).tolist()
    index = pd.RangeIndex(games.n)
    result = evalica.bradley_terry(
        games.a, games.b, winners, index, tolerance=tolerance, limit=9999
    )
    return centred(np.log(result.scores.sort_index()))


def choix_scores(games: Games, method: str, tolerance: float):
    import choix

    winners, losers = games.winners_and_losers()
    if method == "ilsr_pairwise_dense":
        wins = np.bincount(winners * games.n + losers, games.count, games.n**2)
        return choix.ilsr_pairwise_dense(wins.reshape(games.n, -1).astype(float), tol=tolerance)
    pairs = list(zip(winners.tolist(), losers.tolist(), strict=True))
    return centred(getattr(choix, method)(games.n, pairs, tol=tolerance))


def arena_rank_scores(games: Games, tolerance: float):
    import jax.numpy as jnp
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    # Built directly, which spares it a data frame and the search for repeated rows.
    ones = jnp.ones(len(games.a))
    pairs = jnp.column_stack([games.a, games.b]).astype(jnp.int32)
    data = PairDataset(range(games.n), pairs, jnp.array(games.outcome > 0, float), ones, ones, ones)
    model = BradleyTerry(games.n, ftol=0, gtol=tolerance).fit(data)
    return centred(np.asarray(model.params["ratings"]))


def newman(games: Games, tolerance: float):
    """Newman's (2023) fixed-point iteration."""
    winners, losers = games.winners_and_losers()
    strengths = np.ones(games.n)
    while True:
        of_loser = strengths[losers]
        inverse = 1 / (strengths[winners] + of_loser)
        wins = np.bincount(winners, of_loser * inverse, games.n)
        scores = centred(np.log(wins / np.bincount(losers, inverse, games.n)))
        if np.abs(scores - np.log(strengths)).max() < tolerance:
            return scores
        strengths = np.exp(scores)


def lbfgs(games: Games, terms: Callable, extras: int, tolerance: float):
    """`terms(outcome, y, *extras)` gives the log-likelihood, g, and its slope in each extra."""
    from scipy.optimize import minimize

    # An extra parameter is met by every row; scaled, its curvature is like a score's.
    n, scale = games.n, np.sqrt(2 / games.n)
    outcome, mean_degree = games.outcome.astype(float), 2 * len(games.a) / games.n

    def loss(point):
        value, g, *slopes = terms(outcome, point[games.a] - point[games.b], *scale * point[n:])
        gradient = np.bincount(games.a, g, n) - np.bincount(games.b, g, n)
        return -value / mean_degree, -np.append(gradient, scale * np.array(slopes)) / mean_degree

    options = {"gtol": tolerance, "ftol": 0, "maxiter": 5000}
    found = minimize(loss, np.zeros(n + extras), jac=True, method="L-BFGS-B", options=options)
    return centred(found.x[:n])

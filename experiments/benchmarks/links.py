"""The other links against SciPy's L-BFGS with a hand-written, vectorised gradient."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import expit, ndtr

from . import peers
from .fitting import at_its_best, largest_gap, ours, shuffled_games
from .harness import race

TYPED = "cdf = 2/pi*atan(exp(y))"


def probit(x, y):
    chance = ndtr(x * y)
    return np.log(chance).sum(), x * np.exp(-y * y / 2) / (np.sqrt(2 * np.pi) * chance)


def hyperbolic_secant(x, y):
    power = np.exp(x * y)
    angle = np.arctan(power)
    return np.log(angle).sum(), x * power / ((1 + power * power) * angle)


def normal(x, y):
    residual = x - y
    return -(residual * residual).sum() / 2, residual


def davidson(x, y, log_theta=0.0):
    half, theta, ties = np.exp(y / 2), np.exp(log_theta), np.count_nonzero(x == 0)
    inverse = 1 / half
    total = half + inverse + theta
    value = (x * y).sum() / 2 + ties * log_theta - np.log(total).sum()
    return value, (x - (half - inverse) / total) / 2, ties - theta * (1 / total).sum()


def cumulative_logit(cuts):
    edges = np.r_[-np.inf, cuts, np.inf]

    def terms(x, y):
        level = x.astype(int) + len(cuts) // 2
        below, above = expit(edges[level] - y), expit(edges[level + 1] - y)
        return np.log(above - below).sum(), above + below - 1

    return terms


# The link that draws the data, the link fitted, the peer's terms, and its extra parameters.
CASES = [
    ("thurstone-mosteller", None, probit, 0),
    ("rao-kupper:theta=2", None, cumulative_logit(np.log([0.5, 2])), 0),
    ("davidson:theta=1", None, lambda x, y: davidson(x, y)[:2], 0),
    ("normal:sigma=1", None, normal, 0),
    ("cumulative-logit:tau_1=0.5,tau_2=1.5", None, cumulative_logit([-1.5, -0.5, 0.5, 1.5]), 0),
    (TYPED, None, hyperbolic_secant, 0),
    ("davidson:theta=2", "davidson", davidson, 1),
]


def run() -> Iterator[bool]:
    for drawn, fitted, terms, extras in CASES:
        games, link = shuffled_games(drawn, 6000), fitted or drawn
        peer = at_its_best(partial(peers.lbfgs, games, terms, extras), ours(games, link), loosest=5)
        title = f"{link}, n = 6,000, {len(games.a):,} shuffled comparisons"
        yield race(
            title, partial(ours, games, link), {"L-BFGS": peer}, must=5, difference=largest_gap
        )

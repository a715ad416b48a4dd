"""Draw and fit one replicate of the figures on one core, against NumPy with MM."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import chainproof as cp
from chainproof.runtime.threads import limit_threads

from .fitting import largest_gap
from .harness import race, time_each
from .peers import centred

# MM shrinks the error by about half a step, so this step size leaves it within 1e-6.
LAST_STEP = 3e-7


def ours(link, n, p):
    return cp.fit(cp.simulate(link, n, p).comparisons, link, tolerance=1e-6).scores


def numpy_graph(n, p, rng):
    a, b = np.triu_indices(n, 1)
    met = rng.random(len(a)) < p
    a, b, truth = a[met], b[met], rng.uniform(-0.5, 0.5, n)
    return a, b, truth[a] - truth[b]


def until_settled(step, n):
    scores, change = np.zeros(n), math.inf
    while change > LAST_STEP:
        move = centred(step(scores))
        scores, change = scores + move, np.abs(move).max()
    return scores


def numpy_davidson(n, p):
    rng = np.random.default_rng(0)
    a, b, y = numpy_graph(n, p, rng)
    tie = np.exp(y / 2)
    draw = rng.random(len(y)) * (1 + tie + tie * tie)
    x = (draw > 1).astype(np.int8) + (draw > 1 + tie) - 1
    points = np.bincount(a, (1 + x) / 2, n) + np.bincount(b, (1 - x) / 2, n)
    games_as_b = np.bincount(b, minlength=n)

    def hunter_step(scores):
        root = np.exp(scores / 2)
        tie = root[a] / root[b]
        share = tie * (tie + 0.5) / (1 + tie * (1 + tie))
        return np.log(points / (np.bincount(a, share, n) + games_as_b - np.bincount(b, share, n)))

    return (a, b, x), until_settled(hunter_step, n)


def numpy_normal(n, p):
    rng = np.random.default_rng(0)
    a, b, y = numpy_graph(n, p, rng)
    x = y + rng.standard_normal(len(y))
    degree = np.bincount(a, minlength=n) + np.bincount(b, minlength=n)

    def separable_step(scores):
        residual = x - scores[a] + scores[b]
        return (np.bincount(a, residual, n) - np.bincount(b, residual, n)) / (2 * degree)

    return (a, b, x), until_settled(separable_step, n)


def gap_on_the_peers_draw(link, _, answer):
    games, scores = answer
    fit = cp.fit(cp.Comparisons.from_arrays(*games), link)
    return largest_gap(fit.scores, scores[list(fit.subjects)])


def run() -> Iterator[bool]:
    with limit_threads(1), threadpool_limits(1):
        for link, peer in (("davidson:theta=1", numpy_davidson), ("normal:sigma=1", numpy_normal)):
            for n, p in ((2000, math.log(2000) ** 3 / 2000), (6000, 0.5)):
                yield race(
                    f"Draw and fit {link}, n = {n:,}, p = {p:.2f}",
                    partial(ours, link, n, p),
                    {"NumPy with MM": partial(peer, n, p)},
                    must=10,
                    difference=partial(gap_on_the_peers_draw, link),
                )
            largest = [(link, partial(ours, link, 12_000, 0.5))]
            yield time_each("36 million comparisons, in under 1 GB", largest)[0].memory < 1e9

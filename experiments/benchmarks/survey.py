"""Start-up, and the public functions that have no peer, on a small and a large input."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import chainproof as cp
from chainproof import graphs, mle

from .harness import command, time_each


def rankings(items: int, voters: int, length: int):
    rng = np.random.default_rng(2)
    shown = rng.permuted(np.tile(np.arange(items), (voters, 1)), axis=1)[:, :length]
    order = np.argsort(-rng.gumbel(shown / items), axis=1)
    ranked = np.take_along_axis(shown, order, axis=1)
    return cp.read_comparisons(pl.from_numpy(ranked, [f"rank{k + 1}" for k in range(length)]))


def jobs(n: int, p: float, voters: int):
    data = cp.simulate("davidson:theta=1.5", n=n, p=p, M=2, seed=2).comparisons
    fit, orders = cp.fit(data), rankings(n // 3, voters, 8)
    yield "standard errors", lambda: cp.fit(data).standard_errors
    yield "sandwich errors", lambda: cp.fit(data, robust=True).standard_errors
    yield "bands and rank intervals", lambda: mle.leaderboard(cp.fit(data), simultaneous=True)
    yield "quasi-standard errors", lambda: mle.leaderboard(cp.fit(data), quasi=True)
    yield "100 bootstrap resamples", partial(mle.bootstrap, fit, 100)
    yield "choice of link", partial(mle.compare_links, data)
    yield "calibration", partial(mle.calibration, fit)
    yield f"Plackett-Luce, {voters:,} rankings of 8", lambda: cp.fit(orders).scores
    yield "extreme eigenvalues", partial(graphs.extreme_eigenvalues, data)
    yield "graph", lambda: cp.analyze_graph(data).to_dict()
    yield "chain", lambda: cp.chain(link="davidson:theta=1.5", n=n, p=p).to_dict()


def run() -> Iterator[bool]:
    commands = [("--help",), ("fit", "example:baseball"), ("fit", "example:springall")]
    shown, *fits = time_each(
        "Whole processes (must: 0.3 s for help, 2 s for a fit)",
        [(" ".join(words), partial(command, *words)) for words in commands],
    )
    yield shown.seconds <= 0.3
    yield all(fit.seconds <= 2 for fit in fits)
    time_each("Small: 45 subjects, 900 comparisons", jobs(45, 0.9, 300))
    time_each("Large: 3,000 subjects, 450,000 comparisons", jobs(3000, 0.1, 50_000))

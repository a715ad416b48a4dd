"""How time and memory grow with the data, how large a fit can be, and how close to the hardware."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import chainproof as cp
from chainproof.runtime.threads import in_parallel, row_slices

from .harness import measure, output_of, time_each

LINK = "bradley-terry"
MEAN_DEGREE = 100
# "About twelve times", allowing a tenth for the noise of a timing.
MOST_GROWTH = 13.2

LARGEST_FIT = f"""
import chainproof as cp, numpy as np
drawn = cp.simulate({LINK!r}, n=10**6, p=1e-4).comparisons
columns = drawn.a.astype(np.int64), drawn.b.astype(np.int64), drawn.outcome.astype(np.int64)
del drawn
assert cp.fit(cp.Comparisons.from_arrays(*columns), {LINK!r}).exists
"""


def jobs(n: int, folder: str):
    p = MEAN_DEGREE / n
    data, path = cp.simulate(LINK, n=n, p=p).comparisons, Path(folder, f"{n}.csv")
    pl.DataFrame({"a": data.a, "b": data.b, "outcome": data.outcome}).write_csv(path)
    yield "read", partial(cp.read_comparisons, path)
    yield "fit", lambda: cp.fit(data, LINK).scores
    yield "graph", lambda: cp.analyze_graph(data).to_dict()
    yield "chain", lambda: cp.chain(link=LINK, n=n, p=p).to_dict()


def growth() -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            time_each(f"n = {n:,}, {n * MEAN_DEGREE // 2:,} comparisons", jobs(n, folder))
            for n in (10_000, 100_000)
        )
    for name, one, ten in zip(("read", "fit", "graph", "chain"), small, large, strict=True):
        time, memory = ten.seconds / one.seconds, ten.memory / max(one.memory, 1)
        print(f"{name}: {time:.1f}x the time and {memory:.1f}x the memory for ten times the data")
        yield max(time, memory) <= MOST_GROWTH


def bandwidth() -> None:
    data = cp.simulate(LINK, n=12_000, p=0.5).comparisons
    fit = measure(partial(cp.fit, data, LINK))
    sweep = fit.seconds / fit.answer.solution.steps
    words, lanes = np.stack([data.a, data.b]).view(np.uint32).ravel(), row_slices(2 * len(data.a))
    read = measure(lambda: in_parallel(lambda lane: np.bitwise_or.reduce(words[lane]), lanes))
    print(
        f"\nA sweep of {len(data.a):,} rows takes {sweep / len(data.a) * 1e9:.2f} ns a row: "
        f"{words.nbytes / sweep / 1e9:.0f} GB/s, where merely reading them reaches "
        f"{words.nbytes / read.seconds / 1e9:.0f} GB/s."
    )


def run() -> Iterator[bool]:
    yield from growth()
    bandwidth()
    work = partial(output_of, sys.executable, "-c", LARGEST_FIT)
    title = "A million subjects and 50 million comparisons, the user's arrays included"
    (largest,) = time_each(title, [("draw and fit, whole process (must: 3 GB)", work)])
    yield largest.memory < 3e9

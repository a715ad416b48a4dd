"""Two million votes on 200 models: from a CSV file to intervals, and the bootstrap."""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import chainproof as cp
from chainproof import mle

from .fitting import largest_gap
from .harness import command, measure, output_of, race
from .peers import centred

MODELS, VOTES = 200, 2_000_000
# evalica draws every resample's rows at once, which for 1,000 would not fit in memory.
EVALICA_RESAMPLES = 20

ARENA_RANK = """
import sys, numpy, pandas
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset
data = PairDataset.from_pandas(pandas.read_csv(sys.argv[1], engine="pyarrow"))
model = BradleyTerry(data.n_competitors, ftol=0, gtol=1e-10)
print((numpy.asarray(model.compute_ratings_and_cis(data)["ratings"]) / model.alpha).tolist())
"""
EVALICA = """
import sys, evalica, numpy, pandas
votes = pandas.read_csv(sys.argv[1], engine="pyarrow")
names = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
found = evalica.bradley_terry(
    votes["model_a"], votes["model_b"], votes["winner"].map(names), tolerance=1e-7, limit=9999
)
print(numpy.log(found.scores.sort_index()).tolist())
"""


def draw_votes(seed: int = 1) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    popularity = rng.dirichlet(np.full(MODELS, 3.0))
    a = rng.choice(MODELS, VOTES, p=popularity).astype(np.int32)
    b = ((a + rng.integers(1, MODELS, VOTES)) % MODELS).astype(np.int32)
    graph = cp.ComparisonGraph(tuple(range(MODELS)), a, b)
    votes = cp.simulate("davidson:theta=0.8", graph=graph, M=4, seed=seed).comparisons
    names = pl.Series([f"model-{number:03}-instruct" for number in range(MODELS)])
    winner = pl.Series(["model_b", "tie", "model_a"]).gather(votes.outcome + 1)
    return pl.DataFrame(
        {"model_a": names.gather(votes.a), "model_b": names.gather(votes.b), "winner": winner}
    )


def ours(path: Path):
    """Both peers count a tie as half a win, so chainproof is asked to as well."""
    rows = json.loads(command("fit", path, "--ties", "half", "--json"))["subjects"]
    return np.array([row["score"] for row in sorted(rows, key=lambda row: row["name"])])


def theirs(script: str, path: Path):
    return centred(json.loads(output_of(sys.executable, "-c", script, path)))


def bootstraps(votes: pl.DataFrame) -> bool:
    import evalica

    def own():
        return mle.bootstrap(cp.fit(cp.read_comparisons(votes, ties="half")), 1000)

    sides = [votes[side].str.slice(6, 3).cast(int).to_numpy() for side in ("model_a", "model_b")]
    codes = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = [codes[winner] for winner in votes["winner"]]
    settings = {"n_resamples": EVALICA_RESAMPLES, "bootstrap_method": "percentile"}
    peer = measure(partial(evalica.bootstrap, evalica.bradley_terry, *sides, winners, **settings))
    # Its one fit of the full data is not scaled up with the resamples.
    scaled = peer.seconds * 1001 / (EVALICA_RESAMPLES + 1)
    timing = measure(own)
    print(
        f"1,000 bootstrap resamples: {timing.seconds:.2f} s and {timing.memory / 1e6:.0f} MB; "
        f"evalica {scaled:.0f} s, scaled from {EVALICA_RESAMPLES} resamples: "
        f"{scaled / timing.seconds:.0f}x; must be 10x\n"
    )
    return scaled >= 10 * timing.seconds


def run() -> Iterator[bool]:
    votes = draw_votes()
    with tempfile.TemporaryDirectory() as folder:
        votes.write_csv(path := Path(folder, "votes.csv"))
        peers = (("arena-rank", ARENA_RANK, 4), ("pandas and evalica", EVALICA, 1.5))
        for name, script, must in peers:
            rival, title = {name: partial(theirs, script, path)}, "2 million votes, whole process"
            yield race(title, partial(ours, path), rival, must=must, difference=largest_gap)
    yield bootstraps(votes)

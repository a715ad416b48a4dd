"""The certificate, on votes like the Arena's and on the paper's largest sparse setting."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import chainproof as cp

from .harness import command, time_each
from .votes import draw_votes

LARGE = {"link": "davidson:theta=1", "n": 12_000, "p": "log(n)^3/n"}


def run() -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        draw_votes().write_csv(path := Path(folder, "votes.csv"))
        large = [word for key, value in LARGE.items() for word in (f"--{key}", value)]
        jobs = {
            "chain: 2 million votes, 200 models, whole process": partial(command, "chain", path),
            "chain: n = 12,000, 5 million comparisons, whole process": partial(
                command, "chain", *large
            ),
            "cp.chain, the same": partial(cp.chain, **LARGE),
            "chain: baseball, whole process": partial(command, "chain", "example:baseball"),
            "plan: n = 5,000, whole process": partial(command, "plan", "--n", 5000, "--error", 0.3),
            "cp.plan, the same": partial(cp.plan, "bradley-terry", 5000, error=0.3),
        }
        votes, sparse, *_ = time_each("Certificates and plans", jobs.items())
    print("The votes must take under 5 s, and n = 12,000 under 15 s and 2 GB.\n")
    yield votes.seconds < 5
    yield sparse.seconds < 15 and sparse.memory < 2e9

"""Time `chainproof link`, as a whole process with nothing cached, on links of every kind."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from chainproof.runtime.display import Heading, Table, print_blocks

LINKS = (
    "bradley-terry",
    "thurstone-mosteller",
    "rao-kupper",
    "davidson",
    "normal",
    "cumulative-logit:levels=9",
    "cumulative-probit:tau_1=1/2,tau_2=3/2",
    "adjacent-categories:levels=7",
    "cdf=1/2+atan(y)/pi",
    "cdf=2*atan(exp(y))/pi",
    "cdf=logistic(y+sin(y)/10)",
    "cdf=logistic(y+(tanh(1e5*(y-0.7))+tanh(1e5*(y+0.7)))/1e9)",
    "cdf=Piecewise((exp(y)/2,y<0),(1-exp(-y)/2,True))",
    "noise=exp(-x)/(1+exp(-x))^2",
    "noise=exp(-x^4)/(2*gamma(5/4))",
    "weight=exp(-x^2/2);outcomes=integers",
    "weight=1;outcomes={interval=1}",
)
MEDIAN_SECONDS, MOST_SECONDS = 2, 45


def analysed(link: str) -> tuple[str, float, int]:
    """The link, the seconds that it took, and the number of checks left undecided."""
    command = [str(Path(sys.executable).with_name("chainproof")), "link", link, "--json"]
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        output = subprocess.check_output(command, env=os.environ | {"CHAINPROOF_CACHE": cache})
        seconds = time.perf_counter() - start
    verdicts = [check["verdict"] for check in json.loads(output)["checks"].values()]
    return link, seconds, verdicts.count("undecided")


def run() -> Iterator[bool]:
    rows = list(map(analysed, LINKS))
    times = [seconds for _, seconds, _ in rows]
    median, most = statistics.median(times), max(times)
    print_blocks(
        [
            Heading("chainproof link, cold"),
            Table(("link", "seconds", "undecided"), rows, decimals=2),
            f"Median {median:.1f} s, must be under {MEDIAN_SECONDS}; "
            f"slowest {most:.1f} s, must be under {MOST_SECONDS}.\n",
        ]
    )
    yield median < MEDIAN_SECONDS
    yield most < MOST_SECONDS

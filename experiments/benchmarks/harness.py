"""Time contenders side by side in one run, and print each peer's ratio to chainproof."""

import ctypes
import gc
import math
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from chainproof.runtime.display import Heading, Table, print_blocks

# Repeat a contender until it has had this long, and keep its best time.
_BUDGET_SECONDS = 2.0
_MOST_REPEATS = 15
# Long enough for a BLAS pool that the last contender woke to go back to sleep.
_REST_SECONDS = 0.3


@dataclass(frozen=True)
class Timing:
    """`memory` is the most bytes in use beyond those at the start, child processes included."""

    seconds: float
    memory: int
    answer: Any


def measure(work: Callable[[], Any]) -> Timing:
    """The first call is watched for memory. It warms caches, and is timed only if it is long."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        # Otherwise memory that an earlier contender freed is reused without being counted.
        ctypes.CDLL(None).malloc_trim(0)
    time.sleep(_REST_SECONDS)
    first = _watched(work)
    if first.seconds > 5 * _BUDGET_SECONDS:
        return first
    times: list[float] = []
    while sum(times) < _BUDGET_SECONDS and len(times) < _MOST_REPEATS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Timing(min(times), first.memory, first.answer)


def race(
    title: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    *,
    must: float,
    difference: Callable[[Any, Any], float] | None = None,
    agreement: float = 1e-6,
) -> bool:
    """Print the race, and say whether chainproof is `must` times as fast as the fastest peer.

    `difference(our answer, a peer's)` must be within `agreement` for that peer to count.
    """
    own = measure(ours)
    timings = {name: measure(work) for name, work in peers.items()}
    gaps = {
        name: difference(own.answer, timing.answer) if difference else math.nan
        for name, timing in timings.items()
    }
    rows = [("chainproof", own.seconds, None, own.memory // 10**6, None)] + [
        (name, t.seconds, round(t.seconds / own.seconds, 1), t.memory // 10**6, f"{gaps[name]:.0e}")
        for name, t in timings.items()
    ]
    agreeing = [name for name in timings if difference is None or gaps[name] <= agreement]
    rival = min(agreeing, key=lambda name: timings[name].seconds, default=None)
    ratio = timings[rival].seconds / own.seconds if rival else math.nan
    verdict = f"{ratio:.1f}x {rival}" if rival else f"no peer agrees to {agreement:g}"
    print_blocks(
        [
            Heading(title),
            Table(("", "seconds", "ratio", "peak MB", "difference"), rows),
            f"{verdict}; must be {must:g}x: {'met' if ratio >= must else 'MISSED'}\n",
        ]
    )
    return ratio >= must


def time_each(title: str, jobs: Iterable[tuple[str, Callable[[], Any]]]) -> list[Timing]:
    """Print the time and memory of work that has no peer."""
    timings = {name: measure(work) for name, work in jobs}
    rows = [(name, timing.seconds, timing.memory // 10**6) for name, timing in timings.items()]
    print_blocks([Heading(title), Table(("", "seconds", "peak MB"), rows, decimals=3), ""])
    return list(timings.values())


def command(*arguments: object) -> str:
    """Run `chainproof` as a whole process, and return what it prints."""
    return output_of(Path(sys.executable).with_name("chainproof"), *arguments)


def output_of(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def _watched(work: Callable[[], Any]) -> Timing:
    process, done = psutil.Process(), threading.Event()
    samples = [_resident(process)]

    def watch() -> None:
        while not done.wait(0.005):
            samples.append(_resident(process))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    try:
        answer = work()
    finally:
        seconds = time.perf_counter() - start
        done.set()
        watcher.join()
    return Timing(seconds, max(*samples, _resident(process)) - samples[0], answer)


def _resident(process: psutil.Process) -> int:
    try:
        return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0

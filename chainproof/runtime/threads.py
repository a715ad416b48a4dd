"""Run compiled kernels side by side.

Kernels release the interpreter lock and run on plain threads. Unlike numba's own pool, these
survive a fork and can be entered from several threads at once, as Dask workers do.
"""

import contextlib
import functools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

from chainproof.runtime.control_groups import core_quota

T = TypeVar("T")
R = TypeVar("R")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_quota = functools.cache(core_quota)


def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(own, _quota()))


def thread_count() -> int:
    return _limit.get() or core_count()


@contextlib.contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block. Results never depend on the count."""
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


class _BlasLimit:
    """BLAS has one limit for the whole process, so the last thread to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._inside, self._undo = threading.Lock(), 0, contextlib.ExitStack()

    def __enter__(self) -> None:
        from threadpoolctl import threadpool_limits

        with self._lock:
            self._undo.enter_context(threadpool_limits(1))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


one_blas_thread = _BlasLimit()


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`[work(item) for item in items]`, shared among the threads."""
    threads = min(thread_count(), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def drain() -> None:
        with limit_threads(1):
            try:
                while True:
                    try:
                        position = waiting.pop()
                    except IndexError:
                        return
                    results[position] = work(items[position])
            finally:
                # After an error or Ctrl-C the other threads take nothing new.
                waiting.clear()

    others = [_pool(os.getpid()).submit(drain) for _ in range(threads - 1)]
    drain()
    for other in others:
        if not other.cancel():
            other.result()
    return results


def row_slices(rows: int, smallest: int = 100_000, most: int = 8) -> list[slice]:
    """Split rows by their number alone, so that sums round alike on every machine."""
    parts = 1
    while parts < most and rows >= 2 * parts * smallest:
        parts *= 2
    return [slice(rows * part // parts, rows * (part + 1) // parts) for part in range(parts)]


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    # Keyed by process: a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(core_count(), thread_name_prefix="chainproof")

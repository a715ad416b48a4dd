"""The pool of worker processes that claims and studies share their work with."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Self, TypeVar

T = TypeVar("T")
# Workers keep what they derive on purpose, which loky would take for a leak.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


class ProcessPool:
    """Fresh interpreters, started when first needed and replaced if one dies.

    Unlike the standard pool, loky sends functions by value and does not rerun the user's script,
    which therefore needs no `__main__` guard. Leaving the `with` block kills the workers.
    """

    def __init__(self, workers: int, initializer: Callable[[], None] | None = None) -> None:
        self._workers, self._initializer = workers, initializer
        self._executor: Any = None
        self._lock, self._is_closed = threading.Lock(), False

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """The future raises `BrokenExecutor` if a worker dies, and so does a closed pool."""
        from loky import ProcessPoolExecutor

        with self._lock:
            while not self._is_closed:
                # The time-out ends workers whose parent was killed.
                self._executor = self._executor or ProcessPoolExecutor(
                    self._workers,
                    timeout=10,
                    initializer=self._initializer,
                    env=_ENVIRONMENT,
                )
                try:
                    return self._executor.submit(function, *arguments)
                except BrokenExecutor:
                    self._executor = None
        raise BrokenExecutor("The pool is closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
        if self._executor:
            self._executor.shutdown(kill_workers=True)

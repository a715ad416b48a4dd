"""Share a run's tasks with fresh processes, once it has lasted long enough for that to pay.

A worker is a new interpreter that runs this module. Unlike those of `multiprocessing` it never
imports the user's script, which therefore needs no `__main__` guard.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Sequence
from typing import IO

from chainproof.claims.checking import Checker, Outcome, Task
from chainproof.claims.paper import as_paper
from chainproof.runtime.threads import limit_threads, thread_count

_HEAD_START_SECONDS = 2.0
# Each worker derives again what the others hold in memory, so more would gain little.
_MOST_WORKERS = 3

Finished = queue.SimpleQueue[tuple[Task, Outcome | None]]


def carry_out(
    checker: Checker, tasks: Sequence[Task]
) -> Generator[tuple[Task, Outcome], None, None]:
    """Each task with its outcome, in any order. Related tasks should stand together."""
    waiting = deque(tasks)
    finished: Finished = queue.SimpleQueue()
    workers = [_Worker(checker, waiting, finished) for _ in range(_worker_count(checker))]
    try:
        for _ in tasks:
            task, outcome = _next_task(waiting, finished)
            yield task, outcome or checker.run(task)
    finally:
        for worker in workers:
            worker.stop()


def _worker_count(checker: Checker) -> int:
    """A worker must be able to load the paper and the links from their names."""
    named = checker.paper.source and all(isinstance(link, str) for link in checker.settings.links)
    return min(thread_count() - 1, _MOST_WORKERS) if named else 0


def _next_task(waiting: deque[Task], finished: Finished) -> tuple[Task, Outcome | None]:
    if finished.empty():
        with contextlib.suppress(IndexError):
            return waiting.popleft(), None
    return finished.get()


class _Worker:
    """Takes tasks from the far end of the queue. If it dies, its task is handed back undone."""

    def __init__(self, checker: Checker, waiting: deque[Task], finished: Finished) -> None:
        self._checker, self._waiting, self._finished = checker, waiting, finished
        self._stopped = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._drive, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._process:
            self._process.kill()
        self._thread.join()

    def _drive(self) -> None:
        if self._stopped.wait(_HEAD_START_SECONDS) or not self._waiting:
            return
        with (
            contextlib.suppress(OSError, EOFError, IndexError, pickle.PickleError),
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            ) as self._process,
        ):
            if not self._stopped.is_set():
                self._ask((self._checker.paper.source, self._checker.settings))
            while not self._stopped.is_set():
                task, outcome = self._waiting.pop(), None
                try:
                    outcome = self._ask(task)
                finally:
                    self._finished.put((task, outcome))

    def _ask(self, message: object) -> Outcome | None:
        assert self._process and self._process.stdin and self._process.stdout
        _send(message, self._process.stdin)
        return pickle.load(self._process.stdout)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    # Keep the pipe for answers, and send whatever a check prints elsewhere.
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    source, settings = pickle.load(requests)
    checker = Checker(as_paper(source), settings)
    _send(None, answers)
    with contextlib.suppress(EOFError), limit_threads(1):
        while True:
            _send(checker.run(pickle.load(requests)), answers)


if __name__ == "__main__":
    _serve()

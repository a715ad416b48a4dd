"""Share a run's tasks with other processes, once it has lasted long enough for that to pay."""

import contextlib
import functools
import os
import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence

from chainproof.claims.checking import Checker, Outcome, Settings, Task
from chainproof.claims.paper import as_paper
from chainproof.runtime.processes import ProcessPool
from chainproof.runtime.threads import limit_threads, thread_count

_HEAD_START_SECONDS = 2.0
# Each worker derives again what the others hold in memory, so more would gain little.
_MOST_WORKERS = 3

Finished = queue.SimpleQueue[tuple[Task, Outcome | None]]


def carry_out(
    checker: Checker, tasks: Sequence[Task]
) -> Generator[tuple[Task, Outcome], None, None]:
    """Each task with its outcome, in any order. Related tasks should stand together."""
    waiting, count = deque(tasks), _worker_count(checker)
    finished: Finished = queue.SimpleQueue()
    with ProcessPool(count, _fall_silent) as pool, contextlib.ExitStack() as feeders:
        for _ in range(count):
            feeder = threading.Timer(_HEAD_START_SECONDS, _feed, (pool, checker, waiting, finished))
            feeder.daemon = True
            feeder.start()
            feeders.callback(feeder.cancel)
        for _ in tasks:
            task, outcome = _next_task(waiting, finished)
            yield task, outcome or checker.run(task)


def _worker_count(checker: Checker) -> int:
    """A worker must be able to load the paper and the links from their names."""
    named = checker.paper.source and all(isinstance(link, str) for link in checker.settings.links)
    return min(thread_count() - 1, _MOST_WORKERS) if named else 0


def _next_task(waiting: deque[Task], finished: Finished) -> tuple[Task, Outcome | None]:
    if finished.empty():
        with contextlib.suppress(IndexError):
            return waiting.popleft(), None
    return finished.get()


def _feed(pool: ProcessPool, checker: Checker, waiting: deque[Task], finished: Finished) -> None:
    """Take tasks from the far end of the queue. Whatever goes wrong, a task is handed back undone,
    and this process does it."""
    run = functools.partial(pool.submit, _run, checker.paper.source, checker.settings)
    with contextlib.suppress(Exception):
        # No task waits for a worker to load the paper.
        if waiting:
            run(None).result()
        while True:
            task, outcome = waiting.pop(), None
            try:
                outcome = run(task).result()
            finally:
                finished.put((task, outcome))


def _run(source: str, settings: Settings, task: Task | None) -> Outcome | None:
    checker = _checker(source, settings)
    with limit_threads(1):
        return task and checker.run(task)


@functools.cache
def _checker(source: str, settings: Settings) -> Checker:
    return Checker(as_paper(source), settings)


def _fall_silent() -> None:
    """A worker's progress bars and printing would garble this process's own."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)

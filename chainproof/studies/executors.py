"""Where replicates are computed: in this process, in local workers, or on a Dask cluster."""

import contextlib
import functools
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass

from chainproof.errors import ChainproofError, InputError
from chainproof.runtime.memory import available_memory, require_memory
from chainproof.runtime.processes import ProcessPool
from chainproof.runtime.progress import notices
from chainproof.runtime.threads import core_count
from chainproof.studies.design import Cell
from chainproof.studies.parcels import Reply, courier, pack, pack_with_modules
from chainproof.studies.store import Record
from chainproof.studies.work import Procedure, ReplicateTask

Batch = Sequence[ReplicateTask]
Records = Generator[Record, None, None]

_BYTES_A_WORKER, _BYTES_A_COMPARISON, _BYTES_A_SUBJECT = 300e6, 24, 600
# A batch is worth sending when it has this many comparisons or replicates.
_BATCH_COMPARISONS, _BATCH_REPLICATES = 5e6, 16
# About how long workers take to start.
_SECONDS_ALONE = 2.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Pool:
    """`size()` batches can run at once. `deaths` are the errors that say a worker died."""

    submit: Callable[[Batch], Future[Reply]]
    size: Callable[[], int]
    deaths: tuple[type[BaseException], ...]


def _bytes_needed(cell: Cell) -> float:
    return _BYTES_A_COMPARISON * cell.comparisons + _BYTES_A_SUBJECT * cell.n


def workers_that_fit(cells: Iterable[Cell], wanted: int) -> int:
    largest = max(cells, key=_bytes_needed)
    require_memory(_bytes_needed(largest), f"One replicate with n = {largest.n:,}")
    return max(1, min(wanted, int(available_memory() / (_bytes_needed(largest) + _BYTES_A_WORKER))))


def run_locally(
    procedure: Procedure, tasks: deque[ReplicateTask], workers: int, cores: int | None
) -> Records:
    """`cores` is None where the user left the choice to us."""
    threads = cores or core_count()
    if workers == 1 or cores is None:
        yield from procedure.records(_while_alone(tasks, for_good=workers == 1), threads)
    if workers := min(workers, len(tasks)):
        with _local_pool(procedure, workers, threads // workers) as pool:
            yield from _run_in(pool, tasks)


def _while_alone(tasks: deque[ReplicateTask], for_good: bool) -> Iterator[ReplicateTask]:
    """Hand out tasks until those left seem worth the time that workers take to start."""
    start, done = time.monotonic(), 0
    while tasks:
        spent = time.monotonic() - start
        if done and not for_good and min(spent, spent * len(tasks) / done / 3) > _SECONDS_ALONE:
            return
        yield tasks.popleft()
        done += 1


def run_on_cluster(procedure: Procedure, tasks: deque[ReplicateTask], address: str) -> Records:
    if tasks:
        need = max(_bytes_needed(task.cell) for task in tasks)
        with _dask_pool(procedure, address, need) as pool:
            yield from _run_in(pool, tasks)


def _run_in(pool: Pool, tasks: deque[ReplicateTask]) -> Iterator[Record]:
    running: dict[Future[Reply], Batch] = {}
    suspects: list[ReplicateTask] = []
    while tasks or running:
        size = pool.size()
        while tasks and len(running) < size:
            batch = _next_batch(tasks, most=min(_BATCH_REPLICATES, 1 + len(tasks) // (4 * size)))
            running[pool.submit(batch)] = batch
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            try:
                yield from _records_in(future)
            except pool.deaths:
                suspects += batch
    # A death takes bystanders with it. Only a replicate that also dies alone has failed.
    for task in suspects:
        try:
            yield from _records_in(pool.submit([task]))
        except pool.deaths:
            yield task.failure("its worker died, perhaps for lack of memory")


def _records_in(future: Future[Reply]) -> list[Record]:
    if isinstance(reply := future.result(), str):
        raise InputError(reply)
    return reply


def _next_batch(tasks: deque[ReplicateTask], most: int) -> Batch:
    batch, comparisons = [tasks.popleft()], 0.0
    while tasks and len(batch) < most:
        if (comparisons := comparisons + batch[-1].cell.comparisons) > _BATCH_COMPARISONS:
            break
        batch.append(tasks.popleft())
    return batch


@contextlib.contextmanager
def _local_pool(procedure: Procedure, workers: int, threads: int) -> Iterator[Pool]:
    parcel, deliver = pack_with_modules(procedure), courier(check_release=False)
    with ProcessPool(workers) as processes:

        def submit(batch: Batch) -> Future[Reply]:
            return processes.submit(deliver, parcel, pack(batch), threads)

        yield Pool(submit, lambda: workers, (BrokenExecutor,))


@contextlib.contextmanager
def _dask_pool(procedure: Procedure, address: str, need: float) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A scheduler needs Dask: install chainproof[dask].") from None
    parcel, deliver = pack_with_modules(procedure), courier(check_release=True)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error

    def size() -> int:
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        if not workers:
            _explain_the_wait(address)
        room = (min(w["nthreads"], (w["memory_limit"] or math.inf) / need) for w in workers)
        return max(1, sum(max(1, int(each)) for each in room))

    def submit(batch: Batch) -> Future[Reply]:
        return executor.submit(deliver, parcel, pack(batch), 1)

    with _without_tracebacks("distributed.client"), client:
        executor = client.get_executor(pure=False)
        try:
            yield Pool(submit, size, (KilledWorker,))
        except InputError:
            raise
        except Exception as error:
            # Dask has many errors for a lost scheduler, or a task that it cannot send or load.
            raise ChainproofError(
                f"The cluster at {address} failed with {error!r}. "
                "The replicates stored so far are safe; run the study again to resume."
            ) from error


@contextlib.contextmanager
def _without_tracebacks(logger_name: str) -> Iterator[None]:
    """Dask logs a traceback for a lost scheduler, which we report in one line."""

    def is_plain(entry: logging.LogRecord) -> bool:
        return not entry.exc_info

    logging.getLogger(logger_name).addFilter(is_plain)
    try:
        yield
    finally:
        logging.getLogger(logger_name).removeFilter(is_plain)


@functools.cache
def _explain_the_wait(address: str) -> None:
    notices.warning("The scheduler has no workers. Waiting for: dask worker %s", address)

"""Refuse work that cannot fit in memory before any of it is done, and spare the collector."""

import contextlib
import ctypes
import gc
import os
import sys
from collections.abc import Iterator

from chainproof.errors import InputError
from chainproof.runtime.control_groups import memory_left
from chainproof.runtime.threads import core_count

# Below this, asking the system costs more than the work.
_ALWAYS_FITS = 2**27
_NEW_OBJECTS = 200_000
# The address space that the libraries take with one thread each, and with each further one.
_TO_START, _A_THREAD = 0.95e9, 0.25e9
_M_ARENA_MAX = -8


def available_memory() -> int:
    """The bytes left on the machine, under `ulimit`, and in this process's container or job."""
    import psutil

    rooms = [psutil.virtual_memory().available, memory_left()]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(limit - size)
    return max(0, int(min(rooms)))


def start_within_ulimit() -> None:
    """Call it before Polars or BLAS starts: they abort or hang when address space runs out."""
    if sys.platform != "linux":
        return
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return
    if limit < _TO_START:
        raise InputError(
            f"chainproof's libraries need {_TO_START / 1e9:g} GB of address space, and ulimit -v "
            f"allows {limit / 1e9:.3g} GB. Raise the limit."
        )
    # glibc would reserve 64 MB for each thread.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
    if (threads := 1 + int((limit - _TO_START) / 2 / _A_THREAD)) < core_count():
        for setting in ("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
            os.environ.setdefault(setting, str(threads))


def require_memory(size: float, work: str) -> None:
    """Raise unless `size` bytes are free. `work` completes the phrase "... needs about 3 GB"."""
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise InputError(
            f"{work} needs about {size / 1e9:.3g} GB of memory, "
            f"and {available / 1e9:.3g} GB is free."
        )


@contextlib.contextmanager
def collecting_seldom() -> Iterator[None]:
    """For work that keeps most of what it builds, which the collector would search in vain."""
    before = gc.get_threshold()
    is_mine = 0 < before[0] < _NEW_OBJECTS
    try:
        if is_mine:
            gc.set_threshold(_NEW_OBJECTS, *before[1:])
        yield
    finally:
        if is_mine:
            gc.set_threshold(*before)

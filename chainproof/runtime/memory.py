"""Refuse work that cannot fit in memory before any of it is done, and spare the collector."""

import contextlib
import gc
import sys
from collections.abc import Iterator

from chainproof.errors import InputError
from chainproof.runtime.control_groups import memory_left

# Below this, asking the system costs more than the work.
_ALWAYS_FITS = 2**27
_NEW_OBJECTS = 200_000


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

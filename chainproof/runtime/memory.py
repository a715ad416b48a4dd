"""Refuse work that cannot fit in memory before any of it is done."""

import sys

from chainproof.errors import InputError
from chainproof.runtime.control_groups import memory_left

# Below this, asking the system costs more than the work.
_ALWAYS_FITS = 2**27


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

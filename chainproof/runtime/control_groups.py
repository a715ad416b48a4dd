"""The limits that Linux puts on a container or a batch job, in either version of its cgroups."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP, _ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_left() -> float:
    """In bytes. Cached files that would be given up count as free."""
    rooms = [math.inf]
    for folder, is_unified in _groups("memory"):
        with contextlib.suppress(OSError, ValueError):
            files = ("max", "current") if is_unified else ("limit_in_bytes", "usage_in_bytes")
            limit, used = (int((folder / f"memory.{file}").read_text()) for file in files)
            counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            cached = counts.get("inactive_file" if is_unified else "total_inactive_file", 0)
            rooms.append(limit - used + int(cached))
    return min(rooms)


def core_quota() -> float:
    quotas = [math.inf]
    for folder, is_unified in _groups("cpu"):
        with contextlib.suppress(OSError, ValueError):
            files = ("cpu.max",) if is_unified else ("cpu.cfs_quota_us", "cpu.cfs_period_us")
            time, period = (
                int(word) for file in files for word in (folder / file).read_text().split()
            )
            quotas.append(time / period if time > 0 else math.inf)
    return min(quotas)


def _groups(controller: str) -> Iterator[tuple[Path, bool]]:
    """The folders of this process's group and of those around it, and whether of version 2.

    A container hides some of them, and one with no limit says "max": callers pass over both.
    """
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            for group in (own, *own.parents):
                yield _ROOT / (controllers and controller) / group, not controllers

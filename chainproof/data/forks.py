"""Polars' threads do not survive a fork, and a child that waits for them hangs."""

import contextlib
import os
import re
import sys
from pathlib import Path

from chainproof.errors import ChainproofError
from chainproof.runtime.memory import start_within_ulimit

_was_running = False
_is_lost = False


def polars_is_lost() -> bool:
    """Whether this process descends by a fork from one in which Polars had started work."""
    return _is_lost


def require_polars() -> None:
    start_within_ulimit()
    if _is_lost:
        raise ChainproofError(
            "Tables need Polars, which hangs in a process forked after it was used. Start the "
            "workers with multiprocessing.get_context('spawn'), or read and export in the parent."
        )


def _before_fork() -> None:
    global _was_running
    # Importing Polars is harmless. Only Linux shows whether its pools have started as well.
    _was_running = "polars" in sys.modules and (sys.platform != "linux" or _has_pool())


def _has_pool() -> bool:
    for name in Path("/proc/self/task").glob("*/comm"):
        # A thread may end while the list is read.
        with contextlib.suppress(OSError):
            if re.match(rb"polars-\d|tokio-", name.read_bytes()):
                return True
    return False


def _in_child() -> None:
    global _is_lost
    _is_lost |= _was_running


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)

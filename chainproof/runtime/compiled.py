"""The one way that loops are compiled."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache

from chainproof.runtime.progress import notices


class _ForgivingCache(FunctionCache):
    """numba's cache raises on a damaged file or a full disk; this one compiles again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        if found is None:
            _explain_the_wait()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the interpreter lock.

    Of fast-math, only fused multiply-add is allowed: the rest assumes away NaN and infinity.
    numba notices edits to the kernel's own file only, so keep what a kernel calls beside it.
    """
    compiled = numba.njit(function, nogil=True, fastmath={"contract"}, error_model="numpy")
    # numba raises when it finds no folder that it can write to.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _ForgivingCache(function)
    return compiled


@functools.cache
def _explain_the_wait() -> None:
    notices.info("Compiling numerical kernels. This happens once; later runs start at once.")

"""The one way that loops are compiled."""

import contextlib
import functools
import gc
import inspect
from collections.abc import Callable
from enum import EnumType
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.sigutils import normalize_signature

from chainproof.runtime.files import digest
from chainproof.runtime.progress import notices


class _ForgivingCache(FunctionCache):
    """numba's cache, made to compile again where that one would raise or give stale code.

    It raises on a damaged file or a full disk, and notices edits to the kernel's own file only.
    """

    def _index_key(self, signature: Any, codegen: Any) -> tuple[object, ...]:
        others = sorted(_files_used_by(self._py_func) - {inspect.getfile(self._py_func)})
        digests = (digest(Path(file).read_bytes()) for file in others)
        return (*super()._index_key(signature, codegen), *digests)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first import its whole compiler, which compiled code does not need.
            rtsys.initialize(context)
            found = self._load_overload(signature, context)
        except Exception:
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        # Two processes that save different signatures at once can be given the same file.
        if found is None or tuple(found.signature.args) != tuple(normalize_signature(signature)[0]):
            _explain_the_wait()
            return None
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


class _Kernel(CPUDispatcher):
    """What `numba.njit` makes, except that it can be interrupted safely.

    Ctrl-C lands while numba packs up a tuple of arrays. numba then raises `SystemError`, or on a
    first call returns the tuple with a hole in it, which crashes Python when it is read.
    """

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            result = super().__call__(*arguments, **named)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None
        if isinstance(result, tuple) and len(gc.get_referents(result)) < len(result):
            raise KeyboardInterrupt
        return result


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the interpreter lock.

    Of fast-math, only fused multiply-add is allowed: the rest assumes away NaN and infinity.
    Return no named tuple: Ctrl-C while numba builds one crashes Python.
    """
    options = {"nopython": True, "nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    compiled = _Kernel(function, targetoptions=options)
    # numba raises when it finds no folder that it can write to.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _ForgivingCache(function)
    return compiled


def _files_used_by(function: Callable[..., Any]) -> set[str]:
    """The source files of the kernels and enumerations that are compiled into `function`."""
    files = {inspect.getfile(function)}
    for used in map(function.__globals__.get, function.__code__.co_names):
        if isinstance(used, EnumType):
            files.add(inspect.getfile(used))
        elif isinstance(used, _Kernel) and used.py_func is not function:
            files |= _files_used_by(used.py_func)
    return files


@functools.cache
def _explain_the_wait() -> None:
    notices.info("Compiling numerical kernels. This happens once; later runs start at once.")

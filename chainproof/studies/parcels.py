"""Send work to another process, so that one which cannot do it says why.

A pool that unpickles the work itself reports any failure to do so as the death of the worker.
"""

import contextlib
import functools
import io
import pickle
import sys
import threading
from collections.abc import Callable
from importlib import metadata, resources
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

import cloudpickle

from chainproof.errors import InputError
from chainproof.runtime.progress import notices
from chainproof.studies.fingerprints import is_library
from chainproof.studies.store import Record

# A batch's records, or the reason why the worker could not start on it.
Reply = list[Record] | str

_CACHED = type(functools.cache(len))
# cloudpickle has one list of modules for the whole process.
_registering = threading.Lock()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A cached function would travel as its bare name.
        if type(value) is _CACHED and not is_library(_home_of(value), ""):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _home_of(function: Any) -> dict[str, Any]:
    return getattr(sys.modules.get(function.__module__), "__dict__", {})


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**settings)(function)


def pack(work: object) -> bytes:
    """Pickle it, with the functions of a script or a notebook by value."""
    parcel = io.BytesIO()
    try:
        _Pickler(parcel).dump(work)
    except Exception as error:
        raise InputError(
            f"A function cannot be sent to other processes ({error}). "
            "Run the study with one worker."
        ) from error
    return parcel.getvalue()


def pack_with_modules(work: object) -> bytes:
    """As `pack`, with what it takes from the user's own modules by value too.

    A worker's own copy of one may be out of date, and lacks what was set since it was imported.
    """
    with _registering, contextlib.ExitStack() as stack:
        registered = cloudpickle.list_registry_pickle_by_value()
        for name, module in sys.modules.copy().items():
            if name not in registered and _is_own_source(name, module):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        with contextlib.suppress(InputError):
            return pack(work)
    parcel = pack(work)
    notices.warning(
        "Your modules hold something that cannot be sent, such as a lock, so workers will import "
        "their own copies. Those lack any change made since they were imported."
    )
    return parcel


def _is_own_source(name: str, module: object) -> bool:
    names = vars(module) if type(module) is ModuleType else {}
    is_source = names.get("__name__") == name and str(names.get("__file__")).endswith(".py")
    return is_source and not is_library(names, "")


def courier(check_release: bool) -> Callable[[bytes, bytes, int], Reply]:
    """The function that a worker runs on a packed procedure and batch.

    It is nested, and uses the standard library alone, so that it travels by value and runs even
    where chainproof is another release or absent.
    """

    def release() -> str:
        files = sorted(Path(str(resources.files("chainproof"))).rglob("*.py"))
        code = "".join(file.read_text("utf-8") for file in files)
        return f"{metadata.version('chainproof')} (source {crc32(code.encode()):08x})"

    wanted = release() if check_release else None

    def deliver(packed_procedure: bytes, packed_batch: bytes, threads: int) -> "Reply":
        try:
            # Every batch is checked, because a worker may join at any time.
            if wanted and (found := release()) != wanted:
                return (
                    f"A worker has chainproof {found}, and this machine has {wanted}. "
                    "Install the same on both, restart the worker and run the study again."
                )
            procedure, batch = pickle.loads(packed_procedure), pickle.loads(packed_batch)
        except Exception as error:
            return (
                f"A worker cannot load the study: {type(error).__name__}: {error}. Install what "
                "is missing where the workers run, or define the function in your script."
            )
        return procedure(batch, threads)

    return deliver

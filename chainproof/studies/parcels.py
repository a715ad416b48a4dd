"""Send work to another process, so that one which cannot do it says why.

A pool that unpickles the work itself reports any failure to do so as the death of the worker.
"""

import pickle
from collections.abc import Callable
from importlib import metadata, resources
from pathlib import Path
from zlib import crc32

from chainproof.errors import InputError
from chainproof.studies.store import Record

# A batch's records, or the reason why the worker could not start on it.
Reply = list[Record] | str


def pack(work: object) -> bytes:
    """Pickle it, with the functions of a script or a notebook by value."""
    from joblib.externals.loky.backend.reduction import dumps

    try:
        return bytes(dumps(work))
    except Exception as error:
        raise InputError(
            f"A measurement cannot be sent to other processes ({error}). "
            "Run the study with one worker."
        ) from error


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
                "is missing where the workers run, or define the measurement in your script."
            )
        return procedure(batch, threads)

    return deliver

"""Keep derived facts between runs. A missing, damaged or read-only cache only costs time."""

import contextlib
import functools
import json
import os
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import TypeVar

import platformdirs

from chainproof.runtime.files import digest, write_atomically

T = TypeVar("T")

# Only these parts derive what is cached; a change to one, or to a library that they trust,
# outdates it.
_DERIVING_PARTS = ("expressions", "prover", "links")


def cache_folder() -> Path:
    return Path(os.environ.get("CHAINPROOF_CACHE") or platformdirs.user_cache_dir("chainproof"))


def remembered(key: str, compute: Callable[[], T], keep: Callable[[T], bool] = lambda _: True) -> T:
    """Return `compute()`, a JSON value, from disk if an earlier run stored it under `key`.

    `keep` says whether a fresh value is worth storing: a time-out, for one, is not.
    """
    name = digest(_source_digest() + key)
    path = cache_folder() / f"{name}.json"
    with contextlib.suppress(OSError, ValueError):
        checksum, text = path.read_text(encoding="utf-8").split("\n", 1)
        if checksum == digest(name + text):
            return json.loads(text)
    value = compute()
    text = json.dumps(value)
    if keep(value):
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, f"{digest(name + text)}\n{text}".encode())
    return json.loads(text)


@functools.cache
def _source_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted(file for part in _DERIVING_PARTS for file in (package / part).rglob("*.py"))
    versions = " ".join(map(metadata.version, ("sympy", "python-flint", "z3-solver")))
    return digest(versions + "".join(file.read_text(encoding="utf-8") for file in files))

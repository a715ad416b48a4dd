"""A study's folder: its settings in study.json, and a line of replicates.jsonl for each replicate.

Lines are only ever appended, and by one process. A replicate depends on its key alone, so a line
that a crash tore is simply computed again.
"""

import contextlib
import datetime
import json
import os
import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from io import FileIO
from pathlib import Path
from typing import Any

import filelock

from chainproof.errors import InputError
from chainproof.runtime.display import plain, strict_json
from chainproof.runtime.files import write_atomically
from chainproof.runtime.progress import notices

FORMAT_VERSION = 1
_FORMAT = "chainproof-study"
_MANIFEST, _LOG, _LOCK = "study.json", "replicates.jsonl", ".chainproof-study.lock"

Former = Callable[[str], str | None]
Value = float | tuple[float, ...]


@dataclass(frozen=True)
class Record:
    """One replicate. `error` says why it failed; `exists` is None if it failed before the fit."""

    cell: Mapping[str, Any]
    index: int
    seed: int
    exists: bool | None
    values: Mapping[str, Value]
    error: str | None = None

    @property
    def key(self) -> tuple[int, str]:
        """The seed says all else, but stays the same when a graph's function is edited."""
        return self.seed, self.cell["graph"]


class Store:
    """The records so far, by key. Open one with `open_store`."""

    def __init__(self, folder: Path, log: FileIO) -> None:
        self.folder, self._log = folder, log
        self.records = {record.key: record for record in self._read()}

    def add(self, record: Record) -> None:
        line = (json.dumps(plain(vars(record))) + "\n").encode()
        end = self._log.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._log.write(line) :]
        except OSError as error:
            self._log.truncate(end)
            raise InputError(
                f"Cannot write to {self.folder}: {error.strerror}. The {len(self.records):,} "
                "replicates stored so far are safe; run the study again to resume."
            ) from error
        self.records[record.key] = record

    def _read(self) -> Iterable[Record]:
        self._log.seek(0)
        content = self._log.readall()
        whole = content.rfind(b"\n") + 1
        self._log.truncate(whole)
        for number, line in enumerate(content[:whole].splitlines(), 1):
            try:
                yield _record(json.loads(line))
            except (ValueError, TypeError, KeyError, AttributeError):
                notices.warning("Line %d of %s is damaged and is passed over.", number, _LOG)


def _record(fields: dict[str, Any]) -> Record:
    def number(stored: Any) -> float:
        return float("nan" if stored is None else stored)

    values = {
        name: tuple(map(number, stored)) if isinstance(stored, list) else number(stored)
        for name, stored in fields["values"].items()
    }
    fields.update(values=values, seed=int(fields["seed"]))
    fields["cell"]["graph"] = str(fields["cell"]["graph"])
    return Record(**fields)


@contextlib.contextmanager
def open_store(folder: Path, settings: Mapping[str, Any], formerly: Former) -> Iterator[Store]:
    """Hold the folder against other runs. It must be new, or have been run with `settings`.

    A setting may also be stored as `formerly` gives it, and is then brought up to date.
    """
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / _LOCK, blocking=False))
            manifest = _manifest(folder, settings, formerly)
            manifest["runs"].append(_provenance())
            write_atomically(folder / _MANIFEST, strict_json(manifest).encode())
            store = Store(folder, stack.enter_context(FileIO(folder / _LOG, "a+")))
        except filelock.Timeout:
            raise InputError(
                f"Another study is running in {folder}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot keep a study in {folder}: {error.strerror}.") from error
        yield store


def _manifest(folder: Path, settings: Mapping[str, Any], formerly: Former) -> dict[str, Any]:
    if not (folder / _MANIFEST).exists():
        if (folder / _LOG).exists():
            raise InputError(f"{folder} holds {_LOG} without {_MANIFEST}. Choose another folder.")
        fresh = {"format": _FORMAT, "format_version": FORMAT_VERSION}
        return fresh | {"settings": settings, "runs": []}
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (ValueError, RecursionError):
        manifest = None
    match manifest:
        case {"format": kind, "format_version": int(version)} if (
            kind == _FORMAT and version > FORMAT_VERSION
        ):
            raise InputError(
                f"The study in {folder} has format version {version}, and this chainproof reads "
                f"version {FORMAT_VERSION}. Upgrade chainproof."
            )
        case {"format": kind, "settings": dict(stored), "runs": list()} if kind == _FORMAT:
            _require_same(folder, stored, settings, formerly)
            return manifest | {"settings": settings}
    raise InputError(
        f"{folder / _MANIFEST} is damaged, or chainproof did not write it. Choose another folder."
    )


def _require_same(
    folder: Path, stored: Mapping[str, Any], asked: Mapping[str, Any], formerly: Former
) -> None:
    for name in {**stored, **asked}:
        was, now = (settings.get(name, "absent") for settings in (stored, asked))
        if was != now and was != formerly(name):
            raise InputError(
                f"The study in {folder} has other settings: {name} was {was} and is now {now}. "
                "Results are never mixed; restore the setting, or choose another folder."
            )


def _provenance() -> dict[str, str]:
    packages = ("chainproof", "numpy", "numba", "sympy")
    return {
        "started": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "platform": platform.platform(),
        "python": platform.python_version(),
    } | {name: metadata.version(name) for name in packages}

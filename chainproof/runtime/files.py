"""Write output whole or not at all, and never over somebody else's file."""

import hashlib
import json
import os
import uuid
from pathlib import Path

from chainproof.errors import InputError

# Lists the digest of each file that chainproof wrote in a folder.
LEDGER_NAME = ".chainproof-outputs.json"
_LOCK_NAME = ".chainproof-outputs.lock"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Refuse a path that holds anything but our own unedited output. Call it before long work."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if os.path.lexists(path) and not _is_ours(path):
        raise InputError(
            f"{path} exists, and chainproof did not write it or it was edited since. "
            "Move it, or choose another name."
        )
    _require_open_folder(path)


def _require_open_folder(path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write {path}: {folder} is not a folder that you can write to.")


def write_output(path: str | Path, content: str | bytes) -> Path:
    """Write a file that the user asked for."""
    from filelock import FileLock

    path = Path(path)
    data = content.encode() if isinstance(content, str) else content
    try:
        _require_open_folder(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Other threads and processes add to the same ledger.
        with FileLock(path.parent / _LOCK_NAME):
            require_writable(path)
            write_atomically(path, data)
            ledger = _ledger(path.parent) | {path.name: digest(data)}
            write_atomically(path.parent / LEDGER_NAME, json.dumps(ledger, indent=1).encode())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path


def _is_ours(path: Path) -> bool:
    written = _ledger(path.parent).get(path.name)
    return written is not None and path.is_file() and written == digest(path.read_bytes())


def _ledger(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / LEDGER_NAME).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()

"""A file to be read: its first lines, and the whole of it on demand."""

import gzip
import io
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chainproof.errors import InputError, unknown_name
from chainproof.runtime.memory import require_memory

_EXAMPLES = Path(__file__).parent / "examples"
_HEAD_BYTES = 2**20


@dataclass(frozen=True)
class File:
    """`content` is a path, or the bytes of a compressed file or of a pipe."""

    name: str
    content: Path | bytes

    @classmethod
    def at(cls, name: str) -> "File":
        if name.startswith("example:"):
            examples = {path.stem: path for path in sorted(_EXAMPLES.glob("*.csv"))}
            if (example := name.removeprefix("example:")) not in examples:
                raise unknown_name("example", example, examples)
            return cls(name, examples[example])
        path = Path(name).expanduser()
        if path.is_fifo():
            return cls(name, path.read_bytes())
        if not path.is_file():
            why = "it is not a file" if path.exists() else "there is no such file"
            raise InputError(f"Cannot read {name[:300]}: {why}.")
        if path.suffix.lower() == ".gz":
            return cls(path.stem, _decompressed(path))
        return cls(path.name, path.absolute())

    @cached_property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @cached_property
    def first_bytes(self) -> bytes:
        with self.opened() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head(self) -> str:
        """The first megabyte, less the last character, which the cut may have split."""
        data = self.first_bytes
        return self._decoded(data.rstrip(bytes(range(128, 256))) if self.size > len(data) else data)

    @property
    def estimated_lines(self) -> float:
        breaks = max(self.first_bytes.count(b"\n"), self.first_bytes.count(b"\r"))
        return breaks * self.size / len(self.first_bytes)

    def text(self) -> str:
        require_memory(10 * self.size, f"Reading {self.name}")
        with self.opened() as stream:
            return self._decoded(stream.read())

    def opened(self) -> io.BytesIO | io.BufferedReader:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def _decoded(self, data: bytes) -> str:
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"Line {line} of {self.name} is not UTF-8 text. Save the file as CSV in UTF-8."
            ) from None


def _decompressed(path: Path) -> bytes:
    content = io.BytesIO()
    try:
        with gzip.open(path) as stream:
            # A small file can hold a huge one, and does not reliably state its size.
            while content.write(stream.read(2**24)):
                require_memory(4 * content.tell(), f"Reading {path.name}")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path.name} as gzip: {error}.") from None
    return content.getvalue()

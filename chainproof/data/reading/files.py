"""A file to be read: its bytes, and its text."""

import codecs
import gzip
import io
import zlib
from functools import cached_property
from pathlib import Path

from chainproof.errors import InputError, unknown_name
from chainproof.runtime.memory import require_memory

_EXAMPLES = {path.stem: path for path in sorted(Path(__file__).parent.glob("examples/*.csv"))}


class File:
    """`content` is a path, or the bytes of a compressed file or of a pipe."""

    def __init__(self, name: str, content: Path | bytes) -> None:
        self.name, self.content = name, content
        with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
            self.start = stream.read(4096)

    @classmethod
    def at(cls, name: str) -> "File":
        if name.startswith("example:"):
            if (example := name.removeprefix("example:")) not in _EXAMPLES:
                raise unknown_name("example", example, _EXAMPLES)
            return cls(name, _EXAMPLES[example])
        path = Path(name).expanduser()
        try:
            if path.is_fifo():
                return cls(name, path.read_bytes())
            if path.is_file() and path.suffix.lower() == ".gz":
                return cls(path.stem, _decompressed(path))
            if path.is_file():
                return cls(path.name, path.absolute())
            why = "it is not a file" if path.exists() else "there is no such file"
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {path.name} as gzip: {error}.") from None
        except OSError as error:
            why = str(error.strerror)
        raise InputError(f"Cannot read {name[:300]}: {why}.")

    @cached_property
    def data(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content.removeprefix(codecs.BOM_UTF8)
        require_memory(2 * self.content.stat().st_size, f"Reading {self.name}")
        data = self.content.read_bytes()
        if not data.startswith(mark := codecs.BOM_UTF8):
            return data
        # Files that were joined have a byte-order mark at each joint.
        return data.removeprefix(mark).replace(b"\n" + mark, b"\n")

    def text(self, encoding: str = "UTF-8") -> str:
        require_memory(10 * len(self.data), f"Reading {self.name}")
        try:
            if "\0" not in (text := self.data.decode(encoding))[:100]:
                return text
            line = 1
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
        except (LookupError, ValueError):
            raise InputError(f"Unknown encoding {encoding[:80]!r}.") from None
        advice = "Name its encoding, such as --encoding cp1252 or --encoding utf-16."
        raise InputError(f"Line {line} of {self.name} is not {encoding} text. {advice}")


def _decompressed(path: Path) -> bytes:
    content = io.BytesIO()
    with gzip.open(path) as stream:
        # A small file can hold a huge one, and does not reliably state its size.
        while content.write(stream.read(2**24)):
            require_memory(4 * content.tell(), f"Reading {path.name}")
    return content.getvalue()

"""One description of a result, shown as terminal text, notebook HTML or JSON.

Blocks hold plain text. Escaping happens here, so that no result has to think about it.
"""

import html
import io
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Number, Real
from typing import IO, Any

# Raise it when the JSON of a result changes in a way that an older reader would get wrong.
FORMAT_VERSION = 1

_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Verbatim:
    """A line that is meant to be copied, such as a command, and so is never wrapped."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows of text, numbers or None. Columns of numbers are set to the right.

    Floats show six significant digits, or `decimals` places where that is given.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    decimals: int | None = None


Block = str | Heading | Verbatim | Table


class Result(ABC):
    """A value that prints well. Declare subclasses with `@dataclass(frozen=True, repr=False)`."""

    @abstractmethod
    def blocks(self) -> Iterable[Block]:
        """Paragraphs, headings and tables for a person."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The same result for a program."""

    def to_json(self) -> str:
        return strict_json(self.to_dict())

    def __repr__(self) -> str:
        text = io.StringIO()
        print_blocks(self.blocks(), text)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return "\n".join(map(_block_html, self.blocks()))


@dataclass(frozen=True, repr=False)
class Bundle(Result):
    """A result with further ones beneath it, each under its own key in the JSON."""

    main: Result
    extras: Mapping[str, Result | Sequence[Result]]

    def blocks(self) -> Iterable[Block]:
        yield from self.main.blocks()
        for key, extra in self.extras.items():
            yield Heading(key.capitalize())
            for part in [extra] if isinstance(extra, Result) else extra:
                yield from part.blocks()

    def to_dict(self) -> dict[str, Any]:
        return self.main.to_dict() | dict(self.extras)


def strict_json(value: object) -> str:
    """JSON in which infinity is the string "inf" and NaN is null."""
    return json.dumps(plain(value), allow_nan=False, indent=1)


def plain(value: Any) -> Any:
    """Turn results, arrays and exact numbers into what JSON can hold."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else str(float(value))
    if isinstance(value, Result):
        return plain(value.to_dict())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found.group())[1:-1], text)


def cell_text(value: object, decimals: int | None = None) -> str:
    """A table cell, with a dash where there is no value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real) and not hasattr(value, "denominator"):
        style = ".6g" if decimals is None else f"z.{decimals}f"
        return "-" if math.isnan(value) else format(float(value), style)
    return "-" if value is None else printable(str(value))


def print_blocks(blocks: Iterable[Block], file: IO[str] | None = None) -> None:
    """Write blocks to a terminal or a pipe, with no markup read from their text."""
    from rich.console import Console

    console = Console(file=file, markup=False, emoji=False, highlight=False, force_jupyter=False)
    for position, block in enumerate(blocks):
        with console.capture() as captured:
            if position and isinstance(block, Heading | Table):
                console.print()
            if isinstance(block, Table):
                console.print(_terminal_table(block, console.width))
            elif isinstance(block, Heading):
                console.print(printable(block.text), style="bold")
            elif isinstance(block, Verbatim):
                console.print(printable(block.text), soft_wrap=True)
            else:
                console.print(printable(block))
        # rich pads its lines with spaces.
        lines = (line.rstrip(" ") for line in captured.get().split("\n"))
        print("\n".join(lines), end="", file=file, flush=True)


def _terminal_table(block: Table, room: int) -> Any:
    """Where room is short, headers wrap first and text next. A number is never split."""
    from rich import box
    from rich.table import Table as RichTable

    cells = [[cell_text(value, block.decimals) for value in row] for row in block.rows]
    headers = list(map(printable, block.headers))
    widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
    is_tight = sum(widths) + 2 * (len(widths) - 1) > room
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column, header in enumerate(headers):
        if all(isinstance(row[column], Number | None) for row in block.rows):
            words = [*header.split(), *(row[column] for row in cells)]
            width = max(map(len, words), default=1) if is_tight else None
            table.add_column(header, justify="right", width=width, overflow="fold")
        else:
            table.add_column(header, overflow="fold")
    for row in cells:
        table.add_row(*row)
    return table


def _block_html(block: Block) -> str:
    def tag(name: str, value: object) -> str:
        # The classes stop a notebook from typesetting a name such as $a_b$.
        text = html.escape(cell_text(value, block.decimals if isinstance(block, Table) else None))
        return f'<{name} class="tex2jax_ignore mathjax_ignore">{text}</{name}>'

    if isinstance(block, Table):
        lines = ["".join(tag("th", header) for header in block.headers)]
        lines += ["".join(tag("td", value) for value in row) for row in block.rows]
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
    if isinstance(block, str):
        return tag("p", block)
    return tag("h4" if isinstance(block, Heading) else "pre", block.text)

"""The account of how a source was read."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from chainproof.runtime.display import Block, Result

MOST_LINES_KEPT = 1000
_MOST_LINES_SHOWN = 5


@dataclass(frozen=True)
class LeftOut:
    """The rows that were left out for one reason, with the lines of the first thousand."""

    reason: str
    rows: int
    lines: tuple[int, ...]


@dataclass(frozen=True, repr=False)
class Reading(Result):
    """`columns` maps each role to its column, and `meanings` each result value to its outcome.

    `unit` is "line" for a text file and "row" otherwise. Both count from 1.
    """

    source: str
    layout: str
    rows: int
    unit: str
    columns: Mapping[str, str]
    meanings: Mapping[str, float]
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]

    def blocks(self) -> Iterator[Block]:
        roles = ", ".join(f"{role} = {column}" for role, column in self.columns.items())
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        yield f"Read {rows} of {self.source} as {self.layout}{f' ({roles})' if roles else ''}."
        if self.meanings:
            pairs = (f"{text!r} is {outcome:g}" for text, outcome in self.meanings.items())
            yield f"Outcomes, signed from a's side: {', '.join(pairs)}."
        yield from self.notes
        for part in self.left_out:
            plural = "s" * (part.rows != 1)
            lines = ", ".join(map(str, part.lines[:_MOST_LINES_SHOWN]))
            more = ", ..." if part.rows > _MOST_LINES_SHOWN else ""
            where = f"{self.unit}{plural} {lines}{more}"
            yield f"Left out {part.rows:,} row{plural}: {part.reason} ({where})."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

"""The account of how a source was read."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from chainproof.runtime.display import Block, Result

MOST_LINES_KEPT = 1000
_MOST_LINES_SHOWN = 5
_WORDS = {1.0: "a win", 0.0: "a tie", -1.0: "a loss"}


@dataclass(frozen=True)
class LeftOut:
    """The rows that were left out for one reason, with the lines of the first thousand."""

    reason: str
    rows: int
    lines: tuple[int, ...]

    def sentence(self, unit: str) -> str:
        plural = "s" * (self.rows != 1)
        lines = ", ".join(map(str, self.lines[:_MOST_LINES_SHOWN]))
        more = ", ..." if self.rows > _MOST_LINES_SHOWN else ""
        return f"Left out {self.rows:,} row{plural}: {self.reason} ({unit}{plural} {lines}{more})."


@dataclass(frozen=True, repr=False)
class Reading(Result):
    """`columns` maps each role to its column, and `meanings` each result value to its outcome.

    `unit` is what the lines of `left_out` count, from 1: "line", "record", "row" or "edge".
    `splits_games` says that some game was counted as part of a win and part of a loss.
    """

    source: str
    layout: str
    rows: int
    unit: str
    columns: Mapping[str, str]
    meanings: Mapping[str, float]
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]
    splits_games: bool = False

    def blocks(self) -> Iterator[Block]:
        roles = "; ".join(r if r == name else f"{r} = {name}" for r, name in self.columns.items())
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        yield f"Read {rows} of {self.source} as {self.layout} ({roles})."
        if self.meanings:
            words = _WORDS if set(self.meanings.values()) <= _WORDS.keys() else {}
            ranked = sorted(self.meanings.items(), key=lambda meaning: -meaning[1])
            said = (f"{text!r} is {words.get(value, f'{value:g}')}" for text, value in ranked)
            yield f"From a's side, {', '.join(said)}."
        yield from self.notes
        yield from (part.sentence(self.unit) for part in self.left_out)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

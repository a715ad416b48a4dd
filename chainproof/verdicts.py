"""What a check concludes, with the evidence that a reader needs to trust it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from chainproof.runtime.display import Block, Result, Table


class Status(StrEnum):
    """The five answers, from best to worst."""

    PROVED = "proved"
    SUPPORTED = "supported"
    VACUOUS = "vacuous"
    UNDECIDED = "undecided"
    REFUTED = "refuted"


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """A computed answer about one statement.

    `reason` is one sentence, `steps` an argument that a reader can follow, `evidence` the counts
    and margins behind it, and `witness` the certified counterexample of a refutation.
    """

    status: Status
    reason: str
    steps: tuple[str, ...] = ()
    evidence: Mapping[str, Any] = field(default_factory=dict)
    witness: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.status is Status.REFUTED and not self.witness:
            raise ValueError("A refutation needs a witness.")

    def __bool__(self) -> bool:
        raise TypeError("A verdict is not true or false: compare its `status`.")

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.status.value,
            "reason": self.reason,
            "steps": list(self.steps),
            "evidence": dict(self.evidence),
            "witness": None if self.witness is None else dict(self.witness),
        }

    def blocks(self) -> Iterable[Block]:
        yield f"{self.status.value}: {self.reason}"
        for number, step in enumerate(self.steps, start=1):
            yield f"{number}. {step}"
        if self.witness:
            yield Table(("witness", "value"), list(self.witness.items()))


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict that stands for several which must all hold."""
    return max(verdicts, key=lambda verdict: list(Status).index(verdict.status))

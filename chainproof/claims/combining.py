"""Join the verdicts on the parts of one statement."""

import dataclasses
from collections.abc import Mapping

from chainproof.verdicts import Status, Verdict, worst


def all_of(parts: Mapping[str, Verdict], because: str = "") -> Verdict:
    """The worst of several verdicts, each of which becomes a step under its name.

    `because` is the sentence that leads from the parts to the statement. It is the reason given
    where they all hold.
    """
    deciding = worst(parts.values())
    name = next(name for name, verdict in parts.items() if verdict is deciding)
    holds = deciding.status in (Status.PROVED, Status.SUPPORTED)
    return Verdict(
        deciding.status,
        (because or "Every part holds.") if holds else f"{name}: {deciding.reason}",
        tuple(f"{name} ({part.status}): {part.reason}" for name, part in parts.items()),
        {name: part.evidence for name, part in parts.items() if part.evidence},
        deciding.witness,
    )


def for_large_n(verdict: Verdict) -> Verdict:
    """What a check at one size says about a statement that is made for large n only."""
    if verdict.status is Status.REFUTED:
        reason = f"{verdict.reason} That does not refute a statement made for large n."
        evidence = {**verdict.evidence, "failure": verdict.witness}
        return Verdict(Status.UNDECIDED, reason, verdict.steps, evidence)
    if verdict.status is Status.PROVED:
        return dataclasses.replace(verdict, status=Status.SUPPORTED)
    return verdict

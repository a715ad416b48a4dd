"""Join the verdicts on the parts of one statement."""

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

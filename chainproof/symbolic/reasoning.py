"""Put verdicts together."""

from collections.abc import Iterable, Iterator

from chainproof.runtime.display import cell_text
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.witnesses import Witness
from chainproof.verdicts import Status, Verdict


def proved(reason: str, steps: Iterable[str], about: object = None) -> Verdict:
    """`about` is put before the first step, to say what the steps concern."""
    listed = list(steps)
    if about is not None and listed:
        listed[0] = f"{about}: {listed[0]}"
    return Verdict(Status.PROVED, reason, tuple(listed))


def refuted(reason: str, witness: Witness) -> Verdict:
    """The reason is given the witness's numbers, so that it can be read alone."""
    numbers = ", ".join(f"{key} = {cell_text(value)}" for key, value in witness.items())
    return Verdict(Status.REFUTED, f"{reason.removesuffix('.')} ({numbers}).", witness=witness)


def undecided(reason: str) -> Verdict:
    return Verdict(Status.UNDECIDED, reason)


def until_refuted(claim: str, parts: Iterator[Verdict]) -> Verdict:
    """The verdict on a claim that holds if all its parts do. They are computed as needed."""
    steps: list[str] = []
    doubts: list[Verdict] = []
    try:
        for part in parts:
            if part.status is Status.REFUTED:
                return part
            if part.status is not Status.PROVED:
                doubts.append(part)
            steps += part.steps
    except OutOfReachError:
        doubts.append(undecided("A kink could not be located, or a value there found, exactly."))
    return doubts[0] if doubts else proved(claim, dict.fromkeys(steps))

"""The named checks of a link."""

from typing import Any

from chainproof.errors import unknown_name
from chainproof.links.link import Link
from chainproof.runtime.deadline import TimeLimitError
from chainproof.symbolic.memory import SECONDS, derived
from chainproof.verdicts import Status, Verdict

CHECKS = (
    "assumption-1",
    "assumption-2",
    "assumption-3",
    "assumption-3-repaired",
    "assumption-4",
    "log-concave",
    "strictly-log-concave",
    "lemma-1",
    "condition-2",
)


def check(link: Link, name: str, seconds: float = SECONDS) -> Verdict:
    """Prove or refute one of `CHECKS`, for every y and every value of the free parameters.

    After `seconds` of processor time the verdict is `undecided`.

    >>> from chainproof.links import as_link
    >>> check(as_link("davidson"), "strictly-log-concave").status.value
    'proved'
    """

    def derive() -> dict[str, Any]:
        # A verdict that is on disk needs none of the prover.
        from chainproof.symbolic.assumptions import decide

        return decide(link, name).to_dict()

    if name not in CHECKS:
        raise unknown_name("check", name, CHECKS)
    try:
        stored = derived(link, name, derive, seconds, on_disk=True)
    except TimeLimitError as error:
        return Verdict(Status.UNDECIDED, str(error))
    steps = tuple(stored["steps"])
    return Verdict(Status(stored["verdict"]), stored["reason"], steps, witness=stored["witness"])

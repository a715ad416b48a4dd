"""The named checks of a link, each within a time limit and remembered between runs."""

import functools
from typing import Any

from chainproof.errors import unknown_name
from chainproof.links.link import Link
from chainproof.runtime.cache import remembered
from chainproof.runtime.deadline import TimeLimitError, time_limit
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
SECONDS = 10.0


def check(link: Link, name: str, seconds: float = SECONDS) -> Verdict:
    """Prove or refute one of `CHECKS`, for every y and every value of the free parameters.

    After `seconds` of processor time the verdict is `undecided`.

    >>> from chainproof.links import as_link
    >>> check(as_link("davidson"), "strictly-log-concave").status.value
    'proved'
    """
    if name not in CHECKS:
        raise unknown_name("check", name, CHECKS)
    try:
        return _finished(link, name, seconds)
    except TimeLimitError as error:
        return Verdict(Status.UNDECIDED, str(error), evidence={"timed_out": True})


def definition_of(link: Link) -> str:
    """All that a derivation depends on, as a key for the cache."""
    return repr((link.outcomes, link.formulas, link.parameters))


@functools.lru_cache(maxsize=1024)
def _finished(link: Link, name: str, seconds: float) -> Verdict:
    def derive() -> dict[str, Any]:
        from chainproof.symbolic.assumptions import decide

        with time_limit(seconds):
            return decide(link, name).to_dict()

    stored = remembered(f"check {name} {definition_of(link)}", derive)
    steps = tuple(stored["steps"])
    return Verdict(Status(stored["verdict"]), stored["reason"], steps, witness=stored["witness"])

"""What the claims of Sections 2 to 4 ask of a link, and the ways in which they use the answers."""

import math
from collections.abc import Mapping

import sympy as sp

from chainproof import Link, Status, Verdict, as_link
from chainproof.claims import Undecidable, Vacuous, all_of
from chainproof.symbolic import Enclosure, check, closed_forms

MONOTONE, MONOTONE_REPAIRED = "assumption-3", "assumption-3-repaired"
STRICT = "strictly-log-concave"


def validity(link: Link | str, third: str = MONOTONE) -> dict[str, Verdict]:
    """Definition 1, with Assumption 3 as printed or as repaired."""
    names = ("assumption-1", "assumption-2", third, "assumption-4")
    return {name: check(as_link(link), name) for name in names}


def covered(*specs: str, third: str = MONOTONE) -> Verdict:
    """Whether each link is valid and strictly log-concave, as the theorems require."""
    parts = {spec: validity(spec, third) | {STRICT: check(as_link(spec), STRICT)} for spec in specs}
    return all_of(
        {
            spec: all_of(verdicts, "Valid and strictly log-concave.")
            for spec, verdicts in parts.items()
        },
        "Each is valid and strictly log-concave.",
    )


def constant(link: Link | str, name: str) -> sp.Expr:
    """One of C1 to C5, as a formula in M and the link's parameters."""
    if (form := closed_forms(as_link(link))[name]) is None:
        raise Undecidable(f"No closed form of {name} was found for {as_link(link).name}.")
    return form


def assume(premises: Mapping[str, Verdict]) -> None:
    """Stop the check unless every premise is proved."""
    for name, verdict in premises.items():
        if verdict.status is Status.REFUTED:
            raise Vacuous(f"The premise {name} fails here. {verdict.reason}")
        if verdict.status is not Status.PROVED:
            raise Undecidable(f"The premise {name} is not proved here. {verdict.reason}")


def on_examples(verdict: Verdict) -> Verdict:
    """Examples can refute a general statement, but they only support it."""
    if verdict.status is not Status.PROVED:
        return verdict
    reason = f"It holds on the examples tried. {verdict.reason}"
    return Verdict(Status.SUPPORTED, reason, verdict.steps, verdict.evidence)


def finite(name: str, value: Enclosure) -> Verdict:
    return _from_enclosure(name, value, value.upper < math.inf, value.lower == math.inf, "finite")


def infinite(name: str, value: Enclosure) -> Verdict:
    return _from_enclosure(name, value, value.lower == math.inf, value.upper < math.inf, "infinite")


def positive(name: str, value: Enclosure) -> Verdict:
    return _from_enclosure(name, value, value.lower > 0, value.upper <= 0, "positive")


def _from_enclosure(name: str, value: Enclosure, holds: bool, fails: bool, wanted: str) -> Verdict:
    ends = {name: [value.lower, value.upper]}
    fact = f"{name} lies in [{value.lower:.9g}, {value.upper:.9g}]"
    if holds:
        return Verdict(Status.PROVED, f"{fact}, so it is {wanted}.", evidence=ends)
    if fails:
        return Verdict(Status.REFUTED, f"{fact}, so it is not {wanted}.", witness=ends)
    return Verdict(Status.UNDECIDED, f"{fact}, which does not show that it is {wanted}.")

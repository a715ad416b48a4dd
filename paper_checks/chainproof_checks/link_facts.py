"""What the claims ask of a link, and how they stop where it is outside their premises."""

import math
from collections.abc import Mapping

import sympy as sp

from chainproof import Link, Status, Verdict, as_link
from chainproof.claims import Undecidable, Vacuous
from chainproof.symbolic import Enclosure, check, closed_forms
from chainproof_checks.reasons import Witness, explained, joined

MONOTONE, MONOTONE_REPAIRED = "assumption-3", "assumption-3-repaired"
STRICT = "strictly-log-concave"
DENSITY = ("assumption-1", "assumption-2")
# Definitions 1 and 2, as the theorems need them once Assumption 3 is repaired.
REPAIRED_PREMISES = (*DENSITY, MONOTONE_REPAIRED, "assumption-4", STRICT)


def checked(link: Link, name: str) -> Verdict:
    """One check of a link. A density that rises against Assumption 3 is shown in numbers."""
    verdict = check(link, name)
    rises = name == MONOTONE and "y1" in (verdict.witness or {})
    return explained(verdict, _rise) if rises else verdict


def _rise(at: Witness) -> str:
    start, end = (f"{_short(at[f'f(x;{y})'])} at y = {at[y]}" for y in ("y1", "y2"))
    return (
        f"Assumption 3 wants f({at['x']}; y) to fall as y grows, "
        f"but it rises from {start} to {end}."
    )


def _short(value: float | str) -> str:
    """A witness holds a number as text where a float cannot hold it."""
    return value if isinstance(value, str) else f"{value:.5g}"


def covered(*specs: str, third: str = MONOTONE) -> Verdict:
    """Whether each link is valid and strictly log-concave, as the theorems require."""
    parts = {spec: _covered(spec, third) for spec in specs}
    return joined(parts, "Each is valid and strictly log-concave.")


def _covered(spec: str, third: str) -> Verdict:
    names = (*DENSITY, third, "assumption-4", STRICT)
    parts = {name: checked(as_link(spec), name) for name in names}
    verdict = joined(parts, "Valid and strictly log-concave.")
    return explained(verdict, lambda _: f"For {spec}: {verdict.reason}")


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


def require(link: Link, *names: str) -> dict[str, Verdict]:
    """Assume that the link passes these checks, and return their proofs."""
    premises = {name: checked(link, name) for name in names}
    assume(premises)
    return premises


def require_values(link: Link) -> None:
    if link.parameters:
        raise Undecidable(f"The check needs a value for {link.parameters[0].name}, which is free.")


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

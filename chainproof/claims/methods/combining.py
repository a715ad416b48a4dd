"""Join the verdicts on the parts of one statement."""

import dataclasses
from collections.abc import Mapping

from chainproof.errors import ClaimError
from chainproof.verdicts import Status, Verdict, worst

# The key of the evidence that marks an argument whose pieces all hold.
JOINED_IN_PROSE = "joined in prose"


def all_of(parts: Mapping[str, Verdict], because: str = "") -> Verdict:
    """The worst verdict among the `parts`, each of which becomes a step under its name.

    The statement must be that all the parts hold. `because` is the reason given where they do. For
    an argument that leads from parts to a statement, use `prove` with `steps`, or `in_prose`.

    >>> x = sp.Symbol("x")
    >>> all_of({"small": at_point(x < 2, {x: 1}), "large": at_point(x < 2, {x: 3})}).status.value
    'refuted'
    """
    if not (isinstance(parts, Mapping) and {type(part) for part in parts.values()} == {Verdict}):
        raise ClaimError("Give the parts as a dictionary from their names to their verdicts.")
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


def in_prose(pieces: Mapping[str, Verdict], joins: str) -> Verdict:
    """The verdict on an argument whose `pieces` are checked, and joined by the words `joins`.

    `pieces` maps names to verdicts. The result is `undecided` unless it is `vacuous`: sound pieces
    do not prove the whole, and a false piece does not refute it.

    >>> n = sp.Symbol("n")
    >>> in_prose({"base": at_point(2**n > n, {n: 1})}, "Induction on n.").status.value
    'undecided'
    """
    verdict = all_of(pieces)
    if verdict.status is Status.VACUOUS:
        return verdict
    found = {Status.PROVED: "Every piece is proved.", Status.SUPPORTED: "No piece fails."}
    reason = f"{found.get(verdict.status, verdict.reason)} What joins them is not checked: {joins}"
    mark = {JOINED_IN_PROSE: joins} if verdict.status in found else {}
    return Verdict(Status.UNDECIDED, reason, verdict.steps, {**verdict.evidence, **mark})


def beside(proof: Verdict, trial: Verdict) -> Verdict:
    """The verdict of a `proof`, with a `trial` on instances that shows its slack, or refutes it.

    >>> x = sp.Symbol("x")
    >>> beside(implies([x >= 1], x**2 >= x), on_instances(x**2 >= x, {"x": [2, 3]})).status.value
    'proved'
    """
    if trial.status is Status.REFUTED and proof.status is Status.PROVED:
        raise ClaimError(f"The statement is proved, yet its trial fails. {trial.reason}")
    evidence = {**proof.evidence, **trial.evidence, "on instances": trial.status.value}
    reason = f"{proof.reason} On instances: {trial.reason}"
    return dataclasses.replace(
        trial if trial.status is Status.REFUTED else proof, reason=reason, evidence=evidence
    )


def for_large_n(verdict: Verdict) -> Verdict:
    """What a `verdict` at one size says about a statement that is made for large n only.

    `proved` becomes `supported`, and `refuted` becomes `undecided`.

    >>> n = sp.Symbol("n")
    >>> for_large_n(at_point(sp.log(n) ** 3 < n, {n: 50})).status.value
    'undecided'
    """
    if verdict.status is Status.REFUTED:
        reason = f"{verdict.reason} That does not refute a statement made for large n."
        evidence = {**verdict.evidence, "failure": verdict.witness}
        return Verdict(Status.UNDECIDED, reason, verdict.steps, evidence)
    if verdict.status is Status.PROVED:
        return dataclasses.replace(verdict, status=Status.SUPPORTED)
    return verdict

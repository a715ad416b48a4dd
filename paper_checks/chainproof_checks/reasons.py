"""How the checks join their verdicts, and say in words what they computed."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from chainproof import Status, Verdict
from chainproof.claims import Claim, Context, all_of

Witness = Mapping[str, Any]


def restated(verdict: Verdict, reason: str) -> Verdict:
    """The same verdict in other words. Its first wording is kept as a step."""
    return dataclasses.replace(verdict, reason=reason, steps=verdict.steps or (verdict.reason,))


def for_all(verdict: Verdict, what: str = "graph and link") -> Verdict:
    """Say a proof's reach in place of its formula, which the steps spell out."""
    is_proved = verdict.status is Status.PROVED
    return restated(verdict, f"It is proved for every {what}.") if is_proved else verdict


def explained(verdict: Verdict, failure: Callable[[Witness], str]) -> Verdict:
    """Word a refutation in the paper's terms, from its witness. Any other verdict is kept."""
    if verdict.status is not Status.REFUTED:
        return verdict
    return restated(verdict, failure(verdict.witness or {}))


def naming(verdict: Verdict, quantity: str = "", **names: str) -> Verdict:
    """Say in a witness what its expression is, or rename its values. An empty name drops one."""
    if not verdict.witness:
        return verdict
    named = {names.get(key.replace(" ", "_"), key): at for key, at in verdict.witness.items()}
    named.pop("", None)
    return dataclasses.replace(
        verdict, witness=named | ({"quantity": quantity} if quantity else {})
    )


def joined(parts: Mapping[str, Verdict], because: str = "") -> Verdict:
    """As `all_of`, for parts whose refutations explain themselves without a name in front."""
    failures = (part.reason for part in parts.values() if part.status is Status.REFUTED)
    return explained(all_of(parts, because), lambda _: next(failures))


def verdicts_on(run: Context, steps: Iterable[Claim]) -> dict[str, Verdict]:
    """Other claims' verdicts by id, for `all_of`. Their evidence stays with them."""
    return {step.id: dataclasses.replace(step(run).verdict, evidence={}) for step in steps}


def from_steps(run: Context, steps: Iterable[Claim], because: str = "") -> Verdict:
    """The verdict on an argument that is made of other claims."""
    parts = verdicts_on(run, steps)
    failed = ", ".join(id for id, part in parts.items() if part.status is Status.REFUTED)
    verdict = joined(parts, because)
    return explained(verdict, lambda _: f"It fails at {failed}. {verdict.reason}")


def with_evidence(verdict: Verdict, evidence: Mapping[str, object], remark: str = "") -> Verdict:
    """The same verdict, with more measurements and perhaps one more sentence."""
    reason = f"{verdict.reason} {remark}".strip()
    return dataclasses.replace(verdict, reason=reason, evidence={**verdict.evidence, **evidence})


def on_examples(verdict: Verdict) -> Verdict:
    """Examples can refute a general statement, but they only support it."""
    if verdict.status is not Status.PROVED:
        return verdict
    reason = f"It holds on the examples tried. {verdict.reason}"
    return Verdict(Status.SUPPORTED, reason, verdict.steps, verdict.evidence)

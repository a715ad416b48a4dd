"""A paper's faults: each is one cause, however many claims it refutes."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chainproof.claims.paper import SEVERITIES, Fault, Severity
from chainproof.claims.results import ClaimResult, witness_line
from chainproof.claims.wording import as_text, stem

_MOST_NAMED = 2


@dataclass(frozen=True)
class FoundFault:
    """A fault as one run found it. `affects` are the other claims that rest on it or its repair."""

    number: int
    fault: Fault
    refuted: tuple[ClaimResult, ...]
    repairs: tuple[ClaimResult, ...]
    affects: tuple[str, ...]

    @property
    def severity(self) -> Severity:
        return self.fault.severity

    @property
    def claims(self) -> list[str]:
        return [result.id for result in self.refuted]

    @property
    def lead(self) -> ClaimResult:
        """The claim whose witness stands for the fault."""
        return self.refuted[0]

    @property
    def why(self) -> str:
        return self.fault.why or self.lead.claim.note

    @property
    def repair(self) -> str:
        return self.fault.repair or (self.repairs[0].claim.statement if self.repairs else "")

    @property
    def repair_label(self) -> str:
        verdict = self.repairs[0].verdict if self.repairs else "not checked"
        return f"Repair ({verdict})" if self.repair else "Repair"

    def to_dict(self) -> dict[str, Any]:
        return {
            "cause": self.fault.cause,
            "severity": self.severity,
            "claims": self.claims,
            "quote": self.fault.quote or None,
            "why": self.why or None,
            "reason": self.lead.reason,
            "witness": self.lead.witness,
            "repair": self.repair or None,
            "repairs": {result.id: result.verdict for result in self.repairs},
            "affects": list(self.affects),
        }

    def headline(self) -> str:
        return f"{as_text(self.fault.cause)} [{self.lead.id}]"

    @functools.cached_property
    def sentences(self) -> dict[str, str]:
        """Each part of the finding in plain characters, or "" if it has none."""
        quoted = "The paper" if self.fault.quote else "The claim"
        witness = dict(self.lead.witness or {})
        # The reason names the link.
        witness.pop("link", None)
        return {
            "words": f"{quoted}: {as_text(self.fault.quote or self.lead.claim.statement)}",
            "reason": self.lead.reason.replace("**", "^"),
            "why": as_text(self.why),
            "witness": f"Witness: {witness_line(witness)}.",
            "repair": f"{self.repair_label}: {as_text(self.repair) or 'None is given.'}",
            "refuted": f"Refuted: {', '.join(self.claims)}.",
            "affects": f"It affects {', '.join(self.affects) or 'no other claim'}.",
        }

    def in_brief(self) -> str:
        """The paper's words; why they fail, with the witness; the repair, and what it affects."""
        said, more = self.sentences, len(self.affects) - _MOST_NAMED
        first = f"It affects {', '.join(self.affects[:_MOST_NAMED])} and {more} more."
        ending = f"{said['repair']} {first if more > 1 else said['affects']}"
        return f"{self.headline()}\n{said['words']}\n{said['reason']} {said['witness']} {ending}"


def refuted_by_fault(
    declared: Sequence[Fault], refuted: Mapping[str, ClaimResult]
) -> list[tuple[Fault, tuple[ClaimResult, ...]]]:
    """Gravest first. A claim in no declared fault is its own, and is not presumed harmless."""
    listed = {id for fault in declared for id in fault.claims}
    others = defaultdict(list)
    for id in refuted:
        if id not in listed:
            others[stem(id)].append(id)
    faults = [*declared, *(_presumed(refuted[ids[0]], ids) for ids in others.values())]
    faults.sort(key=lambda fault: SEVERITIES.index(fault.severity))
    shown = [(f, tuple(refuted[id] for id in f.claims if id in refuted)) for f in faults]
    return [(fault, results) for fault, results in shown if results]


def _presumed(first: ClaimResult, ids: list[str]) -> Fault:
    return Fault(f"{first.heading} fails", "substantive", ids)

"""The result for one claim, over all the links that it was checked for."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from chainproof.claims.checking import Outcome
from chainproof.claims.findings import Finding, Threshold
from chainproof.claims.statements import Claim
from chainproof.claims.textbook import FACTS
from chainproof.claims.wording import GAP, REPAIR, as_text, stem
from chainproof.errors import InputError
from chainproof.expressions.formula import parse_formula
from chainproof.runtime.display import Block, Heading, Result, Table, Verbatim, cell_text
from chainproof.verdicts import Status

# From best to worst.
VERDICTS = (*(status.value for status in Status), "error")
_LIMIT = ("expression", "variable", "limit")


@dataclass(frozen=True, repr=False)
class ClaimResult(Result):
    """One outcome for each link, a single one for a claim about none, and none for a definition."""

    claim: Claim
    outcomes: tuple[Outcome, ...]
    depends_on: tuple[str, ...]
    rests_on_refuted: tuple[str, ...]
    replay: str | None
    # The textbook facts that it or any of its premises uses.
    assumes: tuple[str, ...] = ()
    # Whether it and all its premises are proved or supported, or lack only a join in prose.
    stands: bool = False
    # Its own side conditions and then its premises', each with its link or "".
    conditions: tuple[tuple[str, Threshold], ...] = ()

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def heading(self) -> str:
        """The title, which a statement shares with its gap and its repair, made distinct."""
        if not self.claim.title:
            return self.id
        ending = self.id.removeprefix(stem(self.id))
        if GAP in ending:
            kind = "repaired" if REPAIR in ending else "printed"
            return f"{self.claim.title}: the {kind} argument"
        return self.claim.title + ", repaired" * (REPAIR in ending)

    @property
    def worst(self) -> Outcome | None:
        return max(self.outcomes, key=lambda outcome: VERDICTS.index(outcome.verdict), default=None)

    @property
    def verdict(self) -> str | None:
        """One of the five verdicts, "error" if the check raised, or None for a definition."""
        return self.worst.verdict if self.worst else None

    @property
    def reason(self) -> str:
        """Why the verdict is what it is, and for which link."""
        if self.worst is None:
            return "A definition, which has no verdict."
        reason = self.worst.finding.verdict.reason
        return f"For {self.worst.link}: {reason}" if self.worst.link else reason

    @property
    def witness(self) -> dict[str, Any] | None:
        if self.worst is None or not (witness := self.worst.finding.verdict.witness):
            return None
        return {"link": self.worst.link, **witness} if self.worst.link else dict(witness)

    @property
    def bites_from_n(self) -> Threshold | None:
        return self.worst.finding.bites_from_n if self.worst else None

    @property
    def checked_by(self) -> str | None:
        """The name and version of the proof assistant that checked the claim in this run."""
        return self.worst.finding.verdict.evidence.get("checked_by") if self.worst else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "aliases": list(self.claim.aliases),
            "title": self.claim.title,
            "statement": self.claim.statement,
            "note": self.claim.note,
            "method": self.claim.method,
            **_outcome_dict(self.worst),
            "reason": self.reason,
            "witness": self.witness,
            "checked_by": self.checked_by,
            "depends_on": list(self.depends_on),
            "rests_on_refuted": list(self.rests_on_refuted),
            "assumes": list(self.assumes),
            "links": {each.link: _outcome_dict(each) for each in self.outcomes if each.link},
            "replay": self.replay,
        }

    def blocks(self) -> Iterable[Block]:
        title = f" ({as_text(self.heading)})" if self.claim.title else ""
        yield Heading(f"{self.id}{title}: {self.verdict or 'definition'}")
        yield as_text(self.claim.statement)
        if self.claim.note:
            yield f"\n{as_text(self.claim.note)}"
        if self.worst is None:
            return
        yield f"\n{self.reason}"
        yield from _finding_blocks(self.worst.finding)
        if len(self.outcomes) > 1:
            rows = [
                (each.link, each.verdict, each.finding.verdict.reason) for each in self.outcomes
            ]
            yield Table(("link", "verdict", "reason"), rows)
        if self.assumes:
            yield Table(("it assumes", ""), [(name, as_text(FACTS[name])) for name in self.assumes])
        if self.rests_on_refuted:
            yield f"\nIt rests on the refuted {', '.join(self.rests_on_refuted)}."
        if self.replay:
            yield "\nTo replay it:"
            yield Verbatim(self.replay)


def value_text(value: object) -> str:
    """A piece of evidence on one line."""
    if isinstance(value, Mapping):
        return "; ".join(
            f"{spaced(str(name))} = {_inner_text(item)}" for name, item in value.items()
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_inner_text, value))}]"
    return cell_text(value)


def witness_parts(witness: Mapping[str, Any]) -> tuple[list[str], tuple[sp.Expr, ...]]:
    """Its values as phrases; and apart, any simplified expression with its variable and limit."""
    limit: tuple[sp.Expr, ...] = ()
    texts = [str(witness.get(key, "")) for key in _LIMIT]
    letters = re.findall(r"\b[A-Za-z]\w*\b(?!\()", " ".join(texts))
    symbols = {name: sp.Symbol(name, real=True) for name in letters} | {"E": sp.E, "pi": sp.pi}
    symbols[texts[1]] = sp.Symbol(texts[1], positive=True)
    with contextlib.suppress(InputError):
        ends = {"oo": sp.oo, "-oo": -sp.oo}
        expression, *rest = (ends.get(text) or parse_formula(text, symbols) for text in texts)
        limit = (sp.powsimp(sp.expand_log(expression)), *rest)
    used = (*_LIMIT, "quantity") if limit else ()
    shown = {name: value for name, value in witness.items() if name not in used}
    return [
        f"for {value}" if name == "link" else f"{spaced(name)} = {_inner_text(value)}"
        for name, value in shown.items()
    ], limit


def witness_line(witness: Mapping[str, Any]) -> str:
    parts, limit = witness_parts(witness)
    if limit:
        expression, variable, value = limit
        tending = f", which tends to {value} as {variable} grows" * expression.has(variable)
        parts.append(f"{witness.get('quantity', 'the quantity tested')} is {expression}{tending}")
    line = "; ".join(parts).replace("**", "^")
    return re.sub(r"\boo\b", "infinity", line)


def spaced(name: str) -> str:
    """A key such as least_margin as words. One such as n_i or e_max is a symbol."""
    return name.replace("_", " ") if re.search(r"[a-z]{2}_[a-z]{2}", name) else name


def _inner_text(value: object) -> str:
    return f"({value_text(value)})" if isinstance(value, Mapping) else value_text(value)


def _finding_blocks(finding: Finding) -> Iterator[Block]:
    for number, step in enumerate(finding.verdict.steps, start=1):
        yield f"{number}. {step}"
    if witness := finding.verdict.witness:
        yield f"\nWitness: {witness_line(witness)}."
    if finding.holds_from_n:
        yield Table(
            ("side condition", "from n"), [(as_text(t.words), t) for t in finding.holds_from_n]
        )
    if biting := finding.bites_from_n:
        yield f"\nIt bites from n = {biting}, where {as_text(biting.words)}."
    if finding.slack:
        rows = [(as_text(row.step), row.bound, row.observed, row.ratio) for row in finding.slack]
        yield Table(("step", "bound", "observed", "ratio"), rows)


def _outcome_dict(outcome: Outcome | None) -> dict[str, Any]:
    if outcome is None:
        empty: dict[str, object] = {"steps": [], "evidence": {}, "holds_from_n": [], "slack": []}
        return dict.fromkeys(("verdict", "reason", "witness", "bites_from_n", "error")) | empty
    finding = outcome.finding
    return finding.verdict.to_dict() | {
        "verdict": outcome.verdict,
        "bites_from_n": finding.bites_from_n.value if finding.bites_from_n else None,
        "holds_from_n": [{"condition": t.words, "n": t.value} for t in finding.holds_from_n],
        "slack": [vars(row) | {"ratio": row.ratio} for row in finding.slack],
        "error": outcome.error,
    }

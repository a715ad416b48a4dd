"""The result of a run over a paper."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from chainproof.claims.baseline import Expectation, read_baseline
from chainproof.claims.checking import Settings
from chainproof.claims.context import RUN_LEVEL
from chainproof.claims.paper import Paper
from chainproof.claims.results import VERDICTS, ClaimResult, value_text
from chainproof.claims.wording import as_text
from chainproof.errors import InputError
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table

GAP, _REPAIR = "-follows", "-repaired"
_FINDING_HEADINGS = {
    "error": "Checks that raised an error",
    "refuted": "False as printed",
    "gap": "Gaps: the printed argument does not yield the statement",
    "vacuous": "Vacuous: nothing tried could have failed",
    "undecided": "Undecided",
}
_MOST_SHOWN_IN_FULL = 4
_LONGEST_WITNESS_SHOWN = 80


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """The claims that were asked for. `errors` also covers their premises."""

    paper: Paper
    settings: Settings
    claims: tuple[ClaimResult, ...]
    errors: Mapping[str, str]

    def __getitem__(self, name: str) -> ClaimResult:
        """The result for an id or alias."""
        claim = self.paper[name]
        for result in self.claims:
            if result.claim is claim:
                return result
        raise InputError(f"{name} was not selected for this run.")

    def __iter__(self) -> Iterator[ClaimResult]:
        return iter(self.claims)

    @property
    def counts(self) -> dict[str, int]:
        """How many claims have each verdict that occurs."""
        counts = Counter(result.verdict for result in self.claims)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def findings(self) -> dict[str, list[ClaimResult]]:
        """The claims that are neither proved nor supported, under headings, gravest first."""
        grouped = {
            heading: [result for result in self.claims if _kind_of_finding(result) == kind]
            for kind, heading in _FINDING_HEADINGS.items()
        }
        return {heading: results for heading, results in grouped.items() if results}

    def repair_of(self, result: ClaimResult) -> ClaimResult | None:
        """The result for `ID-repaired`, given that for `ID` or `ID-follows`."""
        names = (result.id, *result.claim.aliases)
        wanted = {name.removesuffix(GAP) + _REPAIR for name in names}
        return next((r for r in self.claims if wanted & {r.id, *r.claim.aliases}), None)

    def changes_from(self, baseline: Mapping[str, Expectation]) -> list[str]:
        """A line for each verdict that differs from the baseline's, or has left the paper."""
        changes = [f"{id} is no longer a claim." for id in baseline if id not in self.paper.graph]
        shared = [(result, baseline[result.id]) for result in self.claims if result.id in baseline]
        if not shared:
            raise InputError("The earlier run has none of this run's claims.")
        for result, expected in shared:
            if result.verdict != expected.verdict:
                changes.append(f"{result.id} was {expected.verdict} and is {result.verdict}.")
                continue
            changes += [
                f"{result.id} was {before} for {outcome.link} and is {outcome.verdict}."
                for outcome in result.outcomes
                if (before := expected.links.get(outcome.link or "")) not in (None, outcome.verdict)
            ]
        return changes

    def assert_matches(self, baseline: str | Path) -> None:
        """For a test suite: no check raised, and every claim has its stored verdict."""
        __tracebackhide__ = True
        expected = read_baseline(baseline)
        problems = [f"{id} raised {error}" for id, error in self.errors.items()]
        problems += [f"{r.id} is not in the baseline." for r in self.claims if r.id not in expected]
        if problems := problems + self.changes_from(expected):
            raise AssertionError("\n".join([f"The run does not match {baseline}:", *problems]))

    def to_baseline(self) -> dict[str, Any]:
        """The verdicts alone: the part of `to_dict` that a later run is compared with."""
        claims = [
            {
                "id": result.id,
                "verdict": result.verdict,
                "links": {o.link: {"verdict": o.verdict} for o in result.outcomes if o.link},
            }
            for result in self.claims
        ]
        return {"format_version": FORMAT_VERSION, "claims": claims}

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "chainproof_version": metadata.version("chainproof"),
            "paper": self.paper.title,
            "n": self.settings.n,
            "seed": self.settings.seed,
            "profile": "thorough" if self.settings.thorough else "quick",
            "level": RUN_LEVEL,
            "counts": self.counts,
            "errors": dict(self.errors),
            "claims": [result.to_dict() for result in self.claims],
        }

    def blocks(self) -> Iterable[Block]:
        if len(self.claims) <= _MOST_SHOWN_IN_FULL:
            for result in self.claims:
                yield from result.blocks()
            return
        yield Heading(self.paper.title)
        for heading, results in self.findings.items():
            yield Heading(heading)
            yield Table(("claim", "why"), [(r.id, self._finding_text(r)) for r in results])
        yield Heading("All claims")
        rows = [
            (r.id, r.verdict, r.claim.method, r.bites_from_n or "")
            for r in self.claims
            if r.verdict
        ]
        yield Table(("claim", "verdict", "method", "bites from n"), rows)
        yield "\n" + ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items()) + "."
        yield "Name a claim to see it in full."

    def _finding_text(self, result: ClaimResult) -> str:
        lines = [as_text(result.claim.title), result.reason]
        witness = result.worst and result.worst.finding.verdict.witness
        if witness and len(text := value_text(witness)) <= _LONGEST_WITNESS_SHOWN:
            lines.append(f"Witness: {text}.")
        if repair := self.repair_of(result):
            lines.append(f"The repair, {repair.id}, is {repair.verdict}.")
        return "".join(f"{line}\n" for line in lines if line)


def _kind_of_finding(result: ClaimResult) -> str | None:
    return "gap" if result.verdict == "refuted" and result.id.endswith(GAP) else result.verdict

"""The result of a run over a paper."""

import functools
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import networkx as nx

from chainproof.claims.baseline import Expectation, read_baseline
from chainproof.claims.checking import Settings
from chainproof.claims.conclusion import Conclusion, conclude
from chainproof.claims.context import RUN_LEVEL
from chainproof.claims.faults import FoundFault, refuted_by_fault
from chainproof.claims.paper import SEVERITIES, Paper
from chainproof.claims.results import VERDICTS, ClaimResult
from chainproof.claims.wording import GAP, REPAIR, as_text
from chainproof.errors import InputError
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table, print_blocks

_MOST_SHOWN_IN_FULL = 4
# One line of 60 is left for a notice.
_MOST_LINES = 59
_WHERE_THE_REST_IS = (
    "For the paper's words, reason, witness, repair and effects of each, add --all, or --out DIR "
    "for the page and errata."
)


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

    @functools.cached_property
    def findings(self) -> tuple[FoundFault, ...]:
        """The distinct faults that this run's refuted claims show, gravest first."""
        refuted = {result.id: result for result in self if result.verdict == "refuted"}
        found = []
        for number, (fault, shown) in enumerate(refuted_by_fault(self.paper.faults, refuted), 1):
            ids = {result.id for result in shown}
            repairs = {repair.id: repair for repair in map(self.repair_of, shown) if repair}
            later = set().union(*(nx.descendants(self.paper.graph, id) for id in (*ids, *repairs)))
            affects = [r.id for r in self if r.id in later - ids - repairs.keys()]
            found.append(FoundFault(number, fault, shown, (*repairs.values(),), (*affects,)))
        return tuple(found)

    @property
    def unsettled(self) -> list[ClaimResult]:
        """The claims that are vacuous or undecided, or whose check raised."""
        return [result for result in self if result.verdict in ("vacuous", "undecided", "error")]

    @functools.cached_property
    def conclusion(self) -> Conclusion:
        """What stands, under which repairs, and how far that is checked."""
        return conclude(self.paper, {result.id: result for result in self}, self.findings)

    def repair_of(self, result: ClaimResult) -> ClaimResult | None:
        """The result for `ID-repaired`, given that for `ID` or `ID-follows`."""
        names = (result.id, *result.claim.aliases)
        wanted = {name.removesuffix(GAP) + REPAIR for name in names}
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
            "conclusion": self.conclusion.to_dict(),
            "findings": [found.to_dict() for found in self.findings],
            "claims": [result.to_dict() for result in self.claims],
        }

    def blocks(self) -> Iterable[Block]:
        """A few named claims in full. Otherwise as much of the findings as fits in 60 lines."""
        in_full = [block for r in self.claims[:_MOST_SHOWN_IN_FULL] for block in r.blocks()]
        is_few = len(self.claims) <= _MOST_SHOWN_IN_FULL
        if is_few and len(self.claims) < len(self.paper.claims):
            return in_full
        whole = [found.in_brief() for found in self.findings]
        if is_few and _fits(everything := [*self._summary(whole), *in_full]):
            return everything
        told = [found.headline() for found in self.findings[:_MOST_LINES]]
        while told and not _fits(self._summary(told)):
            told.pop()
        listed = self.findings[: len(told)]
        grave = [found for found in listed if found.severity == SEVERITIES[0]]
        needed = [found for found in listed if found in self.conclusion.needs]
        mended = [f"{found.headline()}. {found.sentences['repair']}" for found in listed]
        # Each round tells more of some findings, for as long as there is room.
        for chosen, fuller in ((grave, whole), (needed, mended), (listed, mended), (listed, whole)):
            for k in (found.number - 1 for found in chosen):
                longer = [*told[:k], max(told[k], fuller[k], key=len), *told[k + 1 :]]
                if not _fits(self._summary(longer)):
                    break
                told = longer
        return self._summary(told)

    def full_blocks(self) -> Iterator[Block]:
        """The conclusion, every finding in full, and the table of all verdicts."""
        yield from self._conclusion_blocks()
        for found in self.findings:
            yield Heading(f"{found.number}. {found.headline()}: {found.severity}")
            yield from filter(None, found.sentences.values())
        yield Heading("All claims")
        rows = [(r.id, r.verdict, r.claim.method, r.bites_from_n or "") for r in self if r.verdict]
        yield Table(("claim", "verdict", "method", "bites from n"), rows)

    def _conclusion_blocks(self) -> Iterator[Block]:
        conclusion = self.conclusion
        yield Heading(as_text(conclusion.headline))
        tally = ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items())
        for pair in ((conclusion.opening, conclusion.from_n), (self.paper.credit, f"{tally}.")):
            if words := " ".join(filter(None, pair)):
                yield as_text(words)

    def _summary(self, told: Sequence[str]) -> list[Block]:
        """The conclusion, the first findings in these words, and where to find the rest."""
        rows: list[tuple[str, str]] = []
        shown = list(zip(self.findings, told, strict=False))
        for severity in SEVERITIES:
            own = [(str(f.number), words) for f, words in shown if f.severity == severity]
            rows += [("", severity.upper()), *own] if own else []
        ending = "--all lists every verdict, and --out DIR writes the full report."
        if short := [found.number for found, words in shown if words != found.in_brief()]:
            ending = f"From {short[0]} on, findings are cut short. {_WHERE_THE_REST_IS}"
        if more := len(self.findings) - len(told):
            ending = f"{more} more findings are not shown. {ending}"
        tables = [Table(rows[0], rows[1:])] if rows else []
        return [*self._conclusion_blocks(), *tables, ending]


def _fits(blocks: Sequence[Block]) -> bool:
    text = io.StringIO()
    print_blocks(blocks, text)
    return text.getvalue().count("\n") <= _MOST_LINES

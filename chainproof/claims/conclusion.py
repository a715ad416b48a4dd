"""What a run shows about a paper's main claim, in sentences computed from the verdicts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx

from chainproof.claims.faults import FoundFault
from chainproof.claims.findings import Threshold
from chainproof.claims.paper import Paper
from chainproof.claims.results import VERDICTS, ClaimResult
from chainproof.claims.wording import FORMAL, GAP, REPAIR, as_formula, literal

_AS_PRINTED = {
    "proved": "is proved",
    "supported": "held on every case tried, and is not proved",
    "vacuous": "is not refuted, though nothing tried could have failed",
    "undecided": "is neither shown nor refuted",
    "refuted": "is false as printed",
    "error": "is not checked: its check raised an error",
}


@dataclass(frozen=True)
class Conclusion:
    """`needs` are the findings under the main claim. Text has LaTeX between dollar signs."""

    headline: str
    main: str | None = None
    needs: tuple[FoundFault, ...] = ()
    checked: tuple[str, ...] = ()
    from_n: str = ""

    @property
    def opening(self) -> str:
        """Which findings bear on the main claim, and how far it is checked."""
        numbers = ", ".join(str(found.number) for found in self.needs)
        needs = (
            f"Findings {numbers} bear on it."
            if self.needs[1:]
            else f"Finding {numbers} bears on it."
        )
        return " ".join([needs] * bool(self.needs) + list(self.checked))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"needs": [found.number for found in self.needs]}


def conclude(
    paper: Paper, results: Mapping[str, ClaimResult], findings: Sequence[FoundFault]
) -> Conclusion:
    main = results.get(paper.main_id or "")
    if main is None or main.verdict is None:
        return Conclusion(_without_a_main_claim(results.values()))
    argument, repaired, formal = (results.get(main.id + end) for end in (GAP, REPAIR, FORMAL))
    printed = [main, *([argument] if argument else [])]
    family = {result.id for result in (*printed, repaired) if result}
    needs = tuple(found for found in findings if family & {*found.claims, *found.affects})
    is_flawed = any(r.verdict == "refuted" or r.rests_on_refuted for r in printed)
    name = main.claim.title or main.id
    checked = list(_how_far(paper, results, repaired)) if repaired else []
    if formal and formal.checked_by and formal.verdict == "proved":
        checked.append(f"{formal.heading}: proved in this run by {literal(formal.checked_by)}.")
    elif formal:
        checked.append(f"{formal.heading}: {formal.verdict}. {literal(formal.reason)}")
    if main.verdict == "refuted" or main.verdict == "proved" or not is_flawed:
        headline = f"{name} {_AS_PRINTED[main.verdict]}."
        if is_flawed and main.verdict == "proved":
            headline += " Its printed proof has a gap."
    elif repaired and repaired.stands:
        limit = "" if repaired.verdict == "proved" else ", as far as this run checks"
        headline = f"{name} stands after repairs{limit}."
        checked.insert(0, f"As printed it {_AS_PRINTED[main.verdict]}.")
    else:
        headline = f"{name} {_AS_PRINTED[main.verdict]}. Its printed proof has a gap."
    users = paper.graph.successors((repaired or main).id)
    later = [results[id] for id in users if id in results]
    return Conclusion(headline, main.id, needs, tuple(checked), _from_n(repaired or main, later))


def _without_a_main_claim(results: Iterable[ClaimResult]) -> str:
    verdicts = [result.verdict for result in results if result.verdict]
    refuted, proved = verdicts.count("refuted"), verdicts.count("proved")
    tally = f"{proved or 'none'} proved and {refuted or 'none'} refuted"
    return f"Claims checked: {len(verdicts)}, with {tally}."


def _how_far(
    paper: Paper, results: Mapping[str, ClaimResult], repaired: ClaimResult
) -> Iterator[str]:
    if repaired.stands and any(outcome.is_joined_in_prose for outcome in repaired.outcomes):
        yield "The repaired form is undecided only because prose joins its checked pieces."
    elif repaired.verdict:
        yield f"The repaired form {_AS_PRINTED[repaired.verdict].removesuffix(' as printed')}."
    premises = [id for id in nx.ancestors(paper.graph, repaired.id) if paper[id].check]
    if premises and results.keys() >= set(premises):
        verdicts = [results[id].verdict for id in premises]
        tally = ", ".join(f"{verdicts.count(v)} {v}" for v in VERDICTS if v in verdicts)
        facts = "Given textbook facts, the" if repaired.assumes else "The"
        yield f"{facts} claims under it are: {tally}."


def _last_conditions(result: ClaimResult) -> dict[str, dict[str, Threshold]]:
    """For each regime and link, the side condition of a claim or its premises that is met last.

    One with no regime or no link counts in each. A regime that lacks some condition is left out.
    """
    found = result.conditions
    own = [o.link for o in result.outcomes if o.link and o.finding.holds_from_n]
    links = own or [*dict.fromkeys(link for link, _ in found if link)] or [""]
    last = {}
    for regime in [*dict.fromkeys(each.regime for _, each in found if each.regime)] or [""]:
        known = [(link, each) for link, each in found if each.regime in ("", regime)]
        if found and {each.condition for _, each in known} == {each.condition for _, each in found}:
            by_link = {link: [each for at, each in known if at in ("", link)] for link in links}
            last[regime] = {link: max(each, key=_size) for link, each in by_link.items() if each}
    return last


def _size(threshold: Threshold) -> float:
    return threshold.log_log_n


def from_n_by_regime(result: ClaimResult) -> list[str]:
    return [_sentence_on_n(*each) for each in _last_conditions(result).items()]


def _from_n(result: ClaimResult, later: Sequence[ClaimResult]) -> str:
    """In the easiest regime. A link that the claim leaves out is taken from one that extends it."""
    if not (last := _last_conditions(result)):
        return ""
    regime = min(last, key=lambda regime: max(map(_size, last[regime].values()), default=math.inf))
    for other in later:
        for link, threshold in _last_conditions(other).get(regime, {}).items():
            if link and link not in last[regime]:
                last[regime][f"{link} ({other.claim.title or other.id})"] = threshold
    return _sentence_on_n(regime, last[regime])


def _sentence_on_n(regime: str, last: Mapping[str, Threshold]) -> str:
    where = f" at {regime}" if regime else ""
    whose = {link: f" for {literal(link)}" if link else "" for link in last}
    met = [as_formula(str(t)) + whose[link] for link, t in last.items() if _size(t) < math.inf]
    unmet = [whose[link] for link, t in last.items() if _size(t) == math.inf]
    sentences = [f"All conditions hold{where} from $n$ = {', '.join(met)}."] * bool(met)
    none = f"No $n$ was found from which all conditions hold{where}{','.join(unmet)}."
    return " ".join(sentences + [none] * bool(unmet))

"""Check a paper's claims."""

import contextlib
import dataclasses
import math
import shlex
from collections.abc import Iterable
from pathlib import Path

import networkx as nx

from chainproof.claims.checking import Checker, Outcome, Settings, Task
from chainproof.claims.context import DEFAULT_SIZE
from chainproof.claims.findings import Threshold
from chainproof.claims.paper import Paper, PaperSource, as_paper
from chainproof.claims.results import ClaimResult
from chainproof.claims.statements import Claim
from chainproof.claims.verification import Verification
from chainproof.claims.wording import GAP
from chainproof.claims.workers import carry_out
from chainproof.formal import require_coq
from chainproof.links import Link
from chainproof.runtime.memory import require_memory
from chainproof.runtime.progress import progress
from chainproof.verdicts import Status, Verdict

_SIMULATING = ("instances", "proof-and-instances", "monte-carlo")
# A run keeps a few fitted trials for each link, each with np = (log n)^3.
_BYTES_A_COMPARISON = 150
_MOST_NAMED = 3


def verify(
    ids: str | Iterable[str] = (),
    *,
    claims: PaperSource = None,
    links: str | Path | Link | Iterable[str | Path | Link] = (),
    n: int = DEFAULT_SIZE,
    seed: int = 0,
    thorough: bool = False,
    formal: bool = False,
) -> Verification:
    """Check the claims of a paper.

    Parameters
    ----------
    ids
        Ids or aliases; by default, all. Premises are checked too, since a claim is `proved` only if
        they are, but only the claims asked for are returned.
    claims
        A Python file, the name of an installed paper, a module or a list of claims. By default it
        is Han, Xu and Chen's paper.
    links
        These replace the links that claims about links are checked for.
    n, seed
        The size of simulations, and their seed.
    thorough
        Try more cases, and allow each check more time.
    formal
        Have Coq check the formal proof. Raises `InputError` if Coq is not installed.

    Returns
    -------
    A `Verification`, with a `conclusion` and `findings`. Index it by id for one claim's result.

    Examples
    --------
    >>> verify("asm-2", links="bradley-terry")["asm-2"].verdict
    'proved'
    """
    links = [links] if isinstance(links, str | Path | Link) else links
    named = tuple(str(link) if isinstance(link, Path) else link for link in links)
    settings = Settings(named, n, seed, thorough, formal)
    paper = as_paper(claims)
    names = [ids] if isinstance(ids, str) else ids
    chosen = list(dict.fromkeys(paper[name] for name in names)) or paper.claims
    if formal:
        require_coq()
    premises = {claim.id: nx.ancestors(paper.graph, claim.id) for claim in chosen}
    needed = set(premises).union(*premises.values())
    if any(paper[id].method in _SIMULATING for id in needed):
        require_memory(_BYTES_A_COMPARISON * n / 2 * math.log(n) ** 3, f"Simulating n = {n:,}")
    outcomes = _on_proved_premises(paper, _outcomes(Checker(paper, settings), needed))
    refuted = [id for id, found in outcomes.items() if any(o.verdict == "refuted" for o in found)]
    results = tuple(
        ClaimResult(
            claim,
            outcomes[claim.id],
            depends_on=tuple(paper.graph.predecessors(claim.id)),
            rests_on_refuted=tuple(id for id in refuted if id in premises[claim.id]),
            assumes=_facts_used(outcomes[id] for id in (claim.id, *premises[claim.id])),
            stands=all(o.holds for id in (claim.id, *premises[claim.id]) for o in outcomes[id]),
            conditions=_conditions(outcomes[id] for id in (claim.id, *sorted(premises[claim.id]))),
            replay=_replay_command(claim, paper, settings),
        )
        for claim in chosen
    )
    errors = {id: o.error for id, found in outcomes.items() for o in found if o.error}
    return Verification(paper, settings, results, errors)


def _outcomes(checker: Checker, needed: set[str]) -> dict[str, tuple[Outcome, ...]]:
    tasks = {c.id: checker.tasks(c) for c in checker.paper.claims if c.id in needed}
    # One link's tasks share simulations and proofs, so they should stay in one process.
    order = [None, *checker.links]
    queue = sorted((t for own in tasks.values() for t in own), key=lambda t: order.index(t.link))
    with contextlib.closing(carry_out(checker, queue)) as finished:
        done: dict[Task, Outcome] = dict(iter(progress(finished, "Checking claims", len(queue))))
    return {id: tuple(done[task] for task in own) for id, own in tasks.items()}


def _facts_used(claims: Iterable[tuple[Outcome, ...]]) -> tuple[str, ...]:
    outcomes = (outcome for found in claims for outcome in found)
    return tuple(sorted({fact for outcome in outcomes for fact in outcome.assumes}))


def _conditions(claims: Iterable[tuple[Outcome, ...]]) -> tuple[tuple[str, Threshold], ...]:
    outcomes = (outcome for found in claims for outcome in found)
    return tuple((o.link or "", each) for o in outcomes for each in o.finding.holds_from_n)


def _on_proved_premises(
    paper: Paper, found: dict[str, tuple[Outcome, ...]]
) -> dict[str, tuple[Outcome, ...]]:
    """A claim is proved only if its premises are. One named `ID-follows` claims only the step."""
    settled = dict(found)
    for id in nx.topological_sort(paper.graph.subgraph(found)):
        if not id.casefold().endswith(GAP):
            earlier = nx.ancestors(paper.graph, id)
            nearest_first = dict.fromkeys([*paper.graph.predecessors(id), *found])
            premises = {other: settled[other] for other in nearest_first if other in earlier}
            settled[id] = tuple(_given(premises, outcome, found[id]) for outcome in found[id])
    return settled


def _given(
    premises: dict[str, tuple[Outcome, ...]], outcome: Outcome, siblings: tuple[Outcome, ...]
) -> Outcome:
    # What a premise says of another link bears on this claim's outcome for that link.
    others = {sibling.link for sibling in siblings} - {outcome.link}
    unproved = [
        id
        for id, found in premises.items()
        if any(o.verdict != Status.PROVED and o.link not in others for o in found)
    ]
    unproved += [
        f"{id} (not checked for this link)"
        for id, found in premises.items()
        if outcome.link and found and {None, outcome.link}.isdisjoint(o.link for o in found)
    ]
    verdict = outcome.finding.verdict
    if verdict.status is not Status.PROVED or not unproved:
        return outcome
    direct = ", ".join(unproved[:_MOST_NAMED]) + f" and {len(unproved) - _MOST_NAMED} more" * (
        len(unproved) > _MOST_NAMED
    )
    reason = f"Its own step is proved, but not all that it rests on: {direct}. {verdict.reason}"
    evidence = {**verdict.evidence, "unproved_premises": unproved}
    lowered = Verdict(Status.UNDECIDED, reason, verdict.steps, evidence)
    return dataclasses.replace(
        outcome, finding=dataclasses.replace(outcome.finding, verdict=lowered)
    )


def _replay_command(claim: Claim, paper: Paper, settings: Settings) -> str | None:
    """None where the claim or a link exists only inside a Python program."""
    if paper.source is None or claim.check is None:
        return None
    words = ["chainproof", "verify", claim.id]
    if not paper.is_bundled:
        words += ["--claims", paper.source]
    for link in settings.links:
        if not isinstance(link, str):
            return None
        words += ["--link", link]
    if settings.n != DEFAULT_SIZE:
        words += ["--n", str(settings.n)]
    if settings.seed:
        words += ["--seed", str(settings.seed)]
    if settings.formal and claim.method == "proof-assistant":
        words.append("--formal")
    return shlex.join(words + ["--thorough"] * settings.thorough)

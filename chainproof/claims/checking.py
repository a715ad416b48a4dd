"""Run one check for one link, so that nothing it does can stop the others."""

import contextlib
import dataclasses
import functools
import itertools
import sys
import sysconfig
import traceback
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from chainproof.claims.context import DEFAULT_SIZE, RUN_LEVEL, Context, Undecidable, Vacuous
from chainproof.claims.findings import Finding, Plot, Series, Slack
from chainproof.claims.methods.combining import JOINED_IN_PROSE
from chainproof.claims.paper import Paper
from chainproof.claims.statements import Claim
from chainproof.claims.wording import GAP
from chainproof.errors import ChainproofError, ClaimError, InputError
from chainproof.links import Link, as_link
from chainproof.runtime.deadline import TimeLimitError, time_limit
from chainproof.runtime.display import plain
from chainproof.verdicts import Status, Verdict

_SMALLEST_SIZE = 10
_QUICK_SECONDS, _THOROUGH_SECONDS = 60, 900


@dataclass(frozen=True)
class Settings:
    """The choices that a run's results depend on. No `links` means each claim's own."""

    links: tuple[str | Link, ...] = ()
    n: int = DEFAULT_SIZE
    seed: int = 0
    thorough: bool = False
    formal: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.n, Real) and self.n >= _SMALLEST_SIZE and self.n % 1 == 0):
            raise InputError(
                f"n must be a whole number of at least {_SMALLEST_SIZE}, not {self.n}."
            )
        object.__setattr__(self, "n", int(self.n))
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"The seed must be a whole number of at least 0, not {self.seed}.")

    @property
    def seconds(self) -> float:
        """The processor time that one check may take for one link."""
        return _THOROUGH_SECONDS if self.thorough else _QUICK_SECONDS


class Task(NamedTuple):
    claim_id: str
    link: str | None


@dataclass(frozen=True)
class Outcome:
    """What became of one task. A check that raised is undecided, and has an `error`."""

    link: str | None
    finding: Finding
    error: str | None = None
    assumes: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return "error" if self.error else self.finding.verdict.status.value

    @property
    def is_joined_in_prose(self) -> bool:
        """Whether all that keeps it from a verdict is the prose between sound pieces."""
        return self.verdict == "undecided" and JOINED_IN_PROSE in self.finding.verdict.evidence

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "supported") or self.is_joined_in_prose


@dataclass(frozen=True, eq=False)
class Checker:
    """Carries out the tasks of one run in one process, and keeps what they share."""

    paper: Paper
    settings: Settings
    _shared_results: dict[Hashable, Any] = field(default_factory=dict)

    def tasks(self, claim: Claim) -> list[Task]:
        if claim.check is None:
            return []
        names: Iterable[str | None] = self._link_names(claim) if claim.per_link else [None]
        if not names:
            raise InputError(
                f"{claim.id} is checked for each link, and there is none. Give --link."
            )
        return [Task(claim.id, name) for name in names]

    def run(self, task: Task) -> Outcome:
        claim = self.paper[task.claim_id]
        try:
            # A check's own printing must not end up in the JSON.
            with (
                contextlib.redirect_stdout(sys.stderr),
                time_limit(self.settings.seconds, in_any_thread=False),
            ):
                run = self._context(claim, task.link)
                finding = _as_plain_data(claim(run))
                if finding.verdict.status is Status.PROVED:
                    self._require_borrowed_premises(claim, run)
                return Outcome(task.link, finding, assumes=tuple(sorted(run.textbook.used)))
        except TimeLimitError:
            return _undecided(task, f"The check ran out of its {self.settings.seconds:g} seconds.")
        except Undecidable as obstacle:
            return _undecided(task, str(obstacle))
        except Vacuous as unmet:
            return Outcome(task.link, Finding(Verdict(Status.VACUOUS, str(unmet))))
        except (Exception, SystemExit) as error:
            if (
                task.link
                and isinstance(error, ChainproofError)
                and not isinstance(error, ClaimError)
            ):
                return _undecided(task, f"It cannot be checked for this link. {error}")
            message = _described(error)
            return dataclasses.replace(
                _undecided(task, f"The check raised {message}"), error=message
            )

    def _require_borrowed_premises(self, claim: Claim, run: Context) -> None:
        """Another claim's check proves nothing without that claim's premises."""
        declared = nx.ancestors(self.paper.graph, claim.id)
        names = {name.casefold() for id in declared for name in (id, *self.paper[id].aliases)}
        missing = sorted(name for name in run.premises_used if name.casefold() not in names)
        if missing and not claim.id.casefold().endswith(GAP):
            advice = "That is a circle" if claim.id in missing else "Add that to its depends_on"
            raise ClaimError(
                f"{claim.id} calls a check that rests on {', '.join(missing)}. {advice}."
            )

    @functools.cached_property
    def links(self) -> dict[str, Link]:
        """Every link that this run may use, under the name that it was given by."""
        return {name: as_link(link) for link, name in self._names.items()}

    @functools.cached_property
    def _names(self) -> dict[str | Link, str]:
        """Different links may have one label, such as "custom", so the later ones are numbered."""
        defaults = [*self.paper.links, *(name for c in self.paper.claims for name in c.links)]
        names: dict[str | Link, str] = {}
        for link in dict.fromkeys(self.settings.links or defaults):
            label = link if isinstance(link, str) else link.label
            tried = itertools.chain([label], (f"{label} ({k})" for k in itertools.count(2)))
            names[link] = next(name for name in tried if name not in names.values())
        return names

    def _link_names(self, claim: Claim) -> list[str]:
        links = self.settings.links or claim.links or self.paper.links
        return [self._names[link] for link in dict.fromkeys(links)]

    def _context(self, claim: Claim, link: str | None) -> Context:
        # The shares depend on the paper and not on the selection, so that one claim replays alone.
        statistical = sum(other.method == "monte-carlo" for other in self.paper.claims)
        shares = statistical * len(self.tasks(claim))
        return Context(
            claim.id,
            n=self.settings.n,
            seed=int(self.settings.seed),
            thorough=self.settings.thorough,
            formal=self.settings.formal,
            links=tuple(self.links[name] for name in self._link_names(claim)),
            given_link=self.links[link] if link else None,
            given_level=RUN_LEVEL / shares if claim.method == "monte-carlo" else None,
            shared_results=self._shared_results,
        )


def _described(error: BaseException) -> str:
    """With the last line of the claim's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not _is_library(Path(frame.filename))]
    kind = "an error" if isinstance(error, ChainproofError) else type(error).__name__
    places = [f" ({Path(frame.filename).name}:{frame.lineno})" for frame in own[-1:]]
    return f"{kind}: {error}{''.join(places)}"


def _is_library(file: Path) -> bool:
    homes = (Path(__file__).parents[1], *map(Path, map(sysconfig.get_path, ("stdlib", "purelib"))))
    return any(map(file.is_relative_to, homes))


def _undecided(task: Task, reason: str) -> Outcome:
    return Outcome(task.link, Finding(Verdict(Status.UNDECIDED, reason)))


def _as_plain_data(finding: Finding) -> Finding:
    """A finding that can be stored, sent to another process and drawn."""
    verdict = finding.verdict
    return dataclasses.replace(
        finding,
        verdict=Verdict(
            Status(verdict.status),
            str(verdict.reason),
            tuple(map(str, verdict.steps)),
            plain(verdict.evidence),
            plain(verdict.witness),
        ),
        slack=tuple(
            Slack(row.step, float(row.bound), float(row.observed)) for row in finding.slack
        ),
        plots=tuple(map(_as_numbers, finding.plots)),
    )


def _as_numbers(plot: Plot) -> Plot:
    def convert(curve: Series) -> Series:
        x, y = np.broadcast_arrays(np.asarray(curve.x, float), np.asarray(curve.y, float))
        return Series(curve.label, x.ravel(), y.ravel(), curve.style)

    return dataclasses.replace(plot, series=tuple(map(convert, plot.series)))

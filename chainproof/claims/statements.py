"""The nodes of a paper's argument: claims, which are checked, and definitions, which are not."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from chainproof.claims.context import Context
from chainproof.claims.findings import Finding
from chainproof.errors import ClaimError, InputError, unknown_name
from chainproof.verdicts import Status, Verdict

Method = Literal[
    "symbolic",
    "asymptotic",
    "ball-arithmetic",
    "exact-tails",
    "exhaustion",
    "instances",
    "proof-and-instances",
    "monte-carlo",
    "proof-assistant",
]
Check = Callable[..., Verdict | Finding]

# Ids go unquoted into shell commands and page anchors.
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True, eq=False)
class Claim:
    """A statement and its check. Text is plain, with LaTeX between dollar signs."""

    id: str
    statement: str
    title: str = ""
    note: str = ""
    aliases: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    method: Method | None = None
    per_link: bool = False
    links: tuple[str, ...] = ()
    check: Check | None = None

    def __post_init__(self) -> None:
        for name in (self.id, *self.aliases):
            if not isinstance(name, str) or not _ID.fullmatch(name):
                raise InputError(
                    f"{name!r} cannot be a claim's id. Use letters, digits, '.', '-' and '_'."
                )

    def variant(self, **ingredients: object) -> "Claim":
        """The same check of an altered statement: `ingredients` replace its keyword defaults."""
        if self.check is None:
            raise InputError(f"{self.id} is a definition, which has no check to vary.")
        known = list(inspect.signature(self.check).parameters)[1:]
        for name in ingredients.keys() - known:
            raise unknown_name(f"ingredient of {self.id}", name, known)
        return dataclasses.replace(self, check=functools.partial(self.check, **ingredients))

    def __call__(self, run: Context, **ingredients: object) -> Finding:
        """Run the check, for instance as one step of a claim that has this one's premises too."""
        if self.check is None:
            raise InputError(f"{self.id} is a definition, which has no check to run.")
        run.premises_used.update(self.depends_on)
        answer = self.check(run, **ingredients)
        if isinstance(answer, Verdict):
            answer = Finding(answer)
        if not isinstance(answer, Finding):
            raise ClaimError(
                f"A check returns a Verdict or a Finding, not {type(answer).__name__}."
            )
        if self.method in ("instances", "monte-carlo") and answer.verdict.status is Status.PROVED:
            # Sampling never proves.
            sampled = dataclasses.replace(answer.verdict, status=Status.SUPPORTED)
            return dataclasses.replace(answer, verdict=sampled)
        return answer


def claim(
    id: str,
    title: str = "",
    *,
    method: Method,
    aliases: Sequence[str] = (),
    depends_on: Sequence[str] = (),
    per_link: bool = False,
    links: Sequence[str] = (),
) -> Callable[[Check], Claim]:
    """Turn a function `check(run, **ingredients)`, which returns a verdict, into a `Claim`.

    The first paragraph of its docstring is the statement, and the rest is a note for the reader.

    Parameters
    ----------
    id, title, aliases
        Its names. `ID-follows` says that an argument yields `ID`, and `ID-repaired` mends `ID`.
    method
        How it is checked: "symbolic", "asymptotic", "ball-arithmetic", "exact-tails", "exhaustion",
        "instances", "proof-and-instances", "monte-carlo" or "proof-assistant". Only a "monte-carlo"
        claim is given a share of the run's statistical level.
    depends_on
        The ids of its premises.
    per_link
        Check it once for each link, which it finds in `run.link`.
    links
        The same, with these in place of the paper's own, unless the user names some.

    Examples
    --------
    >>> @claim("square", method="symbolic")
    ... def square(run):
    ...     "No square is negative."
    ...     x = sp.Symbol("x")
    ...     return implies([], x**2 >= 0)
    >>> verify(claims=square)["square"].verdict
    'proved'
    """
    if method not in get_args(Method):
        raise unknown_name("method", str(method), get_args(Method))

    def decorate(check: Check) -> Claim:
        statement, note = _statement_and_note(check.__doc__ or "")
        if not statement:
            raise InputError(f"The claim {id} has no statement. Give its check a docstring.")
        return Claim(
            id,
            statement,
            title,
            note,
            _names(aliases),
            _names(depends_on),
            method,
            per_link or bool(links),
            _names(links),
            check,
        )

    return decorate


def definition(
    id: str, title: str, text: str, *, aliases: Sequence[str] = (), depends_on: Sequence[str] = ()
) -> Claim:
    """A `Claim` that others can depend on, and that has no verdict.

    `text` stands for the docstring. `id`, `title`, `aliases` and `depends_on` are as for `claim`.

    >>> definition("def-1", "Spread", "The largest error less the least.").statement
    'The largest error less the least.'
    """
    statement, note = _statement_and_note(text)
    return Claim(id, statement, title, note, _names(aliases), _names(depends_on))


def _statement_and_note(text: str) -> tuple[str, str]:
    statement, _, note = inspect.cleandoc(text).partition("\n\n")
    return " ".join(statement.split()), " ".join(note.split())


def _names(names: Sequence[str]) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str | Claim) else tuple(names)
    if not all(isinstance(name, str) for name in listed):
        raise InputError("Give ids, aliases and links as text, as in depends_on=['lemma-1'].")
    return tuple(map(str, listed))

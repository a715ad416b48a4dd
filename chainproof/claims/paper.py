"""A paper: its claims in reading order, found in modules and checked for a sound graph."""

import dataclasses
import functools
import importlib
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args

import networkx as nx

from chainproof.claims.statements import Claim
from chainproof.claims.wording import stem
from chainproof.errors import InputError, unknown_name

ENTRY_POINT_GROUP = "chainproof.papers"
STANDARD_LINKS = (
    "bradley-terry",
    "thurstone-mosteller",
    "rao-kupper:theta=2",
    "davidson:theta=1",
    "normal:sigma=1",
)
_BUNDLED_PAPER = "han-xu-chen"

Severity = Literal["substantive", "minor", "misprint"]
# Gravest first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Fault:
    """A cause that a paper declares in `FAULTS`. It is reported only if a claim of it is refuted.

    `claims` are the ids that would show it, the most direct first. `quote` is the paper's own
    words, `why` says how they fail, and `repair` says in a line what to change. All text is plain,
    with LaTeX between dollar signs.
    """

    cause: str
    severity: Severity
    claims: Sequence[str]
    quote: str = ""
    why: str = ""
    repair: str = ""

    def __post_init__(self) -> None:
        if self.severity not in SEVERITIES:
            raise unknown_name("severity", str(self.severity), SEVERITIES)
        if isinstance(self.claims, str) or not self.claims:
            raise InputError(f"Give the fault {self.cause!r} a list of the claims that show it.")


@dataclass(frozen=True, eq=False)
class Paper:
    """Claims under their headings. `source` is the `--claims` value that loads them again.

    `main` is the id that the conclusion speaks of, and `faults` group refuted claims by cause.
    `notation` defines the letters used throughout. `letters` defines others: under patterns of ids,
    a sentence for each letter, which overrides any earlier one.
    """

    title: str
    sections: Mapping[str, Sequence[Claim]]
    credit: str = ""
    notation: str = ""
    links: tuple[str, ...] = STANDARD_LINKS
    source: str | None = None
    main: str | None = None
    faults: Sequence[Fault] = ()
    letters: Mapping[str, Mapping[str, str]] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.claims:
            raise InputError(f"{self.source or self.title} holds no claim. Mark one with @claim.")
        if not nx.is_directed_acyclic_graph(self.graph):
            circle = [premise for premise, _ in nx.find_cycle(self.graph)]
            raise InputError(f"The argument is circular: {' -> '.join([*circle, circle[0]])}.")
        if not (self.main is None or isinstance(self.main, str)):
            raise InputError("MAIN must be the id of a claim.")
        if not (isinstance(self.faults, Sequence) and all(type(f) is Fault for f in self.faults)):
            raise InputError("FAULTS must be a list of chainproof.claims.Fault.")
        groups = self.letters.values() if isinstance(self.letters, Mapping) else [None]
        if not all(isinstance(g, Mapping) and {*map(type, g.values())} <= {str} for g in groups):
            raise InputError('LETTERS must look like {"lem-*": {"x": "$x$ is the outcome."}}.')
        try:
            main = self.main and self[self.main].id
            faults = [
                dataclasses.replace(fault, claims=[self[str(name)].id for name in fault.claims])
                for fault in self.faults
            ]
        except InputError as error:
            raise InputError(f"In MAIN or FAULTS: {error}") from None
        # Aliases become ids.
        object.__setattr__(self, "main", main)
        object.__setattr__(self, "faults", tuple(faults))

    @functools.cached_property
    def main_id(self) -> str | None:
        """`main`, or else the one statement that rests on more claims than any other."""
        if self.main:
            return self.main
        checked = {claim.id for claim in self.claims if claim.check}
        beneath: dict[str, set[str]] = {id: set() for id in checked if stem(id) == id}
        for id in checked:
            beneath.get(stem(id), set()).update(nx.ancestors(self.graph, id) & checked)
        most = max(map(len, beneath.values()), default=0)
        candidates = [id for id, premises in beneath.items() if len(premises) == most]
        return candidates[0] if len(candidates) == 1 else None

    @functools.cached_property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(claim for section in self.sections.values() for claim in section)

    @functools.cached_property
    def graph(self) -> nx.DiGraph:
        """Ids, with an arc from each premise to the claims that use it."""
        graph = nx.DiGraph()
        graph.add_nodes_from(claim.id for claim in self.claims)
        for claim in self.claims:
            for name in claim.depends_on:
                try:
                    graph.add_edge(self[name].id, claim.id)
                except InputError as error:
                    raise InputError(f"In what {claim.id} depends on: {error}") from None
        return graph

    @property
    def is_bundled(self) -> bool:
        return self.source == _BUNDLED_PAPER

    def __getitem__(self, name: str) -> Claim:
        """The claim with this id or alias, in either case."""
        if name.casefold() not in self._by_name:
            names = (known for claim in self.claims for known in (claim.id, *claim.aliases))
            raise unknown_name("claim", name, names)
        return self._by_name[name.casefold()]

    @functools.cached_property
    def _by_name(self) -> dict[str, Claim]:
        by_name: dict[str, Claim] = {}
        for claim in self.claims:
            for name in (claim.id, *claim.aliases):
                if by_name.setdefault(name.casefold(), claim) is not claim:
                    raise InputError(f"Two claims are called {name}.")
        return by_name


PaperSource = Paper | ModuleType | str | Path | Claim | Iterable[Claim] | None


def as_paper(source: PaperSource = None) -> Paper:
    """Gather claims from a Python file, an installed paper's name, a module or a list."""
    if isinstance(source, Paper):
        return source
    if source is None or isinstance(source, str | Path):
        return _load(str(_BUNDLED_PAPER if source is None else source))
    if isinstance(source, ModuleType):
        return _gather(source, None)
    claims = [source] if isinstance(source, Claim) else list(source)
    if not all(isinstance(claim, Claim) for claim in claims):
        raise InputError("Each claim must be a function marked with @claim, or a definition.")
    return Paper("Claims", {"Claims": claims})


def _load(source: str) -> Paper:
    installed = metadata.entry_points(group=ENTRY_POINT_GROUP)
    if source in installed.names:
        return _gather(installed[source].load(), source)
    if not source.endswith(".py"):
        error = unknown_name("paper", source, sorted(installed.names))
        raise InputError(f"{error} The name of a file of claims must end in .py.")
    return _gather(_run_file(Path(source)), source)


def _run_file(path: Path) -> ModuleType:
    """Import a file as Python would run it: the modules beside it can be imported too."""
    specification = util.spec_from_file_location(f"_claims_in_{path.stem}", path)
    if not (path.is_file() and specification and specification.loader):
        raise InputError(f"There is no file {path}.")
    module = sys.modules[specification.name] = util.module_from_spec(specification)
    sys.path.append(str(path.resolve().parent))
    try:
        # Not through the bytecode cache, which misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"Cannot load {where}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.resolve().parent))
    return module


def _gather(root: ModuleType, source: str | None) -> Paper:
    """A package's modules are its sections, in the order of their names."""
    inside = pkgutil.iter_modules(getattr(root, "__path__", []), f"{root.__name__}.")
    modules = [*(importlib.import_module(found.name) for found in inside), root]
    names = {module.__name__ for module in modules}
    sections: dict[str, list[Claim]] = {}
    seen: set[Claim] = set()
    for module in modules:
        # A claim that one section imports from another belongs to the other.
        elsewhere = names - {module.__name__}
        for value in vars(module).values():
            if not isinstance(value, Claim) or value in seen:
                continue
            if getattr(value.check, "__module__", None) not in elsewhere:
                seen.add(value)
                sections.setdefault(_heading(module), []).append(value)
    return Paper(
        getattr(root, "TITLE", _heading(root)),
        sections,
        getattr(root, "CREDIT", ""),
        getattr(root, "NOTATION", ""),
        tuple(getattr(root, "LINKS", STANDARD_LINKS)),
        source,
        getattr(root, "MAIN", None),
        getattr(root, "FAULTS", ()),
        getattr(root, "LETTERS", {}),
    )


def _heading(module: ModuleType) -> str:
    return (inspect.getdoc(module) or "Claims").partition("\n")[0].rstrip(".")

"""What a study asks for: a grid of cells, how often to repeat each, and what to measure."""

import dataclasses
import functools
import itertools
import json
import math
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from chainproof.data import Trial, at_size, simulate
from chainproof.data.outcomes import drawable_link
from chainproof.data.simulation import Repeats, expected_comparisons, require_whole
from chainproof.errors import InputError, unknown_name
from chainproof.graphs import FAMILIES, family_graph
from chainproof.links import Link, catalogue
from chainproof.runtime.files import digest
from chainproof.studies.measurements import Measurement, named_measurements

V = TypeVar("V")
OneOrMore: TypeAlias = V | Sequence[V]

MOST_CELLS = 10_000
MOST_REPLICATES = 1_000_000
_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Cell:
    """One point of the grid. `p` is None for a graph of fixed shape."""

    link: Link
    graph: str
    n: int
    p: float | None
    M: float
    T: int
    repeats: Repeats
    p_formula: str | None
    M_formula: str

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """All that the draws depend on. It names the cell in the store."""
        names = ("graph", "n", "p", "M", "T", "repeats")
        return {"link": link_identity(self.link)} | {name: getattr(self, name) for name in names}

    @functools.cached_property
    def labels(self) -> dict[str, Any]:
        """The cell as it was typed."""
        typed = {"p": self.p_formula, "M": self.M_formula, "T": self.T}
        return {"link": self.settings["link"], "graph": self.graph, "n": self.n} | typed

    @functools.cached_property
    def comparisons(self) -> float:
        """About how many comparisons a replicate has."""
        if self.p is None:
            return 2.0 * self.n * self.T
        return expected_comparisons(self.n, self.p, self.T, self.repeats)

    def seed(self, study_seed: int, index: int) -> int:
        """A replicate's seed: 53 bits, which any reader of JSON keeps exactly."""
        text = json.dumps([study_seed, self.settings, index], sort_keys=True)
        return int(digest(text), 16) % 2**53

    def draw(self, seed: int) -> Trial:
        """The trial of the replicate that has this seed."""
        if FAMILIES[self.graph].draw is None:
            return simulate(self.link, self.n, self.p, self.M, seed, T=self.T, repeats=self.repeats)
        graph = family_graph(self.graph, self.n, self.p, seed)
        if self.T > 1:
            graph = dataclasses.replace(graph, count=np.full(len(graph.a), float(self.T)))
        return simulate(self.link, M=self.M, seed=seed, graph=graph)


@dataclass(frozen=True, kw_only=True)
class Study:
    """Every combination of `link`, `graph`, `n`, `p`, `M` and `T`, drawn `replicates` times.

    `p` and `M` are numbers or formulas in n. `measure` lists built-in names and functions of a
    `Replicate`, or maps names to them. `tolerance` and `allow_local` are passed to `fit`.
    """

    link: OneOrMore[str | Path | Link]
    n: OneOrMore[int]
    p: OneOrMore[str | float] | None = None
    M: OneOrMore[str | float] = 1
    graph: OneOrMore[str] = "erdos-renyi"
    T: OneOrMore[int] = 1
    repeats: Repeats = "binomial"
    replicates: int = 100
    seed: int = 0
    measure: OneOrMore[str | Measurement] | Mapping[str, str | Measurement] = ("sup_error",)
    tolerance: float = 1e-6
    allow_local: bool = False

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0, 2**63 - 1)
        require_whole("replicates", self.replicates, 1, MOST_REPLICATES // len(self.cells))
        if not (isinstance(self.tolerance, float) and isinstance(self.allow_local, bool)):
            raise InputError("tolerance is a small number, and allow_local is true or false.")
        if not self.measurements:
            raise InputError("A study needs something to measure.")

    @classmethod
    def from_toml(cls, path: str | Path, own: Mapping[str, Measurement] | None = None) -> "Study":
        """Read a file whose keys are the fields. Its `measure` may name the functions in `own`."""
        keys = _read_toml(Path(path))
        known = [field.name for field in dataclasses.fields(cls)]
        for key in keys.keys() - set(known):
            raise unknown_name(f"key in {path}:", key, known)
        for key in {"link", "n"} - keys.keys():
            raise InputError(f"{path} needs the key {key!r}.")
        keys["link"] = [_beside(Path(path), link) for link in _listed("link", keys["link"])]
        if "measure" in keys:
            keys["measure"] = named_measurements(_listed("measure", keys["measure"]), own)
        return cls(**keys)

    @functools.cached_property
    def measurements(self) -> dict[str, Measurement]:
        given = self.measure
        return named_measurements(
            given if isinstance(given, Mapping) else _listed("measure", given)
        )

    @functools.cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The grid. Cells whose formulas give the same numbers share their replicates."""
        names = ("link", "graph", "p", "M", "T", "n")
        links, *axes = (_listed(name, getattr(self, name)) for name in names)
        if (size := math.prod(map(len, [links, *axes]))) > MOST_CELLS:
            raise InputError(f"A study has at most {MOST_CELLS:,} cells, not {size:,}.")
        cells: dict[str, Cell] = {}
        for point in itertools.product(map(drawable_link, links), *axes):
            cell = self._cell(*point)
            cells.setdefault(repr(cell.labels), cell)
        return tuple(cells.values())

    def _cell(
        self, link: Link, graph: str, p: str | float | None, M: str | float, T: int, n: int
    ) -> Cell:
        if not isinstance(graph, str) or graph not in FAMILIES:
            raise unknown_name("graph family", str(graph), FAMILIES)
        expected_comparisons(n, 0, T, self.repeats)
        if not FAMILIES[graph].needs_p:
            p = None
        elif p is None:
            raise InputError(f"A study on {graph} graphs needs p.")
        chance = None if p is None else at_size(str(p), n, "p")
        spread = at_size(str(M), n, "M")
        formulas = (None if p is None else str(p), str(M))
        return Cell(link, graph, int(n), chance, spread, int(T), self.repeats, *formulas)


def _listed(name: str, given: object) -> list[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return [given]
    if not (values := list(itertools.islice(given, MOST_CELLS + 1))):
        raise InputError(f"The study's list of {name} is empty.")
    return values


@functools.lru_cache(maxsize=256)
def link_identity(link: Link) -> str:
    """A user's link is known by its definition, wherever its file lies."""
    named = dataclasses.replace(link, source="").label
    if link.name in catalogue.NAMES and not link.source and drawable_link(named) == link:
        return named
    return f"{named}#{digest(f'{link.outcomes} {link.formulas}')[:8]}"


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"it is longer than {_MOST_BYTES:,} bytes")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML: {error}.") from error


def _beside(study_file: Path, link: object) -> object:
    """A link file is looked for from the study file's folder."""
    is_file = isinstance(link, str) and ".toml" in link.lower()
    return str(study_file.parent / str(link)) if is_file else link

"""What a study asks for: a grid of cells, how often to repeat each, and what to measure."""

import dataclasses
import functools
import itertools
import json
import math
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from chainproof.data import Trial, at_size, simulate
from chainproof.data.outcomes import drawable_link
from chainproof.data.sequences import InTermsOfN
from chainproof.data.simulation import Repeats, expected_comparisons, require_whole
from chainproof.errors import InputError, unknown_name
from chainproof.links import Link, catalogue
from chainproof.runtime.files import digest
from chainproof.runtime.progress import notices
from chainproof.studies.graph_sources import (
    GivenGraph,
    GraphSource,
    NamedFamily,
    graph_source,
    is_family,
    is_file,
    named_graphs,
)
from chainproof.studies.measurements import Measurement, SetSizes, named_measurements

V = TypeVar("V")
OneOrMore: TypeAlias = V | Sequence[V]

ERDOS_RENYI = NamedFamily("erdos-renyi")
MOST_CELLS = 10_000
MOST_REPLICATES = 1_000_000
_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Cell:
    """One point of the grid. `graph` names the `source`, and `p` is None if that takes none."""

    link: Link
    graph: str
    n: int
    p: float | None
    M: float
    T: int
    repeats: Repeats
    p_formula: str | None
    M_formula: str
    source: GraphSource
    # Set when a run starts, from `GraphFunction.sample`.
    sample: str = ""

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """All that the draws depend on. It names the cell in the store."""
        known_as = {"link": link_identity(self.link), "graph": self.source.identity + self.sample}
        return known_as | {name: getattr(self, name) for name in ("n", "p", "M", "T", "repeats")}

    @functools.cached_property
    def labels(self) -> dict[str, Any]:
        """The cell as it was typed."""
        typed = {"p": self.p_formula, "M": self.M_formula, "T": self.T}
        return {"link": self.settings["link"], "graph": self.graph, "n": self.n} | typed

    @functools.cached_property
    def comparisons(self) -> float:
        """About how many comparisons a replicate has."""
        return self.source.edges(self.n, self.p) * self.T

    def seed(self, study_seed: int, index: int) -> int:
        """A replicate's seed: 53 bits, which any reader of JSON keeps exactly."""
        settings = self.settings | {"graph": self.source.seed_name}
        text = json.dumps([study_seed, settings, index], sort_keys=True)
        return int(digest(text), 16) % 2**53

    def draw(self, seed: int) -> Trial:
        """The trial of the replicate that has this seed."""
        if self.source == ERDOS_RENYI:
            return simulate(self.link, self.n, self.p, self.M, seed, T=self.T, repeats=self.repeats)
        graph = self.source.draw(self.n, self.p, seed)
        if self.T > 1:
            graph = dataclasses.replace(graph, count=graph.counts * self.T)
        return simulate(self.link, M=self.M, seed=seed, graph=graph)


@dataclass(frozen=True, kw_only=True)
class Study:
    """Every combination of `link`, `graph`, `n`, `p`, `M` and `T`, drawn `replicates` times.

    `p` and `M` are numbers or formulas in n. A `graph` is a family such as "blocks:k=3", a file,
    anything that `graphs.as_graph` reads, or a function that makes one from any of the arguments
    n, p, seed and rng. `measure` lists built-in names and functions from a `Replicate` to a number
    or a vector. Both may be a mapping, which names them. `quantiles` are levels to report beside
    the quartiles. `tolerance` and `allow_local` are passed to `fit`.
    """

    link: OneOrMore[str | Path | Link]
    n: OneOrMore[int] | None = None
    p: "OneOrMore[InTermsOfN] | None" = None
    M: "OneOrMore[InTermsOfN]" = 1
    graph: Any = "erdos-renyi"
    T: OneOrMore[int] = 1
    repeats: Repeats = "binomial"
    replicates: int = 100
    seed: int = 0
    measure: OneOrMore[str | Measurement] | Mapping[str, str | Measurement] = ("sup_error",)
    quantiles: OneOrMore[float] = ()
    tolerance: float = 1e-6
    allow_local: bool = False

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0, 2**63 - 1)
        require_whole("replicates", self.replicates, 1, MOST_REPLICATES // len(self.cells))
        if not (isinstance(self.tolerance, float) and isinstance(self.allow_local, bool)):
            raise InputError("tolerance is a small number, and allow_local is true or false.")
        if not self.measurements:
            raise InputError("A study needs something to measure.")
        for level in self.levels:
            require_level(level)
        for sizes in (m for m in self.measurements.values() if isinstance(m, SetSizes)):
            for n, p in {(cell.n, 2 * max(cell.comparisons, 1) / cell.n**2) for cell in self.cells}:
                sizes.thresholds(n, p)

    @classmethod
    def from_toml(cls, path: str | Path, own: Mapping[str, Any] | None = None) -> "Study":
        """Read a file whose keys are the fields. It may name the functions in `own`.

        >>> _ = Path("small.toml").write_text('link = "bradley-terry"\\nn = 10\\np = 1')
        >>> Study.from_toml("small.toml").replicates
        100
        """
        keys = _read_toml(Path(path))
        known = [field.name for field in dataclasses.fields(cls)]
        for key in keys.keys() - set(known):
            raise unknown_name(f"key in {path}:", key, known)
        if "link" not in keys:
            raise InputError(f"{path} needs the key 'link'.")
        keys["link"] = [_beside(Path(path), link) for link in _listed("link", keys["link"])]
        if "measure" in keys:
            keys["measure"] = named_measurements(_listed("measure", keys["measure"]), own)
        if "graph" in keys:
            graphs = named_graphs(keys["graph"]).items()
            keys["graph"] = {name: _graph_in(Path(path), own or {}, item) for name, item in graphs}
        return cls(**keys)

    @functools.cached_property
    def levels(self) -> tuple[float, ...]:
        given: Any = self.quantiles
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        return tuple(given) if is_list else (given,)

    @functools.cached_property
    def measurements(self) -> dict[str, Measurement]:
        given = self.measure
        return named_measurements(
            given if isinstance(given, Mapping) else _listed("measure", given)
        )

    @functools.cached_property
    def cells(self) -> tuple[Cell, ...]:
        """The grid. Cells whose formulas give the same numbers share their replicates."""
        return self.cells_now()

    def cells_now(self) -> tuple[Cell, ...]:
        """As `cells`, with each graph, file and function read again: it may have been edited."""
        links, graphs, *axes = self._axes
        sources = [(name, graph_source(name, given)) for name, given in graphs]
        cells: dict[str, Cell] = {}
        for link, (name, source), *numbers in itertools.product(links, sources, *axes):
            cell = self._cell(link, name, source, *numbers)
            cells.setdefault(repr(cell.labels), cell)
        return tuple(cells.values())

    @functools.cached_property
    def _axes(self) -> list[list[Any]]:
        links, *axes = (_listed(name, getattr(self, name)) for name in ("link", "p", "M", "T", "n"))
        graphs = list(named_graphs(self.graph).items())
        if (size := math.prod(map(len, [links, graphs, *axes]))) > MOST_CELLS:
            raise InputError(f"A study has at most {MOST_CELLS:,} cells, not {size:,}.")
        return [list(map(drawable_link, links)), graphs, *axes]

    def _cell(
        self, link: Link, name: str, source: GraphSource, p: Any, M: Any, T: int, n: int | None
    ) -> Cell:
        needs_p = source.takes_p(is_given=p is not None)
        n = source.graph.n if isinstance(source, GivenGraph) else n
        if n is None or (needs_p and p is None):
            raise InputError(f"A study on {name} graphs needs {'n' if n is None else 'p'}.")
        expected_comparisons(n, 0, T, self.repeats)
        chance = at_size(str(p), n, "p") if needs_p else None
        # This refuses a family's bad settings.
        source.edges(n, chance)
        numbers = int(n), chance, at_size(str(M), n, "M"), int(T)
        return Cell(link, name, *numbers, self.repeats, str(p) if needs_p else None, str(M), source)


def require_level(level: float) -> None:
    if isinstance(level, bool) or not (isinstance(level, Real) and 0 <= level <= 1):
        raise InputError(f"A quantile's level lies from 0 to 1, such as 0.95, not {level!r}.")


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
    is_toml = isinstance(link, str) and ".toml" in link.lower()
    return str(study_file.parent / str(link)) if is_toml else link


def _graph_in(study_file: Path, own: Mapping[str, Any], given: object) -> object:
    """A name is a family's, or else a function's, or else that of a file beside the study's."""
    if not isinstance(given, str):
        return given
    if given in own and is_family(given):
        notices.warning("%s is the built-in family. To use your function, rename it.", given)
    elif given in own:
        return own[given]
    return study_file.parent / given if is_file(given, study_file.parent) else given

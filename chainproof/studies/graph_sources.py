"""Where a study's graphs come from: a family, one given graph, or a function of the user's."""

import functools
import hashlib
import inspect
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from chainproof.data import ComparisonGraph, read_edges
from chainproof.data.draws import substream
from chainproof.errors import InputError
from chainproof.graphs import FAMILIES, as_graph
from chainproof.graphs.families import family_at_size, uses_p
from chainproof.runtime.progress import notices
from chainproof.studies.fingerprints import fingerprint, generators_held, seeded
from chainproof.studies.parcels import pack_with_modules

# Apart from the streams of a simulation's scores and outcomes.
_STREAM = 101
_ARGUMENTS = ("n", "p", "seed", "rng")


@dataclass(frozen=True)
class NamedFamily:
    """`identity` names a source in the store, and `seed_name` goes into the replicates' seeds."""

    spec: str

    @property
    def identity(self) -> str:
        return "".join(self.spec.split())

    seed_name = identity

    def takes_p(self, is_given: bool) -> bool:
        return uses_p(self.spec)

    def edges(self, n: int, p: float | None) -> float:
        return family_at_size(self.spec, n, p).edges

    def draw(self, n: int, p: float | None, seed: int) -> ComparisonGraph:
        return family_at_size(self.spec, n, p).draw(seed)


@dataclass(frozen=True, eq=False)
class GivenGraph:
    """It is known by its subjects and rows, wherever they were read from."""

    graph: ComparisonGraph

    @functools.cached_property
    def identity(self) -> str:
        return f"graph#{_digest_of(self.graph)}"

    @property
    def seed_name(self) -> str:
        return self.identity

    def takes_p(self, is_given: bool) -> bool:
        return False

    def edges(self, n: int, p: float | None) -> float:
        return self.graph.total

    def draw(self, n: int, p: float | None, seed: int) -> ComparisonGraph:
        return self.graph


class GraphFunction:
    """It is known by its code. Its seeds follow its name, since code differs between Pythons."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.function, self.seed_name = function, name
        self.identity = f"{name}#{fingerprint(function)}"
        # For each argument that it takes, whether it must be given.
        self.arguments = _arguments_of(name, function)

    def takes_p(self, is_given: bool) -> bool:
        return "p" in self.arguments and (is_given or self.arguments["p"])

    def edges(self, n: int, p: float | None) -> float:
        return 2.0 * n if p is None else n * (n - 1) / 2 * p

    def draw(self, n: int, p: float | None, seed: int) -> ComparisonGraph:
        rng = np.random.default_rng(substream(seed, _STREAM))
        # Many libraries take seeds of 32 bits at most.
        offered = {"n": n, "p": p, "seed": int(rng.integers(2**32)), "rng": rng}
        given = {key: offered[key] for key in self.arguments if offered[key] is not None}
        with seeded(self._generators, f"graph {seed}"):
            graph = as_graph(self.function(**given))
        if graph.n != n:
            hint = " To keep idle ones, use ComparisonGraph.from_edges(edges, range(n))."
            made = f"{self.seed_name} made a graph of {graph.n:,} subjects for n = {n:,}."
            raise InputError(made + hint * (graph.n < n))
        return graph

    def sample(self, n: int, p: float | None) -> str:
        """The digest of one of its graphs. It shows what code cannot, such as an edited file."""
        try:
            first, second = (_digest_of(self.draw(n, p, seed=0)) for _ in range(2))
        except (Exception, SystemExit):
            # Replicates that fail likewise will say why.
            return ""
        if first != second:
            notices.warning(
                f"At n = {n:,}, {self.seed_name} does not draw from seed or rng alone, so its "
                "replicates cannot be drawn again."
            )
        return f"-{first}" if first == second else ""

    @functools.cached_property
    def _generators(self) -> list[Any]:
        return generators_held([self.function])

    @functools.cached_property
    def _parcel(self) -> bytes:
        return pack_with_modules(self.function)

    def __getstate__(self) -> dict[str, Any]:
        """Like a measurement, it travels with what it takes from the user's modules."""
        kept = ("seed_name", "identity", "arguments", "_parcel")
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, function=pickle.loads(state["_parcel"]))


GraphSource: TypeAlias = NamedFamily | GivenGraph | GraphFunction


def _digest_of(graph: ComparisonGraph) -> str:
    content = hashlib.sha256(repr(list(map(str, graph.subjects))).encode())
    for column in (graph.a, graph.b, graph.counts):
        content.update(column.astype("<f8").tobytes())
    return content.hexdigest()[:16]


def _arguments_of(name: str, function: Callable[..., Any]) -> dict[str, bool]:
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        raise InputError(f"Cannot tell which arguments {name} takes. Wrap it.") from None
    bound = function.keywords if isinstance(function, functools.partial) else {}
    arguments = {}
    for key, parameter in parameters.items():
        is_required = parameter.default is parameter.empty
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or key in bound:
            continue
        if key in _ARGUMENTS and parameter.kind is not parameter.POSITIONAL_ONLY:
            arguments[key] = is_required
        elif is_required:
            raise InputError(
                f"{name} needs the argument {key!r}, but a function that makes a graph is given "
                "only n, p, seed and rng, by name. Fix the others with functools.partial."
            )
    return arguments


def named_graphs(given: Any) -> dict[str, Any]:
    """One graph, a list of them or a mapping from names to them, as a mapping."""
    if isinstance(given, Mapping) and all(isinstance(key, str) for key in given):
        pairs = list(given.items())
    else:
        items = [given]
        # Graphs, matrices, frames and views of edges can be iterated over too.
        marks = ("is_multigraph", "tocoo", "columns", "keys", "lower")
        if isinstance(given, Iterable) and not any(hasattr(given, mark) for mark in marks):
            items = list(given)
            if items and _is_edge(items[0]):
                items = [items if isinstance(given, Iterator) else given]
        pairs = [(_name_of(item, number), item) for number, item in enumerate(items, 1)]
    if not pairs:
        raise InputError("The study's list of graph is empty.")
    named: dict[str, Any] = {}
    for name, item in pairs:
        earlier = named.setdefault(name, item)
        if earlier is not item and not (isinstance(item, str | Path) and earlier == item):
            raise InputError(f"Two graphs are called {name}. Name each: graph={{'name': graph}}.")
    return named


def _is_edge(item: object) -> bool:
    """A subject may be a tuple, as in a grid, so only a list is taken for a list of edges."""
    is_row = isinstance(item, list | np.ndarray) and all(map(np.isscalar, item))
    return is_row or isinstance(item, tuple)


def _name_of(item: object, number: int) -> str:
    if isinstance(item, str | Path):
        return str(item)
    name = getattr(item, "__name__", "")
    return name if name.isidentifier() else f"graph {number}"


def is_family(text: object) -> bool:
    return isinstance(text, str) and text.partition(":")[0].strip() in FAMILIES


def is_file(text: str, folder: Path = Path()) -> bool:
    """A word that names no file is taken for a misspelt family."""
    is_word = not set(text.partition(":")[0]) & set("./\\")
    return not is_family(text) and (not is_word or os.path.isfile(folder / text))


def graph_source(name: str, given: Any) -> GraphSource:
    """Read a file or a graph, or take a function's fingerprint, as it stands now."""
    if isinstance(given, str) and not (is_file(given) or given.startswith("example:")):
        return NamedFamily(given.strip().removesuffix(":").strip())
    if callable(given) and not isinstance(given, Iterable):
        return GraphFunction(name, given)
    graph = read_edges(given) if isinstance(given, str | Path) else as_graph(given)
    if (graph.counts % 1).any():
        raise InputError(f"To simulate on {name}, its counts of comparisons must be whole numbers.")
    return GivenGraph(graph)

"""The words of graph theory, for statements about every finite simple graph."""

import dis
import functools
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, ClassVar

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.indexed import (
    NOT_FOR_PYTHON,
    ForEvery,
    Indicator,
    as_statement,
    held_in_place,
)
from chainproof.expressions.terms import NONPOSITIVE, POSITIVE
from chainproof.prover.checker.statements import as_typed

# A function from one or more vertices to a number or a statement.
OfVertices = Callable[..., Any]


class Flags(sp.IndexedBase):
    """An array over the vertices, of which it matters only where it is above 0."""

    phrases: ClassVar = {POSITIVE: "{0} in {name}", NONPOSITIVE: "{0} not in {name}"}

    @property
    def axioms(self) -> list[sp.Basic]:
        return []

    def described(self, places: list[list[int]]) -> tuple[str, list[Any]]:
        """Its name and its members in a witness, given where it is above 0."""
        return str(self.label), [i for (i,) in places]


class Edges(Flags):
    phrases: ClassVar = {POSITIVE: "{0} ~ {1}", NONPOSITIVE: "not {0} ~ {1}"}

    @property
    def axioms(self) -> list[sp.Basic]:
        graph = AnyGraph(self.shape[0])
        return [
            graph.every(lambda i: self[i, i] <= 0),
            graph.every(lambda i, j: sp.Eq(self[i, j], self[j, i], evaluate=False)),
        ]

    def described(self, places: list[list[int]]) -> tuple[str, list[Any]]:
        return "edges", [[i, j] for i, j in places if i < j]


class _Vertex(sp.Dummy):
    """The argument of a function of vertices."""

    last: sp.Expr | None = None


class _Some(sp.Not):
    def __bool__(self) -> bool:
        raise InputError(NOT_FOR_PYTHON)


@dataclass(frozen=True)
class VertexSet:
    """Combine sets with `&`, `|`, `-` and `~`. `S <= T` is the statement that T contains S."""

    graph: "AnyGraph"
    admits: Callable[[Any], sp.Basic]

    def has(self, i: Any) -> sp.Basic:
        """That i is a vertex, and a member."""
        return sp.And(*self.graph.vertex_conditions(i), self.admits(i))

    def __and__(self, other: "VertexSet") -> "VertexSet":
        return VertexSet(self.graph, lambda j: sp.And(self.has(j), _as_set(other).has(j)))

    def __or__(self, other: "VertexSet") -> "VertexSet":
        return VertexSet(self.graph, lambda j: sp.Or(self.has(j), _as_set(other).has(j)))

    def __invert__(self) -> "VertexSet":
        return VertexSet(self.graph, lambda j: sp.Not(self.has(j)))

    def __sub__(self, other: "VertexSet") -> "VertexSet":
        return self & ~_as_set(other)

    def __le__(self, other: "VertexSet") -> sp.Basic:
        return self.graph.every(lambda j: _as_set(other).has(j), among=self)

    def __bool__(self) -> bool:
        raise InputError(NOT_FOR_PYTHON)

    def __iter__(self) -> Any:
        raise InputError("The members of a set are unknown. Use S.has(i), G.every or G.sum.")

    @property
    def size(self) -> sp.Expr:
        return self.graph.count(lambda j: self.has(j))

    @property
    def volume(self) -> sp.Expr:
        """The sum of its members' degrees."""
        return self.graph.sum(lambda i: self.graph.degree(i), over=self)


@dataclass(frozen=True)
class AnyGraph:
    """An unknown simple graph on the vertices 1 to n, where n is at least 1.

    Each call makes another graph, and two with the same n have the same vertices.
    A statement in its words is an ordinary argument of `prove`. A function of vertices, as in
    `lambda i, j: ...`, stands for each vertex or each ordered pair in turn.

    >>> from chainproof.symbolic import prove
    >>> G = AnyGraph()
    >>> S = G.subset("S")
    >>> prove(G.cut(S) <= S.volume).status.value
    'proved'
    >>> prove(G.cut(S) <= S.size).witness["n"]
    3
    """

    n: sp.Symbol = sp.Symbol("n", integer=True, positive=True)  # noqa: RUF009
    _label: sp.Dummy = field(default_factory=lambda: sp.Dummy("A", real=True), repr=False)

    def __post_init__(self) -> None:
        n = as_typed(self.n)
        if not (getattr(n, "is_integer", None) and n.is_positive):
            raise InputError("Give n as a whole number above 0, or a symbol that is declared so.")

    def adjacent(self, i: Any, j: Any) -> sp.Basic:
        joined = Edges(self._label, shape=(self.n, self.n))[i, j] > 0
        return sp.And(*self.vertex_conditions(i), *self.vertex_conditions(j), joined)

    def vertex_conditions(self, i: Any) -> list[sp.Basic]:
        """What makes i a vertex. Nothing, if a word such as `every` runs it over as many."""
        if isinstance(i := sp.sympify(i, strict=True), _Vertex) and i.last == self.n:
            return []
        return [i >= 1, i <= self.n, *([] if i.is_integer else [sp.Eq(sp.floor(i), i)])]

    def subset(self, name: str) -> VertexSet:
        """An unknown set of vertices."""
        members = Flags(name, shape=(self.n,), real=True)
        return VertexSet(self, lambda j: members[j] > 0)

    def where(self, statement: OfVertices) -> VertexSet:
        """The vertices at which a statement holds."""
        if len(_vertices(statement, self.n)) != 1:
            raise InputError("A set is given by a function of one vertex.")
        return VertexSet(self, lambda j: as_statement(statement(j)))

    def neighbours(self, i: Any) -> VertexSet:
        return VertexSet(self, lambda j: self.adjacent(i, j))

    def neighbourhood(self, members: VertexSet) -> VertexSet:
        """A set together with its members' neighbours."""
        return _as_set(members) | self.where(lambda j: (members & self.neighbours(j)).size > 0)

    def degree(self, i: Any) -> sp.Expr:
        return self.neighbours(i).size

    def cut(self, members: VertexSet) -> sp.Expr:
        """The number of edges that leave a set."""
        return self.sum(lambda i: (self.neighbours(i) - members).size, over=members)

    @property
    def edges(self) -> sp.Expr:
        """The number of edges."""
        return self.sum_over_edges(lambda i, j: 1)

    def sum_over_edges(self, term: OfVertices) -> sp.Expr:
        """Each edge counts once, with its lower end first."""
        if len(_vertices(term, self.n)) != 2:
            raise InputError("A sum over the edges takes a function of two vertices.")
        return self.sum(lambda i, j: Indicator(self.adjacent(i, j) & (i < j), term(i, j)))

    def count(self, statement: OfVertices) -> sp.Expr:
        vertices = _vertices(statement, self.n)
        return self._over(vertices, Indicator(statement(*vertices)))

    def sum(self, term: OfVertices, over: VertexSet | None = None) -> sp.Expr:
        vertices = _vertices(term, self.n)
        if not isinstance(body := sp.sympify(term(*vertices), strict=True), sp.Expr):
            raise InputError("A sum adds numbers. Count a statement with G.count or Indicator.")
        if over is not None:
            body = Indicator(sp.And(*map(_as_set(over).has, vertices)), body)
        return self._over(vertices, body)

    def _over(self, vertices: Sequence[sp.Dummy], body: sp.Expr) -> sp.Expr:
        return sp.Sum(held_in_place(body), *((v, 1, self.n) for v in vertices[::-1]))

    def every(self, statement: OfVertices, among: VertexSet | None = None) -> sp.Basic:
        vertices = _vertices(statement, self.n)
        body = as_statement(statement(*vertices))
        if among is not None:
            body = sp.Implies(sp.And(*map(_as_set(among).has, vertices)), body)
        return functools.reduce(lambda b, v: ForEvery(b, (v, 1, self.n)), vertices[::-1], body)

    def some(self, statement: OfVertices, among: VertexSet | None = None) -> sp.Basic:
        negated = functools.wraps(statement)(
            lambda *vertices: sp.Not(as_statement(statement(*vertices)))
        )
        return _Some(self.every(negated, among))


def _as_set(given: Any) -> VertexSet:
    if not isinstance(given, VertexSet):
        raise InputError(
            f"Expected a set such as G.subset or G.where gives, not {str(given)[:40]}."
        )
    return given


def _asks_python(code: CodeType | None) -> bool:
    """Sympy's objects answer these by their looks, and give no sign of it."""
    for step in dis.get_instructions(code) if code else ():
        is_equality = step.opname == "COMPARE_OP" and step.argval in ("==", "!=")
        if is_equality or re.search("_IF_(TRUE|FALSE)|UNARY_NOT", step.opname):
            return True
        if isinstance(step.argval, CodeType) and _asks_python(step.argval):
            return True
    return False


def _vertices(function: OfVertices, n: sp.Expr) -> list[sp.Dummy]:
    if isinstance(function, sp.Basic) or not callable(function):
        raise InputError(
            f"Expected a function of vertices, such as lambda j: e[j], not {function}."
        )
    if _asks_python(getattr(inspect.unwrap(function), "__code__", None)):
        raise InputError(NOT_FOR_PYTHON)
    parameters = inspect.signature(function).parameters.values()
    vertices = [_Vertex(p.name, integer=True) for p in parameters if p.default is p.empty]
    for vertex in vertices:
        vertex.last = n
    return vertices

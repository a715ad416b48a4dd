"""Terms: the one form in which a formula is differentiated, evaluated and reasoned about.

A term is a real function that may have no value at some points. Building one does exact rational
arithmetic and nothing else, so a term never gains a value: 0 log(0) stays without one.
Equal terms are the same object.

    number, variable       a leaf; `value` is the fraction, or a `Name`
    add, multiply          any number of arguments
    power                  one argument, to the whole power `value`
    call                   the primitive function that `value` names
    cases                  (test, below, at, above): the branch that the sign of the test selects
    sum, integral          (body, low, high), over the variable `value`
    entry, test, all, not, every      arrays and formulas, which `logic` describes
    infinity               only as the end of a range; `value` is 1 or -1
    undefined              has no value
    unknown                may have a value, of which nothing is known; two of them may differ
"""

import functools
import math
import weakref
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

TOTALS = ("sum", "integral")
BINDERS = (*TOTALS, "every")
FORMULAS = ("test", "all", "not", "every")
_MOST_FOLDED_BITS = 2**17

# The signs that a term may take.
Signs = frozenset[int]
ZERO, POSITIVE, NEGATIVE = Signs({0}), Signs({1}), Signs({-1})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
ANY_SIGN = NONZERO | ZERO


class OutOfReachError(Exception):
    """A method does not apply to a term. Nothing follows about the term."""


class UnsupportedError(OutOfReachError):
    """An expression uses something outside the table of functions, which the message names."""


class Name(NamedTuple):
    """`owner` tells apart variables that print alike. A `whole` one takes whole numbers only.

    A user's variable is owned by its sympy symbol, and a fresh one by a new object. A string or a
    tuple marks one that the checker keeps for itself, which no step of a proof may mention.
    """

    text: str
    whole: bool
    owner: Hashable


class Term:
    __slots__ = ("__weakref__", "args", "free", "kinds", "op", "rank", "value")
    op: str
    args: tuple["Term", ...]
    value: Any
    # The variables in it, and every op and function name.
    free: frozenset["Term"]
    kinds: frozenset[str]
    # Its size and a checksum: an order of terms that is the same in every run.
    rank: tuple[int, int]

    def __add__(self, other: "Operand") -> "Term":
        return add(self, as_term(other))

    def __radd__(self, other: "Operand") -> "Term":
        return add(as_term(other), self)

    def __sub__(self, other: "Operand") -> "Term":
        return add(self, -as_term(other))

    def __rsub__(self, other: "Operand") -> "Term":
        return add(as_term(other), -self)

    def __neg__(self) -> "Term":
        return infinity(-self.value) if self.op == "infinity" else multiply(MINUS_ONE, self)

    def __mul__(self, other: "Operand") -> "Term":
        return multiply(self, as_term(other))

    __rmul__ = __mul__

    def __truediv__(self, other: "Operand") -> "Term":
        return multiply(self, power(as_term(other), -1))

    def __rtruediv__(self, other: "Operand") -> "Term":
        return multiply(as_term(other), power(self, -1))

    def __pow__(self, exponent: int) -> "Term":
        return power(self, exponent)

    def __repr__(self) -> str:
        from chainproof.expressions.printing import text

        return text(self)


Operand: TypeAlias = Term | int | fmpq
Point: TypeAlias = Mapping[Term, Term]


class Condition(NamedTuple):
    """It holds where the term has a value, with one of these signs."""

    term: Term
    signs: Signs


_terms: "weakref.WeakValueDictionary[Hashable, Term]" = weakref.WeakValueDictionary()
# The fewest and the most arguments of each op.
_ARGUMENTS = {
    **dict.fromkeys(("number", "variable", "infinity", "undefined", "unknown"), (0, 0)),
    **dict.fromkeys(("power", "not", "test"), (1, 1)),
    **dict.fromkeys(BINDERS, (3, 3)),
    "cases": (4, 4),
    **dict.fromkeys(("add", "multiply"), (2, math.inf)),
    **dict.fromkeys(("call", "entry", "all"), (0, math.inf)),
}
# The same few terms are built again and again.
_shared = functools.lru_cache(maxsize=2**15)


def _is_a_form(op: str, arguments: int, value: Any) -> bool:
    """The checker's rules are sound for these forms, and have not been written for any other."""
    fewest, most = _ARGUMENTS.get(op, (1, 0))
    if op == "power" and (type(value) is not int or value in (0, 1)):
        return False
    return fewest <= arguments <= most and (op != "infinity" or value in (1, -1))


def node_of(op: str, args: tuple[Term, ...] = (), value: Any = None) -> Term:
    """The one term of this form, with nothing worked out."""
    key = (op, args, (value.p, value.q) if op == "number" else value)
    if (known := _terms.get(key)) is not None:
        return known
    if not _is_a_form(op, len(args), value):
        raise OutOfReachError
    term = Term()
    term.op, term.args, term.value = op, args, value
    term.kinds = _union(frozenset([value if op == "call" else op]), *[a.kinds for a in args])
    term.free = frozenset([term]) if op == "variable" else _union(*[a.free for a in args])
    if op in BINDERS:
        term.free = (args[0].free - {value}) | args[1].free | args[2].free
    label = value.text if op in ("variable", "entry") else value if op == "call" else op
    # Python refuses to print a whole number of thousands of digits.
    label = str(value) if op == "power" and abs(value) < 2**64 else label
    checksum = hash(key[2]) if op == "number" else zlib.crc32(label.encode(errors="replace"))
    term.rank = 1 + sum([a.rank[0] for a in args]), hash((checksum, *[a.rank[1] for a in args]))
    return _terms.setdefault(key, term)


@_shared
def _union(*sets: frozenset[Any]) -> frozenset[Any]:
    return frozenset().union(*sets)


def number(value: int | fmpq, denominator: int = 1) -> Term:
    if type(value) is int and denominator == 1:
        return _fraction(value, 1)
    fraction = fmpq(value) if denominator == 1 else fmpq(value) / denominator
    return _fraction(int(fraction.p), int(fraction.q))


@_shared
def _fraction(top: int, bottom: int) -> Term:
    return node_of("number", (), fmpq(top, bottom))


def float_term(value: float) -> Term:
    """The exact binary value of a float."""
    return number(fmpq(*value.as_integer_ratio()))


def as_term(operand: Operand) -> Term:
    return operand if isinstance(operand, Term) else number(operand)


def variable(text: str, whole: bool = False, owner: Hashable = None) -> Term:
    return node_of("variable", (), Name(text, whole, owner))


def fresh(text: str, whole: bool = False) -> Term:
    """A variable that no other term has."""
    return variable(text, whole, object())


def infinity(sign: int) -> Term:
    return node_of("infinity", (), sign)


NOUGHT, ONE, MINUS_ONE = number(0), number(1), number(-1)
INFINITY, UNDEFINED, UNKNOWN = infinity(1), node_of("undefined"), node_of("unknown")


@_shared
def add(*terms: Term) -> Term:
    constant = sum([t.value for t in terms if t.op == "number"], fmpq(0))
    rest = [t for t in terms if t.op != "number"]
    if constant != 0 or not rest:
        rest.append(number(constant))
    return rest[0] if len(rest) == 1 else node_of("add", tuple(rest))


@_shared
def multiply(*terms: Term) -> Term:
    constant, rest = fmpq(1), []
    for term in terms:
        for factor in factors(term):
            if factor.op == "number":
                constant *= factor.value
            else:
                rest.append(factor)
    if constant != 1 or not rest:
        rest.insert(0, number(constant))
    return rest[0] if len(rest) == 1 else node_of("multiply", tuple(rest))


@_shared
def power(base: Term, exponent: int) -> Term:
    if exponent in (0, 1):
        return base if exponent else ONE + NOUGHT * base
    if base is NOUGHT and exponent < 0:
        return UNDEFINED
    if base.op == "number" and base.value.height_bits() * abs(exponent) < _MOST_FOLDED_BITS:
        return number(base.value**exponent)
    if base.op == "multiply":
        return multiply(*(power(factor, exponent) for factor in base.args))
    if base.op == "power" and max(base.value, exponent) > 0:
        return power(base.args[0], base.value * exponent)
    return node_of("power", (base,), exponent)


def call(name: str, *arguments: Operand) -> Term:
    return node_of("call", tuple(map(as_term, arguments)), name)


def cases(test: Term, below: Operand, at: Operand, above: Operand) -> Term:
    branches = tuple(map(as_term, (below, at, above)))
    if test.op == "number":
        return branches[sign_of(test.value) + 1]
    return node_of("cases", (test, *branches))


def total(body: Term, index: Term, low: Term, high: Term) -> Term:
    """The sum over a whole variable, or the integral over a real one."""
    return binding(TOTALS[not index.value.whole], body, index, low, high)


def binding(op: str, body: Term, index: Term, low: Term, high: Term) -> Term:
    whole = index.value.whole
    # Named by its depth, the variable is the same in equal totals, and differs from those inside.
    bound = variable("k" if whole else "s", whole, ("depth", _depth(body)))
    return node_of(op, (substitute(body, {index: bound}), low, high), bound)


def _depth(term: Term) -> int:
    inner = (node for node in tape(term) if node.op in BINDERS)
    return max((max(n.value.value.owner[1] + 1, *map(_depth, n.args)) for n in inner), default=0)


def opened(node: Term) -> tuple[Term, Term, Term, Term]:
    """The arguments that `total` would take to build a node, with a fresh variable."""
    index = fresh(node.value.value.text, node.value.value.whole)
    return substitute(node.args[0], {node.value: index}), index, node.args[1], node.args[2]


def rebuilt(node: Term, args: Iterable[Term]) -> Term:
    """The node's operation on other arguments."""
    args = tuple(args)
    if args == node.args:
        return node
    match node.op:
        case "add":
            return add(*args)
        case "multiply":
            return multiply(*args)
        case "power":
            return power(args[0], node.value)
        case "cases":
            return cases(*args)
    return node_of(node.op, args, node.value)


def substitute(term: Term, point: Point) -> Term:
    """Put terms in for variables, all at once."""
    done = dict(point)

    def visit(node: Term) -> Term:
        if node.free.isdisjoint(point):
            return node
        if node not in done:
            if node.op in BINDERS and node.value in point:
                raise OutOfReachError
            done[node] = rebuilt(node, map(visit, node.args))
        return done[node]

    return visit(term)


def rewritten(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply `change` to every node, from the leaves up."""

    @functools.cache
    def visit(node: Term) -> Term:
        if node.op in BINDERS:
            body, index, low, high = opened(node)
            return change(binding(node.op, visit(body), index, visit(low), visit(high)))
        return change(rebuilt(node, map(visit, node.args)))

    return visit(term)


@functools.lru_cache(maxsize=4096)
def tape(*outputs: Term) -> tuple[Term, ...]:
    """Every node, each after its arguments. The body of a total is not entered."""
    done: dict[Term, None] = {}

    def visit(node: Term) -> None:
        if node not in done:
            for argument in () if node.op in BINDERS else node.args:
                visit(argument)
            done[node] = None

    for output in outputs:
        visit(output)
    return tuple(done)


def factors(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "multiply" else (term,)


def summands(term: Term) -> list[Term]:
    return [part for a in term.args for part in summands(a)] if term.op == "add" else [term]


def is_call(term: Term, name: str) -> bool:
    return term.op == "call" and term.value == name


def is_whole(term: Term) -> bool:
    """Whether the term's form shows that it takes whole numbers only."""
    if term.op in ("add", "multiply") or (term.op == "power" and term.value > 0):
        return all(map(is_whole, term.args))
    if term.op in ("variable", "entry"):
        return term.value.whole
    if term.op in FORMULAS or (term.op == "sum" and term.args[0].op in FORMULAS):
        return True
    return is_call(term, "floor") or (term.op == "number" and term.value.q == 1)


def in_order(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: term.rank)


def sign_of(value: fmpq | int) -> int:
    return (value > 0) - (value < 0)


def times(*each: Signs) -> Signs:
    """The signs that a product may take."""
    found = POSITIVE
    for signs in each:
        found = Signs(a * b for a in found for b in signs)
    return found

"""Read a typed formula into sympy. The text is parsed against an allow-list and never run."""

import ast
import itertools
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from functools import partial

import sympy as sp

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.arithmetic import MAX_DIGITS, build, substitute
from chainproof.expressions.translation import decimal_of

MAX_LENGTH = 10_000
MAX_DEPTH = 40
MAX_TERMS = 201

CONSTANTS = {"pi": sp.pi, "E": sp.E, "e": sp.E}


def logistic(z: sp.Expr) -> sp.Expr:
    """The logistic distribution function."""
    return 1 / (1 + build(sp.exp, -z))


def Phi(z: sp.Expr) -> sp.Expr:
    """The standard normal distribution function."""
    return (1 + sp.erf(z / sp.sqrt(2))) / 2


_OF_ONE: dict[str, Callable[..., sp.Expr]] = {
    **{
        function.__name__: function
        for function in (
            *(sp.exp, sp.log, sp.Abs, sp.sign, sp.erf, sp.erfc, sp.gamma, sp.loggamma),
            *(sp.factorial, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan),
            *(sp.sinh, sp.cosh, sp.tanh, sp.asinh, sp.acosh, sp.atanh, logistic, Phi),
        )
    },
    "abs": sp.Abs,
    "ln": sp.log,
    "sqrt": lambda z: build(sp.Pow, z, sp.S.Half),
    "sech": lambda z: 1 / sp.cosh(z),
    "coth": lambda z: 1 / sp.tanh(z),
    "Heaviside": lambda z: (1 + sp.sign(z)) / 2,
}
_OF_TWO: dict[str, Callable[..., sp.Expr]] = {
    "besseli": sp.besseli,
    "binomial": sp.binomial,
}
_OF_SEVERAL = {"Min": sp.Min, "Max": sp.Max, "min": sp.Min, "max": sp.Max}
_BY_ARGUMENT_COUNT = ((_OF_ONE, range(1, 2)), (_OF_TWO, range(2, 3)), (_OF_SEVERAL, range(2, 9)))
FUNCTIONS = (*_OF_ONE, *_OF_TWO, *_OF_SEVERAL, "Piecewise", "Sum")

_RELATIONS = {
    ast.Lt: sp.Lt,
    ast.LtE: sp.Le,
    ast.Gt: sp.Gt,
    ast.GtE: sp.Ge,
    ast.Eq: sp.Eq,
    ast.NotEq: sp.Ne,
}
_NAMED_RELATIONS = {"Eq": sp.Eq, "Ne": sp.Ne}

# Python's parser reserves `lambda`, a common name of a parameter. It is shown a word as long.
_LAMBDA = "lambd_"


def parse_formula(text: str, symbols: Iterable[sp.Symbol] | Mapping[str, sp.Expr] = ()) -> sp.Expr:
    """Read `text` as an exact sympy expression, without running it.

    It may use the `symbols`, which are a list, or a mapping from names to what they stand for.

    >>> parse_formula("0.1 * n^2", [sp.Symbol("n")])
    n**2/10
    """
    names = dict(symbols) if isinstance(symbols, Mapping) else {str(s): s for s in symbols}
    if "lambda" in names:
        names.setdefault("λ", names["lambda"])
    elif "λ" in names:
        names["lambda"] = names["λ"]
    try:
        source, tree = _syntax_tree(text)
        return _Reader(source, CONSTANTS | names).value(tree)
    except InputError as error:
        cause = str(error)
    except (ArithmeticError, TypeError, ValueError, NotImplementedError):
        cause = "a part of it is undefined or not real"
    shown = text if len(text) <= 60 else text[:57] + "..."
    ending = "" if cause.endswith((".", "?")) else "."
    raise InputError(f"Cannot read the formula {shown!r}: {cause}{ending}")


def _syntax_tree(text: str) -> tuple[bytes, ast.expr]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH} characters")
    if not text.strip():
        raise InputError("it is empty")
    if stray := re.search(r"[^\w\s.,()+\-*/^<>=!&|]", text):
        raise InputError(f"the character {stray[0]!r} is not allowed")
    source = " ".join(text.split()).replace("^", "**")
    try:
        with warnings.catch_warnings(action="ignore"):
            return source.encode(), ast.parse(
                re.sub(r"\blambda\b", _LAMBDA, source), mode="eval"
            ).body
    except SyntaxError as error:
        if "too many nested" not in error.msg:
            raise InputError(f"{error.msg.split('.')[0]}. Write products with *") from None
    except (RecursionError, MemoryError):
        pass
    raise InputError(f"it is nested more than {MAX_DEPTH} deep, or has thousands of terms")


class _Reader:
    """Turns the allowed nodes of a syntax tree into sympy, one level of nesting at a time."""

    def __init__(self, source: bytes, names: Mapping[str, sp.Expr], depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        self.source, self.names, self.depth = source, names, depth

    def deeper(self, **names: sp.Expr) -> "_Reader":
        return _Reader(self.source, {**self.names, **names}, self.depth + 1)

    def text(self, node: ast.expr) -> str:
        return self.source[node.col_offset : node.end_col_offset].decode()

    def value(self, node: ast.expr) -> sp.Expr:
        inner = self.deeper().value
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return _exact_number(self.text(node))
            case ast.Name():
                # As typed first, since Python's parser merges letters that look alike.
                for name in (self.text(node), node.id):
                    if name in self.names:
                        return self.names[name]
                raise unknown_name("symbol", self.text(node), self.names)
            case ast.UnaryOp(op=ast.USub()):
                return -inner(node.operand)
            case ast.UnaryOp(op=ast.UAdd()):
                return inner(node.operand)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = _chain(node, ast.Add, ast.Sub)
                return build(sp.Add, *(-inner(t) if minus else inner(t) for minus, t in terms))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                factors = _chain(node, ast.Mult, ast.Div)
                return build(sp.Mul, *(1 / inner(f) if over else inner(f) for over, f in factors))
            case ast.BinOp(op=ast.Pow()):
                return build(sp.Pow, inner(node.left), inner(node.right))
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self.deeper().call(name, node.args)
        raise InputError(f"{self.text(node)[:40]!r} is not arithmetic")

    def call(self, name: str, arguments: list[ast.expr]) -> sp.Expr:
        if name == "Piecewise":
            return self.piecewise(arguments)
        if name == "Sum":
            return self.sum(arguments)
        for functions, counts in _BY_ARGUMENT_COUNT:
            if name in functions and len(arguments) in counts:
                return build(functions[name], *map(self.value, arguments))
            if name in functions:
                wanted = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
                raise InputError(f"{name} takes {wanted} argument(s), not {len(arguments)}")
        raise unknown_name("function", name, FUNCTIONS)

    def piecewise(self, arguments: list[ast.expr]) -> sp.Expr:
        branches = []
        for argument in arguments:
            match argument:
                case ast.Tuple(elts=[value, condition]):
                    branches.append((self.value(value), self.condition(condition)))
                case _:
                    raise InputError("Piecewise takes pairs (value, condition)")
        if not branches:
            raise InputError("Piecewise takes pairs (value, condition)")
        return build(sp.Piecewise, *branches)

    def condition(self, node: ast.expr) -> sp.Basic:
        inner = self.deeper()
        match node:
            case ast.Constant(value=True):
                return sp.true
            case ast.Compare() if all(type(op) in _RELATIONS for op in node.ops):
                sides = itertools.pairwise(map(inner.side, [node.left, *node.comparators]))
                relations = (_RELATIONS[type(op)] for op in node.ops)
                return sp.And(
                    *(build(holds, *pair) for holds, pair in zip(relations, sides, strict=True))
                )
            case ast.Call(func=ast.Name(id=name), args=[left, right]) if name in _NAMED_RELATIONS:
                return build(_NAMED_RELATIONS[name], inner.side(left), inner.side(right))
            case ast.BoolOp():
                join = sp.And if isinstance(node.op, ast.And) else sp.Or
                return join(*map(inner.condition, node.values))
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                join = sp.And if isinstance(node.op, ast.BitAnd) else sp.Or
                return join(inner.condition(node.left), inner.condition(node.right))
        raise InputError(f"{self.text(node)[:40]!r} is not a condition")

    def side(self, node: ast.expr) -> sp.Expr:
        side = self.value(node)
        if side.has(sp.Piecewise, sp.Sum):
            raise InputError("a condition cannot hold a Piecewise or an infinite Sum")
        return side

    def sum(self, arguments: list[ast.expr]) -> sp.Expr:
        match arguments:
            case [body, ast.Tuple(elts=[ast.Name() as letter, first, last])]:
                index = sp.Symbol(name := self.text(letter), integer=True)
            case _:
                raise InputError("write a sum as Sum(term, (k, first, last))")
        if name in self.names:
            raise InputError(f"the index {name!r} of a Sum is already in use")
        term = _Reader(self.source, {**self.names, name: index}, self.depth).value(body)
        return summed(term, index, self.limit(first), self.limit(last))

    def limit(self, node: ast.expr) -> sp.Expr:
        limit = {"oo": sp.oo, "-oo": -sp.oo}.get(self.text(node)) or self.value(node)
        if not (limit.is_Integer or limit.is_infinite):
            raise InputError("the limits of a Sum are whole numbers, -oo or oo")
        return limit


def summed(term: sp.Expr, index: sp.Symbol, first: sp.Expr, last: sp.Expr) -> sp.Expr:
    """A finite sum written out, or an infinite one as a `Sum`."""
    if first > last or first is sp.oo or last is -sp.oo:
        raise InputError("the limits of a Sum must ascend")
    if first.is_infinite or last.is_infinite:
        if term.has(sp.Sum):
            raise InputError("infinite sums cannot be nested")
        return sp.Sum(term, (index, first, last))
    count = last - first + 1
    if count > MAX_TERMS or count * sum(1 for _ in sp.preorder_traversal(term)) > MAX_LENGTH:
        raise InputError(f"a finite Sum has at most {MAX_TERMS} terms and {MAX_LENGTH} parts")
    at = partial(substitute, term)
    return build(sp.Add, *(at({index: sp.Integer(k)}) for k in range(first, last + 1)))


def _chain(
    node: ast.expr, plain: type[ast.operator], inverse: type[ast.operator]
) -> list[tuple[bool, ast.expr]]:
    """The operands of a - b + c or a / b * c, each marked if it is inverted."""
    operands = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, plain | inverse):
        operands.append((isinstance(node.op, inverse), node.right))
        node = node.left
    return [(False, node), *reversed(operands)]


def _exact_number(text: str) -> sp.Rational:
    if text[:2].lower() in ("0x", "0o", "0b"):
        raise InputError(f"{text[:40]} is not a decimal number")
    number = Decimal(text)
    if len(text) > MAX_DIGITS or abs(number.adjusted()) > MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS} digits")
    return sp.Rational(*number.as_integer_ratio())


def as_formula(formula: str | float | sp.Expr, symbols: Collection[sp.Symbol] = ()) -> sp.Expr:
    """Text, a number or a sympy expression, as an exact expression in exactly these symbols.

    A user's own `Symbol("y")` is matched by name, and a float is read as the decimal it prints.
    """
    if isinstance(formula, sp.Basic):
        formula = formula.xreplace({part: decimal_of(part) for part in formula.atoms(sp.Float)})
        # Euler's number prints as E, which may be the name of a parameter.
        if "E" in map(str, symbols):
            formula = formula.xreplace({sp.E: sp.Symbol("exp(1)")})
    return parse_formula(str(formula), symbols)

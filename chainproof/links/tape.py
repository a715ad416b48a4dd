"""Expressions as a straight-line program with shared steps, which can be differentiated.

Differentiating here takes microseconds a step. sympy takes milliseconds, and its results are
rearranged in ways that cancel.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import sympy as sp

from chainproof.errors import InputError
from chainproof.links.functions import FUNCTIONS


class Op(IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    NEGATE = 4
    IF_NEGATIVE = 5
    IF_ZERO = 6
    CONSTANT = 7
    VARIABLE = 8
    CALL = 9
    SERIES = 10


class Step(NamedTuple):
    """`detail` is a constant's value, a variable's or function's name, or an infinite `Sum`."""

    op: Op
    inputs: tuple[int, ...] = ()
    detail: sp.Expr | str | None = None


class Tape:
    """A growing list of steps. A step is known by its position, and comes after its inputs."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.variables: list[frozenset[str]] = []
        self._positions: dict[Step, int] = {}
        self._recorded: dict[sp.Basic, int] = {}
        self._slopes: dict[tuple[int, str], int] = {}
        self.zero, self.one, self.undefined = map(self.record, (sp.S.Zero, sp.S.One, sp.nan))

    def record(self, expression: sp.Expr) -> int:
        """The step that computes `expression`."""
        return self._lower(expression, self._recorded)

    def needed_for(self, outputs: Iterable[int], given: Iterable[int] = ()) -> list[int]:
        """The steps on which `outputs` depend, in order, short of those `given`."""
        stop = set(given)
        found, waiting = set(), list(outputs)
        while waiting:
            position = waiting.pop()
            if position not in found and position not in stop:
                found.add(position)
                waiting.extend(self.steps[position].inputs)
        return sorted(found)

    def derivative(self, output: int, variable: str) -> int:
        """The step that computes the partial derivative of `output`."""
        if (output, variable) not in self._slopes:
            for position in self.needed_for([output]):
                if (position, variable) not in self._slopes:
                    self._slopes[position, variable] = self._slope(position, variable)
        return self._slopes[output, variable]

    def _step(self, op: Op, *inputs: int, detail: sp.Expr | str | None = None) -> int:
        step = Step(op, inputs, detail)
        if step not in self._positions:
            own = [str(detail)] if op is Op.VARIABLE else []
            self._positions[step] = len(self.steps)
            self.steps.append(step)
            self.variables.append(frozenset(own).union(*(self.variables[i] for i in inputs)))
        return self._positions[step]

    def _add(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return b if a == self.zero else a
        for kept, negated in ((a, b), (b, a)):
            if self.steps[negated].op is Op.NEGATE:
                other = self._negate(negated)
                return self.zero if kept == other else self._step(Op.SUBTRACT, kept, other)
        return self._step(Op.ADD, *sorted((a, b)))

    def _negate(self, a: int) -> int:
        if self.steps[a].op is Op.NEGATE:
            return self.steps[a].inputs[0]
        return a if a == self.zero else self._step(Op.NEGATE, a)

    def _multiply(self, a: int, b: int) -> int:
        if self.zero in (a, b):
            return self.zero
        if self.one in (a, b):
            return b if a == self.one else a
        for kept, negated in ((a, b), (b, a)):
            if self.steps[negated].op is Op.NEGATE:
                return self._negate(self._multiply(kept, self._negate(negated)))
        return self._step(Op.MULTIPLY, *sorted((a, b)))

    def _divide(self, a: int, b: int) -> int:
        if self.steps[a].op is Op.NEGATE:
            return self._negate(self._divide(self._negate(a), b))
        return a if a == self.zero or b == self.one else self._step(Op.DIVIDE, a, b)

    def _lower(self, node: sp.Basic, known: dict[sp.Basic, int]) -> int:
        if node not in known:
            known[node] = self._translate(node, lambda part: self._lower(part, known))
        return known[node]

    def _translate(self, node: sp.Basic, lower: Callable[[sp.Basic], int]) -> int:
        if node.is_Symbol:
            return self._step(Op.VARIABLE, detail=node.name)
        if node.is_number and node is not sp.S.NegativeOne:
            return self._step(Op.CONSTANT, detail=node)
        if node.is_Add:
            # Terms in the same variables are added first, so that they can be computed apart.
            groups: dict[frozenset[str], list[int]] = {}
            for term in map(lower, node.args):
                groups.setdefault(self.variables[term] & {"x", "y"}, []).append(term)
            return _fold(self._add, [_fold(self._add, terms) for terms in groups.values()])
        if node.is_Mul or node.is_Pow or node is sp.S.NegativeOne:
            return self._product(sp.Mul.make_args(node), lower)
        if isinstance(node, sp.Sum):
            inputs = map(lower, sorted(node.free_symbols, key=str))
            return self._step(Op.SERIES, *inputs, detail=node)
        if isinstance(node, sp.Piecewise):
            result = self.undefined
            for value, condition in reversed(node.args):
                result = self._choice(condition, lower(value), result, lower)
            return result
        if (plain := in_plain_terms(node)) is not node:
            return lower(plain)
        if node.func.__name__ not in FUNCTIONS:
            raise InputError(f"Cannot evaluate {node.func.__name__} of these arguments.")
        return self._step(Op.CALL, *map(lower, node.args), detail=node.func.__name__)

    def _product(self, factors: Sequence[sp.Expr], lower: Callable[[sp.Basic], int]) -> int:
        above, below = [self.one], [self.one]
        for factor in factors:
            if factor is sp.S.NegativeOne:
                above.append(self._negate(self.one))
            elif factor.is_Pow and not factor.is_number:
                inverted = factor.exp.is_Rational and factor.exp < 0
                exponent = -factor.exp if inverted else factor.exp
                (below if inverted else above).append(self._power(factor.base, exponent, lower))
            else:
                above.append(lower(factor))
        return self._divide(_fold(self._multiply, above), _fold(self._multiply, below))

    def _power(self, base: sp.Expr, exponent: sp.Expr, lower: Callable[[sp.Basic], int]) -> int:
        if exponent.is_Integer:
            return _fold(self._multiply, [lower(base)] * int(exponent))
        if exponent is sp.S.Half:
            return self._step(Op.CALL, lower(base), detail="sqrt")
        return self._step(Op.CALL, lower(base), lower(exponent), detail="power")

    def _choice(
        self, condition: sp.Basic, yes: int, no: int, lower: Callable[[sp.Basic], int]
    ) -> int:
        if condition is sp.true or condition is sp.false:
            return yes if condition else no
        if isinstance(condition, sp.And | sp.Or):
            for part in condition.args:
                chosen = self._choice(part, yes, no, lower)
                yes, no = (chosen, no) if isinstance(condition, sp.And) else (yes, chosen)
            return chosen
        if not condition.is_Relational:
            return self._choice(sp.to_nnf(condition), yes, no, lower)
        if isinstance(condition, sp.Ge | sp.Le | sp.Ne):
            return self._choice(condition.negated, no, yes, lower)
        if isinstance(condition, sp.Eq):
            return self._step(Op.IF_ZERO, lower(condition.lhs - condition.rhs), yes, no)
        return self._step(Op.IF_NEGATIVE, lower(condition.lts - condition.gts), yes, no)

    def _slope(self, position: int, variable: str) -> int:
        op, inputs, detail = self.steps[position]
        if variable not in self.variables[position]:
            return position if position == self.undefined else self.zero
        slopes = [self._slopes[source, variable] for source in inputs]
        match op:
            case Op.VARIABLE:
                return self.one
            case Op.ADD:
                return self._add(*slopes)
            case Op.SUBTRACT:
                return self._add(slopes[0], self._negate(slopes[1]))
            case Op.NEGATE:
                return self._negate(*slopes)
            case Op.MULTIPLY:
                return self._add(*map(self._multiply, slopes, reversed(inputs)))
            case Op.DIVIDE:
                top = self._add(slopes[0], self._negate(self._multiply(position, slopes[1])))
                return self._divide(top, inputs[1])
            case Op.IF_NEGATIVE | Op.IF_ZERO:
                return self._step(op, inputs[0], *slopes[1:])
            case Op.SERIES:
                return self.record(_termwise_derivative(detail, variable))
        return self._chain_rule(str(detail), inputs, slopes)

    def _chain_rule(self, name: str, inputs: Sequence[int], slopes: Sequence[int]) -> int:
        total = self.zero
        for index, slope in enumerate(slopes):
            if slope != self.zero:
                known = dict(zip(_ARGUMENTS, inputs, strict=False))
                partial = self._lower(_partial(name, len(inputs), index), known)
                total = self._add(total, self._multiply(partial, slope))
        return total


_ARGUMENTS = (sp.Dummy("u"), sp.Dummy("v"))


def _partial(name: str, arity: int, index: int) -> sp.Expr:
    arguments, partials = _ARGUMENTS[:arity], FUNCTIONS[name].partials
    if partials is not None:
        return partials(*arguments)[index]
    partial = getattr(sp, name)(*arguments).diff(arguments[index])
    if partial.has(sp.Derivative):
        raise InputError(f"The order of {name} cannot depend on y or on a parameter to estimate.")
    return partial


def _termwise_derivative(series: sp.Sum, variable: str) -> sp.Expr:
    symbol = next(symbol for symbol in series.free_symbols if symbol.name == variable)
    slope = series.function.replace(lambda part: True, in_plain_terms).diff(symbol)
    return sp.Sum(slope, *series.limits) if slope != 0 else slope


_PLAIN_TERMS: Mapping[type, Callable[..., sp.Expr]] = {
    sp.Abs: lambda z: sp.Piecewise((-z, z < 0), (z, True), evaluate=False),
    sp.sign: lambda z: sp.Piecewise((-1, z < 0), (1, z > 0), (0, True), evaluate=False),
    sp.Min: lambda a, *b: sp.Piecewise((a, a < sp.Min(*b)), (sp.Min(*b), True), evaluate=False),
    sp.Max: lambda a, *b: sp.Piecewise((a, a > sp.Max(*b)), (sp.Max(*b), True), evaluate=False),
    sp.factorial: lambda z: sp.gamma(z + 1),
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.coth: lambda z: 1 / sp.tanh(z),
}


def in_plain_terms(node: sp.Basic) -> sp.Basic:
    """A function with a kink as a Piecewise, and a synonym as the function that it stands for."""
    return _PLAIN_TERMS[type(node)](*node.args) if type(node) in _PLAIN_TERMS else node


def _fold(combine: Callable[[int, int], int], items: Sequence[int]) -> int:
    """Combine as a balanced tree, which keeps rounding errors and powers short."""
    if len(items) == 1:
        return items[0]
    middle = len(items) // 2
    return combine(_fold(combine, items[:middle]), _fold(combine, items[middle:]))

"""An expression as a quotient of polynomials in its atoms, such as exp(y/2), erf(y) and theta.

Atoms are treated as independent, apart from known relations such as sqrt(z)^2 = z. So a
numerator that is 0 proves an identity, and one that is not proves nothing.
"""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from chainproof.links.ball_rules import SYNONYMS
from chainproof.links.functions import erfcx

Pair = tuple[fmpq_mpoly, fmpq_mpoly]

# Flint cannot be interrupted, so it is only given work that ends soon.
_MOST_PRODUCTS = 400_000
_MOST_DEGREE = 2000
_FACTORED_UP_TO = {"terms": 1500, "degree": 150}
# exp(a y) and exp(b y) are powers of one atom if a/b is a fraction this simple.
_MOST_STEPS = 256

REWRITES: dict[type, Callable[..., sp.Expr]] = {
    **SYNONYMS,
    sp.sinh: lambda z: (sp.exp(z) - sp.exp(-z)) / 2,
    sp.cosh: lambda z: (sp.exp(z) + sp.exp(-z)) / 2,
    sp.tanh: lambda z: 1 - 2 / (sp.exp(2 * z) + 1),
    sp.sech: lambda z: 1 / sp.cosh(z),
    sp.tan: lambda z: sp.sin(z) / sp.cos(z),
    sp.erfc: lambda z: 1 - sp.erf(z),
    sp.acos: lambda z: sp.pi / 2 - sp.asin(z),
    sp.atanh: lambda z: (sp.log(1 + z) - sp.log(1 - z)) / 2,
}


class OutOfReachError(Exception):
    """A method does not apply to an expression. Nothing follows about the expression."""


# Sympy gives up on an expression with errors of many kinds.
FAILURES = (
    OutOfReachError,
    ArithmeticError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
    sp.polys.polyerrors.BasePolynomialError,
)


@dataclass(frozen=True)
class Quotient:
    top: fmpq_mpoly
    bottom: fmpq_mpoly
    atoms: tuple[sp.Expr, ...]

    def expression(self, polynomial: fmpq_mpoly) -> sp.Expr:
        return sp.Add(*(self._term(powers, scale) for powers, scale in polynomial.terms()))

    def _term(self, powers: Iterable[int], scale: fmpq) -> sp.Expr:
        atoms = (atom ** int(n) for atom, n in zip(self.atoms, powers, strict=True) if n)
        return sp.Mul(sp.Rational(int(scale.p), int(scale.q)), *atoms)

    @functools.cached_property
    def factors(self) -> list[tuple[sp.Expr, int]]:
        """Each factor with its power, which is negative in the denominator."""
        if self.top.is_zero():
            return [(sp.S.Zero, 1)]
        found = []
        for polynomial, side in ((self.top, 1), (self.bottom, -1)):
            sizes = {"terms": len(polynomial), "degree": polynomial.total_degree()}
            if all(sizes[name] <= most for name, most in _FACTORED_UP_TO.items()):
                scale, parts = polynomial.factor()
            else:
                content = polynomial.term_content()
                scale, parts = fmpq(1), [(content, 1), (polynomial / content, 1)]
            found.append((sp.Rational(int(scale.p), int(scale.q)), side))
            found += [(self.expression(part), side * int(power)) for part, power in parts]
        return [(factor, power) for factor, power in found if factor != 1]


@functools.lru_cache(maxsize=4096)
def quotient(expression: sp.Expr) -> Quotient:
    if expression.has(sp.nan, sp.zoo, sp.I):
        raise OutOfReachError
    return _Field(expression).reduced(expression)


def is_zero(expression: sp.Expr) -> bool:
    """Whether the expression is proved to be 0 wherever it is defined."""
    expression = sp.S(expression)
    try:
        return expression == 0 or quotient(expression).top.is_zero()
    except OutOfReachError:
        return False


def factored(expression: sp.Expr) -> sp.Expr:
    """The expression in lowest terms, or as it was if it is too large."""
    try:
        return sp.Mul(*(factor**power for factor, power in quotient(expression).factors))
    except OutOfReachError:
        return expression


def in_erf_tails(expression: sp.Expr, side_of: Callable[[sp.Expr], int | None]) -> sp.Expr:
    """The expression in terms of erfcx(|z|), given the sign of each z, so that less cancels."""
    sides = {node: side_of(node.args[0]) for node in expression.atoms(sp.erf)}
    return expression.xreplace({e: erf_by_tail(e.args[0], s) for e, s in sides.items() if s})


def erf_by_tail(z: sp.Expr, side: int) -> sp.Expr:
    """erf(z), in the form that suits the side of 0 that z is on."""
    return side * (1 - sp.exp(_expanded(-(z**2))) * erfcx(side * z))


def shortest(*forms: sp.Expr) -> sp.Expr:
    return min(forms, key=size)


def size(expression: sp.Basic) -> int:
    """The number of distinct parts."""
    return len(set(sp.preorder_traversal(expression)))


def by_power(polynomial: fmpq_mpoly, index: int) -> dict[int, fmpq_mpoly]:
    """The coefficient of each power of one atom."""
    groups: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for powers, scale in polynomial.terms():
        others = (*powers[:index], 0, *powers[index + 1 :])
        groups.setdefault(int(powers[index]), {})[others] = scale
    return {power: polynomial.context().from_dict(terms) for power, terms in groups.items()}


def product(*polynomials: fmpq_mpoly) -> fmpq_mpoly:
    result = polynomials[0]
    for polynomial in polynomials[1:]:
        degree = result.total_degree() + polynomial.total_degree()
        if len(result) * len(polynomial) > _MOST_PRODUCTS or degree > _MOST_DEGREE:
            raise OutOfReachError
        result = result * polynomial
    return result


def raised(polynomial: fmpq_mpoly, power: int) -> fmpq_mpoly:
    if power > _MOST_DEGREE:
        raise OutOfReachError
    if len(polynomial) <= 1 or power <= 1:
        return polynomial**power
    return product(*[polynomial] * power)


@functools.lru_cache(maxsize=8192)
def _unfolded(node: sp.Expr) -> sp.Expr:
    """The node in simpler terms; the node itself if it is arithmetic or a power of an atom."""
    if node.is_Float:
        return sp.Rational(node)
    if node.is_Atom or node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
        return node
    if node.is_Pow or isinstance(node, sp.exp):
        return _unfolded_power(node)
    if node.func in REWRITES:
        return REWRITES[node.func](*node.args)
    if isinstance(node, sp.Sum):
        return _unfolded_sum(node)
    if isinstance(node, sp.log):
        return _unfolded_log(node.args[0])
    if isinstance(node, sp.atan) and _decays(node.args[0]):
        return sp.pi / 2 - sp.atan(1 / node.args[0])
    if isinstance(node, sp.Function) and not isinstance(node, sp.Piecewise):
        return node.func(*map(_expanded, node.args))
    return node


def _expanded(expression: sp.Expr) -> sp.Expr:
    return sp.expand(expression, power_exp=False, power_base=False, log=False)


def _decays(argument: sp.Expr) -> bool:
    """Of c exp(z) and its reciprocal, exactly one is said to decay."""
    powers = [f.exp for f in sp.Mul.make_args(argument) if isinstance(f, sp.exp)]
    return bool(argument.is_positive and powers and sp.Add(*powers).could_extract_minus_sign())


def _unfolded_power(node: sp.Expr) -> sp.Expr:
    base, exponent = node.as_base_exp()
    if base.is_Add:
        content, primitive = _expanded(base).as_content_primitive()
        if content != 1 or primitive != base:
            return content**exponent * primitive**exponent
    terms = sp.Add.make_args(_expanded(exponent))
    if terms == (exponent,):
        return node
    return sp.Mul(*(base**term for term in terms), evaluate=False)


def _unfolded_log(argument: sp.Expr) -> sp.Expr:
    factors = quotient(argument).factors
    if all(factor.is_positive for factor, _ in factors):
        return sp.Add(*(power * sp.expand_log(sp.log(factor)) for factor, power in factors))
    return sp.log(argument)


def _unfolded_sum(node: sp.Sum) -> sp.Expr:
    """Name the index alike in every sum, and run a sum over all integers one agreed way."""
    *inner, (index, first, last) = node.limits
    if inner or node.function.has(sp.Sum):
        return node
    k = sp.Symbol("k'", integer=True)
    ways = (k, -k) if first == -last else (k,)
    term = min((_expanded(node.function.xreplace({index: way})) for way in ways), key=str)
    return sp.Sum(term, (k, first, last))


class _Field:
    """The atoms of one expression, and arithmetic on quotients of polynomials in them."""

    def __init__(self, expression: sp.Expr) -> None:
        self._leaves: dict[sp.Expr, tuple[sp.Expr, sp.Expr, sp.Rational]] = {}
        self._relations: dict[sp.Expr, sp.Expr] = {}
        self._seen: set[sp.Expr] = set()
        self._collect(expression)
        self._units = self._choose_units()
        self._keys = sorted(set(self._units.values()), key=sp.default_sort_key)
        self._ring = fmpq_mpoly_ctx.get(("a", max(len(self._keys), 1)), "lex")
        self._values: dict[sp.Expr, Pair] = {}

    def _collect(self, node: sp.Expr) -> None:
        if node.is_Rational or node in self._seen:
            return
        self._seen.add(node)
        if (simpler := _unfolded(node)) != node:
            self._collect(simpler)
        elif node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            for part in node.args:
                self._collect(part)
        else:
            self._add_leaf(node)

    def _add_leaf(self, node: sp.Expr) -> None:
        base, exponent = (sp.E, sp.S.One) if node is sp.E else node.as_base_exp()
        scale, shape = exponent.as_coeff_Mul(rational=True)
        self._leaves[node] = (base, shape, scale)
        if shape == 1 and base is not sp.E and scale != 1:
            self._collect(base)
        elif isinstance(node, sp.cos):
            self._collect(self._relations.setdefault(node, 1 - sp.sin(node.args[0]) ** 2))
        elif isinstance(node, sp.Abs):
            self._collect(self._relations.setdefault(node, node.args[0] ** 2))

    def _choose_units(self) -> dict[sp.Expr, tuple[sp.Expr, sp.Expr, sp.Rational]]:
        """For each leaf base^(scale shape), the atom base^(unit shape) of which it is a power."""
        families: dict[tuple[sp.Expr, sp.Expr], list[list[sp.Expr]]] = {}
        for leaf, (base, shape, _) in sorted(self._leaves.items(), key=lambda i: abs(i[1][2])):
            groups = families.setdefault((base, shape), [])
            if groups and abs(self._leaves[leaf][2]) <= _MOST_STEPS * self._unit(
                [*groups[-1], leaf]
            ):
                groups[-1].append(leaf)
            else:
                groups.append([leaf])
        return {
            leaf: (*family, self._unit(group))
            for family, groups in families.items()
            for group in groups
            for leaf in group
        }

    def _unit(self, leaves: list[sp.Expr]) -> sp.Rational:
        base, shape, _ = self._leaves[leaves[0]]
        scales = [self._leaves[leaf][2] for leaf in leaves]
        top = 1 if shape == 1 and base is not sp.E else math.gcd(*(scale.p for scale in scales))
        return sp.Rational(top, math.lcm(*(scale.q for scale in scales)))

    def _value(self, node: sp.Expr) -> Pair:
        if node not in self._values:
            self._values[node] = self._evaluate(node)
        return self._values[node]

    def _evaluate(self, node: sp.Expr) -> Pair:
        one = self._ring.constant(1)
        if node.is_Rational:
            return one * fmpq(node.p, node.q), one
        if node in self._leaves:
            key = self._units[node]
            atom = self._ring.gen(self._keys.index(key))
            return _power((atom, one), int(self._leaves[node][2] / key[2]))
        if (simpler := _unfolded(node)) != node:
            return self._value(simpler)
        if node.is_Pow:
            return _power(self._value(node.base), int(node.exp))
        return functools.reduce(_sum if node.is_Add else _product, map(self._value, node.args))

    def reduced(self, expression: sp.Expr) -> Quotient:
        value = self._value(expression)
        for index, (base, shape, unit) in reversed(list(enumerate(self._keys))):
            if base in self._relations and (shape, unit) == (1, 1):
                value = self._lowered(value, index, 2, self._relations[base])
            elif shape == 1 and base is not sp.E and unit != 1 and base not in self._leaves:
                value = self._lowered(value, index, unit.q, base)
        atoms = tuple(base ** (unit * shape) for base, shape, unit in self._keys)
        return Quotient(*value, atoms or (sp.S.One,))

    def _lowered(self, value: Pair, index: int, order: int, equals: sp.Expr) -> Pair:
        """Use the relation atom^order = equals."""
        one, atom = self._ring.constant(1), self._ring.gen(index)

        def lower(polynomial: fmpq_mpoly) -> Pair:
            terms = (
                _product(
                    (scale * atom ** (n % order), one), _power(self._value(equals), n // order)
                )
                for n, scale in by_power(polynomial, index).items()
            )
            return functools.reduce(_sum, terms, (0 * one, one))

        if max(part.degrees()[index] for part in value) < order:
            return value
        return _product(lower(value[0]), _power(lower(value[1]), -1))


def _lowest_terms(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Pair:
    if bottom.is_one():
        return top, bottom
    if len(top) * len(bottom) > 10 * _MOST_PRODUCTS:
        raise OutOfReachError
    common = top.gcd(bottom)
    return top / common, bottom / common


def _sum(first: Pair, second: Pair) -> Pair:
    left, right = _lowest_terms(first[1], second[1])
    return _lowest_terms(
        product(first[0], right) + product(second[0], left), product(first[1], right)
    )


def _product(first: Pair, second: Pair) -> Pair:
    return _lowest_terms(product(first[0], second[0]), product(first[1], second[1]))


def _power(value: Pair, power: int) -> Pair:
    top, bottom = value if power >= 0 else value[::-1]
    if bottom.is_zero():
        raise OutOfReachError
    return raised(top, abs(power)), raised(bottom, abs(power))

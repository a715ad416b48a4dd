"""The one compiler from sympy's expressions to terms. It reads their form and nothing else."""

import functools
from collections.abc import Callable

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.primitives import (
    FUNCTIONS,
    PI,
    absolute,
    exp,
    in_part_known,
    in_primitives,
    requirements,
    root,
)
from chainproof.expressions.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    UNDEFINED,
    UNKNOWN,
    ZERO,
    Condition,
    Signs,
    Term,
    UnsupportedError,
    add,
    call,
    cases,
    infinity,
    is_whole,
    multiply,
    number,
    substitute,
    tape,
    total,
    variable,
)

SIGNS = {
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "==": ZERO,
    "!=": NONZERO,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


@functools.cache
def verbatim(name: str) -> sp.FunctionClass:
    """A function of the table that sympy leaves as written. It rewrites its own erfc(-z)."""
    return sp.Function(name, in_table=True)


def _inverse_cotangent(z: Term) -> Term:
    return cases(z, call("atan", 1 / z), PI / 2, call("atan", 1 / z))


def _angle(height: Term, width: Term) -> Term:
    plain = call("atan", height / width)
    behind = cases(height, plain - PI, PI, plain + PI)
    return cases(width, behind, cases(height, -PI / 2, UNDEFINED, PI / 2), plain)


def _beta(a: Term, b: Term | None = None) -> Term:
    """At a pole of the divisor it may still have a value."""
    b = a if b is None else b
    return cases(
        a + b, UNKNOWN, UNKNOWN, call("gamma", a) * call("gamma", b) / call("gamma", a + b)
    )


def _polygamma(order: Term, z: Term) -> Term:
    known = order.op == "number" and is_whole(order) and 0 <= order.value <= 20
    return cases(z, UNKNOWN, UNDEFINED, call("polygamma", z, order)) if known else UNKNOWN


_SAME_NAME = (
    *(sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.sinh, sp.cosh),
    *(sp.tanh, sp.sech, sp.asinh, sp.acosh, sp.atanh, sp.erf, sp.erfc, sp.gamma, sp.loggamma),
    *(sp.binomial, sp.floor),
)
_BUILDERS: dict[type, Callable[..., Term]] = {
    **{function: functools.partial(call, function.__name__) for function in _SAME_NAME},
    sp.log: lambda z, *base: call("log", z) / call("log", *base) if base else call("log", z),
    sp.Mul: multiply,
    sp.UnevaluatedExpr: lambda z: z,
    sp.Abs: absolute,
    sp.sign: lambda z: cases(z, -1, 0, 1),
    sp.Heaviside: lambda z, middle: cases(z, 0, middle, 1),
    sp.Max: lambda *terms: functools.reduce(lambda a, b: cases(a - b, b, a, a), terms),
    sp.Min: lambda *terms: functools.reduce(lambda a, b: cases(a - b, a, a, b), terms),
    sp.ceiling: lambda z: -call("floor", -z),
    sp.frac: lambda z: z - call("floor", z),
    sp.Mod: lambda a, b: a - b * call("floor", a / b),
    sp.cot: lambda z: call("cos", z) / call("sin", z),
    sp.sec: lambda z: 1 / call("cos", z),
    sp.csc: lambda z: 1 / call("sin", z),
    sp.coth: lambda z: 1 / call("tanh", z),
    sp.csch: lambda z: 1 / call("sinh", z),
    sp.acot: _inverse_cotangent,
    sp.acoth: lambda z: call("atanh", 1 / z),
    sp.atan2: _angle,
    sp.factorial: lambda z: call("gamma", z + 1),
    sp.beta: _beta,
    sp.besseli: lambda order, z: call("besseli", z, order),
    sp.polygamma: _polygamma,
}
_MOST_BITS = 10_000
_CONSTANTS = {sp.pi: PI, sp.E: exp(1), sp.EulerGamma: call("EulerGamma"), sp.nan: UNDEFINED}


def decimal_of(value: sp.Float) -> sp.Rational:
    """The decimal that it prints as: the shortest for a double, or else all its digits."""
    if abs(value._mpf_[2]) > _MOST_BITS:
        raise InputError(f"{value} is too large or too small to be written out.")
    is_double = value._prec <= 53 and sp.Float(float(value)) == value
    return sp.Rational(repr(float(value)) if is_double else str(value))


def primitive_term(expression: sp.Basic) -> Term:
    """The expression in the functions that the prover knows."""
    return in_primitives(term_of(expression))


@functools.lru_cache(maxsize=2**14, typed=True)
def term_of(node: sp.Basic) -> Term:
    if isinstance(node, sp.Symbol):
        return variable(node.name, bool(node.is_integer), node)
    if isinstance(node, sp.Rational):
        return number(node.p, node.q)
    if node.is_Atom and node in _CONSTANTS:
        return _CONSTANTS[node]
    if isinstance(node, sp.Piecewise):
        return first_branch(node, choice, term_of)
    if isinstance(node, sp.Sum):
        return functools.reduce(_summed, node.limits, term_of(node.function))
    return applied(node, term_of)


def applied(node: sp.Basic, inner: Callable[[sp.Basic], Term]) -> Term:
    """Arithmetic or a function, whose arguments `inner` compiles."""
    if isinstance(node, sp.Add):
        # Terms in the same variables are added first, so that they can be computed apart.
        groups: dict[frozenset[Term], list[Term]] = {}
        for term in map(inner, node.args):
            groups.setdefault(term.free, []).append(term)
        return add(*(add(*terms) for terms in groups.values()))
    if isinstance(node, sp.Pow):
        return _power(*map(inner, node.args))
    if type(node) in _BUILDERS:
        return in_part_known(_BUILDERS[type(node)](*map(inner, node.args)), type(node).__name__)
    if (name := type(node).__name__) in FUNCTIONS and type(node) is verbatim(name):
        return call(name, *map(inner, node.args))
    raise UnsupportedError(str(node) if node.is_Atom else name)


def end_of(end: sp.Expr) -> Term:
    """The end of a range, which may be infinite."""
    return infinity(1 if end is sp.oo else -1) if end in (sp.oo, -sp.oo) else primitive_term(end)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op == "number" and exponent.value.q <= 2:
        return (base if exponent.value.q == 1 else root(base)) ** int(exponent.value.p)
    return exp(exponent) if base is exp(1) else call("real_power", base, exponent)


def signs_of(symbol: sp.Basic) -> Signs:
    """Those that its assumptions allow. A symbol with no assumptions stands for a real number."""
    may_be_complex = symbol.is_complex and not symbol.is_real
    if symbol.is_real is False or may_be_complex or not symbol.is_commutative:
        raise UnsupportedError(f"{symbol}, which is not known to be a real number")
    facts = {-1: symbol.is_negative, 0: symbol.is_zero, 1: symbol.is_positive}
    return Signs(sign for sign, fact in facts.items() if fact is not False)


def first_branch(
    cases: sp.Piecewise,
    choose: Callable[[sp.Basic, Term, Term], Term],
    translate: Callable[[sp.Basic], Term],
) -> Term:
    """The value of the first branch whose condition holds, and none if none does."""
    # Sympy lifts a Piecewise out of a Sum that stands in another, which frees the inner index.
    tested = set().union(*(condition.free_symbols for _, condition in cases.args))
    summed = {index for node in cases.atoms(sp.Sum) for index in node.variables}
    for index in sorted(tested & summed, key=str):
        raise UnsupportedError(
            f"a Piecewise in {index} that sympy has moved out of its sum. Write it with Indicator"
        )
    result = UNDEFINED
    for value, condition in reversed(cases.args):
        result = choose(condition, translate(value), result)
    return result


def require_range_as_declared(index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> None:
    """Sympy has simplified a body by what is declared of its index, which a range may belie."""
    if index.is_even or index.is_odd or index.is_prime or index.is_composite:
        raise UnsupportedError(f"a range of {index}, which is declared to skip whole numbers")
    declared = signs_of(index)
    if declared == {-1, 1} and not (low.is_positive or high.is_negative):
        raise UnsupportedError(f"a range that may hold 0, where {index} may not be")
    for end, outward in ((low, -1), (high, 1)):
        if outward not in declared and (end.is_infinite or not signs_of(end) <= declared):
            raise UnsupportedError(f"a range that reaches {end}, where {index} may not be")


def _summed(body: Term, limits: sp.Tuple) -> Term:
    symbol, (low, high) = limits[0], map(end_of, limits[1:])
    require_range_as_declared(*limits)
    if low is infinity(1) or high is infinity(-1):
        raise UnsupportedError("a sum that runs backwards")
    if not all(end.op == "infinity" or is_whole(end) for end in (low, high)):
        raise UnsupportedError("a sum whose limits may not be whole numbers")
    index = variable(symbol.name, True, frozenset({symbol}))
    series = total(substitute(body, {term_of(symbol): index}), index, low, high)
    if "infinity" in (low.op, high.op):
        return series
    # sympy gives a sum that runs backwards a value, by a convention that few would expect.
    return in_part_known(cases(high - low + 1, UNKNOWN, 0, series), "Sum")


def condition_of(relation: sp.Basic) -> Condition:
    """A relation, or several joined by &, | and ~."""
    if relation.is_Relational:
        left, right = map(primitive_term, relation.args)
        return Condition(left - right, SIGNS[relation.rel_op])
    return Condition(in_primitives(choice(relation, number(1), number(-1))), POSITIVE)


def choice(condition: sp.Basic, yes: Term, no: Term) -> Term:
    """`yes` where the condition holds, and `no` where it fails."""
    if condition is sp.true or condition is sp.false:
        return yes if condition is sp.true else no
    if condition.is_Relational:
        signs, test = SIGNS[condition.rel_op], term_of(condition.lhs) - term_of(condition.rhs)
        return cases(test, *(yes if sign in signs else no for sign in (-1, 0, 1)))
    parts = condition.args
    # The parts that may have no value are asked last, as in (x <= 0) | (log(x) < 1).
    innermost_first = sorted(parts, key=lambda part: not _needs(part))
    match condition:
        case sp.Not():
            return _guarded(parts[0], no, yes)
        case sp.And():
            return functools.reduce(
                lambda rest, part: _guarded(part, rest, no), innermost_first, yes
            )
        case sp.Or():
            return functools.reduce(
                lambda rest, part: _guarded(part, yes, rest), innermost_first, no
            )
        case sp.Implies():
            return _guarded(parts[0], _guarded(parts[1], yes, no), yes)
        case sp.ITE():
            return _guarded(parts[0], _guarded(parts[1], yes, no), _guarded(parts[2], yes, no))
    raise UnsupportedError(type(condition).__name__)


def _guarded(part: sp.Basic, yes: Term, no: Term) -> Term:
    """Where a part of a condition has no value, nothing is known of the whole."""
    result = choice(part, yes, no)
    for test, signs in reversed(_needs(part)):
        result = cases(test, *(result if sign in signs else UNKNOWN for sign in (-1, 0, 1)))
    return in_part_known(result, "a compound condition")


def _needs(part: sp.Basic) -> list[Condition]:
    """Conditions under which a relation has a value, each with one if those before it hold."""
    nodes = tape(*map(primitive_term, part.args)) if part.is_Relational else ()
    if any(node.op in ("sum", "undefined") for node in nodes):
        return [Condition(number(0), POSITIVE)]
    return [need for node in nodes for need in requirements(node)]

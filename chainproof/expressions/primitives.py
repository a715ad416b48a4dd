"""One record for each function that a formula may use. Nothing else knows their properties.

A `Primitive` is known to the prover directly. A `Derived` function is known by its definition,
and keeps a name only because floats evaluate it better whole.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb, arb_series, fmpq

from chainproof.expressions import ball_rules
from chainproof.expressions.ball_rules import NAN
from chainproof.expressions.terms import (
    BINDERS,
    NONNEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
    UNDEFINED,
    UNKNOWN,
    Condition,
    Operand,
    Term,
    UnsupportedError,
    add,
    call,
    cases,
    is_whole,
    number,
    rewritten,
    variable,
)

PI = call("pi")
# In a tail, this stands for some number in [-1, 1], another one at each use.
BOUNDED = variable("O(1)", owner="tail")
# Beyond this degree, a root is written with exp and log.
MOST_DEGREE = 64


@dataclass(frozen=True, kw_only=True)
class Function:
    """`floats` works on arrays, with a relative error of at most `roundings` units of 2^-53.

    Near its zeros, loggamma may be off by a further 2^-52. No verdict rests on floats.
    `partials` gives the derivative in each argument. `growth` bounds |f'/f|, which saves a second
    evaluation of a common or costly function.
    """

    floats: Callable[..., Any]
    partials: Callable[..., tuple[Term, ...]]
    roundings: float = 2
    growth: Callable[[Any], Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Derived(Function):
    """`for_values` is another definition, in which no digits cancel."""

    definition: Callable[..., Term]
    for_values: Callable[..., Term] | None = None


@dataclass(frozen=True, kw_only=True)
class Primitive(Function):
    """A function of its first argument z. Any other argument is an order or a degree.

    domain    It has a value exactly where these conditions hold.
    smooth    It is analytic in z where they hold strictly, and these hold too.
    range     Its values lie strictly between these, or also at them if `reaches_range`.
    positive  Where these conditions hold, so does f > 0.
    slope     1 if it rises strictly all over its domain, and -1 if it falls so.
    parity    f(-z) = parity f(z).
    exact     Its values at some fractions.
    ball      A ball that holds its values on those points of a ball that are in the domain.
    taylor    Its composition with a series. A coefficient is not finite unless it is analytic.
    tail      tail(z, side, length) equals it wherever side z > 0, with about `length` terms.
    edge      Another form, valid on the whole domain, that can be expanded at the domain's edge.
    formula   Its form in algebra and in limits, if that would serve badly on wide balls.
    """

    ball: Callable[..., arb]
    taylor: Callable[..., arb_series]
    domain: Callable[..., list[Condition]] = lambda *_: []
    smooth: Callable[..., list[Condition]] = lambda *_: []
    range: tuple[float, float] = (-math.inf, math.inf)
    reaches_range: bool = False
    positive: Callable[..., list[Condition]] | None = None
    slope: int = 0
    parity: int = 0
    exact: Mapping[fmpq | int, Term] = field(default_factory=dict)
    tail: Callable[..., Term] | None = None
    edge: Callable[..., Term] | None = None
    formula: Callable[..., Term] | None = None


def exp(z: Operand) -> Term:
    return call("exp", z)


def log(z: Operand) -> Term:
    return call("log", z)


def root(z: Operand, degree: int = 2) -> Term:
    return call("root", z, degree)


def absolute(z: Term) -> Term:
    return cases(z, -z, 0, z)


def erf_by_tail(z: Term, side: int) -> Term:
    """erf(z), for every z. Where side z is large, nothing in this form cancels."""
    return side * (1 - exp(-(z**2)) * call("erfcx", side * z))


def _special(name: str) -> Callable[..., Any]:
    def evaluate(*arguments: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*arguments)

    return evaluate


def _erfcx_tail(z: Term, side: int, length: int) -> Term:
    """The error of this series is less than the first term left out (DLMF 7.12.1)."""
    if side < 0:
        return 2 * exp(z**2) - call("erfcx", -z)
    terms = [ONE]
    for k in range(1, length // 2 + 1):
        terms.append(number(math.prod(range(1, 2 * k, 2)), (-2) ** k) / z ** (2 * k))
    return add(*terms[:-1], BOUNDED * terms[-1]) / (z * root(PI))


def _stirling(z: Term, side: int, length: int, order: Term | None = None) -> Term:
    """log Gamma or a derivative. The error is less than the first term left out (DLMF 5.11)."""
    if side < 0:
        return UNKNOWN
    count = 0 if order is None else int(order.value) + 1
    if count == 0:
        main = (z - fmpq(1, 2)) * log(z) - z + log(2 * PI) / 2
    elif count == 1:
        main = log(z) - 1 / (2 * z)
    else:
        main = (-1) ** count * math.factorial(count - 2) * (z + fmpq(count - 1, 2)) / z**count
    terms = []
    for k in range(1, length // 2 + 2):
        scale = fmpq(math.factorial(2 * k + count - 2), math.factorial(2 * k)) * (-1) ** count
        terms.append(number(fmpq.bernoulli(2 * k) * scale) / z ** (2 * k + count - 1))
    return add(main, *terms[:-1], BOUNDED * terms[-1])


def _bessel_domain(z: Term, order: Term) -> list[Condition]:
    """The order is whole, or z > 0."""
    gap = z if order.op == "number" else cases(order - call("floor", order), z, 1, z)
    return [] if is_whole(order) else _above_zero(gap)


def bessel_of_large_order(z: Term, order: Term) -> Term:
    """For order > 0, the power series of I is between its first term and that times this exp."""
    first = order * log(z / 2) - log(order) - call("loggamma", order)
    return exp(first + BOUNDED * z**2 / (4 * order))


def _sech(z: Any) -> Any:
    decay = np.exp(-np.abs(z))
    return 2 * decay / (1 + decay * decay)


def _constant(ball: Callable[[], arb], value: float) -> Primitive:
    return Primitive(floats=lambda: value, partials=tuple, ball=ball, taylor=arb_series)


def _above_zero(z: Term, *_: Term) -> list[Condition]:
    return [Condition(z, POSITIVE)]


_HALF_PI = 1.5707963267948968
PRIMITIVES: dict[str, Primitive] = {
    "pi": _constant(arb.pi, math.pi),
    "EulerGamma": _constant(arb.const_euler, np.euler_gamma),
    "exp": Primitive(
        floats=np.exp,
        growth=lambda z: 1.0,
        partials=lambda z: (exp(z),),
        range=(0, math.inf),
        slope=1,
        exact={0: ONE},
        ball=arb.exp,
        taylor=arb_series.exp,
    ),
    "log": Primitive(
        floats=np.log,
        partials=lambda z: (1 / z,),
        domain=_above_zero,
        slope=1,
        exact={1: NOUGHT},
        ball=arb.log,
        taylor=arb_series.log,
    ),
    "root": Primitive(
        floats=lambda z, degree: np.sqrt(z) if degree[0] == 2 else z ** (1 / degree),
        roundings=1,
        partials=lambda z, q: (call("root", z, q) ** (1 - int(q.value)) / q, UNKNOWN),
        domain=lambda z, q: [Condition(z, NONNEGATIVE)],
        range=(0, math.inf),
        reaches_range=True,
        slope=1,
        exact={0: NOUGHT, 1: ONE},
        ball=ball_rules.root_ball,
        taylor=lambda z, q: z.sqrt() if q == 2 and z[0] > 0 else (z.log() / q).exp(),
    ),
    "sin": Primitive(
        floats=np.sin,
        partials=lambda z: (call("cos", z),),
        range=(-1, 1),
        reaches_range=True,
        parity=-1,
        exact={0: NOUGHT},
        ball=arb.sin,
        taylor=arb_series.sin,
        tail=lambda z, side, length: BOUNDED,
    ),
    "cos": Primitive(
        floats=np.cos,
        partials=lambda z: (-call("sin", z),),
        range=(-1, 1),
        reaches_range=True,
        parity=1,
        exact={0: ONE},
        ball=arb.cos,
        taylor=arb_series.cos,
        tail=lambda z, side, length: BOUNDED,
    ),
    "atan": Primitive(
        floats=np.arctan,
        partials=lambda z: (1 / (1 + z**2),),
        range=(-_HALF_PI, _HALF_PI),
        slope=1,
        parity=-1,
        exact={0: NOUGHT, 1: PI / 4},
        ball=arb.atan,
        taylor=arb_series.atan,
        tail=lambda z, side, length: side * PI / 2 - call("atan", 1 / z),
    ),
    "asin": Primitive(
        floats=np.arcsin,
        partials=lambda z: (1 / root(1 - z**2),),
        domain=lambda z: [Condition(1 - z, NONNEGATIVE), Condition(1 + z, NONNEGATIVE)],
        range=(-_HALF_PI, _HALF_PI),
        slope=1,
        parity=-1,
        exact={0: NOUGHT, fmpq(1, 2): PI / 6, 1: PI / 2},
        ball=ball_rules.asin_ball,
        taylor=lambda z: z.asin() if abs(z[0]) < 1 else arb_series([NAN]),
        edge=lambda z: 2 * call("atan", z / (1 + root(1 - z**2))),
    ),
    "asinh": Primitive(
        floats=np.arcsinh,
        partials=lambda z: (1 / root(1 + z**2),),
        slope=1,
        parity=-1,
        exact={0: NOUGHT},
        ball=arb.asinh,
        taylor=lambda z: ((1 + z * z).rsqrt() * z.derivative()).integral() + z[0].asinh(),
        tail=lambda z, side, length: side * log(side * z + root(z**2 + 1)),
    ),
    "tanh": Primitive(
        floats=np.tanh,
        partials=lambda z: (call("sech", z) ** 2,),
        range=(-1, 1),
        slope=1,
        ball=arb.tanh,
        taylor=lambda z: (ball_rules.sech_taylor(z) ** 2 * z.derivative()).integral() + z[0].tanh(),
        formula=lambda z: 1 - 2 / (exp(2 * z) + 1),
    ),
    "sech": Primitive(
        floats=_sech,
        roundings=6,
        partials=lambda z: (-call("sech", z) * call("tanh", z),),
        range=(0, 2),
        ball=lambda z: z.abs_lower().sech().union(z.abs_upper().sech()),
        taylor=ball_rules.sech_taylor,
        formula=lambda z: 2 / (exp(z) + exp(-z)),
    ),
    "erf": Primitive(
        floats=_special("erf"),
        roundings=4,
        partials=lambda z: (2 * exp(-(z**2)) / root(PI),),
        range=(-1, 1),
        slope=1,
        parity=-1,
        exact={0: NOUGHT},
        ball=arb.erf,
        taylor=arb_series.erf,
        tail=lambda z, side, length: erf_by_tail(z, side),
    ),
    # exp(z^2) (1 - erf(z))
    "erfcx": Primitive(
        floats=_special("erfcx"),
        roundings=5,
        growth=lambda z: np.abs(z) - z + 1.5 / (1 + np.abs(z)),
        partials=lambda z: (2 * z * call("erfcx", z) - 2 / root(PI),),
        range=(0, math.inf),
        slope=-1,
        exact={0: ONE},
        ball=ball_rules.erfcx_ball,
        taylor=ball_rules.erfcx_taylor,
        tail=_erfcx_tail,
    ),
    "loggamma": Primitive(
        floats=_special("loggamma"),
        roundings=16,
        partials=lambda z: (call("polygamma", z, 0),),
        domain=_above_zero,
        range=(-0.125, math.inf),
        exact={fmpq(1, 2): log(PI) / 2, 1: NOUGHT},
        ball=lambda z: z.lgamma() if z > 0 else NAN,
        taylor=lambda z: z.lgamma() if z[0] > 0 else arb_series([NAN]),
        tail=_stirling,
        edge=lambda z: call("loggamma", z + 1) - log(z),
    ),
    "polygamma": Primitive(
        floats=lambda z, order: _special("polygamma")(order, z),
        roundings=32,
        partials=lambda z, order: (call("polygamma", z, order + 1), UNKNOWN),
        domain=_above_zero,
        ball=ball_rules.polygamma_ball,
        taylor=ball_rules.polygamma_taylor,
        tail=_stirling,
    ),
    "bessel": Primitive(
        floats=lambda z, order: _special("iv")(order, z),
        roundings=256,
        partials=lambda z, v: ((call("bessel", z, v - 1) + call("bessel", z, v + 1)) / 2, UNKNOWN),
        domain=_bessel_domain,
        positive=lambda z, order: [Condition(z, POSITIVE), Condition(order + 1, POSITIVE)],
        ball=ball_rules.bessel_ball,
        taylor=ball_rules.bessel_taylor,
    ),
    "floor": Primitive(
        floats=np.floor,
        partials=lambda z: (NOUGHT,),
        smooth=lambda z: [Condition(z - call("floor", z), POSITIVE)],
        ball=arb.floor,
        taylor=ball_rules.floor_taylor,
        tail=lambda z, side, length: z + (BOUNDED - 1) / 2,
    ),
}


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op == "number" and exponent.value.q <= MOST_DEGREE:
        degree = int(exponent.value.q)
        return (root(base, degree) if degree > 1 else base) ** int(exponent.value.p)
    signed = call("cos", PI * exponent) * exp(exponent * log(-base))
    negative = cases(exponent - call("floor", exponent), UNDEFINED, signed, UNDEFINED)
    return cases(base, negative, cases(exponent, UNDEFINED, 1, 0), exp(exponent * log(base)))


def _reciprocal_gamma(z: Term) -> Term:
    reflected = call("sin", PI * z) * exp(call("loggamma", 1 - z)) / PI
    return cases(z, reflected, 0, exp(-call("loggamma", z)))


def _binomial(n: Term, k: Term) -> Term:
    value = exp(call("loggamma", n + 1)) * _reciprocal_gamma(k + 1) * _reciprocal_gamma(n - k + 1)
    return cases(n + 1, UNKNOWN, UNKNOWN, value)


def _binomial_partials(n: Term, k: Term) -> tuple[Term, Term]:
    top, first, second = (call("polygamma", z + 1, 0) for z in (n, k, n - k))
    return call("binomial", n, k) * (top - second), call("binomial", n, k) * (second - first)


def _bessel(z: Term, order: Term) -> Term:
    value = call("bessel", z, order)
    return value if is_whole(order) else cases(z, UNKNOWN, UNKNOWN, value)


def _erfc(z: Any) -> Any:
    """Through erfcx, the error in z^2 stays no larger than that already allowed for in z."""
    tail = _special("erfcx")(np.abs(z)) * np.exp(-z * z)
    return np.where(z < 0, 2 - tail, tail)


def _derived(
    floats: Callable[..., Any],
    definition: Callable[[Term], Term],
    derivative: Callable[[Term], Term],
    **details: Any,
) -> Derived:
    return Derived(
        floats=floats, definition=definition, partials=lambda z: (derivative(z),), **details
    )


DERIVED: dict[str, Derived] = {
    "log1p": _derived(np.log1p, lambda z: log(1 + z), lambda z: 1 / (1 + z)),
    "tan": _derived(
        np.tan, lambda z: call("sin", z) / call("cos", z), lambda z: 1 + call("tan", z) ** 2
    ),
    "acos": _derived(np.arccos, lambda z: PI / 2 - call("asin", z), lambda z: -1 / root(1 - z**2)),
    # The branch of the inverse cotangent with values in (0, pi), which is smooth at 0.
    "coatan": _derived(
        lambda z: np.arctan2(1, z), lambda z: PI / 2 - call("atan", z), lambda z: -1 / (1 + z**2)
    ),
    "sinh": _derived(np.sinh, lambda z: (exp(z) - exp(-z)) / 2, lambda z: call("cosh", z)),
    "cosh": _derived(np.cosh, lambda z: (exp(z) + exp(-z)) / 2, lambda z: call("sinh", z)),
    "acosh": _derived(
        np.arccosh, lambda z: log(z + root(z - 1) * root(z + 1)), lambda z: 1 / root(z**2 - 1)
    ),
    "atanh": _derived(
        np.arctanh, lambda z: (log(1 + z) - log(1 - z)) / 2, lambda z: 1 / (1 - z**2)
    ),
    "erfc": _derived(
        _erfc,
        lambda z: 1 - call("erf", z),
        lambda z: -2 * exp(-(z**2)) / root(PI),
        for_values=lambda z: exp(-(z**2)) * call("erfcx", z),
        roundings=8,
        growth=lambda z: 2 * np.abs(z) + 1.2,
    ),
    "gamma": _derived(
        _special("gamma"),
        lambda z: 1 / _reciprocal_gamma(z),
        lambda z: call("gamma", z) * call("polygamma", z, 0),
        roundings=32,
    ),
    "real_power": Derived(
        floats=np.power,
        definition=_power,
        partials=lambda b, e: (e * call("real_power", b, e - 1), call("real_power", b, e) * log(b)),
    ),
    "binomial": Derived(
        floats=_special("binom"), roundings=256, definition=_binomial, partials=_binomial_partials
    ),
    "besseli": Derived(
        floats=PRIMITIVES["bessel"].floats,
        roundings=256,
        definition=_bessel,
        partials=PRIMITIVES["bessel"].partials,
    ),
}
FUNCTIONS: dict[str, Function] = {**PRIMITIVES, **DERIVED}


@functools.lru_cache(maxsize=4096)
def in_primitives(term: Term, for_values: bool = False) -> Term:
    """The term with each derived function replaced by its definition."""

    def unfold(node: Term) -> Term:
        if node.op != "call" or (record := DERIVED.get(node.value)) is None:
            return node
        return in_part_known(
            ((for_values and record.for_values) or record.definition)(*node.args), node.value
        )

    return term if term.kinds.isdisjoint(DERIVED) else rewritten(term, unfold)


def in_part_known(term: Term, name: str) -> Term:
    """An unknown value must stand beside a known one, which holds its variables and its source."""
    if term is UNKNOWN:
        raise UnsupportedError(f"{name} with these arguments")
    return term


@functools.lru_cache(maxsize=2**14)
def is_well_formed(term: Term) -> bool:
    """Whether each call has the arguments that its record expects, and each binder its own index.

    An index that a step could also name would capture what is put in for it.
    """
    if term.op in BINDERS:
        _, whole, owner = term.value.value
        is_index = type(owner) is tuple and tuple(map(type, owner)) == (str, int)
        if not (is_index and owner[0] == "depth" and whole == (term.op != "integral")):
            return False
    if term.op == "call":
        count = {"pi": 0, "EulerGamma": 0, "root": 2, "polygamma": 2, "bessel": 2}.get(
            term.value, 1
        )
        if term.value not in PRIMITIVES or len(term.args) != count:
            return False
        if term.value in ("root", "polygamma"):
            order, least = term.args[1], int(term.value == "root")
            if not (order.op == "number" and is_whole(order) and order.value >= least):
                return False
    return all(map(is_well_formed, term.args))


def requirements(node: Term, smooth: bool = False) -> list[Condition]:
    """What a power or a call needs of its arguments to have a value, or to be analytic."""
    if node.op == "power" and node.value < 0:
        return [Condition(node.args[0], NONZERO)]
    if node.op != "call":
        return []
    record = PRIMITIVES[node.value]
    if not smooth:
        return record.domain(*node.args)
    inside = [Condition(term, signs - {0}) for term, signs in record.domain(*node.args)]
    return inside + record.smooth(*node.args)

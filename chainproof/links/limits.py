"""Limits of a formula as y goes to infinity, for parameters anywhere inside their ranges."""

import contextlib
from collections.abc import Callable, Sequence

import sympy as sp

from chainproof.links.functions import acot, erfc, erfcx, log1p
from chainproof.links.link import Parameter, y
from chainproof.runtime.cache import remembered
from chainproof.runtime.deadline import time_limit

_SECONDS_A_SERIES = 5
_INFINITIES = (sp.oo, -sp.oo)
_IN_SYMPY: dict[sp.FunctionClass, Callable[[sp.Expr], sp.Expr]] = {
    sp.log: lambda z: -sp.oo if z == 0 else sp.log(z),
    log1p: lambda z: -sp.oo if z == -1 else sp.log(1 + z),
    erfc: sp.erfc,
    erfcx: lambda z: sp.S.Zero if z is sp.oo else sp.erfc(z) * sp.exp(z**2),
    acot: lambda z: sp.pi / 2 - sp.atan(z),
}


class UnknownLimitError(Exception):
    """The rules at hand do not settle a limit."""


class Limits:
    """As y -> +inf (direction 1) or y -> -inf (direction -1). Formulas have no branches in y."""

    def __init__(self, direction: int, parameters: Sequence[Parameter]) -> None:
        self._infinity = direction * sp.oo
        self._bounds = [(p.symbol, p.above, p.below) for p in parameters]
        self._known: dict[sp.Expr, sp.Expr] = {}
        self._ranges: dict[sp.Symbol, sp.Expr] = {}
        for parameter in parameters:
            self._ranges[parameter.symbol] = _anywhere_in(parameter).xreplace(self._ranges)

    def holds(self, condition: sp.Basic) -> bool:
        """Whether the condition holds from some y on."""
        if condition in (sp.true, sp.false):
            return bool(condition)
        if not condition.is_Relational:
            return bool(condition.func(*map(self.holds, condition.args)))
        return bool(condition.func(self._strict_sign(self._of(condition.lhs - condition.rhs)), 0))

    def is_zero(self, density: sp.Expr, log_form: Callable[[], sp.Expr]) -> bool:
        """Whether a density tends to 0. `log_form` gives its log with the tail's terms in front."""
        with contextlib.suppress(UnknownLimitError):
            return self._equals_zero(self._of(density))
        with contextlib.suppress(UnknownLimitError):
            return self._equals_zero(sp.exp(self._of(log_form())))
        key = sp.srepr(("tends to 0", self._infinity, density, self._bounds))
        return remembered(key, lambda: self._is_zero_by_series(density, log_form()))

    def _is_zero_by_series(self, density: sp.Expr, log_form: sp.Expr) -> bool:
        with contextlib.suppress(UnknownLimitError):
            return self._equals_zero(sp.exp(self._by_series(self._elementary(log_form))))
        return self._equals_zero(self._by_series(density))

    def _of(self, node: sp.Expr) -> sp.Expr:
        if node not in self._known:
            try:
                self._known[node] = self._by_arithmetic(node)
            except UnknownLimitError:
                self._known[node] = sp.nan
        if self._known[node] is sp.nan:
            raise UnknownLimitError
        return self._known[node]

    def _by_arithmetic(self, node: sp.Expr) -> sp.Expr:
        """The limit by the rules of the extended reals, unless it meets inf - inf or 0 inf."""
        if not node.has(y):
            return _settled(node)
        if node == y:
            return self._infinity
        if isinstance(node, sp.Piecewise | sp.Sum):
            raise UnknownLimitError
        if node.is_Add:
            scales: dict[sp.Expr, sp.Expr] = {}
            for scale, shape in (term.as_independent(y, as_Add=False) for term in node.args):
                scales[shape] = scales.get(shape, 0) + scale
            terms = (self._product([scale, self._of(shape)]) for shape, scale in scales.items())
            return _settled(sp.Add(*terms))
        if node.is_Pow and node.exp.has(y):
            return self._of(sp.exp(node.exp * sp.log(node.base), evaluate=False))
        limits = [self._of(part) for part in node.args]
        if node.is_Mul:
            return self._product(limits)
        if node.is_Pow and limits[0] in (0, sp.oo):
            return _settled(limits[0] ** self._strict_sign(node.exp))
        return _settled(_IN_SYMPY.get(node.func, node.func)(*limits))

    def _product(self, factors: Sequence[sp.Expr]) -> sp.Expr:
        if any(factor in _INFINITIES for factor in factors):
            return sp.Mul(*map(self._strict_sign, factors)) * sp.oo
        return _settled(sp.Mul(*factors))

    def _strict_sign(self, value: sp.Expr) -> int:
        if value.has(sp.Sum) and value.is_number:
            value = value.evalf()
        ranged = value if value.is_number else sp.factor_terms(sp.cancel(self._ranged(value)))
        if not (ranged.is_extended_positive or ranged.is_extended_negative):
            raise UnknownLimitError
        return 1 if ranged.is_extended_positive else -1

    def _ranged(self, value: sp.Expr) -> sp.Expr:
        return value.xreplace(self._ranges)

    def _equals_zero(self, limit: sp.Expr) -> bool:
        if isinstance(limit, sp.AccumBounds):
            if not limit.min.is_positive:
                raise UnknownLimitError
            return False
        if limit.is_zero is not None:
            return bool(limit.is_zero)
        ranged = self._ranged(limit)
        if sp.cancel(ranged) == 0:
            return True
        # Not 0 at one value of the parameters, it is 0 only at exceptional ones.
        sample = {symbol: sp.Rational(7, 9) for symbol in ranged.atoms(sp.Dummy)}
        self._strict_sign(ranged.xreplace(sample))
        return False

    def _elementary(self, node: sp.Expr) -> sp.Expr:
        """A form in sympy's functions. Its series stall on erfc, which becomes its leading term."""
        if not node.args:
            return node
        arguments = [self._elementary(part) for part in node.args]
        if node.func in (erfc, erfcx) and self._of(arguments[0]) is sp.oo:
            leading = 1 / (sp.sqrt(sp.pi) * arguments[0])
            return leading if node.func == erfcx else leading * sp.exp(-(arguments[0] ** 2))
        return _IN_SYMPY.get(node.func, node.func)(*arguments)

    def _by_series(self, formula: sp.Expr) -> sp.Expr:
        far = sp.Dummy("y", positive=True)
        ranged = self._ranged(formula).xreplace({y: sp.sign(self._infinity) * far})
        try:
            with time_limit(_SECONDS_A_SERIES):
                limit = sp.limit(ranged, far, sp.oo)
        except Exception as error:
            # sympy gives up with errors of many kinds, if it gives up at all.
            raise UnknownLimitError from error
        if limit.has(sp.Limit, far):
            raise UnknownLimitError
        return _settled(limit)


def _anywhere_in(parameter: Parameter) -> sp.Expr:
    """The parameter in terms of a positive symbol, from which sympy can tell signs."""
    step, above, below = sp.Dummy(positive=True), parameter.above, parameter.below
    if above is -sp.oo:
        return sp.Dummy(real=True) if below is sp.oo else below - step
    return above + step if below is sp.oo else (above + below * step) / (1 + step)


def _settled(limit: sp.Expr) -> sp.Expr:
    outside_sums = limit.replace(sp.Sum, lambda *_: sp.Dummy())
    if limit not in _INFINITIES and outside_sums.has(sp.nan, sp.zoo, sp.I, *_INFINITIES):
        raise UnknownLimitError
    return limit

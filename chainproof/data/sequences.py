"""Settings that change with the number of subjects, such as p = log(n)^3/n."""

import contextlib
import functools
import math
from numbers import Real
from typing import TYPE_CHECKING, TypeAlias

from chainproof.errors import InputError

if TYPE_CHECKING:
    import sympy as sp

InTermsOfN: TypeAlias = "float | str | sp.Expr"

# The least and the most that a setting may be, and that rule in words.
_RANGES = {
    "p": (0, 1, "p is a chance, so it must lie between 0 and 1"),
    "M": (0, math.inf, "M is the range of the scores: a finite number, 0 or more"),
}


def at_size(value: InTermsOfN, n: int | None, name: str, *, p: float | None = None) -> float:
    """The value of a number, or of a formula in n, when there are `n` subjects.

    A formula is text, which is parsed and never run, or a sympy expression. `name` is the setting's
    name: "p" must come out in [0, 1], "M" at least 0, and any other finite. With `n` None, only a
    formula without n has a value. Where `p` is given, the formula may use that too.

    >>> round(at_size("log(n)^3/n", 2000, "p"), 4)
    0.2196
    """
    if n is not None and not (isinstance(n, Real) and 1 <= n < math.inf and n == int(n)):
        raise InputError(f"n must be a whole number, 1 or more, not {n!r}.")
    least, most, rule = _RANGES.get(name, (-math.inf, math.inf, f"{name} must be a finite number"))
    number, shown = _as_number(value), f", not {str(value)[:60]}"
    if number is None:
        number = _evaluated(str(value), n and int(n), p, name)
        shown = f", but {str(value)[:60]} is {number:.4g}" + (f" at n = {n:,.0f}" if n else "")
        if most < number < math.inf and len(str(value)) <= 60:
            shown += f". To cap it, write min({most}, {value})"
    if not (least <= number <= most and math.isfinite(number)):
        raise InputError(f"{rule}{shown}.")
    return number


def _as_number(value: object) -> float | None:
    """A plain number needs no sympy, which takes a second to import."""
    if isinstance(value, Real | str) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            return float(value)
    return None


@functools.lru_cache(maxsize=10_000)
def _evaluated(formula: str, n: int | None, p: float | None, name: str) -> float:
    import sympy as sp

    from chainproof.expressions.formula import parse_formula

    values = {"n": n} if p is None else {"n": n, "p": p}
    known = {letter: sp.Rational(str(v)) for letter, v in values.items() if v is not None}
    try:
        value = parse_formula(formula, known).evalf(30)
    except InputError as at_this_size:
        try:
            # Read again with letters, so that a slip of the pen is not blamed on the size.
            parse_formula(formula, [sp.Symbol(letter, positive=True) for letter in values])
        except InputError as error:
            letters = " and ".join(values)
            raise InputError(f"{name} is a number or a formula in {letters}. {error}") from None
        if n is None:
            raise InputError(f"{name} = {formula[:60]} is a formula in n, so give n too.") from None
        raise InputError(f"{name} has no value at n = {n:,}. {at_this_size}") from None
    if not value.is_real:
        raise InputError(f"{name} = {formula[:60]} is not a real number.")
    return float(value)


def whole_at_size(value: InTermsOfN, n: int, name: str, least: int, most: int) -> int:
    """A count, such as that of the blocks. A formula is rounded; a number must be whole."""
    number, is_formula = at_size(value, n, name), _as_number(value) is None
    if not (least <= round(number) <= most and (is_formula or number.is_integer())):
        shown = f"{number:.4g}" + f" at n = {n:,}" * is_formula
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {shown}.")
    return round(number)

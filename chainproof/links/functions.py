"""The functions that a tape can call: each in floats, in Arb, and with its derivative."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy as sp
from flint import acb, arb

from chainproof.runtime.arrays import Floats

# sympy leaves these as they are written, whereas it turns its own erfc(-z) into 2 - erfc(z).
log1p, erfc, erfcx, acot, sech, power = (
    sp.Function(name) for name in ("log1p", "erfc", "erfcx", "acot", "sech", "power")
)


@dataclass(frozen=True)
class Function:
    """`roundings` bounds the float version's relative error, in units of 2^-53.

    `partials` gives the derivative in each argument, where sympy's own is missing or cancels.
    `growth` bounds |f'/f|, which saves a second evaluation of a common or costly function.
    """

    floats: Callable[..., Floats]
    balls: Callable[..., arb]
    partials: Callable[..., tuple[sp.Expr, ...]] | None = None
    roundings: float = 2
    growth: Callable[[Floats], Floats | float] | None = None


def _special(name: str) -> Callable[..., Floats]:
    def call(*arguments: Floats) -> Floats:
        import scipy.special

        return getattr(scipy.special, name)(*arguments)

    return call


def _erfc(z: Floats) -> Floats:
    """Through erfcx, the error in z^2 stays no larger than that already allowed for in z."""
    tail = _special("erfcx")(np.abs(z)) * np.exp(-z * z)
    return np.where(z < 0, 2 - tail, tail)


def _sech(z: Floats) -> Floats:
    decay = np.exp(-np.abs(z))
    return 2 * decay / (1 + decay * decay)


def _erfcx(z: arb) -> arb:
    if z > 1000:
        return (z * z).hypgeom_u(0.5, 0.5) / arb.pi().sqrt()
    return z.erfc() * (z * z).exp()


def _polygamma(order: arb, z: arb) -> arb:
    return z.digamma() if order.is_zero() else acb(z).polygamma(order).real


def _binomial(n: arb, k: arb) -> arb:
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


_TRIGONOMETRIC = ("sin", "cos", "tan", "asin", "acos", "atan")
_TWO_OVER_ROOT_PI = 2 / sp.sqrt(sp.pi)

FUNCTIONS: dict[str, Function] = {
    **{
        name: Function(getattr(np, name), getattr(arb, name))
        for name in ("log", *_TRIGONOMETRIC, "sinh", "cosh", "asinh", "acosh", "atanh")
    },
    "exp": Function(np.exp, arb.exp, growth=lambda z: 1.0),
    "sqrt": Function(np.sqrt, arb.sqrt, roundings=1),
    "tanh": Function(np.tanh, arb.tanh, lambda z: (sech(z) ** 2,)),
    "sech": Function(_sech, arb.sech, lambda z: (-sech(z) * sp.tanh(z),), roundings=6),
    "log1p": Function(np.log1p, arb.log1p, lambda z: (1 / (1 + z),)),
    # The branch with values in (0, pi), which is smooth at 0.
    "acot": Function(
        lambda z: np.arctan2(1, z), lambda z: arb.atan2(arb(1), z), lambda z: (-1 / (1 + z**2),)
    ),
    "power": Function(
        np.power, arb.__pow__, lambda b, e: (e * power(b, e - 1), power(b, e) * sp.log(b))
    ),
    "erf": Function(_special("erf"), arb.erf, roundings=4),
    "erfc": Function(_erfc, arb.erfc, roundings=8, growth=lambda z: 2 * np.abs(z) + 1.2),
    "erfcx": Function(
        _special("erfcx"),
        _erfcx,
        lambda z: (2 * z * erfcx(z) - _TWO_OVER_ROOT_PI,),
        roundings=5,
        growth=lambda z: np.abs(z) - z + 1.5 / (1 + np.abs(z)),
    ),
    "gamma": Function(_special("gamma"), arb.gamma, roundings=32),
    "loggamma": Function(_special("loggamma"), arb.lgamma, roundings=16),
    "polygamma": Function(_special("polygamma"), _polygamma, roundings=32),
    "binomial": Function(_special("binom"), _binomial, roundings=256),
    "besseli": Function(_special("iv"), lambda order, z: z.bessel_i(order), roundings=256),
}

"""The `ball` and `taylor` rules of the primitives for which Arb's own do not suffice."""

import math

from flint import acb, arb, arb_series, ctx

NAN = arb("nan")


def _composed(outer: list[arb], inner: arb_series) -> arb_series:
    """Put a series into a function, given the function's Taylor coefficients at its value."""
    shifted = arb_series([0, *inner.coeffs()[1:]], prec=inner.prec)
    finite = all(coefficient.is_finite() for coefficient in outer)
    return arb_series(outer, prec=inner.prec)(shifted) if finite else arb_series([NAN])


def root_ball(z: arb, degree: arb) -> arb:
    if z > 0:
        return z.root(int(degree.unique_fmpz())) if degree < 2**63 else z ** (1 / degree)
    return NAN if z < 0 else root_ball(z.upper(), degree).union(0) if z.upper() > 0 else arb(0)


def asin_ball(z: arb) -> arb:
    return z.lower().max(-1).asin().union(z.upper().min(1).asin())


def erfcx_ball(z: arb) -> arb:
    """It falls, so its ends bound it; computed whole, a wide ball would cancel."""
    if z.rel_accuracy_bits() < ctx.prec // 2:
        return erfcx_ball(z.lower()).union(erfcx_ball(z.upper()))
    if z > 1000:
        return (z * z).hypgeom_u(0.5, 0.5) / arb.pi().sqrt()
    return z.erfc() * (z * z).exp()


def erfcx_taylor(z: arb_series) -> arb_series:
    """Every derivative is monotone, so the ends of a ball bound it tightly."""
    if not abs(z[0]) < 2**200:
        return arb_series([NAN])
    ends = []
    with ctx.extraprec(2 * z.prec * int(abs(z[0]).upper().ceil().unique_fmpz()).bit_length()):
        for end in (z[0].lower(), z[0].upper()):
            line = arb_series([end, 1], prec=z.prec)
            ends.append((line * line).exp() * line.erfc())
    return _composed([ends[0][k].union(ends[1][k]) for k in range(z.prec)], z)


def polygamma_ball(z: arb, order: arb) -> arb:
    return NAN if not z > 0 else z.digamma() if order.is_zero() else acb(z).polygamma(order).real


def polygamma_taylor(z: arb_series, order: arb) -> arb_series:
    outer = [polygamma_ball(z[0], order + k) / math.factorial(k) for k in range(z.prec)]
    return _composed(outer, z)


def bessel_ball(z: arb, order: arb) -> arb:
    """Where it rises its ends bound it. Far out, Arb would take seconds over a wide ball."""
    if z > 100 and order.is_exact() and (order >= 0 or order.is_integer()):
        return z.lower().bessel_i(order).union(z.upper().bessel_i(order))
    return z.bessel_i(order)


def bessel_taylor(z: arb_series, order: arb) -> arb_series:
    """Each derivative averages the two neighbouring orders."""
    row, outer = [bessel_ball(z[0], order + shift) for shift in range(1 - z.prec, z.prec)], []
    for degree in range(z.prec):
        outer.append(row[len(row) // 2] / math.factorial(degree))
        row = [(low + high) / 2 for low, high in zip(row, row[2:], strict=False)]
    return _composed(outer, z)


def sech_taylor(z: arb_series) -> arb_series:
    decay = (-z if z[0].mid() > 0 else z).exp()
    return 2 * decay / (1 + decay * decay)


def floor_taylor(z: arb_series) -> arb_series:
    return arb_series([NAN if z[0].contains_integer() else z[0].floor()], prec=z.prec)

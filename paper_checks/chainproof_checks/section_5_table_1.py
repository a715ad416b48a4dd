"""Table 1."""

from collections.abc import Iterator, Mapping

import sympy as sp

from chainproof import Status, Verdict
from chainproof.claims import Context, at_point, claim, exhaust
from chainproof_checks.chain_notation import n
from chainproof_checks.reasons import with_evidence

_SPARSE = sp.log(n) ** 3 / n
_COLUMNS = (
    "p = sqrt((log n)^3/n)",
    "np = sqrt(n (log n)^3)",
    "p = (log n)^3/n",
    "np = (log n)^3",
    "M = (log log n)/2",
    "M = 2 log log n",
)
_PRINTED = {
    2000: "0.469 937 0.220 439 1.014 4.057",
    4000: "0.378 1511 0.143 571 1.058 4.231",
    6000: "0.331 1988 0.110 658 1.082 4.327",
    8000: "0.301 2410 0.091 726 1.098 4.392",
    10000: "0.280 2795 0.078 781 1.110 4.441",
    12000: "0.263 3153 0.069 829 1.120 4.480",
}


@claim("table-1", "Table 1", method="ball-arithmetic")
def table_entries(run: Context, *, opponents: sp.Expr = n) -> Verdict:
    r"""The 36 entries are $p$ and $np$ for $p^2 = (\log n)^3/n$ and $p = (\log n)^3/n$, and
    $M = \frac12 \log\log n$ and $M = 2 \log\log n$, each rounded to its last digit.

    The average number of comparisons is tabulated as $np$, and not as $(n - 1)p$.
    """
    densities = (sp.sqrt(_SPARSE), _SPARSE)
    formulas = [scale * density for density in densities for scale in (1, opponents)]
    formulas += [sp.log(sp.log(n)) / 2, 2 * sp.log(sp.log(n))]

    def entries() -> Iterator[Mapping[str, object]]:
        for size, row in _PRINTED.items():
            for formula, printed in zip(formulas, row.split(), strict=True):
                yield {"size": size, "formula": formula, "printed": printed}

    verdict = exhaust(_rounds_to, entries(), "entries", complete=True)
    rows = [
        {"n": size, **dict(zip(_COLUMNS, row.split(), strict=True))}
        for size, row in _PRINTED.items()
    ]
    return with_evidence(verdict, {"Table 1, as printed": rows})


def _rounds_to(size: int, formula: sp.Expr, printed: str) -> bool:
    last_digit = sp.Rational(1, 10 ** len(printed.partition(".")[2]))
    close = abs(formula - sp.Rational(printed)) <= last_digit / 2
    return at_point(close, {n: size}).status is Status.PROVED

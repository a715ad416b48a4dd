"""A link's analysis as LaTeX to paste into a paper. It needs only amsmath."""

import re

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set

from chainproof.links.link import x
from chainproof.report.latex import escape
from chainproof.symbolic import LinkAnalysis


class _Printer(LatexPrinter):
    """Sympy would turn a parameter's name into commands; here a name is only ever text."""

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        parts = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+))?", symbol.name)
        if parts and (len(parts[1]) == 1 or parts[1] in greek_letters_set):
            return super()._print_Symbol(symbol, style)
        return rf"\textit{{{_ascii(symbol.name)}}}"


def _ascii(text: object) -> str:
    """Escaped text, with any character that pdfLaTeX may lack spelt out."""
    return escape(str(text).encode("ascii", "backslashreplace").decode())


def _math(expression: sp.Expr) -> str:
    return _Printer({"inv_trig_style": "full"}).doprint(expression)


def _aligned(lines: list[str]) -> list[str]:
    return [r"\begin{align*}", " \\\\\n".join(lines), r"\end{align*}"] if lines else []


def latex_analysis(analysis: LinkAnalysis) -> str:
    """The density, the verdicts, the constants and the rate."""
    link = analysis.link
    densities = zip(link.outcomes.values or (x,), link.formulas, strict=True)
    verdicts = (rf"{name} & {verdict.status.value} \\" for name, verdict in analysis.checks.items())
    lines = [
        rf"\paragraph{{{_ascii(link.label)}}} The link is",
        *_aligned([f"f({_math(outcome)}; y) &= {_math(f)}" for outcome, f in densities]),
        escape(analysis.coverage.reason),
        *(r"\begin{center}", r"\begin{tabular}{ll}", r"Check & Verdict \\ \hline"),
        *verdicts,
        *(r"\end{tabular}", r"\end{center}"),
        *_constants(analysis),
        *_rate(analysis),
    ]
    return "\n".join(lines) + "\n"


def _constants(analysis: LinkAnalysis) -> list[str]:
    formulas, values = [], []
    for name, constant in analysis.constants.items():
        symbol = f"C^{{({name[1]})}}"
        if constant.closed_form is not None:
            formulas.append(f"{symbol} &= {_math(constant.closed_form)}")
        if constant.enclosure and constant.enclosure.is_tight(1e-6):
            value = sp.Float(constant.enclosure.upper, 6)
            relation = "=" if value is sp.oo else r"\approx"
            values.append(f"${symbol} {relation} {_math(value)}$")
    lines = ["Its constants are", *_aligned(formulas)] if formulas else []
    return [*lines, f"At $M = {_math(analysis.M)}$, {', '.join(values)}."] if values else lines


def _rate(analysis: LinkAnalysis) -> list[str]:
    lines = [
        rf"\Delta_n &\asymp {_math(delta)} && \text{{({name.replace('-', ' ')})}}"
        for name, delta in analysis.deltas.items()
    ]
    return [r"With $M = M_n$ and $p = p_n$, the rate is", *_aligned(lines)] if lines else []

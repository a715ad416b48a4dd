"""A link's analysis as a proposition and its proof, for an appendix. It needs only amsmath."""

import contextlib
import decimal
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.terms import OutOfReachError
from chainproof.expressions.translation import UnsupportedError
from chainproof.links.link import Link, x
from chainproof.links.properties.extremes import Curves, Equation, Line
from chainproof.links.properties.rates import p, shown_beside
from chainproof.links.properties.setting import M
from chainproof.links.properties.short_forms import by_name
from chainproof.report.link_typesetting import (
    Row,
    as_display,
    as_lines,
    as_math,
    as_sentence,
    as_text,
    constant_symbol,
)
from chainproof.runtime.deadline import TimeLimitError, budget
from chainproof.symbolic import LinkAnalysis
from chainproof.verdicts import Status

# Each check's name and its statement.
_CHECKS = {
    "assumption-1": ("Assumption 1", r"$f \ge 0$, with total mass $1$ for every $y$"),
    "assumption-2": ("Assumption 2", "$f(x; y) = f(-x; -y)$"),
    "assumption-3": ("Assumption 3", "for $x < 0$, $f(x; y)$ falls to $0$ as $y$ grows"),
    "assumption-3-repaired": (
        "Repaired Assumption 3",
        r"$P(X < 0)$ falls as $y$ grows, and $f(x; y) \to 0$ for $x < 0$",
    ),
    "assumption-4": ("Assumption 4", "each $f(x; y)$ is bounded in $y$"),
    "log-concave": ("Log-concavity", r"$\log f$ is concave in $y$"),
    "strictly-log-concave": ("Strict log-concavity", "$g_2 < 0$"),
    "condition-2": ("Condition 2", "$C^{(5)}$ is finite for every $M$"),
}
_DEFINITIONS = {
    "C1": r"P_M(X \ge 0)",
    "C2": r"\sup_{x,\, |y| \le M} |g|",
    "C3": r"\sup_{x,\, |y| \le M + 1} |g_2|",
    "C4": r"\inf_{x,\, |y| \le M + 1} |g_2|",
    "C5": r"\sup_{|y| \le M} \|g(X; y)\|_{\psi_2}",
}
_NOTATION = {
    r"\operatorname{logistic}{": r"$\operatorname{logistic}(z) = 1/(1 + e^{-z})$",
    r"\Phi{": r"$\Phi$ is the standard normal distribution function",
    r"\phi{": r"$\phi$ is the standard normal density",
}
# For each part of the proof of the constants.
_SECONDS = 2.0
_MOST_OPERATIONS = 120
L = TypeVar("L", bound=Line)


def _listed(items: list[str]) -> list[str]:
    return [
        r"\begin{enumerate}\itemsep0pt",
        *(rf"\item {item}" for item in items),
        r"\end{enumerate}",
    ]


def latex_analysis(analysis: LinkAnalysis) -> str:
    """A proposition on a link's validity, log-concavity, constants and rate, and its proof.

    It is LaTeX text that needs only amsmath, written from the `analysis` of `analyze_link`.

    >>> "Proposition" in latex_analysis(cp.analyze_link("bradley-terry"))
    True
    """
    if taken := sorted({q.name for q in analysis.link.parameters} & set("fgFX")):
        raise InputError(f"The proof has its own use for {taken[0]}, so rename that parameter.")
    lines = [
        r"\begingroup\sloppy\emergencystretch=20em\allowdisplaybreaks",
        r"\csname @beginparpenalty\endcsname=10000 % A list stays with its heading.",
        rf"\paragraph{{Proposition{as_text(_title(analysis.link))}.}}",
        *_setting(analysis),
        *_listed(["\n".join(part(analysis)) for part in (_verdicts, _constants, _rate)]),
        r"\paragraph{Proof.} The checker of chainproof replayed a proof of each assumption,",
        "formula and enclosure.",
        *_proof_of_checks(analysis),
        *_proof_of_constants(analysis),
        *_proof_of_rate(analysis),
        r"\hfill\fbox{}",
        *_information(analysis),
        r"\par\endgroup",
    ]
    whole = "\n".join(filter(None, lines)) + "\n"
    named = [meaning for mark, meaning in _NOTATION.items() if mark in whole]
    notation = f"Here {', and '.join(named)}.\n" if named else ""
    return whole.replace(r"\begin{enumerate}", notation + r"\begin{enumerate}", 1)


def _title(link: Link) -> str:
    """The name with the values that are set. The path of a file has no place in a paper."""
    parts = [link.name] * (link.name != "custom") + [f"{name} = {at}" for name, at in link.fixed]
    return f" ({', '.join(parts)})" if parts else ""


def _setting(analysis: LinkAnalysis) -> Iterator[str]:
    link, outcomes = analysis.link, analysis.link.outcomes
    space = {"integers": "a whole number", "real": "a real number"}.get(outcomes.kind)
    if outcomes.half_width:
        space = rf"in $[-{as_math(outcomes.half_width)}, {as_math(outcomes.half_width)}]$"
    yield "When two scores differ by $y$, let the outcome $X$"
    yield f"be {space}, with density" if space else "have the probabilities"
    densities = zip(outcomes.values or (x,), link.formulas, strict=True)
    yield from as_display([Row(f"f({as_math(at)}; y)", "=", by_name(f)) for at, f in densities])
    ranges = [
        rf"${as_math(q.symbol)} \in ({as_math(q.above)}, {as_math(q.below)})$"
        for q in link.parameters
    ]
    yield f"for any {', '.join(ranges)}." if ranges else ""
    yield r"Write $g = \partial_y \log f$ and $g_2 = \partial_y g$, and let $M > 0$ bound the"
    yield "differences between scores. Assumptions, conditions and theorems are numbered as in"
    yield "Han, Xu and Chen's paper on pairwise comparison models."


def _shown(analysis: LinkAnalysis) -> list[str]:
    """The checks, but for those that follow from a stronger one or that the theorem can spare."""
    proved = {name for name, v in analysis.checks.items() if v.status is Status.PROVED}
    spared = {
        "assumption-3-repaired": "assumption-3" in proved,
        "log-concave": "strictly-log-concave" in proved,
        "condition-2": analysis.coverage.score == "C2",
    }
    return [name for name in _CHECKS if not spared.get(name)]


def _verdicts(analysis: LinkAnalysis) -> Iterator[str]:
    some = " for some values of the parameters" * bool(analysis.link.parameters)
    for status, opening in (
        (Status.PROVED, "These hold"),
        (Status.REFUTED, f"These fail{some}"),
        (Status.UNDECIDED, "These are undecided, and nothing is claimed of them"),
    ):
        names = [name for name in _shown(analysis) if analysis.checks[name].status is status]
        if names:
            yield f"{opening}: {'; '.join('{} ({})'.format(*_CHECKS[name]) for name in names)}."


def _constants(analysis: LinkAnalysis) -> Iterator[str]:
    rows, values = [], []
    for name, constant in analysis.constants.items():
        rows.append(Row(constant_symbol(name), *_in_terms_of_M(analysis, name)))
        if constant.enclosure and (constant.closed_form is None or constant.closed_form.has(M)):
            values.append(f"${_enclosed(constant_symbol(name), *constant.enclosure)}$")
    defined = (f"${constant_symbol(name)} = {value}$" for name, value in _DEFINITIONS.items())
    yield f"Define {', '.join(defined)},"
    t = _scale_letter(analysis)
    yield rf"where $P_M$ is the law of $X$ at $y = M$, and $\|Z\|_{{\psi_2}}$ is the least ${t}$"
    yield rf"with $E \exp(Z^2/{t}^2) \le 2$. Then"
    yield from as_display(rows)
    if values:
        yield f"At $M = {as_math(analysis.M)}$, {', '.join(values)}."


def _scale_letter(analysis: LinkAnalysis) -> str:
    taken = {q.name for q in analysis.link.parameters}
    return next((letter for letter in "tsrc" if letter not in taken), "w")


def _in_terms_of_M(analysis: LinkAnalysis, name: str) -> tuple[str, sp.Expr | None, str]:
    """A relation, its right side and the words after it."""
    _, _, _, formula, bound = analysis.constants[name]
    if formula is not None:
        return "=", formula, ""
    if analysis.is_below_score(name):
        return r"\le C^{(2)}/\sqrt{\log 2}", None, ""
    if bound:
        sign = "=" if bound.level == 0 else r"\le" if bound.side > 0 else r"\ge"
        return sign, bound.level, f" for {as_sentence(bound.reach, set())}"
    if order := getattr(analysis.orders, name, None):
        return r"\asymp", order, " as $M$ grows (no closed form found)"
    return "", None, " (no closed form or bound in $M$ found)"


def _enclosed(symbol: str, lower: float, upper: float) -> str:
    """To six digits, rounded outward."""

    def rounded(end: float, way: str) -> str:
        digits = decimal.Context(6, way).create_decimal(end).normalize()
        return re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", f"{digits:g}").replace("Infinity", r"\infty")

    low, high = rounded(lower, decimal.ROUND_FLOOR), rounded(upper, decimal.ROUND_CEILING)
    return f"{symbol} = {low}" if low == high else rf"{symbol} \in [{low}, {high}]"


def _rate(analysis: LinkAnalysis) -> Iterator[str]:
    ids = re.compile("|".join(sorted(_CHECKS, key=len, reverse=True)))
    yield as_sentence(ids.sub(lambda id: _CHECKS[id[0]][0], analysis.coverage.reason), set())
    if analysis.existence is not None or analysis.deltas:
        orders = sp.Tuple(*filter(None, (analysis.orders.log_C1, analysis.rate_factor)))
        yield "Let each pair of $n$ subjects be compared with probability"
        yield rf"${as_math(shown_beside(orders, p))}$, and let $M \to \infty$ with $n$."
    if analysis.existence is not None:
        yield rf"If ${as_math(analysis.existence)} \to 0$, then almost surely the maximum"
        yield "likelihood estimate exists for all large $n$."
    if analysis.deltas:
        yield r"If the hypothesis of Theorem 3.1 holds and $\Delta_n \to 0$, the theorem"
        yield r"bounds its largest error by $O(\Delta_n)$, where"
        yield from as_display([Row(r"\Delta_n", r"\asymp", analysis.deltas["as-proved"], ".")])
        yield "This is the rate that the paper's proof yields. The paper prints the smaller"
        yield f"${as_math(analysis.deltas['as-printed'])}$."
    elif analysis.coverage.applies:
        yield "No finite order of the rate as $M$ grows was found."
    else:
        yield "No rate is claimed."


def _proof_of_checks(analysis: LinkAnalysis) -> Iterator[str]:
    names = {q.name for q in analysis.link.parameters}
    told: dict[str, list[str]] = {}
    for name in _shown(analysis):
        verdict, title = analysis.checks[name], _CHECKS[name][0]
        if verdict.status is Status.UNDECIDED:
            continue
        shown, family = verdict.steps or (verdict.reason,), analysis.checks["lemma-1"].steps
        is_worse = "too long" in "".join(shown) or len("".join(family)) < len("".join(shown))
        if name == "strictly-log-concave" and family and is_worse:
            shown = family
        steps = [as_sentence(step, names) for step in shown]
        for earlier, proof in told.items():
            # A change of variable is said again, since what follows is in its terms.
            old = {step for step in proof if not step.startswith("Let ")}
            for is_old, group in itertools.groupby(steps[:-1], old.__contains__):
                if is_old and len(run := list(group)) > 1:
                    start, is_whole = steps.index(run[0]), run[-1] == proof[-1]
                    places = sorted(proof.index(step) + 1 for step in run)
                    some = f"Steps {', '.join(map(str, places))} for {earlier} apply here too."
                    whole = f"{earlier} holds, as shown above."
                    steps[start : start + len(run)] = [whole if is_whole else some]
        told[title] = steps
        fails = " fails" * (verdict.status is Status.REFUTED)
        yield rf"\par\medskip\noindent\emph{{{title}{fails}.}}"
        yield from _listed(steps) if len(steps) > 2 else steps


def _attempted(lines: Iterable[L]) -> list[L]:
    """The whole of an argument, or none of it."""
    with contextlib.suppress(OutOfReachError, UnsupportedError, TimeLimitError), budget(_SECONDS):
        return list(lines)
    return []


def _proof_of_constants(analysis: LinkAnalysis) -> Iterator[str]:
    yield r"\par\medskip\noindent\emph{The constants.}"
    curves, names = Curves(analysis.link), {q.name for q in analysis.link.parameters}
    is_symmetric = analysis.checks["assumption-2"].status is Status.PROVED
    if derivatives := _attempted(curves.derivatives(is_symmetric)):
        yield rf"Differentiating $\log f$ gives{', for $y > 0$,' * curves.has_cuts}"
        yield from as_lines([*derivatives[:-1], derivatives[-1]._replace(ending=".")], names)
    if is_symmetric:
        yield "By Assumption 2, $g(-x; y) = -g(x; -y)$ and $g_2(-x; y) = g_2(x; -y)$."
    for name in analysis.constants:
        if lines := _why(analysis, curves, name):
            yield rf"\par\smallskip\noindent\emph{{For ${constant_symbol(name)}$.}}"
            yield from as_lines(lines, names)
    if any(constant.enclosure for constant in analysis.constants.values()):
        yield r"\par\smallskip\noindent The numerical bounds come from ball arithmetic."


def _why(analysis: LinkAnalysis, curves: Curves, name: str) -> list[Line]:
    _, formula, _, _, bound = analysis.constants[name]
    size, window = ("|g|", "M") if name == "C2" else ("|g_2|", "M + 1")
    t = _scale_letter(analysis)
    if formula is sp.oo:
        return ["The moment diverges." if name == "C5" else f"{size} is unbounded."]
    if formula is None and analysis.is_below_score(name):
        return [f"As |g| <= C2, the mean of exp(g^2/{t}^2) is at most 2 for {t} = C2/sqrt(log(2))."]
    if formula is None and (bound is None or bound.end is not sp.oo or bound.level == 0):
        way = "rises" if name == "C4" else "falls"
        return [f"It never {way} as M grows, so its value at one M gives its bound."] * bool(bound)
    if name == "C1":
        return ["This is the total of f(x; M) over x >= 0."]
    if name == "C5":
        return [f"At the stated {t} = C5, the mean of exp(g^2/{t}^2) is 2 for every y."]
    argument = curves.of_bound(name, bound.level) if bound else curves.of_value(name)
    is_concave = analysis.checks["log-concave"].status is Status.PROVED
    lines = _attempted(argument) if is_concave else []
    sizes = (sp.count_ops(line.right) for line in lines if isinstance(line, Equation))
    return (lines if max(sizes, default=0) <= _MOST_OPERATIONS else []) or [
        f"No short argument was found. The checker proved that for |y| <= {window} and every x, "
        f"{size} is at {'least' if name == 'C4' else 'most'} the value stated"
        f"{'' if bound else ', and reaches or approaches it'}."
    ]


def _proof_of_rate(analysis: LinkAnalysis) -> Iterator[str]:
    if not analysis.deltas:
        return
    score, orders = analysis.coverage.score, analysis.orders
    each = (
        rf"${constant_symbol(c)} \asymp {as_math(getattr(orders, c))}$" for c in (score, "C3", "C4")
    )
    factor = f"{constant_symbol(score)} C^{{(3)}}/(C^{{(4)}})^2"
    yield r"\par\medskip\noindent\emph{The rate.} The link meets the theorem's premises by the"
    yield "above. As $M$ grows with the parameters fixed, the behaviour of $g$ and $g_2$ for large"
    yield rf"$|y|$ gives {', '.join(each)}. So ${factor} \asymp {as_math(analysis.rate_factor)}$,"
    yield r"and $\Delta_n$ is this factor times the term in $n$ and the chance of a comparison."
    if analysis.existence is not None:
        yield rf"Also $|\log C^{{(1)}}| \asymp {as_math(orders.log_C1)}$, which turns the"
        yield "hypothesis of Theorem 3.1 into the condition stated."


def _information(analysis: LinkAnalysis) -> Iterator[str]:
    values = (
        rf"$I({y:g}) \approx {as_math(sp.Float(v, 6))}$" for y, v in analysis.information.items()
    )
    if analysis.information:
        yield r"\paragraph{Remark.} One comparison's Fisher information $I(y) = E\,g(X; y)^2$ has"
        yield f"{' and '.join(values)}. This is computed in floating point, and not proved."

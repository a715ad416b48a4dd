"""A link's analysis as a proposition and its proof, for an appendix. It needs only amsmath."""

import contextlib
import decimal
import itertools
import re
from collections.abc import Iterator

import sympy as sp

from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import NOUGHT, POSITIVE, Condition, OutOfReachError, substitute
from chainproof.expressions.translation import UnsupportedError, primitive_term, term_of
from chainproof.links.link import Link, x
from chainproof.links.properties.bounds import BoundInM
from chainproof.links.properties.constant_rules import ORDERS, window_of
from chainproof.links.properties.model import Y, log_derivative
from chainproof.links.properties.rates import p, shown_beside
from chainproof.links.properties.setting import M, setting_of
from chainproof.links.properties.short_forms import by_name, simplified, written_out
from chainproof.prover.checker.algebra import algebra
from chainproof.report.link_typesetting import as_math, as_sentence, as_text, constant_symbol
from chainproof.runtime.deadline import TimeLimitError, budget
from chainproof.symbolic import LinkAnalysis
from chainproof.verdicts import Status

# Each check's name and its statement.
_CHECKS = {
    "assumption-1": ("Assumption 1", r"$f \ge 0$, with total mass $1$ for every $y$"),
    "assumption-2": ("Assumption 2", "$f(x; y) = f(-x; -y)$"),
    "assumption-3": ("Assumption 3", "for $x < 0$, $f(x; y)$ falls to $0$ as $y$ grows"),
    "assumption-3-repaired": (
        "Assumption 3, repaired",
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
_DERIVATIVE_SECONDS, _LONGEST_DISPLAY = 2.0, 45


def _aligned(lines: list[str]) -> list[str]:
    return [r"\begin{align*}", " \\\\\n".join(lines), r"\end{align*}"] if lines else []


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
    lines = [
        r"\begingroup\sloppy\allowdisplaybreaks",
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
    yield from _aligned([f"f({as_math(at)}; y) &= {as_math(by_name(f))}" for at, f in densities])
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
    lines, values, long = [], [], []
    names = {q.name for q in analysis.link.parameters}
    for name, constant in analysis.constants.items():
        known = _without_formula(analysis, name)
        if (formula := constant.short_form) is not None:
            known = f"= {as_math(formula)}"
            # TeX can break a line inside a sentence's formula, and not inside a display.
            if sp.count_ops(formula) > _LONGEST_DISPLAY and not formula.has(
                sp.Piecewise, sp.Min, sp.Max
            ):
                known = r"\quad \text{(given below)}"
                long.append(as_sentence(f"In full, {name} = {formula}.", names))
        wraps = known.startswith("=") and sp.count_ops(formula) > 20
        gap = r" \\ &" if wraps else " "
        lines.append(f"{constant_symbol(name)} &= {_DEFINITIONS[name]}{gap}{known}")
        if constant.enclosure and (constant.closed_form is None or constant.closed_form.has(M)):
            values.append(f"${_enclosed(constant_symbol(name), *constant.enclosure)}$")
    yield "The constants are"
    yield from _aligned(lines)
    yield r"where $P_M$ is the law of $X$ at $y = M$, and $\|Z\|_{\psi_2}$ is the least $t$ with"
    yield r"$E \exp(Z^2/t^2) \le 2$."
    yield from long
    if values:
        yield f"At $M = {as_math(analysis.M)}$, {', '.join(values)}."


def _without_formula(analysis: LinkAnalysis, name: str) -> str:
    bound, order = analysis.constants[name].bound, getattr(analysis.orders, name, None)
    if analysis.is_below_score(name):
        return r"\le C^{(2)}/\sqrt{\log 2}"
    if bound:
        sign = "=" if bound.level == 0 else r"\le" if bound.side > 0 else r"\ge"
        return (
            rf"{sign} {as_math(bound.level)} \quad \text{{for {as_sentence(bound.reach, set())}}}"
        )
    growth = rf"\asymp {as_math(order)} \text{{ as $M$ grows}}" if order else ""
    return rf"{growth} \quad \text{{(no closed form found)}}"


def _enclosed(symbol: str, lower: float, upper: float) -> str:
    """To six digits, rounded outward."""

    def rounded(end: float, way: str) -> str:
        digits = decimal.Context(6, way).create_decimal(end).normalize()
        return re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", f"{digits:g}").replace("Infinity", r"\infty")

    low, high = rounded(lower, decimal.ROUND_FLOOR), rounded(upper, decimal.ROUND_CEILING)
    return f"{symbol} = {low}" if low == high else rf"{symbol} \in [{low}, {high}]"


def _rate(analysis: LinkAnalysis) -> Iterator[str]:
    yield as_sentence(analysis.coverage.reason, set())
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
        yield from _aligned([rf"\Delta_n \asymp {as_math(analysis.deltas['as-proved'])}."])
        yield "This is the rate that the paper's proof yields. The paper prints the smaller"
        yield f"${as_math(analysis.deltas['as-printed'])}$."
    elif analysis.coverage.applies:
        yield "No finite order of the rate as $M$ grows was found."
    else:
        yield "So no rate is claimed."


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
            for start in range(len(steps)):
                if len(proof) > 1 and steps[start : start + len(proof)] == proof:
                    steps[start : start + len(proof)] = [f"{earlier} holds, as shown above."]
        told[title] = steps
        fails = " fails" * (verdict.status is Status.REFUTED)
        yield rf"\par\medskip\noindent\emph{{{title}{fails}.}}"
        yield from _listed(steps) if len(steps) > 2 else steps


def _derivatives(analysis: LinkAnalysis) -> Iterator[tuple[str, str]]:
    """g, g_2 and its slope at each outcome, or for x >= 0 if f is symmetric, unless long."""
    _, where, model = setting_of(analysis.link)
    where = where.given(*model.outcome_range)
    exact = algebra(where)
    is_symmetric = analysis.checks["assumption-2"].status is Status.PROVED
    for order, letter in enumerate(("g", "g_2", r"\partial_y g_2"), 1):
        for outcome, f in zip(model.outcomes, model.densities, strict=True):
            if outcome.free or outcome.value >= 0 or not is_symmetric:
                term = exact.factored(log_derivative(f, order))
                if not term.kinds.isdisjoint(("cases", "sum")) or (order == 3 and term is NOUGHT):
                    continue
                slope = simplified(where, expression_of(term))
                if sp.count_ops(slope) <= _LONGEST_DISPLAY and exact.is_zero(
                    primitive_term(written_out(slope)) - term
                ):
                    yield f"{letter}({as_math(expression_of(outcome))}; y)", as_math(slope)


def _proof_of_constants(analysis: LinkAnalysis) -> Iterator[str]:
    yield r"\par\medskip\noindent\emph{The constants.}"
    sides: dict[str, list[str]] = {}
    skipped = (OutOfReachError, UnsupportedError, TimeLimitError)
    with contextlib.suppress(*skipped), budget(_DERIVATIVE_SECONDS):
        for left, right in _derivatives(analysis):
            sides.setdefault(right, []).append(left)
    if sides:
        yield r"Differentiating $\log f$ gives"
        yield from _aligned([f"{' = '.join(lefts)} &= {right}" for right, lefts in sides.items()])
    if any("partial" in lefts[0] for lefts in sides.values()):
        yield r"The extremes of $g_2$ lie where $\partial_y g_2$ changes sign, or at"
        yield r"$y = \pm(M + 1)$, and comparing these values gives what follows."
    if analysis.checks["assumption-2"].status is Status.PROVED:
        yield "By Assumption 2, $g(-x; y) = -g(x; -y)$ and $g_2(-x; y) = g_2(x; -y)$."
    reasons = []
    for name, constant in analysis.constants.items():
        if constant.closed_form is not None:
            reasons.append(_why(analysis, name))
        elif analysis.is_below_score(name):
            reasons.append(
                r"As $|g| \le C^{(2)}$, $E \exp(g^2/t^2) \le 2$ for $t = C^{(2)}/\sqrt{\log 2}$."
            )
        elif constant.bound:
            reasons.append(_why_bounded(name, constant.bound))
    yield from _listed(reasons) if reasons else ()
    if any(constant.enclosure for constant in analysis.constants.values()):
        yield "The numerical bounds come from ball arithmetic."


def _why_bounded(name: str, bound: BoundInM) -> str:
    symbol = constant_symbol(name)
    if bound.end is not sp.oo or bound.level == 0:
        way = "rises" if name == "C4" else "falls"
        return f"${symbol}$ never {way} as $M$ grows, so its value at one $M$ gives its bound."
    size, window = ("|g|", "M") if name == "C2" else ("|g_2|", "M + 1")
    return (
        rf"For $|y| \le {window}$, ${size}$ is at {'most' if bound.side > 0 else 'least'} "
        f"${as_math(bound.level)}$ at each outcome, which bounds ${symbol}$."
    )


def _why(analysis: LinkAnalysis, name: str) -> str:
    if name == "C1":
        return r"The total of $f(x; M)$ over $x \ge 0$ is $C^{(1)}$."
    if analysis.constants[name].closed_form is sp.oo:
        what = {"C2": "$|g|$ is unbounded", "C3": "$|g_2|$ is unbounded"}
        return f"${constant_symbol(name)}$ is infinite, as {what.get(name, 'the moment diverges')}."
    if name == "C5":
        return r"At the stated $t = C^{(5)}$, $E \exp(g^2/t^2) = 2$ for every $y$."
    size, window = ("|g|", "M") if name == "C2" else ("|g_2|", "M + 1")
    falls = name == "C2" and analysis.checks["log-concave"].status is Status.PROVED
    return r"Since $g$ never rises with $y$, $|g|$ is largest at $y = \pm M$. " * falls + (
        rf"For $|y| \le {window}$, ${size}$ is at {'least' if name == 'C4' else 'most'} the stated "
        f"${constant_symbol(name)}$, and {_reached(analysis, name)}."
    )


def _reached(analysis: LinkAnalysis, name: str) -> str:
    """An outcome and an end or the middle of the window at which exact algebra gives the value."""
    _, where, model = setting_of(analysis.link)
    exact = algebra(where.given(Condition(term_of(M), POSITIVE)))
    order, reach = ORDERS[name], window_of(name, term_of(M))
    curves = list(zip(model.outcomes, model.densities, strict=True))[::-1]
    with contextlib.suppress(OutOfReachError, TimeLimitError), budget(_DERIVATIVE_SECONDS):
        level = primitive_term(analysis.constants[name].closed_form)
        for (outcome, f), place in itertools.product(curves, (NOUGHT, reach, -reach)):
            value = substitute(log_derivative(f, order), {Y: place})
            is_plain = "cases" not in value.kinds | level.kinds and not exact.has_no_value(value)
            if is_plain and (exact.is_zero(value - level) or exact.is_zero(value + level)):
                at = "" if outcome.free else f"$x = {as_math(expression_of(outcome))}$, "
                return f"equals it at {at}$y = {as_math(expression_of(place))}$"
    return "reaches or approaches it there"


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

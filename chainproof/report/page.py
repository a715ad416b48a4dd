"""A verification as one HTML page that needs no network."""

import base64
import html
import io
import math
from collections.abc import Mapping

import networkx as nx

from chainproof.claims import FACTS, ClaimResult, Plot, Verification
from chainproof.claims.conclusion import from_n_by_regime
from chainproof.claims.wording import FORMAL, GAP, REPAIR, stem
from chainproof.report import argument_layout
from chainproof.report.documents import render
from chainproof.report.plots.claim_plots import plot_evidence
from chainproof.report.plots.figures import panels
from chainproof.report.threshold_grid import threshold_grid
from chainproof.report.typeset import mathml

# A sign, so that colour is never the only cue, and the meaning.
_VERDICTS = {
    "proved": ("✓", "An exact argument, ball arithmetic on the whole domain, or exhaustion."),
    "supported": ("+", "Held on every informative case tried. Sampling never proves."),
    "vacuous": ("∅", "Nothing tried could have failed."),
    "undecided": ("?", "Neither shown nor refuted; the reason says what was tried."),
    "refuted": ("✗", "False, with a witness checked exactly, in balls or at a stated level."),
    "error": ("!", "The check itself raised an error."),
    None: ("≔", "A definition, which has no verdict."),
}
_METHODS = {
    "symbolic": "symbolic argument",
    "asymptotic": "asymptotic comparison",
    "ball-arithmetic": "ball arithmetic",
    "exact-tails": "exact tails and union bounds",
    "exhaustion": "exhaustion of cases",
    "instances": "inequality on each instance",
    "proof-and-instances": "proof, with instances beside it",
    "monte-carlo": "Monte Carlo, exact bounds",
    "proof-assistant": "proof assistant",
}


def html_report(verification: Verification) -> str:
    """The offline page that `write_report` saves for a `verification`, as text.

    It has the conclusion, findings, dependency graph, slack, thresholds of n, and each claim.

    >>> "<html" in html_report(cp.verify("asm-2", links="bradley-terry"))
    True
    """
    results = {result.id: result for result in verification}
    graph = verification.paper.graph.copy()
    graph.remove_nodes_from(set(graph) - set(results))
    shown = [(result, result.worst) for result in verification if result.worst]
    main = verification.conclusion.main
    return render(
        "report.html",
        verification,
        html.escape,
        mathml,
        {
            "picture": _picture,
            "decades": _decades,
            "figure": _figure,
            "grid": threshold_grid,
            "is_table": _is_table,
        },
        results=results,
        sections=_sections(verification, results),
        facts=FACTS,
        from_n_by_regime=from_n_by_regime,
        main=main and results.get(main + REPAIR, results[main]),
        verdicts=_VERDICTS,
        methods=_METHODS,
        premises=nx.to_dict_of_lists(graph.reverse()),
        users=nx.to_dict_of_lists(graph),
        layout=argument_layout.lay_out(graph),
        page_width=argument_layout.WIDTH,
        box_height=argument_layout.BOX_HEIGHT,
        slack=[(result, outcome) for result, outcome in shown if outcome.finding.slack],
        biting=threshold_grid({r.id: [r.bites_from_n] for r in verification if r.bites_from_n}),
        holding=threshold_grid({r.id: outcome.finding.holds_from_n for r, outcome in shown}),
    )


def _sections(
    run: Verification, results: Mapping[str, ClaimResult]
) -> dict[str, list[list[ClaimResult]]]:
    """Under each heading, a statement together with its gap and its repair."""
    aliases = {alias: claim.id for claim in run.paper.claims for alias in claim.aliases}
    families: dict[str, list[ClaimResult]] = {}
    sections: dict[str, list[list[ClaimResult]]] = {}
    for heading, claims in run.paper.sections.items():
        for result in (results[claim.id] for claim in claims if claim.id in results):
            name = aliases.get(stem(result.id), stem(result.id))
            if name not in families:
                sections.setdefault(heading, []).append(families.setdefault(name, []))
            families[name].append(result)
    for family in families.values():
        family.sort(key=lambda result: (FORMAL in result.id, REPAIR in result.id, GAP in result.id))
    return sections


def _picture(plot: Plot) -> str:
    figure, (ax,) = panels(1, 1)
    # Cropping to what is drawn makes a layout needless, and that is half the work.
    figure.set_layout_engine("none")
    plot_evidence(plot, ax)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", dpi=150, bbox_inches="tight", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _decades(ratio: float) -> float:
    """The length of a bar on a logarithmic scale from 1 to a million."""
    return min(math.log10(ratio), 6) if ratio > 1 else 0


def _figure(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e7 else f"{number:.3g}"


def _is_table(value: object) -> bool:
    """Whether a piece of evidence is a list of records with the same fields."""
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(row, Mapping) and list(row) == list(value[0]) for row in value)

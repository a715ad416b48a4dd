"""A verification as one HTML page that needs no network."""

import base64
import io
import math
from collections.abc import Mapping

import networkx as nx

from chainproof.claims import Plot, Verification
from chainproof.report import argument_layout
from chainproof.report.claim_plots import plot_evidence
from chainproof.report.documents import render
from chainproof.report.figures import panels
from chainproof.report.threshold_grid import threshold_grid
from chainproof.report.typeset import as_html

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
    "monte-carlo": "Monte Carlo, exact bounds",
    "proof-assistant": "proof assistant",
}


def html_report(verification: Verification) -> str:
    """Findings, the dependency graph, slack, thresholds of n, and then each claim in full."""
    results = {result.id: result for result in verification}
    graph = verification.paper.graph.copy()
    graph.remove_nodes_from(set(graph) - set(results))
    shown = [(result, result.worst) for result in verification if result.worst]
    return render(
        "report.html",
        verification,
        {
            "typeset": as_html,
            "picture": _picture,
            "decades": _decades,
            "figure": _figure,
            "grid": threshold_grid,
            "is_table": _is_table,
        },
        results=results,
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


def _picture(plot: Plot) -> str:
    figure, (ax,) = panels(1, 1)
    plot_evidence(plot, ax)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", dpi=150, metadata={"Date": None})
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

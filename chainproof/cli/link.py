"""`chainproof link`: what can be proved about one link."""

from pathlib import Path
from typing import Annotated

import typer

from chainproof.cli.options import LINK_HELP, Json, Plot, show
from chainproof.runtime.display import Bundle, print_blocks
from chainproof.runtime.files import require_writable, write_output

RangeFormula = Annotated[
    str,
    typer.Option(
        "--M", metavar="M", help="Largest difference between scores: a number, or a formula in n."
    ),
]
DensityFormula = Annotated[
    str | None,
    typer.Option("--p", metavar="P", help="Test the theorems' conditions along this formula in n."),
]
Latex = Annotated[
    Path | None, typer.Option("--latex", metavar="FILE", help="Save LaTeX to paste into a paper.")
]
Coq = Annotated[
    Path | None,
    typer.Option("--coq", metavar="DIR", help="Write the theorem for this link, for Coq to check."),
]


def command(
    link: Annotated[str, typer.Argument(metavar="LINK", help=LINK_HELP)],
    M: RangeFormula = "1",
    p: DensityFormula = None,
    steps: Annotated[bool, typer.Option("--steps", help="Print each proof.")] = False,
    seconds: Annotated[
        float, typer.Option(metavar="LIMIT", help="Time limit, in processor time.")
    ] = 30,
    latex: Latex = None,
    plot: Plot = None,
    coq: Coq = None,
    as_json: Json = False,
) -> None:
    """Prove or refute a link's assumptions, and derive its constants and its rate.

    Example: chainproof link davidson --p "log(n)^4/n" --M "log(log(n))/4"
    """
    from chainproof import formal, report, symbolic

    if latex:
        require_writable(latex)
    if plot:
        from chainproof.report.plots.figures import require_figure_path, save_figure
        from chainproof.report.plots.link_plots import link_figure

        require_figure_path(plot)
    analysis = symbolic.analyze_link(link, M, p, seconds)
    # Whatever can be refused comes before the first file, and an export refuses before it writes.
    figure = link_figure(analysis.link, float(analysis.M)) if plot else None
    export = formal.export_link(link, coq, M, seconds) if coq else None
    if plot and figure:
        save_figure(figure, plot)
    if latex:
        write_output(latex, report.latex_analysis(analysis))
    show(Bundle(analysis, {"coq": export}) if export else analysis, as_json)
    if steps and not as_json:
        print()
        print_blocks(analysis.proofs())

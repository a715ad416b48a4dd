"""`chainproof graph`: how well a schedule of comparisons ties its subjects together."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from chainproof.cli.options import P_HELP, Family, Json, Plot, Seed, whole_number
from chainproof.cli.reading import FILE_HELP, show_with_reading, with_reading_options
from chainproof.errors import InputError
from chainproof.runtime.memory import start_within_ulimit

if TYPE_CHECKING:
    from chainproof.graphs import GraphAnalysis, GraphSweep

File = Annotated[str | None, typer.Argument(metavar="FILE", help=f"An edge list; {FILE_HELP}")]
Sizes = Annotated[
    list[int] | None,
    typer.Option(
        "--n", parser=whole_number, metavar="N", help="Number of subjects; repeat to sweep."
    ),
]
Densities = Annotated[
    list[str] | None, typer.Option("--p", metavar="P", help=f"{P_HELP} Repeat to sweep.")
]
Around = Annotated[
    list[str] | None,
    typer.Option(metavar="SUBJECT", help="Follow the neighbourhoods of this subject; repeatable."),
]
Add = Annotated[
    int, typer.Option(min=0, metavar="COUNT", help="How many new comparisons to suggest.")
]


@with_reading_options
def command(
    file: File = None,
    n: Sizes = None,
    p: Densities = None,
    family: Family = None,
    seed: Seed = 0,
    around: Around = None,
    add: Add = 5,
    plot: Plot = None,
    as_json: Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Describe a comparison graph: degrees, diameter, spectrum, bottleneck, what to compare next.

    Example: chainproof graph --n 2000 --p 0.05 --plot graph.png
    """
    start_within_ulimit()
    from chainproof import data, graphs

    if plot is not None:
        from chainproof.report.plots import figures, graph_plots

        figures.require_figure_path(plot)
    result: GraphAnalysis | GraphSweep
    source = None
    if file is not None and not (n or p or family):
        source = data.read_graph(file, **reading)
        result = graphs.analyze_graph(source, around=around or (), add=add)
    elif file is None and n and not reading:
        result = _draw(n, p or [], family or "erdos-renyi", seed, around or [], add)
    else:
        raise InputError("Give either a FILE, with its options, or --n and --p to draw a graph.")
    if plot is not None:
        if isinstance(result, graphs.GraphSweep):
            figures.save_figure(graph_plots.sweep_figure(result), plot)
        else:
            figures.save_figure(graph_plots.graph_figure(result), plot)
    show_with_reading(result, source.reading if source else None, as_json)


def _draw(
    n: list[int], p: list[str], family: str, seed: int, around: list[str], add: int
) -> "GraphAnalysis | GraphSweep":
    from chainproof import graphs
    from chainproof.graphs.families import nominal_p

    if len(n) > 1 or len(p) > 1:
        if around:
            raise InputError("--around is for one graph. Give one --n and one --p.")
        return graphs.sweep_graphs(n, p, family, seed)
    chance = p[0] if p else None
    graph = graphs.family_graph(family, n[0], chance, seed)
    return graphs.analyze_graph(graph, nominal_p(family, chance), around=around, add=add)

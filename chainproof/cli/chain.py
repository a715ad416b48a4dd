"""`chainproof chain`: the chaining sets and the finite-n certificate."""

from typing import Annotated, Any

import typer

from chainproof.cli import options
from chainproof.cli.reading import FILE_HELP, show_with_reading, with_reading_options
from chainproof.errors import InputError


@with_reading_options
def command(
    file: Annotated[str | None, typer.Argument(metavar="FILE", help=FILE_HELP)] = None,
    link: options.LinkOption = None,
    n: options.Size = None,
    p: options.Density = None,
    M: options.Range = None,
    seed: options.Seed = 0,
    family: options.Family = None,
    graph: Annotated[
        str | None, typer.Option(metavar="FILE", help="Simulate on who met whom in this file.")
    ] = None,
    schedule: Annotated[
        str,
        typer.Option(
            metavar="scaled|paper|LIST",
            help="Scaled to the observed errors, the paper's, or a list: 0.1,0.2,0.4.",
        ),
    ] = "scaled",
    confidence: options.Confidence = 0.95,
    plot: options.Plot = None,
    replicates: Annotated[
        int,
        typer.Option(
            min=1, max=10_000, metavar="COUNT", help="Draws behind the plot's growth bands."
        ),
    ] = 20,
    as_json: options.Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Follow the chaining argument, and bound every score and rank at this n.

    Give FILE to certify real data, or --n and --p to simulate and watch B_k and C_k grow.

    Example: chainproof chain --link davidson:theta=1 --n 2000 --p 0.22
    """
    from chainproof.chaining import chain
    from chainproof.data import read_comparisons, read_edges
    from chainproof.graphs.families import family_graph, nominal_p

    if sum(given is not None for given in (file, family, graph)) > 1:
        raise InputError("Give only one of FILE, --family and --graph.")
    if file is None and graph is None:
        if reading:
            raise InputError("The options for reading a file need FILE or --graph.")
        if n is None:
            raise InputError("Give a FILE of comparisons, or --n and --p to simulate.")
    if plot:
        from chainproof.report.plots import chain_plots, figures

        figures.require_figure_path(plot)
    drawn_on = None if graph is None else read_edges(graph, **reading)
    if family is not None and n is not None and nominal_p(family, p) is None:
        drawn_on, p = family_graph(family, n, p, seed), None
    source = None if file is None else read_comparisons(file, link, **reading)
    result = chain(
        source,
        link,
        n=n,
        p=p,
        M=M,
        seed=seed,
        graph=drawn_on,
        schedule=_read(schedule),
        level=round(1 - confidence, 15),
    )
    if plot:
        figures.save_figure(chain_plots.chain_figure(result, replicates, seed), plot)
    show_with_reading(result, drawn_on.reading if drawn_on else None, as_json)


def _read(schedule: str) -> str | list[float]:
    if schedule.isalpha():
        return schedule
    try:
        return [float(threshold) for threshold in schedule.split(",")]
    except ValueError:
        raise InputError("--schedule takes scaled, paper, or numbers such as 0.1,0.2.") from None

"""`chainproof study`: run or resume a simulation study."""

import runpy
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from chainproof.cli.options import Json, Plot, show
from chainproof.errors import InputError
from chainproof.runtime.memory import start_within_ulimit

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE.toml",
        help="The keys link, n and p; optionally M, graph, T, replicates, seed, measure and "
        "quantiles.",
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where results are kept; a rerun resumes.")]
Workers = Annotated[
    int | None,
    typer.Option(metavar="COUNT", help="Local processes. Default: what cores and memory allow."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Measures = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.py", help="Run this file; `measure` and `graph` may name its functions."
    ),
]


def command(
    file: File,
    out: Out,
    workers: Workers = None,
    scheduler: Scheduler = None,
    measures: Measures = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Draw, fit and measure many replicates over a grid of links, graphs, n, p and M.

    Example: chainproof study sparse.toml --out sparse --plot sparse.png
    """
    start_within_ulimit()
    from chainproof.studies import Study, run_study

    if plot is not None:
        from chainproof.report.plots import figures, study_plots

        figures.require_figure_path(plot)
    study = Study.from_toml(file, _functions_in(measures) if measures else None)
    result = run_study(study, out, workers=workers, scheduler=scheduler)
    if all(len(cell.failures) == len(cell.records) for cell in result.cells):
        first = result.cells[0].failures[0]
        raise InputError(f"Every replicate failed. The first has seed {first.seed}: {first.error}")
    if plot is not None:
        figures.save_figure(study_plots.study_figure(result), plot)
    show(result, as_json)


def _functions_in(path: Path) -> dict[str, Any]:
    # Run rather than imported, so that the functions travel to workers that lack the file.
    # Like a script, it may import the modules beside it.
    sys.path.insert(0, str(path.absolute().parent))
    try:
        names = runpy.run_path(str(path), run_name="<measures>")
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
    return {name: value for name, value in names.items() if callable(value)}

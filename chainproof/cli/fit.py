"""`chainproof fit`: estimate scores from a file of results."""

from typing import Annotated, Any, Literal, cast

import typer

from chainproof.cli.options import Json, LinkOption, show
from chainproof.cli.reading import FILE_HELP, with_reading_options


@with_reading_options
def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)],
    reading: dict[str, Any],
    link: LinkOption = None,
    penalty: Annotated[
        float, typer.Option(help="Shrink the scores, which puts every subject on one scale.")
    ] = 0.0,
    reference: Annotated[
        str | None, typer.Option(metavar="NAME", help="The subject whose score is 0.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="auto|mm", help="mm is Hunter's iteration, for comparison.")
    ] = "auto",
    tolerance: Annotated[
        float, typer.Option(help="Largest distance of an estimate from the optimum.")
    ] = 1e-7,
    max_steps: Annotated[int | None, typer.Option(help="Give up after this many steps.")] = None,
    allow_local: Annotated[
        bool, typer.Option("--allow-local", help="Fit a link that is not log-concave.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Estimate each subject's score from results, votes or rankings.

    Without --link, the natural link for the outcomes is used. Columns with the usual names need
    no options, and the output says how the file was read.

    Example: chainproof fit example:baseball --at-home a
    """
    import chainproof as cp

    result = cp.fit(
        cp.read_comparisons(file, link, **reading),
        link,
        penalty=penalty,
        reference=reference,
        method=cast(Literal["auto", "mm"], method),
        tolerance=tolerance,
        max_steps=max_steps,
        allow_local=allow_local,
    )
    show(result, as_json)

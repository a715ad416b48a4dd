"""`chainproof fit`: estimate scores from a file of results."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from chainproof.cli.options import Confidence, Json, LinkOption, Plot, Seed, show
from chainproof.cli.reading import FILE_HELP, with_reading_options
from chainproof.errors import InputError
from chainproof.runtime.display import Bundle, Result
from chainproof.runtime.memory import start_within_ulimit

if TYPE_CHECKING:
    from chainproof.mle import Fit, Prediction


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


@with_reading_options
def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)],
    reading: dict[str, Any],
    link: LinkOption = None,
    penalty: Annotated[
        float,
        typer.Option(
            metavar="WEIGHT", help="Shrink the scores, which puts all who met on one scale."
        ),
    ] = 0.0,
    reference: Annotated[
        str | None, typer.Option(metavar="NAME", help="The subject whose score is 0.")
    ] = None,
    confidence: Confidence = 0.95,
    robust: Annotated[bool, _switch("--robust", "Sandwich errors, as --cluster gives.")] = False,
    resamples: Annotated[
        int | None, typer.Option("--bootstrap", metavar="B", help="Intervals from B resamples.")
    ] = None,
    bands: Annotated[bool, _switch("--bands", "Simultaneous bands and rank intervals.")] = False,
    quasi: Annotated[bool, _switch("--quasi", "Add quasi-standard errors.")] = False,
    elo: Annotated[bool, _switch("--elo", "Show scores on the Elo scale.")] = False,
    pairs: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(
            "--predict",
            metavar="A B",
            help="Their gap, and the chances of A against B. May repeat.",
        ),
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="NAME=VALUE,...", help="Likelihood-ratio test: home=0.")
    ] = None,
    compare: Annotated[
        bool, _switch("--compare", "Rank the links that fit these outcomes by AIC, BIC and CV.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Export as CSV, JSON or Parquet.")
    ] = None,
    plot: Plot = None,
    seed: Seed = 0,
    method: Annotated[
        str, typer.Option(metavar="auto|mm", help="mm is Hunter's iteration, for comparison.")
    ] = "auto",
    tolerance: Annotated[
        float,
        typer.Option(metavar="DISTANCE", help="Largest distance of an estimate from the optimum."),
    ] = 1e-7,
    max_steps: Annotated[
        int | None, typer.Option(metavar="COUNT", help="Give up after this many steps.")
    ] = None,
    allow_local: Annotated[
        bool, _switch("--allow-local", "Fit a link that is not log-concave.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Estimate each subject's score from results, votes or rankings.

    Without --link, the natural link for the outcomes is used. Columns with the usual names need
    no options, and the output says how the file was read.

    Example: chainproof fit example:baseball --at-home a --test home=0
    """
    start_within_ulimit()
    from chainproof import mle, read_comparisons
    from chainproof.mle.standings import require_export_path

    if out:
        require_export_path(out)
    if plot:
        from chainproof.report.plots import figures, fit_plots

        figures.require_figure_path(plot)
    fit = mle.fit(
        read_comparisons(file, link, **reading),
        link,
        penalty=penalty,
        reference=reference,
        method=cast(Literal["auto", "mm"], method),
        tolerance=tolerance,
        max_steps=max_steps,
        allow_local=allow_local,
        robust=robust or None,
    )
    predictions = [mle.predict(fit, *pair, confidence=confidence, elo=elo) for pair in pairs or ()]
    extras = _extras(fit, predictions, test, compare, seed)
    resampled = None if resamples is None else mle.bootstrap(fit, resamples, seed)
    board = mle.leaderboard(
        fit, confidence, bootstrap=resampled, simultaneous=bands, quasi=quasi, elo=elo, seed=seed
    )
    if out:
        board.save(out)
    if plot:
        figures.save_figure(fit_plots.fit_figure(board), plot)
    show(Bundle(board, extras), as_json)


def _extras(
    fit: "Fit", predictions: "list[Prediction]", test: str | None, compare: bool, seed: int
) -> dict[str, Result | Sequence[Result]]:
    from chainproof import mle

    extras: dict[str, Result | Sequence[Result]] = {}
    if len(predictions) == 1:
        extras["prediction"] = predictions[0]
    elif predictions:
        extras["predictions"] = predictions
    if test:
        extras["test"] = mle.likelihood_ratio_test(fit, _values(test))
    if compare:
        extras["comparison"] = mle.compare_links(fit, seed=seed)
    return extras


def _values(text: str) -> dict[str, float]:
    try:
        settings = (setting.rpartition("=") for setting in text.split(","))
        return {name.strip(): float(value) for name, _, value in settings}
    except ValueError:
        raise InputError(f"Write --test as name=number, such as home=0, not {text!r}.") from None

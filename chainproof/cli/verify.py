"""`chainproof verify`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from chainproof.cli.options import LINK_HELP, Json, Seed, Size, show
from chainproof.runtime.display import print_blocks, printable, strict_json
from chainproof.runtime.progress import notices

Ids = Annotated[
    list[str] | None, typer.Argument(metavar="ID", help="Claims to check. By default, all.")
]
Links = Annotated[
    list[str] | None,
    typer.Option("--link", metavar="LINK", help=f"{LINK_HELP} Repeat it for several links."),
]
Claims = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Run your own Python file of claims, or an installed paper."),
]
Thorough = Annotated[
    bool, typer.Option("--thorough/--quick", help="Try more cases, with longer time limits.")
]
Formal = Annotated[
    bool, typer.Option("--formal", help="Have Coq check the proof of thm-3.2-formal.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write report.html, errata and JSON here.")
]
Expect = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Exit with 1 if a verdict differs from this earlier JSON."),
]
VerdictsOnly = Annotated[
    bool, typer.Option("--verdicts-only", help="Print only the JSON that --expect compares.")
]
All = Annotated[
    bool, typer.Option("--all", help="Print every finding in full, and the table of all verdicts.")
]


def command(
    ids: Ids = None,
    links: Links = None,
    n: Size = None,
    seed: Seed = 0,
    thorough: Thorough = False,
    formal: Formal = False,
    out: Out = None,
    claims: Claims = None,
    expect: Expect = None,
    everything: All = False,
    verdicts_only: VerdictsOnly = False,
    as_json: Json = False,
) -> None:
    """Check the paper's claims, one by one.

    The exit status is 0 whatever the verdicts, and 1 if a check raised an error.

    Example: chainproof verify asm-3 --link normal:sigma=1 --out report
    """
    from chainproof.claims import verify
    from chainproof.claims.baseline import read_baseline
    from chainproof.claims.context import DEFAULT_SIZE
    from chainproof.report.folder import require_report_folder, write_report

    baseline = read_baseline(expect) if expect else None
    if out:
        require_report_folder(out)
    # A file of claims may print as it loads.
    with contextlib.redirect_stdout(sys.stderr):
        size = DEFAULT_SIZE if n is None else n
        run = verify(
            ids or (),
            claims=claims,
            links=links or (),
            n=size,
            seed=seed,
            thorough=thorough,
            formal=formal,
        )
    # Neither a full disk nor a closed pipe should cost the other form of the results.
    try:
        page = out and write_report(run, out)
    finally:
        if verdicts_only:
            print(strict_json(run.to_baseline()))
        elif everything and not as_json:
            print_blocks(run.full_blocks())
        else:
            show(run, as_json)
    if page:
        notices.info("Wrote %s", printable(str(page)))
    problems = [f"{id} raised {error}" for id, error in run.errors.items()]
    problems += [] if baseline is None else run.changes_from(baseline)
    if problems:
        print(printable("\n".join(problems)), file=sys.stderr)
        raise typer.Exit(1)

"""The entry point. Command modules import the heavy libraries only when they run."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from chainproof.cli import chain, fit, graph, link, plan, study, verify
from chainproof.cli.interrupts import exit_on_interrupt
from chainproof.errors import ChainproofError
from chainproof.runtime.display import printable
from chainproof.runtime.progress import notices

app = typer.Typer(
    help="Verify and extend the theory of pairwise comparison models on sparse graphs.",
    epilog="Example: chainproof verify lem-2",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (verify, link, fit, graph, chain, plan, study):
    summary = module.command.__doc__.partition("\n")[0]
    app.command(module.__name__.rpartition(".")[2], short_help=summary)(module.command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print("chainproof", metadata.version("chainproof"))
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports make many long-lived objects, and searching them for garbage slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Spell out what the terminal's encoding lacks, as standard error does.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with exit_on_interrupt():
            app()
    except (ChainproofError, OSError, MemoryError) as error:
        print(f"Error: {printable(str(error) or 'Out of memory.')}", file=sys.stderr)
        sys.exit(2)

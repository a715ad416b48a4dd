"""The entry point. Command modules import the heavy libraries only when they run."""

import logging
import sys

import typer

from chainproof.cli import chain, fit, graph, link, study, verify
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
for module in (verify, link, fit, graph, chain, study):
    app.command(module.__name__.rpartition(".")[2])(module.command)


def main() -> None:
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    try:
        app()
    except (ChainproofError, OSError, MemoryError) as error:
        print(f"Error: {printable(str(error) or 'Out of memory.')}", file=sys.stderr)
        sys.exit(2)

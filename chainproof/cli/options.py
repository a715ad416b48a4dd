"""The options that several commands share, so that each is spelt and explained one way."""

from pathlib import Path
from typing import Annotated

import typer

from chainproof.errors import InputError
from chainproof.runtime.display import Result, print_blocks


def whole_number(text: str) -> int:
    """Read 12000, 12_000 or 1.2e4."""
    number = float(text)
    if not number.is_integer():
        raise InputError(f"{text} is not a whole number.")
    return int(number)


LINK_HELP = "NAME, NAME:key=value,... or a TOML file."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
LinkOption = Annotated[str | None, typer.Option("--link", metavar="LINK", help=LINK_HELP)]
Size = Annotated[
    int | None, typer.Option("--n", parser=whole_number, metavar="N", help="Number of subjects.")
]
Density = Annotated[float | None, typer.Option("--p", help="Chance that a pair is compared.")]
Range = Annotated[float, typer.Option("--M", help="Largest difference between true scores.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed of the random draws.")]
Plot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Save plots as PNG, SVG or PDF.")
]


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(result.to_json())
    else:
        print_blocks(result.blocks())

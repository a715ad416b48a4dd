"""The options that several commands share, so that each is spelt and explained one way."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

from chainproof.runtime.display import Result, print_blocks


def whole_number(text: str) -> int:
    """Read 12000, 12_000 or 1.2e4."""
    with contextlib.suppress(ValueError):
        if (number := float(text)).is_integer():
            return int(number)
    raise typer.BadParameter(f"{text!r} is not a whole number.")


def _number_or_formula(text: str) -> float | str:
    """A formula stays text until n is known; `data.at_size` then reads it."""
    with contextlib.suppress(ValueError):
        return float(text)
    return text


def _require_chance(value: float) -> float:
    if not 0 < value < 1:
        raise typer.BadParameter(f"Give a chance between 0 and 1, such as 0.95, not {value:g}.")
    return value


LINK_HELP = "NAME, NAME:key=value,... or a TOML file."
_IN_N = 'a number, or a formula in n such as "{}"'
P_HELP = f"Chance that a pair is compared: {_IN_N.format('log(n)^3/n')}."
M_HELP = f"Largest difference between scores: {_IN_N.format('log(log(n))')}."

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
LinkOption = Annotated[str | None, typer.Option("--link", metavar="LINK", help=LINK_HELP)]
Size = Annotated[
    int | None, typer.Option("--n", parser=whole_number, metavar="N", help="Number of subjects.")
]
# These hold `float | str | None`, a union that typer cannot be given.
Density = Annotated[Any, typer.Option("--p", parser=_number_or_formula, metavar="P", help=P_HELP)]
Range = Annotated[Any, typer.Option("--M", parser=_number_or_formula, metavar="M", help=M_HELP)]
Error = Annotated[
    Any,
    typer.Option(
        "--error",
        parser=_number_or_formula,
        metavar="E",
        help=f"The most that any centred score may be off: {_IN_N.format('1/log(n)')}.",
    ),
]
Family = Annotated[
    str | None,
    typer.Option(
        "--family",
        metavar="FAMILY",
        help="NAME or NAME:key=value,... The names: erdos-renyi (the default), regular, "
        "blocks or stochastic-block (k, between, first), geometric (dim, torus, radius), "
        "preferential-attachment, grid, ring, path, star and barbell.",
    ),
]
Confidence = Annotated[
    float,
    typer.Option(
        "--confidence",
        metavar="CHANCE",
        callback=_require_chance,
        help="Chance that an interval or a bound holds.",
    ),
]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="S", help="Seed of the random draws.")]
Plot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Save plots as PNG, SVG or PDF.")
]


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(result.to_json())
    else:
        print_blocks(result.blocks())

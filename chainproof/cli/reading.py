"""The options that say how to read a file, for every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from chainproof.cli.options import show
from chainproof.data.reading.account import Reading
from chainproof.data.reading.options import ReadOptions, flag
from chainproof.runtime.display import Bundle, Result

FILE_HELP = (
    "CSV, TSV, a workbook, JSON, Parquet, Matrix Market or PrefLib; "
    "or example:baseball, example:springall."
)


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `reading` by the options, and pass it those that were set."""
    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    shared = [_parameter(option) for option in fields(ReadOptions)]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        values = {parameter.name: arguments.pop(parameter.name) for parameter in shared}
        reading = {name: value for name, value in values.items() if value not in (None, [])}
        command(**arguments, reading=reading)

    with_options.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in own + shared}
    return with_options


def show_with_reading(result: Result, reading: Reading | None, as_json: bool) -> None:
    """Say how a file was read, and then show a result that does not say so itself."""
    if reading is not None and as_json:
        result = Bundle(result, {"reading": reading})
    elif reading is not None:
        show(reading, as_json)
    show(result, as_json)


def _parameter(option: Field[Any]) -> inspect.Parameter:
    value = option.metadata["value"]
    kind = list[str] | None if option.default == () else str | None if value else bool | None
    details = typer.Option(flag(option.name), help=option.metadata["help"], metavar=value or None)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind, details],
    )

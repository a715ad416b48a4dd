"""Read the one string that names a link: a catalogue name, a TOML file or a typed definition."""

import dataclasses
import functools
import inspect
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.settings import comma_separated
from chainproof.links import catalogue, constructors
from chainproof.links.link import MAX_OUTCOMES, Link

MAX_BYTES = 100_000

# The key that defines a link, and the constructor whose arguments are the other keys.
_FORMS: dict[str, Callable[..., Link]] = {
    "density": constructors.from_density,
    "cdf": constructors.from_cdf,
    "noise": constructors.from_noise,
    "weight": constructors.from_exponential_family,
}

Settings = tuple[tuple[str, str], ...]

LinkSpec = str | Path | Link


def as_link(spec: str | os.PathLike[str] | Link, outcomes: ArrayLike | None = None) -> Link:
    """Read a link from its name, its file or its definition.

    Parameters
    ----------
    spec
        `NAME`, `FILE.toml` or a definition such as "cdf = Phi(y)", then any `:key=value,...` to fix
        parameters. A `Link` is returned as it is.
    outcomes
        The outcomes of a data set, which set the levels of an ordinal family.

    Returns
    -------
    The `Link`. Parameters that were given no value stay free.

    Examples
    --------
    >>> from chainproof.links import y
    >>> as_link("davidson:theta=2").density(0).subs(y, 0)
    1/2
    """
    if isinstance(spec, Link):
        return spec
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"A link is a name, a file or a Link, not {type(spec).__name__}.")
    head, settings = _split(os.fspath(spec))
    if head in catalogue.NAMES:
        if outcomes is None or not catalogue.is_ordinal_family(head):
            return _named(head, settings, None)
        return _named(head, settings, tuple(np.unique(outcomes)[: MAX_OUTCOMES + 1].tolist()))
    if head.lower().endswith(".toml") or os.path.isfile(head):
        return _from_file(head, _read(head), settings)
    if "=" in head:
        return _from_clauses(head, settings)
    raise unknown_name("link", head, catalogue.NAMES)


def _split(spec: str) -> tuple[str, Settings]:
    if len(spec) > MAX_BYTES:
        raise InputError(f"A link's definition is at most {MAX_BYTES} characters long.")
    head, colon, tail = (part.strip() for part in spec.rpartition(":"))
    if not colon or tail.lower().endswith(".toml") or os.path.isfile(spec):
        return spec.strip(), ()
    settings: dict[str, str] = {}
    for setting in comma_separated(tail):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals and value):
            raise InputError(f"Write a link's setting as key=value, not {setting[:40]!r}.")
        if key in settings:
            raise InputError(f"The link's setting {key[:40]!r} is given twice.")
        settings[key] = value
    return head, tuple(settings.items())


@functools.lru_cache(maxsize=256)
def _named(name: str, settings: Settings, observed: tuple[float, ...] | None) -> Link:
    return catalogue.named_link(name, dict(settings), observed)


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the link file {path[:200]}: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"The link file {path[:200]} is not UTF-8 text.") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"The link file {path} is longer than {MAX_BYTES} characters.")
    return text


@functools.lru_cache(maxsize=64)
def _from_file(path: str, text: str, settings: Settings) -> Link:
    try:
        # Decimals stay text, so that they are read exactly.
        definition = {"name": Path(path).stem} | tomllib.loads(text, parse_float=str)
        return _defined(definition, path, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


@functools.lru_cache(maxsize=64)
def _from_clauses(text: str, settings: Settings) -> Link:
    """Read `f(1) = ...; f(-1) = ...; theta > 0`, or the keys of a file joined by semicolons."""
    definition: dict[str, Any] = {}
    densities: dict[str, Any] = {}
    ranges: dict[str, dict[str, str]] = {}
    for clause in filter(None, (part.strip() for part in text.split(";"))):
        key, equals, value = (part.strip() for part in clause.partition("="))
        outcome = re.fullmatch(r"f\((.+)\)", key)
        table, entry = (densities, outcome[1]) if outcome else (definition, key)
        if not equals or "<" in key or ">" in key:
            name, bounds = _range(clause)
            for side in bounds.keys() & ranges.setdefault(name, {}).keys():
                raise InputError(f"The bound that {name[:40]} is {side} is given twice.")
            ranges[name].update(bounds)
        elif entry in table:
            raise InputError(f"{key[:40]!r} is given twice.")
        else:
            table[entry] = _clause_value(value)
    if densities and definition.setdefault("density", densities) is not densities:
        raise InputError("Give one density, or one formula for each outcome, but not both.")
    return _defined({"parameters": ranges} | definition, text, settings)


def _clause_value(text: str) -> str | list[str] | dict[str, str]:
    if text.startswith("[") and text.endswith("]"):
        return comma_separated(text[1:-1])
    if interval := re.fullmatch(r"\{\s*interval\s*=(.+)\}", text):
        return {"interval": interval[1]}
    return text


def _range(clause: str) -> tuple[str, dict[str, str]]:
    match [part.strip() for part in re.split(r"([<>]=?)", clause)]:
        case [name] if name.isidentifier():
            return name, {}
        case [name, ">", above]:
            return name, {"above": above}
        case [name, "<", below]:
            return name, {"below": below}
        case [above, "<", name, "<", below]:
            return name, {"above": above, "below": below}
    raise InputError(
        f"Cannot read {clause[:40]!r}. Write key = value, or a range: theta > 0, 0 < c < 1."
    )


def _defined(definition: Mapping[str, Any], source: str, settings: Settings) -> Link:
    forms = [key for key in _FORMS if key in definition]
    if len(forms) != 1:
        raise InputError(f"Define the link by exactly one of: {', '.join(_FORMS)}.")
    constructor = _FORMS[forms[0]]
    accepted = inspect.signature(constructor).parameters
    for key in definition.keys() - accepted.keys():
        raise unknown_name("key", key, accepted)
    for key, argument in accepted.items():
        if argument.default is argument.empty and key not in definition:
            raise InputError(f"A link defined by its {forms[0]} also needs the key {key!r}.")
    link = constructor(**definition)
    if not (isinstance(link.name, str) and link.name.isprintable() and 0 < len(link.name) <= 200):
        raise InputError("A link's name is one line of text, of at most 200 characters.")
    return dataclasses.replace(link, source=source).with_parameters(dict(settings))

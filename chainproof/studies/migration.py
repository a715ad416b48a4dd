"""Recognise a measurement in a folder that chainproof 0.1 wrote.

That release's fingerprint left out classes, most objects and other modules' functions. It is
computed only to be matched once and replaced, so nothing here may change.
"""

import functools
from collections.abc import Iterable, Iterator
from inspect import ismethod
from numbers import Number
from types import CodeType, FunctionType, MethodType

import numpy as np

from chainproof.runtime.files import digest


def first_release_fingerprint(measurement: object) -> str | None:
    """None for a measurement that 0.1 could not have run: one whose closure has an empty cell."""
    try:
        return digest("\n".join(_ingredients(measurement, set())))[:16]
    except ValueError:
        return None


def _ingredients(value: object, seen: set[int]) -> Iterator[str]:
    """Code, constants, and the values and neighbouring functions that the code refers to."""
    if isinstance(value, Number | str | bytes | None):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield repr(value.tolist())
    elif isinstance(value, set | frozenset):
        yield from sorted("\n".join(_ingredients(item, seen)) for item in value)
    elif id(value) not in seen:
        for part in _parts(value):
            yield from _ingredients(part, seen | {id(value)})


def _parts(value: object) -> Iterable[object]:
    match value:
        case tuple() | list():
            return value
        case dict():
            return value.items()
        case functools.partial():
            return value.func, value.args, value.keywords
        case CodeType():
            return value.co_code, value.co_consts, value.co_names
        case FunctionType():
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
            home = value.__module__
            near = [v for v in used if not callable(v) or getattr(v, "__module__", None) == home]
            return value.__code__, value.__defaults__, value.__kwdefaults__, closure, near
        case MethodType():
            return value.__func__, getattr(value.__self__, "__dict__", None)
    return (value.__call__,) if callable(value) and ismethod(value.__call__) else ()


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names_in(nested))]

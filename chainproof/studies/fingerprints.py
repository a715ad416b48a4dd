"""A short text that changes when a function does, so that old and new values are never mixed.

It covers the function's code and all that the code refers to. The user's own functions and classes
count by their definitions, a library's by their names, and any other object by its state.
"""

import contextlib
import copyreg
import dis
import functools
import importlib.util
import inspect
import random
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, MappingView
from enum import Enum
from itertools import accumulate
from numbers import Number
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from chainproof.errors import InputError
from chainproof.runtime.files import digest
from chainproof.runtime.progress import notices
from chainproof.studies.measurements import MEASUREMENTS, SetSizes

# By id: each object's digest, and the object itself, which keeps the id from being used again.
Seen = ChainMap[int, tuple[str, object]]

# Their state does not count, because each replicate seeds them.
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_NAMING = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST", "IMPORT_FROM")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def fingerprint(measurement: Callable[..., Any]) -> str:
    return _survey(measurement)[0]


def generators_held(measurements: Iterable[Callable[..., Any]]) -> list[Any]:
    reached = (value for measurement in measurements for value in _survey(measurement)[1])
    return [value for value in reached if type(value) in _GENERATORS]


@contextlib.contextmanager
def seeded(generators: Iterable[Any], seed: int | str) -> Iterator[None]:
    """Otherwise every batch, and every resumed run, would repeat the same draws."""
    with contextlib.ExitStack() as stack:
        for position, generator in enumerate(generators):
            source = getattr(generator, "bit_generator", generator)
            stack.callback(source.__setstate__, source.__getstate__())
            fresh = type(source)(int(digest(f"{seed} {position}")[:8], 16))
            source.__setstate__(fresh.__getstate__())
        yield


def modules_imported(measurements: Iterable[Callable[..., Any]]) -> dict[str, ModuleType]:
    """The user's own modules that they import as they run."""
    found: dict[str, ModuleType | None] = {}
    for measurement in measurements:
        for value in _survey(measurement)[1]:
            if isinstance(value, FunctionType) and not is_library(value.__globals__, ""):
                found |= _imported_by(value)
    for name in (name for name, module in found.items() if module is None):
        notices.warning("Cannot import %s yet, so a change to it will go unnoticed.", name)
    return {name: module for name, module in found.items() if module}


def _survey(measurement: Callable[..., Any]) -> tuple[str, list[object]]:
    """Its fingerprint, and the objects that went into that."""
    for name, built_in in MEASUREMENTS.items():
        if measurement is built_in:
            return name, []
    if isinstance(measurement, SetSizes):
        return repr(measurement), []
    inner = measurement.func if isinstance(measurement, functools.partial) else measurement
    home = getattr(inner, "__module__", "")
    if str(home).startswith("networkx."):
        # Its generators rewrite their own code when they are first called.
        home = ""
    seen: Seen = ChainMap()
    try:
        return _digest(measurement, seen, home)[:16], [value for _, value in seen.values()]
    except RecursionError:
        raise InputError(
            "A function refers to an object that is nested too deeply to tell whether it has "
            "changed. Build that object inside the function."
        ) from None


def _digest(value: object, seen: Seen, home: str) -> str:
    if isinstance(value, Number | str | bytes | None) and not isinstance(value, Enum):
        return digest(repr(value))
    if id(value) not in seen:
        seen[id(value)] = (f"object {len(seen.maps[0])}", value)
        if isinstance(value, set | frozenset):
            # A set's order differs between runs, so no member may see what another has left.
            parts = sorted(_digest(member, seen.new_child(), home) for member in value)
        else:
            parts = [_digest(part, seen, home) for part in _parts(value, home)]
        seen[id(value)] = (digest(" ".join([type(value).__name__, *parts])), value)
    return seen[id(value)][0]


def _parts(value: Any, home: str) -> tuple[object, ...]:
    if type(value) in (tuple, list) or isinstance(value, MappingView):
        return tuple(value)
    if type(value) in (dict, MappingProxyType):
        return *value, *value.values()
    match value:
        case np.ndarray() if type(value) is np.ndarray:
            content = value.tolist() if value.dtype.hasobject else value.tobytes()
            return str(value.dtype), value.shape, content
        case CodeType():
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        case ModuleType():
            return (value.__name__,)
        case type():
            return _class_parts(value, home)
        case Enum():
            return type(value), value.name, value.value
        case MethodType():
            return value.__func__, value.__self__
        case BuiltinMethodType():
            return value.__self__, value.__qualname__
        case property():
            return (value.fget,)
        case functools.cached_property():
            return (value.func,)
        case FunctionType() if not is_library(value.__globals__, home):
            return *_definition(value), _referred_to(value, home), vars(value)
    has_settings = isinstance(value, functools.partial) or _is_own(type(value), home)
    if not has_settings and inspect.getattr_static(value, "__wrapped__", None) is not None:
        # A library's decorator, such as a cache. That of `singledispatch` holds more functions.
        return value.__wrapped__, inspect.getattr_static(value, "registry", None)
    if isinstance(value, FunctionType):
        # A lambda or an inner function has no name of its own.
        return _definition(value) if "<" in value.__qualname__ else (_public_name(value),)
    return (type(value),) if isinstance(value, _GENERATORS) else _state(value)


def _definition(function: FunctionType) -> tuple[Any, ...]:
    closure = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
    return function.__code__, function.__defaults__, function.__kwdefaults__, closure


def _is_filled(cell: Any) -> bool:
    return cell != type(cell)()


def _referred_to(function: FunctionType, home: str) -> list[object]:
    """The globals that it loads, and what it may take from the user's other modules."""
    steps = list(_instructions(function.__code__))
    loaded = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    found = [function.__globals__.get(name) for name in loaded]
    _, defaults, named_defaults, closure = _definition(function)
    found += [*(defaults or ()), *(named_defaults or {}).values(), *closure]
    found += _imported_by(function).values()
    # Any text may name an attribute, by way of `getattr`.
    texts = [step.argval for step in steps if step.opname in _NAMING] + found
    attributes = [text for text in texts if isinstance(text, str)]
    opened = set()
    for value in found:
        is_own_module = isinstance(value, ModuleType) and not is_library(vars(value), home)
        if is_own_module and value not in opened:
            opened.add(value)
            found += [vars(value).get(name) for name in attributes]
    return found


def _imported_by(function: FunctionType) -> dict[str, ModuleType | None]:
    """Import now the user's modules that its body will. None for one that cannot be imported."""
    names, values = function.__globals__, [None, None]
    wanted: list[tuple[Any, Any, Any]] = []
    for step in _instructions(function.__code__):
        if step.opname == "IMPORT_NAME":
            wanted.append((step.argval, values[-1], values[-2]))
        elif step.opname.startswith("LOAD_"):
            if step.opname == "LOAD_CONST" and str(values[-1]) in ("import_module", "__import__"):
                wanted.append((str(step.argval), (), 0))
            values.append(step.argval)
    found = {}
    for name, members, level in wanted:
        whole = "." * level + name
        with contextlib.suppress(Exception, SystemExit):
            whole = importlib.util.resolve_name(whole, names.get("__package__"))
            if _is_installed(whole.partition(".")[0]):
                continue
            __import__(whole, fromlist=members)
        for path in accumulate(whole.split("."), "{}.{}".format):
            found[path] = sys.modules.get(path)
        inner = (f"{whole}.{member}" for member in members or ())
        found |= {path: sys.modules[path] for path in inner if path in sys.modules}
    return found


def _is_installed(name: str) -> bool:
    """Found without importing it."""
    if name in sys.modules:
        return is_library(vars(sys.modules[name]), "")
    spec = importlib.util.find_spec(name)
    return is_library({"__name__": name, "__file__": spec and spec.origin}, "")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _class_parts(kind: type, home: str) -> tuple[object, ...]:
    if not _is_own(kind, home):
        return (_public_name(kind),)
    # Python keeps its own records, such as line numbers, under names like these.
    members = {
        name: member
        for name, member in vars(kind).items()
        if callable(member) or not name.startswith(("__", "_abc_"))
    }
    return kind.__bases__, members


def _state(value: object) -> tuple[object, ...]:
    """What pickling would keep, less what the object has cached."""
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        # A lock or an open file has no value to compare.
        return (type(value),)
    if isinstance(recipe, str):
        return type(value), recipe
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if len(parts) > 2 and isinstance(state := parts[2], dict):
        kept = {name: item for name, item in state.items() if not _is_cached(value, name)}
        parts[2] = kept or None
    return type(value), *parts


def _is_cached(value: object, name: object) -> bool:
    return isinstance(getattr(type(value), str(name), None), functools.cached_property)


def _is_own(kind: type, home: str) -> bool:
    module = sys.modules.get(kind.__module__)
    return not (module and is_library(vars(module), home))


def is_library(namespace: dict[str, Any], home: str) -> bool:
    """`home`, the measurement's module, is the user's own even where it is installed."""
    name, file = str(namespace.get("__name__")), Path(namespace.get("__file__") or "")
    if name in ("__main__", home):
        return False
    package = name.partition(".")[0]
    # The name is not enough: the user may have a statistics.py.
    is_pythons = file.suffix != ".py" or file.is_relative_to(Path(inspect.__file__).parent)
    is_standard = package in sys.stdlib_module_names and is_pythons
    return is_standard or package == "chainproof" or not _LIBRARY_FOLDERS.isdisjoint(file.parts)


def _public_name(value: Any) -> str:
    """Without the private part of its module's path, which a new release may change."""
    home = str(value.__module__).partition("._")[0]
    # Our own modules may move between releases.
    return f"{'chainproof' if home.startswith('chainproof.') else home}.{value.__qualname__}"

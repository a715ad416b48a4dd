"""Derive each fact about a link once, within a time limit. A time-out is never remembered."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from chainproof.links.link import Link
from chainproof.runtime.cache import remembered
from chainproof.runtime.deadline import time_limit

T = TypeVar("T")

SECONDS = 10.0


def derived(link: Link, name: str, derive: Callable[[], T], seconds: float, on_disk: bool) -> T:
    """The result of `derive`, or `TimeLimitError`. One kept on disk must be a JSON value."""

    def limited() -> T:
        with time_limit(seconds):
            return derive()

    known = _known_about(link)
    if name not in known:
        key = f"{name} {(link.outcomes, link.formulas, link.parameters)!r}" if on_disk else ""
        known[name] = remembered(key, limited) if on_disk else limited()
    return known[name]


@functools.lru_cache(maxsize=256)
def _known_about(link: Link) -> dict[str, Any]:
    return {}

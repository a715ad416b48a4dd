"""Limits on processor time: a budget that our own loops consult, and a stop for any other code."""

import contextlib
import contextvars
import itertools
import math
import signal
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

from chainproof.errors import ChainproofError

Stop = Callable[[FrameType | None], None]

_POLL_SECONDS, _CALLS_A_LOOK = 0.02, 100
# A block that is this late has been waiting in some library's long loop, and is stopped there.
_GRACE_SECONDS = 5
_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib")), "<frozen")
_NEVER_LEFT = ("<frozen importlib", __file__)
_PLAIN_PACKAGES = {"chainproof", "sympy", "mpmath", "fractions", "functools", "contextlib"}
# The limits that the main thread is within, outermost first.
_on_timer: list[Stop] = []


class TimeLimitError(ChainproofError, TimeoutError):
    """A block used more processor time than it was given."""


class _Spent(BaseException):
    """Passes through every handler, up to the budget that has run out."""


_end: contextvars.ContextVar[float] = contextvars.ContextVar("end", default=math.inf)
# An end, and a time on the wall clock before which it cannot be reached.
_safe = contextvars.ContextVar("safe", default=(math.inf, math.inf))


@contextlib.contextmanager
def budget(seconds: float) -> Iterator[None]:
    """Raise `TimeLimitError` if `check_budget` finds `seconds` of this thread's CPU time spent.

    Budgets nest: an outer one passes through inner ones.
    """
    outer = _end.get()
    token = _end.set(min(outer, time.thread_time() + seconds))
    try:
        yield
    except _Spent:
        if time.thread_time() > outer:
            raise
        raise TimeLimitError(f"The time limit of {seconds:g} s ran out.") from None
    finally:
        _end.reset(token)


def seconds_left() -> float:
    return _end.get() - time.thread_time()


def check_budget() -> None:
    # Reading processor time is a system call, and it runs no faster than the wall clock.
    end, until = _safe.get()
    if end != _end.get() or time.perf_counter() >= until:
        now, left = time.perf_counter(), seconds_left()
        if left < 0:
            raise _Spent
        _safe.set((_end.get(), now + left))


@contextlib.contextmanager
def time_limit(seconds: float, *, in_any_thread: bool = True) -> Iterator[None]:
    """A `budget` that also stops code which never consults it, such as sympy's or a user's.

    The main thread is stopped by a timer's signal, as by Ctrl-C. Elsewhere, and on Windows, there
    is none. `in_any_thread` then watches every call, which slows the block severalfold; without it
    the limit is a plain budget. A call into compiled code is stopped when it returns.
    """
    # Counting this frame and contextlib's, the caller's is the third.
    end, caller = time.thread_time() + seconds, sys._getframe(2)

    def stop_if_late(frame: FrameType | None) -> None:
        late = time.thread_time() - end
        if late > 0 and _is_safe_to_leave(frame, caller, is_overdue=late > _GRACE_SECONDS):
            raise _Spent

    otherwise = _on_every_call if in_any_thread else contextlib.nullcontext
    watch = _on_a_timer if _has_a_timer() else otherwise
    with budget(seconds), watch(stop_if_late):
        yield


def _is_safe_to_leave(frame: FrameType | None, caller: FrameType, is_overdue: bool) -> bool:
    """Whether only plain calculation is under way. An exception within another library may land in
    its callback or its lock, which is risked only when overdue."""
    while frame and frame is not caller:
        code = frame.f_code
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        is_library = code.co_filename.startswith(_LIBRARIES) and package not in _PLAIN_PACKAGES
        is_delicate = code.co_name == "__del__" or code.co_filename.startswith(_NEVER_LEFT)
        if is_delicate or (is_library and not is_overdue):
            return False
        frame = frame.f_back
    return is_overdue or frame is caller


def _has_a_timer() -> bool:
    """Signals reach only the main thread, and a profiler may be using the timer."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        return False
    return bool(_on_timer) or not any(signal.getitimer(signal.ITIMER_PROF))


@contextlib.contextmanager
def _on_a_timer(stop_if_late: Stop) -> Iterator[None]:
    def on_signal(number: int, frame: FrameType | None) -> None:
        for stop in _on_timer:
            stop(frame)

    if is_outermost := not _on_timer:
        before = signal.signal(signal.SIGPROF, on_signal)
        signal.siginterrupt(signal.SIGPROF, False)
        signal.setitimer(signal.ITIMER_PROF, _POLL_SECONDS, _POLL_SECONDS)
    _on_timer.append(stop_if_late)
    try:
        yield
    finally:
        _on_timer.pop()
        if is_outermost:
            signal.setitimer(signal.ITIMER_PROF, 0)
            # By default a last signal, still on its way, would end the process.
            signal.signal(signal.SIGPROF, before if callable(before) else signal.SIG_IGN)


@contextlib.contextmanager
def _on_every_call(stop_if_late: Stop) -> Iterator[None]:
    outer, calls = sys.gettrace(), itertools.count()

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        if next(calls) % _CALLS_A_LOOK == 0:
            stop_if_late(frame)

    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(outer)

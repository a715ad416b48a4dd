"""Limits on processor time: a budget that our own loops consult, and a stop for any other code."""

import _thread
import contextlib
import contextvars
import ctypes
import math
import threading
import time
from collections.abc import Callable, Iterator

from chainproof.errors import ChainproofError

_POLL_SECONDS = 0.05
_raising = threading.Lock()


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
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `TimeLimitError` if the block uses more than `seconds` of this thread's CPU time.

    Limits nest: an outer one passes through inner ones, and through `except Exception`.
    A call into compiled code is stopped when it returns.
    """

    class Expired(BaseException):
        pass

    thread, clock = ctypes.c_ulong(threading.get_ident()), _thread_clock()
    # Only bare locks are safe here: an Event's own lock stays held if its code is interrupted.
    end, finished, running, born = clock() + seconds, False, threading.Lock(), threading.Lock()

    def watch() -> None:
        born.release()
        # Raising again and again defeats code that swallows the first exception.
        pause = min(seconds, threading.TIMEOUT_MAX)
        while not running.acquire(timeout=max(pause, _POLL_SECONDS)):
            with _raising:
                if finished:
                    return
                if (pause := min(end - clock(), pause)) <= 0:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Expired))

    try:
        with running:
            try:
                # Until it runs, a new thread would catch what is meant for its parent.
                with _raising:
                    born.acquire()
                    _thread.start_new_thread(watch, ())
                    born.acquire()
                yield
            finally:
                # Once the watcher is out of its lock, it raises nothing more.
                finished = True
                with _raising:
                    pass
    except Expired:
        raise TimeLimitError(f"The time limit of {seconds:g} s ran out.") from None


def _thread_clock() -> Callable[[], float]:
    """A clock of the calling thread's CPU time that another thread can read."""
    if not hasattr(time, "pthread_getcpuclockid"):
        return time.process_time
    clock = time.pthread_getcpuclockid(threading.get_ident())
    return lambda: time.clock_gettime(clock)

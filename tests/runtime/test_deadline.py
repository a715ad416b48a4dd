import contextlib
import ctypes
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController

from chainproof.runtime.deadline import TimeLimitError, time_limit


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        step()


def step():
    return sum(range(100))


def test_an_outer_limit_passes_through_inner_ones():
    with pytest.raises(TimeLimitError, match=r"0\.1 s"), time_limit(0.1):
        for _ in range(3):
            with contextlib.suppress(Exception), time_limit(100):
                spin(1)
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)


def test_an_inner_limit_leaves_the_outer_one_running():
    with pytest.raises(TimeLimitError, match=r"0\.2 s"), time_limit(0.2):
        with pytest.raises(TimeLimitError, match=r"0\.01 s"), time_limit(0.01):
            spin(1)
        spin(1)


@pytest.mark.parametrize(
    ("timer", "number"), [("ITIMER_PROF", "SIGPROF"), ("ITIMER_VIRTUAL", "SIGVTALRM")]
)
def test_the_callers_own_timer_is_left_alone(timer, number):
    timer, number, rung = getattr(signal, timer), getattr(signal, number), []
    before = signal.signal(number, lambda *_: rung.append(True))
    signal.setitimer(timer, 50)
    with pytest.raises(TimeLimitError), time_limit(0.05):
        spin(1)
    left, _ = signal.setitimer(timer, 0)
    signal.signal(number, before)
    assert (rung, 40 < left < 50) == ([], True)


def test_it_works_outside_the_main_thread():
    def work():
        with time_limit(0.02):
            spin(2)

    with ThreadPoolExecutor() as pool, pytest.raises(TimeLimitError):
        pool.submit(work).result()


def test_it_waits_for_a_finaliser_and_for_another_librarys_callback():
    finished = []

    class Slow:
        def __del__(self):
            spin(0.1)
            finished.append("finaliser")

    class Searching(ThreadpoolController):
        def _load_libraries(self):
            ctypes.CFUNCTYPE(None)(lambda: spin(0.1) or finished.append("callback"))()

    for start in (Slow, Searching):
        with pytest.raises(TimeLimitError), time_limit(0.01):
            start()
            spin(1)
    assert finished == ["finaliser", "callback"]

"""Make Ctrl-C work inside compiled code, which Python cannot interrupt."""

import contextlib
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator

_GRACE_SECONDS = 1.0


@contextlib.contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """After Ctrl-C, give `KeyboardInterrupt` a moment to tidy up, and then end the process.

    Nothing is lost by that: files are replaced in one step, and a study stores as it goes.
    """
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    previous = signal.set_wakeup_fd(bell.fileno())
    threading.Thread(target=_watch, args=(listener,), daemon=True).start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        bell.close()


def _watch(listener: socket.socket) -> None:
    with listener:
        while signals := listener.recv(64):
            if signal.SIGINT in signals:
                time.sleep(_GRACE_SECONDS)
                os._exit(128 + signal.SIGINT)

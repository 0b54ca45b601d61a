"""Set how arena's own processes react to the signals that tell them to stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    # Ctrl-Break, or the closing of the console.
    _HANG_UP = signal.SIGBREAK
else:
    _HANG_UP = signal.SIGHUP
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, _HANG_UP)


def interrupt_when_stopped() -> None:
    """Make every stop signal raise KeyboardInterrupt. Commands use this."""
    for number in STOP_SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if number != _HANG_UP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


@contextmanager
def exit_when_stopped(parent: int) -> Iterator[None]:
    """Make a stop signal, or the parent's death, raise SystemExit once. Workers use this."""
    for number in STOP_SIGNALS:
        signal.signal(number, _exit)
    # On Windows this process is in a job that ends with its parent.
    if sys.platform != "win32":
        threading.Thread(target=_watch_parent, args=(parent,), daemon=True).start()
    try:
        yield
    finally:
        _ignore_stop_signals()


def end_on_closed_pipe() -> None:
    """End the command quietly when its reader closes the pipe, as `head` does."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _interrupt(number: int, frame: object) -> None:
    """Raise KeyboardInterrupt. A second Ctrl-C exits at once, leaving cleanup to the workers."""
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(130))
    for other in (signal.SIGTERM, _HANG_UP):
        signal.signal(other, lambda number, frame: None)
    with suppress(OSError):
        os.write(2, b"\n" * os.isatty(2))
    raise KeyboardInterrupt


def _exit(number: int, frame: object) -> None:
    _ignore_stop_signals()
    raise SystemExit(128 + number)


def _ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _watch_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)

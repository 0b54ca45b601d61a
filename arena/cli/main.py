"""How every command starts and ends."""

import io
import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The sums are small, and a thread for each core would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        with suppress(OSError):
            sys.stdout.flush()


def _run() -> None:
    """Imports here, so that an early Ctrl-C is caught too."""
    from arena.cli.app import app
    from arena.cli.terminal import complain
    from arena.errors import ArenaError, InputError, host_error

    try:
        app(prog_name="arena")
    except (ArenaError, OSError) as error:
        complain(str(host_error(error) if isinstance(error, OSError) else error))
        sys.exit(2 if isinstance(error, InputError) else 1)


def _interrupt(number: int, frame: object) -> None:
    """A second Ctrl-C ends the command at once. The workers then clear up by themselves."""
    signal.signal(signal.SIGINT, lambda number, frame: os._exit(130))
    for other in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(other, lambda number, frame: None)
    with suppress(OSError):
        os.write(2, b"\n" * os.isatty(2))
    raise KeyboardInterrupt

"""How every command starts and ends."""

import gc
import io
import os
import sys
from contextlib import suppress

from arena.host.os import interrupt_when_stopped


def main() -> None:
    interrupt_when_stopped()
    _mend_streams()
    # The sums are small, and a thread for each core would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing pandas makes many objects and no garbage, so looking for it less often is quicker.
    gc.set_threshold(20_000)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        # Nor is it worth a last search at the exit.
        gc.freeze()


def _mend_streams() -> None:
    """One that the shell has closed leads nowhere, and its number goes to no other file."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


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

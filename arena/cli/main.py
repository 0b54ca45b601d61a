"""How every command starts and ends."""

import gc
import os
import sys

from arena.cli import streams
from arena.host.os import interrupt_when_stopped


def main() -> None:
    interrupt_when_stopped()
    streams.mend()
    # The sums are small, and a thread for each core would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and stored games make many objects and no garbage, so looking less often is quicker.
    gc.set_threshold(100_000)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Nor is it worth a last search at the exit.
        gc.freeze()


def _run() -> None:
    """Imports here, so that an early Ctrl-C is caught too."""
    from arena.cli.app import app
    from arena.cli.terminal import complain
    from arena.common import shell
    from arena.common.errors import ArenaError, InputError, host_error

    try:
        try:
            app(list(shell.expanded(sys.argv[1:])), prog_name="arena")
        finally:
            streams.flush()
    except (ArenaError, OSError) as error:
        complain(str(host_error(error) if isinstance(error, OSError) else error))
        sys.exit(2 if isinstance(error, InputError) else 1)

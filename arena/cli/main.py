"""Start the command line, and turn errors and Ctrl-C into exit codes."""

import gc
import os
import sys

from arena.cli import streams
from arena.host.os import interrupt_when_stopped


def main() -> None:
    interrupt_when_stopped()
    streams.configure()
    # Use one BLAS thread: the matrices are small, so more would only slow startup.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and stored games make many objects and no garbage, so collect less often.
    gc.set_threshold(100_000)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # Skip the final garbage collection too.
        gc.freeze()


def _run() -> None:
    """Run the command. The imports are here so that `main` catches an early Ctrl-C too."""
    from arena.cli.app import app
    from arena.cli.terminal import echo_err
    from arena.common import shell
    from arena.common.errors import ArenaError, InputError, describe_error

    try:
        try:
            app(list(shell.expand_arguments(sys.argv[1:])), prog_name="arena")
        finally:
            streams.flush()
    except (ArenaError, OSError) as error:
        echo_err(f"Error: {describe_error(error)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except UnicodeEncodeError as error:
        if (encoding := sys.getfilesystemencoding()) == "utf-8":
            raise
        echo_err(f"Error: {encoding} can't spell the name {error.object!r}. Set PYTHONUTF8=1.")
        sys.exit(1)

"""Run the `arena` command in a process that is forked from one that has imported arena already.

That saves about a second of imports for each command. Each still has a process of its own.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache
from multiprocessing import forkserver
from pathlib import Path

# Python reads these as it starts, so a command that depends on them needs a new interpreter.
_STARTUP_PREFIXES = ("PYTHON", "LD_", "LC_", "LANG", "TZ")


def _startup_variables():
    return {key: value for key, value in os.environ.items() if key.startswith(_STARTUP_PREFIXES)}


_USUAL_STARTUP = _startup_variables()


def is_possible():
    return sys.platform == "linux" and _startup_variables() == _USUAL_STARTUP


def run(args, timeout, cwd=None):
    """Return what `subprocess.run` would, with the output as text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        directory = Path(cwd or ".").absolute()
        process = _context().Process(
            target=_main, args=(args, directory, dict(os.environ), outputs)
        )
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(args, timeout)
        return subprocess.CompletedProcess(args, process.exitcode, *map(Path.read_text, outputs))


@cache
def _context():
    """Start the fork server in this folder, where it finds `preload`."""
    forkserver.set_forkserver_preload(["preload", "forked_cli"])
    with chdir(Path(__file__).parent):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def _main(args, cwd, environment, outputs):
    from arena.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, start=1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["arena", *args]
    main()

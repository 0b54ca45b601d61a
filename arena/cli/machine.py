"""Commands about this installation: `bots` and `doctor`."""

import platform
import shutil
import tempfile
from pathlib import Path

from arena import __version__
from arena.cli.terminal import paragraph, show, table


def bots() -> None:
    """List the built-in bots."""
    from arena.entries import builtin

    for name in builtin.NAMES:
        summary, options = builtin.describe(name)
        show(f"{name:<10} {summary}")
        if options:
            show(f"{'':<10} Options: {', '.join(f'{k}={v}' for k, v in options.items())}")
    show(f"\nTheir source is in {builtin.path_of('duck').parent}")


def doctor() -> None:
    """Say what this machine can enforce, and how to get the rest."""
    from arena.config.settings import Machine
    from arena.entries.languages import LANGUAGES, PYTHON
    from arena.host import equipment
    from arena.host.os import Meter, usable_cores
    from arena.host.sandbox import Guard

    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        ready = equipment.prepare(Path(folder), Machine())
    sandbox = ready.sandbox
    needs = {
        Guard.SYSTEM_CALLS: "needs the sandbox, on x86-64 or ARM64",
        Guard.FORK_BOMB: "needs the sandbox, and Linux 5.14 or (for root) setpriv",
    }
    checks = [
        *((g.value, g in sandbox.guards, needs.get(g, "needs the sandbox")) for g in Guard),
        (
            "Time, memory, processes and output are watched",
            Meter.sees_children(),
            "needs CONFIG_PROC_CHILDREN",
        ),
        (
            "Waiting for a busy core is not charged",
            Meter.sees_queueing(),
            "needs Linux; keep the machine idle",
        ),
    ]
    show(
        f"arena {__version__}, Python {platform.python_version()}, {platform.system()} "
        f"{platform.release()}, {usable_cores()} usable cores\n"
    )
    rows = [("yes" if holds else "NO", what, "" if holds else need) for what, holds, need in checks]
    table(["", "protection", ""], rows, left=range(3))
    show()
    for language in LANGUAGES:
        if language is not PYTHON:
            command = language.programs[0]
            found = shutil.which(command, path=sandbox.path_variable)
            show(f"{language.title} bots: {found or f'no {command} found; install it to run them'}")
    show()
    if reason := ready.unsandboxed:
        paragraph(f"There is no sandbox: {reason} Until then, run only bots that you trust.")
    else:
        paragraph(f"The sandbox works ({sandbox}).")

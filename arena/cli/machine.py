"""Commands about this installation: `bots` and `doctor`."""

import platform
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from arena import __version__
from arena.cli.terminal import paragraph, show, table, tell

if TYPE_CHECKING:
    from arena.host.sandbox import Sandbox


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
    """Say what this machine enforces, which languages work, and how to get the rest."""
    from arena.config.settings import Conditions, Machine
    from arena.host import equipment
    from arena.host.os import usable_cores
    from arena.host.workspace import Workspace
    from arena.workshop import survey

    with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as folder:
        ready = equipment.prepare(Path(folder), Machine())
        _show_protections(ready.sandbox)
        tell("Building a starter in each language.")
        tried = survey.problems(Workspace(Path(folder), Conditions(), ready, usable_cores()))
    rows = [("NO" if problem else "yes", each.title, problem) for each, problem in tried.items()]
    table(["", "language", ""], rows, left=range(3))
    show()
    if reason := ready.unsandboxed:
        paragraph(f"There is no sandbox: {reason} Until then, run only bots that you trust.")
    else:
        paragraph(f"The sandbox works ({ready.sandbox}).")


def _show_protections(sandbox: "Sandbox") -> None:
    from arena.host.os import Meter, usable_cores
    from arena.host.sandbox import Guard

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

"""Commands about this installation: `bots` and `doctor`."""

import platform
import shutil
import sys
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
    from arena.host import machine
    from arena.host.os import usable_cores

    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        launcher, unsandboxed = machine.prepare(Path(folder))
    sandbox, linux = launcher.sandbox, sys.platform == "linux"
    fair = linux and Path("/proc/self/schedstat").exists()
    tree = not linux or any(Path("/proc/self/task").glob("*/children"))
    checks = [
        ("Files, network and other processes are out of reach", bool(sandbox), "needs the sandbox"),
        ("Scratch space is private and limited", bool(sandbox), "needs the sandbox"),
        (
            "A bot stays on its core; risky system calls are refused",
            bool(launcher.seccomp_file),
            "needs the sandbox, on x86-64 or ARM64",
        ),
        (
            "The kernel stops a fork bomb",
            launcher.caps_processes,
            "needs the sandbox, and Linux 5.14 or (for root) setpriv",
        ),
        ("Time, memory, processes and output are watched", tree, "needs CONFIG_PROC_CHILDREN"),
        ("Waiting for a busy core is not charged", fair, "needs Linux; keep the machine idle"),
    ]
    show(
        f"arena {__version__}, Python {platform.python_version()}, {platform.system()} "
        f"{platform.release()}, {usable_cores()} usable cores\n"
    )
    rows = [("yes" if holds else "NO", what, "" if holds else need) for what, holds, need in checks]
    table(["", "protection", ""], rows, left=range(3))
    show()
    for language, command in (("JavaScript", "node"), ("C", "cc"), ("Java", "javac")):
        found = shutil.which(command, path=launcher.search_path)
        show(f"{language} bots: {found or f'no {command} found; install it to run them'}")
    show()
    if sandbox is None:
        paragraph(f"There is no sandbox: {unsandboxed} Until then, run only bots that you trust.")
    else:
        paragraph(f"The sandbox works (bubblewrap {'.'.join(map(str, sandbox.version))}).")

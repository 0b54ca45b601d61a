"""The commands that describe this installation: `bots` and `doctor`."""

import platform
import tempfile
from pathlib import Path

from arena import __version__
from arena.cli.terminal import echo, echo_err, echo_paragraph, echo_table
from arena.common import guards


def bots() -> None:
    """List the built-in bots."""
    from arena.entries import builtin

    for name in builtin.NAMES:
        summary, options = builtin.describe(name)
        echo(f"{name:<10} {summary}")
        if options:
            echo(f"{'':<10} Options: {', '.join(f'{k}={v}' for k, v in options.items())}")
    echo(f"\nTheir source is in {builtin.path_of('duck').parent}")


def doctor() -> None:
    """Say what this machine enforces, which languages work, and how to get the rest."""
    from arena.config.settings import Conditions, MachineConfig
    from arena.devtools import toolchain_check
    from arena.host import runtime
    from arena.host.os import usable_cores
    from arena.host.workspace import Workspace

    with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as folder:
        prepared = runtime.prepare(Path(folder), MachineConfig())
        system = f"{platform.system()} {platform.release()}, {usable_cores()} usable cores"
        echo(f"arena {__version__}, Python {platform.python_version()}, {system}\n")
        _show_guards(prepared.gaps)
        echo_err("Building a starter in each language.")
        workspace = Workspace(Path(folder), Conditions(), prepared, usable_cores())
        problems = toolchain_check.find_problems(workspace)
    rows = [("NO" if problem else "yes", each.title, problem) for each, problem in problems.items()]
    echo_table(["", "language", ""], rows, left=range(3))
    echo()
    if reason := prepared.unsandboxed:
        echo_paragraph(f"There is no sandbox: {reason} Until then, run only bots that you trust.")
    elif missing := guards.describe_missing(prepared.gaps):
        echo_paragraph(
            f"The sandbox ({prepared.sandbox}) is not whole, so `required` refuses. {missing}"
        )
    else:
        echo_paragraph(
            f"The sandbox works: {prepared.sandbox}. That is enough for `sandbox: required`."
        )
        if prepared.fallback_reason:
            echo_paragraph(f"For the rest: {prepared.fallback_reason}")


def _show_guards(gaps: guards.Gaps) -> None:
    rows = [
        ("NO", guard, "See below") if gap else ("yes", guard, guards.DESCRIPTIONS[guard])
        for guard, gap in gaps.items()
    ]
    echo_table(["", "guard", ""], rows, left=range(3))
    echo()
    for reason, names in guards.group_by_reason(gaps).items():
        echo_paragraph(f"{', '.join(names)}: {reason}")
        echo()

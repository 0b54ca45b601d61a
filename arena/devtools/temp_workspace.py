"""Provide a temporary workspace, where bots are copied, built and started as in a run."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.common.errors import InputError
from arena.common.faults import with_output
from arena.common.progress import Progress
from arena.config.settings import ExecutionConfig
from arena.entries.contents import BrokenEntry
from arena.entries.entry import Entry
from arena.host import private_files
from arena.host.entry_installation import admit
from arena.host.os import disk_usage
from arena.host.process import ProcessManager
from arena.host.sandbox import Program
from arena.host.workspace import Workspace
from arena.store.plan import BotVersion, SkippedEntry


@contextmanager
def open_temp_workspace(
    execution: ExecutionConfig,
    entries: Iterable[Entry],
    progress: Progress,
    within: Path | None = None,
) -> Iterator[Workspace]:
    """Yield a workspace that is deleted afterwards. No bot can read the sources of `entries`."""
    for warning in execution.warnings:
        progress.warn(warning)
    scratch = tempfile.mkdtemp(prefix="arena-", dir=within)
    try:
        sources = private_files.source_paths(entries, execution)
        yield Workspace.create(execution, Path(scratch), None, sources, progress)
    finally:
        disk_usage.remove_tree(scratch)


def build_entry(workspace: Workspace, entry: Entry, manager: ProcessManager) -> Program:
    return install(workspace, entry, manager)[1]


def install(
    workspace: Workspace, entry: Entry, manager: ProcessManager
) -> tuple[BotVersion, Program]:
    """Copy, hash and build an entry, or raise InputError if any of that fails."""
    (bot,) = admit(workspace, [entry])
    if isinstance(bot, SkippedEntry):
        raise InputError(f"{entry.name}: {bot.reason}")
    try:
        return bot, workspace.install(bot, manager, lambda: None)
    except BrokenEntry as error:
        raise InputError(f"{bot.name}: {with_output(error.message, error.output)}") from None

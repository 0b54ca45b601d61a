"""A scratch folder in which bots are copied, built and started just as in a run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from arena.config.lineup import Entry
from arena.config.settings import Config
from arena.entries.contents import BrokenEntry
from arena.errors import InputError
from arena.faults import with_output
from arena.host import machine, privacy, workspace
from arena.host.launch import Launcher
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.host.workspace import Patrol
from arena.progress import Progress
from arena.store import folder
from arena.store.plan import Contestant, Skipped
from arena.text import safe_name


@dataclass
class Bench:
    config: Config
    folder: Path
    launcher: Launcher
    private: set[Path]
    _taken: set[str] = field(default_factory=set)

    def copy(self, entry: Entry) -> Contestant | Skipped:
        name = safe_name(entry.name, self._taken)
        return workspace.examine(entry, self.private, name, self.folder)

    def install(self, bot: Contestant, nursery: Nursery, patrol: Patrol) -> None:
        workspace.install(bot, self.folder, self.config.limits, self.launcher, nursery, patrol)

    def player(self, bot: Contestant, nursery: Nursery, patrol: Patrol) -> ProcessPlayer:
        program, config = workspace.program_of(bot, self.folder), self.config
        return ProcessPlayer(program, config.rules, config.limits, self.launcher, nursery, patrol)

    def ready(self, entry: Entry, nursery: Nursery, patrol: Patrol = lambda: None) -> ProcessPlayer:
        """A player whose process is yet to start. Raises InputError if it can't be built."""
        bot = self.copy(entry)
        if isinstance(bot, Skipped):
            raise InputError(f"{entry.name}: {bot.reason}")
        try:
            self.install(bot, nursery, patrol)
        except BrokenEntry as error:
            raise InputError(f"{entry.name}: {with_output(error.message, error.output)}") from None
        return self.player(bot, nursery, patrol)


@contextmanager
def bench_for(config: Config, progress: Progress) -> Iterator[Bench]:
    for warning in config.warnings:
        progress.warn(warning)
    with tempfile.TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True) as scratch:
        nowhere = Path("results", ".none")
        hidden = privacy.hidden_paths(config, nowhere)
        launcher, unsandboxed = machine.prepare(
            Path(scratch, folder.WORK), config.sandbox, config.python, config.mounts, hidden
        )
        if unsandboxed:
            progress.warn(f"{machine.NO_SANDBOX}: {unsandboxed}")
        yield Bench(config, Path(scratch), launcher, privacy.private_paths(config, nowhere))

"""The one way from an entry to a running program: copy, hash, build, start.

A run, the bench and a cluster's worker each have a workspace. `bots/` in its folder holds the bots
as they were entered, and `work/` the copies that are built and played.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from arena.config import manifests
from arena.config.settings import Conditions, Venue
from arena.entries import contents, mending, sources
from arena.entries.contents import BrokenEntry, Member
from arena.entries.entry import Entry, name_problem
from arena.entries.languages import PYTHON
from arena.faults import Forfeit
from arena.host import build, equipment, privacy
from arena.host.equipment import Equipment
from arena.host.os import largest_stack_kb, usable_cores
from arena.host.parallel import Patrol, in_parallel
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.host.sandbox import Program
from arena.progress import Progress
from arena.store.folder import BOTS, WORK
from arena.store.plan import Contestant, Skipped
from arena.text import safe_name


class Workspace:
    def __init__(
        self,
        folder: Path,
        conditions: Conditions,
        equipment: Equipment,
        workers: int,
        private: Collection[Path] = (),
    ) -> None:
        """No entry takes what is `private` with it."""
        self.folder = folder.resolve()
        self.rules, self.limits = conditions.rules, conditions.limits
        self.equipment = equipment
        self.workers = workers
        self.private = private
        self._taken: set[str] = set()

    @classmethod
    def at(
        cls,
        venue: Venue,
        folder: Path,
        run: Path | None,
        origins: Iterable[str],
        progress: Progress,
    ) -> Self:
        """Gets this machine ready. `run` and the entries' `origins` are kept from bots' sight."""
        hidden = privacy.hidden_paths(venue, run, origins)
        ready = equipment.prepare(folder.resolve() / WORK, venue.machine, hidden)
        if ready.unsandboxed:
            progress.warn(equipment.no_sandbox(ready.unsandboxed))
        wanted, most = venue.conditions.limits.stack_mb, round(largest_stack_kb() / 1024)
        if most < wanted:
            progress.warn(
                f"This shell allows a stack of only {most} MB, so bots don't get their {wanted} MB "
                "(limits.stack_mb). Use a shell where `ulimit -Hs` is higher, or lower that limit."
            )
        private = privacy.private_paths(venue, run)
        return cls(folder, venue.conditions, ready, workers_at(venue), private)

    def copy(self, entry: Entry) -> Contestant | Skipped:
        return examine(entry, self.private, self._taken, self.folder / BOTS)

    def receive(self, bot: Contestant, members: list[Member]) -> None:
        """Takes the files of a bot that was entered on another machine."""
        contents.write(members, self.folder / BOTS / bot.folder)

    def install(self, bot: Contestant, nursery: Nursery, patrol: Patrol) -> Program:
        """Makes the working copy, which a build and a bot with no sandbox may change."""
        folder, built = self._working_copy(bot), self.folder / WORK / "built" / bot.folder
        sandbox = self.equipment.sandbox
        if not (built.exists() and folder.exists()):
            built.unlink(missing_ok=True)
            self.uninstall(bot)
            contents.write(contents.everything_in(self.folder / BOTS / bot.folder), folder)
            mending.mend_scripts(folder, (bot.build, bot.run))
            if bot.build:
                limits = build.with_room(self.limits)
                builder = self.equipment.builder(folder, bot.build, limits)
                build.build(bot.build, builder, limits, sandbox, nursery, patrol)
                built.parent.mkdir(exist_ok=True)
                built.touch()
        program = self.program(bot)
        build.check_command(program, sandbox)
        return program

    def uninstall(self, bot: Contestant) -> None:
        shutil.rmtree(self._working_copy(bot), ignore_errors=True)

    def program(self, bot: Contestant) -> Program:
        program = self.equipment.program(self._working_copy(bot), bot.run, self.limits)
        own = PYTHON.isolation(os.listdir(self.folder / BOTS / bot.folder), bot.run)
        return replace(program, options=bot.options, environment=program.environment | own)

    def player(
        self, program: Program, nursery: Nursery, patrol: Patrol = lambda: None
    ) -> ProcessPlayer:
        """Its process is yet to start."""
        sandbox = self.equipment.sandbox
        return ProcessPlayer(program, self.rules, self.limits, sandbox, nursery, patrol)

    def try_out(self, bots: Sequence[Contestant]) -> list[Skipped]:
        """Builds and greets all bots, and returns those that fail."""

        def one(bot: Contestant, nursery: Nursery, patrol: Patrol) -> Skipped | None:
            player = self.player(self.program(bot), nursery, patrol)
            try:
                self.install(bot, nursery, patrol)
                player.greet()
            except (BrokenEntry, Forfeit) as error:
                return Skipped(bot.name, bot.hash, error.message, error.output)
            finally:
                player.kill()
            return None

        return [failure for failure in in_parallel(one, bots, self.workers) if failure]

    def _working_copy(self, bot: Contestant) -> Path:
        return self.folder / WORK / BOTS / bot.folder


def workers_at(venue: Venue) -> int:
    return venue.machine.workers or usable_cores()


def examine(
    entry: Entry, private: Collection[Path], taken: set[str], copies: Path | None = None
) -> Contestant | Skipped:
    """Reads and hashes an entry, and gives it a folder's name that is not yet `taken`.

    It writes nothing, unless it is given the folder for `copies`.
    """
    name, digest = safe_name(entry.name, taken), ""
    try:
        with ExitStack() as held:
            if entry.manifest:
                members, manifest = sources.whole(entry.source, held, private), entry.manifest
            else:
                members, manifest = held.enter_context(manifests.opened(entry.source, private))
            if copies:
                contents.write(members, copies / name)
                # What counts is the copy, whatever happens to the source meanwhile.
                members = contents.everything_in(copies / name)
            digest = contents.digest(contents.marks(members))
        if problem := name_problem(entry.name):
            raise BrokenEntry(problem)
    except BrokenEntry as error:
        return Skipped(entry.name, digest or sources.digest(entry.source, private), error.message)
    return Contestant(
        name=entry.name,
        folder=name,
        hash=digest,
        run=manifest.run,
        build=manifest.build,
        options=entry.options,
        author=manifest.author,
        builtin=entry.builtin,
        ranked=entry.ranked,
        is_house=entry.is_house,
        remarks=manifest.remarks,
    )

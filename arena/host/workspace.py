"""The one way from an admitted bot to a running program: install, build, start.

A run, the bench and a cluster's worker each have a workspace. `bots/` in its folder holds the bots
as they were entered, and `work/` the copies that are built and played.
"""

import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from arena.common import disk
from arena.common.errors import HostError, host_error
from arena.common.faults import Details, Forfeit
from arena.common.guards import Guard
from arena.common.progress import Progress
from arena.common.text import composed, count
from arena.config.settings import Conditions, ExecutionConfig
from arena.entries import contents, diagnosis, repairs
from arena.entries.contents import BrokenEntry, Member
from arena.entries.diagnosis import Symptoms
from arena.entries.languages import PYTHON
from arena.host import build, capacity, private_files, runtime
from arena.host.os import disk_usage, has_run_bit, is_mine, usable_cores
from arena.host.packages.installer import NotInstalled
from arena.host.packages.package_cache import Depot, pins_of
from arena.host.parallel import Patrol, in_parallel
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.host.runtime import Runtime
from arena.host.sandbox import Program
from arena.store.folder import BOTS, WORK
from arena.store.plan import BotVersion, SkippedEntry

_Trial = Callable[[ProcessPlayer], object]


class Workspace:
    def __init__(
        self,
        folder: Path,
        conditions: Conditions,
        runtime: Runtime,
        workers: int,
        private: Collection[Path] = (),
        progress: Progress | None = None,
    ) -> None:
        """No entry takes what is `private` with it."""
        self.folder = folder.resolve()
        self.rules, self.limits = conditions.rules, conditions.limits
        self.runtime = runtime
        self.workers = workers
        self.private = private
        self.taken: set[str] = set()
        """The names of the folders in `bots/`."""
        self.builds: Path | None = None
        """Where another workspace on this machine has left its builds, by `_build_key`."""
        python, index = runtime.toolchain(PYTHON), runtime.package_index
        self.depot = Depot(python, index, self.limits.packages_mb, progress or Progress())

    @classmethod
    def at(
        cls,
        execution: ExecutionConfig,
        folder: Path,
        run: Path | None,
        sources: Iterable[str],
        progress: Progress,
        for_the_record: bool = False,
    ) -> Self:
        """Gets this machine ready. `run` and the entries' `sources` are kept from bots' sight.

        Where the games are `for_the_record`, it refuses a machine that would make bots forfeit.
        """
        if execution.elsewhere and execution.file and not is_mine(execution.file.resolve()):
            execution = execution.borrowed()
        hidden, limits = (
            private_files.hidden_paths(execution, run, sources),
            execution.conditions.limits,
        )
        ready = runtime.prepare(folder.resolve() / WORK, execution.machine, hidden, limits)
        if for_the_record and (gap := ready.gaps[Guard.ROOM]):
            raise HostError(f"This machine can't give bots what `limits` promise. {gap}")
        for warning in ready.cautions:
            progress.warn(warning)
        workers = capacity.workers(execution.machine.workers, limits)
        if for_the_record and workers < (execution.machine.workers or usable_cores()):
            progress.say(
                f"The limits on memory and processes leave room for {count(workers, 'worker')}."
            )
        private = private_files.private_paths(execution, run)
        return cls(folder, execution.conditions, ready, workers, private, progress)

    def receive(self, bot: BotVersion, members: list[Member]) -> None:
        """Takes the files of a bot that was entered on another machine."""
        contents.write(members, self.folder / BOTS / bot.folder)

    def keep_only(self, entered: Sequence[BotVersion], playing: Sequence[BotVersion]) -> None:
        """Clears away copies that were never entered, and the builds of those who have left."""
        self.taken = {bot.folder.casefold() for bot in entered}
        needed = {bot.folder.casefold() for bot in playing}
        work = self.folder / WORK
        for parent, kept in (
            (work / "built", needed),
            (work / BOTS, needed),
            (self.folder / BOTS, self.taken),
        ):
            for path in parent.glob("*"):
                if composed(path.name).casefold() in kept:
                    continue
                if path.is_dir():
                    disk_usage.remove_tree(str(path))
                else:
                    path.unlink()

    def install(
        self, bot: BotVersion, nursery: Nursery, patrol: Patrol, twin: BotVersion | None = None
    ) -> Program:
        """Makes the working copy, which a build and a bot with no sandbox may change.

        A `twin` has the same files, and its build is copied if it has one.
        """
        folder, receipt = self._working_copy(bot), self._receipt(bot)
        if not (bot.build and self._is_whole(bot)):
            self._uninstall(bot)
            if twin and self._is_whole(twin):
                shutil.copytree(
                    self._working_copy(twin), folder, symlinks=True, copy_function=_copy
                )
            elif not self._take_build(bot):
                members = contents.everything_in(self.folder / BOTS / bot.folder)
                contents.write(members, folder)
                with disk.writing(folder):
                    repairs.mend_run_bits(members, folder, (bot.build, bot.run))
                    repairs.mend_scripts(members, folder, (bot.build, bot.run))
                if bot.build:
                    self._build(bot, nursery, patrol)
                    build.answer_to_exe(bot.run, folder)
            disk.write(receipt, f"{disk_usage.census(str(folder)).names} {_build_key(bot)}")
            receipt.chmod(0o755)
        program = self.program(bot)
        self._require_start(bot, bot.run, program)
        return program

    def leave_build(self, bot: BotVersion) -> None:
        """For the workspace that will play it, which then need not build it again."""
        if left := self._left_build(bot):
            with suppress(OSError):
                left.parent.mkdir(exist_ok=True)
                os.utime(self._working_copy(bot))
                self._working_copy(bot).rename(left)

    def has_ready(self, bot: BotVersion) -> bool:
        """True if all that `try_out` has installed for it is still there."""
        stocked = not bot.packages or self.depot.folder_of(pins_of(bot)).exists()
        return stocked and self._is_whole(bot)

    def program(self, bot: BotVersion) -> Program:
        program = self.runtime.program(self._working_copy(bot), bot.run, self.limits)
        own = PYTHON.isolation(os.listdir(self.folder / BOTS / bot.folder), bot.run)
        return replace(
            program,
            options=bot.options,
            environment=program.environment | own,
            packages=self._packages(bot),
            names=self._names_installed(bot),
        )

    def player(
        self, program: Program, nursery: Nursery, patrol: Patrol = lambda: None
    ) -> ProcessPlayer:
        """Its process is yet to start."""
        sandbox = self.runtime.sandbox
        return ProcessPlayer(program, self.rules, self.limits, sandbox, nursery, patrol)

    def try_out(
        self, bots: Sequence[BotVersion], trial: _Trial = ProcessPlayer.greet
    ) -> list[SkippedEntry]:
        """Builds all bots and puts them to the `trial`. Returns those that fail."""
        twins = self._twins(bots)

        def one(bot: BotVersion, nursery: Nursery, patrol: Patrol) -> SkippedEntry | None:
            player = self.player(self.program(bot), nursery, patrol)
            try:
                self.install(bot, nursery, patrol, twins.get(bot.folder))
                trial(player)
                return None
            except BrokenEntry as error:
                failure = error
            except Forfeit as forfeit:
                failure = _explained(forfeit.message, self.symptoms(bot, forfeit))
            finally:
                player.kill()
            return bot.skipped(failure.message, failure.output, failure.hosts)

        for bot in bots:
            self._stock(bot)
        first = [bot for bot in bots if bot.folder not in twins]
        later = [bot for bot in bots if bot.folder in twins]
        tried = (each for wave in (first, later) for each in in_parallel(one, wave, self.workers))
        return [failure for failure in tried if failure]

    def weed_out(
        self, bots: Sequence[BotVersion], trial: _Trial = ProcessPlayer.greet
    ) -> dict[str, SkippedEntry]:
        """By name, those that fail `try_out`. Their working copies go."""
        failures = {each.name: each for each in self.try_out(bots, trial)}
        for bot in bots:
            if bot.name in failures:
                self._uninstall(bot)
        return failures

    def symptoms(self, bot: BotVersion, forfeit: Forfeit) -> Symptoms:
        return self._symptoms(bot, bot.run, forfeit.cause, forfeit.output, forfeit.details)

    def _symptoms(
        self, bot: BotVersion, command: tuple[str, ...], cause: str, output: str = "",
        details: Details | None = None,
    ) -> Symptoms:  # fmt: skip
        what = command, cause, output, details or {}
        # Programs on this path may be run outside the sandbox, and it has the Python's folder.
        is_trusted = self.runtime.toolchain(PYTHON).trusted
        search_path = self.runtime.sandbox.path_variable if is_trusted else ""
        machine = self.runtime.gaps, self.runtime.closed, search_path
        return Symptoms(self._working_copy(bot), bot, self.limits, *what, *machine)

    def _stock(self, bot: BotVersion) -> None:
        """It was admitted with these very versions, so it never plays without them."""
        try:
            if bot.packages and not self.depot.folder_of(pins_of(bot)).exists():
                self.depot.stock(pins_of(bot))
        except NotInstalled as error:
            raise HostError(f"The packages of {bot.name} are not installed: {error}") from None

    def _packages(self, bot: BotVersion) -> str:
        return str(self.depot.folder_of(pins_of(bot))) if bot.packages else ""

    def _twins(self, bots: Sequence[BotVersion]) -> dict[str, BotVersion]:
        """By folder, an earlier bot whose build will do. A race has many that differ in options."""
        firsts: dict[str, BotVersion] = {}
        found = {}
        for bot in filter(self._has_movable_build, bots):
            if (first := firsts.setdefault(_build_key(bot), bot)) is not bot:
                found[bot.folder] = first
        return found

    def _has_movable_build(self, bot: BotVersion) -> bool:
        return bool(bot.build) and self.runtime.sandbox.hides_the_path

    def _left_build(self, bot: BotVersion) -> Path | None:
        """Where it lies between two workspaces, if it can be moved."""
        if self.builds and self._has_movable_build(bot):
            return self.builds / _build_key(bot)
        return None

    def _take_build(self, bot: BotVersion) -> bool:
        if left := self._left_build(bot):
            with suppress(OSError):
                self._working_copy(bot).parent.mkdir(parents=True, exist_ok=True)
                left.rename(self._working_copy(bot))
                return True
        return False

    def _build(self, bot: BotVersion, nursery: Nursery, patrol: Patrol) -> None:
        folder, limits = self._working_copy(bot), build.with_room(self.limits)
        builder = self.runtime.builder(folder, bot.build, limits)
        builder = replace(builder, packages=self._packages(bot))
        self._require_start(bot, bot.build, builder)
        try:
            build.build(bot.build, builder, limits, self.runtime.sandbox, nursery, patrol)
        except BrokenEntry as error:
            symptoms = self._symptoms(bot, bot.build, diagnosis.BUILD, error.output)
            raise _explained(error.message, symptoms) from None

    def _require_start(self, bot: BotVersion, command: tuple[str, ...], program: Program) -> None:
        if not build.can_start(program, self.runtime.sandbox):
            raise _explained("", self._symptoms(bot, command, diagnosis.UNSTARTED))

    def _uninstall(self, bot: BotVersion) -> None:
        self._receipt(bot).unlink(missing_ok=True)
        disk_usage.remove_tree(str(self._working_copy(bot)))

    def _is_whole(self, bot: BotVersion) -> bool:
        """A copy of the run that has lost its run bits has lost the receipt's too."""
        names = self._names_installed(bot)
        kept = names > 0 and has_run_bit(self._receipt(bot))
        return kept and disk_usage.census(str(self._working_copy(bot))).names >= names

    def _names_installed(self, bot: BotVersion) -> int:
        """What was built from other files or on another system counts for nothing."""
        try:
            names, key = self._receipt(bot).read_bytes().split()
            return int(names) if key == _build_key(bot).encode() else 0
        except (FileNotFoundError, ValueError):
            return 0

    def _receipt(self, bot: BotVersion) -> Path:
        return self.folder / WORK / "built" / bot.folder

    def _working_copy(self, bot: BotVersion) -> Path:
        return self.folder / WORK / BOTS / bot.folder


def _copy(source: str, target: str) -> None:
    """Raises HostError, since copytree would gather each OSError into a list that reads badly."""
    try:
        shutil.copy2(source, target)
    except OSError as error:
        raise host_error(error) from None


def _build_key(bot: BotVersion) -> str:
    """Returns a hash of the bot's files, build command and packages, and of the kind of machine."""
    parts = bot.hash, bot.build, pins_of(bot), sys.platform, platform.machine()
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _explained(symptom: str, symptoms: Symptoms) -> BrokenEntry:
    text, hosts = diagnosis.true_cause(symptoms) or ("", False)
    return BrokenEntry(f"{symptom} {text}".strip(), symptoms.output, hosts)

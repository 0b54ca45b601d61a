"""Install, build and start admitted bots. Every bot's process is started this way.

A run, a developer tool and a cluster's worker each have a workspace. Its `bots/` folder contains
the bots as they were entered, and `work/` the copies that are built and played.
"""

import hashlib
import os
import platform
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from arena.common import disk
from arena.common.errors import HostError
from arena.common.faults import Details, Forfeit
from arena.common.guards import Guard
from arena.common.progress import Progress
from arena.common.text import count, to_nfc
from arena.config.settings import Conditions, ExecutionConfig
from arena.entries import contents, diagnosis, python_imports
from arena.entries.contents import BrokenEntry, Member
from arena.entries.diagnosis.symptoms import BUILD, UNSTARTED, Symptoms
from arena.entries.languages import PYTHON
from arena.host import build, capacity, private_files, runtime
from arena.host.build import BuildFailed
from arena.host.builder import Builder
from arena.host.check_steps import STARTUP, Checker
from arena.host.os import disk_usage, is_executable, is_own_file, usable_cores
from arena.host.packages.installer import NotInstalled
from arena.host.packages.package_cache import PackageCache, get_pins
from arena.host.parallel import WaitCallback, run_in_parallel
from arena.host.player import ProcessPlayer
from arena.host.process import ProcessManager
from arena.host.runtime import Runtime
from arena.host.sandbox import Program
from arena.store.plan import BotVersion, SkippedEntry
from arena.store.run_folder import BOTS, WORK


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
        """Use `folder` as a workspace. Paths in `private` are left out of every entry."""
        self.folder = folder.resolve()
        self.rules, self.limits = conditions.rules, conditions.limits
        self.runtime = runtime
        self.workers = workers
        self.private = private
        self.taken: set[str] = set()
        """The names of the folders in `bots/`."""
        self._conditions, self._progress = conditions, progress or Progress()
        python, index = runtime.toolchain(PYTHON), runtime.package_index
        self.packages = PackageCache(python, index, self.limits.packages_mb, self._progress)

    @classmethod
    def create(
        cls,
        execution: ExecutionConfig,
        folder: Path,
        run: Path | None,
        sources: Iterable[str],
        progress: Progress,
        strict: bool = False,
    ) -> Self:
        """Prepare this machine, with `run` and the entries' `sources` hidden from bots.

        With `strict`, for games whose results count, refuse a machine that would make bots forfeit.
        """
        if (
            execution.on_other_machine
            and execution.file
            and not is_own_file(execution.file.resolve())
        ):
            execution = execution.as_untrusted()
        hidden = private_files.hidden_paths(execution, run, sources)
        limits = execution.conditions.limits
        prepared = runtime.prepare(folder.resolve() / WORK, execution.machine, hidden, limits)
        if strict and (gap := prepared.gaps[Guard.ROOM]):
            raise HostError(f"This machine can't give bots what `limits` promise. {gap}")
        for warning in prepared.cautions:
            progress.warn(warning)
        workers = capacity.count_workers(execution.machine.workers, limits)
        if strict and workers < (execution.machine.workers or usable_cores()):
            progress.say(
                f"The limits on memory and processes leave room for {count(workers, 'worker')}."
            )
        private = private_files.private_paths(execution, run)
        return cls(folder, execution.conditions, prepared, workers, private, progress)

    def keep_only(self, entered: Sequence[BotVersion], playing: Sequence[BotVersion]) -> None:
        """Delete copies that were never entered, and the builds of bots that no longer play."""
        self.taken = {bot.folder.casefold() for bot in entered}
        needed = {bot.folder.casefold() for bot in playing}
        work = self.folder / WORK
        keep = {work / "built": needed, work / BOTS: needed, self.folder / BOTS: self.taken}
        for parent, kept in keep.items():
            for path in parent.glob("*"):
                if to_nfc(path.name).casefold() in kept:
                    continue
                if path.is_dir():
                    disk_usage.remove_tree(str(path))
                else:
                    path.unlink()

    def install(self, bot: BotVersion, manager: ProcessManager, on_wait: WaitCallback) -> Program:
        """Make the working copy, which a build and a bot with no sandbox may change."""
        folder, members = self._working_copy(bot), self._entered_files(bot)
        settings = self._packages_folder(bot), self.runtime, self._conditions
        builder = Builder(bot, members, folder, *settings, manager, on_wait)
        if not (bot.build and self._is_intact(bot)):
            self._uninstall(bot)
            try:
                builder.write_and_build(partial(self._require_start, bot, bot.build))
            except BuildFailed as error:
                symptoms = self._symptoms(bot, bot.build, BUILD, error.output)
                raise _diagnose(error.message, symptoms) from None
        self._require_start(bot, bot.run, self.program(bot))
        if python_imports.uses_simulator(members, bot.run):
            builder.compile(self.program(bot), self._progress)
        stamp = self._stamp_path(bot)
        disk.write(stamp, f"{disk_usage.measure(str(folder)).file_count} {_build_key(bot)}")
        stamp.chmod(0o755)
        return self.program(bot)

    def is_installed(self, bot: BotVersion) -> bool:
        """Return whether all that `install_and_test` installed for the bot is still there."""
        return self._has_packages(bot) and self._is_intact(bot)

    def program(self, bot: BotVersion) -> Program:
        program = self.runtime.program(self._working_copy(bot), bot.run, self.limits)
        names = os.listdir(self.folder / BOTS / bot.folder)
        isolation = PYTHON.isolation_environment(names, bot.run)
        return replace(
            program,
            options=bot.options,
            environment=program.environment | isolation,
            packages=self._packages_folder(bot),
            file_count=self._installed_count(bot),
        )

    def player(
        self, program: Program, manager: ProcessManager, on_wait: WaitCallback = lambda: None
    ) -> ProcessPlayer:
        """Create a player, without starting its process."""
        sandbox = self.runtime.sandbox
        return ProcessPlayer(program, self.rules, self.limits, sandbox, manager, on_wait)

    def install_and_test(
        self, bots: Sequence[BotVersion], steps: Sequence[str] = STARTUP
    ) -> list[SkippedEntry]:
        """Install each bot's pinned packages, and run the `steps`. Return the failures."""

        def test_bot(
            bot: BotVersion, manager: ProcessManager, on_wait: WaitCallback
        ) -> SkippedEntry | None:
            player = self.player(self.program(bot), manager, on_wait)
            install = partial(self.install, bot, manager, on_wait)
            failure = Checker(player, self.rules, install, on_wait).run(steps)
            if isinstance(failure, Forfeit):
                failure = _diagnose(failure.message, self.symptoms(bot, failure))
            if failure is None:
                return None
            return bot.as_skipped(failure.message, failure.output, failure.machine_fault)

        for bot in bots:
            try:
                if not self._has_packages(bot):
                    self.packages.install(get_pins(bot))
            except NotInstalled as error:
                raise HostError(f"The packages of {bot.name} are not installed: {error}") from None
        # Bots with the same files, as are common in a race, wait for the first one's build.
        firsts = {_build_key(bot): bot for bot in reversed(bots)}
        later = [b for b in bots if firsts[_build_key(b)] is not b and self._needs_build(b)]
        first = [bot for bot in bots if bot not in later]
        results = run_in_parallel(test_bot, first, self.workers)
        results += run_in_parallel(test_bot, later, self.workers)
        return [failure for failure in results if failure]

    def remove_broken(
        self, bots: Sequence[BotVersion], steps: Sequence[str] = STARTUP
    ) -> dict[str, SkippedEntry]:
        """Run `install_and_test`, uninstall the bots that fail, and return the failures by name."""
        failures = {each.name: each for each in self.install_and_test(bots, steps)}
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
        facts = command, cause, output, details or {}
        # Omit PATH for an untrusted Python: diagnosis runs programs on it outside the sandbox.
        is_trusted = self.runtime.toolchain(PYTHON).trusted
        search_path = self.runtime.sandbox.path_variable if is_trusted else ""
        machine = self.runtime.gaps, self.runtime.unreadable, search_path
        return Symptoms(self._working_copy(bot), bot, self.limits, *facts, *machine)

    def _has_packages(self, bot: BotVersion) -> bool:
        return not bot.packages or os.path.exists(self._packages_folder(bot))

    def _packages_folder(self, bot: BotVersion) -> str:
        return str(self.packages.folder_for(get_pins(bot))) if bot.packages else ""

    def _entered_files(self, bot: BotVersion) -> list[Member]:
        return contents.list_folder(self.folder / BOTS / bot.folder)

    def _needs_build(self, bot: BotVersion) -> bool:
        return bool(bot.build) or python_imports.uses_simulator(self._entered_files(bot), bot.run)

    def _require_start(self, bot: BotVersion, command: tuple[str, ...], program: Program) -> None:
        if not build.can_start(program, self.runtime.sandbox):
            raise _diagnose("", self._symptoms(bot, command, UNSTARTED))

    def _uninstall(self, bot: BotVersion) -> None:
        self._stamp_path(bot).unlink(missing_ok=True)
        disk_usage.remove_tree(str(self._working_copy(bot)))

    def _is_intact(self, bot: BotVersion) -> bool:
        """Return whether the working copy is intact. The stamp's mode reveals lost +x bits."""
        installed = self._installed_count(bot)
        kept = installed > 0 and is_executable(self._stamp_path(bot))
        return kept and disk_usage.measure(str(self._working_copy(bot))).file_count >= installed

    def _installed_count(self, bot: BotVersion) -> int:
        """Return the installed file count, or 0 if the stamp is missing or from another build."""
        try:
            file_count, key = self._stamp_path(bot).read_bytes().split()
            return int(file_count) if key == _build_key(bot).encode() else 0
        except (FileNotFoundError, ValueError):
            return 0

    def _stamp_path(self, bot: BotVersion) -> Path:
        return self.folder / WORK / "built" / bot.folder

    def _working_copy(self, bot: BotVersion) -> Path:
        return self.folder / WORK / BOTS / bot.folder


def _build_key(bot: BotVersion) -> str:
    """Return a hash of the bot's files, build command and packages, and of the kind of machine."""
    parts = bot.hash, bot.build, get_pins(bot), sys.platform, platform.machine()
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _diagnose(symptom: str, symptoms: Symptoms) -> BrokenEntry:
    text, machine_fault = diagnosis.find_cause(symptoms) or ("", False)
    return BrokenEntry(f"{symptom} {text}".strip(), symptoms.output, machine_fault)

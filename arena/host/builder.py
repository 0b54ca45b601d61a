"""Make a bot's working copy: its files, the result of its build, and its compiled Python code."""

import dataclasses
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from arena import protocol
from arena.common import disk, fingerprint
from arena.common.limits import Limits
from arena.common.progress import Progress
from arena.common.text import one_line
from arena.config.settings import Conditions
from arena.entries import contents, repairs
from arena.entries.contents import Member
from arena.host import build, build_cache
from arena.host.os import disk_usage
from arena.host.parallel import WaitCallback
from arena.host.process import ProcessManager
from arena.host.runtime import COMPILED, Runtime
from arena.host.sandbox import Program
from arena.sdk import trial_deal
from arena.store.plan import BotVersion

_BUILDING_CODE = "entries/languages", "entries/repairs.py", "host/build.py", "hearts", "sdk", "sim"
_CODE_FILE = re.compile(rf"{re.escape(COMPILED)}/[^/]+\.nb[ci]")
_MOVES_IN_A_DEAL = 13


@dataclasses.dataclass(frozen=True)
class Builder:
    """The steps that install one bot in `folder`, each taken from the cache where possible."""

    bot: BotVersion
    members: list[Member]
    """The bot's files as they were entered."""
    folder: Path
    packages: str
    runtime: Runtime
    conditions: Conditions
    manager: ProcessManager
    on_wait: WaitCallback

    def write_and_build(self, require_start: Callable[[Program], None]) -> None:
        """Write the bot's files, and run its build command if it has one."""
        bot, folder, runtime = self.bot, self.folder, self.runtime
        limits = build.widen_limits(self.conditions.limits)
        key = self._cache_key(limits) if bot.build else ""
        if key and build_cache.restore(key, folder):
            return
        contents.write(self.members, folder)
        with disk.writing(folder):
            repairs.fix_execute_permissions(self.members, folder, (bot.build, bot.run))
            repairs.fix_line_ends(self.members, folder, (bot.build, bot.run))
        if key:
            program = replace(
                runtime.build_program(folder, bot.build, limits), packages=self.packages
            )
            require_start(program)
            name = f"the build `{one_line(shlex.join(bot.build))}`"
            build.build(name, program, limits, runtime.sandbox, self.manager, self.on_wait)
            build.add_exe_alias(bot.run, folder)
            if build_cache.can_keep(folder, bot.build, self.members, runtime):
                build_cache.store(key, folder)

    def compile(self, program: Program, progress: Progress) -> None:
        """Give a bot that uses `arena.sim` its compiled code, so that no move waits for that.

        Options, rules and the machine may change what it needs, so each set of those gets a trial
        deal. That starts with the code of the bot's latest one, which is usually all that it needs.
        """
        bot, compiled = self.bot, self.folder / COMPILED
        hello = protocol.hello(self.conditions.rules, self.conditions.limits, bot.options)
        latest = build_cache.make_key("compiled", self._inputs())
        key = build_cache.make_key(latest, hello, build_cache.describe_machine(self.runtime))
        disk_usage.remove_tree(str(compiled))
        if build_cache.restore(key, compiled):
            return
        if not build_cache.restore(latest, compiled):
            progress.say(f"Compiling {bot.name}. Later commands will reuse that.")
        if self._play_trial_deal(program, hello):
            build_cache.store(key, compiled)
            build_cache.store(latest, compiled)

    def _play_trial_deal(self, program: Program, hello: dict[str, object]) -> bool:
        """Replace the compiled code by what the bot uses in one deal. Return whether it finished.

        The deal is played in a copy, so that nothing else that the bot writes is kept.
        """
        copy, limits = disk.draft_path(self.folder), self._trial_limits()
        python = self.runtime.program(copy, ["python"], limits).command
        trial = replace(
            program,
            folder=str(copy),
            command=(*python, "-P", "-m", trial_deal.__name__, *program.command),
            environment=program.environment | self.runtime.compiled_variable(copy),
        )
        try:
            contents.write(contents.list_folder(self.folder), copy)
            disk.write(copy / COMPILED / trial_deal.HELLO, protocol.encode(hello))
            name = "the trial deal that compiles it"
            build.build(name, trial, limits, self.runtime.sandbox, self.manager, self.on_wait)
            inside = {each.path: each for each in contents.list_folder(copy) if each.link is None}
            code = [each for path, each in inside.items() if _CODE_FILE.fullmatch(path)]
            disk_usage.remove_tree(str(self.folder / COMPILED))
            named = [dataclasses.replace(each, path=Path(each.path).name) for each in code]
            contents.write(named, self.folder / COMPILED)
            return f"{COMPILED}/{trial_deal.FINISHED}" in inside
        finally:
            disk_usage.remove_tree(str(copy))

    def _trial_limits(self) -> Limits:
        """Return a build's limits, with the time that the bot may think in a deal on top."""
        limits = build.widen_limits(self.conditions.limits)
        # A config's limit is meant for its entries.
        build_ms = max(limits.build_ms, Limits().build_ms * self.bot.builtin)
        thinking_ms = limits.startup_ms + _MOVES_IN_A_DEAL * limits.move_ms + limits.bank_ms
        return limits._replace(build_ms=build_ms + thinking_ms)

    def _cache_key(self, limits: Limits) -> str:
        machine = build_cache.describe_machine(self.runtime)
        relevant = limits.build_ms, limits.memory_mb, limits.scratch_mb, limits.processes
        mounts = build_cache.describe_mounts(self.runtime.mounts)
        sandbox = type(self.runtime.sandbox).__name__
        return build_cache.make_key("build", self._inputs(), machine, mounts, relevant, sandbox)

    def _inputs(self) -> object:
        bot, code = self.bot, fingerprint.hash_source(*_BUILDING_CODE)
        files = build_cache.describe_files(self.members)
        return files, bot.build, bot.run, self.packages, code, bool(self.runtime.unsandboxed)

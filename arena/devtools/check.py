"""Check a bot in full, for `arena check`, `arena submit` and the site's uploads.

A step fails only for what a run would count as a fault. All else is a warning.
"""

import shlex
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from arena.common.faults import Forfeit, with_output
from arena.common.limits import MB
from arena.common.text import count, one_line
from arena.devtools import check_games
from arena.devtools.check_result import CheckResult, Failure
from arena.entries import diagnosis
from arena.entries.contents import BrokenEntry
from arena.entries.diagnosis import cross_platform
from arena.entries.entry import Entry
from arena.hearts.record import GameRecord
from arena.host.check_steps import STARTUP, Checker
from arena.host.entry_installation import admit
from arena.host.parallel import WaitCallback, run_in_parallel
from arena.host.process import ProcessManager
from arena.host.runtime import COMPILED
from arena.host.workspace import Workspace
from arena.store.plan import BotVersion, SkippedEntry
from arena.store.run_folder import BOTS

STEPS = (
    "manifest",
    *STARTUP,
    "a pass",
    "whole games",
    "awkward positions",
    "waiting",
    "exit",
    "same seed",
)
_NOT_LINUX = sys.platform != "linux"
"""True where a bot can pass the check but still fail in the organiser's Linux sandbox."""
_GAMES = 8
_ENOUGH_THINKING_S = 5
_NEAR_LIMIT = 0.7
_EXIT_TIMEOUT_S = 3
_IDLE_TICK_S = 0.05
_QUOTED_LINES = 3


def check_all(
    workspace: Workspace,
    entries: Sequence[Entry],
    on_result: Callable[[CheckResult], None] = lambda result: None,
) -> list[CheckResult]:
    """Check the entries in parallel, and call `on_result` as each check ends."""

    def check_one(
        bot: BotVersion | SkippedEntry, manager: ProcessManager, on_wait: WaitCallback
    ) -> CheckResult:
        if isinstance(bot, SkippedEntry):
            step = "build" if bot.machine_fault else "manifest"
            failure = Failure(step, bot.full_reason, machine_fault=bot.machine_fault)
            result = CheckResult(bot.name, bot.hash, failure=failure)
        else:
            result = _FullChecker(workspace, bot, manager, on_wait).check()
        on_result(result)
        return result

    return run_in_parallel(check_one, admit(workspace, entries), workspace.workers)


class _FullChecker(Checker):
    """A Checker with the slower steps too, which also collects warnings and advice."""

    def __init__(
        self, workspace: Workspace, bot: BotVersion, manager: ProcessManager, on_wait: WaitCallback
    ) -> None:
        player = workspace.player(workspace.program(bot), manager, on_wait)
        install = partial(workspace.install, bot, manager, on_wait)
        super().__init__(player, workspace.rules, install, on_wait)
        self._workspace, self._bot, self._limits = workspace, bot, workspace.limits
        self._steps |= {
            "manifest": lambda: f"runs `{shlex.join(bot.run)}`",
            "a pass": self._pass,
            "whole games": self._whole_games,
            "awkward positions": self._awkward_positions,
            "waiting": self._waiting,
            "exit": self._exit,
            "same seed": self._same_seed,
        }
        self._result = CheckResult(bot.name, bot.hash, self.passed, [*bot.unmet])
        self._result.remarks, self._result.packages = bot.remarks, bot.packages
        self._failure_prefix = ""
        self._games: list[GameRecord] = []
        self._times_s: list[float] = []
        self._bank_peak_ms = 0.0
        self._built: tuple[Path, set[tuple[str, int]]] | None = None
        """The built folder and its files' modification times, to detect writes by the bot."""

    def check(self) -> CheckResult:
        result = self._result
        if error := self.run(STEPS):
            result.failure = self._diagnose(STEPS[len(self.passed)], error)
        if crash := self._player.crash_between_games:
            result.warnings.insert(
                0,
                "It crashes between games, on the last deal_end, on game_end or on game_start: it "
                f"{_describe(crash)} A run starts it again with no forfeit, which is slow, and "
                "whatever it was doing is lost.",
            )
        return result

    def _on_forfeit(self, forfeit: Forfeit) -> None:
        self._record_times()
        self._player.dismiss(forfeit)

    def _diagnose(self, step: str, error: BrokenEntry | Forfeit) -> Failure:
        if isinstance(error, BrokenEntry):
            problem = with_output(error.message, error.output)
            return Failure(step, problem, machine_fault=error.machine_fault)
        problem = f"{error.kind}: {self._failure_prefix}{error.message}"
        symptoms = self._workspace.symptoms(self._bot, error)
        fix = diagnosis.suggest_fix(error.kind, symptoms)
        cause = diagnosis.find_cause(symptoms)
        text, machine_fault = (cause.text, cause.machine_fault) if cause else ("", False)
        return Failure(step, problem, fix, self._player.evidence, text, machine_fault)

    def _build(self) -> str:
        built = Path(self._install().folder)
        self._result.warnings += diagnosis.find_misspelt_methods(built)
        source_copy = self._workspace.folder / BOTS / self._bot.folder
        self._result.warnings += cross_platform.find_windows_problems(source_copy)
        if _NOT_LINUX:
            commands = self._bot.build, self._bot.run
            self._result.warnings += cross_platform.find_linux_problems(source_copy, commands)
            self._built = built, cross_platform.modification_times(built)
        steps = [f"`{shlex.join(self._bot.build)}`"] * bool(self._bot.build)
        steps += ["compiled for arena.sim"] * (built / COMPILED).exists()
        return ", and ".join(steps) or "nothing to build"

    def _hello(self) -> str:
        summary = super()._hello()
        self._result.pace_s = self._startup_s
        self._warn_if_near("It took", 1000 * self._startup_s, "ms to start", "startup_ms")
        return summary

    def _pass(self) -> str:
        if self._rules.passing[0] == "hold":
            return "the first deal has none under these rules"
        check_games.request_pass(self._player, self._rules)
        # Stop the process, so that a stateful bot is not left in the middle of a game.
        self._player.finish()
        self._player.kill()
        return "three cards from its hand"

    def _whole_games(self) -> str:
        while len(self._games) < _GAMES and sum(self._times_s) < _ENOUGH_THINKING_S:
            self._games.append(check_games.play(self._player, self._rules, len(self._games)))
            self._record_times()
            self._on_wait()
        self._result.pace_s += sum(self._times_s) / len(self._games)
        return f"{count(len(self._games), 'game')}, {count(len(self._times_s), 'decision')}"

    def _awkward_positions(self) -> str:
        for number, (description, hand) in enumerate(check_games.AWKWARD_HANDS.items()):
            self._failure_prefix = f"dealt {description}, it "
            check_games.play_awkward_hand(self._player, self._rules, number, hand)
            self._record_times()
        self._failure_prefix = ""
        ignores = self._ignores_unknown_messages()
        if self._limits.bank_ms:
            self._warn_if_near(
                "It drew", self._bank_peak_ms, "ms from its bank in one game", "bank_ms"
            )
        else:
            longest_ms = self._result.longest_ms or 0.0
            self._warn_if_near("It took", longest_ms, "ms over one move", "move_ms")
        hands = f"{len(check_games.AWKWARD_HANDS)} extreme hands"
        return f"{hands}, and messages that it does not know" if ignores else hands

    def _ignores_unknown_messages(self) -> bool:
        """Play a deal with a new message type and a new field. No run sends those yet."""
        one_deal = self._rules._replace(max_deals=1)
        # Use a new process, so that a fault built up in earlier games isn't blamed on the new data.
        self._player.finish()
        self._player.kill()
        earlier_crash = self._player.crash_between_games
        try:
            check_games.play(self._player, one_deal, 0, extras={"from_a_later_version": [1]})
        except Forfeit as forfeit:
            if forfeit.kind == "resource":
                raise
            self._player.dismiss(forfeit)
            self._player.crash_between_games = earlier_crash
            # Retry without the unknown message and field. A failure now is a real fault.
            check_games.play(self._player, one_deal, 0)
            self._result.warnings.append(
                "Bots must ignore message types and fields that they don't know, since a later "
                f"arena may add some. Given one of each, it {_describe(forfeit)}"
            )
            return False
        return True

    def _waiting(self) -> str:
        """Leave the bot idle, as slow opponents would, until its CPU use stops or is too high."""
        # Record the usage now too, since the bot's process may have exited after the last game.
        quiet_ticks, usages = 0, [self._player.usage]
        for _ in range(round(min(30, self._limits.out_of_turn_ms / 100 + 2) / _IDLE_TICK_S)):
            before_s = self._player.usage.cpu_s
            time.sleep(_IDLE_TICK_S)
            self._on_wait()
            self._player.check_limits()
            self._player.finish()
            quiet = self._player.usage.cpu_s - before_s < _IDLE_TICK_S / 20
            quiet_ticks = quiet_ticks + 1 if quiet else 0
            if quiet_ticks == 3:
                break
        else:
            self._result.warnings.append(
                "It keeps using CPU out of turn, and may exceed limits.out_of_turn_ms."
            )
        usages.append(self._player.usage)
        memory_mb = max(max(usage.peak_bytes, usage.resident_bytes) for usage in usages) / MB
        self._warn_if_near("It held", memory_mb, "MB of memory", "memory_mb")
        return f"within its limits out of turn, with {memory_mb:,.0f} MB of memory"

    def _exit(self) -> str:
        self._player.drop_if_ended()
        self._player.close_stdin()
        ended = self._player.wait_for_exit(time.monotonic() + _EXIT_TIMEOUT_S)
        self._player.kill()
        if self._built:
            self._result.warnings += cross_platform.find_writes(*self._built)
        if ended:
            return "ends when stdin closes"
        return f"was stopped {_EXIT_TIMEOUT_S} s after stdin closed, which is no fault"

    def _same_seed(self) -> str:
        """Replay the last game in a new process, to also detect state kept from earlier games."""
        first = self._games[-1].deals[:4]
        rules = self._rules._replace(max_deals=len(first))
        if check_games.play(self._player, rules, len(self._games) - 1).deals == first:
            return "the same choices"
        self._result.warnings.append(
            "It answers differently for one seed, so its games can't be repeated and comparisons "
            "need more of them. Seed its randomness from game_start, do a fixed amount of work "
            "rather than watch the clock, and carry nothing over from earlier games."
        )
        return "other choices"

    def _record_times(self) -> None:
        times_s = self._player.think_times_s
        self._times_s += times_s
        if self._times_s:
            self._result.longest_ms = 1000 * max(self._times_s)
        used_ms = self._limits.bank_used_ms(1000 * t for t in times_s)
        self._bank_peak_ms = max(self._bank_peak_ms, used_ms)

    def _warn_if_near(self, verb: str, used: float, what: str, key: str) -> None:
        limit = getattr(self._limits, key)
        if used > _NEAR_LIMIT * limit:
            self._result.warnings.append(
                f"{verb} {used:,.0f} {what}, near the limit of {limit:,} (limits.{key}). Leave "
                "room: another machine or position may need more."
            )


def _describe(forfeit: Forfeit) -> str:
    """Return the forfeit's message with the end of the bot's output, on one line."""
    # Drop the caret lines of a Python traceback, which mean nothing once the lines are joined.
    lines = [line.strip() for line in forfeit.output.splitlines() if line.strip(" ^~")]
    ending = " | ".join(one_line(line, 200) for line in lines[-_QUOTED_LINES:])
    return f"{forfeit.message} Its last output: `{ending}`." if ending else forfeit.message

"""Keep a worker's players between games. No process plays the same shuffles twice."""

import time
from dataclasses import dataclass, field

from arena import protocol
from arena.host.capacity import SANDBOX_TASKS
from arena.host.player import ProcessPlayer
from arena.host.process import ProcessManager
from arena.store.games import Log, ScheduledGame
from arena.workers.in_process_player import InProcessPlayer, load_builtin
from arena.workers.messages import Setup

_CHECK_S = 0.05
_IDLE_CHECK_S = 0.5
_EXIT_TIMEOUT_S = 0.3
_EXIT_TIMEOUT_PER_BOT_S = 0.02
# Replace a process after this many games, to bound its set of shuffles and any slow leak.
_GAMES_PER_PROCESS = 2000


@dataclass(eq=False)
class _CachedPlayer:
    bot: int
    player: ProcessPlayer
    last_game: int
    shuffles: set[int] = field(default_factory=set)


class PlayerCache:
    def __init__(self, setup: Setup, manager: ProcessManager) -> None:
        self._setup = setup
        self._manager = manager
        self._seated: list[_CachedPlayer] = []
        self._idle: list[_CachedPlayer] = []
        """The processes that wait for a game, the longest idle first."""
        self._checked_at = self._idle_checked_at = time.monotonic()
        self._in_process: dict[int, InProcessPlayer] = {}
        for bot, name in setup.in_process.items():
            hello = protocol.hello(setup.rules, setup.limits, setup.programs[bot].options)
            try:
                if builtin := load_builtin(name):
                    self._in_process[bot] = InProcessPlayer(builtin, hello, self.check_limits)
            except SystemExit as stop:
                # Run a bot that refuses its options as a process, whose forfeit reports why.
                # A numeric exit code comes from a signal, and is meant for the worker.
                if not isinstance(stop.code, str):
                    raise

    def close(self) -> list[Log]:
        """Let the bots exit by themselves, and return what each printed after its last game."""
        everyone = self._seated + self._idle
        for cached in everyone:
            cached.player.close_stdin()
        # Allow more time for more bots, since they all shut down on one core.
        deadline = time.monotonic() + _EXIT_TIMEOUT_S + _EXIT_TIMEOUT_PER_BOT_S * len(everyone)
        logs = []
        for cached in everyone:
            cached.player.wait_for_exit(deadline)
            if text := cached.player.take_log():
                logs.append(Log(cached.last_game, cached.bot, text, forfeited=False))
        return logs

    def seat(self, game: ScheduledGame) -> list[ProcessPlayer | InProcessPlayer]:
        """Return the players for one game. They must not be used after the next call."""
        self._check_idle()
        for cached in self._seated:
            fresh = cached.player.usage.cpu_s < self._setup.idle_budget.cpu_s
            if cached.player.alive and fresh and len(cached.shuffles) < _GAMES_PER_PROCESS:
                self._idle.append(cached)
            else:
                cached.player.kill()
        self._seated = []
        players = [self._in_process.get(bot) or self._acquire(bot, game) for bot in game.bots]
        self._evict()
        return players

    def check_limits(self) -> None:
        now = time.monotonic()
        if now - self._checked_at < _CHECK_S:
            return
        self._checked_at = now
        for cached in self._seated:
            cached.player.check_limits()
        self._check_idle()

    def _check_idle(self) -> None:
        if time.monotonic() - self._idle_checked_at > _IDLE_CHECK_S:
            self._idle_checked_at = time.monotonic()
            for cached in self._idle:
                cached.player.check_limits()

    def _acquire(self, bot: int, game: ScheduledGame) -> ProcessPlayer:
        for cached in reversed(self._idle):
            if cached.bot == bot and game.shuffles not in cached.shuffles:
                self._idle.remove(cached)
                break
        else:
            setup = self._setup
            player = ProcessPlayer(
                setup.programs[bot], setup.rules, setup.limits, setup.sandbox, self._manager,
                self.check_limits,
            )  # fmt: skip
            cached = _CachedPlayer(bot, player, game.id)
        cached.shuffles.add(game.shuffles)
        cached.last_game = game.id
        self._seated.append(cached)
        return cached.player

    def _evict(self) -> None:
        budget, usages = self._setup.idle_budget, [cached.player.usage for cached in self._idle]
        memory = sum(usage.resident_bytes for usage in usages)
        tasks = sum(usage.tasks + SANDBOX_TASKS for usage in usages)
        for usage in usages:
            fits = memory <= budget.memory_bytes and tasks <= budget.tasks
            if fits and len(self._idle) <= budget.processes:
                return
            memory -= usage.resident_bytes
            tasks -= usage.tasks + SANDBOX_TASKS
            self._idle.pop(0).player.kill()

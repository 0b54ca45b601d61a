"""The players of one worker. Processes outlive games, but none plays two games of one block."""

import time
from dataclasses import dataclass, field

from arena import protocol
from arena.host.capacity import TASKS_AROUND_A_BOT
from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.store.plan import Log, ScheduledGame
from arena.workers.in_process_player import ResidentPlayer, installed
from arena.workers.messages import Setup

_PATROL_S = 0.05
_IDLE_PATROL_S = 0.5
_FAREWELL_S = 0.3
_FAREWELL_EACH_S = 0.02
# Bounds what a process remembers of blocks, and what a slow leak in a bot can add up to.
_GAMES_PER_PROCESS = 2000


@dataclass(eq=False)
class _Kept:
    bot: int
    player: ProcessPlayer
    last_game: int
    blocks: set[int] = field(default_factory=set)


class Roster:
    def __init__(self, setup: Setup, nursery: Nursery) -> None:
        self._setup = setup
        self._nursery = nursery
        self._seated: list[_Kept] = []
        self._idle: list[_Kept] = []
        """The longest idle first."""
        self._patrolled = self._idle_patrolled = time.monotonic()
        self._residents: dict[int, ResidentPlayer] = {}
        for bot, name in setup.residents.items():
            hello = protocol.hello(setup.rules, setup.limits, setup.programs[bot].options)
            try:
                if own := installed(name):
                    self._residents[bot] = ResidentPlayer(own, hello, self.patrol)
            except SystemExit as stop:
                # One that refuses its options is left to a process, whose forfeit says why.
                # A number is a signal's, and meant for the worker.
                if not isinstance(stop.code, str):
                    raise

    def dismiss(self) -> list[Log]:
        """Lets the bots end by themselves, and returns what each printed after its last game."""
        everyone = self._seated + self._idle
        for kept in everyone:
            kept.player.close_stdin()
        # They all wind up on one core.
        deadline = time.monotonic() + _FAREWELL_S + _FAREWELL_EACH_S * len(everyone)
        logs = []
        for kept in everyone:
            kept.player.wait_for_exit(deadline)
            if text := kept.player.take_log():
                logs.append(Log(kept.last_game, kept.bot, text, forfeited=False))
        return logs

    def seat(self, fixture: ScheduledGame) -> list[ProcessPlayer | ResidentPlayer]:
        """Players for one game. They must not be used once this is called again."""
        self._patrol_idle()
        for kept in self._seated:
            fresh = kept.player.usage.cpu_s < self._setup.idle_room.cpu_s
            if kept.player.alive and fresh and len(kept.blocks) < _GAMES_PER_PROCESS:
                self._idle.append(kept)
            else:
                kept.player.kill()
        self._seated = []
        players = [self._residents.get(bot) or self._take(bot, fixture) for bot in fixture.bots]
        self._trim()
        return players

    def patrol(self) -> None:
        now = time.monotonic()
        if now - self._patrolled < _PATROL_S:
            return
        self._patrolled = now
        for kept in self._seated:
            kept.player.watch()
        self._patrol_idle()

    def _patrol_idle(self) -> None:
        if time.monotonic() - self._idle_patrolled > _IDLE_PATROL_S:
            self._idle_patrolled = time.monotonic()
            for kept in self._idle:
                kept.player.watch()

    def _take(self, bot: int, fixture: ScheduledGame) -> ProcessPlayer:
        for kept in reversed(self._idle):
            if kept.bot == bot and fixture.block not in kept.blocks:
                self._idle.remove(kept)
                break
        else:
            setup = self._setup
            player = ProcessPlayer(
                setup.programs[bot], setup.rules, setup.limits, setup.sandbox, self._nursery,
                self.patrol,
            )  # fmt: skip
            kept = _Kept(bot, player, fixture.id)
        kept.blocks.add(fixture.block)
        kept.last_game = fixture.id
        self._seated.append(kept)
        return kept.player

    def _trim(self) -> None:
        room, usages = self._setup.idle_room, [kept.player.usage for kept in self._idle]
        held = sum(usage.resident_bytes for usage in usages)
        tasks = sum(usage.tasks + TASKS_AROUND_A_BOT for usage in usages)
        for usage in usages:
            if (
                held <= room.memory_bytes
                and tasks <= room.tasks
                and len(self._idle) <= room.processes
            ):
                return
            held -= usage.resident_bytes
            tasks -= usage.tasks + TASKS_AROUND_A_BOT
            self._idle.pop(0).player.kill()

"""The bot processes of one worker. They outlive games, but none plays two games of one block."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from arena.host.player import ProcessPlayer
from arena.host.process import Nursery
from arena.workers.messages import Setup

_PATROL_S = 0.05
_IDLE_PATROL_S = 0.5
_FAREWELL_S = 0.3
# Bounds what a process remembers of blocks, and what a slow leak in a bot can add up to.
_GAMES_PER_PROCESS = 2000


@dataclass(eq=False)
class _Kept:
    bot: int
    player: ProcessPlayer
    blocks: set[int] = field(default_factory=set)


class Roster:
    def __init__(self, setup: Setup, nursery: Nursery) -> None:
        self._setup = setup
        self._nursery = nursery
        self._seated: list[_Kept] = []
        self._idle: list[_Kept] = []
        """The longest idle first."""
        self._patrolled = self._idle_patrolled = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *error: object) -> None:
        """After a whole run, lets bots end by themselves. The nursery kills what remains."""
        if kind is None:
            players = [kept.player for kept in self._seated + self._idle]
            for player in players:
                player.close_stdin()
            deadline = time.monotonic() + _FAREWELL_S
            for player in players:
                player.wait_for_exit(deadline)

    def seat(self, bots: Sequence[int], block: int) -> list[ProcessPlayer]:
        """Players for one game. They must not be used once this is called again."""
        self.patrol()
        for kept in self._seated:
            if kept.player.alive and len(kept.blocks) < _GAMES_PER_PROCESS:
                self._idle.append(kept)
            else:
                kept.player.kill()
        self._seated = [self._take(bot, block) for bot in bots]
        self._trim()
        return [kept.player for kept in self._seated]

    def patrol(self) -> None:
        now = time.monotonic()
        if now - self._patrolled < _PATROL_S:
            return
        self._patrolled = now
        watched = self._seated
        if now - self._idle_patrolled > _IDLE_PATROL_S:
            self._idle_patrolled = now
            watched = watched + self._idle
        for kept in watched:
            kept.player.watch()

    def _take(self, bot: int, block: int) -> _Kept:
        for kept in reversed(self._idle):
            if kept.bot == bot and block not in kept.blocks:
                self._idle.remove(kept)
                break
        else:
            setup = self._setup
            player = ProcessPlayer(
                setup.programs[bot], setup.rules, setup.limits, setup.sandbox, self._nursery,
                self.patrol,
            )  # fmt: skip
            kept = _Kept(bot, player)
        kept.blocks.add(block)
        return kept

    def _trim(self) -> None:
        held = sum(kept.player.usage.resident_bytes for kept in self._idle)
        while held > self._setup.idle_bytes or len(self._idle) > self._setup.idle_processes:
            oldest = self._idle.pop(0).player
            held -= oldest.usage.resident_bytes
            oldest.kill()

"""The request that tells the runner what to play, where and how."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from arena.config.settings import Config, LineUp
from arena.runs.kinds.base import Kind
from arena.scheduling import schedule
from arena.store.games import FinishedGame, Job
from arena.store.plan import Plan


class RecoveryHints(NamedTuple):
    """Advice for error messages, worded with the flags of the current command."""

    restart: str
    freeze: str | None = None
    skip: str | None = None
    update: str | None = None


@dataclass(frozen=True)
class RunRequest:
    config: Config
    kind: Kind[Any]
    folder: Path
    hints: RecoveryHints
    fresh: bool = False
    skip_broken: bool = False
    cluster: str | None = None
    update: bool = False
    ignored_line_up: LineUp | None = None
    """The config's line-up, when the run ignores it and continues with the bots that it has."""
    order: Callable[[Plan, bytearray], Iterator[Job]] = schedule.jobs
    """A function that orders the games that are not yet stored. It changes none of them."""
    after_games: Callable[[Plan, list[FinishedGame]], None] | None = None
    """A function that is called with each batch of stored games. It may raise to end the play."""
    withdrawn_entries: frozenset[str] = frozenset()
    """The `entry_key` of each bot that is known to be removed on purpose."""
    known_to_start: set[str] = field(default_factory=set)
    """The folders of the bots that are known to start. The runner adds each bot that passes."""
    private: bool = False
    """Whether only this account may read the run's folder."""
    retry_broken: bool = False
    """Whether an update tries every broken entry again, even if nothing about it has changed."""

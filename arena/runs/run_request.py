"""What the runner is asked to do."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from arena.config.settings import Config, LineUp
from arena.runs.stopping import Stopping
from arena.scheduling import schedule
from arena.store.plan import Job, Plan


class RecoveryHints(NamedTuple):
    """What a refusal may advise, in the flags of the command that was given."""

    restart: str
    freeze: str | None = None
    skip: str | None = None
    update: str | None = None


@dataclass(frozen=True)
class RunRequest:
    config: Config
    stopping: Stopping
    folder: Path
    hints: RecoveryHints
    fresh: bool = False
    skip_broken: bool = False
    cluster: str | None = None
    update: bool = False
    ignored_line_up: LineUp | None = None
    """What the config lists, where the run goes on with the bots that it has."""
    order: Callable[[Plan, bytearray], Iterator[Job]] = schedule.jobs
    """Of the games that are not yet stored. It changes none of them."""
    expelled: frozenset[str] = frozenset()
    """The `name_key` of each bot that is known to be removed on purpose."""
    tried: set[str] = field(default_factory=set)
    """The folders of the bots that are known to start. The runner adds those that it tries out."""
    builds: Path | None = None
    """See `Workspace.builds`."""

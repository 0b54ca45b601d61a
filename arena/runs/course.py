"""What the runner is asked to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arena.config.settings import Config, LineUp
from arena.runs.stopping import Stopping


class WaysOut(NamedTuple):
    """What a refusal may advise, in the flags of the command that was given."""

    restart: str
    freeze: str | None = None
    skip: str | None = None
    update: str | None = None


@dataclass(frozen=True)
class Course:
    config: Config
    stopping: Stopping
    folder: Path
    ways_out: WaysOut
    fresh: bool = False
    skip_broken: bool = False
    cluster: str | None = None
    update: bool = False
    unheeded: LineUp | None = None
    """What the config lists, where the run goes on with the bots that it has."""

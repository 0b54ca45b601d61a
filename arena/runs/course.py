"""What the runner is asked to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from arena.config.settings import Config
from arena.runs.stopping import Stopping


class WaysOut(NamedTuple):
    """What a refusal may advise, in the flags of the command that was given."""

    restart: str
    freeze: str | None = None
    skip: str | None = None


@dataclass(frozen=True)
class Course:
    config: Config
    stopping: Stopping
    folder: Path
    ways_out: WaysOut
    fresh: bool = False
    skip_broken: bool = False
    cluster: str | None = None

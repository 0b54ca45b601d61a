"""What every format can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

Seating = tuple[int, ...]
"""By seat, a bot's place in the plan: the entrants first, and then the field."""


class Cycle(NamedTuple):
    """The shortest stretch in which all entrants play equally often."""

    blocks: int
    games: int
    games_each: int


class Meetings(NamedTuple):
    """How many matches the pairs of entrants share."""

    pairs: int
    mean: float
    by_pair: list[int] | None
    """None for a schedule that is too long to draw up at once."""


class Format(ABC):
    """Seats blocks. Stored runs are resumed and verified against that, so it must never change."""

    name: str
    has_field: bool
    """True if entrants play three fixed bots, and false if they play each other."""
    blocks_per_job: int
    """So many blocks in a row seat the same bots."""
    if_too_long = "Lower games_per_bot"

    @abstractmethod
    def cycle(self, entrants: int) -> Cycle: ...

    @abstractmethod
    def blocks(self, entrants: int, seed: str) -> Iterator[list[Seating]]:
        """Without end, so a longer schedule starts with a shorter one."""

    def fewest_cycles(self, entrants: int) -> int:
        """What it takes for every two entrants to meet, if they are ever to."""
        return 1

    def meetings(self, entrants: int, blocks: int) -> Meetings | None:
        """None if entrants never meet."""
        return None

    def __repr__(self) -> str:
        return self.name

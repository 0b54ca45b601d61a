"""What every format can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

Seating = tuple[int, ...]
"""By seat, a bot's place in the plan."""
Group = tuple[int, ...]
"""The entrants that are seated together for `blocks_per_job` blocks."""


class Shortfall(NamedTuple):
    """What an update has to make up for. Entrants are numbered from 0, among the active ones."""

    groups: list[int]
    """By entrant, in how many more groups it has to be."""
    is_new: list[bool]
    met: list[list[int]]
    """The tables that two entrants share. For an entrant and itself, all of its own."""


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
    can_update = True

    @abstractmethod
    def cycle(self, entrants: int) -> Cycle: ...

    @abstractmethod
    def groups(self, entrants: int, seed: str) -> Iterator[Group]:
        """The first stage's. Without end, so a longer schedule starts with a shorter one."""

    @abstractmethod
    def catch_up(self, shortfall: Shortfall, seed: str) -> Iterator[Group]:
        """A later stage's."""

    @abstractmethod
    def seat(self, group: Group, field: range) -> list[list[Seating]]:
        """Its blocks, in which the games of a table follow each other."""

    def groups_to_meet_all(self, entrants: int) -> int:
        """For a newcomer."""
        return 1

    def fewest_cycles(self, entrants: int) -> int:
        """What it takes for every two entrants to meet, if they are ever to."""
        return 1

    def meetings(self, entrants: int, blocks: int) -> Meetings | None:
        """None if entrants never meet."""
        return None

    def __repr__(self) -> str:
        return self.name

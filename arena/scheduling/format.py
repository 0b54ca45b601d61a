"""Define the interface of a tournament format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

Seating = tuple[int, ...]
"""The bot index in each seat."""
Group = tuple[int, ...]
"""The entrants that are seated together for `blocks_per_job` blocks."""


class CatchUpNeeds(NamedTuple):
    """The games that an update must add. Entrants are numbered from 0, among the active ones."""

    groups: list[int]
    """The number of further groups that each entrant must be in."""
    is_new: list[bool]
    met: list[list[int]]
    """The number of tables that each pair shares. The diagonal has each entrant's total."""


class Cycle(NamedTuple):
    """The shortest part of a schedule in which all entrants play equally often."""

    blocks: int
    games: int
    games_each: int


class Meetings(NamedTuple):
    """The numbers of matches that pairs of entrants share."""

    pairs: int
    mean: float
    by_pair: list[int] | None
    """Each pair's number, or None for a schedule that is too long to compute quickly."""


class Format(ABC):
    """A seating scheme. It must never change, since resuming and verifying runs depend on it."""

    name: str
    has_field: bool
    """Whether entrants play three fixed bots, and not each other."""
    blocks_per_job: int
    """The number of blocks in a row that seat the same bots."""
    limit_hint = "Lower games_per_bot"
    can_update = True

    @abstractmethod
    def cycle(self, entrants: int) -> Cycle: ...

    @abstractmethod
    def groups(self, entrants: int, seed: str) -> Iterator[Group]:
        """Yield the first stage's groups without end, so a longer schedule extends a shorter."""

    @abstractmethod
    def catch_up(self, needs: CatchUpNeeds, seed: str) -> Iterator[Group]:
        """Yield a later stage's groups."""

    @abstractmethod
    def seat(self, group: Group, field: range) -> list[list[Seating]]:
        """Return a group's blocks, in which the games of a table follow each other."""

    def groups_to_meet_all(self, entrants: int) -> int:
        """Return the number of groups in which a newcomer can meet all other entrants."""
        return 1

    def min_cycles(self, entrants: int) -> int:
        """Return the cycles that it takes for every two entrants to meet, if they ever do."""
        return 1

    def meetings(self, entrants: int, blocks: int) -> Meetings | None:
        """Count how often pairs meet, or return None if entrants never do."""
        return None

    def __repr__(self) -> str:
        return self.name

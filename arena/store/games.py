"""The types of a run's games: scheduled, finished and stored.

`StoredGame` and `ThinkTimes` are part of the stored format. docs/compatibility.md has its rules.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from arena.hearts.record import GameRecord
from arena.store.plan import StoredStruct

BUCKETS_PER_DOUBLING = 8
_BUCKET_ENDS_S = [(2 ** (bucket / BUCKETS_PER_DOUBLING) - 1) / 1e6 for bucket in range(1, 320)]
_bucket_of = partial(bisect, _BUCKET_ENDS_S)


class ScheduledGame(NamedTuple):
    id: int
    block: int
    bots: tuple[int, ...]
    shuffles: int
    """The number of the game's sequence of shuffles, as `Plan.shuffles_of` gives it."""


Job = list[ScheduledGame]
"""A list of games with the same bots and different shuffles, which four processes can play."""


class ThinkTimes(StoredStruct, frozen=True, array_like=True):
    """A histogram of a seat's times. Bucket b starts at 2^(b / BUCKETS_PER_DOUBLING) µs."""

    buckets: dict[int, int]
    total_us: int
    longest_us: int

    @classmethod
    def from_seconds(cls, times_s: Sequence[float]) -> "ThinkTimes":
        buckets = Counter(map(_bucket_of, times_s))
        return cls(dict(buckets), round(1e6 * sum(times_s)), round(1e6 * max(times_s, default=0)))


class StoredGame(StoredStruct, frozen=True, array_like=True):
    id: int
    block: int
    bots: tuple[int, ...]
    record: GameRecord
    think_times: tuple[ThinkTimes, ...]


class Log(Struct, frozen=True, array_like=True):
    """The text that a bot printed in one game."""

    game: int
    bot: int
    text: str
    forfeited: bool


class FinishedGame(Struct, frozen=True, array_like=True, tag=True):
    """A finished game, already encoded so that the store need not decode it."""

    id: int
    block: int
    forfeits: int
    game: bytes
    logs: tuple[Log, ...]
    waits: tuple[tuple[int, float], ...] = ()
    """Each bot's index, with the seconds that the game waited for it. They are not stored."""

"""All that the figures need of some games, whichever of them turn out to count."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from arena.hearts.record import Fault
from arena.stats.outcomes import Outcomes
from arena.stats.play_style import Style, summed_times
from arena.store.games import StoredGame, ThinkTimes
from arena.store.plan import Plan

_GAMES_PER_BATCH = 1000


@dataclass(frozen=True)
class Digest:
    outcomes: Outcomes
    style: Style
    times: dict[int, ThinkTimes]
    """By bot."""
    faults: list[tuple[int, int, Fault]]
    """With game and bot."""

    @classmethod
    def of(cls, plan: Plan, games: Sequence[StoredGame]) -> Self:
        times = (each for game in games for each in zip(game.bots, game.think_times, strict=True))
        faults = [(g.id, g.bots[f.seat], f) for g in games for f in g.record.faults]
        return cls(Outcomes.of(games), Style.of(games, plan.rules), summed_times(times), faults)


def digests(plan: Plan, games: Iterable[StoredGame]) -> Iterator[Digest]:
    """Holds only a batch of the games at a time."""
    source = iter(games)
    while batch := list(itertools.islice(source, _GAMES_PER_BATCH)):
        yield Digest.of(plan, batch)

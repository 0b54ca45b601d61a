"""Reduce batches of games to the inputs of the statistics, so games can still be excluded later."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from arena.hearts.record import Fault
from arena.stats.outcomes import Outcomes
from arena.stats.play_style import StyleSums, sum_think_times
from arena.store.games import StoredGame, ThinkTimes
from arena.store.plan import Plan

_GAMES_PER_BATCH = 1000


@dataclass(frozen=True)
class Aggregates:
    """The results, play-style sums, think times and faults of a batch of games."""

    outcomes: Outcomes
    style: StyleSums
    times: dict[int, ThinkTimes]
    """The think times, by bot index."""
    faults: list[tuple[int, int, Fault]]
    """The faults, each with its game id and bot index."""

    @classmethod
    def from_games(cls, plan: Plan, games: Sequence[StoredGame]) -> Self:
        times = (each for game in games for each in zip(game.bots, game.think_times, strict=True))
        faults = [(g.id, g.bots[f.seat], f) for g in games for f in g.record.faults]
        style = StyleSums.from_games(games, plan.rules)
        return cls(Outcomes.from_games(games), style, sum_think_times(times), faults)


def aggregate_in_batches(plan: Plan, games: Iterable[StoredGame]) -> Iterator[Aggregates]:
    """Aggregate the games, with only one batch of them in memory at a time."""
    source = iter(games)
    while batch := list(itertools.islice(source, _GAMES_PER_BATCH)):
        yield Aggregates.from_games(plan, batch)

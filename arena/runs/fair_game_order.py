"""Order the games of an updatable run so that no bot waits behind a slow one.

Each bot has a virtual clock per stage, which adds up the estimated time of its games. Tables are
sorted by the latest clock of their entrants. So a newcomer's games with fast opponents come
first, even if earlier stages are unfinished, and a slow bot's games use the remaining time.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from arena.scheduling import schedule
from arena.store.games import FinishedGame, Job
from arena.store.plan import Plan

# The minimum time assumed for a bot's game. In faster games, the referee's own time dominates.
_MIN_GAME_S = 0.25
# The games are reordered when a bot is this many times slower than assumed.
_REORDER_FACTOR = 8
# A stage may have millions of games, so its tables are sorted in chunks of this size.
_TABLES_AT_ONCE = 2000


class PlayRestart(Exception):
    """Raised to stop play, so that it can resume under a new plan or in a new order."""


class BotSpeeds:
    """The longest that a game has waited for each bot to start and to think, by the bot's hash."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(lambda: _MIN_GAME_S)

    def record(self, digest: str, seconds: float) -> bool:
        """Record one game's time. Return whether the bot is far slower than was assumed."""
        before = self._seconds[digest]
        self._seconds[digest] = max(before, seconds)
        return seconds > _REORDER_FACTOR * before

    def record_games(self, plan: Plan, games: list[FinishedGame]) -> bool:
        """Record these games' times. Return whether a bot is far slower than was assumed."""
        waits = (wait for game in games for wait in game.waits)
        slower = [self.record(plan.bots[bot].hash, seconds) for bot, seconds in waits]
        return any(slower)

    def jobs(self, plan: Plan, stored: bytearray) -> Iterator[Job]:
        """Yield the same jobs as `schedule.jobs`, in the fair order."""
        stages = [self._with_due_times(plan, jobs) for jobs in schedule.jobs_by_stage(plan, stored)]
        for _, table in heapq.merge(*reversed(stages), key=itemgetter(0)):
            yield from table

    def _with_due_times(self, plan: Plan, jobs: Iterable[Job]) -> Iterator[tuple[float, list[Job]]]:
        clocks: defaultdict[int, float] = defaultdict(float)

        def advance_clocks(bots: set[int], table: list[Job]) -> tuple[float, list[Job]]:
            for bot in bots:
                clocks[bot] += sum(map(len, table)) * self._seconds[plan.bots[bot].hash]
            return max(clocks[bot] for bot in bots), table

        tables = itertools.groupby(jobs, lambda job: set(job[0].bots).difference(plan.field))
        source = (advance_clocks(bots, list(table)) for bots, table in tables)
        while part := list(itertools.islice(source, _TABLES_AT_ONCE)):
            yield from sorted(part, key=itemgetter(0))

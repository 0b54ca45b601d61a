"""Shares the workers out among the bots of an open run, so that nobody waits behind a slow one.

Each bot has a clock for each stage, which moves only while a game waits for that bot. A table's
turn comes at the latest of its entrants' clocks. So a newcomer's games with quick opponents come
first, whatever is left of earlier stages, and a slow bot's games take the time that others leave.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from arena.scheduling import schedule
from arena.store.games import FinishedGame, Job
from arena.store.plan import Plan

# For a whole game. Below this, a game's time is mostly the referee's.
_QUICK_S = 0.25
_MISJUDGED = 8
# A stage may have millions of games, so it is put in order a part at a time.
_TABLES_AT_ONCE = 2000


class Overtaken(Exception):
    """The games were broken off, to go on under a new plan or in a new order."""


class Pace:
    """The longest that a game has waited for each bot to start and to think. By hash."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(lambda: _QUICK_S)

    def note(self, digest: str, seconds: float) -> bool:
        """True if that is far more than was thought."""
        before = self._seconds[digest]
        self._seconds[digest] = max(before, seconds)
        return seconds > _MISJUDGED * before

    def note_games(self, plan: Plan, games: list[FinishedGame]) -> bool:
        """Record these games' times. Return whether a bot is far slower than was assumed."""
        waits = (wait for game in games for wait in game.waits)
        slower = [self.note(plan.bots[bot].hash, seconds) for bot, seconds in waits]
        return any(slower)

    def jobs(self, plan: Plan, stored: bytearray) -> Iterator[Job]:
        """Those of `schedule.jobs`, in their turns."""
        stages = [self._timed(plan, jobs) for jobs in schedule.jobs_by_stage(plan, stored)]
        for _, table in heapq.merge(*reversed(stages), key=itemgetter(0)):
            yield from table

    def _timed(self, plan: Plan, jobs: Iterable[Job]) -> Iterator[tuple[float, list[Job]]]:
        clocks: defaultdict[int, float] = defaultdict(float)

        def timed(bots: set[int], table: list[Job]) -> tuple[float, list[Job]]:
            for bot in bots:
                clocks[bot] += sum(map(len, table)) * self._seconds[plan.bots[bot].hash]
            return max(clocks[bot] for bot in bots), table

        tables = itertools.groupby(jobs, lambda job: set(job[0].bots).difference(plan.field))
        source = (timed(bots, list(table)) for bots, table in tables)
        while part := list(itertools.islice(source, _TABLES_AT_ONCE)):
            yield from sorted(part, key=itemgetter(0))

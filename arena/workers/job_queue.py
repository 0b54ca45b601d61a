"""Queue the unplayed games, track which worker has each, and retry when a worker dies.

Local and cluster runs share this retry rule. A dead worker's games return to the front of the
queue. Any of its jobs may have been the cause, so each job's next game is charged a failed
attempt. A game's fifth failed attempt ends the run.
"""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Protocol

from arena.common.errors import HostError
from arena.store.games import FinishedGame, Job, Log, ScheduledGame

MAX_ATTEMPTS = 5


class Executor(Protocol):
    """Something that plays games: a Pool or a Cluster."""

    def advance(self, queue: "JobQueue") -> None:
        """Assign jobs to idle workers, wait a second at most, and report results to the queue."""

    def close(self) -> list[Log]:
        """Let the bots exit, and return what they printed as they did."""


class JobQueue:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._backlog = iter(jobs)
        self._front: deque[Job] = deque()
        self._assigned: dict[Hashable, dict[int, tuple[int, ScheduledGame]]] = defaultdict(dict)
        """Each worker's games by id, each with the id of the first game of its job."""
        self._failures: Counter[int] = Counter()
        self._finished: list[FinishedGame] = []

    def play(self, executor: Executor) -> Iterator[list[FinishedGame]]:
        """Yield games as they finish, in any order, and an empty list now and then."""
        while self.has_waiting() or any(self._assigned.values()):
            try:
                executor.advance(self)
            except HostError:
                yield self._take_finished()
                raise
            yield self._take_finished()

    def reorder(self, jobs: Iterable[Job]) -> None:
        """Replace all waiting jobs with these. A game that a worker has is not given out again."""
        assigned = {game for games in self._assigned.values() for game in games}
        self._front.clear()
        self._backlog = filter(None, ([g for g in job if g.id not in assigned] for job in jobs))

    def has_waiting(self) -> bool:
        if not self._front:
            self._front.extend(itertools.islice(self._backlog, 1))
        return bool(self._front)

    def assign(self, worker: Hashable, max_jobs: int = 1) -> list[Job]:
        jobs: list[Job] = []
        while len(jobs) < max_jobs and self.has_waiting():
            jobs.append(job := self._front.popleft())
            self._assigned[worker] |= {game.id: (job[0].id, game) for game in job}
        return jobs

    def complete(self, worker: Hashable, game: FinishedGame) -> None:
        del self._assigned[worker][game.id]
        self._finished.append(game)

    def requeue(self, worker: Hashable) -> list[Job]:
        """Take back a worker's unfinished games, without counting a failed attempt."""
        by_job = itertools.groupby(self._assigned.pop(worker, {}).values(), lambda each: each[0])
        jobs = [[game for _, game in job] for _, job in by_job]
        self._front.extendleft(reversed(jobs))
        return jobs

    def handle_death(self, worker: Hashable, advice: str) -> None:
        """Requeue a dead worker's games. After too many deaths, raise an error with `advice`."""
        for job in self.requeue(worker):
            game = job[0].id
            self._failures[game] += 1
            if self._failures[game] >= MAX_ATTEMPTS:
                raise HostError(f"{MAX_ATTEMPTS} workers died while they had game {game}. {advice}")

    def _take_finished(self) -> list[FinishedGame]:
        finished, self._finished = self._finished, []
        return finished

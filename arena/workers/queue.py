"""The games that are still to be played: who holds which, and what happens when a worker dies.

This is the one rule for retries, on this machine and on a cluster. The games of a worker that died
go back to the front of the queue. Any job that it held may have been the cause, so the next game of
each gets a mark, and a game's fifth mark ends the run.
"""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Protocol

from arena.common.errors import HostError
from arena.store.plan import FinishedGame, Job, Log, ScheduledGame

MAX_ATTEMPTS = 5


class Executor(Protocol):
    """Where games are played: a Pool or a Cluster."""

    def advance(self, queue: "JobQueue") -> None:
        """Borrows jobs for idle workers, waits a second at most, and tells the queue the news."""

    def close(self) -> list[Log]:
        """Lets the bots end, and returns what they printed as they did."""


class JobQueue:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._unseen = iter(jobs)
        self._front: deque[Job] = deque()
        self._lent: defaultdict[Hashable, dict[int, tuple[int, ScheduledGame]]] = defaultdict(dict)
        """By worker and game, with the first game of the job that it came in."""
        self._marks: Counter[int] = Counter()
        self._arrived: list[FinishedGame] = []

    def play(self, executor: Executor) -> Iterator[list[FinishedGame]]:
        """Yields games as they finish, in any order, and an empty list now and then."""
        while self.has_waiting() or any(self._lent.values()):
            try:
                executor.advance(self)
            except HostError:
                yield self._take_arrived()
                raise
            yield self._take_arrived()

    def reorder(self, jobs: Iterable[Job]) -> None:
        """These take the place of all that wait. A game that a worker has is not given again."""
        lent = {game for games in self._lent.values() for game in games}
        self._front.clear()
        self._unseen = filter(None, ([f for f in job if f.id not in lent] for job in jobs))

    def has_waiting(self) -> bool:
        if not self._front:
            self._front.extend(itertools.islice(self._unseen, 1))
        return bool(self._front)

    def lend(self, worker: Hashable, most: int = 1) -> list[Job]:
        jobs: list[Job] = []
        while len(jobs) < most and self.has_waiting():
            jobs.append(job := self._front.popleft())
            self._lent[worker] |= {fixture.id: (job[0].id, fixture) for fixture in job}
        return jobs

    def deliver(self, worker: Hashable, game: FinishedGame) -> None:
        del self._lent[worker][game.id]
        self._arrived.append(game)

    def recall(self, worker: Hashable) -> list[Job]:
        """Takes back what a worker has not delivered, with no mark."""
        held = self._lent.pop(worker, {}).values()
        jobs = [
            [fixture for _, fixture in job]
            for _, job in itertools.groupby(held, key=lambda each: each[0])
        ]
        self._front.extendleft(reversed(jobs))
        return jobs

    def lose(self, worker: Hashable, advice: str) -> None:
        """For a worker that died. `advice` ends the message, if this was once too often."""
        for job in self.recall(worker):
            game = job[0].id
            self._marks[game] += 1
            if self._marks[game] >= MAX_ATTEMPTS:
                raise HostError(f"{MAX_ATTEMPTS} workers died while they had game {game}. {advice}")

    def _take_arrived(self) -> list[FinishedGame]:
        arrived, self._arrived = self._arrived, []
        return arrived

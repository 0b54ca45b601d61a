"""Plays jobs on a Dask cluster.

Every task is pinned to one worker. Dask only carries the tasks: the queue decides what happens to
the games of a worker that goes.
"""

import itertools
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import distributed

from arena.common.errors import HostError
from arena.common.progress import Progress
from arena.common.text import count, one_line
from arena.store.plan import Log, SandboxStatus
from arena.workers.dask import remote, worker_setup
from arena.workers.messages import Parcel, encode, read_farewell, read_parcel
from arena.workers.queue import MAX_ATTEMPTS, JobQueue

_SILENT_SCHEDULER_S = 30
_ROLL_CALL_S = 0.5
# A nanny takes a few seconds to restart its worker.
_ALL_REFUSED_S = 5
# Long enough to hide Dask's cost for a task, and short enough that little is lost with a worker.
_TASK_S = 1.0
_MOST_JOBS_PER_TASK = 64
_RESUME = "The finished games are kept, and can be resumed with or without --cluster."
_SEE_LOGS = f"See their logs; they may be short of memory. {_RESUME}"


@dataclass(eq=False)
class _Station:
    """One of Dask's workers."""

    address: str
    threads: int
    proving: worker_setup.Steps | None = None
    refused: bool = False
    jobs_per_task: int = 1
    tasks: dict[Any, tuple[int, float]] = field(default_factory=dict)
    """By future: the number of its jobs, and when it was sent."""

    @property
    def ready(self) -> bool:
        return not self.proving and not self.refused


class Cluster:
    def __init__(
        self,
        client: Any,
        kit: worker_setup.Kit,
        progress: Progress,
        enlisted: Callable[[str, SandboxStatus], None],
    ) -> None:
        """`enlisted` hears the address of each worker that is to play, and what it has proved."""
        self._client = client
        self._kit = kit
        self._progress = progress
        self._enlisted = enlisted
        self._token = secrets.token_hex(8)
        self._stations: dict[str, _Station] = {}
        self._died_proving = 0
        self._news = threading.Event()
        self._called = 0.0
        self._useless_since: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """A worker that this does not reach clears up by itself, a minute later."""
        used = [station.address for station in self._stations.values() if not station.refused]

        async def close() -> None:
            await self._client.run(remote.close, self._token, workers=used, on_error="ignore")

        with suppress(Exception):
            if used and self._client.status == "running":
                self._client.sync(close, callback_timeout=3)

    def close(self) -> list[Log]:
        """Every game is in, so a worker that fails now costs only its bots' last words."""
        logs: list[Log] = []
        with suppress(Exception):
            futures = [
                self._client.submit(remote.farewell, self._token, workers=[address], pure=False)
                for address, station in self._stations.items()
                if station.ready
            ]
            for future in futures:
                logs += read_farewell(future.result(_SILENT_SCHEDULER_S)).logs
        return logs

    def advance(self, queue: JobQueue) -> None:
        try:
            self._roll_call(queue)
            self._hand_out(queue)
            self._news.wait(_ROLL_CALL_S)
            self._news.clear()
            for station in self._stations.values():
                self._collect(station, queue)
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise HostError(f"The Dask scheduler has stopped answering. {_RESUME}") from None

    def _roll_call(self, queue: JobQueue) -> None:
        now = time.monotonic()
        if now - self._called < _ROLL_CALL_S:
            return
        self._called = now
        if self._client.status != "running":
            raise ConnectionError
        present = self._client.sync(
            self._client.scheduler.ncores, callback_timeout=_SILENT_SCHEDULER_S
        )
        for address in self._stations.keys() - present.keys():
            self._progress.say(f"The worker {address} has gone.")
            self._take_back(self._stations.pop(address), queue, died=True)
        for address in sorted(present.keys() - self._stations.keys()):
            self._stations[address] = _Station(address, present[address])
            self._enlist(self._stations[address])
        if not all(station.refused for station in self._stations.values()):
            self._useless_since = None
        elif self._useless_since is None:
            self._useless_since = now
            self._progress.say("Waiting for a worker. Start one with `dask worker ADDRESS`.")
        elif self._stations and now - self._useless_since > _ALL_REFUSED_S:
            raise HostError(f"No worker of the cluster can play this run; see above. {_RESUME}")

    def _enlist(self, station: _Station) -> None:
        station.proving = worker_setup.steps(self._kit, self._token)
        self._submit(station, 0, *next(station.proving))

    def _prove(self, station: _Station, steps: worker_setup.Steps, outcome: object) -> None:
        try:
            self._submit(station, 0, *steps.send(outcome))
        except StopIteration as end:
            parcel: Parcel = end.value
            station.proving = None
            if parcel.protection:
                self._enlisted(station.address, parcel.protection)
            if parcel.problem:
                self._refuse(station, parcel.problem)
            else:
                games = count(station.threads, "game")
                self._progress.say(f"The worker {station.address} plays {games} at a time.")

    def _hand_out(self, queue: JobQueue) -> None:
        """Every thread gets a task before any gets a second to follow it."""
        ready = [station for station in self._stations.values() if station.ready]
        for depth, station in itertools.product((1, 2), ready):
            while len(station.tasks) < depth * station.threads and queue.has_waiting():
                jobs = queue.lend(station, station.jobs_per_task)
                self._submit(station, len(jobs), remote.play, self._token, encode(jobs))

    def _submit(self, station: _Station, jobs: int, *task: Any) -> None:
        future = self._client.submit(*task, workers=[station.address], pure=False)
        station.tasks[future] = jobs, time.monotonic()
        future.add_done_callback(lambda future: self._news.set())

    def _collect(self, station: _Station, queue: JobQueue) -> None:
        while future := next((each for each in station.tasks if each.done()), None):
            jobs, sent = station.tasks.pop(future)
            try:
                outcome = future.result(_SILENT_SCHEDULER_S)
            except (distributed.KilledWorker, CancelledError, TimeoutError):
                if self._client.status != "running":
                    raise ConnectionError from None
                self._take_back(station, queue, died=True)
                self._enlist(station)
                return
            except distributed.comm.core.CommClosedError:
                raise  # The scheduler has gone, which is no fault of this worker.
            except Exception as error:
                cause = one_line(f"{type(error).__name__}: {error}")
                self._refuse(station, f"{cause}. Is the same hearts-arena installed there?")
                self._take_back(station, queue, died=False)
                return
            if station.proving:
                self._prove(station, station.proving, outcome)
            elif (parcel := read_parcel(outcome)).problem:
                self._refuse(station, parcel.problem)
                self._take_back(station, queue, died=False)
            elif parcel.forgotten:
                self._take_back(station, queue, died=False)
                self._enlist(station)
            else:
                for game in parcel.games:
                    queue.deliver(station, game)
                self._died_proving = 0
                # It has waited for one task before it ran.
                quick = time.monotonic() - sent < 2 * _TASK_S
                size = jobs * 2 if quick else jobs * 2 // 3
                station.jobs_per_task = min(max(size, 1), _MOST_JOBS_PER_TASK)

    def _refuse(self, station: _Station, reason: str) -> None:
        self._progress.warn(f"The worker {station.address} is not used: {reason}")
        station.refused, station.proving = True, None

    def _take_back(self, station: _Station, queue: JobQueue, died: bool) -> None:
        while station.tasks:
            station.tasks.popitem()[0].release()
        if not died:
            queue.recall(station)
            return
        queue.lose(station, _SEE_LOGS)
        self._died_proving += bool(station.proving)
        working = any(other.ready for other in self._stations.values())
        if self._died_proving >= MAX_ATTEMPTS and not working:
            raise HostError(
                f"{self._died_proving} workers died while they fetched and built the bots. "
                + _SEE_LOGS
            )

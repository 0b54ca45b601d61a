"""Play jobs on a Dask cluster.

Every task is pinned to one worker. Dask only carries the tasks: the queue decides what happens to
the games of a worker that is lost.
"""

import itertools
import secrets
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import distributed

from arena.common.errors import HostError
from arena.common.progress import Progress
from arena.common.text import count, one_line
from arena.store.games import Log
from arena.store.plan import SandboxStatus
from arena.workers.dask import worker_setup, worker_tasks
from arena.workers.job_queue import MAX_ATTEMPTS, JobQueue
from arena.workers.messages import RemoteResult, encode, read_exit_logs, read_remote_result

_SCHEDULER_TIMEOUT_S = 30
_REFRESH_S = 0.5
# How long to wait when every worker is refused, since Dask takes seconds to restart a worker.
_ALL_REFUSED_S = 5
# A task's target duration: long enough to hide Dask's overhead, short enough to lose little work.
_TASK_S = 1.0
_MAX_JOBS_PER_TASK = 64
_RESUME = "The finished games are kept, and can be resumed with or without --cluster."
_SEE_LOGS = f"See their logs; they may be short of memory. {_RESUME}"


@dataclass(eq=False)
class _Worker:
    """The coordinator's view of one Dask worker."""

    address: str
    threads: int
    setup: worker_setup.Steps | None = None
    refused: bool = False
    jobs_per_task: int = 1
    tasks: dict[Any, tuple[int, float]] = field(default_factory=dict)
    """The number of jobs in each unfinished future, and when it was sent."""

    @property
    def ready(self) -> bool:
        return not self.setup and not self.refused


class Cluster(AbstractContextManager["Cluster"]):
    def __init__(
        self,
        client: Any,
        payload: worker_setup.Payload,
        progress: Progress,
        on_ready: Callable[[str, SandboxStatus], None],
    ) -> None:
        """Wrap a Dask client. `on_ready` gets each usable worker's address and sandbox status."""
        self._client = client
        self._payload = payload
        self._progress = progress
        self._on_ready = on_ready
        self._token = secrets.token_hex(8)
        self._workers: dict[str, _Worker] = {}
        self._setup_deaths = 0
        # Unlike an Event, a SimpleQueue holds no lock after Ctrl-C has interrupted a wait.
        self._done_tasks: SimpleQueue[object] = SimpleQueue()
        self._refreshed_at = 0.0
        self._unusable_since: float | None = None

    def __exit__(self, *error: object) -> None:
        """Tell the workers to clean up. A worker that misses this cleans up a minute later."""
        used = [worker.address for worker in self._workers.values() if not worker.refused]

        async def close() -> None:
            await self._client.run(worker_tasks.close, self._token, workers=used, on_error="ignore")

        with suppress(Exception):
            if used and self._client.status == "running":
                self._client.sync(close, callback_timeout=3)

    def close(self) -> list[Log]:
        """Collect what bots print as they exit. Ignore failures, since all games are received."""
        logs: list[Log] = []
        with suppress(Exception):
            ask = partial(
                self._client.submit, worker_tasks.collect_exit_logs, self._token, pure=False
            )
            futures = [ask(workers=[w.address]) for w in self._workers.values() if w.ready]
            for future in futures:
                logs += read_exit_logs(future.result(_SCHEDULER_TIMEOUT_S)).logs
        return logs

    def advance(self, queue: JobQueue) -> None:
        try:
            self._refresh_workers(queue)
            self._dispatch(queue)
            with suppress(Empty):
                self._done_tasks.get(timeout=_REFRESH_S)
            while not self._done_tasks.empty():
                self._done_tasks.get()
            for worker in self._workers.values():
                self._collect(worker, queue)
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise HostError(f"The Dask scheduler has stopped answering. {_RESUME}") from None

    def _refresh_workers(self, queue: JobQueue) -> None:
        now = time.monotonic()
        if now - self._refreshed_at < _REFRESH_S:
            return
        self._refreshed_at = now
        if self._client.status != "running":
            raise ConnectionError
        present = self._client.sync(self._client.nthreads, callback_timeout=_SCHEDULER_TIMEOUT_S)
        for address in self._workers.keys() - present.keys():
            self._progress.say(f"The worker {address} has gone.")
            self._requeue(self._workers.pop(address), queue, died=True)
        for address in sorted(present.keys() - self._workers.keys()):
            self._workers[address] = _Worker(address, present[address])
            self._start_setup(self._workers[address])
        if not all(worker.refused for worker in self._workers.values()):
            self._unusable_since = None
        elif self._unusable_since is None:
            self._unusable_since = now
            self._progress.say("Waiting for a worker. Start one with `dask worker ADDRESS`.")
        elif self._workers and now - self._unusable_since > _ALL_REFUSED_S:
            raise HostError(f"No worker of the cluster can play this run; see above. {_RESUME}")

    def _start_setup(self, worker: _Worker) -> None:
        worker.setup = worker_setup.setup_steps(self._payload, self._token, worker.threads)
        self._submit(worker, 0, *next(worker.setup))

    def _continue_setup(self, worker: _Worker, steps: worker_setup.Steps, outcome: object) -> None:
        try:
            self._submit(worker, 0, *steps.send(outcome))
        except StopIteration as end:
            result: RemoteResult = end.value
            worker.setup = None
            if result.sandbox_status:
                self._on_ready(worker.address, result.sandbox_status)
            if result.problem:
                self._refuse(worker, result.problem)
            else:
                games = count(worker.threads, "game")
                self._progress.say(f"The worker {worker.address} plays {games} at a time.")

    def _dispatch(self, queue: JobQueue) -> None:
        """Assign jobs, up to two tasks per thread. Every thread gets one before any gets two."""
        ready = [worker for worker in self._workers.values() if worker.ready]
        for depth, worker in itertools.product((1, 2), ready):
            while len(worker.tasks) < depth * worker.threads and queue.has_waiting():
                jobs = queue.assign(worker, worker.jobs_per_task)
                self._submit(worker, len(jobs), worker_tasks.play, self._token, encode(jobs))

    def _submit(self, worker: _Worker, jobs: int, *task: Any) -> None:
        future = self._client.submit(*task, workers=[worker.address], pure=False)
        worker.tasks[future] = jobs, time.monotonic()
        future.add_done_callback(self._done_tasks.put)

    def _collect(self, worker: _Worker, queue: JobQueue) -> None:
        while future := next((each for each in worker.tasks if each.done()), None):
            jobs, sent = worker.tasks.pop(future)
            try:
                outcome = future.result(_SCHEDULER_TIMEOUT_S)
            except (distributed.KilledWorker, CancelledError, TimeoutError):
                if self._client.status != "running":
                    raise ConnectionError from None
                self._requeue(worker, queue, died=True)
                self._start_setup(worker)
                return
            except distributed.comm.core.CommClosedError:
                raise  # The scheduler has gone, which is no fault of this worker.
            except Exception as error:
                cause = one_line(f"{type(error).__name__}: {error}")
                self._refuse(worker, f"{cause}. Is the same hearts-arena installed there?")
                self._requeue(worker, queue, died=False)
                return
            if worker.setup:
                self._continue_setup(worker, worker.setup, outcome)
            elif (result := read_remote_result(outcome)).problem:
                self._refuse(worker, result.problem)
                self._requeue(worker, queue, died=False)
            elif result.expired:
                self._requeue(worker, queue, died=False)
                self._start_setup(worker)
            else:
                for game in result.games:
                    queue.complete(worker, game)
                self._setup_deaths = 0
                # Allow twice the target duration, since the task was queued behind another.
                quick = time.monotonic() - sent < 2 * _TASK_S
                size = jobs * 2 if quick else jobs * 2 // 3
                worker.jobs_per_task = min(max(size, 1), _MAX_JOBS_PER_TASK)

    def _refuse(self, worker: _Worker, reason: str) -> None:
        self._progress.warn(f"The worker {worker.address} is not used: {reason}")
        worker.refused, worker.setup = True, None

    def _requeue(self, worker: _Worker, queue: JobQueue, died: bool) -> None:
        while worker.tasks:
            worker.tasks.popitem()[0].release()
        if not died:
            queue.requeue(worker)
            return
        queue.handle_death(worker, _SEE_LOGS)
        self._setup_deaths += bool(worker.setup)
        working = any(other.ready for other in self._workers.values())
        if self._setup_deaths >= MAX_ATTEMPTS and not working:
            raise HostError(
                f"{self._setup_deaths} workers died while they fetched and built the bots. "
                + _SEE_LOGS
            )

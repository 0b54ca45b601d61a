"""Plays jobs on a Dask cluster.

Every task is pinned to one worker, which must first prove that it can play the run. Dask only
carries the tasks: what to do when a worker goes is decided here.
"""

import hashlib
import itertools
import secrets
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import distributed
import msgspec

from arena.config.settings import Config
from arena.errors import HostError
from arena.formats.schedule import Job
from arena.host import privacy
from arena.progress import Progress
from arena.store.folder import BOTS
from arena.store.plan import Delivery, Plan
from arena.text import count, one_line
from arena.workers.dask import remote
from arena.workers.dask.remote import Answer, Order

MAX_ATTEMPTS = 5
_SILENT_SCHEDULER_S = 30
_ROLL_CALL_S = 0.5
# A nanny takes a few seconds to restart its worker.
_ALL_REFUSED_S = 5
# Long enough to hide Dask's cost for a task, and short enough that little is lost with a worker.
_TASK_S = 1.0
_MOST_JOBS_PER_TASK = 64
_RESUME = "The same command resumes the run, with or without --cluster."

_Client = Any
_Steps = Generator[tuple[Any, ...], Any, str]
_decode = msgspec.msgpack.Decoder(Answer).decode


def order_for(
    plan: Plan, config: Config, run: Path, failing: list[str]
) -> tuple[Order, dict[str, Path]]:
    """What workers are told, and the bots' folders by the hashes of their archives."""
    folders = [run / BOTS / bot.folder for bot in plan.bots]
    hashes = [hashlib.sha256(remote.archive(folder)).hexdigest() for folder in folders]
    mounts = [str(path) for path in config.mounts]
    hidden = [str(path) for path in privacy.hidden_paths(config, run, plan.sources)]
    order = Order(plan, hashes, config.sandbox, config.python, mounts, hidden, failing)
    return order, dict(zip(hashes, folders, strict=True))


@dataclass
class _Member:
    threads: int
    enlisting: _Steps | None
    refusal: str = ""
    jobs_per_task: int = 1
    tasks: dict[Any, tuple[list[Job], float]] = field(default_factory=dict)
    """By future: its jobs, and when it was sent."""


class Cluster:
    """Has the interface of a Pool. `unsandboxed` hears of each worker that has no sandbox."""

    def __init__(
        self, client: _Client, order: Order, folders: dict[str, Path], progress: Progress,
        unsandboxed: Callable[[str], None],
    ) -> None:  # fmt: skip
        self._client, self._progress, self._unsandboxed = client, progress, unsandboxed
        self._token = secrets.token_hex(8)
        self._folders = folders
        self._lost_enlisting = 0
        self._order = msgspec.msgpack.encode(order)
        self._members: dict[str, _Member] = {}
        self._again: deque[Job] = deque()
        self._losses: Counter[int] = Counter()
        self._news = threading.Event()
        self._called = 0.0
        self._useless_since: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """A worker that this does not reach clears up by itself, a minute later."""
        ready = [address for address, member in self._members.items() if not member.refusal]

        async def close() -> None:
            await self._client.run(remote.close, self._token, workers=ready, on_error="ignore")

        with suppress(Exception):
            if ready and self._client.status == "running":
                self._client.sync(close, callback_timeout=3)

    def play(self, jobs: Iterator[Job]) -> Iterator[list[Delivery]]:
        while True:
            self._news.clear()
            results = [result for address in self._members for result in self._collect(address)]
            yield results
            self._again.extend(itertools.islice(jobs, 0 if self._again else 1))
            playing = any(sent for m in self._members.values() for sent, _ in m.tasks.values())
            if not self._again and not playing:
                return
            try:
                self._roll_call()
                self._hand_out(jobs)
            except (OSError, CancelledError, distributed.client.ClosedClientError):
                raise HostError(f"The Dask scheduler has stopped answering. {_RESUME}") from None
            self._news.wait(_ROLL_CALL_S)

    def _roll_call(self) -> None:
        now = time.monotonic()
        if now - self._called < _ROLL_CALL_S:
            return
        self._called = now
        if self._client.status != "running":
            raise ConnectionError
        present = self._client.sync(
            self._client.scheduler.ncores, callback_timeout=_SILENT_SCHEDULER_S
        )
        for address in self._members.keys() - present.keys():
            self._progress.say(f"The worker {address} has gone.")
            self._take_back(self._members.pop(address), lost=True)
        for address in sorted(present.keys() - self._members.keys()):
            self._members[address] = _Member(present[address], self._enlist(address))
            self._advance(address, None)
        if any(not member.refusal for member in self._members.values()):
            self._useless_since = None
        elif self._useless_since is None:
            self._useless_since = now
            self._progress.say("Waiting for a worker. Start one with `dask worker ADDRESS`.")
        elif self._members and now - self._useless_since > _ALL_REFUSED_S:
            raise HostError(f"No worker of the cluster can play this run; see above. {_RESUME}")

    def _enlist(self, address: str) -> _Steps:
        """Yields tasks and gets their results. Returns why the worker can't be used, if so."""
        theirs, ours = (yield (remote.identity,)), remote.identity()
        if theirs != ours:
            return f"it has arena {theirs}, and this is {ours}. Install the same there."
        for name in (yield remote.lacking, list(self._folders)):
            yield remote.receive, remote.archive(self._folders[name])
        answer = _decode((yield remote.prepare, self._token, self._order))
        if answer.unsandboxed:
            self._unsandboxed(f"on the worker {address}, {answer.unsandboxed}")
        if not answer.problem:
            threads = count(self._members[address].threads, "game")
            self._progress.say(f"The worker {address} plays {threads} at a time.")
        return answer.problem

    def _advance(self, address: str, result: object) -> None:
        member = self._members[address]
        assert member.enlisting
        try:
            self._submit(address, [], *member.enlisting.send(result))
        except StopIteration as end:
            member.enlisting = None
            if end.value:
                self._refuse(address, end.value)

    def _hand_out(self, jobs: Iterator[Job]) -> None:
        """Every thread gets a task before any gets a second to follow it."""
        ready = {a: m for a, m in self._members.items() if not m.enlisting and not m.refusal}
        for depth, (address, member) in itertools.product((1, 2), ready.items()):
            while len(member.tasks) < depth * member.threads:
                size = member.jobs_per_task
                bundle = [self._again.popleft() for _ in range(min(size, len(self._again)))]
                bundle += itertools.islice(jobs, size - len(bundle))
                if not bundle:
                    return
                data = msgspec.msgpack.encode(bundle)
                self._submit(address, bundle, remote.play, self._token, data)

    def _submit(self, address: str, jobs: list[Job], *task: Any) -> None:
        future = self._client.submit(*task, workers=[address], pure=False)
        self._members[address].tasks[future] = jobs, time.monotonic()
        future.add_done_callback(lambda future: self._news.set())

    def _collect(self, address: str) -> list[Delivery]:
        member, results = self._members[address], []
        while future := next((each for each in member.tasks if each.done()), None):
            jobs, sent = member.tasks[future]
            try:
                outcome = future.result(_SILENT_SCHEDULER_S)
            except (distributed.KilledWorker, CancelledError, TimeoutError):
                self._start_again(address, lost=True)
                break
            except Exception as error:
                cause = one_line(f"{type(error).__name__}: {error}")
                self._refuse(address, f"{cause}. Is the same hearts-arena installed there?")
                break
            if member.enlisting:
                del member.tasks[future]
                self._advance(address, outcome)
            elif (answer := _decode(outcome)).problem:
                self._refuse(address, answer.problem)
            elif answer.forgotten:
                self._start_again(address, lost=False)
            else:
                del member.tasks[future]
                results += answer.results
                self._lost_enlisting = 0
                # It has waited for one task before it ran.
                quick = time.monotonic() - sent < 2 * _TASK_S
                size = len(jobs) * 2 if quick else len(jobs) * 2 // 3
                member.jobs_per_task = min(max(size, 1), _MOST_JOBS_PER_TASK)
        return results

    def _start_again(self, address: str, lost: bool) -> None:
        self._take_back(self._members[address], lost)
        self._members[address].enlisting = self._enlist(address)
        with suppress(OSError, distributed.client.ClosedClientError):
            self._advance(address, None)

    def _refuse(self, address: str, reason: str) -> None:
        self._progress.warn(f"The worker {address} is not used: {reason}")
        self._members[address].refusal, self._members[address].enlisting = reason, None
        self._take_back(self._members[address], lost=False)

    def _take_back(self, member: _Member, lost: bool) -> None:
        self._lost_enlisting += lost and bool(member.enlisting)
        working = any(not m.enlisting and not m.refusal for m in self._members.values())
        if self._lost_enlisting >= MAX_ATTEMPTS and not working:
            raise HostError(
                f"{self._lost_enlisting} workers died while they fetched and built the bots. See "
                f"their logs; they may be short of memory. {_RESUME}"
            )
        for future, (jobs, _) in member.tasks.items():
            future.release()
            self._again.extend(jobs)
            for job in jobs if lost else ():
                self._losses[job[0].id] += 1
                if self._losses[job[0].id] == MAX_ATTEMPTS:
                    raise HostError(
                        f"{MAX_ATTEMPTS} workers died while they had game {job[0].id}. See their "
                        f"logs; they may be short of memory. {_RESUME}"
                    )
        member.tasks.clear()

"""Supervises worker processes on this machine.

`multiprocess.Pool` would wait for ever on a worker that was killed. Here each worker has a pipe,
whose end tells of its death, and its unfinished games go to a new worker.
"""

import os
import signal
import sys
import threading
import types
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Self

import msgspec
import multiprocess
from multiprocess import resource_tracker
from multiprocess.connection import wait

from arena.errors import HostError
from arena.formats.schedule import Job
from arena.store.plan import Delivery
from arena.workers import worker
from arena.workers.roster import Setup

MAX_ATTEMPTS = 3
_starting = threading.Lock()
_decode = msgspec.msgpack.Decoder(Delivery | str).decode


class _Worker:
    def __init__(self, setup: Setup) -> None:
        context = multiprocess.get_context("spawn")
        self.connection: Connection
        self.connection, theirs = context.Pipe()
        self.jobs: deque[Job] = deque()
        self.process = context.Process(target=worker.main, args=(theirs, os.getpid()), daemon=True)
        with theirs, _starting, _clean_start():
            self.process.start()
        self.send(setup)

    def send(self, message: Setup | Job) -> None:
        """A dead worker is noticed when its pipe is read."""
        with suppress(ConnectionError):
            self.connection.send_bytes(msgspec.msgpack.encode(message))

    def bury(self) -> None:
        self.process.join(10)
        self.process.kill()
        self.process.join()
        self.connection.close()


class Pool:
    """Starts workers as they are needed, up to `size`."""

    def __init__(self, setup: Setup, size: int) -> None:
        self._setup = setup
        self._size = size
        self._workers: list[_Worker] = []
        self._again: deque[Job] = deque()
        self._deaths: Counter[int] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        for each in self._workers:
            if each.jobs:
                each.process.terminate()
            else:
                each.send([])
        for each in self._workers:
            each.bury()

    def play(self, jobs: Iterator[Job]) -> Iterator[list[Delivery]]:
        """Yields games as they finish, in any order, and an empty list now and then."""
        while True:
            self._hand_out(jobs)
            busy = {each.connection: each for each in self._workers if each.jobs}
            if not busy:
                return
            results: list[Delivery] = []
            try:
                for connection in wait(list(busy), 1.0):
                    self._receive(busy[connection], results)
            except HostError:
                yield results
                raise
            yield results

    def _hand_out(self, jobs: Iterator[Job]) -> None:
        """A worker gets its next job when it begins the last game of the one before."""
        for most_games in (0, 1):
            while True:
                hungry = [w for w in self._workers if sum(map(len, w.jobs)) <= most_games]
                if not hungry and len(self._workers) == self._size:
                    break
                job = self._again.popleft() if self._again else next(jobs, None)
                if job is None:
                    return
                if not hungry:
                    self._workers.append(_Worker(self._setup))
                taker = hungry[0] if hungry else self._workers[-1]
                taker.jobs.append(list(job))
                taker.send(job)

    def _receive(self, source: _Worker, results: list[Delivery]) -> None:
        try:
            message = _decode(source.connection.recv_bytes())
        except (EOFError, OSError):
            self._replace(source)
            return
        if isinstance(message, str):
            raise HostError(message)
        results.append(message)
        del source.jobs[0][0]
        if not source.jobs[0]:
            source.jobs.popleft()

    def _replace(self, dead: _Worker) -> None:
        self._workers.remove(dead)
        dead.bury()
        game = dead.jobs[0][0].id
        self._deaths[game] += 1
        if self._deaths[game] == MAX_ATTEMPTS:
            raise HostError(
                f"A worker died {MAX_ATTEMPTS} times while playing game {game} (last exit code "
                f"{dead.process.exitcode}). If the machine is short of memory, use fewer workers; "
                "with the sandbox off, a bot may be killing it."
            )
        self._again.extend(dead.jobs)


@contextmanager
def _clean_start() -> Iterator[None]:
    """Keeps a spawned worker from the caller's script, from its folder, and from an early Ctrl-C.

    Spawning would import the script again, which runs a tuning loop once more in every worker, and
    would let a `random.py` in the current folder shadow the standard module.
    """
    script, safe_path = sys.modules["__main__"], os.environ.get("PYTHONSAFEPATH")
    sys.modules["__main__"] = types.ModuleType("__main__")
    os.environ["PYTHONSAFEPATH"] = "1"
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        resource_tracker.ensure_running()  # Its first start would unblock the signals.
        signal.pthread_sigmask(signal.SIG_BLOCK, worker.STOP_SIGNALS)
        yield
    finally:
        sys.modules["__main__"] = script
        if safe_path is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = safe_path
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

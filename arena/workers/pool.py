"""Play jobs in worker processes on this machine.

Each worker has a multiprocess pipe, which closes when it dies; `multiprocess.Pool` would wait
for ever on a killed worker. A worker starts as a separate program, because multiprocess would
re-run the caller's script in it, which may be a researcher's whole tuning loop.
"""

import os
import subprocess
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

import multiprocess
from msgspec import ValidationError
from multiprocess.connection import wait

from arena.common.errors import HostError
from arena.entries import builtin, sources
from arena.host import capacity
from arena.host.os import start_helper
from arena.host.workspace import Workspace
from arena.store.games import Job, Log
from arena.store.plan import BotVersion, Plan
from arena.workers import messages
from arena.workers.job_queue import JobQueue
from arena.workers.messages import OUT_OF_MEMORY, Setup, WorkerError, encode

_EXIT_TIMEOUT_S = 15


def build_setup(plan: Plan, bots: Iterable[int], workspace: Workspace) -> Setup:
    programs = {bot: workspace.program(plan.bots[bot]) for bot in bots}
    return Setup(
        [(stage.blocks.start, stage.seed) for stage in plan.stages],
        plan.rules,
        plan.limits,
        workspace.runtime.sandbox,
        programs,
        capacity.idle_budget(plan.limits, workspace.workers),
        {bot: name for bot in programs if (name := in_process_name(plan.bots[bot]))},
    )


def in_process_name(bot: BotVersion) -> str | None:
    """Return the name of the built-in bot that may play inside a worker for this bot, if any.

    A plan is untrusted, so only arena's own files are ever loaded.
    """
    if bot.builtin and not (bot.ranked or bot.build):
        for name in builtin.SIMPLE_BOTS:
            path = builtin.path_of(name)
            if bot.run == ("python", path.name) and bot.hash == sources.digest(path):
                return name
    return None


class _Worker:
    def __init__(self, setup: Setup) -> None:
        self.pending = 0
        """The number of games that the worker has yet to send back."""
        self.connection, child_end = multiprocess.Pipe()
        with child_end:
            handle = child_end.fileno()
            self.process = start_helper("arena.workers.worker", [handle, os.getpid()], [handle])
        self.send(setup)

    def send(self, message: Setup | Job) -> None:
        """Send a message. A dead worker is noticed later, when its pipe is read."""
        with suppress(ConnectionError):
            self.connection.send_bytes(encode(message))

    def reap(self) -> int:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_EXIT_TIMEOUT_S)
        self.process.kill()
        self.connection.close()
        return self.process.wait()


class Pool(AbstractContextManager["Pool"]):
    """An executor that starts local workers as they are needed, up to `size`."""

    def __init__(self, setup: Setup, size: int) -> None:
        self._setup = setup
        self._size = size
        self._workers: list[_Worker] = []

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> list[Log]:
        """End the workers. Return what the idle ones' bots printed as they exited."""
        workers, self._workers = self._workers, []
        logs: list[Log] = []
        for worker in workers:
            if worker.pending:
                worker.process.terminate()
            else:
                worker.send([])
        for worker in workers:
            with suppress(EOFError, OSError, ValidationError):
                if not worker.pending and worker.connection.poll(_EXIT_TIMEOUT_S):
                    logs += messages.read_exit_logs(worker.connection.recv_bytes()).logs
            worker.reap()
        return logs

    def advance(self, queue: JobQueue) -> None:
        self._dispatch(queue)
        busy = {worker.connection: worker for worker in self._workers if worker.pending}
        for connection in wait(list(busy), 1.0):
            self._receive(busy[connection], queue)

    def _dispatch(self, queue: JobQueue) -> None:
        """Assign jobs. A worker gets its next job when it starts its current job's last game."""
        while queue.has_waiting():
            idlest = min(self._workers, key=lambda worker: worker.pending, default=None)
            if idlest is None or (idlest.pending and len(self._workers) < self._size):
                self._workers.append(idlest := _Worker(self._setup))
            if idlest.pending > 1:
                return
            (job,) = queue.assign(idlest)
            idlest.pending += len(job)
            idlest.send(job)

    def _receive(self, worker: _Worker, queue: JobQueue) -> None:
        try:
            answer = messages.read_answer(worker.connection.recv_bytes())
        except (EOFError, OSError):
            self._workers.remove(worker)
            code = worker.reap()
            queue.handle_death(
                worker,
                "The machine ran out of memory, and the kernel ended a bot that was within its "
                "limits. Free some memory, or use fewer workers."
                if code == OUT_OF_MEMORY
                else f"The last one's exit code was {code}. If the machine is short of memory, "
                "use fewer workers; with the sandbox off, a bot may be killing them.",
            )
            return
        if isinstance(answer, WorkerError):
            raise HostError(answer.message)
        worker.pending -= 1
        queue.complete(worker, answer)

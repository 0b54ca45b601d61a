"""Define the MessagePack messages between the runner and its workers.

A local worker gets a Setup, then Jobs, then an empty job. It answers each game with a FinishedGame
and the empty job with ExitLogs, or ends with a WorkerError. A Dask worker gets a RemoteSetup, then
lists of Jobs, and answers each with a RemoteResult. It too ends with ExitLogs.
"""

from bisect import bisect

from msgspec import Struct, msgpack

from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.host.capacity import IdleBudget
from arena.host.sandbox import AnySandbox, Program
from arena.store.games import FinishedGame, Job, Log
from arena.store.plan import Plan, SandboxStatus

OUT_OF_MEMORY = 75
"""The exit code of a worker that quits after an OOM kill, which frees its bots' memory."""


class Setup(Struct, frozen=True):
    """All that a worker needs to play any game of a run."""

    seeds: list[tuple[int, str]]
    """Each stage's first block, and its seed."""
    rules: Rules
    limits: Limits
    sandbox: AnySandbox
    programs: dict[int, Program]
    """The program of each bot that has yet to play, by bot index."""
    idle_budget: IdleBudget
    in_process: dict[int, str]
    """The name of the built-in bot, by bot index, for bots that may play inside the worker."""

    def seed_for(self, block: int) -> str:
        return self.seeds[bisect(self.seeds, block, key=lambda stage: stage[0]) - 1][1]


class WorkerError(Struct, frozen=True, array_like=True, tag=True):
    """A report that the worker's machine has failed."""

    message: str


class ExitLogs(Struct, frozen=True, array_like=True, tag=True):
    logs: list[Log]
    """What bots printed as they exited, each for the last game of its process."""


class RemoteSetup(Struct, frozen=True):
    """All that another machine needs for a run, except the bots' files."""

    plan: Plan
    archives: dict[int, str]
    """The hash of the archive of each bot that has yet to play, by bot index."""
    sandbox: str
    python: str | None
    package_index: str | None
    mounts: list[str]
    hidden: list[str]
    failing: list[str]
    """Bots that also fail to start on the coordinator, so their failure excludes no worker."""


class RemoteResult(Struct, frozen=True):
    games: list[FinishedGame] = []
    problem: str = ""
    """Why this worker can't be used."""
    sandbox_status: SandboxStatus | None = None
    """The sandbox and the guards of a worker that is ready."""
    expired: bool = False
    """Whether the worker no longer knows the run, and must be prepared again."""


encode = msgpack.encode
read_setup = msgpack.Decoder(Setup).decode
read_job = msgpack.Decoder(Job).decode
read_answer = msgpack.Decoder(FinishedGame | WorkerError).decode
read_exit_logs = msgpack.Decoder(ExitLogs).decode
read_remote_setup = msgpack.Decoder(RemoteSetup).decode
read_jobs = msgpack.Decoder(list[Job]).decode
read_remote_result = msgpack.Decoder(RemoteResult).decode

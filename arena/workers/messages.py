"""All that arena's own processes say to each other, as MessagePack.

A local worker gets a Setup, then Jobs, then an empty job. It answers each game with a Delivery and
the empty job with a Farewell, or ends with a Breakdown. A Dask worker gets an Order, then lists of
Jobs, and answers each with a Parcel. It too ends with a Farewell.
"""

from bisect import bisect

from msgspec import Struct, msgpack

from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.host.capacity import IdleRoom
from arena.host.sandbox import AnySandbox, Program
from arena.store.plan import FinishedGame, Job, Log, Plan, SandboxStatus

OUT_OF_MEMORY = 75
"""The exit code of a worker that gives up its games, and the memory of its bots with them."""


class Setup(Struct, frozen=True):
    """All that a worker needs to play any game of a run."""

    seeds: list[tuple[int, str]]
    """Each stage's first block, and its seed."""
    rules: Rules
    limits: Limits
    sandbox: AnySandbox
    programs: dict[int, Program]
    """Of the bots that have yet to play, by their places in the plan."""
    idle_room: IdleRoom
    residents: dict[int, str]
    """Those that may play inside the worker, each with the name of the built-in that it is."""

    def seed_of(self, block: int) -> str:
        return self.seeds[bisect(self.seeds, block, key=lambda stage: stage[0]) - 1][1]


class Breakdown(Struct, frozen=True, array_like=True, tag=True):
    """The worker's machine has failed."""

    message: str


class Farewell(Struct, frozen=True, array_like=True, tag=True):
    logs: list[Log]
    """What bots printed as they exited, each for the last game of its process."""


class Order(Struct, frozen=True):
    """All that another machine needs for a run, but for the bots' files."""

    plan: Plan
    archives: dict[int, str]
    """By the place of each bot that has yet to play, the hash of its archive."""
    sandbox: str
    python: str | None
    package_index: str | None
    mounts: list[str]
    hidden: list[str]
    failing: list[str]
    """Bots that fail to start on the coordinator too, which says nothing about a worker."""


class Parcel(Struct, frozen=True):
    games: list[FinishedGame] = []
    problem: str = ""
    """Why this worker can't be used."""
    protection: SandboxStatus | None = None
    """Of a worker that is ready."""
    forgotten: bool = False
    """The worker no longer knows the run, and must be prepared again."""


encode = msgpack.encode
read_setup = msgpack.Decoder(Setup).decode
read_job = msgpack.Decoder(Job).decode
read_answer = msgpack.Decoder(FinishedGame | Breakdown).decode
read_farewell = msgpack.Decoder(Farewell).decode
read_order = msgpack.Decoder(Order).decode
read_jobs = msgpack.Decoder(list[Job]).decode
read_parcel = msgpack.Decoder(Parcel).decode

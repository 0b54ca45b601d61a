"""What a run is, and the games that it is made of. These types are the store's format.

A field that is added needs a default and goes last. docs/compatibility.md has the rules.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arena import __version__
from arena.faults import with_output
from arena.hearts import shuffle
from arena.hearts.record import GameRecord
from arena.hearts.rules import Rules
from arena.limits import Limits

STORE_FILE = "run.sqlite"
BUCKETS_PER_DOUBLING = 8
_BUCKET_ENDS_S = [(2 ** (bucket / BUCKETS_PER_DOUBLING) - 1) / 1e6 for bucket in range(1, 320)]
_bucket_of = partial(bisect, _BUCKET_ENDS_S)


class Stored(Struct, frozen=True, forbid_unknown_fields=True):
    """Part of the store's format."""


class HandIn(Stored, frozen=True):
    """Where an entry came from, as far as is known."""

    id: str = ""
    """Its owner's, in the system that the class was exported from."""
    source: str = ""
    submitted: str = ""
    """When it was filed in the competition's folder, in ISO 8601."""
    late: bool | None = None


class Contestant(Stored, frozen=True):
    """An entry as it was frozen for a run."""

    name: str
    folder: str
    """Its name in the run's `bots` and `logs` folders."""
    hash: str
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    author: str = ""
    builtin: bool = False
    ranked: bool = True
    is_house: bool = False
    """True of a bot that arena added to fill a table."""
    remarks: tuple[str, ...] = ()
    """How the entry was understood, where its bot.yaml does not say it all."""
    packages: tuple[str, ...] = ()
    """Its own Python packages, each as `name==version`."""
    unmet: tuple[str, ...] = ()
    """A sentence for what it asks for and did not get."""
    index_failed: bool = False
    """True where that was the host's failure."""
    baseline: bool = False
    """True of a bot that every entrant is measured against."""
    hand_in: HandIn = HandIn()

    def skipped(self, reason: str, output: str = "", hosts: bool = False) -> "Skipped":
        return Skipped(self.name, self.hash, reason, output, hosts, self.author, self.hand_in)

    def log_of(self, forfeited_game: int) -> str:
        """Where the log of a forfeited game lies, from the run's folder."""
        return f"logs/{self.folder}/game-{forfeited_game}.log"


class FileMark(Stored, frozen=True, array_like=True):
    """One file of a contestant. Its hash proves a copy whole; these say what a copy lacks."""

    path: bytes
    digest: bytes
    executable: bool
    link: bytes | None


class Skipped(Stored, frozen=True):
    name: str
    hash: str
    reason: str
    output: str = ""
    """The end of what it or its build printed."""
    hosts: bool = False
    """True if the machine lacked something, such as a compiler."""
    author: str = ""
    hand_in: HandIn = HandIn()

    @property
    def full_reason(self) -> str:
        return with_output(self.reason, self.output)


class Question(Stored, frozen=True):
    """What a comparison asks about its first bot against its second."""

    metric: str
    margin: float


class Protection(Stored, frozen=True):
    """What was proved of a machine before it played."""

    sandbox: str
    unsandboxed: str
    """Why there was no sandbox, if there was none."""
    gaps: dict[str, str]
    """By guard: why it did not hold, or nothing."""


class Plan(Stored, frozen=True):
    name: str
    format: str
    seed: str
    rules: Rules
    limits: Limits
    bots: tuple[Contestant, ...]
    """The ranked bots come first. Games name bots by their place here."""
    blocks: int
    rank_by: str = "score"
    version: str = __version__
    shuffle_method: int = shuffle.METHOD
    unsandboxed: str = ""
    """Why games were played with no sandbox, if any were."""
    skipped: tuple[Skipped, ...] = ()
    earlier_blocks: tuple[int, ...] = ()
    """The lengths that were planned before, each changed after results could be seen."""
    question: Question | None = None
    passed_over: tuple[str, ...] = ()
    """A sentence for each file that a glob matched, and that may have been meant as an entry."""
    sources: tuple[str, ...] = ()
    """Where the entries came from, from the config's folder, so that a sandbox can hide them."""
    earlier_rank_by: tuple[str, ...] = ()
    """The rankings that were planned before, each changed after results could be seen."""
    estimator: int = 1
    """How opponents are allowed for. Like the length, it is fixed before any result is seen."""
    withdrawn: tuple[Skipped, ...] = ()
    """Entries that were filed, and taken out again before the run."""
    sandboxes: tuple[str, ...] = ()
    gaps: dict[str, str] = {}
    """By guard: why it did not hold for every game, or nothing. Empty if no proof was kept."""

    def played_under(self, protection: Protection) -> "Plan":
        """A guard counts only if it held on every machine that the run has met."""
        return replace(
            self,
            unsandboxed=self.unsandboxed or protection.unsandboxed,
            sandboxes=tuple(dict.fromkeys([*self.sandboxes, protection.sandbox])),
            gaps={guard: gap or protection.gaps.get(guard, "") for guard, gap in self.gaps.items()},
        )

    @property
    def entrants(self) -> int:
        return sum(bot.ranked for bot in self.bots)

    @property
    def field(self) -> range:
        """The places of the bots that are only opponents."""
        return range(self.entrants, len(self.bots))

    @property
    def games_per_block(self) -> int:
        """Four for each table. Against a field, every entrant has a table of its own."""
        return 4 * self.entrants if self.field else 4

    @property
    def games(self) -> int:
        return self.blocks * self.games_per_block


class Fixture(NamedTuple):
    id: int
    block: int
    bots: tuple[int, ...]


Job = list[Fixture]
"""Games from different blocks with the same bots, which the same four processes can play."""


class ThinkTimes(Stored, frozen=True, array_like=True):
    """One seat's turns in one game. Bucket b starts at 2^(b / BUCKETS_PER_DOUBLING) µs."""

    buckets: dict[int, int]
    total_us: int
    longest_us: int

    @classmethod
    def of(cls, times_s: Sequence[float]) -> "ThinkTimes":
        buckets = Counter(map(_bucket_of, times_s))
        return cls(dict(buckets), round(1e6 * sum(times_s)), round(1e6 * max(times_s, default=0)))


class StoredGame(Stored, frozen=True, array_like=True):
    id: int
    block: int
    bots: tuple[int, ...]
    record: GameRecord
    think_times: tuple[ThinkTimes, ...]


class Log(Struct, frozen=True, array_like=True):
    """What a bot printed in one game."""

    game: int
    bot: int
    text: str
    forfeited: bool


class Delivery(Struct, frozen=True, array_like=True, tag=True):
    """A game on its way to the store, which need not decode it."""

    id: int
    block: int
    forfeits: int
    game: bytes
    logs: tuple[Log, ...]

"""What a run is, and the games that it is made of. These types are the store's format.

A field that is added needs a default and goes last. docs/compatibility.md has the rules.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from arena import __version__
from arena.common import times
from arena.common.faults import with_output
from arena.common.limits import Limits
from arena.hearts import shuffle
from arena.hearts.record import GameRecord
from arena.hearts.rules import Rules

STORE_FILE = "run.sqlite"
Audience = Literal["full", "public", "anonymous"]
GAMES_PER_TABLE = 4
"""The same four bots play a block's shuffles so often, in games that are numbered in a row."""
BUCKETS_PER_DOUBLING = 8
_BUCKET_ENDS_S = [(2 ** (bucket / BUCKETS_PER_DOUBLING) - 1) / 1e6 for bucket in range(1, 320)]
_bucket_of = partial(bisect, _BUCKET_ENDS_S)


def now() -> str:
    """As times are stored: ISO 8601, with the zone."""
    return times.present().isoformat()


class StoredStruct(Struct, frozen=True, forbid_unknown_fields=True):
    """Part of the store's format."""


class HandIn(StoredStruct, frozen=True):
    """Where an entry came from, as far as is known."""

    id: str = ""
    """Its owner's, in the system that the class was exported from."""
    source: str = ""
    submitted: str = ""
    """When it was filed in the competition's folder, in ISO 8601."""
    late: bool | None = None


class BotVersion(StoredStruct, frozen=True):
    """An entry as it was frozen for a run: one version of the bot of that name."""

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
    wheel_digests: tuple[str, ...] = ()
    """For each of `packages`, a digest of its files on the index. Earlier runs have none."""

    def skipped(self, reason: str, output: str = "", hosts: bool = False) -> "SkippedEntry":
        whose = self.author, self.hand_in, self.options
        return SkippedEntry(self.name, self.hash, reason, output, hosts, *whose)

    def log_of(self, forfeited_game: int) -> str:
        """Where the log of a forfeited game lies, from the run's folder."""
        return f"logs/{self.folder}/game-{forfeited_game}.log"


class FileRecord(StoredStruct, frozen=True, array_like=True):
    """One file of a contestant. Its hash proves a copy whole; these say what a copy lacks."""

    path: bytes
    digest: bytes
    executable: bool
    link: bytes | None


class SkippedEntry(StoredStruct, frozen=True):
    name: str
    hash: str
    reason: str
    output: str = ""
    """The end of what it or its build printed."""
    hosts: bool = False
    """True if the machine lacked something, such as a compiler."""
    author: str = ""
    hand_in: HandIn = HandIn()
    options: dict[str, Any] = {}

    @property
    def full_reason(self) -> str:
        return with_output(self.reason, self.output)


class Criterion(StoredStruct, frozen=True):
    """What decides a comparison or a race, and how small a difference is too small to matter."""

    metric: str
    margin: float


class RaceState(StoredStruct, frozen=True):
    """Who plays which blocks of a race. It follows from the games, and no figure relies on it.

    The first bot is the one that the winner is measured against, in the blocks after the race.
    """

    tried: tuple[str, ...] = ()
    """The options that are tried. With any, the first bot has its defaults and is no candidate."""
    dropped: dict[int, int] = {}
    """By place, the last block that a candidate has raced in."""
    ended: int = 0
    """The block that gave the verdict, once there is one."""
    winner: int = 0

    def candidates(self, entrants: int) -> range:
        return range(bool(self.tried), entrants)

    def sits_out(self, bot: int, blocks: int) -> range:
        """The blocks, of so many, in which it does not play."""
        raced = 0 if self.tried and not bot else self.dropped.get(bot, self.ended or blocks)
        confirms = self.winner and bot in (0, self.winner)
        return range(raced + 1, min(self.ended if confirms else blocks, blocks) + 1)


class SandboxStatus(StoredStruct, frozen=True):
    """What was proved of a machine before it played."""

    sandbox: str
    unsandboxed: str
    """Why there was no sandbox, if there was none."""
    gaps: dict[str, str]
    """By guard: why it did not hold, or nothing."""


class Update(StoredStruct, frozen=True):
    """A stage after the first: how the line-up changed, and the games that make up for that."""

    at: str
    secret: str
    """Drawn once the versions that enter were frozen."""
    seed: str
    """Follows from the secret and from those versions."""
    games_each: int
    """What every active bot has, at the least, once this stage is played."""
    entered: tuple[int, ...] = ()
    retired: tuple[int, ...] = ()
    """Replaced versions, and house bots that are no longer needed. Their games still count."""
    withdrawn: tuple[int, ...] = ()
    """Every version of the bots that were removed. Their tables count only if they are restored."""
    called_off: tuple[tuple[int, int], ...] = ()
    """The first and last of each stretch of games that those who left had yet to play."""
    extended: bool = False
    """True if more games were asked for than before, after results could be seen."""
    groups: tuple[tuple[int, ...], ...] = ()
    """The bots that the format seats together, in turn."""
    blocks: int = 0
    games: int = 0
    restored: tuple[int, ...] = ()
    """Withdrawn versions whose bot is back with the same files. Their tables count again."""


class Stage(NamedTuple):
    """A part of a run with one line-up and one seed. Games and blocks are numbered throughout."""

    number: int
    at: str
    seed: str
    entered: Sequence[int]
    blocks: range
    games: range


class Plan(StoredStruct, frozen=True, dict=True):
    """`seed` and `blocks` are the first stage's. A run that is never updated has no other."""

    name: str
    format: str
    seed: str
    rules: Rules
    limits: Limits
    bots: tuple[BotVersion, ...]
    """The first stage's ranked bots, a field, then later versions. Games name them by place."""
    blocks: int
    rank_by: str = "score"
    version: str = __version__
    shuffle_method: int = shuffle.METHOD
    unsandboxed: str = ""
    """Why games were played with no sandbox, if any were."""
    skipped: tuple[SkippedEntry, ...] = ()
    earlier_blocks: tuple[int, ...] = ()
    """The lengths that were planned before, each changed after results could be seen."""
    question: Criterion | None = None
    passed_over: tuple[str, ...] = ()
    """A sentence for each file that a glob matched, and that may have been meant as an entry."""
    sources: tuple[str, ...] = ()
    """Where the entries came from, from the config's folder, so that a sandbox can hide them."""
    earlier_rank_by: tuple[str, ...] = ()
    """The rankings that were planned before, each changed after results could be seen."""
    estimator: int = 1
    """How opponents are allowed for. Like the length, it is fixed before any result is seen."""
    withdrawn: tuple[SkippedEntry, ...] = ()
    """Entries that were taken out again, before the run or by an update."""
    sandboxes: tuple[str, ...] = ()
    gaps: dict[str, str] = {}
    """By guard: why it did not hold for every game, or nothing. Empty if no proof was kept."""
    begun: str = ""
    seed_drawn: bool = False
    """True if it is known that arena drew the seed, once the bots were frozen."""
    is_open: bool = False
    """True once an update has begun or changed it. A config's seed then means nothing."""
    updates: tuple[Update, ...] = ()
    rejected: tuple[SkippedEntry, ...] = ()
    """New versions that could not play, of bots whose active version therefore stands."""
    report: Audience = "full"
    pseudonyms: dict[str, str] = {}
    """By name."""
    heats: RaceState | None = None

    def played_under(self, protection: SandboxStatus) -> "Plan":
        """A guard counts only if it held on every machine that the run has met."""
        return replace(
            self,
            unsandboxed=self.unsandboxed or protection.unsandboxed,
            sandboxes=tuple(dict.fromkeys([*self.sandboxes, protection.sandbox])),
            gaps={guard: gap or protection.gaps.get(guard, "") for guard, gap in self.gaps.items()},
        )

    @cached_property
    def field(self) -> range:
        """The places of the bots that are only opponents."""
        first = len(self.bots) - sum(len(update.entered) for update in self.updates)
        return range(sum(bot.ranked for bot in self.bots[:first]), first)

    @property
    def first_entrants(self) -> int:
        return self.field.start

    @cached_property
    def void(self) -> frozenset[int]:
        """The places of the versions that were withdrawn and have not been restored."""
        void: set[int] = set()
        for update in self.updates:
            void.difference_update(update.restored)
            void.update(update.withdrawn)
        return frozenset(void)

    @cached_property
    def restorable(self) -> list[int]:
        """The places of the void versions that were active until their removal, latest first."""
        retired = (update.retired for update in self.updates)
        return sorted(self.void.difference(*retired), reverse=True)

    def withdrawn_with(self, place: int) -> list[int]:
        """Lists a void version and the other versions of its bot that were removed with it."""
        removal = next(each for each in reversed(self.updates) if place in each.withdrawn)
        return [n for n in removal.withdrawn if self.bots[n].name == self.bots[place].name]

    @cached_property
    def active(self) -> list[int]:
        """The places of the versions that are in the standings."""
        gone = self.void.union(*(update.retired for update in self.updates))
        return [n for n, bot in enumerate(self.bots) if bot.ranked and n not in gone]

    @property
    def entrants(self) -> int:
        return len(self.active)

    @property
    def playing(self) -> list[int]:
        """The active versions and the field. No two have one name."""
        return [*self.active, *self.field]

    @property
    def names(self) -> list[str]:
        """Of all who have handed anything in, and of the run's other bots."""
        absent = [each.name for each in (*self.skipped, *self.withdrawn)]
        return list(dict.fromkeys([*(bot.name for bot in self.bots), *absent]))

    @cached_property
    def versions(self) -> list[int]:
        """By place, which version of its name a bot is, from 1."""
        seen: Counter[str] = Counter()
        numbers = []
        for bot in self.bots:
            seen[bot.name] += 1
            numbers.append(seen[bot.name])
        return numbers

    @property
    def games_per_block(self) -> int:
        """In the first stage. Against a field, every entrant has a table of its own."""
        return GAMES_PER_TABLE * (self.first_entrants if self.field else 1)

    @cached_property
    def stages(self) -> list[Stage]:
        blocks, games = range(1, self.blocks + 1), range(1, self.blocks * self.games_per_block + 1)
        found = [Stage(1, self.begun, self.seed, range(self.field.stop), blocks, games)]
        for number, update in enumerate(self.updates, start=2):
            blocks = range(blocks.stop, blocks.stop + update.blocks)
            games = range(games.stop, games.stop + update.games)
            found.append(Stage(number, update.at, update.seed, update.entered, blocks, games))
        return found

    def stage_of(self, block: int) -> Stage:
        return self.stages[bisect(self.stages, block, key=lambda stage: stage.blocks.start) - 1]

    @property
    def last_game(self) -> int:
        return self.stages[-1].games.stop - 1

    @cached_property
    def called_off(self) -> list[range]:
        """The games that are numbered and not played. In a race, those of a bot in one seat."""
        if not self.heats:
            return [range(a, b + 1) for update in self.updates for a, b in update.called_off]
        size = self.games_per_block
        return [
            range(
                (blocks[0] - 1) * size + GAMES_PER_TABLE * bot + game, blocks[-1] * size + 1, size
            )
            for bot in self.active
            if (blocks := self.heats.sits_out(bot, self.blocks))
            for game in range(1, GAMES_PER_TABLE + 1)
        ]

    def holds(self, game: int) -> bool:
        return game <= self.last_game and not any(game in games for games in self.called_off)

    @cached_property
    def games(self) -> int:
        """How many the run holds once it is complete."""
        return self.last_game - sum(map(len, self.called_off))

    def as_of(self, stage: int) -> "Plan":
        """With the bots and the games that it had up to that stage."""
        later = sum(len(update.entered) for update in self.updates[stage - 1 :])
        bots = self.bots[: len(self.bots) - later]
        return replace(self, bots=bots, updates=self.updates[: stage - 1])


class ScheduledGame(NamedTuple):
    id: int
    block: int
    bots: tuple[int, ...]


Job = list[ScheduledGame]
"""Games from different blocks with the same bots, which the same four processes can play."""


class ThinkTimes(StoredStruct, frozen=True, array_like=True):
    """One seat's turns in one game. Bucket b starts at 2^(b / BUCKETS_PER_DOUBLING) µs."""

    buckets: dict[int, int]
    total_us: int
    longest_us: int

    @classmethod
    def of(cls, times_s: Sequence[float]) -> "ThinkTimes":
        buckets = Counter(map(_bucket_of, times_s))
        return cls(dict(buckets), round(1e6 * sum(times_s)), round(1e6 * max(times_s, default=0)))


class StoredGame(StoredStruct, frozen=True, array_like=True):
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


class FinishedGame(Struct, frozen=True, array_like=True, tag=True):
    """A game on its way to the store, which need not decode it."""

    id: int
    block: int
    forfeits: int
    game: bytes
    logs: tuple[Log, ...]
    waits: tuple[tuple[int, float], ...] = ()
    """Each bot, with the seconds that the game waited for it. They are not stored."""

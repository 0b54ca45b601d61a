"""A run's plan: its bots and its stages.

These types are part of the stored format. docs/compatibility.md has its rules.
"""

from bisect import bisect
from collections import Counter
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from arena import __version__
from arena.common.faults import with_output
from arena.common.limits import Limits
from arena.hearts import shuffle
from arena.hearts.rules import Rules

STORE_FILE = "run.sqlite"
Audience = Literal["full", "public", "anonymous"]
ESTIMATOR = 5
"""The number of the current statistical method. `arena.stats.legacy` has the released ones."""
GAMES_PER_TABLE = 4
"""The games that the same four bots play on a block's shuffles. Their ids are adjacent."""


class StoredStruct(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base class of the types that are part of the stored format."""


class HandIn(StoredStruct, frozen=True):
    """The origin of an entry, as far as it is known."""

    id: str = ""
    """The owner's id in the system that the class was exported from."""
    source: str = ""
    submitted: str = ""
    """When it was handed in or else filed, in ISO 8601, with an offset if the zone is known."""
    late: bool | None = None
    entry: str = ""
    """The entry's permanent key on a competition's roster, which outlasts any change of name."""


class BotVersion(StoredStruct, frozen=True):
    """An entry as it was frozen for a run: one version of the bot of that name."""

    name: str
    folder: str
    """The version's name in the run's `bots` and `logs` folders."""
    hash: str
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    author: str = ""
    builtin: bool = False
    ranked: bool = True
    is_house: bool = False
    """Whether arena added the bot to fill a table."""
    remarks: tuple[str, ...] = ()
    """Notes on how arena interpreted the entry, where its bot.yaml leaves something open."""
    packages: tuple[str, ...] = ()
    """The bot's own Python packages, each as `name==version`."""
    unmet: tuple[str, ...] = ()
    """A sentence for each requirement that the bot did not get."""
    index_failed: bool = False
    """Whether requirements are `unmet` because this machine or its package index failed."""
    baseline: bool = False
    """Whether every entrant is measured against this bot."""
    hand_in: HandIn = HandIn()
    wheel_digests: tuple[str, ...] = ()
    """A digest of the index's files for each of `packages`. Earlier runs have none."""

    def as_skipped(
        self, reason: str, output: str = "", machine_fault: bool = False
    ) -> "SkippedEntry":
        details = self.author, self.hand_in, self.options
        return SkippedEntry(self.name, self.hash, reason, output, machine_fault, *details)

    def log_path(self, forfeited_game: int) -> str:
        """Return the path of a forfeited game's log, relative to the run's folder."""
        return f"logs/{self.folder}/game-{forfeited_game}.log"


class FileRecord(StoredStruct, frozen=True, array_like=True):
    """One file of a bot version. These records show which file of a changed copy differs."""

    path: bytes
    digest: bytes
    executable: bool
    link: bytes | None


class SkippedEntry(StoredStruct, frozen=True):
    name: str
    hash: str
    reason: str
    output: str = ""
    """The end of what the bot or its build printed."""
    machine_fault: bool = msgspec.field(default=False, name="hosts")
    """Whether something was missing on the machine, such as a compiler."""
    author: str = ""
    hand_in: HandIn = HandIn()
    options: dict[str, Any] = {}

    @property
    def full_reason(self) -> str:
        return with_output(self.reason, self.output)


class SandboxStatus(StoredStruct, frozen=True):
    """The result of testing a machine's sandbox before it played."""

    sandbox: str
    unsandboxed: str
    """The reason why there was no sandbox, if there was none."""
    gaps: dict[str, str]
    """For each guard (sandbox protection), the reason why it failed, or ""."""


class Stage(StoredStruct, frozen=True, kw_only=True):
    """A part of a run with one line-up and one seed. Blocks and games are numbered across stages.

    Bots are named by their index in `Plan.bots`.
    """

    number: int = 1
    started: str
    seed: str
    seed_drawn: bool | None = True
    """Whether arena drew the seed after the bots were frozen. None if that was not recorded."""
    secret: str = ""
    """The random value from which the seed was derived, if it follows from an earlier stage's."""
    entered: tuple[int, ...] = ()
    retired: tuple[int, ...] = ()
    """The replaced versions, and house bots that are no longer needed. Their games still count."""
    withdrawn: tuple[int, ...] = ()
    """Every version of the bots that were removed. Their tables count only if they are restored."""
    restored: tuple[int, ...] = ()
    """The withdrawn versions whose bot is back with the same files. Their tables count again."""
    groups: tuple[tuple[int, ...], ...] | None = None
    """The entrants that are seated together, in order. None means the format's own schedule."""
    first_block: int = 1
    block_count: int = 0
    first_game: int = 1
    game_count: int = 0
    games_each: int = 0
    """The fewest games that any active bot has once this stage is played."""
    called_off: tuple[tuple[int, int, int], ...] = ()
    """The games that the stage cancels, its own or earlier ones, as the arguments of `range`."""
    extended: bool = False
    """Whether the stage adds games that were asked for after results could be seen."""
    earlier_game_counts: tuple[int, ...] = ()
    """The stage's previous game counts, each changed after results were visible."""

    @property
    def blocks(self) -> range:
        return range(self.first_block, self.first_block + self.block_count)

    @property
    def games(self) -> range:
        return range(self.first_game, self.first_game + self.game_count)


class Plan(StoredStruct, frozen=True, dict=True):
    """Everything about a run but its games: its kind, its conditions, its bots and its stages."""

    name: str
    kind: str
    format: str
    rules: Rules
    limits: Limits
    bots: tuple[BotVersion, ...]
    """All versions, in the order of entering. Games and stages name them by index."""
    stages: tuple[Stage, ...]
    settings: dict[str, Any] = {}
    """The kind's own settings, which only the kind reads."""
    rank_by: str = "score"
    earlier_rank_by: tuple[str, ...] = ()
    """The previous values of `rank_by`, each changed after results were visible."""
    version: str = __version__
    shuffle_method: int = shuffle.METHOD
    shuffles_by_seat: bool = False
    """Whether each of a table's four games has its own shuffles, which makes them independent."""
    estimator: int = ESTIMATOR
    """The number of the method by which the release that played the run computed its figures."""
    unsandboxed: str = ""
    """The reason why games were played with no sandbox, if any were."""
    sandboxes: tuple[str, ...] = ()
    gaps: dict[str, str] = {}
    """For each guard, why it was not enforced in every game, or "". Empty if not recorded."""
    skipped: tuple[SkippedEntry, ...] = ()
    """The entries that could not play."""
    rejected: tuple[SkippedEntry, ...] = ()
    """The new versions that could not play. Each such bot keeps its previous version."""
    withdrawn: tuple[SkippedEntry, ...] = ()
    """The entries that were removed, before the run or by an update."""
    passed_over: tuple[str, ...] = ()
    """A warning for each skipped glob match that may have been meant as an entry."""
    sources: tuple[str, ...] = ()
    """The entries' paths from the config's folder, so that a sandbox can hide them."""
    is_open: bool = False
    """Whether an update has begun or changed the run. A config's seed is then ignored."""
    report: Audience = "full"
    pseudonyms: dict[str, str] = {}
    """Each bot's name on an anonymous page, by its real name."""

    def with_sandbox_status(self, status: SandboxStatus) -> "Plan":
        """Record one more machine's sandbox. A guard counts only if it worked on every machine."""
        return replace(
            self,
            unsandboxed=self.unsandboxed or status.unsandboxed,
            sandboxes=tuple(dict.fromkeys([*self.sandboxes, status.sandbox])),
            gaps={guard: gap or status.gaps.get(guard, "") for guard, gap in self.gaps.items()},
        )

    def with_last_stage(self, **changes: Any) -> "Plan":
        return replace(self, stages=(*self.stages[:-1], replace(self.stages[-1], **changes)))

    def as_of(self, stage: int) -> "Plan":
        """Return the plan with only the bots and games that it had up to that stage."""
        later = sum(len(each.entered) for each in self.stages[stage:])
        return replace(self, bots=self.bots[: len(self.bots) - later], stages=self.stages[:stage])

    @property
    def is_updated(self) -> bool:
        """Whether the run has more than one stage."""
        return len(self.stages) > 1

    @cached_property
    def field(self) -> range:
        """The indices of the bots that are only opponents."""
        opponents = [n for n, bot in enumerate(self.bots) if not bot.ranked]
        return range(opponents[0], opponents[-1] + 1) if opponents else range(0)

    @cached_property
    def removed(self) -> frozenset[int]:
        """The indices of the versions that were withdrawn and have not been restored."""
        removed: set[int] = set()
        for stage in self.stages:
            removed.difference_update(stage.restored)
            removed.update(stage.withdrawn)
        return frozenset(removed)

    @cached_property
    def restorable(self) -> list[int]:
        """The indices of the removed versions that were active until then, latest first."""
        return sorted(
            self.removed.difference(*(each.retired for each in self.stages)), reverse=True
        )

    def withdrawn_with(self, bot: int) -> list[int]:
        """List a removed version and the other versions of its bot that were removed with it."""
        removal = next(stage for stage in reversed(self.stages) if bot in stage.withdrawn)
        return [n for n in removal.withdrawn if self.bots[n].name == self.bots[bot].name]

    @cached_property
    def active(self) -> list[int]:
        """The indices of the versions that are in the standings."""
        gone = self.removed.union(*(stage.retired for stage in self.stages))
        return [n for n, bot in enumerate(self.bots) if bot.ranked and n not in gone]

    @property
    def entrants(self) -> int:
        return len(self.active)

    @property
    def playing(self) -> list[int]:
        """The indices of the active versions and the field. No two of them have the same name."""
        return [*self.active, *self.field]

    @property
    def names(self) -> list[str]:
        """The names of all bots, including the entries that were skipped or withdrawn."""
        absent = [each.name for each in (*self.skipped, *self.withdrawn)]
        return list(dict.fromkeys([*(bot.name for bot in self.bots), *absent]))

    @cached_property
    def versions(self) -> list[int]:
        """Each bot's version number among those of its name, from 1."""
        seen: Counter[str] = Counter()
        numbers = []
        for bot in self.bots:
            seen[bot.name] += 1
            numbers.append(seen[bot.name])
        return numbers

    def new_entrants(self, stage: Stage) -> list[int]:
        """List the bots that entered in a stage, without the field."""
        return [bot for bot in stage.entered if self.bots[bot].ranked]

    @cached_property
    def games_per_block(self) -> int:
        """The size of a block of the format's own schedule. With a field, it has all entrants."""
        return GAMES_PER_TABLE * (len(self.new_entrants(self.stages[0])) if self.field else 1)

    def shuffles_of(self, game: int, block: int) -> int:
        """Return the number from which a game's shuffles and its bots' seeds are derived."""
        if not self.shuffles_by_seat:
            return block
        return GAMES_PER_TABLE * (block - 1) + (game - 1) % GAMES_PER_TABLE + 1

    def stage_of(self, block: int) -> Stage:
        return self.stages[bisect(self.stages, block, key=lambda stage: stage.first_block) - 1]

    @cached_property
    def last_game(self) -> int:
        return self.stages[-1].games.stop - 1

    @cached_property
    def called_off(self) -> list[range]:
        """The games that have an id but are not played."""
        return [range(*games) for stage in self.stages for games in stage.called_off]

    def has_game(self, game: int) -> bool:
        return game <= self.last_game and not any(game in games for games in self.called_off)

    @cached_property
    def games(self) -> int:
        """The number of games that the run has once it is complete."""
        return self.last_game - sum(map(len, self.called_off))

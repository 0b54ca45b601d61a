"""What a config says, in parts that can be used alone. docs/config.md lists its keys."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from arena.common.errors import InputError
from arena.common.limits import Limits
from arena.entries.entry import Entry
from arena.hearts.rules import Rules
from arena.scheduling import ROUND_ROBIN
from arena.scheduling.format import Format
from arena.store.plan import Audience, SkippedEntry

MAX_GAMES_PER_BOT = 10_000_000
MAX_WORKERS = 1024
MAX_SEED_CHARACTERS = 1000
MAX_UPLOAD_MB = 256
RANKINGS = ("score", "win_rate", "points")


@dataclass(frozen=True)
class Conditions:
    """What every bot plays under. They are stored with a run, and can't change in it."""

    rules: Rules = Rules()
    limits: Limits = Limits()


@dataclass(frozen=True)
class MachineConfig:
    """How the computer runs bots. This may change while a run goes on."""

    sandbox: str = "auto"
    mounts: tuple[Path, ...] = ()
    python: str | None = None
    workers: int | None = None
    package_index: str | None = None
    borrowed: bool = False
    """True of somebody else's settings, whose programs may run only in a sandbox."""
    offers_trust: bool = False
    """True if the command has --trust, so that a refusal may advise it."""


@dataclass(frozen=True)
class ExecutionConfig:
    """All that it takes to run a bot, in a tournament or outside one."""

    conditions: Conditions = Conditions()
    machine: MachineConfig = MachineConfig()
    file: Path | None = None
    """The config that it came from."""
    warnings: tuple[str, ...] = ()
    elsewhere: bool = False
    """True if it was read for games outside its competition."""

    @property
    def base(self) -> Path:
        """Where relative paths start."""
        return self.file.parent if self.file else Path.cwd()

    def with_workers(self, workers: int | None) -> Self:
        workers = _within(workers, "workers", MAX_WORKERS) or self.machine.workers
        return replace(self, machine=replace(self.machine, workers=workers))

    def with_sandbox(self, sandbox: str) -> Self:
        return replace(self, machine=replace(self.machine, sandbox=sandbox))

    def borrowed(self) -> Self:
        return replace(self, machine=replace(self.machine, borrowed=True))

    def trusting(self, trust: bool = True) -> Self:
        """For one's own bots, on a machine that may have no sandbox. `trust` is the flag."""
        if self.machine.sandbox != "required":
            return self
        if not trust:
            return replace(self, machine=replace(self.machine, offers_trust=True))
        return self.with_sandbox("auto")


@dataclass(frozen=True)
class SubmissionTerms:
    """Until when entrants may hand in, and how much. These may change at any time."""

    deadline: datetime | None = None
    submissions_per_day: int = 5
    upload_mb: int = 64
    stored_mb: int = 1024

    def on_the_clock(self, moment: datetime) -> datetime:
        """In the deadline's zone, so that the two can be compared at a glance."""
        return moment.astimezone(self.deadline.tzinfo if self.deadline else None)


@dataclass(frozen=True)
class FinalConfig:
    """The best of an earlier run, who join the bots once that run has been ranked."""

    run: Path
    top: int
    among: frozenset[str] | None = None
    """The names of those who can go through, if not all can."""


@dataclass(frozen=True)
class LineUp:
    """Who plays."""

    bots: tuple[Entry, ...]
    field: tuple[Entry, ...] = ()
    in_order: bool = False
    """True where the order of `bots` means something, as NEW before OLD does."""
    final: FinalConfig | None = None
    passed_over: tuple[str, ...] = ()
    """A sentence for each file that a glob matched, and that may have been meant as an entry."""
    earlier_sources: tuple[str, ...] = ()
    """Where the entries came from in the run that a final is of."""
    renamed: tuple[str, ...] = ()
    """A sentence for each bot whose name another has too."""
    withdrawn: tuple[SkippedEntry, ...] = ()

    @property
    def everyone(self) -> tuple[Entry, ...]:
        return *self.bots, *self.field


@dataclass(frozen=True)
class Config:
    name: str
    execution: ExecutionConfig
    line_up: LineUp | None
    """None if it was left unread, as it is for a run that goes on with the bots that it has."""
    format: Format = ROUND_ROBIN
    games_per_bot: int | None = None
    rank_by: str = "score"
    seed: str | None = None
    report: Audience | None = None
    terms: SubmissionTerms = SubmissionTerms()
    stated: frozenset[str] = frozenset()
    """The keys that the file gives, with those under `rules` and `limits`."""

    def overridden(self, workers: int | None, games: int | None, seed: str | int | None) -> Self:
        return replace(
            self,
            execution=self.execution.with_workers(workers),
            games_per_bot=_within(games, "games", MAX_GAMES_PER_BOT) or self.games_per_bot,
            seed=seed_text(seed) or self.seed,
        )


def seed_text(seed: str | int | None) -> str | None:
    """A seed from the command line or the API."""
    if seed is None:
        return None
    text = str(seed)
    if not (text and text.isprintable() and len(text) <= MAX_SEED_CHARACTERS):
        raise InputError(f"The seed must be text of 1 to {MAX_SEED_CHARACTERS} characters.")
    return text


def _within(value: int | None, what: str, most: int) -> int | None:
    if value is not None and not 1 <= value <= most:
        raise InputError(f"The number of {what} must be from 1 to {most:,}, not {value}.")
    return value

"""Define the config's dataclasses, each usable on its own. docs/config.md lists the keys."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from arena.common.errors import InputError
from arena.common.limits import Limits
from arena.entries.entry import Entry
from arena.hearts.rules import Rules
from arena.scheduling import ROUND_ROBIN
from arena.scheduling.format import Format
from arena.store.plan import Audience, Plan, SkippedEntry

MAX_GAMES_PER_BOT = 10_000_000
MAX_WORKERS = 1024
MAX_SEED_CHARACTERS = 1000
MAX_UPLOAD_MB = 256
RANKINGS = ("score", "win_rate", "points")


@dataclass(frozen=True)
class Conditions:
    """The rules and limits of a run. They are stored with it, and can't change."""

    rules: Rules = Rules()
    limits: Limits = Limits()


@dataclass(frozen=True)
class MachineConfig:
    """The settings for how this machine runs bots. They may change during a run."""

    sandbox: str = "auto"
    mounts: tuple[Path, ...] = ()
    python: str | None = None
    workers: int | None = None
    package_index: str | None = None
    is_untrusted: bool = False
    """Whether these are somebody else's settings, whose programs may run only in a sandbox."""
    offers_trust: bool = False
    """Whether the command has --trust, so that an error may advise it."""


@dataclass(frozen=True)
class ExecutionConfig:
    """The settings that are needed to run a bot, in a tournament or outside one."""

    conditions: Conditions = Conditions()
    machine: MachineConfig = MachineConfig()
    file: Path | None = None
    """The config file that the settings came from."""
    warnings: tuple[str, ...] = ()
    on_other_machine: bool = False
    """Whether the config was read for games outside its competition, perhaps on another machine."""

    @property
    def base(self) -> Path:
        """The base folder for relative paths."""
        return self.file.parent if self.file else Path.cwd()

    def with_workers(self, workers: int | None) -> Self:
        workers = _check_count(workers, "workers", MAX_WORKERS) or self.machine.workers
        return replace(self, machine=replace(self.machine, workers=workers))

    def with_sandbox(self, sandbox: str) -> Self:
        return replace(self, machine=replace(self.machine, sandbox=sandbox))

    def as_untrusted(self) -> Self:
        return replace(self, machine=replace(self.machine, is_untrusted=True))

    def with_trust(self, trust: bool = True) -> Self:
        """Apply --trust, which lets one's own bots run on a machine that has no sandbox."""
        if self.machine.sandbox != "required":
            return self
        if not trust:
            return replace(self, machine=replace(self.machine, offers_trust=True))
        return self.with_sandbox("auto")


@dataclass(frozen=True)
class SubmissionTerms:
    """The deadline and the limits for uploads. They may change at any time."""

    deadline: datetime | None = None
    submissions_per_day: int = 5
    upload_mb: int = 64
    stored_mb: int = 1024

    def in_deadline_zone(self, moment: datetime) -> datetime:
        """Convert a time to the deadline's zone, so that the two are easy to compare."""
        return moment.astimezone(self.deadline.tzinfo if self.deadline else None)


@dataclass(frozen=True)
class FinalConfig:
    """The settings of a final, which takes the `top` bots of an earlier run."""

    run: Path
    top: int
    among: frozenset[str] | None = None
    """The names of the bots that can qualify, or None if all can."""


@dataclass(frozen=True)
class LineUp:
    """The entries that are to play in a run."""

    bots: tuple[Entry, ...]
    field: tuple[Entry, ...] = ()
    in_order: bool = False
    """Whether the order of `bots` matters, as in a comparison or a race."""
    final: FinalConfig | None = None
    passed_over: tuple[str, ...] = ()
    """A warning for each skipped glob match that may have been meant as an entry."""
    earlier_sources: tuple[str, ...] = ()
    """The paths of the entries in the run that a final follows."""
    renamed: tuple[str, ...] = ()
    """A warning for each bot that was renamed because of a name clash."""
    withdrawn: tuple[SkippedEntry, ...] = ()
    marks: tuple[tuple[Entry, float], ...] = ()
    """The reference bots of a grading run, each with its mark. They play in no other run."""

    @property
    def everyone(self) -> tuple[Entry, ...]:
        return *self.bots, *self.field


@dataclass(frozen=True)
class Config:
    name: str
    execution: ExecutionConfig
    line_up: LineUp | None
    """The bots, or None if they were not read because the run keeps the ones that it has."""
    format: Format = ROUND_ROBIN
    games_per_bot: int | None = None
    rank_by: str = "score"
    seed: str | None = None
    report: Audience | None = None
    terms: SubmissionTerms = SubmissionTerms()
    stated: frozenset[str] = frozenset()
    """The keys that the file sets explicitly, including those under `rules` and `limits`."""

    def with_overrides(
        self, workers: int | None, games: int | None, seed: str | int | None
    ) -> Self:
        return replace(
            self,
            execution=self.execution.with_workers(workers),
            games_per_bot=_check_count(games, "games", MAX_GAMES_PER_BOT) or self.games_per_bot,
            seed=seed_text(seed) or self.seed,
        )

    def describe_changes(self, plan: Plan, settings: dict[str, Any] | None = None) -> list[str]:
        """Describe how the format, rules, limits and kind's `settings` differ from the plan's."""
        rules, limits = self.execution.conditions.rules, self.execution.conditions.limits
        old = {"format": plan.format} | plan.rules._asdict() | plan.limits._asdict() | plan.settings
        new = {"format": self.format.name} | rules._asdict() | limits._asdict() | (settings or {})
        return [f"{k} was {old.get(k)} and is now {v}" for k, v in new.items() if old.get(k) != v]


def seed_text(seed: str | int | None) -> str | None:
    """Check a seed from the command line or the API, and return it as text."""
    if seed is None:
        return None
    text = str(seed)
    if not (text and text.isprintable() and len(text) <= MAX_SEED_CHARACTERS):
        raise InputError(f"The seed must be text of 1 to {MAX_SEED_CHARACTERS} characters.")
    return text


def _check_count(value: int | None, what: str, maximum: int) -> int | None:
    if value is not None and not 1 <= value <= maximum:
        raise InputError(f"The number of {what} must be from 1 to {maximum:,}, not {value}.")
    return value

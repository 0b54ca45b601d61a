"""The interface between a kind of run and the runner, the report and `verify`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import msgspec
import pandas as pd

from arena.common.errors import InputError, later_release_error
from arena.common.progress import Progress
from arena.report import stage_cache
from arena.report.profiles import Profile
from arena.report.verdict import Verdict, describe_rejection
from arena.runs import verify_stages
from arena.runs.results import Run
from arena.scheduling.format import Format
from arena.stats.analysis import Analysis
from arena.store.decoding import Decoder, Unknown
from arena.store.games import FinishedGame, StoredGame
from arena.store.plan import Plan, SkippedEntry, Stage
from arena.store.run_database import RunStore

_Analysis = TypeVar("_Analysis", bound=Analysis)
_Settings = TypeVar("_Settings")
Stages = tuple[Stage, ...]
Batches = Iterable[list[FinishedGame]]
"""The games of a run as they are stored, a few at a time and in any order."""


class Kind(ABC, Generic[_Analysis]):
    """A kind of run. It plans the games, analyses them and words the verdict.

    An instance holds the settings that are stored with the run, and the requested length.
    """

    name: ClassVar[str]
    """The name that is stored in the plan, and used in messages."""
    stops_early: ClassVar[bool] = False
    """Whether the run may end before its planned games are played.

    Such a run gives each seat its own shuffles, so that its test can count every game.
    """
    has_standings: ClassVar[bool] = True
    """Whether the run ranks all its bots, so that a final can take the best."""
    needs_an_entrant: ClassVar[bool] = True
    """Whether the run is refused if no entrant's bot can play."""
    result_type: ClassVar[type[Run]] = Run
    """The class of the object that the API returns and the terminal shows."""

    @classmethod
    @abstractmethod
    def from_plan(cls, plan: Plan) -> Self:
        """Read the kind's settings from a stored plan."""

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that are stored in the plan, as JSON values. They can't change in a run."""
        return {}

    @property
    def adjustable_settings(self) -> dict[str, Any]:
        """More settings that are stored in the plan. They affect no game, so they may change."""
        return {}

    @abstractmethod
    def count_blocks(self, format: Format, entrants: int) -> int:
        """Return the number of blocks that a new run begins with."""

    @abstractmethod
    def plan_stages(
        self, plan: Plan, store: RunStore, batches: Batches, progress: Progress
    ) -> Iterator[Stages]:
        """Yield the run's stages whenever the stored games, and then the `batches`, change them.

        A kind may add a stage, resize the last one or cancel games. Play ends when this returns.
        Before play, the runner calls it with no batches and takes the last stages that it yields.
        To seat only some bots, give a stage its own `groups`, and override `verify_plan`. Do not
        retire the others: that changes the line-up, and the config would no longer match the run.
        """

    def warn_about_plan(self, plan: Plan, progress: Progress) -> None:
        """Report any notes and warnings about the plan before play starts."""

    def describe_absent(self, plan: Plan) -> Iterator[str]:
        """Yield a warning for each entry or new version that the run goes on without."""
        for each in plan.skipped:
            yield f"{each.name} is left out: {each.full_reason}"
        for each in plan.rejected:
            yield f"{describe_rejection(plan, each)}: {each.full_reason}"

    def describe_broken(self, broken: Sequence[SkippedEntry], first: str) -> list[str]:
        """Explain why these bots can't play. `first` is the name of the line-up's first bot."""
        in_order = sorted(broken, key=lambda each: each.name)
        return [f"{each.name}: {each.full_reason}" for each in in_order]

    @abstractmethod
    def analyse(self, plan: Plan, games: Iterable[StoredGame]) -> _Analysis:
        """Compute the run's figures from its games, which come in the order of their ids."""

    def analyse_cached(self, store: RunStore, memory: stage_cache.MemoryCache) -> _Analysis:
        """Return the same as `analyse`, reusing earlier work where the kind can."""
        return self.analyse(store.plan, store.games())

    @abstractmethod
    def verdict(self, analysis: _Analysis) -> Verdict: ...

    @abstractmethod
    def tables(self, analysis: _Analysis) -> dict[str, pd.DataFrame]:
        """Return the run's CSV tables, by file name without `.csv`."""

    @abstractmethod
    def page(self, store: RunStore, analysis: _Analysis, profiles: list[Profile]) -> str:
        """Render report.html."""

    def extra_files(
        self, store: RunStore, analysis: _Analysis, result: Run, profiles: list[Profile]
    ) -> Iterable[Callable[[], None]]:
        """Return functions that each write a file or folder beside the tables and the page."""
        return ()

    def result(self, folder: Path, analysis: _Analysis) -> Run:
        return self.result_type(folder, analysis, self.verdict(analysis), self.tables(analysis))

    def verify_plan(self, plan: Plan, stored: bytearray) -> Iterator[str]:
        """Yield a sentence for each stage that arena would not have planned like this."""
        return verify_stages.problems(plan, stored)

    def verify_decisions(self, plan: Plan, games: Iterable[StoredGame]) -> Iterable[str]:
        """Return a message for each decision in the plan that these valid games do not support."""
        return ()


def read_settings(plan: Plan, settings_type: type[_Settings]) -> _Settings:
    try:
        return Decoder(settings_type, msgspec.json)(msgspec.json.encode(plan.settings))
    except Unknown:
        raise later_release_error(f"The run {plan.name}") from None
    except msgspec.ValidationError:
        raise invalid_plan(plan) from None


def invalid_plan(plan: Plan) -> InputError:
    return InputError(
        f"The run {plan.name} lacks what a {plan.kind} needs. arena did not write that, and will "
        "not use this run. Ask for an unchanged copy."
    )

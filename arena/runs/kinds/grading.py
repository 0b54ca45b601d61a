"""A grading run, as `arena grades` plays it: a gauntlet whose points a deal become marks."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd
from msgspec.structs import replace

from arena.common.progress import Progress
from arena.common.text import count, join_words, safe_name
from arena.report import csv_files, feedback, marks_feedback
from arena.report.entrants_table import describe_failure
from arena.report.html import page
from arena.report.html.axis import Axis
from arena.report.marks_table import MarkRow, Marks
from arena.report.profiles import Profile, build_profiles
from arena.report.verdict import Verdict, common_cautions, forfeit_cautions
from arena.runs.kinds.base import invalid_plan, read_settings
from arena.runs.kinds.tournament import TournamentKind
from arena.runs.results import Run, Table
from arena.scheduling import schedule
from arena.scheduling.format import Format
from arena.stats.analysis import Analysis
from arena.store.plan import Plan, StoredStruct
from arena.store.run_database import RunStore

DEFAULT_GAMES = 360
"""The games for each bot. They hold a mark to about 3 of 100 each way, even for a late hand-in."""
_WIDE_SHARE = 0.04
"""An interval is worth a caution if it reaches further than this share of the highest mark."""


class _Settings(StoredStruct, frozen=True):
    marks: dict[str, float]


class Grading(Run):
    """A grading run. `tables["marks"]` has a row for each entry and each bot under `marks`."""

    def _add_attributes(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.plan = analysis.plan
        self.skipped, self.rejected = self.skipped | self.rejected, {}
        self.marks = Marks(analysis, GradingKind.from_plan(analysis.plan).marks)

    @cached_property
    def feedback(self) -> dict[str, str]:
        """The text that explains each entry's mark, by the entry's name."""
        profiles = build_profiles(self._analysis)
        return marks_feedback.compose_all(self.folder, self._analysis, self.marks, profiles)

    def overview(self) -> Iterator[str | Table]:
        shown, scale = self.marks.format, self.marks.scale
        lines = [["bot", "pts/deal", "mark", "95% interval", "status"]]
        for row in self.marks.entrants:
            points = "-" if math.isnan(row.points_per_deal) else f"{row.points_per_deal:.2f}"
            span = f"{shown(row.mark_low)} to {shown(row.mark_high)}" * (row.status == "graded")
            forfeits = f", {count(row.forfeits, 'forfeit')}" * bool(row.forfeits)
            lines.append([row.bot, points, shown(row.mark), span, row.status + forfeits])
        steps = [
            f"{step.mark:g} for {step.points:.2f} ({self.plan.bots[step.bot].name})"
            for step in (scale.steps if scale else ())
            if step.bot is not None
        ]
        yield Table(lines, [0, 4], [f"Marks by points a deal: {', '.join(steps)}."] * bool(steps))


@dataclass(frozen=True)
class GradingKind(TournamentKind):
    """A gauntlet that is always updated, so that only a new or changed entry plays."""

    name = "grading run"
    has_standings = False
    needs_an_entrant = False
    result_type = Grading
    marks: Mapping[str, float] = field(default_factory=dict)
    """The mark of each reference bot, by its name. These bots are the run's baselines."""

    @classmethod
    def from_plan(cls, plan: Plan) -> Self:
        marks = read_settings(plan, _Settings).marks
        known = {*(plan.bots[n].name for n in plan.active), *(each.name for each in plan.skipped)}
        is_valid = marks.keys() <= known and max(marks.values(), default=0) > 0
        if not (plan.field and is_valid):
            raise invalid_plan(plan)
        return cls(marks=marks)

    @property
    def adjustable_settings(self) -> dict[str, Any]:
        return {"marks": dict(self.marks)}

    def count_blocks(self, format: Format, entrants: int) -> int:
        return schedule.blocks_for(format, entrants, self.games_per_bot or DEFAULT_GAMES)

    def warn_about_plan(self, plan: Plan, progress: Progress) -> None:
        self._explain_length(plan, progress)

    def describe_absent(self, plan: Plan) -> Iterator[str]:
        for each in _without_fallback(plan).skipped:
            consequence = "on this machine, so it has no mark yet" if each.machine_fault else ""
            yield f"{each.name} can't play {consequence}".strip() + f": {describe_failure(each)}"

    def verdict(self, analysis: Analysis) -> Verdict:
        marks, plan = Marks(analysis, self.marks), analysis.plan
        references = [n for n in plan.active if plan.bots[n].baseline]
        cautions = [*forfeit_cautions(analysis, references), *common_cautions(analysis)]
        if not marks.scale:
            return Verdict(f"There are no marks. {marks.problem}", cautions)
        graded = [row for row in marks.entrants if row.status == "graded"]
        if graded and _reach(graded) > _WIDE_SHARE * marks.scale.top:
            cautions.append(
                f"Luck could move a mark by up to {marks.format(_reach(graded))}. To halve that, "
                f"play {4 * schedule.games_per_bot(plan)} games a bot (--games, or games_per_bot)."
            )
        return Verdict(_summarise(marks, graded), cautions)

    def tables(self, analysis: Analysis) -> dict[str, pd.DataFrame]:
        marks = {"marks": Marks(analysis, self.marks).table()} if analysis.complete else {}
        return marks | csv_files.common_tables(analysis)

    def page(self, store: RunStore, analysis: Analysis, profiles: list[Profile]) -> str:
        marks = Marks(analysis, self.marks)
        context = {
            "plan": _without_fallback(analysis.plan),
            "marks": marks,
            "mark_axis": Axis.around([0, *self.marks.values()]),
            "opponents": marks_feedback.describe_field(analysis.plan),
        }
        verdict = self.verdict(analysis)
        return page.render_run("grading.html", store, analysis, profiles, verdict, context)

    def extra_files(
        self, store: RunStore, analysis: Analysis, result: Run, profiles: list[Profile]
    ) -> Iterable[Callable[[], None]]:
        assert isinstance(result, Grading)
        marked = {row.bot for row in result.marks.entrants if row.games and row.has_mark}
        with_games = [each for each in profiles if each.bot.name in marked]
        # The teacher hands these folders out by their names, so they follow the roster's.
        taken: set[str] = set()
        folders = {name: safe_name(name, taken) for name in result.feedback}
        yield partial(feedback.clear_other_folders, store.folder, folders.values())
        yield from feedback.build_writers(
            store, result.tables, with_games, result.feedback, folders
        )


def _without_fallback(plan: Plan) -> Plan:
    """Count a new version that can't play as a broken entry. The one before it does not stand."""
    return replace(plan, skipped=(*plan.skipped, *plan.rejected), rejected=())


def _reach(rows: list[MarkRow]) -> float:
    """Return half the width of the widest interval."""
    return max(row.mark_high - row.mark_low for row in rows) / 2


def _summarise(marks: Marks, graded: list[MarkRow]) -> str:
    sentences = []
    if graded:
        values = [row.mark for row in graded]
        low, middle, high = (marks.format(each(values)) for each in (min, statistics.median, max))
        spread = f"marks from {low} to {high}, with a median of {middle}"
        sentences.append(
            f"{count(len(graded), 'bot')} earned {f'a mark of {low}' if low == high else spread}. "
            f"The widest 95% interval reaches {marks.format(_reach(graded))} each way."
        )
    for status, what in (
        ("broken", "A mark of 0, since the bot can't play"),
        ("not graded", "No mark yet"),
    ):
        if names := [row.bot for row in marks.entrants if row.status == status]:
            sentences.append(f"{what}: {join_words(names)}.")
    return " ".join(sentences) or "Nobody's bot is in this run."

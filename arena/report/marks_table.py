"""Work out each entry's mark in a grading run, or the reason why it has none."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import pandas as pd

from arena.common.text import count
from arena.report import formatting
from arena.report.entrants_table import describe_failure
from arena.stats.analysis import Analysis
from arena.stats.marks import Scale
from arena.store.plan import BotVersion, SkippedEntry

Status = Literal["graded", "broken", "not graded", "reference"]


class MarkRow(NamedTuple):
    """A row of marks.csv."""

    bot: str
    status: Status
    reason: str
    hash: str
    entry: str
    """The entry's key on the roster."""
    games: int = 0
    forfeits: int = 0
    points_per_deal: float = math.nan
    mark: float = math.nan
    mark_low: float = math.nan
    mark_high: float = math.nan

    @property
    def has_mark(self) -> bool:
        return not math.isnan(self.mark)


class Marks:
    """The marks of a grading run. `references` has each reference bot's mark, by its name."""

    def __init__(self, analysis: Analysis, references: Mapping[str, float]) -> None:
        self._analysis, self._references, plan = analysis, references, analysis.plan
        self._games = analysis.counted.by_bot(1, len(plan.bots)).astype(int)
        self._active = {plan.bots[n].name: n for n in plan.active}
        self.scale: Scale | None = None
        self.problem = self._build_scale()
        """Why there is no scale, and so no bot that plays has a mark."""
        failed = {each.name: each for each in (*plan.skipped, *plan.rejected)}
        rows = [self._played_row(n) for name, n in self._active.items() if name not in failed]
        rows += [self._failed_row(each) for each in failed.values()]
        self.rows = sorted(rows, key=lambda row: row.bot.casefold())

    @property
    def entrants(self) -> list[MarkRow]:
        return [row for row in self.rows if row.bot not in self._references]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=list(MarkRow._fields))

    def format(self, mark: float) -> str:
        return "-" if math.isnan(mark) else f"{mark:.{self.scale.decimals if self.scale else 0}f}"

    def _build_scale(self) -> str:
        """Set `scale`, or return the reason why there can be none."""
        plan = self._analysis.plan
        for each in (*plan.skipped, *plan.rejected):
            if each.name in self._references:
                return (
                    f"Fix the reference bot {each.name}, which can't play: {describe_failure(each)}"
                )
        if not self._analysis.complete:
            return "The run is unfinished. The command that began it plays the rest."
        bots = {self._active[name]: mark for name, mark in self._references.items()}
        scale = Scale(self._analysis.fits.strengths["points"], bots)
        if not (disorder := scale.find_disorder()):
            self.scale = scale
            return ""
        low, high = (
            f"{'the worst possible bot' if step.bot is None else plan.bots[step.bot].name} "
            f"({step.points:.2f} points a deal)"
            for step in disorder
        )
        return (
            f"In the config's marks, {high} has a higher mark than {low}, but played no better. If "
            "that is luck, play more games. If not, swap their marks or take one out."
        )

    def _played_row(self, index: int) -> MarkRow:
        bot, games, scale = self._analysis.plan.bots[index], int(self._games[index]), self.scale
        faults = self._analysis.faults_by_bot.get(index, [])
        row = _start_row(bot, "not graded", self.problem)._replace(
            games=games, forfeits=len(faults)
        )
        if not scale:
            return row
        if bot.name in self._references:
            mark = self._references[bot.name]
            return row._replace(status="reference", points_per_deal=scale.points(index), mark=mark)
        counted = self._find_first_grading(index)
        row = row._replace(points_per_deal=scale.points(counted), mark=scale.mark(counted))
        reasons = [*self._describe_earlier_marks(bot.name, index)]
        reasons += ["These files were graded before, and keep that mark."] * (counted != index)
        if faults:
            first = " ".join(formatting.brief_message(faults[0][1]).splitlines())
            reasons.insert(
                0, f"It forfeited {len(faults):,} of {count(games, 'game')}. First: {first}"
            )
        if len(faults) == games and not row.mark:
            return row._replace(status="broken", reason=" ".join(reasons), mark_low=0, mark_high=0)
        low, high = scale.bounds(counted)
        return row._replace(status="graded", reason=" ".join(reasons), mark_low=low, mark_high=high)

    def _find_first_grading(self, index: int) -> int:
        """Return the first version with these files and as many games, so a return buys no luck."""
        bots, games = self._analysis.plan.bots, self._games
        keys = [(bot.name, bot.hash, bot.options) for bot in bots]
        return next(
            n for n, key in enumerate(keys) if key == keys[index] and games[n] >= games[index]
        )

    def _failed_row(self, entry: SkippedEntry) -> MarkRow:
        """Give 0 to an entry that can't play, unless this machine is at fault."""
        if entry.machine_fault:
            return _start_row(entry, "not graded", describe_failure(entry))
        reason = " ".join([describe_failure(entry), *self._describe_earlier_marks(entry.name)])
        return _start_row(entry, "broken", reason)._replace(mark=0.0, mark_low=0.0, mark_high=0.0)

    def _describe_earlier_marks(self, name: str, current: int | None = None) -> Iterator[str]:
        """Yield a sentence with the marks of replaced versions, so that a second try is seen."""
        plan, scale = self._analysis.plan, self.scale
        due = {bot: stage.games_each for stage in plan.stages for bot in stage.entered}
        earlier = [n for n, bot in enumerate(plan.bots) if bot.name == name and n != current]
        if scale and (earlier := [n for n in earlier if self._games[n] >= due[n]]):
            marks = ", then ".join(
                self.format(scale.mark(self._find_first_grading(n))) for n in earlier[-5:]
            )
            yield f"Before this hand-in, the mark was {marks}."


def _start_row(bot: BotVersion | SkippedEntry, status: Status, reason: str) -> MarkRow:
    return MarkRow(bot.name, status, reason, bot.hash, bot.hand_in.entry)

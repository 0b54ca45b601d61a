"""What the API gives back for a run, a comparison and a race."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from arena.report import candidates, csv_files, export, verdict
from arena.report.decisions import decisions_in
from arena.stats import comparison
from arena.stats.analysis import Analysis, PairedAnalysis, RaceAnalysis
from arena.stats.sequential import Estimate


class Run:
    """A stored run. Its tables are the CSV files of the same names, unrounded."""

    def __init__(self, folder: Path, analysis: Analysis) -> None:
        self.folder = folder
        self.name = analysis.plan.name
        self.complete = analysis.complete
        self.summary = verdict.summary(analysis)
        self.cautions = verdict.cautions(analysis)
        self.rank_by = analysis.plan.rank_by
        self.skipped = {each.name: each.full_reason for each in analysis.plan.skipped}
        self.rejected = {each.name: each.full_reason for each in analysis.plan.rejected}
        tables = csv_files.tables(analysis)
        self.standings = tables.get("standings", pd.DataFrame())
        self.games = tables["games"]
        self.head_to_head = tables["head_to_head"]
        self.stats = tables["stats"]
        self.faults = tables["faults"]
        self.timing = tables["timing"]
        self.entrants = tables.get("entrants", pd.DataFrame())
        self.differences = tables.get("differences", pd.DataFrame())
        self.versions = tables.get("versions", pd.DataFrame())

    def records(self) -> Iterator[dict[str, Any]]:
        """Every game, as `arena export` prints it."""
        return export.games_in(self.folder)

    def decisions(self, bot: str | None = None) -> Iterator[dict[str, Any]]:
        """Every decision, or one bot's, as `arena export --decisions` prints it."""
        return decisions_in(self.folder, bot)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}: {self.summary}>"


class Comparison(Run):
    """A run with a verdict. A positive difference means that NEW is better, on every metric."""

    def __init__(self, folder: Path, analysis: PairedAnalysis) -> None:
        super().__init__(folder, analysis)
        self._pairing = analysis.pairing
        self.new, self.old = (bot.name for bot in analysis.plan.bots[:2])
        self.new_options, self.old_options = (bot.options for bot in analysis.plan.bots[:2])
        self.seed = analysis.plan.seed
        self.metric, self.margin = self._pairing.question.metric, self._pairing.question.margin
        self.verdict = self._pairing.decision()[0]
        estimate = self._pairing.estimate(self.metric)
        self.difference, self.low, self.high = estimate.difference, estimate.low, estimate.high
        self.games_played = len(analysis.stored.id)
        self.swings = pd.DataFrame(self._pairing.swings, columns=list(comparison.Swing._fields))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """`difference`, `low`, `high` and `standard_error`, indexed by metric."""
        return _by_metric(self._pairing.estimate)


class Race(Run):
    """A run with a winner. While it is `undecided`, that is the leader."""

    def __init__(self, folder: Path, analysis: RaceAnalysis) -> None:
        super().__init__(folder, analysis)
        plan, racing = analysis.plan, analysis.racing
        self.verdict, self.seed = racing.verdict, plan.seed
        self.metric, self.margin = racing.question.metric, racing.question.margin
        self.winner, self.options = plan.bots[racing.leader].name, plan.bots[racing.leader].options
        self.first, self.tried = plan.bots[0].name, racing.heats.tried
        self.games_played = len(analysis.stored.id)
        self.confirming_games = racing.confirming_games
        self.candidates = candidates.table(plan, racing)
        self.metrics = _by_metric(racing.gain)
        gain = racing.gain(self.metric)
        self.gain = gain.difference if gain else None
        self.low = gain.low if gain else None
        self.high = gain.high if gain else None


def of(folder: Path, analysis: Analysis) -> Run:
    if isinstance(analysis, RaceAnalysis):
        return Race(folder, analysis)
    if isinstance(analysis, PairedAnalysis):
        return Comparison(folder, analysis)
    return Run(folder, analysis)


def _by_metric(estimate: Callable[[str], Estimate | None]) -> pd.DataFrame:
    found = {metric: asdict(each) for metric in comparison.METRICS if (each := estimate(metric))}
    index, columns = pd.Index(found, name="metric"), [each.name for each in fields(Estimate)]
    return pd.DataFrame(list(found.values()), index=index, columns=columns, dtype=float)

"""The result of a run, as the API returns it and the terminal shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from arena.report import export
from arena.report.formatting import METRIC_LABELS, figure, rank, ranks, span
from arena.report.training_data import read_decisions
from arena.report.verdict import Verdict
from arena.stats.analysis import Analysis
from arena.stats.outcomes import METRICS
from arena.stats.sequential import Estimate

_HEADINGS = {"score": "score", "win_rate": "wins", "points": "pts/deal"}


class Table(NamedTuple):
    """A table for the terminal."""

    lines: list[list[str]]
    """The headings, and then the rows."""
    text_columns: Sequence[int]
    notes: Sequence[str] = ()
    file: Path | None = None
    """The file that has the whole table, if a terminal may shorten it."""


class Run:
    """A stored run. Its tables are the CSV files of the same names, unrounded."""

    def __init__(
        self, folder: Path, analysis: Analysis, verdict: Verdict, tables: dict[str, pd.DataFrame]
    ) -> None:
        self.folder = folder
        self.name = analysis.plan.name
        self.complete = analysis.complete
        self.summary, self.cautions = verdict
        self.rank_by = analysis.plan.rank_by
        self.skipped = {each.name: each.full_reason for each in analysis.plan.skipped}
        self.rejected = {each.name: each.full_reason for each in analysis.plan.rejected}
        self.tables = tables
        self.standings = tables.get("standings", pd.DataFrame())
        self.games = tables["games"]
        self.head_to_head = tables["head_to_head"]
        self.stats = tables["stats"]
        self.faults = tables["faults"]
        self.timing = tables["timing"]
        self.entrants = tables.get("entrants", pd.DataFrame())
        self.differences = tables.get("differences", pd.DataFrame())
        self.versions = tables.get("versions", pd.DataFrame())
        self._add_attributes(analysis)

    def _add_attributes(self, analysis: Any) -> None:
        """Set the attributes that a subclass adds, from its kind's own analysis."""

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield every game, as `arena export` prints it."""
        return export.read_games(self.folder)

    def decisions(self, bot: str | None = None) -> Iterator[dict[str, Any]]:
        """Yield every decision, or one bot's, as `arena export --decisions` prints it."""
        return read_decisions(self.folder, bot)

    def overview(self) -> Iterator[str | Table]:
        """Yield the lines and tables that the terminal shows first."""
        metric = self.rank_by
        others = [each for each in _HEADINGS if each != metric]
        headings = ["#", "bot", "games", _HEADINGS[metric], "95% interval", "ranks"]
        lines = [[*headings, *(_HEADINGS[each] for each in others), "forfeits"]]
        lines += [
            [
                rank(row["rank"]),
                row["bot"],
                f"{row['games']:,}",
                figure(row[metric], metric),
                span(row[f"{metric}_low"], row[f"{metric}_high"], metric),
                ranks(row["rank_low"], row["rank_high"]),
                *(figure(row["points_per_deal" if m == "points" else m], m) for m in others),
                str(row["forfeits"]),
            ]
            for row in self.standings.to_dict("records")
        ]
        notes = []
        if self.standings["rank"].isna().any():
            notes.append("House bots and baselines have no rank.")
        if metric == "points":
            notes.append("Ranked by points a deal, where fewer is better.")
        yield Table(lines, [1], notes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.folder}: {self.summary}>"


def metrics_table(estimate: Callable[[str], Estimate | None]) -> pd.DataFrame:
    """Return a row for each metric that has an estimate."""
    rows = {metric: asdict(each) for metric in METRICS if (each := estimate(metric))}
    index, columns = pd.Index(rows, name="metric"), [each.name for each in fields(Estimate)]
    return pd.DataFrame(list(rows.values()), index=index, columns=columns, dtype=float)


def format_metrics(metrics: pd.DataFrame, deciding: str, heading: str, every: bool) -> Table:
    """Format the deciding row of a `metrics_table` for the terminal, or `every` row."""
    metrics = metrics if every else metrics.loc[[deciding]]
    lines = [["metric", heading, "95% interval", "standard error"]]
    for metric, row in zip(metrics.index, metrics.to_dict("records"), strict=True):
        lines.append(
            [
                METRIC_LABELS[metric] + (" (decides)" if every and metric == deciding else ""),
                figure(row["difference"], metric, signed=True),
                span(row["low"], row["high"], metric, signed=True),
                figure(row["standard_error"], metric, signed=True).lstrip("+"),
            ]
        )
    return Table(lines, text_columns=[0])

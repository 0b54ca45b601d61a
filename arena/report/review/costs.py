"""Summarise a review's findings as tables and text."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.common.text import count, one_line
from arena.report import formatting
from arena.report.review.findings import Finding, as_test
from arena.report.review.habits import Habit
from arena.stats.intervals import mean_with_bounds
from arena.store.game_pack import GamePack

SCALE = (
    "A game scores from -3 for last place to +3 for first, so a cost of 2 is worth a place. "
    "Moves counts those for which the coach saw a better one."
)
KINDS = ("pass", "lead", "follow", "discard")
_COST_COLUMNS = ["cost_per_game", "low", "high", "moves"]
_POSITION_COLUMNS = ["game", "deal", "trick", "seat", "kind"]
_MOVE_COLUMNS = [*_POSITION_COLUMNS, "played", "better", "cost", "habit"]


class Review:
    """A review of where one bot lost score. Its tables match its CSV files, but are unrounded."""

    def __init__(
        self, folder: Path, source: GamePack, coach: str, findings: Sequence[Finding],
        costliest: Sequence[Finding], cautions: Sequence[str],
    ) -> None:  # fmt: skip
        """Build the tables. `source` contains the reviewed games, and its owner is the bot."""
        self.folder, self.bot, self.coach = folder, source.owner, coach
        self.games, self.cautions = len(source.games), list(cautions)
        self.rules = source.rules
        self._source, self._findings = source, findings
        self.cost_per_game, self.low, self.high, _ = self._cost_of(findings)
        kinds = self._costs_by_group(lambda finding: finding.decision["kind"], KINDS)
        self.kinds = pd.DataFrame(kinds, columns=["kind", *_COST_COLUMNS])
        by_habit = self._costs_by_group(lambda finding: finding.habit(source.rules), list(Habit))
        seen = [(habit, cost) for habit, *cost in by_habit if cost[-1]]
        rows = [(habit.title, *cost, habit.advice_under(self.rules)) for habit, cost in seen]
        self.habits = pd.DataFrame(rows, columns=["habit", *_COST_COLUMNS, "advice"])
        tested = [(*self._row(each), as_test(each, source)) for each in costliest]
        self.decisions = pd.DataFrame(tested, columns=[*_MOVE_COLUMNS, "test"])

    @cached_property
    def moves(self) -> pd.DataFrame:
        """Return every decision, in playing order."""
        return pd.DataFrame(map(self._row, self._findings), columns=_MOVE_COLUMNS)

    @property
    def summary(self) -> str:
        bot, coach = one_line(self.bot), one_line(self.coach)
        cost = figure(self.cost_per_game)
        if self.games > 1:
            cost += f" ({bounds(self.low, self.high)})"
        opening = f"{bot}'s choices cost it {cost} in score a game, "
        opening += f"as {coach} values them in {count(self.games, 'game')}."
        if not self.low > 0:
            doubt = "That is not clearly above zero" if self.games > 1 else "One game proves little"
            return f"{opening} {doubt}; more games would tell more."
        top = self.habits.iloc[0]
        return (
            f"{opening} The costliest habit is {top['habit']}, at {figure(top['cost_per_game'])}."
        )

    def __repr__(self) -> str:
        return f"<Review in {self.folder}: {self.summary}>"

    def _costs_by_group(
        self, group_of: Callable[[Finding], Hashable], groups: Sequence[Hashable]
    ) -> list[tuple[Any, ...]]:
        """Return a row for each group, costliest first."""
        members: dict[Hashable, list[Finding]] = {group: [] for group in (*groups, None)}
        for finding in self._findings:
            members[group_of(finding)].append(finding)
        rows = [(group, *self._cost_of(members[group])) for group in groups]
        return sorted(rows, key=lambda row: -row[1])

    def _cost_of(self, findings: Sequence[Finding]) -> tuple[float, float, float, int]:
        by_game = dict.fromkeys((game.id for game in self._source.games), 0.0)
        for finding in findings:
            by_game[finding.decision["game"]] += finding.cost
        differing = sum(finding.better != finding.played for finding in findings)
        return *mean_with_bounds(np.array(list(by_game.values()))), differing

    def _row(self, finding: Finding) -> tuple[Any, ...]:
        habit = finding.habit(self.rules)
        position = (finding.decision[column] for column in _POSITION_COLUMNS)
        return *position, finding.played, finding.better, finding.cost, habit.title if habit else ""


def figure(cost: float) -> str:
    return formatting.figure(cost, "points")


def bounds(low: float, high: float) -> str:
    return "-" if np.isnan(low) else formatting.span(low, high, "points")


def format_position(deal: int, trick: int) -> str:
    return f"deal {deal}, " + (f"trick {trick}" if trick else "pass")

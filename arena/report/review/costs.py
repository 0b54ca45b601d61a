"""What a review found, as tables and in words."""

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
_COSTS = ["cost_per_game", "low", "high", "moves"]
_PLACE = ["game", "deal", "trick", "seat", "kind"]
_VERDICT = ["played", "better", "cost", "habit"]


class Review:
    """Where one bot lost score. Its tables are the CSV files of the same names, unrounded."""

    def __init__(
        self, folder: Path, source: GamePack, coach: str, findings: Sequence[Finding],
        costliest: Sequence[Finding], cautions: Sequence[str],
    ) -> None:  # fmt: skip
        """`source` holds the games that were reviewed, and has the bot as its owner."""
        self.folder, self.bot, self.coach = folder, source.owner, coach
        self.games, self.cautions = len(source.games), list(cautions)
        self.rules = source.rules
        self._source, self._findings = source, findings
        self.cost_per_game, self.low, self.high, _ = self._cost_of(findings)
        kinds = self._costs(lambda finding: finding.decision["kind"], KINDS)
        self.kinds = pd.DataFrame(kinds, columns=["kind", *_COSTS])
        found = self._costs(lambda finding: finding.habit(source.rules), list(Habit))
        rows = [
            (habit.title, *cost, habit.advice_under(self.rules))
            for habit, *cost in found
            if cost[-1]
        ]
        self.habits = pd.DataFrame(rows, columns=["habit", *_COSTS, "advice"])
        tested = [(*self._row(each), as_test(each, source)) for each in costliest]
        self.decisions = pd.DataFrame(tested, columns=[*_PLACE, *_VERDICT, "test"])

    @cached_property
    def moves(self) -> pd.DataFrame:
        """Every decision, in the order played."""
        return pd.DataFrame(map(self._row, self._findings), columns=[*_PLACE, *_VERDICT])

    @property
    def summary(self) -> str:
        bot, coach = one_line(self.bot), one_line(self.coach)
        cost = figure(self.cost_per_game)
        if self.games > 1:
            cost += f" ({bounds(self.low, self.high)})"
        seen = f"{bot}'s choices cost it {cost} in score a game, "
        seen += f"as {coach} values them in {count(self.games, 'game')}."
        if not self.low > 0:
            doubt = "That is not clearly above zero" if self.games > 1 else "One game proves little"
            return f"{seen} {doubt}; more games would tell more."
        top = self.habits.iloc[0]
        return f"{seen} The costliest habit is {top['habit']}, at {figure(top['cost_per_game'])}."

    def __repr__(self) -> str:
        return f"<Review in {self.folder}: {self.summary}>"

    def _costs(
        self, group_of: Callable[[Finding], Hashable], groups: Sequence[Hashable]
    ) -> list[tuple[Any, ...]]:
        """A row for each group, costliest first."""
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
        habit = finding.habit(self._source.rules)
        place = (finding.decision[column] for column in _PLACE)
        return *place, finding.played, finding.better, finding.cost, habit.title if habit else ""


def figure(cost: float) -> str:
    return formatting.figure(cost, "points")


def bounds(low: float, high: float) -> str:
    return "-" if np.isnan(low) else formatting.span(low, high, "points")


def where(deal: int, trick: int) -> str:
    return f"deal {deal}, " + (f"trick {trick}" if trick else "pass")

"""Compare a gauntlet's first entrant (NEW) with its second (OLD), paired by seat and shuffle."""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from arena.hearts.rules import ALL_POINTS, Rules
from arena.stats import sequential
from arena.stats.aggregates import aggregate_in_batches
from arena.stats.analysis import Analysis
from arena.stats.outcomes import METRICS, Floats, charged_points, score_of, wins_of
from arena.stats.sequential import Estimate, Scale
from arena.store.games import StoredGame
from arena.store.plan import Plan, StoredStruct

DEFAULT_MARGINS = {"score": 0.15, "win_rate": 0.025, "points": 0.25}
GAMES_PER_BLOCK = 8
_SWINGS_KEPT = 5


class Criterion(StoredStruct, frozen=True):
    """The metric that decides a verdict, and the difference that is too small to matter."""

    metric: str
    margin: float


class Swing(NamedTuple):
    """One deal that both bots played to its end, with no forfeit in it or before it."""

    deal: int
    seat: int
    new_game: int
    old_game: int
    new_points: int
    old_points: int


def metric_scale(metric: str, rules: Rules) -> Scale:
    """Return the range and the prior of a block's difference on a metric."""
    spread = ALL_POINTS * (2 if rules.moon == "subtract" else 1)
    spread += abs(rules.jack_of_diamonds) + abs(rules.no_tricks)
    return {"score": Scale(6, 10), "win_rate": Scale(1, 0.4), "points": Scale(spread, 8)}[metric]


class PairedComparison:
    """The two bots' differences, block by block. Positive always means that NEW is better."""

    def __init__(self, criterion: Criterion, rules: Rules) -> None:
        self.criterion = criterion
        self._rules = rules
        self._differences: dict[str, list[float]] = {metric: [] for metric in METRICS}
        self.swings: list[Swing] = []

    @property
    def blocks(self) -> int:
        return len(self._differences["score"])

    def add(self, block: Sequence[StoredGame]) -> None:
        """Add a whole block if it is the next in the schedule.

        Blocks after a gap are refused, since quick games finish first and are not typical.
        """
        if block[0].block != self.blocks + 1:
            return
        places = np.array([game.record.places for game in block])
        for metric, values in (("score", score_of(places)), ("win_rate", wins_of(places))):
            self._differences[metric].append(float(values[:4].trace() - values[4:].trace()) / 4)
        # Compare points only on the deals that both games reached.
        saved, differing = [], []
        for seat, (new, old) in enumerate(zip(block[:4], block[4:], strict=True)):
            faults = [f for f in (*new.record.faults, *old.record.faults) if f.seat == seat]
            points = charged_points(new.record, seat), charged_points(old.record, seat)
            for deal, (new_points, old_points) in enumerate(zip(*points, strict=False), start=1):
                saved.append(old_points - new_points)
                if new_points != old_points and all(fault.deal > deal for fault in faults):
                    differing.append(Swing(deal, seat, new.id, old.id, new_points, old_points))
        self._differences["points"].append(sum(saved) / len(saved))
        self.swings = heapq.nlargest(
            _SWINGS_KEPT, self.swings + differing, key=lambda s: abs(s.old_points - s.new_points)
        )

    def differences(self, metric: str) -> Floats:
        return np.array(self._differences[metric])

    def decision(self) -> tuple[str, int]:
        """Return the verdict, and the number of blocks that it rests on."""
        metric, margin = self.criterion.metric, self.criterion.margin
        return sequential.decide(
            self.differences(metric), metric_scale(metric, self._rules), margin
        )

    def estimate(self, metric: str, blocks: int | None = None) -> Estimate:
        """Estimate the difference from this many blocks, by default those of the verdict."""
        differences = self.differences(metric)[: self.decision()[1] if blocks is None else blocks]
        margin = self.criterion.margin if metric == self.criterion.metric else 0
        return sequential.estimate(differences, metric_scale(metric, self._rules), margin)


@dataclass(frozen=True)
class ComparisonAnalysis(Analysis):
    """A comparison's figures, with the sequential estimates that give its verdict."""

    paired: PairedComparison

    @cached_property
    def standings(self) -> pd.DataFrame:
        """The standings, ranked by the verdict. Tests for a fixed length could contradict it."""
        lead = round(self.paired.estimate(self.paired.criterion.metric).difference, 9)
        significant = self.paired.decision()[0] in ("better", "worse")
        return rank_by_verdict(super().standings, lead, significant)

    def sort_standings(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.sort_index().sort_values("rank", kind="stable")


def rank_by_verdict(rows: pd.DataFrame, lead: float, significant: bool) -> pd.DataFrame:
    """Rank the two rows of a comparison's standings by NEW's lead."""
    ranks = pd.Series([1 + (lead < 0), 1 + (lead > 0)])
    best, worst = (ranks, ranks) if significant else (1, 2)
    rows = rows.sort_index().assign(rank=ranks, rank_low=best, rank_high=worst)
    return rows.sort_values("rank", kind="stable")


def analyse(plan: Plan, criterion: Criterion, games: Iterable[StoredGame]) -> ComparisonAnalysis:
    """Compute a comparison's figures in one pass over its games, in the order of their ids."""
    paired = PairedComparison(criterion, plan.rules)

    def tracked() -> Iterator[StoredGame]:
        for _, group in itertools.groupby(games, key=lambda game: game.block):
            if len(block := list(group)) == GAMES_PER_BLOCK:
                paired.add(block)
            yield from block

    parts = list(aggregate_in_batches(plan, tracked()))
    return ComparisonAnalysis.from_aggregates(plan, parts, paired.blocks, paired=paired)

"""The first entrant of a gauntlet (NEW) against its second (OLD), paired by seat and shuffle."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.hearts.rules import ALL_POINTS, Rules
from arena.stats import sequential
from arena.stats.outcomes import Floats, charged_points, score_of, wins_of
from arena.stats.sequential import Estimate, Scale
from arena.store.plan import Criterion, StoredGame

METRICS = ("score", "win_rate", "points")
DEFAULT_MARGINS = {"score": 0.15, "win_rate": 0.025, "points": 0.25}
GAMES_PER_BLOCK = 8
_SWINGS_KEPT = 5


class Swing(NamedTuple):
    """One deal that both bots played to its end, with no forfeit in it or before it."""

    deal: int
    seat: int
    new_game: int
    old_game: int
    new_points: int
    old_points: int


def scale_of(metric: str, rules: Rules) -> Scale:
    spread = ALL_POINTS * (2 if rules.moon == "subtract" else 1)
    spread += abs(rules.jack_of_diamonds) + abs(rules.no_tricks)
    return {"score": Scale(6, 10), "win_rate": Scale(1, 0.4), "points": Scale(spread, 8)}[metric]


class Pairing:
    """Takes whole blocks in the order of the schedule. Positive always means that NEW is better."""

    def __init__(self, question: Criterion, rules: Rules) -> None:
        self.question = question
        self._rules = rules
        self._differences: dict[str, list[float]] = {metric: [] for metric in METRICS}
        self.swings: list[Swing] = []

    @property
    def blocks(self) -> int:
        return len(self._differences["score"])

    def add(self, block: Sequence[StoredGame]) -> bool:
        """Takes nothing after a gap, and says so: quick games finish first, and are not typical."""
        if block[0].block != self.blocks + 1:
            return False
        places = np.array([game.record.places for game in block])
        for metric, values in (("score", score_of(places)), ("win_rate", wins_of(places))):
            self._differences[metric].append(float(values[:4].trace() - values[4:].trace()) / 4)
        # Only the deals that both games reached have a partner.
        deals = [
            Swing(deal, seat, new.id, old.id, *points)
            for seat, (new, old) in enumerate(zip(block[:4], block[4:], strict=True))
            for deal, points in enumerate(
                zip(
                    charged_points(new.record, seat), charged_points(old.record, seat), strict=False
                ),
                start=1,
            )
        ]
        saved = sum(deal.old_points - deal.new_points for deal in deals)
        self._differences["points"].append(saved / len(deals))
        differing = [
            each
            for each in deals
            if each.old_points != each.new_points
            and not any(
                fault.seat == each.seat and fault.deal <= each.deal
                for game in (block[each.seat], block[4 + each.seat])
                for fault in game.record.faults
            )
        ]
        self.swings = heapq.nlargest(
            _SWINGS_KEPT, self.swings + differing, key=lambda s: abs(s.old_points - s.new_points)
        )
        return True

    def differences(self, metric: str) -> Floats:
        return np.array(self._differences[metric])

    def decision(self) -> tuple[str, int]:
        """Return the verdict, and the number of blocks that it rests on."""
        metric, margin = self.question.metric, self.question.margin
        return sequential.decide(self.differences(metric), scale_of(metric, self._rules), margin)

    def estimate(self, metric: str, blocks: int | None = None) -> Estimate:
        """Estimate the difference from so many blocks, by default those of the verdict."""
        differences = self.differences(metric)[: self.decision()[1] if blocks is None else blocks]
        margin = self.question.margin if metric == self.question.metric else 0
        return sequential.estimate(differences, scale_of(metric, self._rules), margin)

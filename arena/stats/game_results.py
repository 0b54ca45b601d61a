"""Turn the games of a comparison or a race into one figure for each game, as the tests need."""

from typing import NamedTuple

import numpy as np

from arena.hearts.record import GameRecord
from arena.hearts.rules import Rules
from arena.stats.outcomes import Floats, metric_range, score_of, wins_of
from arena.store.plan import Plan

# How long a game that is forfeited at the start lasts, as `python -m benchmarks verdicts` finds.
# Against the usual field the stand-in soon loses. Against a weak one, the game is a little longer
# than most.
_USUAL_FIELD = "heuristic_bot.py", "heuristic_bot.py", "moon_bot.py"
_USUAL_FORFEITED_DEALS = 8.3
_LONGEST_FORFEITED_GAME = 1.1
# A rival that averages more than this probably forfeits too, and takes less in its other games.
_MOST_RIVAL_POINTS = 14


class Conditions(NamedTuple):
    """What the cost of a forfeit depends on."""

    rules: Rules
    has_usual_field: bool = False

    @classmethod
    def from_plan(cls, plan: Plan) -> "Conditions":
        field = (plan.bots[bot] for bot in plan.field)
        files = sorted(bot.run[-1] for bot in field if bot.builtin and not bot.options)
        return cls(plan.rules, tuple(files) == _USUAL_FIELD)

    def forfeit_cost(self, points: Floats, deals: Floats) -> Floats:
        """Return what a forfeit at the start loses to a rival, in points a deal of an average game.

        `points` are the rival's points a deal, and `deals` the mean length of its games.
        """
        per_deal = metric_range("points", self.rules)[0] - points.clip(max=_MOST_RIVAL_POINTS)
        length: Floats | float = _LONGEST_FORFEITED_GAME
        if self.has_usual_field and self.rules == Rules():
            length = _USUAL_FORFEITED_DEALS / deals.clip(_USUAL_FORFEITED_DEALS)
        # In a very short game, one bad deal may cost more than a forfeit usually does.
        one_deal = largest_difference("points", self.rules) / deals.clip(1)
        return np.asarray(np.maximum(per_deal * length, one_deal))


def result_row(record: GameRecord, seat: int, points: list[int]) -> tuple[float, ...]:
    """Return the four places from this seat's on, the sum of `points`, and the number of deals."""
    return *record.places[seat:], *record.places[:seat], sum(points), len(points)


def largest_difference(metric: str, rules: Rules) -> float:
    """Return the most by which two bots can differ."""
    worst, best = metric_range(metric, rules)
    return abs(best - worst)


class GameResults:
    """Converts `result_row`s of some bots to figures on one metric, where greater is better.

    Games differ in length, so the mean of each game's points a deal would not be all points over
    all deals. A game's figure on `points` is therefore what it adds to that ratio, times the games
    so far. The mean of the first n figures is then exactly the ratio of the first n games.
    """

    def __init__(self, metric: str, conditions: Conditions, bots: int) -> None:
        self._metric, self._conditions = metric, conditions
        self._games = 0
        self._totals = np.zeros((bots, 2))
        """Each bot's points and deals."""

    def add(self, rows: Floats, bots: list[int] | slice = slice(None)) -> tuple[Floats, Floats]:
        """Convert the next games. `rows` and both results are indexed by game and then by bot.

        Return the figures, and the most that a rival could plausibly lose to each bot in that game.
        """
        if self._metric != "points":
            convert = score_of if self._metric == "score" else wins_of
            figures = convert(rows[..., :4])[..., 0]
            worst = largest_difference(self._metric, self._conditions.rules)
            return figures, np.full(figures.shape, worst)
        totals = np.concatenate([[self._totals[bots]], rows[..., 4:]]).cumsum(axis=0)
        means = totals[..., 0] / totals[..., 1].clip(1)
        games = self._games + np.arange(len(totals))[:, None]
        self._games, self._totals[bots] = self._games + len(rows), totals[-1]
        # A stake may depend only on earlier games.
        costs = self._conditions.forfeit_cost(means, totals[..., 1] / games.clip(1))[:-1]
        return -np.diff(games * means, axis=0), costs

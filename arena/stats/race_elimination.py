"""Find the best candidate from results on the same shuffles. docs/statistics.md has the method.

For each two candidates, one bet is that the first is ahead of the second, and another that it is
not behind by the margin. Only bets that should lose against the truly best candidate can mislead:
they could drop it, or end the race on one that is over the margin behind. The second bet never has
less wealth than the first, so one bet per rival covers both. With K candidates, these bets together
reach a wealth of 20 K in under 5% of races.
"""

import math

import numpy as np
from scipy.special import stdtrit

from arena.stats.comparison import Criterion, choose_bets, to_differences
from arena.stats.game_results import Conditions, GameResults
from arena.stats.outcomes import Floats
from arena.stats.sequential import ALPHA, Bets, Estimate, standard_error

# The stakes are lower than a comparison's, since errors add up over many rivals.
_POINTS_BETS = Bets(stakes=(0.78, 0.45, 0.25, 0.12), funds=(0.7, 0.08, 0.04, 0.02))
_FIELD_ORDERS = 6
_MIN_CONFIRMING_BLOCKS = 2 * _FIELD_ORDERS
# The gain's interval allows for this many games that are lost outright, which may not have shown.
_UNSEEN_LOSSES = 2


class RaceRule:
    """How a race weighs its games. All `rows` are `result_row`s, indexed by game and then bot."""

    blocks_per_look = 1

    def __init__(self, criterion: Criterion, conditions: Conditions, candidates: int) -> None:
        self.criterion, self.candidates, self._conditions = criterion, candidates, conditions
        self._bets = choose_bets(criterion, _POINTS_BETS)
        self._results = GameResults(criterion.metric, conditions, candidates)

    def observe(self, rows: Floats, candidates: list[int]) -> tuple[Floats, Floats]:
        """Return these candidates' next results, and the most that a rival could lose to each."""
        return self._results.add(rows, candidates)

    def log_returns(self, leads: Floats, worst_loss: Floats, mean: float) -> Floats:
        """Return the log returns of bets on `leads`, which are by game, candidate and rival."""
        return self._bets.log_returns(leads, worst_loss[:, None, :], mean)

    def log_wealth(self, summed_returns: Floats) -> Floats:
        return self._bets.log_wealth(summed_returns)

    def count_confirming_blocks(self, raced: int) -> int:
        """Return the confirmation's length, which is enough to measure the gap that the race found.

        That is half the race's. On points it is all of it, since the gain's interval is wide there
        until forfeits would have shown.
        """
        blocks = raced if self.criterion.metric == "points" else raced // 2
        return max(_MIN_CONFIRMING_BLOCKS, blocks - blocks % _FIELD_ORDERS)

    def estimate_gain(self, metric: str, rows: Floats) -> Estimate:
        """Estimate the first bot's lead over the second, from a length that was fixed before."""
        leads, *losses = to_differences(GameResults(metric, self._conditions, 2), rows)
        return student_interval(leads, _UNSEEN_LOSSES * max(each[-1] for each in losses) ** 2)


class Elimination:
    """The state of the bets, and who has dropped out. Candidates are numbered from 0."""

    def __init__(self, rule: RaceRule) -> None:
        self._rule, self._margin = rule, rule.criterion.margin
        self._threshold = math.log(rule.candidates / ALPHA)
        self.verdict = "undecided"
        self.blocks = 0
        self.remaining = list(range(rule.candidates))
        self.dropped: dict[int, int] = {}
        """The number of blocks that each dropped candidate has played."""
        self._results = np.empty((rule.blocks_per_look, rule.candidates))
        """Each candidate's mean in each block, where greater is better."""
        self._sums = np.zeros(rule.candidates)
        self._ahead = self._not_behind = np.zeros(1)
        """Each betting strategy's summed log returns, by pair of remaining candidates."""

    @property
    def leader(self) -> int:
        """The best remaining candidate, or the first of a tie. Rounding errors do not decide."""
        return self.remaining[int(self._sums[self.remaining].round(6).argmax())]

    def look(self, rows: Floats) -> None:
        """Run an interim analysis. `rows` are indexed by game and remaining candidate."""
        rule = self._rule
        results, losses = rule.observe(rows, self.remaining)
        self._record(results.reshape(rule.blocks_per_look, -1, len(self.remaining)).mean(axis=1))
        leads = results[:, :, None] - results[:, None, :]
        ahead = self._ahead + rule.log_returns(leads, losses, 0).sum(axis=0)
        not_behind = self._not_behind + rule.log_returns(leads, losses, -self._margin).sum(axis=0)
        stays = np.logaddexp.reduce(rule.log_wealth(ahead), axis=0) < self._threshold
        self.dropped |= {self.remaining[each]: self.blocks for each in np.flatnonzero(~stays)}
        self.remaining = [each for each in self.remaining if each not in self.dropped]
        self._ahead, self._not_behind = ahead[stays][:, stays], not_behind[stays][:, stays]
        if len(self.remaining) == 1:
            self.verdict = "best"
        elif self._is_within_margin():
            self.verdict = "within_margin"

    def results_of(self, candidate: int) -> Floats:
        return self._results[: self.dropped.get(candidate, self.blocks), candidate]

    def _record(self, results: Floats) -> None:
        if self.blocks == len(self._results):
            self._results = np.concatenate([self._results, np.empty_like(self._results)])
        self._results[self.blocks : self.blocks + len(results), self.remaining] = results
        self.blocks += len(results)
        self._sums[self.remaining] += results.sum(axis=0)

    def _is_within_margin(self) -> bool:
        """Tell whether all means are within the margin, and none can truly lead by more.

        Without the first condition, a race would often end just before it has a clear winner.
        """
        leader = self.remaining.index(self.leader)
        wealth = np.delete(self._rule.log_wealth(self._not_behind[leader]), leader)
        spread = round(float(np.ptp(self._sums[self.remaining])), 6)
        return spread <= self.blocks * self._margin and bool(wealth.min() >= self._threshold)


def student_interval(leads: Floats, prior: float) -> Estimate:
    """Return the mean with Student's interval, after adding `prior` to the sum of squares.

    The prior keeps it valid where bots seldom differ, and so show less variance than they have.
    """
    size, mean = len(leads), float(leads.mean())
    error = math.sqrt((float(((leads - mean) ** 2).sum()) + prior) / (size * (size - 1)))
    half_width = float(stdtrit(size - 1, 1 - ALPHA / 2)) * error
    return Estimate(mean, mean - half_width, mean + half_width, standard_error(leads))

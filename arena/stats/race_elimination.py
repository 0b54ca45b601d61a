"""Find the best candidate from results on the same blocks. docs/statistics.md has the method.

For each two candidates, one bet is that the first is ahead of the second, and another that it is
not behind by the margin. Only bets that should lose against the truly best candidate can mislead:
they could drop it, or end the race on one that is over the margin behind. The second bet never has
less wealth than the first, so one bet per rival covers both. With K candidates, these bets together
reach a wealth of 20 K in under 5% of races, whatever the bots do.

A comparison's normal mixture would be quicker on points. But among many rivals, one that is usually
a little better and now and then far worse would often knock the best one out.
"""

import math

import numpy as np
from scipy.special import stdtrit

from arena.stats.outcomes import Floats
from arena.stats.sequential import (
    ALPHA,
    BLOCKS_PER_LOOK,
    Estimate,
    Scale,
    log_mean_wealth,
    log_returns,
)

_MIN_CONFIRMING_LOOKS = 5
# Scales a comparison's prior to about the squared difference of one block that is lost outright.
_CONFIRMING_PRIORS = 3


class Elimination:
    """The rule that drops candidates. They are numbered from 0, and a greater result is better."""

    def __init__(self, candidates: int, scale: Scale, margin: float) -> None:
        self._scale = scale
        self._margin = min(margin, scale.bound * 0.999)
        self._threshold = math.log(candidates / ALPHA)
        self.verdict = "undecided"
        self.blocks = 0
        self.remaining = list(range(candidates))
        self.dropped: dict[int, int] = {}
        """The number of blocks that each dropped candidate has played."""
        self._results = np.empty((BLOCKS_PER_LOOK, candidates))
        self._sums = np.zeros(candidates)
        self._ahead = self._not_behind = log_returns(np.zeros((candidates, candidates)), 0, scale)
        """Each betting strategy's log wealth, by pair of remaining candidates."""

    @property
    def leader(self) -> int:
        """The best remaining candidate, or the first of a tie. Rounding errors do not decide."""
        return self.remaining[int(self._sums[self.remaining].round(6).argmax())]

    def look(self, results: Floats) -> None:
        """Run an interim analysis. `results` is indexed by block and remaining candidate."""
        self._record(results)
        leads = results[:, :, None] - results[:, None, :]
        ahead = self._ahead + log_returns(leads, 0, self._scale).sum(axis=0)
        not_behind = self._not_behind + log_returns(leads, -self._margin, self._scale).sum(axis=0)
        stays = np.logaddexp.reduce(log_mean_wealth(ahead), axis=0) < self._threshold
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
        self._results[self.blocks : self.blocks + BLOCKS_PER_LOOK, self.remaining] = results
        self.blocks += BLOCKS_PER_LOOK
        self._sums[self.remaining] += results.sum(axis=0)

    def _is_within_margin(self) -> bool:
        """Tell whether all means are within the margin, and none can truly lead by more.

        Without the first condition, a race would often end just before it has a clear winner.
        """
        leader = self.remaining.index(self.leader)
        wealth = np.delete(log_mean_wealth(self._not_behind[leader]), leader)
        spread = round(float(np.ptp(self._sums[self.remaining])), 6)
        return spread <= self.blocks * self._margin and bool(wealth.min() >= self._threshold)


def count_confirming_blocks(raced: int) -> int:
    """Return the confirmation's length: about half the race's, enough to measure the same gap."""
    return BLOCKS_PER_LOOK * max(_MIN_CONFIRMING_LOOKS, raced // BLOCKS_PER_LOOK // 2)


def estimate_gain(differences: Floats, scale: Scale) -> Estimate:
    """Return Student's interval, for a number of blocks that was fixed before they were played.

    The prior keeps it valid where bots seldom differ, and so show less variance than they have.
    """
    blocks, mean = len(differences), float(differences.mean())
    squares = float(((differences - mean) ** 2).sum())
    error, error_with_prior = (
        math.sqrt((squares + prior) / (blocks * (blocks - 1)))
        for prior in (0, _CONFIRMING_PRIORS * scale.prior)
    )
    half_width = float(stdtrit(blocks - 1, 1 - ALPHA / 2)) * error_with_prior
    return Estimate(mean, mean - half_width, mean + half_width, error if error > 1e-9 else None)

"""Finds the best of many from their results on the same blocks. docs/statistics.md has the method.

Only one kind of mistake can mislead it: that some rival does surely better against the truly best
candidate than it should. That could drop the best, or end the race on one that is over the margin
behind. So each of the K candidates gets a Kth of the 5%, and the pairs need no share of their own.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from arena.stats import sequential
from arena.stats.outcomes import Floats
from arena.stats.sequential import ALPHA, BLOCKS_PER_LOOK, Estimate, Scale

# Most of a race's games are played by a few close candidates, far into it. A larger prior than a
# comparison's makes the boundary tighter there, and costs the hopeless ones a few more blocks.
_PRIOR_FACTOR = 3
_FEWEST_CONFIRMING_LOOKS = 5


class Elimination:
    """Candidates are numbered from 0, and a greater result is better."""

    def __init__(self, candidates: int, scale: Scale, margin: float) -> None:
        prior, alpha = _PRIOR_FACTOR * scale.prior, 2 * scale.alpha / candidates
        self._scale = replace(scale, prior=prior, alpha=alpha)
        self._margin = margin
        self.verdict = "undecided"
        self.blocks = 0
        self.left = list(range(candidates))
        self.dropped: dict[int, int] = {}
        """Each with the blocks that it has played."""
        self._results = np.empty((BLOCKS_PER_LOOK, candidates))
        self._sums = np.zeros(candidates)
        self._squares = np.zeros((candidates, candidates))
        """Of the differences, for each pair."""

    @property
    def leader(self) -> int:
        """Of those who are level, the first. The last bits of a sum must not decide."""
        return self.left[int(self._sums[self.left].round(6).argmax())]

    def look(self, results: Floats) -> None:
        """Takes a row for each of the next blocks, with a column for each candidate who is left."""
        self._record(results)
        left = self.left
        leads = self._sums[left, None] - self._sums[left]
        sure = leads > sequential.boundary(self._squares[np.ix_(left, left)], self._scale)
        self.dropped |= {left[each]: self.blocks for each in np.flatnonzero(sure.any(axis=0))}
        self.left = [each for each in left if each not in self.dropped]
        if len(self.left) == 1:
            self.verdict = "best"
        elif self._within_margin():
            self.verdict = "within_margin"

    def results_of(self, candidate: int) -> Floats:
        return self._results[: self.dropped.get(candidate, self.blocks), candidate]

    def _record(self, results: Floats) -> None:
        if self.blocks == len(self._results):
            self._results = np.concatenate([self._results, np.empty_like(self._results)])
        self._results[self.blocks : self.blocks + BLOCKS_PER_LOOK, self.left] = results
        self.blocks += BLOCKS_PER_LOOK
        self._sums[self.left] += results.sum(axis=0)
        differences = results[:, :, None] - results[:, None, :]
        self._squares[np.ix_(self.left, self.left)] += (differences**2).sum(axis=0)

    def _within_margin(self) -> bool:
        """As measured, all are within the margin of the leader, and surely none is further ahead.

        Without the first condition, a race would often end just before it has a clear winner.
        """
        leader, margin, blocks, scale = self.leader, self._margin, self.blocks, self._scale
        rivals = [each for each in self.left if each != leader]
        leads = self._sums[leader] - self._sums[rivals]
        # The mixture's part of the test below, from the sums alone. It spares most of the work.
        squares = self._squares[leader, rivals] + 2 * margin * leads + blocks * margin**2
        may_pass = leads + blocks * margin > sequential.boundary(squares, scale)
        if leads.max() > blocks * margin or not may_pass.all():
            return False
        own = self.results_of(leader)
        return all(
            sequential.not_worse(own - self.results_of(rival), scale, margin)[-1]
            for rival in rivals
        )


def confirming_blocks(raced: int) -> int:
    """Half as many as the race took, which is enough for the size of gap that it had to settle."""
    return BLOCKS_PER_LOOK * max(_FEWEST_CONFIRMING_LOOKS, raced // BLOCKS_PER_LOOK // 2)


def confirmed(differences: Floats, scale: Scale) -> Estimate:
    """Student's interval, for a number of blocks that was fixed before they were played.

    The prior keeps it honest where bots seldom differ, and so show less variance than they have.
    """
    blocks, mean = len(differences), float(differences.mean())
    squares = float(((differences - mean) ** 2).sum())
    error = math.sqrt((squares + _PRIOR_FACTOR * scale.prior) / (blocks * (blocks - 1)))
    reach = float(stdtrit(blocks - 1, 1 - ALPHA / 2)) * error
    return Estimate(mean, mean - reach, mean + reach, error)

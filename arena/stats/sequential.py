"""Test a mean difference after every block, with an interval that is valid at all looks together.

It is a betting test. To rule out that the mean is m or less, it starts with a wealth of 1, and bets
a part of that on each game's difference being above m. If the mean is m, the bet is fair, so the
wealth reaches 1 / p with a probability of at most p (Ville's inequality). The interval holds the
means that are not ruled out from either side, and the verdict is read from the interval.
docs/statistics.md has the formulas.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from arena.stats.outcomes import Flags, Floats
from arena.store.plan import GAMES_PER_TABLE

ALPHA = 0.05
# A strategy that loses more than it has keeps this fraction, so that its logarithm is finite.
_BANKRUPT = 1e-12
_FORECAST_TRUTHS = ndtri((np.arange(9) + 0.5) / 9)
_FORECAST_GAMES = np.geomspace(GAMES_PER_TABLE, 5e6, 200)


class Bets(NamedTuple):
    """A mix of betting strategies. Large stakes suit steady differences, and small ones noise."""

    stakes: tuple[float, ...]
    """The fraction of its wealth that each strategy would lose in a game that is lost outright."""
    funds: tuple[float, ...]
    """The wealth that each strategy starts with. Together they have at most 1."""
    errors_at_margin: tuple[float, float] = (0.045, 0.005)
    """The chances of wrongly ruling out a mean at the margin or beyond: towards zero, and away."""

    def for_smaller_gaps(self, ratio: float) -> "Bets":
        """Spread the stakes downwards, so that the last is `ratio` times what it was."""
        factors = np.geomspace(1, ratio, len(self.stakes))
        return self._replace(stakes=tuple((factors * self.stakes).tolist()))

    def log_returns(self, differences: Floats, worst_loss: Floats, mean: float) -> Floats:
        """Return log returns for bets that the mean is above `mean`, with strategies last."""
        gains = (differences - mean) / (worst_loss + max(mean, 0))
        # A strategy can lose no more than it has, so it may win no more than that either.
        return np.asarray(np.log((1 + gains[..., None] * self.stakes).clip(_BANKRUPT, 2)))

    def log_wealth(self, summed_returns: Floats) -> Floats:
        """Return the logarithm of all strategies' wealth, from the sums of their log returns."""
        most = summed_returns.max(axis=-1)
        return np.asarray(most + np.log(np.exp(summed_returns - most[..., None]) @ self.funds))

    def log_threshold(self, mean: float, margin: float) -> float:
        """Return the log wealth that rules out `mean` from below."""
        inwards, outwards = self.errors_at_margin
        position = mean / margin if margin else 0
        return -math.log(np.interp(position, (-1, 0, 1), (inwards, ALPHA / 2, outwards)))


class Differences(NamedTuple):
    """NEW's lead over OLD in each pair of games, with the most that each could lose in it."""

    leads: Floats
    new_worst_loss: Floats
    old_worst_loss: Floats

    def swapped(self) -> "Differences":
        return Differences(-self.leads, self.old_worst_loss, self.new_worst_loss)


@dataclass(frozen=True)
class Estimate:
    """A mean difference with its 95% interval."""

    difference: float
    low: float
    high: float
    standard_error: float | None = None
    """The standard error, with no allowance for repeated looks, or None while no game differs."""


class SequentialTest:
    """A comparison's stopping rule. It ignores all blocks after the one that gives a verdict."""

    def __init__(self, bets: Bets, margin: float) -> None:
        self._bets, self._margin = bets, margin
        self._returns = np.zeros((2, 2, len(bets.stakes)))
        """The summed log returns by bot (NEW, OLD), by mean to rule out (0, -margin) and stake."""
        self.verdict = "undecided"
        self.blocks = 0

    def add(self, differences: Differences) -> None:
        """Add the games of any number of whole blocks, and look after each block."""
        if self.verdict != "undecided" or not len(differences.leads):
            return
        by_game = np.array(
            [
                [self._bets.log_returns(leads, loss, mean) for mean in (0, -self._margin)]
                for leads, loss, _ in (differences, differences.swapped())
            ]
        )
        looks = by_game.cumsum(axis=2)[:, :, GAMES_PER_TABLE - 1 :: GAMES_PER_TABLE]
        looks += self._returns[:, :, None]
        outcomes = self._find_verdicts(looks)
        decided = np.flatnonzero(outcomes.any(axis=0))
        last = int(decided[0]) if len(decided) else looks.shape[2] - 1
        self._returns, self.blocks = looks[:, :, last], self.blocks + last + 1
        if len(decided):
            self.verdict = ("better", "worse", "equivalent")[outcomes[:, last].argmax()]

    def forecast(self, differences: Differences, chance: float) -> float:
        """Predict how many more pairs of games a verdict takes, or infinity if none is in sight.

        `differences` are all that were added. The true mean is still uncertain, so this is a
        quantile over several means that fit them.
        """
        leads = differences.leads
        truths = leads.mean() + (standard_error(leads) or 0) * _FORECAST_TRUTHS
        growth = np.empty((2, 2, len(truths), len(self._bets.stakes)))
        for bot, (sign, losses) in enumerate(zip((1, -1), differences[1:], strict=True)):
            for column, mean in enumerate((0, -self._margin)):
                # The expected log return, to second order in the noise.
                gain = self._bets.log_returns(sign * truths, losses[-1], mean)
                slope = np.array(self._bets.stakes) / losses[-1] / np.exp(gain)
                growth[bot, column] = gain - slope**2 * leads.var() / 2
        future = self._returns[:, :, None, None] + growth[:, :, :, None] * _FORECAST_GAMES[:, None]
        decided = self._find_verdicts(future).any(axis=0)
        by_truth = np.where(decided, _FORECAST_GAMES, math.inf).min(axis=1)
        return float(np.quantile(by_truth, chance, method="nearest"))

    def _find_verdicts(self, returns: Floats) -> Flags:
        """Return where the verdict would be `better`, `worse` and `equivalent`, in that order."""
        wealth = self._bets.log_wealth(returns)
        ahead = wealth[:, 0] > self._bets.log_threshold(0, self._margin)
        not_behind = wealth[:, 1] > self._bets.log_threshold(-self._margin, self._margin)
        return np.array([*ahead, not_behind.all(axis=0)])


def estimate(differences: Differences, bets: Bets, margin: float, bound: float) -> Estimate:
    """Return the mean, with an interval that gives the same verdict as the test at the last game.

    It leaves out zero exactly if there is a winner. Otherwise it lies inside the margin exactly if
    the bots are equivalent. No difference can be larger than `bound`.
    """
    if not len(leads := differences.leads):
        return Estimate(0.0, -bound, bound)
    low = _lower_end(differences, bets, margin, bound)
    high = -_lower_end(differences.swapped(), bets, margin, bound)
    return Estimate(float(leads.mean()), low, high, standard_error(leads))


def standard_error(values: Floats) -> float | None:
    """Return the standard error of the mean, or None if all values are the same."""
    error = float(values.std()) / math.sqrt(max(len(values) - 1, 1))
    return error if error > 1e-9 else None


def _lower_end(differences: Differences, bets: Bets, margin: float, bound: float) -> float:
    def evidence(mean: float) -> float:
        returns = bets.log_returns(differences.leads, differences.new_worst_loss, mean)
        return float(bets.log_wealth(returns.sum(axis=0))) - bets.log_threshold(mean, margin)

    # Search between the means that the verdict tests, so that the two can't disagree.
    inside = bound
    for mean in (0.0, -min(margin, bound), -bound):
        if evidence(mean) > 0:
            return find_root(evidence, mean, inside)
        inside = mean
    return -bound


def find_root(evidence: Callable[[float], float], outside: float, inside: float) -> float:
    # Imported here because it takes a while, and only a comparison needs it.
    from scipy.optimize import brentq

    return float(brentq(evidence, outside, inside))

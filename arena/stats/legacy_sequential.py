"""Reproduce the sequential tests of earlier releases, in which a block was one observation.

Stored comparisons and races keep their verdicts, so these results must never change. A normal
mixture finds a winner. Equivalence must also pass a betting test, which relies on the range alone.
"""

import math
from dataclasses import dataclass

import numpy as np

from arena.hearts.rules import ALL_POINTS, Rules
from arena.stats.outcomes import Floats
from arena.stats.sequential import ALPHA, Estimate, find_root, standard_error

BLOCKS_PER_LOOK = 6
"""The blocks between two interim analyses, or looks: one for each order of the field."""
# The betting test averages six strategies. Each stakes this fraction of its wealth on every block.
_BET_FRACTIONS = np.array([0.99, 0.9, 0.6, 0.35, 0.18, 0.08])


@dataclass(frozen=True)
class Scale:
    """The size of a block's difference on one metric."""

    bound: float
    """The largest absolute difference that a block can have."""
    prior: float
    """The variance of about ten blocks. It affects the speed of a verdict, not its validity."""


def metric_scale(metric: str, rules: Rules) -> Scale:
    """Return the range and the prior of a block's difference on a metric."""
    spread = ALL_POINTS * (2 if rules.moon == "subtract" else 1)
    spread += abs(rules.jack_of_diamonds) + abs(rules.no_tricks)
    return {"score": Scale(6, 10), "win_rate": Scale(1, 0.4), "points": Scale(spread, 8)}[metric]


def decide(differences: Floats, scale: Scale, margin: float) -> tuple[str, int]:
    """Return the first verdict that any look gives, and the blocks that it took.

    The last block is a look too, so that a comparison which is cut short uses all of its games.
    """
    blocks = np.arange(1, len(differences) + 1)
    looks = np.flatnonzero((blocks % BLOCKS_PER_LOOK == 0) | (blocks == len(differences)))
    sums, margin = differences.cumsum()[looks], min(margin, scale.bound * 0.999)
    winner = abs(sums) > _boundary((differences**2).cumsum()[looks], scale)
    equivalent = np.ones(len(sums), dtype=bool)
    for side in (differences, -differences):
        returns = log_returns(side, -margin, scale).cumsum(axis=0)[looks]
        deviations = side + margin
        equivalent &= _betting_evidence(returns) >= 0
        equivalent &= deviations.cumsum()[looks] > _boundary((deviations**2).cumsum()[looks], scale)
    decided = np.flatnonzero(winner | equivalent)
    if not len(decided):
        return "undecided", len(differences)
    look = int(decided[0])
    verdict = ("better" if sums[look] > 0 else "worse") if winner[look] else "equivalent"
    return verdict, int(blocks[looks[look]])


def estimate(differences: Floats, scale: Scale, margin: float) -> Estimate:
    """Return the mean with an interval that agrees with what `decide` finds at the last block.

    It leaves out zero exactly if there is a winner, and is then the mixture's. Otherwise it is wide
    enough for both tests, and lies inside the margin exactly if the bots are equivalent.
    """
    if not len(differences):
        return Estimate(0.0, -scale.bound, scale.bound)
    low, high = _mixture_low(differences, scale, margin), -_mixture_low(-differences, scale, margin)
    if low <= 0 <= high:
        low = min(low, _betting_low(differences, scale))
        high = max(high, -_betting_low(-differences, scale))
    return Estimate(float(differences.mean()), low, high, standard_error(differences))


def _boundary(squares: Floats, scale: Scale) -> Floats:
    spread = squares + scale.prior
    boundary: Floats = np.sqrt(spread * np.log(spread / (scale.prior * ALPHA**2)))
    return boundary


def _mixture_low(differences: Floats, scale: Scale, margin: float) -> float:
    def evidence(mean: float) -> float:
        deviations = differences - mean
        return float(deviations.sum() - _boundary((deviations**2).sum(), scale))

    # Far from the data the sum of squares outgrows the sum, so the test may rule out a mean and
    # allow a more distant one. The bound must still lie beyond those that the verdict allows.
    inner = float(differences.mean())
    tested = [mean for mean in (0.0, -min(margin, scale.bound)) if mean < inner]
    for mean in tested:
        if evidence(mean) > 0:
            break
        inner = mean
    outwards = sorted([*tested, *np.linspace(inner, -scale.bound, 24)], reverse=True)
    outer = next((mean for mean in outwards if mean < inner and evidence(mean) > 0), None)
    return -scale.bound if outer is None else find_root(evidence, outer, inner)


def _betting_low(differences: Floats, scale: Scale) -> float:
    values, counts = np.unique(differences, return_counts=True)

    def evidence(mean: float) -> float:
        return float(_betting_evidence(counts @ log_returns(values, mean, scale)))

    # Stay just inside the range, to avoid a division by zero in `log_returns`.
    centre, outer = float(differences.mean()), -scale.bound * (1 - 1e-9)
    if outer < centre and evidence(outer) > 0:
        return find_root(evidence, outer, centre)
    return -scale.bound


def log_returns(differences: Floats, mean: float, scale: Scale) -> Floats:
    """Return log returns by block and strategy, for bets that the difference is above `mean`."""
    returns: Floats = np.log1p(
        ((differences - mean) / (mean + scale.bound))[..., None] * _BET_FRACTIONS
    )
    return returns


def log_mean_wealth(log_wealth: Floats) -> Floats:
    """Return the logarithm of the mean wealth of all betting strategies."""
    return np.asarray(np.logaddexp.reduce(log_wealth, axis=-1) - math.log(len(_BET_FRACTIONS)))


def _betting_evidence(log_wealth: Floats) -> Floats:
    """Return a statistic that, for a fair bet, exceeds 0 with probability <= ALPHA / 2 (Ville)."""
    return log_mean_wealth(log_wealth) - math.log(2 / ALPHA)

"""Intervals that stay valid however often one looks. docs/statistics.md has the formulas.

Two tests look at the same differences, one a block. A normal mixture finds a winner quickly, but
learns the variance from the data, so it can't rule out rare, large differences. A bet relies on
the metric's range alone, and so it is the bet that must prove two bots equivalent.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arena.stats.outcomes import Flags, Floats

ALPHA = 0.05
BLOCKS_PER_LOOK = 6
"""One block for each order of the field."""
_LOOKS = slice(BLOCKS_PER_LOOK - 1, None, BLOCKS_PER_LOOK)
# The shares of its wealth that each of six gamblers puts at risk on every block.
_STAKES = np.array([0.99, 0.9, 0.6, 0.35, 0.18, 0.08])


@dataclass(frozen=True)
class Scale:
    reach: float
    """No block's difference is further from zero than this."""
    prior: float
    """About ten blocks' worth of variance. It affects the speed of a verdict, not its validity."""
    alpha: float = ALPHA
    """The chance that an interval ever misses the truth, half of it on each side."""


@dataclass(frozen=True)
class Estimate:
    difference: float
    low: float
    high: float
    standard_error: float | None = None
    """A guide to the noise, with no allowance for looking. None while no block differs."""


def decide(differences: Floats, scale: Scale, margin: float) -> tuple[str, int]:
    """The first verdict that any look gives, and the blocks that it took."""
    sums = differences.cumsum()[_LOOKS]
    winner = abs(sums) > boundary((differences**2).cumsum()[_LOOKS], scale)
    equivalent = not_worse(differences, scale, margin) & not_worse(-differences, scale, margin)
    decided = np.flatnonzero(winner | equivalent)
    if not len(decided):
        return "undecided", len(differences)
    look = int(decided[0])
    verdict = ("better" if sums[look] > 0 else "worse") if winner[look] else "equivalent"
    return verdict, (look + 1) * BLOCKS_PER_LOOK


def not_worse(differences: Floats, scale: Scale, margin: float) -> Flags:
    """By look, whether both tests rule out a true difference of minus the margin, or less."""
    gains = _log_gains(differences, -min(margin, scale.reach * 0.999), scale)
    off = differences + margin
    by_mixture = off.cumsum()[_LOOKS] > boundary((off**2).cumsum()[_LOOKS], scale)
    return by_mixture & (_winnings(gains.cumsum(axis=0)[_LOOKS], scale) >= 0)


def estimate(differences: Floats, scale: Scale) -> Estimate:
    """The mixture's interval if it names a winner; otherwise wide enough for both tests."""
    if not len(differences):
        return Estimate(0.0, -scale.reach, scale.reach)
    low, high = _mixture_low(differences, scale), -_mixture_low(-differences, scale)
    if low <= 0 <= high:
        low = min(low, _betting_low(differences, scale))
        high = max(high, -_betting_low(-differences, scale))
    error = float(differences.std()) / math.sqrt(max(len(differences) - 1, 1))
    return Estimate(float(differences.mean()), low, high, error if error > 1e-9 else None)


def boundary(squares: Floats, scale: Scale) -> Floats:
    """What a sum of differences must pass, given the sum of their squares, to be more than luck."""
    spread = squares + scale.prior
    return np.asarray(np.sqrt(spread * np.log(spread / (scale.prior * scale.alpha**2))))


def _mixture_low(differences: Floats, scale: Scale) -> float:
    def evidence(mean: float) -> float:
        off = differences - mean
        return float(off.sum() - boundary((off**2).sum(), scale))

    # Very far from the data the sum of squares outgrows the sum, so go outwards in steps.
    centre = float(differences.mean())
    outwards = sorted([0.0, *np.linspace(centre, -scale.reach, 24)], reverse=True)
    outer = next((mean for mean in outwards if mean < centre and evidence(mean) > 0), None)
    return -scale.reach if outer is None else _root(evidence, outer, centre)


def _betting_low(differences: Floats, scale: Scale) -> float:
    values, counts = np.unique(differences, return_counts=True)

    def evidence(mean: float) -> float:
        return float(_winnings(counts @ _log_gains(values, mean, scale), scale))

    # At the very end of the range, a stake would be divided by zero.
    centre, outer = float(differences.mean()), -scale.reach * (1 - 1e-9)
    if outer < centre and evidence(outer) > 0:
        return _root(evidence, outer, centre)
    return -scale.reach


def _log_gains(differences: Floats, mean: float, scale: Scale) -> Floats:
    """By block and gambler, for bets that the true difference lies above `mean`."""
    gains: Floats = np.log1p(np.outer((differences - mean) / (mean + scale.reach), _STAKES))
    return gains


def _winnings(log_wealth: Floats, scale: Scale) -> Floats:
    """By Ville's inequality, a fair bet takes this above zero with chance alpha / 2 at most."""
    mean_wealth = np.logaddexp.reduce(log_wealth, axis=-1) - math.log(len(_STAKES))
    return np.asarray(mean_wealth - math.log(2 / scale.alpha))


def _root(evidence: Callable[[float], float], outside: float, inside: float) -> float:
    # Imported here because it takes a while, and only a comparison needs it.
    from scipy.optimize import brentq

    return float(brentq(evidence, outside, inside))

"""95% intervals for means, and rank ranges. docs/statistics.md gives the reasons."""

import numpy as np
from scipy.special import stdtr, stdtrit

from arena.stats.outcomes import Flags, Floats, Integers

ALPHA = 0.05
# A little imagined data, as noisy as four independent games, keeps a variance from being zero.
_PRIOR_WEIGHT = 0.25
_PRIOR_DISPERSION = 0.25


def _imagined_squares(noise: float) -> float:
    return _PRIOR_WEIGHT * _PRIOR_DISPERSION * noise**2


def wilson(
    share: Floats, variance: Floats, blocks: Floats, freedom: Floats, noise: float = 1
) -> tuple[Floats, Floats]:
    """Wilson's interval for a mean from 0 to 1, at the sample size that its variance implies.

    With less than one degree of freedom, it is the whole range. `noise` scales the imagined data's
    spread, for a metric whose games keep to a small part of its range.
    """
    blocks = np.maximum(blocks, 1)
    dispersion = (variance * blocks**2 + _imagined_squares(noise)) / (
        blocks * share * (1 - share) + _PRIOR_WEIGHT
    )
    k = stdtrit(np.maximum(freedom, 1), 1 - ALPHA / 2) ** 2 * dispersion / blocks
    centre = (share + k / 2) / (1 + k)
    reach = np.sqrt(k * share * (1 - share) + k**2 / 4) / (1 + k)
    known = freedom >= 1
    return np.where(known, (centre - reach).clip(0), 0), np.where(
        known, (centre + reach).clip(max=1), 1
    )


def mean_with_bounds(values: Floats) -> tuple[float, float, float]:
    """A t interval, for a mean with no bounds of its own. One value gives no interval."""
    mean, size = float(values.mean()), len(values)
    error = values.std(ddof=1) / np.sqrt(size) if size > 1 else np.nan
    reach = float(stdtrit(size - 1, 1 - ALPHA / 2) * error)
    return mean, mean - reach, mean + reach


def gap_errors(covariance: Floats, blocks: Floats, noise: float = 1) -> Floats:
    """The standard error of every difference between two means from 0 to 1."""
    own = np.diag(covariance) + _imagined_squares(noise) / np.maximum(blocks, 1) ** 2
    errors: Floats = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
    return errors


def gap_bounds(
    gaps: Floats, errors: Floats, freedom: Floats, alpha: Floats | float = ALPHA
) -> tuple[Floats, Floats]:
    """Return each pair's t interval. With under one degree of freedom, it is the whole range."""
    least = np.minimum.outer(freedom, freedom)
    reach = np.where(least >= 1, stdtrit(np.maximum(least, 1), 1 - alpha / 2) * errors, 2)
    return (gaps - reach).clip(-1, 1), (gaps + reach).clip(-1, 1)


def surely_ahead(means: Floats, errors: Floats, freedom: Floats) -> Flags:
    """Row ahead of column, by t tests of all pairs under Holm's correction."""
    one, other = np.triu_indices(len(means), 1)
    gaps = means[one] - means[other]
    least = np.minimum(freedom[one], freedom[other])
    chance = np.where(
        least >= 1, 2 * stdtr(np.maximum(least, 1), -abs(gaps) / errors[one, other]), 1
    )
    order = np.argsort(chance, kind="stable")
    passed = np.logical_and.accumulate(chance[order] <= ALPHA / np.arange(len(order), 0, -1))
    sure = order[passed]
    ahead = np.zeros(errors.shape, dtype=bool)
    ahead[one[sure], other[sure]] = gaps[sure] > 0
    ahead[other[sure], one[sure]] = gaps[sure] < 0
    return ahead


def holm_level(bots: int, significant_pairs: int) -> float:
    """Return the level at which Holm's method stopped: exactly the significant pairs pass it."""
    return ALPHA / max(bots * (bots - 1) // 2 - significant_pairs, 1)


def rank_ranges(ahead: Flags) -> tuple[Integers, Integers]:
    return 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)

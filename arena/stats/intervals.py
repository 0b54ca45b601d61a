"""Compute 95% intervals for means, and test differences. docs/statistics.md gives the reasons."""

import numpy as np
from scipy.special import stdtr, stdtrit

from arena.stats.outcomes import Flags, Floats

ALPHA = 0.05
# A weak prior, as noisy as four independent games, keeps a variance from being zero.
_PRIOR_WEIGHT = 0.25
_PRIOR_DISPERSION = 0.25


def _prior_squares(noise: float) -> float:
    return _PRIOR_WEIGHT * _PRIOR_DISPERSION * noise**2


def wilson(
    share: Floats, variance: Floats, blocks: Floats, dof: Floats, noise: float = 1
) -> tuple[Floats, Floats]:
    """Return Wilson's interval for a mean from 0 to 1, at the sample size its variance implies.

    With less than one degree of freedom, it is the whole range. `noise` scales the prior's
    spread, for a metric whose values span a small part of its range.
    """
    blocks = np.maximum(blocks, 1)
    dispersion = (variance * blocks**2 + _prior_squares(noise)) / (
        blocks * share * (1 - share) + _PRIOR_WEIGHT
    )
    k = stdtrit(np.maximum(dof, 1), 1 - ALPHA / 2) ** 2 * dispersion / blocks
    centre = (share + k / 2) / (1 + k)
    half_width = np.sqrt(k * share * (1 - share) + k**2 / 4) / (1 + k)
    half_width = np.where(dof >= 1, half_width, np.inf)
    return (centre - half_width).clip(0), (centre + half_width).clip(max=1)


def mean_with_bounds(values: Floats) -> tuple[float, float, float]:
    """Return the mean and its t interval, for an unbounded metric. One value gives no interval."""
    mean, size = float(values.mean()), len(values)
    error = values.std(ddof=1) / np.sqrt(size) if size > 1 else np.nan
    half_width = float(stdtrit(size - 1, 1 - ALPHA / 2) * error)
    return mean, mean - half_width, mean + half_width


def add_prior(covariance: Floats, blocks: Floats, noise: float = 1) -> Floats:
    """Return the covariance of means from 0 to 1, with the prior's share in each variance."""
    return np.asarray(covariance + np.diag(_prior_squares(noise) / np.maximum(blocks, 1) ** 2))


def gap_errors(covariance: Floats, blocks: Floats, noise: float = 1) -> Floats:
    """Return the standard error of every difference between two means from 0 to 1."""
    own = np.diag(add_prior(covariance, blocks, noise))
    errors: Floats = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
    return errors


def gap_bounds(
    gaps: Floats, errors: Floats, dof: Floats, alpha: Floats | float = ALPHA
) -> tuple[Floats, Floats]:
    """Return each pair's t interval. With under one degree of freedom, it is the whole range."""
    pair_dof = np.minimum.outer(dof, dof)
    half_width = np.where(
        pair_dof >= 1, stdtrit(np.maximum(pair_dof, 1), 1 - alpha / 2) * errors, 2
    )
    return (gaps - half_width).clip(-1, 1), (gaps + half_width).clip(-1, 1)


def significant_leads(means: Floats, errors: Floats, dof: Floats) -> Flags:
    """Return whether each row is ahead of each column, by t tests under Holm's correction."""
    one, other = np.triu_indices(len(means), 1)
    gaps = means[one] - means[other]
    pair_dof = np.minimum(dof[one], dof[other])
    p_values = np.where(
        pair_dof >= 1, 2 * stdtr(np.maximum(pair_dof, 1), -abs(gaps) / errors[one, other]), 1
    )
    order = np.argsort(p_values, kind="stable")
    passed = np.logical_and.accumulate(p_values[order] <= ALPHA / np.arange(len(order), 0, -1))
    significant = order[passed]
    ahead = np.zeros(errors.shape, dtype=bool)
    ahead[one[significant], other[significant]] = gaps[significant] > 0
    ahead[other[significant], one[significant]] = gaps[significant] < 0
    return ahead

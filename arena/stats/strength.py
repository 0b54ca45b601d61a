"""Each entrant's mean result against typical opponents, with the block as the sample."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.stats import intervals
from arena.stats.outcomes import RANGES, Flags, Floats, Integers, Outcomes
from arena.store.plan import Plan

# Standard errors: for significance among the six pairs at a table, and for a power of 80%.
_ERRORS_FOR_POWER = 2.64 + 0.84
# Keeps the odds' factor in bounds when nearly every bot always wins or always loses.
_LEAST_ROOM = 0.05


@dataclass(frozen=True)
class Strength:
    """By entrant. `share` and `covariance` are scaled so that the metric runs from 0 to 1."""

    metric: str
    share: Floats
    covariance: Floats
    blocks: Floats
    freedom: Floats

    @property
    def mean(self) -> Floats:
        return self.unscaled(self.share)

    def unscaled(self, share: Floats) -> Floats:
        low, high = RANGES[self.metric]
        return low + (high - low) * share

    def bounds(self) -> tuple[Floats, Floats]:
        low, high = intervals.wilson(
            self.share, np.diag(self.covariance), self.blocks, self.freedom
        )
        return self.unscaled(low), self.unscaled(high)

    def gap_errors(self) -> Floats:
        return intervals.gap_errors(self.covariance, self.blocks)

    def gaps(self) -> tuple[Floats, Floats, Floats]:
        """Row less column, with its bounds. There is no gap to a bot that has not played."""
        low, high = RANGES[self.metric]
        share = np.where(self.blocks > 0, self.share, np.nan)
        gaps = share[:, None] - share
        least, most = intervals.gap_bounds(gaps, self.gap_errors(), self.freedom)
        return (high - low) * gaps, (high - low) * least, (high - low) * most

    def surely_ahead(self) -> Flags:
        """Row ahead of column."""
        return intervals.surely_ahead(self.share, self.gap_errors(), self.freedom)

    def games_to_part(self, leader: int, rival: int) -> float:
        """The games each that a final needs to show this lead four times in five, if it is real."""
        errors = (self.share[leader] - self.share[rival]) / self.gap_errors()[leader, rival]
        # These games did not show it, so as many again would be a coin's toss at best.
        return float(4 * self.blocks[leader] * max(2, (_ERRORS_FOR_POWER / errors) ** 2))

    def rank_ranges(self) -> tuple[Integers, Integers]:
        return intervals.rank_ranges(self.surely_ahead())


class _Adjusted(NamedTuple):
    share: Floats
    by_mean: Floats
    """How far the share moves with the bot's plain mean."""
    by_shift: Floats
    """How far it moves with the strength of the bot's opponents."""


def _on_the_share(mean: Floats, shift: Floats, blocks: Floats) -> _Adjusted:
    """Credits a bot that never wins with wins. Runs that began with it keep it."""
    return _Adjusted((mean + shift).clip(0, 1), np.ones_like(mean), np.ones_like(mean))


def _on_the_odds(mean: Floats, shift: Floats, blocks: Floats) -> _Adjusted:
    """Moves a typical share by `shift`, one near 0 or 1 by less, and 0 and 1 not at all."""
    typical = max(float(mean * (1 - mean) @ blocks / max(blocks.sum(), 1)), _LEAST_ROOM)
    factor = np.exp(shift / typical)
    whole = mean * factor + (1 - mean)
    # The last bits depend on the processor, and must not decide a tie or a printed digit.
    share = (mean * factor / whole).round(12)
    return _Adjusted(share, factor / whole**2, share * (1 - share) / typical)


_Adjustment = Callable[[Floats, Floats, Floats], _Adjusted]
ESTIMATORS: dict[int, _Adjustment] = {1: _on_the_share, 2: _on_the_odds}
"""By `Plan.estimator`. A stored run's figures never change, so another way gets a new number."""
NEWEST_ESTIMATOR = max(ESTIMATORS)


def estimate(plan: Plan, outcomes: Outcomes, metric: str) -> Strength:
    """`outcomes` holds whole blocks only."""
    entrants = plan.entrants
    low, high = RANGES[metric]
    shares = (outcomes.metric(metric) - low) / (high - low)
    if plan.field:
        by_block = shares[outcomes.bots < entrants].reshape(-1, entrants, 4).mean(axis=2)
        return _paired(metric, by_block)
    order = outcomes.bots.argsort(axis=1)
    tables = np.take_along_axis(outcomes.bots, order, axis=1)[::4]
    by_block = np.take_along_axis(shares, order, axis=1).reshape(-1, 4, 4).mean(axis=1)
    return _adjusted(metric, tables, by_block, entrants, ESTIMATORS[plan.estimator])


def _paired(metric: str, by_block: Floats) -> Strength:
    """All entrants played the same blocks, so the covariance carries the pairing."""
    blocks, entrants = by_block.shape
    share = by_block.sum(axis=0) / max(blocks, 1)
    residuals = by_block - share
    covariance = residuals.T @ residuals / max(blocks * (blocks - 1), 1)
    each = np.full(entrants, float(blocks))
    return Strength(metric, share, covariance, each, each - 1)


def _adjusted(
    metric: str, tables: Integers, results: Floats, entrants: int, adjust: _Adjustment
) -> Strength:
    """Fits `result = own level - mean level of the other three` by least squares.

    A bot's figure is its plain mean, adjusted for how much stronger its opponents were than usual.
    """
    met = np.zeros((entrants, entrants))
    np.add.at(met, (tables[:, :, None], tables[:, None, :]), 1)
    blocks = np.diag(met).copy()
    np.fill_diagonal(met, 0)
    played = np.maximum(blocks, 1)

    sizes, directions = np.linalg.eigh(np.diag(blocks) - met / 3)
    known = sizes > 1e-8 * max(sizes.max(), 1)
    inverse = (directions[:, known] / sizes[known]) @ directions[:, known].T
    others = (1 - np.eye(entrants)) * (blocks > 0) / max(int((blocks > 0).sum()) - 1, 1)
    correction = (met / (3 * played[:, None]) - others) @ inverse

    def summed(values: Floats) -> Floats:
        return np.bincount(tables.ravel(), values.ravel(), minlength=entrants).astype(float)

    centred = results - results.mean(axis=1, keepdims=True)
    share, by_mean, by_shift = adjust(
        summed(results) / played, correction @ summed(centred), blocks
    )

    levels = (inverse @ summed(centred))[tables]
    residuals = centred - 4 / 3 * (levels - levels.mean(axis=1, keepdims=True))
    # A table's mean varies only when several forfeit at it.
    table_means = results.mean(axis=1, keepdims=True) + np.zeros(4)
    drift = table_means - (summed(table_means) / played)[tables]
    covariance = np.zeros((entrants, entrants))
    for part, weights in (
        (residuals, np.diag(by_mean / played) + by_shift[:, None] * correction),
        (drift, np.diag(by_mean / played)),
    ):
        products = np.zeros((entrants, entrants))
        outer = part[:, :, None] * part[:, None, :]
        np.add.at(products, (tables[:, :, None], tables[:, None, :]), outer)
        covariance += weights @ products @ weights.T

    # Until a chain of tables links every two bots, nothing says how the groups compare.
    linked = known.sum() == entrants - 1
    unfitted = 1 - (entrants - 1) / (3 * len(tables)) if linked else 0.0
    freedom = np.round(blocks * unfitted, 9)
    return Strength(metric, share, covariance / (unfitted or 1), blocks, freedom)

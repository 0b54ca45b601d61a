"""Each entrant's mean result against typical opponents, with the block as the sample."""

from dataclasses import dataclass

import numpy as np

from arena.stats import intervals
from arena.stats.outcomes import RANGES, Flags, Floats, Integers, Outcomes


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

    def surely_ahead(self) -> Flags:
        """Row ahead of column."""
        return intervals.surely_ahead(self.share, self.gap_errors(), self.freedom)

    def rank_ranges(self) -> tuple[Integers, Integers]:
        return intervals.rank_ranges(self.surely_ahead())


def estimate(outcomes: Outcomes, metric: str, entrants: int, against_field: bool) -> Strength:
    """`outcomes` holds whole blocks only."""
    low, high = RANGES[metric]
    shares = (outcomes.metric(metric) - low) / (high - low)
    if against_field:
        by_block = shares[outcomes.bots < entrants].reshape(-1, entrants, 4).mean(axis=2)
        return _paired(metric, by_block)
    order = outcomes.bots.argsort(axis=1)
    tables = np.take_along_axis(outcomes.bots, order, axis=1)[::4]
    by_block = np.take_along_axis(shares, order, axis=1).reshape(-1, 4, 4).mean(axis=1)
    return _adjusted(metric, tables, by_block, entrants)


def _paired(metric: str, by_block: Floats) -> Strength:
    """All entrants played the same blocks, so the covariance carries the pairing."""
    blocks, entrants = by_block.shape
    share = by_block.sum(axis=0) / max(blocks, 1)
    residuals = by_block - share
    covariance = residuals.T @ residuals / max(blocks * (blocks - 1), 1)
    each = np.full(entrants, float(blocks))
    return Strength(metric, share, covariance, each, each - 1)


def _adjusted(metric: str, tables: Integers, results: Floats, entrants: int) -> Strength:
    """Fits `result = own level - mean level of the other three` by least squares.

    A bot's figure is its plain mean, plus how much stronger its opponents were than the average.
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
    share = summed(results) / played + correction @ summed(centred)

    levels = (inverse @ summed(centred))[tables]
    residuals = centred - 4 / 3 * (levels - levels.mean(axis=1, keepdims=True))
    # A table's mean varies only when several forfeit at it.
    table_means = results.mean(axis=1, keepdims=True) + np.zeros(4)
    drift = table_means - (summed(table_means) / played)[tables]
    covariance = np.zeros((entrants, entrants))
    for part, weights in (
        (residuals, np.diag(1 / played) + correction),
        (drift, np.diag(1 / played)),
    ):
        products = np.zeros((entrants, entrants))
        outer = part[:, :, None] * part[:, None, :]
        np.add.at(products, (tables[:, :, None], tables[:, None, :]), outer)
        covariance += weights @ products @ weights.T

    # Until a chain of tables links every two bots, nothing says how the groups compare.
    linked = known.sum() == entrants - 1
    unfitted = 1 - (entrants - 1) / (3 * len(tables)) if linked else 0.0
    freedom = np.round(blocks * unfitted, 9)
    return Strength(metric, share.clip(0, 1), covariance / (unfitted or 1), blocks, freedom)

"""Each entrant's mean result against typical opponents, with the block as the sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from arena.stats import intervals, logistic_model, season_points
from arena.stats.outcomes import RANGES, Flags, Floats, Integers, Outcomes, ends_of
from arena.store.plan import Plan

# Standard errors: for significance among the six pairs at a table, and for a power of 80%.
_ERRORS_FOR_POWER = 2.64 + 0.84
# Keeps the odds' factor in bounds when nearly every bot always wins or always loses.
_LEAST_ROOM = 0.05
# A game's points a deal vary about as much as its score does, whose range is this wide.
_POINTS_NOISE = 6


@dataclass(frozen=True)
class Strength:
    """By place in the plan. In `share` and `covariance`, the metric runs from 0 to 1, the best.

    A version with no `blocks` has no figure.
    """

    metric: str
    ends: tuple[float, float]
    """The figures at the shares 0 and 1. For points, the first is the greater."""
    share: Floats
    covariance: Floats
    blocks: Floats
    freedom: Floats
    active: list[int]
    """Those who are ranked among each other. A replaced version's covariances may be missing."""

    def among(self, bots: Sequence[int]) -> "Strength":
        """Of these bots alone, numbered in this order."""
        rows = list(bots)
        each = self.share[rows], self.covariance[np.ix_(rows, rows)], self.blocks[rows]
        return Strength(self.metric, self.ends, *each, self.freedom[rows], list(range(len(rows))))

    @property
    def has_intervals(self) -> bool:
        return bool((self.freedom[self.active] >= 1).all())

    @property
    def mean(self) -> Floats:
        return self.unscaled(self.share)

    def unscaled(self, share: Floats) -> Floats:
        worst, best = self.ends
        return worst + (best - worst) * share

    @property
    def _width(self) -> float:
        return abs(self.ends[1] - self.ends[0])

    @property
    def _noise(self) -> float:
        return _POINTS_NOISE / self._width if self.metric == "points" else 1

    def bounds(self) -> tuple[Floats, Floats]:
        """The lower figure first, whichever is the better."""
        shares = intervals.wilson(
            self.share, np.diag(self.covariance), self.blocks, self.freedom, self._noise
        )
        low, high = np.sort(self.unscaled(np.array(shares)), axis=0)
        return low, high

    def gap_errors(self) -> Floats:
        return intervals.gap_errors(self.covariance, self.blocks, self._noise)

    def gaps(self, alpha: Floats | float = intervals.ALPHA) -> tuple[Floats, Floats, Floats]:
        """The row's lead over the column, with its bounds. A bot that has not played has none."""
        share = np.where(self.blocks > 0, self.share, np.nan)
        gaps = share[:, None] - share
        least, most = intervals.gap_bounds(gaps, self.gap_errors(), self.freedom, alpha)
        return self._width * gaps, self._width * least, self._width * most

    def tested_gaps(self) -> tuple[Floats, Floats, Floats]:
        """Return `gaps` with bounds that leave out zero exactly where a lead is significant.

        Between two ranked bots they allow for all such pairs, as `surely_ahead` does.
        """
        alpha = np.full(self.covariance.shape, intervals.ALPHA)
        level = intervals.holm_level(len(self.active), int(self.surely_ahead().sum()))
        alpha[np.ix_(self.active, self.active)] = level
        return self.gaps(alpha)

    def surely_ahead(self) -> Flags:
        """Row ahead of column."""
        own, ahead = self.among(self.active), np.zeros(self.covariance.shape, dtype=bool)
        among_active = np.ix_(self.active, self.active)
        ahead[among_active] = intervals.surely_ahead(own.share, own.gap_errors(), own.freedom)
        return ahead

    def games_to_part(self, leader: int, rival: int) -> float:
        """The games each that a final needs to show this lead four times in five, if it is real."""
        error = self.among([leader, rival]).gap_errors()[0, 1]
        errors = (self.share[leader] - self.share[rival]) / error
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
_ADJUSTMENTS: dict[int, _Adjustment] = {1: _on_the_share, 2: _on_the_odds, 4: _on_the_odds}
NEW_RUNS_ESTIMATOR, UPDATED_RUNS_ESTIMATOR = 4, 5
SUPERSEDED = {1: NEW_RUNS_ESTIMATOR, 2: NEW_RUNS_ESTIMATOR, 3: UPDATED_RUNS_ESTIMATOR}
"""The values of `Plan.estimator` that earlier releases stored, each with the one that corrects it.

They are kept to check the files that those releases wrote, so their figures must never change.
"""
ESTIMATORS = (*SUPERSEDED, NEW_RUNS_ESTIMATOR, UPDATED_RUNS_ESTIMATOR)


def metrics_of(plan: Plan) -> list[str]:
    """Return the metrics that a run reports with intervals."""
    return list(dict.fromkeys([*RANGES, plan.rank_by]))


def contenders(plan: Plan) -> list[int]:
    """Return the places of the active bots that get a rank: not house bots or baselines."""
    if plan.estimator in SUPERSEDED:
        return plan.active
    return [n for n in plan.active if not (plan.bots[n].is_house or plan.bots[n].baseline)]


def estimate_places(plan: Plan, outcomes: Outcomes) -> dict[str, Strength]:
    """Estimate score and win rate, such that one set of games could give both.

    With a share w of wins, the score's share lies between w (otherwise always last) and (w + 2) / 3
    (otherwise always second). The two allow for opponents separately, so with few games they can
    leave that range. The one that does not decide the rank is then moved back into it.
    """
    score, wins = (estimate(plan, outcomes, metric) for metric in ("score", "win_rate"))
    if plan.estimator in SUPERSEDED:
        return {"score": score, "win_rate": wins}
    if plan.rank_by == "win_rate":
        score = replace(score, share=score.share.clip(wins.share, (wins.share + 2) / 3))
    else:
        wins = replace(wins, share=wins.share.clip(3 * score.share - 2, score.share))
    return {"score": score, "win_rate": wins}


def estimate(plan: Plan, outcomes: Outcomes, metric: str) -> Strength:
    """`outcomes` holds whole tables only."""
    worst, best = ends = ends_of(metric, plan.rules)
    by_points = metric == "points"
    if by_points and plan.estimator == UPDATED_RUNS_ESTIMATOR and not plan.field:
        return Strength(metric, ends, *season_points.figures(plan, outcomes), plan.active)
    order = outcomes.bots.argsort(axis=1)
    tables = np.take_along_axis(outcomes.bots, order, axis=1)[::4]

    def by_table(values: Floats) -> Floats:
        means: Floats = np.take_along_axis(values, order, axis=1).reshape(-1, 4, 4).mean(axis=1)
        return means

    def shares(values: Floats) -> Floats:
        return by_table((values - worst) / (best - worst))

    results = shares(_a_deal(outcomes, outcomes.points) if by_points else outcomes.metric(metric))
    if plan.field:
        own = ~np.isin(tables, plan.field)
        return _paired(metric, plan, tables[own], outcomes.block[::4], results[own])
    if by_points:
        taken = shares(_a_deal(outcomes, outcomes.totals))
        # Counted from the best there is, since house rules can make points negative.
        burden = by_table(outcomes.totals - np.float64(best) * outcomes.deals[:, None])
        shared = burden / burden.sum(axis=1, keepdims=True)
        return Strength(
            metric, ends, *logistic_model.points(plan, tables, results, taken, shared), plan.active
        )
    if plan.estimator in _ADJUSTMENTS:
        return _adjusted(metric, tables, results, plan.entrants, _ADJUSTMENTS[plan.estimator])
    shared = shares(outcomes.with_ties_shared().metric(metric))
    figures = logistic_model.figures(plan, metric, tables, results, shared)
    return Strength(metric, ends, *figures, plan.active)


def _a_deal(outcomes: Outcomes, points: Integers) -> Floats:
    """By game and seat, values whose mean for a bot is all its points over all its deals.

    They also vary as that ratio does. The mean of each game's own ratio would give too much
    weight to short games, which are those in which somebody did badly.
    """
    bots, deals = outcomes.bots, outcomes.deals[:, None]
    taken, dealt, games = (outcomes.by_bot(each, 0)[bots] for each in (points, deals, 1))
    values: Floats = taken / dealt + (points - taken / dealt * deals) * games / dealt
    return values


def _paired(metric: str, plan: Plan, bots: Integers, block: Integers, results: Floats) -> Strength:
    """By table. The covariance carries the pairing of those who played the same blocks."""
    everyone, active = len(plan.bots), plan.active
    blocks = np.bincount(bots, minlength=everyone).astype(float)
    share = np.bincount(bots, results, everyone) / np.maximum(blocks, 1)
    residuals = (results - share[bots]) / np.sqrt(np.maximum(blocks * (blocks - 1), 1))[bots]
    covariance = np.diag(np.bincount(bots, residuals**2, everyone).astype(float))
    chosen = np.isin(bots, active)
    distinct, rows = np.unique(block[chosen], return_inverse=True)
    by_block = np.zeros((len(distinct), len(active)))
    by_block[rows, np.searchsorted(active, bots[chosen])] = residuals[chosen]
    covariance[np.ix_(active, active)] = by_block.T @ by_block
    return Strength(
        metric, ends_of(metric, plan.rules), share, covariance, blocks, blocks - 1, active
    )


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
    covariance /= unfitted or 1
    return Strength(
        metric, RANGES[metric], share, covariance, blocks, freedom, list(range(entrants))
    )

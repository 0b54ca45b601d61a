"""Estimate each entrant's mean result against typical opponents, with the block as the sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arena.stats import intervals, logistic_model, points_model
from arena.stats.logistic_model import Figures
from arena.stats.outcomes import RANGES, Flags, Floats, Integers, Outcomes, metric_range
from arena.store.plan import GAMES_PER_TABLE, Plan

# The sum of two z-scores: for significance among a table's six pairs, and for a power of 80%.
_ERRORS_FOR_POWER = 2.64 + 0.84
# The width of the score's range. A game's points per deal vary about as much as its score.
_POINTS_NOISE = 6


@dataclass(frozen=True)
class Strength:
    """The estimates of one metric, by bot index. A version with no `blocks` has no figure.

    In `share` and `covariance`, the metric runs from 0, the worst, to 1, the best.
    """

    metric: str
    ends: tuple[float, float]
    """The figures at the shares 0 and 1. For points, the first is the greater."""
    share: Floats
    covariance: Floats
    blocks: Floats
    degrees_of_freedom: Floats
    active: list[int]
    """The bots that are ranked together. A replaced version's covariances may be missing."""
    without_pair: "Strength | None" = None
    """The estimates without the tables of a leader and an entrant whom it depends on, if any.
    A lead is then significant only if it is so in these too."""

    def among(self, bots: Sequence[int]) -> "Strength":
        """Return the estimates of these bots alone, numbered in this order."""
        rows = list(bots)
        parts = self.share[rows], self.covariance[np.ix_(rows, rows)], self.blocks[rows]
        active, without = [*range(len(rows))], self.without_pair and self.without_pair.among(rows)
        return Strength(
            self.metric, self.ends, *parts, self.degrees_of_freedom[rows], active, without
        )

    @property
    def has_intervals(self) -> bool:
        return bool((self.degrees_of_freedom[self.active] >= 1).all())

    @property
    def mean(self) -> Floats:
        return self._unscale(self.share)

    def _unscale(self, share: Floats) -> Floats:
        worst, best = self.ends
        return worst + (best - worst) * share

    @property
    def _width(self) -> float:
        return abs(self.ends[1] - self.ends[0])

    @property
    def _noise(self) -> float:
        return _POINTS_NOISE / self._width if self.metric == "points" else 1

    def bounds(self) -> tuple[Floats, Floats]:
        """Return each bot's 95% interval, with the lower figure first, whichever is the better."""
        shares = intervals.wilson(
            self.share, np.diag(self.covariance), self.blocks, self.degrees_of_freedom, self._noise
        )
        low, high = np.sort(self._unscale(np.array(shares)), axis=0)
        return low, high

    def covariance_with_prior(self) -> Floats:
        return intervals.add_prior(self.covariance, self.blocks, self._noise)

    def gap_errors(self) -> Floats:
        return intervals.gap_errors(self.covariance, self.blocks, self._noise)

    def gaps(self, alpha: Floats | float = intervals.ALPHA) -> tuple[Floats, Floats, Floats]:
        """Return the row's lead over the column and its bounds, or NaN for a bot with no games."""
        share = np.where(self.blocks > 0, self.share, np.nan)
        gaps = share[:, None] - share
        low, high = intervals.gap_bounds(gaps, self.gap_errors(), self.degrees_of_freedom, alpha)
        return self._width * gaps, self._width * low, self._width * high

    def corrected_gaps(self) -> tuple[Floats, Floats, Floats]:
        """Return `gaps` with bounds that leave out zero exactly where a lead is significant.

        Between two ranked bots they allow for all such pairs, as `significant_leads` does.
        """
        alpha = np.full(self.covariance.shape, intervals.ALPHA)
        # Holm's method stopped at this level, so exactly the significant pairs pass it.
        undecided = math.comb(len(self.active), 2) - self._test_leads().sum()
        alpha[np.ix_(self.active, self.active)] /= max(undecided, 1)
        gaps, low, high = self.gaps(alpha)
        if self.without_pair:
            _, other_low, other_high = replace(
                self.without_pair, active=self.active
            ).corrected_gaps()
            low, high = np.minimum(low, other_low), np.maximum(high, other_high)
        return gaps, low, high

    def significant_leads(self) -> Flags:
        """Return whether the bot of each row is significantly ahead of that of each column."""
        ahead = self._test_leads()
        if self.without_pair:
            ahead &= replace(self.without_pair, active=self.active).significant_leads()
        return ahead

    def _test_leads(self) -> Flags:
        own, ahead = self.among(self.active), np.zeros(self.covariance.shape, dtype=bool)
        among_active = np.ix_(self.active, self.active)
        ahead[among_active] = intervals.significant_leads(
            own.share, own.gap_errors(), own.degrees_of_freedom
        )
        return ahead

    def games_to_separate(self, leader: int, rival: int) -> float:
        """Return the games per bot that a final needs to show this lead with a power of 80%."""
        error = self.among([leader, rival]).gap_errors()[0, 1]
        errors = (self.share[leader] - self.share[rival]) / error
        # At least double the games: the same number again has at most a 50% chance to show it.
        return float(4 * self.blocks[leader] * max(2, (_ERRORS_FOR_POWER / errors) ** 2))

    def rank_ranges(self) -> tuple[Integers, Integers]:
        """Return each bot's best and worst rank that the significant leads allow."""
        ahead = self.significant_leads()
        return 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)


def reported_metrics(plan: Plan) -> list[str]:
    """Return the metrics that a run reports with intervals."""
    return list(dict.fromkeys([*RANGES, plan.rank_by]))


def contenders(plan: Plan) -> list[int]:
    """Return the indices of the active bots that get a rank: not house bots or baselines."""
    return [n for n in plan.active if not (plan.bots[n].is_house or plan.bots[n].baseline)]


def estimate_score_and_wins(plan: Plan, outcomes: Outcomes) -> dict[str, Strength]:
    """Estimate score and win rate, such that one set of games could give both.

    With a share w of wins, the score's share lies between w (otherwise always last) and (w + 2) / 3
    (otherwise always second). The two allow for opponents separately, so with few games they can
    leave that range. The one that does not decide the rank is then moved back into it.
    """
    score, wins = (estimate(plan, outcomes, metric) for metric in ("score", "win_rate"))
    if plan.rank_by == "win_rate":
        score = replace(score, share=score.share.clip(wins.share, (wins.share + 2) / 3))
    else:
        wins = replace(wins, share=wins.share.clip(3 * score.share - 2, score.share))
    return {"score": score, "win_rate": wins}


def estimate(plan: Plan, outcomes: Outcomes, metric: str) -> Strength:
    """Estimate every version's strength on one metric. `outcomes` must hold whole tables."""
    tables, count = outcomes.tables, len(plan.bots)
    if plan.field:
        own, results = ~np.isin(tables, plan.field), shares_by_table(plan, outcomes, metric)
        figures = _paired_means(plan, tables[own], outcomes.block[::GAMES_PER_TABLE], results[own])
    elif not len(tables):
        figures = np.zeros(count), np.zeros((count, count)), np.zeros(count), np.zeros(count)
    elif metric == "points":
        figures = points_model.estimate(plan, outcomes)
    else:
        results, shared = (
            shares_by_table(plan, each, metric) for each in (outcomes, outcomes.with_ties_shared())
        )
        figures = logistic_model.estimate(plan, metric, tables, results, shared)
    return Strength(metric, metric_range(metric, plan.rules), *figures, plan.active)


def shares_by_table(plan: Plan, outcomes: Outcomes, metric: str) -> Floats:
    """Return each bot's mean result at each table, scaled from 0, the worst, to 1, the best."""
    worst, best = metric_range(metric, plan.rules)
    values = _linearised_points(outcomes) if metric == "points" else outcomes.metric(metric)
    return outcomes.sum_by_table((values - worst) / (best - worst)) / GAMES_PER_TABLE


def _linearised_points(outcomes: Outcomes) -> Floats:
    """Return values by game and seat whose mean for a bot is all its points over all its deals.

    They also vary as that ratio does. The mean of each game's own ratio would give too much
    weight to short games, which are those in which somebody did badly.
    """
    bots, points, deals = outcomes.bots, outcomes.points, outcomes.deals[:, None]
    taken, dealt, games = (outcomes.by_bot(each, 0)[bots] for each in (points, deals, 1))
    values: Floats = taken / dealt + (points - taken / dealt * deals) * games / dealt
    return values


def _paired_means(plan: Plan, bots: Integers, block: Integers, results: Floats) -> Figures:
    """Average a gauntlet's results by table. The covariance pairs bots that share blocks."""
    count, active = len(plan.bots), plan.active
    blocks = np.bincount(bots, minlength=count).astype(float)
    share = np.bincount(bots, results, count) / np.maximum(blocks, 1)
    residuals = (results - share[bots]) / np.sqrt(np.maximum(blocks * (blocks - 1), 1))[bots]
    covariance = np.diag(np.bincount(bots, residuals**2, count).astype(float))
    chosen = np.isin(bots, active)
    distinct, rows = np.unique(block[chosen], return_inverse=True)
    by_block = np.zeros((len(distinct), len(active)))
    by_block[rows, np.searchsorted(active, bots[chosen])] = residuals[chosen]
    covariance[np.ix_(active, active)] = by_block.T @ by_block
    return share, covariance, blocks, blocks - 1

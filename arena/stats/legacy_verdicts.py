"""Judge the comparisons and races of earlier releases as those releases did.

The four games of their blocks share their shuffles, so today's tests do not apply to them.
"""

import numpy as np

from arena.stats import legacy_sequential
from arena.stats.comparison import Criterion, PairedComparison
from arena.stats.game_results import Conditions
from arena.stats.legacy_sequential import BLOCKS_PER_LOOK, metric_scale
from arena.stats.outcomes import Floats, score_of, wins_of
from arena.stats.race_elimination import RaceRule, student_interval
from arena.stats.sequential import Estimate
from arena.store.plan import GAMES_PER_TABLE, Plan

_MIN_CONFIRMING_LOOKS = 5
_CONFIRMING_PRIORS = 3


def choose_comparison(plan: Plan, criterion: Criterion) -> PairedComparison:
    """Return a comparison with no games yet, by the method that the plan was played for."""
    method = PairedComparison if plan.shuffles_by_seat else BlockComparison
    return method(criterion, Conditions.from_plan(plan))


def choose_race_rule(plan: Plan, criterion: Criterion, candidates: int) -> RaceRule:
    rule = RaceRule if plan.shuffles_by_seat else BlockRaceRule
    return rule(criterion, Conditions.from_plan(plan), candidates)


class BlockComparison(PairedComparison):
    blocks_per_look = BLOCKS_PER_LOOK

    def decision(self) -> tuple[str, int]:
        metric, margin = self.criterion.metric, self.criterion.margin
        scale = metric_scale(metric, self._conditions.rules)
        return legacy_sequential.decide(_block_leads(metric, self._rows()), scale, margin)

    def estimate(self, metric: str, blocks: int | None = None) -> Estimate:
        leads = _block_leads(metric, self._rows(self.decision()[1] if blocks is None else blocks))
        scale = metric_scale(metric, self._conditions.rules)
        return legacy_sequential.estimate(leads, scale, self._margin_of(metric))

    def games_needed(self, chance: float = 0.5) -> None:
        return None


class BlockRaceRule(RaceRule):
    blocks_per_look = BLOCKS_PER_LOOK

    def observe(self, rows: Floats, candidates: list[int]) -> tuple[Floats, Floats]:
        results = _block_results(self.criterion.metric, rows)
        return results, np.empty(0)

    def log_returns(self, leads: Floats, worst_loss: Floats, mean: float) -> Floats:
        scale = metric_scale(self.criterion.metric, self._conditions.rules)
        return legacy_sequential.log_returns(leads, max(mean, -scale.bound * 0.999), scale)

    def log_wealth(self, summed_returns: Floats) -> Floats:
        return legacy_sequential.log_mean_wealth(summed_returns)

    def count_confirming_blocks(self, raced: int) -> int:
        return BLOCKS_PER_LOOK * max(_MIN_CONFIRMING_LOOKS, raced // BLOCKS_PER_LOOK // 2)

    def estimate_gain(self, metric: str, rows: Floats) -> Estimate:
        prior = _CONFIRMING_PRIORS * metric_scale(metric, self._conditions.rules).prior
        return student_interval(_block_leads(metric, rows), prior)


def _block_results(metric: str, rows: Floats) -> Floats:
    """Return each bot's result in each block, from `result_row`s by game and bot."""
    blocks = rows.reshape(-1, GAMES_PER_TABLE, *rows.shape[1:])
    if metric == "points":
        return np.asarray(-blocks[..., 4].sum(axis=1) / blocks[..., 5].sum(axis=1))
    convert = score_of if metric == "score" else wins_of
    return np.asarray(convert(blocks[..., :4])[..., 0].mean(axis=1))


def _block_leads(metric: str, rows: Floats) -> Floats:
    first, second = _block_results(metric, rows).T
    return np.asarray(first - second)

"""The standings, and who is ahead of whom."""

import numpy as np
import pandas as pd

from arena.stats import intervals, ratings
from arena.stats.outcomes import Floats, Integers, Outcomes
from arena.stats.strength import Strength
from arena.store.plan import Plan

POINTS_COLUMNS = ("points", "points_low", "points_high")
"""A run that ranks by points has them at the end of its standings and its versions."""


def table(
    plan: Plan, outcomes: Outcomes, strengths: dict[str, Strength], log_strengths: Floats
) -> pd.DataFrame:
    """The active versions, best first. The index is the bot's place in the plan."""
    active, everyone = plan.active, len(plan.bots)
    score, wins, deciding = (
        strengths[m].among(active) for m in ("score", "win_rate", plan.rank_by)
    )
    games = outcomes.by_bot(1, everyone)[active]
    unplayed = np.where(games > 0, 0, np.nan)

    def ratio(values: Floats | Integers, per: Integers | int) -> Floats:
        sums = outcomes.by_bot(values, everyone) / np.maximum(outcomes.by_bot(per, everyone), 1)
        return sums[active] + unplayed

    merit = np.where(games > 0, deciding.share.round(9), -1)
    (score_low, score_high), (wins_low, wins_high) = score.bounds(), wins.bounds()
    rank_low, rank_high = deciding.rank_ranges()
    columns = {
        "rank": 1 + (merit[:, None] < merit).sum(axis=1),
        "bot": [plan.bots[bot].name for bot in active],
        "games": games.astype(int),
        "score": score.mean + unplayed,
        "score_low": score_low,
        "score_high": score_high,
        "rank_low": rank_low,
        "rank_high": rank_high,
        "rating": ratings.elo(log_strengths[active]) + unplayed,
        "win_rate": wins.mean + unplayed,
        "win_rate_low": wins_low,
        "win_rate_high": wins_high,
        "mean_place": ratio(outcomes.places, 1),
        "points_per_deal": ratio(outcomes.points, outcomes.deals[:, None]),
        "forfeits": outcomes.by_bot(outcomes.forfeited, everyone)[active].astype(int),
    }
    if plan.rank_by == "points":
        columns |= _with_bounds("points", deciding.mean + unplayed, *deciding.bounds())
    # A comparison's NEW comes before its OLD.
    order = ["rank"] if plan.question else ["rank", "bot"]
    return pd.DataFrame(columns, index=active).sort_values(order, kind="stable")


def _with_bounds(metric: str, mean: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    return {metric: mean, f"{metric}_low": low, f"{metric}_high": high}


def versions(plan: Plan, outcomes: Outcomes, strengths: dict[str, Strength]) -> pd.DataFrame:
    """Every version against today's opponents, in the order of entering. Indexed as `table` is."""
    stages = {bot: stage for stage in plan.stages for bot in stage.entered if plan.bots[bot].ranked}
    ranked, active, everyone = list(stages), set(plan.active), len(plan.bots)

    def figures(metric: str) -> dict[str, Floats]:
        strength = strengths[metric]
        unknown = np.where(strength.blocks > 0, 0, np.nan)
        found = strength.mean, *strength.bounds()
        return _with_bounds(metric, *((each + unknown)[ranked] for each in found))

    columns = {
        "bot": [plan.bots[bot].name for bot in ranked],
        "version": [plan.versions[bot] for bot in ranked],
        "hash": [plan.bots[bot].hash for bot in ranked],
        "entered": [stage.at for stage in stages.values()],
        "games": outcomes.by_bot(1, everyone)[ranked].astype(int),
        **figures("score"),
        "active": [bot in active for bot in ranked],
        "withdrawn": [bot in plan.void for bot in ranked],
        "stage": [stage.number for stage in stages.values()],
        "forfeits": outcomes.by_bot(outcomes.forfeited, everyone)[ranked].astype(int),
        **(figures("points") if plan.rank_by == "points" else {}),
    }
    return pd.DataFrame(columns, index=ranked)


def differences(plan: Plan, strength: Strength, order: list[int]) -> pd.DataFrame:
    """Every ordered pair, on the metric that ranks. Significance is that of the rank ranges."""
    bot, other = np.nonzero(1 - np.eye(len(order)))
    names = np.array([plan.bots[each].name for each in order], dtype=object)
    gap, low, high = (each[bot, other] for each in strength.among(order).gaps())
    ahead = strength.surely_ahead()[np.ix_(order, order)]
    columns = {
        "bot": names[bot],
        "other": names[other],
        "difference": gap,
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns | {"significant": (ahead | ahead.T)[bot, other]})


def head_to_head(plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    """How often a bot finished ahead of another that is still playing; a tie counts half."""
    seat, other = np.nonzero(1 - np.eye(4))
    everyone = len(plan.bots)
    playing = np.isin(outcomes.bots, plan.playing)
    game, which = np.nonzero(playing[:, seat] & playing[:, other])
    own, theirs = (game, seat[which]), (game, other[which])
    pairs = outcomes.bots[own] * everyone + outcomes.bots[theirs]
    ahead = (1 + np.sign(outcomes.places[theirs] - outcomes.places[own])) / 2
    cells, cell_of = np.unique(outcomes.block[game] * everyone**2 + pairs, return_inverse=True)
    by_block = np.bincount(cell_of, ahead) / np.maximum(np.bincount(cell_of), 1)
    met, pair_of = np.unique(cells % everyone**2, return_inverse=True)
    blocks = np.bincount(pair_of).astype(float)
    rate = np.bincount(pair_of, by_block) / blocks
    squares = np.bincount(pair_of, (by_block - rate[pair_of]) ** 2)
    low, high = intervals.wilson(
        rate, squares / np.maximum(blocks * (blocks - 1), 1), blocks, blocks - 1
    )
    return pd.DataFrame(
        {
            "bot": [plan.bots[bot].name for bot in met // everyone],
            "opponent": [plan.bots[bot].name for bot in met % everyone],
            "games": np.bincount(pair_of[cell_of]),
            "ahead_rate": rate,
            "low": low,
            "high": high,
        }
    )

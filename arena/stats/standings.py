"""Build the tables of standings, versions, differences and head-to-head results."""

import numpy as np
import pandas as pd

from arena.stats import intervals, ratings
from arena.stats.outcomes import Floats, Integers, Outcomes
from arena.stats.strength import Strength, contenders
from arena.store.plan import Plan

POINTS_COLUMNS = ("points", "points_low", "points_high")
"""The last columns of the standings and the versions, in a run that ranks by points."""


def build_table(
    plan: Plan, outcomes: Outcomes, strengths: dict[str, Strength], log_strengths: Floats
) -> pd.DataFrame:
    """Return the active versions, best first. The rows' labels are the bot indices.

    All figures of a row are against the same opponents. House bots and baselines have no rank.
    """
    active, count = plan.active, len(plan.bots)
    score, wins, points, ranking = (
        strengths[m].among(active) for m in ("score", "win_rate", "points", plan.rank_by)
    )
    games = outcomes.by_bot(1, count)[active]
    unplayed = np.where(games > 0, 0, np.nan)

    sort_key = pd.Series(np.where(games > 0, ranking.share.round(9), -1), active)
    ranked = contenders(plan)
    best, worst = strengths[plan.rank_by].among(ranked).rank_ranges()
    ranks = pd.DataFrame({"low": best, "high": worst}, index=ranked)
    ranks["rank"] = sort_key[ranked].rank(method="min", ascending=False).astype(np.int64)
    if ranked != active:
        ranks = ranks.astype("Int64").reindex(active)

    columns = {
        "rank": ranks["rank"],
        "bot": [plan.bots[bot].name for bot in active],
        "games": games.astype(int),
        **_with_bounds("score", score.mean + unplayed, *score.bounds()),
        "rank_low": ranks["low"],
        "rank_high": ranks["high"],
        "rating": ratings.elo(log_strengths[active]) + unplayed,
        **_with_bounds("win_rate", wins.mean + unplayed, *wins.bounds()),
        "mean_place": (5 - score.mean) / 2 + unplayed,
        "points_per_deal": points.mean + unplayed,
        "forfeits": outcomes.by_bot(outcomes.forfeited, count)[active].astype(int),
    }
    if plan.rank_by == "points":
        columns |= _with_bounds("points", points.mean + unplayed, *points.bounds())
    rows = pd.DataFrame(columns, index=active).assign(behind=-sort_key)
    return rows.sort_values(["behind", "bot"], kind="stable").drop(columns="behind")


def _with_bounds(metric: str, mean: Floats, low: Floats, high: Floats) -> dict[str, Floats]:
    return {metric: mean, f"{metric}_low": low, f"{metric}_high": high}


def build_versions(plan: Plan, outcomes: Outcomes, strengths: dict[str, Strength]) -> pd.DataFrame:
    """Return every version's figures against the current opponents, in order of bot index."""
    stages = {bot: stage for stage in plan.stages for bot in stage.entered if plan.bots[bot].ranked}
    ranked, active, count = list(stages), set(plan.active), len(plan.bots)

    def figures(metric: str) -> dict[str, Floats]:
        strength = strengths[metric]
        unknown = np.where(strength.blocks > 0, 0, np.nan)
        values = strength.mean, *strength.bounds()
        return _with_bounds(metric, *((each + unknown)[ranked] for each in values))

    columns = {
        "bot": [plan.bots[bot].name for bot in ranked],
        "version": [plan.versions[bot] for bot in ranked],
        "hash": [plan.bots[bot].hash for bot in ranked],
        "entered": [stage.started for stage in stages.values()],
        "games": outcomes.by_bot(1, count)[ranked].astype(int),
        **figures("score"),
        "active": [bot in active for bot in ranked],
        "withdrawn": [bot in plan.removed for bot in ranked],
        "stage": [stage.number for stage in stages.values()],
        "forfeits": outcomes.by_bot(outcomes.forfeited, count)[ranked].astype(int),
        **(figures("points") if plan.rank_by == "points" else {}),
    }
    return pd.DataFrame(columns, index=ranked)


def build_differences(plan: Plan, strength: Strength, order: list[int]) -> pd.DataFrame:
    """Return every ordered pair's difference on the ranking metric, with its test."""
    pairs, names = ordered_pairs(order), np.array([bot.name for bot in plan.bots], dtype=object)
    gap, low, high = (each[pairs] for each in strength.corrected_gaps())
    rows = pd.DataFrame({"bot": names[pairs[0]], "other": names[pairs[1]]})
    return rows.assign(difference=gap, low=low, high=high, significant=(low > 0) | (high < 0))


def ordered_pairs(bots: list[int]) -> tuple[Integers, Integers]:
    """Return the first and the second member of every ordered pair of different bots."""
    first, second = np.array(bots)[np.array(np.nonzero(1 - np.eye(len(bots))))]
    return first, second


def build_head_to_head(plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    """Return how often each bot finished ahead of each other current bot. A tie counts half."""
    seat, other = ordered_pairs([0, 1, 2, 3])
    count = len(plan.bots)
    playing = np.isin(outcomes.bots, plan.playing)
    game, which = np.nonzero(playing[:, seat] & playing[:, other])
    own, theirs = (game, seat[which]), (game, other[which])
    pairs = outcomes.bots[own] * count + outcomes.bots[theirs]
    ahead = (1 + np.sign(outcomes.places[theirs] - outcomes.places[own])) / 2
    cells, cell_of = np.unique(outcomes.block[game] * count**2 + pairs, return_inverse=True)
    by_block = np.bincount(cell_of, ahead) / np.maximum(np.bincount(cell_of), 1)
    met, pair_of = np.unique(cells % count**2, return_inverse=True)
    blocks = np.bincount(pair_of).astype(float)
    rate = np.bincount(pair_of, by_block) / blocks
    squares = np.bincount(pair_of, (by_block - rate[pair_of]) ** 2)
    low, high = intervals.wilson(
        rate, squares / np.maximum(blocks * (blocks - 1), 1), blocks, blocks - 1
    )
    return pd.DataFrame(
        {
            "bot": [plan.bots[bot].name for bot in met // count],
            "opponent": [plan.bots[bot].name for bot in met % count],
            "games": np.bincount(pair_of[cell_of]),
            "ahead_rate": rate,
            "low": low,
            "high": high,
        }
    )

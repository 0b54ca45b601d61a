"""The standings, and who is ahead of whom."""

import numpy as np
import pandas as pd

from arena.stats import intervals, ratings
from arena.stats.outcomes import Floats, Outcomes, place_of
from arena.stats.strength import SUPERSEDED, Strength, contenders
from arena.store.plan import Plan

POINTS_COLUMNS = ("points", "points_low", "points_high")
"""A run that ranks by points has them at the end of its standings and its versions."""


def table(
    plan: Plan, outcomes: Outcomes, strengths: dict[str, Strength], log_strengths: Floats
) -> pd.DataFrame:
    """Return the active versions, best first. The index is the bot's place in the plan.

    All figures of a row are against the same opponents. House bots and baselines have no rank.
    """
    active, everyone = plan.active, len(plan.bots)
    score, wins, points, deciding = (
        strengths[m].among(active) for m in ("score", "win_rate", "points", plan.rank_by)
    )
    games = outcomes.by_bot(1, everyone)[active]
    unplayed = np.where(games > 0, 0, np.nan)
    mean_place, points_per_deal = place_of(score.mean), points.mean
    if plan.estimator in SUPERSEDED:
        mean_place = outcomes.mean_by_bot(outcomes.places, 1, everyone)[active]
        points_per_deal = outcomes.points_per_deal(everyone)[active]

    merit = pd.Series(np.where(games > 0, deciding.share.round(9), -1), active)
    ranked = contenders(plan)
    best, worst = strengths[plan.rank_by].among(ranked).rank_ranges()
    ranks = pd.DataFrame({"low": best, "high": worst}, index=ranked)
    ranks["rank"] = merit[ranked].rank(method="min", ascending=False).astype(np.int64)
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
        "mean_place": mean_place + unplayed,
        "points_per_deal": points_per_deal + unplayed,
        "forfeits": outcomes.by_bot(outcomes.forfeited, everyone)[active].astype(int),
    }
    if plan.rank_by == "points":
        columns |= _with_bounds("points", points.mean + unplayed, *points.bounds())
    rows = pd.DataFrame(columns, index=active).assign(behind=-merit)
    return rows.sort_values(["behind", "bot"], kind="stable").drop(columns="behind")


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
        "entered": [stage.started for stage in stages.values()],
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
    """Return every ordered pair's difference on the metric that ranks, with its test."""
    bot, other = np.nonzero(1 - np.eye(len(order)))
    names = np.array([plan.bots[each].name for each in order], dtype=object)
    pairs = np.array(order)[bot], np.array(order)[other]
    gap, low, high = (each[pairs] for each in strength.tested_gaps())
    significant = (low > 0) | (high < 0)
    if plan.estimator in SUPERSEDED:
        gap, low, high = (each[pairs] for each in strength.gaps())
    columns = {
        "bot": names[bot],
        "other": names[other],
        "difference": gap,
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns | {"significant": significant})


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

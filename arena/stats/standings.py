"""The standings, and who is ahead of whom."""

import numpy as np
import pandas as pd

from arena.stats import intervals, ratings
from arena.stats.outcomes import Floats, Integers, Outcomes
from arena.stats.strength import Strength, estimate
from arena.store.plan import Plan


def table(plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    """Best first. The index is the bot's place in the plan."""
    entrants, everyone = plan.entrants, len(plan.bots)
    score, wins = (estimate(plan, outcomes, metric) for metric in ("score", "win_rate"))
    deciding = score if plan.rank_by == "score" else wins
    games = outcomes.by_bot(1, everyone)[:entrants]
    unplayed = np.where(games > 0, 0, np.nan)

    def ratio(values: Floats | Integers, per: Integers | int) -> Floats:
        sums = outcomes.by_bot(values, everyone) / np.maximum(outcomes.by_bot(per, everyone), 1)
        return sums[:entrants] + unplayed

    merit = np.where(games > 0, deciding.share.round(9), -1)
    (score_low, score_high), (wins_low, wins_high) = score.bounds(), wins.bounds()
    rank_low, rank_high = deciding.rank_ranges()
    levels = ratings.fit(outcomes.bots, outcomes.places, everyone)
    columns = {
        "rank": 1 + (merit[:, None] < merit).sum(axis=1),
        "bot": [bot.name for bot in plan.bots[:entrants]],
        "games": games.astype(int),
        "score": score.mean + unplayed,
        "score_low": score_low,
        "score_high": score_high,
        "rank_low": rank_low,
        "rank_high": rank_high,
        "rating": ratings.elo(levels[:entrants]) + unplayed,
        "win_rate": wins.mean + unplayed,
        "win_rate_low": wins_low,
        "win_rate_high": wins_high,
        "mean_place": ratio(outcomes.places, 1),
        "points_per_deal": ratio(outcomes.points, outcomes.deals[:, None]),
        "forfeits": outcomes.by_bot(outcomes.forfeited, everyone)[:entrants].astype(int),
    }
    return pd.DataFrame(columns).sort_values("rank", kind="stable")


def differences(plan: Plan, strength: Strength, order: list[int]) -> pd.DataFrame:
    """Every ordered pair, on the metric that ranks. Significance is that of the rank ranges."""
    bot, other = (np.array(order)[each] for each in np.nonzero(1 - np.eye(len(order))))
    names = np.array([each.name for each in plan.bots], dtype=object)
    gap, low, high = (each[bot, other] for each in strength.gaps())
    ahead = strength.surely_ahead()
    columns = {
        "bot": names[bot],
        "other": names[other],
        "difference": gap,
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns | {"significant": (ahead | ahead.T)[bot, other]})


def head_to_head(plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    """How often a bot finished ahead of another at the same table; a tie counts half."""
    seat, other = np.nonzero(1 - np.eye(4))
    everyone = len(plan.bots)
    pairs = (outcomes.bots[:, seat] * everyone + outcomes.bots[:, other]).ravel()
    ahead = (1 + np.sign(outcomes.places[:, other] - outcomes.places[:, seat]).ravel()) / 2
    cells, cell_of = np.unique(
        np.repeat(outcomes.block, 12) * everyone**2 + pairs, return_inverse=True
    )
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
            "games": np.bincount(pairs, minlength=everyone**2)[met],
            "ahead_rate": rate,
            "low": low,
            "high": high,
        }
    )

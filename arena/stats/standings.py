"""The standings, who is ahead of whom, and the sentence that says who won."""

import math

import numpy as np
import pandas as pd

from arena.stats import intervals, ratings, strength
from arena.stats.outcomes import Floats, Integers, Outcomes
from arena.stats.strength import Strength
from arena.store.plan import Plan
from arena.text import listing

# Standard errors for a two-sided test at 5% to succeed four times in five.
_ERRORS_FOR_POWER = 1.96 + 0.84
_HOPELESS_GAMES = 1_000_000


def strength_of(plan: Plan, outcomes: Outcomes, metric: str) -> Strength:
    return strength.estimate(outcomes, metric, plan.entrants, bool(plan.field))


def table(plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    """Best first. The index is the bot's place in the plan."""
    entrants, everyone = plan.entrants, len(plan.bots)
    score, wins = (strength_of(plan, outcomes, metric) for metric in ("score", "win_rate"))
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


def verdict(plan: Plan, outcomes: Outcomes, standings: pd.DataFrame) -> str:
    """Who won, whether that is significant and, if not, what it would take to know."""
    names = list(standings["bot"])
    deciding = strength_of(plan, outcomes, plan.rank_by)
    finished = len(outcomes.id) == plan.games
    if not len(outcomes.id):
        return "There are too few games to say anything: no block is complete yet."
    if len(names) == 1:
        (low,), (high,) = deciding.bounds()
        figures = f"{deciding.mean[0]:.2f} (95% interval {low:.2f} to {high:.2f})"
        return f"{names[0]} has a {plan.rank_by.replace('_', ' ')} of {figures} against the field."
    first = list(standings["bot"][standings["rank"] == 1])
    if len(first) > 1:
        return f"{listing(first)} are level at the top: these games do not tell them apart."
    opening = f"{names[0]} {'won' if finished else 'leads so far'}"
    if deciding.freedom.min() < 1:
        return f"{opening}, but there are too few games to say whether that is more than luck."
    if standings["rank_high"].iloc[0] == 1:
        return f"{opening}, and its lead over {names[1]} and all the others is significant."
    rivals = [name for name in standings["bot"][standings["rank_low"] == 1] if name != names[0]]
    doubt = f"{listing(rivals, 4)} could be as good" if rivals else "it could be luck"
    leader, second = standings.index[:2]
    lead = (deciding.share[leader] - deciding.share[second]) / deciding.gap_errors()[leader, second]
    needed = standings["games"].iloc[0] * (_ERRORS_FOR_POWER / lead) ** 2
    if needed > _HOPELESS_GAMES:
        final = f"Even a million games each might not separate it from {names[1]}."
    else:
        rounded = max(24, int(round(needed, 1 - int(math.log10(needed)))))
        final = (
            f"If its lead over {names[1]} is real, a small final on new shuffles would need "
            f"about {rounded:,} games each to show it."
        )
    return f"{opening}, but its lead is not significant: {doubt}. {final}"


def verdict_without_house(plan: Plan, outcomes: Outcomes, standings: pd.DataFrame) -> str:
    """When a house bot is on top, how the two best of the real entrants compare."""
    entrants = [bot for bot in standings.index if not plan.bots[bot].is_house]
    if len(entrants) < 2 or entrants[0] == standings.index[0] or not len(outcomes.id):
        return ""
    first, second = entrants[:2]
    names = plan.bots[first].name, plan.bots[second].name
    if standings["rank"][first] == standings["rank"][second]:
        return f" Of the entrants, {names[0]} and {names[1]} are level."
    deciding = strength_of(plan, outcomes, plan.rank_by)
    ahead = intervals.surely_ahead(deciding.share, deciding.gap_errors(), deciding.freedom)
    sure = "significantly" if ahead[first, second] else "but not significantly"
    return f" Of the entrants, {names[0]} is ahead of {names[1]}, {sure}."


def caveats(plan: Plan, outcomes: Outcomes) -> list[str]:
    """What a reader must know before trusting the intervals."""
    found = []
    if len(outcomes.id) < plan.games and not plan.question:
        found.append(
            f"The run is unfinished: the figures use the {len(outcomes.id):,} games of its "
            f"complete blocks, of {plan.games:,} planned. To stop when a lead looks significant "
            "is peeking."
        )
    if plan.earlier_blocks:
        before = plan.earlier_blocks[0] * plan.games_per_block
        change = "extended" if plan.games > before else "changed in length"
        found.append(
            f"This run was {change} after results could be seen: it was planned at {before:,} "
            f"games and now has {plan.games:,}. That is peeking, and the intervals do not allow "
            "for it. Settle a close result with a final on new shuffles."
        )
    return found

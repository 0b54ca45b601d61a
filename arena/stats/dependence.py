"""Find an entrant at whose tables a round robin's leader does better than chance explains.

Such an entrant may be an accomplice, or may only have a style that suits the leader. Styles that
suit each other a little are common, so the gain counts only if the other entrant pays for it, or
if it is large. docs/statistics.md has the method and its error rates.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from arena.stats import intervals, logistic_model
from arena.stats.outcomes import RANGES, Flags, Floats, Outcomes
from arena.stats.strength import Strength, contenders, shares_by_table
from arena.store.plan import GAMES_PER_TABLE, Plan

_ALPHA = 0.01
"""The chance to find a gain where there is none, over all other entrants together."""
_LARGE_GAIN = 0.25
"""A gain in score that counts even if the other entrant does no worse."""
_MIN_BLOCKS = 3


class Dependence(NamedTuple):
    leader: int
    other: int
    other_games: Flags
    """For each game, whether it was played without both of them at the table."""


def find_dependence(plan: Plan, outcomes: Outcomes, strength: Strength) -> Dependence | None:
    """Test the leader by `strength` against each other entrant, and return the clearest finding."""
    entrants = [bot for bot in contenders(plan) if strength.blocks[bot]]
    if plan.field or len(entrants) < 2:
        return None
    leader, tables = max(entrants, key=strength.share.__getitem__), outcomes.tables
    leaders_seats, residuals = tables == leader, _residuals(plan, outcomes)
    # An entrant's earlier versions count too, since a helpful one may have been replaced.
    names = np.unique([bot.name for bot in plan.bots], return_inverse=True)[1]
    seated, alpha = names[tables], _ALPHA / (len(entrants) - 1)
    with_leader, own = leaders_seats.any(axis=1), residuals[leaders_seats]
    others = [bot for bot in entrants if bot != leader]
    is_present = (seated[with_leader] == names[others, None, None]).any(axis=2)
    gains = [_test_gain(own, each) for each in is_present]
    if min(gains) > alpha:
        return None
    other, beside_other = others[np.argmin(gains)], is_present[np.argmin(gains)]
    others_seats = seated == names[other]
    with_other = others_seats.any(axis=1)
    pays = _test_gain(-residuals[others_seats], with_leader[with_other]) <= intervals.ALPHA
    if not (pays or _test_gain(own - _LARGE_GAIN * beside_other, beside_other) <= alpha):
        return None
    return Dependence(leader, other, ~(with_leader & with_other).repeat(GAMES_PER_TABLE))


def _residuals(plan: Plan, outcomes: Outcomes) -> Floats:
    """Return how much more each seat of each table scored than the four bots' levels predict.

    The levels allow for a weak bot, which helps everybody at its table. The score is used
    whatever ranks, since a bot that shoots the moon changes everybody's points.
    """
    shares = shares_by_table(plan, outcomes.with_ties_shared(), "score")
    fit = logistic_model.fit(plan, logistic_model.SCORE, outcomes.tables, shares)
    worst, best = RANGES["score"]
    return (best - worst) * (shares - fit.expected)


def _test_gain(values: Floats, chosen: Flags) -> float:
    """Return the p-value of a one-sided t test that the `chosen` values are the higher ones."""
    parts = values[chosen], values[~chosen]
    if min(map(len, parts)) < _MIN_BLOCKS:
        return 1
    variance = max(sum(len(part) * part.var() for part in parts), 1e-12) / (len(values) - 2)
    error = np.sqrt(variance * sum(1 / len(part) for part in parts))
    return float(stdtr(len(values) - 2, (parts[1].mean() - parts[0].mean()) / error))

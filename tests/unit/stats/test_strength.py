from dataclasses import replace

import numpy as np
import pytest
from helpers import plan_of
from msgspec import structs

from arena.scheduling import schedule
from arena.stats import legacy, strength
from arena.stats.outcomes import Outcomes


def test_the_score_allows_for_the_opponents_met():
    """Bots 0 and 1 are equal, but 0 has met mostly the weak bots and 1 mostly the strong."""
    level = np.array([0, 0, -0.2, -0.2, -0.2, 0.2, 0.2, 0.2])
    tables = np.array([[0, 2, 3, 4]] * 5 + [[1, 5, 6, 7]] * 5 + [[0, 1, 2, 5], [3, 4, 6, 7]])
    own = level[tables]
    scores = 6 * (own - (own.sum(axis=1, keepdims=True) - own) / 3)
    games = replace(Outcomes.of([]), bots=tables.repeat(4, 0), places=(5 - scores).repeat(4, 0) / 2)
    assert scores[tables == 0].mean() > 0.9
    truth, plan = 6 * level * 8 / 7, plan_of(8)
    assert strength.estimate(plan, games, "score").mean == pytest.approx(truth, abs=0.05)
    first = structs.replace(plan, estimator=1)
    assert legacy.estimate(first, games, "score").mean == pytest.approx(truth)


@pytest.mark.parametrize("entrants", [8, 9, 20])
def test_figures_do_not_depend_on_the_order_of_the_arithmetic(entrants):
    """Numbering the bots backwards changes that order, as another processor does."""
    plan, rng = plan_of(entrants, 48), np.random.default_rng(entrants)
    bots = np.array([game.bots for block in schedule.blocks(plan) for game in block])
    places = rng.permuted(np.tile([1.0, 2, 3, 4], (len(bots), 1)), axis=1)
    games = replace(Outcomes.of([]), bots=bots, places=places)
    backwards = replace(games, bots=entrants - 1 - bots)
    for metric in ("score", "win_rate"):
        one, other = (strength.estimate(plan, each, metric).mean for each in (games, backwards))
        assert list(one) == list(other[::-1])


@pytest.mark.parametrize("seed", range(10))
def test_figures_stay_plausible_at_the_ends(seed):
    """Of 20 bots, 0 and 1 forfeit every game, 2 wins every game, and 3 wins a single one."""
    plan, rng = plan_of(20, 48, seed=str(seed)), np.random.default_rng(seed)
    bots = np.array([game.bots for block in schedule.blocks(plan) for game in block])
    merit = np.array([-99, -99, 99, -50, *np.linspace(-2, 2, 16)])[bots] + rng.normal(
        size=bots.shape
    )
    lucky = np.flatnonzero((bots == 3).any(axis=1) & (bots != 2).all(axis=1))[0]
    merit[lucky, bots[lucky] == 3] = 50
    places = np.where(bots < 2, 4, 1.0 + (merit[:, :, None] < merit[:, None, :]).sum(axis=2))
    games = replace(Outcomes.of([]), bots=bots, places=places)
    score, wins = (strength.estimate(plan, games, metric) for metric in ("score", "win_rate"))
    assert (list(score.mean[:3]), list(wins.mean[:3])) == ([-3, -3, 3], [0, 0, 1])
    # In so uneven a field, the draw really does make a weak bot's wins twice as hard, or more.
    assert 0.4 / 48 < wins.mean[3] < 2.5 / 48
    for each in (score, wins):
        low, high = each.bounds()
        assert all((low - 1e-9 <= each.mean) & (each.mean <= high + 1e-9) & (low < high))

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from helpers import plan_of
from msgspec import structs
from scipy.optimize import brentq
from scipy.special import ndtr

from arena.scheduling import schedule
from arena.stats import legacy, strength
from arena.stats.outcomes import Outcomes


def test_the_score_allows_for_the_opponents_met():
    """Bots 0 and 1 are equal, but 0 has met mostly the weak bots and 1 mostly the strong."""
    level = np.array([0, 0, -0.2, -0.2, -0.2, 0.2, 0.2, 0.2])
    tables = np.array([[0, 2, 3, 4]] * 5 + [[1, 5, 6, 7]] * 5 + [[0, 1, 2, 5], [3, 4, 6, 7]])
    gaps, plan = level[tables][:, :, None] - level[tables][:, None, :], plan_of(8)

    def games_with(scores):
        assert scores[tables == 0].mean() > 0.9
        places = (5 - scores).repeat(4, 0) / 2
        return replace(Outcomes.from_games([]), bots=tables.repeat(4, 0), places=places)

    # On the logistic curve, an opponent adds 2 * expit(gap) - 1 = tanh(gap / 2) to the score.
    logistic = strength.estimate(plan, games_with(np.tanh(3 * gaps).sum(axis=2)), "score")
    truth = 3 / 7 * np.tanh(3 * (level[:, None] - level)).sum(axis=1)
    assert logistic.mean == pytest.approx(truth, abs=1e-4)
    first = structs.replace(plan, estimator=1)
    linear = legacy.estimate(first, games_with(2 * gaps.sum(axis=2)), "score")
    assert linear.mean == pytest.approx(6 * level * 8 / 7)


def win_chance(skill, opponents):
    """Return the mean chance to beat each row of three skills, with standard normal noise."""
    noise, weights = np.polynomial.hermite_e.hermegauss(40)
    return np.average(ndtr(skill + noise - opponents[..., None]).prod(axis=1).mean(0), 0, weights)


@pytest.mark.parametrize("entrants", [8, 9, 20])
def test_figures_do_not_depend_on_the_order_of_the_arithmetic(entrants):
    """Numbering the bots backwards changes that order, as another processor does."""
    plan, rng = plan_of(entrants, 48), np.random.default_rng(entrants)
    bots = np.array([game.bots for block in schedule.blocks(plan) for game in block])
    places = rng.permuted(np.tile([1.0, 2, 3, 4], (len(bots), 1)), axis=1)
    games = replace(Outcomes.from_games([]), bots=bots, places=places)
    backwards = replace(games, bots=entrants - 1 - bots)
    for metric in ("score", "win_rate"):
        one, other = (strength.estimate(plan, each, metric).mean for each in (games, backwards))
        assert list(one) == list(other[::-1])


@pytest.mark.parametrize("seed", range(10))
def test_figures_stay_plausible_at_the_extremes(seed):
    """Of 20 bots, 0 and 1 forfeit every game, 2 wins every game, and 3 wins a single one."""
    plan, rng = plan_of(20, 48, seed=str(seed)), np.random.default_rng(seed)
    bots = np.array([game.bots for block in schedule.blocks(plan) for game in block])
    skills = np.array([-99, -99, 99, -50, *np.linspace(-2, 2, 16)])
    performance = skills[bots] + rng.normal(size=bots.shape)
    lucky = np.flatnonzero((bots == 3).any(axis=1) & (bots != 2).all(axis=1))[0]
    performance[lucky, bots[lucky] == 3] = 50
    places = np.where(
        bots < 2, 4, 1.0 + (performance[:, :, None] < performance[:, None, :]).sum(axis=2)
    )
    games = replace(Outcomes.from_games([]), bots=bots, places=places)
    score, wins = (strength.estimate(plan, games, metric) for metric in ("score", "win_rate"))
    assert (list(score.mean[:3]), list(wins.mean[:3])) == ([-3, -3, 3], [0, 0, 1])
    # In so uneven a field, the draw makes a weak bot's wins up to three times as hard.
    met = skills[bots[(bots == 3).any(axis=1, keepdims=True) & (bots != 3)]].reshape(-1, 3)
    skill = brentq(lambda skill: win_chance(skill, met) - 1 / 48, -9, 3)
    truth = win_chance(skill, np.array([*combinations(np.delete(skills, 3), 3)]))
    assert wins.mean[3] == pytest.approx(truth, abs=0.75 / 48)
    for each in (score, wins):
        low, high = each.bounds()
        assert all((low - 1e-9 <= each.mean) & (each.mean <= high + 1e-9) & (low < high))

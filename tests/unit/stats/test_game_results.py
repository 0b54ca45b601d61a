import numpy as np
import pytest

from arena.hearts.rules import Rules
from arena.stats.game_results import Conditions, GameResults

USUAL = Conditions(Rules(), has_usual_field=True)


def random_rows(games):
    rng = np.random.default_rng(0)
    deals = rng.integers(4, 15, (games, 2))
    return np.dstack([np.ones((games, 2, 4)), rng.integers(0, 100, (games, 2)), deals])


def test_the_mean_of_the_figures_is_all_points_over_all_deals_after_every_game():
    rows, results = random_rows(40), GameResults("points", USUAL, 2)
    figures = np.concatenate([results.add(part)[0] for part in np.split(rows, [4, 12])])
    for games in (1, 5, 40):
        points, deals = rows[:games, :, 4:].sum(axis=0).T
        assert figures[:games].mean(axis=0) == pytest.approx(-points / deals)


def test_the_worst_loss_in_a_game_does_not_depend_on_that_game():
    rows = random_rows(8)
    changed = rows.copy()
    changed[5, :, 4] += 40
    before, after = (GameResults("points", USUAL, 2).add(each)[1] for each in (rows, changed))
    assert (before[:6] == after[:6]).all() and (before[6] > after[6]).all()


def test_a_forfeit_costs_less_against_a_weaker_rival_but_never_little():
    strong, average, forfeiting = USUAL.forfeit_cost(np.array([0, 6, 26]), np.full(3, 8))
    assert (strong, average, forfeiting) == (26, 20, 12)


def test_a_forfeited_game_counts_as_short_only_under_the_conditions_that_were_measured():
    others = Conditions(Rules()), USUAL._replace(rules=Rules(target=200))
    usual, *costs = (each.forfeit_cost(np.array(6), np.array(10.4)) for each in (USUAL, *others))
    assert usual < 16 and costs == pytest.approx([22, 22])


def test_in_a_game_of_one_deal_the_worst_loss_is_all_that_the_rules_allow():
    conditions = Conditions(Rules(max_deals=1, moon="subtract"))
    assert conditions.forfeit_cost(np.array(6), np.array(1)) == 52

import itertools

import numpy as np
import pytest
from helpers import plan_of, updated

from arena.scheduling import schedule
from arena.stats import logistic_model
from arena.stats.analysis import find_counted_games
from arena.stats.outcomes import Outcomes
from arena.stats.strength import estimate


def outcomes_of(plan, skills, games=None):
    fixtures = list(itertools.chain.from_iterable(schedule.blocks(plan)))[:games]
    ids, blocks, bots, _ = map(np.array, zip(*fixtures, strict=True))
    performance = np.array(skills)[bots] + np.random.default_rng(0).gumbel(size=bots.shape)
    places = 1.0 + (performance[:, :, None] < performance[:, None, :]).sum(axis=2)
    every = Outcomes(ids, blocks, ids, ids, bots, bots, places, bots, bots < 0, bots)
    return every.rows(find_counted_games(plan, every))


def test_the_chance_to_win_is_the_mean_over_every_set_of_three_rivals():
    own, others = np.array([0.4, -2.0]), np.array([1.5, 0.2, -0.3, -1.0, 3.0])
    rivals = np.array([[True] * 5, [True, False, True, True, True]])
    chances, slopes = logistic_model._wins_against(own, others, rivals)
    for row in range(2):
        tables = [[own[row], *three] for three in itertools.combinations(others[rivals[row]], 3)]
        assert chances[row] == pytest.approx(
            logistic_model._wins_at(np.array(tables))[0][:, 0].mean()
        )
    moved = logistic_model._wins_against(own, others + 1e-6 * np.eye(5)[2], rivals)[0]
    assert (chances - moved) / 1e-6 == pytest.approx(slopes[:, 2], rel=1e-3)


def test_an_early_bot_keeps_no_credit_for_beating_versions_that_have_since_improved():
    plan = updated(plan_of(6, 1200), ["b01", "b02", "b03", "b04", "b05", "twin"])
    strength = estimate(plan, outcomes_of(plan, [0] + [-2] * 5 + [1] * 5 + [0]), "score")
    truth = 6 * (5 / (1 + np.e) + 0.5) / 6 - 3
    low, high = strength.bounds()
    assert low[0] < truth < high[0] < -0.8
    assert low[11] < truth < high[11]


@pytest.mark.parametrize("metric", ["score", "win_rate"])
def test_a_bot_that_is_always_last_is_credited_with_nothing(metric):
    plan = updated(plan_of(6, 48), ["b01"])
    assert estimate(plan, outcomes_of(plan, [-99, 0, 0, 0, 0, 0, 3]), metric).share[0] == 0


def test_a_newcomer_with_no_game_has_no_figure_and_is_behind_nobody():
    plan = updated(plan_of(6, 48), ["late"])
    strength = estimate(plan, outcomes_of(plan, [3, 0, 0, 0, 0, -3, 0], games=72), "score")
    best, worst = strength.among(plan.active).rank_ranges()
    assert (strength.blocks[6], best[6], worst[6]) == (0, 1, 7)


def test_versions_that_no_table_links_to_todays_bots_have_no_figure():
    plan = updated(plan_of(4, 24), ["b00", "b01", "b02", "b03"])
    strength = estimate(plan, outcomes_of(plan, [0] * 8), "score")
    assert strength.blocks.tolist() == [0] * 4 + [6] * 4

from dataclasses import replace

import numpy as np
import pytest
from helpers import plan_of, updated
from msgspec import structs

from arena.hearts.rules import Rules
from arena.scheduling import schedule
from arena.stats import points_model
from arena.stats.outcomes import Outcomes, metric_range
from arena.stats.strength import estimate


def games_of(plan, point_shares, deals=10):
    """Return games in which each table's points are split in proportion to `point_shares`."""
    fixtures = [game for block in schedule.blocks(plan) for game in block]
    bots, block = np.array([f.bots for f in fixtures]), np.array([f.block for f in fixtures])
    weights, deals = np.array(point_shares)[bots], np.resize(deals, len(bots))
    totals = 26 * deals[:, None] * weights / weights.sum(axis=1, keepdims=True)
    games = replace(
        Outcomes.from_games([]), bots=bots, block=block, deals=deals, moons_shot=0 * bots
    )
    return replace(games, totals=totals, points=totals, card_points=totals)


@pytest.mark.parametrize(
    ("rules", "bounds"),
    [
        (Rules(), (26, 0)),
        (Rules(moon="subtract", jack_of_diamonds=-10, no_tricks=-5), (26, -36)),
        (Rules(jack_of_diamonds=-10, no_tricks=-15), (26, -15)),
        (Rules(jack_of_diamonds=10, no_tricks=5), (36, 0)),
        (Rules(no_tricks=50), (50, 0)),
    ],
)
def test_the_range_follows_the_house_rules(rules, bounds):
    assert metric_range("points", rules) == bounds


@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
def test_against_the_same_opponents_the_figure_is_all_points_over_all_deals(format):
    plan = plan_of(4, 48, format)
    games = games_of(plan, [1, 2, 3, 4, 2, 2, 2], deals=[3, 20, 9])
    totals = games.totals + np.random.default_rng(0).integers(0, 9, games.totals.shape)
    games = replace(games, totals=totals, points=totals)
    plain = games.by_bot(totals, 4) / games.by_bot(games.deals[:, None], 4)
    strength = estimate(plan, games, "points").among(plan.active)
    low, high = strength.bounds()
    assert strength.mean == pytest.approx(plain[:4])
    assert all((low < strength.mean) & (strength.mean < high))
    assert strength.gaps()[0][0, 3] == pytest.approx(plain[3] - plain[0])
    assert strength.significant_leads()[0, 3]


def test_an_early_bot_keeps_no_credit_for_opponents_that_have_since_improved():
    plan = updated(plan_of(5, 48), ["b01", "b02", "b03", "b04"])
    games = games_of(plan, [1] + [4] * 4 + [1] * 4)
    assert games.totals[games.bots == 0].mean() / 10 < 5
    assert estimate(plan, games, "points").mean[plan.active] == pytest.approx([6.5] * 5, abs=0.01)


def test_an_early_bot_is_not_charged_for_the_moons_of_a_version_that_has_been_replaced():
    plan = updated(plan_of(5, 96), ["b01"])
    games = games_of(plan, [1] * 6)
    shot = 1 * (games.bots == 1)
    totals = games.totals + 26 * (shot.sum(axis=1, keepdims=True) - 2 * shot)
    games = replace(games, totals=totals, points=totals, moons_shot=shot)
    assert games.points_per_deal(6)[0] > 7.5
    assert estimate(plan, games, "points").mean[plan.active] == pytest.approx([6.5] * 5, abs=0.01)


@pytest.mark.parametrize("size", [3, 15, 16, 59, 600])
def test_each_of_todays_bots_is_an_opponent_equally_often(size):
    triples = points_model._triples(size)
    assert len(set(np.bincount(triples.ravel(), minlength=size))) == 1
    assert all(len(set(triple)) == 3 for triple in triples.tolist())


@pytest.mark.parametrize("later", [[], ["b03"]])
def test_a_forfeit_costs_its_bot_and_changes_no_other_figure(later):
    plan = updated(plan_of(9, 16), later) if later else plan_of(9, 16)
    games = games_of(plan, range(1, 11))
    before = estimate(plan, games, "points").mean
    once = games.totals.copy()
    once[tuple(np.argwhere(games.bots == 0)[0])] += 1
    for points in (once, np.where(games.bots == 0, 260, games.totals)):
        after = estimate(plan, replace(games, points=points), "points").mean
        assert after[0] > before[0]
        assert list(after[1:]) == list(before[1:])
    assert after[0] == 26


def test_points_below_zero_are_figures_like_any_other():
    plan = structs.replace(plan_of(4, 48), rules=Rules(jack_of_diamonds=-10))
    games = games_of(plan, [1, 1, 1, 1])
    totals = games.totals - 100 * (games.bots == 2)
    strength = estimate(plan, replace(games, totals=totals, points=totals), "points")
    assert strength.mean == pytest.approx([6.5, 6.5, -3.5, 6.5])
    assert strength.bounds()[1][2] < 0


@pytest.mark.parametrize("format", ["round_robin", "gauntlet"])
def test_with_no_game_the_interval_is_the_whole_range(format):
    low, high = estimate(plan_of(4, 4, format), Outcomes.from_games([]), "points").bounds()
    assert (set(low), set(high)) == ({0}, {26})

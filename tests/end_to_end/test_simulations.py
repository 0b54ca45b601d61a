"""Tests the statistics on known true values.

`python -m benchmarks simulation` is the larger version.
"""

import numpy as np
import pytest
from helpers import RecordingProgress

from arena import api
from arena.config.marks import DEFAULT
from arena.runs.kinds.grading import DEFAULT_GAMES
from arena.stats.outcomes import Outcomes
from arena.store.run_database import RunStore
from benchmarks import dependence, marks, points, racing, seasons, simulation

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("bots", "blocks", "format", "runs"),
    [
        (4, 6, "round_robin", 500),
        (4, 30, "round_robin", 2000),
        (20, 6, "round_robin", 200),
        (20, 30, "round_robin", 400),
        (4, 60, "gauntlet", 1000),
    ],
)
def test_intervals_cover_the_truth(bots, blocks, format, runs):
    shares = simulation.coverage(bots, blocks, runs, format=format)
    for metric in ("score", "win_rate", "differences"):
        assert 0.93 <= shares[metric] <= (0.97 if blocks >= 30 else 1)
    assert shares["ranks"] >= 0.95


def test_rank_ranges_cover_the_truth_when_bots_are_all_but_equal():
    assert 0.95 <= simulation.coverage(4, 30, 1000, spread=0.01)["ranks"] < 1


def test_intervals_cover_the_truth_for_bots_that_are_far_apart():
    shares = simulation.coverage(8, 12, 300, spread=5)
    assert min(shares["score"], shares["win_rate"]) >= 0.94


@pytest.mark.parametrize(
    ("kind", "runs", "repeats"),
    [
        (seasons.Season(bots=8, weeks=5), 200, 1),
        (seasons.Season(format="gauntlet", weeks=4), 100, 1),
        (seasons.Season(), 2000, 10),
    ],
)
def test_intervals_cover_the_truth_after_a_season_and_it_is_fair_to_latecomers(kind, runs, repeats):
    result = seasons.simulate(kind, runs, repeats)
    for metric in ("score", "win_rate", "differences"):
        assert 0.93 <= result[metric] <= 0.98
    assert result["ranks"] >= 0.95
    assert abs(result["lead"]) < 3 * result["error"]
    if kind.format == "round_robin":
        assert result["plain lead"] > 6 * result["error"]


@pytest.mark.parametrize(
    ("format", "table"),
    [
        ("round_robin", points.Conditions(forfeits=0.05)),
        ("round_robin", points.Conditions(points.HOUSE_RULES)),
        ("gauntlet", points.Conditions()),
    ],
)
def test_intervals_cover_the_true_points(format, table):
    shares = points.coverage(*simulation.build_plan(6, 30, 1.5, format), table, 150, 5000)
    assert 0.93 <= shares["points"] <= 0.98
    assert 0.93 <= shares["differences"] <= 0.98
    assert shares["ranks"] >= 0.95


def test_intervals_cover_the_true_points_after_a_season():
    season = seasons.build_plan(seasons.Season(bots=8, weeks=5), np.random.default_rng(0))
    assert 0.92 <= points.coverage(*season, points.Conditions(), 100, 5000)["points"] <= 0.98


@pytest.mark.parametrize("table", [points.Conditions(), points.Conditions(points.HOUSE_RULES)])
def test_intervals_cover_the_true_points_after_a_season_of_steep_progress(table):
    season = seasons.build_plan(seasons.STEEP, np.random.default_rng(102))
    assert 0.92 <= points.coverage(*season, table, 80)["points"] <= 0.98


@pytest.mark.parametrize(("candidates", "runs"), [(20, 800), (60, 300)])
def test_a_race_finds_the_best_in_far_fewer_games_than_equal_shares(candidates, runs):
    truth = racing.TRUTHS["a bell with a deviation of 0.4"](candidates)
    result = racing.simulate(truth, runs)
    assert max(result.wrong, result.best_dropped, result.undecided) <= 0.05
    assert result.covered >= 0.93
    assert abs(result.bias) < 0.03
    promised = racing.equal_shares(truth, -racing.hardest(candidates), 0.05)
    assert min(result.undropped, promised) >= 3 * result.games


@pytest.mark.parametrize("name", list(racing.TRUTHS)[-3:])
def test_a_race_is_seldom_wrong_where_that_is_easiest(name):
    result = racing.simulate(racing.TRUTHS[name](20), 100)
    assert max(result.wrong, result.best_dropped) <= 0.05
    assert result.covered >= 0.93


def test_the_marks_intervals_are_narrow_and_hold_the_truth_of_real_games(home):
    bots = [*DEFAULT, "moon", dependence.styled("moody"), dependence.styled("fragile")]
    config = {"bots": bots, "format": "gauntlet", "games_per_bot": 480, "seed": "marks"}
    with RunStore(api.run(config, progress=RecordingProgress()).folder) as store:
        plan, games = store.plan, Outcomes.from_games(list(store.games()))
    for late in (False, True):
        for _, reach, held in marks.simulate(plan, games, DEFAULT_GAMES, late, 300).values():
            assert reach < 3.2 and 0.92 <= held < 1


def test_a_real_accomplice_makes_no_significant_winner(home):
    config = {"bots": dependence.CHEATS, "games_per_bot": 1440, "seed": "accomplice"}
    run = api.run(config, progress=RecordingProgress())
    assert run.summary.startswith("friend is first in the table, but did better beside accomplice")
    assert "not significant" in run.summary and run.standings["rank_high"][0] > 1

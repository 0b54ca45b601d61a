import numpy as np
import pytest

from arena.hearts.rules import Rules
from arena.report import comparison_summary
from arena.stats.comparison import Criterion, PairedComparison
from arena.stats.game_results import Conditions


def compared(metric, points_saved, blocks=20):
    """Compare bots whose places are noisy and equal, while NEW saves these points in each game."""
    rng, rows = np.random.default_rng(0), np.zeros((4 * blocks, 2, 6))
    rows[:, 0, :4] = rng.permuted(np.tile([1, 2, 3, 4], (len(rows), 1)), axis=1)
    rows[:, 1, :4] = rows[::-1, 0, :4]
    rows[:, :, 4:] = [60 - points_saved, 10], [60, 10]
    paired = PairedComparison(Criterion(metric, 0.15), Conditions(Rules()))
    paired.add_rows(rows)
    return paired


def test_points_are_advised_where_they_are_much_quicker_with_the_games_that_they_take():
    on_points = compared("points", 20)
    games = 8 * on_points.decision()[1]
    assert on_points.decision()[0] == "better"
    assert f"at about {round(games, -1)} games" in comparison_summary.advise_points(
        compared("score", 20)
    )


def test_points_are_not_advised_too_early_or_to_one_who_uses_them():
    assert compared("score", 20, blocks=4).games_on_points() is None
    undecided = compared("points", 0)
    assert undecided.games_needed() > 0
    assert undecided.games_on_points() is None


def test_points_are_not_advised_when_the_verdict_is_near():
    rows = np.zeros((120, 2, 6))
    rows[:] = 1, 2, 3, 4, 60, 10
    paired = PairedComparison(Criterion("score", 0.15), Conditions(Rules()))
    paired.add_rows(rows)
    assert 0 < paired.games_needed() < 300
    assert paired.games_on_points() is None


def test_the_progress_line_has_the_estimate_its_noise_and_the_games_to_go():
    paired = compared("score", 0)
    error, games = paired.estimate("score").standard_error, paired.games_needed()
    assert error == pytest.approx(0.35, abs=0.05)
    assert comparison_summary.describe_state(paired) == (
        f"+0.00 ± {error:.2f}, about {comparison_summary.round_games(games):,} more games"
    )

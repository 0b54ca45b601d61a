"""The statistics against known truths. `python -m benchmarks simulation` is the larger version."""

from dataclasses import replace

import numpy as np
import pytest

from arena.stats import strength
from arena.stats.outcomes import Outcomes
from benchmarks import simulation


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
    for metric in ("score", "win_rate"):
        assert 0.93 <= shares[metric] <= (0.97 if blocks >= 30 else 1)
    assert shares["ranks"] >= 0.95


def test_rank_ranges_cover_the_truth_when_bots_are_all_but_equal():
    assert 0.95 <= simulation.coverage(4, 30, 1000, spread=0.01)["ranks"] < 1


def test_the_score_allows_for_the_opponents_met():
    """Bots 0 and 1 are equal, but 0 has met mostly the weak bots and 1 mostly the strong."""
    level = np.array([0, 0, -0.2, -0.2, -0.2, 0.2, 0.2, 0.2])
    tables = np.array([[0, 2, 3, 4]] * 5 + [[1, 5, 6, 7]] * 5 + [[0, 1, 2, 5], [3, 4, 6, 7]])
    own = level[tables]
    scores = 6 * (own - (own.sum(axis=1, keepdims=True) - own) / 3)
    games = replace(Outcomes.of([]), bots=tables.repeat(4, 0), places=(5 - scores).repeat(4, 0) / 2)
    assert scores[tables == 0].mean() > 0.9
    assert strength.estimate(games, "score", 8, False).mean == pytest.approx(6 * level * 8 / 7)

import numpy as np
import pytest

from arena.stats.marks import Scale
from arena.stats.strength import Strength

MARKS = {0: 50, 1: 70, 2: 100}
BLOCKS = 90


def scale_of(points, marks=MARKS, error=0.1, correlation=0.0):
    """Return the scale for bots with these points a deal, the reference bots first."""
    size = len(points)
    covariance = (error / 26) ** 2 * (correlation + (1 - correlation) * np.eye(size))
    blocks, share = np.full(size, BLOCKS), 1 - np.array(points) / 26
    return Scale(Strength("points", (26, 0), share, covariance, blocks, blocks - 1, []), marks)


@pytest.mark.parametrize(
    ("points", "mark"),
    [(4, 100), (6, 100), (7, 90), (7.004, 90), (9, 70), (12, 60), (15, 50), (20.5, 25), (26, 0)],
)
def test_a_mark_is_interpolated_capped_at_the_top_and_zero_at_the_worst(points, mark):
    scale = scale_of([15, 9, 6, points])
    low, high = scale.bounds(3)
    assert low <= scale.mark(3) == mark <= high


def test_a_reference_bot_may_stand_for_zero_and_small_marks_get_two_decimals():
    scale = scale_of([15, 9, 20, 13], {0: 0, 1: 20})
    assert (scale.mark(2), scale.mark(3), scale.bounds(2)) == (0, 6.67, (0, 0))


def test_the_interval_has_the_reference_bots_luck_less_what_the_shuffles_share():
    reach = {
        shared: np.diff(scale_of([15, 9, 6, 7.5], correlation=shared).bounds(3))[0] / 2
        for shared in (0, 0.75)
    }
    # Ten marks a point. The bot's own error is 0.1, and each neighbour adds half of its own.
    assert reach[0] == pytest.approx(10 * 1.99 * 0.1 * 1.5**0.5, abs=0.1)
    assert reach[0.75] == pytest.approx(reach[0] / 2, abs=0.1)
    assert scale_of([15, 9, 6, 4]).bounds(3) == (100, 100)


@pytest.mark.parametrize("points", [6, 6.1, 7.5, 9, 12, 20])
def test_the_interval_holds_the_true_mark_also_at_the_corners(points):
    rng, truth = np.random.default_rng(0), np.array([15, 9, 6, points])
    mark = scale_of(truth).mark(3)
    bounds = (scale_of(truth + rng.normal(0, 0.1, 4)).bounds(3) for _ in range(300))
    assert 0.93 <= np.mean([low <= mark <= high for low, high in bounds]) < 1


def test_reference_bots_in_the_wrong_order_are_found():
    assert scale_of([15, 9, 6]).find_disorder() is None
    assert [step.bot for step in scale_of([15, 6, 9]).find_disorder()] == [1, 2]

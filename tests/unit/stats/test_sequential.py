import numpy as np
import pytest

from arena.hearts.rules import Rules
from arena.stats import sequential
from arena.stats.comparison import DEFAULT_MARGINS, metric_scale
from arena.stats.outcomes import METRICS
from benchmarks import simulation

MARGIN = DEFAULT_MARGINS["score"]


def verdict_of(interval, margin):
    if interval.low > 0 or interval.high < 0:
        return "better" if interval.low > 0 else "worse"
    return "equivalent" if -margin < interval.low and interval.high < margin else "undecided"


@pytest.mark.parametrize("metric", METRICS)
def test_the_interval_gives_the_verdict_wherever_a_comparison_stops(metric):
    rng, scale, seen = np.random.default_rng(2), metric_scale(metric, Rules()), set()
    for _ in range(200):
        lead, noise = scale.bound * rng.choice([0, 0.02, 0.1, 0.3, 0.9], 2)
        draws = rng.normal(rng.choice([-1, 1]) * lead, noise, int(np.exp(rng.uniform(0, 5.5))))
        differences = draws.clip(-scale.bound, scale.bound)
        margin = scale.bound * rng.choice([0.01, 0.1, 0.5])
        just_before = max(sequential.decide(differences, scale, margin)[1] - 1, 0)
        for played in (differences, differences[:just_before]):
            verdict, blocks = sequential.decide(played, scale, margin)
            interval = sequential.estimate(played[:blocks], scale, margin)
            assert verdict_of(interval, margin) == verdict
            assert interval.low - 1e-9 <= interval.difference <= interval.high + 1e-9
            seen.add((verdict, blocks % sequential.BLOCKS_PER_LOOK == 0))
    assert len(seen) == 8


def test_a_large_steady_lead_with_no_verdict_yet_keeps_zero_in_its_interval():
    differences, scale = np.full(12, 25.0), metric_scale("points", Rules())
    assert sequential.decide(differences, scale, 0.25) == ("undecided", 12)
    assert sequential.estimate(differences, scale, 0.25).low <= 0


def test_the_interval_holds_at_every_look():
    rng, scale, missed = np.random.default_rng(1), metric_scale("score", Rules()), 0
    for number in range(60):
        lead = (0, 0.3, -0.3)[number % 3]
        differences = simulation.differences(0.3, lead)(rng, 1200)
        ends = (6, 15, 24, 96, 101, 384, 1200)
        looks = [sequential.estimate(differences[:n], scale, MARGIN) for n in ends]
        missed += any(not look.low <= lead <= look.high for look in looks)
    assert missed <= 3


def test_equal_bots_seldom_get_a_winner_even_if_every_block_is_a_look(monkeypatch):
    monkeypatch.setattr(sequential, "BLOCKS_PER_LOOK", 1)
    rates, _ = simulation.verdicts(simulation.differences(0.6, 0), 400)
    assert rates["better"] + rates["worse"] <= 0.05

import numpy as np

from arena.hearts.rules import Rules
from arena.stats import sequential
from arena.stats.comparison import DEFAULT_MARGINS, scale_of
from benchmarks import simulation

MARGIN = DEFAULT_MARGINS["score"]


def test_the_interval_agrees_with_the_verdict_and_holds_at_every_look():
    rng, scale, missed = np.random.default_rng(1), scale_of("score", Rules()), 0
    for number in range(60):
        lead = (0, 0.3, -0.3)[number % 3]
        differences = simulation.differences(0.3, lead)(rng, 1200)
        verdict, blocks = sequential.decide(differences, scale, MARGIN)
        last = sequential.estimate(differences[:blocks], scale)
        assert (last.low > 0, last.high < 0) == (verdict == "better", verdict == "worse")
        assert verdict != "equivalent" or -MARGIN <= last.low <= last.high <= MARGIN
        looks = [sequential.estimate(differences[:n], scale) for n in (6, 24, 96, 384, 1200)]
        missed += any(not look.low <= lead <= look.high for look in looks)
    assert missed <= 3

import numpy as np
import pytest

from arena.hearts.rules import Rules
from arena.stats import sequential
from arena.stats.comparison import DEFAULT_MARGINS, scale_of
from benchmarks import simulation

MARGIN = DEFAULT_MARGINS["score"]


@pytest.mark.parametrize("share", [0.6, 0.1, 0.01])
def test_equal_bots_are_seldom_given_a_winner(share):
    found, _ = simulation.verdicts(simulation.differences(share, 0), 500)
    assert found["better"] + found["worse"] <= 0.05
    assert found["equivalent"] > 0.9


@pytest.mark.parametrize(
    "draw",
    [simulation.differences(0.6, MARGIN), simulation.rare_disasters(-MARGIN)],
    ids=["often", "rarely"],
)
def test_bots_a_margin_apart_are_seldom_called_equivalent(draw):
    found, _ = simulation.verdicts(draw, 500)
    assert found["equivalent"] <= 0.05
    assert max(found["better"], found["worse"]) > 0.9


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

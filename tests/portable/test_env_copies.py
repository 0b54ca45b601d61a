"""Environments that are pickled or copied, as vector wrappers do."""

import copy
import pickle
import random
from functools import partial

import numpy as np
import pytest
import sample_bots
from gymnasium.vector import AsyncVectorEnv
from helpers import write

from arena.common.errors import InputError
from arena.env import SingleSeat, env
from arena.sdk import Bot

COPIERS = pytest.mark.parametrize(
    "copier", [lambda each: pickle.loads(pickle.dumps(each)), copy.deepcopy], ids=["pickle", "copy"]
)
ON_THE_SDK = """
from arena.sdk import Bot, run
class Own(Bot):
    def play(self, view):
        return self.rng.choice(view.legal)
run(Own)
"""


class Seeded(Bot):
    def play(self, view):
        return self.rng.choice(view.legal)


class Unseeded(Bot):
    draws = random.Random(1)

    def play(self, view):
        return self.draws.choice(view.legal)


def steps(single, count):
    seen = []
    for _ in range(count):
        observation, reward, over, *_ = single.step(single.action_masks().argmax())
        seen.append((observation.tobytes(), reward, over))
        if over:
            single.reset()
    return seen


@COPIERS
@pytest.mark.parametrize(
    "opponents",
    [
        ("heuristic", "random", "moon"),
        ("own.py", Seeded, lambda: Seeded()),
        pytest.param(("raw.py", "duck", "duck"), marks=pytest.mark.slow),
    ],
    ids=["built-in", "local", "process"],
)
def test_a_copy_continues_as_the_original_does_and_outlives_it(copier, opponents, home):
    write("own.py", ON_THE_SDK)
    write("raw.py", sample_bots.SCRIPT)
    single = copier(SingleSeat(opponents, {"max_deals": 3}, "game", seat=2))
    single.reset(seed=1)
    steps(single, 17)
    clone = copier(copier(single))
    expected = steps(single, 60)
    single.close()
    assert steps(clone, 60) == expected
    assert any(over for *_, over in expected)
    clone.close()
    with pytest.raises(InputError, match="has been closed"):
        copier(clone)


@COPIERS
def test_a_copy_has_the_same_position_though_its_opponents_would_choose_otherwise(copier):
    single = SingleSeat(Unseeded)
    single.reset(seed=1)
    steps(single, 7)
    assert copier(single)._episodes.render_text() == single._episodes.render_text()


@COPIERS
def test_a_copy_of_four_seats_has_the_same_position(copier):
    table = env(render_mode="ansi")
    table.reset(seed=1)
    for _ in range(20):
        table.step(table.last()[0]["action_mask"].argmax())
    assert copier(table).render() == table.render()


@pytest.mark.slow
def test_a_vector_of_new_processes_takes_a_ready_environment():
    single = SingleSeat()
    vector = AsyncVectorEnv([partial(copy.deepcopy, single)] * 2, context="spawn")
    try:
        observations, _ = vector.reset(seed=[1, 2])
    finally:
        vector.close()
    assert np.array_equal(observations, [single.reset(seed=seed)[0] for seed in (1, 2)])

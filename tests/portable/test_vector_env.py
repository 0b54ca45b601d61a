"""Tests the compiled vector environment against the referee's own, which SingleSeat uses."""

import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from house_rules import ANY_RULES
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import sim
from arena.common.errors import InputError
from arena.env import SingleSeat, episodes
from arena.hearts.rules import Rules
from arena.sdk import ENCODING
from arena.sdk.encoding import DIRECTIONS

ID = "arena.env:Hearts-v0"


def any_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


@settings(max_examples=60)
@given(
    ANY_RULES,
    st.sampled_from(["deal", "game"]),
    st.sampled_from(["points", "score"]),
    st.integers(0, 3),
    st.integers(0, 10**6),
)
@pytest.mark.filterwarnings("ignore:.*That ends its episode")
def test_an_episode_is_single_seats_on_the_same_cards(rules, episode, reward, seat, seed):
    kind = {"opponents": "duck", "episode": episode, "reward": reward, "seat": seat}
    vector, rng = gymnasium.make_vec(ID, 1, rules=rules, **kind), np.random.default_rng(seed)
    observations, info = vector.reset(seed=seed)
    if episode == "deal":
        direction = DIRECTIONS[observations[0, ENCODING["direction"]].argmax()]
        assert direction in rules.passing
        rules = rules._replace(passing=(direction,))

    def same_hands(text, block, first, deal):
        return sim.random_hands(sim.random_number(sim.random_number(seed, 1), deal - 1))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(episodes, "_deal_hands", same_hands)
        single = SingleSeat(rules=rules, **kind)
        (expected, expected_info), over = single.reset(), False
    while not over:
        assert np.array_equal(observations[0], expected)
        assert np.array_equal(info["action_mask"][0], expected_info["action_mask"])
        assert np.array_equal(vector.action_masks()[0], single.action_masks())
        masks = info["action_mask"]
        actions = any_legal(1 - masks if rng.random() < 0.01 else masks, rng)
        observations, rewards, overs, _, info = vector.step(actions)
        expected, expected_reward, over, _, expected_info = single.step(actions[0])
        assert (rewards[0], overs[0]) == (expected_reward, over)
        assert observations in vector.observation_space
    assert np.array_equal(observations[0], expected)
    assert [[*info[key][0]] for key in ("totals", "places")] == [
        expected_info[key] for key in ("totals", "places")
    ]
    assert ("fault" in info) == ("fault" in expected_info)


def test_games_are_apart_and_begin_again_by_themselves():
    many, rng = gymnasium.make_vec(ID, 5), np.random.default_rng(0)
    alone = gymnasium.make_vec(ID, 1)
    observations, info = many.reset(seed=10)
    assert np.array_equal(alone.reset(seed=13)[0][0], observations[3])
    ended, hands = np.zeros(5, bool), set()
    for _ in range(60):
        earlier, kept = observations, observations.copy()
        actions = np.where(ended, -1, any_legal(many.action_masks(), rng))
        observations, rewards, over, _, info = many.step(actions)
        assert np.array_equal(alone.step(actions[3:4])[0][0], observations[3])
        assert np.array_equal(earlier, kept), "a later step changed what an earlier one returned"
        assert not (rewards[ended].any() or over[ended].any())
        assert np.array_equal(info["action_mask"].any(axis=1), ~over)
        hands |= {row.tobytes() for row in observations[ended][:, ENCODING["hand"]]}
        ended = over
    assert len(hands) >= 15
    assert len({row.tobytes() for row in many.reset(seed=[1, 1, 2, 2, 1])[0]}) == 2


def test_a_copy_goes_on_from_the_same_position():
    vector = gymnasium.make_vec(ID, 3)
    vector.reset()
    actions = vector.action_masks().argmax(axis=1)
    copies = pickle.loads(pickle.dumps(vector)), copy.deepcopy(vector), vector
    assert len({each.step(actions)[0].tobytes() for each in copies}) == 1


@pytest.mark.slow
def test_each_opponent_has_its_own_seat():
    @sim.policy(passes=True)
    def keeps_high_cards(turn):
        return sim.highest(turn.legal) if turn.move >= 0 else sim.lowest(turn.legal)

    opponents, rng = [sim.expert_policy, keeps_high_cards, "random"], np.random.default_rng(0)
    vector = gymnasium.make_vec(ID, 400, opponents=opponents, rules={"moon": "off"}, seat=3)
    wrapped, totals = gymnasium.wrappers.vector.RecordEpisodeStatistics(vector), []
    info = wrapped.reset(seed=0)[1]
    while len(totals) < 400:
        _, _, over, _, info = wrapped.step(any_legal(info["action_mask"], rng))
        if over.any():
            totals += [*info["totals"][over]]
            assert np.array_equal(info["episode"]["r"][over], -info["totals"][over, 3])
    expert, high, random, _ = np.mean(totals, axis=0)
    assert expert + 2 < random < high - 2


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda env: gymnasium.make_vec(ID, 2, opponents="heuristic"), 'mode="sync"'),
        (lambda env: gymnasium.make_vec(ID, 2, opponents=["duck"] * 2), "three bots"),
        (lambda env: gymnasium.make_vec(ID, 0), "from 1 to 65,536"),
        (lambda env: gymnasium.make_vec(ID, 2).step([0, 0]), "Call reset"),
        (lambda env: env.step([0]), "2 whole numbers"),
        (lambda env: env.step([0.0, 1.0]), "2 whole numbers"),
        (lambda env: env.step([0, 52]), "0 to 51, not 52"),
        (lambda env: env.step([-1, 0]), "0 to 51, not -1"),
        (lambda env: env.reset(seed=-1), "from 0 up"),
        (lambda env: env.reset(seed=[1, 2, 3]), "list of 2"),
        (lambda env: env.reset(options={"hands": []}), "no options"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(attempt, message):
    vector = gymnasium.make_vec(ID, 2, rules=Rules(passing=("left",)))
    before = vector.reset(seed=1)[1]["action_mask"]
    with pytest.raises(InputError, match=message):
        attempt(vector)
    assert vector.step(before.argmax(axis=1))[4]["action_mask"].sum() == 24


@pytest.mark.slow
def test_make_gives_single_seat_and_loads_no_compiler():
    script = f"""
import gymnasium, sys
env = gymnasium.make({ID!r}, opponents="duck")
env.step(env.reset(seed=1)[1]["action_mask"].argmax())
gymnasium.make_vec({ID!r}, 2, vectorization_mode="sync").reset()
import arena.api, arena.cli.app, arena.testing
print(type(env.unwrapped).__name__, "numba" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (["SingleSeat", "False"], "")

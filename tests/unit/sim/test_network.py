import numpy as np
import pytest
from helpers import ROOT, real_views

from arena import sim
from arena.hearts.rules import Rules
from arena.sim import expert_network, network
from arena.sim.network import card_flags, layer, relu, write
from arena.sim.suit_features import suit_features
from arena.testing import position


@sim.compiled
def apply(cards, number, weights, inputs, outputs):
    features = card_flags(cards), (number / 4, number > 3), (card_flags(~cards), ((1,),))
    write(features, inputs)
    hidden = relu(layer(features, weights.wide))
    write((hidden, layer(hidden, weights.narrow), layer(hidden, weights.single)[0]), outputs)


def test_layers_give_what_numpy_does_rounded_to_64ths():
    rng, sizes = np.random.default_rng(1), {"wide": (108, 70), "narrow": (71, 5), "single": (71, 1)}
    layers = {name: rng.integers(-200, 200, shape) for name, shape in sizes.items()}
    weights = network.pack(layers)[0]
    inputs, outputs = np.empty(107, np.float32), np.empty(76, np.float32)

    def expected(name, values):
        return np.rint(np.append(values, 1) @ layers[name] / 4) / 64

    for number, cards in enumerate(rng.integers(2**52, size=20)):
        apply(cards, number, weights, inputs, outputs)
        flags = cards >> np.arange(52) & 1
        assert [*inputs] == [*flags, number / 4, number > 3, *(1 - flags), 1]
        hidden = expected("wide", inputs.astype(float)).clip(0)
        assert [*outputs] == [*hidden, *expected("narrow", hidden), *expected("single", hidden)]
    with pytest.raises(ValueError, match="length"):
        apply(cards, 0, weights, inputs[1:], outputs)


@sim.compiled
def features_of(own, out, suit):
    row = np.empty(16, np.float32)
    write(suit_features(own, out, suit), row)
    return row


def test_a_suit_is_judged_by_the_cards_still_in_play():
    spread = [*features_of(sim.mask("2S AS 5H"), sim.mask("7S 9S 2D"), 3)]
    assert spread == [*features_of(sim.mask("2C 5C"), sim.mask("3C 4C"), 0)]
    assert spread != [*features_of(sim.mask("3C 4C"), sim.mask("2C 5C"), 0)]


def distinct(view):
    turn = sim.turn_of(sim.sampler(view, Rules()).state, 0)
    return sim.names(expert_network.distinct_cards(turn))


def test_only_the_lowest_of_equivalent_cards_is_tried():
    view = position("3D 5D 6D 9D JS QS KS", "9C", gone="4D", unseen="7D", direction="hold")
    assert distinct(view) == ["3D", "9D", "JS", "QS", "KS"]


def test_cards_of_different_suits_are_never_equivalent():
    assert distinct(position("AD 2H AH 2S", "9C", direction="hold")) == ["AD", "2H", "AH", "2S"]
    view = position("QD 3H 5S", "9C", gone="KD AD 2H", direction="hold")
    assert distinct(view) == ["QD", "3H", "5S"]


def test_the_expert_policy_has_the_weights_of_the_bot():
    with np.load(ROOT / "bots/expert/weights.npz") as bots:
        own = expert_network._WEIGHTS
        assert all((bots[name] == own[name][0] * 256).all() for name in own.dtype.names)


@pytest.mark.slow
def test_the_expert_policy_takes_far_fewer_points_than_ducking():
    def points(policy):
        passes = [view for view, _ in real_views(Rules(), 150) if not hasattr(view, "trick")]
        return np.mean([duel(policy, sim.sampler(view, Rules())) for view in passes])

    @sim.compiled
    def duel(policy, hidden):
        total = 0
        for seed in range(100):
            state, seat = sim.sample(hidden, seed), hidden.state.seat
            while not sim.is_over(state):
                turn = sim.turn_of(state, 0)
                card = policy(turn) if turn.seat == seat else sim.ducking_policy(turn)
                state = sim.play(state, card)
            total += 4 * sim.score(state)[seat] - sum(sim.score(state))
        return total / 300

    assert points(sim.expert_policy) < points(sim.ducking_policy) - 3

import random
import statistics

import pytest
from helpers import HOUSE, real_views

from arena import sdk, sim
from arena.hearts.rules import Rules
from arena.testing import passing, play, position, ready

HAND = "2C 3C 4C 9C 2D 9D KD 2H 9H AH 4S QS KS"


def play_with_bot(start, bot):
    ahead = start.copy()
    while not ahead.over:
        ahead.move_by(bot)
    return ahead.points


@pytest.mark.parametrize("rules", [Rules(), HOUSE])
def test_the_ducking_policy_plays_out_as_the_bot_duck_does(rules):
    duck = ready("duck")
    for seed, (view, _) in enumerate(real_views(rules, 60)):
        state = sim.sample(sim.sampler(view, rules), seed)
        start = sdk.Position(view, [*map(sim.names, state.hands)], rules)
        end = sim.play_out(state, sim.ducking_policy, 0)
        assert [*sim.score(end)] == play_with_bot(start, duck)


def test_a_policy_can_take_a_seat_as_a_bot():
    others = ["heuristic", "moon", "random"]
    games = [play([bot, *others], 1, {"max_deals": 4}) for bot in (sim.ducking_policy, "duck")]
    assert games[0]["deals"] == games[1]["deals"]


def test_a_value_is_the_mean_that_the_sdks_own_playouts_give():
    view = position("4D KD 2H AH QS 3S", "9D", direction="hold", rules=HOUSE)
    values, rng = sim.evaluate(view, HOUSE, 40_000), random.Random(1)
    hidden, duck = sdk.HiddenHands(view, HOUSE), ready("duck")
    assert [*values] == view.legal
    for card, value in values.items():
        results = []
        for _ in range(400):
            ahead = sdk.Position(view, hidden.sample(rng), HOUSE)
            ahead.play(card)
            results.append(play_with_bot(ahead, duck)[view.seat])
        assert abs(value - statistics.fmean(results)) < 3.5 * statistics.stdev(results) / 20


def test_it_finds_that_a_bare_queen_should_be_passed():
    view = passing("2C 3C 4C 5C 2D 3D 4D 2H 3H 4H QS KS AS")
    values = sim.evaluate(view, Rules(), 30_000, sim.random_policy)
    assert len(values) == 10 and all(len({*cards} & {*view.hand}) == 3 for cards in values)
    assert min(values, key=values.get) == ("QS", "KS", "AS")


def test_a_seed_gives_the_same_values_on_every_machine():
    view = position(HAND.replace("2C", "5C"), "2C", direction="hold")
    values = sim.evaluate(view, Rules(), 4000, sim.random_policy, seed=1)
    assert values == {"3C": 13.457, "4C": 13.457, "5C": 13.457, "9C": 13.34}
    assert sim.evaluate(view, Rules(), 4000, sim.random_policy, seed=2) != values
    assert sim.evaluate(view, Rules(), 4000, sim.random_policy, seed=2**70 + 1) == values


def test_playouts_are_shared_out_and_each_choice_gets_at_least_one():
    view = position("4D 7D KD 2H AH QS 3S", "9D", direction="hold")
    for playouts, each in (1, 1), (3, 1), (21, 7):
        sums = [value * each for value in sim.evaluate(view, Rules(), playouts).values()]
        assert sums == pytest.approx([*map(round, sums)]) and len(sums) == 3
    assert any(value % 1 for value in sim.evaluate(view, Rules(), 21).values())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"view": {"hand": []}}, "view takes the view"),
        ({"rules": {}}, "self.rules"),
        ({"policy": lambda turn: 0}, "@sim.policy above it"),
        ({"policy": "random"}, "built-in policy"),
        ({"seed": 0.5}, "whole number"),
        ({"playouts": 0}, "from 1 to 1,000,000,000"),
        ({"playouts": "many"}, "playouts takes a whole number"),
    ],
)
def test_a_wrong_argument_is_named(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sim.evaluate(**{"view": passing(HAND), "rules": Rules()} | changes)

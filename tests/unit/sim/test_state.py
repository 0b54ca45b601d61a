"""Holds the compiled game to the referee."""

import random
from collections import Counter

import numpy as np
import pytest
from house_rules import ANY_RULES, CHOICES, EVERY_COMBINATION, uneven_hands
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import sdk, sim
from arena.hearts.game import Game
from arena.hearts.rules import PASS_STEPS, Rules


@sim.compiled
def random_deal(hands, step, rules, seed):
    """Return each state of a deal, with the legal cards there and the one chosen, and the score."""
    states, cards = np.zeros((64, sim.STATE_SIZE), np.int64), np.zeros((64, 2), np.int64)
    state, move = sim.deal(hands, step, rules), 0
    while not sim.is_over(state):
        sim.save(state, states[move])
        cards[move, 0] = sim.legal(state)
        cards[move, 1] = sim.random_card(sim.legal(state), sim.random_number(seed, move))
        state, move = sim.play(state, cards[move, 1]), move + 1
    return states[:move], cards[:move], sim.score(state)


def follow_with_referee(rules, seed):
    """Give the referee a compiled deal's choices, compare its views, and return its record."""
    hands, step = uneven_hands(seed), PASS_STEPS[rules.passing[0]]
    game, picked = Game(rules._replace(max_deals=1), lambda _: hands), []
    states, cards, score = random_deal(hands, step, rules.for_deal(), seed)
    for row, (legal, card) in zip(states, cards.tolist(), strict=True):
        turn = sim.turn_of(sim.load(row), 0)
        assert turn.legal == legal, "the plain function differs from the compiled one"
        if turn.move < 0:
            assert (game.passing, game.turn) == (True, turn.seat)
            picked.append(sim.index(card))
            assert turn.hand | turn.passed == sim.mask(game.view["hand"]) and not turn.received
            if len(picked) == 3:
                game.pass_cards(picked)
                picked = []
        elif sim.count(legal) > 1:
            assert_shows(turn, sdk.PlayView(game.view), sim.score(sim.load(row)))
            game.play(sim.index(card))
    (record,) = game.deals
    assert [*record.plays] == [sim.index(card) for card in cards[-52:, 1].tolist()]
    assert record.points == score
    return record


def assert_shows(turn, view, points):
    for name in "hand", "legal", "unseen", "passed", "received":
        assert sim.names(getattr(turn, name)) == getattr(view, name)
    assert (turn.seat, turn.move, [*points]) == (view.seat, len(view.played), view.points)
    assert [{card[1] for card in sim.names(suits)} for suits in turn.voids] == view.voids
    assert turn.table == sim.mask(view.trick)
    if view.trick:
        top = sdk.winning_card(view.trick)
        assert (turn.top, turn.led) == (sim.mask(top), sim.mask(sdk.of_suit(sdk.DECK, top[1])))
        assert turn.winning == (view.leader + view.trick.index(top)) % 4


@settings(max_examples=150)
@given(ANY_RULES, st.integers(0, 2**32))
def test_a_compiled_deal_is_the_referees(rules, seed):
    follow_with_referee(rules, seed)


def test_every_combination_of_house_rules_plays_as_the_referee_does():
    moons = Counter()
    for seed, rules in enumerate(EVERY_COMBINATION):
        record = follow_with_referee(rules._replace(passing=([*PASS_STEPS][seed % 4],)), seed)
        moons[rules.moon] += record.moon is not None
    assert min(moons[each] for each in CHOICES["moon"]) > 5


def test_those_combinations_cover_every_rule_within_a_deal():
    assert {*Rules._fields} - {*CHOICES} == {"target", "passing", "ties", "max_deals"}


def test_a_turn_shows_nothing_of_the_other_hands():
    states = random_deal(uneven_hands(7), 1, Rules().for_deal(), 7)[0]
    for state in map(sim.load, states):
        own = state.hands[state.seat]
        giver = (state.seat - 1) % 4 if state.move >= 0 else None
        passed = tuple(c * (s in (state.seat, giver)) for s, c in enumerate(state.passed))
        blind = state._replace(hands=sim.with_added((0, 0, 0, 0), state.seat, own), passed=passed)
        assert sim.turn_of(state, 5) == sim.turn_of(blind, 5)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("3C", "The choice was 3C, but the legal cards are 2C.$"),
        ("2C 3C", "The choice was several cards, 2C 3C"),
        ("", "The choice was an empty set"),
    ],
)
def test_an_illegal_card_is_refused(choice, message):
    state = sim.deal((sim.CLUBS, sim.DIAMONDS, sim.HEARTS, sim.SPADES), 0, Rules().for_deal())
    with pytest.raises(sim.IllegalCardError, match=message):
        sim.play(state, sim.mask(choice))


@pytest.mark.parametrize("row", [np.zeros(20, np.int64), np.zeros(sim.STATE_SIZE, np.int32)])
def test_a_row_that_cant_hold_a_state_is_refused(row):
    state = sim.deal(uneven_hands(1), 0, Rules().for_deal())
    with pytest.raises(ValueError, match="STATE_SIZE"):
        sim.save(state, row)
    with pytest.raises(ValueError, match="STATE_SIZE"):
        sim.load(row)


def test_the_helpers_for_masks_agree_with_those_for_text():
    rng = random.Random(1)
    for _ in range(300):
        names = sorted(rng.sample(sdk.DECK, rng.randint(1, 13)), key=sdk.DECK.index)
        cards, name = sim.mask(names), rng.choice(names)
        card, suit = sim.mask(name), sdk.of_suit(sdk.DECK, name[1])
        assert (sim.names(cards), sim.each(cards)) == (names, [*map(sim.mask, names)])
        assert (sim.first(cards), sim.last(cards)) == (sim.mask(names[0]), sim.mask(names[-1]))
        assert sim.lowest(cards) == sim.mask(min(names, key=sdk.rank))
        assert sim.highest(cards) == sim.mask(max(names, key=sdk.rank))
        assert (sim.count(cards), sim.points(cards)) == (len(names), sum(map(sdk.points, names)))
        assert (sim.rank(card), sdk.DECK[sim.index(card)]) == (sdk.rank(name), name)
        assert [*sim.names(sim.below(card)), name, *sim.names(sim.above(card))] == suit
    for helper in sim.first, sim.last, sim.lowest, sim.highest, sim.suit_of, sim.below, sim.above:
        assert helper(0) == 0


@pytest.mark.parametrize("size", [1, 2, 13, 14, 39, 52])
def test_a_random_card_is_any_of_the_set(size):
    cards = sim.mask(random.Random(size).sample(sdk.DECK, size))
    drawn = Counter(sim.random_card(cards, sim.random_number(3, n)) for n in range(200 * size))
    assert sorted(drawn) == sim.each(cards)
    assert 145 < min(drawn.values()) <= max(drawn.values()) < 255


def test_random_hands_give_each_card_to_each_seat_alike():
    deal = sim.compiled(sim.random_hands)
    hands = np.array([deal(seed) for seed in range(40_000)])
    assert (np.bitwise_count(hands) == 13).all() and (hands.sum(axis=1) == sim.ALL_CARDS).all()
    held = (hands[..., None] >> np.arange(52) & 1).sum(axis=0)
    assert abs(held - 10_000).max() < 4 * (40_000 * 3 / 16) ** 0.5

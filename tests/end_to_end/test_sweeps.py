"""Long sweeps: the schedule for every size of class, and the rules against OpenSpiel's."""

import itertools
import random
from collections import Counter

import pytest
from helpers import mask

from arena.hearts.cards import NAMES, mask_of
from arena.hearts.deal import Deal
from arena.hearts.deal_rules import exchange
from arena.hearts.rules import PASS_STEPS, Rules
from arena.scheduling import balanced_tables


@pytest.mark.parametrize("bots", range(4, 65))
def test_after_every_round_all_have_played_equally_and_pairs_are_within_three(bots):
    played, met = Counter(), dict.fromkeys(itertools.combinations(range(bots), 2), 0)
    for number, one_round in enumerate(balanced_tables.rounds(bots), start=1):
        for table in one_round:
            assert len(set(table)) == 4
            played.update(table)
            for pair in itertools.combinations(table, 2):
                met[pair] += 1
        assert len(played) == bots
        assert len(set(played.values())) == 1
        assert max(met.values()) - min(met.values()) <= 3
        assert all(met.values()) == (number >= balanced_tables.rounds_until_all_meet(bots))
        if played[0] >= 32:
            break
    assert min(met.values()) > 0


CLUBS, DIAMONDS, HEARTS, SPADES = (" ".join(NAMES[13 * s : 13 * s + 13]) for s in range(4))
DIRECTIONS = ["hold", "left", "across", "right"]


def to_arena_card(action):
    return action % 4 * 13 + action // 4


@pytest.mark.slow
@pytest.mark.openspiel
@pytest.mark.parametrize(
    ("deals", "rules", "theirs"),
    [
        (2000, {}, {}),
        (200, {"queen_breaks_hearts": True}, {"qs_breaks_hearts": True}),
        (400, {"queen_must_lead": True}, {"can_lead_hearts_instead_of_qs": False}),
        (200, {"must_break_hearts": False}, {"must_break_hearts": False}),
        (200, {"first_trick_points": "any"}, {"no_pts_on_first_trick": False}),
        (200, {"lead_any_club": True}, {"can_lead_any_club": True}),
        (400, {"jack_of_diamonds": -10}, {"jd_bonus": True}),
        (400, {"no_tricks": -5}, {"avoid_all_tricks_bonus": True}),
        (100, {"passing": ("hold",)}, {"pass_cards": False}),
    ],
)
def test_every_step_agrees_with_openspiel(deals, rules, theirs):
    import pyspiel

    standard = {"qs_breaks_hearts": False, "can_lead_hearts_instead_of_qs": True}
    game, rng, moons = pyspiel.load_game("hearts", standard | theirs), random.Random(1), 0
    for number in range(deals):
        state = game.new_initial_state()
        direction = rng.choice(state.legal_actions())
        state.apply_action(direction)
        hands, passes = [0] * 4, [0] * 4
        for dealt, action in enumerate(rng.sample(range(52), 52)):
            state.apply_action(action)
            hands[dealt % 4] |= 1 << to_arena_card(action)
        for _ in range(12 if direction else 0):
            action = rng.choice(state.legal_actions())
            passes[state.current_player()] |= 1 << to_arena_card(action)
            state.apply_action(action)
        deal = Deal(exchange(hands, passes, PASS_STEPS[DIRECTIONS[direction]]), Rules(**rules))
        while not state.is_terminal():
            actions = state.legal_actions()
            assert (deal.turn, deal.legal()) == (
                state.current_player(),
                mask_of(map(to_arena_card, actions)),
            )
            # Holding point cards back reaches the rare leads; a greedy seat reaches moons.
            quiet = [a for a in actions if not mask(f"{HEARTS} QS") >> to_arena_card(a) & 1]
            action = rng.choice(quiet if quiet and number % 3 == 1 else actions)
            if number % 3 == 2:
                action = max(actions) if deal.turn == 0 else min(actions)
            state.apply_action(action)
            deal.play(to_arena_card(action))
        points, shooter = deal.result()
        assert points == [26 - reward for reward in state.returns()]
        moons += shooter is not None
    assert moons

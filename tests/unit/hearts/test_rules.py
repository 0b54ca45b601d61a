import random

import pyspiel
import pytest
from helpers import mask

from arena.hearts.cards import NAMES, cards_of, mask_of, names_of, parse
from arena.hearts.deal import Deal
from arena.hearts.rules import Rules, exchange, places, settle

CLUBS, DIAMONDS, HEARTS, SPADES = (" ".join(NAMES[13 * s : 13 * s + 13]) for s in range(4))
DIRECTIONS = ["hold", "left", "across", "right"]


def ours(action):
    return action % 4 * 13 + action // 4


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
    standard = {"qs_breaks_hearts": False, "can_lead_hearts_instead_of_qs": True}
    game, rng, moons = pyspiel.load_game("hearts", standard | theirs), random.Random(1), 0
    for number in range(deals):
        state = game.new_initial_state()
        direction = rng.choice(state.legal_actions())
        state.apply_action(direction)
        hands, passes = [0] * 4, [0] * 4
        for dealt, action in enumerate(rng.sample(range(52), 52)):
            state.apply_action(action)
            hands[dealt % 4] |= 1 << ours(action)
        for _ in range(12 if direction else 0):
            action = rng.choice(state.legal_actions())
            passes[state.current_player()] |= 1 << ours(action)
            state.apply_action(action)
        deal = Deal(exchange(hands, passes, DIRECTIONS[direction]), Rules(**rules))
        while not state.is_terminal():
            actions = state.legal_actions()
            assert (deal.turn, deal.legal()) == (
                state.current_player(),
                mask_of(map(ours, actions)),
            )
            # Holding point cards back reaches the rare leads; a greedy seat reaches moons.
            quiet = [a for a in actions if not mask(f"{HEARTS} QS") >> ours(a) & 1]
            action = rng.choice(quiet if quiet and number % 3 == 1 else actions)
            if number % 3 == 2:
                action = max(actions) if deal.turn == 0 else min(actions)
            state.apply_action(action)
            deal.play(ours(action))
        points, shooter = settle(deal.taken, deal.points, deal.rules)
        assert points == [26 - reward for reward in state.returns()]
        moons += shooter is not None
    assert moons


def legal_after(hands, plays, **rules):
    deal = Deal([mask(hand) for hand in hands], Rules(**rules))
    for name in plays.split():
        assert name in names_of(deal.legal())
        deal.play(parse(name))
    return " ".join(names_of(deal.legal()))


def test_first_trick_spares_points_while_anything_else_is_held():
    hand = f"2D {HEARTS[6:]} QS"
    assert legal_after([CLUBS, hand, "", ""], "2C") == "2D"
    assert legal_after([CLUBS, hand, "", ""], "2C", first_trick_points="queen") == "2D QS"
    assert legal_after([CLUBS, hand, "", ""], "2C", first_trick_points="any") == hand


def test_first_trick_with_only_point_cards_allows_any():
    assert legal_after([CLUBS, f"{HEARTS[3:]} QS", "", ""], "2C") == f"{HEARTS[3:]} QS"


def test_leader_with_only_point_cards_may_lead_any_and_so_breaks_hearts():
    hands = ["2C 3H 5D", "AC 2H 9H QS", "3C AH KH 6D", "4C 4H"]
    assert legal_after(hands, "2C AC 3C 4C") == "2H 9H QS"
    assert legal_after(hands, "2C AC 3C 4C", queen_must_lead=True) == "QS"
    assert legal_after(hands, "2C AC 3C 4C 2H AH 4H 3H") == "6D KH"


def test_the_queen_does_not_break_hearts():
    hands, plays = ["2C 5C", "AC KC QC 2H 3H", "3C QS", "4C 6C"], "2C AC 3C 4C KC QS 6C 5C"
    assert legal_after(hands, plays) == "QC"
    assert legal_after(hands, plays, queen_breaks_hearts=True) == "QC 2H 3H"


@pytest.mark.parametrize(("direction", "holder"), [("left", 1), ("across", 2), ("right", 3)])
def test_whoever_receives_the_two_of_clubs_leads_it(direction, holder):
    hands = [mask(suit) for suit in (CLUBS, DIAMONDS, HEARTS, SPADES)]
    passes = [mask_of(cards_of(hand)[:3]) for hand in hands]
    deal = Deal(exchange(hands, passes, direction), Rules())
    assert (deal.turn, names_of(deal.legal())) == (holder, ["2C"])
    assert Deal(exchange(hands, [0] * 4, "hold"), Rules()).turn == 0


def test_a_moon_takes_all_fourteen_cards():
    almost = [mask(f"{HEARTS[3:]} QS"), mask("2H"), mask("2C"), mask("3C")]
    assert settle(almost, [25, 1, 0, 0], Rules()) == ([25, 1, 0, 0], None)
    jack = Rules(jack_of_diamonds=-10)
    sixteen = [mask("2H 3H 4H QS"), mask(f"{HEARTS[9:]} JD"), mask("2C"), mask("3C")]
    assert settle(sixteen, [16, 0, 0, 0], jack) == ([16, 0, 0, 0], None)
    moon = [mask(f"{HEARTS} QS JD"), mask("2C"), 0, 0]
    assert settle(moon, [16, 0, 0, 0], jack) == ([-10, 26, 26, 26], 0)


@pytest.mark.parametrize(
    ("moon", "points"),
    [("add", [26, 0, 26, 26]), ("subtract", [0, -26, 0, 0]), ("off", [0, 26, 0, 0])],
)
def test_what_a_moon_is_worth(moon, points):
    taken = [0, mask(f"{HEARTS} QS"), 0, 0]
    assert settle(taken, [0, 26, 0, 0], Rules(moon=moon, no_tricks=-5)) == (points, 1)


def test_ties_share_and_forfeits_come_last():
    assert places([40, 40, 78, 102]) == (1.5, 1.5, 3, 4)
    assert places([10, 40, 78, 102], [0]) == (4, 1, 2, 3)
    assert places([10, 40, 40, 102], [0, 3]) == (4, 1.5, 1.5, 4)


def test_cards_are_read_kindly():
    assert [NAMES[parse(text)] for text in ("qs", "10h", "Q♠", " t♥️ ")] == ["QS", "TH", "QS", "TH"]
    assert [parse(text) for text in ("", "1H", "QSS", "SQ")] == [None] * 4

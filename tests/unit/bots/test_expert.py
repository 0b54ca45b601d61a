"""The expert and the bridge to OpenSpiel. `python -m benchmarks ladder` measures their strength."""

import random
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import HOUSE, ROOT, game_of

from arena import sdk
from arena.hearts.cards import NAMES, NUMBERS, mask_of, names_of
from arena.hearts.deal import Deal
from arena.hearts.player import StandIn
from arena.hearts.rules import Rules, settle
from arena.protocol import MAX_NOTE_CHARACTERS

sys.path.append(str(ROOT / "bots/expert"))
import deals
import expert
import policy
import search
import worlds


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        HOUSE,
        Rules(moon="off", queen_must_lead=True),
        Rules(must_break_hearts=False, first_trick_points="any"),
    ],
)
def test_batched_playouts_keep_the_referees_rules(rules):
    rng, size = random.Random(1), 300
    # Barely shuffled decks give the long suits that reach rare rules and moons.
    decks = [sorted(range(52), key=lambda c: c + rng.gauss(0, 1 + n % 30)) for n in range(size)]
    hands = [rng.sample([deck[s : s + 13] for s in range(0, 52, 13)], 4) for deck in decks]
    single = [Deal([mask_of(hand) for hand in four], rules) for four in hands]
    sets = np.array([[deals.set_of(names_of(hand)) for hand in deal.hands] for deal in single])
    batch = deals.Deals(sets.T.copy(), np.zeros((4, size), bool), rules)
    for _ in range(52):
        legal = [names_of(deal.legal()) for deal in single]
        assert [expert.names(cards) for cards in batch.legal()] == legal
        assert list(batch.turn) == [deal.turn for deal in single]
        cards = [rng.choice(names) for names in legal]
        batch.play(np.array([deals.set_of([card]) for card in cards]))
        for deal, card in zip(single, cards, strict=True):
            deal.play(NUMBERS[card])
    settled = [settle(deal.taken, deal.points, rules) for deal in single]
    assert batch.result()[0].T.tolist() == [points for points, _ in settled]
    assert any(moon is not None for _, moon in settled)


def test_worlds_fit_all_that_the_seat_knows():
    weights, seen = policy.load(), Counter()

    class Watcher(StandIn):
        def choose_card(self, message):
            view = sdk.PlayView(dict(message))
            found, _ = worlds.likely(view, Rules(), weights, 20, 1, worlds.Chance(1))
            for world in found.hands.T:
                held = [expert.names(world[(seat - view.leader) % 4]) for seat in range(4)]
                assert sdk.Position(view, held, Rules()).legal == view.legal
                assert not any(c[1] in view.voids[s] for s in range(4) for c in held[s])
                given = set(view.passed) & set(view.unseen)
                assert given <= set(held[deals.STEPS[view.direction]])
                seen.update(voids=any(view.voids[1:]), given=bool(given))
            return super().choose_card(message)

    game_of([Watcher(), *[StandIn()] * 3])
    assert min(seen.values()) > 100


def test_worlds_are_drawn_evenly():
    """Seat 1 has no clubs, so of six ways to deal 2C 2D 2H, four are left."""
    rest = [card for card in NAMES if card not in ("2C", "2D", "2H")]
    known = [deals.set_of(rest[a:b]) for a, b in ((0, 13), (13, 25), (25, 37), (37, 49))]
    hands = worlds.dealt(known, [set(), {"C"}, set(), set()], 0, 4000, worlds.Chance(1))
    assert np.unique(hands, axis=1, return_counts=True)[1] == pytest.approx([1000] * 4, abs=90)


def test_it_plays_for_its_place_when_totals_near_the_target():
    """Seat 0 may take two points and end the game on seat 1, or take none and play on."""
    ends, goes_on = np.array([[2, 0], [24, 0], [0, 13], [0, 13]]).T[:, :, None]

    def prefers_to_end(totals):
        values = [search.prospects(points, totals, 0, Rules(), 0.3) for points in (ends, goes_on)]
        return values[0] > values[1]

    assert prefers_to_end([60, 80, 63, 63])
    assert not prefers_to_end([60, 80, 61, 61])


def test_a_leaning_decides_the_race_and_is_no_part_of_a_value():
    worth, leanings = np.array([1.0, 1.25, -0.5]), np.array([0.0, -10.0, -12.0])
    one_world = [np.array([0])], np.array([1])
    ranked = search.race([3], *one_world, leanings, lambda choice, _: worth[choice])
    assert ranked == [(0, 1.0), (1, 1.25), (2, -0.5)]


def test_the_longest_note_is_not_cut_and_stays_on_its_scale():
    tens = ["TC", "TD", "TH"]
    note = expert.note_on([(tens, -3.4, True), *[(tens, 3.1, True)] * 5])
    assert "10♣ 10♦ 10♥ -3.00 moon (by its policy), 10♣ 10♦ 10♥ +3.00 moon," in note
    assert len(note) <= MAX_NOTE_CHARACTERS

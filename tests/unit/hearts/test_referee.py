import random

import pytest
from helpers import RecordingPlayer, game_of

from arena.common.faults import Forfeit
from arena.hearts.cards import NAMES, NUMBERS, SUIT_MASKS
from arena.hearts.game import Game
from arena.hearts.player import StandIn
from arena.hearts.referee import play_game
from arena.hearts.rules import Rules
from arena.hearts.scripted_player import ScriptedPlayer


def recording_players(seed=0):
    return [RecordingPlayer(4 * seed + seat) for seat in range(4)]


def test_a_game_ends_with_the_deal_that_reaches_the_target():
    for block in range(20):
        record = game_of(recording_players(block), block=block)
        before = [t - p for t, p in zip(record.totals, record.deals[-1].points, strict=True)]
        assert max(before) < 100 <= max(record.totals)
        assert [any(deal.passes) for deal in record.deals[:4]] == [True, True, True, False]


def test_a_moon_that_takes_the_others_to_exactly_the_target_ends_the_game():
    def game(target):
        rules = Rules(target=target, passing=("hold",))
        return play_game(Game(rules, lambda deal: SUIT_MASKS), [StandIn()] * 4, [0] * 4)

    assert game(52).totals == (0, 52, 52, 52)
    assert game(52).places == (1, 3, 3, 3)
    assert len(game(53).deals) == 3


def test_play_on_breaks_a_tie_for_first_and_max_deals_ends_an_endless_game():
    shared = [game_of(recording_players(b), Rules(target=1), b).places for b in range(60)]
    played_on = [
        game_of(recording_players(b), Rules(target=1, ties="play_on"), b).places for b in range(60)
    ]
    assert any(min(places) > 1 for places in shared)
    assert all(min(places) == 1 for places in played_on)
    endless = Rules(moon="subtract", passing=("hold",), max_deals=7)
    record = play_game(Game(endless, lambda deal: SUIT_MASKS), [StandIn()] * 4, [0] * 4)
    assert record.totals == (-7 * 26, 0, 0, 0)


class Repeater(ScriptedPlayer):
    first_hand = ()

    def choose_card(self, view):
        self.first_hand = self.first_hand or list(view["hand"])
        return super().choose_card(view)


def test_swapping_unseen_cards_leaves_a_seats_messages_unchanged():
    """Two opponents trade a card that each plays late. Until then, seat 0 sees no change."""
    rng, compared = random.Random(5), 0
    for block in range(200):
        rules = Rules(target=1, passing=(rng.choice(["left", "right", "across", "hold"]),))
        first = recording_players(block)
        record = game_of(first, rules, block)
        deal = record.deals[0]
        one, other = rng.sample([1, 2, 3], 2)
        late = [card for card in deal.plays[32:] if card != NUMBERS["QS"]]
        owned = [
            [c for c in late if (deal.hands[s] & ~deal.passes[s]) >> c & 1] for s in (one, other)
        ]
        pairs = [(a, b) for a in owned[0] for b in owned[1] if a // 13 == b // 13]
        if not pairs:
            continue
        swap = sum(1 << card for card in pairs[0])
        hands = [hand ^ swap * (seat in (one, other)) for seat, hand in enumerate(deal.hands)]
        second = [RecordingPlayer(4 * block), *(Repeater(record, seat) for seat in (1, 2, 3))]
        play_game(Game(rules, lambda number, hands=hands: hands), second, [1, 2, 3, 4])
        early = [message for message in first[0].messages if message.count("winner") < 8]
        assert second[0].messages[: len(early) - 1] == early[:-1]
        # The control: a seat that does hold a swapped card is shown another hand.
        assert NAMES[pairs[0][1]] in second[one].first_hand
        assert NAMES[pairs[0][0]] not in second[one].first_hand
        compared += len(early)
    assert compared > 500


def test_a_view_holds_the_documented_fields_and_a_forced_card_is_not_asked_for():
    players = recording_players()
    game_of(players)
    messages = [eval(text) for text in players[2].messages]
    fields = {message["type"]: " ".join(sorted(message)) for message in messages}
    assert fields == {
        "game_start": "seat seed type",
        "pass": "deal direction hand seat totals type",
        "play": "deal direction hand hearts_broken leader legal passed points received seat "
        "totals trick tricks type",
        "deal_end": "deal moon points totals tricks type",
        "game_end": "places totals type",
    }
    for view in (message for message in messages if message["type"] == "play"):
        assert len(view["legal"]) > 1
        assert len(view["hand"]) == 13 - len(view["tricks"])
        assert (view["leader"] + len(view["trick"])) % 4 == 2
        for name in ("hand", "legal", "passed", "received"):
            assert view[name] == sorted(view[name], key=NUMBERS.get)


class Quitter(RecordingPlayer):
    def choose_card(self, view):
        if view["deal"] == 2:
            raise Forfeit.from_cause("exited", "my last words", code=1)
        return super().choose_card(view)


@pytest.mark.parametrize("quitters", [1, 2, 4])
def test_a_stand_in_finishes_a_forfeited_seat_and_the_game_replays(quitters):
    players = [Quitter(seat) if seat < quitters else RecordingPlayer(seat) for seat in range(4)]
    record = game_of(players)
    assert max(record.totals) >= 100
    assert record.places[:quitters] == (4,) * quitters
    assert sum(record.places[quitters:]) == sum(range(5 - quitters))
    assert sorted((f.seat, f.deal) for f in record.faults) == [(s, 2) for s in range(quitters)]
    assert "game_end" not in players[0].messages[-1]
    assert game_of([ScriptedPlayer(record, seat) for seat in range(4)]) == record

import random

import pytest
from helpers import Scribe, game_of

from arena import sdk
from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules


@pytest.mark.parametrize("rules", [Rules(), Rules(jack_of_diamonds=-10, lead_any_club=True)])
def test_a_position_plays_on_exactly_as_the_referee_did(rules):
    players = [Scribe(seat) for seat in range(4)]
    record = game_of(players, rules)
    views = [sdk.PlayView(eval(text)) for text in players[1].heard if "'play'" in text]
    for view in random.Random(1).sample(views, 40):
        deal = record.deals[view.deal - 1]
        leaders = [deal.leader, *deal.winners]
        plays = [((leaders[n // 4] + n) % 4, NAMES[card]) for n, card in enumerate(deal.plays)]
        done = len(view.played)
        hands = [[card for who, card in plays[done:] if who == seat] for seat in range(4)]
        assert view.played == plays[:done]
        assert set(view.unseen) == {*hands[0], *hands[2], *hands[3]}
        assert not any(sdk.suit(c) in view.voids[s] for s in range(4) for c in hands[s])
        start = sdk.Position(view, hands, rules)
        position = start.copy()
        for seat, card in plays[done:]:
            assert position.turn == seat
            position.play(card)
        assert (position.over, position.points) == (True, list(deal.points))
        assert (start.legal, start.trick, start.points) == (view.legal, view.trick, view.points)
        with pytest.raises(ValueError, match="not in the hand"):
            start.play(view.unseen[0])
    assert any(any(view.voids) for view in views)


def test_card_helpers():
    assert [sdk.rank(card) for card in ("2C", "TH", "AS")] == [2, 10, 14]
    assert sum(map(sdk.points, sdk.DECK)) == 26
    assert sdk.winning_card(["9D", "AS", "JD"]) == "JD"

import random

import pytest
from helpers import RecordingPlayer, game_of

from arena import sdk
from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules


@pytest.mark.parametrize("rules", [Rules(), Rules(jack_of_diamonds=-10, lead_any_club=True)])
def test_a_position_plays_on_exactly_as_the_referee_did(rules):
    players = [RecordingPlayer(seat) for seat in range(4)]
    record = game_of(players, rules)
    views = [sdk.PlayView(eval(text)) for text in players[1].messages if "'play'" in text]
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
    with pytest.raises(ValueError, match="empty"):
        sdk.winning_card([])


def test_the_winning_card_is_the_referees():
    for deal in game_of([RecordingPlayer(seat) for seat in range(4)]).deals:
        for number, leader in enumerate([deal.leader, *deal.winners[:-1]]):
            trick = [NAMES[card] for card in deal.plays[4 * number : 4 * number + 4]]
            assert sdk.winning_card(trick) == trick[(deal.winners[number] - leader) % 4]


def second_trick():
    first = {"leader": 3, "cards": ["2C", "AC", "9D", "3C"], "winner": 0}
    return sdk.PlayView({"hand": ["4C", "QS"], "leader": 0, "trick": ["2S"], "tricks": [first]})


def test_a_bot_may_change_derived_fields_without_affecting_the_view():
    view = second_trick()
    view.voids[1].clear()
    for name in ("tricks", "played", "unseen", "voids"):
        getattr(view, name).clear()
        assert getattr(view, name) == getattr(second_trick(), name) != []
    assert view.voids == [set(), {"C"}, set(), set()]
    assert vars(view) == vars(second_trick())


def test_a_view_follows_a_bots_changes_to_its_fields():
    view = second_trick()
    before = view.unseen, view.played, view.voids
    view.hand.remove("QS")
    view.hand += ["2C", "no card"]
    view.trick.append("2H")
    assert set(view.unseen) ^ set(before[0]) == {"QS", "2H"}
    assert view.played == [*before[1], (1, "2H")]
    assert view.voids[1] == {"C", "S"}
    view.tricks[0].cards[2] = "5C"
    assert (view.voids[1], "9D" in view.unseen, view.played[2]) == ({"S"}, True, (1, "5C"))

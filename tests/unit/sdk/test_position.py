import pytest
from helpers import HOUSE, RecordingPlayer, game_of, is_possible, real_views

from arena import sdk
from arena.hearts.cards import NAMES, names_of
from arena.hearts.rules import Rules
from arena.testing import passing, ready


@pytest.mark.parametrize("rules", [Rules(max_deals=4), HOUSE._replace(max_deals=4)])
def test_from_a_pass_on_it_shows_each_seat_what_the_referee_did(rules):
    players = [RecordingPlayer(seat) for seat in range(4)]
    record = game_of(players, rules)
    asked = [eval(text) for each in players for text in each.messages if "'hand'" in text]
    starts = [each for each in asked if each["type"] == "pass"]
    assert len(starts) == 12
    for start in starts:
        deal, shown = record.deals[start["deal"] - 1], []
        position = sdk.Position(sdk.PassView(start), [*map(names_of, deal.hands)], rules)
        assert position.turn == start["seat"]
        while position.passing:
            shown.append(vars(position.view()))
            position.pass_cards(names_of(deal.passes[position.turn]))
        for card in deal.plays:
            shown += [vars(position.view())] * (len(position.legal) > 1)
            assert position.hands[position.turn] == position.view().hand
            position.play(NAMES[card])
        expected = [each for each in asked if each["deal"] == start["deal"]]
        assert len(shown) == len(expected) and all(each in expected for each in shown)
        assert [trick.winner for trick in position.tricks] == [*deal.winners]
        assert (position.points, position.hands) == ([*deal.points], [[]] * 4)


@pytest.mark.parametrize("name", ["heuristic", "moon"])
def test_a_plain_bot_can_play_every_seat_from_a_guess(name):
    bot = ready(name)
    bot.game_start(0)
    for view, hands in real_views(Rules(), 25):
        start = sdk.Position(view, hands, Rules())
        position = start.copy()
        while not position.over:
            seen = position.view()
            if not position.passing:
                assert is_possible(seen, position.hands, Rules())
                assert len(seen.passed) == len(seen.received) == 3 * (seen.direction != "hold")
            position.move_by(bot)
        assert sum(position.points) in (26, 78)
        assert (vars(start.view()), start.hands) == (vars(view), hands)


def test_a_move_of_the_wrong_kind_is_refused():
    hands = [sdk.DECK[seat::4] for seat in range(4)]
    position = sdk.Position(passing(hands[0]), hands, Rules())
    with pytest.raises(ValueError, match="seat 0 is to pass_cards"):
        position.play("2C")
    for cards in ["2C", "6C"], ["2C", "2C", "6C"], ["2C", "6C", "3C"]:
        with pytest.raises(ValueError, match="three cards of the seat's hand"):
            position.pass_cards(cards)
    while position.passing:
        position.pass_cards(position.legal[:3])
    with pytest.raises(ValueError, match="no pass is due"):
        position.pass_cards(position.legal[:3])
    while not position.over:
        position.play(position.legal[0])
    with pytest.raises(ValueError, match="the deal is over"):
        position.view()

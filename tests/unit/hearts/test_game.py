from copy import deepcopy
from functools import partial

import pytest
from helpers import RecordingPlayer, game_of

from arena.common.faults import Forfeit
from arena.hearts import shuffle
from arena.hearts.cards import NUMBERS
from arena.hearts.game import Game
from arena.hearts.rules import Rules


def new_game(rules=Rules()):
    return Game(rules, partial(shuffle.hands, "tests", 1))


def step(game, player):
    if game.passing:
        game.pass_cards(player.choose_pass(game.view)[0])
    else:
        game.play(player.choose_card(game.view)[0])


@pytest.mark.parametrize("rules", [Rules(), Rules(lead_any_club=True, passing=("hold", "right"))])
def test_stepping_by_hand_gives_the_referees_game(rules):
    game, players = new_game(rules), [RecordingPlayer(seat) for seat in range(4)]
    while not game.over:
        assert game.view["seat"] == game.turn
        step(game, players[game.turn])
    record = game_of([RecordingPlayer(seat) for seat in range(4)], rules)
    assert (tuple(game.deals), tuple(game.totals)) == (record.deals, record.totals)
    assert [message["deal"] for message in game.pending_messages] == list(range(1, game.number + 1))


def test_an_illegal_choice_changes_nothing():
    game, player = new_game(Rules(max_deals=1)), RecordingPlayer()
    while not game.over:
        before = deepcopy((game.turn, game.move, game.view))
        absent = next(NUMBERS[name] for name in NUMBERS if name not in game.view["hand"])
        with pytest.raises(Forfeit):
            game.pass_cards([absent] * 3) if game.passing else game.play(absent)
        assert (game.turn, game.move, game.view) == before
        step(game, player)


def test_a_choice_of_the_wrong_kind_is_the_callers_mistake_and_no_forfeit():
    game = new_game(Rules(max_deals=1))
    with pytest.raises(ValueError, match="no card is due"):
        game.play(NUMBERS[game.view["hand"][0]])
    while not game.over:
        step(game, RecordingPlayer())
    with pytest.raises(ValueError, match="no pass is due"):
        game.pass_cards([0, 1, 2])
    with pytest.raises(ValueError, match="no card is due"):
        game.play(0)

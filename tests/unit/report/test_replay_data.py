import pytest
from helpers import game_of

from arena.common.faults import Forfeit
from arena.hearts.cards import NUMBERS
from arena.hearts.player import StandIn
from arena.hearts.record import AFTER_GAME, BEFORE_GAME, PASSING
from arena.hearts.rules import Rules
from arena.report.html.replay_data import Divergence, PairedGame, find_divergence, game_data
from arena.store.game_pack import PackedGame

RULES = Rules(max_deals=2)


class OtherPass(StandIn):
    def choose_pass(self, view):
        return [NUMBERS[card] for card in view["hand"][:3]], ""


class EarlyCrash(StandIn):
    def start(self, message):
        raise Forfeit.from_cause("exited", code=1)


class LateCrash(StandIn):
    def finish(self):
        raise Forfeit.from_cause("exited", code=1)


def paired_games(**players):
    """Return a game with these players by seat, and one of stand-ins. Seat 2 is compared."""
    seated = [players.get(name, StandIn)() for name in "abcd"]
    one, other = (
        PackedGame(number, tuple("abcd"), (0,) * 4, game_of(each, RULES))
        for number, each in enumerate((seated, [StandIn()] * 4))
    )
    return one, PairedGame(other, 2)


@pytest.mark.parametrize(
    ("players", "deal", "expected"),
    [
        ({}, 1, None),
        ({"a": OtherPass}, 1, Divergence(0, PASSING, 1)),
        ({"a": OtherPass, "c": OtherPass}, 2, Divergence(2, PASSING, 1)),
        ({"a": OtherPass, "c": EarlyCrash}, 1, Divergence(2, BEFORE_GAME, 0)),
        ({"c": EarlyCrash}, 2, None),
        ({"c": LateCrash}, 2, Divergence(2, AFTER_GAME, 54)),
    ],
)
def test_the_first_decision_that_differs_is_the_same_from_both_sides(players, deal, expected):
    game, paired = paired_games(**players)
    sides = (game, paired), (paired.game, PairedGame(game, paired.seat))
    for own, other in sides:
        assert find_divergence(own, other, deal, RULES) == expected
        drawn = game_data(own, RULES, other)["deals"][deal - 1]["paired"]["divergence"]
        assert (drawn and drawn["step"]) == (expected and expected.step)

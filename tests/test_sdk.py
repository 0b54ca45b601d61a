import random

import pytest
import zoo
from helpers import Scribe, game_of, play_alone, run

from arena import sdk
from arena.errors import InputError
from arena.hearts.cards import NAMES
from arena.hearts.rules import Rules

CHATTY = """
import os, random
from arena.sdk import Bot, run

class Chatty(Bot):
    def setup(self):
        print("setup", self.options, self.rules.target, self.limits["move_ms"])
    def play(self, view):
        print({"a dict": "on stdout"})
        os.system("echo '{from a child}'")
        self.note = f"{self.rng.random()} {random.random()}"
        return view.legal[-1]
    def deal_end(self, message):
        print("deal", message["deal"])

run(Chatty)
"""


def test_print_is_safe_and_the_generators_are_seeded_for_each_game(sandboxed, tmp_path):
    bot = zoo.save(CHATTY, tmp_path)
    first, log = play_alone(bot, sandboxed, Rules(max_deals=2), options={"risk": 0.8})
    second, _ = play_alone(bot, sandboxed, games=2)
    assert first.faults == ()
    assert log.startswith("setup {'risk': 0.8} 100 1000\n{'a dict': 'on stdout'}\n{from a child}")
    assert "deal 1" in log
    assert first.notes[0].text == second.notes[0].text != first.notes[1].text


def test_a_method_that_returns_nothing_is_told_so(sandboxed, tmp_path):
    bot = zoo.save(CHATTY.replace("return view", "view"), tmp_path)
    (fault,) = play_alone(bot, sandboxed)[0].faults
    assert (fault.kind, "names no card" in fault.message) == ("protocol", True)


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


def test_heuristic_takes_its_options_and_refuses_unknown_ones(home):
    config = "bots: [{path: heuristic, options: {%s: 0}}]\nseed: 1\ngames_per_bot: 12"
    passed = run(config % "spade_guards").stats.set_index("bot")["queen_pass_rate"]
    assert passed["heuristic"] == 0 < passed["house-1"]
    with pytest.raises(InputError, match="bad option spade_gards"):
        run(config % "spade_gards", out="other")

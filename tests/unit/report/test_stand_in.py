"""What the stand-in plays after a forfeit is never attributed to the bot."""

import re

import pytest
from helpers import game_of

from arena.cli.game_transcript import show_game
from arena.common.faults import Forfeit
from arena.common.limits import Limits
from arena.hearts.cards import NAMES, NUMBERS
from arena.hearts.player import StandIn
from arena.hearts.rules import Rules
from arena.report.export import record_data
from arena.report.training_data import extract_decisions
from arena.store.game_pack import GamePack, PackedGame

RULES = Rules(max_deals=3, moon="off")
NAMES_BY_SEAT = ("ann", "quitter", "cy", "di")


class Quitter(StandIn):
    """Plays its highest card, and crashes when it is asked in this deal and trick or later."""

    def __init__(self, deal, trick):
        self.end, self.chosen = (deal, trick), []

    def choose_pass(self, view):
        self.crash_if_due(view["deal"], 0)
        return super().choose_pass(view)

    def choose_card(self, view):
        self.crash_if_due(view["deal"], len(view["tricks"]) + 1)
        self.chosen.append((view["deal"], view["legal"][-1]))
        return NUMBERS[view["legal"][-1]], ""

    def finish(self):
        raise Forfeit.from_cause("exited", code=1)

    def crash_if_due(self, deal, trick):
        if (deal, trick) >= self.end:
            self.finish()


def played(deal, trick):
    bot = Quitter(deal, trick)
    record = game_of([StandIn(), bot, StandIn(), StandIn()], RULES)
    return bot, PackedGame(1, NAMES_BY_SEAT, (0,) * 4, record)


@pytest.mark.parametrize(
    ("deal", "trick", "deals"), [(1, 0, [1, 2, 3]), (2, 5, [2, 3]), (4, 0, [])]
)
def test_the_export_and_the_terminal_mark_the_same_cards(deal, trick, deals, capsys):
    bot, game = played(deal, trick)
    data = record_data(RULES, game.names, game.record)
    assert [each["deal"] for each in data["stand_in"]] == deals
    marked = [(each["deal"], card) for each in data["stand_in"] for card in each["played"]]
    assert not {*marked} & {*bot.chosen}
    for each in data["stand_in"]:
        whole = each["deal"] > deal or not trick
        assert each["passed"] == (data["deals"][each["deal"] - 1]["passes"][1] if whole else [])
        assert len(each["played"]) == (13 if whole else 14 - data["faults"][0]["trick"])

    show_game(GamePack("cup", RULES, Limits(), {}, (game,)), game, None)
    output = capsys.readouterr().out.replace("10", "T").translate(str.maketrans("♣♦♥♠", "CDHS"))
    bracketed = [card for card in re.findall(r"\( ?(\w\w)\)", output) if card in NAMES]
    assert bracketed == [card for _, card in marked]
    assert output.count("stand-in for quitter  ") == sum(
        bool(e["passed"]) for e in data["stand_in"]
    )
    assert ("includes what its stand-in took" in output) == bool(deals)


def test_a_decision_says_if_the_stand_in_finished_its_deal():
    bot, game = played(2, 5)
    decisions = extract_decisions(RULES, game, [1])
    assert [(d["deal"], d["choice"]) for d in decisions if d["trick"]] == bot.chosen
    assert {(d["deal"], d["outcome"]["stand_in"]) for d in decisions} == {(1, False), (2, True)}

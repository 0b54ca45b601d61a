import pytest
from helpers import HOUSE, STRICT, unpack

from arena import sdk
from arena.hearts.game import Game
from arena.hearts.referee import play_game
from arena.hearts.scripted_player import ScriptedPlayer
from arena.protocol import as_sent
from arena.report import export
from arena.sdk import Bot, EventBot, Rules
from arena.sdk.running import respond
from arena.store import game_pack
from arena.testing import passing, play, position, ready


class EventRecorder(EventBot):
    def setup(self):
        self.messages = []

    def deal_start(self, view):
        self.messages.append(("deal", view.deal, view.direction, view.hand))

    def cards_received(self, received, passed):
        self.messages.append(("pass", received, passed))

    def card_played(self, seat, card):
        self.messages.append(("card", seat, card))

    def trick_taken(self, trick):
        self.messages.append(("trick", trick._asdict()))

    def deal_end(self, message):
        self.messages.append(("end", message["deal"]))

    def play(self, view):
        return self.rng.choice(view.legal)


def events_of(game, seat):
    steps = {"left": 1, "across": 2, "right": 3}
    for number, deal in enumerate(game["deals"], start=1):
        yield "deal", number, deal["direction"], deal["hands"][seat]
        if step := steps.get(deal["direction"]):
            yield "pass", deal["passes"][seat - step], deal["passes"][seat]
        for trick in deal["tricks"]:
            for place, card in enumerate(trick["cards"]):
                yield "card", (trick["leader"] + place) % 4, card
            yield "trick", trick
        yield "end", number


@pytest.mark.parametrize("rules", [Rules(), HOUSE, STRICT])
def test_events_tell_each_deal_in_order_and_once(rules):
    bots = [EventRecorder() for _ in range(4)]
    game = play(bots, rules=rules._replace(max_deals=5))
    assert [bot.messages for bot in bots] == [[*events_of(game, seat)] for seat in range(4)]


def test_nested_calls_and_changes_to_a_view_add_no_event():
    imagined = position("3S 4S", "5S")

    class MutatingRecorder(EventRecorder):
        def play(self, view):
            super().play(imagined)
            view.trick.clear()
            view.hand.clear()
            return super().play(view=view)

        @staticmethod
        def pass_cards(view):
            return view.hand[:3]

    game = play([bot := MutatingRecorder(), "duck", "duck", "duck"], rules={"max_deals": 2})
    assert bot.messages == [*events_of(game, 0)]


def test_a_bot_that_is_asked_directly_gets_the_events_that_led_to_the_position():
    bot, hand = ready(EventRecorder), "2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC AC"
    bot.pass_cards(passing(hand))
    assert bot.messages == [("deal", 1, "left", hand.split())]
    for view in position("3S 4S", "5S"), position("3S 4S 9H", "2S"):
        bot.messages.clear()
        bot.play(view)
        bot.play(view)
        assert [event[0] for event in bot.messages[:3]] == ["deal", "pass", "card"]
        assert [event[1:] for event in bot.messages if event[0] == "card"] == view.played


def test_a_plain_bot_may_have_methods_of_these_names():
    def fail(self, *anything):
        pytest.fail("it asked for no events")

    hooks = "deal_start cards_received card_played trick_taken act".split()
    old = type("Old", (Bot,), {"play": lambda s, v: v.legal[0], **dict.fromkeys(hooks, fail)})
    assert play([old] * 4, rules={"max_deals": 1})["faults"] == []


def test_import_star_gives_every_documented_name():
    names = "DECK Bot PassView PlayView Position Rules Trick of_suit points rank run suit"
    names += " winning_card Coach EventBot HiddenHands PolicyBot encode ENCODING"
    assert {*sdk.__all__} == {*names.split()}


@pytest.mark.slow
@pytest.mark.parametrize("sample", ["format-1-each-kind", "format-2-default-field"])
def test_events_rebuild_every_stored_deal(sample, tmp_path):
    """Check each seat up to any forfeit, after which a bot is sent no more events."""
    deals = 0
    for store in unpack(sample, tmp_path).rglob("run.sqlite"):
        for (rules, game, _), line in zip(
            game_pack.read_games(store.parent, None), export.read_games(store.parent), strict=True
        ):
            players = [Shadow(game.record, seat, rules) for seat in range(4)]
            hands = [deal.hands for deal in game.record.deals]
            play_game(Game(rules, lambda n, hands=hands: hands[n - 1]), players, game.seeds)
            for seat, player in enumerate(players):
                received, expected = player.bot.messages, [*events_of(line, seat)]
                forfeited = any(fault.seat == seat for fault in game.record.faults)
                assert received == (expected[: len(received)] if forfeited else expected)
            deals += len(hands)
    assert deals > 100


class Shadow(ScriptedPlayer):
    """Makes the stored choices, and forwards every request to a bot."""

    def __init__(self, record, seat, rules):
        super().__init__(record, seat)
        self.bot = ready(EventRecorder, rules=rules)

    def tell(self, message):
        respond(self.bot, as_sent(message | {"id": 1}))

    def choose_pass(self, view):
        self.tell(view)
        return super().choose_pass(view)

    def choose_card(self, view):
        self.tell(view)
        return super().choose_card(view)

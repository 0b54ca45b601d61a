import json
import random

import pytest
from helpers import HOUSE, RecordingPlayer, game_of, write
from msgspec.structs import replace

from arena import protocol, sdk
from arena.common.limits import Limits
from arena.config import lineup
from arena.entries import builtin
from arena.hearts.rules import Rules
from arena.host.entry_installation import inspect_entry
from arena.workers import in_process_player
from arena.workers.in_process_player import InProcessPlayer, load_builtin
from arena.workers.pool import in_process_name


def in_process(bot, rules=Rules(), on_wait=lambda: None):
    return InProcessPlayer(bot, protocol.hello(rules, Limits(), {}), on_wait)


def as_field(entry):
    return inspect_entry(lineup.as_field([entry])[0], (), set())


class RecordingBot(sdk.Bot):
    """A bot that makes the same choices as a RecordingPlayer."""

    def setup(self):
        self.chooser, self.messages = random.Random(0), []

    def record_message(self, message):
        self.messages.append(json.dumps(message, sort_keys=True))

    deal_end = game_end = record_message

    def pass_cards(self, view):
        cards = self.chooser.sample(view.hand, 3)
        self.record_message(vars(view))
        return cards

    def play(self, view):
        card = self.chooser.choice(view.legal)
        self.record_message(vars(view))
        return card


class ListClearer(RecordingBot):
    def record_message(self, container):
        for each in container.values() if isinstance(container, dict) else container:
            if isinstance(each, dict | list):
                self.record_message(each)
        if isinstance(container, list):
            container.clear()

    deal_end = game_end = record_message


@pytest.mark.parametrize("rules", [Rules(), HOUSE])
def test_an_in_process_bot_gets_the_referees_messages(rules):
    recorder, bot = RecordingPlayer(), RecordingBot()
    player = in_process(bot, rules)
    for block in (1, 2):
        game_of([recorder, *map(RecordingPlayer, (1, 2, 3))], rules, block)
        turns = len(bot.messages)
        record = game_of([player, *map(RecordingPlayer, (1, 2, 3))], rules, block)
    sent = [eval(text) for text in recorder.messages if "game_start" not in text]
    assert bot.messages == [json.dumps(message, sort_keys=True) for message in sent]
    assert len(player.think_times_s) == len(bot.messages) - turns - len(record.deals) - 1
    assert min(player.think_times_s) > 0


def test_an_in_process_bot_shares_no_list_with_the_referee():
    plain, others = [*map(RecordingPlayer, range(4))], [*map(RecordingPlayer, (1, 2, 3))]
    assert game_of([in_process(ListClearer()), *others]) == game_of(plain)
    assert [each.messages for each in others] == [each.messages for each in plain[1:]]


def test_in_process_bots_leave_the_workers_random_module_alone():
    before = random.getstate()
    game_of([in_process(load_builtin(name)) for name in builtin.SIMPLE_BOTS])
    assert random.getstate() == before


def test_the_other_bots_are_checked_when_an_in_process_bot_is_slow(monkeypatch):
    checks = []
    for step_s in (0.001, 0.02):
        assert not checks
        clock = (step_s * tick for tick in range(10_000))
        monkeypatch.setattr(in_process_player, "perf_counter", clock.__next__)
        game_of(
            [
                in_process(RecordingBot(), on_wait=lambda: checks.append(1)),
                *map(RecordingPlayer, (1, 2, 3)),
            ]
        )
    assert checks


@pytest.mark.parametrize("name", builtin.SIMPLE_BOTS)
def test_an_edited_built_in_does_not_run_in_process(name, home, monkeypatch):
    assert load_builtin(name), (
        "after changing a built-in bot, put its digest into builtin.SIMPLE_BOTS"
    )
    edited = write("bot.py", builtin.path_of(name).read_bytes() + b"# mine")
    monkeypatch.setattr(builtin, "path_of", lambda name: edited)
    assert load_builtin(name) is None


def test_only_the_installed_simple_bots_of_a_field_run_in_process(home):
    field = {name: as_field(lineup.builtin_entry(name)) for name in builtin.NAMES}
    assert [in_process_name(bot) for bot in field.values()] == [*builtin.SIMPLE_BOTS, None]
    copy = as_field(lineup.resolve_bot(write("duck_bot.py", builtin.path_of("duck").read_bytes())))
    assert (copy.hash, copy.run) == (field["duck"].hash, field["duck"].run)
    others = [
        copy,
        inspect_entry(lineup.house_bots(3, [])[0], (), set()),
        replace(field["duck"], ranked=True),
        replace(field["duck"], hash=field["moon"].hash),
        replace(field["duck"], run=("python", "-c", "pass")),
        replace(field["duck"], build=("make",)),
    ]
    assert [in_process_name(bot) for bot in others] == [None] * len(others)

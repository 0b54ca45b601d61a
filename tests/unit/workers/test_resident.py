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
from arena.host.admission import inspect_entry
from arena.workers import in_process_player
from arena.workers.in_process_player import InProcessPlayer, load_builtin
from arena.workers.pool import in_process_name


def seated(bot, rules=Rules(), on_wait=lambda: None):
    return InProcessPlayer(bot, protocol.hello(rules, Limits(), {}), on_wait)


def as_field(entry):
    return inspect_entry(lineup.as_field([entry])[0], (), set())


class Listener(sdk.Bot):
    """Chooses as a Scribe does."""

    def setup(self):
        self.dice, self.messages = random.Random(0), []

    def hear(self, message):
        self.messages.append(json.dumps(message, sort_keys=True))

    deal_end = game_end = hear

    def pass_cards(self, view):
        cards = self.dice.sample(view.hand, 3)
        self.hear(vars(view))
        return cards

    def play(self, view):
        card = self.dice.choice(view.legal)
        self.hear(vars(view))
        return card


class Vandal(Listener):
    def hear(self, held):
        for each in held.values() if isinstance(held, dict) else held:
            if isinstance(each, dict | list):
                self.hear(each)
        if isinstance(held, list):
            held.clear()

    deal_end = game_end = hear


@pytest.mark.parametrize("rules", [Rules(), HOUSE])
def test_a_resident_hears_what_the_referee_says(rules):
    scribe, bot = RecordingPlayer(), Listener()
    player = seated(bot, rules)
    for block in (1, 2):
        game_of([scribe, *map(RecordingPlayer, (1, 2, 3))], rules, block)
        turns = len(bot.messages)
        record = game_of([player, *map(RecordingPlayer, (1, 2, 3))], rules, block)
    said = [eval(text) for text in scribe.messages if "game_start" not in text]
    assert bot.messages == [json.dumps(message, sort_keys=True) for message in said]
    assert len(player.think_times_s) == len(bot.messages) - turns - len(record.deals) - 1
    assert min(player.think_times_s) > 0


def test_a_resident_shares_no_list_with_the_referee():
    plain, others = [*map(RecordingPlayer, range(4))], [*map(RecordingPlayer, (1, 2, 3))]
    assert game_of([seated(Vandal()), *others]) == game_of(plain)
    assert [each.messages for each in others] == [each.messages for each in plain[1:]]


def test_residents_leave_the_workers_random_module_alone():
    before = random.getstate()
    game_of([seated(load_builtin(name)) for name in builtin.SIMPLE_BOTS])
    assert random.getstate() == before


def test_the_others_are_watched_when_a_resident_is_kept_from_the_core(monkeypatch):
    patrols = []
    for step_s in (0.001, 0.02):
        assert not patrols
        clock = (step_s * tick for tick in range(10_000))
        monkeypatch.setattr(in_process_player, "perf_counter", clock.__next__)
        game_of(
            [
                seated(Listener(), on_wait=lambda: patrols.append(1)),
                *map(RecordingPlayer, (1, 2, 3)),
            ]
        )
    assert patrols


@pytest.mark.parametrize("name", builtin.SIMPLE_BOTS)
def test_an_edited_built_in_is_no_resident(name, home, monkeypatch):
    assert load_builtin(name), (
        "after changing a built-in bot, put its digest into builtin.SIMPLE_BOTS"
    )
    edited = write("bot.py", builtin.path_of(name).read_bytes() + b"# mine")
    monkeypatch.setattr(builtin, "path_of", lambda name: edited)
    assert load_builtin(name) is None


def test_only_the_installed_cheap_bots_of_a_field_are_residents(home):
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

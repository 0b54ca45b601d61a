"""The built-in bots may get quicker, but a seed gives the games that it gave at their release."""

import zipfile

import pytest
from helpers import HOUSE, ROOT, game_of

from arena import protocol
from arena.common.limits import Limits
from arena.hearts.rules import Rules
from arena.workers.in_process_player import InProcessPlayer, load_builtin

TABLES = [("heuristic", "moon", "heuristic", "random"), ("moon", "heuristic", "duck", "duck")]
CASES = [
    (Rules(), {}),
    (HOUSE, {"moon_alarm": 3, "void_bonus": 0}),
    (Rules(jack_of_diamonds=10, first_trick_points="any"), {"moon_alarm": 0, "high_heart": 4.5}),
    (Rules(moon="off", queen_must_lead=True), {"spade_guards": 1, "void_bonus": -3.5}),
    (Rules(must_break_hearts=False, passing=("hold",)), {"moon_alarm": 1}),
]


def load_released_bot(name):
    """Load the bot as it was released. Only heuristic and moon have changed since."""
    folder = {"heuristic": "field-1", "moon": "field-3"}.get(name)
    if folder is None:
        return load_builtin(name)
    names = {"__name__": name}
    with zipfile.ZipFile(ROOT / "tests/stored/format-2-default-field.zip") as sample:
        exec(sample.read(f"whole/bots/{folder}/{name}_bot.py"), names)
    return names[name.title()]()


@pytest.mark.parametrize(
    "games", [3, pytest.param(100, marks=[pytest.mark.slow, pytest.mark.posix])]
)
@pytest.mark.parametrize(("rules", "options"), CASES)
def test_built_in_bots_make_the_same_choices_and_notes_as_at_their_release(rules, options, games):
    hello = protocol.hello(rules, Limits(), options)
    for table in TABLES:
        then, now = (
            [InProcessPlayer(make(name), hello, lambda: None) for name in table]
            for make in (load_released_bot, load_builtin)
        )
        for block in range(games):
            assert game_of(now, rules, block) == game_of(then, rules, block)

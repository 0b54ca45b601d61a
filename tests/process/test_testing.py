"""arena.testing with bots in files, and beside the same bots as processes."""

import os
import random
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import sample_bots
from helpers import HOUSE, cli, examples, processes_of, write

from arena import api
from arena.common.errors import InputError
from arena.sdk import Bot
from arena.testing import Forfeited, play, position, ready

VIEW = position("3S KS 4D 9D 7H 8H 9H TH JH", "8S QS 2S")
# It keeps state in its modules, finds its files late and by the working folder, draws from the
# generators that a process shares, and changes its views.
AWKWARD = """
import random, sys
import numpy as np
import helper
from arena.sdk import EventBot, run

class Awkward(EventBot):
    def game_start(self, seat):
        helper.seen = 0
        np.random.seed(self.rng.getrandbits(30))
    def card_played(self, seat, card):
        helper.seen += 1
    @staticmethod
    def pass_cards(view):
        return (card.lower() for card in random.sample(view.hand, 3))
    def play(self, view):
        from parts import late
        card = view.legal[np.random.randint(len(view.legal))]
        self.note = [helper.NAME, late.NAME, open("name.txt").read(), helper.seen]
        self.note += [vars(view).get("id")]
        self.note += [random.random(), np.random.randn(), sys.argv[1:], self.options]
        view.hand.clear()
        return card

run(Awkward())
"""


def awkward(name):
    for module in "helper", "parts/late":
        write(f"{name}/{module}.py", f"NAME = '{name}'")
    write(f"{name}/name.txt", name)
    write(f"{name}/bot.yaml", f"run: python -u bot.py --as {name}")
    return write(f"{name}/bot.py", AWKWARD).parent


@pytest.mark.parametrize(
    ("bots", "rules"),
    [
        (["ann", "bob", "ann", "heuristic"], {"target": 40}),
        pytest.param(
            ["expert", "moon", "random", "duck"],
            HOUSE._replace(max_deals=2)._asdict(),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_game_in_one_process_equals_the_same_game_in_a_run(bots, rules, home):
    for name in "ann", "bob":
        awkward(name)
    options = {"ann": {"risk": 0.5}, "expert": {"playouts": 30}, "heuristic": {"void_bonus": 0}}
    named = {f"b{n}": {"bot": bot, "options": options.get(bot, {})} for n, bot in enumerate(bots)}
    entries = [{"name": k, "path": v["bot"], "options": v["options"]} for k, v in named.items()]
    config = {"bots": entries, "rules": rules, "seed": "a secret of enough different letters"}
    before = os.getcwd(), [*sys.path], random.getstate(), np.random.get_state()[1].tolist()
    games = [*api.run(config, games=12, workers=1).records()]
    assert [(game["faults"], bool(game["notes"])) for game in games] == [([], True)] * 12
    for game in games[::3]:
        table = [{"name": name, **named[name]} for name in game["bots"]]
        again = play(table, config["seed"], rules, block=game["block"])
        assert again == game | {"game": 1}
    assert before == (os.getcwd(), sys.path, random.getstate(), np.random.get_state()[1].tolist())
    assert not {"helper", "parts", "parts.late"} & sys.modules.keys()


def test_ready_accepts_a_class_an_instance_a_path_or_a_name(home):
    class Mine(Bot):
        def setup(self):
            self.setups = getattr(self, "setups", 0) + 1

        def play(self, view):
            return view.legal[0]

    write("low.py", examples("README.md")[0])
    write("outer/inner/bot.py", examples("README.md")[0])
    for bot in Mine, Mine(), "low.py", home / "low.py", "outer", "duck", "Heuristic", "expert":
        assert ready(bot).play(VIEW) == "3S"
    assert ready(awkward("ann")).play(position("3S 4S", "5S")) in ("3S", "4S")
    bot = ready(Mine, {"depth": np.int64(2)}, write("cup.yaml", "rules: {moon: off, target: 5}"))
    assert (bot.options, bot.rules.moon, bot.limits["move_ms"]) == ({"depth": 2}, "off", 1000)
    assert ready(Mine, seed=1).rng.random() == ready(Mine, seed=1).rng.random() != bot.rng.random()
    assert play([bot] * 4, rules="cup.yaml")["bots"] == ["Mine"] * 4
    assert (bot.setups, bot.options) == (1, {"depth": 2})
    play([bot, "duck", "duck", "duck"])
    assert (bot.setups, bot.options, bot.rules.moon) == (2, {"depth": 2}, "add")


@pytest.mark.parametrize(
    ("bot", "message"),
    [
        ("dukc", "Did you mean duck"),
        (7, r"bot takes a class that derives from arena.sdk.Bot.* not 7 \(int\)"),
        (
            {"bot": "heuristic", "options": {"x": 1}},
            "heuristic stopped as it started: bad option x",
        ),
        ("idle.py", r"idle never calls the SDK's `run\(YourBot\)`"),
        ("own.py", "own never calls the SDK's"),
        ("raw.py", "raw is no Python script on arena's SDK"),
        ("low.zip", "low is no folder or .py file"),
        ("empty", "empty: it holds no file"),
    ],
)
def test_ready_explains_why_it_cannot_load_a_bot(bot, message, home):
    write("idle.py", examples("README.md")[0].replace("run(Low)", ""))
    write("raw.py", "# It reads from arena.\n" + examples("docs/protocol.md")[0])
    write("own.py", "import arena.sdk\nwhile True: input()")
    shutil.make_archive("low", "zip", write("low/bot.py", examples("README.md")[0]).parent)
    os.mkdir("empty")
    with pytest.raises(InputError, match=message):
        ready(bot)


def test_ready_leaves_the_global_random_state_unchanged():
    before = random.getstate()
    ready("random").play(VIEW)
    assert random.getstate() == before


@pytest.mark.parametrize(
    "change",
    [
        ("run(Low)", "try:\n    run(Low)\nexcept:\n    raise SystemExit(1)"),
        ("return", "import pickle; pickle.loads(pickle.dumps(self)); return"),
        ("def play(", "def setup(self): self.play = self.quick\n    def quick("),
    ],
)
def test_code_that_works_in_a_bots_own_process_works_in_the_tests_process(change, home):
    source = examples("README.md")[0].replace("return", "import helper; return")
    write("owl/bot.py", source.replace(*change))
    write("owl/helper.py", "")
    assert play(["owl", "duck", "duck", "duck"], rules={"max_deals": 1})["faults"] == []


@pytest.mark.slow
def test_a_bot_that_is_not_on_the_sdk_is_seated_as_a_process(home):
    class First(Bot):
        def pass_cards(self, view):
            return view.hand[-3:]

        def play(self, view):
            return view.legal[0]

    write("raw.py", examples("docs/protocol.md")[0])
    game = play(["raw.py", "duck", "raw.py", "moon"], seed=3)
    assert game["deals"] == play([First, "duck", First, "moon"], seed=3)["deals"]
    assert processes_of(home) == []
    write("broken.py", "import nothing_of_this_name\n" + sample_bots.python())
    with pytest.raises(InputError, match=r"broken: .* list `nothing_of_this_name`"):
        play(["broken.py", "duck", "duck", "duck"])


def test_a_bots_mistakes_fail_a_test(home):
    path = write("bot.py", examples("README.md")[0].replace("min(view.legal, key=rank)", "1 / 0"))
    with pytest.raises(ZeroDivisionError) as raised:
        play([path, "duck", "duck", "duck"])
    assert (raised.traceback[-1].path, os.getcwd()) == (home / path, str(home))
    with pytest.raises(EOFError):
        ready(write("empty.py", "import arena.sdk, pickle\npickle.loads(b'')"))
    cheat = type("Cheat", (Bot,), {"play": lambda self, view: view.hand[-1]})
    with pytest.raises(Forfeited, match=r"Deal 1, trick \d: Cheat in seat 1 played .*, but "):
        play(["duck", cheat, "duck", "duck"])
    game = play(["duck", cheat, "duck", "duck"], forfeits=True)
    assert (game["places"][1], game["faults"][0]["kind"]) == (4, "illegal")
    mute = type("Mute", (Bot,), {"play": lambda self, view: None})
    with pytest.raises(Forfeited, match="names no card"):
        play([mute] * 4)


def test_a_breakpoint_in_a_bot_stops_in_the_debugger(home):
    write("bot.py", examples("README.md")[0].replace("return", "breakpoint()\n        return"))
    script = "from arena.testing import play; play(['bot.py', 'duck', 'duck', 'duck'])"
    typed = "p 'cards:', len(view.hand + view.unseen + view.played)\nquit\n"
    completed = subprocess.run(
        [sys.executable, "-c", script], input=typed, text=True, capture_output=True
    )
    assert "('cards:', 52)" in completed.stdout


@pytest.mark.slow
def test_the_starters_tests_and_the_guides_pass_and_can_fail(home):
    def outcome():
        args = sys.executable, "-m", "pytest", "-q"
        return subprocess.run(args, capture_output=True, text=True).stdout.splitlines()[-1]

    assert "pytest owl" in cli("new", "owl").stdout
    cli("new", "snowy owl")
    write("owl/test_guide.py", "\n".join(examples("docs/testing.md")))
    assert re.match(r"\d+ passed in ", outcome())
    bot = home / "owl/bot.py"
    bot.write_text(bot.read_text().replace("min(view.legal", "max(view.hand"))
    os.remove("owl/test_guide.py")
    assert outcome().startswith("2 failed, 4 passed")

import os
import subprocess
import sys

import pytest
import sample_bots
from helpers import examples, play_alone, run, write

from arena.common.errors import InputError
from arena.hearts.rules import Rules

REQUEST, REPLY = b'{"type":"new","id":7}\n', b'{"id": 7}\n'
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
    bot = sample_bots.save(CHATTY, tmp_path)
    first, log = play_alone(bot, sandboxed, Rules(max_deals=2), options={"risk": 0.8})
    second, _ = play_alone(bot, sandboxed, games=2)
    assert first.faults == ()
    assert log.startswith("setup {'risk': 0.8} 100 1000\n{'a dict': 'on stdout'}\n{from a child}")
    assert "deal 1" in log
    assert first.notes[0].text == second.notes[0].text != first.notes[1].text


def test_a_method_that_returns_nothing_is_told_so(sandboxed, tmp_path):
    bot = sample_bots.save(CHATTY.replace("return view", "view"), tmp_path)
    (fault,) = play_alone(bot, sandboxed)[0].faults
    assert (fault.kind, "names no card" in fault.message) == ("protocol", True)


@pytest.mark.slow
def test_heuristic_takes_its_options_and_refuses_unknown_ones(home):
    config = "bots: [{path: heuristic, options: {%s: 0}}]\nseed: 1\ngames_per_bot: 12"
    passed = run(config % "spade_guards").stats.set_index("bot")["queen_pass_rate"]
    assert passed["heuristic"] == 0 < passed["house-1"]
    with pytest.raises(InputError, match="bad option spade_gards"):
        run(config % "spade_gards", out="other")


@pytest.mark.parametrize("ending", ["run(Low)", "def main():\n    run(Low)\nmain()"])
@pytest.mark.parametrize("args", [["-c", "import bot"], ["script.py"], ["late.py"]])
def test_importing_the_readmes_bot_does_not_wait_for_stdin(ending, args, home):
    write("bot.py", examples("README.md")[0].replace("run(Low)", ending))
    write("script.py", "from bot import Low; Low()")
    write("late.py", "def main():\n    import bot\nmain()")
    with subprocess.Popen([sys.executable, *args], stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 0


def test_under_arena_a_bot_plays_wherever_it_is_imported(any_runtime, home):
    write("owl/low.py", examples("README.md")[0])
    write("owl/main.py", "import low\nprint('over')")
    write("owl/bot.yaml", "run: python main.py")
    assert play_alone("owl", any_runtime)[0].faults == ()


@pytest.mark.parametrize(
    "main",
    [
        "import called\ncalled.main()",
        "import os\nfrom low import *  # It plays.\n",
        "if __name__ == '__main__':\n    import low",
        "import package",
    ],
)
def test_an_imported_bot_plays_outside_arena_only_if_arena_bot_is_set(main, home):
    write("low.py", source := examples("README.md")[0])
    write("called.py", source.replace("run(Low)", "def main():\n    run(Low)"))
    write("package/__init__.py", "import low")
    args = sys.executable, write("main.py", main)
    assert subprocess.check_output(args, input=REQUEST) == b""
    environment = os.environ | {"ARENA_BOT": "1"}
    assert subprocess.check_output(args, input=REQUEST, env=environment) == REPLY


@pytest.mark.parametrize("ending", ["run(Low)", "run(Low())"])
def test_a_bot_in_the_main_file_plays_outside_arena(ending, home):
    main = write("main.py", examples("README.md")[0].replace("run(Low)", ending))
    assert subprocess.check_output([sys.executable, main], input=REQUEST) == REPLY

"""Tests which bots are listed as similar. They answer in this process."""

import re
from functools import cache

import numpy as np
import pytest
from helpers import ROOT, write

from arena import protocol
from arena.common.limits import Limits
from arena.competition.create import read_example
from arena.competition.grading.similarity import code, pairs
from arena.competition.grading.similarity.positions import Positions
from arena.competition.grading.similarity.simple_rules import SimpleRules
from arena.devtools.starters import TEMPLATES
from arena.entries import builtin
from arena.entries.languages import LANGUAGES
from arena.hearts.rules import Rules
from arena.sdk import Bot
from arena.workers.in_process_player import InProcessPlayer

HEURISTIC, DUCK = (builtin.path_of(name).read_text("utf-8") for name in ("heuristic", "duck"))
STYLES = (ROOT / "benchmarks/bots/styles.py").read_text("utf-8")
SIMPLE = [
    "min(view.legal, key=rank)",
    "sorted(view.legal, key=rank)[0]",
    "view.legal[-1]",
    "view.legal[len(view.legal) // 2]",
    "view.legal[int(len(view.legal) / 2)]",
    "self.rng.choice(view.legal)",
    "view.legal[self.rng.randrange(len(view.legal))]",
]


@cache
def positions():
    made = Positions(Rules())
    return made, SimpleRules(made.views)


def describe(name, source, plays_as=None, options=None):
    """Describe a bot with this source. It may play as other source would."""
    namespace = {"__name__": name}
    exec(plays_as or source, namespace)
    (kind,) = (v for v in namespace.values() if isinstance(v, type) and Bot in v.__bases__)
    player = InProcessPlayer(kind(), protocol.hello(Rules(), Limits(), options or {}), lambda: None)
    # This player expects one game's views in order, with its own cards played.
    player.choose_card = lambda view, ask=player.choose_card: (player._view.clear(), ask(view))[1]
    choices = positions()[0].ask(player)
    read = code.read(write(f"{name}.py", source))
    own, unusual = (
        read.fingerprints - code.starter_fingerprints(),
        positions()[1].find_unexplained(choices),
    )
    return pairs.Bot(name, own, read.imports, np.array(choices), unusual)


def select(*students):
    built_ins = [describe(n, builtin.path_of(n).read_text("utf-8")) for n in builtin.SIMPLE_BOTS]
    return {(pair.a, pair.b): pair for pair in pairs.select([*students], built_ins)}


def disguise(source):
    source = re.sub(r'(?s)""".*?"""', '"""Mine."""', re.sub(r"  # .*", "", source))
    for n, name in enumerate("card view held legal shooter up_to Heuristic risks top over".split()):
        source = re.sub(
            rf"(?<![.\w])(?<!def ){name}\b" if name != "up_to" else name, f"name{n}", source
        )
    return "# My own work.\n" + source.replace("    ", "  ").replace("\n", "\r\n")


pytestmark = pytest.mark.usefixtures("home")


def test_copies_with_new_names_or_options_are_listed_with_each_other_and_the_built_in_bot():
    tuned = HEURISTIC.replace('"void_bonus": 6', '"void_bonus": 0').replace('": 16', '": 4')
    found = select(describe("renamed", disguise(HEURISTIC)), describe("tuned", tuned))
    assert [*found] == [("renamed", "heuristic"), ("tuned", "heuristic"), ("renamed", "tuned")]
    assert found["renamed", "heuristic"][2:4] == (1, 1)
    assert 0.9 < found["tuned", "heuristic"].play < 1


def test_a_port_is_found_by_its_play_and_an_import_by_its_name():
    port = describe("port", "print('another language')", plays_as=HEURISTIC)
    thin = describe("thin", "from arena.bundled.duck_bot import Duck", plays_as=DUCK)
    assert [pair[:] for pair in select(port, thin).values()] == [
        ("thin", "duck", 1, 1, "imports it"),
        ("port", "heuristic", 0, 1, "makes the same unusual choices"),
    ]


def test_an_entrys_own_file_or_prose_with_a_built_in_bots_name_is_no_import():
    prose = "# from moon_bot import Moon\n'''\nfrom the heuristic_bot I learned\n'''\n"
    write("bot/bot.py", f"import expert, random\nfrom plans import duck_bot\n{prose}")
    assert code.read(write("bot/expert.py", "").parent).imports == set()


def test_simple_bots_that_agree_by_nature_are_not_listed():
    starter = read_example()
    bots = [
        describe(f"s{n}", starter.replace("min(view.legal, key=rank)", choice) + f"# {n}\n")
        for n, choice in enumerate(3 * SIMPLE)
    ]
    ducker = describe("ducker", STYLES, options={"style": "careful"})
    assert (bots[0].choices == bots[1].choices).all() and (bots[3].choices == bots[4].choices).all()
    assert select(*bots, ducker) == {}


def test_what_the_teacher_handed_out_makes_no_pairs_of_students():
    found = select(*(describe(f"s{n}", f"{HEURISTIC}# {n}\n") for n in range(10)))
    assert [b for _, b in found] == ["heuristic"] * 10


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.name)
def test_each_languages_source_is_read_and_its_starter_counts_for_nothing(language):
    starter = code.read(TEMPLATES / language.name).fingerprints
    assert len(starter) > 20 and starter <= code.starter_fingerprints()


def test_data_and_damaged_files_have_no_fingerprints():
    write("bot/bot.jar", b"PK\x03\x04\xff")
    weights = write("bot/weights.py", "W = " + repr([*range(5000)]))
    assert code.read(weights.parent).fingerprints == set()
    assert code.read(write("bad.zip", b"PK\x03\x04")).fingerprints == set()

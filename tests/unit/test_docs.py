"""The docs' examples run, their links lead somewhere, and their tables are complete."""

import re

import pytest
import typer
from helpers import ROOT, write

from arena.cli.app import app
from arena.config import loading
from arena.hearts import shuffle
from arena.hearts.cards import NUMBERS, mask_of
from arena.hearts.rules import Rules
from arena.limits import Limits

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language="python"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def test_the_documented_shuffle_is_arenas():
    names = {}
    exec(examples("docs/shuffles.md")[0], names)
    hands = [mask_of(NUMBERS[card] for card in hand) for hand in names["hands"]("Zoë", 3, 2)]
    assert tuple(hands) == shuffle.hands("Zoë", 3, 2)
    assert names["bot_seed"]("Zoë", 3, 2) == shuffle.bot_seed("Zoë", 3, 2)


def test_the_configs_load(home):
    write("entries/a.py", "")
    write("mybot.py", "")
    files = [write("cup.yaml", examples("docs/config.md", "yaml")[0]), *ROOT.glob("configs/*")]
    assert all(len(loading.load(file).line_up.bots) >= 3 for file in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_setting_command_flag_and_page_is_mentioned():
    text = "".join(page.read_text() for page in PAGES)
    commands = typer.main.get_command(app).commands
    options = [each.opts for command in commands.values() for each in command.params]
    assert [flags for flags in options if not any(flag in text for flag in flags)] == []
    assert [key for key in (*Rules._fields, *Limits._fields) if f"`{key}`" not in text] == []
    assert [name for name in commands if f"`{name}" not in text] == []
    assert [page for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []

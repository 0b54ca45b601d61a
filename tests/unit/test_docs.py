"""The docs' examples run, their links lead somewhere, and their tables are complete."""

import inspect
import re

import pytest
import typer
from helpers import ROOT, examples, write

from arena import __version__, api
from arena.cli.app import app
from arena.cli.command_reference import with_reference
from arena.common.guards import Guard
from arena.common.limits import Limits
from arena.config import loading
from arena.hearts import shuffle
from arena.hearts.cards import NUMBERS, mask_of
from arena.hearts.rules import Rules

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_have_existing_targets(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_changelog_starts_with_this_version():
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == __version__


def test_the_command_reference_is_the_codes_and_explains_every_flag():
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    assert page == with_reference(page), "run `make docs`"
    sections = dict(re.findall(r"(?s)## `arena (\w+)`(.*?)(?=\n## |$)", page))
    for name, command in typer.main.get_command(app).commands.items():
        for flag in (flag for each in command.params for flag in each.opts if flag[0] == "-"):
            assert re.search(rf"(?m)^\| `.*{flag}\b.*?` \| \w", sections[name]), (name, flag)


@pytest.mark.parametrize(
    ("page", "keys"),
    [
        ("config.md", loading.KEYS),
        ("rules.md", Rules._fields),
        ("limits.md", Limits._fields),
        ("guards.md", Guard),
    ],
)
def test_every_key_has_a_row_on_its_page(page, keys):
    assert set(keys) <= set(
        re.findall(r"(?m)^\| `([\w /]+)` \|", (ROOT / "docs" / page).read_text("utf-8"))
    )


def test_the_api_page_has_every_name_and_keyword():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    functions = [getattr(api, name) for name in api.__all__ if name.islower()]
    keywords = [word for each in functions for word in [*inspect.signature(each).parameters][2:]]
    assert [name for name in (*api.__all__, *keywords) if not re.search(rf"`{name}\b", page)] == []


def test_every_page_is_in_the_readme_and_the_code_points_to_pages_that_exist():
    assert [
        page for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")
    ] == []
    code = "".join(path.read_text("utf-8") for path in (ROOT / "arena").rglob("*.py"))
    assert set(re.findall(r"docs/([\w-]+\.md)", code)) <= {page.name for page in PAGES}


@pytest.mark.parametrize("page", ["architecture.md", "compatibility.md"])
def test_every_module_that_a_developers_page_names_exists(page):
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", (ROOT / "docs" / page).read_text("utf-8"))
    assert named
    assert [n for n in named if not ((ROOT / "arena" / n).exists() or (ROOT / n).exists())] == []

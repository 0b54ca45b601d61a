"""Tests which config applies to an entry, and which files in `entries/` a glob enters."""

from pathlib import Path

import pytest
from helpers import RecordingProgress, write

from arena.common.errors import InputError
from arena.config import competitions, lineup, loading
from arena.store import labels
from arena.store.labels import Label
from arena.store.plan import HandIn

STRICT = "bots: [entries/*]\nsandbox: required\nrules: {target: 50}"


@pytest.fixture(autouse=True)
def cup(home):
    write("cup/config.yaml", STRICT)
    write("cup/entries/a.py", "# a")


def execution_for(*bots, config=None):
    entries = [lineup.resolve_bot(bot if bot == "duck" else write(bot, "# bot")) for bot in bots]
    return competitions.choose_execution(
        config and write("own.yaml", config), entries, RecordingProgress()
    )


def names(bots="[entries/*]"):
    line_up = loading.load(write("cup/config.yaml", f"bots: {bots}")).line_up
    return [each.name for each in line_up.bots], line_up.passed_over


@pytest.mark.parametrize(
    "bot", ["entries/a.py", "replaced/a.1.py", "site/uploads/a/bot.py", "results/cup/bots/a/a.py"]
)
def test_an_entry_and_its_copies_use_the_competitions_config(bot):
    execution = execution_for(f"cup/{bot}", "duck")
    assert (execution.machine.sandbox, execution.conditions.rules.target) == ("required", 50)


@pytest.mark.parametrize("bot", ["cup/mine.py", "entries/a.py", "duck"])
def test_any_other_bot_plays_under_the_defaults(bot):
    execution = execution_for(bot)
    assert (execution.machine.sandbox, execution.conditions.rules.target) == ("auto", 100)


@pytest.mark.parametrize(
    ("config", "sandbox"), [("rules: {target: 9}", "required"), ("sandbox: auto", "auto")]
)
def test_another_config_drops_the_competitions_sandbox_only_by_saying_so(config, sandbox):
    assert execution_for("cup/entries/a.py", config=config).machine.sandbox == sandbox


def test_a_config_that_a_stranger_has_put_beside_their_bot_cannot_switch_the_sandbox_off():
    for folder, sandbox in (("cup/entries/b", "required"), ("handed-in", "auto")):
        write(f"{folder}/config.yaml", "sandbox: off")
        machine = execution_for(f"{folder}/entries/bot.py").machine
        assert (machine.sandbox, machine.is_untrusted) == (sandbox, True)


def test_entries_of_two_competitions_need_a_config_to_be_named():
    write("league/config.yaml", STRICT)
    with pytest.raises(InputError, match=r"cup/config\.yaml and league/config\.yaml.*--config"):
        execution_for("cup/entries/a.py", "league/entries/b.py")


@pytest.mark.parametrize(
    "name",
    [
        "a (conflicted copy).py",
        "a (Owner's conflicted copy 2027-01-02).py",
        "a (conflicted copy 2027-01-02 093612).py",
        "a (Case Conflict).py",
        "a (In Konflikt stehende Kopie von PC 2027-01-02).py",
        "a (SFConflict pc 2027-01-02-09-36-12).py",
        "a_conflict-20270102-093612.py",
        "a.sync-conflict-20270102-093612-ABCDEFG.py",
        "a[Conflict].py",
        "a-DESKTOP-1AB2CD3.py",
    ],
)
def test_a_sync_tools_copy_is_named_and_skipped(name):
    write(f"cup/entries/{name}", "# an older a")
    entered, (warning,) = names()
    assert entered == ["a"]
    assert warning.startswith(f"entries/{name} is left out")


@pytest.mark.parametrize("name", ["a (1).py", "a(2).py", "a - Copy.py", "a copy 2.py"])
def test_a_numbered_file_is_a_copy_only_beside_an_entry_that_arena_has_filed(name):
    write(f"cup/entries/{name}", "# perhaps somebody else's")
    assert len(names()[0]) == 2
    labels.write(Path("cup/entries/a.py"), Label("a", "", "", HandIn()))
    assert names()[0] == ["a"]
    labels.write(Path(f"cup/entries/{name}"), Label("b", "", "", HandIn()))
    assert len(names()[0]) == 2


def test_a_bot_may_be_called_conflict():
    write("cup/entries/no_conflict.py", "")
    assert names() == (["a", "no_conflict"], ())


@pytest.mark.parametrize(
    ("bots", "entered"),
    [
        ("[entries/*, {path: entries/a.py, name: z}]", ["b", "z"]),
        ("[{path: entries/a.py, name: z, options: {x: 1}}, entries/*]", ["z", "b"]),
        ("[entries/*, entries/a.py, {path: entries/a.py, name: z}]", ["b", "a", "z"]),
        ("[entries/*, 'entries/*.py']", ["a", "b"]),
    ],
)
def test_a_file_that_is_listed_beside_its_glob_is_entered_as_listed(bots, entered):
    write("cup/entries/b.py", "# b")
    assert names(bots)[0] == entered


def test_a_final_that_names_a_field_is_a_gauntlet():
    write("first/run.sqlite", "")
    config = loading.load(
        write("final.yaml", "final: {of: first, top: 2}\nfield: [duck, duck, moon]")
    )
    assert (config.format.name, "format" in config.stated) == ("gauntlet", True)
    assert [each.requested_name for each in config.line_up.field] == ["duck", "duck", "moon"]

"""Tests help and usage errors, which depend most on the versions of typer and click."""

import pytest
from helpers import cli, write

from arena import __version__
from arena.cli.app import app

COMMANDS = [command.name for command in app.registered_commands]


def test_help_lists_the_commands_and_the_version_needs_none():
    listed = cli("--help").stdout.partition("Commands:\n")[2]
    assert {line.split()[0] for line in listed.splitlines()} == set(COMMANDS)
    assert cli("--version").stdout == f"arena {__version__}\n"
    assert "Commands:" in cli(code=2).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_help(command):
    assert cli(command, "--help").stdout.startswith(f"Usage: arena {command} ")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("run", "Missing argument"),
        ("compare duck", "Missing argument"),
        ("run cup.yaml --games", "requires an argument"),
        ("run cup.yaml --games many", "Invalid value"),
        ("run cup.yaml -z", "No such option"),
        ("compare duck moon --field duck --margin 1", "give three bots"),
        ("race duck moon --field duck duck --margin 1", "give three bots"),
    ],
)
def test_a_usage_error_is_explained(args, message, home):
    assert message in cli(*args.split(), code=2).stderr


def test_a_mistake_in_a_config_in_utf_16_is_named(home):
    write("cup.yaml", "bots: [duck]\r\nsandbocks: off\r\n".encode("utf-16"))
    assert "sandbocks" in cli("run", "cup.yaml", code=2).stderr


def test_a_name_that_the_locale_cannot_spell_gets_advice_that_works(home, monkeypatch):
    write("cup.yaml", "name: Zoë\nbots: [duck, moon, random, heuristic]")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    assert "Set PYTHONUTF8=1" in cli("run", "cup.yaml", "--dry-run", code=1).stderr
    monkeypatch.setenv("PYTHONUTF8", "1")
    assert "Zoë" in cli("run", "cup.yaml", "--dry-run").stdout

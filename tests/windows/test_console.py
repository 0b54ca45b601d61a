"""Whole commands whose output goes to a pipe, in the code page that Windows then uses."""

import json
import subprocess

import pytest
from helpers import ARENA, unpack, write


@pytest.fixture
def run(home, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    return unpack("format-1-each-kind", home) / "round-robin"


def stdout_of(*args):
    return subprocess.run([*ARENA, *args], capture_output=True, check=True, timeout=240).stdout


def test_a_replay_has_letters_for_suits_and_plain_rules(run):
    output = stdout_of("replay", run, "1").decode("ascii")
    assert ("QS" in output, "10H" in output, "-----" in output, "\\u" in output) == (
        True,
        True,
        True,
        False,
    )


def test_an_export_has_plain_newlines_and_its_run_may_be_named_by_a_wildcard(run):
    output = stdout_of("export", "round-*n")
    assert (b"\r" in output, json.loads(output.split(b"\n")[0])["game"]) == (False, 1)


@pytest.mark.parametrize("args", [["export"], ["replay", "1"], ["report"]])
def test_a_reader_that_has_closed_the_pipe_ends_a_command_quietly(args, run):
    command = [*ARENA, args[0], run, *args[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as arena:
        arena.stdout.close()
        assert arena.stderr.read() == b""


def test_invitations_are_utf_8_whatever_the_code_page(run):
    write("cup/config.yaml", "bots: [entries/*]")
    write("cup/entries/README.md", "")
    output = stdout_of("invite", "cup", "Zoë 李", "--url", "https://cup.example").decode()
    assert output.startswith("\ufeffname,link\nZoë 李,https://cup.example/")

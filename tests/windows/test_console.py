"""Whole commands whose output goes to a pipe, in the code page that Windows then uses."""

import json
import subprocess

import pytest
from helpers import ARENA, unpack, write


@pytest.fixture
def run(home, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    return unpack("format-1-each-kind", home) / "round-robin"


def printed(*words):
    return subprocess.run([*ARENA, *words], capture_output=True, check=True, timeout=240).stdout


def test_a_replay_has_letters_for_suits_and_plain_rules(run):
    said = printed("replay", run, "1").decode("ascii")
    assert ("QS" in said, "10H" in said, "-----" in said, "\\u" in said) == (
        True,
        True,
        True,
        False,
    )


def test_an_export_has_plain_newlines_and_its_run_may_be_named_by_a_wildcard(run):
    said = printed("export", "round-*n")
    assert (b"\r" in said, json.loads(said.split(b"\n")[0])["game"]) == (False, 1)


@pytest.mark.parametrize("words", [["export"], ["replay", "1"], ["report"]])
def test_a_reader_that_has_had_enough_ends_a_command_quietly(words, run):
    command = [*ARENA, words[0], run, *words[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as arena:
        arena.stdout.close()
        assert arena.stderr.read() == b""


def test_invitations_are_utf_8_whatever_the_code_page(run):
    write("cup/config.yaml", "bots: [entries/*]")
    write("cup/entries/README.md", "")
    said = printed("invite", "cup", "Zoë 李", "--url", "https://cup.example").decode()
    assert said.startswith("\ufeffname,link\nZoë 李,https://cup.example/")

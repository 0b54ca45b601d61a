import os
from pathlib import Path

import pytest
from helpers import write

from arena.common import shell


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        *((word, word) for word in (r"C:\cup\Zoë-1", "--out=a.b", "-j", "-j2", "risk=0.8")),
        *((word, f'"{word}"') for word in ("my bot", "O'Neil", "a,b", "a&b", "@a", "(1)", "-j.5")),
        ("my run\\", '"my run/"'),
        (r"\\server\c$\O'Neil’s", r"'\\server\c$\O''Neil’’s'"),
    ],
)
def test_a_word_is_quoted_for_powershell_and_where_it_can_be_for_cmd(word, quoted, monkeypatch):
    monkeypatch.setattr(shell, "_WINDOWS", True)
    assert shell.format_command("arena", word) == f"arena {quoted}"


def test_posix_shells_get_posix_quoting_and_no_second_expansion(home, monkeypatch):
    monkeypatch.setattr(shell, "_WINDOWS", False)
    write("a.py", "")
    assert shell.format_command("arena", Path("my bot"), 1) == "arena 'my bot' 1"
    assert list(shell.expand_arguments(["*", "~"])) == ["*", "~"]


def test_on_windows_only_wildcards_and_the_home_folder_are_expanded(home, monkeypatch):
    monkeypatch.setattr(shell, "_WINDOWS", True)
    for name in ("b.py", "a1.py", ".labels"):
        write(name, "")
    kept = ["a[1].py", "$PATH", "%PATH%", "~zoe", "none*", "--seed=*"]
    assert list(shell.expand_arguments(["*", "~", *kept])) == [
        "a1.py",
        "b.py",
        os.path.expanduser("~"),
        *kept,
    ]

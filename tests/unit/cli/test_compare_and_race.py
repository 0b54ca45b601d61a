import sys
from pathlib import Path

import pytest

from arena.cli import compare_and_race


@pytest.mark.parametrize(
    ("given", "out", "expected"),
    [
        ("a b", None, "a b --resume --out run"),
        ("a b --out run", "run", "a b --out run --resume"),
        ("a b --out taken", "taken", "a b --out taken --resume --out run"),
        ("a b --resume --out run", "run", "a b --resume --out run"),
        ("-- a b", None, "--resume --out run -- a b"),
    ],
)
def test_the_resume_hint_repeats_the_command_with_resume_and_out(given, out, expected, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["arena", "compare", *given.split()])
    line = compare_and_race.format_resume_hint(Path("run"), out and Path(out), "--resume" in given)
    assert line == f"To resume: arena compare {expected}"

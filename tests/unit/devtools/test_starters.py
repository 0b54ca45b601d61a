import os
from pathlib import Path

import pytest
from helpers import write

from arena.common.errors import InputError
from arena.competition import create
from arena.devtools import starters


def test_new_overwrites_nothing(home):
    write("owl/bot.c", "mine")
    for language, message in (("c", "exists already"), ("jav", "Did you mean java")):
        with pytest.raises(InputError, match=message):
            starters.create_bot(Path("owl"), language, "")
    assert os.listdir("owl") == ["bot.c"]


def test_what_new_and_init_write_is_utf_8_with_line_feeds(home, monkeypatch):
    template = (starters.TEMPLATES / "python/bot.py").read_text("utf-8")
    write("templates/python/bot.py", template.replace("\n", "\r\n"))
    monkeypatch.setattr(starters, "TEMPLATES", home / "templates")
    starters.create_bot(Path("made/owl"), "python", "Zoë ♠")
    create.create_competition(Path("made/cup"))
    assert "Zoë ♠".encode() in Path("made/owl/bot.yaml").read_bytes()
    texts = [p for p in Path("made").rglob("*") if p.is_file() and p.suffix != ".sqlite"]
    assert [p for p in texts if b"\r" in p.read_bytes()] == []

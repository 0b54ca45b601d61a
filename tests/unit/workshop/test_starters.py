import os
from pathlib import Path

import pytest
from helpers import write

from arena.errors import InputError
from arena.workshop import starters


def test_new_overwrites_nothing(home):
    write("owl/bot.c", "mine")
    for language, said in (("c", "exists already"), ("jav", "Did you mean java")):
        with pytest.raises(InputError, match=said):
            starters.bot(Path("owl"), language, "")
    assert os.listdir("owl") == ["bot.c"]

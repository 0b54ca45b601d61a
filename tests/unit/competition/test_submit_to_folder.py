import os
from pathlib import Path
from unittest import mock

import pytest
import sample_bots
from helpers import write

from arena.common.errors import InputError
from arena.competition import create, packing, submit_to_folder
from arena.config import lineup, loading
from arena.devtools import starters


@pytest.fixture(autouse=True, params=["with the roster", "without the roster"])
def roster_access(request, monkeypatch):
    if request.param == "without the roster":
        monkeypatch.setattr(submit_to_folder, "can_open", lambda competition: False)


def hand_in(source, take_over=False, **labels):
    entry = lineup.resolve_bot(source)
    manifest = packing.pack(entry, Path("packed.zip"), (), **labels)
    name = manifest.name or entry.name
    return submit_to_folder.hand_in(Path("packed.zip"), name, manifest, Path("cup"), take_over)


def names():
    return {each.name for each in loading.load(Path("cup/config.yaml")).line_up.bots}


def test_submitting_again_keeps_the_old_entry_and_another_author_needs_a_flag(home):
    create.create_competition(Path("cup"))
    starters.create_bot(Path("a/Night Owl"), "python", "Team 7")
    starters.create_bot(Path("b/night owl"), "python", "Team 8")
    first = hand_in("a/Night Owl")
    before = first.path.read_bytes()
    assert hand_in("a/Night Owl").backups == []
    write("a/Night Owl/more.py", "")
    (backup,) = hand_in("a/Night Owl").backups
    assert backup.read_bytes() == before != first.path.read_bytes()
    with pytest.raises(InputError, match=r"taken by Team 7.*--take-over"):
        hand_in("b/night owl")
    with (
        mock.patch.object(submit_to_folder, "is_own_file", return_value=False),
        pytest.raises(InputError, match="gave no author"),
    ):
        hand_in("b/night owl", name="example")
    assert names() == {"example", "Night Owl"}
    hand_in("b/night owl", take_over=True)
    assert names() == {"example", "night owl"}
    assert len(os.listdir("cup/replaced")) == 2


def test_an_entry_keeps_its_name_in_any_form_and_is_stored_inside_the_folder(home):
    create.create_competition(Path("cup"))
    hand_in(sample_bots.save(sample_bots.python(), home, "example"))
    hand_in("example.py", name="../../x: #1", author="Zoë")
    hand_in("example.py", name="../../x; #1")
    assert names() == {"example", "../../x: #1", "../../x; #1"}
    assert len(list(Path("cup/entries").glob("[!.]*"))) == 3
    assert os.listdir("cup/replaced") == ["example.1.py"]
    with pytest.raises(InputError, match="built-in"):
        hand_in("example.py", name="duck")


def test_an_author_can_be_added_later_and_is_compared_after_unicode_normalisation(home):
    create.create_competition(Path("cup"))
    bot = sample_bots.save(sample_bots.python(), home)
    hand_in(bot, name="Zoë")
    hand_in(bot, name="Zoë", author="Zoë")
    hand_in(bot, name="Zoe\u0308", author="Zoe\u0308")
    assert names() == {"example", "Zoe\u0308"}
    with pytest.raises(InputError, match="taken by Zo"):
        hand_in(bot, name="Zoë")

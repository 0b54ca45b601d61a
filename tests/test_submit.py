import os
import shutil
import zipfile
from pathlib import Path

import pytest
import zoo
from helpers import cli, write

from arena.errors import InputError
from arena.scaffold import create
from arena.tournament import config, entries
from arena.trial import submit


def hand_in(source, take_over=False, **labels):
    entry = entries.named(source)
    manifest = submit.pack(entry, Path("packed.zip"), (), **labels)
    name = manifest.name or entry.name
    return submit.file_entry(Path("packed.zip"), name, manifest, Path("cup"), take_over)


def names():
    return {each.name for each in config.load(Path("cup/config.yaml")).bots}


def test_the_zip_is_reproducible_and_free_of_clutter(home):
    create.bot(Path("owl"), "python", "")
    cli("submit", "owl", "--to", "one.zip")
    for clutter in (".git/HEAD", "env/pyvenv.cfg", "__pycache__/bot.pyc", ".DS_Store"):
        write(Path("owl", clutter), "")
    shutil.make_archive("by-hand", "zip", ".", "owl")
    cli("submit", "by-hand.zip", "--to", "three.zip")
    os.utime("owl/bot.py", (1e9, 1e9))
    for _ in range(2):
        cli("submit", ".", "--to", "two.zip", cwd="owl")
    assert Path("one.zip").read_bytes() == Path("owl/two.zip").read_bytes()
    assert Path("one.zip").read_bytes() == Path("three.zip").read_bytes()
    assert zipfile.ZipFile("one.zip").namelist() == ["bot.py", "bot.yaml"]


def test_submitting_again_keeps_the_old_entry_and_another_author_needs_a_flag(home):
    create.competition(Path("cup"))
    create.bot(Path("a/Night Owl"), "python", "Team 7")
    create.bot(Path("b/night owl"), "python", "Team 8")
    first = hand_in("a/Night Owl")
    before = first.path.read_bytes()
    assert hand_in("a/Night Owl").aside == []
    write("a/Night Owl/more.py", "")
    (kept,) = hand_in("a/Night Owl").aside
    assert kept.read_bytes() == before != first.path.read_bytes()
    with pytest.raises(InputError, match=r"taken by Team 7.*--take-over"):
        hand_in("b/night owl")
    with pytest.raises(InputError, match="gave no author"):
        hand_in("b/night owl", name="example")
    assert names() == {"example", "Night Owl"}
    hand_in("b/night owl", take_over=True)
    assert names() == {"example", "night owl"}
    assert len(os.listdir("cup/replaced")) == 2


def test_a_name_is_kept_whatever_the_form_and_never_leaves_the_folder(home):
    create.competition(Path("cup"))
    hand_in(zoo.save(zoo.python(), home, "example"))
    hand_in("example.py", name="../../x: #1", author="Zoë")
    hand_in("example.py", name="../../x; #1")
    assert names() == {"example", "../../x: #1", "../../x; #1"}
    assert len(os.listdir("cup/entries")) == 3
    assert os.listdir("cup/replaced") == ["example.1.py"]
    with pytest.raises(InputError, match="built-in"):
        hand_in("example.py", name="duck")


def test_a_bot_that_fails_its_check_is_not_filed(home):
    create.competition(Path("cup"))
    bot = zoo.save(zoo.on_pass("1 / 0"), home, "example")
    assert "Nothing was submitted" in cli("submit", bot, "--to", "cup", code=1).stdout
    assert os.listdir("cup/entries") == ["example.py"]
    assert "arena init" in cli("submit", bot, "--to", "elsewhere", code=2).stderr


def test_an_entrant_can_submit_without_the_organisers_mounts_and_keeps_a_results_folder(home):
    write(
        "cup/config.yaml", "bots: [entries/*]\nmounts: [/absent/models]\npython: .venv/bin/python"
    )
    create.bot(Path("owl"), "python", "")
    write("owl/results/weights.json", "{}")
    assert cli("submit", ".", "--to", "../cup", cwd="owl").stderr.count("run without it") == 2
    assert "results/weights.json" in zipfile.ZipFile("cup/entries/owl.zip").namelist()


def test_two_entries_of_one_name_are_told_apart_by_naming_one(home):
    for folder in ("a", "b"):
        write(f"cup/entries/{folder}/bot.yaml", "name: owl\nrun: ./bot")
    write("cup/config.yaml", "bots: [entries/*, {name: owl-2, path: entries/b}]")
    assert names() == {"owl", "owl-2"}


def test_new_overwrites_nothing(home):
    write("owl/bot.c", "mine")
    for language, said in (("c", "exists already"), ("jav", "Did you mean java")):
        with pytest.raises(InputError, match=said):
            create.bot(Path("owl"), language, "")
    assert os.listdir("owl") == ["bot.c"]

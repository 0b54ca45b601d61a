import os
import shutil
import zipfile
from pathlib import Path

import pytest
import sample_bots
from helpers import cli, write

from arena.competition import create
from arena.config import entry_loading
from arena.devtools import starters


def test_the_zip_is_reproducible_and_free_of_clutter(home):
    starters.create_bot(Path("owl"), "python", "")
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
    assert zipfile.ZipFile("one.zip").namelist() == ["bot.py", "bot.yaml", "test_owl.py"]


def test_a_bot_that_fails_its_check_is_not_filed(home):
    create.create_competition(Path("cup"))
    bot = sample_bots.save(sample_bots.on_pass("1 / 0"), home, "example")
    assert "Nothing was submitted" in cli("submit", bot, "--to", "cup", code=1).stdout
    assert os.listdir("cup/entries") == ["example.py"]
    assert "arena init" in cli("submit", bot, "--to", "elsewhere", code=2).stderr


@pytest.mark.slow
def test_an_entrant_can_submit_without_the_organisers_mounts_and_keeps_a_results_folder(home):
    write(
        "cup/config.yaml", "bots: [entries/*]\nmounts: [/absent/models]\npython: .venv/bin/python"
    )
    starters.create_bot(Path("owl"), "python", "")
    write("owl/results/weights.json", "{}")
    assert cli("submit", ".", "--to", "../cup", cwd="owl").stderr.count("run without it") == 2
    assert "results/weights.json" in zipfile.ZipFile("cup/entries/owl.zip").namelist()


@pytest.mark.slow
def test_a_lone_file_with_a_modules_name_can_be_given_an_author(home):
    create.create_competition(Path("cup"))
    write("random.py", create.read_example())
    assert (
        "bot:    random (Ann)"
        in cli("submit", "random.py", "--author", "Ann", "--to", "cup").stdout
    )
    assert (
        "bot:    random\n" in cli("submit", "random.py", "--author", "Ann", "--to", "a.zip").stdout
    )


@pytest.mark.slow
def test_a_folder_takes_nothing_after_the_deadline_and_a_zip_can_still_be_written(home):
    write("cup/config.yaml", "bots: [entries/*]\ndeadline: 2020-03-01 23:59 +01:00")
    write("owl.py", create.read_example())
    output = cli("submit", "owl.py", "--to", "cup", code=2).stderr
    assert "The deadline was 2020-03-01 23:59 +01:00" in output
    assert not Path("cup/entries").exists()
    cli("submit", "owl.py", "--to", "owl.zip", "--config", "cup/config.yaml")


@pytest.mark.slow
def test_a_bot_keeps_a_name_that_its_zip_could_not_have_on_windows(home):
    create.create_competition(Path("cup"))
    cli("submit", sample_bots.save(sample_bots.python(), home, "con"), "--to", "cup")
    assert entry_loading.identify(Path("cup/entries/con_.zip")).name == "con"

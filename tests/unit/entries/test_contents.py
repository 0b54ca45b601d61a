import os
import tempfile
from pathlib import Path

import pytest
import zoo
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st
from zoo import FOLDER, SCRIPT, zipped

from arena.config import lineup
from arena.entries import contents
from arena.host import workspace
from arena.store.plan import Skipped


def enter(source, run):
    return workspace.examine(lineup.named(source), (), set(), run and run / "bots")


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"../escape": "x"}, "outside the zip"),
        ({"a\\..\\..\\escape": "x"}, "outside the zip"),
        ({"/escape": "x"}, "outside the zip"),
        ({"C:\\escape": "x"}, "outside the zip"),
        ({"link": "->/etc"}, "leaves the entry"),
        ({"bin/link": "->../.."}, "leaves the entry"),
        ({"bin/up": "->..", "link": "->bin/up/.."}, "leaves the entry"),
        ({"loop": "->loop"}, "leaves the entry"),
        ({"link": "->bin", "link/through": "x"}, "twice"),
        ({"big": "0" * (2 << 20)}, "limit of 1 MB"),
        ({"a/" * 40 + "deep": "x"}, "32 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_hostile_zip_is_refused_and_nothing_is_written(extra, said, tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 1 << 20)
    outcome = enter(write(tmp_path / "b.zip", zipped(FOLDER | extra)), tmp_path / "run")
    assert said in outcome.reason
    assert os.listdir(tmp_path) == ["b.zip"]


def test_a_folder_and_its_zip_have_one_hash_which_ignores_clutter(tmp_path):
    folder = zoo.save(FOLDER | {".git/HEAD": "x", "env/pyvenv.cfg": "", "env/big": ""}, tmp_path)
    archive = write(tmp_path / "b.zip", zipped(FOLDER))
    other = write(tmp_path / "c.zip", zipped(FOLDER | {"bin/go": SCRIPT + " "}))
    assert enter(folder, None).hash == enter(archive, None).hash != enter(other, None).hash


NAMES = st.lists(st.sampled_from(["a", "A", "..", ".", "", "bot.yaml", "b.py", "é"]), max_size=4)
PATHS = NAMES.map("/".join).filter(bool)


@settings(max_examples=400)
@given(
    st.dictionaries(PATHS, st.sampled_from(["run: x", ""]) | PATHS.map("->".__add__), max_size=5),
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), max_size=3),
)
def test_any_zip_is_unpacked_within_its_folder_or_refused(members, damage):
    data = bytearray(zipped(members))
    for place, byte in damage:
        data[place % len(data)] = byte
    with tempfile.TemporaryDirectory() as folder:
        outcome = enter(write(Path(folder, "b.zip"), bytes(data)), Path(folder, "run"))
        inside = Path(folder, "run/bots/b").resolve()
        assert outcome.reason if isinstance(outcome, Skipped) else outcome.run
        for path in Path(folder).rglob("*"):
            real = Path(os.path.realpath(path))
            assert path.name == "b.zip" or real in inside.parents or real.is_relative_to(inside)

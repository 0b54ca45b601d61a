import os

import pytest
import sample_bots
from helpers import write
from sample_bots import FOLDER, PACKERS, SCRIPT, tarred, zipped

from arena.common.errors import InputError
from arena.config import lineup
from arena.entries import contents
from arena.host import entry_installation


def inspect_source(source, run):
    return entry_installation.inspect_entry(
        lineup.resolve_bot(source), (), set(), run and run / "bots"
    )


@pytest.mark.parametrize(
    ("extra", "message"),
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
@pytest.mark.parametrize("name", PACKERS)
def test_a_hostile_archive_is_refused_and_nothing_is_written(
    name, extra, message, tmp_path, monkeypatch
):
    monkeypatch.setattr(contents, "MAX_BYTES", 1 << 20)
    outcome = inspect_source(
        write(tmp_path / name, PACKERS[name](FOLDER | extra)), tmp_path / "run"
    )
    assert message in outcome.reason
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (tarred(FOLDER | {"secret": "=>/etc/passwd"}), "leaves the entry"),
        (tarred(FOLDER | {"secret": "=>../secret"}), "leaves the entry"),
        (tarred(FOLDER | {"pipe": "|>"}), "pipe, socket or device"),
        (tarred(FOLDER, headers={"comment": "1" * 50_000}), "oversized"),
        (tarred(FOLDER, headers={"path": "a\0b"}), "outside"),
        (tarred(FOLDER)[:-30], "damaged"),
        (b"Rar!\x1a\x07", "really a RAR archive"),
        (b"", "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_only_a_tar_can_hold_is_refused(data, message, tmp_path):
    assert message in inspect_source(write(tmp_path / "b.tgz", data), tmp_path / "run").reason
    assert os.listdir(tmp_path) == ["b.tgz"]


@pytest.mark.posix
@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_has_the_hash_and_the_name_of_its_zip(compression, tmp_path):
    members = {"./a/bot.py": SCRIPT, "./a/copy": "=>./a/bot.py", "./a/alias": "->copy"}
    tar = write(tmp_path / f"b.tar.{compression}".rstrip("."), tarred(members, compression))
    same_zip = write(tmp_path / "b.zip", zipped(members | {"./a/copy": SCRIPT}))
    one, other = inspect_source(tar, tmp_path / "run"), inspect_source(same_zip, None)
    assert (one.name, one.hash) == (other.name, other.hash)
    assert (tmp_path / "run/bots/b/alias").read_text() == SCRIPT


def test_the_refusal_of_a_large_entry_names_its_largest_part(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MAX_BYTES", 10_000)
    folder = sample_bots.save(FOLDER | {"logs/a": "x" * 6000, "logs/b": "x" * 6000}, tmp_path)
    assert "The largest part is logs/" in inspect_source(folder, None).reason


def test_a_folder_and_its_zip_have_one_hash_which_ignores_clutter(tmp_path):
    folder = sample_bots.save(
        FOLDER | {".git/HEAD": "x", "env/pyvenv.cfg": "", "env/big": ""}, tmp_path
    )
    archive = write(tmp_path / "b.zip", zipped(FOLDER))
    other = write(tmp_path / "c.zip", zipped(FOLDER | {"bin/go": SCRIPT + " "}))
    assert (
        inspect_source(folder, None).hash
        == inspect_source(archive, None).hash
        != inspect_source(other, None).hash
    )


@pytest.mark.parametrize("name", ["bot.py", "bot.zip", "bot"])
@pytest.mark.parametrize("run", [None, "run"])
def test_an_entry_that_is_moved_after_it_was_listed_is_not_called_broken(name, run, tmp_path):
    write(tmp_path / "entries/bot.py", SCRIPT)
    write(tmp_path / "entries/bot.zip", zipped(FOLDER))
    write(tmp_path / "entries/bot/bot.py", SCRIPT)
    entry = lineup.resolve_bot(tmp_path / "entries" / name)
    (tmp_path / "entries").rename(tmp_path / "away")
    with pytest.raises(InputError, match=f"{name} was moved or deleted.*Put it back"):
        entry_installation.inspect_entry(entry, (), set(), run and tmp_path / run)

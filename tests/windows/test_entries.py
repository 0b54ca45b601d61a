import _winapi
import os
import stat
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
import sample_bots
from helpers import write
from msgspec import structs
from sample_bots import FOLDER, PACKERS

from arena.common.errors import InputError
from arena.competition import create
from arena.config import entry_loading
from arena.devtools import starters
from arena.entries import contents
from arena.entries.contents import BrokenEntry
from arena.runs.bot_copies import BotCopy
from arena.store.plan import BotVersion


def copy(source, folder):
    with entry_loading.open_entry(source) as (members, _):
        contents.write(members, folder)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"C:/x": ""}, "no `:` in a name. Rename C:"),
        ({"C:x": ""}, "Rename C:x"),
        ({"bot.yaml:stream": ""}, "Rename bot.yaml:stream"),
        ({".. /x": ""}, "no dot or space"),
        ({"lib/con.py": ""}, "for a device. Rename lib/con.py"),
        ({"BIN/other": ""}, "takes BIN and bin for one"),
        ({"alias": "->C:/Windows"}, "leaves the entry"),
        ({"alias": "->..\\..\\x"}, "the link alias"),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("name", PACKERS)
def test_a_name_that_windows_cannot_have_is_refused_before_any_writing(
    name, extra, message, tmp_path
):
    wrapped = {f"top/{path}": text for path, text in (FOLDER | extra).items()}
    with pytest.raises(BrokenEntry, match=message):
        copy(write(tmp_path / name, PACKERS[name](wrapped)), tmp_path / "run/bot")
    assert os.listdir(tmp_path) == [name]


def test_a_link_that_may_not_be_made_is_named_and_leaves_nothing(tmp_path):
    source = write(tmp_path / "b.zip", sample_bots.zipped(FOLDER | {"alias": "->bin/go"}))
    refusal = OSError(22, "A required privilege is not held by the client", None, 1314)
    with (
        mock.patch.object(Path, "symlink_to", side_effect=refusal) as link,
        pytest.raises(BrokenEntry, match=r"alias is a link.*Developer Mode"),
    ):
        copy(source, tmp_path / "copy")
    link.assert_called_once_with("bin\\go")
    assert os.listdir(tmp_path) == ["b.zip"]


def test_a_path_that_is_too_long_is_named(tmp_path):
    member = contents.Member("a" * 250)
    with (
        mock.patch.object(Path, "open", side_effect=FileNotFoundError),
        pytest.raises(BrokenEntry, match="too long for Windows"),
    ):
        contents.write([member], tmp_path / "copy")


def test_a_junction_is_a_link_and_is_not_followed(tmp_path, monkeypatch):
    """Wine can't make one, so a folder is described as Windows describes a junction."""
    source, lstat = sample_bots.save(FOLDER | {"shelf/secret": ""}, tmp_path), Path.lstat
    junction = SimpleNamespace(
        st_mode=stat.S_IFDIR | 0o777, st_size=0, st_reparse_tag=stat.IO_REPARSE_TAG_MOUNT_POINT
    )
    monkeypatch.setattr(Path, "lstat", lambda p: junction if p.name == "shelf" else lstat(p))
    monkeypatch.setattr(os, "readlink", lambda path: "\\\\?\\D:\\data")
    with pytest.raises(BrokenEntry, match="shelf is a link to D:/data, which leaves the entry"):
        contents.list_folder(source)


@pytest.mark.parametrize("name", ["con", "bots/NUL.v2", "aux/owl", "owl?", "owl."])
def test_new_and_init_refuse_a_name_that_windows_cannot_have(name, home):
    with pytest.raises(InputError, match=r"Windows .*Choose another name"):
        starters.create_bot(Path(name), "python", "")
    with pytest.raises(InputError, match=r"Windows .*Choose another name"):
        create.create_competition(Path(name))
    assert os.listdir() == []


def test_no_file_has_a_execute_permission_and_no_copy_is_reported_to_have_lost_one(tmp_path):
    source = sample_bots.save(FOLDER | {"a.exe": "MZ", "a.bat": ""}, tmp_path / "bots", "owl")
    file_hashes = contents.hash_files(contents.list_folder(source))
    assert not any(file_hash.executable for file_hash in file_hashes)
    store = mock.Mock(folder=tmp_path)
    store.plan.bots = [BotVersion("owl", "owl", contents.digest(file_hashes), ("./bin/go",), ())]
    store.files.return_value = [
        structs.replace(file_hash, executable=True) for file_hash in file_hashes
    ]
    assert (BotCopy(store, 0).problem(), BotCopy(store, 0).remark()) == (None, None)


@pytest.mark.parametrize("source", ["bot", "bot/owl.exe"])
def test_an_exe_is_a_program(source, tmp_path):
    sample_bots.save({"owl.exe": "MZ", "weights.bin": ""}, tmp_path)
    assert entry_loading.identify(tmp_path / source).run == ("./owl.exe",)


def test_a_file_that_another_program_holds_is_named(tmp_path):
    source = sample_bots.save(FOLDER | {"table.csv": "1"}, tmp_path)
    unshared = _winapi.CreateFile(
        str(source / "table.csv"), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        with pytest.raises(BrokenEntry, match=r"table\.csv.*has it open"):
            copy(source, tmp_path / "copy")
    finally:
        _winapi.CloseHandle(unshared)

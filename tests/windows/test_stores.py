"""Tests the Windows-only behaviour of runs and their folders."""

import os
import stat
from contextlib import nullcontext
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest
from helpers import unpack, write

from arena import api
from arena.common import disk
from arena.common.errors import InputError, host_error
from arena.config.loading import load_execution
from arena.store import untrusted_runs


@pytest.mark.parametrize(
    ("tag", "refused"), [(stat.IO_REPARSE_TAG_MOUNT_POINT, True), (0x9000001A, False)]
)
def test_a_junction_is_refused_and_a_file_of_onedrives_is_not(tag, refused, home, monkeypatch):
    """Wine can make neither, so the listing is made up."""
    item = SimpleNamespace(path="logs", is_symlink=lambda: False, is_file=lambda: True)
    item.stat = lambda follow_symlinks: SimpleNamespace(st_reparse_tag=tag)
    monkeypatch.setattr(untrusted_runs, "_items", lambda folder: [item])
    with pytest.raises(InputError, match="is a link") if refused else nullcontext():
        untrusted_runs.check_folder(home)


def test_a_file_that_is_held_for_a_moment_is_replaced(home):
    Timer(0.2, write("new.csv", "old").open().close).start()
    disk.write(Path("new.csv"), "new")
    assert (os.listdir(), Path("new.csv").read_text()) == (["new.csv"], "new")


def test_a_file_that_stays_open_is_named_with_the_advice_to_close_it(home):
    run = unpack("format-1-each-kind", home) / "round-robin"
    (run / "report.html").unlink(missing_ok=True)
    advice = r"\\standings.csv\)\. Close"
    with (run / "standings.csv").open(), pytest.raises(api.HostError, match=advice):
        api.report(run)
    assert (run / "report.html").exists()


def test_read_only_files_are_replaced_and_removed(home):
    for name in ("a.csv", "logs/a/output.log"):
        write(name, "old").chmod(stat.S_IREAD)
    disk.write(Path("a.csv"), "new")
    disk.remove_folder(Path("logs"))
    assert (os.listdir(), Path("a.csv").read_text()) == (["a.csv"], "new")


def test_nul_is_written_to_and_not_replaced(home):
    disk.write_user_path(Path("NUL"), b"page")
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["what?.html", "what?/game.html", "con/game.html"])
def test_a_forbidden_name_is_reported_as_forbidden(name, home):
    with pytest.raises(OSError) as caught:
        disk.write(Path(name), "page")
    assert "a name that Windows allows" in str(host_error(caught.value))


@pytest.mark.parametrize("path", ["C:/bots/a.py", "//server/share/a.py"])
def test_a_source_on_another_drive_is_stored_whole(path):
    assert disk.relative_path(Path("D:/cup"), Path(path)) == path


def test_a_mount_may_have_the_name_of_a_sandboxs_folder(home):
    assert load_execution(write("cup.yaml", "bots: [duck]\nmounts: [C:\\dev\\data]"))

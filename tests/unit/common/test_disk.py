import errno
import os
from contextlib import suppress
from pathlib import Path

import pytest

from arena.common import disk


def test_a_failed_write_leaves_the_old_file_and_no_draft(home):
    disk.write(Path("a/b.csv"), "old")
    with pytest.raises(KeyboardInterrupt), disk.replacing(Path("a/b.csv")) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (os.listdir("a"), Path("a/b.csv").read_text()) == (["b.csv"], "old")


@pytest.mark.posix
def test_only_a_path_that_the_user_named_follows_a_symlink(home):
    disk.write(Path("target"), "precious")
    for name in ("named", "in-a-run"):
        Path(name).symlink_to("target")
    disk.write(Path("in-a-run"), "figures")
    assert Path("target").read_text() == "precious"
    disk.write_user_path(Path("named"), b"page")
    assert (Path("named").is_symlink(), Path("target").read_text()) == (True, "page")


@pytest.mark.parametrize("locks_open_files", [False, True])
def test_a_locked_file_is_retried_only_where_open_files_are_locked(locks_open_files, monkeypatch):
    monkeypatch.setattr(disk, "LOCKS_OPEN_FILES", locks_open_files)
    errors = [OSError(number, "held", "new") for number in (errno.ENOTEMPTY, errno.EACCES)]

    def step():
        if errors:
            raise errors.pop()

    with suppress(PermissionError):
        disk.retry_if_locked(step)
    assert len(errors) == (0 if locks_open_files else 1)


def test_a_read_only_flag_that_blocks_removal_is_cleared(home, monkeypatch):
    monkeypatch.setattr(disk, "LOCKS_OPEN_FILES", True)
    (marked := Path("marked")).touch(0o444)

    def unlink():
        if not marked.stat().st_mode & 0o200:
            raise PermissionError(errno.EACCES, "Access is denied", "marked")
        marked.unlink()

    disk.retry_if_locked(unlink)
    assert not marked.exists()


def test_only_arenas_own_drafts_are_removed_and_only_those_asked_for(home):
    mine, other = disk.draft_path(Path("a.csv")), disk.draft_path(Path("b.csv"))
    users = [Path(".a.csv.20260101"), Path(".notes.draft"), Path("a.csv")]
    for path in (mine, other, *users):
        path.touch()
    disk.remove_drafts(Path(), name="a.csv")
    assert {*Path().iterdir()} == {other, *users}
    disk.remove_drafts(Path())
    assert {*Path().iterdir()} == {*users}


def test_a_write_that_does_not_fit_names_its_file_and_not_the_draft(home):
    with pytest.raises(OSError, match=r"a\.csv'$"), disk.replacing(Path("a.csv")):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(("code", "left"), [(errno.EXDEV, "target"), (errno.ENOSPC, "source")])
def test_a_move_copies_only_to_reach_another_drive(code, left, home, monkeypatch):
    def refuse(*paths):
        raise OSError(code, "Refused")

    disk.write(Path("source"), "whole")
    monkeypatch.setattr(os, "rename", refuse)
    with suppress(OSError):
        disk.move(Path("source"), Path("target"))
    assert (os.listdir(), Path(left).read_text()) == ([left], "whole")

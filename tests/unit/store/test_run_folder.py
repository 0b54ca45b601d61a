import errno
import os
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pytest
from helpers import write
from open_files import as_on_windows

from arena.common import disk
from arena.store import locking, run_folder

RUN = Path("cup")
EITHER_SYSTEM = pytest.mark.parametrize("system", [nullcontext, as_on_windows])


@EITHER_SYSTEM
def test_a_run_that_never_begins_leaves_nothing(system, home):
    with system(), run_folder.claim(RUN, fresh=False):
        write(RUN / "bots/a/bot.py", "").chmod(0o444)
        assert run_folder.is_running(RUN)
    assert os.listdir() == []


@EITHER_SYSTEM
@pytest.mark.parametrize("begins", [False, True])
def test_an_old_run_is_kept_as_a_backup_only_if_the_fresh_one_begins(system, begins, home):
    write(RUN / "run.sqlite", "old")
    with system(), run_folder.claim(RUN, fresh=True) as backup:
        assert (backup / "run.sqlite").read_text() == "old"
        if begins:
            write(RUN / "run.sqlite", "new")
    assert (backup.exists(), (RUN / "run.sqlite").read_text() == "new") == (begins, begins)


@pytest.mark.posix
def test_where_a_locked_folder_can_be_moved_it_is_locked_until_then(home, monkeypatch):
    write(RUN / "run.sqlite", "old")
    was_locked, real_retry = [], disk.retry_if_locked

    def recording_retry(step):
        if (RUN / "run.sqlite").exists():
            was_locked.append(run_folder.is_running(RUN))
        real_retry(step)

    monkeypatch.setattr(disk, "retry_if_locked", recording_retry)
    with run_folder.claim(RUN, fresh=True):
        assert set(was_locked) == {True}


def test_a_run_that_was_killed_early_is_still_a_run_after_checking_its_lock(home):
    write(RUN / ".arena-lock", "")
    assert (run_folder.is_running(RUN), run_folder.holds_run(RUN)) == (False, True)


@pytest.mark.parametrize(("code", "raised"), [(1, locking.NoLocks), (123, OSError)])
def test_not_every_invalid_argument_of_windows_is_a_lack_of_locks(code, raised, monkeypatch):
    def refuse(*args, **options):
        error = OSError(errno.EINVAL, "Refused")
        error.winerror = code
        raise error

    monkeypatch.setattr(locking, "FileLock", refuse)
    with pytest.raises(raised), locking.locked(Path("lock")):
        pass


def test_files_that_cannot_be_removed_do_not_block_the_next_run(home):
    with mock.patch.object(disk, "remove_folder"), run_folder.claim(RUN, fresh=False):
        write(RUN / "work/held.exe", "")
    with run_folder.claim(RUN, fresh=False):
        assert not (RUN / "work").exists()

"""Name the parts of a run's folder, lock it, and move an old run aside."""

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from arena.common import disk
from arena.common.errors import InputError
from arena.store import locking, untrusted_runs
from arena.store.plan import STORE_FILE
from arena.store.run_database import is_run

RESULTS = Path("results")
"""The default parent folder of runs."""
SITE = "site"
"""The folder in which a competition's site keeps its database and the uploads."""
BOTS = "bots"
WORK = "work"
_LOCK = ".arena-lock"
_REPORT_LOCK = ".arena-report-lock"
_REPORT_FOLDERS = ("logs/*", "feedback/*", "feedback/*/logs/*", f"{WORK}/digests")


def holds_run(folder: Path) -> bool:
    """Tell whether a folder has a run, even one that is still admitting its bots."""
    return is_run(folder) or os.path.exists(folder / _LOCK)


def is_running(folder: Path) -> bool:
    if not os.path.exists(folder / _LOCK):
        return False
    untrusted_runs.check_folder(folder)
    try:
        # Wait long enough for another process that is only making this same check.
        with locking.locked(folder / _LOCK, wait_s=0.1):
            return False
    except Timeout:
        return True
    except (OSError, locking.NoLocks):
        return False


def move_aside(path: Path) -> Path:
    """Rename a file or folder to the first free `NAME.old-N`, and return that path."""
    names = (path.with_name(f"{path.name}.old-{n}") for n in itertools.count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    disk.retry_if_locked(lambda: path.rename(aside))
    return aside


@contextmanager
def claim(folder: Path, fresh: bool) -> Iterator[Path | None]:
    """Lock the folder against other runs. Yield where `fresh` moved an old run, if it did."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder with --out.")
    existed = folder.exists()
    if existed and not holds_run(folder) and not all(map(disk.is_clutter, os.listdir(folder))):
        raise InputError(f"{folder} holds other files and no run. Choose a new folder with --out.")
    untrusted_runs.check_folder(folder)
    aside = None
    if fresh and is_run(folder):
        real = folder.resolve()
        with _locked(folder) as lock:
            _release_for_move(lock)
            aside = move_aside(real)
        real.mkdir()
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder) as lock:
        disk.remove_drafts(folder, name=STORE_FILE)
        disk.remove_drafts(folder, name=locking.PROBE)
        for cache in ("built", "choices", "written"):
            disk.remove_drafts(folder / WORK / cache)
        if not is_run(folder):
            _remove_copies(folder)
        try:
            yield aside
        finally:
            # If a copy can't be removed, keep the lock file, so the next run recognises the folder.
            if not is_run(folder) and _remove_copies(folder):
                _release_for_move(lock)
                with suppress(OSError):
                    disk.remove(folder / _LOCK)
                    real = folder.resolve()
                    # Windows can't rename a folder over another, even over an empty one.
                    if aside or not existed:
                        disk.retry_if_locked(real.rmdir)
                    if aside:
                        disk.retry_if_locked(lambda: aside.rename(real))


@contextmanager
def lock_output_files(folder: Path) -> Iterator[None]:
    """Lock a run's output files, so that the last writer is the one that saw the most games."""
    with ExitStack() as held:
        if is_run(folder):
            untrusted_runs.check_folder(folder)
            # Continue without locks: no run can play on such a drive, so the games can't change.
            with suppress(locking.NoLocks):
                held.enter_context(locking.locked(folder / _REPORT_LOCK))
                for each in (folder, *(p for part in _REPORT_FOLDERS for p in folder.glob(part))):
                    disk.remove_drafts(each)
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[ExitStack]:
    with ExitStack() as held:
        try:
            # Wait long enough for another process that is only in `is_running`.
            held.enter_context(locking.locked(folder / _LOCK, wait_s=0.5))
        except Timeout:
            raise InputError(
                f"Another arena is already running in {folder}. Wait for it, or choose another "
                "folder with --out."
            ) from None
        if not locking.has_database_locks(folder):
            raise locking.NoLocks(folder)
        yield held


def _release_for_move(lock: ExitStack) -> None:
    """Release the lock early on systems where it keeps its own file or folder from being moved.

    That is safe on those systems, since a process that locks it meanwhile blocks the move too.
    """
    if disk.LOCKS_OPEN_FILES:
        lock.close()


def _remove_copies(folder: Path) -> bool:
    """Remove the copies made for a run that never began. Return whether all are gone."""
    copies = folder / BOTS, folder / WORK
    for each in copies:
        with suppress(OSError):
            disk.remove_folder(each)
    return not any(map(os.path.lexists, copies))

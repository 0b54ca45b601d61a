"""A run's folder: claiming it, moving an old run aside, and naming what lies in it."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from arena.disk import is_clutter
from arena.errors import InputError
from arena.store import received
from arena.store.database import is_run

RESULTS = Path("results")
"""Where runs go, unless they are sent elsewhere."""
BOTS = "bots"
WORK = "work"
_LOCK = ".arena-lock"
_REPORT_LOCK = ".arena-report-lock"


def holds_run(folder: Path) -> bool:
    """True too of a run that is still admitting its bots."""
    return is_run(folder) or os.path.exists(folder / _LOCK)


def is_running(folder: Path) -> bool:
    if not os.path.exists(folder / _LOCK):
        return False
    received.check_folder(folder)
    try:
        # Long enough to outwait somebody else who only looks.
        with _lock_of(folder).acquire(timeout=0.1):
            return False
    except Timeout:
        return True
    except OSError:
        return False


def move_aside(path: Path) -> Path:
    """Renames a file or folder to the first free `NAME.old-N`, and returns that."""
    names = (path.with_name(f"{path.name}.old-{n}") for n in itertools.count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


@contextmanager
def claimed(folder: Path, fresh: bool) -> Iterator[Path | None]:
    """Holds the folder against other runs. Yields where `fresh` has moved an old run, if it did."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder with --out.")
    existed = folder.exists()
    if existed and not holds_run(folder) and not all(map(is_clutter, os.listdir(folder))):
        raise InputError(f"{folder} holds other files and no run. Choose a new folder with --out.")
    received.check_folder(folder)
    aside = None
    if fresh and is_run(folder):
        real = folder.resolve()
        with _locked(folder):
            aside = move_aside(real)
        real.mkdir()
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        if not is_run(folder):
            _clear(folder)
        try:
            yield aside
        finally:
            if not is_run(folder):
                _clear(folder)
                (folder / _LOCK).unlink(missing_ok=True)
                with suppress(OSError):
                    if aside:
                        aside.replace(folder.resolve())
                    elif not existed:
                        folder.rmdir()


def reporting(folder: Path) -> AbstractContextManager[object]:
    """Waits for whoever is writing this run's files, so that the last writer saw the most games."""
    if not is_run(folder):
        return nullcontext()
    received.check_folder(folder)
    return FileLock(folder / _REPORT_LOCK)


def _lock_of(folder: Path) -> FileLock:
    # The file also marks the folder as a run's, so its mere presence must not count as a lock.
    return FileLock(folder / _LOCK, fallback_to_soft=False)


def _locked(folder: Path) -> AbstractContextManager[object]:
    try:
        # Long enough to outwait somebody who only looks whether the run is going on.
        return _lock_of(folder).acquire(timeout=0.5)
    except Timeout:
        raise InputError(
            f"Another arena is already running in {folder}. Wait for it, or choose another "
            "folder with --out."
        ) from None


def _clear(folder: Path) -> None:
    """Removes the copies made for a run that never began."""
    for name in (BOTS, WORK):
        shutil.rmtree(folder / name, ignore_errors=True)

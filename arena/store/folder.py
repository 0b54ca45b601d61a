"""A run's folder: claiming it, moving an old run aside, and naming what lies in it."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from arena.disk import is_clutter
from arena.errors import InputError
from arena.store import drive, received
from arena.store.database import is_run

RESULTS = Path("results")
"""Where runs go, unless they are sent elsewhere."""
SITE = "site"
"""Where a competition's site keeps its books and the uploads."""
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
        with drive.locked(folder / _LOCK, wait_s=0.1):
            return False
    except Timeout:
        return True
    except (OSError, drive.NoLocks):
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


@contextmanager
def reporting(folder: Path) -> Iterator[None]:
    """Waits for whoever is writing this run's files, so that the last writer saw the most games."""
    with ExitStack() as held:
        if is_run(folder):
            received.check_folder(folder)
            # No run goes on where there are no locks, so all writers see the same games.
            with suppress(drive.NoLocks):
                held.enter_context(drive.locked(folder / _REPORT_LOCK))
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as held:
        try:
            # Long enough to outwait somebody who only looks whether the run is going on.
            held.enter_context(drive.locked(folder / _LOCK, wait_s=0.5))
        except Timeout:
            raise InputError(
                f"Another arena is already running in {folder}. Wait for it, or choose another "
                "folder with --out."
            ) from None
        if not drive.has_database_locks(folder):
            raise drive.NoLocks(folder)
        yield


def _clear(folder: Path) -> None:
    """Removes the copies made for a run that never began."""
    for name in (BOTS, WORK):
        shutil.rmtree(folder / name, ignore_errors=True)

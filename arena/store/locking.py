"""Locks and SQLite connections on any drive. A network drive may lack locks or shared memory.

With no shared memory, a run is stored through a rollback journal. With no locks it can't be
played, since nothing would keep two writers apart, but one that is at rest can be read.
"""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from arena.common import disk
from arena.common.errors import HostError
from arena.common.limits import MB

PROBE = "probe"
"""`has_database_locks` makes a draft of this name for a moment."""
_WAIT_S = 60
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)
# INVALID_FUNCTION and NOT_SUPPORTED. Python gives EINVAL for many other codes of Windows's too.
_NO_LOCKS_ON_WINDOWS = (1, 50)
# SQLite reports ENOLCK as if somebody held the lock.
_LOCK_FAILURES = ("SQLITE_BUSY", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK")
_NO_SHARED_MEMORY = "SQLITE_IOERR_SHM"
_GO_LOCAL = "Use a local disk: copy the run there if it has begun, and play it with `--out FOLDER`."


class NoLocks(HostError):
    def __init__(self, folder: Path, remedy: str = _GO_LOCAL) -> None:
        super().__init__(
            f"{folder} is on a drive that can't lock files, as some network drives can't. {remedy}"
        )


@contextmanager
def locked(file: Path, wait_s: float = -1, remedy: str = _GO_LOCAL) -> Iterator[None]:
    """Raises NoLocks, or filelock's Timeout. The file stays, and alone it is no lock."""
    with ExitStack() as held:
        try:
            held.enter_context(
                FileLock(file, timeout=wait_s, fallback_to_soft=False, preserve_lock_file=True)
            )
        except OSError as error:
            code = getattr(error, "winerror", None)
            if code in _NO_LOCKS_ON_WINDOWS if code else error.errno in _NO_LOCKS:
                raise NoLocks(file.parent, remedy) from None
            raise
        yield


def has_database_locks(folder: Path) -> bool:
    """They are of another kind than `locked` takes. Tries a file that nobody else would lock."""
    with ExitStack() as held:
        file = folder / "games.csv"
        with suppress(OSError):
            probe = disk.draft_path(folder / PROBE)
            probe.touch(exist_ok=False)
            held.callback(disk.remove, file := probe)
        return _can_lock(file, "mode=ro")


def connect(path: Path, write: bool) -> sqlite3.Connection:
    # Even a reader may have to roll back what a killed writer left.
    mode = "mode=rw" if write or os.access(path, os.W_OK) else "mode=ro"
    if not _can_lock(path, mode) and not has_database_locks(path.parent):
        if write or any(os.path.exists(f"{path}-{part}") for part in ("wal", "journal")):
            raise NoLocks(path.parent)
        return _opened(path, "immutable=1")
    try:
        wal = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
        return _opened(path, mode, wal if write else "")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(_NO_SHARED_MEMORY) or mode == "mode=ro":
            raise
    # A connection that has the file to itself can leave WAL mode with no shared memory.
    alone = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE"
    with closing(_opened(path, mode, alone)):
        Path(f"{path}-shm").unlink(missing_ok=True)
    return _opened(path, mode)


def uri(path: Path, how: str) -> str:
    """With every separator escaped, since SQLite refuses the server that `as_uri` would name."""
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?{how}"


def failure(path: Path, error: Exception) -> HostError | None:
    """What this error of SQLite's says of the machine. None if the file itself is at fault."""
    name = getattr(error, "sqlite_errorname", "")
    maybe_full = name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
    if name == "SQLITE_FULL" or (maybe_full and _is_full(path.parent)):
        return HostError(
            f"Can't write {path}: the disk is full. Free some space, then run the same command "
            "again."
        )
    if name.startswith(("SQLITE_IOERR", "SQLITE_PROTOCOL")):
        return HostError(
            f"Can't use {path}: its drive refused ({name}). That may be a network drive, a disk "
            f"that is failing, or a quota. {_GO_LOCAL}"
        )
    if name.startswith("SQLITE_BUSY"):
        return HostError(
            f"Can't use {path}: it stayed locked. Close other programs that have the file open, "
            f"then run the same command again. If it is on a network drive, that may be why. "
            f"{_GO_LOCAL}"
        )
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
        return HostError(
            f"Can't use {path}: {error}. Check the folder's permissions and the disk's free space."
        )
    return None


def _opened(path: Path, how: str, set_up: str = "", wait_s: float = _WAIT_S) -> sqlite3.Connection:
    database = sqlite3.connect(uri(path, how), uri=True, timeout=wait_s)
    try:
        # Locks and shared memory are first asked for by a read.
        database.executescript(f"{set_up}; PRAGMA user_version")
    except BaseException:
        database.close()
        raise
    return database


def _can_lock(path: Path, mode: str) -> bool:
    try:
        _opened(path, mode, wait_s=0).close()
    except sqlite3.Error as error:
        return not error.sqlite_errorname.startswith(_LOCK_FAILURES)
    return True


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        # Some network drives give no size at all.
        return usage.total > 0 and usage.free < MB
    return False

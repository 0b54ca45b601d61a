"""Lock files and open SQLite databases, even on a drive without locks or shared memory.

With no shared memory, a run is stored through a rollback journal. With no locks it can't be
played, since nothing would keep two writers apart, but one that nobody is writing can be read.
"""

import errno
import functools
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
"""The name of the temporary file that `has_database_locks` makes."""
_WAIT_S = 60
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)
# INVALID_FUNCTION and NOT_SUPPORTED. Python gives EINVAL for many other codes of Windows's too.
_NO_LOCKS_ON_WINDOWS = (1, 50)
# SQLite reports ENOLCK as if somebody held the lock.
_LOCK_FAILURES = ("SQLITE_BUSY", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK")
_NO_SHARED_MEMORY = "SQLITE_IOERR_SHM"
_USE_LOCAL_DISK = (
    "Use a local disk: copy the run there if it has begun, and play it with `--out FOLDER`."
)


class NoLocks(HostError):
    def __init__(self, folder: Path, remedy: str = _USE_LOCAL_DISK) -> None:
        super().__init__(
            f"{folder} is on a drive that can't lock files, as some network drives can't. {remedy}"
        )


@contextmanager
def locked(file: Path, wait_s: float = -1, remedy: str = _USE_LOCAL_DISK) -> Iterator[None]:
    """Lock a file, or raise NoLocks or filelock's Timeout. The unlocked file is left on disk."""
    with ExitStack() as held:
        try:
            lock = FileLock(file, timeout=wait_s, fallback_to_soft=False, preserve_lock_file=True)
            held.enter_context(lock)
        except OSError as error:
            code = getattr(error, "winerror", None)
            if code in _NO_LOCKS_ON_WINDOWS if code else error.errno in _NO_LOCKS:
                raise NoLocks(file.parent, remedy) from None
            raise
        yield


def has_database_locks(folder: Path) -> bool:
    """Test SQLite's locks, which differ from those of `locked`, on a file that nobody locks."""
    with ExitStack() as held:
        file = folder / "games.csv"
        with suppress(OSError):
            probe = disk.draft_path(folder / PROBE)
            probe.touch(exist_ok=False)
            held.callback(disk.remove, file := probe)
        return _can_lock(file, "mode=ro")


@functools.cache
def lacks_locks(path: Path) -> bool:
    """Tell whether a database is on a drive where SQLite can't lock it."""
    return not _can_lock(path, "mode=rw") and not has_database_locks(path.parent)


def connect(path: Path, write: bool) -> sqlite3.Connection:
    # Open for writing if possible: a reader may have to roll back a killed writer's transaction.
    mode = "mode=rw" if write or os.access(path, os.W_OK) else "mode=ro"
    if not _can_lock(path, mode) and not has_database_locks(path.parent):
        if write or any(os.path.exists(f"{path}-{part}") for part in ("wal", "journal")):
            raise NoLocks(path.parent)
        return _open(path, "immutable=1")
    try:
        wal = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
        return _open(path, mode, wal if write else "")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(_NO_SHARED_MEMORY) or mode == "mode=ro":
            raise
    # A connection that has the file to itself can leave WAL mode with no shared memory.
    exclusive = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE"
    with closing(_open(path, mode, exclusive)):
        Path(f"{path}-shm").unlink(missing_ok=True)
    return _open(path, mode)


def uri(path: Path, query: str) -> str:
    """Build a file URI. Separators are escaped, as SQLite refuses the host that `as_uri` names."""
    return f"file:{quote(os.fsencode(path.absolute()), safe='')}?{query}"


def explain_error(path: Path, error: Exception) -> HostError | None:
    """Explain an SQLite error that the machine caused. Return None if the file is the cause."""
    name = getattr(error, "sqlite_errorname", "")
    maybe_full = name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
    if name == "SQLITE_FULL" or (maybe_full and _is_full(path.parent)):
        advice = "Free some space, then run the same command again."
        return HostError(f"Can't write {path}: the disk is full. {advice}")
    if name.startswith(("SQLITE_IOERR", "SQLITE_PROTOCOL")):
        return HostError(
            f"Can't use {path}: its drive refused ({name}). That may be a network drive, a disk "
            f"that is failing, or a quota. {_USE_LOCAL_DISK}"
        )
    if name.startswith("SQLITE_BUSY"):
        return HostError(
            f"Can't use {path}: it stayed locked. Close other programs that have the file open, "
            f"then run the same command again. If it is on a network drive, that may be why. "
            f"{_USE_LOCAL_DISK}"
        )
    if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
        advice = "Check the folder's permissions and the disk's free space."
        return HostError(f"Can't use {path}: {error}. {advice}")
    return None


def _open(path: Path, query: str, set_up: str = "", wait_s: float = _WAIT_S) -> sqlite3.Connection:
    database = sqlite3.connect(uri(path, query), uri=True, timeout=wait_s)
    try:
        # Force a read, since SQLite requests locks and shared memory only at the first read.
        database.executescript(f"{set_up}; PRAGMA user_version")
    except BaseException:
        database.close()
        raise
    return database


def _can_lock(path: Path, mode: str) -> bool:
    try:
        _open(path, mode, wait_s=0).close()
    except sqlite3.Error as error:
        return not error.sqlite_errorname.startswith(_LOCK_FAILURES)
    return True


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        # Some network drives give no size at all.
        return usage.total > 0 and usage.free < MB
    return False

"""Check this user's ownership and privileges, and raise the open-file limit, on POSIX."""

import os
import resource
import stat
import sys
from contextlib import suppress
from pathlib import Path

from arena.common.errors import HostError

_MIN_OPEN_FILES = 128
_TARGET_OPEN_FILES = 8192


def is_own_file(path: Path) -> bool:
    return path.lstat().st_uid == os.getuid()


def reset_modes(folder: Path, owner: int | None) -> None:
    """Recursively set modes to 755 or 644, and the owner if given. Never follow a symlink."""
    paths = [str(folder)]
    for path in paths:
        with suppress(OSError):
            if owner is not None:
                os.chown(path, owner, owner, follow_symlinks=False)
            mode = os.lstat(path).st_mode
            if not stat.S_ISLNK(mode):
                os.chmod(path, 0o755 if stat.S_ISDIR(mode) or mode & 0o100 else 0o644)
            if stat.S_ISDIR(mode):
                paths += (os.path.join(path, name) for name in os.listdir(path))


def is_root() -> bool:
    """Return True for real root. A rootless container's root is an ordinary user to the kernel."""
    return os.geteuid() == 0 and (sys.platform != "linux" or os.stat("/proc/sys").st_uid == 0)


def raise_fd_limit() -> int:
    """Raise the soft limit on open files, and return it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    target = _TARGET_OPEN_FILES if hard < 0 else min(hard, _TARGET_OPEN_FILES)
    if 0 <= soft < target:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard))
            soft = target
    if 0 <= soft < _MIN_OPEN_FILES:
        raise HostError(
            f"This shell allows only {soft} open files, and arena needs {_MIN_OPEN_FILES}. "
            "Run the same command where `ulimit -n` is higher."
        )
    return soft if soft > 0 else target

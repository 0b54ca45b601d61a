"""What this user owns, and may use."""

import os
import resource
import stat
import sys
from contextlib import suppress
from pathlib import Path

from arena.common.errors import HostError

_FEWEST_DESCRIPTORS = 128
_ENOUGH_DESCRIPTORS = 8192


def is_mine(path: Path) -> bool:
    return path.lstat().st_uid == os.getuid()


def make_plain(folder: Path, owner: int | None) -> None:
    """Gives everything plain modes and, under root, this owner. Never follows a link."""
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
    """Not the root of a rootless container, who is an ordinary user to the kernel."""
    return os.geteuid() == 0 and (sys.platform != "linux" or os.stat("/proc/sys").st_uid == 0)


def claim_descriptors() -> int:
    """Raises the soft limit on open files, and returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH_DESCRIPTORS if hard < 0 else min(hard, _ENOUGH_DESCRIPTORS)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    if 0 <= soft < _FEWEST_DESCRIPTORS:
        raise HostError(
            f"This shell allows only {soft} open files, and arena needs {_FEWEST_DESCRIPTORS}. "
            "Run the same command where `ulimit -n` is higher."
        )
    return soft if soft > 0 else wanted

"""Measure and remove folders that an untrusted program writes to."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

_BLOCK_BYTES = 4096
_MAX_DEPTH = 64
_REMOVAL_TIMEOUT_S = 3


class DiskUsage(NamedTuple):
    size: int
    """The bytes in the files, including any space that is allocated beyond their ends."""
    file_count: int
    """The number of files and folders."""


_UNLIMITED = DiskUsage(sys.maxsize, sys.maxsize)


def measure(folder: str, threshold: DiskUsage = _UNLIMITED) -> DiskUsage:
    """Count the bytes and the entries in a folder, stopping once either exceeds `threshold`.

    A folder that is unreadable or nested too deeply could contain anything, so its size is maximal.
    """
    size = file_count = 0
    pending = [(folder, 0)]
    for path, depth in pending:
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    file_count += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append((entry.path, depth + 1))
                    else:
                        with suppress(FileNotFoundError):
                            size += file_bytes(entry.stat(follow_symlinks=False))
                    if depth > _MAX_DEPTH:
                        return DiskUsage(sys.maxsize, file_count)
                    if size > threshold.size or file_count > threshold.file_count:
                        return DiskUsage(size, file_count)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return DiskUsage(sys.maxsize, file_count)
    return DiskUsage(size, file_count)


def file_bytes(file: os.stat_result) -> int:
    """Return a file's allocated size, or its length if larger: block counts can lag behind."""
    return max(file.st_size, 512 * getattr(file, "st_blocks", 0) - _BLOCK_BYTES)


def can_run_programs(folder: str) -> bool:
    return sys.platform == "win32" or not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)


def remove_tree(folder: str) -> None:
    """Remove a folder whatever its modes and its depth, which `shutil.rmtree` can't do."""
    try:
        os.rmdir(folder)
    except FileNotFoundError:
        pass
    except OSError:
        _remove_by_force(folder)


if sys.platform == "win32":

    def _remove_by_force(folder: str) -> None:
        """Retry the removal for a while, since Windows won't delete read-only or open files."""

        def make_writable(function: object, path: str, error: object) -> None:
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)

        deadline = time.monotonic() + _REMOVAL_TIMEOUT_S
        shutil.rmtree(folder, onerror=make_writable)
        while os.path.lexists(folder) and time.monotonic() < deadline:
            time.sleep(0.02)
            shutil.rmtree(folder, onerror=make_writable)

else:

    def _remove_by_force(folder: str) -> None:
        script = 'rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }'
        environment = {"PATH": f"/usr/bin:/bin:{os.environ.get('PATH', '')}"}
        subprocess.run(["/bin/sh", "-c", script, folder], env=environment, capture_output=True)

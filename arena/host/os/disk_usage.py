"""Measuring and removing a folder that a stranger's program writes to."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

_BLOCK_BYTES = 4096
_MOST_LEVELS = 64
_REMOVAL_S = 3


class Census(NamedTuple):
    size: int
    """Of the files, with any space that they hold beyond their ends."""
    names: int


_EVERYTHING = Census(sys.maxsize, sys.maxsize)


def census(folder: str, enough: Census = _EVERYTHING) -> Census:
    """It stops counting once either figure is beyond `enough`.

    A folder that can't be listed, or lies too deep, could hold anything, and counts as too much.
    """
    size = names = 0
    waiting = [(folder, 0)]
    for path, level in waiting:
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    names += 1
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, level + 1))
                    else:
                        with suppress(FileNotFoundError):
                            size += size_of(entry.stat(follow_symlinks=False))
                    if size > enough.size or names > enough.names or level > _MOST_LEVELS:
                        return Census(sys.maxsize if level > _MOST_LEVELS else size, names)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return Census(sys.maxsize, names)
    return Census(size, names)


def size_of(file: os.stat_result) -> int:
    """Its length too, since some file systems count a file's blocks only seconds later."""
    return max(file.st_size, 512 * getattr(file, "st_blocks", 0) - _BLOCK_BYTES)


def remove_tree(folder: str) -> None:
    """Whatever its modes and its depth, which shutil's removal can't say."""
    try:
        os.rmdir(folder)
    except FileNotFoundError:
        pass
    except OSError:
        _remove_by_force(folder)


if sys.platform == "win32":

    def _remove_by_force(folder: str) -> None:
        """A file stays while it is read-only, and while a process that is dying has it open."""

        def unlock(function: object, path: str, error: object) -> None:
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)

        deadline = time.monotonic() + _REMOVAL_S
        shutil.rmtree(folder, onerror=unlock)
        while os.path.lexists(folder) and time.monotonic() < deadline:
            time.sleep(0.02)
            shutil.rmtree(folder, onerror=unlock)

    def can_run_programs(folder: str) -> bool:
        return True

else:

    def _remove_by_force(folder: str) -> None:
        script = 'rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }'
        environment = {"PATH": f"/usr/bin:/bin:{os.environ.get('PATH', '')}"}
        subprocess.run(["/bin/sh", "-c", script, folder], env=environment, capture_output=True)

    def can_run_programs(folder: str) -> bool:
        return not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)

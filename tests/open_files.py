"""Enforces Windows's rule that an open file can be neither renamed nor deleted."""

import os
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import psutil

from arena.common import disk

_violation_lists = []


@contextmanager
def as_on_windows():
    """Record each violation and fail on exit, since arena ignores some such errors.

    On Windows itself this does nothing.
    """
    if sys.platform == "win32":
        yield
        return
    _install_hook()
    _violation_lists.append(violations := [])
    try:
        with mock.patch.object(disk, "LOCKS_OPEN_FILES", True):
            yield
    finally:
        _violation_lists.pop()
    assert violations == []


@cache
def _install_hook():
    sys.addaudithook(_audit)


def _audit(event, args):
    if not _violation_lists or event not in ("os.rename", "os.remove", "os.rmdir", "shutil.rmtree"):
        return
    paths = [Path(os.path.realpath(arg)) for arg in args[: 1 + (event == "os.rename")]]
    for file in psutil.Process().open_files():
        if any(map(Path(file.path).is_relative_to, paths)):
            _violation_lists[-1].append(f"{event} while {file.path} is open")
    if event == "os.rename" and paths[1].is_dir():
        _violation_lists[-1].append(f"{event} onto the folder {paths[1]}")

"""Holds this process to Windows's rule that what is open can be neither renamed nor deleted."""

import os
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import psutil

from arena.common import disk

_watches = []


@contextmanager
def as_on_windows():
    """Fails at its end, since arena passes over some refusals. Windows itself needs no watch."""
    if sys.platform == "win32":
        yield
        return
    _listen()
    _watches.append(breaches := [])
    try:
        with mock.patch.object(disk, "LOCKS_OPEN_FILES", True):
            yield
    finally:
        _watches.pop()
    assert breaches == []


@cache
def _listen():
    sys.addaudithook(_hear)


def _hear(event, words):
    if not _watches or event not in ("os.rename", "os.remove", "os.rmdir", "shutil.rmtree"):
        return
    paths = [Path(os.path.realpath(word)) for word in words[: 1 + (event == "os.rename")]]
    for file in psutil.Process().open_files():
        if any(map(Path(file.path).is_relative_to, paths)):
            _watches[-1].append(f"{event} while {file.path} is open")
    if event == "os.rename" and paths[1].is_dir():
        _watches[-1].append(f"{event} onto the folder {paths[1]}")

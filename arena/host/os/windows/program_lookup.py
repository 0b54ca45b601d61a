"""Resolve a command to a program on Windows, where the extension marks a file as runnable."""

import os
import re
from contextlib import suppress
from pathlib import Path

_SUFFIXES = (".exe", ".com", ".cmd", ".bat")
_INTERPRETER = re.compile(rb"(?:\xef\xbb\xbf)?#! *(?:\S*/env +)?(?:\S*/)?([\w+-]+)")


def is_executable(path: Path) -> bool:
    """Return True, since Windows has no executable bit."""
    return True


def find_program(name: str, folder: str, path_variable: str) -> list[str]:
    """Return the argv that starts a program (itself, or an interpreter and a script), or [].

    Windows' own lookup would search arena's current folder and arena's PATH instead.
    """
    for parent in [folder] if os.path.dirname(name) else path_variable.split(os.pathsep):
        path = os.path.normpath(os.path.join(parent, name))
        header = _read_header(path)
        if header.startswith(b"MZ") or (header and path.lower().endswith(_SUFFIXES[2:])):
            return [path]
        for suffix in _SUFFIXES:
            if os.path.lexists(path + suffix):
                return [path + suffix]
        if (shebang := _INTERPRETER.match(header)) and "/" in name:
            # Use `python`: on Windows, `python3` is a stub that only offers to install Python.
            interpreter = re.sub(r"^python\d*$", "python", shebang[1].decode())
            argv = find_program(interpreter, folder, path_variable)
            return argv and [*argv, path]
    return []


def is_damaged(path: str) -> bool:
    """Return True for a broken .exe, which Windows would treat as DOS code, showing a dialog."""
    with suppress(OSError), open(path, "rb") as file:
        if (header := file.read(64)).startswith(b"MZ"):
            file.seek(int.from_bytes(header[60:], "little"))
            return file.read(4) != b"PE\0\0"
    return False


def _read_header(path: str) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(200)
    # A program from the Microsoft Store is a kind of link, which can be started but not opened.
    return b"MZ" if path.lower().endswith(".exe") and os.path.lexists(path) else b""

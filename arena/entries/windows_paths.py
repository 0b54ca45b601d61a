"""Detect file names that other systems allow and Windows does not."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import DEVICE, one_line

WINDOWS = sys.platform == "win32"

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]')


def name_problem(name: str) -> str:
    """Return why Windows does not allow this name for a file or folder, or "" if it does."""
    if match := _FORBIDDEN.search(name):
        return f"Windows allows no `{one_line(match[0])}` in a name"
    if match := DEVICE.match(name):
        return f"Windows keeps the name `{match[0]}` for a device"
    if name.endswith((".", " ")) and name not in (".", ".."):
        return "Windows allows no dot or space at the end of a name"
    return ""


def find_problems(paths: Iterable[str]) -> Iterator[str]:
    """Yield each reason why these files can't exist on Windows, with its fix."""
    spellings: dict[str, str] = {}
    for path in paths:
        parts = path.split("/")
        for depth, name in enumerate(parts, 1):
            prefix = "/".join(parts[:depth])
            if reason := name_problem(name):
                yield f"{reason}. Rename {one_line(prefix)}."
            elif (other := spellings.setdefault(prefix.lower(), prefix)) != prefix:
                both = f"{one_line(other)} and {one_line(prefix)}"
                yield f"Windows takes {both} for one. Rename either."


def check_creatable(path: Path) -> None:
    """Raise InputError if this system can't create a path that the user asked for."""
    for name in path.parts[bool(path.anchor) :]:
        if WINDOWS and (reason := name_problem(name)):
            raise InputError(f"Can't make {one_line(str(path))}: {reason}. Choose another name.")

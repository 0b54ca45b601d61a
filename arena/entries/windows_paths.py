"""What Windows can't have among an entry's files, although other systems can."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import DEVICE, one_line

WINDOWS = sys.platform == "win32"

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]')


def objection(name: str) -> str:
    """Why Windows allows no file or folder this name, if it does not."""
    if found := _FORBIDDEN.search(name):
        return f"Windows allows no `{one_line(found[0])}` in a name"
    if found := DEVICE.match(name):
        return f"Windows keeps the name `{found[0]}` for a device"
    if name.endswith((".", " ")) and name not in (".", ".."):
        return "Windows allows no dot or space at the end of a name"
    return ""


def obstacles(paths: Iterable[str]) -> Iterator[str]:
    """What keeps these files off Windows, each with its fix."""
    spellings: dict[str, str] = {}
    for path in paths:
        parts = path.split("/")
        for depth, name in enumerate(parts, 1):
            own = "/".join(parts[:depth])
            if why := objection(name):
                yield f"{why}. Rename {one_line(own)}."
            elif (other := spellings.setdefault(own.lower(), own)) != own:
                yield f"Windows takes {one_line(other)} and {one_line(own)} for one. Rename either."


def is_local_program(name: str) -> bool:
    """A program for Windows is one only there."""
    return WINDOWS and name.lower().endswith(".exe")


def require_possible(path: Path) -> None:
    """Of a path that the user has asked arena to make on this system."""
    for name in path.parts[bool(path.anchor) :]:
        if WINDOWS and (why := objection(name)):
            raise InputError(f"Can't make {one_line(str(path))}: {why}. Choose another name.")

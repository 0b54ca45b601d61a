"""Resolve a command to a program on POSIX, where the executable bit marks a file as runnable."""

import os
import shutil
from pathlib import Path


def is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100)


def find_program(name: str, folder: str, path_variable: str) -> list[str]:
    """Return the argv that starts a program, or []. A path outside `folder` is left unchecked."""
    if "/" not in name:
        return [name] if shutil.which(name, path=path_variable) else []
    path = Path(folder, name)
    outside = not Path(os.path.normpath(path)).is_relative_to(folder)
    return [name] if outside or (os.path.isfile(path) and is_executable(path)) else []

"""Tells what may be an entry from what merely lies beside one."""

import os
from pathlib import Path, PurePath

from arena.disk import is_clutter
from arena.entries import builtin, contents, languages
from arena.errors import did_you_mean
from arena.text import one_line

_READING_MATTER = (".md", ".txt", ".rst", ".pdf", ".html", ".pyc", ".log", ".csv", ".png", ".jpg")


def is_aside(path: PurePath, is_folder: bool) -> bool:
    """True of what can be passed over in silence."""
    name = path.name.lower()
    if is_clutter(path.name) or name.startswith(".") or name.endswith("~"):
        return True
    # Notepad saves bot.py as bot.py.txt.
    return not (is_folder or languages.of_script(path.stem)) and (
        name.endswith(_READING_MATTER) or name in ("readme", "license", "__init__.py")
    )


def is_entry(path: Path) -> bool:
    """True of what has the form of a bot, whether or not it works."""
    try:
        if path.is_dir():
            return any(name.lower() in contents.MANIFESTS for name in os.listdir(path))
        if languages.of_script(path.name) or path.suffix.lower() == ".zip":
            return True
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return contents.is_program(file.read(4))
    except PermissionError:
        return True


def not_found(text: str, base: Path) -> str:
    folder, _ = os.path.split(text.replace("\\", "/"))
    try:
        beside = [os.path.join(folder, name) for name in os.listdir(base / folder)[:1000]]
    except OSError:
        beside = []
    nearest = one_line(did_you_mean(text, [*beside, *builtin.NAMES]))
    return f"`{one_line(text)}` is no file, folder or built-in bot." + (
        nearest or f" The built-in bots are {', '.join(builtin.NAMES)}."
    )

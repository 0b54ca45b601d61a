"""Starter bots. Nothing that exists is overwritten."""

import json
import os
import re
from pathlib import Path

from arena.disk import is_clutter
from arena.entries import contents, languages, portability
from arena.entries.entry import name_problem, tidy_name
from arena.errors import InputError
from arena.text import one_line

TEMPLATES = Path(__file__).with_name("templates")


def bot(path: Path, word: str, author: str) -> Path:
    """Returns the file to improve."""
    language = languages.called(word)
    portability.require_possible(path)
    name = tidy_name(Path(os.path.abspath(path)).name)
    if problem := name_problem(name):
        raise InputError(f"The folder gives the bot its name, and {problem}")
    write_all(path, texts_of(language, name, author))
    return path / language.main_file


def texts_of(language: languages.Language, name: str, author: str) -> dict[str, str]:
    """By path."""
    members = contents.sound(contents.walk(TEMPLATES / language.name, lambda p: is_clutter(p.name)))
    files = {member.path: member for member in members}
    # git on Windows may have changed the templates' line ends.
    texts = {member.path: member.head().decode().replace("\r\n", "\n") for member in members}
    if "test_bot.py" in texts:
        # pytest refuses two files of one name, and a folder often holds several bots.
        texts[f"test_{re.sub(r'[^a-z0-9]+', '_', name.lower())}.py"] = texts.pop("test_bot.py")
    signed = f"author: {quoted(one_line(author))}" if author else "# author: your name or team"
    manifest = language.manifest([*language.projects(files), language.main_file][0], files)
    build = f"build: {' '.join(manifest.build)}\n" if manifest.build else ""
    run = " ".join(manifest.run)
    return texts | {"bot.yaml": f"name: {quoted(name)}\n{signed}\n{build}run: {run}\n"}


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def write_all(path: Path, texts: dict[str, str]) -> None:
    for part in (path, *path.parents):
        if os.path.lexists(part) and not part.is_dir():
            raise InputError(f"{part} is a file. Choose a name for a new folder.")
    for name in texts:
        if os.path.lexists(path / name):
            raise InputError(f"{path / name} exists already. Choose a new folder.")
    for name, text in texts.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text.encode())

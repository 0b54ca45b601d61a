"""Fills new folders from the templates. Nothing that exists is overwritten."""

import json
import os
from pathlib import Path

from arena.config import manifests
from arena.errors import InputError, did_you_mean
from arena.text import one_line

LANGUAGES = {"python": "bot.py", "javascript": "bot.js", "c": "bot.c", "java": "Bot.java"}
"""With the file to improve."""
_NICKNAMES = {"py": "python", "python3": "python", "js": "javascript", "node": "javascript"}
TEMPLATES = Path(__file__).with_name("templates")


def bot(path: Path, language: str, author: str) -> Path:
    """Returns the file to improve."""
    language = _NICKNAMES.get(language.lower(), language.lower())
    if language not in LANGUAGES:
        hint = did_you_mean(language, LANGUAGES)
        raise InputError(f"--lang must be python, javascript, c or java.{hint}")
    name = manifests.tidy_name(Path(os.path.abspath(path)).name)
    if problem := manifests.name_problem(name):
        raise InputError(f"The folder gives the bot its name, and {problem}")
    texts = {
        source.name: source.read_text(encoding="utf-8")
        for source in (TEMPLATES / language).iterdir()
        if source.is_file()
    }
    signed = f"author: {quoted(one_line(author))}" if author else "# author: your name or team"
    texts["bot.yaml"] = f"name: {quoted(name)}\n{signed}\n{texts['bot.yaml']}"
    write_all(path, texts)
    return path / LANGUAGES[language]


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
        (path / name).write_text(text, encoding="utf-8")

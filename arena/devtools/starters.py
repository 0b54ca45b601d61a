"""Write starter bots from templates, and never overwrite a file."""

import json
import os
import re
from pathlib import Path

from arena.common.disk import is_clutter, remove_drafts, write
from arena.common.errors import InputError
from arena.common.text import one_line
from arena.entries import contents, languages, windows_paths
from arena.entries.entry import name_problem, tidy_name

TEMPLATES = Path(__file__).with_name("templates")


def create_bot(path: Path, language_name: str, author: str) -> Path:
    """Write a starter bot into a folder, and return the file that its author should edit."""
    language = languages.find_by_name(language_name)
    windows_paths.check_creatable(path)
    name = tidy_name(Path(os.path.abspath(path)).name)
    if problem := name_problem(name):
        raise InputError(f"The folder gives the bot its name, and {problem}")
    texts = render_files(language, name, author)
    require_free(path, texts)
    write_all(path, texts)
    return path / language.main_file


def render_files(language: languages.Language, name: str, author: str) -> dict[str, str]:
    """Return the text of each of a starter bot's files, by path."""
    listed = contents.walk(TEMPLATES / language.name, lambda path: is_clutter(path.name))
    members = contents.validate(listed)
    files = {member.path: member for member in members}
    # Normalise the line endings, which git on Windows may have changed.
    texts = {member.path: member.head().decode().replace("\r\n", "\n") for member in members}
    if "test_bot.py" in texts:
        # Name the file after the bot: pytest rejects duplicate names, and bots often share a tree.
        texts[f"test_{re.sub(r'[^a-z0-9]+', '_', name.lower())}.py"] = texts.pop("test_bot.py")
    author_line = f"author: {quote(one_line(author))}" if author else "# author: your name or team"
    manifest = language.manifest([*language.projects(files), language.main_file][0], files)
    build = f"build: {' '.join(manifest.build)}\n" if manifest.build else ""
    run = " ".join(manifest.run)
    return texts | {"bot.yaml": f"name: {quote(name)}\n{author_line}\n{build}run: {run}\n"}


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def require_free(path: Path, texts: dict[str, str]) -> None:
    """Refuse a folder that has any of these files, unless an interrupted `write_all` left them."""
    for part in (path, *path.parents):
        if os.path.lexists(part) and not part.is_dir():
            raise InputError(f"{part} is a file. Choose a name for a new folder.")
    existing = {path / name: text for name, text in texts.items() if os.path.lexists(path / name)}
    for file, text in existing.items():
        if len(existing) == len(texts) or not file.is_file() or file.read_bytes() != text.encode():
            raise InputError(f"{file} exists already. Choose a new folder.")


def write_all(path: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        file = path / name
        remove_drafts(file.parent, name=file.name)
        write(file, text)

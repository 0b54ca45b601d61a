"""Starter bots. Nothing that exists is overwritten."""

import json
import os
import shutil
from pathlib import Path

from arena.disk import is_clutter
from arena.entries import contents, languages
from arena.entries.entry import Entry, name_problem, tidy_name
from arena.entries.languages import Language
from arena.errors import InputError
from arena.host.admission import admit
from arena.host.workspace import Workspace
from arena.store.plan import Contestant
from arena.text import one_line, telling_line

TEMPLATES = Path(__file__).with_name("templates")


def bot(path: Path, word: str, author: str) -> Path:
    """Returns the file to improve."""
    language = languages.called(word)
    name = tidy_name(Path(os.path.abspath(path)).name)
    if problem := name_problem(name):
        raise InputError(f"The folder gives the bot its name, and {problem}")
    members = contents.sound(contents.walk(TEMPLATES / language.name, lambda p: is_clutter(p.name)))
    files = {member.path: member for member in members}
    texts = {member.path: member.head().decode() for member in members}
    signed = f"author: {quoted(one_line(author))}" if author else "# author: your name or team"
    manifest = language.manifest([*language.projects(files), language.main_file][0], files)
    build = f"build: {' '.join(manifest.build)}\n" if manifest.build else ""
    run = " ".join(manifest.run)
    texts["bot.yaml"] = f"name: {quoted(name)}\n{signed}\n{build}run: {run}\n"
    write_all(path, texts)
    return path / language.main_file


def try_all(workspace: Workspace) -> dict[Language, str]:
    """Builds and greets each language's starter. Returns what is wrong, or nothing, for each."""
    problems, bots = {}, []
    for language in languages.LANGUAGES:
        path, program = workspace.folder / "starters" / language.name, language.programs[0]
        if language is languages.PYTHON or shutil.which(
            program, path=workspace.equipment.sandbox.path_variable
        ):
            bot(path, language.name, "")
            bots += admit(workspace, [Entry(language.name, path)])
        else:
            problems[language.name] = f"install {program}"
    for failure in workspace.try_out([each for each in bots if isinstance(each, Contestant)]):
        last = telling_line(failure.output)
        problems[failure.name] = one_line(f"{failure.reason} {last}", 300)
    return {language: problems.get(language.name, "") for language in languages.LANGUAGES}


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

"""Fills new folders from the templates. Nothing that exists is overwritten."""

import json
import os
from pathlib import Path

import jinja2

from arena.errors import InputError, did_you_mean
from arena.hearts.rules import Rules
from arena.host import entry
from arena.text import one_line
from arena.tournament import config as configs
from arena.tournament.folder import move_aside

LANGUAGES = {"python": "bot.py", "javascript": "bot.js", "c": "bot.c", "java": "Bot.java"}
"""With the file to improve."""
PAGE = "ENTRANTS.md"
_NICKNAMES = {"py": "python", "python3": "python", "js": "javascript", "node": "javascript"}
_TEMPLATES = Path(__file__).with_name("templates")


def bot(path: Path, language: str, author: str) -> Path:
    """Returns the file to improve."""
    language = _NICKNAMES.get(language.lower(), language.lower())
    if language not in LANGUAGES:
        hint = did_you_mean(language, LANGUAGES)
        raise InputError(f"--lang must be python, javascript, c or java.{hint}")
    name = entry.tidy_name(Path(os.path.abspath(path)).name)
    if problem := entry.name_problem(name):
        raise InputError(f"The folder gives the bot its name, and {problem}")
    texts = {
        source.name: source.read_text(encoding="utf-8")
        for source in (_TEMPLATES / language).iterdir()
        if source.is_file()
    }
    signed = f"author: {_quoted(one_line(author))}" if author else "# author: your name or team"
    texts["bot.yaml"] = f"name: {_quoted(name)}\n{signed}\n{texts['bot.yaml']}"
    _write_all(path, texts)
    return path / LANGUAGES[language]


def competition(path: Path) -> None:
    name = one_line(Path(os.path.abspath(path)).name, entry.MAX_NAME_CHARACTERS).strip() or "cup"
    texts = {
        "config.yaml": _render("config.yaml", name=_quoted(name)),
        "entries/example.py": (_TEMPLATES / "python" / "bot.py").read_text(encoding="utf-8"),
        PAGE: _page(configs.Config(name, path, sandbox="required")),
    }
    _write_all(path, texts)
    with (path / ".gitignore").open("a") as ignored:
        ignored.write("\n# A run holds its seed and every bot's code and logs.\nresults/\n")


def update_page(path: Path) -> Path | None:
    """Writes the page again from the config. Returns where a page that differed has gone."""
    text = _page(configs.conditions(path / "config.yaml"))
    page, aside = path / PAGE, None
    if page.exists() and page.read_bytes() != text.encode():
        aside = move_aside(page)
    page.write_text(text, encoding="utf-8")
    return aside


def _page(config: configs.Config) -> str:
    standard = Rules()._asdict()
    house = {key: value for key, value in config.rules._asdict().items() if value != standard[key]}
    return _render("entrants.md", config=config, house_rules=house)


def _render(template: str, **context: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES / "competition"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(context)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _write_all(path: Path, texts: dict[str, str]) -> None:
    for part in (path, *path.parents):
        if os.path.lexists(part) and not part.is_dir():
            raise InputError(f"{part} is a file. Choose a name for a new folder.")
    for name in texts:
        if os.path.lexists(path / name):
            raise InputError(f"{path / name} exists already. Choose a new folder.")
    for name, text in texts.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")

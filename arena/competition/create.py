"""Create a competition's folder, and its page for entrants."""

import os
from pathlib import Path

import jinja2

from arena.common import disk, times
from arena.common.text import one_line
from arena.config import loading
from arena.config.competitions import CONFIG, GRADES, SIMILAR
from arena.config.settings import Config, ExecutionConfig, MachineConfig
from arena.devtools import starters
from arena.entries import windows_paths
from arena.entries.entry import MAX_NAME_CHARACTERS
from arena.hearts.rules import Rules
from arena.store.competition_database import create_database
from arena.store.run_folder import move_aside

EXAMPLE = "entries/example.py"
LOCK = ".filing-lock"
PAGE = "ENTRANTS.md"
_GITIGNORE = f"\n# A run holds its seed and every bot's code and logs.\nresults/\n{LOCK}\n".encode()
_TEMPLATES = Path(__file__).with_name("templates")


def create_competition(path: Path) -> None:
    windows_paths.check_creatable(path)
    name = one_line(Path(os.path.abspath(path)).name, MAX_NAME_CHARACTERS).strip() or "cup"
    config = Config(name, ExecutionConfig(machine=MachineConfig(sandbox="required")), line_up=None)
    texts = {
        EXAMPLE: read_example(),
        PAGE: _render_page(config),
        # Write the config last, because it marks the folder as a competition.
        CONFIG: _render("config.yaml", name=starters.quote(name)),
    }
    starters.require_free(path, texts)
    _add_to_gitignore(path, _GITIGNORE)
    create_database(path)
    starters.write_all(path, texts)


def keep_grades_out_of_git(path: Path) -> None:
    _add_to_gitignore(path, f"\n# For the teacher alone.\n/{GRADES}*\n/{SIMILAR}*\n".encode())


def _add_to_gitignore(path: Path, lines: bytes) -> None:
    gitignore = path / ".gitignore"
    before = gitignore.read_bytes() if gitignore.exists() else b""
    if lines not in before.replace(b"\r\n", b"\n"):
        disk.write_user_path(gitignore, before + lines)


def read_example() -> str:
    return (starters.TEMPLATES / "python" / "bot.py").read_text(encoding="utf-8")


def update_page(path: Path) -> Path | None:
    """Regenerate ENTRANTS.md from the config. Return the old page's backup, if it differed."""
    text = _render_page(loading.load(path / CONFIG, with_bots=False, other_machine=True))
    page, backup = path / PAGE, None
    disk.remove_drafts(path, name=PAGE)
    with disk.replacing(page) as draft:
        draft.write_bytes(text.encode())
        if page.exists() and page.read_bytes() != text.encode():
            backup = move_aside(page)
    return backup


def _render_page(config: Config) -> str:
    rules, standard = config.execution.conditions.rules._asdict(), Rules()._asdict()
    changed = {key: value for key, value in rules.items() if value != standard[key]}
    return _render("entrants.md", config=config, house_rules=changed, format_time=times.to_text)


def _render(template: str, **context: object) -> str:
    text = (_TEMPLATES / template).read_text(encoding="utf-8")
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.from_string(text).render(context)

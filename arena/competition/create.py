"""Create a competition's folder, and its page for entrants."""

import os
from pathlib import Path

import jinja2

from arena.common import disk, times
from arena.common.text import one_line
from arena.config import loading
from arena.config.competitions import CONFIG
from arena.config.settings import Config, ExecutionConfig, MachineConfig
from arena.devtools import starters
from arena.entries import windows_paths
from arena.entries.entry import MAX_NAME_CHARACTERS
from arena.hearts.rules import Rules
from arena.store.run_folder import move_aside

EXAMPLE = "entries/example.py"
LOCK = ".filing-lock"
PAGE = "ENTRANTS.md"
_TEMPLATES = Path(__file__).with_name("templates")


def create_competition(path: Path) -> None:
    windows_paths.check_creatable(path)
    name = one_line(Path(os.path.abspath(path)).name, MAX_NAME_CHARACTERS).strip() or "cup"
    texts = {
        EXAMPLE: read_example(),
        PAGE: _render_page(
            Config(name, ExecutionConfig(machine=MachineConfig(sandbox="required")), line_up=None)
        ),
        # It makes the folder a competition, so it comes last.
        CONFIG: _render("config.yaml", name=starters.quote(name)),
    }
    starters.require_free(path, texts)
    _ignore_in_git(path / ".gitignore")
    starters.write_all(path, texts)


def _ignore_in_git(file: Path) -> None:
    """Add arena's lines to the file, once."""
    lines = f"\n# A run holds its seed and every bot's code and logs.\nresults/\n{LOCK}\n".encode()
    before = file.read_bytes() if file.exists() else b""
    if lines not in before:
        disk.write_user_path(file, before + lines)


def read_example() -> str:
    return (starters.TEMPLATES / "python" / "bot.py").read_text(encoding="utf-8")


def update_page(path: Path) -> Path | None:
    """Write the page again from the config. Return the old page's backup, if it differed."""
    text = _render_page(loading.load(path / CONFIG, with_bots=False, other_machine=True))
    page, backup = path / PAGE, None
    disk.remove_drafts(path, name=PAGE)
    with disk.replacing(page) as draft:
        draft.write_bytes(text.encode())
        if page.exists() and page.read_bytes() != text.encode():
            backup = move_aside(page)
    return backup


def _render_page(config: Config) -> str:
    standard = Rules()._asdict()
    house = {
        key: value
        for key, value in config.execution.conditions.rules._asdict().items()
        if value != standard[key]
    }
    return _render("entrants.md", config=config, house_rules=house, format_time=times.to_text)


def _render(template: str, **context: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(context)

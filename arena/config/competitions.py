"""Find the competition that a file belongs to, and apply its config to its entries."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.common.disk import relative_path
from arena.common.errors import InputError
from arena.common.progress import Progress
from arena.common.text import join_words, one_line
from arena.config import loading
from arena.config.settings import Config, ExecutionConfig
from arena.entries.entry import Entry
from arena.store.plan import BotVersion, SkippedEntry
from arena.store.run_folder import RESULTS, SITE

CONFIG = "config.yaml"
ENTRIES = "entries"
REPLACED = "replaced"
GRADES, SIMILAR = "grades.csv", "similar.csv"
_FOLDERS_WITH_ENTRIES = (ENTRIES, REPLACED, SITE, RESULTS.name)


def is_competition(folder: Path) -> bool:
    """Tell whether a folder has a config.yaml, and a folder for entries or for a site."""
    has_entries = any(os.path.isdir(folder / name) for name in (ENTRIES, REPLACED, SITE))
    return has_entries and os.path.isfile(folder / CONFIG)


def require_competition(path: Path, alternative: str = "") -> None:
    if not (path / CONFIG).is_file():
        raise InputError(
            f"{path} is not a competition folder: it has no {CONFIG}. Give the folder that "
            f"`arena init` made{alternative}."
        )


def was_handed_in(bot: BotVersion | SkippedEntry) -> bool:
    """Tell whether a bot is an entrant's submission and not the organiser's, whatever its name."""
    return bool(bot.hand_in.submitted) or bot.hand_in.source.startswith(f"{ENTRIES}/")


def find_competition(path: Path) -> Path | None:
    """Return the competition folder that contains this entry, copy of an entry, or run.

    The outermost match is used, since an entry could itself look like a competition folder.
    """
    for variant in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for folder in reversed(variant.parents):
            if folder.name.lower() in _FOLDERS_WITH_ENTRIES and is_competition(folder.parent):
                return folder.parent
    return None


def choose_execution(
    config: Path | None, entries: Sequence[Entry], progress: Progress
) -> ExecutionConfig:
    """Choose the settings for bots that play outside a tournament.

    They come from `config` if there is one, or else from the competition that the bots are entries
    of. An automatically detected config can't switch the sandbox off.
    """
    if config:
        loaded = loading.load(config, with_bots=False, other_machine=True)
        return with_required_sandbox(loaded, entries).execution
    configs = _find_configs(entries)
    shown = [one_line(relative_path(Path.cwd(), each)) for each in configs]
    if len(configs) > 1:
        raise InputError(
            f"These bots are entries of different competitions, with {join_words(shown)}. "
            "Choose the config to use with --config."
        )
    if not configs:
        return ExecutionConfig()
    progress.say(f"Using the settings of the competition, in {shown[0]}.")
    execution = loading.load_execution(configs[0]).as_untrusted()
    return execution.with_sandbox("auto") if execution.machine.sandbox == "off" else execution


def with_required_sandbox(config: Config, entries: Iterable[Entry]) -> Config:
    """Require the sandbox if any entry's competition does, unless this config names a sandbox."""
    if "sandbox" in config.stated:
        return config
    others = (each for each in _find_configs(entries) if each != config.execution.file)
    if any(loading.load_execution(each).machine.sandbox == "required" for each in others):
        return replace(config, execution=config.execution.with_sandbox("required"))
    return config


def _find_configs(entries: Iterable[Entry]) -> list[Path]:
    folders = {find_competition(each.source) for each in entries if not each.builtin}
    return sorted(folder / CONFIG for folder in folders if folder)

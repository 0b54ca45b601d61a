"""Finds the competition that a file belongs to, and applies its config to its entries."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.config import loading
from arena.config.settings import Config, Venue
from arena.disk import path_from
from arena.entries.entry import Entry
from arena.errors import InputError
from arena.progress import Progress
from arena.store.folder import RESULTS, SITE
from arena.text import listing, one_line

CONFIG = "config.yaml"
ENTRIES = "entries"
REPLACED = "replaced"
_FOLDERS_WITH_ENTRIES = (ENTRIES, REPLACED, SITE, RESULTS.name)


def is_competition(folder: Path) -> bool:
    """Says whether a folder has a config.yaml, and a folder for entries or for a site."""
    has_entries = any(os.path.isdir(folder / name) for name in (ENTRIES, REPLACED, SITE))
    return has_entries and os.path.isfile(folder / CONFIG)


def containing(path: Path) -> Path | None:
    """Returns the competition folder that holds this entry, or this copy of one, or this run.

    It takes the outermost, since an entry could itself look like a competition folder.
    """
    for spelling in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for folder in reversed(spelling.parents):
            if folder.name.lower() in _FOLDERS_WITH_ENTRIES and is_competition(folder.parent):
                return folder.parent
    return None


def venue_for(config: Path | None, entries: Sequence[Entry], progress: Progress) -> Venue:
    """Chooses the settings for bots that play outside a tournament.

    They come from `config` if there is one, or else from the competition that the bots are entries
    of. A config that arena has found by itself can't switch the sandbox off.
    """
    if config:
        return with_required_sandbox(loading.load(config, False, elsewhere=True), entries).venue
    found = _configs_of(entries)
    shown = [one_line(path_from(Path.cwd(), each)) for each in found]
    if len(found) > 1:
        raise InputError(
            f"These bots are entries of different competitions, with {listing(shown)}. "
            "Choose the config to use with --config."
        )
    if not found:
        return Venue()
    progress.say(f"Using the settings of the competition, in {shown[0]}.")
    venue = loading.venue_of(found[0]).borrowed()
    return venue.with_sandbox("auto") if venue.machine.sandbox == "off" else venue


def with_required_sandbox(config: Config, entries: Iterable[Entry]) -> Config:
    """Requires the sandbox if any entry's competition does, unless this config names a sandbox."""
    if "sandbox" in config.stated:
        return config
    others = (each for each in _configs_of(entries) if each != config.venue.file)
    if any(loading.venue_of(each).machine.sandbox == "required" for each in others):
        return replace(config, venue=config.venue.with_sandbox("required"))
    return config


def _configs_of(entries: Iterable[Entry]) -> list[Path]:
    folders = {containing(each.source) for each in entries if not each.builtin}
    return sorted(folder / CONFIG for folder in folders if folder)

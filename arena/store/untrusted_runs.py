"""Validate an untrusted run or feedback folder, so that it can't redirect file access outside.

Other code can then safely use a bot's folder name in a path, and install its packages.
"""

import itertools
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from arena.common.errors import InputError
from arena.common.text import one_line, to_nfc
from arena.store.plan import STORE_FILE, Plan

_SEARCHED = ("bots", "feedback", "logs", "review", "work")
_BOT_FILE_FOLDERS = ("bots", "work/bots", "work/scratch")
# Allow all characters from U+00A1 on, since which of them are letters varies by Python version.
_FOLDER = re.compile(r"(?![.-])[\w.\xa1-\U0010ffff-]{1,60}")
_PIN = re.compile(r"[a-z0-9][\w.-]{0,150}==[0-9][a-z0-9.!+]{0,100}", re.ASCII | re.IGNORECASE)
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")


def check_folder(folder: Path) -> None:
    """Refuse links and special files. Call this before anything in the folder is opened."""
    for item in _items(folder):
        if _is_link(item):
            raise InputError(
                f"{one_line(item.path, 1000)} is a link, which could lead arena out of {folder}. "
                "Delete it or, if you trust it, put a copy of what it leads to in its place."
            )
        if not (item.is_file() or item.is_dir()) and os.path.lexists(item):
            raise InputError(f"{one_line(item.path, 1000)} is a pipe, socket or device. Delete it.")
    if _names_another_file(journal := folder / f"{STORE_FILE}-journal"):
        raise InputError(f"{journal} names another file, so arena did not write it. Delete it.")


def check_plan(folder: Path, plan: Plan) -> None:
    for text, role in _invalid_values(plan):
        raise InputError(
            f"{folder / STORE_FILE} has `{one_line(text, 80)}` as {role}. arena did not write "
            "that, and will not use this run. Ask for an unchanged copy."
        )


def _items(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Yield the top-level items and those in arena's folders. Bots' files are checked later."""
    subfolders = [""]
    for parent in subfolders:
        # Skip inaccessible folders, which are harmless, and those that a live run has removed.
        if not os.access(folder / parent, os.X_OK):
            continue
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder / parent) as items:
            for item in items:
                yield item
                # Ignore case, because on macOS `logs` also opens a folder that is called `Logs`.
                searched = parent or item.name.casefold() in _SEARCHED
                if searched and item.is_dir() and parent not in _BOT_FILE_FOLDERS:
                    subfolders.append(f"{parent}/{item.name}" if parent else item.name)


def _is_link(item: os.DirEntry[str]) -> bool:
    """Detect a symlink or a junction. OneDrive's files are reparse points too, but are neither."""
    if sys.platform == "win32" and not item.is_symlink():
        return item.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return item.is_symlink()


def _names_another_file(journal: Path) -> bool:
    """Detect a journal that names a super-journal, which SQLite would delete."""
    with suppress(OSError), journal.open("rb") as file:
        file.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        return file.read() == _JOURNAL_MAGIC
    return False


def _invalid_values(plan: Plan) -> Iterator[tuple[str, str]]:
    taken = set()
    for bot in plan.bots:
        key = to_nfc(bot.folder).casefold()
        if not _FOLDER.fullmatch(bot.folder) or key in taken:
            yield bot.folder, "a bot's folder, which must be a plain name that no other bot has"
        taken.add(key)
        for pin in bot.packages:
            if not _PIN.fullmatch(pin):
                yield pin, "a package, which must be name==version"
        if not bot.run:
            yield "", "a command"
        yield from ((word, "part of a command") for word in (*bot.run, *bot.build) if "\0" in word)
    yield from _invalid_stages(plan)
    yield from ((path, "an entry's source") for path in plan.sources if not path.isprintable())


def _invalid_stages(plan: Plan) -> Iterator[tuple[str, str]]:
    if [bot for stage in plan.stages for bot in stage.entered] != [*range(len(plan.bots))]:
        yield plan.name, "a run whose stages do not enter its bots in order"
    if not plan.stages or len(plan.stages[0].entered) < 4:
        yield plan.name, "a run that does not begin with a full table"
    next_block = next_game = 1
    for number, stage in enumerate(plan.stages, start=1):
        changed = stage.retired, stage.withdrawn, stage.restored
        bots = itertools.chain(*changed, *stage.groups or ())
        if not all(0 <= bot < len(plan.bots) for bot in bots):
            yield str(number), "a stage with a bot that the run lacks"
        if (stage.number, stage.first_block, stage.first_game) != (number, next_block, next_game):
            yield str(number), "a stage that does not follow the one before"
        next_block, next_game = stage.blocks.stop, stage.games.stop
        if min(stage.block_count, stage.game_count) < 0 or not all(
            0 < start < stop <= next_game and step > 0 for start, stop, step in stage.called_off
        ):
            yield str(number), "a stage with games that the run lacks"
        try:
            if stage.started:
                datetime.fromisoformat(stage.started)
        except ValueError:
            yield stage.started, "the time of a stage"

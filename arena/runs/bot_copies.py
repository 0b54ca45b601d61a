"""Check that a run's copy of a bot is still the bot that was entered, and report what differs."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from arena.common.text import join_words, one_line
from arena.entries import contents, windows_paths
from arena.store.plan import BotVersion, FileRecord
from arena.store.run_database import RunStore
from arena.store.run_folder import BOTS

_KEEP_LINKS = "A zip loses links: copy the run with tar, or with `zip -y` and unzip"


def list_files(run: Path, bot: BotVersion) -> list[FileRecord]:
    return contents.hash_files(contents.list_folder(run / BOTS / bot.folder))


class BotCopy:
    """A run's copy of one bot version, as it is on disk now."""

    def __init__(self, store: RunStore, number: int) -> None:
        self._bot, self._entered = store.plan.bots[number], store.files(number)
        self._where = f"{BOTS}/{self._bot.folder}"
        self._exists = (store.folder / self._where).is_dir()
        self._unreadable = ""
        try:
            self._current = {file.path: file for file in list_files(store.folder, self._bot)}
        except contents.BrokenEntry as error:
            self._current, self._unreadable = {}, error.message

    def problem(self) -> str | None:
        """Describe how the copy differs from what was entered, or return None if it does not."""
        if contents.digest(list(self._current.values())) == self._bot.hash:
            return None
        if not self._exists:
            why = "its folder is missing."
        elif self._unreadable:
            why = self._unreadable
        elif self._entered is None:
            why = f"a file was changed, added or lost. {_KEEP_LINKS}."
        else:
            why = f"{join_words(list(self._changes(self._entered)), 4)}."
            if any(file.link and self._current.get(file.path) != file for file in self._entered):
                why += f" {_KEEP_LINKS}."
        return f"{self._where} is not the bot that was entered: {why}"

    def remark(self) -> str | None:
        """Report lost executable bits. They are not hashed, but a bot may need them to start."""
        if self._entered is None:
            commands = [words[0] for words in (self._bot.run, self._bot.build) if words]
            programs = [os.fsencode(posixpath.normpath(word)) for word in commands if "/" in word]
        else:
            programs = [file.path for file in self._entered if file.executable and not file.link]
        lost = [
            _format_path(path)
            for path in programs
            if path in self._current and not self._current[path].executable
        ]
        if not lost or windows_paths.WINDOWS:
            return None
        return (
            f"This copy of {self._where} has lost the execute permission of {join_words(lost)}, as "
            "unzipping may do. When the bot plays again, its programs and scripts get theirs back."
        )

    def _changes(self, entered: list[FileRecord]) -> Iterator[str]:
        for file in entered:
            now, name = self._current.get(file.path), _format_path(file.path)
            if file.link and (now is None or now.link is None):
                yield f"{name} is no longer a link to {_format_path(file.link)}"
            elif now is None:
                yield f"{name} is missing"
            elif (now.digest, now.link) != (file.digest, file.link):
                yield f"{name} has changed"
        known = {file.path for file in entered}
        # Ignore files under a former symlink: copying can replace it with the target folder.
        behind_links = tuple(file.path + b"/" for file in entered if file.link)
        for path in self._current:
            if path not in known and not path.startswith(behind_links):
                yield f"{_format_path(path)} was added"


def _format_path(path: bytes) -> str:
    return one_line(path.decode(errors="surrogateescape"))

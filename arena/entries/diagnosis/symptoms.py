"""Define the evidence about a bot's failure, and the cause that is diagnosed from it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from arena.common.faults import Details
from arena.common.guards import Gaps
from arena.common.limits import Limits
from arena.entries import contents, languages
from arena.entries.contents import BrokenEntry
from arena.store.plan import BotVersion

UNSTARTED = "unstarted"
"""The cause for a command that can't be started. It is not among the forfeit causes."""
BUILD = "build"

_MAX_FILES_READ = 500
_MAX_SOURCE_BYTES = 200_000


class Cause(NamedTuple):
    text: str
    """The explanation, in whole sentences that end with the fix."""
    machine_fault: bool = False
    """Whether the fault is this machine's, which the organiser can fix and the entrant can't."""


@dataclass(frozen=True)
class Symptoms:
    folder: Path
    bot: BotVersion
    limits: Limits
    command: tuple[str, ...]
    """The command that failed, as the entry wrote it."""
    cause: str
    output: str = ""
    details: Details = field(default_factory=dict)
    gaps: Gaps = field(default_factory=dict)
    """The missing guards of the machine that the bot failed on, where those are known."""
    unreadable: tuple[str, ...] = ()
    """The packages on that machine that the bot's user can't read."""
    search_path: str = ""
    """The bot's PATH, if it has just failed on this machine."""

    @cached_property
    def files(self) -> dict[str, bytes]:
        """The start of each file, by path. Links are not followed."""
        starts = {}
        with suppress(BrokenEntry):
            members = sorted(contents.list_folder(self.folder), key=lambda m: m.path.count("/"))
            for member in members[:_MAX_FILES_READ]:
                max_bytes = _MAX_SOURCE_BYTES if languages.source_language(member.path) else 512
                starts[member.path] = member.head()[:max_bytes]
        return starts

    @cached_property
    def sources(self) -> dict[str, bytes]:
        return {path: text for path, text in self.files.items() if languages.source_language(path)}

    @cached_property
    def mentioned_files(self) -> dict[str, bytes]:
        """The files that the command or the output names."""
        words = {*self.command, *re.findall(r"[\w./-]+", self.output)}
        words.update(re.findall(r'File "([^"]+)"', self.output))
        paths = set(map(self.relative_path, words))
        return {path: start for path, start in self.files.items() if path in paths}

    def relative_path(self, path: str) -> str:
        """Return a path relative to the bot's folder, if it is inside that folder."""
        path = os.path.normpath(path).replace(os.sep, "/")
        return path.removeprefix(f"{self.folder.as_posix()}/").removeprefix("/bot/")

    def search(self, pattern: str) -> str | None:
        """Return the pattern's last match in the output, or the group of it that matched."""
        matches = list(re.finditer(pattern, self.output))
        return matches[-1][matches[-1].lastindex or 0] if matches else None

    def look_up(self, table: dict[str, str]) -> str | None:
        """Return the table's value for the first of its patterns that the output matches."""
        return next((text for pattern, text in table.items() if self.search(pattern)), None)
